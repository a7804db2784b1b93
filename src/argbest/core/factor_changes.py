"""A factor with a new range, a level more or less, or numbers that describe its levels."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.core.factor import Factor, read_range
from argbest.core.levels import read_number, spell
from argbest.errors import InputError, listed, unknown
from argbest.exact import LARGEST, to_float

MAX_DESCRIPTORS = 5_000


def with_ends(factor: Factor, text: str) -> Factor:
    """Return the range in this text, by default with this one's step and scale."""
    if not factor.is_numeric:
        raise InputError(f"The levels of {factor.name} are no numbers. Use `add_level=`.")
    if (new := read_range(factor.name, text)).step or (new.log and factor.is_range):
        return new
    if factor.log:
        return read_range(factor.name, text.replace(":", ".." if factor.step else ":") + ":log")
    if factor.is_continuous:
        return new
    gaps = np.diff(factor.values(factor.ordered)) if factor.levels else np.array([factor.step])
    if len(gaps) and np.allclose(gaps, gaps[0], rtol=1e-9, atol=0):
        steps = (factor.ends[0] - new.low) / gaps[0]
        if math.isclose(steps, round(steps), abs_tol=1e-6):
            return read_range(factor.name, f"{text}:{gaps[0]:.9g}")
    raise InputError(f"{text} does not go on in the steps of {factor}. Write LO:HI:STEP.")


def with_stray(factor: Factor, given: Any) -> Factor:
    """Take a measured number that is no level as one, which may not be tried."""
    is_plain = factor.numbers is not None and factor.described is None
    if not is_plain or factor.find(given) is not None or read_number(str(given)) is None:
        return factor
    grown, place = with_level(factor, factor.plausible(given)), len(factor.levels)
    return dataclasses.replace(without_level(grown, given), strays=(*factor.strays, place))


def with_descriptors(factor: Factor, given: Any) -> Factor:
    """Take {level: numbers}, {level: {name: number}}, or a data frame indexed by level."""
    if factor.is_range:
        raise InputError(f"{factor.name} is a range, and only levels have descriptors.")
    lines = given.to_dict("index") if hasattr(given, "columns") else given
    if not isinstance(lines, Mapping):
        raise InputError(f"Describe {factor.name} as {{level: numbers}}, not {given!r:.60}.")
    found = {factor.find(level): line for level, line in lines.items()}
    if lacking := [label for index, label in enumerate(factor.labels) if index not in found]:
        raise InputError(
            f"The descriptors of {factor.name} lack {listed(map(repr, lacking))}; they have "
            f"{listed(map(repr, map(str, lines))) or 'no level'}. Add a line for each level, "
            "with empty cells for what is unknown."
        )
    first = found[0]
    names = tuple(map(str, first if isinstance(first, Mapping) else range(np.size(first))))
    if len(names) > MAX_DESCRIPTORS:
        raise InputError(
            f"{factor.name} has {len(names):,} descriptors, and the limit is {MAX_DESCRIPTORS:,}."
        )
    named = dataclasses.replace(factor, descriptor_names=names)
    values = [_line(named, label, found[index]) for index, label in enumerate(factor.labels)]
    return dataclasses.replace(named, described=frozen(np.array(values)))


def with_level(factor: Factor, level: Any, descriptors: Any = None) -> Factor:
    """Append a level, or bring back one that was dropped."""
    if factor.is_range:
        raise InputError(f"{factor.name} is a range, so it has no levels. Widen it with `range=`.")
    if (index := factor.find(level)) is not None:
        strays = tuple(place for place in factor.strays if place != index)
        return dataclasses.replace(factor, dropped=factor.dropped - {index}, strays=strays)
    if not (label := spell(level).strip()):
        raise InputError(f"A new level of {factor.name} needs a name.")
    if factor.numbers is not None:
        number = to_float(level, f"{factor.name} has numbers for levels, so a new one")
        level = int(number) if number.is_integer() and isinstance(factor.levels[0], int) else number
    described = factor.described
    if (described is None) != (descriptors is None):
        raise InputError(
            f"The levels of {factor.name} have no descriptors, so {label} cannot have any."
            if described is None
            else f"The levels of {factor.name} have descriptors, so {label} needs them too. "
            "Give `describe={NAME: FILE}`."
        )
    if described is not None:
        described = frozen(np.vstack([described, _line(factor, label, descriptors)]))
    levels = Factor.of(factor.name, (*factor.levels, level)).levels
    return dataclasses.replace(
        factor, levels=levels, labels=(*factor.labels, label), described=described
    )


def without_level(factor: Factor, level: Any) -> Factor:
    """Close a level. Its index stays, and so do the results that it gave."""
    if factor.is_range:
        raise InputError(f"{factor.name} is a range, so it has no levels to drop.")
    if (index := factor.find(level)) is None:
        raise unknown(f"{factor.name} level", level, factor.labels)
    if factor.open_levels == [index]:
        raise InputError(f"{level} is the last level of {factor.name}. Add another first.")
    return dataclasses.replace(factor, dropped=factor.dropped | {index})


def _line(factor: Factor, label: str, given: Any) -> Floats:
    names = factor.descriptor_names
    if isinstance(given, Mapping):
        named = {str(name): value for name, value in given.items()}
        given = [named[name] for name in names if name in named]
    try:
        line = np.array(given, dtype=np.float64).reshape(len(names))
    except (TypeError, ValueError):
        line = np.array([math.inf])
    if (np.abs(line) > LARGEST).any():
        raise InputError(
            f"The {factor.name} level {label!r} needs a finite number or a hole for each of its "
            f"descriptors: {listed(names, 5)}."
        )
    return line
