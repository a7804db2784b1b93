"""Split a table's rows into folds, and run learners on the rows that were kept from them."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.engine.executors import Executor, Threads
from argbest.engine.jobs import Job, make_job
from argbest.engine.loop import Outcomes
from argbest.engine.paired import replays
from argbest.engine.summary import Summary, binomial_interval, summarise
from argbest.errors import InputError
from argbest.learners import registry
from argbest.learners.history.holes import without_holes
from argbest.learners.history.population import Population, hardest_population
from argbest.learners.protocol import Prepared
from argbest.results import counted, percent

_ENOUGH_DISTINCT = 10
_LARGE_TABLE = 20_000
_TABLES = 5

_FEWEST_CHECKED = 5
_CHECK_RUNS = 200
_CHECK_CELLS = 200_000
_CHECK_WORK = 1e8
_SAMPLED_ROWS = 30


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
    if problem.noise.basis == "replicates":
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
    measured = problem.assumption.basis == "past" or problem.cell_noise
    return hardest_population(problem) if measured and not replays(problem, law) else None


def truths_behind(
    problem: Problem, rows: Ints, seed: int, law: str | None
) -> tuple[list[Problem], list[str]]:
    """Return equally likely tables of true means for these rows, and a note on how they arose."""
    if (population := population_behind(problem, law)) is None:
        return [without_holes(problem)], []
    note = (
        f"The past cells have errors of {'about' if population.errors.unsure else 'up to'} "
        f"{population.errors.typical:.2g} (sd), which make the best options look clearer than they "
        "are. So these runs face the hardest true means that the cells leave plausible, and a new "
        "scenario will usually be easier."
    )
    return population.truths(rows, _TABLES, seed), [note]


class Fold(NamedTuple):
    """A learner, and the row that each of its runs faces."""

    prepared: Prepared
    rows: Ints


def deal_runs(folds: list[Ints], runs: int, seed: int) -> list[Ints]:
    """Share the runs evenly among the folds' rows, and return each fold's row for each run."""
    turns = np.resize(np.random.default_rng([seed, 3]).permutation(np.concatenate(folds)), runs)
    return [turns[np.isin(turns, fold)] for fold in folds]


def hold_out(
    problem: Problem, folds: list[Ints], runs: int, seed: int, set_up: Callable[[Problem], Prepared]
) -> list[Fold]:
    """Set up one learner per fold, from the other rows alone."""
    ready = []
    for fold, rows in zip(folds, deal_runs(folds, runs, seed), strict=True):
        if len(rows):
            rest = without(problem, fold)
            ready.append(Fold(in_own_units(set_up(rest), rest), rows))
    return ready


def faced(folds: list[Fold]) -> Ints:
    """Return the rows that these folds' runs meet."""
    return np.unique(np.concatenate([fold.rows for fold in folds]))


def fold_runs(
    folds: list[Fold], truths: list[Problem], seed: int, executor: Executor, **options: Any
) -> Iterator[tuple[Problem, Job, Outcomes, Floats]]:
    """Share each fold's runs among the tables of truths. The options are those of `make_job`."""
    for number, (prepared, all_rows) in enumerate(folds):
        for turn, rows in enumerate(np.array_split(all_rows, len(truths))[: len(all_rows)]):
            own_seed = fold_seed(seed + turn, number)
            job = make_job(prepared, truths[turn], seed=own_seed, rows=rows, **options)
            yield truths[turn], job, *executor.run(job, len(rows))


def run_folds(
    folds: list[Fold],
    truths: list[Problem],
    *,
    seed: int,
    executor: Executor | None = None,
    **options: Any,
) -> Summary:
    """Simulate each fold, and sum them up as one."""
    runs = fold_runs(folds, truths, seed, executor or Threads(), **options)
    _, jobs, outcomes, pulled = zip(*runs, strict=True)
    merged = Outcomes(*map(np.concatenate, zip(*outcomes, strict=True)))
    summary = summarise(folds[-1].prepared, truths[0], jobs[-1], merged, np.sum(pulled, axis=0))
    # The intervals count scenarios as the sample: more runs on them add no new ones.
    count = len(summary.scenarios)
    pulls = [scenario.mean_pulls for scenario in summary.scenarios]
    return dataclasses.replace(
        summary,
        error_interval=binomial_interval(summary.error_rate * count, count),
        mean_pulls_se=float(np.std(pulls, ddof=1) / count**0.5) if count > 1 else float("nan"),
    )


def held_out_summary(
    prepared: Prepared, problem: Problem, runs: int, *, seed: int, law: str | None = None
) -> Summary:
    """Simulate a built-in learner on each row, rebuilt with the same settings without that row.

    This is what `plan` expects under `history`. The threshold was calibrated on all the rows, so
    only `backtest`, which calibrates again for each fold, tests the error rate.
    """
    folds = split(problem.table, usual_folds(problem.table), seed)

    def rebuild(rest: Problem) -> Prepared:
        return registry.build(prepared.name, rest, prepared.settings)

    if len(folds) == 1:  # Nothing can be held out, so this learner cannot be one that is fitted.
        ready = [Fold(prepared, np.zeros(runs, dtype=np.int64))]
    else:
        ready = hold_out(problem, folds, runs, seed, rebuild)
    truths, notes = truths_behind(problem, faced(ready), seed, law)
    summary = run_folds(ready, truths, seed=seed, law=law)
    notes = [*prepared.notes, *notes]
    return dataclasses.replace(summary, guarantee=prepared.guarantee, notes=notes)


def misprediction_warning(problem: Problem, expected_pulls: float, *, seed: int) -> str | None:
    """Warn if the sieve fails clearly more than delta on rows that it was not given."""
    if len(problem.table.scenarios) < _FEWEST_CHECKED:
        return None
    if problem.table.means.size <= _CHECK_CELLS:
        folds = split(problem.table, 10, seed)
    else:
        problem, held = _neighbourhoods(problem, seed)
        folds = [held]
    affordable = _CHECK_WORK / (problem.table.means.size * (1 + expected_pulls))
    runs = int(np.clip(affordable, _SAMPLED_ROWS, _CHECK_RUNS))
    ready = hold_out(problem, folds, runs, seed, lambda rest: registry.build("sieve", rest))
    result = run_folds(
        ready, [problem], seed=seed, executor=Threads(1), max_pulls=int(50 + 5 * expected_pulls)
    )
    count, misfit = len(result.scenarios), result.misfit / result.runs
    if binomial_interval((result.error_rate + misfit) * count, count)[0] <= problem.delta:
        return None
    return (
        f"The rows do not predict one another. With {counted(count, 'row')} held out from the rest "
        f"as the truth, {percent(result.good_rate)} of runs certified a good option, where "
        f"{percent(1 - problem.delta)} is promised; {percent(result.error_rate)} certified a bad "
        f"one, and {percent(misfit)} ended in misfit. `assume='table'` holds only if the truth is "
        "one of the rows. If they are past cases, use `assume='history'`."
    )


def _neighbourhoods(problem: Problem, seed: int) -> tuple[Problem, Ints]:
    """Cut a large table down to a few rows to hold out, and the other rows nearest to each.

    A plain sample would thin out a fine grid, whose rows do predict one another.
    """
    table = problem.table
    rows, arms = table.shape
    rng = np.random.default_rng([seed, 4])
    held = rng.permutation(rows)[: min(_SAMPLED_ROWS, max(1, rows // 5))]
    # These are squared distances, less a constant for each held row.
    means = table.means
    distances = np.einsum("ij,ij->i", means, means) - 2 * (means[held] @ means.T)
    distances[:, held] = np.inf
    each = int(np.clip(_CHECK_CELLS // (arms * len(held)), 3, rows - 1))
    nearest = np.argpartition(distances, each, axis=1)[:, :each]
    kept = np.concatenate([held, np.setdiff1d(nearest, held)])
    return problem.replace(source=table.take(kept)), np.arange(len(held))
