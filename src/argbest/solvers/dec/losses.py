"""What answering from a distribution p costs in the worst of some rows."""

import functools
from fractions import Fraction
from typing import NamedTuple, Protocol

import numpy as np

from argbest.core.arms import Bools
from argbest.solvers.covering import Mixture, coverage, solve_cover


class Answer(NamedTuple):
    """`p` loses at most `upper` in each row; every arm loses at least `lower` against `hard`."""

    lower: Fraction
    upper: Fraction
    p: Mixture
    hard: Mixture


FREE_ANSWER = Answer(Fraction(0), Fraction(0), {0: Fraction(1)}, {})
"""With no row inside, the loss is 0 by convention, and any p will do."""


class Losses(Protocol):
    """A loss for each row and arm."""

    def solve(self, rows: Bools) -> Answer:
        """Return the p that is best against the worst of these rows."""

    def upper_bound(self, p: Mixture, rows: Bools) -> Fraction:
        """Return the largest loss of p in these rows."""

    def lower_bound(self, hard: Mixture) -> Fraction:
        """Return the least loss of any arm against a mixture of rows."""


class Misses:
    """The variant's loss: 1 for an arm that is not good. Solved games are remembered."""

    def __init__(self, good: Bools) -> None:
        self.good = good
        self._solved = functools.lru_cache(20_000)(self._solve)

    def solve(self, rows: Bools) -> Answer:
        return self._solved(rows.tobytes())

    def upper_bound(self, p: Mixture, rows: Bools) -> Fraction:
        return 1 - coverage(self.good[rows], p)[0] if rows.any() else Fraction(0)

    def lower_bound(self, hard: Mixture) -> Fraction:
        return 1 - coverage(self.good.T, hard)[1]

    def _solve(self, marks: bytes) -> Answer:
        rows = np.flatnonzero(np.frombuffer(marks, dtype=np.bool_)).tolist()
        if not rows:
            return FREE_ANSWER
        if (shared := self.good[rows].all(axis=0)).any():
            p = {int(shared.argmax()): Fraction(1)}
            return FREE_ANSWER._replace(p=p, hard={rows[0]: Fraction(1)})
        cover = solve_cover(self.good[rows])
        hard = {rows[place]: weight for place, weight in cover.rows.items()}
        return Answer(1 - cover.upper, 1 - cover.lower, cover.columns, hard)
