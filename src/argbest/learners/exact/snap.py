"""Brukhim et al.'s Theorem 16: snap noisy rewards onto a noise-free tree."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number
from argbest.learners.exact.solving import appraise, given_trees, solve, to_spend
from argbest.learners.exact.walk import Walk
from argbest.learners.protocol import Prepared, Recipe
from argbest.solvers.search.version_space import Space, require_table
from argbest.solvers.snapping import Schedule, Snapping, least_passing, tail
from argbest.solvers.trees import Mixture, Strategy, depth

_NOISES = ("bounded", "gaussian", "variance")
_MISFIT_SHARE = 1e-6  # Of the chance of error: what false alarms of a misfit may take.
_MOST_PULLS = 2**52


class Offer(NamedTuple):
    """Snapping with single pulls: its mean pulls over the rows, and the settings that build it."""

    expected: float
    settings: Mapping[str, Any]


def prepare(
    problem: Problem, *, spend: Number = 0, file: str | None = None, trees: Any = None
) -> Prepared:
    """Follow noise-free trees that err within `spend`, and leave the rest of delta to the noise.

    Below the noise threshold each node takes one pull. Above it, nodes repeat their pulls.
    """
    table, space = require_table(problem, "The learner snap"), Space(problem)
    if trees is None and file is None:
        candidates = (mixture for mixture, _ in solve(space, to_spend(spend, problem)))
    else:
        candidates = (mixture for mixture in [given_trees(space, trees, file)])
    mixture, plans, spare = _cheapest(problem, space, candidates)
    longest = 1 + max(depth(tree) for _, tree in mixture)
    errors = least_passing(lambda z: 2 * longest * tail(problem.noise, z) <= _MISFIT_SHARE * spare)
    window = errors * problem.scale.length(problem.noise.spread or 0.0)
    repeats = [count for plan in plans for count in plan.repeats]
    return Prepared(
        Walk(problem, mixture, repeats, window),
        "proven",
        budget=max(plan.pulls for plan in plans),
        settings=Strategy(mixture, table).to_dict(),
    )


def offer(problem: Problem) -> Offer | None:
    """Return what `snap` costs if the noise is so low that it repeats no pull, and else None.

    Where the noise is plainly too high, this only sorts a few rows of the table.
    """
    usable = (
        problem.assumption.basis == "rows"
        and problem.noise.family in _NOISES
        and not problem.tolerance
    )
    if not (usable and _has_clear_arm(problem)):
        return None
    space, spare = Space(problem), problem.delta * (1 - _MISFIT_SHARE)
    for mixture, _ in solve(space, to_spend(0, problem)):
        if Snapping(mixture[0][1], problem.noise).schedule(0).error <= spare:
            return Offer(appraise(space, mixture)[1], Strategy(mixture, space.table).to_dict())
    return None


def _has_clear_arm(problem: Problem) -> bool:
    """Tell whether some arm has rewards that differ, and that one pull can all tell apart."""
    errors = least_passing(lambda z: tail(problem.noise, z) <= problem.delta)
    needed, means = 2 * errors * (problem.noise.spread or 0.0), problem.table.means
    arms = np.arange(means.shape[1])
    for rows in (8, 64, len(means)):
        part = np.sort(means[:rows, arms], axis=0)
        steps = np.diff(part, axis=0)
        steps[steps <= 1e-14 * np.abs(part[1:])] = 0.0
        clear = ~((steps > 0) & (steps < needed)).any(axis=0)
        arms, varies = arms[clear], steps[:, clear].any()
    return bool(varies)


def _cheapest(
    problem: Problem, space: Space, candidates: Iterator[Mixture]
) -> tuple[Mixture, list[Schedule], float]:
    """Return the trees of least cost, their schedules, and the chance of error left to noise."""
    options = []
    for mixture in candidates:
        error = appraise(space, mixture)[0]
        if error >= problem.exact_delta:
            raise InputError(
                f"Even without noise these trees are wrong with chance {float(error):g}, which "
                f"leaves nothing of delta ({problem.delta:g}). Use a smaller spend."
            )
        spare = float((problem.exact_delta - error) / (1 - error))
        found = [
            Snapping(tree, problem.noise).within_error(spare * (1 - _MISFIT_SHARE))
            for _, tree in mixture
        ]
        plans = [plan for plan in found if plan is not None and plan.pulls <= _MOST_PULLS]
        if len(plans) == len(mixture):
            options.append((mixture, plans, spare))
            if all(max(plan.repeats) <= 1 for plan in plans):
                break
    if not options:
        raise InputError(
            "The table's rewards lie too close together to snap onto under this noise. "
            "Use the default learner."
        )
    return min(options, key=lambda option: max(plan.pulls for plan in option[1]))


RECIPE = Recipe(
    "Snap low noise onto a noise-free tree (Brukhim et al., Theorem 16)",
    prepare,
    ("table",),
    _NOISES,
    any_sampling=True,
)
