"""Bounds on the supremum over the hull, by cutting the centres' bounding box in halves.

One plan that serves a whole box bounds the coefficient there from above, and any centre bounds the
supremum from below. The box with the highest bound is cut next.
"""

import contextlib
import heapq
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats
from argbest.solvers.dec.branch_and_bound import solve
from argbest.solvers.dec.distances import Distances, Hull, Point
from argbest.solvers.dec.losses import Misses
from argbest.solvers.dec.search import Plan, Solution, attained, plan_for, search
from argbest.solvers.games import (
    Mixture,
    normalised,
    rough_game,
    roundings,
    uniform,
)
from argbest.solvers.search.limit import Limit, OutOfReach

_MOST_ENTRIES = 600_000
_BOX_CASES, _CENTER_CASES = 8, 25
_CLOSEST_PAIRS = 6
_NARROWEST = 1e-12  # As a share of the arm's range.


class Separation(NamedTuple):
    """A bound for every centre at once, since the rows inside are within two radii of one another.

    If `q` leaves row i inside, `answers[i]` misses with chance at most `value`.
    """

    value: Fraction
    q: Mixture
    answers: list[Mixture]


def separate(hull: Hull, misses: Misses, radius: Fraction, limit: Limit) -> Separation | None:
    """Choose q to keep apart the rows that share no good arm, unless there are too many pairs."""
    means, good = hull.means, misses.good.astype(np.float64)
    if len(means) * means.size > 2 * _MOST_ENTRIES:
        return None
    first, second = np.nonzero(np.triu(good @ good.T == 0))
    if not len(first):
        return None
    q = roundings(rough_game((means[first] - means[second]) ** 2)[0])[0]
    plans = []
    for distances in _from_each_row(hull, radius):
        limit.check()
        plans.append(plan_for(q, distances, misses))
    return Separation(max(plan.value for plan in plans), q, [plan.p for plan in plans])


def separation_bound(
    q: Mixture, answers: Sequence[Mixture], hull: Hull, misses: Misses, radius: Fraction
) -> Fraction | float:
    """Return the bound that q and one answer per row establish, without a solver."""
    pairs = zip(answers, _from_each_row(hull, radius), strict=True)
    return max(attained(p, q, distances, misses) for p, distances in pairs)


def _from_each_row(hull: Hull, radius: Fraction) -> Iterator[Distances]:
    return (hull.around({row: Fraction(1)}, 2 * radius) for row in range(len(hull.means)))


@dataclass
class Box:
    """Some centres. A direction `empty` may part it from the hull, or it may be cut in two."""

    low: Point
    high: Point
    plan: Plan
    empty: dict[int, Fraction] | None = None
    arm: int = -1
    halves: tuple["Box", ...] = ()


def halves(low: Point, high: Point, arm: int) -> list[tuple[Point, Point]]:
    """Cut a box at the middle of one arm's range."""
    middle = (low[arm] + high[arm]) / 2
    below, above = ([*side[:arm], middle, *side[arm + 1 :]] for side in (high, low))
    return [(low, below), (above, high)]


def parts_from_hull(direction: Mapping[int, Fraction], low: Point, high: Point, hull: Hull) -> bool:
    """Tell whether every row lies further along this direction than the whole box."""
    reach = sum(w * (high[arm] if w > 0 else low[arm]) for arm, w in direction.items())
    return all(
        sum(w * hull.cell(row, arm) for arm, w in direction.items()) > reach
        for row in range(len(hull.means))
    )


class Bisection:
    """After `run`, the supremum lies between `found.lower`, attained at `center`, and `upper`."""

    def __init__(self, hull: Hull, misses: Misses, radius: Fraction, limit: Limit) -> None:
        self._hull, self._misses, self._radius, self._limit = hull, misses, radius, limit
        self._ranges = np.ptp(hull.means, axis=0)
        self._order = itertools.count()
        self._tried: dict[tuple[tuple[int, Fraction], ...], Plan] = {}
        self.center = uniform(len(hull.means))
        self.found = solve(hull.around(self.center, radius), misses, limit.share(0.5))
        self.separation: Separation | None = None
        self.root = self._bound(*hull.box(), [self.found.plan.q])
        self._open = [(-self.root.plan.value, next(self._order), self.root)]
        self._stuck = Fraction(0)

    @property
    def boxed(self) -> Fraction:
        """The upper bound from the boxes alone."""
        return max(self._stuck, self.found.lower, -self._open[0][0] if self._open else Fraction(0))

    @property
    def upper(self) -> Fraction:
        """The better of the two upper bounds."""
        return min(self.boxed, self.separation.value) if self.separation else self.boxed

    def run(self) -> None:
        """Work until the bounds meet or the time is up."""
        with contextlib.suppress(OutOfReach):
            if self.upper > self.found.lower:
                self._limit.check()
                self.separation = separate(self._hull, self._misses, self._radius, self._limit)
            for center in self._likely_centers():
                if self.upper > self.found.lower:
                    self._try(center)
            while self._open and min(self.upper, -self._open[0][0]) > self.found.lower:
                box = self._open[0][2]
                self._cut(box)
                heapq.heappop(self._open)
                for half in box.halves:
                    heapq.heappush(self._open, (-half.plan.value, next(self._order), half))

    def _likely_centers(self) -> Iterator[Mixture]:
        """Yield gamma's hardest mixture, and the midpoints of close rows that share no good arm."""
        means, good = self._hull.means, self._misses.good
        self._limit.check()
        yield self._misses.solve(np.ones(len(means), dtype=np.bool_)).hard
        pairs = []
        for row in range(len(means)):
            self._limit.check()
            rivals = row + np.flatnonzero(~good[row:, good[row]].any(axis=1))
            if len(rivals):
                gaps = np.abs(means[rivals] - means[row]).max(axis=1)
                pairs.append((gaps.min(), row, int(rivals[gaps.argmin()])))
        for _, row, rival in sorted(pairs)[:_CLOSEST_PAIRS]:
            yield {row: Fraction(1, 2), rival: Fraction(1, 2)}

    def _bound(self, low: Point, high: Point, starts: list[Mixture]) -> Box:
        """Make a box, with the best plan that a very short search from these q's finds."""
        distances = self._hull.distances(low, high, self._radius)
        start = min(starts, key=lambda q: self._misses.solve(distances.inside(q)).upper)
        return Box(low, high, self._quick(distances, start, _BOX_CASES).plan)

    def _quick(self, distances: Distances, start: Mixture | None, cases: int) -> Solution:
        limit, enough = self._limit, self.found.lower
        return search(distances, self._misses, cases=cases, limit=limit, enough=enough, start=start)

    def _try(self, center: Mixture, start: Mixture | None = None) -> Plan:
        """Raise the lower bound if this centre can, and return a good plan for it."""
        self._limit.check()
        if (key := tuple(center.items())) not in self._tried:
            distances = self._hull.around(center, self._radius)
            solution = self._quick(distances, start, _CENTER_CASES)
            if solution.proof is None and solution.plan.value > self.found.lower:
                solution = solve(distances, self._misses, self._limit.share(0.25))
            if solution.lower > self.found.lower:
                self.center, self.found = center, solution
            self._tried[key] = solution.plan
        return self._tried[key]

    def _cut(self, box: Box) -> None:
        """Show that the box is empty, or try a centre in it and cut it where that plan fails."""
        self._limit.check()
        low, high = np.array(box.low, float), np.array(box.high, float)
        arms = np.flatnonzero(high - low > _NARROWEST * self._ranges)
        if len(arms) < np.count_nonzero(self._ranges):  # Too narrow for floats: its bound stands.
            self._stuck = max(self._stuck, box.plan.value)
            return
        widths = (high - low)[arms]
        above = (self._hull.means[:, arms] - low[arms]) / widths
        weights, prices = rough_game(np.vstack([above.T, 1 - above.T]))
        if (above.T @ weights).min() < 0 or (above.T @ weights).max() > 1:
            slopes = (prices[len(arms) :] - prices[: len(arms)]) / widths
            direction = {int(a): Fraction(s) for a, s in zip(arms, slopes, strict=True) if s}
            if parts_from_hull(direction, box.low, box.high, self._hull):
                box.empty = direction
                return
        center = self._simplest(weights, box)
        q, threats = self._widest_margin(center, self._try(center, box.plan.q))
        box.arm = self._worst_arm(box, center, q, threats, high - low)
        sides = halves(box.low, box.high, box.arm)
        box.halves = tuple(self._bound(*half, [box.plan.q, q]) for half in sides)

    def _simplest(self, weights: Floats, box: Box) -> Mixture:
        """Prefer small fractions that stay in the box: a supremum may be at one such point only."""
        center = normalised({i: Fraction(w).limit_denominator(32) for i, w in enumerate(weights)})
        sides = zip(box.low, self._hull.point(center), box.high, strict=True)
        if center and all(low <= mean <= high for low, mean, high in sides):
            return center
        return roundings(weights)[1]

    def _widest_margin(self, center: Mixture, plan: Plan) -> tuple[Mixture, list[int]]:
        """Return the q that best excludes the rows that a plan's p fails, and those rows."""
        hits = self._misses.good[:, list(plan.p)] @ list(map(float, plan.p.values()))
        threats = np.flatnonzero(1 - hits > float(plan.value) + 1e-9).tolist()
        if not threats:
            return plan.q, []
        distances = self._hull.around(center, self._radius)
        possible, q = distances.exclude(threats, self._limit)
        return q if possible else plan.q, threats

    def _worst_arm(
        self, box: Box, center: Mixture, q: Mixture, threats: list[int], widths: Floats
    ) -> int:
        """Return the arm whose range does most to let these rows back inside."""
        near = self._hull.around(center, self._radius)
        far = self._hull.distances(box.low, box.high, self._radius)
        back = [row for row in np.flatnonzero(far.inside(q)) if row in threats]
        lost, spoiled = (near.rough[back] - far.rough[back]).sum(axis=0), np.zeros(len(widths))
        spoiled[list(q)] = lost[list(q)] * list(map(float, q.values()))
        return int(spoiled.argmax() if spoiled.max() > 0 else widths.argmax())
