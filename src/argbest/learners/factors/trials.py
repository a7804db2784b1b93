"""The trials that a search has been told of or waits for, and where each was made."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.problem import Problem
from argbest.core.trial import Observation
from argbest.inference.kernel import ANYWHERE


class Cell(NamedTuple):
    """An arm on a block. Trials on one plate may share an offset."""

    arm: int
    block: int = ANYWHERE
    plate: int = ANYWHERE

    @classmethod
    def of(cls, given: "int | Cell") -> "Cell":
        """Return a cell as it is, and a bare arm as one on no particular block or plate."""
        return given if isinstance(given, Cell) else cls(int(given))


class Trials:
    """Results in the learners' units. A limit's outcome is its margin, so that 0 just meets it."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.margins = [outcome.scale.length(outcome.eps) for outcome in problem.outcomes]
        self.told: list[Cell] = []
        self.values: list[list[float]] = []
        self.pending: list[Cell] = []
        self.own: set[int] = set()
        """The arms whose results the search asked for."""

    @property
    def arms(self) -> Ints:
        """The arm of each result."""
        return np.array([cell.arm for cell in self.told], dtype=np.int64)

    @property
    def taken(self) -> list[int]:
        """The arm of each trial, told or pending."""
        return [cell.arm for cell in (*self.told, *self.pending)]

    @property
    def measured(self) -> set[int]:
        """The arms that have given a reward."""
        pairs = zip(self.told, self.values, strict=True)
        return {cell.arm for cell, values in pairs if not math.isnan(values[0])}

    def replace(self, cells: Sequence[Cell], results: Iterable[float | Observation]) -> bool:
        """Take these results in place of all others, and tell whether they differ."""
        before = self.told, self.values
        self.told, self.values = list(cells), [self._values(result, 1) for result in results]
        return self.told != before[0] or not np.array_equal(self.values, before[1], equal_nan=True)

    def add(self, arm: int, total: float | Observation, count: int) -> None:
        """Take in the sum of the results of the oldest pending trials."""
        for _ in range(count):
            self.told.append(self.pending.pop(0)._replace(arm=arm) if self.pending else Cell(arm))
        self.values += [self._values(total, count)] * count
        self.own.add(arm)

    def column(self, at: int) -> Floats:
        """Return one outcome's results. A failed trial has the worst, and misses any limit."""
        values = np.array([result[at] for result in self.values])
        if (failed := np.isnan(values)).any():
            miss = -self.margins[at] - 1e-9 if at or failed.all() else math.inf
            worst = values[~failed].min(initial=miss)
            values[failed] = worst - 1e-9 * (1 + abs(worst))  # So that it loses a tie.
        return values

    def _values(self, total: float | Observation, count: int) -> list[float]:
        limits, others = self._problem.question.limits, self._problem.outcomes[1:]
        result = Observation.of(total)
        parts = zip(limits, others, result.outcomes or [math.nan] * len(limits), strict=True)
        met = (own.scale.length(limit.side * (v / count - limit.value)) for limit, own, v in parts)
        return [result.reward / count, *met]
