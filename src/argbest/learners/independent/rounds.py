"""The race on independent trials: rounds of pulls, with a bet against every arm in each."""

import math
from statistics import NormalDist

import numpy as np

from argbest.core.arms import frozen
from argbest.core.noise.checks import REPEATS_TO_CHECK
from argbest.core.problem import Problem
from argbest.inference.arm_stats import ArmStats
from argbest.inference.bets import (
    BOUNDED,
    CAUTIOUS,
    HEAVY,
    KINDS,
    NORMAL,
    STEADY,
    SYMMETRIC,
    TINY,
    bearable,
    expected_edge,
    unbounded_bet,
)
from argbest.jit import argmax, clear
from argbest.learners.base import BaseLearner
from argbest.learners.elimination import ONE, Quotas
from argbest.learners.independent.standings import Standings

_OPENING_SHARE = 0.02  # Of delta, for leads so large that one pull of each arm settles them.
_LEADER_SHARE = 1.1  # Times the root of its rivals' number, which is best if it stays the leader.
_MOST_UNEQUAL = 256.0  # The largest ratio of variances that quotas follow.
_HEDGED_WITHIN = 2.0  # Standard errors: the second is backed while it may still be good.
_SECOND_SHARE = 1.1  # It gets a little more than its work, so that a better leader is found early.
_ROUND_OF_PAST, _ROUND_OF_REST = 0.02, 0.009  # A round's most, as shares of the work done and left.
_WORK_TO_DOUBLE = 12.0  # With more work left, quotas start at 2, so that rounding distorts less.
_MOST_PACED = 24  # In a larger field most quotas are 1 anyway.
_LEAST_NEED = 0.01
_SOON_IF_STARVED, _SELDOM = (6, 10.0), (64, 0.0)  # When a beaten arm is let back: see `look_again`.
_LONGEST_QUOTA = 1000.0
_MOST_PER_LEAD = 32.0  # The most pulls of a cheap rival for each of a dear leader.
_ROUNDS_PER_PLAN = 6  # Pulls asked for under former quotas can miss the new ones.


class Race(BaseLearner):
    """A round fixes its leader, quotas of pulls and stakes before it sees any of its rewards.

    The bet against each arm backs the leader, and the bet against the leader backs the second. The
    race ends when the leader has beaten them all.
    """

    rounds = asked = 0

    def __init__(self, problem: Problem, *, hedged: bool) -> None:
        """`hedged` adds a bet against the leader, and the prior that suits it."""
        arms, delta = len(problem.arms), problem.delta
        self.kind, self.hedged = KINDS[problem.noise.family], hedged
        self.paced = hedged and problem.batch == 1  # Whether quotas follow the work left.
        self.decisive = math.inf  # The lead that settles a pair in the first round.
        if self.kind in (NORMAL, HEAVY):
            chance = _OPENING_SHARE * delta / (arms - 1)
            tail = math.sqrt(1 / chance) if self.kind == HEAVY else -NormalDist().inv_cdf(chance)
            self.decisive, delta = math.sqrt(2) * tail, delta * (1 - _OPENING_SHARE)
        self.prices = frozen(problem.prices)
        self.stats = ArmStats(arms)
        self.standings = Standings(arms, problem.scale.length(problem.eps), delta, worth=0.35)
        self.round = Quotas(arms)
        self.variances = np.zeros(arms)
        self.shares = np.zeros(arms)  # Scratch, for setting quotas.

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.standings.begin()
        for arm in range(len(self.variances)):
            self.round.assign(arm, ONE)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.standings.active.current(), 1

    def reserve(self, arm: int, count: int) -> None:
        """Go round and round the active arms: any one lap fills every quota, wherever it starts."""
        active = self.standings.active
        if arm == active.current():
            self.asked += count
            if self.asked >= self.round.quotas[arm]:
                self.asked = 0
                active.advance()

    def observe(self, arm: int, total: float, count: int) -> None:
        """Pulls beyond a quota only improve the estimates."""
        self.stats.add(arm, total, count)
        if count == 1 and self.round.fill(arm, total, count):
            self.end_round()

    def leader(self) -> int:
        return self.standings.leader if self.rounds else self.stats.best()

    def arm_is_out(self, arm: int) -> bool:
        """Tell whether the evidence has ruled this arm out as the best, whichever arm leads."""
        return self.standings.is_out(arm)

    def end_round(self) -> None:
        standings, first = self.standings, self.rounds == 0
        active = standings.active
        leader, size = standings.leader, active.size
        if first:
            self.settle_opening()
        else:
            self.settle()
        self.rounds += 1
        self.estimate()
        standings.update(first)
        unchecked = self.kind == NORMAL and self.stats.freedom < REPEATS_TO_CHECK
        if active.size == 1 and not unchecked:
            self.ending = standings.leader
        elif standings.eps == 0:
            period, starved = _SOON_IF_STARVED if self.hedged else _SELDOM
            if self.rounds % (period + len(self.variances) // 8) == 0:
                standings.look_again(self.rounds, starved)
        changed = leader != standings.leader or size != active.size
        if active.turn >= active.size:
            active.turn = 0
            self.asked = 0
        if not (self.paced and 1 < active.size <= _MOST_PACED):
            self.set_quotas()
        elif self.rounds % _ROUNDS_PER_PLAN == 1 or changed:
            self.pace_quotas()
        else:
            for arm in active.arms():
                self.round.assign(arm, self.round.quotas[arm])

    def settle_opening(self) -> None:
        top = argmax(self.round.sums)
        for arm in range(len(self.variances)):
            lead = self.round.sums[top] - self.round.sums[arm]
            if arm != top and lead + self.standings.eps >= self.decisive:
                gain = math.inf if lead >= self.decisive else 0.0
                self.standings.bettors.record(arm, top, gain, math.inf)

    def settle(self) -> None:
        """Pay out this round's bets, whose stakes rest on the estimates from before it."""
        standings, leader = self.standings, self.standings.leader
        active = standings.active
        if self.variances[leader] == 0.0:  # Unknown noise, and no arm has been pulled twice.
            return
        top = standings.means[leader] - standings.luck * math.sqrt(standings.mean_vars[leader])
        for arm in active.arms():
            backed, lead = leader, top - standings.means[arm]
            if arm == leader:
                backed = standings.second
                if not self.hedged or backed < 0:
                    continue
                lead = standings.means[backed] - standings.means[leader]
                error = math.sqrt(standings.mean_vars[backed] + standings.mean_vars[leader])
                if lead + standings.eps <= -_HEDGED_WITHIN * error:
                    continue
            if self.variances[arm] > 0.0 and self.variances[backed] > 0.0 and standings.holds(arm):
                self.bet(arm, backed, lead)  # A second call would stop it being inlined.

    def bet(self, arm: int, backed: int, expected: float) -> None:
        """Settle the bet against `arm`. `expected` is the backed arm's lead before the round."""
        standings, pulls, leads = self.standings, self.round.quotas[arm], self.round.quotas[backed]
        mean_var = standings.mean_vars[arm] + standings.mean_vars[backed]
        both = self.variances[arm] + self.variances[backed]
        edge = expected_edge(
            STEADY if self.hedged else CAUTIOUS, expected, mean_var, both, standings.eps
        )
        variance = self.variances[backed] / leads + self.variances[arm] / pulls
        if self.kind == BOUNDED:
            gain, credit = self.bounded_bet(arm, backed, edge / (variance + edge * edge))
        else:
            lead = self.round.average(backed) - self.round.average(arm)
            gain, credit = unbounded_bet(self.kind, edge, variance, lead, standings.eps)
        standings.bettors.record(arm, backed, gain, credit)

    def bounded_bet(self, arm: int, leader: int, stake: float) -> tuple[float, float]:
        """Bet on the leader's rewards and on the arm's shortfalls from 1, with equal stakes."""
        pulls, leads = self.round.quotas[arm], self.round.quotas[leader]
        high, short = self.standings.means[leader], 1.0 - self.standings.means[arm]
        high = max(high - stake * self.variances[leader] / leads, high / 2, 1e-9)
        short = max(short - stake * self.variances[arm] / pulls, short / 2, 1e-9)
        stake = bearable(stake, max(high / leads, short / pulls))
        up = self.round.payoff(leader, stake, high, True)
        down = self.round.payoff(arm, stake, short, False)
        return up + down - stake, stake * self.standings.eps

    def estimate(self) -> None:
        """Note the active arms' means and variances. Few pulls lean on the variance of all arms."""
        stats, standings = self.stats, self.standings
        usual = 0.0
        if self.kind == BOUNDED:
            usual = stats.bounded_variance()
        elif stats.freedom > 0:
            usual = stats.pooled / stats.freedom + TINY
        for arm in standings.active.arms():
            count, variance = float(stats.counts[arm]), 1.0
            if self.kind == BOUNDED or self.kind == SYMMETRIC:
                lean = 12.0 if self.kind == BOUNDED else 16.0 / (count * count)
                variance = stats.variance(arm, usual, lean)
            standings.means[arm] = stats.means[arm]
            standings.mean_vars[arm] = variance / count + TINY
            self.variances[arm] = variance
            self.round.sums[arm] = self.round.squares[arm] = 0.0

    def set_quotas(self) -> None:
        """Pull noisy arms more, and a leader that is not dear most, since every bet rests on it.

        The second is pulled as much, so that a better leader is found early. Late rounds are
        longer, which saves arithmetic and delays a verdict by under one percent.
        """
        standings, leader = self.standings, self.standings.leader
        active = standings.active
        least, rivals = min(1 + self.rounds // 250, 8), 0.0
        for arm in active.arms():
            if arm != leader:
                rivals += self.price_ratio(arm)
        if 0.0 < rivals < 1.0:
            least = max(least, int(min(math.sqrt(1 / rivals) + 0.5, _MOST_PER_LEAD)))
        weight = 0.0
        for arm in active.arms():
            if arm != leader:
                ratio = self.variance_ratio(arm)
                pulls = least if ratio < 4.0 else int(least * math.sqrt(ratio))
                self.round.assign(arm, pulls)
                weight += pulls * pulls / ratio * self.price_ratio(arm)
        pulls = max(1, int(_LEADER_SHARE * math.sqrt(weight) + 0.4))
        self.round.assign(leader, pulls)
        if active.size > 2:
            even = int(1.3 * least * math.sqrt(active.size - 1) + 0.4)
            second = standings.second
            self.round.assign(second, max(min(pulls, even), self.round.quotas[second]))

    def pace_quotas(self) -> None:
        """Pull each rival in proportion to its work left, so that all share the leader's pulls.

        Rounds are long while much is done and much is left, and short near the end.
        """
        standings, leader = self.standings, self.standings.leader
        active = standings.active
        most = total = weight = 0.0
        for arm in active.arms():
            if arm != leader:
                work, ratio = self.work_left(arm), math.sqrt(self.variance_ratio(arm))
                most, total = max(most, work), total + work * ratio
                weight += work * work * self.price_ratio(arm)
                self.shares[arm] = work * ratio
        several = active.size > 2
        leads = (_LEADER_SHARE if several else 1.0) * math.sqrt(weight)
        done = self.stats.freedom * most / (total + leads)
        least = min(max(most / _WORK_TO_DOUBLE, 1.0), 2.0) if several else 1.0
        least = max(least, min(most / leads, _MOST_PER_LEAD))
        unit = max(min(_ROUND_OF_PAST * done, _ROUND_OF_REST * most), least) / most
        for arm in active.arms():
            # An arm let back is pulled as the leader.
            rival = arm != leader and standings.holds(arm)
            share = self.shares[arm] if rival else leads
            self.round.assign(arm, max(1, int(min(unit * share, _LONGEST_QUOTA) + 0.5)))

    def work_left(self, arm: int) -> float:
        """Guess, up to a constant, how many more pulls of this arm the leader needs to beat it."""
        standings, leader = self.standings, self.standings.leader
        need = max(standings.bettors.need(arm, leader), _LEAST_NEED)
        edge = max(standings.means[leader] - standings.means[arm] + standings.eps, 0.0)
        both = self.variances[arm] + self.variances[leader]
        work = min(max(need * both / (edge * edge + standings.mean_vars[arm]), 1e-6), 1e12)
        return work * _SECOND_SHARE if arm == standings.second else work

    def variance_ratio(self, arm: int) -> float:
        ratio = (self.variances[arm] + TINY) / (self.variances[self.standings.leader] + TINY)
        return min(max(ratio, 1 / _MOST_UNEQUAL), _MOST_UNEQUAL)

    def price_ratio(self, arm: int) -> float:
        return self.prices[arm] / self.prices[self.standings.leader]
