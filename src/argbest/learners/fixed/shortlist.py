"""Draw a shortlist of arms, pull each equally often, and answer the best average."""

import math
from typing import NamedTuple

import numpy as np

from argbest.classes.arms import Bools, Floats, Ints, frozen
from argbest.classes.table import Table
from argbest.errors import InputError
from argbest.exact import rational
from argbest.jit import jitable
from argbest.learners.draws import draw_cumulative
from argbest.learners.protocol import NO_ARM, RUNNING
from argbest.measures.covering import solve_cover
from argbest.problem import Problem

MAX_BUDGET = 2**53
_LISTED, _EACH, _ASKED, _TOLD, _BEST = range(5)


@jitable
class Shortlist(NamedTuple):
    """With no `cumulative` weights to draw from, the list is every arm once."""

    cumulative: Floats
    distinct: bool
    pulls_each: Ints  # Indexed by the length of the list.
    arms: Ints
    drawn: Bools
    counts: Ints
    sums: Floats  # Of the entry being pulled, and of the best entry so far.

    @classmethod
    def start(cls, weights: Floats, pulls_each: list[float], *, distinct: bool) -> "Shortlist":
        """`pulls_each[k]` is for a list of k entries; its last index is the number of draws."""
        draws = len(pulls_each) - 1
        longest = min(draws, int(np.count_nonzero(weights))) if distinct else draws
        if pulls_each[longest] * longest > MAX_BUDGET:
            raise InputError(f"This needs over {MAX_BUDGET:.0e} pulls. Use a larger eps.")
        return cls(
            frozen(np.cumsum(weights)),
            distinct,
            frozen(np.ceil(pulls_each[: longest + 1]).astype(np.int64)),
            np.arange(draws),
            np.zeros(len(weights), dtype=np.bool_),
            np.zeros(5, dtype=np.int64),
            np.zeros(2),
        )

    def budget(self) -> int:
        longest = len(self.pulls_each) - 1
        return int(self.pulls_each[longest]) * longest

    def begin(self, rng: np.random.Generator) -> None:
        listed = len(self.arms)
        if len(self.cumulative):
            self.drawn[:] = False
            listed = 0
            for _ in range(len(self.arms)):
                arm = draw_cumulative(rng, self.cumulative)
                if not (self.distinct and self.drawn[arm]):
                    self.arms[listed] = arm
                    self.drawn[arm] = True
                    listed += 1
        self.counts[:] = 0
        self.counts[_LISTED] = listed
        self.counts[_EACH] = self.pulls_each[listed]
        self.counts[_BEST] = self.arms[0] if self.counts[_EACH] == 0 else NO_ARM
        self.sums[0], self.sums[1] = 0.0, -math.inf

    def arm_at(self, position: int) -> int:
        if position >= self.counts[_LISTED] * self.counts[_EACH]:
            return NO_ARM
        return self.arms[position // self.counts[_EACH]]

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        arm = self.arm_at(self.counts[_ASKED])
        if arm == NO_ARM:
            return NO_ARM, 0
        return arm, self.counts[_EACH] - self.counts[_ASKED] % self.counts[_EACH]

    def reserve(self, arm: int, count: int) -> None:
        if arm == self.arm_at(self.counts[_ASKED]):
            self.counts[_ASKED] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        if arm != self.arm_at(self.counts[_TOLD]):
            return
        self.counts[_TOLD] += count
        self.sums[0] += total
        if self.counts[_TOLD] % self.counts[_EACH] == 0:
            if self.sums[0] > self.sums[1]:
                self.sums[1], self.counts[_BEST] = self.sums[0], arm
            self.sums[0] = 0.0

    def verdict(self) -> int:
        return self.counts[_BEST] if self.arm_at(self.counts[_TOLD]) == NO_ARM else RUNNING

    def leader(self) -> int:
        return self.counts[_BEST]


def covering_draws(problem: Problem) -> tuple[Floats, int]:
    """Return a distribution over arms, and draws enough for an eps/2-good one but for delta/2."""
    if problem.eps == 0 or problem.delta == 0:
        raise InputError("Drawing arms at random needs eps and delta above 0.")
    weights = np.full(len(problem.arms), 1 / len(problem.arms))
    gamma = weights[0]
    if problem.kind == "table" and isinstance(problem.source, Table):
        margin = problem.exact_eps / 2 - 2 * rational(problem.tolerance)
        if margin >= 0:
            cover = solve_cover(problem.table.good(margin, minimize=problem.minimize))
            weights[:] = 0.0
            weights[list(cover.columns)] = list(map(float, cover.columns.values()))
            gamma = float(cover.lower)
    return weights, math.ceil(math.log(2 / problem.delta) / gamma)


def noise_to_eps(problem: Problem) -> float:
    """Return (sd / eps)², where sd is the noise's sub-Gaussian scale."""
    if problem.eps == 0:
        raise InputError("A fixed number of pulls needs an eps above 0.")
    return min((problem.noise.spread or 0.0) / problem.eps, 1e100) ** 2
