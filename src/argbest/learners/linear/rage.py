"""RAGE (Fiez, Jain, Jamieson & Ratliff, 2019): eliminate in phases, each on fresh pulls."""

import functools
import math
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, frozen, span, spanning_arms
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.jit import Record, record
from argbest.learners.decisions import decided
from argbest.learners.elimination import Round
from argbest.learners.protocol import EXHAUSTED, NO_ARM, RUNNING, Prepared, Recipe
from argbest.learners.shaped.fallback import require_plain
from argbest.solvers.designs import MAX_PAIRED_ARMS, pairs_among, solve_design

_ROUNDING = 0.1  # The share of pulls added so that whole numbers do as well as the design.
_MOST_PULLS = 2.0**52
_STATE = record(int, "phase leader verdict")


class Rage(NamedTuple):
    """Phase t is sized to resolve gaps of about 2^-t sd, among the arms still active."""

    points: Floats
    shift: float
    sd: float
    eps: float
    delta: float
    active: Bools
    round: Round
    state: Record

    def begin(self, rng: np.random.Generator) -> None:
        self.active[:] = False
        self.active[np.unique(self.points, axis=0, return_index=True)[1]] = True
        self.round.clear()
        self.state[0] = 0, np.argmax(self.active), RUNNING
        self._plan()

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        lacking = self.round.owed - self.round.pending
        arm = int(np.argmax(lacking > 0))
        return (arm, int(lacking[arm])) if lacking[arm] > 0 else (NO_ARM, 0)

    def reserve(self, arm: int, count: int) -> None:
        self.round.pending[arm] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        if self.round.left() and not self.round.take(arm, total + count * self.shift, count):
            self._eliminate()
            self._plan()

    def verdict(self) -> int:
        return int(self.state[0]["verdict"])

    def leader(self) -> int:
        return int(self.state[0]["leader"])

    def _threshold(self) -> float:
        return math.log(2 * (len(self.points) * int(self.state[0]["phase"])) ** 2 / self.delta)

    def _plan(self) -> None:
        state = self.state[0]
        state["phase"] += 1
        if self.active.sum() == 1:
            state["verdict"] = state["leader"]
            return
        solve = functools.partial(_design, self.points.tobytes(), self.active.tobytes())
        weights, variance = decided("design", self.active, solve)
        pulls = 2 * 4.0 ** int(state["phase"]) * variance * (1 + _ROUNDING) * self._threshold()
        support = np.count_nonzero(weights)
        pulls = max(pulls, 2 * support / _ROUNDING)
        if pulls > _MOST_PULLS:
            state["verdict"] = EXHAUSTED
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
        self.state[0]["leader"] = arms[leader]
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
    arms, scale = len(problem.arms), problem.scale
    if arms > MAX_PAIRED_ARMS:
        raise InputError(f"RAGE serves {MAX_PAIRED_ARMS:,} arms, and there are {arms:,}.")
    points = span(problem.features, intercept=problem.intercept)
    learner = Rage(
        frozen(points if points.size else np.zeros((arms, 1))),
        0.0 if problem.intercept else scale.offset * scale.factor,
        scale.length(problem.noise.spread or 0.0),
        scale.length(problem.eps),
        problem.delta,
        np.zeros(arms, dtype=np.bool_),
        Round.start(arms),
        np.zeros(1, _STATE),
    )
    return Prepared(learner, "proven")


RECIPE = Recipe(
    "RAGE: eliminates arms in phases of XY-optimal designs",
    prepare,
    ("linear",),
    ("bounded", "gaussian"),
    any_sampling=True,
)
