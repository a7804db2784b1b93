"""The race on paired trials: one round per block, with bets on the differences within it."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.inference.arm_stats import ArmStats
from argbest.inference.bets import BOUNDED, HEAVY, TINY, likely_edge, unbounded_bet
from argbest.jit import Record, clear, jitable, record
from argbest.learners.independent.standings import Standings
from argbest.learners.protocol import EXHAUSTED, NO_ARM, RUNNING

_STATE = record(int, "round missing level verdict")
_OPPOSED_VARIANCE = 4.0  # Of the difference of two rewards of variance 1, however they are linked.


@jitable
class PairedRace(NamedTuple):
    """Round k waits for block k from every active arm; its stakes rest on earlier blocks alone.

    So the verdict depends on the rewards, and never on the order in which they arrive. An arm
    that returns to the active set first catches up on the blocks that it missed.
    """

    kind: int
    closed: bool  # Whether only the average over these very blocks matters.
    standings: Standings
    behind: ArmStats  # Of each arm's reward less the leader's.
    rewards: Floats  # Arms by blocks, in the order met. A new leader is compared on them all.
    asked: Ints
    told: Ints
    state: Record

    @classmethod
    def start(
        cls, arms: int, blocks: int, kind: int, eps: float, delta: float, *, closed: bool
    ) -> "PairedRace":
        """Set up for two arms or more, with eps in the learners' units."""
        (asked, told), state = np.zeros((2, arms), dtype=np.int64), np.zeros(1, _STATE)
        standings, rewards = Standings.start(arms, eps, delta, worth=1.0), np.zeros((arms, blocks))
        return cls(kind, closed, standings, ArmStats.start(arms), rewards, asked, told, state)

    def begin(self, rng: np.random.Generator) -> None:
        state = self.state[0]
        self.standings.clear()
        self.behind.clear()
        self.asked[:] = 0
        self.told[:] = 0
        clear(self.state)
        state["missing"], state["verdict"] = len(self.told), RUNNING

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        if self.state[0]["level"] >= self.rewards.shape[1]:
            return NO_ARM, 0
        return self.standings.active.current(), 1

    def reserve(self, arm: int, count: int) -> None:
        self.asked[arm] += count
        self.point()

    def observe(self, arm: int, total: float, count: int) -> None:
        state = self.state[0]
        if count != 1:
            raise ValueError("Paired trials must be observed one at a time.")
        block = self.told[arm]
        if block < self.rewards.shape[1]:
            self.rewards[arm, block] = total
            self.told[arm] += 1
            if block == state["round"] and self.standings.holds(arm):
                state["missing"] -= 1
        while state["missing"] == 0 and state["verdict"] == RUNNING:
            self.end_round()

    def verdict(self) -> int:
        return self.state[0]["verdict"]

    def leader(self) -> int:
        return self.standings.leader() if self.state[0]["round"] else NO_ARM

    def arm_is_out(self, arm: int) -> bool:
        """Tell whether the evidence has ruled this arm out as the best, whichever arm leads."""
        return self.standings.is_out(arm)

    def point(self) -> None:
        """Move on to the next active arm among those asked for least."""
        state, active = self.state[0], self.standings.active
        while self.asked[active.current()] > state["level"]:
            active.advance()
            if active.turn() == 0:
                state["level"] += 1

    def end_round(self) -> None:
        state = self.state[0]
        standings, block, former = self.standings, state["round"], self.standings.leader()
        active = standings.active
        if block > 0:
            self.estimate(block)
            for place in range(active.size()):
                if active.members[place] != former:
                    self.settle(active.members[place], block)
        state["round"] = block + 1
        self.estimate(block + 1)
        standings.update(block == 0)
        if standings.leader() != former:
            self.behind.clear()
            step = standings.means[standings.leader()]
            for arm in range(len(self.told)):
                standings.means[arm] -= step
        if active.size() == 1:
            state["verdict"] = standings.leader()
        elif block + 1 == self.rewards.shape[1]:
            state["verdict"] = standings.leader() if self.closed else EXHAUSTED
        active.turn_to(0)
        state["level"] = self.rewards.shape[1]
        for place in range(active.size()):
            arm = active.members[place]
            state["level"] = min(state["level"], self.asked[arm])
            state["missing"] += 1 if self.told[arm] <= block + 1 else 0
        self.point()

    def estimate(self, blocks: int) -> None:
        """Compare the active arms with their leader on the first so many blocks."""
        standings, behind, leader = self.standings, self.behind, self.standings.leader()
        active = standings.active
        for place in range(active.size()):
            arm = active.members[place]
            if arm != leader:
                for block in range(behind.counts[arm], blocks):
                    behind.add(arm, self.rewards[arm, block] - self.rewards[leader, block], 1)
        for place in range(active.size()):
            arm = active.members[place]
            standings.means[arm] = behind.means[arm]
            standings.mean_vars[arm] = self.variance(arm, blocks) / blocks

    def variance(self, arm: int, blocks: int) -> float:
        """Estimate the variance of an arm's difference from the leader."""
        behind = self.behind
        if self.kind == BOUNDED:
            lean, usual = 4.0, (behind.pooled[0] + 0.25) / (behind.pooled[1] + 1)
        else:
            lean, usual = 16.0 / (blocks * blocks), behind.pooled[0] / max(behind.pooled[1], 1.0)
        return (behind.squares[arm] + lean * usual) / (blocks - 1 + lean) + TINY

    def settle(self, arm: int, block: int) -> None:
        """Pay out the bet that the leader beats this arm on this block."""
        standings, leader, eps = self.standings, self.standings.leader(), self.standings.eps
        if block == 1 and self.kind != BOUNDED:  # One block says nothing of the variance.
            return
        past, mean_var = -standings.means[arm], standings.mean_vars[arm]
        variance = mean_var * block
        luck = standings.luck[0] * math.sqrt(mean_var / 2)
        edge = likely_edge(past - luck, mean_var, variance, eps)
        lead = self.rewards[leader, block] - self.rewards[arm, block]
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
        standings, blocks = self.standings, self.rewards.shape[1]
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
        bettors, left = self.standings.bettors, self.rewards.shape[1] - block
        need = bettors.need(arm, self.standings.leader())
        return math.sqrt(1.5 * min(need, bettors.threshold) / (left * variance))
