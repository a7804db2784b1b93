"""Rewards within known bounds. One that leaves them is refused, so none can contradict them."""

import math
from dataclasses import dataclass

import numpy as np

from argbest.core.arms import Floats
from argbest.core.noise.base import Noise, spelled
from argbest.core.sample import Sample
from argbest.errors import InputError
from argbest.exact import LARGEST, Number, to_float

_STAKES = np.array([0.9, 0.75, *(0.5 ** np.arange(1, 15))])
_BISECTIONS = 40


@dataclass(frozen=True)
class Bernoulli(Noise):
    """Every reward is 0 or 1.

    Examples:
        >>> Problem(["a", "b"], eps=0.1, noise=Bernoulli()).noise.bounds
        (0.0, 1.0)
    """

    form = "bernoulli"
    family = "bounded"
    spread = 0.5
    law = "binary"
    shape = "binary"

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, 1.0

    def describe(self) -> str:
        return "independent trials each give 0 or 1"

    def check(self, reward: object) -> float:
        value = super().check(reward)
        if value not in (0.0, 1.0):
            raise InputError(
                f"The result {value!r} is neither 0 nor 1, as bernoulli noise says. "
                "For results in between, state the noise as bounded:0:1."
            )
        return value

    def interval(self, rewards: Floats, chance: float) -> tuple[float, float]:
        ones, count = float(rewards.sum()), len(rewards)
        return _least_rate(ones, count, chance), 1 - _least_rate(count - ones, count, chance)

    def contradiction(self, sample: Sample) -> None:
        return None

    def __str__(self) -> str:
        return self.form


@dataclass(frozen=True, init=False)
class Bounded(Noise):
    """Every reward lies between `low` and `high`, with any distribution.

    Args:
        low: The least reward possible.
        high: The largest.

    Examples:
        >>> print(Bounded(0, 100))
        bounded:0:100
    """

    form = "bounded:LO:HI"
    family = "bounded"
    law = "binary"
    low: float
    high: float

    def __init__(self, low: Number, high: Number) -> None:
        object.__setattr__(self, "low", to_float(low, "The lower bound of the noise"))
        object.__setattr__(self, "high", to_float(high, "The upper bound of the noise"))
        if not self.high - self.low >= 1 / LARGEST:
            raise InputError(f"Bounded noise needs LO below HI, not {low} and {high}.")

    @property
    def bounds(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def spread(self) -> float:
        return (self.high - self.low) / 2

    def describe(self) -> str:
        return f"trials are independent, with results between {self.low:g} and {self.high:g}"

    def interval(self, rewards: Floats, chance: float) -> tuple[float, float]:
        width, mean = self.high - self.low, float(rewards.mean())
        radius = width * _bernstein_radius((rewards - self.low) / width, chance)
        return max(mean - radius, self.low), min(mean + radius, self.high)

    def contradiction(self, sample: Sample) -> None:
        return None

    def __str__(self) -> str:
        return f"bounded:{spelled(self.low)}:{spelled(self.high)}"


def _least_rate(ones: float, count: int, chance: float) -> float:
    """Bisect for the least rate that the uniform mixture of likelihoods does not refute."""
    zeros = count - ones
    mixture = math.lgamma(ones + 1) + math.lgamma(zeros + 1) - math.lgamma(count + 2)
    low, high = 0.0, ones / count
    for _ in range(_BISECTIONS if ones else 0):
        rate = (low + high) / 2
        likelihood = ones * math.log(rate) + zeros * math.log1p(-rate)
        low, high = (rate, high) if mixture - likelihood > -math.log(chance) else (low, rate)
    return low


def _bernstein_radius(rewards: Floats, chance: float) -> float:
    """For rewards in [0, 1]; it shrinks with their variance."""
    before = np.cumsum(rewards)[:-1] / np.arange(1, len(rewards))
    surprise = (rewards[0] - 0.5) ** 2 + np.sum((rewards[1:] - before) ** 2)
    cost = math.log(2 * len(_STAKES) / chance) - (np.log1p(-_STAKES) + _STAKES) * surprise
    return float(np.min(cost / _STAKES)) / len(rewards)
