"""Any supported file as a header over rows of text cells."""

import contextlib
import io
import itertools
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from argbest.core.arms import Floats
from argbest.core.table import MAX_CELLS
from argbest.errors import InputError, unknown
from argbest.files.cells import Record, clean, fold
from argbest.files.dialect import (
    Dialect,
    extent,
    find_header,
    open_format,
    trailing_label,
    without_label,
)
from argbest.files.frames import Frame, is_frame
from argbest.files.numbers import MARKS, Numbers
from argbest.files.opening import open_bytes, source_name
from argbest.files.text import Text

MAX_LINES = 20_000_000
BATCH_CELLS = 200_000
_LEAST_ROWS = 8

Columns = str | Sequence[Any]
"""Column names: a list, or one string with commas between them."""


class Batch(NamedTuple):
    """The line on which each row starts, and the rows' cells in one list, `width` to a row."""

    lines: Sequence[int]
    cells: list[str]
    width: int

    @classmethod
    def of(cls, lines: Sequence[int], rows: list[list[str]]) -> "Batch":
        """Join rows that are equally wide."""
        return cls(lines, list(itertools.chain.from_iterable(rows)), len(rows[0]) if rows else 0)

    def column(self, column: int) -> list[str]:
        """Return one cell of each row."""
        return self.cells[column :: self.width or 1]

    def rows(self) -> list[list[str]]:
        """Return the cells row by row."""
        return [self.cells[i * self.width : (i + 1) * self.width] for i in range(len(self.lines))]


class Grid:
    """A header, with the first batch of a large file in `rows` and `lines`, or all of a small one.

    Blank rows and unnamed empty columns are left out. Short rows are refused unless `pad`.
    """

    def __init__(
        self,
        name: str,
        origin: Text | Frame | list[Record],
        dialect: Dialect,
        *,
        wanted: Sequence[str] = (),
        pad: bool = False,
    ) -> None:
        self.name, self.dialect, self._pad = name, dialect, pad
        self.text = origin if isinstance(origin, Text) else None
        self.frame = origin if isinstance(origin, Frame) else None
        self.notes = list(self.text.notes) if self.text else []
        if self.text and self.text.delimiter not in ",\t":
            self.notes.append(f"cells split at {self.text.delimiter!r}")
        self.warnings: list[str] = []
        self.left_out: list[str] = []
        self.skip_unnamed = self.is_whole = False
        self._records = iter(origin) if isinstance(origin, list) else origin.records()
        header, records = self._split_header(wanted)
        if label := trailing_label(header, records):
            self.notes.append(f"{label!r} after each row left out")
            rest = ((line, without_label(label, cells)) for line, cells in self._records)
            self._records, records = (
                rest,
                [(n, without_label(label, cells)) for n, cells in records],
            )
        self._kept = self._columns_in_use(header, records)
        self._dropped = sorted(set(range(self._kept[-1])) - set(self._kept))
        self.header = [clean(header[c]) if c < len(header) else "" for c in self._kept]
        if self.text:
            self.check_size(self.text.line_count - self.header_line)
        self.lines, self.rows = self._fitted(records)

    def batches(self) -> Iterator[Batch]:
        """Yield all the rows, a batch at a time. It can be used once."""
        yield Batch.of(self.lines, self.rows)
        while not self.is_whole and (batch := self._plain_batch() or self._any_batch()).lines:
            yield batch

    @property
    def is_solid(self) -> bool:
        """Whether no column was left out between those of the header."""
        return not self._dropped

    def find(self, column: object) -> int | None:
        """Return the index of the column with this name, whatever its case and spaces, if any.

        It may have the apostrophe that keeps a spreadsheet from taking it for a formula.
        """
        name = clean(str(column))
        found = [i for i, cell in enumerate(self.header) if cell == name] or [
            i for i, cell in enumerate(self.header) if fold(cell) in (fold(name), fold(f"'{name}"))
        ]
        if len(found) > 1:
            first, second = (self._kept[index] + 1 for index in found[:2])
            raise InputError(
                f"Columns {first} and {second} of {self.name} are both named {name!r}. Rename one."
            )
        return found[0] if found else None

    def column(self, column: object) -> int:
        """Return the index of a column that must be there."""
        if (index := self.find(column)) is None:
            error = unknown("column", column, filter(None, self.header))
            raise InputError(f"{error}{self.header_advice()}")
        return index

    def columns(self, columns: Columns | None) -> list[int]:
        """Return the indexes of several columns. A name may itself hold a comma."""
        if isinstance(columns, str) and self.find(columns) is None:
            columns = columns.split(",")
        return list(dict.fromkeys(map(self.column, as_list(columns))))

    def number_reader(self) -> Numbers:
        """Return a reader for numbers in this file's convention."""
        return Numbers(
            MARKS.get(self.dialect.decimal or ""),
            wary=self.text is not None and self.text.delimiter == ";",
            nearby=lambda: set(itertools.islice(itertools.chain.from_iterable(self.rows), 5000)),
        )

    def numbers(self, column: int, *, skip: Collection[str] = ()) -> Floats:
        """Read a column of `rows`. Holes give NaN, as do the lower-case words in `skip`."""
        cells = ["" if row[column].lower() in skip else row[column] for row in self.rows]
        reader = self.number_reader()
        values = reader.read(cells, lambda index: self.where(self.lines[index], column))
        self.notes += reader.finish()
        return values

    def leave_out(self, sentence: str) -> None:
        """Say which lines do not count, and why."""
        self.left_out.append(sentence)
        self.warnings.append(sentence)

    def where(self, line: int, column: int) -> str:
        """Name a cell's place, for a message."""
        title = repr(self.header[column][:60]) if self.header[column] else self._kept[column] + 1
        return f"{'row' if self.frame else 'line'} {line}, column {title} of {self.name}"

    def own_name(self, line: int, column: int, text: str) -> Any:
        """Return a data frame's own object for a name that is not text. Line 0 is its header."""
        if self.frame is None:
            return text
        kept = self._kept[column]
        value = self.frame.columns[kept][line - 1] if line else self.frame.header[kept]
        return value if isinstance(value, Hashable) and not isinstance(value, str) else text

    def header_advice(self) -> str:
        """Return a sentence on moving the header, if it was a guess."""
        if self.frame or self.dialect.header_line is not None:
            return ""
        return f" If line {self.header_line} is not the header, give `header_line=`."

    def check_size(self, lines: int) -> None:
        """Refuse a file with too many lines of this width."""
        if lines > MAX_LINES or lines * (len(self.header) - 1) > MAX_CELLS:
            raise InputError(
                f"{self.name} has {lines:,} lines of {len(self.header):,} columns, past the limit "
                f"of {MAX_LINES:,} lines or {MAX_CELLS:,} cells. Use a part of it."
            )

    def _plain_batch(self) -> Batch | None:
        if self.text is None or self._dropped:
            return None
        first, width = self.text.line + 1, len(self.header)
        cells = self.text.take_cells(1 + BATCH_CELLS // width, width)
        return Batch(range(first, self.text.line + 1), cells, width) if cells else None

    def _any_batch(self) -> Batch:
        return Batch.of(*self._fitted(self._take(self._records)))

    def _take(self, records: Iterable[Record]) -> list[Record]:
        taken, cells = [], 0
        for record in records:
            if any(record[1]) and record[1] != ["\x1a"]:  # Old Windows programs end a file so.
                taken.append(record)
                cells += len(record[1])
                if cells >= BATCH_CELLS and len(taken) >= _LEAST_ROWS:
                    break
        return taken

    def _split_header(self, wanted: Sequence[str]) -> tuple[list[str], list[Record]]:
        asked = None if self.frame else self.dialect.header_line
        records = self._take(itertools.dropwhile(lambda r: r[0] < (asked or 0), self._records))
        if asked and not (records and records[0][0] == asked):
            raise InputError(f"Line {asked} of {self.name} is empty. Correct `header_line=`.")
        if not records:
            raise InputError(f"{self.name} is empty: it needs a header and a line of data.")
        if asked == 0:
            width = max(extent(cells) for _, cells in records)
            records.insert(0, (0, [str(number) for number in range(1, width + 1)]))
        index = 0 if self.frame or asked is not None else find_header(records, wanted)
        self.header_line, header = records[index]
        if index:
            self.notes.append(f"header on line {self.header_line}")
        return header, records[index + 1 :]

    def _columns_in_use(self, header: list[str], records: list[Record]) -> list[int]:
        """Keep the named columns, and those with cells that lie within the header's line."""
        return [
            column
            for column, name in enumerate(header)
            if name or any(column < len(cells) and cells[column] for _, cells in records)
        ]

    def _fitted(self, records: list[Record]) -> tuple[list[int], list[list[str]]]:
        width = self._kept[-1] + 1
        rows = [
            cells if len(cells) == width and not self._dropped else self._fit(line, cells, width)
            for line, cells in records
        ]
        return [line for line, _ in records], rows

    def _fit(self, line: int, cells: list[str], width: int) -> list[str]:
        count = max(extent(cells), min(len(cells), width))
        if count > width or (count < width and not self._pad):
            mend = (
                "Name every column, and put quotes around cells that hold the delimiter."
                if count > width
                else "Complete the line, with empty cells for what is unknown, or delete it."
            )
            raise InputError(
                f"Line {line} of {self.name} has {count} cell{'s' * (count != 1)}, but the header "
                f"has {width}. {mend}{self.header_advice()}"
            )
        cells = cells + [""] * (width - len(cells))
        if stray := [column for column in self._dropped if cells[column]]:
            raise InputError(
                f"Line {line} of {self.name} has a cell in column {stray[0] + 1}, which has no "
                "name. Name the column, or delete the cell."
            )
        return [cells[column] for column in self._kept]


def as_list(columns: Any) -> list[Any]:
    """Return none, one or several column names as a list."""
    if columns is None:
        return []
    return (
        [columns] if isinstance(columns, str) or not isinstance(columns, Iterable) else [*columns]
    )


def read_grid(source: Any, *, wanted: Sequence[str] = (), **dialect: Any) -> Grid:
    """Read a whole file into `rows`, padding short lines. The options are those of `Dialect`."""
    written = Dialect(**dialect)
    origin: Text | Frame | list[Record]
    with contextlib.ExitStack() as stack:
        if is_frame(source):
            name, origin = "the data frame", Frame.of(source)
        else:
            source = io.BytesIO(source) if isinstance(source, bytes) else source
            stream = stack.enter_context(open_bytes(source))
            name, origin = open_format(stream, source_name(source), written, wanted)
        grid = Grid(name, origin, written, wanted=wanted, pad=True)
        for batch in itertools.islice(grid.batches(), 1, None):
            grid.lines += batch.lines
            grid.rows += batch.rows()
    grid.is_whole = True
    return grid
