"""Guess the options that a long file needs, for the message that asks for them."""

import re
import shlex
from collections.abc import Iterable, Mapping

from argbest.errors import InputError
from argbest.files.cells import is_missing, is_number, is_text
from argbest.files.grid import Grid

_VALUES = "value reward score yield accuracy response result outcome mean error loss time y"
_ARMS = (
    "arm option treatment variant action candidate method algorithm classifier model solver "
    "config ligand catalyst drug dose variety prompt"
)
_REPEATS = "rep replicate replication repeat resample seed run trial fold block"
_SAMPLE_ROWS = 50_000
_MOST_COLUMNS = 40


class NeedsOptions(InputError):
    """The file was not described rightly. `options` are the likeliest ones to add."""

    def __init__(self, cause: str, options: str = "") -> None:
        super().__init__(cause + (f" It probably needs: {options}" if options else ""))
        self.cause, self.options = cause, options


def text_columns(grid: Grid, columns: Iterable[int]) -> list[int]:
    """Return the columns whose first cells are mostly text."""

    def is_textual(column: int) -> bool:
        distinct = dict.fromkeys(row[column] for row in grid.rows[:1000])
        cells = [cell for cell in distinct if not is_missing(cell)][:50]
        return 2 * sum(map(is_text, cells)) > len(cells)

    return list(filter(is_textual, columns))


def looks_long(grid: Grid, arms: list[int]) -> bool:
    """Say whether columns that were read as arms are more like one column of rewards."""
    return len(arms) == 1 or any(is_value(grid.header[column]) for column in arms[:40])


def is_value(title: str) -> bool:
    """Say whether a column's title is a usual word for rewards."""
    return title.lower() in _VALUES.split()[:6]


def likely_options(grid: Grid, given: Mapping[str, list[int]]) -> str:
    """Return the options, beyond those given, that would read the grid as a long file."""
    if len(grid.header) > _MOST_COLUMNS:
        return ""
    rows = grid.rows[:_SAMPLE_ROWS]
    taken = {column for columns in given.values() for column in columns}
    cells = {c: [row[c] for row in rows] for c, name in enumerate(grid.header) if name}
    free = [column for column in cells if column not in taken]
    texts = text_columns(grid, free)
    numeric = [c for c in free if c not in texts and any(map(is_number, cells[c][:50]))]
    guess: dict[str, list[int]] = {}
    if not given.get("value"):
        if not numeric:
            return ""
        guess["value"] = [(_called(grid, numeric, _VALUES) or numeric)[-1]]
        numeric.remove(guess["value"][0])
    if not (given.get("arm") or given.get("features")):
        repeats = _called(grid, numeric, _REPEATS)
        levels = [c for c in numeric if c not in repeats and len(set(cells[c])) < len(rows)]
        names = _guess_names(grid, cells, texts, levels)
        if not names:
            return ""
        guess = {key: found for key, found in names.items() if not given.get(key)} | guess
    return " ".join(
        f"--{option} {shlex.quote(','.join(grid.header[column] for column in columns))}"
        for option, columns in guess.items()
        if columns
    )


def _called(grid: Grid, columns: list[int], words: str) -> list[int]:
    """Return the columns whose names hold the earliest of the words that any of them holds."""
    for word in words.split():
        found = [c for c in columns if word in re.split(r"[^a-z]+", grid.header[c].lower())]
        if found:
            return found
    return []


def _guess_names(
    grid: Grid, cells: dict[int, list[str]], texts: list[int], levels: list[int]
) -> dict[str, list[int]]:
    def count(columns: list[int]) -> int:
        return len(set(zip(*(cells[column] for column in columns), strict=True)))

    if not texts and len(levels) > 2:
        return {"features": levels}
    texts = sorted(texts, key=lambda column: sum(map(len, cells[column])))
    keys = texts if len(texts) > 1 else texts + levels
    if not keys:
        return {}
    named = _called(grid, texts + levels, _ARMS)
    if not named and len(texts) == 1 and count(texts) == len(cells[texts[0]]):
        return {"arm": texts}
    arm = named[0] if named else min(keys, key=lambda c: (count([c]) == 1, count([c]), -c))
    scenario: list[int] = []
    for column in keys:
        if count([arm, *scenario, column]) > count([arm, *scenario]):
            scenario.append(column)
    return {"scenario": sorted(scenario), "arm": [arm]}
