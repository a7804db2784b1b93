"""EB-TC-epsilon, a top-two sampler for good arms: Jourdan, Degenne & Kaufmann, arXiv 2305.16041."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number, to_float
from argbest.jit import jitable
from argbest.learners.independent.chernoff import Chernoff, prepare_chernoff
from argbest.learners.independent.preparing import NOISES
from argbest.learners.protocol import ANY_ASSUMPTION, Prepared, Recipe

_MAX_ARMS = 1000


@jitable
class EbTcEpsilon(NamedTuple):
    """Pull the best mean so far or its closest challenger, tracking a share for each such pair.

    In each of a pair's rounds the challenger is due the leader's share of the two arms' pulls.
    """

    slack: float
    due: Floats  # Leaders by challengers: the pulls due to the challenger, less those it got.

    def clear(self) -> None:
        for leader in range(len(self.due)):
            self.due[leader][:] = 0.0

    def choose(self, rule: Chernoff, rng: np.random.Generator) -> int:
        leader, challenger = rule.leader(), self.challenger(rule)
        owed = self.due[leader, challenger] + _share(rule.asked, leader, challenger)
        return challenger if owed >= 0 else leader

    def note(self, rule: Chernoff, arm: int, count: int) -> None:
        leader, challenger = rule.leader(), self.challenger(rule)
        if arm in (leader, challenger):
            got = 1.0 if arm == challenger else 0.0
            self.due[leader, challenger] += count * (_share(rule.asked, leader, challenger) - got)

    def challenger(self, rule: Chernoff) -> int:
        """Return the arm that is the fewest standard errors from leading by the slack."""
        leader, means, asked = rule.leader(), rule.stats.means, rule.asked
        chosen, closest = (leader + 1) % len(asked), math.inf
        for arm in range(len(asked)):
            error = math.sqrt(1 / asked[leader] + 1 / asked[arm])
            distance = (means[leader] - means[arm] + self.slack) / error
            if arm != leader and distance < closest:
                chosen, closest = arm, distance
        return chosen


@jitable
def _share(asked: Ints, leader: int, challenger: int) -> float:
    return asked[leader] / (asked[leader] + asked[challenger])


def prepare(
    problem: Problem, *, threshold: str = "proven", slack: Number | None = None
) -> Prepared:
    """Stop as `track-and-stop` does. `slack` is the eps that steers the pulls: by default, eps."""
    arms = len(problem.arms)
    steering = problem.eps if slack is None else to_float(slack, "The slack")
    if steering <= 0:
        raise InputError("eb-tc-epsilon needs an eps or a slack above 0: eb-tc-epsilon,slack=0.01.")
    if arms > _MAX_ARMS:
        raise InputError(
            f"eb-tc-epsilon tracks every pair of arms, so it takes at most {_MAX_ARMS:,}, not "
            f"{arms:,}. Use race or top-two."
        )
    sampler = EbTcEpsilon(problem.scale.length(steering), np.zeros((arms, arms)))
    return prepare_chernoff(problem, threshold, sampler)


RECIPE = Recipe(
    "A top-two sampler for good arms (EB-TC-epsilon)",
    prepare,
    ANY_ASSUMPTION,
    NOISES,
    any_sampling=True,
)
