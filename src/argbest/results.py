"""What all results share: plain dicts, and text for a terminal or notebook."""

import copy
import dataclasses
import math
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

from argbest.notebook import as_html, laid_out

WIDTH = 96
_MESSAGES = ("statement", "warnings", "note", "notes", "reason")
_T = TypeVar("_T")


class Result:
    """Base of the result dataclasses. A subclass writes its own `body` or `__str__`.

    Fields whose names start with an underscore stay out of `to_dict`.
    """

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that `json.dumps` accepts."""
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {f.name: plain(getattr(self, f.name)) for f in fields if f.name[0] != "_"}

    def body(self) -> str:
        """Return the text without its warnings, which the command line prints apart."""
        return repr(self) if type(self).__str__ is Result.__str__ else str(self)

    def __str__(self) -> str:
        return "\n\n".join([self.body(), *warning_lines(self)])

    def _repr_html_(self) -> str:
        return as_html(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """IPython prefers a dataclass's own `__repr__` to any other hook for plain text."""
        return {"text/plain": str(self)}


class Parts(NamedTuple):
    """A sentence that comes first, and short paragraphs under their labels."""

    title: str
    lines: dict[str, str]

    def __str__(self) -> str:
        width = max(map(len, self.lines), default=0) + 4
        lines = (paragraph(text, f"  {label}:".ljust(width)) for label, text in self.lines.items())
        rows = [(label, printable(text)) for label, text in self.lines.items()]
        text = "\n".join([paragraph(self.title), *lines])
        return laid_out(text, [[printable(self.title)], *rows], "<<")


def plain(value: Any) -> Any:
    """Convert to JSON's types. Fractions become "3/7", infinity "inf", and NaN null."""
    if isinstance(value, Result):
        return value.to_dict()
    if hasattr(value, "tolist"):  # NumPy is not imported here, so that commands start quickly.
        return plain(value.tolist())
    if isinstance(value, Mapping) and not hasattr(value, "is_name"):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, bool | int | float | str | None) else str(value)


def reworded(result: _T, say: Callable[[str], str]) -> _T:
    """Return a copy of a result in which `say` has reworded the messages, and none of the data."""

    def changed(name: str, value: Any) -> Any:
        if isinstance(value, list) and value and (name in _MESSAGES or _has_messages(value[0])):
            return [changed(name, item) for item in value]
        if name in _MESSAGES and isinstance(value, str):
            return say(value)
        return reworded(value, say) if _has_messages(value) else value

    found = copy.copy(result)
    vars(found).update({name: changed(name, value) for name, value in vars(result).items()})
    return found


def _has_messages(value: Any) -> bool:
    return isinstance(value, Result) and any(name in vars(value) for name in _MESSAGES)


def learners_notes(result: Result) -> list[str]:
    """Return those of a result's warnings that only say how a learner was set up."""
    runs = getattr(result, "results", None) or [getattr(result, "simulation", None)]
    notes = {note for run in runs for note in getattr(run, "notes", ())}
    return [warning for warning in getattr(result, "warnings", ()) if warning in notes]


def warning_lines(result: Result) -> list[str]:
    """Return a paragraph for each of a result's warnings that its statement does not hold."""
    notes, said = learners_notes(result), getattr(result, "statement", "")
    return [
        paragraph(f"{'Note' if warning in notes else 'Warning'}: {warning}")
        for warning in getattr(result, "warnings", ())
        if warning in notes or warning not in said
    ]


def figure(value: float | Fraction | None) -> str:
    """Write a number to about three digits, with thousands separated."""
    if value is None:
        return "-"
    number = float(value)
    return f"{number:,.0f}" if 99.95 <= abs(number) < 1e15 else f"{number:.3g}"


def significant(value: float, digits: int, sign: str = "") -> str:
    """Write a number to so many digits, as 240 and not 2.4e+02. A `sign` of "+" shows that too."""
    return f"{float(f'{value:.{digits}g}'):{sign},.{max(digits, 9)}g}"


def percent(share: float) -> str:
    """Write a share as a percentage, never rounding a near miss to 0% or 100%."""
    digits = 2 + math.ceil(-math.log10(1 - share)) if 0.9995 <= share < 1 else 3
    return f"{100 * share:.{digits}g}%"


def confidence(delta: float) -> str:
    """Write 1 - delta as a percentage, or as that difference where digits would run out."""
    return percent(1 - delta) if delta == 0 or delta > 1e-11 else f"1 - {delta:g}"


def counted(count: int, noun: str) -> str:
    """Write "1 arm" or "24 arms"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def roughly(count: int, noun: str) -> str:
    """Like `counted`, for a forecast, which deserves two digits."""
    return counted(int(float(f"{count:.2g}")), noun)


def printable(text: object) -> str:
    """Escape control characters, so that a name cannot move the cursor or break a line."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def paragraph(text: str, label: str = "") -> str:
    """Wrap a paragraph to the terminal, to the right of any label."""
    wrapped = textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return laid_out(wrapped)


def markdown_text(text: object) -> str:
    """Escape text, so that a name cannot end a cell or be taken for markup."""
    return re.sub(r"[\\`*_\[\]<>|&~$@#]", r"\\\g<0>", printable(text))


def heaviest(kind: str, weights: Mapping[Any, Fraction], most: int = 12) -> str:
    """Tabulate the largest weights of a distribution."""
    ranked = sorted(weights.items(), key=lambda item: -item[1])
    lines = [(name, w if w.denominator < 1000 else figure(w)) for name, w in ranked[:most]]
    return columns([kind, "weight"], lines) + and_more(len(ranked) - most)


def and_more(count: int) -> str:
    """Return the line that ends a table from which this many rows were cut, if any were."""
    return f"\n  and {count:,} more (see `to_dict()`)" if count > 0 else ""


def columns(header: Sequence[str], rows: Sequence[Sequence[object]], *, align: str = "") -> str:
    """Lay out an indented table. `align` has "<" or ">" per column; the default is "<>>>…"."""
    from rich.cells import cell_len  # A Chinese character takes two columns, and an accent none.

    lines = [[printable(cell) for cell in line] for line in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    sides = align or "<".ljust(len(header), ">")
    text = "\n".join(
        "".join(
            f"  {cell:{side}{width + len(cell) - cell_len(cell)}}"
            for cell, side, width in zip(line, sides, widths, strict=True)
        ).rstrip()
        for line in lines
    )
    return laid_out(text, lines, sides)
