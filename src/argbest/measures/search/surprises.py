"""The longest sequence of arms each of which can still surprise, at one scale."""

import numpy as np

from argbest.classes.arms import Ints
from argbest.measures.search.limit import Limit

_MAX_REMEMBERED = 1_000_000

Surprise = tuple[int, int]
"""An arm, and the pair of rows that differ there though they agree nearly on earlier arms."""


class Surprises:
    """`distances` has one line per pair of rows: how far apart they are on each arm, in integers.

    A pair is close while its squared distances on the arms so far sum to less than `scale` squared,
    and an arm may come next if a close pair differs there by `scale` or more.
    """

    def __init__(self, distances: np.ndarray, pairs: Ints, scale: int, limit: Limit) -> None:
        limit.spend(50 + distances.size / (10 if distances.dtype == object else 200))
        wide = distances >= scale
        self._kept, self._arms = np.flatnonzero(wide.any(axis=1)), np.flatnonzero(wide.any(axis=0))
        chosen = np.ix_(self._kept, self._arms)
        self._wide = wide[chosen]
        self._squares = np.ascontiguousarray((np.minimum(distances[chosen], scale) ** 2).T)
        self._room, self._limit = scale * scale, limit
        self._seen: set[int] = set()
        self.best: list[Surprise] = []
        self.ceiling = min(self._wide.shape)
        """No sequence is longer: each arm comes once, and uses up a pair."""
        if not (self._squares[~self._wide.T]).any():
            # No pair is merely near, so each arm splits one more class of identical rows.
            self.ceiling = min(self.ceiling, max(0, len(np.unique(pairs[self._kept])) - 1))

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
        while stack and max(beat, len(self.best)) < self.ceiling:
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
