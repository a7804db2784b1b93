"""A compiled depth-first branch and bound over which rows are covered and which excluded."""

from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.jit import jitable, overwrite
from argbest.solvers.dec.relaxation import COVERED, EXCLUDED, FREE, Relaxation, reaches

FINISHED, PAUSED, CANDIDATE = range(3)
_SAVED_CELLS = 8_000_000
_MET = 1 - 1e-7


@jitable
class Branching(NamedTuple):
    """The search's whole state, so that it can pause after any node."""

    program: Relaxation
    depth: Ints  # One number.
    rows: Ints  # Per level: the row branched on.
    second: Bools  # Per level: whether its other side is done.
    costs: Floats  # Per level.
    tableaus: Floats  # Per level, as far as memory allows: an ancestor's is a valid start too.
    tights: Ints
    gains: Floats  # Sides by rows: the summed rises in cost on taking that side.
    tries: Floats

    @classmethod
    def start(cls, good: Bools, distances: Floats) -> "Branching":
        """`distances` are squared, in units of the squared radius."""
        program, rows = Relaxation.start(good, distances), len(good)
        levels = max(1, min(rows, _SAVED_CELLS // program.tableau.size))
        return cls(
            program,
            np.zeros(1, dtype=np.int64),
            np.zeros(rows, dtype=np.int64),
            np.zeros(rows, dtype=np.bool_),
            np.zeros(rows),
            np.zeros((levels, *program.tableau.shape)),
            np.zeros((levels, len(program.tight)), dtype=np.int64),
            np.full((3, rows), 0.5),
            np.ones((3, rows)),
        )

    def choose(self) -> int:
        """Return the undecided row whose two sides promise the largest rises in cost, or -1."""
        amounts, best, chosen = self.program.amounts, 0.0, -1
        for row in range(len(self.rows)):
            if self.program.sides[row] == FREE:
                score = 1.0
                for side in range(COVERED, EXCLUDED + 1):
                    shortfall = _MET - amounts[side, row]
                    rise = self.gains[side, row] / self.tries[side, row]
                    score *= shortfall * rise if shortfall > 0.0 else 0.0
                if score > best:
                    best, chosen = score, row
        return chosen

    def descend(self, row: int) -> None:
        program, level = self.program, self.depth[0]
        if level < len(self.tights):
            overwrite(self.tableaus[level], program.tableau)
            overwrite(self.tights[level], program.tight)
        self.rows[level], self.second[level] = row, False
        self.costs[level] = program.tableau[-1, -1]
        program.sides[row] = COVERED
        self.depth[0] = level + 1

    def backtrack(self) -> bool:
        """Move to the next open node, if there is one."""
        program, level = self.program, self.depth[0] - 1
        while level >= 0 and self.second[level]:
            program.sides[self.rows[level]] = FREE
            level -= 1
        self.depth[0] = level + 1
        if level >= 0:
            self.second[level] = True
            program.sides[self.rows[level]] = EXCLUDED
            saved = level if level < len(self.tights) else len(self.tights) - 1
            overwrite(program.tableau, self.tableaus[saved])
            overwrite(program.tight, self.tights[saved])
        return level >= 0


@jitable
def advance(search: Branching, cutoff: float, nodes: int) -> int:
    """Look for a cost below `cutoff`. After CANDIDATE, lower it, `descend` or `backtrack`."""
    for _ in range(nodes):
        closed = reaches(search.program, cutoff)
        level = search.depth[0] - 1
        if level >= 0:
            row = search.rows[level]
            rise = (cutoff if closed else search.program.tableau[-1, -1]) - search.costs[level]
            search.gains[search.program.sides[row], row] += rise if rise > 0.0 else 0.0
            search.tries[search.program.sides[row], row] += 1.0
        if closed:
            if not search.backtrack():
                return FINISHED
            continue
        row = search.choose()
        if row < 0:
            return CANDIDATE
        search.descend(row)
    return PAUSED
