"""The default for Lipschitz means: every reward also counts for the arms around its own."""

import math
from fractions import Fraction

import numpy as np

from argbest.core.arms import frozen
from argbest.core.problem import Problem
from argbest.learners.base import Wrapper
from argbest.learners.independent import race
from argbest.learners.protocol import ANY_NOISE, NO_ARM, RUNNING, Learner, Prepared, Recipe
from argbest.learners.shaped.arm_bounds import INTERVAL_SHARE
from argbest.learners.shaped.duel import Duel, coarse_to_fine
from argbest.learners.shaped.fallback import obstacle, raced

_FEW_ARMS = 12
_RACE_SHARE = Fraction(17, 20)  # Of delta.
_WIDER = 1 + 1e-9  # Means that change at exactly the stated slope must not fail by rounding.


class Tandem(Wrapper):
    """The race chooses all pulls but the audits. Both see every reward, and either may stop."""

    def __init__(self, race: Learner, shaped: "Cones") -> None:
        self.inner, self.shaped = race, shaped

    def begin(self, rng: np.random.Generator) -> None:
        self.inner.begin(rng)
        self.shaped.begin(rng)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        audit = self.shaped.audit()
        return self.inner.select(rng) if audit == NO_ARM else (audit, 1)

    def reserve(self, arm: int, count: int) -> None:
        self.inner.reserve(arm, count)
        self.shaped.reserve(arm, count)

    def observe(self, arm: int, total: float, count: int) -> None:
        self.inner.observe(arm, total, count)
        self.shaped.observe(arm, total, count)

    def verdict(self) -> int:
        verdict = self.shaped.verdict()
        return self.inner.verdict() if verdict == RUNNING else verdict

    def arm_is_out(self, arm: int) -> bool:
        return self.shaped.arm_is_out(arm)


class Cones(Duel):
    """A duel in which each reward counts for the arms whose means must be near its own."""

    def __init__(self, problem: Problem) -> None:
        points, length = problem.features - problem.features.min(axis=0), problem.scale.length
        width = float(points.max()) or 1.0
        self.points = frozen(points / width)  # In units of the widest feature's range.
        self.slope = min(length((problem.lipschitz or 0.0) * width), 1e300) * _WIDER
        self.tolerance = length(problem.tolerance)
        super().__init__(problem, coarse_to_fine(points), 1 - INTERVAL_SHARE)

    def lend(self, arm: int, total: float, count: int) -> None:
        for other in range(len(self.points)):
            if other != arm:
                self.pool(other, self.slack(arm, other), arm, total, count)

    def tighten(self, arm: int) -> None:
        stats = self.stats
        for other in range(len(self.points)):
            slack = self.slack(arm, other)
            stats.lower[other] = max(stats.lower[other], stats.lower[arm] - slack)
            stats.upper[other] = min(stats.upper[other], stats.upper[arm] + slack)

    def slack(self, arm: int, other: int) -> float:
        """Return the most that two arms' means can differ by."""
        squares = 0.0
        for column in range(self.points.shape[1]):
            step = self.points[arm, column] - self.points[other, column]
            squares += step * step
        return self.slope * math.sqrt(squares) + 2 * self.tolerance

    def is_near(self, leader: int, arm: int) -> bool:
        return self.slack(leader, arm) <= self.eps


def prepare(problem: Problem) -> Prepared:
    """Set up the learner for the problem's slope and Euclidean distance.

    With few arms and noisy trials a shape saves little, so the race then runs beside it.
    """
    if reason := obstacle(problem):
        return raced(problem, reason)
    many = len(problem.arms) > _FEW_ARMS
    quiet = (problem.noise.spread or 0.0) <= 2 * problem.eps
    if many or quiet or problem.blocks or problem.delta < 1e-98:
        return Prepared(Cones(problem), "proven")
    first, second = (
        problem.replace(delta=problem.exact_delta * share)
        for share in (_RACE_SHARE, 1 - _RACE_SHARE)
    )
    return Prepared(Tandem(race.unhedged(first).learner, Cones(second)), "proven")


RECIPE = Recipe(
    "lets each reward count for the arms nearby",
    prepare,
    ("lipschitz",),
    ANY_NOISE,
    any_sampling=True,
)
