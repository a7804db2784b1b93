"""Rows and columns that sum up the others, as spreadsheets often end."""

from typing import Any

import numpy as np

from argbest.classes.arms import Floats
from argbest.files.cells import fold

_WORDS = frozenset(
    {"total", "totals", "grandtotal", "sum", "mean", "average", "avg", "overall", "gesamt", "summe"}
)


def is_total(name: Any) -> bool:
    """Say whether a name is a word for a sum or an average."""
    return fold(str(name)).rstrip(":") in _WORDS


def sums_up(rows: Floats) -> bool:
    """Say whether the last row is the sum or the mean of the others, to about three digits."""
    if len(rows) < 3:
        return False
    sums = np.nansum(rows[:-1], axis=0)
    means = sums / np.maximum(1, np.count_nonzero(~np.isnan(rows[:-1]), axis=0))
    shown = ~np.isnan(rows[-1])
    return any(np.allclose(rows[-1][shown], x[shown], rtol=5e-3, atol=0) for x in (sums, means))
