"""Thompson sampling, with an independent posterior about each arm."""

import math

import numpy as np

from argbest.core.problem import Problem
from argbest.jit import argmin
from argbest.jit.sampling import standard_gamma, standard_normal
from argbest.learners.protocol import ANY_ASSUMPTION, KNOWN_SIZE, Prepared, Recipe
from argbest.papers.learners.regret.index_policy import IndexPolicy


class Thompson(IndexPolicy):
    """Pulls the arm whose posterior draws highest: Beta for bounded rewards, and otherwise normal.

    Both priors are flat, so the normal posterior needs one result from every arm first.
    """

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.bounded = problem.noise.bounds is not None

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        best, top = 0, -math.inf
        for arm in range(len(self.told)):
            pulls, total = self.told[arm], self.sums[arm]
            if self.bounded:
                wins = standard_gamma(rng, 1.0 + total)
                draw = wins / (wins + standard_gamma(rng, 1.0 + pulls - total))
            elif pulls == 0:
                return argmin(self.asked), 1
            else:
                draw = (total + self.sd * math.sqrt(pulls) * standard_normal(rng)) / pulls
            if draw > top:
                best, top = arm, draw
        return best, 1


def prepare(problem: Problem) -> Prepared:
    """Set up Thompson sampling."""
    return Prepared(Thompson(problem), "none")


RECIPE = Recipe(
    "Thompson sampling, a baseline for regret", prepare, ANY_ASSUMPTION, KNOWN_SIZE, stops=False
)
