"""Each arm's rewards so far, with a confidence sequence: an anytime-valid interval for its mean."""

import math

import numpy as np

from argbest.core.arms import Ints
from argbest.core.problem import Problem
from argbest.jit import Jitable, integers, jitable

INTERVAL_SHARE = 0.05
"""The share of delta that the arms' own intervals may fail with."""

_ROUNDING = 1e-12  # Numbers that differ by less than this share of their size count as equal.
_PRIOR_PULLS = 0.125


class ArmBounds(Jitable):
    """A shape may tighten `lower` and `upper`. If they cross, the shape is refuted."""

    origin = math.nan  # Unbounded noisy rewards are measured from the first, to keep their digits.

    def __init__(self, problem: Problem) -> None:
        """All the intervals hold at all times, but for their share of delta."""
        arms, self.bounded = len(problem.arms), problem.noise.bounds is not None
        self.sd = problem.scale.length(problem.noise.spread or 0.0)  # The sub-Gaussian scale.
        self.threshold = math.log(arms / (INTERVAL_SHARE * problem.delta)) if self.sd else 0.0
        self.asked, self.told = integers(2, arms)
        self.sums, self.squares, self.lower, self.upper = np.zeros((4, arms))

    def begin(self) -> None:
        self.lower[:] = 0.0 if self.bounded else -math.inf
        self.upper[:] = 1.0 if self.bounded else math.inf

    def centred(self, total: float, count: int) -> float:
        """Return a sum of rewards as measured from the origin."""
        if self.bounded:
            return min(max(total, 0.0), float(count))
        if math.isnan(self.origin):
            self.origin = total / count if self.sd else 0.0
        return total - count * self.origin

    def guess(self, arm: int) -> tuple[float, float]:
        """Guess a bounded arm's mean and variance, as if it had also met half a 0 and half a 1."""
        mean = (self.sums[arm] + 0.5) / (self.told[arm] + 1)
        return mean, max((self.squares[arm] + 0.5) / (self.told[arm] + 1) - mean * mean, 1e-12)

    def add(self, arm: int, total: float, count: int) -> None:
        self.told[arm] += count
        self.sums[arm] += total
        self.squares[arm] += total * total if count == 1 else total
        pulls = float(self.told[arm])
        width = (pulls + _PRIOR_PULLS) * (2 * self.threshold + math.log(1 + pulls / _PRIOR_PULLS))
        mean, radius = self.sums[arm] / pulls, self.sd * math.sqrt(width) / pulls
        self.lower[arm] = max(self.lower[arm], mean - radius)
        self.upper[arm] = min(self.upper[arm], mean + radius)

    def fall_away(self, line: Ints, slack: float) -> None:
        """Walk both ways along one peak. Means that have surely fallen rise by `slack` at most."""
        last = len(self.lower) - 1
        for backwards in range(2):
            peak, ceiling = -math.inf, math.inf
            for walked in range(last + 1):
                place = line[last - walked if backwards else walked]
                own = self.upper[place] + slack
                self.upper[place] = min(self.upper[place], ceiling)
                if clearly_above(peak, own):
                    ceiling = min(ceiling, own)
                peak = max(peak, self.lower[place])

    def crossed(self) -> bool:
        for arm in range(len(self.lower)):
            if clearly_above(self.lower[arm], self.upper[arm]):
                return True
        return False


@jitable
def clearly_above(first: float, second: float) -> bool:
    """Tell whether the first number is the larger by more than rounding."""
    return first > second and first - second >= _ROUNDING * (abs(first) + abs(second))
