"""A file as a header over rows of text cells."""

import csv
import io
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

from argbest.classes.arms import Floats
from argbest.errors import InputError, unknown
from argbest.exact import to_float


class Grid:
    """`rows` are as wide as `header`, and `lines` gives each row's line in the file."""

    def __init__(self, name: str, header: list[str], rows: list[list[str]], lines: list[int]):
        self.name, self.header, self.rows, self.lines = name, header, rows, lines

    def find(self, column: str) -> int | None:
        """Return the index of the column with this name, whatever its case, if there is one."""
        names = [name.casefold() for name in self.header]
        return names.index(column.casefold()) if column.casefold() in names else None

    def column(self, column: str) -> int:
        """Return the index of a column that must be there."""
        if (index := self.find(column)) is None:
            raise unknown("column", column, self.header)
        return index

    def numbers(self, column: int) -> Floats:
        """Read a column of numbers, with NaN for empty cells."""
        return np.array(
            [
                to_float(row[column], f"Line {line} of {self.name}") if row[column] else math.nan
                for line, row in zip(self.lines, self.rows, strict=True)
            ]
        )


def read_grid(source: Any) -> Grid:
    """Read a path, or standard input for "-"."""
    try:
        text = sys.stdin.read() if source == "-" else Path(source).read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from None
    reader = csv.reader(io.StringIO(text), delimiter="\t" if "\t" in text[:1000] else ",")
    found = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if any(row)]
    if len(found) < 2:
        raise InputError(f"{source} is empty: it needs a header and at least one more line.")
    return Grid(str(source), found[0][1], [r for _, r in found[1:]], [n for n, _ in found[1:]])
