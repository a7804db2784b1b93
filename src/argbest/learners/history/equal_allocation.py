"""The baseline that most experiments follow: give every arm the same number of pulls."""

import dataclasses
import functools
import math

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number
from argbest.learners import registry
from argbest.learners.base import Wrapper
from argbest.learners.fixed.shortlist import Shortlist, noise_to_eps
from argbest.learners.history import history
from argbest.learners.protocol import ANY_ASSUMPTION, KNOWN_SIZE, Learner, Prepared, Recipe


class InTurn(Wrapper):
    """Pulls the arms in turn, and leaves the verdict to a learner that allows any sampling."""

    asked = 0

    def __init__(self, judge: Learner, arms: int) -> None:
        self.inner, self.arms = judge, arms

    def begin(self, rng: np.random.Generator) -> None:
        self.asked = 0
        self.inner.begin(rng)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.asked % self.arms, 1

    def reserve(self, arm: int, count: int) -> None:
        self.asked += count
        self.inner.reserve(arm, count)


def prepare(
    version: int,
    problem: Problem,
    *,
    threshold: Number | None = None,
    cell_noise: Number | None = None,
) -> Prepared:
    """Stop as the class's own learner does under `history` and `table`, and else on a budget.

    `version` is that of the sieve, whose stopping rule it shares; 0 is today's.
    """
    if problem.assumption.basis == "past":
        return history.set_up(problem, threshold, cell_noise, in_turn=True)
    if threshold is not None or cell_noise is not None:
        raise InputError("equal-allocation takes a threshold only under `assume='history'`.")
    if problem.assumption.basis == "rows":
        sieve = registry.build("sieve", problem, version=version)
        learner = InTurn(sieve.learner, len(problem.arms))
        return dataclasses.replace(sieve, learner=learner, budget=None, settings={})
    each = [_pulls_each(problem)] * (len(problem.arms) + 1)
    fixed = Shortlist(np.zeros(0), each, distinct=False)
    return Prepared(fixed, "proven", budget=fixed.budget, uses_assumption=False)


def _pulls_each(problem: Problem) -> float:
    """Return pulls enough that no bad arm's average passes the best arm's, but for delta."""
    rivals = len(problem.arms) - 1
    if rivals == 0 or problem.noise.is_exact:
        return float(rivals > 0)
    # The variance of a difference, over eps squared. Paired errors may be opposed: twice that.
    ratio = (4 if problem.blocks else 2) * noise_to_eps(problem)
    if problem.noise.shape == "heavy":
        return max(1.0, ratio * rivals / problem.delta)
    return max(1.0, 2 * ratio * math.log(rivals / problem.delta))


RECIPE = Recipe(
    "gives every arm the same number of pulls",
    functools.partial(prepare, 0),
    ANY_ASSUMPTION,
    KNOWN_SIZE,
    calibrated=True,
    version=2,
    former={1: functools.partial(prepare, 1)},
)
