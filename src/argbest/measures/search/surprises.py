"""The longest sequence of arms each of which can still surprise, at one scale."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Ints
from argbest.core.table import Table
from argbest.solvers.search.limit import Limit

_MAX_DISTANCES = 6_000_000
_MAX_LONG_DISTANCES = 50_000  # Those too long for machine integers.
_MACHINE = 2**31  # Two squares of smaller numbers still sum within 64 bits.
_MAX_REMEMBERED = 1_000_000

Surprise = tuple[int, int]
"""An arm, and the pair of rows that differ there though they agree nearly on earlier arms."""


class Distances(NamedTuple):
    """How far apart pairs of rows are on each arm: `whole` / `unit`, give or take `slack` units."""

    pairs: Ints
    whole: np.ndarray
    unit: Fraction
    slack: int

    @classmethod
    def of(cls, table: Table) -> "Distances":
        """Compare the first rows, as many as memory allows. Only a large table is rounded."""
        means = table.means[: max(2, math.isqrt(2 * _MAX_DISTANCES // len(table.arms)) + 1)]
        first, second = np.triu_indices(len(means), 1)
        small = len(first) * len(table.arms) <= _MAX_LONG_DISTANCES
        values, which = np.unique(means, return_inverse=True)
        span, unit, slack = float(values[-1] - values[0]), Fraction(1), 0
        for value in values.tolist():
            unit = Fraction(math.lcm(unit.numerator, table.fraction(value).denominator))
            if not small and unit * Fraction(span) >= _MACHINE:
                unit = Fraction(_MACHINE // 4) / Fraction(span)
                slack = 2 + math.ceil(Fraction(np.abs(values).max()) * unit / 2**49)
                whole = np.rint((values - values[0]) / span * (_MACHINE // 4)).astype(np.int64)
                break
        else:
            exact = [table.fraction(value) for value in values.tolist()]
            whole = np.array([int((value - exact[0]) * unit) for value in exact], dtype=object)
            if whole[-1] < _MACHINE:
                whole = whole.astype(np.int32 if whole[-1] < 2**15 else np.int64)
        cells = whole[which].reshape(means.shape)
        return cls(
            np.column_stack([first, second]), np.abs(cells[first] - cells[second]), unit, slack
        )


class Surprises:
    """Sequences of arms at one scale, in the units of some `Distances`.

    A pair is close while its squared distances on the arms so far sum to less than `scale` squared,
    and an arm may come next if a close pair differs there by `scale` or more.
    """

    def __init__(self, apart: Distances, scale: int, limit: Limit) -> None:
        distances, pairs, slack = apart.whole, apart.pairs, apart.slack
        limit.spend(50 + distances.size / (10 if distances.dtype == object else 200))
        wide = distances >= scale + slack
        self._kept, self._arms = np.flatnonzero(wide.any(axis=1)), np.flatnonzero(wide.any(axis=0))
        chosen = np.ix_(self._kept, self._arms)
        self._wide = wide[chosen]
        self._squares = np.ascontiguousarray((np.minimum(distances[chosen] + slack, scale) ** 2).T)
        self._room, self._limit = scale * scale, limit
        self._seen: set[int] = set()
        self.best: list[Surprise] = []
        self.upper_bound = min(self._wide.shape)
        """No sequence is longer: each arm comes once, and uses up a pair."""
        if not (self._squares[~self._wide.T]).any():
            # No pair is merely near, so each arm splits one more class of identical rows.
            self.upper_bound = min(self.upper_bound, max(0, len(np.unique(pairs[self._kept])) - 1))

    def dive(self) -> None:
        """Always take the arm that costs the close pairs least."""
        close, used = np.arange(len(self._wide)), np.zeros(len(self._wide), self._squares.dtype)
        counts, path = self._wide.sum(axis=0), list[Surprise]()
        costs = self._squares.sum(axis=1, dtype=np.float64)
        while counts.any():
            arm = int(np.argmin(np.where(counts > 0, costs, np.inf)))
            path.append(self._surprise(arm, close))
            self.best = max(self.best, path, key=len)
            used = used + self._squares[arm, close]
            still = used < self._room
            gone, close, used = close[~still], close[still], used[still]
            counts -= self._wide[gone].sum(axis=0)
            costs -= self._squares[:, gone].sum(axis=1, dtype=np.float64)
            self._limit.spend(30 + (len(close) + len(gone) * len(counts)) / 100)

    def search(self, beat: int) -> None:
        """Make `best` the longest sequence, if any is longer than `beat`."""
        start = np.arange(len(self._wide)), np.zeros(len(self._wide), self._squares.dtype)
        stack = [(0, list[Surprise](), *start, -1)]
        while stack and max(beat, len(self.best)) < self.upper_bound:
            taken, path, close, used, arm = stack.pop()
            if arm >= 0:
                path = [*path, self._surprise(arm, close)]
                self.best = max(self.best, path, key=len)
                used = used + self._squares[arm, close]
                still = used < self._room
                close, used = close[still], used[still]
            counts = self._wide[close].sum(axis=0)
            self._limit.spend(25 + len(close) * len(counts) / 300)
            arms = np.flatnonzero(counts)
            if len(path) + min(len(arms), len(close)) > max(beat, len(self.best)):
                if len(self._seen) > _MAX_REMEMBERED:
                    self._seen.clear()
                for arm in arms[np.argsort(-counts[arms], kind="stable")].tolist():
                    if (more := taken | 1 << arm) not in self._seen:
                        self._seen.add(more)
                        stack.append((more, path, close, used, arm))

    def _surprise(self, arm: int, close: Ints) -> Surprise:
        return int(self._arms[arm]), int(self._kept[close[np.argmax(self._wide[close, arm])]])
