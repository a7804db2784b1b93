"""KL-LUCB: Kaufmann & Kalyanakrishnan, COLT 2013."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.problem import Problem
from argbest.inference.arm_stats import ArmStats
from argbest.jit import Record, clear, jitable, record
from argbest.learners.independent.chernoff import heuristic_threshold
from argbest.learners.independent.preparing import NOISES, all_good, any_arm, read_threshold
from argbest.learners.protocol import ANY_ASSUMPTION, RUNNING, Prepared, Recipe
from argbest.solvers.transport import divergence

_STATE = record(int, "asked told unseen leader rival verdict")


@jitable
def upper_bound(bounded: bool, mean: float, level: float) -> float:
    """Return the largest mean within this divergence of the one measured, never too low."""
    if not bounded:
        return mean + math.sqrt(2 * level)
    if mean >= 1.0:
        return 1.0
    # Newton's method from above, on a convex function. It starts from the lesser of two bounds.
    point = min(mean + math.sqrt(level / 2), 1 - (1 - mean) * math.exp(-level / (1 - mean) - 1))
    for _ in range(50):
        if not mean < point < 1.0:
            break
        step = (divergence(True, mean, point) - level) * point * (1 - point) / (point - mean)
        if step <= 1e-7 * min(point - mean, 1 - point):
            break
        point -= step
    return point


@jitable
class KlLucb(NamedTuple):
    """Each stage pulls the best mean so far, and the other arm with the highest upper bound."""

    bounded: bool
    heuristic: bool
    eps: float
    delta: float
    stats: ArmStats
    state: Record

    def begin(self, rng: np.random.Generator) -> None:
        state = self.state[0]
        self.stats.clear()
        clear(self.state)
        state["unseen"], state["verdict"] = len(self.stats.counts), RUNNING

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        state = self.state[0]
        arms, asked = len(self.stats.counts), state["asked"]
        if state["unseen"] > 0:
            return asked % arms, 1
        return (self.state[0]["rival"] if (asked - arms) % 2 else self.state[0]["leader"]), 1

    def reserve(self, arm: int, count: int) -> None:
        self.state[0]["asked"] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        state = self.state[0]
        new = self.stats.counts[arm] == 0
        self.stats.add(arm, total, count)
        state["told"] += count
        if new:
            state["unseen"] -= 1
        whole_stage = (state["told"] - len(self.stats.counts)) % 2 == 0
        if state["unseen"] == 0 and (new or whole_stage):
            self.end_stage()

    def verdict(self) -> int:
        return self.state[0]["verdict"]

    def leader(self) -> int:
        return self.stats.best()

    def end_stage(self) -> None:
        state = self.state[0]
        means, counts, leader = self.stats.means, self.stats.counts, self.stats.best()
        rate, top = self.rate(), -math.inf
        for arm in range(len(counts)):
            level = rate / counts[arm]
            if arm == leader or (top > means[arm] and self.within(level, means[arm], top)):
                continue
            bound = upper_bound(self.bounded, means[arm], level)
            if bound > top:
                state["rival"], top = arm, bound
        state["leader"] = leader
        mirror = 1.0 if self.bounded else 0.0
        low = mirror - upper_bound(self.bounded, mirror - means[leader], rate / counts[leader])
        if top - low < self.eps:
            state["verdict"] = leader

    def within(self, level: float, mean: float, top: float) -> bool:
        """Tell, without solving for it, whether an arm's upper bound is at most `top`."""
        return divergence(self.bounded, mean, top) >= level

    def rate(self) -> float:
        """Return the exploration rate, with the usual constants 405.5 and 1.1."""
        state = self.state[0]
        counts = self.stats.counts
        if self.heuristic:
            return heuristic_threshold(state["told"], self.delta)
        stage = (state["told"] - len(counts)) // 2 + 1
        for arm in range(len(counts)):
            stage = max(stage, counts[arm])  # Larger only if others choose the pulls.
        base = math.log(405.5 * len(counts) / self.delta) + 1.1 * math.log(stage)
        return base + math.log(base)


def prepare(problem: Problem, *, threshold: str = "proven") -> Prepared:
    """With `threshold=heuristic`, use the rate ln((ln t + 1) / delta), which no proof covers."""
    heuristic, arms = read_threshold(threshold) == "heuristic", len(problem.arms)
    if all_good(problem):
        return any_arm(arms)
    bounded, eps = problem.noise.bounds is not None, problem.scale.length(problem.eps)
    state = np.zeros(1, _STATE)
    learner = KlLucb(bounded, heuristic, eps, problem.delta, ArmStats.start(arms), state)
    return Prepared(learner, "none" if heuristic else "proven")


RECIPE = Recipe(
    "Kaufmann & Kalyanakrishnan's KL-LUCB",
    prepare,
    ANY_ASSUMPTION,
    NOISES,
    any_sampling=True,
    paired=("bounded",),  # A stated sd leaves out the blocks' own effects.
)
