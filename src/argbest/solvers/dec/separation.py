"""An upper bound for every centre at once: the rows inside are within two radii of one another."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.solvers.covering import Mixture
from argbest.solvers.dec.distances import Distances, Hull
from argbest.solvers.dec.games import check_time, rough_game, roundings
from argbest.solvers.dec.losses import Misses
from argbest.solvers.dec.search import attained, plan_for

_MOST_ENTRIES = 600_000


class Separation(NamedTuple):
    """If `q` leaves row i inside, `answers[i]` misses with chance at most `value`."""

    value: Fraction
    q: Mixture
    answers: list[Mixture]


def separate(hull: Hull, misses: Misses, radius: Fraction, deadline: float) -> Separation | None:
    """Choose q to keep apart the rows that share no good arm, unless there are too many pairs."""
    means, good = hull.means, misses.good.astype(np.float64)
    if len(means) * means.size > 2 * _MOST_ENTRIES:
        return None
    first, second = np.nonzero(np.triu(good @ good.T == 0))
    if not len(first):
        return None
    q = roundings(rough_game((means[first] - means[second]) ** 2)[0])[0]
    plans = []
    for distances in _from_each_row(hull, radius):
        check_time(deadline)
        plans.append(plan_for(q, distances, misses))
    return Separation(max(plan.value for plan in plans), q, [plan.p for plan in plans])


def separation_bound(
    q: Mixture, answers: Sequence[Mixture], hull: Hull, misses: Misses, radius: Fraction
) -> Fraction | float:
    """Return the bound that q and one answer per row establish, without a solver."""
    pairs = zip(answers, _from_each_row(hull, radius), strict=True)
    return max(attained(p, q, distances, misses) for p, distances in pairs)


def _from_each_row(hull: Hull, radius: Fraction) -> Iterator[Distances]:
    return (hull.around({row: Fraction(1)}, 2 * radius) for row in range(len(hull.means)))
