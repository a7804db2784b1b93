"""Online regression oracles (Hanneke & Wang, Definition 14)."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from argbest.core.arms import Floats
from argbest.core.table import Table
from argbest.errors import InputError
from argbest.exact import to_float

_LEAST_SD = 1 / 8  # In ranges: a smaller sd would hardly improve the bound.


class RegressionOracle(Protocol):
    """Estimates every arm's mean from the pulls so far. Arms are indices."""

    def predict(self) -> Floats:
        """Return a mean for each arm: a mixture of the table's rows."""

    def update(self, arm: int, reward: float) -> None:
        """Take in one pull."""

    def bound(self, rounds: int, delta: float) -> float:
        """Return EST: but for a chance of delta, the squared errors sum to no more than this.

        Each round's error is averaged over the distribution that its arm was drawn from.
        """


OracleFactory = Callable[[Floats, float], RegressionOracle]
"""Makes a fresh oracle from the table of means and the noise's sub-Gaussian scale."""


class ExponentialWeights:
    """Weighs each row by exp(-squared error / (4 sd²)), and predicts the weighted mean.

    The bound holds for all rounds at once if the truth is a row (docs/proofs/dec.md).

    Args:
        means: The table, scenarios by arms.
        sd: The noise's sub-Gaussian scale: 1/2 for rewards in [0, 1].

    Examples:
        >>> oracle = ExponentialWeights([[1, 0], [0, 1]])
        >>> oracle.update(0, 1.0)
        >>> oracle.predict().round(2).tolist()
        [0.73, 0.27]
    """

    def __init__(self, means: ArrayLike, sd: float = 0.5) -> None:
        table = Table(means)
        table.require_complete()
        if (sd := to_float(sd, "The noise's sd")) < 0:
            raise InputError(f"The noise's sd must be 0 or more, not {sd:g}.")
        self._means = table.means
        self._range = widest_range(table.means)
        self._unit = 2 * max(sd, _LEAST_SD * self._range)
        self._losses = np.zeros(len(table.means))

    def predict(self) -> Floats:
        """Return each arm's mean, with the table's rows weighted by their losses so far."""
        weights = np.exp(self._losses.min() - self._losses)
        return weights @ self._means / weights.sum()

    def update(self, arm: int, reward: float) -> None:
        self._losses += ((self._means[:, arm] - reward) / self._unit) ** 2

    def bound(self, rounds: int, delta: float) -> float:
        if not 0 < delta <= 1:
            raise InputError(f"delta must be above 0 and at most 1, not {delta:g}.")
        shrink = -math.expm1(-max((self._range / self._unit) ** 2 / 2, 1e-300))
        return self._range**2 * math.log(len(self._means) / delta) / shrink

    def _sum_predictions(self, arms: Sequence[int], rewards: Sequence[float]) -> Floats:
        steps = ((self._means[:, list(arms)] - rewards) / self._unit) ** 2
        losses = np.cumsum(np.column_stack([self._losses, steps]), axis=1)
        self._losses, before = losses[:, -1].copy(), losses[:, :-1]
        weights = np.exp(before.min(axis=0) - before)
        return (weights / weights.sum(axis=0)).sum(axis=1) @ self._means


def sum_predictions(
    oracle: RegressionOracle, arms: Sequence[int], rewards: Sequence[float]
) -> Floats:
    """Give an oracle these pulls in order, and return the sum of its predictions before each."""
    if type(oracle) is ExponentialWeights:
        return oracle._sum_predictions(arms, rewards)
    predictions = []
    for arm, reward in zip(arms, rewards, strict=True):
        predictions.append(np.array(oracle.predict(), dtype=np.float64))
        oracle.update(arm, reward)
    return np.sum(predictions, axis=0)


def widest_range(means: Floats) -> float:
    """Return the most that two rows differ on one arm, or 1 if they are all the same."""
    return max(float(np.ptp(means, axis=0).max()) or 1.0, 1e-100)
