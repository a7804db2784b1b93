"""A mixture of Gaussians over the arms' means, and how rewards update it.

In each part of the mixture, an arm's mean is a constant, plus shared factors times the arm's
loadings, plus a term of the arm's own. Rewards keep that form, so an update costs arms x factors.
"""

import math

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.jit import Jitable, lanes
from argbest.learners.linear.algebra import add_multiple

MEAN, VARIANCE, TIE, OWN = range(4)
"""Per arm: TIE multiplies its loadings, and OWN is the variance of its own term. Pulls cut both."""

LOG_WEIGHT, SQUARES, UPDATES = range(3)
"""Per part: its log weight, the largest being 0, and its squared standardised errors so far."""

_FREEDOM = 4.0  # Parts are weighed by Student's t, so that one wild reward cannot settle them.
_DROPPED = 12.0  # A part this far behind in log weight is no longer updated.


class Posterior(Jitable):
    def __init__(
        self, loadings: Floats, noise: Floats, record: Floats, arms: Floats, factors: Floats
    ) -> None:
        self.loadings = frozen(loadings)  # Factors by arms.
        self.noise = frozen(noise)  # Parts by arms: the variance of one reward.
        self.record = record  # (LOG_WEIGHT, SQUARES, UPDATES) by parts.
        self.arms = arms  # Parts by (MEAN, VARIANCE, TIE, OWN) by arms.
        self.factors = factors  # Per part, the factors' covariance.
        self.along, self.column = map(np.zeros, loadings.shape)  # Scratch, by factor and by arm.

    def covariances(self, part: int, arm: int, other: int, times: float) -> None:
        """Put in `column` each arm's covariance with the mean of `arm` plus `times` `other`'s."""
        along, column, tie = self.along, self.column, self.arms[part, TIE]
        along[:] = 0.0
        for factor in range(len(along)):
            loadings = self.loadings[factor]
            size = tie[arm] * loadings[arm] + times * tie[other] * loadings[other]
            add_multiple(along, size, self.factors[part, factor])
        column[:] = 0.0
        for factor in range(len(along)):
            add_multiple(column, along[factor], self.loadings[factor])
        for each in lanes(len(column)):
            column[each] *= tie[each]
        column[arm] += self.arms[part, OWN, arm]
        column[other] += times * self.arms[part, OWN, other]

    def learn(self, arm: int, average: float, count: int) -> None:
        """Take in the average of `count` rewards."""
        log_weight, top = self.record[LOG_WEIGHT], -math.inf
        for part in range(len(log_weight)):
            spread = self.arms[part, VARIANCE, arm] + self.noise[part, arm] / count
            if log_weight[part] > -math.inf and spread > 0:
                error = average - self.arms[part, MEAN, arm]
                square = error * error / spread
                self.record[SQUARES, part] += square
                self.record[UPDATES, part] += 1
                misfit = (_FREEDOM + 1) * math.log(1 + square / _FREEDOM)
                log_weight[part] -= (math.log(spread) + misfit) / 2
                self.condition(part, arm, average, count)
            top = max(top, log_weight[part])
        for part in range(len(log_weight)):
            behind = top - log_weight[part]
            log_weight[part] = -behind if behind < _DROPPED else -math.inf

    def expect(self, arm: int, count: int) -> None:
        """Narrow the posterior as `count` rewards will, whatever they are."""
        log_weight = self.record[LOG_WEIGHT]
        for part in range(len(log_weight)):
            if log_weight[part] > -math.inf and self.arms[part, VARIANCE, arm] > 0:
                self.condition(part, arm, self.arms[part, MEAN, arm], count)

    def widening(self, part: int) -> float:
        """Return how many times its variances a part should allow for, given its errors so far.

        Without this, a scenario far wilder than any past one would be answered with certainty.
        """
        squares, updates = self.record[SQUARES, part], self.record[UPDATES, part]
        return max((_FREEDOM + squares) / (_FREEDOM + updates), 1.0)

    def condition(self, part: int, arm: int, average: float, count: int) -> None:
        """Apply Bayes' rule within one part."""
        mean, variance = self.arms[part, MEAN], self.arms[part, VARIANCE]
        own, noise = self.arms[part, OWN], self.noise[part, arm] / count
        before, error = variance[arm], average - mean[arm]
        precision = 1 / (before + noise)
        self.covariances(part, arm, arm, 0.0)
        column, along = self.column, self.along
        add_multiple(mean, error * precision, column)
        for each in lanes(len(column)):
            rest = variance[each] - column[each] * column[each] * precision
            variance[each] = np.maximum(rest, own[each])
        for factor in range(len(along)):
            add_multiple(self.factors[part, factor], -along[factor] * precision, along)
        left = noise / (noise + own[arm]) if noise > 0 else 0.0
        self.arms[part, TIE, arm] *= left
        own[arm] *= left
        # Written out, so that an exact reward leaves exactly its value and no variance.
        mean[arm] = average - error * noise * precision
        variance[arm] = before * noise * precision
