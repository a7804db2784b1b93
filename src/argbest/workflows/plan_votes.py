"""The simulation and the lower bound behind the plan of a pairwise search."""

from typing import Any

import numpy as np

from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.core.votes import Votes, WinMatrix
from argbest.engine.votes import VoteWorld
from argbest.inference.win_rates import SCORES
from argbest.learners.protocol import Prepared
from argbest.learners.votes.matchups import Matchups
from argbest.solvers.lower_bounds import Bound
from argbest.workflows.plan_runs import Expected, WorstCase
from argbest.workflows.simulate import run_learner, warnings_about

_WORK = 100_000  # Votes in all of a plan's runs.
_MOST_RUNS = 200
_STAKES = np.append(np.geomspace(1e-4, 1 - 1e-9, 300), 0)[:, None]


def vote_case(problem: Problem) -> WorstCase:
    """Return the votes to simulate: the problem's own, or else those of evenly matched options."""
    if isinstance(problem.source, Votes | WinMatrix):
        return WorstCase(problem, [])
    guess = "give a log of votes, or a guess at the table of win rates."
    if problem.eps == 0:
        return WorstCase(None, [f"With `eps=0` there is no worst case. Give a margin, or {guess}"])
    rates = np.full((len(problem.arms),) * 2, 0.5)
    if (control := problem.question.control) is not None:
        rates[control] -= problem.eps / 2
        rates[:, control] += problem.eps / 2
    tied = problem.replace(source=Table(rates, arms=problem.arms))
    hardest = "These figures are for the hardest case, in which all options tie."
    return WorstCase(tied, [f"{hardest} Options that differ need far fewer votes. To see, {guess}"])


def expected_votes(
    prepared: Prepared, problem: Problem, *, runs: int | None, built_in: bool, **options: Any
) -> Expected:
    """Run as many searches as were asked for, or else as a first one shows to be affordable."""
    found = run_learner(prepared, problem, runs or 1, **options)
    if runs is None and (more := min(int(_WORK / (1 + found.mean_pulls)), _MOST_RUNS)) > 1:
        found = run_learner(prepared, problem, more, **options)
    return Expected(found, np.zeros(0, dtype=np.int64), "these votes", warnings_about(found))


def least_votes(problem: Problem, rows: Any = None) -> list[Bound]:
    """Return the lower bound of docs/proofs/pairwise.md. Votes have one truth, and no `rows`."""
    world, matchups, delta = VoteWorld(problem), Matchups(problem), problem.delta
    good = np.flatnonzero(world.good)
    if "top" in problem.question.stored() or not len(good) or (1 - delta) / len(good) <= delta:
        return []
    costs = []
    for arm in good:
        payoffs = np.log(1 - _STAKES + _STAKES * SCORES / matchups.bars[arm])
        growth = (world.chances[arm, matchups.needs[arm]] @ payoffs.T).max(axis=1)
        costs.append(np.sum(1 / np.maximum(growth, 1e-12)))
    sure = (1 - delta) / len(good)
    divergence = sure * np.log(sure / delta) + (1 - sure) * np.log((1 - sure) / (1 - delta))
    least = float(divergence * min(costs))
    return [Bound("change of measure", "lower", "expected pulls", None, least, "votes")]
