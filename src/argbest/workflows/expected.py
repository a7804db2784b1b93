"""The simulation behind a plan's expected pulls, sized so that a plan stays quick."""

from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Ints
from argbest.core.problem import Problem
from argbest.engine.summary import Summary
from argbest.errors import InputError
from argbest.learners.protocol import Prepared
from argbest.workflows.held_out import held_out_summary
from argbest.workflows.simulate import run_learner, warnings_about

_USUAL_RUNS = 1000
_FEWEST_RUNS = 12
_SHAPED_ROWS = 20
_LOWER_BOUND_WORK = 2e8
_SIMULATION_WORK = 2e9
_IMPLICIT_DRAWS = 20_000
_INTERPRETED_WORK = 100  # What a pull costs in the plain Python of a question's own learner.


class Expected(NamedTuple):
    """A simulation, the rows that it faced, and those truths in words."""

    summary: Summary | None
    rows: Ints
    truths: str
    warnings: list[str]


def expect(
    prepared: Prepared,
    problem: Problem,
    *,
    runs: int | None,
    built_in: bool,
    progress: bool | None,
    **options: Any,
) -> Expected:
    """Simulate the learner. Work is counted, not timed, so one seed gives one plan."""
    no_rows = np.zeros(0, dtype=np.int64)
    if not problem.is_listed:
        if not (runs := runs or _affordable_draws(prepared, problem)):
            return Expected(
                None, no_rows, "", ["This is too large to simulate unasked. Give `runs=`."]
            )
        try:
            summary = run_learner(prepared, problem, runs, progress=progress, **options)
        except InputError as error:
            return Expected(None, no_rows, "", [f"Nothing was simulated. {error}"])
        return Expected(summary, no_rows, "scenarios drawn from the class", warnings_about(summary))
    if problem.assumption.rows_are_past and built_in:
        summary = held_out_summary(
            prepared, problem, runs or _USUAL_RUNS, seed=options["seed"], law=options["law"]
        )
        rows, truths = no_rows, "the rows, each held out from the learner that meets it"
    else:
        rows, truths = _sample_rows(problem, options["seed"]), "the rows in turn"
        truths = "the table" if problem.over and len(rows) == 1 else truths
        runs = runs or _affordable_runs(prepared, problem, rows, options)
        summary = run_learner(prepared, problem, runs, progress=progress, rows=rows, **options)
    warnings = warnings_about(summary)
    if (faced := len(summary.scenarios)) < len(problem.table.scenarios):
        warnings.append(f"The expected trials are for {faced:,} scenarios drawn at random.")
    return Expected(summary, rows[:runs], truths, warnings)


def _sample_rows(problem: Problem, seed: int) -> Ints:
    """Return the rows in random order: all, or as many as lower bounds can be afforded for."""
    table = problem.table
    most = _SHAPED_ROWS if problem.assumption.is_shape else _USUAL_RUNS // 2
    count = int(np.clip(_LOWER_BOUND_WORK / table.means.size, _FEWEST_RUNS, most))
    return np.random.default_rng(seed).permutation(len(table.scenarios))[:count]


def _affordable_runs(prepared: Prepared, problem: Problem, rows: Ints, options: Any) -> int:
    """Choose whole turns through the rows, by the pulls of a pilot."""
    if problem.assumption.rows_are_truths and problem.table.means.size > _SIMULATION_WORK / 200:
        return len(rows)  # Even the fewest runs are dear, and a pilot would only add to them.
    pilot = run_learner(prepared, problem, min(len(rows), 4), progress=False, rows=rows, **options)
    size = 10 * len(problem.arms) if problem.means_premise else 0
    size = problem.table.means.size if problem.assumption.rows_are_truths else size
    size = 2000 + 10 * len(problem.arms) if problem.over else size
    work = (1 + pilot.mean_pulls) * (size + 200)
    work *= _INTERPRETED_WORK if problem.median or problem.relative_eps else 1
    runs = int(np.clip(_SIMULATION_WORK / work, min(len(rows) + 1, _FEWEST_RUNS), _USUAL_RUNS))
    if runs < len(rows) <= 4 * runs:  # A little more work meets every row.
        return len(rows)
    return runs if runs < len(rows) else -(-runs // len(rows)) * len(rows)


def _affordable_draws(prepared: Prepared, problem: Problem) -> int:
    draws = getattr(prepared.learner, "draws", 200)
    return min(200, _IMPLICIT_DRAWS // (draws * (21 if problem.noise.is_heavy else 1)))
