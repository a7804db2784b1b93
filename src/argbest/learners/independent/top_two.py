"""A top-two sampler, EB-TCI: Jourdan, Degenne, Baudry, de Heide & Kaufmann, NeurIPS 2022.

Its leader, coin and challenger were compared with a C port of Marc Jourdan's code, not the paper.
"""

import math

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number, to_float
from argbest.learners.independent.chernoff import Chernoff, prepare_chernoff
from argbest.learners.protocol import ANY_ASSUMPTION, NOISY_SUB_GAUSSIAN, Prepared, Recipe


class TopTwo(Chernoff):
    """Pull the best mean so far with chance `share`, and otherwise its closest challenger.

    The challenger is the cheapest to put ahead, plus the log of its pulls so that none is starved.
    """

    def __init__(self, problem: Problem, threshold: str, share: float) -> None:
        super().__init__(problem, threshold)
        self.share = share

    def choose(self, rng: np.random.Generator) -> int:
        leader = self.best
        if rng.random() < self.share:
            return leader
        challenger, cheapest = (leader + 1) % len(self.asked), math.inf
        for arm in range(len(self.asked)):
            if arm != leader:
                pulls = self.asked[arm]
                cost = self.cost(arm, self.asked[leader], pulls) + math.log(pulls)
                if cost < cheapest:
                    challenger, cheapest = arm, cost
        return challenger


def prepare(problem: Problem, *, threshold: str = "proven", share: Number = 0.5) -> Prepared:
    """Stop as `track-and-stop` does. `share` is the leader's share of the pulls."""
    if not 0 < (chance := to_float(share, "The leader's share")) < 1:
        raise InputError(f"The leader's share must be above 0 and below 1, not {share}.")
    return prepare_chernoff(TopTwo, problem, threshold, chance)


RECIPE = Recipe(
    "A top-two sampler (EB-TCI)", prepare, ANY_ASSUMPTION, NOISY_SUB_GAUSSIAN, any_sampling=True
)
