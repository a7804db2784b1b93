"""Errors of any shape, with a bound on their variance."""

import math
from dataclasses import dataclass

import numpy as np

from argbest.core.arms import Floats
from argbest.core.noise.base import FALSE_ALARM, Noise, positive, spelled
from argbest.core.noise.checks import too_many
from argbest.core.sample import Sample
from argbest.exact import Number

_REACHES = (1.5, 2.5, 4.0, 10.0, 100.0)  # In standard deviations of a difference.


@dataclass(frozen=True, init=False)
class BoundedVariance(Noise):
    """Any distribution with at most this variance; its tails may be heavy.

    Args:
        variance: The most that any arm's rewards have, in their units squared.

    Examples:
        >>> print(BoundedVariance(4))
        variance:4
    """

    form = "variance:V"
    family = "variance"
    law = "student"
    variance: float

    def __init__(self, variance: Number) -> None:
        object.__setattr__(self, "variance", positive(variance, "The noise's variance"))

    @property
    def spread(self) -> float:
        return math.sqrt(self.variance)

    def describe(self) -> str:
        return (
            f"trials have independent errors of any shape, with variance at most {self.variance:g}"
        )

    def interval(self, rewards: Floats, chance: float) -> tuple[float, float]:
        epoch, mean = (len(rewards) - 1).bit_length(), float(rewards.mean())
        radius = self.spread * math.sqrt(2**epoch * (epoch + 1) * (epoch + 2) / chance)
        return mean - radius / len(rewards), mean + radius / len(rewards)

    def contradiction(self, sample: Sample) -> str | None:
        """Count the pairs of repeats that lie further apart than Chebyshev's inequality allows.

        Args:
            sample: The arms and rewards so far.
        """
        repeats = sample.repeats()
        order = np.argsort(repeats.series, kind="stable")
        series, values = repeats.series[order], repeats.values[order]
        second = np.flatnonzero((np.arange(len(series)) - np.searchsorted(series, series)) % 2)
        gaps = np.abs(values[second] - values[second - 1])
        sd = self.spread * math.sqrt(2 if sample.blocks is None else 8)
        for reach in _REACHES:
            far = np.count_nonzero(gaps > reach * sd)
            if too_many(far, len(gaps), reach**-2, FALSE_ALARM / len(_REACHES)):
                return (
                    f"Repeats vary more than the stated noise, {self}, allows: {far:,} of "
                    f"{len(gaps):,} pairs differ by over {reach * sd:.2g}. Unless that comes from "
                    "a typo, state a larger variance."
                )
        return None

    def __str__(self) -> str:
        return f"variance:{spelled(self.variance)}"
