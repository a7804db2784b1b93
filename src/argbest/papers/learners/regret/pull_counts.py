"""Pulls and rewards per arm, for learners that never stop."""

from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.jit import jitable
from argbest.learners.protocol import NO_ARM


@jitable
class PullCounts(NamedTuple):
    asked: Ints  # Pending pulls included.
    told: Ints
    sums: Floats

    @classmethod
    def start(cls, arms: int) -> "PullCounts":
        """Make room for this many arms."""
        return cls(np.zeros(arms, dtype=np.int64), np.zeros(arms, dtype=np.int64), np.zeros(arms))

    def clear(self) -> None:
        self.asked[:] = 0
        self.told[:] = 0
        self.sums[:] = 0.0

    def add(self, arm: int, total: float, count: int) -> None:
        self.told[arm] += count
        self.sums[arm] += total

    def most_told(self) -> int:
        """Return the arm pulled most, with ties going to the larger sum."""
        best = 0
        for arm in range(1, len(self.told)):
            level = self.told[arm] == self.told[best] and self.sums[arm] > self.sums[best]
            if level or self.told[arm] > self.told[best]:
                best = arm
        return best if self.told[best] else NO_ARM
