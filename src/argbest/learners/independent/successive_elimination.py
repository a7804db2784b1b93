"""Successive elimination: Even-Dar, Mannor & Mansour, JMLR 2006.

Its rule was compared with Ralami1859/Action-Elimination-for-Multi-Armed-Bandits, not the paper,
and has a further 4 inside the logarithm.
"""

import math

import numpy as np

from argbest.core.problem import Problem
from argbest.inference.arm_stats import ArmStats
from argbest.jit import clear, flags
from argbest.learners.base import BaseLearner
from argbest.learners.elimination import ActiveSet
from argbest.learners.fixed.shortlist import all_good, any_arm
from argbest.learners.protocol import ANY_ASSUMPTION, NOISY_SUB_GAUSSIAN, Prepared, Recipe


class SuccessiveElimination(BaseLearner):
    """Pull the survivors in turn, and drop each whose interval falls below the leader's."""

    wait = 0  # The survivors' results until the round ends.

    def __init__(self, problem: Problem) -> None:
        arms, length = len(problem.arms), problem.scale.length
        self.sd = length(problem.noise.spread or 0.0)
        self.eps, self.delta = length(problem.eps), problem.delta
        self.stats = ArmStats(arms)
        self.active = ActiveSet(arms)
        self.dropped = flags(arms)

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.active.begin()
        self.wait = self.active.size

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.active.current(), 1

    def reserve(self, arm: int, count: int) -> None:
        if arm == self.active.current():
            self.active.advance()

    def observe(self, arm: int, total: float, count: int) -> None:
        self.stats.add(arm, total, count)
        if not self.dropped[arm]:
            self.wait -= 1
            if self.wait == 0:
                self.end_round()

    def leader(self) -> int:
        best = -1
        for arm in self.active.arms():
            if self.stats.counts[arm] and (
                best < 0 or self.stats.means[arm] > self.stats.means[best]
            ):
                best = arm
        return best

    def arm_is_out(self, arm: int) -> bool:
        return self.dropped[arm]

    def radius(self, arm: int) -> float:
        """Return 2 sd sqrt(ln(4 K t² / delta) / t), where rewards in [0, 1] have sd 1/2."""
        pulls = float(self.stats.counts[arm])
        if pulls == 0:
            return math.inf
        risk = math.log(4 * len(self.dropped) * pulls * pulls / self.delta)
        return 2 * self.sd * math.sqrt(risk / pulls)

    def end_round(self) -> None:
        leader, size, widest = self.leader(), 0, 0.0
        reach = self.radius(leader)
        for arm in self.active.arms():
            width = reach + self.radius(arm)
            if arm != leader and self.stats.means[leader] - self.stats.means[arm] >= width:
                self.dropped[arm] = True
            else:
                self.active.members[size] = arm
                size += 1
                widest = max(widest, width)
        if size == 1 or widest <= self.eps:
            self.ending = leader
        self.wait = self.active.size = size
        self.active.turn %= size


def prepare(problem: Problem) -> Prepared:
    """Stop at one survivor, or when the intervals are so narrow that the leader is good."""
    if all_good(problem):
        return any_arm(len(problem.arms))
    return Prepared(SuccessiveElimination(problem), "proven")


RECIPE = Recipe(
    "Even-Dar, Mannor & Mansour's successive elimination",
    prepare,
    ANY_ASSUMPTION,
    NOISY_SUB_GAUSSIAN,
    any_sampling=True,
    paired=("bounded",),  # A stated sd leaves out the blocks' own effects.
)
