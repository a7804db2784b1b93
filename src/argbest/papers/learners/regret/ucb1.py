"""UCB1 (Auer, Cesa-Bianchi & Fischer, 2002), with its bonus scaled to the noise."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.jit import Record, argmin, clear, jitable, record
from argbest.learners.protocol import ANY_ASSUMPTION, KNOWN_SIZE, RUNNING, Prepared, Recipe
from argbest.papers.learners.regret.pull_counts import PullCounts

_STATE = record(int, "pulls seen top until")
_BOUNDS = record(float, "root rival")
_STREAK = 64


@jitable
class Ucb1(NamedTuple):
    """Pulls the arm with the largest mean + sd sqrt(8 ln t / n). Pending pulls count in n and t.

    One arm mostly wins many times running. So a scan also bounds its rivals' indices for the next
    few pulls, and while it stays above that bound the scan is skipped. No choice changes.
    """

    sd: float
    stats: PullCounts
    means: Floats
    widths: Floats  # sd sqrt(8 / n).
    state: Record
    streak: Record  # From the last scan: sqrt(ln t), and the bound on the rivals.

    def begin(self, rng: np.random.Generator) -> None:
        self.stats.clear()
        clear(self.state)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        streak = self.streak[0]
        state = self.state[0]
        if state["seen"] < len(self.means):
            return argmin(self.stats.asked), 1
        best, pulls = state["top"], state["pulls"]
        index = self.means[best] + streak["root"] * self.widths[best]
        if pulls < state["until"] and index > streak["rival"]:
            return best, 1
        return self.scan(pulls), 1

    def scan(self, pulls: int) -> int:
        streak = self.streak[0]
        state = self.state[0]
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
        state["top"], state["until"] = best, pulls + _STREAK
        streak["root"], streak["rival"] = root, rival
        return best

    def reserve(self, arm: int, count: int) -> None:
        state = self.state[0]
        if arm != state["top"]:
            state["until"] = 0
        self.stats.asked[arm] += count
        state["pulls"] += count
        self.widths[arm] = self.sd * math.sqrt(8 / self.stats.asked[arm])

    def observe(self, arm: int, total: float, count: int) -> None:
        state = self.state[0]
        if arm != state["top"]:
            state["until"] = 0
        if self.stats.told[arm] == 0:
            state["seen"] += 1
        self.stats.add(arm, total, count)
        self.means[arm] = self.stats.sums[arm] / self.stats.told[arm]

    def verdict(self) -> int:
        return RUNNING

    def leader(self) -> int:
        return self.stats.most_told()


def prepare(problem: Problem) -> Prepared:
    """Set up UCB1. For rewards in [0, 1] its bonus is the usual sqrt(2 ln t / n)."""
    arms, sd = len(problem.arms), problem.scale.length(problem.noise.spread or 0.0)
    state = np.zeros(arms), np.zeros(arms), np.zeros(1, _STATE), np.zeros(1, _BOUNDS)
    return Prepared(Ucb1(sd, PullCounts.start(arms), *state), "none")


def regret_bound(arms: int, sd: float, span: float, horizon: int) -> float:
    """Return a bound on expected regret, one pull at a time, when no gap is above `span`."""
    logarithmic = 32 * sd**2 * (arms - 1) * math.log(horizon)
    return 2 * math.sqrt(logarithmic * horizon) + (arms - 1) * span * (1 + math.pi**2 / 3)


RECIPE = Recipe("UCB1, a baseline for regret", prepare, ANY_ASSUMPTION, KNOWN_SIZE, stops=False)
