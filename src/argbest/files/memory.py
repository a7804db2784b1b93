"""Tables that are not text: NumPy arrays, .npy files and data frames."""

import datetime
import math
import tokenize
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from argbest.core.arms import has_labels
from argbest.core.table import check_size
from argbest.errors import InputError
from argbest.files.cells import Record, Typed, spell

NPY_MAGIC = b"\x93NUMPY"


def read_npy(stream: IO[bytes], name: str) -> Any:
    """Read an array of real numbers. Its header is checked first, and nothing is unpickled."""
    try:
        old = npy.read_magic(stream) == (1, 0)
        shape, _, kind = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
        if kind.kind not in "fiub" or len(shape) not in (1, 2):
            raise InputError(
                f"{name} holds {kind} values in {len(shape)} dimensions. Save real numbers, with "
                "one row per scenario and one column per arm."
            )
        check_size(math.prod(shape[:-1]), shape[-1])
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)
    except InputError:
        raise
    except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:
        raise InputError(f"{name} is a damaged .npy file ({error}). Save it again.") from None


def to_cell(value: Any) -> str:
    """Return a value as the text of a cell."""
    if isinstance(value, str):
        return value if isinstance(value, Typed) else value.strip()
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else Typed(spell(float(str(value))))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00").removesuffix("NaT")
    return "" if value is None or value is np.ma.masked or str(value) == "<NA>" else str(value)


def is_frame(source: Any) -> bool:
    """Say whether this is a data frame (pandas, Polars) or a dict of columns."""
    return isinstance(source, Mapping) or hasattr(source, "columns")


class Frame:
    """Columns as lists. The first `labels` of them name the rows."""

    def __init__(self, pairs: Iterable[tuple[Any, Any]], labels: int = 0) -> None:
        self.header: list[Any] = []
        self.columns: list[list[Any]] = []
        self.labels = labels
        for name, column in pairs:
            self._add(name, column)

    @classmethod
    def of(cls, frame: Any) -> "Frame":
        """Take a data frame or a dict of columns, with a labelled index first."""
        if hasattr(frame, "shape"):
            check_size(*frame.shape)
        index = [
            (name, frame.index.get_level_values(level))
            for level, name in enumerate(frame.index.names if has_labels(frame) else ())
            if name is None or name not in frame.columns
        ]
        pairs = frame.items() if hasattr(frame, "items") else ((c, frame[c]) for c in frame.columns)
        return cls([*index, *pairs], len(index))

    def records(self) -> Iterator[Record]:
        """Yield the header as line 0, then the rows from line 1."""
        yield 0, list(map(to_cell, self.header))
        for line, row in enumerate(zip(*self.columns, strict=True), 1):
            yield line, list(map(to_cell, row))

    def _add(self, name: Any, column: Any) -> None:
        if isinstance(column, str | Mapping) or not np.iterable(column):
            raise InputError(f"The column {name!r} must be a list of values.")
        if isinstance(column, np.ndarray) and column.dtype.kind == "M":
            column = column.astype("datetime64[us]")  # Nanoseconds would be listed as integers.
        self.header.append(name)
        self.columns.append(column.tolist() if hasattr(column, "tolist") else list(column))
        if len(self.columns[-1]) != len(self.columns[0]):
            raise InputError(f"The columns {self.header[0]!r} and {name!r} differ in length.")
