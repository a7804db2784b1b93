"""What the user of an experiment should be told, besides the findings of the checks."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from argbest.core.sample import Estimates
from argbest.core.scores import partial_note
from argbest.engine.seeds import is_short
from argbest.engine.verdict import short_budget
from argbest.errors import listed
from argbest.experiment.experiment import LAPSED, Experiment
from argbest.experiment.ledger import DROPPED, FAILED, TOLD
from argbest.experiment.partial import reminders
from argbest.learners.questions.contest import contest_of
from argbest.results import counted

RAISE_BUDGET = "To go on, raise the budget with `study.amend(budget=...)`."
LOOKS_CUMULATIVE = (
    "These look like running totals: every option's counts rise from period to period, as if each "
    "total held the one before. Added up, they would count the same trials many times."
)
SAY_WHICH = (
    "Give the totals again with `cumulative=True` if they are running ones, or with "
    "`cumulative=False` if each is its period's own."
)


def before_verdict(experiment: Experiment) -> list[str]:
    """Say why an experiment without a verdict cannot end with its guarantee, if it cannot."""
    found = [f"{LAPSED} {lapse}" for lapse in experiment.lapses()]
    return [*found, shortage] if (shortage := budget_shortage(experiment)) else found


def budget_shortage(experiment: Experiment) -> str | None:
    """Say so if the learner must try every arm, and too few trials can count for that."""
    ledger, problem = experiment.ledger, experiment.problem
    if ledger.budget is None:
        return None
    guides = ledger.queue[: experiment.evidence.slots.start]
    usable = ledger.budget + ledger.imported - sum(ledger.status[at] != DROPPED for at in guides)
    lacks = is_short(problem, experiment.policy().prepared, usable)
    return short_budget(problem, usable) if lacks else None


def failures_pay(experiment: Experiment) -> str | None:
    """Say if failed trials outscore real ones, so that the verdict answers the wrong question."""
    ledger, problem, worst = experiment.ledger, experiment.problem, experiment.worst
    if worst is None or FAILED not in ledger.status or TOLD not in ledger.status:
        return None
    rewards = np.array(ledger.reward)[np.array(ledger.status) == TOLD]
    usual, target = np.nanmedian(rewards), problem.outcomes[0].target
    gain = (worst - usual) * (-1 if problem.minimize else 1)
    if (gain if target is None else abs(usual - target) - abs(worst - target)) <= 0:
        return None
    return (
        f"A failed trial scores {worst:g}, which is better than most real results here, so an "
        "option gains by failing. Start again with a `worst=` that is "
        f"{'high' if problem.minimize else 'low'} enough."
    )


def about_results(experiment: Experiment, best: int | None, found: Estimates) -> list[str]:
    """Say which results do not count as one might expect."""
    ledger, problem, known = experiment.ledger, experiment.problem, experiment.known_scores()
    notes = _cut_short(experiment) + ([] if best is None else _at_worst(experiment, best))
    entry = ledger.learner
    if entry["guarantee"] == "calibrated" and "cell_noise" not in entry["settings"]:
        from argbest.learners.history.caveats import old_stop

        notes += old_stop(problem)
    if ledger.verdict is None:
        notes += reminders(experiment) + _held_back(experiment) + before_verdict(experiment)
        if ledger.earlier_arm and not experiment.policy().takes_guidance:
            notes.append(
                "The earlier measurements are kept but not used: they cannot guide paired trials, "
                "or a method whose guarantee needs its own choices."
            )
    notes += lacking(experiment) + _unmatched(experiment) + _failures(experiment)
    notes += _taken_back(experiment)
    return [*notes, *partial_note(known.take(found.trials[known.arms] < len(known.block_names)))]


def _held_back(experiment: Experiment) -> list[str]:
    ledger = experiment.ledger
    if not (waiting := experiment.evidence.held_back()):
        return []
    first = ledger.queue[ledger.prefix] + 1
    fix = (
        "Record its result, or that it failed or was lost."
        if first in ledger.workers
        else "It is to be done again, and the next `study.ask()` issues it again."
    )
    return [
        f"Trial {first} has no result, which holds back {counted(waiting, 'later result')}: "
        f"results count in the order asked. {fix}"
    ]


def lacking(experiment: Experiment) -> list[str]:
    """Say which of a front's trials lack an outcome, and whether that has stopped the search."""
    problem, names = experiment.problem, experiment.arms
    if not problem.question.objectives:
        return []
    if experiment.evidence.counts_earlier:
        return _unmodelled(experiment.policy().judge.learner)
    if experiment.ledger.learner_name != "contest":
        return []
    contest: Any = contest_of(experiment.policy().judge.learner)
    holes = contest.lost if contest.is_live else contest.cells.gaps.sum(axis=2)
    noisy = {own.name: at for at, own in enumerate(problem.outcomes) if not own.noise.is_exact}
    needs = " The guarantee needs that loss to have nothing to do with the values."
    notes = [
        _no_value(name, int(holes[at].sum()), itertools.compress(names, holes[at]))
        + needs * (not problem.over)
        for name, at in noisy.items()
        if holes[at].any()
    ]
    if barren := [names[arm] for arm in filter(contest.is_barren, np.flatnonzero(contest.open))]:
        notes.append(
            f"The trials of {listed(barren)} keep lacking an outcome, so the front cannot be "
            "settled. To leave an option out of a study, use `study.amend(drop_arm=...)`."
        )
    return notes


def _unmodelled(search: Any) -> list[str]:
    """Say which outcomes the models of factors have had to do without."""
    trials, notes = search.trials, []
    for at, outcome in enumerate(trials.outcomes if trials.told else ()):
        if len(arms := trials.arms[~(trials.having(at) | trials.failed)]):
            names = (search.arms[arm] for arm in np.unique(arms))
            notes.append(_no_value(outcome.name, len(arms), names))
    return notes


def _no_value(outcome: str, trials: int, arms: Iterable[Any]) -> str:
    return f"There is no {outcome} for {counted(trials, 'trial')}, of {listed(arms)}."


def _taken_back(experiment: Experiment) -> list[str]:
    """Only the user knows whether these were slips or a second look, so a verdict names them."""
    ledger = experiment.ledger
    changed = [
        f"trial {trial} (was {first:g})"
        for trial, first in ledger.undone.items()
        if first not in (None, ledger.reward[int(trial) - 1])
        and ledger.slot[int(trial) - 1] >= ledger.start
    ]
    if ledger.verdict is None or not changed:
        return []
    return [
        f"Results were taken back: {listed(changed)}. The guarantee holds only if they were "
        "entered by mistake, and not if they were dropped or measured again for their values."
    ]


def _unmatched(experiment: Experiment) -> list[str]:
    if experiment.ledger.learner_name != "contest":
        return []
    if not (alone := getattr(experiment.policy().judge.learner, "unmatched", 0)):
        return []
    return [
        f"{counted(alone, 'result')} had no trial of the control in the same round, and so count "
        "in their options' averages and in no comparison."
    ]


def _failures(experiment: Experiment) -> list[str]:
    problem, failed = experiment.problem, experiment.ledger.status.count(FAILED)
    assumed = problem.noise.bounds is None or problem.means_premise
    if not (failed and assumed and not problem.median and experiment.evidence.needs_worst):
        return []
    if problem.noise.basis == "large samples" and not problem.means_premise:
        return [
            f"{counted(failed, 'failed trial')} scored {experiment.worst:g}, so results are not "
            "bell-shaped. They all still count, and the guarantee is now approximate."
        ] * ("stated_noise" in experiment.ledger.learner)
    return [
        f"{counted(failed, 'failed trial')} scored {experiment.worst:g}. The guarantee needs what "
        "was assumed of the means and the noise to hold with such scores included."
    ]


def _cut_short(experiment: Experiment) -> list[str]:
    """Say whose times are only lower bounds."""
    ledger = experiment.ledger
    if not ledger.stopped:
        return []
    arms, counts = np.unique([ledger.arm[trial] for trial in ledger.stopped], return_counts=True)
    which = [
        f"{counted(count, 'trial')} of {experiment.arms[arm]}"
        for arm, count in zip(arms.tolist(), counts.tolist(), strict=True)
    ]
    return [
        f"Stopped on having clearly lost: {listed(which)}. The guarantee allows for that, but "
        "their medians may be larger than shown."
    ]


def _at_worst(experiment: Experiment, best: int) -> list[str]:
    """Query a verdict for an arm whose rewards never leave the worse bound."""
    ledger, noise, worst = experiment.ledger, experiment.problem.noise, experiment.worst
    is_cut_off = noise.bounds and noise.shape != "binary" and not experiment.evidence.failure_score
    if ledger.verdict is None or not is_cut_off:
        return []
    own = (np.array(ledger.status) == TOLD) & (np.array(ledger.arm) == best)
    if set(np.array(ledger.reward)[own]) != {worst}:
        return []
    return [
        f"Every trial of {experiment.arms[best]} scored the worst value, {worst:g}. If results "
        "were cut off there, the verdict says nothing of them: state wider bounds."
    ]
