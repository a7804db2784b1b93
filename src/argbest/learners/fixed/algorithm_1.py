"""Hanneke & Wang's Algorithm 1, as printed."""

import math

from argbest.learners.fixed.shortlist import Shortlist, covering_draws, noise_to_eps
from argbest.learners.protocol import ANY_ASSUMPTION, SUB_GAUSSIAN, Prepared, Recipe
from argbest.problem import Problem


def prepare(problem: Problem) -> Prepared:
    """Draw m arms, and pull each 32 (sd/eps)² ln(4m/delta) times: sd is 1/2 in the paper."""
    weights, draws = covering_draws(problem)
    each = max(1.0, 32 * noise_to_eps(problem) * math.log(4 * draws / problem.delta))
    learner = Shortlist.start(weights, [each] * (draws + 1), distinct=False)
    return Prepared(learner, "proven", budget=learner.budget())


RECIPE = Recipe("Hanneke & Wang's Algorithm 1", prepare, ANY_ASSUMPTION, SUB_GAUSSIAN)
