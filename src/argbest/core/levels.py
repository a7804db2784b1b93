"""A factor's levels as people write them: numbers, near-twins, and ranges that were mistyped."""

import numbers
import re
from collections.abc import Iterable, Sequence
from typing import Any

from argbest.errors import InputError
from argbest.exact import LARGEST

RANGE_FORMS = (
    "Write a range as LO:HI with no unit, as in 60:120; or LO:HI:STEP, LO:HI:log, or LO..HI:log "
    "for whole numbers."
)
_SCALE = re.compile(r"log(10|2|arithmic|[-_ ]?(uniform|scale))?|uniform|lin(ear)?|int|float", re.I)
_END = r"[-+\u2212]?(\d+([.,]\d+)?|\.\d+)(e[-+]?\d+)?"
_BRACKETED = re.compile(
    r"([a-z_.]*(range|space|uniform|int|integer|float|real|seq))?"
    rf"[(\[] ?{_END} ?([,;:-]|\.\.) ?{_END}[^()\[\]]*[)\]]",
    re.IGNORECASE,
)
_LIKE_A_RANGE = re.compile(
    rf"((from|between) )?{_END} ?[^\d\s]{{0,4}}? ?"  # The low end, and perhaps its unit.
    rf"(-+|[\u2010-\u2015\u2212\u2026~:;]|\.{{2,}}|->|to|and) ?{_END}"
    rf"( ?[^\d\s-]\D{{0,15}}(\d+|{_END})?\)?)?"  # A unit, a scale or a step.
    rf"|{_BRACKETED.pattern}",
    re.IGNORECASE,
)


def as_levels(values: Iterable[Any]) -> tuple[Any, ...]:
    """Return floats as integers if they are all whole, as a pull function would want a count."""
    floats = tuple(values)
    whole = all(value.is_integer() and abs(value) < 2**53 for value in floats)
    return tuple(map(int, floats)) if whole else floats


def twins(values: Sequence[Any]) -> list[int]:
    """Give each number the place of the shortest one that differs from it only by rounding."""
    groups: dict[Any, list[int]] = {}
    for place, value in enumerate(values):
        is_whole = float(value).is_integer()  # Long ids keep all their digits.
        groups.setdefault(value if is_whole else float(f"{float(value):.14g}"), []).append(place)
    found = list(range(len(values)))
    for places in groups.values():
        shortest = min(places, key=lambda place: len(spell(values[place])))
        for place in places:
            found[place] = shortest
    return found


def refuse_mistyped_range(name: str, levels: Sequence[Any], fix: str) -> None:
    """Refuse levels that were probably meant as a range. `fix` says how to keep them as text."""
    if is_like_a_range(levels):
        raise InputError(
            f"{name}={','.join(map(spell, levels))} looks like a range, but would be read as "
            f"text. {RANGE_FORMS} {fix}",
            "factor",
        )


def is_like_a_range(levels: Sequence[Any]) -> bool:
    """Bands such as 18-24 and 25-34 are levels, if there are several."""
    texts = [spell(level).strip() for level in levels[:4]]
    if len(texts) == 2 and _BRACKETED.fullmatch(",".join(texts)):  # A form splits at commas.
        return True
    if len(texts) == 3 and re.fullmatch(r"-?\d+,\d+ ?[-:] ?\d+,\d+", ",".join(texts)):
        return True  # With decimal commas.
    ends = texts[:-1] if texts and _SCALE.fullmatch(texts[-1]) else texts
    if len(ends) == 2 and len(texts) == 3:
        return None not in map(read_number, ends)
    return len(ends) == 1 and bool(_LIKE_A_RANGE.fullmatch(ends[0]))


def is_number(level: Any) -> bool:
    """Tell whether a level is a number, and not text that looks like one."""
    return isinstance(level, numbers.Real)


def read_number(text: str) -> float | None:
    """Return the finite number that this text spells, if it does."""
    try:
        number = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return number + 0.0 if abs(number) <= LARGEST and "_" not in text else None


def spell(level: Any) -> str:
    """Write a level as a person would, so that 80.0 is 80."""
    return repr(float(level)).removesuffix(".0") if isinstance(level, float) else str(level)
