"""The default for single-peaked means: a place below the leader rules out all beyond it."""

import numpy as np

from argbest.core.arms import Ints, frozen, varying
from argbest.core.problem import Problem
from argbest.learners.base import Wrapper
from argbest.learners.independent.preparing import all_good, any_arm
from argbest.learners.protocol import ANY_NOISE, NO_ARM, Prepared, Recipe
from argbest.learners.shaped.climb import Climb
from argbest.learners.shaped.duel import Duel, coarse_to_fine
from argbest.learners.shaped.fallback import obstacle, raced


class ExactClimb(Wrapper):
    """Without noise, intervals are the whole learner. Its duel counts places along the line."""

    def __init__(self, problem: Problem, line: Ints) -> None:
        """`line` has the arm at each place. The places are visited from coarse to fine."""
        self.line, self.place = frozen(line), frozen(np.argsort(line))
        self.slack = 2 * problem.tolerance + 1e-9 * problem.eps  # Rounding near 0 is no fall.
        self.inner = Duel(problem, coarse_to_fine(np.arange(float(len(line)))[:, None]), 1.0)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        place, count = self.inner.select(rng)
        return self.line[place] if count else NO_ARM, count

    def reserve(self, arm: int, count: int) -> None:
        self.inner.reserve(self.place[arm], count)

    def observe(self, arm: int, total: float, count: int) -> None:
        self.inner.record(self.place[arm], total, count)
        self.inner.stats.fall_away(self.slack)
        self.inner.elect()
        self.inner.review(self.place[arm])

    def verdict(self) -> int:
        verdict = self.inner.verdict()
        return self.line[verdict] if verdict >= 0 else verdict

    def leader(self) -> int:
        return self.line[self.inner.leader()]

    def arm_is_out(self, arm: int) -> bool:
        return self.inner.arm_is_out(self.place[arm])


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
