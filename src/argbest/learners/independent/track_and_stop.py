"""Track-and-Stop with D-tracking: Garivier & Kaufmann, COLT 2016."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.jit import argmin, jitable
from argbest.learners.independent.chernoff import Chernoff, prepare_chernoff
from argbest.learners.independent.preparing import NOISES
from argbest.learners.protocol import ANY_ASSUMPTION, Prepared, Recipe
from argbest.solvers.transport import balance


@jitable
class TrackAndStop(NamedTuple):
    """Pull the arm furthest behind the optimal weights of the measured means."""

    weights: Floats  # Scratch.

    def clear(self) -> None:
        pass

    def note(self, rule: Chernoff, arm: int, count: int) -> None:
        pass

    def choose(self, rule: Chernoff, rng: np.random.Generator) -> int:
        arms, pulls, chosen = len(self.weights), rule.pulls_asked(), argmin(rule.asked)
        if rule.asked[chosen] < math.sqrt(pulls) - arms / 2:
            return chosen
        balance(rule.bounded, rule.stats.means, rule.eps, self.weights)
        furthest = -math.inf
        for arm in range(arms):
            behind = pulls * self.weights[arm] - rule.asked[arm]
            if behind > furthest:
                chosen, furthest = arm, behind
        return chosen


def prepare(problem: Problem, *, threshold: str = "proven") -> Prepared:
    """Stop by Chernoff's rule, at this kind of threshold."""
    return prepare_chernoff(problem, threshold, TrackAndStop(np.zeros(len(problem.arms))))


RECIPE = Recipe(
    "Garivier & Kaufmann's Track-and-Stop", prepare, ANY_ASSUMPTION, NOISES, any_sampling=True
)
