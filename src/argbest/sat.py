"""Brukhim et al.'s SAT classes, and the reduction from any learner to a SAT decider."""

from dataclasses import dataclass

from argbest.core.problem import Problem
from argbest.exact import to_count
from argbest.learners.custom import Factory
from argbest.papers.gallery.dimacs import read_dimacs
from argbest.papers.gallery.formulas import Formula, require_formula
from argbest.papers.gallery.sat import STAR, Arm, Member, NoisySatClass, SatClass
from argbest.results import Result, counted
from argbest.workflows.find import find

__all__ = [
    "STAR",
    "Arm",
    "Decision",
    "Formula",
    "Member",
    "NoisySatClass",
    "SatClass",
    "decide",
    "read_dimacs",
]


@dataclass(frozen=True)
class Decision(Result):
    """Whether a formula can be satisfied, as a learner's queries showed.

    Attributes:
        satisfiable: A yes is always right. A no is as sure as the learner.
        assignment: With a yes, the truth values in order.
        queries: How many the learner made.
    """

    satisfiable: bool
    assignment: list[bool] | None
    queries: int

    def __str__(self) -> str:
        found = "a satisfying assignment" if self.satisfiable else "no satisfying assignment"
        return f"The learner met {found} in {counted(self.queries, 'pull')}."


def decide(
    formula: Formula,
    *,
    learner: str | Factory | None = None,
    max_pulls: int = 10_000,
    seed: int = 0,
) -> Decision:
    """Decide satisfiability by watching a learner search for a prize that is not there.

    The learner faces f(formula), which needs no solver to evaluate. If it finds the best arm of
    every member within `max_pulls` queries three times in four, then it queries a satisfying
    assignment, where there is one, at least half of the time (Theorem 9).

    Args:
        formula: The formula to decide.
        learner: A learner's name or your own; by default the class's.
        max_pulls: The learner is cut off here.
        seed: Of the learner's draws.

    Examples:
        >>> decide(Formula([[1, 2], [-1]])).satisfiable
        True
    """
    require_formula(formula)
    max_pulls = to_count(max_pulls, "The cap on pulls", least=0)
    variables = max(formula.variables, (4 * (max_pulls + 1)).bit_length())
    padded = Formula(formula.clauses, variables=variables)
    source = SatClass(variables)
    problem = Problem(source, eps="1/10", delta="1/4", noise="none")
    verdict = find(problem, source.member(padded), learner=learner, max_pulls=max_pulls, seed=seed)
    for queries, ((kind, number), _) in enumerate(verdict.history, 1):
        if kind == "assignment" and padded.satisfied_by(number):
            digits = f"{number:0{variables}b}"[: formula.variables]
            return Decision(True, [digit == "1" for digit in digits], queries)
    return Decision(False, None, verdict.pulls)
