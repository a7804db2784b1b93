"""A status in words that need no statistics: what to do, how sure that is, and why."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from argbest.core.outcome import REWARD
from argbest.engine.verdict import FALLEN
from argbest.errors import listed
from argbest.experiment.conclusion import is_withdrawn
from argbest.experiment.status import ArmStatus, Status, rounded
from argbest.results import counted
from argbest.studies.sheets.labels import Labels

_GUARANTEES = {
    "proven": "Proven",
    "approximate": "Approximate",
    "calibrated": "Tested on your past cases",
    "modelled": "The model's judgement",
    "none": "No guarantee",
}
_STAGES = {
    "running": ("In progress", "open"),
    "certified": ("Finished", "good"),
    "stopped": ("Finished", "weak"),
    "exhausted": ("Out of trials", "weak"),
    "misfit": ("The results do not fit", "weak"),
}
_SHOWN = 5


class Summary(NamedTuple):
    """`title` says what to do, and `sure` how sure that is. `statement` has the assumptions."""

    stage: str
    tone: str
    title: str
    sure: str
    label: str
    statement: str
    warnings: list[str]


def summarise(status: Status, say: Callable[[str], str] = str) -> Summary:
    """Say where a study or an analysis stands. `say` words the messages for their reader."""
    found, label = status._conclusion(_names(status)), _GUARANTEES[status.guarantee]
    stage, tone = _STAGES[status.state]
    sure, rest = found.sure, [found.assumes, found.advice]
    if found.promise:
        promise = found.promise.partition(": ")[2]
        label = f"The verdict will be: {label[0].lower()}{label[1:]}"
        rest.insert(0, promise[:1].upper() + promise[1:])
    if is_withdrawn(status.statement):  # The reasons are among the warnings.
        sure, rest = sure[: sure.index(FALLEN)], [FALLEN.partition(": ")[2].capitalize()]
    elif found.assumes:
        rest[-2] = f"It assumes that {found.assumes[0].lower()}{found.assumes[1:]}"
    statement = say(" ".join(filter(None, rest)))
    warnings = [say(warning) for warning in status.warnings]
    if status.unsettled and status.state != "running":
        which = listed(status.unsettled, _SHOWN)
        fix = say("If a near miss will do, use `study.amend(limit=...)`.")
        warnings.append(
            f"The trials do not show which side of the limits these are on: {which}. {fix}"
        )
    return Summary(stage, tone, found.title, say(sure).strip(), label, statement, warnings)


def labels_of(status: Status) -> Labels:
    """Return the study's labels. An objective names the result, if the user has not."""
    labels = status._labels or Labels()
    own = status._problem.question.reward or "Vote" * status._problem.pairwise
    units = {REWARD: labels.units[own]} if own in labels.units else {}
    return Labels(labels.result or own, {**units, **labels.units})


def setting(status: Status, arm: Any) -> str:
    """Name an option, with any factors' names and units, as in "temp 90 °C, base KOAc"."""
    space, units = status._problem.factors, labels_of(status).units
    if space is None or space.titles is not None or not hasattr(arm, "labels"):
        return str(arm)
    levels = arm.labels().items()
    return ", ".join(f"{name} {level} {units.get(name, '')}".strip() for name, level in levels)


def standing(status: Status, arm: ArmStatus) -> str:
    """Say where an option stands. Only a certified one is called chosen."""
    if str(arm.arm) in status._answer_names:
        return {"certified": "chosen", "running": "leader"}.get(status.state, "best guess")
    if status._was_dropped(arm):
        return "dropped"
    if arm.arm in status.unsettled:
        return "limit unsettled"
    if arm.ruled_out:
        return "not needed" if status._lead(arm) > 0 else "ruled out"
    if str(arm.arm) == str(status._problem.question.stored().get("control")):
        return "the control"
    if status._problem.question.control is not None and arm.lift_interval:
        low, high = arm.lift_interval
        if low > 0 if status._minimize else high < 0:
            return "worse than the control"
    return "added" if str(arm.arm) in status._changed else "not ruled out"


def statistic(status: Status) -> str:
    """Say what the options' estimates are, with no name or unit."""
    return "adjusted mean" if status._adjusts else status._problem.question.statistic


def direction(status: Status) -> str:
    """Say which results are better."""
    aims = [
        f"{('higher', 'lower')[aim.minimize]} {aim.name}"
        if aim.target is None
        else f"{aim.name} nearer {aim.target:g}"
        for aim in status._problem.question.objectives
    ]
    plain = f"{'Lower' if status._minimize else 'Higher'} is better."
    return f"The aim is {' and '.join(aims)}." if aims else plain


def lifts(status: Status) -> list[str]:
    """Say how each variant of an A/B test compares with the control."""
    name = labels_of(status).result or "the result"
    return [
        f"{setting(status, arm.arm)} changes {name} by {arm.relative_lift:+.1%} against the "
        f"control (likely range {ends[0]:+.1%} to {ends[1]:+.1%})."
        for arm in status._ranked()[:_SHOWN]
        if (ends := arm.relative_lift_interval) and math.isfinite(ends[1])
    ] * (status.guarantee != "none")


def why(status: Status) -> list[str]:
    """Compare the answer with its nearest rival, by the figures that the table shows."""
    tried = [arm for arm in status._ranked() if arm.estimate is not None]
    question = status._problem.question
    if not tried and status.guide_only:
        return [
            "The results so far only guide the search, so its figures begin with the next ones."
        ]
    if not tried:
        waiting = f"None of the {counted(status.told, 'result')} entered counts yet."
        return [waiting if status.told else "No results yet."]
    rival = next((a for a in tried[1:] if standing(status, a) in _RIVALS), None)
    if (
        question.objectives
        or status._problem.pairwise
        or str(tried[0].arm) not in status._answer_names
    ):
        return [direction(status)] * bool(question.objectives)
    told = [f"{_scored(status, arm)}." for arm in (tried[0], rival) if arm]
    return [" ".join([*told, direction(status)])]


_RIVALS = (
    "not needed",
    "ruled out",
    "added",
    "the control",
    "worse than the control",
    "not ruled out",
)


def _scored(status: Status, arm: ArmStatus) -> str:
    size = _with_unit(status, rounded(arm)[0])
    basis = counted(arm.trials + arm.known, "result")
    return f"The {statistic(status)} of {setting(status, arm.arm)} is {size}, from {basis}"


def _names(status: Status) -> list[Any]:
    if status._problem.factors is None or len(status._named) != len(status.answer):
        return status._named
    control = status._problem.question.stored().get("control")
    names = [arm if arm == control else setting(status, arm) for arm in status.answer]
    return names if len(names) < 2 else [f"({name})" for name in names]


def _with_unit(status: Status, number: str) -> str:
    return f"{number} {labels_of(status).units.get(REWARD, '')}".strip()
