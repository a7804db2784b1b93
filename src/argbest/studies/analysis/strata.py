"""Which column of a log tells when its lines were assigned, so that arms are compared within it.

If the split changes while the base rate moves, pooling the lines gives Simpson's paradox.

Times are grouped by their day, and a few lines with no date form a period of their own. Lines are
pooled only if the periods are small and the split is much the same in each. Any other column of
dates or labels is tested too: if the split clearly differs by it, and the answer does not hold
within it, there is no guarantee until `period=` says whether to use it. Only the user knows whether
such a column was settled before a trial got its arm, or follows from the arm.
"""

import contextlib
import re
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.errors import InputError, about, unknown
from argbest.files.unused import TextColumn
from argbest.studies.totals.total import MAX_PERIODS

NO_COLUMN = "none"

_ASSIGNED = r"((assign|enrol|expos|start|creat|event|visit|test|run)[a-z]*[\W_]*)?"
_CALENDAR = r"(period|date|day|week|month)([\W_]*(number|num|no|index|id))?"
_USUAL = re.compile(_ASSIGNED + _CALENDAR, re.IGNORECASE)
_MOMENT = "(time|timestamp|datetime|ts|dt|ds|at)"
_FIRST = rf"first[\W_]*(assign|expos)[a-z]*[\W_]*({_MOMENT}|date|day)?"
_CLOCK = re.compile(f"{_ASSIGNED}{_MOMENT}|{_FIRST}", re.IGNORECASE)
_STAGE = re.compile(r"period|date|day|week|month|hour|wave|phase|round|batch|plate", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"(.*?)[ T,]+(\d\d?):\d\d.*")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|(19|20)\d{6}|[a-z]{3}.*\d{4}", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_UNIX_TIME = re.compile(r"([12]\d{9})(\d{3}){0,3}(\.\d+)?")
_MINUTES = re.compile(r":\d\d[^\0]*")
_SECONDS = re.compile(r"(?:(?<=\0[12]\d{7})|(?<=^[12]\d{7}))\d\d(?:\d{3}){0,3}(?:\.\d+)?(?![^\0])")
_MEASURE = re.compile(r"(?i)[-+]?\d*[.,](?!0$)\d+(e[-+]?\d+)?|\d+[-/.]\d+[-/.]\d+([ T].*)?")
_DATE_FORMS = [
    f"{day} {year}"
    for day in ("%m %d", "%d %m", "%d %b", "%b %d", "%d %B", "%B %d")
    for year in ("%Y", "%y")
]
_MOST_CELLS = 1_000_000  # Distinct ones in a column of times, once their minutes are cut off.
_FEW_BLANKS = 0.05  # A column with more may be filled in only after some result, such as a sale.
_MOST_KINDS = 100  # Of a column that holds no dates, for it to be taken as groups.
_LARGE = 30  # Lines of each arm in an average period, at which comparing within them costs little.
_UNEVEN, _CLEARLY_UNEVEN = 0.05, 0.001  # P-values of the test that the split is the same in each.


class Periods(NamedTuple):
    """A column's distinct values in their natural order, and the place of each line's."""

    column: str
    names: list[str]
    places: Ints

    @classmethod
    def of(cls, column: TextColumn) -> "Periods | None":
        """Group a column's cells. Times count by their day, or within one day by their hour.

        Return None if there are too many groups.
        """
        is_timed = any(_coarse(cell, False) != cell for cell in column.start()[:1])
        how = (_MOST_CELLS, _to_the_hour) if is_timed else (MAX_PERIODS, str)
        if (found := column.labels(*how)) is None:
            return None
        cells, codes = found
        used = np.flatnonzero(np.bincount(codes)).tolist()
        for hourly in (False, True):
            groups = {code: _coarse(cells[code], hourly) for code in used}
            if len(distinct := set(groups.values())) > 1:
                break
        if len(distinct) > MAX_PERIODS:
            return None
        numbers = {name: place for place, name in enumerate(in_order(distinct))}
        places = np.zeros(len(cells), dtype=np.int64)
        places[used] = [numbers[group] for group in groups.values()]
        return cls(column.name, [*numbers], places[codes])

    def require_order(self) -> None:
        """Refuse names, such as weekdays, that do not show which period came first."""
        if not all(re.search(r"\d", name) for name in self.names if name):
            raise InputError(
                f"Some users have lines in several periods, and {self.column!r} does not show "
                "which came first. Give `period=` a column of dates or numbers."
            )

    @property
    def is_dated(self) -> bool:
        """Whether every name that is not blank looks like a date."""
        return all(_DATE.search(name) for name in self.names if name)

    @property
    def is_patchy(self) -> bool:
        """Whether many lines are blank. A few count as a period of their own."""
        return "" in self.names and np.mean(self.places == self.names.index("")) > _FEW_BLANKS

    def is_even(self, arms: Ints) -> bool:
        """Return whether the arms' shares may well be the same in each."""
        return self.evenness(arms) >= _CLEARLY_UNEVEN

    def evenness(self, arms: Ints) -> float:
        """Return the p-value of the hypothesis that the arms' shares are the same in each."""
        from scipy.stats import chi2_contingency

        table = self.counts(arms, int(arms.max()) + 1)
        table = table[np.ix_(table.any(axis=1), table.any(axis=0))]
        return float(chi2_contingency(table, correction=False).pvalue)

    def counts(self, arms: Ints, size: int) -> Ints:
        """Count the lines by arm, of which there are `size`, and by period."""
        keys = arms * len(self.names) + self.places
        return np.bincount(keys, minlength=size * len(self.names)).reshape(size, -1)


def named_column(columns: Mapping[str, Any], given: str, option: str) -> str | None:
    """Return the column that an option names, whatever its case, or None for "none"."""
    names = {NO_COLUMN: None} | {name.lower(): name for name in columns}
    if (key := str(given).strip().lower()) not in names:
        with about(option):
            raise unknown(f"{option} column", given, [*columns, NO_COLUMN])
    return names[key]


def choose_periods(
    columns: Mapping[str, TextColumn], arms: Ints, given: str | None
) -> Periods | None:
    """Return the named column's periods, or by default those of a column with a usual name."""
    if given is None:
        named = (name for name in columns if _USUAL.fullmatch(name) or _CLOCK.fullmatch(name))
        usual = (Periods.of(columns[name]) for name in named)
        return next((each for each in usual if each and _is_worth_using(each, arms)), None)
    if (name := named_column(columns, given, "period")) is None:
        return None
    if (found := Periods.of(columns[name])) is None:
        raise InputError(f"There are over {MAX_PERIODS:,} periods. Use longer ones.", "period")
    if found.is_patchy:
        raise InputError(f"Many lines have no {name!r}. Fill it in, or delete them.", "period")
    return found


def is_measured(column: TextColumn) -> bool:
    """Tell whether a column seems to hold times or decimals, which name nobody."""
    is_timed = _STAGE.search(column.name) or _CLOCK.fullmatch(column.name)
    return bool(is_timed) or any(map(_MEASURE.fullmatch, column.start()))


def in_order(names: Collection[str]) -> list[str]:
    """Sort periods by their dates, or else naturally. A blank one is last.

    If a date may have its day or its month first, the reading that spans fewer days counts.
    """
    named, readings = sorted(filter(None, names), key=natural), []
    for form in _DATE_FORMS if named else ():
        with contextlib.suppress(ValueError):
            days = [datetime.strptime(re.sub(r"\W+", " ", name), form) for name in named]
            readings.append((max(days) - min(days), dict(zip(named, days, strict=True))))
    if readings:
        named.sort(key=min(readings, key=lambda reading: reading[0])[1].__getitem__)
    return named + [""] * ("" in names)


def uneven_columns(
    columns: Mapping[str, TextColumn], arms: Ints, rewards: Floats
) -> Iterator[Periods]:
    """Yield the columns of dates, stages or labels by which the split clearly differs.

    Such a column may have decided the assignment, or may follow from the arm. One that only
    describes the arms, or only restates the results, is passed over.
    """
    for name in columns:
        if (found := Periods.of(columns[name])) is None:
            continue
        count, named = len(found.names), _STAGE.search(name) or found.is_dated
        labelled = count <= _MOST_KINDS and not any(map(_NUMBER.fullmatch, found.names))
        if found.is_patchy or count < 2 or not (named or labelled):
            continue
        describes = np.count_nonzero(found.counts(arms, int(arms.max()) + 1), axis=1).max() == 1
        zeros = np.bincount(found.places, rewards == 0) / np.bincount(found.places)
        restates = set(zeros) == {0, 1}
        if not (describes or restates) and found.evenness(arms) < _CLEARLY_UNEVEN / len(columns):
            yield found


def natural(name: object) -> list[Any]:
    """Return a key that sorts "day 9" before "day 10"."""
    parts = re.split(r"(\d{1,18})", str(name))
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


def _is_worth_using(found: Periods, arms: Ints) -> bool:
    """A column named for a time may hold durations, which can follow from the arm."""
    count = len(found.names)
    if not 1 < count <= len(arms) // 2:
        return False
    if not _USUAL.fullmatch(found.column) and (found.is_patchy or not found.is_dated):
        return False
    cells = count * int(np.count_nonzero(np.bincount(arms)))
    return len(arms) >= _LARGE * cells or found.evenness(arms) < _UNEVEN


def _coarse(cell: str, hourly: bool) -> str:
    """Cut the time of day off a date. What is left needs no parsing, to tell days apart."""
    if seconds := _UNIX_TIME.fullmatch(cell):
        cell = str(np.datetime64(int(seconds[1]), "s"))
    if not ((found := _TIME_OF_DAY.fullmatch(cell)) and _DATE.search(found[1])):
        return cell
    return f"{found[1]} {found[2]}h" if hourly else found[1]


def _to_the_hour(text: str) -> str:
    """Cut the minutes off many times at once, so that few distinct ones are left."""
    return _MINUTES.sub(":00", text) if ":" in text else _SECONDS.sub("00", text)
