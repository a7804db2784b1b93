"""One sheet of an Excel or OpenDocument workbook, as records."""

import functools
import logging
import re
import zipfile
from collections.abc import Callable, Sequence
from typing import IO, Any
from xml.parsers import expat

from argbest.errors import ArgbestError, InputError, listed, unknown
from argbest.files.cells import Record, fold, is_number
from argbest.files.opening import CHUNK_BYTES
from argbest.files.percentages import as_shown, is_shown_in_percent, shown_cell
from argbest.results import counted, printable

MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_SHEET_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 10**9

_SMALL_SHEET_CELLS = 2_000_000
_BLANKS_PER_CELL = 200
_Span = tuple[tuple[int, int], tuple[int, int]]  # The first and last cell, as row and column.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})([0-9]{1,9})"[^>/]*>(?!</)')
_BARE_FORMULA = re.compile(  # A program that writes a formula does not work it out.
    rb'\br="([A-Z]{1,3}[0-9]{1,9})"(?![^>]*t="str")[^>]*><f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)
_AS_SHOWN = (
    "Warning: %s has cells in percent. They are read as they are shown, so 45%% is 45, and a "
    "margin of 2 percentage points is 2."
)
_AS_STORED = (
    "Warning: %s is in a format that does not tell 45%% from 0.45, and both are read as 0.45. If "
    "it has cells in percent, save it as xlsx or CSV, in which 45%% is 45."
)
_log = logging.getLogger("argbest")


def read_sheet(
    stream: IO[bytes], name: str, sheet: str | int | None, wanted: Sequence[str] = ()
) -> tuple[str, list[Record]]:
    """Return the name and the records of the chosen sheet, or of the only one with data."""
    from python_calamine import CalamineWorkbook

    try:
        spans, is_binary = _survey(stream, name)
        (shown := stream if is_binary else as_shown(stream)).seek(0)
        book = CalamineWorkbook.from_filelike(shown)
        load = functools.partial(book.get_sheet_by_name, load_merged_cells=not spans)
        chosen = _choose(book, load, name, sheet, wanted)
        rows = chosen.to_python(skip_empty_area=False)
        merged = spans.get(chosen.name, ()) if spans else chosen.merged_cell_ranges or ()
        for (top, left), (bottom, _) in merged:
            _fill_down(rows[top : bottom + 1], left)
        filled = ((line, row) for line, row in enumerate(rows, 1) if row.count("") < len(row))
        records = [(line, list(map(shown_cell, row))) for line, row in filled]
    except (ArgbestError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in calamine's Rust code is not an Exception.
        raise InputError(
            f"{name} cannot be opened as a workbook ({error}). Save it again as xlsx or CSV, "
            "without a password."
        ) from None
    if shown is not stream:
        _log.warning(_AS_SHOWN, printable(name))
    elif is_binary and any(type(x) is float and 0 < abs(x) < 1 for row in rows for x in row):
        _log.warning(_AS_STORED, printable(name))
    return chosen.name, records


def _choose(
    book: Any, load: Callable[[str], Any], name: str, sheet: str | int | None, wanted: Sequence[str]
) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if sheet is not None:
        titles, asked = book.sheet_names, str(sheet)
        alike = [title for title in titles if fold(title) == fold(asked)]
        numbered = [title for number, title in enumerate(titles, 1) if str(number) == asked]
        if not (matches := [asked] if asked in titles else alike + numbered):
            raise unknown("sheet", sheet, titles)
        return load(matches[0])
    shown = (
        load(about.name)
        for about in book.sheets_metadata
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
    )
    used = [found for found in shown if found.start is not None]
    if not used:
        raise InputError(f"{name} is empty: no visible sheet has any cells.")
    used = [found for found in used if _has_columns(found, wanted)] or used
    used = list(filter(_holds_table, used)) or used
    if len(used) > 1:
        titles = listed(repr(found.name) for found in used)
        raise InputError(f"{name} has several sheets: {titles}. Choose one with `sheet=`.")
    return used[0]


def _has_columns(sheet: Any, wanted: Sequence[str]) -> bool:
    names = {fold(name) for columns in wanted for name in columns.split(",")}
    rows = (map(shown_cell, row) for row in sheet.to_python(nrows=50))
    return any(names <= set(map(fold, row)) for row in rows)


def _holds_table(sheet: Any) -> bool:
    """Tell data from a sheet of notes: it has numbers, in several rows and columns."""
    cells = (shown_cell(cell) for row in sheet.to_python(nrows=200) for cell in row)
    return sheet.height > 1 and sheet.width > 1 and any(map(is_number, cells))


def _fill_down(rows: list[list[Any]], column: int) -> None:
    """Repeat a merged label on each of its rows. A number is not repeated: it is one result."""
    label = rows[0][column] if rows and column < len(rows[0]) else None
    if isinstance(label, str) and not is_shown_in_percent(shown_cell(label)):
        for row in rows[1:]:
            row[column] = label


def _survey(stream: IO[bytes], name: str) -> tuple[dict[str, list[_Span]], bool]:
    """Refuse a huge sheet unread: calamine allocates the whole rectangle around its cells.

    Return the merged cells of an OpenDocument file's sheets, which calamine does not give, and
    whether the format is a binary one: xls or xlsb.
    """
    spans: dict[str, list[_Span]] = {}
    if not zipfile.is_zipfile(stream):
        return spans, True
    with zipfile.ZipFile(stream) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{name} unpacks past the limit of {MAX_UNPACKED_BYTES:,} bytes. Save it as CSV."
            )
        for part in archive.namelist():
            if "worksheets/" in part and part.endswith(".xml"):
                with archive.open(part) as xml:
                    _survey_xlsx(xml, name)
            elif part == "content.xml":
                with archive.open(part) as xml:
                    spans = _survey_ods(xml, name)
        return spans, "xl/workbook.bin" in archive.namelist()


def _survey_ods(xml: IO[bytes], name: str) -> dict[str, list[_Span]]:
    spans: dict[str, list[_Span]] = {}
    merged: list[_Span] = []
    top = bottom = column = height = width = filled = 0

    def start(tag: str, facts: dict[str, str]) -> None:
        nonlocal merged, top, bottom, column, height, width, filled
        if tag == "table:table":
            _check_extent(height, width, filled, name)
            merged = spans.setdefault(facts.get("table:name", ""), [])
            bottom = height = width = filled = 0
        elif tag == "table:table-row":
            top, column = bottom, 0
            bottom += int(facts.get("table:number-rows-repeated", 1))
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            if (rows := int(facts.get("table:number-rows-spanned", 1))) > 1:
                merged.append(((top, column), (top + rows - 1, column)))
            column += (repeats := int(facts.get("table:number-columns-repeated", 1)))
            if "office:value-type" in facts:
                height, width = bottom, max(width, column)
                filled += repeats * (bottom - top)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(xml)
    _check_extent(height, width, filled, name)
    return spans


def _survey_xlsx(xml: IO[bytes], name: str) -> None:
    height, width, filled, tail = 0, 0, 0, b""
    bare: dict[bytes, None] = {}
    while height * width <= MAX_SHEET_CELLS and (chunk := xml.read(CHUNK_BYTES)):
        if places := _FILLED_CELL.findall(tail + chunk):
            columns, rows = map(set, zip(*places, strict=True))
            width = max(width, *map(_column_number, columns))
            height = max(height, *map(int, rows))
        if b"<f" in chunk:
            bare |= dict.fromkeys(_BARE_FORMULA.findall(tail + chunk))
        filled, tail = filled + len(places), chunk[-200:]
    _check_extent(height, width, filled, name)
    if bare:
        _log.warning(
            "Warning: A sheet of %s has %s with no saved value, from cell %s on. They are read as "
            "empty. To work them out, open the workbook in Excel or LibreOffice, and save it.",
            printable(name),
            counted(len(bare), "formula"),
            next(iter(bare)).decode(),
        )


def _check_extent(height: int, width: int, filled: int, name: str) -> None:
    limit = min(MAX_SHEET_CELLS, _SMALL_SHEET_CELLS + _BLANKS_PER_CELL * filled)
    if height * width > limit:
        raise InputError(
            f"A sheet of {name} reaches row {height:,} and column {width:,}, past its limit of "
            f"{limit:,} cells, blanks included. Delete stray cells, or save the table as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
