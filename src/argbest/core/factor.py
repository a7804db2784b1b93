"""One factor of a space: its levels or its range, and the numbers that describe its levels."""

import dataclasses
import functools
import math
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from argbest.core.arms import Floats, distinct_names, frozen
from argbest.errors import InputError, listed, unknown
from argbest.exact import LARGEST, to_float, to_fraction

MAX_LEVELS = 10_000
MAX_DESCRIPTORS = 5_000
_DIGITS = 4  # Of a range: a value is proposed to about one part in 10,000 of it.
_SAME = 1e-12  # Spreadsheets keep 15 digits.
_PER_DECADE = 20  # Whole numbers on a logarithmic scale are about 12% apart.
_SHOWN = 6
_FORMS = (
    "Write a range as LO:HI with no unit, as in 60:120; or LO:HI:STEP, LO:HI:log, or LO..HI:log "
    "for whole numbers."
)
_QUOTED = re.compile(r'^"(.+)"$')
_WHOLE_LOG = re.compile(r"([0-9]{1,15}) *\.\. *([0-9]{1,15}) *: *log", re.IGNORECASE)
_SCALE = re.compile(r"log(10|2|arithmic|[-_ ]?(uniform|scale))?|uniform|lin(ear)?|int|float", re.I)
_END = r"[-+\u2212]?(\d+([.,]\d+)?|\.\d+)(e[-+]?\d+)?"
_BRACKETED = re.compile(
    r"([a-z_.]*(range|space|uniform|int|integer|float|real|seq))?"
    rf"[(\[] ?{_END} ?([,;:-]|\.\.) ?{_END}[^()\[\]]*[)\]]",
    re.IGNORECASE,
)
_LIKE_A_RANGE = re.compile(
    rf"((from|between) )?{_END} ?[^\d\s]{{0,4}}? ?"  # The low end, and perhaps its unit.
    rf"(-+|[\u2010-\u2015\u2212\u2026~:;]|\.{{2,}}|->|to|and) ?{_END}"
    rf"( ?[^\d\s-]\D{{0,15}}(\d+|{_END})?\)?)?"  # A unit, a scale or a step.
    rf"|{_BRACKETED.pattern}",
    re.IGNORECASE,
)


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

    @classmethod
    def of(cls, name: object, given: Any) -> "Factor":
        """Read a list of levels, or a range written as text, such as "LO:HI"."""
        if isinstance(given, Factor):
            return given
        if not (title := str(name).strip()):
            raise InputError("Every factor needs a name.", "factor")
        if isinstance(given, str):
            return _read_range(title, given)
        if hasattr(given, "__len__") and len(given) > MAX_LEVELS:
            raise InputError(
                f"The factor {title} has {len(given):,} levels, and the limit is {MAX_LEVELS:,}. "
                "If they are numbers, give a range, written LO:HI.",
                "factor",
            )
        if not (levels := distinct_names(given, f"{title} level")):
            raise InputError(f"The factor {title} has no levels.", "factor")
        if any(_is_number(level) and not abs(level) <= LARGEST for level in levels):
            raise InputError(f"The levels of {title} must be finite, not {listed(levels)}.")
        return cls(title, levels, tuple(map(_spell, levels)))._distinct()

    @classmethod
    def stated(cls, name: object, given: Any) -> "Factor":
        """Read a factor as its user defines it, where a slip should not pass for a level."""
        factor = cls.of(name, given)
        if isinstance(given, Factor | str):
            return factor
        mend = "To keep it as a level, put double quotes around it, inside the text."
        refuse_mistyped_range(factor.name, factor.levels, mend)
        if len(factor.levels) <= 3 and any(map(_QUOTED.fullmatch, factor.labels)):
            bare = [_QUOTED.sub(r"\1", x) if isinstance(x, str) else x for x in factor.levels]
            return cls.of(name, bare) if _is_like_a_range(bare) else factor
        return factor.without_twins()

    @classmethod
    def typed(cls, name: str, texts: list[str]) -> "Factor":
        """Read levels as they were typed. If all are numbers, the texts stay as their labels."""
        plain, numbers = cls.of(name, texts), [_read_number(text) for text in texts]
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
        """Whether any number between two ends may be tried."""
        return not self.levels

    @functools.cached_property
    def numbers(self) -> Floats | None:
        """The levels, if they are all numbers. They need not be in order."""
        numeric = self.levels and all(map(_is_number, self.levels))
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
        order = np.arange(len(self.levels)) if self.numbers is None else self.numbers
        ranks = np.argsort(np.argsort(order)) / max(len(order) - 1, 1)
        return np.asarray(ranks[np.asarray(entries, dtype=np.int64)])

    def along(self, shares: Floats) -> Floats:
        """Return the numbers at these shares of the way along a range."""
        low, high = self._stretch(np.array([self.low, self.high]))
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
        inside, width = np.clip(entries, self.low, self.high), self.high - self.low
        sizes = np.minimum(inside, width) if self.log else np.full(np.shape(inside), width)
        places = _DIGITS - 1 - np.floor(np.log10(sizes))
        scale = 10.0 ** np.abs(places)
        rounded = np.where(
            places > 0, np.rint(inside * scale) / scale, np.rint(inside / scale) * scale
        )
        return np.clip(rounded, self.low, self.high) + 0.0

    def value(self, entry: float) -> Any:
        """Return the level or number that an entry stands for."""
        return float(entry) if self.is_range else self.levels[int(entry)]

    def label(self, entry: float) -> str:
        """Write an entry as the user would."""
        return _spell(float(entry)) if self.is_range else self.labels[int(entry)]

    def entry(self, given: Any) -> float:
        """Return the entry for a level or a number, which may be written as text."""
        if self.is_range:
            number = to_float(given, f"The value of {self.name}")
            if not self.low <= number <= self.high:
                raise InputError(
                    f"{self.name} runs from {self.low:g} to {self.high:g}, and {given} is outside."
                )
            return number + 0.0
        if (index := self.find(given)) is None:
            error = unknown(f"{self.name} level", given, self.labels)
            raise InputError(
                f"{error} A study takes a new level with `study.amend(add_level=...)`."
            )
        return float(index)

    def find(self, given: Any) -> int | None:
        """Return a level's index, however a spreadsheet respelled its number or its case."""
        text = _spell(given).strip()
        if text in self._places:
            return self._places[text]
        if (number := _read_number(text)) is not None:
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

    def with_descriptors(self, given: Any) -> "Factor":
        """Take {level: numbers}, {level: {name: number}}, or a data frame indexed by level."""
        if self.is_range:
            raise InputError(f"{self.name} is a range, and only levels have descriptors.")
        lines = given.to_dict("index") if hasattr(given, "columns") else given
        if not isinstance(lines, Mapping):
            raise InputError(f"Describe {self.name} as {{level: numbers}}, not {given!r:.60}.")
        found = {self.find(level): line for level, line in lines.items()}
        if lacking := [label for index, label in enumerate(self.labels) if index not in found]:
            raise InputError(
                f"The descriptors of {self.name} lack {listed(map(repr, lacking))}; they have "
                f"{listed(map(repr, map(str, lines))) or 'no level'}. Add a line for each level, "
                "with empty cells for what is unknown."
            )
        first = found[0]
        names = tuple(map(str, first if isinstance(first, Mapping) else range(np.size(first))))
        if len(names) > MAX_DESCRIPTORS:
            raise InputError(
                f"{self.name} has {len(names):,} descriptors, and the limit is {MAX_DESCRIPTORS:,}."
            )
        named = dataclasses.replace(self, descriptor_names=names)
        values = [named._line(label, found[index]) for index, label in enumerate(self.labels)]
        return dataclasses.replace(named, described=frozen(np.array(values)))

    def with_level(self, level: Any, descriptors: Any = None) -> "Factor":
        """Append a level, or bring back one that was dropped."""
        if self.is_range:
            raise InputError(f"{self.name} is a range, so it has no levels to add to.")
        if (index := self.find(level)) is not None:
            return dataclasses.replace(self, dropped=self.dropped - {index})
        if not (label := _spell(level).strip()):
            raise InputError(f"A new level of {self.name} needs a name.")
        if self.numbers is not None:
            number = to_float(level, f"{self.name} has numbers for levels, so a new one")
            level = (
                int(number) if number.is_integer() and isinstance(self.levels[0], int) else number
            )
        described = self.described
        if (described is None) != (descriptors is None):
            raise InputError(
                f"The levels of {self.name} have no descriptors, so {label} cannot have any."
                if described is None
                else f"The levels of {self.name} have descriptors, so {label} needs them too. "
                "Give `describe={NAME: FILE}`."
            )
        if described is not None:
            described = frozen(np.vstack([described, self._line(label, descriptors)]))
        levels = Factor.of(self.name, (*self.levels, level)).levels
        return dataclasses.replace(
            self, levels=levels, labels=(*self.labels, label), described=described
        )

    def without_level(self, level: Any) -> "Factor":
        """Close a level. Its index stays, and so do the results that it gave."""
        if self.is_range:
            raise InputError(f"{self.name} is a range, so it has no levels to drop.")
        if (index := self.find(level)) is None:
            raise unknown(f"{self.name} level", level, self.labels)
        if self.open_levels == [index]:
            raise InputError(f"{level} is the last level of {self.name}. Add another first.")
        return dataclasses.replace(self, dropped=self.dropped | {index})

    def __str__(self) -> str:
        if self.is_range:
            return f"{self.name} ({self.low:g} to {self.high:g}{', logarithmic' * self.log})"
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
        return [float(x) if _is_number(x) else _read_number(str(x)) for x in self.levels]

    def _distinct(self) -> "Factor":
        if len(self._places) < len(self.labels):
            raise InputError(f"Two levels of {self.name} are the same: {listed(self.levels)}.")
        return self

    def _stretch(self, values: Floats) -> Floats:
        return np.log(values) if self.log else values

    def _line(self, label: str, given: Any) -> Floats:
        names = self.descriptor_names
        if isinstance(given, Mapping):
            named = {str(name): value for name, value in given.items()}
            given = [named[name] for name in names if name in named]
        try:
            line = np.array(given, dtype=np.float64).reshape(len(names))
        except (TypeError, ValueError):
            line = np.array([math.inf])
        if (np.abs(line) > LARGEST).any():
            raise InputError(
                f"The {self.name} level {label!r} needs a finite number or a hole for each of its "
                f"descriptors: {listed(names, 5)}."
            )
        return line


def as_levels(values: Iterable[Any]) -> tuple[Any, ...]:
    """Return floats as integers if they are all whole, as a pull function would want a count."""
    floats = tuple(values)
    whole = all(value.is_integer() and abs(value) < 2**53 for value in floats)
    return tuple(map(int, floats)) if whole else floats


def twins(values: Sequence[Any]) -> list[int]:
    """Give each number the place of the shortest one that differs from it only by rounding."""
    groups: dict[Any, list[int]] = {}
    for place, value in enumerate(values):
        is_whole = float(value).is_integer()  # Long ids keep all their digits.
        groups.setdefault(value if is_whole else float(f"{float(value):.14g}"), []).append(place)
    found = list(range(len(values)))
    for places in groups.values():
        shortest = min(places, key=lambda place: len(_spell(values[place])))
        for place in places:
            found[place] = shortest
    return found


def _read_range(name: str, text: str) -> Factor:
    if whole := _WHOLE_LOG.fullmatch(text.strip()):
        ends = _read_range(name, f"{whole[1]}:{whole[2]}:log")
        count = math.ceil(_PER_DECADE * math.log10(ends.high / ends.low)) + 1
        return Factor.of(
            name, sorted({*map(round, np.geomspace(ends.low, ends.high, count).tolist())})
        )
    parts = [part.strip() for part in text.split(":")]
    log = parts[-1].lower() == "log"
    is_stepped = len(parts) == 3 and _read_number(parts[2]) is not None
    if ".." in text or not (is_stepped or len(parts) == 2 + log):
        raise InputError(
            f"Give the factor {name} a list of levels, not {text!r}. {_FORMS}", "factor"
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
    """Return the levels from LO up to HI, a STEP apart. They are added as decimals, not floats."""
    low, high, step = (to_fraction(part, f"Each number of {name}") for part in parts)
    if not (step > 0 and 1 <= (high - low) // step < MAX_LEVELS):
        raise InputError(
            f"In LO:HI:STEP, the step must give from 2 to {MAX_LEVELS:,} levels, and that of "
            f"{name}={':'.join(parts)} does not.",
            "factor",
        )
    levels = (float(low + place * step) for place in range((high - low) // step + 1))
    return Factor.of(name, as_levels(levels))


def refuse_mistyped_range(name: str, levels: Sequence[Any], mend: str) -> None:
    """Refuse levels that were probably meant as a range. `mend` says how to keep them as text."""
    if _is_like_a_range(levels):
        raise InputError(
            f"{name}={','.join(map(_spell, levels))} looks like a range, but would be read as "
            f"text. {_FORMS} {mend}",
            "factor",
        )


def _is_like_a_range(levels: Sequence[Any]) -> bool:
    """Bands such as 18-24 and 25-34 are levels, if there are several."""
    texts = [_spell(level).strip() for level in levels[:4]]
    if len(texts) == 2 and _BRACKETED.fullmatch(",".join(texts)):  # A form splits at commas.
        return True
    if len(texts) == 3 and re.fullmatch(r"-?\d+,\d+ ?[-:] ?\d+,\d+", ",".join(texts)):
        return True  # With decimal commas.
    ends = texts[:-1] if texts and _SCALE.fullmatch(texts[-1]) else texts
    if len(ends) == 2 and len(texts) == 3:
        return None not in map(_read_number, ends)
    return len(ends) == 1 and bool(_LIKE_A_RANGE.fullmatch(ends[0]))


def _is_number(level: Any) -> bool:
    return isinstance(level, numbers.Real)


def _read_number(text: str) -> float | None:
    try:
        number = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return number + 0.0 if abs(number) <= LARGEST and "_" not in text else None


def _spell(level: Any) -> str:
    return repr(float(level)).removesuffix(".0") if isinstance(level, float) else str(level)
