"""KL-LUCB: Kaufmann & Kalyanakrishnan, COLT 2013."""

import math

import numpy as np

from argbest.core.problem import Problem
from argbest.inference.arm_stats import ArmStats
from argbest.jit import jitable
from argbest.learners.base import BaseLearner
from argbest.learners.fixed.shortlist import all_good, any_arm
from argbest.learners.independent.chernoff import heuristic_threshold, read_threshold
from argbest.learners.protocol import ANY_ASSUMPTION, NOISY_SUB_GAUSSIAN, Prepared, Recipe
from argbest.solvers.transport import divergence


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


class KlLucb(BaseLearner):
    """Each stage pulls the best mean so far, and the other arm with the highest upper bound."""

    asked = told = seen = rival = 0

    def __init__(self, problem: Problem, *, heuristic: bool) -> None:
        self.bounded, self.heuristic = problem.noise.bounds is not None, heuristic
        self.eps, self.delta = problem.scale.length(problem.eps), problem.delta
        self.stats = ArmStats(len(problem.arms))

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        arms, asked = len(self.stats.counts), self.asked
        if self.seen < arms:
            return asked % arms, 1
        return (self.rival if (asked - arms) % 2 else self.best), 1

    def reserve(self, arm: int, count: int) -> None:
        self.asked += count

    def observe(self, arm: int, total: float, count: int) -> None:
        new = self.stats.counts[arm] == 0
        self.stats.add(arm, total, count)
        self.told += count
        self.seen += int(new)
        whole_stage = (self.told - len(self.stats.counts)) % 2 == 0
        if self.seen == len(self.stats.counts) and (new or whole_stage):
            self.end_stage()

    def leader(self) -> int:
        return self.stats.best()

    def end_stage(self) -> None:
        means, counts, leader = self.stats.means, self.stats.counts, self.stats.best()
        rate, top = self.rate(), -math.inf
        for arm in range(len(counts)):
            level = rate / counts[arm]
            if arm == leader or (top > means[arm] and self.within(level, means[arm], top)):
                continue
            bound = upper_bound(self.bounded, means[arm], level)
            if bound > top:
                self.rival, top = arm, bound
        self.best = leader
        mirror = 1.0 if self.bounded else 0.0
        low = mirror - upper_bound(self.bounded, mirror - means[leader], rate / counts[leader])
        if top - low < self.eps:
            self.ending = leader

    def within(self, level: float, mean: float, top: float) -> bool:
        """Tell, without solving for it, whether an arm's upper bound is at most `top`."""
        return divergence(self.bounded, mean, top) >= level

    def rate(self) -> float:
        """Return the exploration rate, with the usual constants 405.5 and 1.1."""
        counts = self.stats.counts
        if self.heuristic:
            return heuristic_threshold(self.told, self.delta)
        stage = (self.told - len(counts)) // 2 + 1
        for arm in range(len(counts)):
            stage = max(stage, counts[arm])  # Larger only if others choose the pulls.
        base = math.log(405.5 * len(counts) / self.delta) + 1.1 * math.log(stage)
        return base + math.log(base)


def prepare(problem: Problem, *, threshold: str = "proven") -> Prepared:
    """With `threshold=heuristic`, use the rate ln((ln t + 1) / delta), which no proof covers."""
    heuristic, arms = (
        read_threshold(threshold, ("proven", "heuristic")) == "heuristic",
        len(problem.arms),
    )
    if all_good(problem):
        return any_arm(arms)
    learner = KlLucb(problem, heuristic=heuristic)
    return Prepared(learner, "none" if heuristic else "proven")


RECIPE = Recipe(
    "Kaufmann & Kalyanakrishnan's KL-LUCB",
    prepare,
    ANY_ASSUMPTION,
    NOISY_SUB_GAUSSIAN,
    any_sampling=True,
    paired=("bounded",),  # A stated sd leaves out the blocks' own effects.
)
