"""Read formulas in the DIMACS CNF format."""

import codecs
import io
import os
import re

from argbest.errors import InputError
from argbest.files.opening import open_bytes
from argbest.papers.gallery.formulas import MAX_CLAUSES, MAX_VARIABLES, Formula

MAX_BYTES = 20_000_000
_HEADER = re.compile(r"p\s+cnf\s+([0-9]{1,18})\s+([0-9]{1,18})", re.IGNORECASE)
_LITERAL = re.compile(r"[-+]?[0-9]{1,18}")


def read_dimacs(path: str | os.PathLike[str]) -> Formula:
    """Read a DIMACS CNF file, plain or packed by gzip, bzip2 or xz.

    A line that starts with "c" is a comment, and one that starts with "%" ends the formula, as in
    SATLIB. The header's counts must be right, so a file that was cut short is refused.

    Args:
        path: The file's path.

    Examples:
        >>> with open("tiny.cnf", "w") as file:
        ...     print("p cnf 3 1", file=file)
        ...     print("1 -2 3 0", file=file)
        >>> read_dimacs("tiny.cnf").clauses
        ((1, -2, 3),)
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A DIMACS file is given by its path, not by a {type(path).__name__}.")
    with open_bytes(path, MAX_BYTES) as stream:
        data = stream.read()
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    return parse_dimacs(text, os.fsdecode(path))


def parse_dimacs(text: str, name: str = "The formula") -> Formula:
    """Read the text of a DIMACS CNF file."""
    parser, last = _Parser(), 1
    try:
        for number, raw in enumerate(io.StringIO(text, newline=None), 1):
            line = raw.strip().replace("\N{MINUS SIGN}", "-")
            if line.startswith(("%", "\x1a")):
                break
            if line and line[0] not in "cC":
                last = number
                parser.read(line)
        return parser.finish()
    except InputError as error:
        raise InputError(f"{name}, line {last}: {error}") from None


class _Parser:
    def __init__(self) -> None:
        self._variables, self._promised = -1, 0
        self._clauses: list[list[int]] = []
        self._open: list[int] = []
        self._literals = 0

    def read(self, line: str) -> None:
        if self._variables < 0:
            self._read_header(line)
        elif line[0] in "pP":
            raise InputError("This is a second header. Keep one formula in each file.")
        else:
            for word in line.split():
                self._read_literal(word)

    def finish(self) -> Formula:
        if self._variables < 0:
            raise InputError("There is no formula. It starts with 'p cnf VARIABLES CLAUSES'.")
        if self._open:
            raise InputError("The last clause has no closing 0. Add it, unless the file is cut.")
        if len(self._clauses) < self._promised:
            raise InputError(
                f"The formula ends after {len(self._clauses):,} of the header's "
                f"{self._promised:,} clauses. Look for a missing 0, or correct the header."
            )
        return Formula(self._clauses, variables=self._variables)

    def _read_header(self, line: str) -> None:
        if not (header := _HEADER.fullmatch(line)):
            raise InputError(
                f"Expected the header 'p cnf VARIABLES CLAUSES', not {line[:40]!r}. "
                "Start comments with 'c'."
            )
        self._variables, self._promised = int(header[1]), int(header[2])
        if self._variables > MAX_VARIABLES or self._promised > MAX_CLAUSES:
            raise InputError(
                f"The limits are {MAX_VARIABLES:,} variables and {MAX_CLAUSES:,} clauses. "
                "Use a smaller formula."
            )

    def _read_literal(self, word: str) -> None:
        if not _LITERAL.fullmatch(word):
            raise InputError(f"{word[:40]!r} is no literal. Write a clause as in: 1 -2 3 0")
        if len(self._clauses) == self._promised:
            raise InputError(
                f"The header promises {self._promised:,} clauses, and here is one more. "
                "Remove it, or correct the header."
            )
        if abs(literal := int(word)) > self._variables:
            raise InputError(
                f"The literal {literal} is past the header's {self._variables:,} variables. "
                "Correct one or the other."
            )
        if literal == 0:
            self._clauses.append(self._open)
            self._open = []
            return
        self._open.append(literal)
        self._literals += 1
        if self._literals > 3 * MAX_CLAUSES:
            raise InputError(f"The limit is {3 * MAX_CLAUSES:,} literals. Use a smaller formula.")
