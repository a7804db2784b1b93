"""Array operations that numba is slow to compile. Each is NumPy's, or a plain loop if compiled."""

from typing import Any

import numpy as np

from argbest.jit import compiled_as


def _shell_sort(values: Any) -> Any:
    order, gap = np.empty(len(values), np.int64), len(values)
    for place in range(len(order)):
        order[place] = place
    while gap > 1:
        gap = (gap + 1) // 3
        for start in range(gap, len(order)):
            at, moved = start, order[start]
            while at >= gap and (values[order[at - gap]], moved) < (values[moved], order[at - gap]):
                order[at] = order[at - gap]
                at -= gap
            order[at] = moved
    return order


@compiled_as(_shell_sort)
def ranked(values: Any) -> Any:
    """Return the places from the largest value down, with ties in order. No value may be NaN."""
    return np.argsort(-values, kind="stable")


def _gather(mask: Any) -> Any:
    found, size = np.empty(len(mask), np.int64), 0
    for place in range(len(mask)):
        found[size] = place
        size += mask[place]
    return found[:size]


@compiled_as(_gather)
def places(mask: Any) -> Any:
    """Return the places at which a mask is true."""
    return np.flatnonzero(mask)
