"""RAGE (Fiez, Jain, Jamieson & Ratliff, 2019): eliminate in phases, each on fresh pulls.

The phases' sizes are those of the authors' code, which takes an sd of 1 as its unit.
"""

import functools
import math

import numpy as np

from argbest.core.arms import frozen, span, spanning_arms
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.jit import clear, flags
from argbest.learners.base import BaseLearner
from argbest.learners.decisions import decided
from argbest.learners.elimination import Round
from argbest.learners.protocol import EXHAUSTED, NO_ARM, Prepared, Recipe
from argbest.learners.shaped.fallback import require_plain
from argbest.solvers.designs import MAX_PAIRED_ARMS, pairs_among, solve_design

_ROUNDING = 0.1  # The share of pulls added so that whole numbers do as well as the design.
_MOST_PULLS = 2.0**52


class Rage(BaseLearner):
    """Phase t is sized to resolve gaps of about 2^-t sd, among the arms still active."""

    __compiles__ = False  # It calls a solver.
    phase = 0

    def __init__(self, problem: Problem) -> None:
        arms, scale = len(problem.arms), problem.scale
        points = span(problem.features, intercept=problem.intercept)
        self.points = frozen(points if points.size else np.zeros((arms, 1)))
        self.shift = 0.0 if problem.intercept else scale.offset * scale.factor
        self.sd = scale.length(problem.noise.spread or 0.0)
        self.eps, self.delta = scale.length(problem.eps), problem.delta
        self.active, self.round = flags(arms), Round(arms)

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.active[np.unique(self.points, axis=0, return_index=True)[1]] = True
        self.best = int(np.argmax(self.active))
        self._plan()

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        lacking = self.round.owed - self.round.pending
        arm = int(np.argmax(lacking > 0))
        return (arm, int(lacking[arm])) if lacking[arm] > 0 else (NO_ARM, 0)

    def reserve(self, arm: int, count: int) -> None:
        self.round.pending[arm] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        if self.round.left and self.round.take(arm, total + count * self.shift, count):
            self._eliminate()
            self._plan()

    def _threshold(self) -> float:
        return math.log(2 * (len(self.points) * self.phase) ** 2 / self.delta)

    def _plan(self) -> None:
        self.phase += 1
        if self.active.sum() == 1:
            self.ending = self.best
            return
        solve = functools.partial(_design, self.points.tobytes(), self.active.tobytes())
        weights, variance = decided("design", self.active, solve)
        pulls = 2 * 4.0**self.phase * variance * (1 + _ROUNDING) * self._threshold()
        support = np.count_nonzero(weights)
        pulls = max(pulls, 2 * support / _ROUNDING)
        if pulls > _MOST_PULLS:
            self.ending = EXHAUSTED
            return
        self.round.open()
        for arm, quota in enumerate(np.ceil((pulls - support / 2) * np.array(weights))):
            self.round.require(arm, int(quota))

    def _eliminate(self) -> None:
        arms = np.flatnonzero(self.active)
        root = np.linalg.cholesky((self.points.T * self.round.quotas) @ self.points)
        white = np.linalg.solve(root, self.points[arms].T).T
        means = white @ np.linalg.solve(root, self.points.T @ self.round.sums)
        leader, radius = np.argmax(means), self.sd * math.sqrt(2 * self._threshold())
        self.best = int(arms[leader])
        for place, arm in enumerate(arms):
            hopes = means[place] - means + radius * np.linalg.norm(white - white[place], axis=1)
            self.active[arm] = hopes.min() >= 0
        hopes = means - means[leader] + radius * np.linalg.norm(white - white[leader], axis=1)
        if hopes[self.active[arms]].max() <= self.eps:
            self.active[:] = np.arange(len(self.active)) == arms[leader]


@functools.lru_cache(maxsize=256)
def _design(point_bytes: bytes, active_bytes: bytes) -> tuple[list[float], float]:
    """Return the XY-optimal design for the active arms, on few arms that span the features."""
    active = np.frombuffer(active_bytes, dtype=np.bool_)
    points = np.frombuffer(point_bytes).reshape(len(active), -1)
    best = solve_design(points, pairs_among(np.flatnonzero(active)), 0.03)[1]
    weights = best.weights * (best.weights >= 0.01 * best.weights.max())
    basis = spanning_arms(points * np.sqrt(best.weights + 1e-6)[:, None])
    weights[basis] = np.maximum(best.weights[basis], 1e-8)
    return (weights / weights.sum()).tolist(), float(best.upper)


def prepare(problem: Problem) -> Prepared:
    """Set up RAGE. With eps > 0 it also stops once its leader is surely good."""
    require_plain(problem, "RAGE")
    if (arms := len(problem.arms)) > MAX_PAIRED_ARMS:
        raise InputError(f"RAGE serves {MAX_PAIRED_ARMS:,} arms, and there are {arms:,}.")
    return Prepared(Rage(problem), "proven")


RECIPE = Recipe(
    "RAGE: eliminates arms in phases of XY-optimal designs",
    prepare,
    ("linear",),
    ("bounded", "gaussian"),
    any_sampling=True,
)
