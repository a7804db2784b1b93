"""What answering from a distribution p costs in the worst of some rows."""

import functools
from abc import ABC, abstractmethod
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools
from argbest.core.problem import Problem
from argbest.solvers.covering import coverage, solve_cover
from argbest.solvers.games import Mixture, exact_game


class Answer(NamedTuple):
    """`p` loses at most `upper` in each row; every arm loses at least `lower` against `hard`."""

    lower: Fraction
    upper: Fraction
    p: Mixture
    hard: Mixture


class Losses(ABC):
    """A loss for each row and arm. Solved games are remembered."""

    def __init__(self) -> None:
        self._solved = functools.lru_cache(20_000)(self._solve)

    def solve(self, rows: Bools) -> Answer:
        """Return the p that is best against the worst of these rows."""
        return self._solved(rows.tobytes())

    @abstractmethod
    def upper_bound(self, p: Mixture, rows: Bools) -> Fraction:
        """Return the largest loss of p in these rows."""

    @abstractmethod
    def lower_bound(self, hard: Mixture) -> Fraction:
        """Return the least loss of any arm against a mixture of rows."""

    @abstractmethod
    def _game(self, rows: list[int]) -> Answer:
        """Solve the game on these rows, giving `hard` by their places in the list."""

    def _solve(self, marks: bytes) -> Answer:
        rows = np.flatnonzero(np.frombuffer(marks, dtype=np.bool_)).tolist()
        if not rows:  # The loss is then 0 by convention, and any p will do.
            return Answer(Fraction(0), Fraction(0), {0: Fraction(1)}, {})
        answer = self._game(rows)
        return answer._replace(hard={rows[place]: weight for place, weight in answer.hard.items()})


class Misses(Losses):
    """The variant's loss: 1 for an arm that is not good."""

    def __init__(self, good: Bools) -> None:
        super().__init__()
        self.good = good

    def upper_bound(self, p: Mixture, rows: Bools) -> Fraction:
        return 1 - coverage(self.good[rows], p)[0] if rows.any() else Fraction(0)

    def lower_bound(self, hard: Mixture) -> Fraction:
        return 1 - coverage(self.good.T, hard)[1]

    def _game(self, rows: list[int]) -> Answer:
        if (shared := self.good[rows].all(axis=0)).any():
            p = {int(shared.argmax()): Fraction(1)}
            return Answer(Fraction(0), Fraction(0), p, {0: Fraction(1)})
        cover = solve_cover(self.good[rows])
        return Answer(1 - cover.upper, 1 - cover.lower, cover.columns, cover.rows)


class Gaps(Losses):
    """The original's loss: how far an arm falls short of the row's best."""

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        means = np.array(problem.table.fractions(), dtype=object) * (-1 if problem.minimize else 1)
        self._gaps = means.max(axis=1, keepdims=True) - means

    def upper_bound(self, p: Mixture, rows: Bools) -> Fraction:
        return max(self._gaps[rows][:, list(p)] @ list(p.values()), default=Fraction(0))

    def lower_bound(self, hard: Mixture) -> Fraction:
        return min(list(hard.values()) @ self._gaps[list(hard)])

    def _game(self, rows: list[int]) -> Answer:
        value, p, hard = exact_game((-self._gaps[rows]).tolist())
        return Answer(-value, -value, p, hard)
