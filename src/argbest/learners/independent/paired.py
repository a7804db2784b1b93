"""The race on paired trials: one round per block, with bets on the differences within it."""

import math

import numpy as np

from argbest.core.problem import Problem
from argbest.inference.arm_stats import ArmStats
from argbest.inference.bets import BOUNDED, HEAVY, TINY, likely_edge, unbounded_bet
from argbest.jit import clear, integers
from argbest.learners.base import BaseLearner
from argbest.learners.elimination import Results
from argbest.learners.independent.standings import Standings
from argbest.learners.protocol import EXHAUSTED, NO_ARM, RUNNING

_OPPOSED_VARIANCE = 4.0  # Of the difference of two rewards of variance 1, however they are linked.


class PairedRace(BaseLearner):
    """Round k waits for block k from every active arm; its stakes rest on earlier blocks alone.

    So the verdict depends on the rewards, and never on the order in which they arrive. An arm
    that returns to the active set first catches up on the blocks that it missed.
    """

    rounds = missing = 0
    level = 0  # The fewest blocks that an active arm has been asked for.

    def __init__(self, problem: Problem, kind: int, *, closed: bool) -> None:
        """`closed` says that only the average over these very blocks matters."""
        arms, eps = len(problem.arms), problem.scale.length(problem.eps)
        self.kind, self.closed, self.blocks = kind, closed, len(problem.blocks or ())
        self.standings = Standings(arms, eps, problem.delta, worth=1.0)
        self.behind = ArmStats(arms)  # Of each arm's reward less the leader's.
        self.rewards = Results(arms)  # A new leader is compared on them all.
        self.asked = integers(arms)

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.standings.begin()
        self.missing = len(self.asked)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        if self.level >= self.blocks:
            return NO_ARM, 0
        return self.standings.active.current(), 1

    def reserve(self, arm: int, count: int) -> None:
        self.asked[arm] += count
        self.point()

    def observe(self, arm: int, total: float, count: int) -> None:
        if count != 1:
            raise ValueError("Paired trials must be observed one at a time.")
        block = self.rewards.counts[arm]
        if block < self.blocks:
            self.rewards.add(arm, total)
            if block == self.rounds and self.standings.holds(arm):
                self.missing -= 1
        while self.missing == 0 and self.ending == RUNNING:
            self.end_round()

    def leader(self) -> int:
        return self.standings.leader if self.rounds else NO_ARM

    def arm_is_out(self, arm: int) -> bool:
        """Tell whether the evidence has ruled this arm out as the best, whichever arm leads."""
        return self.standings.is_out(arm)

    def point(self) -> None:
        """Move on to the next active arm among those asked for least."""
        active = self.standings.active
        while self.asked[active.current()] > self.level:
            active.advance()
            if active.turn == 0:
                self.level += 1

    def end_round(self) -> None:
        standings, block, former = self.standings, self.rounds, self.standings.leader
        active = standings.active
        if block > 0:
            self.estimate(block)
            for arm in active.arms():
                if arm != former:
                    self.settle(arm, block)
        self.rounds = block + 1
        self.estimate(block + 1)
        standings.update(block == 0)
        if standings.leader != former:
            clear(self.behind)
            step = standings.means[standings.leader]
            for arm in range(len(self.asked)):
                standings.means[arm] -= step
        if active.size == 1:
            self.ending = standings.leader
        elif block + 1 == self.blocks:
            self.ending = standings.leader if self.closed else EXHAUSTED
        active.turn = 0
        self.level = self.blocks
        for arm in active.arms():
            self.level = min(self.level, self.asked[arm])
            self.missing += 1 if self.rewards.counts[arm] <= block + 1 else 0
        self.point()

    def estimate(self, blocks: int) -> None:
        """Compare the active arms with their leader on the first so many blocks."""
        standings, behind, leader = self.standings, self.behind, self.standings.leader
        active = standings.active
        for arm in active.arms():
            if arm != leader:
                for block in range(behind.counts[arm], blocks):
                    behind.add(arm, self.rewards.at(arm, block) - self.rewards.at(leader, block), 1)
        for arm in active.arms():
            standings.means[arm] = behind.means[arm]
            standings.mean_vars[arm] = self.variance(arm, blocks) / blocks

    def variance(self, arm: int, blocks: int) -> float:
        """Estimate the variance of an arm's difference from the leader."""
        behind = self.behind
        if self.kind == BOUNDED:
            lean, usual = 4.0, behind.bounded_variance()
        else:
            lean, usual = 16.0 / (blocks * blocks), behind.pooled / max(behind.freedom, 1.0)
        return (behind.squares[arm] + lean * usual) / (blocks - 1 + lean) + TINY

    def settle(self, arm: int, block: int) -> None:
        """Pay out the bet that the leader beats this arm on this block."""
        standings, leader, eps = self.standings, self.standings.leader, self.standings.eps
        if block == 1 and self.kind != BOUNDED:  # One block says nothing of the variance.
            return
        past, mean_var = -standings.means[arm], standings.mean_vars[arm]
        variance = mean_var * block
        luck = standings.luck * math.sqrt(mean_var / 2)
        edge = likely_edge(past - luck, mean_var, variance, eps)
        lead = self.rewards.at(leader, block) - self.rewards.at(arm, block)
        if self.kind == BOUNDED:
            gain, credit = self.bounded_bet(arm, block, edge, lead)
        else:
            variance = _OPPOSED_VARIANCE if self.kind == HEAVY else variance
            edge = max(edge, self.pace(arm, block, variance) * variance)
            gain, credit = unbounded_bet(self.kind, edge, variance, lead, eps)
        standings.bettors.record(arm, leader, gain, credit)

    def bounded_bet(self, arm: int, block: int, edge: float, lead: float) -> tuple[float, float]:
        """Blocks are not put back, so the lead so far shifts the lead to expect of those left.

        Over a population it does not, so then the shift counts only against the leader.
        """
        standings, blocks = self.standings, self.blocks
        owed, stretch = standings.means[arm] * block / (blocks - block), blocks / (blocks - block)
        if not self.closed:
            owed, stretch = max(owed, 0.0), 1.0
        edge, reach = edge * stretch, max(1.0 + owed, 0.01)
        variance = standings.mean_vars[arm] * block + edge * edge
        risk = reach * max(edge / variance, self.pace(arm, block, variance))
        stake = min(risk, 1 - 1 / (2 + risk * risk), 0.99) / reach
        return math.log1p(stake * (lead - owed)), stake * standings.eps * stretch

    def pace(self, arm: int, block: int, variance: float) -> float:
        """Return a stake bold enough to have a chance of beating this arm in the blocks left."""
        bettors, left = self.standings.bettors, self.blocks - block
        need = bettors.need(arm, self.standings.leader)
        return math.sqrt(1.5 * min(need, bettors.threshold) / (left * variance))
