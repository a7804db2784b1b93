"""UCB1 (Auer, Cesa-Bianchi & Fischer, 2002), with its bonus scaled to the noise."""

import math

import numpy as np

from argbest.core.problem import Problem
from argbest.jit import argmin
from argbest.learners.protocol import ANY_ASSUMPTION, KNOWN_SIZE, Prepared, Recipe
from argbest.papers.learners.regret.index_policy import IndexPolicy

_STREAK = 64


class Ucb1(IndexPolicy):
    """Pulls the arm with the largest mean + sd sqrt(8 ln t / n). Pending pulls count in n and t.

    One arm mostly wins many times running. So a scan also bounds its rivals' indices for the next
    few pulls, and while it stays above that bound the scan is skipped. No choice changes.
    """

    pulls = seen = top = until = 0
    root = rival = 0.0  # From the last scan: sqrt(ln t), and the bound on the rivals.

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.means = np.zeros(len(problem.arms))
        self.widths = np.zeros(len(problem.arms))  # sd sqrt(8 / n).

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        if self.seen < len(self.means):
            return argmin(self.asked), 1
        best, pulls = self.top, self.pulls
        index = self.means[best] + self.root * self.widths[best]
        if pulls < self.until and index > self.rival:
            return best, 1
        return self.scan(pulls), 1

    def scan(self, pulls: int) -> int:
        root = math.sqrt(math.log(pulls))
        best, top = 0, -math.inf
        for arm in range(len(self.means)):
            index = self.means[arm] + root * self.widths[arm]
            if index > top:
                best, top = arm, index
        later, rival = root + _STREAK / (2 * pulls * max(root, 1e-9)), -math.inf  # By concavity.
        for arm in range(len(self.means)):
            if arm != best:
                rival = max(rival, self.means[arm] + later * self.widths[arm])
        self.top, self.until = best, pulls + _STREAK
        self.root, self.rival = root, rival
        return best

    def reserve(self, arm: int, count: int) -> None:
        if arm != self.top:
            self.until = 0
        asked = self.asked[arm] = self.asked[arm] + count
        self.pulls += count
        self.widths[arm] = self.sd * math.sqrt(8 / asked)

    def observe(self, arm: int, total: float, count: int) -> None:
        if arm != self.top:
            self.until = 0
        told, total = self.told[arm] + count, self.sums[arm] + total
        if told == count:
            self.seen += 1
        self.told[arm], self.sums[arm], self.means[arm] = told, total, total / told


def prepare(problem: Problem) -> Prepared:
    """Set up UCB1. For rewards in [0, 1] its bonus is the usual sqrt(2 ln t / n)."""
    return Prepared(Ucb1(problem), "none")


def regret_bound(arms: int, sd: float, span: float, horizon: int) -> float:
    """Return a bound on expected regret, one pull at a time, when no gap is above `span`."""
    logarithmic = 32 * sd**2 * (arms - 1) * math.log(horizon)
    return 2 * math.sqrt(logarithmic * horizon) + (arms - 1) * span * (1 + math.pi**2 / 3)


RECIPE = Recipe("UCB1, a baseline for regret", prepare, ANY_ASSUMPTION, KNOWN_SIZE, stops=False)
