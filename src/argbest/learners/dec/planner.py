"""The coefficient's p and q at each of the oracle's estimates, with few solves."""

import functools
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from argbest.core.arms import Bools, Floats
from argbest.core.table import Table
from argbest.learners.decisions import decided
from argbest.solvers.dec.distances import Hull
from argbest.solvers.dec.losses import Misses
from argbest.solvers.dec.search import Plan, search

_CASES = 40  # A count, and no clock, so that a seed fixes the run.
_REMEMBERED = 8

Listed = tuple[list[int], list[float]]


def as_lists(mixture: Mapping[int, Fraction]) -> Listed:
    """Return a mixture's arms and their weights."""
    return list(map(int, mixture)), list(map(float, mixture.values()))


class Probe:
    """A solved plan in floats, to draw arms from its q and to try it at other centres."""

    def __init__(self, value: float, p: Listed, q: Listed, means: Floats, good: Bools) -> None:
        self.value, self.arms, self.weights = value, np.array(q[0]), np.array(q[1])
        self._means = means[:, self.arms]
        self._misses = 1 - good[:, p[0]] @ p[1]

    def draw(self, rng: np.random.Generator, count: int) -> list[int]:
        """Draw arms from q."""
        if len(self.arms) == 1:
            return self.arms.tolist() * count
        places = np.searchsorted(self.weights.cumsum()[:-1], rng.random(count), side="right")
        return self.arms[places].tolist()

    def distance(self, first: Floats, second: Floats) -> float:
        """Return the mean squared difference under q."""
        return float((first - second)[self.arms] ** 2 @ self.weights)

    def inside(self, center: Floats, radius: float) -> Bools:
        """Mark the rows within the radius of a centre."""
        return (self._means - center[self.arms]) ** 2 @ self.weights <= radius**2

    def serves(self, center: Floats, radius: float, value: float) -> bool:
        """Tell whether p misses with chance at most `value` in every row inside."""
        return not np.count_nonzero(self.inside(center, radius) & (self._misses > value + 1e-9))


class Planner:
    """Reuses a plan while it does as well as the worst solve so far, which is at most dec.

    That level is forgotten in rounds 1, 2, 4, 8 and so on, so that plans keep up as the estimates
    improve.
    """

    def __init__(self, means: Floats, misses: Misses, radius: float) -> None:
        self._hull, self._misses, self._radius = Hull(Table(means)), misses, radius
        self._solved = functools.lru_cache(256)(self._solve)
        self.begin()

    def begin(self) -> None:
        """Start a run. Only solves at the very same centre carry over, so they change nothing."""
        self._probes: list[Probe] = []
        self._level, self._round, self.solves = 0.0, 0, 0

    def probe(self, center: Floats) -> Probe:
        """Return the plan for the next round."""
        self._round += 1
        if self._round.bit_count() == 1:
            self._level = 0.0
        for probe in self._probes:
            if probe.serves(center, self._radius, self._level):
                return probe
        value, p, q = decided("plan", center, lambda: self._solved(center.tobytes()))
        probe = Probe(value, p, q, self._hull.means, self._misses.good)
        self.solves += 1
        self._level = max(self._level, probe.value)
        self._probes = [probe, *self._probes[: _REMEMBERED - 1]]
        return probe

    def _solve(self, center: bytes) -> tuple[float, Listed, Listed]:
        plan = quick_plan(self._hull, self._misses, np.frombuffer(center), self._radius)
        return float(plan.value), as_lists(plan.p), as_lists(plan.q)


def quick_plan(hull: Hull, misses: Misses, center: Floats, radius: float) -> Plan:
    """Return the best plan that a short search finds. Any plan is safe; a better one is cheaper."""
    point = [Fraction(mean) for mean in center.tolist()]
    return search(hull.distances(point, point, Fraction(radius)), misses, cases=_CASES).plan
