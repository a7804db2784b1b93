"""The columns of a file that no option names, kept as the user wrote them."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from argbest.core.arms import Bools
from argbest.files.cells import Typed, clean, free_name
from argbest.files.grid import Batch, Grid
from argbest.files.numbers import MARKS

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(?:([.,])([0-9]+)([eE][-+]?[0-9]{1,2})?)?")


def column_names(grid: Grid, columns: Iterable[int]) -> dict[int, str]:
    """Give each of these columns a name of its own, also if it has none or another's."""
    names: dict[int, str] = {}
    for column in columns:
        names[column] = free_name(grid.header[column] or f"column {column + 1}", names.values())
    return names


def extra_cell(grid: Grid, cell: str) -> Any:
    """Return a plain number as one, and nothing as None. The rest, such as 007, stays text."""
    if isinstance(cell, Typed):
        number = float(cell)
        return (
            int(cell) if cell.lstrip("-").isdigit() else number if math.isfinite(number) else cell
        )
    if not (found := _NUMBER.fullmatch(cell)):
        return cell or None
    whole, mark, decimals, _ = found.groups()
    if mark is None:
        return int(cell)
    delimiter = grid.text.delimiter if grid.text else ","
    stated = MARKS.get(grid.dialect.decimal or "")
    may_group = len(decimals) == 3 and len(whole) <= 3 and whole != "0"
    doubtful = (may_group and delimiter == ";") if mark == "." else (may_group or delimiter == ",")
    is_number = mark == stated if stated else not doubtful
    return float(cell.replace(",", ".")) if is_number else cell


class LineColumns(Mapping[str, Any]):
    """Columns with a cell for each line. They stay packed as text until one is asked for."""

    def __init__(self, grid: Grid, columns: Iterable[int]) -> None:
        self._columns = {name: column for column, name in column_names(grid, columns).items()}
        self._packed: dict[str, list[str]] = {name: [] for name in self._columns}
        self.lines: Bools | slice = slice(None)  # Those that count.

    def add(self, batch: Batch) -> None:
        """Keep the cells of more lines."""
        for name, column in self._columns.items():
            cells = batch.column(column)
            if (packed := "\0".join(cells)).count("\0") >= len(cells):
                packed = "\0".join(cell.replace("\0", "") for cell in cells)
            self._packed[name].append(packed)

    def __getitem__(self, name: str) -> Any:
        cells = "\0".join(self._packed[name]).split("\0")
        cleaned = {cell: clean(cell) for cell in set(cells)}
        return np.array([cleaned[cell] for cell in cells], dtype=object)[self.lines]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)
