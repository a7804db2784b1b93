"""The results at one centre and over all centres, with their certificates."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.results import counted, figure, heaviest, paragraph
from argbest.solvers.dec.bisection import Bisection, Box, halves, parts_from_hull, separation_bound
from argbest.solvers.dec.distances import Distances, Hull
from argbest.solvers.dec.losses import Losses, Misses
from argbest.solvers.dec.search import Solution, Step, attained, proved
from argbest.solvers.games import Mixture, indexed, is_mixture, named
from argbest.solvers.result import OUT_OF_TIME, Measure, Side
from argbest.solvers.search.limit import Limit

Weights = dict[Any, Fraction]
"""A distribution over arms or scenarios, by name."""

UNPROVED = (
    "The lower bound rests on a search in floating point. Its proof would be too long to list, so "
    "`check(problem)` confirms the upper bound alone."
)


@dataclass(frozen=True)
class Dec(Measure):
    """The coefficient at `center`, a mixture of the scenarios.

    Attributes:
        radius: How near the centre a scenario must be to count.
        center: The weights of the scenarios.
        p: An answer drawn from it loses at most `upper` in each scenario `inside`.
        q: The distribution of arms to explore with.
        inside: The scenarios that `q` leaves within the radius.
        proof: Shows that nothing beats `lower`. It is None where the table was too hard for one,
            and `lower` then rests on the compiled search.
    """

    radius: Fraction
    center: Weights
    p: Weights
    q: Weights
    inside: list[Any]
    proof: list[dict[str, Any]] | None

    @classmethod
    def from_solution(
        cls,
        name: str,
        table: Table,
        radius: Fraction,
        center: Mixture,
        distances: Distances,
        solution: Solution,
    ) -> Self:
        """Put a solution in the user's names."""
        lower, plan, steps = solution
        scenarios = table.scenarios
        proof = [
            {"kind": "conflict" if conflict else "hard", "scenarios": named(rows, scenarios)}
            for conflict, rows in steps or ()
        ]
        return cls(
            name,
            lower,
            plan.value,
            radius,
            named(center, scenarios),
            named(plan.p, table.arms),
            named(plan.q, table.arms),
            [scenarios[row] for row in np.flatnonzero(distances.inside(plan.q))],
            None if steps is None and lower else proof,
        )

    @property
    def certificate(self) -> dict[str, Any]:
        keys = ("radius", "center", "p", "q", "inside", "proof")
        return {key: getattr(self, key) for key in keys}

    @property
    def checkable(self) -> Side:
        return "the upper bound" if self.proof is None else "both bounds"

    def check(self, problem: Problem) -> bool:
        table = problem.table
        center = indexed(self.center, table.scenarios)
        if not is_mixture(center, len(table.scenarios)):
            return False
        near, far, losses = self._setting(problem, center)
        p, q = indexed(self.p, table.arms), indexed(self.q, table.arms)
        steps = [
            Step(step["kind"] == "conflict", indexed(step["scenarios"], table.scenarios))
            for step in self.proof or ()
        ]
        lower_bound = self.upper if self.proof is None else proved(steps, far, losses)
        if not (attained(p, q, near, losses) <= self.upper and lower_bound >= self.lower):
            return False
        return self.inside == [table.scenarios[row] for row in np.flatnonzero(near.inside(q))]

    def __str__(self) -> str:
        left = counted(len(self.inside), "scenario")
        parts = [
            self.headline(),
            f"Exploring with this q leaves {left} within {float(self.radius):g} of the center:",
            heaviest("arm", self.q),
        ]
        if self.inside:
            parts += [f"In each, {self._loss()} at most {figure(self.upper)}:"]
            parts += [heaviest("arm", self.p)]
        if self.proof is None:
            parts += [paragraph(UNPROVED)]
        if self.value is None:
            parts += [OUT_OF_TIME]
        return "\n\n".join(parts)

    def _loss(self) -> str:
        return "an arm drawn from this p misses the good arms with chance"

    def _setting(self, problem: Problem, center: Mixture) -> tuple[Distances, Distances, Losses]:
        """Return bounds on the distances from below and from above, and the losses."""
        distances = Hull(problem.table).around(center, self.radius)
        return distances, distances, Misses(problem.good)


@dataclass(frozen=True)
class DecSupremum(Measure):
    """The coefficient's supremum over all mixtures of the scenarios.

    Attributes:
        worst: The coefficient at the hardest centre found, which gives `lower`.
        boxes: What gives `upper`, if there is no `separation`.
        separation: What gives `upper`, if there is one. docs/proofs/dec.md says how to read both.
    """

    worst: Dec
    boxes: list[dict[str, Any]]
    separation: dict[str, Any] | None

    @property
    def certificate(self) -> dict[str, Any]:
        return self.worst.certificate | {"boxes": self.boxes, "separation": self.separation}

    @property
    def checkable(self) -> Side:
        return self.worst.checkable

    def check(self, problem: Problem) -> bool:
        table, hull, misses = problem.table, Hull(problem.table), Misses(problem.good)
        if self.separation is None:
            bound = self._boxed(table, hull, misses)
        else:
            given = self.separation["p"]
            answers = [indexed(given.get(name, {}), table.arms) for name in table.scenarios]
            q = indexed(self.separation["q"], table.arms)
            bound = separation_bound(q, answers, hull, misses, self.worst.radius)
        return bound <= self.upper and self.lower <= self.worst.lower and self.worst.check(problem)

    def __str__(self) -> str:
        boxes = sum("cut" not in box for box in self.boxes)
        reason = (
            "one q keeps the scenarios apart"
            if self.separation
            else f"every center is served by a p and q, in {counted(boxes, 'region')}"
        )
        advice = " A longer `time_limit=` may narrow this." if self.value is None else ""
        summary = (
            f"This is the supremum over all centers, at radius {float(self.worst.radius):g}. "
            f"The upper bound holds because {reason}.{advice} The hardest center found:"
        )
        parts = [self.headline(), paragraph(summary), heaviest("scenario", self.worst.center)]
        if self.worst.proof is None:
            parts += [paragraph(UNPROVED)]
        return "\n\n".join(parts)

    def _boxed(self, table: Table, hull: Hull, misses: Misses) -> Fraction | float:
        waiting = [hull.box()]
        bound: Fraction | float = Fraction(0)
        for box in self.boxes:
            if not waiting:
                return math.inf
            low, high = waiting.pop()
            if "cut" in box and box["cut"] in table.arms:
                waiting += halves(low, high, table.arms.index(box["cut"]))[::-1]
            elif "empty" in box:
                direction = indexed(box["empty"], table.arms)
                if -1 in direction or not parts_from_hull(direction, low, high, hull):
                    return math.inf
            else:
                p, q = (indexed(box.get(key, {}), table.arms) for key in "pq")
                distances = hull.distances(low, high, self.worst.radius)
                bound = max(bound, attained(p, q, distances, misses))
        return math.inf if waiting else bound


def supremum(problem: Problem, radius: Fraction, limit: Limit) -> DecSupremum:
    """Bound the supremum as tightly as time allows."""
    table, hull = problem.table, Hull(problem.table)
    work = Bisection(hull, Misses(problem.good), radius, limit)
    work.run()
    distances = hull.around(work.center, radius)
    worst = Dec.from_solution("dec", table, radius, work.center, distances, work.found)
    boxes, separation = [], None
    if work.separation is not None and work.separation.value == work.upper:
        answers = [named(p, table.arms) for p in work.separation.answers]
        separation = {
            "q": named(work.separation.q, table.arms),
            "p": dict(zip(table.scenarios, answers, strict=True)),
        }
    else:
        boxes = _listed(work.root, work.upper, table)
    return DecSupremum("dec", worst.lower, work.upper, worst, boxes, separation)


def _listed(root: Box, upper: Fraction, table: Table) -> list[dict[str, Any]]:
    """List the boxes depth first, leaving out the cuts that the bound does not need."""
    boxes: list[dict[str, Any]] = []
    waiting = [root]
    while waiting:
        box = waiting.pop()
        if box.plan.value <= upper:
            boxes.append({"p": named(box.plan.p, table.arms), "q": named(box.plan.q, table.arms)})
        elif box.empty is not None:
            boxes.append({"empty": named(box.empty, table.arms)})
        else:
            boxes.append({"cut": table.arms[box.arm]})
            waiting += box.halves[::-1]
    return boxes
