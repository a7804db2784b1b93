"""A file of results in any of its layouts, as a table with a line for each trial.

It may be a list by trial or by well, with a header or without, or a plate reader's block.
"""

import contextlib
import io
import re
from collections.abc import Sequence
from typing import Any

from argbest.core.outcome import REWARD
from argbest.errors import InputError, listed
from argbest.files.cells import Record, fold, is_number
from argbest.files.dialect import Dialect, extent
from argbest.files.frames import is_frame
from argbest.files.grid import Grid, read_grid
from argbest.files.opening import open_bytes, source_name
from argbest.studies.sheets.plates import position
from argbest.studies.sheets.wells import Block, Reading, Wells

_SEARCHED = 200  # Lines, for a header. Instruments write many before it.
_PLATE = re.compile(r"(?:plate\W*)?(\d{1,6})", re.IGNORECASE)


class ResultsFile:
    """It is read at once, so that a slow pipe holds up no study. `dialect` is `read_grid`'s."""

    is_block = False
    """Whether it was read as a plate's block of wells, which holds one outcome."""

    def __init__(self, source: Any, **dialect: Any) -> None:
        self._dialect, self._source, self._name = Dialect(**dialect), source, source_name(source)
        if not (is_frame(source) or isinstance(source, bytes)):
            with open_bytes(source) as stream:
                self._source = stream.read()

    def table(self, value: str, **dialect: Any) -> Grid:
        """Read it as it stands."""
        if isinstance(source := self._source, bytes):
            source = io.BytesIO(source)
            source.name = self._name
        return read_grid(source, wanted=(value,), **vars(self._dialect) | dialect)

    def by_trial(self, wells: Wells, values: Sequence[str], plate: int | None) -> tuple[Grid, str]:
        """Return a table that has the trials' ids, and which of `values` heads its results."""
        records = self._records(raw := self._raw(values))
        name = raw.name if raw else self._name
        titles = [(line, set(map(fold, cells))) for line, cells in records[:_SEARCHED]]
        keyed = [(line, own) for line, own in titles if own & {"id", "trial", "well"}]
        named = [(value, line) for value in values for line, own in keyed if fold(value) in own]
        if not named and wells.trials and (blocks := wells.blocks(records)):
            self.is_block = True
            lines = self._place(wells, blocks, plate)
            return self._headed(name, ["id", values[0]], lines), values[0]
        value, line = named[0] if named else (values[0], keyed[-1][0] if keyed else None)
        if raw and line is None and (key := _key_of(raw)):
            grid = self._headed(name, [key, value], records)
        else:
            grid = self.table(value, header_line=self._dialect.header_line or line)
        if len(values) > 1:
            value = next((v for v in values if grid.find(v) is not None), _only_column(grid, value))
        _require_columns(grid, value)
        if id_column(grid) is None:
            _number_wells(grid, wells, grid.column(value), plate)
        elif name != self._name and self._dialect.sheet is None:
            self._add_maps(grid, wells, grid.column(value))
        return grid, value

    def _raw(self, values: Sequence[str], **dialect: Any) -> Grid | None:
        """Return its lines with no header set apart, unless it is no plain table."""
        for value in values:  # Any of them may pick out a workbook's sheet.
            with contextlib.suppress(InputError):
                grid = self.table(value, header_line=0, **dialect)
                return None if grid.frame else grid
        return None

    def _records(self, raw: Grid | None) -> list[Record]:
        lines = zip(raw.lines, raw.rows, strict=True) if raw else ()
        return [(line, row) for line, row in lines if line >= (self._dialect.header_line or 0)]

    def _headed(self, name: str, header: list[str], records: list[Record]) -> Grid:
        dialect = Dialect(decimal=self._dialect.decimal)
        lines = [(line, cells[:2]) for line, cells in records]
        return Grid(name, [(0, header), *lines], dialect, wanted=header, pad=True)

    def _place(self, wells: Wells, blocks: list[Block], plate: int | None) -> list[Record]:
        """One block's title says little, since readers call any plate "Plate 1"."""
        if len(blocks) == 1 or self._dialect.header_line:
            blocks = [blocks[0]._replace(plate=plate or wells.plate_of(blocks[0].readings))]
        if len({block.plate for block in blocks} - {None}) < len(blocks):
            raise InputError(
                f"{self._name} has {len(blocks)} blocks of wells, on lines "
                f"{listed(block.line for block in blocks)}. Choose one with `header_line=`, or "
                "title each with its plate, as in 'Plate 2'."
            )
        pairs = (pair for block in blocks for pair in wells.match(block.plate or 0, block.readings))
        return [(each.line, [str(trial), each.cell]) for each, trial in pairs]

    def _add_maps(self, grid: Grid, wells: Wells, column: int) -> None:
        """Add what was typed over the maps of the plates, in the study's own workbook."""
        ids = id_column(grid) or 0
        on_sheet = {row[ids] for row in grid.rows}
        for plate, trials in wells.trials.items():
            if on_sheet.isdisjoint(map(str, trials.values())):
                continue
            for block in wells.blocks(self._records(self._raw(["1"], sheet=f"plate {plate}"))):
                for each, trial in wells.match(plate, wells.overtyped(plate, block.readings)):
                    cells = {ids: str(trial), column: each.cell}
                    grid.rows.append([cells.get(at, "") for at in range(len(grid.header))])
                    grid.lines.append(each.line)


def id_column(grid: Grid) -> int | None:
    """Return the column that says which trial each line is."""
    return grid.find("trial" if grid.find("id") is None else "id")


def _require_columns(grid: Grid, value: str) -> None:
    if id_column(grid) is None and grid.find("well") is None:
        raise InputError(
            f"{grid.name} does not say which trial each result is of. It needs a column 'id', "
            "'Trial' or 'Well'; or a plate's column numbers above and row letters beside. Use the "
            "sheet from `study.sheet`; or use `study.add_earlier` for measurements not asked for."
        )
    if grid.find(value) is None and value == REWARD:
        raise InputError(
            f"{grid.name} has no column 'Result'. Say which holds the results with "
            f"`value=`: {listed(map(repr, filter(None, grid.header)))}."
        )


def _key_of(raw: Grid) -> str | None:
    """Say what the first of two columns with no header holds: wells, or trials' ids."""
    rows = [cells[: extent(cells)] for cells in raw.rows]
    at_commas = raw.text is not None and raw.text.delimiter == ","
    if all(is_number(",".join(row)) and (at_commas or len(row) == 1) for row in rows):
        raise InputError(
            f"{raw.name} may be a bare column of numbers, which does not say whose results they "
            "are. Give it two columns, headed Trial and Result, or Well and Result."
        )
    if max(map(len, rows)) != 2:
        return None
    if all(position(row[0]) for row in rows):
        return "well"
    return "id" if all(row[0].isdecimal() for row in rows) else None


def _only_column(grid: Grid, default: str) -> str:
    """A list by well may head its results with anything, if it has no other numbers."""
    if id_column(grid) is not None or grid.find("well") is None:
        return default
    others = (at for at in range(len(grid.header)) if at != grid.find("plate"))
    numeric = [at for at in others if any(is_number(row[at]) for row in grid.rows)]
    return grid.header[numeric[0]] if len(numeric) == 1 else default


def _number_wells(grid: Grid, wells: Wells, column: int, plate: int | None) -> None:
    """Turn the column of wells into one of ids. A column of plates is used, and then emptied."""
    at, plates = grid.column("well"), grid.find("plate")
    rows, groups = dict(zip(grid.lines, grid.rows, strict=True)), dict[str, list[Reading]]()
    for line, row in rows.items():
        title = "" if plates is None else row[plates]
        groups.setdefault(title, []).append(Reading(line, row[at], row[column]))
    grid.header[at], grid.lines, grid.rows = "id", [], []
    for title, readings in groups.items():
        named = _PLATE.fullmatch(title)
        if len(groups) > 1 and not named:
            raise InputError(f"{grid.name} has several plates, so number them: {title!r} is none.")
        number = int(named[1]) if named and len(groups) > 1 else plate or wells.plate_of(readings)
        for each, trial in wells.match(number, readings):
            cells = {at: str(trial), plates: ""}
            grid.rows.append([cells.get(c, cell) for c, cell in enumerate(rows[each.line])])
            grid.lines.append(each.line)
