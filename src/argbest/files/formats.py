"""Tell a file's format by its content."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

from argbest.errors import InputError, unknown
from argbest.exact import to_count
from argbest.files import records, workbook
from argbest.files.cells import Record
from argbest.files.memory import NPY_MAGIC, Frame
from argbest.files.numbers import MARKS
from argbest.files.opening import peek
from argbest.files.text import Text


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How a file is written. What is None is found from the file."""

    sheet: str | int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_line: int | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None and self.decimal not in MARKS:
            raise unknown("decimal mark", self.decimal, ("point", "comma"))
        if self.header_line is not None:
            line = to_count(self.header_line, "`header_line=`", least=0)
            object.__setattr__(self, "header_line", line)


def open_format(
    stream: IO[bytes], name: str, dialect: Dialect, wanted: Sequence[str]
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


def _refuse_sheet(name: str, dialect: Dialect) -> None:
    if dialect.sheet is not None:
        raise InputError(f"{name} is not a workbook, so it has no sheets. Drop `sheet=`.")
