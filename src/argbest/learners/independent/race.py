"""The default when nothing is assumed: a race that bets against every arm being the best."""

import numpy as np

from argbest.learners.fixed.shortlist import Shortlist
from argbest.learners.independent.bets import KINDS
from argbest.learners.independent.rounds import Race
from argbest.learners.protocol import ANY_ASSUMPTION, ANY_NOISE, Prepared, Recipe
from argbest.problem import Problem


def prepare(problem: Problem) -> Prepared:
    """Race the arms, using nothing of the problem's class but their number."""
    arms = len(problem.arms)
    if problem.noise.kind == "none":
        once = Shortlist.start(np.zeros(0), [float(arms > 1)] * (arms + 1), distinct=False)
        return Prepared(once, "proven", budget=once.budget())
    kind, eps = KINDS[problem.noise.kind], problem.scale.length(problem.eps)
    return Prepared(Race.start(arms, kind, eps, problem.delta), "proven")


RECIPE = Recipe(
    "A betting race that needs no structure", prepare, ANY_ASSUMPTION, ANY_NOISE, any_sampling=True
)
