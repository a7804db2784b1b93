"""The points that a space of factors allows: testing, listing, drawing and projecting them."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from argbest.core.arms import Bools, Floats, Ints, distinct_names
from argbest.core.constraint import Constraint
from argbest.core.exclusions import (
    Conditional,
    Rule,
    column_of,
    matches,
    matches_any,
    read_conditionals,
    read_rules,
    row_keys,
)
from argbest.core.factor import Factor
from argbest.core.factor_changes import with_descriptors
from argbest.core.polytope import Polytope
from argbest.errors import InputError, about, listed

MAX_FACTORS = 50
_SIFTED = 1_100_000  # So many combinations are still checked one by one.
_TRIES = 50_000  # Draws, after which a part is too rare if it has had under `_FEWEST` hits.
_FEWEST = 25


@dataclass(frozen=True, eq=False)
class Domain:
    """A point has an entry for each factor. One that is absent has its conditional's `idle`."""

    factors: tuple[Factor, ...]
    rules: tuple[Rule, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    conditionals: tuple[Conditional, ...] = ()
    """Each comes after those that it depends on."""
    fixed: tuple[tuple[int, float], ...] = ()
    """Columns that are held at one entry."""

    def narrowed(self) -> Self:
        """Return it with each range cut to what the constraints leave, or refuse if nothing is."""
        optional = {each.column for each in self.conditionals}
        deciding = {condition.column for each in self.conditionals for condition in each.rule}
        bound = {column for each in self.constraints for column in each.columns}
        for column in (bound & deciding) if bound & optional else ():
            raise InputError(
                f"Limits cannot be on both a conditional factor and {self.factors[column].name}, "
                "which decides whether one exists. Use `exclude=` for one of them.",
                "limit",
            )
        factors = [factor.as_stated() for factor in self.factors]
        firm = [c for c in self.constraints if len(c.columns) == 1 or not optional & {*c.columns}]
        if firm:
            if not (polytope := Polytope(factors, firm)).variables:
                alone = (each for each in firm if not Polytope(factors, [each]).variables)
                raise self.nothing_left([*alone][:1] or firm)
            for column, own in zip(polytope.columns, polytope.variables, strict=False):
                factors[column] = own if own.low < own.high else factors[column]
        return dataclasses.replace(self, factors=tuple(factors))

    def absent(self, points: Floats) -> Bools:
        """Mark the entries whose factors do not exist at their points."""
        absent = np.zeros(points.shape, dtype=np.bool_)
        for column, rule, _ in self.conditionals:
            absent[:, column] = ~matches(rule, self.factors, points, absent)
        return absent

    def canonical(self, points: Floats) -> Floats:
        """Return the points with the one entry that each absent factor has."""
        idle = {each.column: each.idle for each in self.conditionals}
        return (
            np.where(self.absent(points), [idle.get(at, 0) for at in self._columns], points) + 0.0
        )

    def values(self, points: Floats) -> Floats:
        """Return the numbers that the entries stand for, with 0 for an absent factor."""
        columns = [factor.values(points[:, at]) for at, factor in enumerate(self.factors)]
        return np.where(self.absent(points), 0.0, np.column_stack(columns))

    def contains(self, points: Floats) -> Bools:
        """Mark the points that may be tried."""
        return ~np.any([marks for marks, _ in self.faults(points)], axis=0)

    def faults(self, points: Floats) -> Iterator[tuple[Bools, str]]:
        """Yield each reason why a point may not be tried, after the points for which it holds."""
        absent = self.absent(points)
        for at, factor in enumerate(self.factors):
            yield ~(factor.offers(points[:, at]) | absent[:, at]), f"it is outside {factor}"
        for at, _, idle in self.conditionals:
            yield absent[:, at] & (points[:, at] != idle), f"it has no {self.factors[at].name}"
        for at, entry in self.fixed:
            yield absent[:, at] | (points[:, at] != entry), f"{self.factors[at].name} is fixed"
        yield matches_any(self.rules, self.factors, points, absent), "that combination is ruled out"
        values = self.values(points) if self.constraints else points
        for each in self.constraints:
            yield ~(each.holds(values) | absent[:, each.columns].all(axis=1)), f"it breaks {each}"

    def point(self, levels: Mapping[str, Any]) -> Floats:
        """Return the point with these levels. An absent factor needs none, and any is ignored."""
        point, optional = np.zeros((1, len(self.factors))), self.conditionals
        order = [each.column for each in optional]
        lacking = []
        for column in [at for at in range(len(self.factors)) if at not in order] + order:
            factor = self.factors[column]
            if column in order and self.absent(point)[0, column]:
                continue
            if factor.name in levels:
                point[0, column] = factor.entry(levels[factor.name])
            else:
                lacking.append(factor.name)
        if lacking:
            raise InputError(f"An option needs every factor, and this lacks {listed(lacking)}.")
        return self.canonical(point)[0]

    def fault(self, point: Floats) -> str:
        """Say why this point may not be tried."""
        for factor, entry in zip(self.factors, point, strict=True):
            if entry in factor.dropped:
                return f"the {factor.name} level {factor.label(entry)} was dropped"
        faults = (reason for marks, reason in self.faults(point[None]) if marks[0])
        return next(faults, "it is not among the allowed combinations")

    def listing(self, most: int) -> Floats | None:
        """Return every point, the last factor changing fastest, unless there are over `most`."""
        is_sifted = self.rules or self.constraints or self.conditionals
        optional, points = {each.column for each in self.conditionals}, np.zeros((1, 0))
        firm = [each for each in self.constraints if optional.isdisjoint(each.columns)]
        weights = np.reshape([each.weights for each in firm], (-1, len(self.factors))).T
        lows, highs = np.reshape([(each.low, each.high) for each in firm], (-1, 2)).T
        ends = np.transpose([factor.ends for factor in self.factors])
        terms, sums = np.sort(ends[:, :, None] * weights, axis=0), np.zeros((1, len(firm)))
        room = 1e-9 * np.abs(terms).sum(axis=(0, 1))
        for at, factor in enumerate(self.factors):
            if len(points) * factor.count > (_SIFTED if is_sifted else most):
                return None
            entries = np.tile(np.array(factor.open_levels, dtype=np.float64), len(points))
            points = np.column_stack([points.repeat(len(factor.open_levels), 0), entries])
            sums = sums.repeat(len(factor.open_levels), 0) + np.outer(
                factor.values(entries), weights[at]
            )
            least, largest = terms[:, at + 1 :].sum(axis=1)  # What the later factors can add.
            hopeful = ((sums + least - room <= highs) & (sums + largest + room >= lows)).all(axis=1)
            points, sums = points[hopeful], sums[hopeful]
        points = self.canonical(points) if optional else points
        return points if len(points := distinct(points[self.contains(points)])) <= most else None

    def sample(self, rng: np.random.Generator, count: int, *, exact: bool = False) -> Floats:
        """Draw allowed points uniformly, on a log range in its logarithm.

        Where constraints make that slow, it is only roughly so, unless it must be `exact`.
        """
        found = np.zeros((0, len(self.factors)))
        while len(found) < count:
            drawn = self._draw(
                rng, min(math.ceil((count - len(found)) / self.share), _TRIES), exact
            )
            found = np.vstack([found, drawn[self.contains(drawn)]])
        return found[:count]

    @functools.cached_property
    def share(self) -> float:
        """About what share of the draws the rules leave. It refuses a domain that has too few."""
        if not (self.rules or self.constraints or self.fixed):
            return 1.0
        for tries in _TRIES // 100, _TRIES if self.rules else _TRIES // 10:
            hits = np.count_nonzero(self.contains(self._draw(np.random.default_rng(0), tries)))
            if hits >= _FEWEST:
                return float(hits / tries)
        raise self.nothing_left(self.constraints, is_sure=False)

    def project(self, points: Floats, held: Sequence[int] = (), *, coarse: bool = False) -> Floats:
        """Move points to settable values that meet the constraints. Rules may still bar them.

        The columns in `held` stay as they are. With `coarse`, ranges take round numbers.
        """
        points = np.array(points, dtype=np.float64, ndmin=2)
        for at in (at for at in self._columns if at not in held):
            factor = self._offered[at]
            if not factor.is_range:
                points[:, at] = factor.nearest(factor.values(points[:, at]))
            elif at not in self._bound:
                points[:, at] = (factor.rounded if coarse else factor.snap)(points[:, at])
        for rows, polytope in self._branches(points):
            cells, kept = np.ix_(rows, np.array(polytope.columns)), np.isin(polytope.columns, held)
            moved = polytope.project(self.values(points)[cells], kept, coarse=coarse)
            points[cells] = np.where(kept, points[cells], moved)
        return self.canonical(points)

    def nothing_left(
        self, constraints: Sequence[Constraint], *, is_sure: bool = True
    ) -> InputError:
        """Return the error for an empty domain, which names what empties it."""
        columns = sorted({column for each in constraints for column in each.columns})
        causes = [*map(str, constraints)] + ["`exclude=`"] * bool(self.rules)
        causes += [f"{self.factors[at].name}={self.factors[at].label(x)}" for at, x in self.fixed]
        of = f" of {listed(self.factors[at].as_stated() for at in columns)}" * bool(columns)
        allowed = f"{of} is allowed by {' and '.join(causes)}"
        few = (
            f"No combination{allowed}, or too few to find by drawing. Check the steps, narrow the "
            "factors, or list the allowed combinations in a file."
        )
        none = f"No combination{allowed}, so there is nothing to try."
        return InputError(none if is_sure else few, "limit" if constraints else "exclude")

    def _draw(self, rng: np.random.Generator, count: int, exact: bool = False) -> Floats:
        """Draw each factor by itself, and then afresh those that constraints tie together."""
        points = np.column_stack([factor.draw(rng, count) for factor in self._offered])
        for rows, polytope in self._branches(points):
            if len(found := polytope.sample(rng, len(rows), exact=exact)) < len(rows):
                raise self.nothing_left(self.constraints, is_sure=False)
            points[np.ix_(rows, np.array(polytope.columns))] = found
        return self.canonical(points)

    def _branches(self, points: Floats) -> Iterator[tuple[Ints, Polytope]]:
        """Group the rows by the constrained factors that they lack, which count as 0."""
        absent = self.absent(points) & np.isin(self._columns, self._bound)
        for lacking in distinct(absent) if self.constraints else ():
            if (key := lacking.tobytes()) not in self._polytopes:
                parts = (c._replace(weights=tuple(c.weights * ~lacking)) for c in self.constraints)
                left = [each for each in parts if each.columns]
                self._polytopes[key] = Polytope(self._offered, left) if left else None
            if (polytope := self._polytopes[key]) and polytope.variables:
                yield np.flatnonzero((absent == lacking).all(axis=1)), polytope

    @property
    def _columns(self) -> range:
        return range(len(self.factors))

    @functools.cached_property
    def _bound(self) -> list[int]:
        return [column for each in self.constraints for column in each.columns]

    @functools.cached_property
    def _offered(self) -> list[Factor]:
        fixed = dict(self.fixed)
        return [f.only(fixed[at]) if at in fixed else f for at, f in enumerate(self.factors)]

    @functools.cached_property
    def _polytopes(self) -> dict[bytes, Polytope | None]:
        return {}


def distinct(rows: NDArray[Any]) -> NDArray[Any]:
    """Return the first of each set of equal rows, in their order."""
    return rows[np.sort(np.unique(row_keys(rows), return_index=True)[1])]


def define(
    factors: Sequence[Factor],
    describe: Mapping[Any, Any] | None = None,
    exclude: Any = (),
    only_if: Any = (),
    constraints: Sequence[Constraint] = (),
) -> Domain:
    """Read what is said of some factors, as `Factors` takes it."""
    check_factors(len(factors))
    distinct_names([factor.name for factor in factors], "factor")
    defined = list(factors)
    with about("describe"):
        for name, lines in (describe or {}).items():
            column = column_of(defined, name)
            defined[column] = with_descriptors(defined[column], lines)
    with about("exclude"):
        rules = read_rules(exclude, defined)
    with about("only_if"):
        conditionals = read_conditionals(only_if, defined)
    return Domain(tuple(defined), rules, tuple(constraints), conditionals).narrowed()


def check_factors(count: int) -> None:
    """Refuse a space with no factors, or too many."""
    if not 0 < count <= MAX_FACTORS:
        raise InputError(f"A space has 1 to {MAX_FACTORS} factors, and this has {count:,}.")
