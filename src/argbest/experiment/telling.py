"""The rules for taking in results."""

import math
from collections.abc import Mapping
from typing import Any

from argbest.core.budget import to_cost
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import to_fraction
from argbest.experiment import partial
from argbest.experiment.experiment import Experiment, Trial
from argbest.experiment.ledger import FAILED, PENDING, STATUSES, TO_REDO, TOLD
from argbest.experiment.partial import SAME

WORDS = ("failed", "abandoned", "lost")
"""What can be told in place of a reward."""
NAN = ("nan", "-nan")


def trial_id(experiment: Experiment, trial: Any) -> int:
    """Return the id of a trial of this study, given the trial or its id."""
    given, asked = trial.id if isinstance(trial, Trial) else trial, len(experiment.ledger.arm)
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
    ours = experiment.trial(int(number)) if isinstance(trial, Trial) else None
    if ours and (str(trial.arm), str(trial.block)) != (str(ours.arm), str(ours.block)):
        raise InputError(f"{trial} is from another study. This one has {ours}.")
    return int(number)


def tell(
    experiment: Experiment,
    trial: int,
    result: Any,
    *,
    correct: bool,
    detail: dict[str, Any] | None = None,
    cost: Any = None,
    outcomes: Any = None,
) -> None:
    """Record a reward, one of `WORDS`, or "pending". Saying the same again changes nothing."""
    ledger, cost = experiment.ledger, None if cost is None else to_cost(cost)
    result, outcomes = partial.apart(experiment.problem, result, outcomes)
    in_parts = partial.is_partial(experiment.problem, result, outcomes)
    word = result.strip().lower() if isinstance(result, str) and not in_parts else None
    before = STATUSES[ledger.status[trial - 1]]
    if before != "pending" and _must_reopen(experiment, trial, word, correct):
        _reopen(experiment, trial, word or result, correct)
        before = "pending"
    if word == "pending":
        if correct and str(trial) in ledger.parts:
            experiment.record("part", trial, fields={"outcomes": {}})
        return
    if word in ("abandoned", "lost"):
        if word == "lost" and experiment.problem.blocks and ledger.status[trial - 1] == TO_REDO:
            raise InputError(f"Trial {trial} is to be issued again. Record that new trial as lost.")
        if before == "pending":
            _abandon(experiment, trial, cost, lost=word == "lost")
        return
    if in_parts:
        values = partial.merged(experiment, trial, result, outcomes, correct=correct)
        partial.tell_values(experiment, trial, values, cost, detail or {})
        return
    failed = has_failed(experiment, result)
    fields = (
        partial.at_worst(experiment.problem) if failed else measured(experiment.problem, outcomes)
    )
    arm, reward_of = ledger.arm[trial - 1], experiment.evidence.reward_of
    reward = _failure_score(experiment) if failed else reward_of(experiment.problem, arm, result)
    if ledger.status[trial - 1] == PENDING:
        kind: Any = "fail" if failed else "tell"
        experiment.record(kind, trial, reward=reward, price=cost, fields=fields, **detail or {})
    else:
        _tell_again(experiment, trial, (reward, cost, fields), failed, correct)


def _must_reopen(experiment: Experiment, trial: int, word: str | None, correct: bool) -> bool:
    """Tell whether an entry must be undone first. One result can replace another in place."""
    status = experiment.ledger.status[trial - 1]
    if word not in ("abandoned", "lost"):
        return word == "pending" or status not in (TOLD, FAILED)
    was = "lost" if trial - 1 in experiment.ledger.lost else "abandoned"
    is_other = correct and word != was and bool(experiment.problem.blocks)
    return status in (TOLD, FAILED) or is_other


def _reopen(experiment: Experiment, trial: int, then: Any, correct: bool) -> None:
    ledger, index = experiment.ledger, trial - 1
    slot, first = ledger.slot[index], STATUSES[ledger.status[index]]
    if (successor := ledger.queue[slot] + 1) != trial:
        raise InputError(f"Trial {trial} was issued again as trial {successor}. Record that one.")
    if any(start <= slot < stop for start, stop in ledger.stretches):
        raise InputError(f"Trial {trial} is an earlier measurement, so only its value can change.")
    if not correct:
        had = "was abandoned" if first == "abandoned" else "has a result"
        raise InputError(
            f"Trial {trial} {had}. If that was entered by mistake, repeat this with "
            "`correct=True`. Never choose which results to keep by their values.",
            code="conflict",
            trial=trial,
            first=ledger.reward[index] if first == "told" else first,
            then=then,
        )
    price = experiment.price(ledger.assignment(index)) if first == "abandoned" else None
    experiment.record("reopen", trial, price=price)


def has_failed(experiment: Experiment, result: Any) -> bool:
    """Tell whether a result is "failed", or NaN, which is the same to a model of factors."""
    word = str(result).strip().lower()
    if word in NAN and experiment.evidence.needs_worst:
        raise InputError(
            "A result must be a finite number, not nan. If the trial gave none, record it as "
            "failed, or as lost if the cause had nothing to do with its option."
        )
    return word == "failed" or word in NAN


def earlier_reward(experiment: Experiment, result: Any, arm: int = 0) -> float:
    """Check an earlier measurement. One that failed is NaN, which only a model can take.

    A vote needs its `arm`, since it may name its winner.
    """
    if not experiment.evidence.needs_worst and has_failed(experiment, result):
        return math.nan if experiment.worst is None else experiment.worst
    return experiment.evidence.reward_of(experiment.problem, arm, result)


def measured(problem: Problem, outcomes: Any) -> dict[str, Any]:
    """Check a result's other outcomes, and return them as an event's fields."""
    if not isinstance(outcomes, Mapping | None):
        raise InputError("Give the outcomes by name, as in {'purity': 97.5}.")
    if problem.question.outcomes:
        return {"outcomes": problem.question.read(outcomes)}
    for name in outcomes or ():
        raise InputError(
            f"There is no outcome {name!r}, since this study has no limit or other objective. To "
            "keep it beside the trial, put it in a column of the sheet."
        )
    return {}


def checked_worst(problem: Problem, value: Any) -> float:
    """Check a score for failed trials."""
    if problem.pairwise:
        raise InputError("A failed vote counts as a tie. Drop `worst=`.")
    return problem.noise.check(value)


def set_worst(experiment: Experiment, value: Any) -> None:
    """Declare what a failed trial scores. Once one has, that cannot change."""
    ledger, worst = experiment.ledger, checked_worst(experiment.problem, value)
    if worst == ledger.worst:
        return
    if FAILED in ledger.status and (scored := experiment.worst) not in (worst, None):
        raise InputError(f"Failed trials have already scored {scored:g}, so that cannot change.")
    experiment.record("worst", reward=worst)


def _tell_again(
    experiment: Experiment,
    trial: int,
    result: tuple[Any, float | None, Any],
    failed: bool,
    correct: bool,
) -> None:
    """A cost that differs replaces the old one, since no guarantee rests on it."""
    reward, cost, fields = result
    outcome, before = experiment.ledger.status[trial - 1], experiment.ledger.reward[trial - 1]
    others, alike = (
        experiment.ledger.measured.get(str(trial), {}),
        outcome == (FAILED if failed else TOLD),
    )
    pairs: Any = [
        (before, reward),
        *((others.get(k), v) for k, v in fields.get("outcomes", {}).items()),
    ]
    if alike and (reward is None or all(math.isclose(a, b, rel_tol=SAME) for a, b in pairs)):
        if cost is None or math.isclose(cost, experiment.ledger.cost[trial - 1], rel_tol=SAME):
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
    experiment.record("correct", trial, reward=reward, price=cost, fields=fields, **detail)


def _beside(outcomes: Mapping[str, float]) -> str:
    return "".join(f" with {name} {value:g}" for name, value in outcomes.items())


def _abandon(experiment: Experiment, trial: int, cost: float | None, *, lost: bool) -> None:
    """Close the gap where that is safe. Otherwise the same trial is asked for again."""
    if lost and experiment.block_order:
        if experiment.problem.over or not experiment.policy().any_sampling:
            raise InputError(
                "This study's guarantee needs that very trial. Use `study.tell(id, 'abandoned')`, "
                "and it is issued again."
            )
        experiment.record("drop", trial, price=cost, lost=True)
        return
    free = experiment.ledger.verdict is None and experiment.policy().takes_guidance
    experiment.record("drop" if free else "redo", trial, price=cost)


def _failure_score(experiment: Experiment) -> float | None:
    """A model needs no score: it takes a failure as the worst result so far."""
    if (worst := experiment.worst) is None and experiment.evidence.needs_worst:
        raise InputError(
            "A failed trial scores the worst value, and this study has none. Declare it with "
            "`worst=`. If the failure had nothing to do with the option or its result, record "
            "the trial as lost."
        )
    return worst
