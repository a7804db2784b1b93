"""The rows not yet refuted, and the answers that they allow."""

from typing import Any

import numpy as np

from argbest.core.arms import Bools, Floats, Ints, frozen
from argbest.jit import Jitable, allocating, argmax, flags, integers, overwrite
from argbest.learners.protocol import MISFIT, NO_ARM, RUNNING


class Survivors(Jitable):
    """The first `size` rows are left, in their first order. Good arms form a sparse matrix."""

    size = 0

    def __init__(self, good: Bools) -> None:
        rows, arms = good.shape
        columns = np.broadcast_to(np.arange(arms, dtype=np.int32), good.shape)
        self.good, self.good_arms = frozen(good), frozen(columns[good])
        self.good_start = frozen(np.r_[0, np.cumsum(np.count_nonzero(good, axis=1))])
        self.all_support = frozen(np.count_nonzero(good, axis=0))
        self.support = integers(arms)  # How many of the rows left each arm is good for.
        self.rows, self.refuted = integers(rows), flags(rows)
        self.mass = np.zeros(arms)  # Scratch.

    def begin(self) -> None:
        self.size = len(self.rows)
        for row in range(len(self.rows)):
            self.rows[row] = row
        overwrite(self.support, self.all_support)

    @allocating
    def left(self) -> Ints:
        """Return a view of the rows left, to loop over."""
        return self.rows[: self.size]

    @allocating
    def good_in(self, row: int) -> Any:
        """Return a view of a row's good arms."""
        return self.good_arms[self.good_start[row] : self.good_start[row + 1]]

    def drop_refuted(self) -> None:
        kept = 0
        for row in self.left():
            if self.refuted[row]:
                for arm in self.good_in(row):
                    self.support[arm] -= 1
            else:
                self.rows[kept] = row
                kept += 1
        self.size = kept

    def verdict(self) -> int:
        if self.size == 0:
            return MISFIT
        for arm in self.good_in(self.rows[0]):
            if self.support[arm] == self.size:
                return int(arm)
        return RUNNING

    def leader(self, weight: Floats) -> int:
        """Return the arm that is good for the most weight of the rows left."""
        self.mass[:] = 0.0
        for row in self.left():
            for arm in self.good_in(row):
                self.mass[arm] += weight[row]
        best = argmax(self.mass)
        return best if self.mass[best] > 0 else NO_ARM
