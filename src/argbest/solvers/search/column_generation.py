"""The game between a learner, who draws a tree, and nature, who draws a row."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from argbest.core.arms import Floats
from argbest.solvers.games import equaliser
from argbest.solvers.lp import Program
from argbest.solvers.search.limit import Limit, OutOfReach
from argbest.solvers.trees import Mixture, Tree

_CLOSE = 1e-9
_SMOOTHING = 0.6
_PATIENCE = 30
_LARGEST_EXACT_BASIS = 100
_MAX_NODES = 2_000_000

Column = tuple[Tree, Any]
"""A tree, and an array of its exact chance of success in each row."""


class Replies(Protocol):
    """The trees that a learner may draw from."""

    exhaustive: bool
    """Whether `reply` is always the best reply."""

    def reply(self, prior: Floats) -> Column:
        """Return a tree that does well when rows are drawn from the prior."""

    def upper_bound(self, prior: Sequence[int]) -> Fraction:
        """Return, exactly, a chance of success that no tree beats under these weights."""


@dataclass
class Value:
    """`mixture` succeeds at least `lower` in every row. No tree beats `upper` under `prior`."""

    lower: Fraction
    upper: Fraction
    mixture: Mixture
    prior: list[int] = field(default_factory=list)


def play(replies: Replies, start: list[Column], limit: Limit, target: Fraction | None) -> Value:
    """Solve by column generation, or only until the value is known to reach `target` or not.

    Between them, the columns of `start` must sometimes succeed in every row. Floats steer the
    search, and both bounds are then confirmed in rationals.
    """
    game = _Master(replies, start)
    if target is None:
        game.improve(1 - _CLOSE, -math.inf, limit)
        return game.confirmed(precise=True)
    goal = float(target)
    for enough in (goal - _CLOSE, goal + _CLOSE):  # A value this near is nearly always a tie.
        game.improve(min(enough, 1 - _CLOSE), goal - _CLOSE, limit)
        value = game.confirmed(precise=abs(game.value - goal) <= _CLOSE)
        if not value.lower < target <= value.upper or game.value < enough:
            break
    return value


class _Master:
    """The game on the trees found so far: minimise sum(x) subject to chances @ x >= 1."""

    def __init__(self, replies: Replies, start: list[Column]) -> None:
        self._replies, self._columns, self._nodes = replies, list[Column](), 0
        self._rows = len(start[0][1])
        self._hardest, self._upper_bound = np.full(self._rows, 1 / self._rows), math.inf
        self._program = Program([])
        self._program.set(primal_feasibility_tolerance=1e-10, dual_feasibility_tolerance=1e-10)
        self._program.add_rows(np.zeros((self._rows, 0)), lower=1.0)
        self._add(start)

    def improve(self, enough: float, hopeless: float, limit: Limit) -> None:
        """Add trees until the value is `enough`, is shown to be below `hopeless`, or is final."""
        stalled = 0
        with contextlib.suppress(OutOfReach):
            while self.value < enough and (column := self._better_column()):
                if self._replies.exhaustive and self._upper_bound < hopeless:
                    break
                # Greedy trees prove nothing, but a long run of poor ones bodes ill.
                stalled = stalled + 1 if column[1].astype(float) @ self._prior < hopeless else 0
                if stalled > _PATIENCE and not self._replies.exhaustive:
                    break
                limit.spend(300 + self._rows * len(self._columns) / 10)
                self._add([column])

    def confirmed(self, *, precise: bool) -> Value:
        """Confirm both bounds in rationals."""
        weights, prior = self._exactly(precise=precise)
        priors = [prior, [1] * self._rows, _whole(self._hardest)]
        upper, prior = min(((self._replies.upper_bound(p), p) for p in priors), key=lambda x: x[0])
        total, columns = sum(weights.values()), self._columns
        mixed: Any = sum(columns[i][1].astype(object) * weight for i, weight in weights.items())
        mixture = tuple((Fraction(weight, total), columns[i][0]) for i, weight in weights.items())
        return Value(Fraction(min(mixed)) / total, upper, mixture, prior)

    def _better_column(self) -> Column | None:
        """Nature's last move alone jumps about, so first lean towards its best move so far."""
        for prior in (_SMOOTHING * self._hardest + (1 - _SMOOTHING) * self._prior, self._prior):
            column = self._replies.reply(prior)
            chances = column[1].astype(np.float64)
            if chances @ prior < self._upper_bound:
                self._hardest, self._upper_bound = prior, chances @ prior
            if chances @ self._prior > self.value + _CLOSE:
                return column
        return None

    def _add(self, columns: list[Column]) -> None:
        if self._nodes > _MAX_NODES:
            raise OutOfReach
        self._nodes += sum(len(tree) + len(chances) // 8 for tree, chances in columns)
        self._columns += columns
        matrix = np.array([chances for _, chances in columns], dtype=np.float64)
        self._program.add_columns(np.ones(len(columns)), matrix=matrix)
        self._program.optimize()
        duals = np.maximum(self._program.duals, 0.0)
        self.value, self._prior = 1 / self._program.x.sum(), duals / duals.sum()

    def _exactly(self, *, precise: bool) -> tuple[dict[int, int], list[int]]:
        """Return whole weights on the trees and the rows: optimal, if the basis is small."""
        basis = self._program.highs.getBasis()
        trees = [i for i, status in enumerate(basis.col_status) if status.name == "kBasic"]
        rows = [i for i, status in enumerate(basis.row_status) if status.name != "kBasic"]
        weights, prior = _whole(self._program.x), _whole(self._prior)
        if len(trees) <= (_LARGEST_EXACT_BASIS if precise else _LARGEST_EXACT_BASIS // 3):
            matrix = np.array([self._columns[tree][1][rows] for tree in trees]).astype(object)
            x, y = equaliser(matrix.T), equaliser(matrix)
            if x and y:
                weights, prior = _spread(x, trees, len(weights)), _spread(y, rows, len(prior))
        else:
            weights, prior = _simple(self._program.x) or weights, _simple(self._prior) or prior
        return {index: weight for index, weight in enumerate(weights) if weight}, prior


def _whole(weights: Floats) -> list[int]:
    return np.rint(np.maximum(weights, 0) / weights.max() * 2**40).astype(np.int64).tolist()


def _simple(weights: Floats) -> list[int] | None:
    """Return small whole numbers in the same ratios, if there are any, as symmetry often gives."""
    ratios = np.maximum(weights, 0) / weights.max()
    for scale in range(1, 1000):
        if np.abs(ratios * scale - np.rint(ratios * scale)).max() < _CLOSE:
            return np.rint(ratios * scale).astype(np.int64).tolist()
    return None


def _spread(values: list[int], places: list[int], size: int) -> list[int]:
    given = dict(zip(places, values, strict=True))
    return [given.get(place, 0) for place in range(size)]
