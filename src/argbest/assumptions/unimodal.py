"""Means with a single peak along one feature."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from argbest.assumptions.shape import Shape, allowance
from argbest.core.arms import Floats, Ints, varying
from argbest.core.problem import Problem
from argbest.core.sample import Estimates


class Unimodal(Shape):
    """With several features it says nothing, and its learner races the arms."""

    form = "unimodal"

    def premise(self, problem: Problem) -> str:
        return f"the true means have a single {'dip' if problem.minimize else 'peak'}"

    def gamma_upper_bound(self, problem: Problem, uniform: Fraction) -> Fraction:
        return uniform

    def floor(self, problem: Problem, rows: Ints) -> float | None:
        return None if _places(problem) is None else super().floor(problem, rows)

    def rivals(self, problem: Problem, means: Floats, eps: float, high: float) -> Iterator[Floats]:
        from argbest.solvers.change_of_measure import peaks

        best, place = int(np.argmax(means)), varying(problem.features).sum(axis=1)

        def fall(arm: int) -> Floats:
            between = (place - place[arm]) * np.sign(place[best] - place) >= 0
            return np.where(place == place[arm], 0.0, np.where(between, eps, np.inf))

        return peaks(means, eps, high, fall)

    def distances(self, problem: Problem, means: Floats, enough: Floats) -> Floats:
        if (places := _places(problem)) is None:
            return np.zeros(len(means))
        line = means[:, np.argsort(places, kind="stable")] * (-1 if problem.minimize else 1)
        return _dips(line, line).max(axis=1) / 2

    def contradiction(self, problem: Problem, found: Estimates) -> str | None:
        if (places := _places(problem)) is None:
            return None
        order, (low, high) = np.argsort(places, kind="stable"), found.upward(problem.minimize)
        dips = _dips(low[order], high[order])
        if dips.max() <= 2 * allowance(problem, found):
            return None
        return f"{problem.arms[order[dips.argmax()]]} is worse than an option on each side of it."


def _places(problem: Problem) -> Floats | None:
    features = varying(problem.features)
    return None if features.shape[1] > 1 else features.sum(axis=1)


def _dips(low: Floats, high: Floats) -> Floats:
    """Return how far each place's upper end lies below a lower end on both sides of it."""
    left = np.maximum.accumulate(low, axis=-1)
    right = np.maximum.accumulate(low[..., ::-1], axis=-1)[..., ::-1]
    return np.minimum(left, right) - high
