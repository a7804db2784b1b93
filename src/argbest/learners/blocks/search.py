"""A search over a table of scores: on which block to score an arm, and the bets on that score."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from argbest.core.arms import Floats, Ints, frozen
from argbest.jit import Growing, clear, integers, make_room, overwrite
from argbest.jit.objects import with_arrays
from argbest.learners.base import BaseLearner
from argbest.learners.blocks.board import Board, take_known
from argbest.learners.blocks.pool import LEVELS
from argbest.learners.blocks.wager import LOWER, UPPER, Wager
from argbest.learners.draws import WORDS, next_uniform, seed_uniforms
from argbest.learners.linear.algebra import dot
from argbest.learners.protocol import NO_ARM

TERMS = 7
"""A bet's terms: the block's weight, and for each side the stake, its price and the average one."""

ROUNDING = 1e-12
OPTIMISM = 2.0  # Standard errors added to an estimate, to choose the arm to score.
LEADER_WORTH = 10.0  # Its lower bound must hold for all arms at once, and it serves every rival.
RIVAL_SHARE = 0.75  # Of the gap between a rival and the leader, which the rival's bets aim at.
LEADER_SHARE = 0.4
LEAST_NEED = 0.5  # Nats.
_BOLDNESS = 1.1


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


class Search(BaseLearner, ABC):
    """Each pull draws one of its arm's open blocks, and bets on the score before it is seen.

    A subclass chooses the arms, and says when to stop.
    """

    def __init__(self, board: Board, eps: float, costs: Floats) -> None:
        self.eps, self.costs = eps, frozen(costs)
        self.first, self.board = with_arrays(board, frozen), with_arrays(board, np.copy)
        self.wager, self.tickets = Wager(), Tickets()
        self.errors = np.zeros(len(costs))  # Working space.
        self.pulls, self.words = integers(len(costs)), integers(WORDS)

    @abstractmethod
    def judge(self, scored: int) -> None:
        """Update the answer and the verdict after this arm's score. NO_ARM stands for all."""

    @abstractmethod
    def is_ahead(self, arm: int) -> bool:
        """Tell whether it is the arm's lower bound that the answer needs."""

    @abstractmethod
    def aim(self, bet: int, arm: int) -> tuple[float, float]:
        """Return how far the average to rule out is from the estimate, and the nats needed."""

    def begin(self, rng: np.random.Generator) -> None:
        overwrite(self.board, self.first)
        self.pulls[:] = 0
        clear(self.tickets)
        seed_uniforms(self.words, rng)
        self.judge(NO_ARM)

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
        self.judge(arm)

    def leader(self) -> int:
        return self.best if self.board.evidence.scored[self.best] else NO_ARM

    def draw(self, arm: int, for_level: float, for_block: float) -> int:
        """Write the terms of the next ticket, and return the block that these uniforms draw."""
        board, wager, left = self.board, self.wager, self.board.left[arm]
        if board.evidence.scored[arm] == 0:
            board.model.introduce(arm, board.evidence.scored)
        for level in range(LEVELS):
            wager.shares[level] = board.pool.counts[level, arm] / left
            wager.gains[LOWER, level] = board.model.predict(arm, level)
            wager.gains[UPPER, level] = 1 - wager.gains[LOWER, level]
        dispersion = board.model.dispersion()
        variance = dispersion * wager.weigh(self.is_ahead(arm))
        level = wager.draw_level(for_level)
        place = self.tickets.next()
        terms = self.tickets.terms[place]
        terms[0] = wager.weights[level]
        for bet in (UPPER, LOWER):
            lead, nats = self.aim(bet, arm)
            least = math.sqrt(2 * nats * variance / left)  # For a hope of gaining those in time.
            gap = max(lead * board.evidence.blocks / left, _BOLDNESS * least)
            terms[1 + 3 * bet] = wager.stake(bet, gap, variance, dispersion)
            terms[2 + 3 * bet] = wager.prices[bet, level]
            terms[3 + 3 * bet] = dot(wager.shares, wager.prices[bet])
        return board.pool.find(arm, level, int(for_block * board.pool.counts[level, arm]))

    def effort(self, arm: Any) -> Any:
        """Return what makes the arms' shares of the pulls fall with the root of their costs."""
        return self.costs[arm] * self.pulls[arm] * self.pulls[arm]

    def book(self, arm: int, block: int) -> None:
        """Make a cell pending, under the terms of the next ticket."""
        tickets, board, place = self.tickets, self.board, self.tickets.next()
        tickets.blocks[place], tickets.left[place] = block, board.left[arm]
        tickets.given[place] = board.evidence.given[arm]
        board.pool.close(arm, block)
        board.left[arm] -= 1
        self.pulls[arm] += 1
        tickets.asked += 1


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
    search.judge(NO_ARM)


def standings(search: Search) -> Floats:
    """Return a line per arm: its estimate and an interval. All hold at once, but for delta."""
    evidence, arms = search.board.evidence, range(len(search.pulls))
    nats = evidence.threshold + math.log(2 * len(arms))
    ends = np.sort([(evidence.lower(arm, nats), evidence.upper(arm, nats)) for arm in arms])
    return np.column_stack([np.clip(search.board.estimates, *ends.T), ends])
