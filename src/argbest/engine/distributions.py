"""Reward distributions for every mean. Each draws the sum of a block of rewards at once.

So a block's length costs no time, except under Pareto jumps. The sums are exact, apart from long
blocks of Student's t, and counts so large that they are drawn as normal.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from argbest.jit import Jitable, jitable
from argbest.jit.sampling import (
    binomial,
    poisson,
    standard_exponential,
    standard_gamma,
    standard_normal,
)

NORMAL, TWO_POINT, POISSON, GEOMETRIC, STUDENT, SPIKES, PARETO = range(7)

_SHORT_BLOCK = 256
_OUTLIERS = 16
_HUGE_RATE = 1e15


class World(Jitable, ABC):
    """A source of rewards, in the learner's units."""

    def begin(self, rng: np.random.Generator, row: int) -> None:
        """Start a run in this scenario."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, row: int, arm: int, count: int, done: int) -> Any:
        """Return the sum of `count` rewards from an arm that was pulled `done` times before."""


@jitable
class Normal(NamedTuple):
    sd: float

    def total(self, rng: np.random.Generator, arm: int, mean: float, count: int) -> float:
        return count * mean + self.sd * math.sqrt(count) * standard_normal(rng)


@jitable
class TwoPoint(NamedTuple):
    """All mass on the bounds: the noisiest law that they allow."""

    low: float
    high: float

    def total(self, rng: np.random.Generator, arm: int, mean: float, count: int) -> float:
        chance = (mean - self.low) / (self.high - self.low)
        if count == 1:
            return self.high if rng.random() < chance else self.low
        highs = binomial(rng, count, chance)
        return highs * self.high + (count - highs) * self.low


class LogNormal(NamedTuple):
    """Positive and skewed, as times are. `sd` is that of the logarithm."""

    sd: float

    def total(self, rng: np.random.Generator, arm: int, mean: float, count: int) -> float:
        return mean * sum(math.exp(self.sd * standard_normal(rng)) for _ in range(count))


@jitable
class AnyLaw(NamedTuple):
    """A law of any kind, so that a learner compiles once for all the rarer ones."""

    kind: int
    size: float  # An sd, a unit, a jump or the upper bound.
    chance: float = 0.0  # Of a jump.
    power: float = 0.0  # The order from which Pareto jumps' moments are infinite.
    low: float = 0.0  # The lower bound.

    def total(self, rng: np.random.Generator, arm: int, mean: float, count: int) -> float:
        if self.kind == NORMAL:
            return Normal(self.size).total(rng, arm, mean, count)
        if self.kind == TWO_POINT:
            return TwoPoint(self.low, self.size).total(rng, arm, mean, count)
        if self.kind in (POISSON, GEOMETRIC):  # The latter is Poisson at an exponential rate.
            exposure = standard_gamma(rng, float(count)) if self.kind == GEOMETRIC else float(count)
            return self.size * _poisson(rng, exposure * mean / self.size)
        if self.kind == STUDENT:
            sd = self.size * math.sqrt(_student_variance(rng, count))
            return count * mean + sd * standard_normal(rng)
        jumps = _hits(rng, count, self.chance)
        if self.kind == SPIKES:  # Between jumps it is a little to the other side of the mean.
            return count * mean + self.size * (jumps - count * self.chance)
        error = -count * self.chance * self.power / (self.power - 1)
        for _ in range(jumps):
            error += math.exp(standard_exponential(rng) / self.power)
        return count * mean + self.size * error


def as_any_law(law: Any) -> Any:
    """Return a normal or two-point law as an `AnyLaw`, and any other as it is."""
    if isinstance(law, Normal):
        return AnyLaw(NORMAL, float(law.sd))
    return (
        AnyLaw(TWO_POINT, float(law.high), low=float(law.low)) if isinstance(law, TwoPoint) else law
    )


@jitable
def _poisson(rng: np.random.Generator, rate: float) -> float:
    if rate > _HUGE_RATE:  # Past the sampler's range, and as good as normal.
        return rate + math.sqrt(rate) * standard_normal(rng)
    return float(poisson(rng, rate))


@jitable
def _hits(rng: np.random.Generator, count: int, chance: float) -> int:
    if count == 1:
        return 1 if rng.random() < chance else 0
    return binomial(rng, count, chance)


@jitable
def _student_variance(rng: np.random.Generator, count: int) -> float:
    """Student's t with 3 degrees of freedom has a variance, but no skewness or kurtosis.

    A sum of them is normal, with a variance that is a sum of inverse chi-squares. In a long block
    the largest terms of that sum are drawn exactly, and the many small ones together, from the
    gamma distribution with their mean and variance.
    """
    if count <= _SHORT_BLOCK:
        variance = 0.0
        for _ in range(count):
            variance += 0.5 / standard_gamma(rng, 1.5)
        return variance
    cut = math.pow(1.5 * math.sqrt(2 * math.pi) * _OUTLIERS / count, 2 / 3)
    root, density = math.sqrt(cut / 2), math.sqrt(2 / math.pi) * math.exp(-cut / 2)
    below = math.erf(root) - math.sqrt(cut) * density
    first = math.erfc(root) / (1 - below)
    second = (density / math.sqrt(cut) - math.erfc(root)) / (1 - below)
    outliers, scale = binomial(rng, count, below), second / first - first
    variance = scale * standard_gamma(rng, (count - outliers) * first / scale)
    while outliers:
        square = cut * math.pow(1 - rng.random(), 2 / 3)
        if rng.random() < math.exp(-square / 2):
            variance += 1 / square
            outliers -= 1
    return variance
