"""Find the confidence at which a learner may stop, by replaying scenarios that it has not seen.

The rule is conformal risk control, cross-fitted. docs/proofs/history.md has the argument.
"""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.problem import Problem, Scale
from argbest.engine.executors import Executor, Threads
from argbest.engine.jobs import Job, Worker, make_job
from argbest.engine.laws import awkward_laws
from argbest.engine.worlds import SetJudge
from argbest.errors import InputError, listed
from argbest.jit import flags
from argbest.learners import registry
from argbest.learners.custom import Factory
from argbest.learners.history.caveats import caveats
from argbest.learners.history.history import CERTAIN
from argbest.learners.history.holes import without_holes
from argbest.learners.history.population import Population
from argbest.learners.protocol import Prepared
from argbest.learners.stopping import ThresholdStop
from argbest.options import split_options
from argbest.workflows.cross_validation import (
    fold_seed,
    in_own_units,
    population_behind,
    split,
    usual_folds,
    without,
)

_PILOT_ERRORS = 10  # The pilot has scenarios enough to allow this many.
_FEWEST_ROWS = 5  # However costly replays are, this many times the pilot's scenarios get one.
_WORK = 4e7  # In parts times arms times pulls: about a second.
_PLAIN_WORK = 2000  # Of one pull by a learner in plain Python.
_MOST_REPLAYS = 2500
_TABLES = 8  # Of truths, drawn for noisy cells.
_LESSER = 3  # Each case after the first gets this many times fewer replays.
_CLOSE_CALL = 2  # With fewer errors to spare, the seed could decide whether a table is refused.
_DELTAS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)

HEADROOM = 0.5
"""Replays must climb this far past the threshold, to show that errors stay rare."""

_RUNGS = 256


class Case(NamedTuple):
    """A world to be safe in: tables of truths that are equally likely, and the rewards' law."""

    truths: list[Problem]
    law: str | None = None


class Climb(NamedTuple):
    threshold: float  # Infinite if no rung is safe.
    mean_pulls: float
    least_delta: float  # For which the highest rung that has its headroom is safe.


def calibrate(
    learner: str | Factory, problem: Problem, *, seed: int, executor: Executor | None = None
) -> Prepared:
    """Give a learner a calibrated stopping rule, or refuse a table that cannot support one.

    Args:
        learner: The name of a recipe that is `calibrated`, or a function that makes a
            `stopping.Sampler` from a problem. That sees rewards as a user's own learner does.
        problem: Its table holds the past scenarios.
        seed: Of the folds and the replays. Close calls on refusing are made with seed 0.
        executor: Where the replays run.
    """
    executor = executor or Threads()
    found = try_calibrating(learner, problem, seed, executor)
    if isinstance(found, Prepared):
        return found
    larger = _workable_delta(learner, problem, found.least_delta, executor)
    other = f"Use `delta={larger:g}`, which they do support, or use" if larger else "Use"
    raise InputError(
        "These scenarios are too unlike one another to calibrate on. With each held out from "
        "the rest, even the most confident answers were wrong too often for "
        f"`delta={problem.delta:g}`. {other} `assume='nothing'`, which needs no past scenarios."
    )


def try_calibrating(
    learner: str | Factory, problem: Problem, seed: int, executor: Executor
) -> Prepared | Climb:
    """Return the calibrated learner, or the climb that found no safe threshold."""
    if isinstance(learner, str) and "threshold" in split_options(learner)[1]:
        return registry.build(learner, problem, {"cell_noise": 0.0})
    if problem.noise.spread is None:
        raise InputError(
            "`assume='history'` is calibrated for one noise level, so it must know the sd. Use "
            "`noise='gaussian:SD'`, or drop `noise=` to estimate it from replicates, or use "
            "`assume='nothing'`."
        )
    if isinstance(learner, str):
        registry.require_fit(learner, problem)
    usable = _informative(problem)
    population = population_behind(usable)
    found = _search(learner, usable, population, seed, executor)
    late = found.threshold > 10 - math.log(problem.delta) and not problem.noise.is_exact
    if seed and (late or _spare_errors(problem, len(usable.table.scenarios)) < _CLOSE_CALL):
        usual = _search(learner, usable, population, 0, executor)
        found = usual if math.inf in (usual.threshold, found.threshold) else found
    if found.threshold == math.inf:
        return found
    cell_noise = float(f"{population.errors.typical:.6g}") if population else 0.0
    return _build(learner, problem, {"threshold": found.threshold, "cell_noise": cell_noise})


def scenarios_needed(problem: Problem) -> int:
    """Return the fewest scenarios with which this delta can be calibrated."""
    if problem.exact_delta == 0:
        raise InputError(
            "No number of past scenarios can rule out every error, so `assume='history'` needs a "
            "`delta=` above 0. For certainty, use `assume='nothing'`."
        )
    return max(2, math.ceil(1 / problem.exact_delta - 1))


def _build(learner: str | Factory, problem: Problem, settings: dict[str, float]) -> Prepared:
    """Set the learner up: with the settings that calibration found, or with none for a replay."""
    if isinstance(learner, str):
        return registry.build(learner, problem, settings)
    stop = ThresholdStop(learner(problem), settings.get("threshold", 0.0), _PLAIN_WORK)
    return Prepared(
        stop,
        "calibrated" if settings and problem.blocks is None else "none",
        notes=caveats(problem, settings["cell_noise"]) if settings else (),
        name=getattr(learner, "__name__", "custom"),
        scale=Scale(0.0, -1.0 if problem.minimize else 1.0),
    )


def _workable_delta(
    learner: str | Factory, problem: Problem, least: float, executor: Executor
) -> float | None:
    """Return a round delta at which this table does calibrate, trying those from `least` up."""
    for delta in _DELTAS:
        if delta > problem.delta and delta >= least - 1e-9:
            found = try_calibrating(learner, problem.replace(delta=delta), 0, executor)
            if isinstance(found, Prepared):
                return delta
            least = found.least_delta
    return None


def _spare_errors(problem: Problem, rows: int) -> float:
    return max(problem.delta * (rows + 1) - 1, 0)


def _informative(problem: Problem) -> Problem:
    """Drop the rows that compare no two arms, and refuse a table that then says too little."""
    known, needed = ~np.isnan(problem.table.means), scenarios_needed(problem)
    if blank := [problem.arms[arm] for arm in np.flatnonzero(~known.any(axis=0))]:
        raise InputError(
            f"No past scenario measured these options: {listed(blank)}. "
            "Drop them, or use `assume='nothing'`."
        )
    sparse = np.flatnonzero(known.sum(axis=1) < min(2, len(problem.arms)))
    if (count := len(known) - len(sparse)) < needed:
        which = " with two or more options measured" if len(sparse) else ""
        larger = f", use a `delta=` of at least 1/{count + 1}" if count > 1 else ""
        raise InputError(
            f"Calibrating at `delta={problem.delta:g}` needs at least {needed:,} past scenarios, "
            f"and the table has {count:,}{which}. Add scenarios{larger}, or use "
            "`assume='nothing'`, which needs none."
        )
    return without(problem, sparse) if len(sparse) else problem


def _search(
    learner: str | Factory,
    problem: Problem,
    population: Population | None,
    seed: int,
    executor: Executor,
) -> Climb:
    """Let a small pilot find what replays cost, then return the highest climb of all the cases."""
    folds = split(problem.table, usual_folds(problem.table), seed)
    rests = (without(problem, fold) for fold in folds)
    fitted = [in_own_units(_build(learner, rest, {}), rest) for rest in rests]
    caution = 1 / float(np.mean(~np.isnan(problem.table.means)))
    replays = Replays(problem, folds, fitted, caution, executor)
    as_given = Case([without_holes(problem)])
    rows, arms = problem.table.shape
    shuffled = np.random.default_rng([seed, rows, 2]).permutation(rows)
    few, pilot_seed = (
        shuffled[: math.ceil(_PILOT_ERRORS / problem.delta)],
        fold_seed(seed, len(folds)),
    )
    case = Case(population.truths(few, 1, pilot_seed)) if population else as_given
    pilot = replays.climb(case, few, 1, 2 - math.log(problem.delta), pilot_seed)

    stop: Any = fitted[0].learner
    steps = min(pilot.mean_pulls, 100 * arms) + 3  # Long runs pull in blocks.
    affordable = int(min(_WORK / (steps * stop.work), _MOST_REPLAYS))
    chosen = shuffled[: max(affordable, len(few) * (1 if stop.baseline else _FEWEST_ROWS))]
    # With hardly an error to spare, more replays would only find rarer ones to guard against.
    most = 4 + 20 * _spare_errors(problem, len(chosen))
    if problem.noise.is_exact:
        most = min(most, _TABLES if population else 1)
    repeats = int(np.clip(affordable // len(chosen), 1, most))
    case = Case(population.truths(chosen, min(repeats, _TABLES), seed)) if population else as_given
    highest = replays.climb(case, chosen, repeats, pilot.threshold + 2 * HEADROOM, seed)
    others = [as_given] if population else []
    others += [Case(case.truths, law) for law in awkward_laws(problem, highest.mean_pulls / arms)]
    for other in others:
        if highest.threshold < math.inf:
            height, fewer = highest.threshold + 2 * HEADROOM, -(-repeats // _LESSER)
            highest = max(highest, replays.climb(other, chosen, fewer, height, seed))
    return highest


def lowest_safe_rung(errors: Floats, delta: float) -> int | None:
    """Apply conformal risk control to error rates, scenarios by rungs. None if no rung is safe."""
    safe = _charges(errors) <= delta * (len(errors) + 1) + 1e-9
    return int(np.argmax(safe)) if safe.any() else None


def _charges(errors: Floats) -> Floats:
    """Charge each scenario its worst rate at this rung or above, and the unseen one an error."""
    return np.maximum.accumulate(errors[:, ::-1], axis=1)[:, ::-1].sum(axis=0) + 1


@dataclass(frozen=True)
class Replays:
    """Each fold's rows as truths, for the learner that was fitted without them."""

    problem: Problem
    folds: list[Ints]
    fitted: list[Prepared]
    caution: float  # Errors count this many times, since holes can hide some.
    executor: Executor

    @property
    def top(self) -> float:
        """The highest rung worth trying. Exact trials can afford to measure every arm."""
        return CERTAIN if self.problem.noise.is_exact else 20 - math.log(self.problem.delta)

    def climb(self, case: Case, rows: Ints, repeats: int, height: float, seed: int) -> Climb:
        """Raise the ladder until a rung is safe. The repeats are shared among the case's tables."""
        truths, height = case.truths[:repeats], min(height, self.top)
        goods, jobs = [table.question.good(table) for table in truths], []
        for number, (prepared, fold) in enumerate(zip(self.fitted, self.folds, strict=True)):
            if len(own := np.intersect1d(fold, rows)):
                seeds = (fold_seed(seed + turn, number) for turn in range(len(truths)))
                jobs.append(
                    [
                        make_job(prepared, table, seed=each, rows=own, law=case.law)
                        for table, each in zip(truths, seeds, strict=True)
                    ]
                )
        while True:
            ladder = np.linspace(0, height, _RUNGS)
            calls = [(own, goods, ladder, repeats // len(truths)) for own in jobs]
            replayed = self.executor.map(_replay_fold, calls)
            errors, pulls = map(np.concatenate, zip(*replayed, strict=True))
            rung = lowest_safe_rung(self.caution * errors, self.problem.delta)
            found = math.inf if rung is None else round(float(ladder[rung]), 9)
            roomy = found + HEADROOM <= height
            if roomy or height >= self.top:
                charge = _charges(self.caution * errors)[ladder.searchsorted(height - HEADROOM) - 1]
                least = float(charge) / (len(errors) + 1)
                return Climb(found if roomy else math.inf, float(pulls.mean()), least)
            height = min(1.7 * height, found + 2 * HEADROOM, self.top)


def _replay_fold(
    jobs: list[Job], goods: list[Bools], ladder: Floats, repeats: int
) -> tuple[Floats, Ints]:
    """Run one learner's jobs in turn, since a learner in plain Python cannot be shared."""
    each = [error_rates(job, good, ladder, repeats) for job, good in zip(jobs, goods, strict=True)]
    errors, pulls = zip(*each, strict=True)
    return np.mean(errors, axis=0), np.concatenate(pulls)


def error_rates(job: Job, good: Bools, ladder: Floats, repeats: int) -> tuple[Floats, Ints]:
    """Return the share of each row's replays that would err at each rung, and all their pulls."""
    runs = repeats * len(job.rows)
    assert isinstance(job.learner, ThresholdStop)
    recording = dataclasses.replace(job, learner=job.learner.recording(ladder, runs))
    worker, out = Worker(recording, flags(1)), job.outcomes(0, runs)
    worker.run(0, out)
    learner = worker.loop.learner
    # A replay that was cut off has no answer on the rungs above, and counts as wrong there.
    if isinstance(job.judge, SetJudge):
        good = np.column_stack([job.judge.rights.hold(mask) for mask in learner.inner.masks])
    wrong = (learner.answers < 0) | ~good[out.rows[:, None], learner.answers]
    return wrong.reshape(repeats, len(job.rows), -1).mean(axis=0), out.pulls
