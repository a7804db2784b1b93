"""Which column of a log tells when its lines were assigned, so that arms are compared within it.

If the split changes while the base rate moves, pooling the lines gives Simpson's paradox.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.errors import InputError, unknown
from argbest.studies.totals.total import MAX_PERIODS

NO_PERIOD = "none"

_ASSIGNED = r"((assign|enrol|expos|start|creat|event|visit|test|run)[a-z]*[\W_]*)?"
_CALENDAR = r"(period|date|day|week|month)([\W_]*(number|num|no|index|id))?"
_USUAL = re.compile(_ASSIGNED + _CALENDAR, re.IGNORECASE)
_CLOCK = re.compile(_ASSIGNED + "(time|timestamp|datetime|ts|dt|ds|at)", re.IGNORECASE)
_STAGE = re.compile(r"period|date|day|week|month|hour|wave|phase|round|batch|plate", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"(.*?)[ T,]+(\d\d?):\d\d.*")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|(19|20)\d{6}|[a-z]{3}.*\d{4}", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_UNIX_TIME = re.compile(r"([12]\d{9})(\d{3}){0,3}(\.\d+)?")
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
    def of(cls, column: str, cells: Any) -> "Periods":
        """Group a column's cells. Times count by their day, or within one day by their hour."""
        distinct = set(cells)
        for hourly in (False, True):
            groups = {cell: _coarse(cell, hourly) for cell in distinct}
            if len(names := sorted(set(groups.values()), key=natural)) > 1:
                break
        numbers = {name: place for place, name in enumerate(names)}
        places = {cell: numbers[group] for cell, group in groups.items()}
        return cls(column, names, np.array([places[cell] for cell in cells], dtype=np.int64))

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
        from scipy.stats.contingency import crosstab

        return float(chi2_contingency(crosstab(arms, self.places).count, correction=False).pvalue)


def choose_periods(columns: Mapping[str, Any], arms: Ints, given: str | None) -> Periods | None:
    """Return the named column's periods, or by default those of a column with a usual name."""
    if given is None:
        named = (name for name in columns if _USUAL.fullmatch(name) or _CLOCK.fullmatch(name))
        usual = (Periods.of(name, columns[name]) for name in named)
        return next((each for each in usual if _is_worth_using(each, arms)), None)
    names = {name.lower(): name for name in columns}
    if (name := names.get(str(given).strip().lower())) is None:
        if str(given).strip().lower() == NO_PERIOD:
            return None
        raise unknown("column of periods", given, [*columns, NO_PERIOD])
    if (found := Periods.of(name, columns[name])).is_patchy:
        raise InputError(f"Many lines have no {name!r}. Fill it in, or delete them.", "period")
    if len(found.names) > MAX_PERIODS:
        raise InputError(f"There are over {MAX_PERIODS:,} periods. Use longer ones.", "period")
    return found


def uneven_columns(columns: Mapping[str, Any], arms: Ints, rewards: Floats) -> Iterator[Periods]:
    """Yield the columns of dates, stages or labels by which the split clearly differs.

    Such a column may have decided the assignment, or may follow from the arm. One that only
    describes the arms, or only restates the results, is passed over.
    """
    for name in columns:
        found = Periods.of(name, columns[name])
        count, named = len(found.names), _STAGE.search(name) or found.is_dated
        labelled = count <= _MOST_KINDS and not any(map(_NUMBER.fullmatch, found.names))
        if found.is_patchy or not 1 < count <= MAX_PERIODS or not (named or labelled):
            continue
        describes = len(np.unique(arms * count + found.places)) == len(np.unique(arms))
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
    if not 1 < count <= min(MAX_PERIODS, len(arms) // 2):
        return False
    if not _USUAL.fullmatch(found.column) and (found.is_patchy or not found.is_dated):
        return False
    return len(arms) >= _LARGE * count * len(np.unique(arms)) or found.evenness(arms) < _UNEVEN


def _coarse(cell: str, hourly: bool) -> str:
    """Cut the time of day off a date. What is left needs no parsing, to tell days apart."""
    if seconds := _UNIX_TIME.fullmatch(cell):
        cell = str(np.datetime64(int(seconds[1]), "s"))
    if not ((found := _TIME_OF_DAY.fullmatch(cell)) and _DATE.search(found[1])):
        return cell
    return f"{found[1]} {found[2]}h" if hourly else found[1]
