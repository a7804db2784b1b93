"""Follow a noise-free tree under noise, reading each average as the nearest possible reward.

This is the learner of Brukhim et al.'s Theorem 16, which may also repeat a pull.
"""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

from argbest.core.noise import Noise
from argbest.solvers.trees import Tree

_MOST_REPEATS = 2**53


def tail(noise: Noise, errors: float) -> float:
    """Bound the chance that an average lies this many standard errors above its mean."""
    if noise.shape == "heavy":
        return 1 / (1 + errors * errors)  # Cantelli.
    if noise.bounds is not None:
        return math.exp(-errors * errors / 2)  # Hoeffding.
    return math.erfc(errors / math.sqrt(2)) / 2


def least_passing(passes: Callable[[float], bool]) -> float:
    """Return, to nine digits and from above, where a test of positive numbers starts to pass."""
    low, high = -350.0, 350.0
    for _ in range(42):
        middle = (low + high) / 2
        low, high = (low, middle) if passes(math.exp(middle)) else (middle, high)
    return math.exp(high)


class Schedule(NamedTuple):
    """Pull each node `repeats` times. Then no row strays from its path with more than `error`."""

    repeats: list[int]
    error: float
    pulls: int  # The most on any path.


class Snapping:
    """What it costs to follow one tree under noise."""

    def __init__(self, tree: Tree, noise: Noise) -> None:
        self._tree, self._noise = tree, noise
        self._margins = [_margins(node.branches) for node in tree]
        self._narrowest = [
            min((min(below, above) for below, above, _ in margins), default=math.inf)
            for margins in self._margins
        ]

    def schedule(self, errors: float, sd: float | None = None) -> Schedule:
        """Repeat each pull until a misreading takes this many standard errors; 0 means once."""
        size = (self._noise.spread or 0.0) if sd is None else sd
        repeats, strays, pulls = ([0] * len(self._tree), [0.0] * len(self._tree), {})
        for index in reversed(range(len(self._tree))):
            pulls[index] = 0
            if not self._tree[index].branches:
                continue
            needed = min(errors * size / self._narrowest[index], _MOST_REPEATS**0.5) ** 2
            count = repeats[index] = max(1, math.ceil(needed))
            scale = math.sqrt(count) / size if size else math.inf
            for below, above, child in self._margins[index]:
                slip = min(1.0, tail(self._noise, below * scale) + tail(self._noise, above * scale))
                strays[index] = max(strays[index], slip + (1 - slip) * strays[child])
                pulls[index] = max(pulls[index], count + pulls[child])
        return Schedule(repeats, strays[0], pulls[0])

    def within_error(self, error: float) -> Schedule | None:
        """Return the cheapest schedule that strays with at most this chance, if there is one."""
        if (once := self.schedule(0)).error <= error:
            return once
        found = self.schedule(least_passing(lambda errors: self.schedule(errors).error <= error))
        return found if found.error <= error else None

    def within_pulls(self, pulls: int) -> Schedule | None:
        """Return the safest schedule that takes at most these pulls, if there is one."""
        inverse = least_passing(lambda inverse: self.schedule(1 / inverse).pulls <= pulls)
        found = self.schedule(1 / inverse)
        return found if found.pulls <= pulls else None

    def largest_sd(self, error: float) -> float:
        """Return the most noise under which single pulls stray with at most this chance."""
        inverse = least_passing(lambda inverse: self.schedule(0, 1 / inverse).error <= error)
        return 1 / inverse if inverse > 1e-150 else math.inf


def _margins(branches: tuple[tuple[float, int], ...]) -> list[tuple[float, float, int]]:
    """For each branch: how far down and up a reading may be off and still reach its node."""
    runs = [list(run) for _, run in itertools.groupby(branches, key=lambda branch: branch[1])]
    halves = [(right[0][0] - left[-1][0]) / 2 for left, right in itertools.pairwise(runs)]
    beyond = [math.inf, *(max(half, 1e-300) for half in halves), math.inf]
    return [
        (reward - run[0][0] + beyond[place], run[-1][0] - reward + beyond[place + 1], child)
        for place, run in enumerate(runs)
        for reward, child in run
    ]
