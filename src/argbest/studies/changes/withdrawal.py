"""Withdraw a verdict that the study's later results speak against, so that the study goes on."""

import contextlib
import datetime

import numpy as np

from argbest.core.noise.base import FALSE_ALARM
from argbest.core.problem import Problem
from argbest.core.questions.sets import MAX_ARMS
from argbest.core.sample import Sample
from argbest.errors import InputError
from argbest.inference.diagnostics import diagnose
from argbest.learners.questions import bounds
from argbest.learners.questions.collected import of_trials, turns_of
from argbest.learners.questions.contest import contest_of
from argbest.results import counted
from argbest.studies.changes.restarting import restart
from argbest.studies.log.journal import Journal


def objection(journal: Journal) -> str | None:
    """Say which verdict must be withdrawn, when it was reached, and why; or return None."""
    ledger, problem = journal.ledger, journal.problem
    verdict, question = ledger.verdict, problem.question
    if verdict is None or verdict["state"] != "certified" or verdict["guarantee"] == "none":
        return None
    if not (question.is_claimed and problem.is_listed) or len(problem.arms) > MAX_ARMS:
        return None
    answer = tuple(verdict.get("answer", () if verdict["arm"] is None else (verdict["arm"],)))
    if not (reason := (_by_totals if ledger.takes_totals else _by_trials)(journal, answer)):
        return None
    day = datetime.datetime.fromtimestamp(ledger.settled["time"], datetime.UTC).date()
    names = [problem.arms[arm] for arm in answer]
    return (
        f"The verdict reached on {day} after {counted(ledger.settled['trials'], 'trial')} "
        f"({question.advice(names)}) is withdrawn: {reason}."
    )


def withdraw_if_refuted(journal: Journal) -> None:
    """Totals go on counting. After single trials the evidence restarts, if it can."""
    if (reason := objection(journal)) is None:
        return
    with contextlib.suppress(InputError):  # With no block left, the status goes on objecting.
        if not journal.ledger.takes_totals:
            restart(journal)
        journal.record("withdraw", reason=reason)


def _by_totals(journal: Journal, answer: tuple[int, ...]) -> str | None:
    contest = contest_of(journal.follower().judge.learner)
    assert contest is not None
    if bounds.contradicts(contest, answer):
        return "with the later totals, the averages point the other way"
    if contest.cells.dispersion > 1 and not bounds.proves(contest, answer):
        return "the periods differ more than it allowed for"
    return None


def _by_trials(journal: Journal, answer: tuple[int, ...]) -> str | None:
    """The later results are tested with the others, and alone, in case the means have moved.

    A verdict on limits is tested in any case, since it may have been given with a wider slack.
    """
    ledger, problem = journal.ledger, journal.problem
    used, earlier = (ledger.verdict or {})["slots"], ledger.settled["earlier"]
    if (
        used >= len(ledger.queue)
        and earlier == len(ledger.earlier_arm)
        and not problem.question.limits
    ):
        return None
    if diagnose(problem, sample := ledger.sample(problem), answer, means=False).noise:
        return None  # The guarantee has fallen already, and going on needs a new noise.
    later = np.array(ledger.slot)[sample.ids - 1] >= used
    unasked = ledger.earlier_sample(problem).take(slice(earlier, None))
    parts = [sample.take(later), sample]
    for part in parts if problem.blocks else [each.joined(unasked) for each in parts]:
        if len(part.ids) and _refutes(problem, part, answer, ledger.closed):
            return "the results now refute it"
    return None


def _refutes(problem: Problem, sample: Sample, answer: tuple[int, ...], dropped: list[int]) -> bool:
    others = dict(sample.outcomes)
    values = np.vstack([sample.rewards, *(others[each.name] for each in problem.outcomes[1:])])
    whole = ~np.isnan(values).any(axis=0)
    arms = sample.arms[whole]
    places = turns_of(arms) if sample.blocks is None else sample.blocks[whole]
    changes = {"eps": problem.eps, "added": [], "dropped": dropped}
    contest = of_trials(problem, arms, places, values[:, whole], changes)
    return bounds.refutes(contest, answer, FALSE_ALARM / 2)
