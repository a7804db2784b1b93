"""Evidence against a row: a weighted mean of the likelihood ratios of other rows to it."""

import math
from typing import NamedTuple

import numpy as np

from argbest.classes.arms import Bools, Floats, Ints, frozen
from argbest.jit import jitable
from argbest.learners.table.readings import MISFIT_SHARE, Readings
from argbest.learners.table.survivors import Survivors
from argbest.problem import Problem

LOG_ZERO = -600.0

_MOST_ROWS_WEIGHED = 1024
_MOST_WORK_WEIGHED = 1e9
_NEARNESS_POWER = 4
_EVEN_SHARE = 0.05
_NEGLIGIBLE = 0.01
_LOG_NEGLIGIBLE = math.log(_NEGLIGIBLE)
_LOG_NOTHING = -25.0


@jitable
class Ratios(NamedTuple):
    """`stakes[f, g]` weighs row g in the evidence against row f. If empty, all weigh the same."""

    binary: bool
    level: float
    stakes: Floats
    log_likelihood: Floats
    weight: Floats  # The likelihood, over that of the likeliest row.
    heavy: Ints  # Scratch.

    @classmethod
    def start(cls, problem: Problem, positions: Floats, good: Bools) -> "Ratios":
        """Set up Bernoulli ratios for bounded noise, and otherwise Gaussian ones."""
        level = (1 - MISFIT_SHARE) * problem.delta
        state = np.zeros(len(good)), np.zeros(len(good)), np.zeros(len(good), dtype=np.int64)
        return cls(problem.noise.bounds is not None, level, _stakes(positions, good), *state)

    def clear(self) -> None:
        self.log_likelihood[:] = 0.0
        self.weight[:] = 1.0

    def add(
        self, survivors: Survivors, readings: Readings, arm: int, total: float, count: int
    ) -> None:
        """Take in rewards, and refute the rows whose evidence reaches 1 / level."""
        rows, top, reward = len(self.weight), -math.inf, total / count
        for row in range(rows):
            if self.binary:
                mean = readings.mean(row, arm)
                fit = _weighted_log(reward, mean) + _weighted_log(1 - reward, 1 - mean)
            else:
                error = readings.excess(reward, row, arm)
                fit = -error * error / 2
            self.log_likelihood[row] += count * fit
            top = max(top, self.log_likelihood[row])
        even, least = 0.0, _LOG_NEGLIGIBLE if len(self.stakes) else _LOG_NOTHING
        for row in range(rows):
            fit = self.log_likelihood[row] = self.log_likelihood[row] - top
            idle = fit < least and survivors.refuted[row]  # Leaving it out only lowers evidence.
            self.weight[row] = 0.0 if idle else math.exp(max(fit, LOG_ZERO))
            even += self.weight[row]
        heavy = -1
        for place in range(survivors.size[0]):
            row = survivors.rows[place]
            if self.weight[row] > self.level:  # No mixture could be enough.
                continue
            if len(self.stakes):
                heavy = self.list_heavy() if heavy < 0 else heavy
                survivors.refuted[row] = self.is_outweighed(row, heavy)
            else:
                survivors.refuted[row] = self.weight[row] <= self.level * even / rows

    def list_heavy(self) -> int:
        """List the rows that matter, and count them. Leaving out the rest only lowers evidence."""
        count = 0
        for row in range(len(self.weight)):
            self.heavy[count] = row
            count += self.weight[row] > _NEGLIGIBLE
        return count

    def is_outweighed(self, row: int, heavy: int) -> bool:
        mixture, stakes = 0.0, self.stakes[row]
        for place in range(heavy):
            other = self.heavy[place]
            mixture += self.weight[other] * stakes[other]
            if self.weight[row] <= self.level * mixture:
                return True
        return False


@jitable
def _weighted_log(share: float, chance: float) -> float:
    if share <= 0:
        return 0.0
    return share * (math.log(chance) if chance > 0 else LOG_ZERO)


def _stakes(positions: Floats, good: Bools) -> Floats:
    """Stake most on the nearest rows that could mislead, since those take longest to tell apart."""
    rows = len(good)
    if rows > _MOST_ROWS_WEIGHED or rows * positions.size > _MOST_WORK_WEIGHED:
        return frozen(np.zeros((0, 0)))
    marks = good.astype(np.float32)
    misleads = marks @ (1 - marks).T > 0  # Row g has a good arm that is bad in row f.
    centred = positions - positions.mean(axis=0)
    centred /= np.abs(centred).max() or 1.0
    squares = np.einsum("ra,ra->r", centred, centred)
    distance = np.maximum(squares[:, None] + squares - 2 * centred @ centred.T, 1e-12)
    nearest = np.where(misleads, distance, distance.max()).min(axis=0)
    nearness = misleads * (nearest / distance) ** _NEARNESS_POWER
    near, even = (part / np.maximum(part.sum(axis=0), 1.0) for part in (nearness, misleads))
    return frozen(((1 - _EVEN_SHARE) * near + _EVEN_SHARE * even).T)
