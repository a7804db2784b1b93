"""Split a table's rows so that each can be held out, and find the true means behind them."""

import contextlib
import dataclasses

import numpy as np

from argbest.core.arms import Ints
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.engine.paired import replays
from argbest.errors import InputError
from argbest.learners.history.holes import without_holes
from argbest.learners.history.population import Population, hardest_population
from argbest.learners.protocol import Prepared

_ENOUGH_DISTINCT = 10
_LARGE_TABLE = 20_000
_TABLES = 5


def usual_folds(table: Table) -> int:
    """Return how many folds a table of this size can afford."""
    return 5 if table.means.size > _LARGE_TABLE else 10


def split(table: Table, folds: int, seed: int) -> list[Ints]:
    """Deal the rows into at most this many even folds. Related rows stay together."""
    families = family_numbers(table)
    sizes = np.bincount(families)
    shuffled = np.random.default_rng([seed, len(sizes)]).permutation(len(sizes))
    fold_of, loads = np.empty(len(sizes), dtype=np.int64), [0] * min(folds, len(sizes))
    for family in shuffled[np.argsort(-sizes[shuffled], kind="stable")].tolist():
        fold_of[family] = lightest = loads.index(min(loads))
        loads[lightest] += int(sizes[family])
    return [np.flatnonzero(fold_of[families] == fold) for fold in range(len(loads))]


def family_numbers(table: Table) -> Ints:
    """Number the rows, alike if they share a group or, without groups, are copies of each other."""
    if table.groups is not None and len(set(table.groups)) > 1:
        return _numbered(list(table.groups))
    copies = _numbered([hash(row.tobytes()) for row in table.means])
    return copies if copies.max() + 1 >= _ENOUGH_DISTINCT else np.arange(len(copies))


def without(problem: Problem, held_out: Ints) -> Problem:
    """Return the problem as it would be had these scenarios never been measured."""
    rest = np.setdiff1d(np.arange(len(problem.table.scenarios)), held_out)
    table = problem.table.take(rest)
    if problem.noise.is_estimated:
        with contextlib.suppress(InputError):  # The rest may have no replicates.
            return problem.replace(source=table, noise=None)
    return problem.replace(source=table)


def in_own_units(prepared: Prepared, problem: Problem) -> Prepared:
    """Tie a learner to the units of the problem it was set up for, before it meets another."""
    return dataclasses.replace(prepared, scale=prepared.units(problem))


def fold_seed(seed: int, fold: int) -> int:
    """Give each fold random draws of its own."""
    return int(np.random.SeedSequence([seed, fold, 1]).generate_state(1)[0])


def _numbered(labels: list[object]) -> Ints:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=np.int64)


def population_behind(problem: Problem, law: str | None = None) -> Population | None:
    """Return the hardest plausible population, or None where the cells are the truths.

    They are when exact, when assumed to be, and when their own lines are replayed as the rewards.
    """
    measured = problem.assumption.rows_are_past or problem.cell_noise
    return hardest_population(problem) if measured and not replays(problem, law) else None


def truths_behind(
    problem: Problem, rows: Ints, seed: int, law: str | None
) -> tuple[list[Problem], list[str]]:
    """Return equally likely tables of true means for these rows, and a note on how they arose."""
    if (population := population_behind(problem, law)) is None:
        return [without_holes(problem)], []
    note = (
        f"The past cells have errors of {'about' if population.errors.unsure else 'up to'} "
        f"{population.errors.typical:.2g} (sd), which make the best arms look clearer than they "
        "are. So these runs face the hardest true means that the cells leave plausible, and a new "
        "scenario will usually be easier."
    )
    return population.truths(rows, _TABLES, seed), [note]
