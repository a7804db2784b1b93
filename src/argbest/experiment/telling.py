"""The rules for taking in results."""

import logging
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from argbest.core.budget import to_cost
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import to_fraction
from argbest.experiment.asking import Trial, issue_earlier, require_any_sampling, trial_of
from argbest.experiment.ledger import FAILED, OUTCOMES, PENDING, TO_REDO, TOLD
from argbest.results import counted
from argbest.studies.log.journal import Journal
from argbest.studies.prior.earlier import new_lines

WORDS = ("failed", "abandoned", "lost")
"""What can be told in place of a reward."""

Measurements = Sequence[tuple[int, float]]
"""Pairs of an arm's index and a reward."""

_log = logging.getLogger("argbest")
_SAME = 1e-14  # Spreadsheets keep 15 digits.


def trial_id(journal: Journal, trial: Any) -> int:
    """Return the id of a trial of this study, given the trial or its id."""
    given, asked = trial.id if isinstance(trial, Trial) else trial, len(journal.ledger.arm)
    try:
        number = given if type(given) is int else to_fraction(given, "A trial's id")
    except InputError:
        number = 0
    if isinstance(given, bool) or number.denominator != 1 or not 1 <= number <= asked:
        known = f"Its ids run from 1 to {asked}" if asked else "None has been asked for yet"
        raise InputError(
            f"This study has no trial {str(given)[:60]!r}. {known}; `study.status()` lists the "
            "pending ones."
        )
    if isinstance(trial, Trial) and str(trial) != str(ours := trial_of(journal, int(number))):
        raise InputError(f"{trial} is from another study. This one has {ours}.")
    return int(number)


def tell(
    journal: Journal,
    trial: int,
    result: Any,
    *,
    correct: bool,
    detail: dict[str, Any] | None = None,
    cost: Any = None,
    outcomes: Any = None,
) -> None:
    """Record a reward or one of `WORDS`. Saying the same again changes nothing."""
    ledger, cost = journal.ledger, None if cost is None else to_cost(cost)
    word = result.strip().lower() if isinstance(result, str) else None
    before = OUTCOMES[ledger.outcome[trial - 1]]
    if word in ("abandoned", "lost"):
        if word == "lost" and journal.problem.blocks and ledger.outcome[trial - 1] == TO_REDO:
            raise InputError(f"Trial {trial} is to be issued again. Tell that new trial as lost.")
        if before == "pending":
            _abandon(journal, trial, cost, lost=word == "lost")
        elif before != "abandoned":
            raise InputError(
                f"Trial {trial} has a result, and a result is never dropped.",
                code="conflict",
                trial=trial,
                first="failed" if before == "failed" else ledger.reward[trial - 1],
                then=word,
            )
        return
    if before == "abandoned":
        raise InputError(
            f"Trial {trial} was abandoned, so its result cannot count. Add it as an earlier "
            "measurement: `study.add_earlier(...)`.",
            code="conflict",
            trial=trial,
            first="abandoned",
            then=result,
        )
    failed = word == "failed"
    if word == "nan" or (isinstance(result, float) and math.isnan(result)):
        raise InputError(
            "A reward must be a finite number, not nan. If the trial gave none, tell it as failed, "
            "or as abandoned if the cause had nothing to do with its arm."
        )
    reward = _failure_score(journal) if failed else journal.problem.noise.check(result)
    fields = {} if failed else measured(journal.problem, outcomes)
    if ledger.outcome[trial - 1] == PENDING:
        kind: Any = "fail" if failed else "tell"
        journal.record(kind, trial, reward=reward, price=cost, fields=fields, **detail or {})
    else:
        _tell_again(journal, trial, (reward, cost, fields), failed, correct)


def measured(problem: Problem, outcomes: Any) -> dict[str, Any]:
    """Check a result's other outcomes, and return them as an event's fields."""
    if not isinstance(outcomes, Mapping | None):
        raise InputError("Give the outcomes by name, as in {'purity': 97.5}.")
    if problem.question.limits:
        return {"outcomes": problem.question.read(outcomes)}
    for name in outcomes or ():
        raise InputError(
            f"There is no outcome {name!r}, since this study has no limit. To keep it beside the "
            "trial, put it in a column of the sheet."
        )
    return {}


def set_worst(journal: Journal, value: Any) -> None:
    """Declare what a failed trial scores. Once one has, that cannot change."""
    ledger, worst = journal.ledger, journal.problem.noise.check(value)
    if worst == ledger.worst:
        return
    if FAILED in ledger.outcome and (scored := worst_value(journal)) not in (worst, None):
        raise InputError(f"Failed trials have already scored {scored:g}, so that cannot change.")
    journal.record("worst", reward=worst)


def worst_value(journal: Journal) -> float | None:
    """Return what a failed trial scores: the declared value, or the worse bound of the noise."""
    declared = journal.ledger.worst
    return _worse_bound(journal.problem) if declared is None else declared


def add_earlier(
    journal: Journal,
    measurements: Measurements,
    *,
    evidence: bool,
    force: bool,
    once: bool,
    outcomes: Sequence[Any] = (),
) -> Sequence[int]:
    """Record pairs that were measured without being asked for. Return the places of those added.

    With `once`, those that the study already has are skipped.
    """
    ledger = journal.ledger
    if journal.problem.over:
        raise InputError(
            "Under `over='blocks'` an earlier score counts, once its block is known. Give such "
            "scores with `study.add_known(...)`."
        )
    fields = [measured(journal.problem, each) for each in outcomes or [None] * len(measurements)]
    if ledger.in_any_order:
        require_room(journal, [arm for arm, _ in measurements])
    new = new_lines(journal, measurements, evidence) if once else range(len(measurements))
    measurements, fields = [measurements[at] for at in new], [fields[at] for at in new]
    if not evidence or ledger.in_any_order:
        for (arm, reward), own in zip(measurements, fields, strict=True):
            journal.record("earlier", arm=arm, reward=reward, fields=own)
        return new
    if journal.definition.blocks:
        raise InputError(
            "Paired trials meet the blocks in the study's own random order, so earlier "
            "measurements cannot count as evidence. Add them without `as_evidence=True`. If only "
            "these blocks matter, they can count: use `study.amend(over='blocks')`, and then "
            "`study.add_known(...)`."
        )
    if measurements:  # Also after a verdict, which a correction may undo.
        require_any_sampling(journal, "Earlier measurements were given as evidence", force)
    if once and measurements and ledger.imported:
        before = counted(ledger.imported, "earlier measurement")
        _log.warning("These count on top of %s, and must not repeat any.", before)
    last = {"turns_from": _first_free_slot(journal)}
    for place, (arm, reward) in enumerate(measurements, 1):
        detail = last if place == len(measurements) else {}
        trial = issue_earlier(journal, arm, **detail)
        journal.record("tell", trial, reward=reward, fields=fields[place - 1])
    return new


def require_room(journal: Journal, arms: Sequence[int]) -> None:
    """Refuse results on more arms than a model holds."""
    from argbest.learners.factors.surrogate import MAX_RESULTS

    if (count := len({*arms, *journal.ledger.arm, *journal.ledger.earlier_arm})) > MAX_RESULTS:
        raise InputError(
            f"That makes results on {count:,} arms, and the model holds {MAX_RESULTS:,}. Give the "
            "rest as a past campaign, with `scenario=`."
        )


def _first_free_slot(journal: Journal) -> int:
    """Return the first slot that may still change places with new measurements.

    A learner that has had a chance of a verdict would get a second one from a new order. One that
    must try every arm has had none while an arm is untried, as when each arm has its own file.
    """
    ledger = journal.ledger
    if ledger.verdict is None and ledger.stretches and ledger.stretches[-1][1] == len(ledger.queue):
        untried = np.count_nonzero(ledger.turns) < len(journal.problem.arms)
        if untried and journal.follower().prepared.tries_every_arm:
            return ledger.stretches[-1][0]
    return len(ledger.queue)


def _tell_again(
    journal: Journal, trial: int, result: tuple[Any, float | None, Any], failed: bool, correct: bool
) -> None:
    """A cost that differs replaces the old one, since no guarantee rests on it."""
    reward, cost, fields = result
    outcome, before = journal.ledger.outcome[trial - 1], journal.ledger.reward[trial - 1]
    others, alike = (
        journal.ledger.measured.get(str(trial), {}),
        outcome == (FAILED if failed else TOLD),
    )
    pairs: Any = [
        (before, reward),
        *((others.get(k), v) for k, v in fields.get("outcomes", {}).items()),
    ]
    if alike and (reward is None or all(math.isclose(a, b, rel_tol=_SAME) for a, b in pairs)):
        if cost is None or math.isclose(cost, journal.ledger.cost[trial - 1], rel_tol=_SAME):
            return
        reward, correct = None if reward is None else before, True
    if not correct:
        raise InputError(
            f"Trial {trial} was already told as {'failed' if outcome == FAILED else before}"
            f"{_beside(others)}, not {'failed' if failed else reward}"
            f"{_beside(fields.get('outcomes', {}))}. If that was a typo, repeat this with "
            "`correct=True`. Measuring again is a new trial: `study.ask(arm=...)`.",
            code="conflict",
            trial=trial,
            first="failed" if outcome == FAILED else before,
            then="failed" if failed else reward,
        )
    detail: dict[str, Any] = {"failed": True} if failed else {}
    journal.record("correct", trial, reward=reward, price=cost, fields=fields, **detail)


def _beside(outcomes: Mapping[str, float]) -> str:
    return "".join(f" with {name} {value:g}" for name, value in outcomes.items())


def _abandon(journal: Journal, trial: int, cost: float | None, *, lost: bool) -> None:
    """Close the gap where that is safe. Otherwise the same trial is asked for again."""
    if lost and journal.problem.blocks:
        if journal.problem.over or not journal.follower().any_sampling:
            raise InputError(
                "This study's guarantee needs that very trial. Tell it as abandoned, and it is "
                "issued again."
            )
        journal.record("drop", trial, price=cost, lost=True)
        return
    free = journal.ledger.verdict is None and journal.follower().takes_guidance
    free = free or journal.ledger.in_any_order
    journal.record("drop" if free else "redo", trial, price=cost)


def _failure_score(journal: Journal) -> float | None:
    """A model needs no score: it takes a failure as the worst result so far."""
    if (worst := worst_value(journal)) is None and not journal.ledger.in_any_order:
        raise InputError(
            "A failed trial scores the worst value, and this study has none. Declare it with "
            "`worst=`. If the failure had nothing to do with the arm or its result, tell "
            "the trial as abandoned."
        )
    return worst


def _worse_bound(problem: Problem) -> float | None:
    return None if problem.noise.bounds is None else problem.noise.bounds[problem.minimize]
