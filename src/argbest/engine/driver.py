"""The driver: `find`, studies and forecasts all work a learner through it."""

import math
import time
from collections import defaultdict
from typing import Any, Literal

import numpy as np

from argbest.core.question import Answer
from argbest.core.trial import Observation
from argbest.engine.distributions import World
from argbest.engine.loop import Limits, Loop
from argbest.engine.seeds import Streams
from argbest.engine.state import clone
from argbest.jit import compiled, is_jitable, make_room
from argbest.learners.protocol import RUNNING, STATES, Learner

_PATIENCE = 3.0  # Seconds that compiled calls must have been able to save, before compiling.
_COMPILED_CALL = 3e-4  # About the seconds that handing a learner to compiled code takes.


class Driver:
    """A learner that starts interpreted, and turns to compiled code for the calls where that pays.

    Both run the same source on the same arrays, so the switch changes no result. The first verdict
    stands: later results do not reach the learner.
    """

    def __init__(self, learner: Learner, *, patience: float = _PATIENCE) -> None:
        self.learner = learner
        self.ending = RUNNING
        """The learner's own code for its verdict. `answer` gives the meaning."""
        self._patience = patience if is_jitable(learner) else math.inf
        self._takes_observations = getattr(learner, "takes_observations", False)
        self._compiled, self._cpu_time = dict[str, Any](), time.thread_time()
        self._savings = defaultdict[str, float](float)  # By method: what compiling would save.

    def copy(self) -> "Driver":
        """Return a driver that goes on from here alone, and never waits to compile."""
        twin = Driver(clone(self.learner), patience=math.inf)
        twin.ending = self.ending
        return twin

    def begin(self, rng: np.random.Generator) -> None:
        self.learner.begin(rng)
        self.ending = int(self.learner.verdict())

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        arm, count = self._call("select", rng)
        return int(arm), int(count)

    def reserve(self, arm: int, count: int) -> int | None:
        """Note that these pulls were asked for. Return their block, if the learner picks it."""
        block = self._call("reserve", int(arm), int(count))
        return None if block is None else int(block)

    def observe(self, arm: int, total: float | Observation, count: int) -> None:
        """Pass a result on: the record if the learner takes records, and otherwise its reward."""
        if self.ending == RUNNING:
            if isinstance(total, Observation) and not self._takes_observations:
                total = total.reward
            self._call("observe", int(arm), total, int(count))
            self.ending = int(self.learner.verdict())

    def verdict(self) -> int:
        return self.ending

    @property
    def is_running(self) -> bool:
        """Whether the learner has no verdict yet."""
        return self.ending == RUNNING

    def answer(self) -> Answer:
        """Return the verdict, or else the state and the leader."""
        arm = self.ending if self.ending >= 0 else self.leader()
        state = "certified" if self.ending >= 0 else STATES[self.ending]
        if (chosen := getattr(self.learner, "chosen", None)) is not None:
            return Answer(state, tuple(np.flatnonzero(chosen).tolist()))
        return Answer(state, (arm,) if arm >= 0 else ())

    def diagnostics(self) -> list[str]:
        """Return the learner's own reasons to distrust its guarantee."""
        return list(getattr(self.learner, "diagnostics", list)())

    def unsettled(self) -> list[int]:
        """Return the arms that matter, and are not known to meet the limits or to miss one."""
        marks = getattr(self.learner, "unsettled", list)
        return np.flatnonzero(marks() if callable(marks) else marks).tolist()

    def run(
        self, world: World, limits: Limits, streams: Streams, batch: int, until: float = math.inf
    ) -> int:
        """Go on in this world to a verdict, a limit or a `time.monotonic`. Return the pulls."""
        loop = Loop(self, world, None, limits, batch, 0)
        loop.halt = _Deadline(until)
        self.ending, pulls, _ = loop.run_on(streams, 0, 0, np.zeros(0))
        return pulls

    def ruled_out(self, kind: Literal["arm", "row"], count: int) -> list[int] | None:
        """Return the arms or rows that the learner has dropped, or None if it does not say."""
        is_out = getattr(self.learner, f"{kind}_is_out", None)
        return None if is_out is None else [index for index in range(count) if is_out(index)]

    def leader(self) -> int:
        return int(self._call("leader"))

    def _call(self, name: str, *arguments: Any) -> Any:
        learner, saved = self.learner, self._savings[name]
        if saved >= self._patience:
            make_room(learner)
            if name not in self._compiled:
                self._compiled[name] = compiled(getattr(type(learner), name), learner, *arguments)
            return self._compiled[name](learner, *arguments)
        started = time.perf_counter()
        result = getattr(learner, name)(*arguments)
        if (spent := time.perf_counter() - started) > _COMPILED_CALL:
            # The wall's clock is far cheaper to read, but it counts other programs' work too.
            before, self._cpu_time = self._cpu_time, time.thread_time()
            spent = min(spent, self._cpu_time - before)
        if saved or spent > _COMPILED_CALL:
            self._savings[name] = max(saved + spent - _COMPILED_CALL, 0.0)
        return result


class _Deadline(float):
    """Stands in for a loop's `halt` flag."""

    def __getitem__(self, index: int) -> bool:
        return time.monotonic() > self
