"""The leader of a single-peaked line, its open rivals on both sides, and the pulls they want."""

import math

import numpy as np

from argbest.inference.bets import likely_edge
from argbest.inference.log_wealth import LogWealth
from argbest.jit import Jitable, argmax
from argbest.learners.protocol import NO_ARM
from argbest.learners.shaped.arm_bounds import ArmBounds
from argbest.learners.shaped.curve import Curve

MARGIN = 0.2
"""Rounds and stakes aim at this much more evidence than is needed."""

_ALWAYS_SWITCH = 0.8  # A challenger's lead, in units of eps.
_WORTH = 0.8  # A challenger also takes over if its work left is below this share of the leader's.
_WORK_PADDING, _GAP_PADDING = 1.3, 0.6  # Variances added to a squared gap, which may be near 0.
_HOPE = 0.5  # Standard errors added to a rival's mean, in choosing the second.
_LUCK, _CAUTION = 0.6, 1.0  # Standard errors taken off a lag: with eps to help, and without.
_CUT_PRICE = 1.7  # Pulls heaped on one place ask more of the leader than pulls spread out.


class Flanks(Jitable):
    """A place stays a rival until the bets against it have won, or its interval clears it."""

    leader = NO_ARM

    def __init__(self, places: int, eps: float, tolerance: float, delta: float) -> None:
        """The best place is wrongly beaten with chance at most `delta`."""
        self.eps, self.slack = eps, 2 * tolerance
        self.bettors = LogWealth(places, delta)
        self.needs = np.zeros(places)  # The evidence still lacking against each; 0 for no rival.
        self.wants = np.zeros(places)  # About the pulls that would supply it.

    def need(self, intervals: ArmBounds, rival: int, answer: int) -> float:
        """Return the evidence still lacking against "`rival` is best, and `answer` is not good".

        The places behind the answer would then be no better, so their credits count too.
        """
        if rival == answer or intervals.upper[rival] <= intervals.lower[answer] + self.eps:
            return 0.0
        bettors = self.bettors
        evidence = bettors.wealth[rival]
        for slot in range(bettors.backed.shape[1]):
            backed = bettors.backed[rival, slot]
            behind = self.slack == 0 and (answer - backed) * (rival - answer) > 0
            if backed == answer or behind:
                evidence += bettors.credits[rival, slot]
        return max(bettors.threshold - evidence, 0.0)

    def elect(self, curve: Curve, intervals: ArmBounds) -> int:
        """Choose the leader, and count its rivals. A change forfeits credit, so it must pay."""
        leader, best, means = self.leader, argmax(curve.means), curve.means
        if leader == NO_ARM:
            leader = best
        elif best != leader:
            work = self.work(curve, intervals, leader)
            ahead = work > 0 and means[best] - means[leader] > _ALWAYS_SWITCH * self.eps
            if ahead or self.work(curve, intervals, best) < _WORTH * work:
                leader = best
        self.leader, rivals = leader, 0
        for place in range(len(means)):
            self.needs[place] = self.need(intervals, place, leader)
            rivals += 1 if self.needs[place] > 0 else 0
        return rivals

    def work(self, curve: Curve, intervals: ArmBounds, answer: int) -> float:
        """Guess, up to a constant, how many more pulls would certify this answer."""
        work = 0.0
        for place in range(len(self.needs)):
            edge = max(curve.means[answer] - curve.means[place] + self.eps, 0.0)
            need = self.need(intervals, place, answer)
            work += need / (edge * edge + _WORK_PADDING * curve.mean_vars[place])
        return work

    def second(self, curve: Curve) -> int:
        """Return the rival likeliest to make a better leader, or NO_ARM."""
        second, top = NO_ARM, -math.inf
        for place in range(len(self.needs)):
            hope = curve.means[place] + _HOPE * math.sqrt(curve.mean_vars[place])
            if self.needs[place] > 0 and hope > top:
                second, top = place, hope
        return second

    def lag(self, curve: Curve, place: int, caution: float) -> float:
        """Guess how far a place is below the leader, less this many standard errors."""
        error = math.sqrt(curve.mean_vars[place] + curve.mean_vars[self.leader])
        return curve.means[self.leader] - curve.means[place] - caution * error

    def edge(self, curve: Curve, place: int) -> float:
        """Guess what a bet against a place gains on that place's own rewards."""
        leader = self.leader
        mean_var = curve.mean_vars[place] + curve.mean_vars[leader]
        both = curve.variances[place] + curve.variances[leader]
        return likely_edge(self.lag(curve, place, _LUCK), mean_var, both, self.eps)

    def fall(self, curve: Curve, place: int) -> float:
        """Guess what bets against the places beyond it gain on those rewards."""
        return self.lag(curve, place, _CAUTION) - self.slack

    def want(self, curve: Curve, step: int) -> float:
        """Set and sum `wants` on one side. One low place may stand in for all those beyond it."""
        leader, end, need = self.leader, len(self.needs) if step > 0 else -1, 0.0
        cut, beyond, cut_pulls = end, 0.0, 0.0  # `beyond` is the least cost from here outwards.
        for place in range(end - step, leader, -step):
            noise, own = 2 * curve.variances[place], 0.0
            if self.needs[place] > 0:
                hope = max(self.lag(curve, place, _CAUTION), 0.0) + self.eps
                hope = hope * hope + _GAP_PADDING * curve.mean_vars[place]
                own = max(noise * (self.needs[place] + MARGIN) / hope, 1.0)
            self.wants[place], need, beyond = own, max(need, self.needs[place]), beyond + own
            fall = self.fall(curve, place)
            if need > 0 and fall > 1e-100:
                pulls = max(noise * (need + MARGIN) / (fall * fall), 1.0)
                if _CUT_PRICE * pulls < beyond:
                    cut, beyond, cut_pulls = place, _CUT_PRICE * pulls, pulls
        total = 0.0
        for place in range(leader + step, end, step):
            if (place - cut) * step >= 0:
                self.wants[place] = cut_pulls if place == cut else 0.0
            total += self.wants[place]
        return total
