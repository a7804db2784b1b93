"""Tables that are not lines of text: arrays, data frames and JSON.

A JSON list of lists is a header and then rows. An object of objects has a column for each outer
key, and the inner keys in an untitled column, unless an option names an inner key: it then has a
row for each outer key.
"""

import datetime
import json
import math
import re
import tokenize
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from argbest.core.arms import has_labels
from argbest.core.table import check_size
from argbest.errors import InputError, listed, unknown
from argbest.files.cells import Record, Typed, fold, spell

NPY_MAGIC = b"\x93NUMPY"

MAX_CELLS = 20_000_000

_JSON_START = re.compile(r'\s*(\{|\[\s*\{)\s*"|\s*\[\s*\[\s*["\d\[\]-]')
_GAP = re.compile(r"\s*")
_SHAPES = (
    'It takes a list of records such as [{"arm": "a", "score": 1}], alone or under a key; one '
    "record a line; or an object of columns."
)

Pairs = list[tuple[str, list[Any]]]
"""Each column's title and values."""


def read_npy(stream: IO[bytes], name: str) -> Any:
    """Read an array of real numbers. Its header is checked first, and nothing is unpickled."""
    try:
        old = npy.read_magic(stream) == (1, 0)
        shape, _, kind = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
        if kind.kind not in "fiub" or len(shape) not in (1, 2):
            raise InputError(
                f"{name} holds {kind} values in {len(shape)} dimensions. Save real numbers, with "
                "one row per scenario and one column per option."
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
            if isinstance(column, str | Mapping) or not np.iterable(column):
                raise InputError(f"The column {name!r} must be a list of values.")
            if isinstance(column, np.ndarray) and column.dtype.kind == "M":
                column = column.astype("datetime64[us]")  # Nanoseconds would be listed as integers.
            self.header.append(name)
            self.columns.append(column.tolist() if hasattr(column, "tolist") else list(column))
            if len(self.columns[-1]) != len(self.columns[0]):
                raise InputError(f"The columns {self.header[0]!r} and {name!r} differ in length.")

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


def is_json(start: str, name: str) -> bool:
    """Say whether a text is JSON, or is meant to be."""
    return bool(_JSON_START.match(start)) or name.lower().endswith((".json", ".jsonl", ".ndjson"))


def read_json(text: str, name: str, key: str | int | None, wanted: Sequence[str]) -> Frame:
    """Read one document, or several records in a row. `key` chooses among lists of records."""
    try:
        documents = list(_documents(text))
        whole = documents[0] if len(documents) == 1 else documents
        return to_frame(_json_columns(whole, name, key, wanted), name, wanted)
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {error.lineno}, character {error.colno} of {name} is not valid JSON "
            f"({error.msg}). Correct it, or if the file is not JSON, give `delimiter=`."
        ) from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply. {_SHAPES}") from None


def _documents(text: str) -> Iterator[Any]:
    def distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise json.JSONDecodeError(f"an object from here on has {twice!r} twice", text, place)
        return found

    decoder = json.JSONDecoder(parse_float=Typed, parse_int=Typed, object_pairs_hook=distinct)
    place = 0
    while (place := _GAP.match(text, place).end()) < len(text):  # type: ignore[union-attr]
        document, place = decoder.raw_decode(text, place)
        yield document


def _json_columns(whole: Any, name: str, key: str | int | None, wanted: Sequence[str]) -> Pairs:
    if isinstance(whole, dict):
        lists = {title: part for title, part in flat_items(whole) if _all(dict, part)}
        if key is not None and key not in lists:
            raise unknown("list of records", key, lists)
        if key is None:
            lists = {title: lists[title] for title in lists if title in whole} or lists
        if key is None and len(lists) > 1:
            titles = listed(map(repr, lists))
            raise InputError(f"{name} has several lists: {titles}. Choose one with `sheet=`.")
        whole = lists[str(key or next(iter(lists)))] if lists else _object_records(whole, wanted)
    elif key is not None:
        raise InputError(f"{name} has no keys to choose among. Drop `sheet=`.")
    if _all(list, whole):
        whole = _zipped(whole[0], whole[1:])
    if not _all(dict, whole):
        raise InputError(f"The JSON in {name} is not a table. {_SHAPES}")
    records = [dict(flat_items(record)) for record in whole]
    titles_met = dict.fromkeys(title for record in records for title in record)
    check_cells(len(records), len(titles_met), name)
    return [(title, [record.get(title) for record in records]) for title in titles_met]


def _object_records(whole: dict[str, Any], wanted: Sequence[str]) -> list[Any]:
    """Turn an object into records. Its keys are columns, unless the wanted ones lie within."""
    parts = list(whole.values())
    titles, index, rows = (whole.get(key, []) for key in ("columns", "index", "data"))
    if _all(object, titles) and _all(list, rows):  # As pandas writes with orient="split".
        if _all(str, index) and not _all(Typed, index) and len(index) == len(rows):
            titles, rows = ["", *titles], [[i, *row] for i, row in zip(index, rows, strict=True)]
        return _zipped(titles, rows)
    if _all(list, parts):
        even = len(set(map(len, parts))) == 1
        return _zipped(list(whole), list(zip(*parts, strict=True))) if even else []
    if not _all(dict, parts):
        return [whole]
    inner = dict.fromkeys(key for part in parts for key in part)
    if set(map(fold, wanted)) & set(map(fold, inner)) - set(map(fold, whole)):
        return [{"": key, **part} for key, part in whole.items()]
    return [{"": key} | {title: part.get(key) for title, part in whole.items()} for key in inner]


def _zipped(header: list[Any], rows: list[Any]) -> list[dict[str, Any]]:
    titles = list(map(to_cell, header))
    if len(set(titles)) < len(titles) or any(len(row) != len(titles) for row in rows):
        raise InputError("JSON rows need a header of distinct names, and one cell for each name.")
    return [dict(zip(titles, row, strict=True)) for row in rows]


def _all(kind: type, items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(i, kind) for i in items)


def flat_items(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the values within nested objects, with their keys joined by dots."""
    for key, part in record.items():
        if isinstance(part, dict):
            yield from flat_items(part, f"{prefix}{key}.")
        else:
            yield prefix + key, part


def to_frame(pairs: Pairs, name: str, wanted: Sequence[str], labels: int = 0) -> Frame:
    """Turn the values to cells. In a wanted column, a list gives one line for each item."""
    asked = set(map(fold, wanted))
    spread = [v for t, v in pairs if fold(t) in asked and any(isinstance(x, list) for x in v)][:1]
    if spread:
        lists = [(cell or [None]) if isinstance(cell, list) else [cell] for cell in spread[0]]
        check_cells(sum(map(len, lists)), len(pairs), name)
    columns = []
    for title, values in pairs:
        cells = list(map(_cell, values))
        if spread and values is spread[0]:
            cells = [_cell(item) for items in lists for item in items]
        elif spread:
            cells = [cell for cell, items in zip(cells, lists, strict=True) for _ in items]
        columns.append((_cell(title), cells))
    return Frame(columns, labels)


def _cell(value: Any) -> str:
    """JSON can spell half of a character, which no file or database can hold."""
    cell = to_cell(value)
    return cell if cell.isascii() else cell.encode(errors="replace").decode()


def check_cells(rows: int, columns: int, name: str) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(f"{name} is past this format's limit of {MAX_CELLS:,} cells. Use CSV.")
