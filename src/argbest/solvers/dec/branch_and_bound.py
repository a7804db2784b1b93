"""The variant at one centre: the exact search, then if need be a compiled branch and bound."""

import contextlib
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.jit import compiled, jitable, overwrite
from argbest.solvers.covering import distinct_rows
from argbest.solvers.dec.distances import Distances
from argbest.solvers.dec.dual_simplex import COVERED, EXCLUDED, FREE, Relaxation, reaches
from argbest.solvers.dec.losses import Misses
from argbest.solvers.dec.search import Plan, Solution, plan_for, search
from argbest.solvers.search.limit import Limit, OutOfReach

FINISHED, PAUSED, CANDIDATE = range(3)
_SAVED_CELLS = 8_000_000
_MET = 1 - 1e-7

RESOLUTION = 1e-6
"""The compiled search takes two values of 1 / gamma this close to be the same."""

_PROOF_WORK = 200_000  # Cases times cells.
_FEWEST_CASES, _MOST_CASES = 10, 1000
_MOST_ARMS = 600
_NODE_WORK = 2_000_000  # Nodes times cells between looks at the clock.
_WIDEST = 1e8  # In squared radii: beyond that, floats lose the small distances.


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


def solve(distances: Distances, misses: Misses, limit: Limit) -> Solution:
    """Return the coefficient at a centre, or bounds on it when the time is up."""
    rough, squared_radius = distances.rough, float(distances.squared_radius)
    if rough.shape[1] > _MOST_ARMS or rough.max() + distances.slack > _WIDEST * squared_radius:
        return search(distances, misses, limit=limit)
    cases = int(np.clip(_PROOF_WORK // rough.size, _FEWEST_CASES, _MOST_CASES))
    found = search(distances, misses, cases=cases, limit=limit)
    if found.proof is not None or limit.is_spent:
        return found
    return branch_and_bound(distances, misses, found.plan, limit)


def branch_and_bound(distances: Distances, misses: Misses, plan: Plan, limit: Limit) -> Solution:
    """Improve on a plan. If time runs short, spend the last third raising the lower bound."""
    descent = _Descent(distances, misses, plan)
    with contextlib.suppress(OutOfReach):
        descent.run(np.inf, limit.share(2 / 3))
        return Solution(descent.plan.value, descent.plan)
    lower, size = Fraction(0), Fraction(1)
    with contextlib.suppress(OutOfReach):
        while lower < descent.plan.value:
            size += Fraction(int(size) // 4 + 1, 4)
            descent.run(float(size), limit)
            lower = min(1 - 1 / size, descent.plan.value)
    return Solution(lower, descent.plan)


class _Descent:
    """Drives the compiled search, and settles each of its candidates in exact arithmetic."""

    def __init__(self, distances: Distances, misses: Misses, plan: Plan) -> None:
        self.plan = plan
        self._distances, self._misses = distances, misses
        # Every q gives a row its least distance, so only the excess counts: a tighter relaxation.
        reach, widened = float(distances.squared_radius), distances.rough + distances.slack
        least = np.minimum(widened.min(axis=1, keepdims=True), 0.99 * reach)
        self._relaxed = (widened - least) / (reach - least)
        # Where good sets are equal or disjoint, 1 / gamma counts them, so it falls in whole steps.
        disjoint = misses.good[distinct_rows(misses.good)].sum(axis=0).max() == 1
        self._step = 0.99 if disjoint else RESOLUTION

    def run(self, size: float, limit: Limit) -> None:
        """Find the best plan among those whose 1 / gamma is below `size`."""
        tree = Branching.start(self._misses.good, self._relaxed)
        proceed = compiled(advance, tree, 1.0, 1)
        nodes = 1 + _NODE_WORK // (tree.program.tableau.size + self._relaxed.size)
        while self.plan.value > 0:
            limit.check()
            cutoff = min(size, float(1 / (1 - self.plan.value)) - self._step)
            status = proceed(tree, cutoff, nodes)
            if status == FINISHED or (status == CANDIDATE and not self._settle(tree, limit)):
                return

    def _settle(self, tree: Branching, limit: Limit) -> bool:
        """Take the candidate if it is real, or else split it. Tell whether any node is left."""
        sides = tree.program.sides
        uncovered = (sides == FREE) & (tree.program.amounts[COVERED] < 1 - RESOLUTION)
        out = np.flatnonzero((sides == EXCLUDED) | uncovered).tolist()
        possible, mixture = self._distances.exclude(out, limit) if out else (True, self.plan.q)
        if possible:
            plan = plan_for(mixture, self._distances, self._misses)
            if plan.value < self.plan.value:
                self.plan = plan
                return True
        suspects = range(len(sides)) if possible else mixture
        if free := [row for row in suspects if sides[row] == FREE]:
            tree.descend(free[0])
            return True
        return tree.backtrack()
