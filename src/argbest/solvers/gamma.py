"""The maximin volume gamma."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.arms import Bools
from argbest.core.implicit import ImplicitClass
from argbest.core.problem import Problem, require_problem
from argbest.core.question import Question
from argbest.core.questions.sets import listing
from argbest.core.table import Table
from argbest.errors import InputError
from argbest.results import heaviest, paragraph
from argbest.solvers.covering import coverage, solve_cover
from argbest.solvers.games import indexed, is_mixture, named
from argbest.solvers.result import Measure, Side

_MOST_ANSWERS = 5000
_MOST_WORK = 10**9


@dataclass(frozen=True)
class Volume(Measure):
    """gamma, with both sides of its game.

    Attributes:
        arms: An arm drawn from these is good with chance at least `lower` in every scenario.
        scenarios: In a scenario drawn from these, no arm is good with chance above `upper`.
        reason: The argument in words, for a class that is not a table.
    """

    arms: dict[Any, Fraction]
    scenarios: dict[Any, Fraction]
    reason: str = ""

    @property
    def certificate(self) -> dict[str, Any]:
        if self.reason:
            return {"reason": self.reason}
        return {"arms": self.arms, "scenarios": self.scenarios}

    @property
    def checkable(self) -> Side:
        return None if self.reason else "both bounds"

    def check(self, problem: Problem) -> bool:
        if not self.checkable:
            return super().check(problem)
        table, good = problem.table, problem.good
        arms, rows = indexed(self.arms, table.arms), indexed(self.scenarios, table.scenarios)
        if not (is_mixture(arms, len(table.arms)) and is_mixture(rows, len(good))):
            return False
        return coverage(good, arms)[0] >= self.lower and coverage(good.T, rows)[1] <= self.upper

    def __str__(self) -> str:
        if self.reason:
            return f"{self.headline()}\n\n{paragraph(self.reason)}"
        return "\n\n".join(
            [
                self.headline(),
                "An arm drawn like this is good at least that often in every scenario:",
                heaviest("arm", self.arms),
                "No arm is good more often in a scenario drawn like this:",
                heaviest("scenario", self.scenarios),
            ]
        )


def maximin_volume(problem: Problem) -> Volume:
    """Return the best worst-case chance that one random arm is good.

    This is gamma in Hanneke & Wang, equation 1. For a table the result holds both sides of the
    linear program, so `Volume.check` can confirm it without a solver. It is gamma of the rows
    themselves, whatever else the problem assumes.

    Args:
        problem: Its class, eps and direction are used; its noise and delta are not.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> print(maximin_volume(problem).exact)
        1/3
    """
    require_problem(problem)
    source = problem.source
    if not problem.question.selects_one:
        return _answers_volume(problem, problem.question)
    if problem.factors is not None and not problem.is_listed:
        raise InputError("gamma needs a list of arms, and this space has none.")
    if problem.has_table:
        return table_volume(problem.table, problem.good)
    if isinstance(source, ImplicitClass):
        lower = source.coverage(problem.exact_eps)
        reason = source.explain(problem.exact_eps) or "Its sampler covers every truth this often."
        most = getattr(source, "gamma_upper_bound", lambda eps: 1)(problem.exact_eps)
        return Volume("gamma", lower, lower if source.coverage_is_gamma else most, {}, {}, reason)
    bounds = problem.noise.bounds
    if bounds is not None and problem.eps >= bounds[1] - bounds[0]:
        return Volume("gamma", 1, 1, {}, {}, "eps spans the rewards' range, so every arm is good.")
    share = Fraction(1, len(problem.arms))
    reason = "A uniform draw hits the best arm this often."
    if (upper := problem.assumption.gamma_upper_bound(problem, share)) == share:
        reason = "Any one arm may be the only good one, so no draw beats a uniform one."
    return Volume("gamma", share, upper, {}, {}, reason)


def can_list_answers(problem: Problem) -> bool:
    """Return whether gamma can be computed for the problem's question."""
    if problem.question.selects_one:
        return problem.is_listed or problem.factors is None
    if not problem.has_table:
        return False
    count = problem.question.answers(len(problem.arms))[0]
    return count <= _MOST_ANSWERS and count * problem.table.means.size <= _MOST_WORK


def _answers_volume(problem: Problem, question: Question) -> Volume:
    """Return the best chance that an answer drawn at random is right, whatever the row."""
    if not can_list_answers(problem):
        raise InputError(
            f"For {question.flag}, gamma needs a table, and at most {_MOST_ANSWERS:,} answers."
        )
    problem.table.require_complete()
    masks, good = listing(problem, question, question.answers(len(problem.arms))[1])
    cover, names = solve_cover(good), np.array([str(arm) for arm in problem.arms])
    answers = {" + ".join(names[masks[at]]) or "none": w for at, w in cover.columns.items()}
    scenarios = named(cover.rows, problem.table.scenarios)
    return Volume("gamma", cover.lower, cover.upper, answers, scenarios)


def table_volume(table: Table, good: Bools) -> Volume:
    """Return gamma for a table whose good cells are marked."""
    table.require_complete()
    cover = solve_cover(good)
    arms, scenarios = named(cover.columns, table.arms), named(cover.rows, table.scenarios)
    return Volume("gamma", cover.lower, cover.upper, arms, scenarios)
