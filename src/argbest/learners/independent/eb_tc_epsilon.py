"""EB-TC-epsilon, a top-two sampler for good arms: Jourdan, Degenne & Kaufmann, arXiv 2305.16041.

It has the paper's adaptive shares, and has been compared with neither its text nor its code.
"""

import math

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number, to_float
from argbest.learners.independent.chernoff import Chernoff, prepare_chernoff
from argbest.learners.protocol import ANY_ASSUMPTION, NOISY_SUB_GAUSSIAN, Prepared, Recipe

_MAX_ARMS = 1000


class EbTcEpsilon(Chernoff):
    """Pull the best mean so far or its closest challenger, tracking a share for each such pair.

    In each of a pair's rounds the challenger is due the leader's share of the two arms' pulls.
    """

    def __init__(self, problem: Problem, threshold: str, slack: float) -> None:
        super().__init__(problem, threshold)
        self.slack = problem.scale.length(slack)
        # Leaders by challengers: the pulls due to the challenger, less those it got.
        self.due = np.zeros((len(problem.arms), len(problem.arms)))

    def choose(self, rng: np.random.Generator) -> int:
        leader, challenger = self.best, self.challenger()
        owed = self.due[leader, challenger] + self.share(challenger)
        return challenger if owed >= 0 else leader

    def note(self, arm: int, count: int) -> None:
        leader, challenger = self.best, self.challenger()
        if arm in (leader, challenger):
            got = 1.0 if arm == challenger else 0.0
            self.due[leader, challenger] += count * (self.share(challenger) - got)

    def challenger(self) -> int:
        """Return the arm that is the fewest standard errors from leading by the slack."""
        leader, means, asked = self.best, self.stats.means, self.asked
        chosen, closest = (leader + 1) % len(asked), math.inf
        for arm in range(len(asked)):
            error = math.sqrt(1 / asked[leader] + 1 / asked[arm])
            distance = (means[leader] - means[arm] + self.slack) / error
            if arm != leader and distance < closest:
                chosen, closest = arm, distance
        return chosen

    def share(self, challenger: int) -> float:
        return self.asked[self.best] / (self.asked[self.best] + self.asked[challenger])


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
    return prepare_chernoff(EbTcEpsilon, problem, threshold, steering)


RECIPE = Recipe(
    "A top-two sampler for good arms (EB-TC-epsilon)",
    prepare,
    ANY_ASSUMPTION,
    NOISY_SUB_GAUSSIAN,
    any_sampling=True,
)
