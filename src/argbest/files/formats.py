"""Tell a file's format by its content."""

from collections.abc import Sequence
from typing import IO, TYPE_CHECKING

from argbest.errors import InputError
from argbest.files import records, workbook
from argbest.files.cells import Record
from argbest.files.memory import NPY_MAGIC, Frame
from argbest.files.opening import peek
from argbest.files.text import Text

if TYPE_CHECKING:
    from argbest.files.grid import Dialect


def open_format(
    stream: IO[bytes], name: str, dialect: "Dialect", wanted: Sequence[str]
) -> tuple[str, Text | Frame | list[Record]]:
    """Return what messages call a file with named columns, and where its records come from."""
    head = peek(stream, len(NPY_MAGIC))
    if head.startswith(workbook.MAGIC):
        title, lines = workbook.read_sheet(stream, name, dialect.sheet, wanted)
        return f"{name} (sheet {title!r})", lines
    if head == NPY_MAGIC:
        raise InputError(f"{name} is a bare array, and this needs named columns. Use CSV or xlsx.")
    if head.startswith(records.PARQUET_MAGIC):
        _refuse_sheet(name, dialect)
        frame = records.read_parquet(stream, name, wanted)
    else:
        encoding, delimiter = dialect.encoding, dialect.delimiter
        text = Text(stream, name, encoding=encoding, delimiter=delimiter, wanted=wanted)
        if not delimiter and records.is_json(text.start, name):
            frame = records.read_json(text.whole(), name, dialect.sheet, wanted)
        else:
            _refuse_sheet(name, dialect)
            if not (records.ARFF_START.match(text.start) or name.lower().endswith(".arff")):
                return name, text
            frame = records.read_arff(text.whole(), name)
    if dialect.header_line is not None:
        raise InputError(f"The records of {name} name their own columns. Drop `header_line=`.")
    return name, frame


def _refuse_sheet(name: str, dialect: "Dialect") -> None:
    if dialect.sheet is not None:
        raise InputError(f"{name} is not a workbook, so it has no sheets. Drop `sheet=`.")
