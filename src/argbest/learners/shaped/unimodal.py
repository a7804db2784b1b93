"""The default for single-peaked means: a place below the leader rules out all beyond it."""

import numpy as np

from argbest.core.arms import Ints, frozen, varying
from argbest.core.problem import Problem
from argbest.learners.fixed.shortlist import all_good, any_arm
from argbest.learners.protocol import ANY_NOISE, Prepared, Recipe
from argbest.learners.shaped.climb import Climb
from argbest.learners.shaped.duel import Duel, coarse_to_fine
from argbest.learners.shaped.fallback import obstacle, raced


class ExactClimb(Duel):
    """Without noise, intervals are the whole learner."""

    def __init__(self, problem: Problem, line: Ints) -> None:
        """`line` has the arm at each place. The places are visited from coarse to fine."""
        super().__init__(problem, line[coarse_to_fine(np.arange(float(len(line)))[:, None])], 1.0)
        self.line = frozen(line)
        self.slack = 2 * problem.tolerance + 1e-9 * problem.eps  # Rounding near 0 is no fall.

    def tighten(self, arm: int) -> None:
        self.stats.fall_away(self.line, self.slack)


def prepare(problem: Problem) -> Prepared:
    """Set up the learner along the one feature that varies."""
    if reason := obstacle(problem):
        return raced(problem, reason)
    features = varying(problem.features)
    if features.shape[1] > 1:
        return raced(problem, f"A single peak needs one feature, not {features.shape[1]}")
    if all_good(problem):
        return any_arm(len(features))
    line = np.argsort(features.sum(axis=1), kind="stable")
    learner = (ExactClimb if problem.noise.is_exact else Climb)(problem, line)
    return Prepared(learner, "proven")


RECIPE = Recipe(
    "rules out everything behind a low place", prepare, ("unimodal",), ANY_NOISE, any_sampling=True
)
