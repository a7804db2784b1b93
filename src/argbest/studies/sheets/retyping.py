"""Recognising a name or a number after a spreadsheet has retyped it."""

import math
import re
from collections.abc import Callable
from typing import Any

from argbest.files.cells import clean, fold, read_cell
from argbest.studies.sheets.sheet import as_text

_DATE = re.compile(r"\d{1,4}[-/.]\w{1,4}([-/.]\d{1,4})?([ T]\d\d?:\d\d(:\d\d)?)?")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_LIKE_A_DATE = re.compile(rf"\d[-/.]\d|^{_MONTH}[- ]?\d+$|^\d+[- ]?{_MONTH}$", re.IGNORECASE)


def unguarded(cell: str) -> str:
    """Take off the apostrophe that kept a cell as text, if the spreadsheet left it on."""
    return cell[1:] if cell[:1] == "'" and as_text(cell[1:]) == cell else cell


def is_retyped(was: Any, cell: str, alike: Callable[[str, str], bool] | None = None) -> bool:
    """Tell whether a cell is what the study wrote there, as a spreadsheet may have saved it."""
    return clean(str(was)) == clean(cell) or (alike or same_number)(str(was), cell)


def could_become(name: str, cell: str) -> bool:
    """Tell whether a spreadsheet might save the name so, once its apostrophe is gone."""
    dated = _DATE.fullmatch(cell) and not numbers_in(cell) and _LIKE_A_DATE.search(name)
    return fold(name) == fold(cell) or same_number(name, cell) or bool(dated)


def same_number(name: str, cell: str) -> bool:
    """Tell whether both can be read as one number. A spreadsheet may show 0.05 as 5%."""
    found = numbers_in(cell)
    found += [number / 100 for number in found if cell.endswith("%")]
    return any(math.isclose(a, b, rel_tol=1e-14) for a in numbers_in(name) for b in found)


def numbers_in(cell: str) -> list[float]:
    """Return the cell's number under each decimal mark that fits it."""
    readings = (read_cell(cell.removeprefix("'"), mark) for mark in ".,")
    return [float(found.value) for found in readings if found and math.isfinite(found.value)]
