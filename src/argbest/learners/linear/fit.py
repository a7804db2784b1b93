"""Least squares on all the rewards so far. It guides pulls and stakes; no proof rests on it."""

import math

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.core.problem import Problem
from argbest.inference.arm_stats import ArmStats
from argbest.inference.bets import BOUNDED, KINDS, SYMMETRIC
from argbest.jit import Jitable
from argbest.learners.linear import algebra

_MOST_UNEQUAL = 1e3
_PRIOR_PULLS = 4.0


class Estimates(Jitable):
    """What a bet needs to know of the rewards before its round."""

    def __init__(self, arms: int, kind: int, shift: float) -> None:
        self.kind, self.shift, self.stats = kind, shift, ArmStats(arms)
        self.means = np.zeros(arms)
        self.variances = np.zeros(arms)  # Of one reward.

    def add(self, arm: int, total: float, count: int) -> None:
        self.stats.add(arm, total, count)
        if self.kind == BOUNDED:
            self.stats.add_spread(arm, total, count)


class Fit(Estimates):
    """The means plus `shift` are linear in `points`, give or take `tolerance`.

    `means` is the fit, plus as much of the residual as the tolerance makes likely.
    """

    def __init__(self, problem: Problem, points: Floats) -> None:
        (arms, rank), scale = points.shape, problem.scale
        shift = 0.0 if problem.intercept else scale.offset * scale.factor
        super().__init__(arms, KINDS[problem.noise.family], shift)
        self.points = frozen(points)
        self.tolerance, self.eps = scale.length(problem.tolerance), scale.length(problem.eps)
        self.excess = np.zeros(
            arms
        )  # How much of each residual to believe if the model is in doubt.
        self.misfit = np.zeros(arms)  # The squared standardised residuals beyond the tolerance.
        self.inverse = np.zeros((rank, rank))
        self.theta, self.spare = np.zeros((2, rank))

    def update(self) -> bool:
        """Refit, and tell whether the residuals are too large for chance to be a likely cause."""
        self.solve()
        if self.kind in (BOUNDED, SYMMETRIC):  # The variances are unknown.
            self.estimate_variances()
            self.solve()
        counts, total, errors, pulled = self.stats.counts, 0.0, 0.0, 0
        for arm in range(len(counts)):
            self.excess[arm] = self.misfit[arm] = 0.0
            if counts[arm]:
                error = self.variances[arm] / counts[arm]
                self.excess[arm] = self.stats.means[arm] - self.means[arm]
                beyond = max(abs(self.excess[arm]) - self.tolerance, 0.0)
                self.misfit[arm] = beyond * beyond / error
                total += self.misfit[arm]
                errors += error
                pulled += 1
        freedom = max(pulled - len(self.theta), 1)
        allowed = self.tolerance * self.tolerance / 3
        stray = allowed + max(total / freedom - 1, 0.0) * errors / pulled
        for arm in range(len(counts)):
            if counts[arm]:
                error = self.variances[arm] / counts[arm]
                self.means[arm] += self.excess[arm] * (allowed / (allowed + error))
                self.excess[arm] *= stray / (stray + error)
        return total > freedom + 2.2 * math.sqrt(2.0 * freedom)

    def solve(self) -> None:
        self.inverse[:] = 0.0
        self.spare[:] = 0.0
        for arm in range(len(self.means)):
            if self.stats.counts[arm]:
                weight, point = self.stats.counts[arm] / self.variances[arm], self.points[arm]
                algebra.add_outer(self.inverse, weight, point)
                algebra.add_multiple(
                    self.spare, weight * (self.stats.means[arm] + self.shift), point
                )
        algebra.invert(self.inverse)
        algebra.multiply(self.inverse, self.spare, self.theta)
        for arm in range(len(self.means)):
            self.means[arm] = algebra.dot(self.points[arm], self.theta) - self.shift

    def estimate_variances(self) -> None:
        """Shrink each arm's variance to the pooled one, for which residuals are a first guess."""
        stats, within, repeats, between, pulled = self.stats, 0.0, 0.0, 0.0, 0
        for arm in range(len(self.means)):
            if stats.counts[arm]:
                residual = stats.means[arm] - self.means[arm]
                within += stats.squares[arm]
                repeats += stats.counts[arm] - 1
                between += stats.counts[arm] * residual * residual
                pulled += 1
        first = between / max(pulled - len(self.theta), 1)
        if self.kind == BOUNDED:
            first = 0.25
        elif within > 0:
            first = min(first, within / repeats)
        size = 0.0
        for arm in range(len(self.means)):
            size = max(size, abs(self.means[arm]))
        # With less variance than this, bets would take the rounding of exact rewards for a misfit.
        least = max((1e-9 * size) ** 2, (1e-3 * self.eps) ** 2, 1e-200)
        usual = max((within + first) / (repeats + 1), least)
        for arm in range(len(self.means)):
            own = stats.variance(arm, usual, _PRIOR_PULLS)
            self.variances[arm] = min(max(own, usual / _MOST_UNEQUAL), usual * _MOST_UNEQUAL)

    def gap_error(self, arm: int, other: int) -> float:
        """Return the standard error of the fitted difference between two arms."""
        algebra.subtract(self.points[arm], self.points[other], self.spare)
        return math.sqrt(max(algebra.quadratic(self.inverse, self.spare), 0.0))
