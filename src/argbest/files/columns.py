"""Columns of names and of numbers, gathered batch by batch."""

import array
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.combination import JOINER
from argbest.errors import InputError
from argbest.files.cells import Typed, clean, fold, free_name
from argbest.files.grid import Batch, Grid
from argbest.files.numbers import MARKS
from argbest.results import counted

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(?:([.,])([0-9]+)([eE][-+]?[0-9]{1,2})?)?")


class Names:
    """Numbers the distinct names in some columns, in order of first appearance."""

    def __init__(self, grid: Grid, columns: list[int], kind: str) -> None:
        self._grid, self.columns = grid, columns
        self.kind = "option" if kind == "arm" else kind
        """What messages call each name's owner."""
        self.first_lines: list[int] = []
        self.first_cells: list[str] = []
        self._codes = array.array("q")
        self._spellings: dict[str | tuple[str, ...], int] = {}
        self._parts: dict[tuple[str, ...], int] = {}

    def add(self, batch: Batch) -> None:
        """Read the names of more lines."""
        columns = [batch.column(column) for column in self.columns]
        keys: list[Any] = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
        row = 0
        for key in dict.fromkeys(keys):
            if key not in self._spellings:
                row = keys.index(key, row)
                parts = tuple(clean(cells[row]) for cells in columns)
                self._spellings[key] = self._code(parts, batch.lines[row], columns[0][row])
        codes = np.fromiter(map(self._spellings.__getitem__, keys), np.int64, len(keys))
        self._codes.frombytes(codes.tobytes())

    def unnamed(self, batch: Batch) -> list[int]:
        """Return the batch's rows in which all these columns are empty."""
        columns = [batch.column(column) for column in self.columns]
        if not columns or any(all(map(clean, set(cells))) for cells in columns):
            return []
        rows = enumerate(zip(*columns, strict=True))
        return [row for row, cells in rows if not any(map(clean, cells))]

    @property
    def codes(self) -> Ints:
        """For each line read, the index of its name."""
        return np.array(self._codes, dtype=np.int64)

    def names(self) -> list[Any]:
        """Return the names, with a warning if two may be one name mistyped."""
        lines: dict[str, int] = {}
        for parts, line in zip(self._parts, self.first_lines, strict=True):
            if (other := lines.setdefault(name := JOINER.join(parts), line)) != line:
                raise InputError(
                    f"Lines {other} and {line} of {self._grid.name} join different cells into "
                    f"the one {self.kind} {name!r}. Take {JOINER!r} out of the cells."
                )
        self._grid.warnings += [*lookalikes(lines, self.kind), *self._gaps()][:3]
        if len(self.columns) > 1:
            return list(lines)
        return [self._grid.own_name(line, self.columns[0], name) for name, line in lines.items()]

    def _code(self, parts: tuple[str, ...], line: int, cell: str) -> int:
        if parts not in self._parts:
            self._parts[parts] = len(self._parts)
            self.first_lines.append(line)
            self.first_cells.append(cell)
        return self._parts[parts]

    def _gaps(self) -> Iterable[str]:
        for parts, line in zip(self._parts, self.first_lines, strict=True):
            if "" in parts and len(parts) > 1:
                place = self._grid.where(line, self.columns[parts.index("")])
                yield f"The {self.kind} at {place} has an empty part. It is not filled from above."
                return


def lookalikes(lines: dict[str, int], kind: str) -> Iterable[str]:
    """Warn of names that differ only in case or spaces, given each name's first line."""
    seen: dict[str, str] = {}
    for name, line in lines.items():
        if (other := seen.setdefault(fold(name).rstrip("."), name)) != name:
            yield (
                f"{other!r} (line {lines[other]}) and {name!r} (line {line}) count as two "
                f"{kind}s. If they are one, spell them alike."
            )


def named_batches(grid: Grid, labels: list[Names]) -> Iterator[Batch]:
    """Yield the lines that have all their names. Count the rest, and refuse or report them."""
    count, kept, first = 0, 0, ""
    for batch in grid.batches():
        if gaps := {row: names for names in labels for row in names.unnamed(batch)}:
            place = grid.where(batch.lines[min(gaps)], (names := gaps[min(gaps)]).columns[0])
            count, first = count + len(gaps), first or f"the {names.kind} at {place}"
            rows = [
                (batch.lines[r], cells) for r, cells in enumerate(batch.rows()) if r not in gaps
            ]
            batch = Batch.of([line for line, _ in rows], [cells for _, cells in rows])
        if batch.lines:
            kept += len(batch.lines)
            yield batch
    said = f"A name is empty on {counted(count, 'line')}, first {first}."
    if count and not (grid.skip_unnamed and kept):
        fix = ", or give `skip_unnamed=True` to leave out lines such as controls, notes or totals"
        raise InputError(f"{said} Fill in the names{fix * bool(kept)}.")
    if count:
        grid.leave_out(f"{said} Such lines are left out.")


class Column:
    """The numbers of one column. Holes give NaN, as do the lower-case words in `skip`."""

    def __init__(self, grid: Grid, column: int, skip: Collection[str] = ()) -> None:
        self._grid, self.column, self.reader = grid, column, grid.number_reader()
        self._values, self._skip = array.array("d"), skip

    def add(self, batch: Batch) -> None:
        cells = batch.column(self.column)
        if self._skip:
            cells = ["" if cell.strip().lower() in self._skip else cell for cell in cells]
        values = self.reader.read(cells, lambda i: self._grid.where(batch.lines[i], self.column))
        self._values.frombytes(values.tobytes())

    def finish(self) -> Floats:
        self._grid.notes += self.reader.finish()
        return np.frombuffer(self._values)


def column_names(grid: Grid, columns: Iterable[int]) -> dict[int, str]:
    """Give each of these columns a name of its own, also if it has none or another's."""
    names: dict[int, str] = {}
    for column in columns:
        names[column] = free_name(grid.header[column] or f"column {column + 1}", names.values())
    return names


def extra_cell(grid: Grid, cell: str) -> Any:
    """Return a plain number as one, and nothing as None. The rest, such as 007, stays text."""
    if isinstance(cell, Typed) and not cell.endswith("%"):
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


def gather(grid: Grid, labels: list[Names], others: Sequence[Any]) -> Ints:
    """Fill these columns from the lines that have all their names, and return those lines."""
    lines = array.array("q")
    for batch in named_batches(grid, labels):
        lines.extend(batch.lines)
        for part in (*labels, *others):
            part.add(batch)
    return np.frombuffer(lines, dtype=np.int64)
