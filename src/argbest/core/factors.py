"""A space whose arms are combinations of factors."""

import contextlib
import copy
import dataclasses
import functools
import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np

from argbest.core.arms import MAX_ARMS, Arms, Bools, Floats, distinct_names, frozen
from argbest.core.combination import JOINER, Combination
from argbest.core.constraint import Constraint
from argbest.core.domain import MAX_FACTORS, Domain, check_factors, define
from argbest.core.exclusions import Condition, column_of, matches
from argbest.core.factor import MAX_LEVELS, Factor
from argbest.core.factor_changes import with_stray
from argbest.core.limit import limit_texts
from argbest.core.table import Table
from argbest.errors import InputError, about, listed, unknown
from argbest.exact import to_float

MAX_LISTED = 20_000
"""A space of levels with more combinations than this is searched without a list."""
MAX_CAMPAIGNS = 5
_COARSE = 6  # So few steps are modelled as levels.
_SHORT = 100  # And so are any, if they make at most so many arms.
_NEAR = 0.05  # Of each factor: a result so near an allowed setting can vouch for it.
_MISWEIGHED = 0.1  # The share of its total by which a measured mixture may miss it.


class Campaign(NamedTuple):
    """A past search of the same space: what was tried, and the rewards in the user's units."""

    name: Any
    points: Floats
    values: Floats


class Factors(Arms):
    """Every combination of some factors, such as ligand by base by temperature.

    Each arm is a mapping from a factor's name to its level, and prints as a name such as
    "XPhos / KOAc / 90". For a file of allowed combinations, use `read_table(..., factors=...)`.

    Levels that are all numbers are ordered, and those that differ only by rounding are one level.
    Text that looks like a mistyped range, such as "60-120", is refused unless it has double quotes
    around it. A range in whole steps gives `int` values.

    Steps are modelled as a smooth range, which finds a good setting sooner. They become a list of
    levels if no factor is a plain range, at most 20,000 arms are left, and either there are at most
    100 arms, no factor has over 6 steps, or the problem needs a list, as with `cost=` or `top=`.

    A setting that was measured outside the space informs the model, but is never the answer. If it
    missed an allowed one by at most 5% of each factor's span, that one may be the answer without a
    trial of its own. A number that is outside by over half the span, or a mixture that misses its
    total by over a tenth, is refused as a likely typo.

    Args:
        factors: For each name, a list of levels (text or numbers), or a range written "LO:HI",
            "LO:HI:log", "LO:HI:STEP" or, for whole numbers, "LO..HI:log". The space may be far
            too large to list.
        describe: For some factors, numbers that describe each level: {level: numbers}, or a data
            frame indexed by level.
        exclude: Combinations that are ruled out. Each is a mapping from factors to a level, a list
            of levels or a stretch "LO:HI", and rules out the arms that match all of it.
        only_if: Factors that exist only at some levels of others, such as "degree:kernel=poly", a
            list of those, or {"degree": {"kernel": "poly"}}. Other arms lack the factor. A
            condition may be a stretch, as in "cooling:temp=100:". All of a factor's conditions must
            hold, and a factor that depends on an absent one is absent too.
        limit: Up to ten linear constraints on numeric factors, such as "a+2*b<=1" or "a+b+c=100".
            `Problem` takes them too. Factors are rounded one by one, and the last takes up the
            remainder. An absent factor counts as 0, and a limit whose factors are all absent is
            met. Limits cannot be on both a conditional factor and one that decides a condition.
        past: One to five past campaigns by name, each a list of (arm, reward) pairs.

    Examples:
        >>> levels = {"solvent": ["water", "DMF"], "temp": [60, 90, 120]}
        >>> space = Factors(levels, exclude=[{"solvent": "water", "temp": "100:"}])
        >>> len(space.arms), space.arms[0], str(space.arms[0])
        (5, {'solvent': 'water', 'temp': 60}, 'water / 60')
    """

    domain: Domain
    points: Floats
    """A row for each arm, with a level's index or a range's number for each factor. If the space
    is not listed, its arms are only those that were given a number so far."""
    past: tuple[Campaign, ...] = ()
    truths: Table | None = None
    """The arms' true means, which only a simulation's world may see."""
    runs: Any = None
    """If it was read from a file with values, that file's lines, for `analyze`."""
    is_product: bool = True
    """False if the allowed combinations were given one by one."""
    titles: tuple[str, ...] | None = None
    """The arms' own names, if their levels do not name them."""
    stand_ins: Mapping[int, int] = MappingProxyType({})
    """For an arm that was measured just outside the space, the allowed arm beside it."""
    frontiers: tuple[Condition, ...] = ()
    """The far half of each stretch by which a range was widened."""
    _stated: tuple[Any, ...] = ()  # What it was built from, until it changes.

    def __init__(
        self,
        factors: Mapping[Any, Any],
        *,
        describe: Mapping[Any, Any] | None = None,
        exclude: Iterable[Mapping[Any, Any]] = (),
        only_if: str | Iterable[str] | Mapping[Any, Any] = (),
        limit: str | Iterable[str] | None = None,
        past: Mapping[Any, Any] | None = None,
    ) -> None:
        if not isinstance(factors, Mapping):
            raise InputError(
                'Give the factors by name, as in Factors({"base": ["KOAc", "CsOAc"], "temp": '
                '"60:120"}). For a file or a data frame, use read_table(..., factors=...).'
            )
        with about("factor"):
            check_factors(len(factors))
            defined = [Factor.stated(*item) for item in factors.items()]
        rules = [exclude] if isinstance(exclude, Mapping | str) else list(exclude)
        self._stated = defined, describe, rules, only_if, past or {}
        self._build([Constraint.read(text, defined) for text in limit_texts(limit)])

    @classmethod
    def assemble(
        cls,
        domain: Domain | Sequence[Factor],
        points: Floats | None,
        *,
        titles: Sequence[str] | None = None,
    ) -> Self:
        """Return the space of just these distinct points, or with None, one that has no list."""
        space = cls.__new__(cls)
        space.domain = domain if isinstance(domain, Domain) else define(domain)
        space.is_product = points is None
        space._list(points, titles)
        return space

    @property
    def factors(self) -> tuple[Factor, ...]:
        """Its factors, in the order of a point's entries."""
        return self.domain.factors

    @functools.cached_property
    def open(self) -> Bools:
        """Marks the arms that may be tried: all, until some are dropped or measured outside."""
        return frozen(self.domain.contains(self.points))

    @functools.cached_property
    def size(self) -> float:
        """How many arms may be tried: infinite with a range, and at most about so many unlisted."""
        if self.is_listed:
            return float(np.count_nonzero(self.open))
        counts = [math.inf if f.is_range else f.count for f in self.factors]
        return math.prod(map(float, counts)) * self.domain.share

    def sample(self, rng: np.random.Generator, count: int, *, exact: bool = False) -> Floats:
        """Draw allowed points independently, as `Domain.sample` does."""
        if self.is_listed:
            return np.array(self.points[rng.choice(np.flatnonzero(self.open), count)])
        return self.domain.sample(rng, count, exact=exact)

    def allows(self, points: Floats) -> Bools:
        """Mark the points that may be tried."""
        points = np.atleast_2d(np.asarray(points, dtype=np.float64))
        allowed = self.domain.contains(points)
        if self.is_listed:
            allowed[allowed] = [self.number_of(point) is not None for point in points[allowed]]
        return allowed

    def number_of(self, point: Floats) -> int | None:
        """Return the index of the arm at this point, if it has one."""
        return self._numbers.get(key_of(point))

    def arm_at(self, point: Floats) -> Combination:
        """Return the arm at a point."""
        if (number := self.number_of(point)) is not None:
            return self.arms[number]
        return self._combinations(np.array([point]))[0]

    def point_of(self, arm: Any, *, closed_too: bool = False) -> Floats:
        """Return the point of an allowed arm, given as a mapping, a name or "a=1, b=2".

        With `closed_too` it may be ruled out, as long as its levels are known.
        """
        is_name = not isinstance(arm, Mapping) or isinstance(arm, Combination)
        if is_name and str(arm) in self._named:
            point = np.array(self.points[self._named[str(arm)]])
        else:
            point = self.domain.point(self._levels_of(arm))
        if not closed_too and not self.allows(point)[0]:
            raise InputError(
                f"The option {self.arm_at(point)} cannot be tried: {self.domain.fault(point)}."
            )
        return point

    def measuring(self, arm: Any) -> tuple[Self, Floats]:
        """Return a space that can describe a measured setting, however off it is, and its point."""
        twin = self.with_strays(levels := self._levels_of(arm))
        point = twin.domain.point(levels)
        values = twin.domain.values(point[None])
        for each in self.domain.constraints:
            is_mixture = each.low == each.high != 0 and values[0, each.columns].any()
            if is_mixture and not each.holds(values, _MISWEIGHED)[0]:
                raise InputError(
                    f"The setting {twin.arm_at(point)} is far from meeting {each}. Check it for "
                    "a typo."
                )
        return twin, point

    def with_strays(self, levels: Mapping[str, Any]) -> Self:
        """Return a copy in which any of these numbers that is no level is a closed one."""
        factors = tuple(with_stray(each, levels.get(each.name, "")) for each in self.factors)
        return self if factors == self.factors else self.with_domain(factors=factors)

    def beside(self, point: Floats, meant: Floats | None = None) -> Floats | None:
        """Return the allowed setting that a measured one barely missed, if there is one."""
        near = self.domain.project(point)[0] if meant is None else meant
        for factor, own in zip(self.factors, np.transpose([point, near]), strict=True):
            if np.ptp(factor.unit(own)) > _NEAR * factor.is_numeric:
                return None
        return near if self.allows(near)[0] else None

    def unvisited(self, points: Floats, tried: Bools) -> Bools:
        """Mark the points in the far half of a widened range, if no tried point lies there."""
        found = np.zeros(len(points), dtype=np.bool_)
        for frontier in self.frontiers:
            far = matches((frontier,), self.factors, points, self.domain.absent(points))
            found |= far & ~far[tried].any()
        return found

    def vouched_for(self, tried: Bools) -> Bools:
        """Mark the tried arms, and the allowed ones that a tried one barely missed."""
        near = [arm for stray, arm in self.stand_ins.items() if stray < len(tried) and tried[stray]]
        return tried | np.isin(np.arange(len(tried)), near)

    def fixing(self, values: Mapping[Any, Any]) -> Self:
        """Return the space in which only points with these factors at these values are allowed."""
        fixed = dict(self.domain.fixed)
        for name, value in values.items():
            factor = self.factors[column := column_of(self.factors, name)]
            fixed[column] = factor.entry(value)
            if not factor.offers(np.array([fixed[column]]))[0]:
                raise InputError(f"{name}={value} cannot be tried: it is outside {factor}.")
        return self.with_domain(fixed=tuple(fixed.items())).require_arms()

    def limited(self, constraints: Sequence[Constraint], *, wants_list: bool = False) -> Self:
        """Return the space within these too. In a list, the arms that break them only close.

        Steps become levels if few enough arms are left, or if a list is wanted and can be had.
        """
        every = tuple(dict.fromkeys([*self.domain.constraints, *constraints]))
        if self._stated and not self.is_listed and (constraints or wants_list):
            twin = self._fresh().having(_stated=self._stated)
            twin._build(every, wants_list=wants_list)
            return twin
        if every == self.domain.constraints:
            return self
        domain = dataclasses.replace(self.domain, constraints=every).narrowed()
        return self.with_domain(factors=domain.factors, constraints=every)

    def having(self, **changes: Any) -> Self:
        """Return a copy with other `truths` or `past`."""
        twin = copy.copy(self)
        vars(twin).update(changes)
        return twin

    def with_points(self, points: Floats | list[Floats]) -> Self:
        """Return a copy in which these new points are the next arms."""
        twin, new = self._fresh(), np.reshape(points, (-1, len(self.factors)))
        twin.points = frozen(np.vstack([self.points, new]))
        twin.arms = (*self.arms, *self._combinations(new))
        twin._numbers = self._numbers | {key_of(p): at for at, p in enumerate(new, len(self.arms))}
        twin.features, twin.truths = twin._features(), None
        if self.titles is not None:
            twin.titles = tuple(map(str, distinct_names(twin.arms, "arm")))
        return twin

    def summary(self) -> str:
        """Say how large it is, and what its factors are."""
        count = math.prod(float(factor.count) for factor in self.factors)
        if self.is_listed or math.isinf(count):
            size = f"{self.size:,.0f}" if self.is_listed else "infinitely many"
        else:
            is_less = self.domain.constraints or self.domain.conditionals
            hedge = "fewer than " if is_less else "about " * (self.domain.share < 1 or count >= 1e7)
            size = f"{hedge}{count * self.domain.share:,.7g}"
        return f"{size} combinations of {listed(self.factors, MAX_FACTORS)}"

    def __repr__(self) -> str:
        return f"Factors({self.summary()})"

    def _build(self, constraints: Sequence[Constraint], *, wants_list: bool = False) -> None:
        """Model steps as levels where they make a short list, and otherwise as ranges."""
        factors, describe, exclude, only_if, past = self._stated
        stepped = max(factor.count if factor.is_range else 0 for factor in factors)
        most = MAX_LISTED if wants_list or stepped <= _COARSE else _SHORT
        points = None
        if all(factor.count <= MAX_LEVELS for factor in factors):
            levels = [factor.as_list() for factor in factors]
            self.domain = define(levels, describe, exclude, only_if, constraints)
            points = self.domain.listing(most)
        if points is None:
            self.domain, points = define(factors, describe, exclude, only_if, constraints), None
        self._list(points)
        self.past = tuple(self._campaign(*item) for item in past.items())
        check_campaigns(len(self.past))

    def _campaign(self, name: Any, given: Any) -> Campaign:
        try:
            pairs = [(a, b) for a, b in (given.items() if isinstance(given, Mapping) else given)]
        except (TypeError, ValueError):
            pairs = []
        if not pairs:
            raise InputError(f"Give the campaign {name!r} as (arm, reward) pairs.", "scenario")
        points = []
        for arm, _ in pairs:
            space, point = self.measuring(arm)
            self.domain = space.domain
            points.append(point)
        values = np.array([to_float(value, "A past result") for _, value in pairs])
        return Campaign(name, frozen(np.array(points)), frozen(values))

    def _list(self, points: Floats | None, titles: Sequence[str] | None = None) -> None:
        self.is_listed, self.titles = points is not None, None if titles is None else tuple(titles)
        self.points = frozen(np.zeros((0, len(self.factors))) if points is None else points + 0.0)
        if len(self.points) > MAX_ARMS:
            raise InputError(
                f"There are {len(self.points):,} options, and the limit is {MAX_ARMS:,}."
            )
        self.arms = distinct_names(self._combinations(self.points, titles), "arm")
        self.features = self._features()
        self.require_arms()
        if titles is not None and len(self._numbers) < len(self.arms):
            first = next(at for at, point in enumerate(self.points) if self.number_of(point) != at)
            raise InputError(
                f"The options {titles[first]!r} and {str(self.arm_at(self.points[first]))!r} have "
                "the same factors. Add a column that tells them apart to `factors=`."
            )

    def require_arms(self) -> Self:
        """Return the space, or refuse it if nothing may be tried."""
        if self.size:
            return self
        if self.domain.constraints or self.domain.fixed:
            raise self.domain.nothing_left(self.domain.constraints)
        raise InputError("Every combination is ruled out, so there is nothing to try.", "exclude")

    def _combinations(
        self, points: Floats, titles: Sequence[str] | None = None
    ) -> list[Combination]:
        by_name = {factor.name: factor for factor in self.factors}
        entries = np.where(self.domain.absent(points), math.nan, points).tolist()
        names: Sequence[str | None] = titles or [None] * len(points)
        return [Combination(by_name, *line) for line in zip(entries, names, strict=True)]

    def _features(self) -> Floats | None:
        """Factors that are all numbers serve the shaped assumptions too."""
        is_numeric = all(factor.numbers is not None for factor in self.factors)
        return frozen(self.domain.values(self.points)) if is_numeric else None

    def _fresh(self) -> Self:
        """Return a copy that has forgotten what was worked out."""
        twin = self.having(_stated=())
        for name, member in vars(Factors).items():
            if isinstance(member, functools.cached_property):
                vars(twin).pop(name, None)
        return twin

    def with_domain(self, **changes: Any) -> Self:
        """Return a copy with these fields of its domain changed. Every arm keeps its number."""
        domain = dataclasses.replace(self.domain, **changes)
        return self._fresh().having(domain=domain, _numbers=self._numbers)

    def _levels_of(self, arm: Any) -> Mapping[str, Any]:
        if isinstance(arm, Mapping):
            return arm
        if (name := str(arm)) in self._named:
            return self.arms[self._named[name]]
        names = "|".join(re.escape(factor.name) for factor in self.factors)
        before, *pairs = re.split(rf"(?:^|[,;\s])\s*({names})\s*=", name)
        if pairs and not before.strip():
            if len(set(pairs[::2])) < len(pairs[::2]):
                raise InputError(f"The option {name[:200]!r} gives a factor twice. Give each once.")
            stray = re.search(r"[,;]\s*([^,;=]+)=", ",".join(pairs[1::2]))
            if stray and len(pairs) < 2 * len(self.factors) and not self.domain.conditionals:
                raise unknown("factor", stray[1], [factor.name for factor in self.factors])
            return {
                key: text.strip(" ,;") for key, text in zip(pairs[::2], pairs[1::2], strict=True)
            }
        parts, every = name.split(JOINER), [factor.name for factor in self.factors]
        if len(parts) == len(every):
            return dict(zip(every, parts, strict=True))
        optional = [every[each.column] for each in self.domain.conditionals]
        choices = itertools.combinations(optional, max(len(every) - len(parts), 0))
        for absent in itertools.islice(choices, MAX_LEVELS * (len(parts) < len(every))):
            levels = dict(zip((key for key in every if key not in absent), parts, strict=True))
            with contextlib.suppress(InputError):
                space, point = self.measuring(levels)
                if len(space.arm_at(point)) == len(parts):
                    return levels
        if self.titles is not None:
            raise unknown("arm", name, self.arms)
        example = self.arm_at(self.sample(np.random.default_rng(0), 1)[0])
        pairs = [f"{key}={label}" for key, label in example.labels().items()]
        raise InputError(
            f"There is no option {name[:200]!r}. Give a level for each factor, as in "
            f"{str(example)!r} or {','.join(pairs)!r}."
        )

    @functools.cached_property
    def _numbers(self) -> dict[bytes, int]:
        return {point.tobytes(): number for number, point in enumerate(self.points)}

    @functools.cached_property
    def _named(self) -> dict[str, int]:
        return {str(arm): number for number, arm in enumerate(self.arms)}


def key_of(point: Floats) -> bytes:
    """Return what equal points share."""
    return (np.asarray(point, dtype=np.float64) + 0.0).tobytes()


def check_campaigns(count: int) -> None:
    """Refuse more past campaigns than the model takes."""
    if count > MAX_CAMPAIGNS:
        raise InputError(
            f"There are {count:,} past campaigns, and `assume='factors'` takes up to "
            f"{MAX_CAMPAIGNS}. Keep those most like the new one; or name the options with `arm=`, "
            "and use `assume='history'`.",
            "scenario",
        )
