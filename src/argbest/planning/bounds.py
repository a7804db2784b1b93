"""The floors and ceilings that a plan lists."""

import numpy as np

from argbest.classes.arms import Ints
from argbest.errors import InputError
from argbest.learners import registry
from argbest.learners.protocol import Prepared
from argbest.measures import change_of_measure
from argbest.measures.floors import Bound
from argbest.problem import Problem

_CEILINGS = {
    "algorithm-1": "Hanneke & Wang, Theorem 2",
    "algorithm-1-lean": "Theorem 2, cheaper form",
    "algorithm-2": "Hanneke & Wang, Theorem 9",
    "winnow": "Theorem 2, in phases",
}


def expected_floor(problem: Problem, rows: Ints) -> Bound | None:
    """Return the mean over these rows of the change-of-measure floor, where one is known."""
    if problem.kind != "table" or problem.noise.kind not in change_of_measure.NOISES:
        return None
    pulls = float(np.mean([change_of_measure.scenario_floor(problem, row) for row in rows]))
    noise = {"bounded": "rewards at their bounds", "variance": f"gaussian:{problem.noise.spread:g}"}
    wording = noise.get(problem.noise.kind, str(problem.noise))
    return Bound("change of measure", "lower", "expected pulls", None, pulls, wording)


def ceilings(problem: Problem, chosen: Prepared | None) -> list[Bound]:
    """Return the hard caps of the chosen learner and of the papers' own, where they are proven."""
    learners = [] if chosen is None or chosen.name in _CEILINGS else [chosen]
    for name in _CEILINGS:
        if name != "algorithm-2" or problem.noise.kind == "variance":
            try:
                learners.append(registry.build(name, problem))
            except InputError:  # It does not serve this problem.
                continue
    return [
        Bound(
            _CEILINGS.get(each.name, "its own cap"),
            "upper",
            "worst-case pulls",
            each.name,
            each.budget,
            str(problem.noise),
        )
        for each in learners
        if each.guarantee == "proven" and each.budget is not None
    ]
