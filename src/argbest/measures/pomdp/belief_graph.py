"""Optimal stopping on a finite set of beliefs, which is easier than the real problem.

A belief is the rows' likelihoods, scaled to sum to 1. After a pull the new belief is split into
known ones, as if a helper gave a hint. docs/proofs/expected-pulls.md has the argument.
"""

from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.jit import jitable
from argbest.measures.pomdp.simplex import Simplex

STOP = -1


@jitable
class Graph(NamedTuple):
    """Beliefs, and where each pull leads. Side 2a + r is the reward r from arm a.

    The corners come first, and then the even belief that every run starts from.
    """

    chances: Floats  # Sides by rows.
    beliefs: Floats
    by_row: Floats  # The transpose of `beliefs`.
    parts: Ints  # Beliefs by sides by rows: the known beliefs that the next one is split into.
    shares: Floats  # The amount of each.
    kin: Ints  # The beliefs that stood in for this one before it was known.
    values: Floats
    moves: Ints  # An arm, or STOP.

    @classmethod
    def start(cls, chances: Floats) -> "Graph":
        """Return the graph in which one pull reveals the row."""
        sides, rows = chances.shape
        beliefs = np.vstack([np.eye(rows), np.full(rows, 1 / rows)])
        corners = np.tile(np.arange(rows), (rows + 1, 1))
        return cls(
            chances,
            beliefs,
            beliefs.T.copy(),
            np.repeat(corners[:, None].astype(np.int32), sides, axis=1),
            beliefs[:, None] * chances,
            corners.astype(np.int32),
            np.zeros(rows + 1),
            np.full(rows + 1, STOP),
        )

    def sweep(self, pull_costs: Floats, stop_costs: Floats, backwards: bool) -> float:
        """Update every value once, and return the largest change, in pulls."""
        count, (sides, rows), change = len(self.values), self.chances.shape, 0.0
        for turn in range(rows, count):
            belief = count - 1 + rows - turn if backwards else turn
            best, move = stop_costs[belief], STOP
            if best > pull_costs[belief]:
                for arm in range(sides // 2):
                    value = pull_costs[belief]
                    for side in range(2 * arm, 2 * arm + 2):
                        for k in range(rows):
                            part = self.parts[belief, side, k]
                            value += self.shares[belief, side, k] * self.values[part]
                    if value < best:
                        best, move = value, arm
            change = max(change, abs(best - self.values[belief]) / pull_costs[belief])
            self.values[belief], self.moves[belief] = best, move
        return change


@jitable
def settle(graph: Graph, pull_costs: Floats, stop_costs: Floats, slack: float, most: int) -> int:
    """Sweep until no value moves by over `slack` pulls, and return the number of sweeps."""
    for sweeps in range(most):
        if graph.sweep(pull_costs, stop_costs, sweeps % 4 != 3) <= slack:
            return sweeps + 1
    return most


@jitable
def flow(graph: Graph, waiting: Floats, visits: Floats, slack: float, most: int) -> int:
    """Move the chances in `waiting` along the best moves, adding up each belief's `visits`."""
    for sweeps in range(most):
        moved = 0.0
        for belief in range(len(visits)):
            mass, arm = waiting[belief], graph.moves[belief]
            if mass > 0:
                waiting[belief] = 0.0
                visits[belief] += mass
                moved += mass
                if arm != STOP:
                    for side in range(2 * arm, 2 * arm + 2):
                        for k in range(graph.chances.shape[1]):
                            part = graph.parts[belief, side, k]
                            waiting[part] += mass * graph.shares[belief, side, k]
        if moved <= slack:
            return sweeps + 1
    return most


@jitable
def split(graph: Graph, simplex: Simplex, beliefs: Ints, sides: Ints, scans: int) -> int:
    """Split anew what these beliefs become on these sides. Return the number of scans made."""
    rows, made = graph.chances.shape[1], 0
    for place in range(len(beliefs)):
        belief, side = beliefs[place], sides[place]
        for row in range(rows):
            simplex.target[row] = graph.beliefs[belief, row] * graph.chances[side, row]
        simplex.begin()
        for k in range(rows):
            near = graph.kin[belief, k]
            simplex.suggest(np.int64(near))  # type: ignore[arg-type]
            simplex.suggest(np.int64(graph.parts[belief, side, k]))  # type: ignore[arg-type]
            for other in range(rows):
                simplex.suggest(np.int64(graph.parts[near, side, other]))  # type: ignore[arg-type]
        for turn in range(scans + 1):
            simplex.improve(graph.beliefs, graph.values)
            if turn == scans:
                break
            made += 1
            if not simplex.scan(graph.by_row, graph.values):
                break
        simplex.trim(graph.beliefs)
        for k in range(rows):
            graph.parts[belief, side, k] = simplex.basis[k]
            graph.shares[belief, side, k] = simplex.amounts[k]
    return made


def extended(graph: Graph, beliefs: Floats, kin: Ints) -> Graph:
    """Return the graph with more beliefs, whose pulls reveal the row until they are split."""
    added: dict[str, Any] = {
        "beliefs": beliefs,
        "parts": np.broadcast_to(graph.parts[0], (len(beliefs), *graph.chances.shape)),
        "shares": beliefs[:, None] * graph.chances,
        "kin": kin,
        "values": np.zeros(len(beliefs)),
        "moves": np.full(len(beliefs), STOP),
    }
    joined = {name: np.concatenate([getattr(graph, name), part]) for name, part in added.items()}
    return graph._replace(by_row=joined["beliefs"].T.copy(), **joined)
