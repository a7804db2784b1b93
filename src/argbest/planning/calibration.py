"""Find the confidence at which a learner may stop, by replaying scenarios that it has not seen.

The rule is conformal risk control, cross-fitted. docs/proofs/history.md has the argument.
"""

import dataclasses
import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from argbest.classes.arms import Floats, Ints
from argbest.errors import InputError, listed
from argbest.jit import compiled
from argbest.learners import registry
from argbest.learners.history.history import History
from argbest.learners.history.holes import without_holes
from argbest.learners.protocol import Prepared
from argbest.options import split_options
from argbest.planning.folds import fold_seed, in_own_units, split, usual_folds, without
from argbest.problem import Problem
from argbest.results import counted, percent
from argbest.simulation.jobs import Job, fresh_copy, make_job
from argbest.simulation.loop import Desk, run_each
from argbest.simulation.seeds import Streams, run_seeds
from argbest.simulation.threads import cores

_RUNGS = 256
_HEADROOM = 0.75  # Replays must climb this far past the threshold, to show that errors stay rare.
_CEILINGS = (2.5, 4.5, 8.0, 14.0, 24.0)  # Tried in turn, above log(1 / delta).
_MOST_REPLAYS = 2500


def calibrate(name: str, problem: Problem, *, seed: int, threads: int | None = None) -> Prepared:
    """Set up a learner whose recipe is `calibrated`, or refuse a table that cannot support it."""
    if "threshold" in split_options(name)[1]:
        note = "The threshold was given, not calibrated, so nothing is promised."
        return dataclasses.replace(registry.build(name, problem), guarantee="none", notes=(note,))
    if problem.noise.kind == "gaussian-unknown":
        raise InputError(
            "--assume history is calibrated for one noise level, so it must know the sd. Write "
            "--noise gaussian:SD, or drop --noise to estimate it from replicates, or use "
            "--assume nothing."
        )
    registry.require_fit(name, problem)
    threshold = _threshold(name, _informative(problem), seed, threads)
    return registry.build(name, problem, {"threshold": threshold})


def scenarios_needed(problem: Problem) -> int:
    """Return the fewest scenarios with which this delta can be calibrated."""
    if problem.exact_delta == 0:
        raise InputError(
            "No number of past scenarios can rule out every error, so --assume history needs a "
            "delta above 0. For certainty, use --assume nothing."
        )
    return max(2, math.ceil(1 / problem.exact_delta - 1))


def lowest_safe_rung(errors: Floats, delta: float) -> int | None:
    """Apply conformal risk control to error rates, scenarios by rungs. None if no rung is safe.

    A scenario is charged its worst rate at this rung or any above, and the unseen one a full error.
    """
    worst = np.maximum.accumulate(errors[:, ::-1], axis=1)[:, ::-1]
    safe = worst.sum(axis=0) + 1 <= delta * (len(errors) + 1) + 1e-9
    return int(np.argmax(safe)) if safe.any() else None


def _informative(problem: Problem) -> Problem:
    """Drop the rows that compare no two arms, and refuse a table that then says too little."""
    known, needed = ~np.isnan(problem.table.means), scenarios_needed(problem)
    if blank := [problem.arms[arm] for arm in np.flatnonzero(~known.any(axis=0))]:
        raise InputError(
            f"No past scenario measured these arms: {listed(blank)}. "
            "Drop them, or use --assume nothing."
        )
    sparse = np.flatnonzero(known.sum(axis=1) < min(2, len(problem.arms)))
    if (count := len(known) - len(sparse)) < needed:
        which = " with two or more arms measured" if len(sparse) else ""
        larger = f", use a delta of at least 1/{count + 1}" if count > 1 else ""
        raise InputError(
            f"Calibrating at delta = {problem.delta:g} needs at least {needed:,} past scenarios, "
            f"and the table has {count:,}{which}. Add scenarios{larger}, or use --assume nothing, "
            "which needs none."
        )
    return without(problem, sparse) if len(sparse) else problem


def _threshold(name: str, problem: Problem, seed: int, threads: int | None) -> float:
    truths = without_holes(problem)
    folds = split(problem.table, usual_folds(problem.table), seed)
    rests = (without(problem, fold) for fold in folds)
    fitted = [in_own_units(registry.build(name, rest), rest) for rest in rests]
    chosen, repeats = _effort(problem, fitted[0].learner, seed)
    jobs = [
        make_job(prepared, truths, seed=fold_seed(seed, number), rows=rows)
        for number, (prepared, fold) in enumerate(zip(fitted, folds, strict=True))
        if len(rows := np.intersect1d(fold, chosen))
    ]
    for height in _CEILINGS:
        ladder = np.linspace(0, height - math.log(problem.delta), _RUNGS)

        def replay(job: Job, ladder: Floats = ladder) -> Floats:
            return _error_rates(job, truths, ladder, repeats)

        with ThreadPoolExecutor(threads or cores()) as pool:
            errors = np.concatenate(list(pool.map(replay, jobs)))
        rung = lowest_safe_rung(errors, problem.delta)
        if rung is not None and ladder[rung] + _HEADROOM <= ladder[-1]:
            return round(float(ladder[rung]), 9)
    raise InputError(
        "These scenarios are too unlike one another to calibrate on. With each held out from the "
        f"rest, even the most confident answers were wrong {percent(float(errors[:, -1].mean()))} "
        f"of the time, which is too often for delta = {problem.delta:g} and "
        f"{counted(len(errors), 'scenario')}. Use --assume nothing, which needs no past scenarios."
    )


def _effort(problem: Problem, learner: Any, seed: int) -> tuple[Ints, int]:
    """Choose which scenarios to replay and how often, from the table's size alone."""
    rows, arms = problem.table.shape
    replays = min(_MOST_REPLAYS, 200_000 // (arms + 30))
    if learner.rules.in_turn:  # Its runs are longer by about the number of arms.
        replays = replays * 10 // (arms + 10)
    count = min(rows, max(replays, math.ceil(10 / problem.delta)))
    # With hardly an error to spare, more replays would only find rarer ones to guard against.
    spare = problem.delta * (count + 1) - 1
    repeats = int(np.clip(replays // count, 1, 4 + 20 * max(spare, 0)))
    chosen = np.random.default_rng([seed, rows, 2]).permutation(rows)[:count]
    return chosen, 1 if problem.noise.kind == "none" else repeats


def _error_rates(job: Job, truths: Problem, ladder: Floats, repeats: int) -> Floats:
    """Return the share of each of the job's rows' replays that would err at each rung."""
    runs = repeats * len(job.rows)
    assert isinstance(job.learner, History)
    learner, out = job.learner.recording(ladder, runs), job.outcomes(0, runs)
    desk = Desk.start(job.batch, np.zeros(job.arms, dtype=np.int64), np.zeros(1, dtype=np.bool_))
    fixed = (learner, fresh_copy(job.world), job.judge, job.limits, Streams.start(), desk)
    arguments = (*fixed, run_seeds(job.seed, 0, runs), out, np.zeros(job.arms))
    (compiled(run_each, *arguments) if job.compile else run_each)(*arguments)
    # A replay that was cut off has no answer on the rungs above, and counts as wrong there.
    wrong = (learner.answers < 0) | ~truths.good[out.rows[:, None], learner.answers]
    return wrong.reshape(repeats, len(job.rows), -1).mean(axis=0)
