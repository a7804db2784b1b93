"""The default table learner: drop rows that the rewards refute, until one arm suits the rest."""

import math
from typing import NamedTuple

import numpy as np

from argbest.classes.arms import Bools, Floats, frozen
from argbest.jit import jitable
from argbest.learners.protocol import MISFIT, RUNNING, SUB_GAUSSIAN, Prepared, Recipe
from argbest.problem import Problem


@jitable
class Sieve(NamedTuple):
    means: Floats
    good: Bools
    precision: float
    threshold: float
    log_likelihood: Floats
    weight: Floats
    alive: Bools

    def begin(self, rng: np.random.Generator) -> None:
        self.log_likelihood[:] = 0.0
        self.weight[:] = 1 / len(self.weight)
        self.alive[:] = True

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        best, top = 0, -1.0
        for arm in range(len(self.means)):
            mass, first, second = 1e-300, 0.0, 0.0
            for row in range(len(self.weight)):
                weight = self.weight[row] * self.alive[row]
                mass += weight
                first += weight * self.means[arm, row]
                second += weight * self.means[arm, row] ** 2
            if second - first * first / mass > top:
                best, top = arm, second - first * first / mass
        return best, 1

    def reserve(self, arm: int, count: int) -> None:
        pass

    def observe(self, arm: int, total: float, count: int) -> None:
        top, mass, rows = -math.inf, 0.0, len(self.weight)
        for row in range(rows):
            error = total / count - self.means[arm, row]
            self.log_likelihood[row] -= self.precision * count * error * error / 2
            top = max(top, self.log_likelihood[row])
        for row in range(rows):
            self.weight[row] = math.exp(self.log_likelihood[row] - top)
            mass += self.weight[row]
        for row in range(rows):
            self.weight[row] /= mass
            self.alive[row] &= self.weight[row] * rows > self.threshold

    def verdict(self) -> int:
        arm, left = self.leader(), 0
        for row in range(len(self.weight)):
            left += self.alive[row]
            if self.alive[row] and not self.good[arm, row]:
                return RUNNING
        return arm if left else MISFIT

    def leader(self) -> int:
        best, top = 0, -1.0
        for arm in range(len(self.means)):
            mass = 0.0
            for row in range(len(self.weight)):
                mass += self.weight[row] * (self.alive[row] and self.good[arm, row])
            if mass > top:
                best, top = arm, mass
        return best


def prepare(problem: Problem) -> Prepared:
    """Set up the sieve."""
    rows, sd = len(problem.good), problem.scale.length(problem.noise.spread or 1e-9)
    learner = Sieve(
        frozen(problem.scaled_means().T),
        frozen(problem.good.T),
        sd**-2,
        problem.delta,
        np.zeros(rows),
        np.zeros(rows),
        np.ones(rows, dtype=np.bool_),
    )
    return Prepared(learner, "none" if problem.tolerance else "proven")


RECIPE = Recipe("drops refuted rows", prepare, ("table",), SUB_GAUSSIAN, any_sampling=True)
