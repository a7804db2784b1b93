"""A leader, and rivals that must each be cleared: for `lipschitz`, and every shape without noise.

A rival is cleared once it cannot be a best arm that beats the leader by more than eps. That takes
no shape, so a duel alone is a correct learner. A shape is a subclass, which shortens it by pooling
rewards between arms, and by tightening their intervals.
"""

import math

import numpy as np

from argbest.core.arms import Floats, Ints, frozen, scattered
from argbest.core.problem import Problem
from argbest.jit import clear, integers
from argbest.learners.base import BaseLearner
from argbest.learners.protocol import MISFIT, NO_ARM, RUNNING
from argbest.learners.shaped.arm_bounds import ArmBounds
from argbest.learners.shaped.line_wealth import LineWealth, refutes

_BLOCK = 40  # An arm is asked for one more pull at a time for each this many that it has had.
_SPREAD_ARMS = 256
_CAUTION = 1.3  # The log-wealth at which an arm's standing is read: about 1.6 standard errors.
_NOVELTY = 0.3  # A rival's score grows by this times the log of its pulls, so that none starves.
_LEADER_THRIFT = 1.2


class Duel(BaseLearner):
    """`above` bets that means are high, and `below` that they are low."""

    asked = audits = 0

    def __init__(self, problem: Problem, order: Ints, share: float) -> None:
        """The bets err with chance `share` times delta. Ties and audits follow `order`."""
        arms, bounded = len(order), problem.noise.bounds is not None
        self.eps = eps = problem.scale.length(problem.eps)
        self.order, self.stats = frozen(order), ArmBounds(problem)
        self.threshold = -math.log(share * problem.delta) if self.stats.sd else 0.0
        self.singly = problem.noise.size_is_learned  # Sums of rewards would hide their variance.
        idle = 0.4 if arms > 12 else 0.1
        each = (1 - idle) / arms
        self.above = LineWealth(arms, bounded=bounded, likely=0.4 * eps, share=each, idle=idle)
        self.below = LineWealth(arms, bounded=bounded, likely=0.7 * eps, share=0.99, idle=0.01)
        self.standing: Floats = np.zeros(arms)  # A cautious guess at each mean.
        self.score: Floats = np.zeros(arms)  # About how much evidence there is against each rival.
        self.cleared = integers(arms)  # The leader against which each arm was last cleared.

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.stats.begin()
        self.standing[:] = -math.inf
        self.cleared[:] = NO_ARM
        self.review(self.elect())

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        arm, asked = self.best, self.stats.asked
        if self.audit() != NO_ARM:
            return self.audit(), 1
        if asked[arm] > 0 and (self.stats.sd == 0 or self.leader_is_ahead()):
            arm = self.rival(True)
        return (NO_ARM, 0) if arm == NO_ARM else (arm, self.block(arm))

    def reserve(self, arm: int, count: int) -> None:
        if arm == self.audit():
            self.audits += 1
        self.stats.asked[arm] += count
        self.asked += count

    def observe(self, arm: int, total: float, count: int) -> None:
        total = self.stats.centred(total, count)
        self.lend(arm, total, count)
        self.pool(arm, 0.0, arm, total, count)
        self.stats.add(arm, total, count)
        if self.stats.sd == 0:
            self.standing[arm] = total / count
        self.tighten(arm)
        self.elect()
        self.review(arm)

    def lend(self, arm: int, total: float, count: int) -> None:
        """Let a shape `pool` an arm's centred rewards with other arms, before they are recorded."""

    def tighten(self, arm: int) -> None:
        """Let a shape narrow the intervals, once an arm's rewards are recorded."""

    def is_near(self, leader: int, arm: int) -> bool:
        """Tell whether the shape alone puts an arm within eps of the leader."""
        return False

    def arm_is_out(self, arm: int) -> bool:
        return self.stats.upper[arm] < self.stats.lower[self.best]

    def block(self, arm: int) -> int:
        return 1 if self.singly else 1 + self.stats.asked[arm] // _BLOCK

    def audit(self) -> int:
        """Return the arm due for a pull that no estimate asks for, or NO_ARM."""
        if self.stats.sd == 0 or 4 * self.audits * self.audits > self.asked:
            return NO_ARM
        return self.order[self.audits % len(self.order)]

    def leader_is_ahead(self) -> bool:
        """Against n equal rivals the leader needs about n^(2/3) times the pulls of each."""
        total, squares = 0.0, 0.0
        for arm in range(len(self.order)):
            if arm != self.best:
                pulls = float(self.stats.asked[arm])
                total += pulls
                squares += pulls * pulls
        own = self.stats.asked[self.best] * _LEADER_THRIFT
        return own * own * own >= total * squares

    def is_open(self, arm: int) -> bool:
        if arm == self.best or self.cleared[arm] == self.best:
            return False
        return self.stats.upper[arm] > self.stats.lower[self.best] + self.eps

    def rival(self, pending: bool) -> int:
        """Return the open arm with the least evidence against it, or NO_ARM."""
        stats, rival, least = self.stats, NO_ARM, math.inf
        for arm in self.order:
            score = float(self.score[arm])
            if pending and stats.asked[arm] > stats.told[arm]:
                if stats.sd == 0:
                    continue
                score += (score + 1) * (stats.asked[arm] - stats.told[arm]) / (stats.told[arm] + 1)
            better = score < least or (score == least and stats.upper[arm] > stats.upper[rival])
            if better and self.is_open(arm):
                rival, least = arm, score
        return rival

    def pool(self, target: int, slack: float, arm: int, total: float, count: int) -> None:
        """Bet on a target with the centred rewards of an arm whose mean is within `slack` of it."""
        if self.stats.sd == 0 or not (self.below.reaches(slack) or self.above.reaches(slack)):
            return
        mean, variance = self.stats.guess(arm)
        self.below.bet(target, slack, 1 - mean, variance, count - total, count)
        self.above.bet(target, slack, mean, variance, total, count)
        self.standing[target] = self.above.bound(target, _CAUTION, False)

    def elect(self) -> int:
        """Choose the leader, and score its rivals."""
        leader = NO_ARM
        for arm in self.order:
            if leader == NO_ARM or self.standing[arm] > self.standing[leader]:
                leader = arm
        self.best = leader
        for arm in range(len(self.order)):
            self.score[arm] = 0.0
            if self.is_open(arm):
                self.score[arm] = self.against(arm)
                if self.stats.told[arm] > 1:
                    self.score[arm] += _NOVELTY * math.log(self.stats.told[arm])
        return leader

    def against(self, arm: int) -> float:
        """Guess the evidence that an arm is less than eps above the leader."""
        level = self.standing[self.best]
        return self.below.best(arm, 1 - self.eps - level) if level > -math.inf else 0.0

    def try_clearing(self, arm: int) -> bool:
        leader, eps = self.best, self.eps
        if self.is_open(arm) and refutes(self.above, leader, self.below, arm, eps, self.threshold):
            self.cleared[arm] = leader
        return not self.is_open(arm)

    def review(self, pulled: int) -> None:
        """Clear the arm just pulled, and all that can be if the hardest can. Then judge."""
        for arm in range(len(self.order)):
            if self.is_near(self.best, arm):
                self.cleared[arm] = self.best
        self.try_clearing(pulled)
        rival = self.rival(False)
        if rival != NO_ARM and self.try_clearing(rival):
            for arm in range(len(self.order)):
                self.try_clearing(arm)
            rival = self.rival(False)
        if self.stats.crossed():
            self.ending = MISFIT
        else:
            self.ending = self.best if rival == NO_ARM else RUNNING


def coarse_to_fine(points: Floats) -> Ints:
    """Order points from the most central, each next one the furthest from those before it."""
    points = points - (points.min(axis=0) + points.max(axis=0)) / 2
    points = points / (np.abs(points).max() or 1.0)
    chosen = [int(np.argmin(np.sum(points**2, axis=1)))]
    distance = np.full(len(points), np.inf)
    for _ in range(min(len(points), _SPREAD_ARMS) - 1):
        distance = np.minimum(distance, np.sum((points - points[chosen[-1]]) ** 2, axis=1))
        distance[chosen[-1]] = -1.0
        chosen.append(int(np.argmax(distance)))
    rest = scattered(len(points))
    return np.concatenate([chosen, rest[~np.isin(rest, chosen)]])
