"""Least squares on all the rewards so far. It guides pulls and stakes; no proof rests on it."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.inference.arm_stats import ArmStats
from argbest.inference.bets import BOUNDED, SYMMETRIC
from argbest.jit import jitable
from argbest.learners.linear import algebra

_MOST_UNEQUAL = 1e3
_PRIOR_PULLS = 4.0


@jitable
class Fit(NamedTuple):
    """The means plus `shift` are linear in `points`, give or take `tolerance`."""

    points: Floats
    kind: int
    unknown: bool  # Whether the variances must be estimated.
    shift: float
    tolerance: float
    eps: float
    stats: ArmStats
    variances: Floats
    means: Floats  # The fit, plus as much of the residual as the tolerance makes likely.
    excess: Floats  # How much of each arm's residual to believe if the model is in doubt.
    surprise: Floats  # Each arm's squared residual beyond the tolerance, in standard errors.
    inverse: Floats
    theta: Floats
    spare: Floats

    @classmethod
    def start(cls, points: Floats, kind: int, shift: float, tolerance: float, eps: float) -> "Fit":
        """Make room for the estimates."""
        arms, rank = points.shape
        variances, means, excess, surprise = np.zeros((4, arms))
        theta, spare = np.zeros((2, rank))
        constants = frozen(points), kind, kind in (BOUNDED, SYMMETRIC), shift, tolerance, eps
        per_arm = ArmStats.start(arms), variances, means, excess, surprise
        return cls(*constants, *per_arm, np.zeros((rank, rank)), theta, spare)

    def clear(self) -> None:
        self.stats.clear()
        self.variances[:] = 1.0

    def update(self) -> bool:
        """Refit, and tell whether the residuals are too large for chance to be a likely cause."""
        self.solve()
        if self.unknown:
            self.estimate_variances()
            self.solve()
        counts, total, errors, pulled = self.stats.counts, 0.0, 0.0, 0
        for arm in range(len(counts)):
            self.excess[arm] = self.surprise[arm] = 0.0
            if counts[arm]:
                error = self.variances[arm] / counts[arm]
                self.excess[arm] = self.stats.means[arm] - self.means[arm]
                beyond = max(abs(self.excess[arm]) - self.tolerance, 0.0)
                self.surprise[arm] = beyond * beyond / error
                total += self.surprise[arm]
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
            own = stats.squares[arm] + _PRIOR_PULLS * usual
            own /= max(stats.counts[arm] - 1, 0) + _PRIOR_PULLS
            self.variances[arm] = min(max(own, usual / _MOST_UNEQUAL), usual * _MOST_UNEQUAL)

    def gap_error(self, arm: int, other: int) -> float:
        """Return the standard error of the fitted difference between two arms."""
        algebra.subtract(self.points[arm], self.points[other], self.spare)
        return math.sqrt(max(algebra.quadratic(self.inverse, self.spare), 0.0))
