"""The margins of a wide file: whether they hold names, totals or rewards.

The first column names the rows if it holds text or zero-padded ids, or if its title is empty or a
word such as "id". It is an arm if all the titles form a series, such as A, B, C. Numbers are taken
as names if they count the rows, are distinct whole numbers unlike the rewards, or rise beside such
a series. Otherwise the reader asks. A last row or column with a title such as "Total" is left out
if it equals that summary of the rest, to the digits shown.
"""

import functools
import itertools
import math
import re
import warnings
from typing import Any

import numpy as np

from argbest.core.arms import Floats
from argbest.errors import InputError
from argbest.files.cells import fold, is_missing, is_number, is_text, read_cell
from argbest.files.grid import Grid
from argbest.files.preview import NeedsOptions, is_value

_LABELS = re.compile(
    r"(|unnamed:0|#|no\.?|name|label|index|row|scenario|hypothesis|function|dataset|instance|task"
    r"|case|subject|patient|sample|site|year|date|day|week|seed|run|trial)s?(id|name|no\.?)?:?"
    r"|.*[/\\].*:"
)
_MANY_IDS = 8
_SAMPLE = 200

_MOST_DECIMALS = 9
_MOST_ROUNDING = 0.05  # As a share of the value.
_sample_sd = functools.partial(np.nanstd, ddof=1)


def is_label(title: str) -> bool:
    """Say whether a column's title marks it as the rows' names."""
    return bool(_LABELS.fullmatch(fold(title)) or re.search(r"[ _](id|name)$", title.lower()))


def check_header(grid: Grid) -> None:
    """Refuse a header that may well be the first line of data."""
    if grid.frame or grid.dialect.header_line is not None:
        return
    corner, *titles = grid.header
    if not corner or is_label(corner) or not all(map(is_number, titles)):
        return
    counts = [[str(n + start) for n in range(len(grid.header))] for start in (0, 1)]
    if grid.header in counts and not _whole([cell for row in grid.rows[:20] for cell in row]):
        return
    line = grid.header_line
    numbers = _numbers(titles)
    ordered = numbers in (sorted(numbers), sorted(numbers, reverse=True))
    in_series = _is_series([corner, *(row[0] for row in grid.rows[:3])])
    alike = _continues(grid, numbers, ordered)
    if is_number(corner) or (titles and (in_series or (alike and not ordered))):
        raise InputError(
            f"Line {line} of {grid.name} holds numbers, so it may be data or the options' names. "
            f"Give `header_line=0` if the file has no header, or `header_line={line}` if it has."
        )
    if titles and (alike or not ordered):
        grid.warnings.append(
            f"The numbers on line {line} are read as names. If they are data, give `header_line=0`."
        )


def _continues(grid: Grid, titles: list[float], ordered: bool) -> bool:
    """Say whether a header of a name and numbers is like the lines below it.

    Doses and years are not: they run in order, and are round or evenly spaced.
    """
    even = len(titles) > 2 and len({round(b - a, 9) for a, b in itertools.pairwise(titles)}) == 1
    if ordered and (even or all(float(f"{title:.2g}") == title for title in titles)):
        return False
    below = _numbers([cell for row in grid.rows[:20] for cell in row[1:_SAMPLE]]) or [math.nan]
    room = (max(below) - min(below)) / 2
    return all(min(below) - room <= title <= max(below) + room for title in titles)


def has_row_names(grid: Grid, columns: list[int]) -> bool:
    """Decide whether the first of the columns names the rows, or ask."""
    first, titles = columns[0], [grid.header[column] for column in columns]
    cells = [row[first] for row in grid.rows[:_SAMPLE]]
    texts = sum(map(is_text, cells))
    if is_label(titles[0]) or 2 * texts >= len(cells) or any(re.match(r"0\d", c) for c in cells):
        return True
    if grid.frame or grid.dialect.header_line == 0 or len(columns) == 1 or _is_series(titles):
        return False
    others = [row[column] for row in grid.rows[:20] for column in columns[1:_SAMPLE]]
    if _are_ids(cells, others) or (titles[2:] and _is_series(titles[1:]) and _is_axis(cells)):
        grid.notes.append(
            f"{titles[0]!r} names the rows (if it is an option, give `row_names=False`)"
        )
        return True
    cause = (
        f"The number at {grid.where(grid.lines[0], first)} may name its row or be a result. "
        "Give `row_names=True` if that column holds names, or `row_names=False` if it is an option."
    )
    if 2 * len(set(cells)) <= len(cells) or (len(columns) > 1 and any(map(is_value, titles))):
        raise NeedsOptions(f"{cause} Or the file is long.", grid, {})
    raise InputError(cause)


def _are_ids(cells: list[str], others: list[str]) -> bool:
    """Distinct whole numbers are ids if they count the rows, or are unlike the rewards."""
    if not all(re.fullmatch(r"[0-9]{1,18}", cell) for cell in cells):
        return False
    ids, rewards = list(map(int, cells)), _numbers(others)
    if len(ids) > 2 and all(b == a + 1 for a, b in itertools.pairwise(ids)):
        return True
    telling = ids == sorted(ids) or len(ids) >= _MANY_IDS  # A few could be whole rewards by chance.
    distinct = len(set(ids)) == len(ids) > 1 and telling
    return distinct and not _whole(others) and max(ids) >= 2 * max([1, *rewards])


def _is_axis(cells: list[str]) -> bool:
    """Say whether the cells rise like a parameter's grid, or number the rows."""
    numbers = _numbers(cells)
    rising = len(numbers) == len(cells) and all(a < b for a, b in itertools.pairwise(numbers))
    return rising and (len(cells) > 2 or cells in (["0", "1"], ["1", "2"]))


def _is_series(names: list[str]) -> bool:
    """Say whether the names differ only in a last number or letter, as "arm 1" and "arm 2" do."""
    stem = names[0].rstrip("0123456789.,") if names[0][-1:].isdigit() else names[0][:-1]
    if not all(name.startswith(stem) for name in names):
        return False
    ends = [name[len(stem) :] for name in names]
    if all(map(is_number, ends)):
        return True
    letters = all(len(end) == 1 for end in ends)
    return letters and all(ord(b) == ord(a) + 1 for a, b in itertools.pairwise(ends))


def _numbers(cells: list[str]) -> list[float]:
    readings = (read_cell(c, ".") or read_cell(c, ",") for c in cells if not is_missing(c))
    return [float(min(max(found.value, -1e300), 1e300)) for found in readings if found]


def _whole(cells: list[str]) -> bool:
    return all(number.is_integer() for number in _numbers(cells))


def _count(rows: Floats, axis: int) -> Any:
    return np.count_nonzero(~np.isnan(rows), axis=axis)


def _standard_error(rows: Floats, axis: int) -> Floats:
    return _sample_sd(rows, axis=axis) / np.sqrt(_count(rows, axis))


_SUMMARIES: dict[str, list[Any]] = {
    word: summaries
    for words, *summaries in (
        ("total totals grandtotal overall gesamt", np.nansum, np.nanmean),
        ("sum summe", np.nansum),
        ("mean average avg", np.nanmean),
        ("median", np.nanmedian),
        ("max maximum", np.nanmax),
        ("min minimum", np.nanmin),
        ("sd std stdev stddev", _sample_sd, np.nanstd),
        ("sem", _standard_error),
        ("n count", _count),
    )
    for word in words.split()
}


def _word(name: Any) -> str:
    return fold(str(name)).rstrip(":")


def is_total(name: Any) -> bool:
    """Say whether a name is that of a sum, an average or the like. A single letter is not."""
    return _word(name) in _SUMMARIES and len(_word(name)) > 1


def warn_of_total(grid: Grid, name: Any) -> None:
    """Say so if what is read as data is named like a summary."""
    if is_total(name):
        grid.warnings.append(f"{name!r} is read as data. If it is a summary, delete it.")


def without_totals(grid: Grid, rows: Floats, names: list[Any]) -> tuple[Floats, list[int]]:
    """Drop last rows that are the summaries they are called. Return the rest, and their places."""
    plain = len(names)
    while plain > 1 and _word(names[plain - 1]) in _SUMMARIES:
        plain -= 1
    kept = list(range(plain))
    for row, name in enumerate(names[plain:], plain):
        if _sums_up(name, rows[row], rows[:plain]):
            grid.leave_out(f"{name!r} sums up the rest and is left out. To keep it, rename it.")
        else:
            warn_of_total(grid, name)
            kept.append(row)
    is_prefix = kept[-1] == len(kept) - 1  # Then a slice spares copying a large table.
    return rows[: len(kept)] if is_prefix else rows[kept], kept


def _sums_up(name: Any, row: Floats, others: Floats) -> bool:
    """Say whether a row is the summary of the others that it is called, to the digits it shows."""
    shown = ~np.isnan(row)
    if len(others) < 2 or not shown.any():
        return False
    values = row[shown]
    exact = (d for d in range(_MOST_DECIMALS) if (values.round(d) == values).all())
    room = np.minimum(0.51 * 10.0 ** -next(exact, _MOST_DECIMALS), _MOST_ROUNDING * np.abs(values))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Of empty columns.
        return any(
            np.allclose(values, summary(others, axis=0)[shown], rtol=1e-9, atol=room)
            for summary in _SUMMARIES[_word(name)]
        )
