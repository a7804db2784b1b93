"""Add totals to a study, so that each trial counts once."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.experiment.cautions import LOOKS_CUMULATIVE, SAY_WHICH
from argbest.experiment.evidence import TotalsEvidence
from argbest.experiment.split import GivenSplit
from argbest.studies.log.journal import Journal
from argbest.studies.log.learner_entry import contest_entry
from argbest.studies.totals import cumulative, summaries
from argbest.studies.totals.periods import Periods
from argbest.studies.totals.planning import state_split
from argbest.studies.totals.total import (
    OwnTotal,
    RunningTotal,
    Total,
    require_few_periods,
    require_totals,
)

_log = logging.getLogger("argbest")


def own_totals(totals: Sequence[Total], problem: Problem) -> list[Total]:
    """Return a finished list of totals with each trial in just one, and each period named.

    Lines that sum up the others are left out. Running totals are differenced if they were
    declared, and otherwise refused.
    """
    turns, named = Counter[Any](), []
    for total in totals:
        turns[total.arm] += 1
        named.append(total._replace(period=total.period or str(turns[total.arm])))
    declared = _declared(totals)
    named = _without_summary_periods(named, [], declared)
    arms = summaries.summary_arms(named)
    summaries.say_left_out([total.arm for total in named if total.arm in arms])
    named = [total for total in named if total.arm not in arms]
    _require_distinct(named, str)
    _require_alike(named)
    if declared:
        return cumulative.differences(named, problem.noise, str)
    if declared is None and cumulative.looks_cumulative(named, problem.noise):
        raise InputError(f"{LOOKS_CUMULATIVE} {SAY_WHICH}")
    return named


def add_totals(
    journal: Journal,
    totals: Sequence[tuple[int, Total]],
    split: GivenSplit | None,
    *,
    correct: bool,
) -> None:
    """Record each arm's totals. One that was told before, unchanged, is skipped."""
    ledger, problem = journal.ledger, journal.problem
    require_totals(problem)
    told, was_declared = _as_told(journal)
    given = [total._replace(arm=arm) for arm, total in totals]
    declared = was_declared if (now := _declared(given)) is None else now
    given = [total for total in given if total.trials or not total.period or total[:2] in told]
    periods = Periods(journal, told.values())
    given = periods.named(given, correct=correct)
    _require_distinct(given, problem.arms.__getitem__)
    given = _without_summary_periods(given, [*told.values()], declared)
    changed = {total[:2]: total for total in given if told.get(total[:2]) != total}
    _require_new(journal, told, [*changed.values()], periods.last, correct)
    every = told | changed
    _require_alike(every.values())
    if any(total.beside for total in changed.values()) and len(journal.evidence.trials()):
        raise InputError(
            "Totals with other outcomes or a covariate cannot join single trials. Use a new study."
        )
    own = _counted(journal, every, [key for key in changed if key not in told], declared)
    if changed and not isinstance(journal.evidence, TotalsEvidence):
        _switch(journal)
    is_news = declared != was_declared
    for (arm, period), total, counts in zip(every, every.values(), own, strict=True):
        before = ledger.totals.get(f"{arm} {period}", [])[2:]
        if (arm, period) in changed or before != counts.figures or is_news:
            detail: dict[str, Any] = {} if counts == total else {"told": total.figures}
            detail |= {"held": True} if detail and not declared else {}
            detail |= {"beside": counts.figures[-1]} if counts.beside else {}
            detail |= {"cumulative": declared} if is_news else {}
            fields, is_news = {"trials": counts.trials, "sd": counts.sd}, False
            journal.record(
                "totals", None, arm, counts.total, fields=fields, period=period, **detail
            )
    if split is not None:
        named = {total.period for total in given}
        state_split(journal, split, next((own for own in ledger.periods if own in named), None))
    is_empty = not any(total.trials for total in every.values())
    if is_empty and ledger.singles_learner and ledger.queue:  # Every total was taken back.
        journal.record("learner", **ledger.singles_learner, resumes=True)


def _as_told(journal: Journal) -> tuple[dict[Any, Total], bool | None]:
    """Return the totals as they were given, by arm and period, and whether they are running."""
    told, declared = {}, None
    for event in journal.events(0) if journal.ledger.totals else ():
        if event.kind == "totals":
            figures = event.trials, event.reward, event.sd, event.detail.get("beside", ())
            total = Total.stored(
                event.arm, event.detail["period"], event.detail.get("told", figures)
            )
            told[total[:2]], declared = total, event.detail.get("cumulative", declared)
    return told, declared


def _declared(totals: Sequence[Total]) -> bool | None:
    """Return whether the totals were said to be running ones, or None if nothing was said."""
    running, own = (any(isinstance(t, kind) for t in totals) for kind in (RunningTotal, OwnTotal))
    if running and own:
        raise InputError("Either all the totals are cumulative, or none is.")
    return running if running or own else None


def _without_summary_periods(
    totals: list[Total], told: list[Total], declared: bool | None
) -> list[Total]:
    every = {total[:2]: total for total in [*told, *totals]}
    is_whole = len(every) == len(totals)  # Only then can figures alone show a summary.
    found = summaries.summary_periods([*every.values()], by_figures=is_whole and not declared)
    found -= {total.period for total in told}
    summaries.say_left_out([total.period for total in totals if total.period in found])
    return [total for total in totals if total.period not in found]


def _counted(
    journal: Journal, every: dict[Any, Total], new: list[Any], declared: bool | None
) -> list[Total]:
    """Return what counts of each total. Those that may be running ones wait, with no trials.

    A second period that is twice the first may as well follow half a day, so later periods decide.
    """
    problem, totals = journal.problem, [*every.values()]
    if declared:
        return cumulative.differences(totals, problem.noise, problem.arms.__getitem__)
    if declared is False or not cumulative.looks_cumulative(totals, problem.noise):
        return totals
    if len({arm for arm, _ in new}) < len(new):  # A whole history came at once.
        raise InputError(f"{LOOKS_CUMULATIVE} {SAY_WHICH}")
    _log.warning(
        "Warning: %s So they are kept, but do not count yet. %s",
        LOOKS_CUMULATIVE,
        SAY_WHICH,
    )
    counting = {key for key, total in journal.ledger.totals.items() if total[2]}
    return [
        total
        if f"{total.arm} {total.period}" in counting or total.period == totals[0].period
        else total.emptied()
        for total in totals
    ]


def _require_distinct(totals: Sequence[Total], name: Callable[[Any], Any]) -> None:
    for (arm, period), count in Counter(total[:2] for total in totals).items():
        if count > 1:
            raise InputError(f"There are two totals for {name(arm)} in {period}. Add them up.")


def _require_alike(totals: Iterable[Total]) -> None:
    if len({len(total.beside) for total in totals if total.trials}) > 1:
        raise InputError("The covariate is missing from some totals. Give it in all, or in none.")


def _require_new(
    journal: Journal,
    told: Mapping[Any, Total],
    totals: Sequence[Total],
    last: Mapping[int, int],
    correct: bool,
) -> None:
    """Refuse totals that would change the past unasked, or count twice under a new name."""
    places = {period: place for place, period in enumerate(journal.ledger.periods)}
    for total in totals:
        if places.get(total.period or "", math.inf) <= last.get(total.arm, -1) and not correct:
            is_known = total[:2] in told
            fault = "was told before with other figures" if is_known else "comes after later ones"
            raise InputError(
                f"The total of {journal.problem.arms[total.arm]} in {total.period} {fault}. Record "
                "each period once it is over, and in order. If this fixes a mistake, repeat it "
                "with `correct=True`."
            )
    require_few_periods(len({*places, *(total.period for total in totals)}))
    old = Counter((total.arm, *total[2:]) for total in told.values())
    new = Counter((total.arm, *total[2:]) for total in totals if total.period not in places)
    if old.total() > 1 and old <= new:
        raise InputError(
            "These repeat every total told so far, under other periods' names. Write the periods "
            f"as before, like {journal.ledger.periods[0]}. If they are new ones that agree, tell "
            "them one at a time."
        )


def _switch(journal: Journal) -> None:
    """Hand the study to a contest on periods. An earlier learner counts only if it had results."""
    ledger = journal.ledger
    changes = ledger.learner["settings"].get("changes")
    if changes:  # Arms that were added so far are there from the first period.
        changes = changes | {"added": [[0] * len(turns) for turns in changes["added"]]}
    entry = contest_entry(journal.problem, changes, totals=True)
    if ledger.verdict is not None:
        raise InputError("This study already has its verdict. Start a new one for the totals.")
    if not len(journal.evidence.trials()):
        journal.record("amend")
    journal.record("learner", **entry)
