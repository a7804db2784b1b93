"""Running counts, means and variances of the arms."""

import numpy as np

from argbest.core.arms import NO_ARM
from argbest.jit import Jitable, integers


class ArmStats(Jitable):
    """Welford's updates, for each arm."""

    pooled = freedom = 0.0  # The total of `squares`, and its degrees of freedom.

    def __init__(self, arms: int) -> None:
        self.counts = integers(arms)
        self.means = np.zeros(arms)
        self.squares = np.zeros(arms)  # The sum of the squared deviations from the mean.

    def add(self, arm: int, total: float, count: int) -> None:
        earlier = self.counts[arm]
        self.counts[arm] = earlier + count
        residual = total / count - self.means[arm]
        step = residual * count / (earlier + count)
        self.means[arm] += step
        if earlier > 0:
            self.squares[arm] += residual * step * earlier
            self.pooled += residual * step * earlier
            self.freedom += 1.0

    def add_spread(self, arm: int, total: float, count: int) -> None:
        """Allow for the spread of the 0s and 1s within a sum that was added."""
        if count > 1:
            self.squares[arm] += total * (1 - total / count)
            self.pooled += total * (1 - total / count)
            self.freedom += count - 1

    def bounded_variance(self) -> float:
        """Return the pooled variance, as if one more reward in [0, 1] had been of the noisiest."""
        return (self.pooled + 0.25) / (self.freedom + 1)

    def variance(self, arm: int, usual: float, weight: float) -> float:
        """Return an arm's variance, shrunk to the usual one with the weight of so many pulls."""
        return (self.squares[arm] + weight * usual) / (max(self.counts[arm] - 1, 0) + weight)

    def best(self) -> int:
        """Return the pulled arm with the largest mean, or NO_ARM."""
        best = NO_ARM
        for arm in range(len(self.counts)):
            if self.counts[arm] > 0 and (best == NO_ARM or self.means[arm] > self.means[best]):
                best = arm
        return best
