"""The result at one centre, with its certificate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.results import counted, figure, heaviest, paragraph
from argbest.solvers.covering import Mixture
from argbest.solvers.dec.distances import Distances, Hull
from argbest.solvers.dec.games import is_mixture
from argbest.solvers.dec.losses import Losses, Misses
from argbest.solvers.dec.search import Solution, Step, attained, proved
from argbest.solvers.result import OUT_OF_TIME, Measure, Side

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
        """Confirm `upper`, and `lower` if there is a proof, exactly and without a solver.

        Args:
            problem: The problem that it was computed for.
        """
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


def named(mixture: Mixture, names: Sequence[Any]) -> Weights:
    """Replace indices by names."""
    return {names[index]: weight for index, weight in mixture.items()}


def indexed(weights: Mapping[Any, Fraction], names: Sequence[Any]) -> Mixture:
    """Replace names by indices, and any unknown name by -1, which no mixture may hold."""
    places = {name: place for place, name in enumerate(names)}
    return {places.get(name, -1): weight for name, weight in weights.items()}
