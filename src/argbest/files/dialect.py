"""How a file is written: its format, told by its content, and the line of its header."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

from argbest.errors import InputError, unknown
from argbest.exact import to_count
from argbest.files import arff, frames, parquet, workbook
from argbest.files.cells import Record, fold, is_number, is_text
from argbest.files.frames import NPY_MAGIC, Frame
from argbest.files.numbers import MARKS
from argbest.files.opening import peek
from argbest.files.text import Text
from argbest.files.timings import read_timings

_SEARCHED = 60
_TELLING_ROWS = 8  # Fewer could end in the same number by chance.


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How a file is written. What is None is found from the file."""

    sheet: str | int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_line: int | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None and self.decimal not in MARKS:
            raise unknown("decimal mark", self.decimal, ("point", "comma"))
        if self.header_line is not None:
            line = to_count(self.header_line, "`header_line=`", least=0)
            object.__setattr__(self, "header_line", line)


def open_format(
    stream: IO[bytes], name: str, dialect: Dialect, wanted: Sequence[str]
) -> tuple[str, Text | Frame | list[Record]]:
    """Return what messages call a file with named columns, and where its records come from."""
    head = peek(stream, len(NPY_MAGIC))
    if head.startswith(workbook.MAGIC):
        title, lines = workbook.read_sheet(stream, name, dialect.sheet, wanted)
        return f"{name} (sheet {title!r})", lines
    if head == NPY_MAGIC:
        raise InputError(f"{name} is a bare array, and this needs named columns. Use CSV or xlsx.")
    if head.startswith(parquet.MAGIC):
        _refuse_sheet(name, dialect)
        frame = parquet.read_parquet(stream, name, wanted)
    else:
        encoding, delimiter = dialect.encoding, dialect.delimiter
        text = Text(stream, name, encoding=encoding, delimiter=delimiter, wanted=wanted)
        if not delimiter and frames.is_json(text.start, name):
            whole = text.whole()
            timings = None if dialect.sheet else read_timings(whole, name, wanted)
            frame = timings or frames.read_json(whole, name, dialect.sheet, wanted)
        else:
            _refuse_sheet(name, dialect)
            if not (arff.START.match(text.start) or name.lower().endswith(".arff")):
                return name, text
            frame = arff.read_arff(text.whole(), name)
    if dialect.header_line is not None:
        raise InputError(f"The records of {name} name their own columns. Drop `header_line=`.")
    return name, frame


def _refuse_sheet(name: str, dialect: Dialect) -> None:
    if dialect.sheet is not None:
        raise InputError(f"{name} is not a workbook, so it has no sheets. Drop `sheet=`.")


def find_header(records: Sequence[Record], wanted: Sequence[str]) -> int:
    """Return the index of the header among non-blank records, passing over titles.

    It is the first record to hold the wanted columns, or else the first as full as a usual row.
    """
    rows = [cells for _, cells in records[:_SEARCHED]]
    names = [{fold(name), fold(name.split(",")[0])} for name in wanted if name]
    for index, cells in enumerate(rows if names else ()):
        folded = set(map(fold, cells))
        if all(spellings & folded for spellings in names):
            return index
    body = rows[len(rows) // 2 :]
    reach = statistics.median_low(map(extent, body))
    filled = statistics.median_low(map(_filled, body))
    full = (i for i, row in enumerate(rows) if extent(row) >= reach and _filled(row) >= filled - 1)
    index = next(full, 0)
    if index and _is_short_header(records[index - 1], records[index]):
        return index - 1
    return index


def extent(cells: Sequence[str]) -> int:
    """Count the cells up to the last filled one."""
    count = len(cells)
    while count and not cells[count - 1]:
        count -= 1
    return count


def trailing_label(header: list[str], records: list[Record]) -> str:
    """Return the one label, such as a wavelength, that a plate reader puts after every row."""
    width = extent(header)
    ends = {tuple(cells[width : extent(cells)]) for _, cells in records}
    if header[0] or len(records) < 2 or len(ends) > 1 or len(end := ends.pop()) != 1:
        return ""
    return end[0] if is_text(end[0]) or len(records) >= _TELLING_ROWS else ""


def without_label(label: str, cells: list[str]) -> list[str]:
    """Return a row without that label."""
    end = extent(cells) - 1
    return cells[:end] if cells[end : end + 1] == [label] else cells


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _is_short_header(above: Record, below: Record) -> bool:
    """Tell a header that lacks names from a title: numbers follow it at once."""
    adjacent = above[0] + 1 == below[0]
    return adjacent and _filled(above[1]) > 1 and any(map(is_number, below[1][1:20]))
