"""Pulls and rewards per arm, for learners that pull the arm of highest index, and never stop."""

import numpy as np

from argbest.core.problem import Problem
from argbest.jit import integers
from argbest.learners.base import BaseLearner
from argbest.learners.protocol import NO_ARM


class IndexPolicy(BaseLearner):
    def __init__(self, problem: Problem) -> None:
        self.sd = problem.scale.length(problem.noise.spread or 0.0)
        self.asked, self.told = integers(2, len(problem.arms))  # Pending pulls count as asked.
        self.sums = np.zeros(len(problem.arms))

    def reserve(self, arm: int, count: int) -> None:
        self.asked[arm] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        self.told[arm] += count
        self.sums[arm] += total

    def leader(self) -> int:
        """Return the arm pulled most, with ties going to the larger sum."""
        best = 0
        for arm in range(1, len(self.told)):
            level = self.told[arm] == self.told[best] and self.sums[arm] > self.sums[best]
            if level or self.told[arm] > self.told[best]:
                best = arm
        return best if self.told[best] else NO_ARM
