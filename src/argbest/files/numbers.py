"""Columns of numbers: their convention, which the cells must settle, and their exact means."""

import contextlib
import decimal
import math
import re
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.errors import InputError
from argbest.exact import LARGEST, rational
from argbest.files.cells import MISSING, Reading, Typed, read_cell

MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}

Where = Callable[[int], str]
"""Names the place of a cell, given its index."""

_HOLES = {form: "nan" for word in MISSING for form in (word, word.upper(), word.title())}
_YES_OR_NO = {"yes": "1", "no": "0"} | dict.fromkeys(MISSING, "nan")

_LARGE_LOG = 50_000  # Lines in an average cell.
_EXACT_WHOLE = 2.0**53
_WIDE_ENOUGH = decimal.Context(prec=500)  # Any sum of floats within `LARGEST` is exact.


class NotANumber(InputError):
    """A cell holds text where a number belongs."""


class Numbers:
    """Reads batch after batch of cells that share a decimal mark and a unit.

    `1,234` is refused until `mark` or another cell settles it. So is `1.234` if `wary`.
    `nearby` gives the file's other cells, which are consulted last.
    """

    def __init__(self, mark: str | None, *, wary: bool, nearby: Callable[[], Iterable[str]]):
        self.mark, self._wary, self._nearby = mark, wary, nearby
        self.fractions: dict[float, Fraction] = {}
        self._witness = "`decimal=`"
        self._units: dict[str, str] = {}  # Each sign, and where it first stood.
        self._largest_bare = 0.0

    def read(self, cells: Sequence[str], where: Where) -> Floats:
        """Return the cells' numbers, with NaN for holes."""
        joined = "\n".join(cells)
        if self.mark is None and ("," in joined or "." in joined):
            self._settle(cells, where)
        values = self._read_plain(cells, joined)
        if values is not None and self.accept(values):
            return values
        if all(cell.lower() in _YES_OR_NO for cell in cells):  # Among numbers, "no" is unclear.
            return self.read([_YES_OR_NO[cell.lower()] for cell in cells], where)
        known: dict[tuple[type, str], float] = {}
        values = np.empty(len(cells))
        for index, cell in enumerate(cells):
            if (key := (type(cell), cell)) not in known:
                known[key] = self._read_one(cell, where, index)
            values[index] = known[key]
        return values

    def accept(self, values: Floats) -> bool:
        """Take note of plain numbers, unless one is too large."""
        largest = float(np.fmax.reduce(np.abs(values), axis=None, initial=0.0))
        self._largest_bare = max(self._largest_bare, largest)
        return largest <= LARGEST

    def finish(self) -> list[str]:
        """Refuse mixed units, and return notes on the convention."""
        if len(self._units) > 1:
            signs = " and ".join(f"{unit} at {place}" for unit, place in self._units.items())
            raise InputError(f"The numbers mix units: {signs}. Convert them to one.")
        if "%" in self._units and 0 < self._largest_bare <= 1:
            raise InputError(
                f"There is a percent sign at {self._units['%']}, but other cells have none and "
                "look like shares of 1. Write all the numbers one way."
            )
        notes = ["decimal commas"] if self.mark == "," else []
        return notes + [f"{unit} signs dropped (5{unit} is 5)" for unit in self._units]

    def exactly(self, values: Floats) -> Any:
        """Return the values as `Table` takes them, with fractions where cells held fractions."""
        if not self.fractions:
            return values
        cells = [self.fractions.get(value, value) for value in values.ravel().tolist()]
        return np.array(cells, dtype=object).reshape(values.shape)

    def with_points(self, names: list[Any]) -> list[Any]:
        """Respell names that are all numbers with decimal commas, such as doses."""
        if self.mark == "," and all(re.fullmatch(r"-?\d+(,\d+)?", str(name)) for name in names):
            return [name.replace(",", ".") if isinstance(name, str) else name for name in names]
        return names

    def _settle(self, cells: Sequence[str], where: Where) -> None:
        doubtful = []
        for cell in dict.fromkeys(cells):
            if len(marks := _possible_marks(cell)) == 1:
                self.mark, self._witness = marks[0], f"{cell!r} at {where(cells.index(cell))}"
                return
            if marks:
                doubtful.append(cell)
        if not doubtful:
            return
        cell = next((cell for cell in doubtful if "," in cell), doubtful[0])
        place = where(cells.index(cell))
        shown = {marks[0] for near in self._nearby() if len(marks := _possible_marks(near)) == 1}
        usual = "." in cell and not self._wary
        if usual and shown != {","}:
            self.mark, self._witness = ".", f"{cell!r} at {place}"
        elif not usual and len(shown) == 1:
            self.mark, self._witness = shown.pop(), "the other columns"
        else:
            point, comma = (float(found.value) for m in ".," if (found := read_cell(cell, m)))
            raise InputError(
                f"{cell!r} at {place} is ambiguous. Give `decimal='point'` to read it as "
                f"{point:g}, or `decimal='comma'` to read it as {comma:g}."
            )

    def _read_plain(self, cells: Sequence[str], joined: str) -> Floats | None:
        if "_" in joined or (self.mark == "," and "." in joined):
            return None
        if self.mark == ",":
            cells = [cell.replace(",", ".") for cell in cells]
        for plain in (cells, map(_HOLES.get, cells, cells)):  # Looking for holes is the slower.
            with contextlib.suppress(ValueError):
                return np.fromiter(map(float, plain), np.float64, len(cells))
        return None

    def _read_one(self, cell: str, where: Where, index: int) -> float:
        reading = read_cell(cell, self.mark or ".")
        if reading is None:
            raise self._refusal(cell, where(index))
        if reading.value > LARGEST or reading.value < -LARGEST:
            raise InputError(
                f"{cell[:60]!r} at {where(index)} is infinite or past {LARGEST:g}. "
                "Cells must be finite: put a number there."
            )
        self._remember(reading, where, index)
        return float(reading.value)

    def _remember(self, reading: Reading, where: Where, index: int) -> None:
        value, unit = reading
        if isinstance(value, Fraction) and self.fractions.setdefault(float(value), value) != value:
            raise InputError(
                f"The fraction at {where(index)} differs from another only beyond 16 digits. "
                "Round it."
            )
        if unit and unit not in self._units:
            self._units[unit] = where(index)
        if not unit and not math.isnan(value):
            self._largest_bare = max(self._largest_bare, abs(float(value)))

    def _refusal(self, cell: str, place: str) -> InputError:
        if _possible_marks(cell):
            return InputError(
                f"{cell!r} at {place} does not fit the decimal mark {self.mark!r} set by "
                f"{self._witness}. Write all numbers one way, or correct `decimal=`."
            )
        return NotANumber(
            f"{cell[:60]!r} at {place} is not a number. Write one such as 0.25, -3 or 1/3, "
            "or leave the cell empty if it is unknown."
        )


def _possible_marks(cell: str) -> list[str]:
    """Return the decimal marks under which a cell with a point or a comma is a number."""
    if isinstance(cell, Typed) or not ("." in cell or "," in cell) or cell.lower() in MISSING:
        return []
    return [mark for mark in ".," if read_cell(cell, mark)]


def cell_means(cells: Ints, values: Floats, size: int, fractions: dict[float, Fraction]) -> Floats:
    """Average the values in each of `size` cells, with NaN where there are none.

    Each mean is rounded once, so that a tie in the written numbers stays a tie. Values count as
    the decimals they print as, or as their entry in `fractions`. If there are such entries, the
    exact means join them. In a large log, the values count as the floats that they are.
    """
    if len(cells) > _LARGE_LOG * size and not fractions:
        counts = np.bincount(cells, minlength=size)
        parts = np.split(values[np.argsort(cells, kind="stable")], np.cumsum(counts)[:-1])
        return np.array([math.fsum(own) / len(own) if len(own) else np.nan for own in parts])
    means = np.full(size, np.nan)
    means[cells] = values
    filled, which, counts = np.unique(cells, return_inverse=True, return_counts=True)
    if len(filled) == len(cells):
        return means
    if fractions:
        totals = [Fraction(0)] * len(filled)
        for cell, value in zip(which.tolist(), values.tolist(), strict=True):
            totals[cell] += fractions[value] if value in fractions else rational(value)
        exact = [total / count for total, count in zip(totals, counts.tolist(), strict=True)]
        fractions.update((float(mean), mean) for mean in exact)
        means[filled] = [float(mean) for mean in exact]
    elif scale := _whole_scale(values, int(counts.max())):
        means[filled] = np.bincount(which, np.rint(values * scale)) / (counts * scale)
    else:
        means[filled] = _decimal_means(which, values, counts)
    return means


def _whole_scale(values: Floats, most: int) -> float | None:
    """Find a power of ten that makes the values whole, and keeps their sums exact in floats."""
    scale, largest = 1.0, max(1.0, float(np.abs(values).max()))
    while scale * largest * most < _EXACT_WHOLE / 8:
        if (np.rint(values * scale) / scale == values).all():
            return scale
        scale *= 10
    return None


def _decimal_means(which: Ints, values: Floats, counts: Ints) -> list[float]:
    totals = [decimal.Decimal(0)] * len(counts)
    with decimal.localcontext(_WIDE_ENOUGH):
        for cell, value in zip(which.tolist(), values.tolist(), strict=True):
            totals[cell] += decimal.Decimal(repr(value))
    ratios = map(decimal.Decimal.as_integer_ratio, totals)
    return [top / (bottom * n) for (top, bottom), n in zip(ratios, counts.tolist(), strict=True)]
