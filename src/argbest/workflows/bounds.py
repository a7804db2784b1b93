"""The lower and upper bounds that a plan lists."""

import contextlib

from argbest.core.arms import Ints
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.learners import registry
from argbest.learners.protocol import Prepared
from argbest.solvers.change_of_measure import question_lower_bound
from argbest.solvers.lower_bounds import Bound, crowd_lower_bound, fano_lower_bound

_MOST_ROWS = 50  # That get a bound for a question about sets. The others count as 0.
_THEOREMS = {
    "algorithm-1": "Hanneke & Wang, Theorem 2",
    "algorithm-1-lean": "Theorem 2, cheaper form",
    "algorithm-2": "Hanneke & Wang, Theorem 9",
    "winnow": "Theorem 2, in phases",
}


def expected_lower_bounds(problem: Problem, rows: Ints) -> list[Bound]:
    """Return the lower bounds on the expected pulls, on average over these rows, largest first."""
    noise = problem.noise
    if problem.blocks is not None or noise.basis == "replicates" or not len(rows):
        return []
    if problem.median or problem.relative_eps:  # The bounds are for means and a fixed eps.
        return []
    if (pulls := _lower_bound(problem, rows)) is None:
        return []
    lower = {"change of measure": pulls}
    if problem.assumption.basis == "rows":
        lower["Fano and capacity"] = fano_lower_bound(problem, rows)
        lower["a crowd of like scenarios"] = crowd_lower_bound(problem, rows)
    gaussian = f"gaussian:{noise.spread or 1:g}"
    laws = {
        "bounded": "rewards at their bounds",
        "variance": gaussian,
        "gaussian-unknown": gaussian,
    }
    wording = laws.get(noise.kind, str(noise))
    ranked = sorted(lower, key=lower.__getitem__, reverse=True)
    return [Bound(name, "lower", "expected pulls", None, lower[name], wording) for name in ranked]


def _lower_bound(problem: Problem, rows: Ints) -> float | None:
    if (question := problem.question).rule is None:
        return None
    if question.selects_one:
        return problem.assumption.floor(problem, rows)
    if problem.means_premise:
        return None
    lower = [question_lower_bound(problem, question, row) for row in rows[:_MOST_ROWS]]
    return sum(bound or 0.0 for bound in lower) / len(rows) or None


def upper_bounds(problem: Problem, chosen: Prepared | None) -> list[Bound]:
    """Return the hard caps of the chosen learner and of the papers' own, where they are proven."""
    learners = [] if chosen is None or chosen.name in _THEOREMS else [chosen]
    for name in _THEOREMS:
        if name != "algorithm-2" or problem.noise.shape == "heavy":
            with contextlib.suppress(InputError):  # It does not serve this problem.
                learners.append(registry.build(name, problem))
    return [
        Bound(
            _THEOREMS.get(each.name, "its own cap"),
            "upper",
            "worst-case pulls",
            each.name,
            each.budget,
            str(problem.noise),
        )
        for each in learners
        if each.guarantee == "proven" and each.budget is not None
    ]
