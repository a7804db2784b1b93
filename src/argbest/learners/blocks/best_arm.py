"""The search for the best average over a table of scores: whom to score, and when to stop."""

import numpy as np

from argbest.core.arms import Floats
from argbest.jit import allocating, lanes
from argbest.learners.blocks.board import Board
from argbest.learners.blocks.search import (
    LEADER_SHARE,
    LEADER_WORTH,
    LEAST_NEED,
    OPTIMISM,
    RIVAL_SHARE,
    ROUNDING,
    Search,
)
from argbest.learners.blocks.wager import UPPER
from argbest.learners.protocol import NO_ARM, RUNNING

_STRICT = -1.25 * ROUNDING  # The lead allowed to an arm that must be shown to trail.
_BARRED = 1000.0  # Taken from the value of an arm that may not be chosen.
_CAUTION = 0.5  # Standard errors taken from an estimate, to choose the leader.


class BestArmSearch(Search):
    runner_up = 0

    def __init__(self, board: Board, eps: float, costs: Floats, favoured: int) -> None:
        """`favoured` is the arm that wins ties, or NO_ARM."""
        super().__init__(board, eps, costs)
        self.favoured = favoured
        self.leads = np.zeros(len(costs))  # The most by which each arm can lead the leader.
        self.allowed = np.full(len(costs), eps)  # And the most by which it may.
        self.values, self.efforts = np.zeros((2, len(costs)))  # Working space.

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        board, leader, hopes = self.board, self.best, self.values
        board.errors(self.errors, True)
        own_hope = board.estimates[leader] + OPTIMISM * self.errors[leader]
        for arm in lanes(len(hopes)):
            is_rival = self.leads[arm] > self.allowed[arm] + ROUNDING
            self.efforts[arm] = is_rival * self.effort(arm)
            hopes[arm] = board.estimates[arm] + OPTIMISM * self.errors[arm]
            hopes[arm] -= _BARRED * (1 - is_rival * (board.left[arm] > 0))
        rival = _best(hopes)
        if board.left[leader] and (rival == NO_ARM or self.is_neglected(leader)):
            while rival != NO_ARM and hopes[rival] > own_hope:
                goal = board.estimates[leader] + self.allowed[rival]
                if board.evidence.upper(rival, board.evidence.threshold) > goal:
                    return rival, 1
                hopes[rival] -= _BARRED  # Scoring the leader may be enough to beat it.
                rival = _best(hopes)
            return leader, 1
        return rival, 0 if rival == NO_ARM else 1

    def arm_is_out(self, arm: int) -> bool:
        """Tell whether this arm cannot be the best, by the evidence so far."""
        return self.leads[arm] < 0

    def is_neglected(self, leader: int) -> bool:
        """Tell whether the leader has had less than its share of the effort spent on its rivals."""
        own, others = self.effort(leader), 0.0
        for effort in self.efforts:
            others += effort
        return own <= LEADER_WORTH * others

    def judge(self, scored: int) -> None:
        """Choose the leader, and certify it if no arm can lead it by more than is allowed."""
        board, values = self.board, self.values
        board.errors(self.errors, False)
        for arm in lanes(len(values)):
            values[arm] = board.estimates[arm] - _CAUTION * self.errors[arm]
            values[arm] -= _BARRED * (board.evidence.scored[arm] == 0)
        if self.favoured != NO_ARM:
            values[self.favoured] += _BARRED * 2 if self.passes() else (self.eps + ROUNDING) / 2
        leader = max(_best(values), 0)
        if self.favoured != NO_ARM:
            self.allowed[self.favoured] = self.eps if leader == self.favoured else _STRICT
        board.evidence.leads(leader, self.leads)
        self.leads[leader] = 0
        for arm in lanes(len(values)):
            is_beaten = self.leads[arm] <= self.allowed[arm] + ROUNDING
            values[arm] = board.estimates[arm] - _BARRED * is_beaten
        self.best, self.runner_up = leader, _best(values)
        self.ending = leader if self.runner_up == NO_ARM else RUNNING

    def passes(self) -> bool:
        """Tell whether no arm can lead the favoured one by more than eps."""
        self.board.evidence.leads(self.favoured, self.leads)
        self.leads[self.favoured] = 0
        return self.leads[_best(self.leads)] <= self.eps + ROUNDING

    def is_ahead(self, arm: int) -> bool:
        return arm == self.best

    def aim(self, bet: int, arm: int) -> tuple[float, float]:
        board, evidence = self.board, self.board.evidence
        leader, other = self.best, max(self.runner_up, 0)
        nats, eps = evidence.threshold, self.allowed[arm if bet == UPPER else other]
        if bet == UPPER:
            lead = board.estimates[leader] + eps - board.estimates[arm]
            proven = evidence.assured(leader) + eps - board.estimates[arm]
            lead = max(RIVAL_SHARE * lead, proven)
            nats = min(max(evidence.lacking(arm, board.estimates[arm] + lead), LEAST_NEED), nats)
        else:
            lead = LEADER_SHARE * (board.estimates[arm] + eps - board.estimates[other])
            lead = max(lead, board.estimates[arm] + eps - evidence.upper(other, nats))
            nats = evidence.idle - evidence.seed_money
        return lead, nats


@allocating
def _best(values: Floats) -> int:
    """Return the first arm with the largest value, unless all are barred."""
    arm = int(values.argmax())
    return arm if values[arm] > -_BARRED / 2 else NO_ARM
