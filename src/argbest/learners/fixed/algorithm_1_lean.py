"""Algorithm 1 with repeated draws merged, and a bound on differences in place of means."""

import math

from argbest.learners.fixed.shortlist import Shortlist, covering_draws, noise_to_eps
from argbest.learners.protocol import ANY_ASSUMPTION, SUB_GAUSSIAN, Prepared, Recipe
from argbest.problem import Problem


def prepare(problem: Problem) -> Prepared:
    """Pull each of the k distinct arms drawn 16 (sd/eps)² ln(2(k-1)/delta) times."""
    weights, draws = covering_draws(problem)
    scale = 16 * noise_to_eps(problem)
    each = [max(1.0, scale * math.log(2 * rivals / problem.delta)) for rivals in range(1, draws)]
    learner = Shortlist.start(weights, [0.0, 0.0, *each], distinct=True)
    return Prepared(learner, "proven", budget=learner.budget())


RECIPE = Recipe("Algorithm 1 in a cheaper form", prepare, ANY_ASSUMPTION, SUB_GAUSSIAN)
