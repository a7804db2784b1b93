"""Means that change no faster than a known slope."""

from collections.abc import Iterator

import numpy as np

from argbest.assumptions.shape import Shape, allowance
from argbest.core.arms import Floats
from argbest.core.noise.base import spelled
from argbest.core.problem import Problem
from argbest.core.sample import Estimates
from argbest.errors import InputError
from argbest.exact import Number, to_float

_PAIRS = 50_000_000


class Lipschitz(Shape):
    """Distance is Euclidean, in the features."""

    form = "lipschitz:L"

    def __init__(self, slope: Number = 0) -> None:
        self.slope = to_float(slope or 0, "The Lipschitz constant")
        if self.slope <= 0:
            raise InputError(
                "Write lipschitz:L, where L > 0 is the steepest that the means can change."
            )

    def premise(self, problem: Problem) -> str:
        return f"the true means change by at most {self.slope} per unit of distance"

    def rivals(self, problem: Problem, means: Floats, eps: float, high: float) -> Iterator[Floats]:
        from argbest.solvers.change_of_measure import peaks

        return peaks(means, eps, high, lambda arm: self._reach(problem.features, arm))

    def distances(self, problem: Problem, means: Floats, enough: Floats) -> Floats:
        worst = np.zeros(len(means))
        for arm in _sampled(len(problem.arms)):
            excess = np.abs(means - means[:, [arm]]) - self._reach(problem.features, arm)
            worst = np.maximum(worst, excess.max(axis=1))
        return worst / 2

    def contradiction(self, problem: Problem, found: Estimates) -> str | None:
        tried, slack = np.flatnonzero(found.trials), 2 * allowance(problem, found)
        features, low, high = problem.features[tried], found.low[tried], found.high[tried]
        for place in _sampled(len(tried)):
            excess = low[place] - high - self._reach(features, place)
            if excess.max() > slack:
                upper, lower = (problem.arms[tried[at]] for at in (place, excess.argmax()))
                return f"{upper} and {lower} differ by more than a slope of {self.slope:g} allows."
        return None

    def _reach(self, features: Floats, arm: int) -> Floats:
        return self.slope * np.hypot.reduce(np.abs(features - features[arm]), axis=1)

    def __str__(self) -> str:
        return f"lipschitz:{spelled(self.slope)}"


def _sampled(arms: int) -> range:
    """Every arm is compared with all the others; on a very large grid, an even sample is."""
    return range(0, arms, 1 + arms**2 // _PAIRS)
