"""Sticky Track-and-Stop (Degenne & Koolen, NeurIPS 2019), with a table as the set of models.

docs/proofs/table.md has the argument, and says where this differs from their Algorithm 1.
"""

import math

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number, to_float
from argbest.jit import argmax, clear
from argbest.learners.base import Wrapper
from argbest.learners.protocol import NO_ARM, NOISY_SUB_GAUSSIAN, Prepared, Recipe
from argbest.learners.table.ratios import LOG_ZERO
from argbest.learners.table.sieve import Sieve
from argbest.solvers.change_of_measure import row_divergences
from argbest.solvers.games import rough_game

_MOST_WORK = 10**8  # Good cells times all cells: about half a minute of linear programs.
_WIDEST_RANGE = 1e4  # Larger divergences are cut, so that the solver still sees the small ones.
_TIE = 1 - 1e-6


class StickyTrackAndStop(Wrapper):
    """Tracks the optimal weights for one answer, and leaves the verdict to the sieve."""

    pulls = 0

    def __init__(self, problem: Problem, exploration: float) -> None:
        good = problem.good
        self.inner, self.exploration = Sieve(problem, good, 2), exploration
        solved = [_optimal_weights(problem, row, answer) for row, answer in np.argwhere(good)]
        rates, lines = np.full(good.shape, -1.0), np.full(good.shape, -1)
        rates[good], lines[good] = [rate for rate, _ in solved], range(len(solved))
        self.weights = frozen(np.array([weights for _, weights in solved]))
        self.line = frozen(lines)  # Of `weights`, by row and answer, or -1 if the answer is bad.
        is_easiest = rates >= _TIE * rates.max(axis=1, keepdims=True)
        self.oracle_answer = frozen(is_easiest.argmax(axis=1))  # By row, the first such.
        self.behind = np.zeros(good.shape[1])  # Each arm's summed targets, less its pulls.
        self.next_behind = np.zeros(good.shape[1])  # Scratch.

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.inner.begin(rng)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        if self.inner.survivors.size == 0:
            return NO_ARM, 0
        self.add_target(self.next_behind)
        return argmax(self.next_behind), 1

    def reserve(self, arm: int, count: int) -> None:
        for _ in range(count):
            self.add_target(self.behind)
            self.behind[arm] -= 1
            self.pulls += 1

    def add_target(self, total: Floats) -> None:
        """Put in `total` how far behind each arm is after one more round of C-tracking."""
        arms, line = len(total), self.tracked_line()
        least = self.exploration / (2 * math.sqrt(arms * arms + self.pulls))
        for arm in range(arms):
            total[arm] = self.behind[arm] + least + (1 - arms * least) * self.weights[line, arm]

    def tracked_line(self) -> int:
        """Return the line of the weights for the sticky answer in the likeliest row."""
        survivors, likelihood = self.inner.survivors, self.inner.evidence.weight
        likeliest = survivors.rows[0]
        for row in survivors.left():
            if likelihood[row] > likelihood[likeliest]:
                likeliest = row
        sticky = self.oracle_answer[likeliest]
        for row in survivors.left():
            if likelihood[row] * (1 + self.pulls) >= likelihood[likeliest]:  # In the region.
                sticky = min(sticky, self.oracle_answer[row])
        if self.line[likeliest, sticky] < 0:  # All weights are then optimal, so take the row's own.
            sticky = self.oracle_answer[likeliest]
        return self.line[likeliest, sticky]

    def row_is_out(self, row: int) -> bool:
        return self.inner.row_is_out(row)


def _optimal_weights(problem: Problem, row: int, answer: int) -> tuple[float, Floats]:
    """Return the most divergence a pull can gain on all rows that refuse an answer, and how."""
    rivals, arms = np.flatnonzero(~problem.good[:, answer]), len(problem.arms)
    if not len(rivals):
        return math.inf, np.full(arms, 1 / arms)
    gains = np.nan_to_num(row_divergences(problem, row, rivals), posinf=-LOG_ZERO)
    gains = np.minimum(gains, _WIDEST_RANGE * gains.max(axis=1).min())
    weights = rough_game(gains)[0]
    return float((gains @ weights).min()), weights


def prepare(problem: Problem, *, exploration: Number = 1) -> Prepared:
    """`exploration`, above 0 and at most 1, multiplies the published forced exploration."""
    if not 0 < (share := to_float(exploration, "The exploration")) <= 1:
        raise InputError(f"The exploration must be above 0 and at most 1, not {share:g}.")
    if problem.tolerance:
        raise InputError("The learner sticky-track-and-stop takes no `tolerance=`. Use sieve.")
    if (programs := np.count_nonzero(problem.good)) * problem.good.size > _MOST_WORK:
        raise InputError(
            f"The learner sticky-track-and-stop would solve {programs:,} linear programs as large "
            "as this table, which takes too long. Use sieve, or a smaller table."
        )
    return Prepared(StickyTrackAndStop(problem, share), "proven")


RECIPE = Recipe(
    "Degenne & Koolen's Sticky Track-and-Stop, on the rows of a table",
    prepare,
    ("table",),
    NOISY_SUB_GAUSSIAN,
    any_sampling=True,
)
