"""Read formulas in the DIMACS CNF format."""

import codecs
import io
import os
import re
from collections.abc import Iterator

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

    The limits are 20 MB of text, and 10,000 variables and 50,000 clauses once long ones are split.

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
    last = 1

    def lines() -> Iterator[str]:
        nonlocal last
        for number, raw in enumerate(io.StringIO(text, newline=None), 1):
            line = raw.strip().replace("\N{MINUS SIGN}", "-")
            if line.startswith(("%", "\x1a")):
                return
            if line and line[0] not in "cC":
                last = number
                yield line

    try:
        variables, promised = _read_header(next(rest := lines(), ""))
        return Formula(_read_clauses(rest, variables, promised), variables=variables)
    except InputError as error:
        raise InputError(f"{name}, line {last}: {error}") from None


def _read_header(line: str) -> tuple[int, int]:
    if not line:
        raise InputError("There is no formula. It starts with 'p cnf VARIABLES CLAUSES'.")
    if not (header := _HEADER.fullmatch(line)):
        raise InputError(
            f"Expected the header 'p cnf VARIABLES CLAUSES', not {line[:40]!r}. "
            "Start comments with 'c'."
        )
    variables, promised = int(header[1]), int(header[2])
    if variables > MAX_VARIABLES or promised > MAX_CLAUSES:
        raise InputError(
            f"The limits are {MAX_VARIABLES:,} variables and {MAX_CLAUSES:,} clauses. "
            "Use a smaller formula."
        )
    return variables, promised


def _read_clauses(lines: Iterator[str], variables: int, promised: int) -> list[list[int]]:
    clauses, clause = list[list[int]](), list[int]()
    for count, word in enumerate((word for line in lines for word in line.split()), 1):
        if word in ("p", "P"):
            raise InputError("This is a second header. Keep one formula in each file.")
        if not _LITERAL.fullmatch(word):
            raise InputError(f"{word[:40]!r} is no literal. Write a clause as in: 1 -2 3 0")
        if len(clauses) == promised:
            raise InputError(
                f"The header promises {promised:,} clauses, and here is one more. "
                "Remove it, or correct the header."
            )
        if abs(literal := int(word)) > variables:
            raise InputError(
                f"The literal {literal} is past the header's {variables:,} variables. "
                "Correct one or the other."
            )
        if literal:
            clause.append(literal)
        else:
            clauses.append(clause)
            clause = []
        if count - len(clauses) > 3 * MAX_CLAUSES:
            raise InputError(f"The limit is {3 * MAX_CLAUSES:,} literals. Use a smaller formula.")
    if clause:
        raise InputError("The last clause has no closing 0. Add it, unless the file is cut.")
    if len(clauses) < promised:
        raise InputError(
            f"The formula ends after {len(clauses):,} of the header's {promised:,} clauses. "
            "Look for a missing 0, or correct the header."
        )
    return clauses
