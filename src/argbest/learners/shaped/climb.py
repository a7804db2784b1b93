"""A race along a single-peaked line: a bet against a place may use all those on the way to it."""

import math

import numpy as np

from argbest.core.arms import Ints, frozen
from argbest.core.noise.checks import REPEATS_TO_CHECK
from argbest.core.problem import Problem
from argbest.inference.bets import KINDS, NORMAL
from argbest.jit import clear, integers
from argbest.learners.base import BaseLearner
from argbest.learners.elimination import ONE, Audits, Round
from argbest.learners.linear.contrast import Contrast
from argbest.learners.protocol import MISFIT, NO_ARM
from argbest.learners.shaped.arm_bounds import INTERVAL_SHARE, ArmBounds
from argbest.learners.shaped.curve import Curve
from argbest.learners.shaped.flanks import MARGIN, Flanks

_FIRST_PLACES = 9
_MOST_TERMS = 16  # A bet uses this many of the places on its way, the last ones.
_GROWTH = 0.05  # A round's pulls of rivals, as a share of the pulls so far.
_GOLDEN = (5**0.5 - 1) / 2


class Climb(BaseLearner):
    """Its parts count places along the line. Every bet of a round backs that round's leader."""

    told = rounds = audited = 0

    def __init__(self, problem: Problem, line: Ints) -> None:
        """`line` has the arm at each place. The noise is bounded, or Gaussian of known size."""
        places, length = len(line), problem.scale.length
        eps, delta = length(problem.eps), (1 - INTERVAL_SHARE) * problem.delta
        self.line, self.place, self.batch = frozen(line), frozen(np.argsort(line)), problem.batch
        self.singly = problem.noise.size_is_learned  # Sums of rewards would hide their variance.
        self.places, self.intervals = frozen(np.arange(places)), ArmBounds(problem)
        self.curve = Curve(places, KINDS[problem.noise.family], eps)
        self.flanks = Flanks(places, eps, length(problem.tolerance), delta)
        self.round, self.audits = Round(places), Audits(places)
        self.contrast = Contrast(_MOST_TERMS + 1, 0)
        self.way = integers(places)  # Scratch: the round's places, outwards from the leader.
        self.gaps = np.zeros(places)  # Scratch: a guess at what a bet would gain on each of them.

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.intervals.begin()
        self.curve.begin()
        first = min(len(self.line), max(_FIRST_PLACES, self.batch))
        for step in range(first):
            self.round.require(int((step + 0.5) * len(self.line) / first), ONE)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        place, count = self.round.next()
        return self.line[place], 1 if self.singly else count

    def reserve(self, arm: int, count: int) -> None:
        self.round.pending[self.place[arm]] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        place, curve, flanks = self.place[arm], self.curve, self.flanks
        total = self.intervals.centred(total, count)
        self.told += count
        self.intervals.add(place, total, count)
        curve.add(place, total, count)
        if not self.round.take(place, total, count):
            return
        if flanks.leader != NO_ARM:
            for step in (-1, 1):
                self.settle(step)
        curve.update()
        self.intervals.fall_away(self.places, flanks.slack)
        rivals = flanks.elect(curve, self.intervals)
        if self.intervals.crossed():
            self.ending = MISFIT
        elif rivals == 0 and (curve.kind != NORMAL or curve.stats.freedom >= REPEATS_TO_CHECK):
            self.ending = self.line[flanks.leader]
        self.plan()

    def leader(self) -> int:
        place = self.flanks.leader
        place = self.curve.stats.best() if place == NO_ARM else place
        return NO_ARM if place == NO_ARM else self.line[place]

    def arm_is_out(self, arm: int) -> bool:
        place, leader = self.place[arm], self.flanks.leader
        if leader == NO_ARM or place == leader:
            return False
        below = self.intervals.upper[place] < self.intervals.lower[leader]
        return below or self.flanks.bettors.is_refuted(place)

    def settle(self, step: int) -> None:
        """Pay the bets against the rivals on one side of the leader.

        Only `Contrast.bet` reads this round's rewards: the curve and the needs are from before it.
        """
        flanks, leader, passed = self.flanks, self.flanks.leader, 0
        for place in range(leader + step, len(self.line) if step > 0 else -1, step):
            pulled = self.round.quotas[place] > 0
            if pulled:
                self.way[passed], self.gaps[passed] = place, flanks.edge(self.curve, place)
                passed += 1
            if passed and flanks.needs[place] > 0:
                edge = self.aim(max(passed - _MOST_TERMS, 0), passed)
                own = -self.contrast.weights[self.contrast.size - 1] if pulled else 0.0
                need, bias = flanks.needs[place] + MARGIN, flanks.slack * (1 - own)
                gain, credit = self.contrast.bet(
                    self.curve, self.round, edge, need, bias, own * flanks.eps
                )
                flanks.bettors.record(place, leader, gain, credit)
            if pulled:
                self.gaps[passed - 1] = flanks.fall(self.curve, place)

    def aim(self, first: int, end: int) -> float:
        """Set the contrast to the leader less an average of these places. Return its likely mean.

        The weights are those of the likeliest truth in which the places are level with the leader.
        """
        contrast, leader, sink = self.contrast, self.flanks.leader, 0.0
        for _ in range(3):
            pull, precision = 0.0, self.precision(leader)
            for term in range(first, end):
                if self.gaps[term] > sink:
                    pull += self.precision(self.way[term]) * self.gaps[term]
                    precision += self.precision(self.way[term])
            sink = pull / precision
        contrast.arms[0], contrast.weights[0], contrast.size = leader, 1.0, 1 + end - first
        whole = edge = 0.0
        for term in range(first, end):
            weight = self.precision(self.way[term]) * max(self.gaps[term] - sink, 0.0)
            contrast.arms[1 + term - first] = self.way[term]
            contrast.weights[1 + term - first] = -weight
            whole += weight
            edge += weight * self.gaps[term]
        if not whole > 0:
            return 0.0
        for term in range(1, contrast.size):
            contrast.weights[term] /= whole
        return edge / whole

    def precision(self, place: int) -> float:
        return self.round.quotas[place] / self.curve.variances[place]

    def plan(self) -> None:
        """Deal the next round's pulls along the line, in proportion to what each place wants."""
        flanks, round, leader = self.flanks, self.round, self.flanks.leader
        wanted = 0.0
        for step in (-1, 1):
            wanted += flanks.want(self.curve, step)
        pulls = min(max(_GROWTH * self.told, 2.0), 0.5 * wanted)
        pulls = max(pulls, 0.02 * self.told, 0.7 * self.batch, 1.0)
        self.rounds += 1
        round.open()
        owed, load = self.rounds * _GOLDEN % 1, 0.0
        for place in range(len(self.line)):
            if place != leader and wanted > 0:  # Fractions of a pull carry on to the next place.
                owed += pulls * flanks.wants[place] / wanted
                quota = int(owed)
                owed -= quota
                round.require(place, quota)
                load += quota * self.precision(place)
        load *= self.curve.variances[leader]
        round.require(leader, max(1, int(math.sqrt(load) + 0.4)))
        second = flanks.second(self.curve)
        if second != NO_ARM:
            round.require(second, round.quotas[leader])
        audits = int(math.sqrt(self.told) / 4) - self.audited
        self.audits.add_to(round, audits)
        self.audited += audits
