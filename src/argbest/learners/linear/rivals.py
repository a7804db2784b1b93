"""The leader, its open rivals, and what each of them still asks of the next round."""

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.inference.log_wealth import LogWealth
from argbest.jit import Jitable, argmax, flags
from argbest.learners.linear.fit import Fit
from argbest.learners.protocol import NO_ARM

MARGIN = 0.5
"""Rounds and stakes aim at this much more evidence than is needed."""

_MOST_BIAS = 0.3  # Of a rival's lag plus eps. From a third on, bets on the model can lose for good.


class Rivals(Jitable):
    leader, size = NO_ARM, 0

    def __init__(self, points: Floats, eps: float, delta: float) -> None:
        """The best arm is wrongly beaten with chance at most `delta`."""
        arms, twins = len(points), np.unique(points, axis=0, return_inverse=True)[1]
        self.eps, self.twins = eps, frozen(twins.ravel())  # Equal for arms with the same features.
        self.bettors = LogWealth(arms, delta)
        self.needs = np.zeros(arms)  # The evidence still lacking against each; 0 for no rival.
        self.edges = np.zeros(arms)  # A guess at each rival's lag plus eps.
        self.biases = np.zeros(arms)  # What the tolerance cost each rival's last bet on the model.
        self.urgency = np.zeros(arms)  # The precision that each rival asks of the model.
        self.direct = flags(arms)  # Rivals too close to the leader for the model to tell apart.

    def elect(self, fit: Fit) -> None:
        """A new leader forfeits the credit for eps, so it must be well ahead or easier to prove."""
        leader, best = self.leader, argmax(fit.means)
        if leader == NO_ARM:
            leader = best
        elif best != leader and self.recount(leader, fit.tolerance) > 0:
            ahead = fit.means[best] - fit.means[leader] > self.eps / 2
            if ahead or self.work(fit, best) < 0.8 * self.work(fit, leader):
                leader = best
        self.leader, self.size = leader, self.recount(leader, fit.tolerance)

    def rank(self, fit: Fit) -> bool:
        """Size up the rivals, and tell whether the model can serve any of them.

        A lag that chance could explain is shrunk for staking, since losses must be won back.
        """
        leader, served = self.leader, False
        for arm in range(len(self.needs)):
            self.urgency[arm], self.direct[arm] = 0.0, False
            if self.needs[arm] > 0:
                lag, error = fit.means[leader] - fit.means[arm], fit.gap_error(arm, leader)
                hope = max(lag, 0.0) + self.eps + error
                if lag > 0:
                    lag /= 1 + error / lag * (0.5 + 4 * error / lag)
                self.edges[arm] = lag + self.eps
                most = _MOST_BIAS * (self.edges[arm] + 2 * error)
                if self.biases[arm] >= most or self.twins[arm] == self.twins[leader]:
                    self.direct[arm] = True
                else:
                    hope -= self.biases[arm]
                    self.urgency[arm] = 2 * (self.needs[arm] + MARGIN) / max(hope * hope, 1e-250)
                    served = True
        return served

    def work(self, fit: Fit, leader: int) -> float:
        """Guess how hard this leader would be to certify, in arbitrary units."""
        total = 0.0
        for arm in range(len(self.needs)):
            need = self.bettors.need(arm, leader)
            if need > 0 and self.twins[arm] != self.twins[leader]:
                edge = max(fit.means[leader] - fit.means[arm] + self.eps, 0.0)
                ratio = min(edge / (fit.gap_error(arm, leader) + 1e-100), 1e100)
                load = need / (ratio * ratio + 0.5)
                total += load * load
        return total

    def recount(self, leader: int, tolerance: float) -> int:
        """Set `needs` and count the rivals. A twin is within twice the tolerance of the leader."""
        rivals = 0
        for arm in range(len(self.needs)):
            self.needs[arm] = max(self.bettors.need(arm, leader), 0.0)
            twin = self.twins[arm] == self.twins[leader]
            if arm == leader or (twin and 2 * tolerance <= self.eps):
                self.needs[arm] = 0.0
            rivals += 1 if self.needs[arm] > 0 else 0
        return rivals
