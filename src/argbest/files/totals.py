"""Rows and columns that sum up the others, as spreadsheets often end."""

import functools
import warnings
from typing import Any

import numpy as np

from argbest.classes.arms import Floats
from argbest.files.cells import fold

_WORDS = frozenset(
    {"total", "totals", "grandtotal", "sum", "mean", "average", "avg", "overall", "gesamt", "summe"}
    | {"max", "maximum", "min", "minimum", "median", "sd", "std", "stdev", "stddev", "sem"}
)
_sample_sd = functools.partial(np.nanstd, ddof=1)


def _standard_error(rows: Floats, axis: int) -> Floats:
    return _sample_sd(rows, axis=axis) / np.sqrt(np.count_nonzero(~np.isnan(rows), axis=axis))


_SUMMARIES: tuple[Any, ...] = (
    *(np.nansum, np.nanmean, np.nanmax, np.nanmin, np.nanmedian),
    *(np.nanstd, _sample_sd, _standard_error),
)


def is_total(name: Any) -> bool:
    """Say whether a name is a word for a sum, an average or the like."""
    return fold(str(name)).rstrip(":") in _WORDS


def sums_up(row: Floats, others: Floats) -> bool:
    """Say whether a row is such a summary of the others, to about three digits."""
    if len(others) < 2:
        return False
    shown = ~np.isnan(row)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Of empty columns.
        return any(
            np.allclose(row[shown], summary(others, axis=0)[shown], rtol=5e-3, atol=0)
            for summary in _SUMMARIES
        )
