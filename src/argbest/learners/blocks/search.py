"""The search over a table of scores: which arm to score next, on which block, and when to stop."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from argbest.core.arms import Floats, Ints, frozen
from argbest.jit import Growing, allocating, clear, integers, lanes, make_room, overwrite
from argbest.jit.objects import with_arrays
from argbest.learners.base import BaseLearner
from argbest.learners.blocks.board import Board, take_known
from argbest.learners.blocks.pool import LEVELS
from argbest.learners.blocks.wager import LOWER, UPPER, Wager, bold_gap
from argbest.learners.draws import WORDS, next_uniform, seed_uniforms
from argbest.learners.protocol import NO_ARM, RUNNING

TERMS = 7
"""A bet's terms: the block's weight, and for each side the stake, its price and the average one."""

_ROUNDING = 1e-12
_STRICT = -1.25 * _ROUNDING  # The lead allowed to an arm that must be shown to trail.
_BARRED = 1000.0  # Taken from the value of an arm that may not be chosen.
_OPTIMISM = 2.0  # Standard errors added to an estimate, to choose the arm to score.
_CAUTION = 0.5  # And taken from it, to choose the leader.
_LEADER_WORTH = 10.0  # Its lower bound must hold for all arms at once, and it serves every rival.
_RIVAL_SHARE = 0.75  # Of the gap between a rival and the leader, which the rival's bets aim at.
_LEADER_SHARE = 0.4
_BOLDNESS = 1.1
_LEAST_NEED = 0.5  # Nats.


class Tickets(Growing):
    """The pending pulls, in a ring: each one's block, and the terms of its bets."""

    asked = told = 0

    def __init__(self) -> None:
        self.blocks = integers(1)
        self.left = integers(1)  # Its arm's open blocks when it was drawn.
        self.given = np.zeros(1)  # And the sum of that arm's known scores.
        self.terms = np.zeros((1, TERMS))

    def is_full(self) -> bool:
        return self.asked - self.told == len(self.blocks)

    def grow(self) -> None:
        """In a ring laid twice end to end, every ticket is in its place."""
        rings: Any = self.blocks, self.left, self.given, self.terms
        self.blocks, self.left, self.given, self.terms = (np.concatenate([r, r]) for r in rings)

    def next(self) -> int:
        """Return the place for the next pull."""
        make_room(self)
        return self.asked % len(self.blocks)


class Search(BaseLearner):
    """Each pull draws one of its arm's open blocks, and bets on the score before it is seen."""

    runner_up = 0

    def __init__(self, board: Board, eps: float, favoured: int, costs: Floats) -> None:
        """`favoured` is the arm that wins ties, or NO_ARM."""
        arms = len(costs)
        self.eps, self.favoured, self.costs = eps, favoured, frozen(costs)
        self.first, self.board = with_arrays(board, frozen), with_arrays(board, np.copy)
        self.wager, self.tickets = Wager(), Tickets()
        self.leads = np.zeros(arms)  # The most by which each arm can lead the leader.
        self.allowed = np.full(arms, eps)  # And the most by which it may.
        self.errors, self.values, self.efforts = np.zeros((3, arms))  # Working space.
        self.pulls, self.words = integers(arms), integers(WORDS)

    def begin(self, rng: np.random.Generator) -> None:
        overwrite(self.board, self.first)
        self.pulls[:] = 0
        clear(self.tickets)
        seed_uniforms(self.words, rng)
        self.judge()

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        board, leader, hopes = self.board, self.best, self.values
        board.errors(self.errors, True)
        own_hope = board.estimates[leader] + _OPTIMISM * self.errors[leader]
        for arm in lanes(len(hopes)):
            is_rival = self.leads[arm] > self.allowed[arm] + _ROUNDING
            self.efforts[arm] = is_rival * self.costs[arm] * self.pulls[arm] * self.pulls[arm]
            hopes[arm] = board.estimates[arm] + _OPTIMISM * self.errors[arm]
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

    def reserve(self, arm: int, count: int) -> int:
        if count != 1:
            raise ValueError("Paired trials must be reserved one at a time.")
        block = self.draw(arm, next_uniform(self.words), next_uniform(self.words))
        self.book(arm, block)
        return block

    def observe(self, arm: int, total: float, count: int) -> None:
        tickets, evidence = self.tickets, self.board.evidence
        place = tickets.told % len(tickets.blocks)
        terms, left = tickets.terms[place], tickets.left[place]
        scores = evidence.drawn[arm] + tickets.given[place]
        for bet in (UPPER, LOWER):
            stake, price, average = terms[1 + 3 * bet], terms[2 + 3 * bet], terms[3 + 3 * bet]
            gain = total if bet == LOWER else 1 - total
            gone = scores if bet == LOWER else evidence.blocks - left - scores
            if stake > 0:
                payoff = stake * (gain - price) / terms[0]
                evidence.settle(bet, arm, payoff, stake, average, gone, left)
        tickets.told += 1
        self.board.learn(arm, tickets.blocks[place], total)
        self.judge()

    def leader(self) -> int:
        return self.best if self.board.evidence.scored[self.best] else NO_ARM

    def arm_is_out(self, arm: int) -> bool:
        """Tell whether this arm cannot be the best, by the evidence so far."""
        return self.leads[arm] < 0

    def is_neglected(self, leader: int) -> bool:
        """Tell whether the leader has had less than its share of the effort spent on its rivals."""
        own, others = self.costs[leader] * self.pulls[leader] * self.pulls[leader], 0.0
        for effort in self.efforts:
            others += effort
        return own <= _LEADER_WORTH * others

    def judge(self) -> None:
        """Choose the leader, and certify it if no arm can lead it by more than is allowed."""
        board, values = self.board, self.values
        board.errors(self.errors, False)
        for arm in lanes(len(values)):
            values[arm] = board.estimates[arm] - _CAUTION * self.errors[arm]
            values[arm] -= _BARRED * (board.evidence.scored[arm] == 0)
        if self.favoured != NO_ARM:
            values[self.favoured] += _BARRED * 2 if self.passes() else (self.eps + _ROUNDING) / 2
        leader = max(_best(values), 0)
        if self.favoured != NO_ARM:
            self.allowed[self.favoured] = self.eps if leader == self.favoured else _STRICT
        board.evidence.leads(leader, self.leads)
        self.leads[leader] = 0
        for arm in lanes(len(values)):
            is_beaten = self.leads[arm] <= self.allowed[arm] + _ROUNDING
            values[arm] = board.estimates[arm] - _BARRED * is_beaten
        self.best, self.runner_up = leader, _best(values)
        self.ending = leader if self.runner_up == NO_ARM else RUNNING

    def passes(self) -> bool:
        """Tell whether no arm can lead the favoured one by more than eps."""
        self.board.evidence.leads(self.favoured, self.leads)
        self.leads[self.favoured] = 0
        return self.leads[_best(self.leads)] <= self.eps + _ROUNDING

    def draw(self, arm: int, for_level: float, for_block: float) -> int:
        """Write the terms of the next ticket, and return the block that these uniforms draw."""
        board, wager = self.board, self.wager
        if board.evidence.scored[arm] == 0:
            board.model.introduce(arm, board.evidence.scored)
        for level in range(LEVELS):
            wager.shares[level] = board.pool.counts[level, arm] / board.left[arm]
            wager.gains[LOWER, level] = board.model.predict(arm, level)
            wager.gains[UPPER, level] = 1 - wager.gains[LOWER, level]
        dispersion = board.model.dispersion()
        variance = dispersion * wager.weigh(arm == self.best)
        level = wager.draw_level(for_level)
        place = self.tickets.next()
        terms = self.tickets.terms[place]
        terms[0] = wager.weights[level]
        for bet in (UPPER, LOWER):
            terms[1 + 3 * bet] = wager.stake(
                bet, self.gap(bet, arm, variance), variance, dispersion
            )
            terms[2 + 3 * bet] = wager.prices[bet, level]
            terms[3 + 3 * bet] = wager.average(wager.prices[bet])
        return board.pool.find(arm, level, int(for_block * board.pool.counts[level, arm]))

    def gap(self, bet: int, arm: int, variance: float) -> float:
        """Return how far the open blocks' average is thought to lie from the one to rule out."""
        board, evidence = self.board, self.board.evidence
        leader, left, other = self.best, board.left[arm], max(self.runner_up, 0)
        nats, eps = evidence.threshold, self.allowed[arm if bet == UPPER else other]
        if bet == UPPER:
            lead = board.estimates[leader] + eps - board.estimates[arm]
            proven = evidence.assured(leader) + eps - board.estimates[arm]
            lead = max(_RIVAL_SHARE * lead, proven)
            nats = min(max(evidence.lacking(arm, board.estimates[arm] + lead), _LEAST_NEED), nats)
        else:
            lead = _LEADER_SHARE * (board.estimates[arm] + eps - board.estimates[other])
            lead = max(lead, board.estimates[arm] + eps - evidence.upper(other, nats))
            nats = evidence.idle - evidence.seed_money
        return max(lead * evidence.blocks / left, _BOLDNESS * bold_gap(nats, variance, left))

    def book(self, arm: int, block: int) -> None:
        """Make a cell pending, under the terms of the next ticket."""
        tickets, board, place = self.tickets, self.board, self.tickets.next()
        tickets.blocks[place], tickets.left[place] = block, board.left[arm]
        tickets.given[place] = board.evidence.given[arm]
        board.pool.close(arm, block)
        board.left[arm] -= 1
        self.pulls[arm] += 1
        tickets.asked += 1


@allocating
def _best(values: Floats) -> int:
    """Return the first arm with the largest value, unless all are barred."""
    arm = int(values.argmax())
    return arm if values[arm] > -_BARRED / 2 else NO_ARM


def offer(search: Search, arm: int) -> tuple[int, list[float]]:
    """Return the block and the terms that `reserve` would take for this arm. Reserve nothing."""
    words = search.words.copy()
    block = search.draw(arm, next_uniform(words), next_uniform(words))
    return int(block), search.tickets.terms[search.tickets.next()].tolist()


def replay(search: Search, arm: int, block: int, terms: Sequence[float]) -> None:
    """Reserve a cell under logged terms, or with no bet if it was not drawn by `offer`.

    The terms must be those it was drawn under, even if a correction has since changed the model.
    """
    next_uniform(search.words), next_uniform(search.words)
    if search.board.evidence.scored[arm] == 0:
        search.board.model.introduce(arm, search.board.evidence.scored)
    place = search.tickets.next()
    search.tickets.terms[place] = terms or 0.0
    search.book(arm, block)


def add_known(search: Search, arms: Ints, blocks: Ints, scores: Floats) -> None:
    """Take in open cells whose scores are in hand, at any time."""
    take_known(search.board, arms, blocks, scores)
    search.judge()


def standings(search: Search) -> Floats:
    """Return a line per arm: its estimate and an interval. All hold at once, but for delta."""
    evidence, arms = search.board.evidence, range(len(search.leads))
    nats = evidence.threshold + math.log(2 * len(arms))
    ends = np.sort([(evidence.lower(arm, nats), evidence.upper(arm, nats)) for arm in arms])
    return np.column_stack([np.clip(search.board.estimates, *ends.T), ends])
