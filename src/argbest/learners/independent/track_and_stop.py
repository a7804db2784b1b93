"""Track-and-Stop with D-tracking: Garivier & Kaufmann, COLT 2016."""

import math

import numpy as np

from argbest.core.problem import Problem
from argbest.jit import argmin
from argbest.learners.independent.chernoff import Chernoff, prepare_chernoff
from argbest.learners.protocol import ANY_ASSUMPTION, NOISY_SUB_GAUSSIAN, Prepared, Recipe
from argbest.solvers.transport import balance


class TrackAndStop(Chernoff):
    """Pull the arm furthest behind the optimal weights of the measured means."""

    def __init__(self, problem: Problem, threshold: str) -> None:
        super().__init__(problem, threshold)
        self.weights = np.zeros(len(problem.arms))  # Scratch.

    def choose(self, rng: np.random.Generator) -> int:
        arms, pulls, chosen = len(self.weights), self.pulls_asked, argmin(self.asked)
        if self.asked[chosen] < math.sqrt(pulls) - arms / 2:
            return chosen
        balance(self.bounded, self.stats.means, self.eps, self.weights)
        furthest = -math.inf
        for arm in range(arms):
            behind = pulls * self.weights[arm] - self.asked[arm]
            if behind > furthest:
                chosen, furthest = arm, behind
        return chosen


def prepare(problem: Problem, *, threshold: str = "proven") -> Prepared:
    """Stop by Chernoff's rule, at this kind of threshold."""
    return prepare_chernoff(TrackAndStop, problem, threshold)


RECIPE = Recipe(
    "Garivier & Kaufmann's Track-and-Stop",
    prepare,
    ANY_ASSUMPTION,
    NOISY_SUB_GAUSSIAN,
    any_sampling=True,
)
