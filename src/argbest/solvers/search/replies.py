"""A learner's replies to a prior over the rows, when pulls are exact."""

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.solvers.search.bitsets import Bitsets, Filter
from argbest.solvers.search.game import Column
from argbest.solvers.search.greedy import greedy_tree
from argbest.solvers.search.layers import MAX_CELLS, Layer, Layers
from argbest.solvers.search.limit import Limit, OutOfReach
from argbest.solvers.search.space import Space, most_served
from argbest.solvers.trees import Node, Step, grow


def answers_alone(space: Space) -> list[Column]:
    """Return trees that pull nothing, enough that one is right in each row."""
    arms = np.unique(np.argmax(space.good, axis=1)).tolist()
    return [((Node(arm),), space.good[:, arm]) for arm in arms]


class GreedyReplies:
    """Greedy trees, with upper bounds from counting. For games too large to write out."""

    exhaustive = False

    def __init__(self, space: Space, pulls: int, limit: Limit) -> None:
        self._space, self._pulls, self._limit = space, pulls, limit

    def reply(self, prior: Floats) -> Column:
        # Greed chases the heaviest rows too far, so it also tries flatter priors.
        columns = (self._column(prior + extra / len(prior)) for extra in (1e-3, 1.0, 30.0))
        return max(columns, key=lambda column: float(prior @ column[1]))

    def sacrifices(self, chance: Fraction) -> Iterator[Column]:
        """Yield trees that take turns to give up on this share of the rows."""
        rows = len(self._space.rows)
        size = int(chance * rows)
        for turn in range(rows // math.gcd(rows, size) if size else 0):
            weights = np.ones(rows)
            weights[np.arange(turn * size, (turn + 1) * size) % rows] = 0.0
            yield self._column(weights)

    def _column(self, weights: Floats) -> Column:
        tree = greedy_tree(self._space, weights, self._pulls)
        self._limit.spend(100 * len(tree) + self._space.good.size / 10)
        return tree, self._space.wins(tree)

    def upper_bound(self, prior: Sequence[int]) -> Fraction:
        return next(itertools.islice(counted_upper_bounds(self._space, prior), self._pulls, None))


def counted_upper_bounds(space: Space, prior: Sequence[int]) -> Iterator[Fraction]:
    """Yield a chance of success that no tree beats under these weights, for 0, 1, ... pulls."""
    total = sum(prior)
    weights = np.array(prior, dtype=np.int64 if total < 2**62 else object)
    rows = np.flatnonzero(weights)
    weights, splits = weights[rows], []
    for arm in space.arms:
        rewards = space.column(arm)[rows]
        order = np.argsort(rewards)
        starts = np.flatnonzero(np.diff(rewards[order], prepend=-np.inf))
        splits.append(np.add.reduceat(weights[order], starts).tolist())
    one_answer = max(int(weights[good].sum()) for good in space.good[rows].T)
    return (Fraction(min(served, total), total) for served in most_served(splits, one_answer))


class ExactReplies:
    """The best of all trees, by dynamic programming over every set that the pulls can reach."""

    exhaustive = True

    def __init__(
        self, sets: Bitsets, pulls: int, limit: Limit, allowed: Filter | None = None
    ) -> None:
        self._sets, self._limit = sets, limit
        self._states = [sets.everyone]
        self._layers = Layers()
        arms = sets.arms if allowed is None else list(sets.space.arms)
        start, width = 0, sum(sets.space.good.shape) + 40
        for _ in range(pulls):
            layer, end = Layer(), len(self._states)
            place: dict[int, int] = {}
            for state in range(start, end):
                for arm, parts in self._moves(self._states[state], arms, allowed):
                    layer.add(state, arm, [place.setdefault(p, end + len(place)) for p in parts])
                if (end + len(place)) * width + 10 * layer.size > MAX_CELLS:
                    raise OutOfReach
            self._states += place
            self._layers.add(layer)
            start = end
        self._tabulate()

    def reply(self, prior: Floats) -> Column:
        self._limit.spend(self._inside.size / 500 + self._layers.size / 50)
        good = self._sets.space.good
        served = self._inside @ (prior[:, None] * good)
        values = self._layers.values(served.max(axis=1)[self._which])
        won = np.zeros(len(prior), dtype=np.bool_)

        def step(state: int) -> Step[int]:
            which = self._which[state]
            move = self._layers.best_move(state, values, served[which].max())
            if move is None:
                arm = int(served[which].argmax())
                won[(self._inside[which] > 0) & good[:, arm]] = True
                return arm, ()
            arm, children = move
            return arm, [(self._sets.reward(self._states[c], arm), c) for c in children]

        return grow(0, step), won

    def upper_bound(self, prior: Sequence[int]) -> Fraction:
        stops = exact_stops(self._inside, self._sets.space.good, prior)
        return Fraction(int(self._layers.values(stops[self._which])[0]), sum(prior))

    def _moves(self, rows: int, arms: list[int], allowed: Filter | None) -> Any:
        if self._sets.solved(rows):
            return []
        self._limit.spend(3 * len(arms))
        moves = {}
        for arm in arms:
            parts = self._sets.split(rows, arm)
            if len(parts) > 1 and (allowed is None or allowed(parts, arm)):
                if all(map(self._sets.solved, parts)):
                    return [(arm, parts)]
                moves[frozenset(parts)] = arm, parts
        return moves.values()

    def _tabulate(self) -> None:
        place: dict[int, int] = {}
        self._which: Ints = np.array([place.setdefault(s, len(place)) for s in self._states])
        self._inside = indicators(list(place), len(self._sets.space.rows))


def indicators(sets: Sequence[int], rows: int) -> Floats:
    """Return one line of zeros and ones for each bitset."""
    width = (rows + 7) // 8
    data = np.frombuffer(b"".join(s.to_bytes(width, "little") for s in sets), np.uint8)
    bits = np.unpackbits(data.reshape(-1, width), axis=1, count=rows, bitorder="little")
    return bits.astype(np.float64)


def exact_stops(inside: Floats, good: Any, prior: Sequence[int]) -> Any:
    """Return the most weight that one answer serves in each set, for weights of any size."""
    weights, served, shift = np.array(prior, dtype=object), 0, 0
    small = sum(prior) < 2**62
    while weights.any():  # Floats add 36-bit digits exactly, and far faster than long integers.
        digits = (weights % 2**36).astype(np.float64)
        part = (inside @ (digits[:, None] * good)).astype(np.int64)
        served = served + ((part if small else part.astype(object)) << shift)
        weights, shift = weights >> 36, shift + 36
    return np.max(served, axis=1)
