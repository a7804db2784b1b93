"""A space whose arms are combinations of factors."""

import copy
import functools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from argbest.core.arms import MAX_ARMS, Arms, Bools, Floats, distinct_names, frozen
from argbest.core.combination import JOINER, Combination
from argbest.core.exclusions import Condition, Rule, column_of, read_rules, ruled_out
from argbest.core.factor import Factor
from argbest.core.table import Table
from argbest.errors import InputError, about, listed, unknown
from argbest.exact import to_float

MAX_FACTORS = 50
MAX_LISTED = 20_000
"""A space of levels with more combinations than this is searched without a list."""
MAX_CAMPAIGNS = 5
_SIFTED = 500_000  # So many combinations are still checked one by one against the rules.
_PROBES = 50_000  # Draws that estimate how much of a larger space the rules leave.
_FEWEST_HITS = 25


class Campaign(NamedTuple):
    """A past search of the same space: what was tried, and the rewards in the user's units."""

    name: Any
    points: Floats
    values: Floats


class Factors(Arms):
    """Every combination of some factors, such as ligand by base by temperature.

    Each arm is a mapping from a factor's name to its level, and prints as a name such as
    "XPhos / KOAc / 90". For a file of allowed combinations, use `read_table(..., factors=...)`.

    Args:
        factors: For each name, a list of levels (text or numbers), or a range written "LO:HI",
            "LO:HI:log", "LO:HI:STEP" or, for whole numbers, "LO..HI:log". The space may be far
            too large to list.
        describe: For some factors, numbers that describe each level: {level: numbers}, or a data
            frame indexed by level.
        exclude: Combinations that are ruled out. Each is a mapping from factors to a level, a list
            of levels or a stretch "LO:HI", and rules out the arms that match all of it.
        past: One to five past campaigns by name, each a list of (arm, reward) pairs.

    Examples:
        >>> levels = {"solvent": ["water", "DMF"], "temp": [60, 90, 120]}
        >>> space = Factors(levels, exclude=[{"solvent": "water", "temp": "100:"}])
        >>> len(space.arms), space.arms[0], str(space.arms[0])
        (5, {'solvent': 'water', 'temp': 60}, 'water / 60')
    """

    factors: tuple[Factor, ...]
    points: Floats
    """A row for each arm, with a level's index or a range's number for each factor. If the space
    is not listed, its arms are only those that were given a number so far."""
    rules: tuple[Rule, ...] = ()
    past: tuple[Campaign, ...] = ()
    truths: Table | None = None
    """The arms' true means, which only a simulation's world may see."""
    is_product: bool = True
    """False if the allowed combinations were given one by one."""
    titles: tuple[str, ...] | None = None
    """The arms' own names, if their levels do not name them."""

    def __init__(
        self,
        factors: Mapping[Any, Any],
        *,
        describe: Mapping[Any, Any] | None = None,
        exclude: Iterable[Mapping[Any, Any]] = (),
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
        self._define(defined, describe, exclude)
        self._list(self._product())
        self.past = self.campaigns(past or {})

    @classmethod
    def assemble(
        cls,
        factors: Sequence[Factor],
        points: Floats | None,
        *,
        titles: Sequence[str] | None = None,
        describe: Mapping[Any, Any] | None = None,
        rules: Sequence[Rule] = (),
    ) -> Self:
        """Return the space of just these distinct points, or with None, one that has no list."""
        space = cls.__new__(cls)
        space._define(factors, describe, ())
        space.rules, space.is_product = tuple(rules), points is None
        space._list(points, titles)
        return space

    @functools.cached_property
    def open(self) -> Bools:
        """Marks the arms that may still be tried: all, until a level is dropped."""
        return frozen(~ruled_out(self.rules, self.factors, self.points))

    @functools.cached_property
    def size(self) -> float:
        """How many arms may be tried: infinite with a range, and estimated if unlisted."""
        if self.is_listed:
            return float(np.count_nonzero(self.open))
        counts = [math.inf if f.is_range else len(f.open_levels) for f in self.factors]
        return math.prod(map(float, counts)) * self._share_allowed

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        """Draw allowed points independently and uniformly, on a log range in its logarithm."""
        if self.is_listed:
            return np.array(self.points[rng.choice(np.flatnonzero(self.open), count)])
        found = np.zeros((0, len(self.factors)))
        while len(found) < count:
            wanted = math.ceil((count - len(found)) / self._share_allowed)
            drawn = self._draw(rng, min(wanted, _PROBES))
            found = np.vstack([found, drawn[~ruled_out(self.rules, self.factors, drawn)]])
        return found[:count]

    def allows(self, points: Floats) -> Bools:
        """Mark the points that may be tried."""
        points = np.atleast_2d(np.asarray(points, dtype=np.float64))
        allowed = np.ones(len(points), dtype=np.bool_)
        for factor, entries in zip(self.factors, points.T, strict=True):
            within = (factor.low <= entries) & (entries <= factor.high)
            allowed &= within if factor.is_range else factor.snap(entries) == entries
        allowed[allowed] = ~ruled_out(self.rules, self.factors, points[allowed])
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
        return Combination(self._by_name, np.asarray(point).tolist())

    def point_of(self, arm: Any, *, closed_too: bool = False) -> Floats:
        """Return the point of an allowed arm, given as a mapping, a name or "a=1, b=2".

        With `closed_too` it may be ruled out, as long as its levels are known.
        """
        if (not isinstance(arm, Mapping) or isinstance(arm, Combination)) and str(
            arm
        ) in self._named:
            point = np.array(self.points[self._named[str(arm)]])
        else:
            levels = arm if isinstance(arm, Mapping) else self._levels_in(str(arm))
            if lacking := [factor.name for factor in self.factors if factor.name not in levels]:
                raise InputError(f"An option needs every factor, and this lacks {listed(lacking)}.")
            point = np.array([factor.entry(levels[factor.name]) for factor in self.factors])
        if not closed_too and not self.allows(point)[0]:
            raise InputError(
                f"The option {self.arm_at(point)} cannot be tried: {self._fault(point)}."
            )
        return point

    def campaigns(self, past: Mapping[Any, Any]) -> tuple[Campaign, ...]:
        """Read past campaigns by name, each as (arm, reward) pairs or a mapping of them."""
        found = []
        for name, given in past.items():
            try:
                pairs = [
                    (a, b) for a, b in (given.items() if isinstance(given, Mapping) else given)
                ]
            except (TypeError, ValueError):
                pairs = []
            if not pairs:
                raise InputError(f"Give the campaign {name!r} as (arm, reward) pairs.", "scenario")
            points = np.array([self.point_of(arm, closed_too=True) for arm, _ in pairs])
            values = np.array([to_float(value, "A past result") for _, value in pairs])
            found.append(Campaign(name, frozen(points), frozen(values)))
        check_campaigns(len(found))
        return tuple(found)

    def having(self, **changes: Any) -> Self:
        """Return a copy with other `truths` or `past`."""
        twin = copy.copy(self)
        vars(twin).update(changes)
        return twin

    def with_points(self, points: Floats) -> Self:
        """Return a copy in which these new points are the next arms."""
        twin, new = self._fresh(), np.reshape(points, (-1, len(self.factors)))
        twin.points = frozen(np.vstack([self.points, new]))
        twin.arms = (*self.arms, *(Combination(twin._by_name, row) for row in new.tolist()))
        twin.features, twin.truths = twin._features(), None
        if self.titles is not None:
            twin.titles = tuple(map(str, distinct_names(twin.arms, "arm")))
        return twin

    def without(self, point: Floats) -> Self:
        """Return the space with this one combination ruled out."""
        return self._fresh().having(rules=(*self.rules, self._rule_against(point)))

    def allowing(self, point: Floats) -> Self:
        """Undo `without`."""
        own = self._rule_against(point)
        return self._fresh().having(rules=tuple(rule for rule in self.rules if rule != own))

    def _rule_against(self, point: Floats) -> Rule:
        return tuple(
            Condition(at, low=entry, high=entry)
            if factor.is_range
            else Condition(at, (int(entry),))
            for at, (factor, entry) in enumerate(zip(self.factors, point.tolist(), strict=True))
        )

    def with_level(self, name: Any, level: Any, descriptors: Any = None) -> Self:
        """Return a copy with one more level. In a list, it meets all that the others have met."""
        column = column_of(self.factors, name)
        before = self.factors[column]
        twin = self._with_factor(column, after := before.with_level(level, descriptors))
        if not self.is_listed or len(after.levels) == len(before.levels):
            return twin
        if self.is_product:
            axes = [np.arange(len(factor.levels)) for factor in self.factors]
            new = _grid([*axes[:column], np.zeros(1), *axes[column + 1 :]])
        else:
            new = np.array(self.points)
        new[:, column] = len(before.levels)
        new = new[np.sort(np.unique(new, axis=0, return_index=True)[1])]
        undropped = [Factor(f.name, f.levels, f.labels) for f in twin.factors]
        new = new[~ruled_out(self.rules, undropped, new)]
        if len(self.arms) + len(new) > MAX_ARMS:
            raise InputError(f"That level would bring the space past {MAX_ARMS:,} options.")
        return twin.with_points(new)

    def without_level(self, name: Any, level: Any) -> Self:
        """Return a copy in which this level may not be tried. Its arms keep their numbers."""
        column = column_of(self.factors, name)
        twin = self._with_factor(column, self.factors[column].without_level(level))
        if not twin.size:
            raise InputError(f"Without {name}={level}, no option would be left to try.")
        return twin

    def summary(self) -> str:
        """Say how large it is, and what its factors are."""
        size = f"{self.size:,.0f}" if self.is_listed else f"about {self.size:.3g}"
        size = "endless" if math.isinf(self.size) else size
        return f"{size} combinations of {listed(self.factors, MAX_FACTORS)}"

    def __repr__(self) -> str:
        return f"Factors({self.summary()})"

    def _define(self, factors: Sequence[Factor], describe: Any, exclude: Any) -> None:
        check_factors(len(factors))
        distinct_names([factor.name for factor in factors], "factor")
        defined = list(factors)
        with about("describe"):
            for name, lines in (describe or {}).items():
                column = column_of(defined, name)
                defined[column] = defined[column].with_descriptors(lines)
        self.factors = tuple(defined)
        with about("exclude"):
            self.rules = read_rules(exclude, self.factors)

    def _product(self) -> Floats | None:
        count = math.prod(len(factor.levels) for factor in self.factors)
        if not 0 < count <= (_SIFTED if self.rules else MAX_LISTED):
            return None
        points = _grid([np.arange(len(factor.levels)) for factor in self.factors])
        points = points[~ruled_out(self.rules, self.factors, points)]
        return points if len(points) <= MAX_LISTED else None

    def _list(self, points: Floats | None, titles: Sequence[str] | None = None) -> None:
        self.is_listed, self.titles = points is not None, None if titles is None else tuple(titles)
        self.points = frozen(np.zeros((0, len(self.factors))) if points is None else points + 0.0)
        if len(self.points) > MAX_ARMS:
            raise InputError(
                f"There are {len(self.points):,} options, and the limit is {MAX_ARMS:,}."
            )
        names: Sequence[str | None] = titles or [None] * len(self.points)
        lines = zip(self.points.tolist(), names, strict=True)
        self.arms = distinct_names((Combination(self._by_name, *line) for line in lines), "arm")
        self.features = self._features()
        if not self.size:
            raise InputError(
                "Every combination is ruled out, so there is nothing to try.", "exclude"
            )
        if titles is not None and len(self._numbers) < len(self.arms):
            first = next(at for at, point in enumerate(self.points) if self.number_of(point) != at)
            raise InputError(
                f"The options {titles[first]!r} and {str(self.arm_at(self.points[first]))!r} have "
                "the same factors. Add a column that tells them apart to `factors=`."
            )

    def _features(self) -> Floats | None:
        """Factors that are all numbers serve the shaped assumptions too."""
        columns = [
            factor.numbers[entries.astype(np.int64)]
            for factor, entries in zip(self.factors, self.points.T, strict=True)
            if factor.numbers is not None
        ]
        return frozen(np.column_stack(columns)) if len(columns) == len(self.factors) else None

    def _fresh(self) -> Self:
        """Return a copy that has forgotten what was worked out."""
        twin = copy.copy(self)
        for name, member in vars(Factors).items():
            if isinstance(member, functools.cached_property):
                vars(twin).pop(name, None)
        return twin

    def _with_factor(self, column: int, factor: Factor) -> Self:
        twin = self._fresh()
        twin.factors = (*self.factors[:column], factor, *self.factors[column + 1 :])
        return twin

    def _draw(self, rng: np.random.Generator, count: int) -> Floats:
        return np.column_stack([factor.draw(rng, count) for factor in self.factors])

    def _levels_in(self, name: str) -> Mapping[str, str]:
        names = "|".join(re.escape(factor.name) for factor in self.factors)
        before, *pairs = re.split(rf"(?:^|[,;\s])\s*({names})\s*=", name)
        if pairs and not before.strip():
            if len(set(pairs[::2])) < len(pairs[::2]):
                raise InputError(f"The option {name[:200]!r} gives a factor twice. Give each once.")
            return {
                key: text.strip(" ,;") for key, text in zip(pairs[::2], pairs[1::2], strict=True)
            }
        if len(parts := name.split(JOINER)) == len(self.factors):
            return dict(zip(self._by_name, parts, strict=True))
        if self.titles is not None:
            raise unknown("arm", name, self.arms)
        example = self.arm_at(self.sample(np.random.default_rng(0), 1)[0])
        pairs = [f"{key}={label}" for key, label in example.labels().items()]
        raise InputError(
            f"There is no option {name[:200]!r}. Give a level for each factor, as in "
            f"{str(example)!r} or {','.join(pairs)!r}."
        )

    def _fault(self, point: Floats) -> str:
        for factor, entry in zip(self.factors, point, strict=True):
            if entry in factor.dropped:
                return f"the {factor.name} level {factor.label(entry)} was dropped"
        if ruled_out(self.rules, self.factors, point[None])[0]:
            return "that combination is ruled out"
        return "it is not among the allowed combinations"

    @functools.cached_property
    def _by_name(self) -> dict[str, Factor]:
        return {factor.name: factor for factor in self.factors}

    @functools.cached_property
    def _numbers(self) -> dict[bytes, int]:
        return {point.tobytes(): number for number, point in enumerate(self.points)}

    @functools.cached_property
    def _named(self) -> dict[str, int]:
        return {str(arm): number for number, arm in enumerate(self.arms)}

    @functools.cached_property
    def _share_allowed(self) -> float:
        if not self.rules:
            return 1.0
        drawn = self._draw(np.random.default_rng(0), _PROBES)
        hits = np.count_nonzero(~ruled_out(self.rules, self.factors, drawn))
        if hits < _FEWEST_HITS:
            raise InputError(
                f"Fewer than one combination in {_PROBES // _FEWEST_HITS:,} is allowed, too few to "
                "find by drawing. Narrow the factors, or list the allowed ones in a file.",
                "exclude",
            )
        return float(hits / _PROBES)


def as_factors(arms: Arms) -> Factors:
    """Take the arms' features as factors, or their names if those are numbers.

    One row of means is the truth to simulate, and several are past campaigns.
    """
    if isinstance(arms, Factors):
        return arms
    try:
        named = arms.features is None
        features: Any = (
            np.array([[to_float(a, "An option")] for a in arms.arms]) if named else arms.features
        )
    except InputError:
        raise InputError(
            "`assume='factors'` needs to know what the options are made of. Name a file's columns "
            "with `factors=`, or give each factor's levels with `Factors({NAME: LEVELS})`."
        ) from None
    found = [np.unique(column, return_inverse=True) for column in np.transpose(features)]
    factors = [Factor.of(f"feature {at}", own) for at, (own, _) in enumerate(found, 1)]
    points = np.column_stack([codes for _, codes in found]).astype(np.float64)
    space = Factors.assemble(factors, points, titles=[str(arm) for arm in arms.arms])
    space.blocks, space.cost = arms.blocks, arms.cost
    space.columns, space.outcomes = arms.columns, arms.outcomes
    if isinstance(arms, Table) and len(arms.scenarios) == 1:
        lines, names = arms.replicates, arms.scenarios
        space.truths = Table(arms.means, arms=space.arms, scenarios=names, replicates=lines)
    elif isinstance(arms, Table):
        check_campaigns(len(arms.scenarios))
        rows = zip(arms.scenarios, arms.means, ~np.isnan(arms.means), strict=True)
        space.past = tuple(Campaign(name, points[known], row[known]) for name, row, known in rows)
    return space


def key_of(point: Floats) -> bytes:
    """Return what equal points share."""
    return (np.asarray(point, dtype=np.float64) + 0.0).tobytes()


def check_factors(count: int) -> None:
    """Refuse a space with no factors, or too many."""
    if not 0 < count <= MAX_FACTORS:
        raise InputError(f"A space has 1 to {MAX_FACTORS} factors, and this has {count:,}.")


def check_campaigns(count: int) -> None:
    """Refuse more past campaigns than the model takes."""
    if count > MAX_CAMPAIGNS:
        raise InputError(
            f"There are {count:,} past campaigns, and `assume='factors'` takes up to "
            f"{MAX_CAMPAIGNS}. Keep those most like the new one; or name the options with `arm=`, "
            "and use `assume='history'`.",
            "scenario",
        )


def _grid(axes: Sequence[Any]) -> Floats:
    """Return every combination, the last factor changing fastest."""
    sizes = [len(axis) for axis in axes]
    steps = np.arange(math.prod(sizes))
    columns = [
        axis[steps // math.prod(sizes[at + 1 :]) % len(axis)] for at, axis in enumerate(axes)
    ]
    return np.column_stack(columns).astype(np.float64)
