"""The result for the supremum over the hull, with its certificate."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.results import counted, heaviest, paragraph
from argbest.solvers.dec.bisection import Bisection, Box, halves, parts_from_hull, separation_bound
from argbest.solvers.dec.center import UNPROVED, Dec, indexed, named
from argbest.solvers.dec.distances import Hull
from argbest.solvers.dec.losses import Misses
from argbest.solvers.dec.search import attained
from argbest.solvers.result import Measure, Side
from argbest.solvers.search.limit import Limit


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
        """Confirm `upper` for every centre, and `worst` as `Dec.check` does, without a solver.

        Args:
            problem: The problem that it was computed for.
        """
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
