"""Evidence against a row: a weighted mean of the likelihood ratios of other rows to it."""

import math

import numpy as np
from numpy.typing import NDArray

from argbest.core.arms import Bools, Floats, frozen
from argbest.core.problem import Problem
from argbest.jit import Jitable, integers, jitable, lanes
from argbest.learners.table.readings import MISFIT_SHARE, Readings
from argbest.learners.table.survivors import Survivors

Singles = NDArray[np.float32]

LOG_ZERO = -600.0

_MOST_ROWS_WEIGHED = 1024
_MOST_WORK_WEIGHED = 1e9
_SHRINK = 1 - (_MOST_ROWS_WEIGHED + 8) * 2.0**-24  # More than single precision can round up by.
_MOST_ROWS_BOOSTED = 8  # Boosting a row reads every row, so it waits for the last few.
_LEAST_MASS = 1e-100
_EVEN_SHARE = 0.05
_NEGLIGIBLE = 0.01
_LOG_NEGLIGIBLE = math.log(_NEGLIGIBLE)
_LOG_NOTHING = -25.0


class Ratios(Jitable):
    """`stakes[g, f]` weighs row g in the evidence against row f. If empty, all weigh the same."""

    def __init__(
        self, problem: Problem, positions: Floats, good: Bools, power: int, *, boosted: bool
    ) -> None:
        """Set up Bernoulli ratios for bounded noise, and otherwise Gaussian ones."""
        rows, self.binary = len(good), problem.noise.bounds is not None
        self.level = (1 - MISFIT_SHARE) * problem.delta
        self.stakes = _stakes(positions, good, power)
        self.boosted = boosted and problem.noise.shape == "binary" and len(self.stakes) > 0
        self.log_likelihood = np.zeros(rows)
        self.weight = np.zeros(rows)  # The likelihood, over that of the likeliest row.
        self.boost = np.zeros(rows)  # Multiplies the evidence against each row.
        self.chances = np.zeros(rows)  # Scratch: each row's chance of the reward.
        # Scratch: the mixture, the rows that enter it, and their weights.
        self.mixture = np.zeros(rows, dtype=np.float32)
        self.heavy, self.shares = integers(rows + 3), np.zeros(rows + 3, dtype=np.float32)

    def begin(self) -> None:
        self.weight[:] = self.boost[:] = 1.0

    def add(
        self, survivors: Survivors, readings: Readings, arm: int, total: float, count: int
    ) -> None:
        """Take in rewards, and refute the rows whose evidence reaches 1 / level."""
        rows, top, reward = len(self.weight), -math.inf, total / count
        few = self.boosted and count == 1 and survivors.size <= _MOST_ROWS_BOOSTED
        judged = few and self.refund(survivors, readings, arm, reward)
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
        if judged:
            return
        mixed = False
        for row in survivors.left():
            level = self.level * self.boost[row]
            if self.weight[row] <= level:  # Otherwise no mixture could be enough.
                if len(self.stakes) and not mixed:
                    self.mix()
                    mixed = True
                mixture = np.float64(self.mixture[row]) if mixed else even / rows
                if self.weight[row] <= level * mixture:
                    survivors.refuted[row] = True

    def refund(self, survivors: Survivors, readings: Readings, arm: int, reward: float) -> bool:
        """Move to this reward what the other would have won beyond the threshold.

        This avoids overshoot as Fischer and Ramdas's boosting does (arXiv 2410.16076). The sums
        leave out no row, so they also refute. `weight` must be from before the reward. Return
        whether every row left was judged.
        """
        if reward != 0.0 and reward != 1.0:
            return False
        weight, judged = self.weight, True
        for row in range(len(weight)):
            if weight[row] == 0.0 and self.log_likelihood[row] > LOG_ZERO:
                weight[row] = math.exp(self.log_likelihood[row])
            self.chances[row] = abs(1 - reward - readings.mean(row, arm))
        for row in survivors.left():
            seen = unseen = 0.0
            chance, enough = self.chances[row], weight[row] / self.level
            if self.boost[row] < min(chance, 1 - chance) * enough:  # Neither reward could refute.
                continue
            for other in range(len(weight)):
                mass = np.float64(self.stakes[other, row]) * weight[other]
                seen += mass * self.chances[other]
                unseen += mass * (1 - self.chances[other])
            if seen > _LEAST_MASS:
                spare = self.boost[row] * unseen - (1 - chance) * enough
                self.boost[row] += max(spare, 0.0) / seen
                survivors.refuted[row] = self.boost[row] * seen >= chance * enough
            else:
                judged = False
        return judged

    def mix(self) -> None:
        """Sum the rows that matter. Leaving out the rest only lowers the evidence."""
        for row in lanes(len(self.mixture)):
            self.mixture[row] = 0.0
        heavy, shares, mixture, size = self.heavy, self.shares, self.mixture, 0
        for other in range(len(self.weight)):
            if self.weight[other] > _NEGLIGIBLE:
                heavy[size], shares[size] = other, self.weight[other]
                size += 1
        for spare in range(size, size + 3):
            heavy[spare], shares[spare] = heavy[0], 0.0
        for at in range(0, size, 4):  # Memory serves four lines at once faster than in turn.
            a, b = self.stakes[heavy[at]], self.stakes[heavy[at + 1]]
            c, d = self.stakes[heavy[at + 2]], self.stakes[heavy[at + 3]]
            of_a, of_b, of_c, of_d = shares[at], shares[at + 1], shares[at + 2], shares[at + 3]
            for row in lanes(len(mixture)):
                mixture[row] += of_a * a[row] + of_b * b[row] + of_c * c[row] + of_d * d[row]


@jitable
def _weighted_log(share: float, chance: float) -> float:
    if share <= 0:
        return 0.0
    return share * (math.log(chance) if chance > 0 else LOG_ZERO)


def _stakes(positions: Floats, good: Bools, power: int) -> Singles:
    """Stake most on the nearest rows that could mislead, since those take longest to tell apart."""
    rows = len(good)
    if rows > _MOST_ROWS_WEIGHED or rows * positions.size > _MOST_WORK_WEIGHED:
        return frozen(np.zeros((0, 0), dtype=np.float32))
    marks = good.astype(np.float32)
    misleads = marks @ (1 - marks).T > 0  # Row g has a good arm that is bad in row f.
    centred = positions - positions.mean(axis=0)
    centred /= np.abs(centred).max() or 1.0
    squares = np.einsum("ra,ra->r", centred, centred)
    distance = np.maximum(squares[:, None] + squares - 2 * centred @ centred.T, 1e-12)
    nearest = np.where(misleads, distance, distance.max()).min(axis=0)
    nearness = misleads * (nearest / distance) ** power
    near, even = (part / np.maximum(part.sum(axis=0), 1.0) for part in (nearness, misleads))
    return frozen((_SHRINK * ((1 - _EVEN_SHARE) * near + _EVEN_SHARE * even)).astype(np.float32))
