"""Learners in stages: so many pulls of each arm in a range, and how many it takes."""

import math
from collections.abc import Callable, Generator, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from argbest.core.noise import Noise
from argbest.jit import clear
from argbest.learners.elimination import Scheduled
from argbest.learners.protocol import MISFIT, NO_ARM

Script = Generator[Sequence[Any], list[Any], Any]
"""Yields arms and is sent their average rewards. Returns the best arm, or None for a misfit."""

_NORMAL = NormalDist()


def repeats_for(noise: Noise, margin: float, chance: float) -> int:
    """Return the pulls whose average is `margin` too high with at most this chance."""
    if not noise.spread:
        return 1
    if noise.shape == "heavy":
        squared = 1 / chance - 1  # Cantelli.
    elif noise.bounds is not None:
        squared = -2 * math.log(chance)  # Hoeffding.
    else:
        squared = _NORMAL.inv_cdf(min(chance, 0.5)) ** 2
    return max(1, math.ceil(min(squared * min(noise.spread / margin, 1e50) ** 2, 1e100)))


class Staged(Scheduled):
    """A learner in stages, each of which pulls the arms of a range equally often."""

    def __init__(self, arms: int) -> None:
        super().__init__(arms)
        self.sums = np.zeros(arms)  # By place in the range.

    def stage(self, first: int, size: int, each: int) -> None:
        for place in range(size):
            self.active.members[place], self.sums[place] = first + place, 0.0
        self.open(size, each)

    def completes(self, arm: int, total: float, count: int) -> bool:
        """Take in rewards, and tell whether they end the stage."""
        place = self.take(arm, count)
        if place >= 0:
            self.sums[place] += total
        return place >= 0 and self.is_done()


class Scripted(Staged):
    """A learner for an implicit class, which pulls each arm that a script yields `repeats` times.

    `draws` is about how many arms a run lists, by which `plan` judges what it can simulate.
    """

    def __init__(self, script: Callable[[], Script], repeats: int = 1, draws: int = 200) -> None:
        super().__init__(0)
        self._script, self._repeats, self.draws = script, repeats, draws
        self.arms: list[Any] = []

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.arms, self._run = [], self._script()
        self._advance(None)

    def observe(self, arm: int, total: Any, count: int) -> None:
        if self.completes(arm, total, count):
            self._advance([total / self._repeats for total in self.sums])

    def _advance(self, averages: Any) -> None:
        first = len(self.arms)
        try:
            self.arms += self._run.send(averages)
        except StopIteration as end:
            self.ending = MISFIT if end.value is None else first
            self.best = max(self.ending, NO_ARM)
            self.arms += [] if end.value is None else [end.value]
            first = len(self.arms)
        self.active.members = np.arange(first, len(self.arms))
        self.sums = np.zeros(len(self.arms) - first, dtype=object)  # Fractions stay exact.
        self.open(len(self.sums), self._repeats)
