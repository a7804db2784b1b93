"""A mixture of Gaussians over the arms' means, and how rewards update it.

In each part of the mixture, an arm's mean is a constant, plus shared factors times the arm's
loadings, plus a term of the arm's own. Rewards keep that form, so an update costs arms x factors.
"""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.jit import jitable, lanes, overwrite

MEAN, VARIANCE, TIE, OWN = range(4)
"""Per arm: TIE multiplies its loadings, and OWN is the variance of its own term. Pulls cut both."""

LOG_WEIGHT, SQUARES, UPDATES = range(3)
"""Per part: its log weight, the largest being 0, and its squared standardised errors so far."""

PRIOR, CURRENT, PLAN = range(3)

_FREEDOM = 4.0  # Parts are weighed by Student's t, so that one wild reward cannot settle them.
_DROPPED = 12.0  # A part this far behind in log weight is no longer updated.


@jitable
class Posterior(NamedTuple):
    loadings: Floats  # Factors by arms.
    noise: Floats  # Parts by arms: the variance of one reward.
    record: Floats  # (LOG_WEIGHT, SQUARES, UPDATES) by parts.
    arms: Floats  # Parts by (MEAN, VARIANCE, TIE, OWN) by arms.
    factors: Floats  # Per part, the factors' covariance.
    along: Floats  # Scratch, per factor.
    column: Floats  # Scratch, per arm.

    def covariances(self, part: int, arm: int, other: int, times: float) -> None:
        """Put in `column` each arm's covariance with the mean of `arm` plus `times` `other`'s."""
        along, column, tie = self.along, self.column, self.arms[part, TIE]
        along[:] = 0.0
        for factor in range(len(along)):
            loadings = self.loadings[factor]
            size = tie[arm] * loadings[arm] + times * tie[other] * loadings[other]
            _add(along, self.factors[part, factor], size)
        column[:] = 0.0
        for factor in range(len(along)):
            _add(column, self.loadings[factor], along[factor])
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
                surprise = (_FREEDOM + 1) * math.log(1 + square / _FREEDOM)
                log_weight[part] -= (math.log(spread) + surprise) / 2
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
        _add(mean, column, error * precision)
        for each in lanes(len(column)):
            rest = variance[each] - column[each] * column[each] * precision
            variance[each] = np.maximum(rest, own[each])
        for factor in range(len(along)):
            _add(self.factors[part, factor], along, -along[factor] * precision)
        left = noise / (noise + own[arm]) if noise > 0 else 0.0
        self.arms[part, TIE, arm] *= left
        own[arm] *= left
        # Written out, so that an exact reward leaves exactly its value and no variance.
        mean[arm] = average - error * noise * precision
        variance[arm] = before * noise * precision


@jitable
class Posteriors(NamedTuple):
    """The PRIOR, the CURRENT posterior, and the PLAN: that posterior narrowed by the pending pulls.

    They share arrays, since every array that a learner holds adds to its time to compile.
    """

    loadings: Floats
    noise: Floats
    record: Floats
    arms: Floats
    factors: Floats
    scratch: Floats

    @classmethod
    def start(cls, prior: Posterior) -> "Posteriors":
        """Make room for all three."""
        states = prior.record, prior.arms, prior.factors
        record, arms, factors = (np.stack([state] * 3) for state in states)
        scratch = np.zeros(sum(prior.loadings.shape))
        return cls(frozen(prior.loadings), frozen(prior.noise), record, arms, factors, scratch)

    def at(self, which: int) -> Posterior:
        record, arms, factors = self.record[which], self.arms[which], self.factors[which]
        along, column = self.scratch[: len(self.loadings)], self.scratch[len(self.loadings) :]
        return Posterior(self.loadings, self.noise, record, arms, factors, along, column)

    def copy_to(self, which: int) -> None:
        """Overwrite one posterior with the one before it."""
        overwrite(self.record[which], self.record[which - 1])
        overwrite(self.arms[which], self.arms[which - 1])
        overwrite(self.factors[which], self.factors[which - 1])


@jitable
def _add(target: Floats, source: Floats, times: float) -> None:
    for index in lanes(len(target)):
        target[index] += times * source[index]
