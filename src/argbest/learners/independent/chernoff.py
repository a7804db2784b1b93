"""Chernoff's stopping rule: stop once making the leader bad would cost too much divergence."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import unknown
from argbest.inference.arm_stats import ArmStats
from argbest.jit import argmin, integers, jitable
from argbest.learners.base import BaseLearner
from argbest.learners.fixed.shortlist import all_good, any_arm
from argbest.learners.protocol import Guarantee, Prepared
from argbest.solvers.transport import moves

_THRESHOLDS = ("proven", "kaufmann-koolen", "heuristic")


@jitable
def heuristic_threshold(pulls: int, delta: float) -> float:
    """Return ln((ln t + 1) / delta), which is common in experiments and has no proof."""
    return math.log((math.log(pulls) + 1) / delta)


class Chernoff(BaseLearner, ABC):
    """A subclass adds the sampling rule. The proven threshold holds for any."""

    pulls_asked = told = seen = 0

    def __init__(self, problem: Problem, threshold: str) -> None:
        arms, self.bounded = len(problem.arms), problem.noise.bounds is not None
        self.eps, self.delta = problem.scale.length(problem.eps), problem.delta
        self.heuristic = threshold == "heuristic"
        self.constant = 0.0  # Of Kaufmann and Koolen's threshold, if that is used.
        if threshold == "kaufmann-koolen":
            self.constant = _mixture_constant(self.bounded, math.log((arms - 1) / self.delta))
        self.stats = ArmStats(arms)
        self.asked = integers(arms)

    @abstractmethod
    def choose(self, rng: np.random.Generator) -> int:
        """Return the arm to pull next, once every arm has a result."""

    def note(self, arm: int, count: int) -> None:
        """Take in that these pulls are about to be reserved."""

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.choose(rng) if self.all_seen() else argmin(self.asked), 1

    def reserve(self, arm: int, count: int) -> None:
        if self.all_seen():
            self.note(arm, count)
        self.asked[arm] += count
        self.pulls_asked += count

    def observe(self, arm: int, total: float, count: int) -> None:
        if self.stats.counts[arm] == 0:
            self.seen += 1
        self.stats.add(arm, total, count)
        self.told += count
        leader = self.best = self.stats.best()
        if not self.all_seen():
            return
        for rival in range(len(self.asked)):
            if rival != leader:
                pulls, rival_pulls = self.stats.counts[leader], self.stats.counts[rival]
                if not self.cost(rival, pulls, rival_pulls) > self.threshold(pulls, rival_pulls):
                    return
        self.ending = leader

    def all_seen(self) -> bool:
        return self.seen == len(self.asked)

    def cost(self, rival: int, pulls: int, rival_pulls: int) -> float:
        """Return the log-likelihood ratio against the rival being eps above the leader."""
        high, low = self.stats.means[self.best], self.stats.means[rival]
        own, other = moves(self.bounded, high, low, rival_pulls / pulls, self.eps)
        return pulls * own + rival_pulls * other

    def threshold(self, pulls: int, rival_pulls: int) -> float:
        told, rivals = self.told, len(self.asked) - 1
        if self.heuristic:
            return heuristic_threshold(told, self.delta)
        if self.bounded:
            plain = math.log(2.0 * told * rivals / self.delta)
            if self.constant > 0:
                return max(plain, self.constant + 6 * math.log(1 + math.log(told / 2)))
            return plain
        if self.constant > 0:
            return self.constant + 2 * math.log((4 + math.log(pulls)) * (4 + math.log(rival_pulls)))
        mixing = math.sqrt((pulls + 1.0) * (rival_pulls + 1.0))
        return (1 + 1 / min(pulls, rival_pulls)) * math.log(mixing * rivals / self.delta)


def read_threshold(threshold: Any, names: tuple[str, ...]) -> str:
    """Read the option `threshold`."""
    if (name := str(threshold).strip().lower()) not in names:
        raise unknown("threshold", name, names)
    return name


def prepare_chernoff(
    kind: type[Chernoff], problem: Problem, threshold: str, *more: Any
) -> Prepared:
    """`threshold` is proven, kaufmann-koolen, or heuristic, which no proof covers."""
    threshold = read_threshold(threshold, _THRESHOLDS)
    if all_good(problem):
        return any_arm(len(problem.arms))
    guarantee: Guarantee = "none" if threshold == "heuristic" else "proven"
    return Prepared(kind(problem, threshold, *more), guarantee)


def _mixture_constant(bounded: bool, risk: float) -> float:
    """Return the part of Kaufmann and Koolen's threshold (JMLR 2021) that is fixed in time."""
    from scipy.special import lambertw, zeta

    if bounded:
        inverse = -lambertw(-math.exp(-1 - risk / 2), -1).real  # Of u - ln u, at 1 + risk / 2.
        level, ratios = (inverse + math.log(2 * zeta(2))) / 2, np.linspace(1.001, 1.5, 500)
        return 4 * float(np.min(ratios * (level - np.log(np.log(ratios)))))
    k = np.linspace(0.501, 0.999, 499)
    loss = 2 * k - 2 * k * np.log(4 * k) + np.log(zeta(2 * k)) - np.log1p(-k) / 2
    return float(np.min((risk + 2 * loss) / k))
