"""Write a belief as the most valuable mixture of known ones, by a small simplex method.

The program has one equation for each row of the table, and one variable for each known belief. It
is solved some hundred thousand times, which is why it does not go to HiGHS. Nothing rests on its
accuracy: `sequential_checks.proved_lower_bound` takes any mixture for what it is worth.
"""

from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.jit import jitable

_BLOCK = 256  # Beliefs priced together. The best of each block joins the shortlist.
_SHORTLIST = 1024
_PIVOTS_PER_ROW = 16
_LEAST_GAIN = 1e-11  # As a share of the belief's value.
_LEAST_PIVOT = 1e-9
_BARRED = 1e30  # The price of a row that the belief rules out.


@jitable
class Simplex(NamedTuple):
    """Working space. The first known beliefs must be the corners, each sure of one row."""

    target: Floats
    basis: Ints
    amounts: Floats
    inverse: Floats
    prices: Floats
    column: Floats
    gains: Floats
    shortlist: Ints
    listed: Ints

    @classmethod
    def start(cls, rows: int) -> "Simplex":
        """Make room for beliefs over this many rows."""
        target, amounts, prices, column = np.zeros((4, rows))
        basis, shortlist, listed = (np.zeros(k, dtype=np.int64) for k in (rows, _SHORTLIST, 1))
        inverse, gains = np.zeros((rows, rows)), np.zeros(_BLOCK)
        return cls(target, basis, amounts, inverse, prices, column, gains, shortlist, listed)

    def begin(self) -> None:
        """Split `target` among the corners."""
        for row in range(len(self.target)):
            self.basis[row], self.shortlist[row] = row, row
            self.amounts[row] = self.target[row]
            self.prices[row] = 0.0 if self.target[row] > 0 else _BARRED
            for other in range(len(self.target)):
                self.inverse[row, other] = 1.0 if row == other else 0.0
        self.listed[0] = len(self.target)

    def suggest(self, belief: int) -> None:
        """Put a belief on the shortlist."""
        if self.listed[0] < _SHORTLIST:
            self.shortlist[self.listed[0]] = belief
            self.listed[0] += 1

    def improve(self, beliefs: Floats, values: Floats) -> None:
        """Find the best mixture of the beliefs on the shortlist."""
        rows = len(self.target)
        for _ in range(_PIVOTS_PER_ROW * rows):
            entering, most = -1, 0.0
            for place in range(self.listed[0]):
                belief = self.shortlist[place]
                gain = values[belief]
                for row in range(rows):
                    gain -= self.prices[row] * beliefs[belief, row]
                if gain > most and gain > _LEAST_GAIN * (values[belief] + _LEAST_PIVOT):
                    entering, most = belief, gain
            if entering < 0 or not self.pivot(beliefs, entering, most):
                return

    def pivot(self, beliefs: Floats, entering: int, gain: float) -> bool:
        rows, leaving, least = len(self.target), -1, np.inf
        for place in range(rows):
            entry = 0.0
            for row in range(rows):
                entry += self.inverse[place, row] * beliefs[entering, row]
            self.column[place] = entry
            if entry > _LEAST_PIVOT and self.amounts[place] < least * entry:
                leaving, least = place, self.amounts[place] / entry
        if leaving < 0:
            return False
        for row in range(rows):
            self.inverse[leaving, row] /= self.column[leaving]
            self.prices[row] += gain * self.inverse[leaving, row]
        for place in range(rows):
            if place != leaving:
                self.amounts[place] = max(0.0, self.amounts[place] - least * self.column[place])
                for row in range(rows):
                    self.inverse[place, row] -= self.column[place] * self.inverse[leaving, row]
        self.basis[leaving], self.amounts[leaving] = entering, least
        return True

    def scan(self, by_row: Floats, values: Floats) -> bool:
        """Price every known belief, and tell whether the shortlist grew."""
        before, gains = self.listed[0], self.gains
        for start in range(0, len(values), _BLOCK):
            worth = values[start : start + _BLOCK]
            for place in range(len(worth)):
                gains[place] = worth[place] * (1 - _LEAST_GAIN)
            for row in range(len(self.target)):
                price, line = self.prices[row], by_row[row, start : start + _BLOCK]
                for place in range(len(line)):
                    gains[place] -= price * line[place]
            hopeful = 0
            for place in range(len(worth)):
                hopeful += gains[place] > 0
            if hopeful:
                best = 0
                for place in range(len(worth)):
                    if gains[place] > gains[best]:
                        best = place
                self.suggest(start + best)
        return self.listed[0] > before

    def trim(self, beliefs: Floats) -> None:
        """Undo rounding, so that the mixture is nowhere above the target."""
        rows = len(self.target)
        for row in range(rows):
            total = 0.0
            for place in range(rows):
                total += self.amounts[place] * beliefs[self.basis[place], row]
            if total > self.target[row]:
                for place in range(rows):
                    if beliefs[self.basis[place], row] > 0:
                        self.amounts[place] *= self.target[row] / total
