"""A budget, in trials or in the unit of the costs.

With costs, 20 and "$20" are money, and "500 trials" is a count. No trial is begun if its arm's
dearest cell could pass the budget.
"""

import math
import re
from typing import Any, NamedTuple

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import to_count, to_float

MAX_TRIALS = 10**9
ROUNDING = 1 + 1e-12
"""A sum of costs may pass a budget by this factor, so that ten trials at 0.1 fit within 1."""

_TRIALS = re.compile(r"(.*?)\s*(trial|pull)s?", re.IGNORECASE)
_SIGNS = "$\N{EURO SIGN}\N{POUND SIGN}\N{YEN SIGN} "


class Budget(NamedTuple):
    """One of the two is None."""

    trials: int | None
    cost: float | None


def to_budget(given: Any, problem: Problem) -> Budget:
    """Read a budget: in money if the problem has costs, unless it says "N trials"."""
    if isinstance(given, str):
        if in_trials := _TRIALS.fullmatch(given.strip()):
            return Budget(_to_trials(in_trials[1]), None)
        if problem.costs is None and given.strip(_SIGNS) != given.strip():
            raise InputError("A budget in money needs the trials' costs. Give `cost=`.", "budget")
        given = given.strip(_SIGNS)
    if problem.costs is None:
        return Budget(_to_trials(given), None)
    if (cost := to_float(given, "The budget", option="budget")) <= 0:
        raise InputError(f"The budget must be above 0, not {cost:g}.", "budget")
    return Budget(None, cost)


def to_cost(given: Any) -> float:
    """Read what one trial cost."""
    if (cost := to_float(given, "A trial's cost", option="cost")) < 0:
        raise InputError(f"A trial's cost must be 0 or more, not {cost:g}.", "cost")
    return cost


def to_money(given: Any, problem: Problem) -> float:
    """Read the budget of `find` or `simulate`, which cap their pulls by another argument."""
    if given is None:
        return math.inf
    if (cost := to_budget(given, problem).cost) is None:
        raise InputError(
            "Here a budget is in money, and needs the trials' costs: give `cost=`. To cap the "
            "trials, give `max_pulls=`.",
            "budget",
        )
    return cost


def _to_trials(given: Any) -> int:
    return to_count(given, "The budget", most=MAX_TRIALS, option="budget")
