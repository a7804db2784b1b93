"""How a learner would have done on past scenarios, had each of them been new."""

import contextlib
import copy
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from argbest.core.arms import Ints
from argbest.core.problem import Problem, require_problem
from argbest.core.table import Table
from argbest.engine.executors import Executor, open_executor, progress_bar
from argbest.engine.jobs import MAX_RUNS
from argbest.engine.seeds import to_seed
from argbest.engine.summary import Summary, binomial_interval, lay_out, leader_column
from argbest.errors import InputError
from argbest.exact import to_count
from argbest.learners import registry
from argbest.learners.custom import Factory
from argbest.learners.fixed.shortlist import Shortlist
from argbest.learners.history.holes import holes_note, without_holes
from argbest.learners.protocol import Prepared
from argbest.results import Result, counted, figure, paragraph, percent
from argbest.workflows.calibration import calibrate, scenarios_needed, try_calibrating
from argbest.workflows.choose import default_learner, prepare
from argbest.workflows.cross_validation import (
    Fold,
    deal_runs,
    hold_out,
    run_folds,
    split,
    truths_behind,
    usual_folds,
)
from argbest.workflows.replicate_check import ReplicateCheck, check_on_replicates
from argbest.workflows.simulate import listed_learners, warnings_about

LOUDER = 1.5
AVERAGE = "best-on-average"
BASELINES = {
    AVERAGE: ("history", "no pulls at all"),
    "equal-allocation": ("history", "every arm in turn"),
    "race": ("nothing", "no structure"),
    "sieve": ("table", "the rows as the truth"),
    "history": ("history", "the rows as past cases"),
}

_MOST_FOLDS = 25


@dataclass(frozen=True)
class GroupSummary(Result):
    """The chosen learner's record on one group, held out whole."""

    group: Any
    scenarios: int
    runs: int
    mean_pulls: float
    error_rate: float


@dataclass(frozen=True)
class Backtest(Result):
    """How learners did on scenarios that they had not seen.

    Attributes:
        expect: What to expect of the next scenario, in a sentence.
        results: One summary per learner, the chosen one first. Intervals count scenarios, not runs.
        noisier: The chosen learner, set up as before, under 1.5 times the noise. It is None with no
            noise, or with bounded rewards, already as noisy as they can be.
        groups: The chosen learner's record on each group of scenarios.
        worst_group: The group where it was most often wrong.
        folds: How many sets of scenarios were held out in turn.
        seed: The seed that repeats it.
        warnings: What a reader of these figures could miss.
        replicates: The chosen learner judged on held-out replicates, where the table has some.
    """

    expect: str
    results: list[Summary]
    noisier: Summary | None
    groups: list[GroupSummary]
    worst_group: GroupSummary | None
    folds: int
    seed: int
    warnings: list[str]
    _problem: Problem
    replicates: ReplicateCheck | None = None

    def body(self) -> str:
        first, worst, noisier = self.results[0], self.worst_group, self.noisier
        method = (
            f"{counted(first.runs, 'run')} over {counted(len(first.scenarios), 'scenario')}, held "
            f"out in {self.folds} folds, simulating {first.law} (seed {self.seed})."
        )
        parts = [paragraph(self.expect), paragraph(method), lay_out(beside_baselines(self.results))]
        if self.replicates is not None:
            parts.append(paragraph(str(self.replicates)))
        if noisier is not None:
            parts.append(
                paragraph(
                    f"If the noise is really {LOUDER} times as large, {first.learner} is right "
                    f"{percent(noisier.good_rate)} of the time, after {figure(noisier.mean_pulls)} "
                    "trials."
                )
            )
        if worst is not None:
            parts.append(
                paragraph(
                    f"The worst of {len(self.groups):,} groups is {worst.group} "
                    f"({counted(worst.scenarios, 'scenario')}), where it is wrong "
                    f"{percent(worst.error_rate)} of the time. The guarantee is an average over "
                    "scenarios, and does not hold for each group."
                )
            )
        return "\n\n".join(parts)


def beside_baselines(results: list[Summary]) -> dict[str, list[object]]:
    """Return the columns that compare a backtest's learners."""
    priced = results[0].mean_cost is not None
    table: dict[str, list[object]] = {
        "learner": [s.learner for s in results],
        "meaning": [BASELINES.get(s.learner, ("", ""))[1] for s in results],
        "mean pulls": [figure(s.mean_pulls) for s in results],
        **({"mean cost": [figure(s.mean_cost) for s in results]} if priced else {}),
        "good": [percent(s.good_rate) for s in results],
        "wrong": [percent(s.error_rate) for s in results],
        "95% interval": [" to ".join(f"{x:.0%}" for x in s.error_interval) for s in results],
    }
    for state in ("unfinished", "misfit"):
        if any(getattr(s, state) for s in results):
            table[state] = [percent(getattr(s, state) / s.runs) for s in results]
    return table | leader_column(results)


def backtest(
    problem: Problem,
    *,
    runs: int = 1000,
    learner: str | Factory | Sequence[str | Factory] | None = None,
    baselines: bool = True,
    max_pulls: int | None = None,
    law: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    cluster: Any = None,
    progress: bool | None = None,
) -> Backtest:
    """Hold scenarios out, fit and calibrate on the rest alone, and run on those held out.

    Scenarios of one group are held out together. Noisy cells are not taken for truths: the runs
    face the hardest true means that they leave plausible. A table is refused just when a study on
    it would be.

    Args:
        problem: It needs a table. If it states no assumption, that is taken as "history".
        runs: The total for each learner.
        learner: A learner's name or your own, or a list; by default the recommended one.
        baselines: Also run simpler ways to choose, for comparison.
        max_pulls: A run is cut off here, and counted as unfinished.
        law: The rewards' distribution, where the noise allows several.
        seed: The result depends on it, and never on `threads` or `cluster`.
        threads: How many cores to use; by default all.
        cluster: A Dask client, or a scheduler's address.
        progress: Whether to show a progress bar; by default only on a terminal.

    Examples:
        >>> past = Problem([[1, 0], [0, 1]] * 20, eps=0.1, delta=0.2, noise="none")
        >>> backtest(past, runs=40, baselines=False).results[0].error_rate
        0.0
    """
    require_problem(problem)
    if problem.factors is not None or problem.question.stored().keys() & {"top_share", "limit"}:
        raise InputError(
            "backtest holds out a table's rows, and does not serve factors, `top_share=` or "
            "`limit=`. Use simulate."
        )
    runs, seed = to_count(runs, "The number of runs", most=MAX_RUNS), to_seed(seed)
    if not problem.has_table or len(problem.table.scenarios) < 2:
        raise InputError("A backtest holds scenarios out, so it needs a table of two or more.")
    if problem.assume is None:
        problem = problem.replace(assume="history")
    given: list[Any] = listed_learners(learner)
    choices = [default_learner(problem) if each is None else each for each in given]
    extras = [name for name in BASELINES if baselines and name not in choices]
    calibrated = [each for each in choices if _is_calibrated(each, problem)]
    skipped = []
    with (
        open_executor(threads, cluster) as executor,
        progress_bar("backtest", len(choices) + len(extras), progress) as report,
    ):
        whole = {
            name: calibrate(name, problem, seed=seed, executor=executor) for name in calibrated
        }
        folds = _folds(problem, scenarios_needed(problem) if calibrated else 1, seed)
        truths, notes = truths_behind(
            problem, np.concatenate(deal_runs(folds, runs, seed)), seed, law
        )
        bench = _Bench(truths, folds, runs, seed, executor, max_pulls, law, whole, [])
        ready = bench.set_up(problem, choices[0])
        results, noisier = [bench.run(ready, truths)], bench.run_noisier(ready)
        check = check_on_replicates(problem, ready, seed, executor, max_pulls) if notes else None
        for choice in choices[1:]:
            report(len(results))
            results.append(bench.run(bench.set_up(problem, choice), truths))
        for name in extras:
            report(len(results))
            try:
                results.append(bench.run(bench.set_up(problem, name, BASELINES[name][0]), truths))
            except InputError as error:
                skipped.append(f"The baseline {name} is left out. {error}")
    groups = _groups(problem.table, results[0])
    notes += whole[calibrated[0]].notes if calibrated else holes_note(problem)
    notes += [_borrowed(name, bench) for name in calibrated if name in bench.borrowers]
    notes += check.warnings() if check else []
    warnings = notes + _warnings(problem, results, len(choices)) + skipped
    worst = max(groups, key=lambda group: group.error_rate, default=None)
    expect = _expectation(problem, results[0])
    return Backtest(
        expect, results, noisier, groups, worst, len(folds), seed, warnings, problem, check
    )


@dataclass(frozen=True)
class _Bench:
    """The conditions that every learner of one backtest meets."""

    truths: list[Problem]
    folds: list[Ints]
    runs: int
    seed: int
    executor: Executor
    max_pulls: int | None
    law: str | None
    whole: dict[str, Prepared]  # Calibrated on every row.
    borrowers: list[str]  # A learner for each fold that had to take that threshold.

    def set_up(self, problem: Problem, choice: Any, assume: str | None = None) -> list[Fold]:
        def from_rest(rest: Problem) -> Prepared:
            if choice == AVERAGE:
                return _best_on_average(rest)
            if assume is not None:
                rest = rest if assume == "history" else without_holes(rest)
                rest = rest.replace(assume=assume, tolerance=0)
            if _is_calibrated(choice, rest):
                return self._calibrated(choice, rest, problem)
            prepared = prepare(rest, choice, seed=self.seed)
            # The truth is none of the rows, so a proof that assumes so does not apply.
            unproven = rest.assumption.basis == "rows"
            return dataclasses.replace(prepared, guarantee="none") if unproven else prepared

        return hold_out(problem, self.folds, self.runs, self.seed, from_rest)

    def _calibrated(self, name: str, rest: Problem, problem: Problem) -> Prepared:
        """Calibrate on the rest. If only the whole table allows that, borrow its threshold."""
        with contextlib.suppress(InputError):
            found = try_calibrating(name, rest, self.seed, self.executor)
            if isinstance(found, Prepared):
                return found
        if name not in self.whole:
            whole = problem.replace(assume="history", tolerance=0)
            self.whole[name] = calibrate(name, whole, seed=self.seed, executor=self.executor)
        self.borrowers.append(name)
        return registry.build(name, rest, self.whole[name].settings)

    def run(self, ready: list[Fold], truths: list[Problem], law: str | None = None) -> Summary:
        options: dict[str, Any] = {"max_pulls": self.max_pulls, "law": law or self.law}
        # A learner that makes no pulls runs faster than it compiles.
        options["compile"] = ready[0].prepared.name != AVERAGE or self.runs > 50_000
        return run_folds(ready, truths, seed=self.seed, executor=self.executor, **options)

    def run_noisier(self, ready: list[Fold]) -> Summary | None:
        first, noise = self.truths[0], self.truths[0].noise
        if self.law is not None or noise.bounds is not None or not noise.spread:
            return None
        if noise.basis != "replicates" and first.blocks is None:
            shape = "student" if noise.shape == "heavy" else "gaussian"
            return self.run(ready, self.truths, f"{shape},sd={LOUDER * noise.spread!r}")
        if first.table.replicates is None:
            return None
        return self.run(ready, [_louder(each) for each in self.truths])


def _louder(truths: Problem) -> Problem:
    table, lines = copy.copy(truths.table), truths.table.replicates
    assert lines is not None
    means = table.means[lines.scenario, lines.arm]
    table.replicates = lines._replace(value=means + LOUDER * (lines.value - means))
    return truths.replace(source=table)


def _borrowed(name: str, bench: _Bench) -> str:
    return (
        f"In {bench.borrowers.count(name)} of {len(bench.folds)} folds, the other scenarios were "
        f"too few or too unlike to calibrate {name} on, so it took the whole table's threshold. "
        "These figures flatter it, and the table only just supports this delta."
    )


def _is_calibrated(choice: Any, problem: Problem) -> bool:
    fitted = isinstance(choice, str) and choice != AVERAGE and problem.assumption.basis == "past"
    return fitted and registry.recipe(choice).calibrated


def _best_on_average(problem: Problem) -> Prepared:
    means = without_holes(problem).scaled_means().mean(axis=0)
    only = np.arange(len(means)) == np.argmax(means)
    return Prepared(Shortlist(1.0 * only, [0.0, 0.0], distinct=True), "none", name=AVERAGE)


def _folds(problem: Problem, needed: int, seed: int) -> list[Ints]:
    """Use the usual number of folds, or more where the rest would be too few to calibrate on."""
    table, count = problem.table, usual_folds(problem.table)
    while True:
        folds = split(table, count, seed)
        if len(table.scenarios) - max(map(len, folds)) >= needed or len(folds) < count:
            return folds[:_MOST_FOLDS]
        count += count // 2


def _groups(table: Table, result: Summary) -> list[GroupSummary]:
    group_of = dict(zip(table.scenarios, table.groups or (), strict=False))
    members: dict[Any, list[Any]] = {}
    for row in result.scenarios if group_of else ():
        members.setdefault(group_of[row.scenario], []).append(row)
    groups = []
    for group, rows in members.items():
        runs = [row.runs for row in rows]
        figures = np.average([(row.mean_pulls, row.error_rate) for row in rows], 0, runs)
        groups.append(GroupSummary(group, len(rows), sum(runs), *figures.tolist()))
    return groups


def _expectation(problem: Problem, result: Summary) -> str:
    good = f"an option within {problem.eps:g} of the best" if problem.eps else "the best option"
    count = len(result.scenarios)
    low, high = binomial_interval(result.good_rate * count, count)
    cost = "" if result.mean_cost is None else f" costing {figure(result.mean_cost)}"
    return (
        f"On the next case like these, expect the method {result.learner} to find {good} about "
        f"{percent(result.good_rate)} of the time (plausibly {percent(low)} to {percent(high)}), "
        f"after about {figure(result.mean_pulls)} trials{cost}."
    )


def _warnings(problem: Problem, results: list[Summary], chosen: int) -> list[str]:
    first, rows = results[0], len(problem.table.scenarios)
    warnings = []
    for result in results:
        warnings += warnings_about(dataclasses.replace(result, notes=[]))
    for result in results[:chosen]:
        if result.error_interval[0] > problem.delta:
            warnings.append(
                f"On scenarios held out, {result.learner} was wrong {percent(result.error_rate)} "
                f"of the time, clearly more than delta = {problem.delta:g}. Do not rely on it here."
            )
    if len(first.scenarios) < rows:
        warnings.append(f"The runs met {len(first.scenarios):,} of the {rows:,} scenarios.")
    if len(set(problem.table.groups or ())) == 1:
        warnings.append("All scenarios are in one group, so they were held out regardless of it.")
    return warnings
