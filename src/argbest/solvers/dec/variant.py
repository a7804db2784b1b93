"""Hanneke & Wang's variant of the decision-estimation coefficient, and its curve."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number
from argbest.results import Result, columns, plain
from argbest.solvers.covering import Mixture
from argbest.solvers.dec import inputs
from argbest.solvers.dec.center import Dec
from argbest.solvers.dec.distances import Hull
from argbest.solvers.dec.losses import Misses
from argbest.solvers.dec.solve import solve
from argbest.solvers.dec.supremum import DecSupremum, supremum
from argbest.solvers.result import Side
from argbest.solvers.search.limit import TIME_LIMIT, Limit

_USUAL_RADII = 10
_MOST_RADII = 1000


def decision_estimation_coefficient(
    problem: Problem,
    *,
    radius: Number,
    center: inputs.Center | None = None,
    time_limit: Number = TIME_LIMIT,
) -> Dec | DecSupremum:
    """Return the least worst-case chance of a bad answer, among the rows near a centre.

    This is dec in Hanneke & Wang, section 5.2.

    Args:
        problem: A problem on a small table.
        radius: A row is near if its mean squared distance from the centre, under a distribution q
            of one's choice, is at most this squared.
        center: The rows' weights, as a list or by name, or "mean". Without it, the result is the
            supremum over all centres.
        time_limit: Seconds, after which the result is an interval.

    Examples:
        >>> problem = Problem(gallery.needle(k=2), eps=0.1, noise="none")
        >>> decision_estimation_coefficient(problem, radius=1).value
        0.5
    """
    limit, table = Limit.of(time_limit), inputs.small_table(problem)
    weights = None if center is None else inputs.read_center(center, table)
    return _coefficient(problem, inputs.read_radius(radius), weights, limit)


@dataclass(frozen=True)
class DecCurve(Result):
    """Bounds on the coefficient at several radii.

    The coefficient never falls as the radius grows, so neighbours tighten `lower` and `upper`.

    Attributes:
        radii: In rising order.
        lower: A lower bound at each radius.
        upper: An upper bound at each radius.
        points: Each radius's own certificate.
    """

    radii: list[Fraction]
    lower: list[Fraction]
    upper: list[Fraction]
    points: list[Dec | DecSupremum]

    @property
    def checkable(self) -> Side:
        """What `check` confirms at every radius."""
        proved = all(point.checkable == "both bounds" for point in self.points)
        return "both bounds" if proved else "the upper bound"

    def check(self, problem: Problem) -> bool:
        """Confirm every point's certificate, and that the curve follows from them.

        Args:
            problem: The problem that it was computed for.
        """
        return self == _curve(self.points) and all(point.check(problem) for point in self.points)

    def to_dict(self) -> dict[str, Any]:
        numbers = {key: list(map(float, getattr(self, key))) for key in ("radii", "lower", "upper")}
        return numbers | {"points": plain(self.points)}

    def __str__(self) -> str:
        lines = zip(self.radii, self.lower, self.upper, strict=True)
        rows = [[f"{float(number):.4g}" for number in line] for line in lines]
        return columns(["radius", "dec at least", "at most"], rows)


def dec_curve(
    problem: Problem,
    *,
    radii: Iterable[Number] | None = None,
    center: inputs.Center | None = None,
    time_limit: Number = TIME_LIMIT,
) -> DecCurve:
    """Return the coefficient at several radii.

    Args:
        problem: A problem on a small table.
        radii: By default, ten even steps up to the widest range of any arm, where it is 1 - gamma.
        center: The rows' weights, as a list or by name, or "mean". Without it, the result is the
            supremum over all centres.
        time_limit: Seconds, which the radii share.

    Examples:
        >>> problem = Problem(gallery.needle(k=2), eps=0.1, noise="none")
        >>> [float(bound) for bound in dec_curve(problem, radii=[0.1, 1], center=[0.5, 0.5]).upper]
        [0.0, 0.5]
    """
    limit, table = Limit.of(time_limit), inputs.small_table(problem)
    weights = None if center is None else inputs.read_center(center, table)
    if radii is None:
        widest = max(high - low for low, high in zip(*Hull(table).box(), strict=True))
        radii = [widest * step / _USUAL_RADII for step in range(1, _USUAL_RADII + 1)]
    if isinstance(radii, str) or not isinstance(radii, Iterable):
        raise InputError(f"The radii must be a list of numbers, not {radii!r}.")
    given = list(itertools.islice(radii, _MOST_RADII + 1))
    if not 0 < len(given) <= _MOST_RADII:
        raise InputError(f"A curve needs between 1 and {_MOST_RADII:,} radii.")
    rising, points = sorted(set(map(inputs.read_radius, given))), []
    for place, radius in enumerate(rising):
        share = limit.share(1 / (len(rising) - place))
        points.append(_coefficient(problem, radius, weights, share))
    return _curve(points)


def _curve(points: list[Dec | DecSupremum]) -> DecCurve:
    radii = [point.certificate["radius"] for point in points]
    lower = itertools.accumulate((Fraction(point.lower) for point in points), max)
    upper = itertools.accumulate((Fraction(point.upper) for point in points[::-1]), min)
    return DecCurve(radii, list(lower), list(upper)[::-1], points)


def _coefficient(
    problem: Problem, radius: Fraction, center: Mixture | None, limit: Limit
) -> Dec | DecSupremum:
    if center is None:
        return supremum(problem, radius, limit)
    distances = Hull(problem.table).around(center, radius)
    solution = solve(distances, Misses(problem.good), limit)
    return Dec.from_solution("dec", problem.table, radius, center, distances, solution)
