"""A posterior's chance that its leader is bad, and which pull would cut that chance the most."""

import math

import numpy as np

from argbest.jit import Jitable, argmax, integers, lanes
from argbest.learners.history.posterior import LOG_WEIGHT, MEAN, VARIANCE, Posterior
from argbest.learners.linear.algebra import add_multiple

_CHALLENGERS = 10
_NEGLIGIBLE = 12.0  # A challenger whose squared margin trails the closest by this adds nothing.
_FAR = 30.0  # No margin counts for more standard deviations, so that chances stay above 0.
_TINY = 1e-30
_THREAT, _LARGEST, _MARGIN, _SCORE = range(4)


class ErrorChance(Jitable):
    """Working space. `value_pulls` builds on the last call of `assess`."""

    def __init__(self, prior: Posterior, eps: float, delta: float) -> None:
        parts, arms = prior.noise.shape
        self.eps, self.least_weight = eps, delta / 100  # Parts lighter than this are ignored.
        self.weight = np.zeros(parts)
        self.arms = np.zeros((4, arms))  # (_THREAT, _LARGEST, _MARGIN, _SCORE) by arms.
        self.blamed = integers(arms)  # The part in which each arm threatens the leader most.

    def assess(self, posterior: Posterior) -> tuple[int, float]:
        """Return the arm of the highest expected mean, and roughly the chance that it is bad."""
        mass, expected = 0.0, self.arms[_SCORE]
        for part in range(len(self.weight)):
            self.weight[part] = math.exp(posterior.record[LOG_WEIGHT, part])
            mass += self.weight[part]
        self.arms[:] = 0.0
        for part in range(len(self.weight)):
            self.weight[part] /= mass
            add_multiple(expected, self.weight[part], posterior.arms[part, MEAN])
        leader, risk = argmax(expected), 0.0
        for part in range(len(self.weight)):
            if self.weight[part] > self.least_weight:
                risk += self.weight[part] * self.within(posterior, part, leader)
        return leader, risk

    def within(self, posterior: Posterior, part: int, leader: int) -> float:
        """Return one part's chance of an error, and share it out among the challengers."""
        closest = self.margins(posterior, part, leader)
        chance, floor = self.arms[_MARGIN], max(closest, 0.0)  # Chances overwrite the margins.
        cutoff, total, top = math.sqrt(floor * floor + _NEGLIGIBLE), 0.0, 0.0
        for arm in range(len(chance)):
            chance[arm] = math.erfc(chance[arm] / math.sqrt(2)) / 2 if chance[arm] < cutoff else 0.0
            total += chance[arm]
            top = max(top, chance[arm])
        if total == 0:
            return 0.0
        # Challengers rise and fall together, so the truth lies between `top` and `total`.
        risk = top - (1 - top) * math.expm1(top - top * math.sqrt(total / top))
        share = self.weight[part] * risk / total
        for arm in range(len(chance)):
            if chance[arm] > 0:
                threat = share * chance[arm]
                self.arms[_THREAT, arm] += threat
                if threat > self.arms[_LARGEST, arm]:
                    self.arms[_LARGEST, arm], self.blamed[arm] = threat, part
        return risk

    def margins(self, posterior: Posterior, part: int, leader: int) -> float:
        """Count the standard deviations by which each arm falls short of beating the leader by eps.

        Return the least of them.
        """
        posterior.covariances(part, leader, leader, 0.0)
        mean, variance = posterior.arms[part, MEAN], posterior.arms[part, VARIANCE]
        margin, bar, closest = self.arms[_MARGIN], mean[leader] + self.eps, math.inf
        column, own, widening = posterior.column, variance[leader], posterior.widening(part)
        for arm in lanes(len(margin)):
            spread = np.maximum(variance[arm] + own - 2 * column[arm], _TINY)
            margin[arm] = (bar - mean[arm]) / np.sqrt(spread * widening)
        for arm in range(len(margin)):
            settled = arm == leader or variance[arm] + own == 0
            margin[arm] = math.inf if settled else min(max(margin[arm], -_FAR), _FAR)
            closest = min(closest, margin[arm])
        return closest

    def value_pulls(self, posterior: Posterior, leader: int) -> None:
        """Score each arm by how much one pull narrows the leader's gaps to its main challengers."""
        threat, score, column = self.arms[_THREAT], self.arms[_SCORE], posterior.column
        score[:] = 0.0
        last = math.inf
        for _ in range(_CHALLENGERS):
            rival, size = -1, 0.0
            for arm in range(len(threat)):
                if size < threat[arm] < last:
                    rival, size = arm, threat[arm]
            if rival < 0:
                return
            last, part = size, self.blamed[rival]
            posterior.covariances(part, rival, leader, -1.0)
            spread = column[rival] - column[leader]
            if spread > _TINY:
                variance, noise = posterior.arms[part, VARIANCE], posterior.noise[part]
                worth = size / spread
                for arm in lanes(len(score)):
                    total = variance[arm] + noise[arm] + _TINY
                    score[arm] += worth * column[arm] * column[arm] / total

    def value(self, arm: int) -> float:
        return self.arms[_SCORE, arm]
