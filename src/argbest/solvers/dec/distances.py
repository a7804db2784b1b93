"""How far each row lies from a centre on each arm, and which rows a distribution q excludes."""

import functools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats
from argbest.core.table import Table
from argbest.solvers.games import Mixture, exact_game, rough_game, roundings
from argbest.solvers.search.limit import NO_LIMIT, Limit

_ROOT_GRID = 10**30

Point = Sequence[Fraction]
"""A mean for every arm."""


class Distances(NamedTuple):
    """Squared distances, rows by arms. Floats decide a comparison unless it is within `slack`."""

    rough: Floats
    slack: float
    exact: Callable[[int, int], Fraction]
    squared_radius: Fraction

    def inside(self, q: Mixture) -> Bools:
        """Mark the rows whose mean distance under q is within the radius. A tie stays inside."""
        return self._within(self.rough, q, self.exact)

    def conflicts(self, rows: Mixture) -> bool:
        """Tell whether this mixture is within the radius on every arm, so no q excludes it all."""
        return bool(self._within(self.rough.T, rows, lambda arm, row: self.exact(row, arm)).all())

    def exclude(self, rows: Sequence[int], limit: Limit = NO_LIMIT) -> tuple[bool, Mixture]:
        """Return True and a q that excludes these rows, or False and their mixture in conflict."""
        chosen = list(rows)
        arms, against = rough_game(self.rough[chosen])
        for q in roundings(arms):
            if not self.inside(q)[chosen].any():
                return True, q
        for mixture in roundings(against):
            if self.conflicts(named := {chosen[i]: w for i, w in mixture.items()}):
                return False, named
        payoffs = [[self.exact(row, arm) for arm in range(len(arms))] for row in chosen]
        value, q, mixture = exact_game(payoffs, limit)
        return (
            (True, q)
            if value > self.squared_radius
            else (False, {chosen[i]: mixture[i] for i in mixture})
        )

    def _within(
        self, rough: Floats, weights: Mixture, exact: Callable[[int, int], Fraction]
    ) -> Bools:
        excess = rough[:, list(weights)] @ list(map(float, weights.values())) - float(
            self.squared_radius
        )
        within = excess <= 0
        for line in np.flatnonzero(np.abs(excess) <= self.slack).tolist():
            within[line] = (
                sum(w * exact(line, place) for place, w in weights.items()) <= self.squared_radius
            )
        return within


class Hull:
    """A table's rows, as points whose mixtures are the possible centres."""

    def __init__(self, table: Table) -> None:
        self.means = table.means
        self._fraction = functools.cache(table.fraction)

    def cell(self, row: int, arm: int) -> Fraction:
        """Return one mean exactly."""
        return self._fraction(float(self.means[row, arm]))

    def point(self, weights: Mixture) -> Point:
        """Return a mixture of the rows."""
        return [self._mixed(weights, arm) for arm in range(self.means.shape[1])]

    def box(self) -> tuple[Point, Point]:
        """Return the least and the largest mean of each arm."""
        low, high = (
            [self._fraction(value) for value in side.tolist()]
            for side in (self.means.min(axis=0), self.means.max(axis=0))
        )
        return low, high

    def around(self, weights: Mixture, radius: Fraction) -> Distances:
        """Return the distances from a mixture of the rows."""
        center = functools.cache(functools.partial(self._mixed, weights))
        rough = list(map(float, weights.values())) @ self.means[list(weights)]
        return self._squared(
            np.abs(self.means - rough), lambda row, arm: self.cell(row, arm) - center(arm), radius
        )

    def distances(self, low: Point, high: Point, radius: Fraction) -> Distances:
        """Return the distances from a box. What they exclude is excluded at every centre in it."""

        def exact(row: int, arm: int) -> Fraction:
            mean = self.cell(row, arm)
            return max(low[arm] - mean, mean - high[arm], Fraction(0))

        below, above = np.array(low, float) - self.means, self.means - np.array(high, float)
        return self._squared(np.maximum(np.maximum(below, above), 0.0), exact, radius)

    def _mixed(self, weights: Mixture, arm: int) -> Fraction:
        return sum((weight * self.cell(row, arm) for row, weight in weights.items()), Fraction(0))

    def _squared(
        self, gaps: Floats, exact: Callable[[int, int], Fraction], radius: Fraction
    ) -> Distances:
        """Square the gaps, allowing for a rounding in each row of a centre and in later sums."""
        rounding = (len(gaps) + 32) * 2.0**-52 * float(np.abs(self.means).max())
        widest = float(gaps.max())
        slack = 3 * rounding * (widest + rounding) + 1e-10 * widest**2 + 1e-300
        return Distances(gaps**2, slack, lambda row, arm: exact(row, arm) ** 2, radius**2)


def hellinger(hull: Hull, weights: Mixture, radius: Fraction) -> tuple[Distances, Distances]:
    """Bound the squared Hellinger distances from below and from above. Rational ones are exact."""
    center, (rows, arms) = hull.point(weights), hull.means.shape
    bounds = np.empty((2, rows, arms), dtype=object)
    for row, arm in np.ndindex(rows, arms):
        mean = hull.cell(row, arm)
        ones, zeros = _root(mean * center[arm]), _root((1 - mean) * (1 - center[arm]))
        bounds[:, row, arm] = [max(2 - 2 * (ones[s] + zeros[s]), Fraction(0)) for s in (1, 0)]
    near, far = (Distances(side.astype(float), 1e-10, side.item, radius**2) for side in bounds)
    return near, far


def _root(square: Fraction) -> tuple[Fraction, Fraction]:
    """Bracket a square root."""
    scale = square.denominator * _ROOT_GRID
    whole = square.numerator * square.denominator * _ROOT_GRID**2
    below = math.isqrt(whole)
    return Fraction(below, scale), Fraction(below + (below**2 < whole), scale)
