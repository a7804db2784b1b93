"""Whether the results that came after a verdict speak against it."""

import datetime

import numpy as np

from argbest.core.noise.base import FALSE_ALARM
from argbest.core.problem import Problem
from argbest.core.questions.sets import MAX_ARMS
from argbest.core.sample import Sample
from argbest.experiment.experiment import Experiment
from argbest.inference.diagnostics import diagnose
from argbest.learners.questions import bounds
from argbest.learners.questions.collected import of_trials, turns_of
from argbest.learners.questions.contest import contest_of
from argbest.learners.questions.rounds import Contest
from argbest.results import counted


def objection(experiment: Experiment) -> str | None:
    """Say which verdict must be withdrawn, when it was reached, and why; or return None."""
    ledger, problem = experiment.ledger, experiment.problem
    verdict, question = ledger.verdict or {}, problem.question
    state, answer = ledger.answer or ("running", ())
    if state != "certified" or verdict["guarantee"] == "none":
        return None
    if question.rule is None or not problem.is_listed or len(problem.arms) > MAX_ARMS:
        return None
    if problem.blocks and experiment.evidence.counts_earlier:  # Its trials are not paired.
        return None
    if not (
        reason := (_by_totals if experiment.evidence.totals() else _by_trials)(experiment, answer)
    ):
        return None
    day = datetime.datetime.fromtimestamp(ledger.settled["time"], datetime.UTC).date()
    names = [problem.arms[arm] for arm in answer]
    return (
        f"The verdict reached on {day} after {counted(ledger.settled['trials'], 'trial')} "
        f"({question.advice(names)}) is withdrawn: {reason}."
    )


def _by_totals(experiment: Experiment, answer: tuple[int, ...]) -> str | None:
    contest = contest_of(experiment.policy().judge.learner)
    assert contest is not None
    if bounds.contradicts(contest, answer):
        return "with the later totals, the averages point the other way"
    if contest.cells.dispersion > 1 and not bounds.proves(contest, answer):
        return "the periods differ more than it allowed for"
    return None


def _by_trials(experiment: Experiment, answer: tuple[int, ...]) -> str | None:
    """The later results are tested with the others, and alone, in case the means have moved.

    A verdict on limits is tested in any case, since it may have been given with a wider slack.
    Once its round is whole, the averages must also agree with it, unless it rests on an assumption.
    """
    ledger, problem = experiment.ledger, experiment.problem
    used, earlier = (ledger.verdict or {})["slots"], ledger.settled["earlier"]
    only_repeats = all(slot in ledger.repeats for slot in range(used, len(ledger.queue)))
    if only_repeats and earlier == len(ledger.earlier_arm) and not problem.question.limits:
        return None
    sample = experiment.sample()
    later = np.array(ledger.slot)[sample.ids - 1] >= used
    unasked = experiment.earlier_sample().take(slice(earlier, None))
    parts = [sample.take(later), sample]
    for part in parts if problem.blocks else [each.joined(unasked) for each in parts]:
        contest = _contest(problem, part, ledger.closed) if len(part.ids) else None
        if contest and bounds.refutes(contest, answer, FALSE_ALARM / 2):
            # If the noise has failed, the guarantee has gone already, and going on needs a new one.
            noise_failed = diagnose(problem, sample, answer, means=False).noise
            return None if noise_failed else "the results now refute it"
    if ledger.workers or problem.means_premise or problem.over or later.all() or not later.any():
        return None
    then, now = (_contest(problem, part, ledger.closed) for part in (sample.take(~later), sample))
    if then and now and bounds.contradicts(now, answer) and not bounds.contradicts(then, answer):
        return "with the rest of its round, the averages point the other way"
    return None


def _contest(problem: Problem, sample: Sample, dropped: list[int]) -> Contest | None:
    others = {problem.reward_name: sample.rewards, **dict(sample.outcomes)}
    values = np.vstack([sample.rewards, *(others[each.name] for each in problem.outcomes[1:])])
    places = turns_of(sample.arms) if sample.blocks is None else sample.blocks
    changes = {"eps": problem.eps, "added": [], "dropped": dropped}
    contest = of_trials(problem, sample.arms, places, values, changes)
    if problem.question.objectives and np.isinf(contest.means()[contest.terms.active]).any():
        return None  # An arm with no results has no place yet, on the front or off it.
    return contest
