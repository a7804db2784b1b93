"""JSON, JSON Lines, ARFF and Parquet, whose records name their own columns."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import IO, Any

from argbest.errors import InputError, import_extra, listed, unknown
from argbest.files.cells import Typed, fold
from argbest.files.memory import Frame, to_cell

PARQUET_MAGIC = b"PAR1\x15"  # With the first byte of a header, since a title may start with PAR1.
MAX_CELLS = 20_000_000
ARFF_START = re.compile(r"(\s*%.*\n)*+\s*@relation\s", re.IGNORECASE)

_JSON_START = re.compile(r'\s*(\{|\[\s*\{)\s*"|\s*\[\s*\[\s*["\d\[\]-]')
_GAP = re.compile(r"\s*")
_UNREAD_TYPES = re.compile(r"""(?im)^(\s*@attribute\s+('.*?'|".*?"|\S+)\s+)(integer|date)\b.*""")
_SHAPES = (
    'It takes a list of records such as [{"arm": "a", "score": 1}], alone or under a key; one '
    "record a line; or an object of columns."
)

Pairs = list[tuple[str, list[Any]]]
"""Each column's title and values."""


def is_json(start: str, name: str) -> bool:
    """Say whether a text is JSON, or is meant to be."""
    return bool(_JSON_START.match(start)) or name.lower().endswith((".json", ".jsonl", ".ndjson"))


def read_json(text: str, name: str, key: str | int | None, wanted: Sequence[str]) -> Frame:
    """Read one document, or several records in a row. `key` chooses among lists of records."""
    try:
        documents = list(_documents(text))
        whole = documents[0] if len(documents) == 1 else documents
        return _frame(_json_columns(whole, name, key, wanted), name, wanted)
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {error.lineno}, character {error.colno} of {name} is not valid JSON "
            f"({error.msg}). Correct it, or if the file is not JSON, give `delimiter=`."
        ) from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply. {_SHAPES}") from None


def read_arff(text: str, name: str) -> Frame:
    """Read Weka's format, dense or sparse."""
    import arff  # type: ignore[import-untyped]

    try:  # The library rounds `integer` columns, and refuses dates.
        found = arff.loads(_UNREAD_TYPES.sub(r"\1string", text), return_type=arff.DENSE_GEN)
        titles, rows = [title for title, _ in found["attributes"]], []
        for row in found["data"]:
            rows.append(row)
            _check_size(len(rows), len(titles), name)
    except InputError:
        raise
    except (arff.ArffException, ValueError, IndexError) as error:
        raise InputError(f"{name} is not valid ARFF: {error} Correct it.") from None
    return _frame([(t, [row[c] for row in rows]) for c, t in enumerate(titles)], name, ())


def read_parquet(stream: IO[bytes], name: str, wanted: Sequence[str]) -> Frame:
    """Read a Parquet file, with the labels of a pandas index first."""
    arrow, parquet = (import_extra(module, "parquet") for module in ("pyarrow", "pyarrow.parquet"))
    try:
        file = parquet.ParquetFile(stream)
        _check_size(file.metadata.num_rows, file.metadata.num_columns, name)
        table = file.read(use_threads=False).flatten()
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        labels, rest = Pairs(), Pairs()
        for title, column in zip(table.column_names, table.columns, strict=True):
            floating = arrow.types.is_floating(column.type)  # NumPy keeps a short 0.1 as 0.1.
            values = list(column.to_numpy()) if floating else column.to_pylist()
            if title not in index:
                rest.append((title, values))
            elif not title.startswith("__index_level_"):
                labels.append((title, values))
            elif not arrow.types.is_integer(column.type):
                labels.append(("", values))
    except InputError:
        raise
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{name} is a damaged Parquet file ({error}). Save it again.") from None
    return _frame(labels + rest, name, wanted, len(labels))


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
        lists = {title: part for title, part in _flat(whole) if _all(dict, part)}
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
    records = [dict(_flat(record)) for record in whole]
    titles_met = dict.fromkeys(title for record in records for title in record)
    _check_size(len(records), len(titles_met), name)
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


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, part in record.items():
        if isinstance(part, dict):
            yield from _flat(part, f"{prefix}{key}.")
        else:
            yield prefix + key, part


def _frame(pairs: Pairs, name: str, wanted: Sequence[str], labels: int = 0) -> Frame:
    """Turn the values to cells. In a wanted column, a list gives one line for each item."""
    asked = set(map(fold, wanted))
    spread = [v for t, v in pairs if fold(t) in asked and any(isinstance(x, list) for x in v)][:1]
    if spread:
        lists = [(cell or [None]) if isinstance(cell, list) else [cell] for cell in spread[0]]
        _check_size(sum(map(len, lists)), len(pairs), name)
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


def _check_size(rows: int, columns: int, name: str) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(f"{name} is past this format's limit of {MAX_CELLS:,} cells. Use CSV.")
