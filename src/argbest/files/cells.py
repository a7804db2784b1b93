"""What one cell's text can be: a name, a hole, or a number in some convention."""

import math
import re
import unicodedata
from collections.abc import Collection
from fractions import Fraction
from typing import NamedTuple

Record = tuple[int, list[str]]
"""A line's number and its cells."""

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "#n/a", "#na", "null", "none", "nil", "\\n"}
    | {"missing", "nd", "n.d.", "n/d", "-", "--", ".", "?", "\N{EM DASH}"}
)
"""The spellings of a hole, in lower case."""
NOT_YET = ("pending", "tbd", "todo", "to do", "running", "in progress", "queued", "waiting")
"""What people write where a result is still to come."""

_INVISIBLE = " \t\n\0\x1a\ufeff\u200b\u200e\u200f"
_TO_ASCII = {  # Not NFKC, which would turn a squared 2 into 22.
    **str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{HYPHEN}\u2019\u2009\u202f", "---'  "),
    **{wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)},
}
_UNITS = "%$€£¥"
_DRESSED = re.compile(rf"([-+]?)([{_UNITS}]?) ?([-+]?)(.*?) ?([{_UNITS}]?)")
_FRACTION = re.compile(r"([0-9]+) ?[/\u2044] ?(0*[1-9][0-9]*)")
_LONGEST = 400


def _decimal_pattern(mark: str, other: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?P<gap>[{other} '])\d{{3}}(?:(?P=gap)\d{{3}})*"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if other == "," else ""
    return re.compile(
        rf"(?:(?:\d+|{thousands}{lakhs})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?", re.ASCII
    )


_DECIMALS = {".": _decimal_pattern(".", ","), ",": _decimal_pattern(",", ".")}


class Typed(str):
    """A number from a workbook or a data frame, so its point is always a decimal point."""

    __slots__ = ()


class Reading(NamedTuple):
    """A cell's number, and the percent or currency sign it carried."""

    value: float | Fraction
    unit: str = ""


def clean(name: str) -> str:
    """Return a name with composed accents, plain spaces and nothing invisible at its ends."""
    return unicodedata.normalize("NFC", name).replace("\xa0", " ").strip(_INVISIBLE)


def fold(name: str) -> str:
    """Return what is left of a name without its letter case, spaces and underscores."""
    return "".join(unicodedata.normalize("NFKC", clean(name)).casefold().replace("_", "").split())


def free_name(name: str, taken: Collection[str]) -> str:
    """Number a column's name if a reader would take it for one of these."""
    folded, found, count = set(map(fold, taken)), name, 1
    while fold(found) in folded:
        found = f"{name} ({(count := count + 1)})"
    return found


def read_cell(cell: str, mark: str) -> Reading | None:
    """Read a number with this decimal mark. A hole gives NaN, and anything else None."""
    if isinstance(cell, Typed):
        return Reading(float(cell.removesuffix("%")), "%" * cell.endswith("%"))
    text = clean(cell).translate(_TO_ASCII).lower()
    if text in MISSING:
        return Reading(math.nan)
    if text in ("true", "false"):
        return Reading(float(text == "true"))
    if len(text) > _LONGEST or not (parts := _DRESSED.fullmatch(text)):
        return None
    sign, body, unit = parts[1] + parts[3], parts[4], parts[2] + parts[5]
    if len(sign) > 1 or len(unit) > 1:
        return None
    if body in ("inf", "infinity", "\N{INFINITY}"):
        return Reading(math.inf)
    if fraction := _FRACTION.fullmatch(body):
        return Reading(Fraction(int(sign + fraction[1]), int(fraction[2])), unit)
    if not _DECIMALS[mark].fullmatch(body):
        return None
    digits = re.sub(rf"[^-+e0-9{mark}]", "", body).replace(",", ".")
    return Reading(float(sign + digits), unit)


def is_missing(cell: str) -> bool:
    """Say whether a cell spells a hole."""
    return cell.lower() in MISSING


def is_number(cell: str) -> bool:
    """Say whether a cell is a number with either decimal mark."""
    return not is_missing(cell) and any(read_cell(cell, mark) for mark in ".,")


def is_text(cell: str) -> bool:
    """Say whether a cell is neither a number nor a hole."""
    return not any(read_cell(cell, mark) for mark in ".,")


def spell(number: float) -> str:
    """Write a number as briefly as loses nothing."""
    return repr(number).removesuffix(".0")
