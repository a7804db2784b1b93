"""The default for Lipschitz means: every reward also counts for the arms around its own."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.core.problem import Problem
from argbest.jit import jitable
from argbest.learners.independent import race
from argbest.learners.protocol import ANY_NOISE, NO_ARM, RUNNING, Learner, Prepared, Recipe
from argbest.learners.shaped.arm_bounds import INTERVAL_SHARE
from argbest.learners.shaped.duel import Duel, coarse_to_fine
from argbest.learners.shaped.fallback import obstacle, raced

_FEW_ARMS = 12
_RACE_SHARE = Fraction(17, 20)  # Of delta.
_WIDER = 1 + 1e-9  # Means that change at exactly the stated slope must not fail by rounding.


@jitable
class Tandem(NamedTuple):
    """The race chooses all pulls but the audits. Both see every reward, and either may stop."""

    race: Learner
    shaped: Any

    def begin(self, rng: np.random.Generator) -> None:
        self.race.begin(rng)
        self.shaped.begin(rng)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        audit = self.shaped.duel.audit()
        return self.race.select(rng) if audit == NO_ARM else (audit, 1)

    def reserve(self, arm: int, count: int) -> None:
        self.race.reserve(arm, count)
        self.shaped.reserve(arm, count)

    def observe(self, arm: int, total: float, count: int) -> None:
        self.race.observe(arm, total, count)
        self.shaped.observe(arm, total, count)

    def verdict(self) -> int:
        verdict = self.shaped.verdict()
        return self.race.verdict() if verdict == RUNNING else verdict

    def leader(self) -> int:
        return self.race.leader()

    def arm_is_out(self, arm: int) -> bool:
        return self.shaped.arm_is_out(arm)


@jitable
class Cones(NamedTuple):
    points: Floats  # In units of the widest feature's range.
    slope: float
    tolerance: float
    duel: Duel

    def begin(self, rng: np.random.Generator) -> None:
        self.duel.begin(rng)
        self.settle(self.duel.leader())

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.duel.select(rng)

    def reserve(self, arm: int, count: int) -> None:
        self.duel.reserve(arm, count)

    def observe(self, arm: int, total: float, count: int) -> None:
        duel, stats = self.duel, self.duel.stats
        total = stats.centred(total, count)
        for other in range(len(self.points)):
            if other != arm:
                duel.pool(other, self.slack(arm, other), arm, total, count)
        duel.record(arm, total, count)
        for other in range(len(self.points)):
            slack = self.slack(arm, other)
            stats.lower[other] = max(stats.lower[other], stats.lower[arm] - slack)
            stats.upper[other] = min(stats.upper[other], stats.upper[arm] + slack)
        self.settle(arm)

    def verdict(self) -> int:
        return self.duel.verdict()

    def leader(self) -> int:
        return self.duel.leader()

    def arm_is_out(self, arm: int) -> bool:
        return self.duel.arm_is_out(arm)

    def slack(self, arm: int, other: int) -> float:
        """Return the most that two arms' means can differ by."""
        squares = 0.0
        for column in range(self.points.shape[1]):
            step = self.points[arm, column] - self.points[other, column]
            squares += step * step
        return self.slope * math.sqrt(squares) + 2 * self.tolerance

    def settle(self, pulled: int) -> None:
        leader = self.duel.elect()
        for arm in range(len(self.points)):
            if self.slack(leader, arm) <= self.duel.eps:
                self.duel.cleared[arm] = leader
        self.duel.review(pulled)


def prepare(problem: Problem) -> Prepared:
    """Set up the learner for the problem's slope and Euclidean distance.

    With few arms and noisy trials a shape saves little, so the race then runs beside it.
    """
    if reason := obstacle(problem):
        return raced(problem, reason)
    many = len(problem.arms) > _FEW_ARMS
    quiet = (problem.noise.spread or 0.0) <= 2 * problem.eps
    if many or quiet or problem.blocks or problem.delta < 1e-98:
        return Prepared(_start(problem), "proven")
    first, second = (
        problem.replace(delta=problem.exact_delta * share)
        for share in (_RACE_SHARE, 1 - _RACE_SHARE)
    )
    return Prepared(Tandem(race.prepare(first).learner, _start(second)), "proven")


def _start(problem: Problem) -> Cones:
    points = problem.features - problem.features.min(axis=0)
    width = float(points.max()) or 1.0
    slope = min(problem.scale.length((problem.lipschitz or 0.0) * width), 1e300) * _WIDER
    duel = Duel.start(problem, coarse_to_fine(points), 1 - INTERVAL_SHARE)
    tolerance = problem.scale.length(problem.tolerance)
    return Cones(frozen(points / width), slope, tolerance, duel)


RECIPE = Recipe(
    "lets each reward count for the arms nearby",
    prepare,
    ("lipschitz",),
    ANY_NOISE,
    any_sampling=True,
)
