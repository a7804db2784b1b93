"""A sheet as an Excel workbook, in which text is typed as text and so is never run."""

import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from argbest.errors import InputError
from argbest.studies.sheets.plates import row_name

_MOST_LINES, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_575, 16_384, 32_767  # Excel's own limits.
_MOST_MAPS = 50
_LARGEST_WHOLE = 10**15  # Spreadsheets keep 15 digits.
_NARROWEST, _WIDEST = 9, 40
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def workbook(
    columns: list[str], titles: list[str], records: list[dict[str, Any]], plates: list[Any]
) -> bytes:
    """Return the lines on a first worksheet, and a map of each plate on one of its own."""
    if len(records) > _MOST_LINES or len(columns) > _MOST_COLUMNS:
        raise InputError(
            f"A workbook holds {_MOST_LINES:,} lines of {_MOST_COLUMNS:,} columns. Write CSV."
        )
    book = Workbook(write_only=True)
    lines = [[_value(row.get(column)) for column in columns] for row in records]
    maps = []
    for plate in plates[:_MOST_MAPS]:
        number = next(well["plate"] for row in plate for well in row if well)
        names = [
            [row_name(row), *(well and _value(well["arm"]) for well in wells)]
            for row, wells in enumerate(plate)
        ]
        maps.append((f"plate {number}", [None, *range(1, len(plate[0]) + 1)], names))
    for title, header, rows in [("trials", list(map(_value, titles)), lines), *maps]:
        _fill(book.create_sheet(title), header, rows)
    book.save(content := io.BytesIO())
    return content.getvalue()


def _fill(page: Any, header: Sequence[Any], lines: Sequence[Sequence[Any]]) -> None:
    page.freeze_panes = "A2"
    for number, cells in enumerate(zip(header, *lines[:1000], strict=True), 1):
        longest = max(len(cell) if isinstance(cell, str) else 0 for cell in cells)
        width = min(max(longest + 2, _NARROWEST), _WIDEST)
        page.column_dimensions[get_column_letter(number)].width = width
    titles = _cells(page, header)
    for title in titles:
        title.font = Font(bold=True)
    page.append(titles)
    for line in lines:
        page.append(_cells(page, line))


def _cells(page: Any, values: Iterable[Any]) -> list[Any]:
    cells = [WriteOnlyCell(page, value) for value in values]
    for cell in cells:
        if isinstance(cell.value, str):  # Else "=A1" is a formula, now or once it is edited.
            cell.data_type, cell.quotePrefix = "s", True
    return cells


def _value(value: Any) -> Any:
    """Return a number that a cell holds whole, or text in the format's own escapes."""
    if value is None or value == {} or isinstance(value, bool):
        return value if isinstance(value, bool) else None
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, int) and abs(value) < _LARGEST_WHOLE:
        return value
    text = json.dumps(value) if isinstance(value, dict) else str(value)
    text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(text) > _MOST_CHARACTERS:
        raise InputError(
            f"A workbook's cell holds {_MOST_CHARACTERS:,} characters, and the one that starts "
            f"{text[:20]!r} has more. Write CSV."
        )
    return text
