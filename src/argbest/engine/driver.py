"""The driver: `find`, studies and forecasts all work a learner through it."""

import math
import time
from typing import Any, Literal

import numpy as np

from argbest.core.question import Answer
from argbest.core.trial import Observation
from argbest.engine.loop import Desk, GrowingCounts, Limits, run_on
from argbest.engine.picking import picks_blocks
from argbest.engine.seeds import Streams
from argbest.engine.state import clone
from argbest.engine.worlds import World
from argbest.jit import compiled, is_jitable, jitable, make_room
from argbest.learners.protocol import RUNNING, STATES, Learner

_BEGIN, _SELECT, _RESERVE, _OBSERVE, _LEADER = range(5)
_PATIENCE = 3.0  # Seconds that compiled calls must have been able to save, before compiling.
_COMPILED_CALL = 3e-4  # About the seconds that handing a learner to compiled code takes.
_TIMED_EVERY = 7  # Calls, of a method that has been cheap. Timing it costs as much as it does.


@jitable
def _step(
    learner: Learner, rng: np.random.Generator, method: int, arm: int, total: float, count: int
) -> tuple[int, int]:
    if method == _BEGIN:
        learner.begin(rng)
        arm = learner.verdict()
    elif method == _SELECT:
        arm, count = learner.select(rng)
    elif method == _RESERVE:
        learner.reserve(arm, count)
    elif method == _OBSERVE:
        learner.observe(arm, total, count)
        arm = learner.verdict()
    else:
        arm = learner.leader()
    return arm, count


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
        self._picks_blocks = picks_blocks(learner)
        self._takes_observations = getattr(learner, "takes_observations", False)
        self._compiled: Any = None
        self._calls = 0
        self._savings = [0.0] * (_LEADER + 1)  # By method: the CPU time that compiling would save.
        self._rng = np.random.default_rng(0)  # Never drawn from: it fills an unused argument.

    def copy(self) -> "Driver":
        """Return a driver that goes on from here alone, and never waits to compile."""
        twin = Driver(clone(self.learner), patience=math.inf)
        twin.ending = self.ending
        return twin

    def begin(self, rng: np.random.Generator) -> None:
        self.ending = self._call(rng, _BEGIN)[0]

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self._call(rng, _SELECT)

    def reserve(self, arm: int, count: int) -> int | None:
        """Note that these pulls were asked for. Return their block, if the learner picks it."""
        if self._picks_blocks or self._patience == math.inf:
            block = self.learner.reserve(int(arm), int(count))
            return None if block is None else int(block)
        self._call(self._rng, _RESERVE, arm, 0.0, count)
        return None

    def observe(self, arm: int, total: float | Observation, count: int) -> None:
        """Pass a result on: the record if the learner takes records, and otherwise its reward."""
        if self.ending == RUNNING:
            if isinstance(total, Observation) and not self._takes_observations:
                total = total.reward
            self.ending = self._call(self._rng, _OBSERVE, arm, total, count)[0]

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
        desk = Desk.start(batch, GrowingCounts(), _Deadline(until))  # type: ignore[arg-type]
        no_judge: Any = None
        self.ending, pulls, _ = run_on(
            self, world, no_judge, limits, streams, desk, 0, 0, np.zeros(0)
        )
        return pulls

    def ruled_out(self, kind: Literal["arm", "row"], count: int) -> list[int] | None:
        """Return the arms or rows that the learner has dropped, or None if it does not say."""
        is_out = getattr(self.learner, f"{kind}_is_out", None)
        return None if is_out is None else [index for index in range(count) if is_out(index)]

    def leader(self) -> int:
        return self._call(self._rng, _LEADER)[0]

    def _call(
        self, rng: Any, method: int, arm: int = 0, total: Any = 0.0, count: int = 0
    ) -> tuple[int, int]:
        arguments = self.learner, rng, method, int(arm), total, int(count)
        self._calls += 1
        is_cheap = self._savings[method] == 0 < self._patience and self._calls % _TIMED_EVERY
        if is_cheap or self._patience == math.inf:
            arm, count = _step(*arguments)
        elif self._savings[method] >= self._patience:
            self._compiled = self._compiled or compiled(_step, self.learner, rng, 0, 0, 0.0, 0)
            make_room(self.learner)
            arm, count = self._compiled(*arguments)
        else:
            started = time.thread_time()  # Not the wall's, which counts other programs' work.
            arm, count = _step(*arguments)
            saving = self._savings[method] + time.thread_time() - started - _COMPILED_CALL
            self._savings[method] = max(saving, 0.0)
        return int(arm), int(count)


class _Deadline(float):
    """Stands in for a desk's `halt` flag."""

    def __getitem__(self, index: int) -> bool:
        return time.monotonic() > self
