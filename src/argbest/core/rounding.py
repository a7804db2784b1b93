"""Comparisons that rounding does not decide: that of floats, or of rewards written down."""

import math
from typing import Any

import numpy as np

from argbest.core.arms import Bools
from argbest.core.table import TIE_SLACK
from argbest.jit import jitable


def reaches(values: Any, bar: Any) -> Bools:
    """Return whether each value is at least the bar, or misses it only by floats' rounding."""
    return np.asarray(values >= bar - TIE_SLACK * (np.abs(bar) + np.abs(values)))


@jitable
def rounds_to(cell: float, reward: float) -> bool:
    """Tell whether one is the other cut short: a reward of 0.33 for 1/3, or 1/3 for 0.3333."""
    return abs(cell - reward) < 0.999 * max(last_place(reward, 2), last_place(cell, 4))


@jitable
def last_place(number: float, least: int) -> float:
    """Return the unit of the last decimal, or 0 if too few digits show that it was rounded."""
    shift = 1.0
    for decimals in range(13):
        digits = abs(number) * shift
        if digits > 1e13:
            break
        if abs(digits - math.floor(digits + 0.5)) <= 1e-14 * digits:
            return 1 / shift if decimals >= least and digits >= 9.5 else 0.0
        shift *= 10.0
    return 0.0
