"""Hanneke & Wang's variant of the coefficient, its curve, and Foster et al.'s original."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.problem import Problem, require_means
from argbest.core.table import Table
from argbest.errors import InputError, unknown
from argbest.exact import Number, to_fraction, to_list
from argbest.results import Result, columns, plain
from argbest.solvers.dec.branch_and_bound import solve
from argbest.solvers.dec.certificates import Dec, DecSupremum, supremum
from argbest.solvers.dec.distances import Distances, Hull, hellinger
from argbest.solvers.dec.losses import Gaps, Losses, Misses
from argbest.solvers.dec.search import Solution, search
from argbest.solvers.games import Mixture, normalised, uniform
from argbest.solvers.result import Side
from argbest.solvers.search.limit import TIME_LIMIT, Limit

MAX_CELLS = 250_000

Center = Iterable[Number] | Mapping[Any, Number] | str
"""Weights on the rows, in order or by name; "mean" weighs them equally."""

_USUAL_RADII = 10
_MOST_RADII = 1000

_MAX_ORIGINAL_CELLS = 1024


def small_table(problem: Problem, most: int = MAX_CELLS) -> Table:
    """Return the problem's table, if it is complete and has at most so many cells."""
    require_means(problem)
    if not isinstance(table := problem.source, Table):
        raise InputError(
            "This coefficient needs a table of means. For an infinite class, use a finite part "
            "of it, such as gallery:singletons,k=8."
        )
    if table.means.size > most:
        raise InputError(
            f"This coefficient takes tables of up to {most:,} cells, and this one has "
            f"{table.means.size:,}. Use fewer scenarios or arms."
        )
    table.require_complete()
    return table


def read_radius(radius: Number) -> Fraction:
    """Return the radius exactly."""
    if (exact := to_fraction(radius, "The radius")) < 0:
        raise InputError(f"The radius must be 0 or more, not {radius}.")
    return exact


def read_center(center: Center, table: Table) -> Mixture:
    """Return the weights by row. Decimals may miss a sum of 1 by rounding, and are then scaled."""
    count = len(table.scenarios)
    if isinstance(center, Mapping):
        for name in center.keys() - set(table.scenarios):
            raise unknown("scenario", name, table.scenarios)
        center = [center.get(name, 0) for name in table.scenarios]
    if isinstance(center, str):
        center = center.split(",")
    given = list(center) if isinstance(center, Iterable) else [center]
    if len(given) == 1 and str(given[0]).strip() == "mean":
        return uniform(count)
    if len(given) != count:
        raise InputError(
            f"The center needs one weight for each of the {count:,} scenarios, not {len(given):,}. "
            "For equal weights, write mean."
        )
    weights = [to_fraction(weight, "A weight of the center") for weight in given]
    if min(weights) < 0:
        raise InputError(f"The center's weights must be 0 or more, not {float(min(weights)):g}.")
    if abs(float(sum(weights)) - 1) > 1e-4:
        raise InputError(
            f"The center's weights must sum to 1, not {float(sum(weights)):g}. "
            "Fractions such as 1/3 are read exactly."
        )
    return normalised(dict(enumerate(weights)))


def decision_estimation_coefficient(
    problem: Problem,
    *,
    radius: Number,
    center: Center | None = None,
    time_limit: Number = TIME_LIMIT,
) -> Dec | DecSupremum:
    """Return the least worst-case chance of a bad answer, among the rows near a centre.

    This is dec in Hanneke & Wang, section 5.2.

    The table may have 250,000 cells. The certificate's `p`, `q` and `inside` prove the upper bound,
    and `proof` the lower. If that needs over 1,000 cases, or fewer on a large table, `proof` is
    None and `check` confirms only the upper bound. For the supremum, `worst` is the hardest centre
    found.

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
    limit, table = Limit.of(time_limit), small_table(problem)
    weights = None if center is None else read_center(center, table)
    return _coefficient(problem, read_radius(radius), weights, limit)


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
    center: Center | None = None,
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
    limit, table = Limit.of(time_limit), small_table(problem)
    weights = None if center is None else read_center(center, table)
    if radii is None:
        widest = max(high - low for low, high in zip(*Hull(table).box(), strict=True))
        radii = [widest * step / _USUAL_RADII for step in range(1, _USUAL_RADII + 1)]
    given = to_list(radii, "radii", most=_MOST_RADII)
    rising, points = sorted(set(map(read_radius, given))), []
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


@dataclass(frozen=True)
class OriginalDec(Dec):
    """As `Dec`, with Hellinger distances, and with the expected gap to the best arm as the loss."""

    def _loss(self) -> str:
        return "an arm drawn from this p falls short of the best, on average, by"

    def _setting(self, problem: Problem, center: Mixture) -> tuple[Distances, Distances, Losses]:
        return *hellinger(Hull(problem.table), center, self.radius), Gaps(problem)


def original_dec(
    problem: Problem,
    *,
    radius: Number,
    center: Center,
    time_limit: Number = TIME_LIMIT,
) -> OriginalDec:
    """Return the least worst-case expected gap, among the rows near a centre.

    This is the constrained coefficient of Foster et al. (2023), as Hanneke & Wang give it in their
    equation 5. The squared Hellinger distance is the sum of (√P - √Q)², so it is at most 2. The
    problem's eps plays no part.

    Args:
        problem: A problem on a table of up to 1,024 cells, with bernoulli noise.
        radius: How near the centre a row must be, in Hellinger distance.
        center: The rows' weights, as a list or by name, or "mean".
        time_limit: Seconds, after which the result is an interval.

    Examples:
        >>> problem = Problem(gallery.needle(k=2), eps=0.1, noise="bernoulli")
        >>> round(float(original_dec(problem, radius=1, center=[0.5, 0.5]).upper), 3)
        0.5
    """
    limit, table = Limit.of(time_limit), small_table(problem, _MAX_ORIGINAL_CELLS)
    if problem.noise.shape != "binary":
        raise InputError(
            "The original coefficient depends on the rewards' distribution, and is computed for "
            f"bernoulli noise, not {problem.noise}. State that noise."
        )
    weights, exact_radius = read_center(center, table), read_radius(radius)
    near, far = hellinger(Hull(table), weights, exact_radius)
    gaps = Gaps(problem)
    lower, plan, proof = search(far, gaps, limit=limit)
    if not np.array_equal(near.inside(plan.q), far.inside(plan.q)):  # A tie, to thirty digits.
        plan = search(near, gaps, limit=limit).plan
    solution = Solution(lower, plan, proof)
    return OriginalDec.from_solution("original dec", table, exact_radius, weights, near, solution)
