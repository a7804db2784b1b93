"""The race on independent trials: rounds of pulls, with a bet against every arm in each."""

import math
from typing import NamedTuple

import numpy as np

from argbest.classes.arms import Floats, Ints, frozen
from argbest.jit import jitable
from argbest.learners.independent.bets import (
    BOUNDED,
    HEAVY,
    NORMAL,
    SYMMETRIC,
    bounded_payoff,
    heavy_payoff,
    likely_edge,
    normal_payoff,
    symmetric_payoff,
)
from argbest.learners.independent.ledger import Ledger
from argbest.learners.independent.tally import Tally
from argbest.learners.protocol import RUNNING

_LEADER, _SECOND, _SIZE, _OWED, _ROUND, _TURN, _ASKED, _VERDICT = range(8)
_MEAN, _VARIANCE, _ERROR, _SUM, _SQUARES = range(5)
_MOST_UNEQUAL = 16.0
_SECOND_LOOK = 32
TUNE = [2.0, 0.1, 0.7, 0.5, 0.3, 1.0, 0.5, 1.0, 0.5, 0.8, 1.0, 2.0]


@jitable
class Race(NamedTuple):
    """A round fixes its field, their quotas of pulls and all stakes before it sees any reward.

    The bet against each arm backs the leader, and the bet against the leader backs the second.
    An arm that the leader has beaten leaves the field, and returns if a new leader has not.
    """

    kind: int
    eps: float
    tally: Tally
    ledger: Ledger
    field: Ints  # The arms in this round come first.
    quotas: Ints
    owed: Ints  # What is left of each quota.
    sheet: Floats  # Per arm: its estimates when the round began, and its rewards since.
    marks: Ints
    tune: Floats

    @classmethod
    def start(cls, arms: int, kind: int, eps: float, delta: float) -> "Race":
        """Set up for this kind of bet, with eps in the learners' units."""
        field, quotas, owed = (np.zeros(arms, dtype=np.int64) for _ in range(3))
        tally, ledger = Tally.start(arms), Ledger.start(arms, delta)
        sheet, marks = np.zeros((arms, 5)), np.zeros(8, dtype=np.int64)
        return cls(
            kind, eps, tally, ledger, field, quotas, owed, sheet, marks, frozen(np.array(TUNE))
        )

    def begin(self, rng: np.random.Generator) -> None:
        self.tally.clear()
        self.ledger.clear()
        self.marks[:] = 0
        arms = len(self.field)
        for arm in range(arms):
            self.field[arm], self.quotas[arm], self.owed[arm] = arm, 1, 1
            self.sheet[arm, _SUM] = self.sheet[arm, _SQUARES] = 0.0
        self.marks[_SIZE] = self.marks[_OWED] = arms
        self.marks[_VERDICT] = RUNNING if arms > 1 else 0

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.field[self.marks[_TURN]], 1

    def reserve(self, arm: int, count: int) -> None:
        """Go round and round the field: any one lap fills every quota, wherever it starts."""
        if arm == self.field[self.marks[_TURN]]:
            self.marks[_ASKED] += count
            if self.marks[_ASKED] >= self.quotas[arm]:
                turn = self.marks[_TURN] + 1
                self.marks[_TURN], self.marks[_ASKED] = turn if turn < self.marks[_SIZE] else 0, 0

    def observe(self, arm: int, total: float, count: int) -> None:
        self.tally.add(arm, total, count)
        if count == 1 and self.owed[arm] > 0:  # Other pulls only improve the estimates.
            self.sheet[arm, _SUM] += total
            self.sheet[arm, _SQUARES] += total * total
            self.owed[arm] -= 1
            self.marks[_OWED] -= 1
            if self.marks[_OWED] == 0:
                self.end_round()

    def verdict(self) -> int:
        return self.marks[_VERDICT]

    def leader(self) -> int:
        return self.marks[_LEADER] if self.marks[_ROUND] else self.tally.best()

    def end_round(self) -> None:
        leader = self.marks[_LEADER]
        if self.marks[_ROUND] > 0:
            for place in range(self.marks[_SIZE]):
                arm = self.field[place]
                if arm == leader:
                    if self.eps > 0:
                        self.settle(arm, self.marks[_SECOND])
                elif not self.ledger.beaten(arm, leader):
                    self.settle(arm, leader)
        self.marks[_ROUND] += 1
        self.estimate()
        self.choose_leader()
        self.narrow(leader)
        if self.marks[_SIZE] == 1:
            self.marks[_VERDICT] = self.marks[_LEADER]
            return
        if self.eps == 0 and self.marks[_ROUND] % _SECOND_LOOK == 0:
            self.look_again()
        self.set_quotas()

    def settle(self, arm: int, backed: int) -> None:
        """Pay out this round's bet that `backed` beats `arm`."""
        sheet, tune = self.sheet, self.tune
        error = math.sqrt(sheet[arm, _ERROR] ** 2 + sheet[backed, _ERROR] ** 2)
        luck = tune[6] * self.caution() * sheet[backed, _ERROR]
        edge = likely_edge(sheet[backed, _MEAN] - luck - sheet[arm, _MEAN], error, self.eps, tune)
        pulls, backed_pulls = self.quotas[arm], self.quotas[backed]
        variance = sheet[arm, _VARIANCE] / pulls + sheet[backed, _VARIANCE] / backed_pulls
        if not (edge > 0.0 and variance > 0.0):
            return
        lead = sheet[backed, _SUM] / backed_pulls - sheet[arm, _SUM] / pulls
        if self.kind == BOUNDED:
            stake, gain = self.bounded_bet(arm, backed, edge / (variance + tune[8] * edge * edge))
            credit = stake * self.eps
        elif self.kind == NORMAL:
            stake = edge / variance
            gain, credit = normal_payoff(stake, lead, variance), stake * self.eps
        elif self.kind == SYMMETRIC:
            stake = edge / (variance + 0.2 * edge * edge)
            gain = symmetric_payoff(stake, lead)
            credit = symmetric_payoff(stake, lead + self.eps) - gain
        else:
            stake = min(edge / variance, 2 / math.sqrt(variance))
            gain = heavy_payoff(stake, lead, variance)
            credit = heavy_payoff(stake, lead + self.eps, variance) - gain
        self.ledger.record(arm, backed, gain, credit)

    def bounded_bet(self, arm: int, backed: int, stake: float) -> tuple[float, float]:
        """Bet on the rewards of `backed` and the shortfalls of `arm`; return stake and payoff."""
        sheet, pulls, backed_pulls = self.sheet, self.quotas[arm], self.quotas[backed]
        high, short = sheet[backed, _MEAN], 1.0 - sheet[arm, _MEAN]
        high = max(high - stake * sheet[backed, _VARIANCE] / backed_pulls, high / 2, 1e-9)
        short = max(short - stake * sheet[arm, _VARIANCE] / pulls, short / 2, 1e-9)
        stake = min(stake, self.tune[9] * min(backed_pulls / high, pulls / short))
        total, squares = sheet[arm, _SUM], sheet[arm, _SQUARES]
        up = bounded_payoff(stake, high, backed_pulls, sheet[backed, _SUM], sheet[backed, _SQUARES])
        down = bounded_payoff(stake, short, pulls, pulls - total, pulls - 2 * total + squares)
        return stake, up + down - stake

    def estimate(self) -> None:
        for place in range(self.marks[_SIZE]):
            self.estimate_arm(self.field[place])

    def estimate_arm(self, arm: int) -> None:
        """Note the estimates that the next round's stakes rest on, and clear the arm's rewards."""
        tally, count = self.tally, self.tally.counts[arm]
        mean, variance = tally.means[arm], 1.0
        if self.kind == BOUNDED:
            mean = (mean * count + 0.5 * self.tune[10]) / (count + self.tune[10])
            usual = (tally.pooled[0] + 0.25) / (tally.pooled[1] + 1)
            variance = (tally.squares[arm] + self.tune[11] * usual) / (count - 1 + self.tune[11])
        elif self.kind == SYMMETRIC:
            usual = tally.pooled[0] / tally.pooled[1] + 1e-200 if tally.pooled[1] else 0.0
            variance = (tally.squares[arm] + 2 * usual) / (count + 1)
        self.sheet[arm, _MEAN], self.sheet[arm, _VARIANCE] = mean, variance
        self.sheet[arm, _ERROR] = math.sqrt(variance / count)
        self.sheet[arm, _SUM] = self.sheet[arm, _SQUARES] = 0.0

    def caution(self) -> float:
        """Return how many standard errors of the top mean in this field may be luck."""
        return math.sqrt(math.log(self.marks[_SIZE] / 2))

    def choose_leader(self) -> None:
        """Prefer a well-measured arm, and change leader only for a gain that eps would notice."""
        caution, leader = self.tune[3] * self.caution(), self.marks[_LEADER]
        best, top = leader, -math.inf
        for place in range(self.marks[_SIZE]):
            arm = self.field[place]
            score = self.sheet[arm, _MEAN] - caution * self.sheet[arm, _ERROR]
            if arm == leader and self.marks[_ROUND] > 1:
                score += self.tune[4] * self.eps
            if score > top:
                best, top = arm, score
        self.marks[_LEADER] = best

    def narrow(self, former: int) -> None:
        """Keep the leader and the arms that it has not beaten, and name the second."""
        leader, size, second = self.marks[_LEADER], 0, -1
        for place in range(self.marks[_SIZE] if leader == former else len(self.field)):
            arm = self.field[place] if leader == former else place
            if arm == leader or not self.ledger.beaten(arm, leader):
                if leader != former:
                    self.estimate_arm(arm)
                self.field[size] = arm
                size += 1
                if arm != leader and (
                    second < 0 or self.sheet[arm, _MEAN] > self.sheet[second, _MEAN]
                ):
                    second = arm
        if size != self.marks[_SIZE]:
            self.marks[_TURN] = self.marks[_ASKED] = 0
        self.marks[_SIZE], self.marks[_SECOND] = size, second

    def look_again(self) -> None:
        """Pull once more the beaten arms that might yet be the best.

        With eps = 0, arms that tie would race for ever if the best had been beaten by bad luck.
        """
        leader, width = self.marks[_LEADER], math.sqrt(2 * math.log(self.marks[_ROUND]))
        for arm in range(len(self.field)):
            hope = self.sheet[arm, _MEAN] + width * self.sheet[arm, _ERROR]
            if (
                arm != leader
                and hope > self.sheet[leader, _MEAN]
                and self.ledger.beaten(arm, leader)
            ):
                self.field[self.marks[_SIZE]] = arm
                self.marks[_SIZE] += 1

    def set_quotas(self) -> None:
        """Pull noisy arms more, and the leader most, since every bet rests on it."""
        leader, weight, owed = self.marks[_LEADER], 0.0, 0
        base = self.sheet[leader, _VARIANCE]
        for place in range(self.marks[_SIZE]):
            arm = self.field[place]
            if arm != leader:
                ratio = self.sheet[arm, _VARIANCE] / base if base > 0.0 else 1.0
                ratio = min(max(ratio, _MOST_UNEQUAL**-2), _MOST_UNEQUAL**2)
                pulls = 1 if ratio < 4.0 else int(math.sqrt(ratio))
                self.quotas[arm] = self.owed[arm] = pulls
                weight += pulls * pulls / ratio
                owed += pulls
        pulls = max(1, int(self.tune[5] * math.sqrt(weight) + 0.4))
        self.quotas[leader] = self.owed[leader] = pulls
        self.marks[_OWED] = owed + pulls
