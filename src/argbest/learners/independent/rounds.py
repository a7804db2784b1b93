"""The race on independent trials: rounds of pulls, with a bet against every arm in each."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints, frozen
from argbest.core.noise.checks import REPEATS_TO_CHECK
from argbest.inference.arm_stats import ArmStats
from argbest.inference.bets import (
    BOUNDED,
    CAUTIOUS,
    HEAVY,
    NORMAL,
    STEADY,
    SYMMETRIC,
    TINY,
    bearable,
    bounded_payoff,
    expected_edge,
    unbounded_bet,
)
from argbest.jit import Record, argmax, clear, jitable, record
from argbest.learners.independent.standings import Standings
from argbest.learners.protocol import RUNNING

_STATE = record(int, "owed round asked verdict")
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


@jitable
class Race(NamedTuple):
    """A round fixes its leader, quotas of pulls and stakes before it sees any of its rewards.

    The bet against each arm backs the leader, and the bet against the leader backs the second. The
    race ends when the leader has beaten them all.
    """

    kind: int
    decisive: float  # The lead that settles a pair in the first round.
    hedged: bool  # Whether there is a bet against the leader, and the prior that suits it.
    paced: bool  # Whether quotas follow the work left.
    prices: Floats  # What a pull of each arm costs, beside the others.
    stats: ArmStats
    standings: Standings
    variances: Floats
    quotas: Ints  # A whole `Round` here makes each pull slower, so these four stand in for it.
    owed: Ints  # What is left of each quota.
    sums: Floats  # Of the rewards within each quota.
    squares: Floats
    shares: Floats  # Scratch, for setting quotas.
    state: Record

    @classmethod
    def start(
        cls, prices: Floats, kind: int, eps: float, delta: float, *, hedged: bool, paced: bool
    ) -> "Race":
        """Set up for two arms or more, with eps in the learners' units."""
        arms = len(prices)
        decisive, chance = math.inf, _OPENING_SHARE * delta / (arms - 1)
        if kind in (NORMAL, HEAVY):
            tail = math.sqrt(1 / chance) if kind == HEAVY else -NormalDist().inv_cdf(chance)
            decisive, delta = math.sqrt(2) * tail, delta * (1 - _OPENING_SHARE)
        settings = kind, decisive, hedged, paced, frozen(prices)
        stats, standings = ArmStats.start(arms), Standings.start(arms, eps, delta, worth=0.35)
        variances, sums, squares, shares = (np.zeros(arms) for _ in range(4))
        quotas, owed = np.zeros((2, arms), dtype=np.int64)
        round = quotas, owed, sums, squares
        return cls(*settings, stats, standings, variances, *round, shares, np.zeros(1, _STATE))

    def begin(self, rng: np.random.Generator) -> None:
        self.stats.clear()
        self.standings.clear()
        for arm in range(len(self.quotas)):
            self.quotas[arm] = self.owed[arm] = 1
            self.variances[arm] = self.sums[arm] = self.squares[arm] = 0.0
        clear(self.state)
        self.state[0]["owed"], self.state[0]["verdict"] = len(self.quotas), RUNNING

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.standings.active.current(), 1

    def reserve(self, arm: int, count: int) -> None:
        """Go round and round the active arms: any one lap fills every quota, wherever it starts."""
        state, active = self.state[0], self.standings.active
        if arm == active.current():
            state["asked"] += count
            if state["asked"] >= self.quotas[arm]:
                state["asked"] = 0
                active.advance()

    def observe(self, arm: int, total: float, count: int) -> None:
        state = self.state[0]
        self.stats.add(arm, total, count)
        if count == 1 and self.owed[arm] > 0:  # Other pulls only improve the estimates.
            self.sums[arm] += total
            self.squares[arm] += total * total
            self.owed[arm] -= 1
            state["owed"] -= 1
            if state["owed"] == 0:
                self.end_round()

    def verdict(self) -> int:
        return self.state[0]["verdict"]

    def leader(self) -> int:
        return self.standings.leader() if self.state[0]["round"] else self.stats.best()

    def arm_is_out(self, arm: int) -> bool:
        """Tell whether the evidence has ruled this arm out as the best, whichever arm leads."""
        return self.standings.is_out(arm)

    def end_round(self) -> None:
        state = self.state[0]
        standings, first = self.standings, state["round"] == 0
        active = standings.active
        leader, size = standings.leader(), active.size()
        if first:
            self.settle_opening()
        else:
            self.settle()
        state["round"] += 1
        self.estimate()
        standings.update(first)
        unchecked = self.kind == NORMAL and self.stats.pooled[1] < REPEATS_TO_CHECK
        if active.size() == 1 and not unchecked:
            state["verdict"] = standings.leader()
        elif standings.eps == 0:
            period, starved = _SOON_IF_STARVED if self.hedged else _SELDOM
            if state["round"] % (period + len(self.variances) // 8) == 0:
                standings.look_again(state["round"], starved)
        changed = leader != standings.leader() or size != active.size()
        if active.turn() >= active.size():
            active.turn_to(0)
            state["asked"] = 0
        if not (self.paced and 1 < active.size() <= _MOST_PACED):
            self.set_quotas()
        elif state["round"] % _ROUNDS_PER_PLAN == 1 or changed:
            self.pace_quotas()
        else:
            for place in range(active.size()):
                self.demand(active.members[place], self.quotas[active.members[place]])

    def settle_opening(self) -> None:
        top = argmax(self.sums)
        for arm in range(len(self.variances)):
            lead = self.sums[top] - self.sums[arm]
            if arm != top and lead + self.standings.eps >= self.decisive:
                gain = math.inf if lead >= self.decisive else 0.0
                self.standings.bettors.record(arm, top, gain, math.inf)

    def settle(self) -> None:
        """Pay out this round's bets, whose stakes rest on the estimates from before it."""
        standings, leader = self.standings, self.standings.leader()
        active = standings.active
        if self.variances[leader] == 0.0:  # Unknown noise, and no arm has been pulled twice.
            return
        top = standings.means[leader] - standings.luck[0] * math.sqrt(standings.mean_vars[leader])
        for place in range(active.size()):
            arm = active.members[place]
            backed, lead = leader, top - standings.means[arm]
            if arm == leader:
                backed = standings.second()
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
        standings, pulls, leads = self.standings, self.quotas[arm], self.quotas[backed]
        mean_var = standings.mean_vars[arm] + standings.mean_vars[backed]
        both = self.variances[arm] + self.variances[backed]
        edge = expected_edge(
            STEADY if self.hedged else CAUTIOUS, expected, mean_var, both, standings.eps
        )
        variance = self.variances[backed] / leads + self.variances[arm] / pulls
        if self.kind == BOUNDED:
            gain, credit = self.bounded_bet(arm, backed, edge / (variance + edge * edge))
        else:
            lead = self.sums[backed] / leads - self.sums[arm] / pulls
            gain, credit = unbounded_bet(self.kind, edge, variance, lead, standings.eps)
        standings.bettors.record(arm, backed, gain, credit)

    def bounded_bet(self, arm: int, leader: int, stake: float) -> tuple[float, float]:
        """Bet on the leader's rewards and on the arm's shortfalls from 1, with equal stakes."""
        pulls, leads = self.quotas[arm], self.quotas[leader]
        high, short = self.standings.means[leader], 1.0 - self.standings.means[arm]
        high = max(high - stake * self.variances[leader] / leads, high / 2, 1e-9)
        short = max(short - stake * self.variances[arm] / pulls, short / 2, 1e-9)
        stake = bearable(stake, max(high / leads, short / pulls))
        total, squares = pulls - self.sums[arm], pulls - 2 * self.sums[arm] + self.squares[arm]
        up = bounded_payoff(stake, high, leads, self.sums[leader], self.squares[leader])
        down = bounded_payoff(stake, short, pulls, total, squares)
        return up + down - stake, stake * self.standings.eps

    def estimate(self) -> None:
        """Note the active arms' means and variances. Few pulls lean on the variance of all arms."""
        stats, standings = self.stats, self.standings
        active = standings.active
        usual = 0.0
        if self.kind == BOUNDED:
            usual = (stats.pooled[0] + 0.25) / (stats.pooled[1] + 1)
        elif stats.pooled[1] > 0:
            usual = stats.pooled[0] / stats.pooled[1] + TINY
        for place in range(active.size()):
            arm = active.members[place]
            count, variance = float(stats.counts[arm]), 1.0
            if self.kind == BOUNDED or self.kind == SYMMETRIC:
                lean = 12.0 if self.kind == BOUNDED else 16.0 / (count * count)
                variance = (stats.squares[arm] + lean * usual) / (count - 1 + lean)
            standings.means[arm] = stats.means[arm]
            standings.mean_vars[arm] = variance / count + TINY
            self.variances[arm] = variance
            self.sums[arm] = self.squares[arm] = 0.0

    def set_quotas(self) -> None:
        """Pull noisy arms more, and a leader that is not dear most, since every bet rests on it.

        The second is pulled as much, so that a better leader is found early. Late rounds are
        longer, which saves arithmetic and delays a verdict by under one percent.
        """
        state = self.state[0]
        standings, leader = self.standings, self.standings.leader()
        active = standings.active
        least, rivals = min(1 + state["round"] // 250, 8), 0.0
        for place in range(active.size()):
            if active.members[place] != leader:
                rivals += self.price_ratio(active.members[place])
        if 0.0 < rivals < 1.0:
            least = max(least, int(min(math.sqrt(1 / rivals) + 0.5, _MOST_PER_LEAD)))
        base, weight = self.variances[leader] + TINY, 0.0
        for place in range(active.size()):
            arm = active.members[place]
            if arm != leader:
                ratio = (self.variances[arm] + TINY) / base
                ratio = min(max(ratio, 1 / _MOST_UNEQUAL), _MOST_UNEQUAL)
                pulls = least if ratio < 4.0 else int(least * math.sqrt(ratio))
                self.demand(arm, pulls)
                weight += pulls * pulls / ratio * self.price_ratio(arm)
        pulls = max(1, int(_LEADER_SHARE * math.sqrt(weight) + 0.4))
        self.demand(leader, pulls)
        if active.size() > 2:
            even = int(1.3 * least * math.sqrt(active.size() - 1) + 0.4)
            second = standings.second()
            self.demand(second, max(min(pulls, even), self.quotas[second]))

    def pace_quotas(self) -> None:
        """Pull each rival in proportion to its work left, so that all share the leader's pulls.

        Rounds are long while much is done and much is left, and short near the end.
        """
        standings, leader = self.standings, self.standings.leader()
        active = standings.active
        most = total = weight = 0.0
        for place in range(active.size()):
            arm = active.members[place]
            if arm != leader:
                work, ratio = self.work_left(arm), self.sd_ratio(arm)
                most, total = max(most, work), total + work * ratio
                weight += work * work * self.price_ratio(arm)
                self.shares[arm] = work * ratio
        several = active.size() > 2
        leads = (_LEADER_SHARE if several else 1.0) * math.sqrt(weight)
        done = self.stats.pooled[1] * most / (total + leads)
        least = min(max(most / _WORK_TO_DOUBLE, 1.0), 2.0) if several else 1.0
        least = max(least, min(most / leads, _MOST_PER_LEAD))
        unit = max(min(_ROUND_OF_PAST * done, _ROUND_OF_REST * most), least) / most
        for place in range(active.size()):
            arm = active.members[place]
            # An arm let back is pulled as the leader.
            rival = arm != leader and standings.holds(arm)
            share = self.shares[arm] if rival else leads
            self.demand(arm, max(1, int(min(unit * share, _LONGEST_QUOTA) + 0.5)))

    def work_left(self, arm: int) -> float:
        """Guess, up to a constant, how many more pulls of this arm the leader needs to beat it."""
        standings, leader = self.standings, self.standings.leader()
        need = max(standings.bettors.need(arm, leader), _LEAST_NEED)
        edge = max(standings.means[leader] - standings.means[arm] + standings.eps, 0.0)
        both = self.variances[arm] + self.variances[leader]
        work = min(max(need * both / (edge * edge + standings.mean_vars[arm]), 1e-6), 1e12)
        return work * _SECOND_SHARE if arm == standings.second() else work

    def sd_ratio(self, arm: int) -> float:
        ratio = (self.variances[arm] + TINY) / (self.variances[self.standings.leader()] + TINY)
        return math.sqrt(min(max(ratio, 1 / _MOST_UNEQUAL), _MOST_UNEQUAL))

    def price_ratio(self, arm: int) -> float:
        return self.prices[arm] / self.prices[self.standings.leader()]

    def demand(self, arm: int, pulls: int) -> None:
        self.state[0]["owed"] += pulls - self.owed[arm]
        self.quotas[arm] = self.owed[arm] = pulls
