"""One factor of a space: its levels or its range, and the values that may be tried."""

import dataclasses
import functools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from argbest.core.arms import Bools, Floats, distinct_names, frozen
from argbest.core.levels import (
    RANGE_FORMS,
    as_levels,
    is_like_a_range,
    is_number,
    read_number,
    refuse_mistyped_range,
    spell,
    twins,
)
from argbest.errors import InputError, listed, unknown
from argbest.exact import LARGEST, to_float, to_fraction

MAX_LEVELS = 10_000
_DIGITS = 4  # Of a range: a value is proposed to about one part in 10,000 of it.
_SAME = 1e-12  # Spreadsheets keep 15 digits.
_EXACT = 13  # Digits of a value that follows from others, which floats still hold exactly.
_PARTS = 40  # A range is set in about so many round steps, unless finer ones matter.
_SHOWN = 6
_QUOTED = re.compile(r'^"(.+)"$')
_WHOLE_LOG = re.compile(r"([0-9]{1,15}) *\.\. *([0-9]{1,15}) *: *log", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Factor:
    """A factor has `levels`, or else runs from `low` to `high`.

    Its entry in a point is a level's index, or for a range the number itself.
    """

    name: str
    levels: tuple[Any, ...] = ()
    labels: tuple[str, ...] = ()
    """The levels as the user wrote them, for names, sheets and commands."""
    low: float = math.nan
    high: float = math.nan
    log: bool = False
    described: Floats | None = None
    """A line for each level, as given. NaN is a hole."""
    descriptor_names: tuple[str, ...] = ()
    dropped: frozenset[int] = frozenset()
    """The levels that may no longer be tried."""
    step: float = 0.0
    """What a range's settings are apart, from `low` on. With 0, any number may be set."""
    stated_ends: tuple[float, ...] = ()
    """A range's ends as they were given, if constraints have narrowed it since."""
    strays: tuple[int, ...] = ()
    """Those of the dropped levels that were never offered, but only measured."""

    @classmethod
    def of(cls, name: object, given: Any) -> "Factor":
        """Read a list of levels, or a range written as text, such as "LO:HI"."""
        if isinstance(given, Factor):
            return given
        if not (title := str(name).strip()):
            raise InputError("Every factor needs a name.", "factor")
        if isinstance(given, str):
            return read_range(title, given)
        if hasattr(given, "__len__") and len(given) > MAX_LEVELS:
            raise InputError(
                f"The factor {title} has {len(given):,} levels, and the limit is {MAX_LEVELS:,}. "
                "If they are numbers, give a range, written LO:HI.",
                "factor",
            )
        if not (levels := distinct_names(given, f"{title} level")):
            raise InputError(f"The factor {title} has no levels.", "factor")
        if any(is_number(level) and not abs(level) <= LARGEST for level in levels):
            raise InputError(f"The levels of {title} must be finite, not {listed(levels)}.")
        if len((factor := cls(title, levels, tuple(map(spell, levels))))._places) < len(levels):
            raise InputError(f"Two levels of {title} are the same: {listed(levels)}.")
        return factor

    @classmethod
    def stated(cls, name: object, given: Any) -> "Factor":
        """Read a factor as its user defines it, where a slip should not pass for a level."""
        factor = cls.of(name, given)
        if isinstance(given, Factor | str):
            return factor
        fix = "To keep it as a level, put double quotes around it, inside the text."
        refuse_mistyped_range(factor.name, factor.levels, fix)
        if len(factor.levels) <= 3 and any(map(_QUOTED.fullmatch, factor.labels)):
            bare = [_QUOTED.sub(r"\1", x) if isinstance(x, str) else x for x in factor.levels]
            return cls.of(name, bare) if is_like_a_range(bare) else factor
        return factor.without_twins()

    @classmethod
    def typed(cls, name: str, texts: list[str]) -> "Factor":
        """Read levels as they were typed. If all are numbers, the texts stay as their labels."""
        plain, numbers = cls.of(name, texts), [read_number(text) for text in texts]
        if None in numbers or len(set(numbers)) < len(numbers):
            return plain
        return cls(plain.name, as_levels(numbers), plain.labels).without_twins()

    def without_twins(self) -> "Factor":
        """Make one level of numbers that differ only by rounding, as 0.3 and 0.1 + 0.2 do."""
        if self.numbers is None:
            return self
        kept = sorted(set(twins(self.levels)))
        levels, labels = (tuple(own[at] for at in kept) for own in (self.levels, self.labels))
        return dataclasses.replace(self, levels=levels, labels=labels)

    @property
    def is_range(self) -> bool:
        """Whether it has two ends, and perhaps a step, in place of levels."""
        return not self.levels

    @property
    def is_continuous(self) -> bool:
        """Whether any number between two ends may be tried."""
        return self.is_range and not self.step

    @property
    def is_numeric(self) -> bool:
        """Whether its values are numbers."""
        return self.is_range or self.numbers is not None

    @property
    def ends(self) -> tuple[float, float]:
        """The least and the largest number that may be tried."""
        low, high = (self.low, self.high) if self.is_range else self.values(self.ordered[[0, -1]])
        return float(low), float(high)

    @property
    def count(self) -> float:
        """How many values may be tried."""
        if not self.is_range:
            return len(self.open_levels)
        return round((self.high - self.low) / self.step) + 1 if self.step else math.inf

    @functools.cached_property
    def numbers(self) -> Floats | None:
        """The levels, if they are all numbers. They need not be in order."""
        numeric = self.levels and all(map(is_number, self.levels))
        return frozen(np.array(self.levels, dtype=np.float64)) if numeric else None

    @functools.cached_property
    def descriptors(self) -> Floats | None:
        """The descriptors that vary, with each hole filled by its column's average."""
        if self.described is None:
            return None
        known = self.described[:, ~np.isnan(self.described).all(axis=0)]
        filled = np.where(np.isnan(known), np.nanmean(known, axis=0), known)
        varies = np.nanmax(known, axis=0) > np.nanmin(known, axis=0)
        return frozen(filled[:, varies]) if varies.any() else None

    @functools.cached_property
    def open_levels(self) -> list[int]:
        """The indices of the levels that may be tried."""
        return [index for index in range(len(self.levels)) if index not in self.dropped]

    def unit(self, entries: Floats) -> Floats:
        """Place entries in [0, 1]: along a range, by a number's rank, or by a level's index."""
        if self.is_range:
            low, high = self._stretch(np.array([self.low, self.high]))
            return np.asarray((self._stretch(entries) - low) / (high - low))
        if self.numbers is None:
            return np.asarray(entries / max(len(self.levels) - 1, 1))
        own = np.sort(np.delete(self.numbers, self.strays))
        span, ranks = np.ptp(own) or 1.0, np.linspace(0, 1, len(own))
        return np.interp(
            self.values(entries), [own[0] - span, *own, own[-1] + span], [-1, *ranks, 2]
        )

    def along(self, shares: Floats) -> Floats:
        """Return the entries at these shares of the way from the least value to the largest."""
        if not self.is_range:
            return self.ordered[np.minimum(shares * self.count, self.count - 1).astype(np.intp)]
        low, high = self._stretch(np.array([self.low - self.step / 2, self.high + self.step / 2]))
        stretched = low + shares * (high - low)
        return self.snap(np.exp(stretched) if self.log else stretched)

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """Draw entries uniformly; on a logarithmic range, uniformly in the logarithm."""
        if self.is_range:
            return self.along(rng.random(count))
        return np.array(self.open_levels, dtype=np.float64)[
            rng.integers(len(self.open_levels), size=count)
        ]

    def snap(self, entries: Floats) -> Floats:
        """Bring entries within the factor, and round them to what a sheet shows."""
        if not self.is_range:
            return np.clip(np.rint(entries), 0, len(self.levels) - 1) + 0.0
        if self.step or self.low == self.high:
            return self.nearest(entries)
        inside = np.clip(entries, self.low, self.high)
        places = _places(np.minimum(inside, self._width) if self.log else self._width, _DIGITS)
        return np.clip(_rounded(inside, places), self.low, self.high)

    def rounded(self, entries: Floats) -> Floats:
        """Move a range's entries to round numbers that a person can set, or to its ends."""
        inside = np.clip(entries, self.low, self.high)
        step = self.round_step(inside)
        moved = np.where(np.isin(inside, self.ends), inside, np.rint(inside / step) * step)
        return self.snap(np.where(step > 4 * self.step, moved, inside))

    def round_step(self, values: Floats) -> Floats:
        """Return how far a range's round numbers are apart: 1, 2 or 5 times a power of ten."""
        wanted = values * math.log(self.high / self.low) if self.log else 0 * values + self._width
        power = 10 ** np.floor(np.log10(wanted := np.where(wanted, wanted, 1.0) / _PARTS))
        step = power * np.array([1, 2, 5, 10])[np.digitize(wanted / power, [1.5, 3.5, 7.5])]
        return np.minimum(step, 10 ** np.floor(np.log10(values))) if self.log else step

    def nearest(self, values: Floats) -> Floats:
        """Return the entries that may be tried nearest to these numbers, with all their digits."""
        if not self.is_range:
            own = self.values(self.ordered)
            return self.ordered[np.searchsorted((own[1:] + own[:-1]) / 2, values)]
        if self.step:
            values = self.low + np.rint((values - self.low) / self.step) * self.step
        inside = np.clip(values, self.low, self.high)
        places = _places(inside if self.log else max(-self.low, self.high), _EXACT)
        return np.clip(_rounded(inside, np.maximum(places, 0)), self.low, self.high)

    def choices(self, values: Floats, *, coarse: bool) -> Iterator[Floats]:
        """Yield numbers to set in place of these, the most convenient first."""
        if not self.is_range:
            own, near = self.values(self.ordered), self.values(self.nearest(values))
            beyond = np.searchsorted(own, near) + np.where(values > near, 1, -1)
            yield from (near, own[np.clip(beyond, 0, len(own) - 1)])
            return
        for settle in (self.rounded, self.snap)[not coarse :]:
            yield (near := settle(values))
            step = self.round_step(values) if settle == self.rounded else self.step
            yield settle(near + np.sign(values - near) * step)
        yield self.nearest(values)

    def offers(self, entries: Floats) -> Bools:
        """Mark the entries that may be tried."""
        if not self.is_range:
            return np.isin(entries, self.open_levels)
        within = (self.low <= entries) & (entries <= self.high)
        return within & (self.nearest(entries) == entries) if self.step else within

    def values(self, entries: Floats) -> Floats:
        """Return the numbers that entries stand for. A text level's is its index."""
        return entries if self.numbers is None else self.numbers[self.snap(entries).astype(np.intp)]

    def value(self, entry: float) -> Any:
        """Return the level or number that an entry stands for."""
        if not self.is_range:
            return self.levels[int(entry)]
        is_whole = self.step and all(float(x).is_integer() for x in (entry, self.low, self.step))
        return int(entry) if is_whole else float(entry)

    def label(self, entry: float) -> str:
        """Write an entry as the user would."""
        return spell(float(entry)) if self.is_range else self.labels[int(entry)]

    def entry(self, given: Any) -> float:
        """Return the entry for a level or a number, which may be written as text.

        A range takes a number off its steps or somewhat outside it, since one may be measured.
        """
        if self.is_range:
            number = self.plausible(given)
            near = float(self.nearest(np.array(number))) if self.step else number
            return near if math.isclose(near, number, rel_tol=_SAME) else number
        if (index := self.find(given)) is None:
            stated = [label for at, label in enumerate(self.labels) if at not in self.strays]
            error = unknown(f"{self.name} level", given, stated)
            raise InputError(
                f"{error} A study takes a new level with `study.amend(add_level=...)`."
            )
        return float(index)

    def find(self, given: Any) -> int | None:
        """Return a level's index, however a spreadsheet respelled its number or its case."""
        text = spell(given).strip()
        if text in self._places:
            return self._places[text]
        if (number := read_number(text)) is not None:
            same = [
                index
                for index, other in enumerate(self._read_levels)
                if other is not None and math.isclose(other, number, rel_tol=_SAME)
            ]
        elif text.lower() in ("true", "false"):
            same = [index for index, own in enumerate(self.labels) if own.lower() == text.lower()]
        else:
            return None
        return same[0] if len(same) == 1 else None

    def within(self, least: float, most: float) -> "Factor | None":
        """Return it with only the values between these, rounded outward, or None if it has none."""
        room = _SAME * max(abs(least), abs(most)) + 1e-9 * (most - least)
        if not self.is_range:
            own = self.values(np.arange(len(self.levels), dtype=np.float64))
            out = np.flatnonzero((own < least - room) | (own > most + room)).tolist()
            left = dataclasses.replace(self, dropped=self.dropped.union(out))
            return left if left.count else None
        ends, inward = np.clip([least, most], self.low, self.high), np.array([1, -1])
        if self.step:
            steps = inward * np.ceil(inward * (ends - self.low) / self.step - 1e-6)
            ends = self.low + steps * self.step
        elif most - least > room:
            unit = 0.1 ** _places(
                np.minimum(ends, most - least) if self.log else most - least, _DIGITS
            )
            ends = inward * np.floor(inward * ends / unit + 1e-6) * unit
        if ends[0] > ends[1] + room:
            return None
        low, high = self.nearest(ends if most - least > room else ends[[0, 0]]).tolist()
        return dataclasses.replace(self, low=low, high=high, stated_ends=self.as_stated().ends)

    def only(self, entry: float) -> "Factor":
        """Return it with this one entry left to try."""
        if self.is_range:
            return dataclasses.replace(self, low=entry, high=entry)
        return dataclasses.replace(self, dropped=frozenset(range(len(self.levels))) - {int(entry)})

    def as_stated(self) -> "Factor":
        """Undo `within`."""
        low, high = self.stated_ends or (self.low, self.high)
        return dataclasses.replace(self, low=low, high=high, stated_ends=())

    def as_list(self) -> "Factor":
        """Return a range in steps with each step as a level, unless they are too many."""
        if not self.is_range or self.count > MAX_LEVELS:
            return self
        entries = self.nearest(self.low + self.step * np.arange(self.count))
        return Factor.of(self.name, [*map(self.value, entries)])

    def __str__(self) -> str:
        if self.is_range:
            scale = f" in steps of {self.step:g}" * bool(self.step) + ", logarithmic" * self.log
            return f"{self.name} ({self.low:g} to {self.high:g}{scale})"
        count = len(self.open_levels)
        kind = ("text level" if self.numbers is None else "number") + "s" * (count != 1)
        described = "" if self.descriptors is None else ", described"
        labels = [self.labels[index] for index in self.open_levels]
        shown = labels if count <= _SHOWN else [*labels[:3], "...", labels[-1]]
        return f"{self.name} ({count:,} {kind}{described}: {', '.join(shown)})"

    @functools.cached_property
    def _places(self) -> dict[str, int]:
        return {label.strip(): index for index, label in enumerate(self.labels)}

    @functools.cached_property
    def _read_levels(self) -> list[float | None]:
        return [float(x) if is_number(x) else read_number(str(x)) for x in self.levels]

    @functools.cached_property
    def ordered(self) -> Floats:
        """The entries of the levels that may be tried, from the least value to the largest."""
        entries = np.array(self.open_levels, dtype=np.float64)
        return entries[np.argsort(self.values(entries))]

    @property
    def _width(self) -> float:
        return self.high - self.low

    def plausible(self, given: Any) -> float:
        """Refuse a number that is outside by over half the factor's span, as a typo would be."""
        if self.low <= (number := to_float(given, f"The value of {self.name}") + 0.0) <= self.high:
            return number
        whole = self.as_stated()
        own = np.array(whole.ends) if self.numbers is None else np.delete(self.numbers, self.strays)
        low, high = self._stretch(np.array([own.min(), own.max()]))
        place = math.inf if self.log and number <= 0 else self._stretch(np.array(number))
        if abs(place - (low + high) / 2) > (high - low or abs(low) / 10):
            option = "range" if whole.is_range else "add_level"
            raise InputError(
                f"{self.name}={given} is far outside {whole}. If it is no typo, first widen the "
                f"factor with `study.amend({option}=...)`."
            )
        return number

    def _stretch(self, values: Floats) -> Floats:
        return np.log(values) if self.log else values


def read_range(name: str, text: str) -> Factor:
    """Read "LO:HI", "LO:HI:log", "LO:HI:STEP" or "LO..HI:log"."""
    if whole := _WHOLE_LOG.fullmatch(text.strip()):
        return dataclasses.replace(read_range(name, f"{whole[1]}:{whole[2]}:log"), step=1.0)
    parts = [part.strip() for part in text.split(":")]
    log = parts[-1].lower() == "log"
    is_stepped = len(parts) == 3 and read_number(parts[2]) is not None
    if ".." in text or not (is_stepped or len(parts) == 2 + log):
        raise InputError(
            f"Give the factor {name} a list of levels, not {text!r}. {RANGE_FORMS}", "factor"
        )
    low, high = (to_float(end, f"Each end of {name}", option="factor") for end in parts[:2])
    if not high - low > _SAME * max(abs(low), abs(high), 1 / LARGEST):
        raise InputError(f"The range of {name} must rise, and {text} does not.", "factor")
    if log and low < 1 / LARGEST:
        raise InputError(
            f"A logarithmic range starts above 0, and {name}={text} does not.", "factor"
        )
    return _stepped(name, parts) if is_stepped else Factor(name, low=low, high=high, log=log)


def _stepped(name: str, parts: list[str]) -> Factor:
    """Return the range from LO to the last step within HI. Steps add up as decimals, not floats."""
    low, high, step = (to_fraction(part, f"Each number of {name}") for part in parts)
    if not max(-low, high) / 10 ** (_EXACT - _DIGITS) < step <= high - low:
        fault = "is larger than its range" if step > high - low else "is too small"
        raise InputError(f"The step of {name}={':'.join(parts)} {fault}. {RANGE_FORMS}", "factor")
    return Factor(name, low=float(low), high=float(high - (high - low) % step), step=float(step))


def _places(size: Any, digits: int) -> Floats:
    """Return the decimal places that show so many digits of a number of this size."""
    return digits - 1 - np.floor(np.log10(np.where(size, size, 1.0)))


def _rounded(values: Floats, places: Floats) -> Floats:
    scale = 10.0 ** np.abs(places)
    fine, coarse = np.rint(values * scale) / scale, np.rint(values / scale) * scale
    return np.where(places > 0, fine, coarse) + 0.0
