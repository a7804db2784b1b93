"""The linear relaxation behind the compiled search, and a dual simplex method for it.

The variables are x = p / gamma, then q. A row is covered if its good arms hold x >= 1, and excluded
if its squared distance under q, in units of the squared radius, is at least 1. A free row only
needs the two amounts to sum to 1. The cost is sum(x), which is 1 / gamma.

The programs are tiny, dense and solved by the million, each a few pivots from its parent. At that
size a general solver spends nearly all its time outside the pivots.
"""

from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints, frozen
from argbest.jit import jitable

FREE, COVERED, EXCLUDED = range(3)
_TOLERANCE = 1e-9
_NUDGE = 1e-7  # q costs this little, so that ties in the ratio test do not stall the method.
_MOST_PIVOTS = 2000


class Relaxation(NamedTuple):
    """Constraints are numbered: each variable >= 0, then sum(q) <= 1, then three for each row."""

    entries: Floats  # Variables by rows.
    norms: Floats  # Sides by rows: the lengths of the constraints.
    sides: Ints  # Per row: FREE, COVERED or EXCLUDED.
    tableau: Floats  # Each variable, then the cost, in the tight constraints' slacks and 1.
    tight: Ints
    amounts: Floats  # Sides by rows: the left sides of their constraints.
    line: Floats
    totals: Floats

    @classmethod
    def start(cls, good: Bools, distances: Floats) -> "Relaxation":
        """Begin at zero, with every row free."""
        rows, arms = good.shape
        size = 2 * arms
        tableau = np.eye(size + 1)
        tableau[size] = [*np.ones(arms), *np.linspace(_NUDGE / 2, _NUDGE, arms), 0.0]
        covering, excluding = good.sum(axis=1), (distances**2).sum(axis=1)
        return cls(
            frozen(np.ascontiguousarray(np.vstack([good.T, distances.T]))),
            frozen(np.sqrt([covering + excluding, covering, excluding]) + _TOLERANCE),
            np.zeros(rows, dtype=np.int64),
            tableau,
            np.arange(size),
            np.zeros((3, rows)),
            np.zeros(size + 1),
            np.zeros(size),
        )


@jitable
def reaches(program: Relaxation, cutoff: float) -> bool:
    """Solve, and stop early with True once the cost is proved to be at least `cutoff`."""
    tableau, line, size = program.tableau, program.line, len(program.tight)
    for _ in range(_MOST_PIVOTS):
        broken = _most_broken(program)
        if tableau[size, size] >= cutoff and _proves(program, tableau[size], 1.0, size, cutoff):
            return True
        if broken < 0:
            break
        _express(program, broken)
        least, column = np.inf, size
        for place in range(size):
            if line[place] > _TOLERANCE and tableau[size, place] + 1e-13 < least * line[place]:
                least, column = (tableau[size, place] + 1e-13) / line[place], place
        if column == size:
            return _proves(program, line, -1.0, broken, cutoff)
        for variable in range(size + 1):
            factor = tableau[variable, column] / line[column]
            if factor != 0.0:
                for place in range(size + 1):
                    tableau[variable, place] -= factor * line[place]
                tableau[variable, column] = factor
        program.tight[column] = broken
    return False


@jitable
def _most_broken(program: Relaxation) -> int:
    """Fill in `amounts`, and return the constraint that is furthest from holding, or -1."""
    amounts, (size, rows) = program.amounts, program.entries.shape
    for row in range(rows):
        amounts[COVERED, row] = amounts[EXCLUDED, row] = 0.0
    worst, broken, spare = -_TOLERANCE, -1, 1.0
    for variable in range(size):
        value = program.tableau[variable, size]
        if value < worst:
            worst, broken = value, variable
        if value != 0.0:
            side = COVERED if 2 * variable < size else EXCLUDED
            spare -= value if side == EXCLUDED else 0.0
            for row in range(rows):
                amounts[side, row] += value * program.entries[variable, row]
    if spare < worst:
        worst, broken = spare, size
    for row in range(rows):
        amounts[FREE, row] = amounts[COVERED, row] + amounts[EXCLUDED, row]
        side = program.sides[row]
        if amounts[side, row] - 1.0 < worst * program.norms[side, row]:
            worst = (amounts[side, row] - 1.0) / program.norms[side, row]
            broken = size + 1 + 3 * row + side
    return broken


@jitable
def _terms(size: int, constraint: int) -> tuple[int, int, int]:
    """Return the row of a row's constraint, and the range of the variables in it."""
    row = (constraint - size - 1) // 3
    side, half = constraint - size - 1 - 3 * row, size // 2
    return row, half if side == EXCLUDED else 0, half if side == COVERED else size


@jitable
def _express(program: Relaxation, constraint: int) -> None:
    """Write a constraint's slack into `line`, in the tableau's terms."""
    line, size = program.line, len(program.tight)
    for place in range(size + 1):
        line[place] = 0.0
    row, first, last, factor = 0, constraint, constraint + 1, 1.0
    if constraint == size:
        first, last, factor, line[size] = size // 2, size, -1.0, 1.0
    elif constraint > size:
        row, first, last = _terms(size, constraint)
        line[size] = -1.0
    for variable in range(first, last):
        if constraint > size:
            factor = program.entries[variable, row]
        if factor != 0.0:
            for place in range(size + 1):
                line[place] += factor * program.tableau[variable, place]


@jitable
def _proves(program: Relaxation, prices: Floats, sign: float, extra: int, cutoff: float) -> bool:
    """Add up the tight constraints at these prices, and `extra` at 1, from the original data.

    Any prices give a valid bound, so rounding in the tableau cannot cut off a solution.
    """
    totals, size = program.totals, len(program.tight)
    needed = 0.0
    for variable in range(size):
        totals[variable] = 0.0
    for place in range(size + 1):
        constraint = program.tight[place] if place < size else extra
        price = sign * prices[place] if place < size else 1.0
        if constraint > size and price > 0.0:
            needed += price
            row, first, last = _terms(size, constraint)
            for variable in range(first, last):
                totals[variable] += price * program.entries[variable, row]
    per_cost = supplied = 0.0
    for arm in range(size // 2):
        per_cost = max(per_cost, totals[arm])
        supplied = max(supplied, totals[size // 2 + arm])
    return needed * (1 - 1e-12) - supplied > per_cost * cutoff
