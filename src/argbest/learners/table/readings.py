"""Each arm's rewards so far, and the test that they fit a row at all."""

import math

import numpy as np

from argbest.core.arms import frozen
from argbest.core.problem import Problem
from argbest.jit import Jitable
from argbest.learners.table.survivors import Survivors

MISFIT_SHARE = 0.03
"""The share of delta spent on refuting rows by their distance from the rewards alone."""

_PRIOR_VARIANCE = 2.0
_FAR = 1e100
_MOST_CELLS_TURNED = 2**20


class Readings(Jitable):
    """Works in the learners' units, in which `precision` is 1 over the noise's largest variance.

    `misfit[row] - penalty` is the log of a normal mixture of bets that each arm's mean lies
    further than `tolerance` from the row.
    """

    penalty = 0.0

    def __init__(self, problem: Problem) -> None:
        """The test needs sub-Gaussian noise, and is otherwise off."""
        rows, arms = problem.table.shape
        # A pull reads one arm's cell of every row, so small tables are kept by arm.
        self.turned = rows * arms <= _MOST_CELLS_TURNED
        self.table = frozen(problem.table.means.T if self.turned else problem.table.means)
        self.scale, self.tolerance = problem.scale, problem.scale.length(problem.tolerance)
        self.precision = 1.0 if problem.noise.bounds is None else 4.0
        tested = not (problem.noise.shape == "heavy" or problem.noise.is_exact)
        self.threshold = -math.log(MISFIT_SHARE * problem.delta) if tested else math.inf
        self.pulls, self.average = np.zeros((2, arms))
        self.misfit = np.zeros(rows)

    def mean(self, row: int, arm: int) -> float:
        return self.scale.inward(self.table[arm, row] if self.turned else self.table[row, arm])

    def excess(self, reward: float, row: int, arm: int) -> float:
        """Return how far a reward lies beyond the row's tolerance."""
        return min(max(abs(reward - self.mean(row, arm)) - self.tolerance, 0.0), _FAR)

    def add(self, survivors: Survivors, arm: int, total: float, count: int) -> None:
        """Record rewards, and refute the rows that no longer fit."""
        before, was = self.pulls[arm], self.average[arm]
        after = before + count
        now = was + (total - count * was) / after
        self.pulls[arm], self.average[arm] = after, now
        old, new = 1 + _PRIOR_VARIANCE * before, 1 + _PRIOR_VARIANCE * after
        self.penalty += math.log(new / old) / 2
        gain = self.precision * _PRIOR_VARIANCE / 2
        old_gain, new_gain = gain * before * before / old, gain * after * after / new
        for row in survivors.left():
            earlier, later = self.excess(was, row, arm), self.excess(now, row, arm)
            self.misfit[row] += new_gain * later * later - old_gain * earlier * earlier
            if self.misfit[row] - self.penalty >= self.threshold:
                survivors.refuted[row] = True
