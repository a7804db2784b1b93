"""Plates, and the wells of them that trials may use."""

import re
from typing import NamedTuple

from argbest.errors import InputError

_SHAPES = {6: (2, 3), 12: (3, 4), 24: (4, 6), 48: (6, 8), 96: (8, 12), 384: (16, 24)}
_SHAPES[1536] = (32, 48)
_LETTERS = [chr(code) for code in range(ord("A"), ord("Z") + 1)]
_ROWS = [*_LETTERS, *(first + second for first in _LETTERS for second in _LETTERS)]
_MOST_SIDE = len(_ROWS)
_WELL = re.compile(r"([A-Z]{1,2})0*([1-9][0-9]{0,2})")


class Plate(NamedTuple):
    """A plate's size, and the rows and columns that are filled, counted from 0."""

    height: int
    width: int
    rows: range
    columns: range

    def wells(self) -> list[str]:
        """Name the wells to fill, row by row."""
        return [f"{row_name(row)}{column + 1}" for row in self.rows for column in self.columns]


def row_name(row: int) -> str:
    """Return the letters of a row."""
    return _ROWS[row]


def position(well: object) -> tuple[int, int] | None:
    """Return the row and column of a well such as B7 or B07, or None if it is no well."""
    found = _WELL.fullmatch(str(well).strip().upper())
    return found and (_ROWS.index(found[1]), int(found[2]) - 1)


def to_plate(plate: int | str) -> Plate:
    """Read a number of wells, a size such as 4x6, or the wells to use, such as B2:G11."""
    text = "".join(str(plate).split()).upper()
    if size := re.fullmatch(r"([0-9]{1,4})(?:[X\N{MULTIPLICATION SIGN}]([0-9]{1,4}))?", text):
        first = int(size[1])
        height, width = (first, int(size[2])) if size[2] else _SHAPES.get(first, (0, 0))
        if 0 < height <= _MOST_SIDE and 0 < width <= _MOST_SIDE:
            return Plate(height, width, range(height), range(width))
    match [position(corner) for corner in re.split("[:-]", text)]:
        case [(top, left), (bottom, right)] if top <= bottom and left <= right < _MOST_SIDE:
            fits = (shape for shape in _SHAPES.values() if bottom < shape[0] and right < shape[1])
            height, width = next(fits, (bottom + 1, right + 1))
            return Plate(height, width, range(top, bottom + 1), range(left, right + 1))
    raise InputError(
        f"{str(plate)[:40]!r} is no plate. Give its wells ({', '.join(map(str, _SHAPES))}), its "
        f"rows and columns (4x6, up to {_MOST_SIDE} of each), or the wells to use (B2:G11).",
        "plate",
    )
