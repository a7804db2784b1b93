"""Reading the options that the coefficients share."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

from argbest.core.problem import Problem, require_means
from argbest.core.table import Table
from argbest.errors import InputError, unknown
from argbest.exact import Number, to_fraction
from argbest.solvers.covering import Mixture
from argbest.solvers.dec.games import normalised, uniform

MAX_CELLS = 250_000

Center = Iterable[Number] | Mapping[Any, Number] | str
"""Weights on the rows, in order or by name; "mean" weighs them equally."""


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
