"""Thompson sampling, with an independent belief about each arm."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.problem import Problem
from argbest.jit import argmin, jitable
from argbest.learners.protocol import ANY_ASSUMPTION, KNOWN_SIZE, RUNNING, Prepared, Recipe
from argbest.papers.learners.regret.pull_counts import PullCounts


@jitable
class Thompson(NamedTuple):
    """Pulls the arm whose belief draws highest: Beta for bounded rewards, and otherwise normal.

    Both priors are flat, so the normal belief needs one result from every arm first.
    """

    bounded: bool
    sd: float
    stats: PullCounts

    def begin(self, rng: np.random.Generator) -> None:
        self.stats.clear()

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        best, top = 0, -math.inf
        for arm in range(len(self.stats.told)):
            pulls, total = self.stats.told[arm], self.stats.sums[arm]
            if self.bounded:
                wins = rng.standard_gamma(1.0 + total)
                draw = wins / (wins + rng.standard_gamma(1.0 + pulls - total))
            elif pulls == 0:
                return argmin(self.stats.asked), 1
            else:
                draw = (total + self.sd * math.sqrt(pulls) * rng.standard_normal()) / pulls
            if draw > top:
                best, top = arm, draw
        return best, 1

    def reserve(self, arm: int, count: int) -> None:
        self.stats.asked[arm] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        self.stats.add(arm, total, count)

    def verdict(self) -> int:
        return RUNNING

    def leader(self) -> int:
        return self.stats.most_told()


def prepare(problem: Problem) -> Prepared:
    """Set up Thompson sampling."""
    bounded, sd = problem.noise.bounds is not None, problem.scale.length(problem.noise.spread or 0)
    return Prepared(Thompson(bounded, float(sd), PullCounts.start(len(problem.arms))), "none")


RECIPE = Recipe(
    "Thompson sampling, a baseline for regret", prepare, ANY_ASSUMPTION, KNOWN_SIZE, stops=False
)
