"""What results that were already collected show, and a study that goes on from them."""

import copy
import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from argbest.core.arms import Arms
from argbest.core.factors import Factors
from argbest.core.objective import require_results
from argbest.core.problem import Problem
from argbest.core.questions.blocks import read_over
from argbest.core.sample import Sample
from argbest.core.table import Table
from argbest.core.votes import Votes
from argbest.errors import InputError, listed
from argbest.exact import Number, to_flag
from argbest.experiment import telling
from argbest.experiment.status import Status
from argbest.inference.intervals import estimate
from argbest.learners.questions import bounds, collected
from argbest.learners.questions.final import finished, unlinked
from argbest.learners.questions.rounds import Contest
from argbest.studies import creation
from argbest.studies.analysis.collected import MeanAnalysis, MedianAnalysis
from argbest.studies.analysis.collection import Collection
from argbest.studies.analysis.drift import drifts
from argbest.studies.analysis.final import FinalMeans, FinalMedians, median_intervals, start_afresh
from argbest.studies.analysis.log import as_log, refuse
from argbest.studies.analysis.score_table import analyze_scores
from argbest.studies.analysis.strata import Periods, uneven_columns
from argbest.studies.analysis.summed import Summed, as_totals
from argbest.studies.analysis.votes import analyze_votes
from argbest.studies.sheets.labels import Labels
from argbest.studies.storage.location import locate
from argbest.studies.study import Study, Where, journal_of
from argbest.studies.totals.total import require_totals


def analyze(
    results: Arms | Iterable[Mapping[str, Any]],
    *,
    eps: Number = 0,
    final: bool = False,
    period: str | None = None,
    user: str | None = None,
    per_user: str | None = None,
    covariate: str | None = None,
    split: Any = None,
    start: Where | None = None,
    more_blocks: Iterable[Any] = (),
    **options: Any,
) -> Status:
    """Answer a question from results that are already in hand.

    It assumes nothing of the means, unless the file was read with `factors=`. Then a model gives
    estimates, effects and a setting to try, with no guarantee. With `final=True`, each combination
    that was tried is compared as an arm instead.

    Up to 1,000 arms are ranked, or 300 where they are compared in pairs. There are no ranks for a
    model of factors or a front, or when a check has failed.

    Args:
        results: From `read_table`: a long file with a line for each trial, or a wide one with a
            line for each block. Or totals, as `Study.add_totals` takes them.
        eps: How far from the best is still good. `within` has the least that the results support.
        final: The results are complete, and their number was set before any was seen. A
            fixed-sample analysis then gives narrower bounds, rules arms out, and plans the
            `next_step`. Without it, the analysis is anytime-valid: repeat it as the results grow.
        period: A long file's column, such as the day, within which arms are compared. By default
            it is one with a name such as "date"; "none" pools all the lines.
        user: A long file's column of users, each of whom is one trial however many lines they
            have. By default it is one such as "user_id"; with "none", each line is a trial.
        per_user: How a user's lines are combined: "mean", "sum" or "max". By default amounts that
            are often 0, such as revenue, are summed, and other results averaged.
        covariate: The column of a value from before the assignment. What it explains is taken out
            of the results (CUPED), and the guarantee is "approximate".
        split: The planned shares, as "old=50,new=50" or a mapping. For a ramp give a list, whose
            later stages end in their first period: "old=50,new=50@2026-03-05". Counts that are off
            the plan leave no guarantee.
        start: Where to start a study that holds these results as evidence. After a final analysis
            it is a new study of the arms that were kept.
        more_blocks: The further blocks that such a study may use, if trials are paired.
        options: As for `Problem`. The noise is by default "bernoulli" if every result is 0 or 1,
            and else "unknown", whose guarantee is "approximate" and needs large samples.

    Returns:
        A status. If nothing is settled, `remaining` is about how many more trials would do it.

    Examples:
        >>> totals = [{"arm": "old", "successes": 500, "trials": 10_000},
        ...           {"arm": "new", "successes": 660, "trials": 10_000}]
        >>> analyze(totals, control="old", eps=0.005).answer
        ['new']
    """
    log: dict[str, Any] = {"period": period, "user": user, "per_user": per_user}
    log |= {"covariate": covariate, "split": split}
    if isinstance(results, Arms):
        require_results(options.get("objective"), results, options.get("limit"))
    final, over = to_flag(final, "final"), read_over(options.get("over"))
    if isinstance(results, Factors) and not options.get("assume") and (final or over):
        results = _as_arms(results)
    if isinstance(results, Votes) or options.get("pairwise"):
        others = log | {"user": None, "more_blocks": more_blocks or None}
        refuse(others, "Votes are grouped only by `block=`")
        return analyze_votes(results, start, options | {"eps": eps}, final, user)
    if isinstance(results, Factors) and str(options.get("assume") or "factors") == "factors":
        from argbest.studies.analysis.design import analyze_design

        refuse(log, "A model of the factors pools all the lines")
        if final:
            raise InputError("`final=True` compares the settings that were tried. Drop `assume=`.")
        return analyze_design(results, start, options | {"eps": eps})
    if isinstance(results, Factors):
        raise InputError("To assume nothing, name those columns with `arm=`, not `factors=`.")
    if str(options.setdefault("assume", "nothing")) != "nothing":
        raise InputError("analyze assumes nothing of the means. Drop `assume=`.")
    if over:
        refuse(log | {"more_blocks": more_blocks or None}, "A fixed test set is compared as it is")
        return analyze_scores(results, start, options | {"eps": eps}, final)
    if not isinstance(results, Arms):
        summed = Summed.read([*results], options | {"eps": eps}, **log)
        return _of_totals(summed, start, final, split)
    trials = as_log(Collection.read(results, options | {"eps": eps}), **log)
    status = _of_trials(trials, final, checks_split=period is None and trials.blocks is None)
    labels = None if trials.problem.objectives else Labels(results.value_column)
    status = dataclasses.replace(status, unit=trials.time_unit, _labels=labels)
    if start is not None and final:
        return start_afresh(start, status, list(more_blocks))
    if start is not None:
        _start(start, trials, list(more_blocks), split)
    return status


def _as_arms(space: Factors) -> Table:
    """Take each combination that was tried as an arm of its own."""
    if (runs := space.runs) is None or space.truths is None:
        raise InputError("Every combination needs results. Name their column with `value=`.")
    if (runs.used & np.isnan(runs.lines.value)).any():
        raise InputError("Averages cannot leave out the runs that failed. Give each a result.")
    table = copy.copy(space.truths)
    table.outcome_lines = {name: line[runs.used] for name, line in runs.outcomes.items()}
    table.columns, table.left_out = space.columns, runs.left_out
    return table


def _of_trials(trials: Collection, final: bool, *, checks_split: bool) -> Status:
    problem, periods, unused = trials.problem, trials.periods, trials.columns
    faults = [*trials.faults, *trials.mixed_units(), *drifts(trials)]
    left_out = trials.left_out + [f"Columns not used: {listed(unused, 30)}."] * bool(unused)
    left_out += trials.unmatched(trials.blocks, "block")
    if problem.median:
        sample = trials.shuffled().sample()
        if periods is not None and not periods.is_even(trials.arms):
            faults.append(_confounded(periods, "Medians cannot be compared within it"))
        left_out += [f"Medians pool the periods of {periods.column!r}."] if periods else []
        is_paired = trials.blocks is not None
        arms, _, values = trials.by_block() if is_paired else (trials.arms, 0, trials.values)
        found = estimate(problem, arms, values[0])
        found = median_intervals(problem, found, arms, values[0]) if final else found
        kind = FinalMedians if final else MedianAnalysis
        return kind(problem, found, sample, faults).summary(left_out, trials.notes)
    contest = _contest(trials, periods)
    contest = finished(problem, contest) if final else contest
    is_checked = checks_split and contest.verdict() >= 0
    for other in uneven_columns(unused, trials.arms, trials.values[0]) if is_checked else ():
        within = _contest(trials, other)
        within = finished(problem, within) if final and not unlinked(within) else within
        if not bounds.proves(within, _answer_of(contest)):
            faults.append(_confounded(other, "The answer does not hold within it", periods))
    left_out += trials.unmatched(periods and periods.places, "period")
    sample = trials.for_checks()
    analysis = (FinalMeans if final else MeanAnalysis)(problem, contest, sample, faults)
    notes = [f"Options are compared within each {periods.column!r}."] if periods else []
    return analysis.summary(left_out, [*notes, *trials.notes])


def _confounded(periods: Periods, finding: str, used: Periods | None = None) -> str:
    instead = "none" if used is None else used.column
    return (
        f"The split between the options differs by {periods.column!r}. {finding}. If it was set "
        f"before a trial got its option, compare averages with `period={periods.column!r}`. If it "
        f"follows from the option, or makes no difference, give `period={instead!r}`."
    )


def _contest(trials: Collection, periods: Periods | None) -> Contest:
    problem = trials.problem
    if trials.blocks is not None:
        return collected.of_trials(problem, *trials.by_block())
    places = np.zeros_like(trials.arms) if periods is None else periods.places
    layout: Any = "periods" if places.any() else "samples"
    return collected.of_trials(
        problem, trials.arms, places, trials.values, None, layout, trials.covariate
    )


def _answer_of(contest: Contest) -> tuple[int, ...]:
    return tuple(np.flatnonzero(contest.chosen).tolist())


def _of_totals(summed: Summed, start: Where | None, final: bool, split: Any) -> Status:
    problem, none = summed.problem, np.zeros(0, dtype=np.int64)
    layout: Any = "periods" if len(summed.periods) > 1 else "samples"
    contest = collected.of_totals(problem, summed.totals, layout=layout)
    rest = Sample(problem.arms, none, none, np.zeros(0)), summed.faults
    if final:
        status = FinalMeans(problem, finished(problem, contest), *rest).summary(summed.left_out)
        return status if start is None else start_afresh(start, status, [])
    status = MeanAnalysis(problem, contest, *rest).summary(summed.left_out)
    if start is not None:
        _start_from_totals(start, problem, summed.given, split)
    return status


def _start_from_totals(where: Where, problem: Problem, totals: list[Any], split: Any) -> None:
    require_totals(problem)
    with Study.create(where, problem, split=split) as study:
        study.add_totals(totals, correct=True)


def _start(where: Where, trials: Collection, more: list[Any], split: Any) -> None:
    problem, names = trials.problem, [each.name for each in trials.problem.outcomes[1:]]
    by_totals = trials.periods or split or trials.covariate is not None
    if trials.faults:
        raise InputError(f"A study cannot start from these results. {trials.faults[0]}")
    if trials.blocks is not None:
        _start_paired(where, trials, more)
    elif by_totals and not problem.median:
        _start_from_totals(where, problem, as_totals(trials), split)
    else:
        trials = trials.shuffled()
        outcomes = [dict(zip(names, line, strict=True)) for line in trials.values[1:].T]
        pairs = zip((problem.arms[arm] for arm in trials.arms), trials.values[0], strict=True)
        with Study.create(where, problem) as study:
            study.add_earlier(pairs, as_evidence=True, outcomes=outcomes)


def _start_paired(where: Where, trials: Collection, more: list[Any]) -> None:
    """Blocks that an arm missed are lost trials, so that all go on with the same new blocks."""
    problem, names = trials.problem, [each.name for each in trials.problem.outcomes[1:]]
    if not more:
        raise InputError("To go on, paired trials need new blocks. Name them with `more_blocks=`.")
    if problem.noise.shape == "binary" and len(trials.by_block()[0]) < len(trials.arms):
        raise InputError("Repeats in a block are averaged, so give `noise='bounded:0:1'`.")
    met, learner = len(problem.blocks or ()), None if problem.median else "contest"
    problem = problem.replace(blocks=[*(problem.blocks or ()), *more])
    creation.create(locate(where), problem, learner, met=met)
    with Study(where) as study, study.transaction():
        journal = journal_of(study)
        for block, arm in np.ndindex(met, len(problem.arms)):
            own = trials.values[:, (trials.blocks == block) & (trials.arms == arm)]
            reward, *others = own.mean(axis=1).tolist() if own.size else ["lost"]
            outcomes = dict(zip(names, others, strict=False))
            trial = journal.issue(arm, by="earlier")[0]
            telling.tell(journal, trial, reward, correct=False, outcomes=outcomes)
