"""Successive elimination: Even-Dar, Mannor & Mansour, JMLR 2006."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools
from argbest.core.problem import Problem
from argbest.inference.arm_stats import ArmStats
from argbest.jit import Record, jitable, record
from argbest.learners.elimination import ActiveSet
from argbest.learners.independent.preparing import NOISES, all_good, any_arm
from argbest.learners.protocol import ANY_ASSUMPTION, RUNNING, Prepared, Recipe

_STATE = record(int, "wait verdict")


@jitable
class SuccessiveElimination(NamedTuple):
    """Pull the survivors in turn, and drop each whose interval falls below the leader's."""

    sd: float
    eps: float
    delta: float
    stats: ArmStats
    active: ActiveSet
    dropped: Bools
    state: Record

    def begin(self, rng: np.random.Generator) -> None:
        self.stats.clear()
        self.active.clear()
        self.dropped[:] = False
        self.state[0]["wait"], self.state[0]["verdict"] = self.active.size(), RUNNING

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.active.current(), 1

    def reserve(self, arm: int, count: int) -> None:
        if arm == self.active.current():
            self.active.advance()

    def observe(self, arm: int, total: float, count: int) -> None:
        state = self.state[0]
        self.stats.add(arm, total, count)
        if not self.dropped[arm]:
            state["wait"] -= 1
            if state["wait"] == 0:
                self.end_round()

    def verdict(self) -> int:
        return self.state[0]["verdict"]

    def leader(self) -> int:
        best = -1
        for place in range(self.active.size()):
            arm = self.active.members[place]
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
        state = self.state[0]
        leader, size, widest = self.leader(), 0, 0.0
        reach = self.radius(leader)
        for place in range(self.active.size()):
            arm = self.active.members[place]
            width = reach + self.radius(arm)
            if arm != leader and self.stats.means[leader] - self.stats.means[arm] >= width:
                self.dropped[arm] = True
            else:
                self.active.members[size] = arm
                size += 1
                widest = max(widest, width)
        if size == 1 or widest <= self.eps:
            state["verdict"] = leader
        state["wait"] = size
        self.active.resize(size)
        self.active.turn_to(self.active.turn() % size)


def prepare(problem: Problem) -> Prepared:
    """Stop at one survivor, or when the intervals are so narrow that the leader is good."""
    arms, length = len(problem.arms), problem.scale.length
    if all_good(problem):
        return any_arm(arms)
    learner = SuccessiveElimination(
        length(problem.noise.spread or 0.0),
        length(problem.eps),
        problem.delta,
        ArmStats.start(arms),
        ActiveSet.start(arms),
        np.zeros(arms, dtype=np.bool_),
        np.zeros(1, _STATE),
    )
    return Prepared(learner, "proven")


RECIPE = Recipe(
    "Even-Dar, Mannor & Mansour's successive elimination",
    prepare,
    ANY_ASSUMPTION,
    NOISES,
    any_sampling=True,
    paired=("bounded",),  # A stated sd leaves out the blocks' own effects.
)
