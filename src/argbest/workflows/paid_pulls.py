"""The pulls of a live search: those asked for, those paid for, and the history that holds them."""

import functools
import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from argbest.core.budget import to_cost
from argbest.core.implicit import ImplicitClass
from argbest.core.problem import Problem
from argbest.core.sample import Sample
from argbest.engine.seeds import block_order
from argbest.errors import InputError, listed
from argbest.results import counted
from argbest.workflows.pulling import Puller


class Pull(tuple[Any, Any]):
    """An entry of a history. It is the pair (arm, reward), and also knows its `block`."""

    block: Any = None
    outcomes: tuple[float, ...] = ()
    """The value of the outcome that each limit is on."""
    cost: float | None = None
    """What it cost, if the pull function said."""
    is_known: bool = False
    """Whether it was asked for under another question, and has since counted as a known score."""
    noise: str | None = None
    """The noise that had been stated when it was asked for."""
    restart: int = 0
    """The number, from 1, of the restart that made it a guide. It is 0 while it is evidence."""
    window: int = 1
    """How many rounds could be under way when it was asked for. Resuming needs this, and:"""
    after: tuple[Any, ...] = ()
    """The arms asked for just before it that gave no result."""
    choices: tuple[int, ...] = ()
    """For those and for itself, the number of the learner's choice that asked for it."""
    of_population: bool = False
    """Whether it was a paired trial, for a question about the blocks' population."""

    @property
    def arm(self) -> Any:
        return self[0]

    @property
    def reward(self) -> Any:
        return self[1]


class Slot(NamedTuple):
    """A place in the order asked."""

    number: int  # From 0.
    arm: int
    turn: int  # How often its arm was asked for before, or `~block` if the learner picked it.
    window: int
    choice: int  # From 1. Those that led to no pull count too.


class PullFailed(Exception):
    """The search cannot go on, for the reason given. The pull function's error is its cause."""


class PaidPulls:
    """Rewards by slot: from an earlier search's history, or else from the pull function.

    `space.arms` names the arms. For an implicit class it is the learner, whose list grows.
    The blocks that `guides` met are skipped.
    """

    def __init__(
        self,
        problem: Problem,
        space: Any,
        puller: Puller,
        seed: int,
        history: Iterable[Any],
        guides: Iterable[Pull] = (),
    ) -> None:
        self._problem, self._space, self._puller = problem, space, puller
        self.is_exact = problem.noise.is_exact and isinstance(problem.source, ImplicitClass)
        blocks = problem.blocks or ()
        met = {repr(pull.block) for pull in guides}
        self._blocks = blocks
        self.order = [at for at in block_order(len(blocks), seed) if repr(blocks[at]) not in met]
        """The blocks that every arm meets in turn."""
        self._paid: dict[int, Pull] = {}  # By slot. Tasks in any thread add to it.
        self._slots: list[Slot] = []
        self._unstarted: deque[Iterator[Slot]] = deque()
        self.earlier_arms: list[Any] = []
        """The arm of each slot of the earlier search, whether it gave a result or not."""
        self.earlier_windows: list[int] = []
        self.earlier_choices: list[int] = []
        for entry in history:
            pull = entry if isinstance(entry, Pull) else Pull(entry)
            self.earlier_arms += [*pull.after, pull.arm]
            self.earlier_windows += [pull.window] * (len(pull.after) + 1)
            self.earlier_choices += pull.choices or [0] * (len(pull.after) + 1)
            self._paid[len(self.earlier_arms) - 1] = pull

    def ask(self, first: Slot, count: int) -> None:
        """Queue `count` pulls of one arm. They start when a reward is next waited for."""
        slots = (
            Slot(first.number + step, first.arm, first.turn + step, first.window, first.choice)
            for step in range(count)
        )
        for slot in itertools.islice(slots, max(len(self.earlier_arms) - first.number, 0)):
            self._require_same(slot)
            self._slots.append(slot)
            if slot.number not in self._paid:
                self._unstarted.append(iter([slot]))
        if first.number + count > len(self.earlier_arms):
            self._unstarted.append(slots)

    def reward(self, number: int) -> Any:
        """Return the reward in this slot, keeping every job busy until it has come."""
        while number not in self._paid:
            while self._puller.has_room and number not in self._paid and (slots := self._next()):
                self._puller.start(functools.partial(self._measure, slots))
            if number not in self._paid:
                self._puller.wait()
        return self._paid[number]

    def expected_cost(self, arm: int, turn: int) -> float:
        """Return what the problem says that this pull costs."""
        if (costs := self._problem.costs) is None:
            return 0.0
        return float(costs[self._place(turn) if len(costs) > 1 else 0, arm])

    def cost(self, number: int) -> float | None:
        """Return the cost that was told with the reward in this slot, if any."""
        return self._paid[number].cost

    def history(self) -> list[Pull]:
        """Return all that was paid for, in the order asked."""
        later = self._slots[len(self.earlier_arms) :]
        arms = self.earlier_arms + [self._space.arms[slot.arm] for slot in later]
        choices = self.earlier_choices + [slot.choice for slot in later]
        history, paid, start = [], dict(self._paid), 0
        for number in sorted(paid):
            history.append(pull := Pull(paid[number]))
            vars(pull).update(vars(paid[number]), after=tuple(arms[start:number]))
            pull.choices, start = tuple(choices[start : number + 1]), number + 1
        return history

    def sample(self) -> Sample:
        """Return this search's results for the checks, those after its verdict included."""
        told = [slot for slot in self._slots if slot.number in self._paid]
        _, arms, turns, *_ = np.array(told, dtype=np.int64).reshape(-1, len(Slot._fields)).T
        rewards = np.array([float(self._paid[slot.number].reward) for slot in told])
        ids = np.arange(1, len(told) + 1)
        blocks = np.maximum(turns, ~turns) if self._blocks else None
        paid: list[Any] = [self._paid[slot.number] for slot in told]
        outcomes = [
            (limit.column, np.array([reward.outcomes[at] for reward in paid]))
            for at, limit in enumerate(self._problem.question.limits)
        ]
        return Sample(self._space.arms, ids, arms, rewards, blocks, outcomes=outcomes)

    def _next(self) -> list[Slot]:
        """Take the slots for one call of the pull function."""
        size, slots = self._problem.batch if self._puller.batched else 1, list[Slot]()
        while self._unstarted and len(slots) < size:
            if (slot := next(self._unstarted[0], None)) is None:
                self._unstarted.popleft()
            else:
                slots.append(slot)
        self._slots += [slot for slot in slots if slot.number >= len(self.earlier_arms)]
        return slots

    def _require_same(self, slot: Slot) -> None:
        earlier, arm = self.earlier_arms[slot.number], self._space.arms[slot.arm]
        if earlier is arm or repr(earlier) == repr(arm):
            if (pull := self._paid.get(slot.number)) is None:
                return
            if pull.block is None or repr(pull.block) == repr(self._block(slot)):
                pull.block = self._block(slot)
                return
            earlier, arm = (earlier, pull.block), (arm, self._block(slot))
        raise PullFailed(
            f"Pull {slot.number + 1} to resume from is of {earlier!r}, but this search asks for "
            f"{arm!r}. Resume with the same problem and learner."
        )

    def _block(self, slot: Slot) -> Any:
        return self._blocks[self._place(slot.turn)] if self._blocks else None

    def _place(self, turn: int) -> int:
        return ~turn if turn < 0 else self.order[turn]

    def _measure(self, slots: list[Slot]) -> None:
        arms = [self._space.arms[slot.arm] for slot in slots]
        columns = [arms, [self._block(slot) for slot in slots]] if self._blocks else [arms]
        batched = self._puller.batched
        try:
            result = self._puller.call(*(list(each) if batched else each[0] for each in columns))
            rewards = list(result) if batched and np.iterable(result) else [result]
        except Exception as error:
            where = f"the arms {listed(map(repr, arms))}" if batched else f"arm {arms[0]!r}"
            raise PullFailed(f"The pull function raised {error!r} on {where}.") from error
        if len(rewards) != len(slots) or (batched and isinstance(result, dict | set | str)):
            raise PullFailed(
                f"With batched=True the pull function must return a list of one reward for each "
                f"arm. It was given {counted(len(slots), 'arm')}, and returned {result!r:.80}."
            )
        self._keep(slots, arms, rewards)

    def _checked(self, reward: Any) -> tuple[float, tuple[float, ...]]:
        question, noise = self._problem.question, self._problem.noise
        if not question.limits:
            return noise.check(reward), ()
        if not isinstance(reward, Mapping) or "reward" not in reward:
            example = {"reward": 0.5} | dict.fromkeys(question.outcomes, 0.5)
            raise InputError(f"With a limit, a pull returns every outcome, as in {example}.")
        number = noise.check(reward["reward"])
        others = question.read({name: reward.get(name) for name in question.outcomes})
        return number, tuple(others[limit.column] for limit in question.limits)

    def _keep(self, slots: list[Slot], arms: list[Any], rewards: Sequence[Any]) -> None:
        """One unusable reward does not lose the others of its batch."""
        faults = []
        for slot, arm, result in zip(slots, arms, rewards, strict=True):
            priced = self._problem.costs is not None and isinstance(result, tuple)
            reward, cost = result if priced and len(result) == 2 else (result, None)
            try:
                cost = None if cost is None else to_cost(cost)
                number, outcomes = self._checked(reward)
            except InputError as error:
                faults.append(f"The pull function's result for {arm!r} is unusable. {error}")
                continue
            pull = Pull((arm, reward if self.is_exact and isinstance(reward, Fraction) else number))
            pull.block, pull.window, pull.cost = self._block(slot), slot.window, cost
            pull.of_population = bool(self._blocks) and not self._problem.over
            pull.outcomes = outcomes
            pull.noise = self._problem.stated_noises
            self._paid[slot.number] = pull
        if faults:
            raise PullFailed(faults[0])
