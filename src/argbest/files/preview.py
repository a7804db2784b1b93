"""A first look at a file: its columns, and the options that would read it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from argbest.errors import InputError, listed
from argbest.exact import to_count
from argbest.files.cells import is_missing, is_number, is_text
from argbest.files.grid import Grid, read_grid
from argbest.results import Result, columns, counted

# Words in titles. Each list ends in a space, so that lists can be added.
_GAINS = "value reward score yield accuracy response result outcome "
_SIDE_FIGURES = "rank ranking std sd se sem stderr stdev standard var variance n count id "
_ARMS = (
    "arm option treatment variant action candidate method algorithm classifier model solver "
    "config command ligand catalyst drug dose variety gen genotype cultivar prompt "
)
_SCENARIOS = (
    "scenario dataset instance task benchmark problem case subject patient sample substrate "
    "site env environment location loc year "
)
_REPEATS = "rep replicate replication repeat repetition resample seed run trial fold block "
_SAMPLE_ROWS = 50_000
_MOST_COLUMNS = 40
_MEANINGS = (
    "If each line is one measurement, give `arm=` for what you choose among, `value=` for the "
    "result, and `block=` for any sites or batches within which to compare the options, or "
    "`scenario=` for past cases. If each option has a column of its own, give only `scenario=`, "
    "with all the other columns."
)


class NeedsOptions(InputError):
    """The file was not described rightly. `options` are those to add, if that is clear."""

    def __init__(self, cause: str, grid: Grid, given: Mapping[str, list[int]]) -> None:
        advised = likely_options(grid, given)
        self.cause, self.options = cause, advised
        if "value" in likely_columns(grid, given):
            self.cause += " If lower is better, add `minimize=True`."
        titles = (repr(title[:60]) if title else "'' (untitled)" for title in grid.header)
        super().__init__(
            f"{self.cause} It probably needs: {advised}"
            if advised
            else f"{cause} Its columns are {listed(titles, _MOST_COLUMNS)}. {_MEANINGS}"
        )

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return InputError, (str(self),)


def text_columns(grid: Grid, columns: Iterable[int]) -> list[int]:
    """Return the columns whose first cells are mostly text."""

    def is_textual(column: int) -> bool:
        distinct = dict.fromkeys(row[column] for row in grid.rows[:1000])
        cells = [cell for cell in distinct if not is_missing(cell)][:50]
        return 2 * sum(map(is_text, cells)) > len(cells)

    return list(filter(is_textual, columns))


def is_value(title: str) -> bool:
    """Say whether a column's title is a usual word for rewards."""
    return title.lower() in _GAINS.split()


def likely_options(grid: Grid, given: Mapping[str, list[int]]) -> str:
    """Return the options, beyond those given, that would read the grid, or none if in doubt."""
    found = likely_columns(grid, given).items()
    return " ".join(f"`{option}={','.join(names)!r}`" for option, names in found)


def likely_columns(grid: Grid, given: Mapping[str, list[int]]) -> dict[str, list[str]]:
    """Return the columns that each of those options names."""
    if len(grid.header) > _MOST_COLUMNS:
        return {}
    columns = _Columns(grid, given)
    return {
        option: [grid.header[column] for column in found]
        for option, found in (columns.as_long() or columns.as_wide()).items()
        if found and not given.get(option)
    }


class _Columns:
    """The columns that no option has taken, judged by their titles and by what they tell apart."""

    def __init__(self, grid: Grid, given: Mapping[str, list[int]]) -> None:
        self.header, self.rows, self.given = grid.header, grid.rows[:_SAMPLE_ROWS], given
        self.taken = [column for columns in given.values() for column in columns]
        free = [column for column in range(len(grid.header)) if column not in self.taken]
        self.texts = text_columns(grid, free)
        self.numbers = [
            c for c in free if c not in self.texts and any(is_number(r[c]) for r in self.rows[:50])
        ]

    def as_long(self) -> dict[str, list[int]]:
        value = self.given.get("value") or self._value()
        arm = self.given.get("arm") or self.given.get("features") or self._arm(value)
        if not (value and arm):
            return {}
        keys = [c for c in (*self.taken, *arm) if c not in value]
        others = [c for c in self.texts + self.numbers if c not in value]
        scenario: list[int] = []
        for column in self._called(others, _SCENARIOS):
            if self._count([*keys, *scenario, column]) > self._count(keys + scenario):
                scenario.append(column)
        # A column that tells the remaining lines apart may belong to the arm or to the scenario.
        levels = [c for c in others if self._count([c]) < len(self.rows)]
        keys += scenario + self._called(levels, _REPEATS)
        if self._count(keys + levels) > self._count(keys) or (
            scenario and self.given.get("scenario")
        ):
            return {}
        return {
            "scenario": sorted(scenario),
            "arm": [] if self.given.get("features") else arm,
            "value": value,
        }

    def as_wide(self) -> dict[str, list[int]]:
        """Accept labels of scenarios, followed by nothing but numbers with no telling title."""
        labels = sorted({*self.texts, *self._called(self.numbers, _SCENARIOS + _REPEATS)})
        rest = [column for column in self.numbers if column not in labels]
        clear = (
            not self.taken
            and len(rest) > 1
            and labels == list(range(rest[0])) == self._called(labels, _SCENARIOS + _REPEATS)
            and not self._called(labels + rest, _GAINS + _ARMS + _SIDE_FIGURES)
            and self._count(labels) == len(self.rows)
        )
        return {"scenario": labels} if clear else {}

    def _value(self) -> list[int]:
        titled = self._called(self.numbers, _SIDE_FIGURES + _ARMS + _SCENARIOS + _REPEATS)
        figures = [column for column in self.numbers if column not in titled]
        exact = [column for column in self.numbers if is_value(self.header[column])]
        found = self._called(figures, _GAINS) or figures
        return found if len(found) == 1 else exact if len(exact) == 1 else []

    def _arm(self, value: list[int]) -> list[int]:
        texts = list(filter(self._may_be_arm, self.texts))
        levels = [c for c in self.numbers if c not in value and self._may_be_arm(c)]
        titled = self._called(texts, _SCENARIOS + _REPEATS)
        found = (
            self._called(texts, _ARMS)
            or [c for c in levels if self.header[c].lower() in _ARMS.split()]
            or [c for c in texts if c == 0 and self.header[c].lower() in ("", "name")]
            or [c for c in texts if c not in titled]
        )
        if not found or any(self._count([c]) < self._count(found) for c in found):
            return []
        # Those left are spellings of one thing, such as a name and a formula.
        return [min(found, key=lambda c: sum(len(row[c]) for row in self.rows))]

    def _may_be_arm(self, column: int) -> bool:
        """Arms repeat, unlike hashes and durations. A list of arms has to be titled as one."""
        title = self.header[column].lower()
        is_list = title in ("", "name", *_ARMS.split()) and not (
            self.given.get("block") or self.given.get("scenario")
        )
        return 1 < self._count([column]) <= len(self.rows) / (1 if is_list else 2)

    def _called(self, columns: list[int], words: str) -> list[int]:
        def parts(title: str) -> list[str]:
            return re.split(r"[^a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower())

        return [c for c in columns if not set(words.split()).isdisjoint(parts(self.header[c]))]

    def _count(self, columns: list[int]) -> int:
        return len({tuple(row[column] for column in columns) for row in self.rows})


@dataclass(frozen=True)
class Preview(Result):
    """A file's `columns`, its first `rows` as text, and how many `lines` of data it has.

    `text` lists the columns that are mostly words. `likely` holds the arguments of `read_table`
    that the columns leave no doubt about, and `notes` what was found of how the file is written.
    """

    columns: list[str]
    rows: list[list[str]]
    lines: int
    text: list[str]
    likely: dict[str, list[str]]
    notes: list[str]

    def body(self) -> str:
        return f"{columns(self.columns, self.rows)}\n  {counted(self.lines, 'line')} in all"


def preview_table(source: Any, *, rows: int = 5, **dialect: Any) -> Preview:
    """Show a file's columns and first rows as `read_table` would find them.

    Args:
        source: A path or an open file: delimited text, a workbook, JSON, Parquet or ARFF.
        rows: How many rows to return.
        **dialect: `sheet`, `header_line`, `delimiter`, `decimal` and `encoding`, as in
            `read_table`.

    Examples:
        >>> import io
        >>> preview_table(io.StringIO("drug;yield\\na;0,2\\nb;0,7")).likely
        {'arm': ['drug'], 'value': ['yield']}
    """
    rows = to_count(rows, "The number of rows", least=0, option="rows")
    grid = read_grid(source, **dialect)
    text = [grid.header[column] for column in text_columns(grid, range(len(grid.header)))]
    likely = likely_columns(grid, {}) if grid.rows else {}
    return Preview(grid.header, grid.rows[:rows], len(grid.rows), text, likely, grid.notes)
