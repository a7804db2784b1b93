"""The files that a study writes, in which every name stays text in a spreadsheet."""

import contextlib
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

from argbest.errors import InputError, unknown
from argbest.results import Result, columns, printable
from argbest.studies.sheets.plates import position

CODE_COLUMN = "Study code"

_PLAIN_NUMBER = re.compile(r"(?!-0$)-?(0|[1-9][0-9]{0,9})(\.[0-9]{0,4}[1-9])?")
_STAMP = re.compile(r"[0-9-]{10}T[0-9:.]+\+00:00")
_MONTH = (
    "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    "(tember|t|uary|ruary|ch|il|ember|e|y|ust|ober)?+"
)
_RETYPED = re.compile(
    r"[\s=+\-@'#\uff1d\uff0b\uff0d\uff20].*"  # Formulas, also with full-width signs.
    r"|true|false"
    rf"|(?=.*\d)([\d\W]|e|[ap]m|{_MONTH})+",  # Numbers, dates and times.
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Sheet(Result):
    """Trials as the lines of a spreadsheet. `Study.sheet` and `Study.export` make one.

    Attributes:
        columns: The names of the columns.
        rows: One dict a line, with None for an empty cell. `pandas.DataFrame` takes them.

    Examples:
        >>> study = Study.create("dyes.db", Problem(["red", "blue"], eps=0.1, noise="bernoulli"))
        >>> sheet = study.sheet(study.ask_batch(2), plate=6)
        >>> sheet.columns
        ['id', 'arm', 'order', 'plate', 'well', 'reward']
        >>> sheet.write("dyes.xlsx")
    """

    columns: list[str]
    rows: list[dict[str, Any]]
    _plate_sizes: Mapping[Any, tuple[int, int]] = field(default_factory=dict)
    _titles: Mapping[str, str] = field(default_factory=dict)  # In a file, for some of the columns.
    _code: str = field(default="", compare=False)  # The study's, on a sheet to fill in.

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write a new file. One that exists may hold results, so it is refused.

        Args:
            path: A workbook if it ends in .xlsx, and else CSV. "-" is standard output.
        """
        with new_file(path) as file:
            self._write(file)

    def to_bytes(self, format: str = "csv") -> bytes:
        """Return a file's content.

        Args:
            format: "csv" or "xlsx".
        """
        names, rows = self.columns, self.rows
        if self._code and CODE_COLUMN not in names and (format == "xlsx" or self._plate_sizes):
            # Scripts add a result to the end of a line of CSV, and take plain CSV by position.
            at = len(names) if format == "xlsx" else names.index("plate")
            names = [*names[:at], CODE_COLUMN, *names[at:]]
            rows = [row | {CODE_COLUMN: self._code} for row in rows]
        titles = [self._titles.get(column, column) for column in names]
        if format == "xlsx":
            from argbest.studies.sheets.workbooks import workbook

            return workbook(names, titles, rows, self.plates())
        if format != "csv":
            raise unknown("format", format, ("csv", "xlsx"))
        write(text := io.StringIO(), names, rows, titles)
        return text.getvalue().encode(errors="backslashreplace")

    def plates(self) -> list[list[list[dict[str, Any] | None]]]:
        """Return a map of each plate: rows of wells, each with its line of the sheet, or None."""
        wells = {(row.get("plate"), position(row.get("well"))): row for row in self.rows}
        maps = (
            [
                [wells.get((plate, (row, column))) for column in range(width)]
                for row in range(height)
            ]
            for plate, (height, width) in self._plate_sizes.items()
        )
        return [rows for rows in maps if any(map(any, rows))]

    def body(self) -> str:
        lines = [["" if cell is None else cell for cell in row.values()] for row in self.rows]
        return columns(self.columns, lines, align="<" * len(self.columns))

    def _write(self, file: IO[str]) -> None:
        """Fill what `new_file` opened."""
        if file is sys.stdout:
            write(file, self.columns, self.rows)
        else:
            content = self.to_bytes("xlsx" if is_workbook(file.name) else "csv")
            file.buffer.write(content)  # type: ignore[attr-defined]


def is_workbook(path: str | os.PathLike[str]) -> bool:
    """Tell whether a file of this name is written as a workbook."""
    return os.fspath(path).lower().endswith(".xlsx")


def as_text(name: object) -> str:
    """Put an apostrophe before a name that a spreadsheet would run, or turn into a number."""
    text = str(name)
    return f"'{text}" if _RETYPED.fullmatch(text) and not _PLAIN_NUMBER.fullmatch(text) else text


@contextlib.contextmanager
def new_file(path: str | os.PathLike[str]) -> Iterator[IO[str]]:
    """Open a file that does not exist yet, since an old sheet may hold results. - is stdout."""
    if path == "-":
        yield sys.stdout
        return
    stem, ending = os.path.splitext(path)
    if ending.lower() in (".xls", ".xlsb", ".xlsm", ".ods"):
        raise InputError(
            f"The file is written as xlsx or CSV, which any spreadsheet opens, so name it "
            f"{stem}.xlsx or {stem}.csv. Once filled in, it may be saved in another format."
        )
    try:
        file = open(path, "x", encoding="utf-8", errors="backslashreplace", newline="")  # noqa: SIM115
    except FileExistsError:
        raise InputError(
            f"{path} already exists, and may hold results. Give another name, or delete it."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give another place.") from None
    try:
        with file:
            yield file
    except BaseException as error:
        os.unlink(path)
        if not isinstance(error, OSError):
            raise
        raise InputError(
            f"Cannot write {path}: {error.strerror}. `study.sheet()` writes the "
            "sheet of pending trials again."
        ) from None


def write(
    file: IO[str],
    header: Sequence[str],
    records: Iterable[Mapping[str, Any]],
    titles: Sequence[str] = (),
) -> None:
    """Write these columns of the records as CSV."""
    lines = ([_cell(column, record.get(column)) for column in header] for record in records)
    titles = [_cell("title", column) for column in titles or header]
    shown = printable if file.isatty() else str  # A terminal would obey escape codes in names.
    text = "".join(shown(",".join(line)) + "\n" for line in (titles, *lines))
    # Excel reads accents rightly only after a byte order mark.
    file.write(text if text.isascii() or file is sys.stdout else f"\ufeff{text}")


def _cell(column: str, value: Any) -> str:
    if value is None or value == {}:
        return ""
    if column in ("arm", "block"):
        text = as_text(value)
    elif isinstance(value, bool | dict):
        text = json.dumps(value)
    else:
        is_plain = isinstance(value, int | float) or (
            column == "time" and _STAMP.fullmatch(str(value))
        )
        text = str(value) if is_plain else as_text(value)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n|]', text) else text
