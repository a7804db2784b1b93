"""The default learner for a table when trials are exact."""

from fractions import Fraction
from typing import Any

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number, to_count
from argbest.learners.exact.solving import appraise, given_trees, solve, to_spend
from argbest.learners.exact.walk import Walk
from argbest.learners.protocol import Prepared, Recipe
from argbest.results import counted, percent
from argbest.solvers.search.version_space import Space, require_table
from argbest.solvers.trees import Strategy

_NEVER_SPENT = Fraction(1, 20)
"""People who run exact trials expect a sure answer, so the default delta buys no gamble."""


def prepare(
    problem: Problem,
    *,
    spend: Number | None = None,
    file: str | None = None,
    trees: Any = None,
    floor: Number = 0,
) -> Prepared:
    """Follow the shallowest tree found, or a mixture of shallower ones that errs within `spend`.

    `spend` is delta if that is above 0.05, and else 0. Trees given as `trees` or in a `file` are
    confirmed on the table and not solved for; `floor` is what is known of the least depth.
    """
    table, space = require_table(problem, "The learner decision-tree"), Space(problem)
    if trees is None and file is None:
        usual = problem.exact_delta if problem.exact_delta > _NEVER_SPENT else 0
        mixture, floor = next(solve(space, to_spend(usual if spend is None else spend, problem)))
    else:
        mixture = given_trees(space, trees, file)
    strategy, error = Strategy(mixture, table), appraise(space, mixture)[0]
    if error > problem.exact_delta:
        raise InputError(
            f"In some scenario these trees are wrong with chance {float(error):g}, which is above "
            f"delta ({problem.delta:g}). Use the table, eps and delta that they were made for."
        )
    floor = to_count(floor, "floor", least=0)
    return Prepared(
        Walk(problem, mixture),
        "proven",
        budget=strategy.pulls,
        settings={**strategy.to_dict(), "floor": floor},
        notes=_notes(strategy.pulls, floor, error),
    )


def _notes(pulls: int, floor: int, error: Fraction) -> tuple[str, ...]:
    notes = []
    if error:
        notes.append(
            f"To save trials, this method draws its tree at random and is wrong up to "
            f"{percent(float(error))} of the time. For a sure answer, use `delta=0`."
        )
    if 0 < floor < pulls:
        notes.append(
            f"The tree takes at most {counted(pulls, 'trial')}, and a longer search might find one "
            f"with as few as {floor}. See: `query_complexity(problem)`."
        )
    return tuple(notes)


RECIPE = Recipe(
    "The shallowest decision tree, for exact trials",
    prepare,
    ("table",),
    ("none",),
    any_sampling=True,
)
