"""Work a learner on real pulls, of which several may be under way.

Results count in the order asked. What is asked for depends on those results and the window alone,
never on how long a pull takes, so a seed repeats a search. With a window of 1, the learner gets
the very calls that `engine/loop.py` gives it in a simulation.
"""

import math
from collections import Counter, deque
from typing import Any

import numpy as np

from argbest.core.problem import Scale
from argbest.core.trial import Observation
from argbest.engine.driver import Driver
from argbest.engine.loop import Limits, affordable
from argbest.engine.picking import reserve
from argbest.workflows.paid_pulls import PaidPulls, Slot

Round = list[tuple[Slot, int]]
"""Stretches of pulls of one arm: the first slot of each, and its length."""


class LiveSearch:
    """Asks in rounds of `batch` pulls, with up to `window` rounds not yet observed."""

    def __init__(
        self,
        driver: Driver,
        pulls: PaidPulls,
        limits: Limits,
        units: Scale,
        *,
        batch: int,
        window: int,
    ) -> None:
        self._driver, self._pulls, self._limits, self._units = driver, pulls, limits, units
        self._batch, self._window = batch, window
        self._asked = self._observed = self._choices = 0
        self._turns = Counter[int]()
        self.paid = 0.0
        """What the pulls cost: as told, or as expected if they are pending or told none."""

    def absorb(self, arms: list[int], rewards: list[Any]) -> None:
        """Give a model, all at once, the results of an earlier search."""
        model: Any = self._driver.learner
        model.absorb(arms, [self._inward([reward]) for reward in rewards], [], arms)
        self._driver.ending = model.verdict()

    def repeat(self, arm: int) -> bool:
        """Pull an arm once more after the verdict, and return whether the limits allowed it."""
        limits = self._limits
        if self._asked >= limits.pulls or not affordable(limits, self.paid, arm, 1):
            return False
        slot = Slot(self._asked, arm, self._turns[arm], self._window, self._choices + 1)
        self._pulls.ask(slot, 1)
        self._pulls.reward(slot.number)
        cost = self._pulls.cost(slot.number)
        self.paid += self._pulls.expected_cost(arm, slot.turn) if cost is None else cost
        return True

    def run(self, rng: np.random.Generator) -> None:
        """Go on until there is a verdict, or nothing more may be asked for."""
        rounds = deque[Round]()
        while self._driver.is_running:
            while len(rounds) < (window := self._next_window()) and (new := self._ask(rng, window)):
                rounds.append(new)
            if not rounds:
                return
            for first, count in rounds.popleft():
                self._driver.observe(first.arm, self._total(first, count), count)
                self._observed += count
                for step in range(count if len(self._limits.costs) else 0):
                    if (cost := self._pulls.cost(first.number + step)) is not None:
                        self.paid += cost - self._pulls.expected_cost(first.arm, first.turn + step)

    def _next_window(self) -> int:
        """The pulls of an earlier search are asked for as they were then."""
        earlier = self._pulls.earlier_windows
        return earlier[self._asked] if self._asked < len(earlier) else self._window

    def _as_before(self, count: int) -> int:
        """Cut a choice short wherever an earlier search did, for want of money."""
        earlier = self._pulls.earlier_choices[self._asked : self._asked + count]
        kept = next((at for at, choice in enumerate(earlier) if choice > self._choices), count)
        return kept if kept or self._observed < self._asked else count

    def _ask(self, rng: np.random.Generator, window: int) -> Round:
        limits, batch, start = self._limits, self._batch, self._asked
        stretches: Round = []
        while (size := self._asked - start) < batch and self._asked < limits.pulls:
            self._choices += 1
            if self._asked < len(limits.opening):
                arm, count = int(limits.opening[self._asked]), 1
            else:
                arm, count = self._driver.select(rng)
                count = self._as_before(count)
            count = min(count, limits.pulls_per_arm - self._turns[arm], limits.pulls - self._asked)
            if count == 0 or (count := affordable(limits, self.paid, arm, count)) == 0:
                break
            if count > batch - size:  # A long stretch fills whole rounds at once.
                count = batch - size if size else count - count % batch
            turn = reserve(self._driver, arm, count, self._turns[arm])
            for step in range(count if len(limits.costs) else 0):
                self.paid += self._pulls.expected_cost(arm, turn + step)
            stretches.append((Slot(self._asked, arm, turn, window, self._choices), count))
            self._pulls.ask(*stretches[-1])
            self._turns[arm] += count
            self._asked += count
        return stretches

    def _total(self, first: Slot, count: int) -> Observation:
        return self._inward([self._pulls.reward(first.number + step) for step in range(count)])

    def _inward(self, pulls: list[Any]) -> Observation:
        if self._pulls.is_exact:
            return Observation(sum(pull.reward for pull in pulls))
        total = math.fsum(self._units.inward(pull.reward) for pull in pulls)
        return Observation(total, tuple(map(sum, zip(*(p.outcomes for p in pulls), strict=True))))
