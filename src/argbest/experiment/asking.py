"""Asking by hand or by a worker: trials to redo, trials that the user chose, and budgets."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from argbest.core.budget import ROUNDING, Budget
from argbest.core.combination import JOINER, Combination
from argbest.core.pairs import Pair
from argbest.errors import InputError, listed
from argbest.experiment import cautions
from argbest.experiment.experiment import Experiment, Trial
from argbest.results import Result, columns, counted, paragraph, percent

Levels = Mapping[str, Any] | None
"""A level for each of some factors."""


@dataclass(frozen=True)
class Asked(Result):
    """New trials, and why there are fewer than were wanted."""

    trials: list[Trial]
    state: str
    note: str
    warnings: list[str]
    shares: dict[Any, float] | None = None

    def body(self) -> str:
        cells = {
            "id": [trial.id for trial in self.trials],
            _title_of([trial.arm for trial in self.trials]): [trial.arm for trial in self.trials],
            "block": ["" if trial.block is None else str(trial.block) for trial in self.trials],
            "repeat": ["yes" * trial.repeat for trial in self.trials],
        }
        used = {title: own for title, own in cells.items() if any(cell != "" for cell in own)}
        lines = list(zip(*used.values(), strict=True))
        table = columns(list(used), lines, align="><<<"[: len(used)]) if lines else ""
        return "\n\n".join(filter(None, [table, paragraph(self.note)]))


def _title_of(arms: list[Any]) -> str:
    """Head settings by their factors' names, if all have the same ones."""
    if arms and isinstance(arms[0], Pair):
        return "left vs right"
    heads = {
        JOINER.join(arm) if isinstance(arm, Combination) and JOINER in str(arm) else "arm"
        for arm in arms
    }
    return heads.pop() if len(heads) == 1 else "arm"


def report(
    experiment: Experiment, trials: list[Trial], wanted: int | None, state: str, fix: Levels
) -> Asked:
    """Explain what an ask came to. `state` is the study's, after the checks."""
    ledger, note = experiment.ledger, ""
    if state != "running":
        more = f" {cautions.RAISE_BUDGET}" if ledger.verdict is None else ""
        note = f"The study is over ({state}); `study.status()` has the result.{more}"
    elif shares := experiment.policy().shares():
        split = listed((f"{arm} {percent(share)}" for arm, share in shares.items() if share), 100)
        note = f"This study takes totals. Split the next period's trials at random: {split}."
        return Asked(trials, state, note, [], shares)
    elif (repeated := experiment.repeat_due()) is not None:
        note = (
            f"{experiment.problem.arms[repeated]} is repeated on purpose, to check that trials are "
            "exact, as was stated. Measure it afresh: the verdict waits for it."
        )
    elif fix and not trials and not experiment.evidence.is_waiting and ledger.room:
        levels = listed(f"{name}={level}" for name, level in fix.items())
        note = f"Nothing is left to try with {levels}."
    elif len(trials) < (wanted or 1):
        arm, count = experiment.next_choice()
        spent = ledger.room == 0 or (count and not experiment.affordable(arm))
        cause = "The budget is spent" if spent else "Nothing more is worth asking now"
        note = f"{cause}. Record the pending trials: {listed(ledger.workers)}."
    warnings = cautions.before_verdict(experiment) if ledger.verdict is None else []
    return Asked(trials, state, note, warnings)


def ask(
    experiment: Experiment,
    count: int | None,
    *,
    force: bool,
    worker: str = "",
    fix: Levels = None,
) -> list[Trial]:
    """Issue up to `count` trials, or a batch. Abandoned ones that must be redone come first."""
    ledger = experiment.ledger
    if experiment.evidence.state != "running" or experiment.policy().shares():
        return []
    owner: dict[str, Any] = {"worker": worker} if worker else {}
    if ledger.to_redo and in_rounds(experiment) and not (force and count):
        count = min(count or len(ledger.to_redo), len(ledger.to_redo))  # The batch is not over.
    count = count or experiment.problem.batch
    trials = [
        _issue(experiment, ledger.arm[redone - 1], redoes=redone, **owner)
        for redone in ledger.to_redo[:count]
    ]
    if (repeated := experiment.repeat_due()) is not None:
        if len(trials) < count and not experiment.under_way(repeated):
            trials.append(_issue(experiment, repeated, by="repeat", **owner))
        return trials
    wanted = min(count - len(trials), ledger.room)
    if wanted > 0 and in_rounds(experiment):
        _keep_rounds(experiment, wanted, force)
    with experiment.policy().fixing(fix or {}):
        if shuffled := _in_random_order(experiment, wanted):
            return trials + [_issue(experiment, arm, **owner) for arm in shuffled]
        trials += [experiment.trial(at) for ids in experiment.ask(wanted, **owner) for at in ids]
    if wanted > 0 and not experiment.evidence.is_waiting and not experiment.next_choice()[1]:
        experiment.end()
    return trials


def register(experiment: Experiment, arm: int, count: int, *, force: bool) -> list[Trial]:
    """Issue trials of an arm that the user chose."""
    ledger, blocks = experiment.ledger, len(experiment.block_order)
    if experiment.evidence.state != "running":
        return []
    if experiment.policy().shares():
        raise InputError("This study takes totals, and no single trials. Record a total.")
    for dropped in set(experiment.evidence.arms_in(arm)) & set(ledger.closed):
        name = experiment.problem.arms[dropped]
        raise InputError(
            f"The option {name} was dropped. Bring it back with `study.amend(add_arm=...)`."
        )
    left = blocks - ledger.turns_of(arm) - ledger.known_arm.count(arm)
    if blocks and count > left and not experiment.evidence.counts_earlier:
        name = experiment.problem.arms[arm]
        raise InputError(f"The option {name} has {counted(left, 'block')} left to meet.")
    if (count := min(count, ledger.room)) > 0:
        require_any_sampling(experiment, "A trial was chosen by hand", force)
    arms = experiment.evidence.arranged(arm, count, experiment.seed)
    return [_issue(experiment, arm, by="hand") for arm in arms if experiment.affordable(arm)]


def set_budget(experiment: Experiment, budget: Budget) -> None:
    """Set the most trials to ask for in all, or the most to spend."""
    ledger, (trials, cost) = experiment.ledger, budget
    if budget == (ledger.budget, ledger.cost_budget):
        return
    if cost is not None and cost * ROUNDING < ledger.paid:
        raise InputError(
            f"The budget counts all of the study's trials, which cost {ledger.paid:,.6g} so far, "
            f"so it cannot be {cost:,.6g}."
        )
    if trials is not None and trials < ledger.spent:
        raise InputError(
            f"The budget counts all of the study's trials, and {ledger.spent:,} have been asked "
            f"for, so it cannot be {trials:,}."
        )
    detail = budget_detail(budget, experiment.problem.batch, ledger.learner["guarantee"])
    experiment.record("budget", **detail)


def budget_detail(budget: Budget, batch: int, guarantee: str) -> dict[str, Any]:
    """Return a budget as the log holds it. Refuse one that would cut a calibrated batch short."""
    trials, cost = budget
    if guarantee == "calibrated" and (trials % batch if trials else cost and batch > 1):
        such = f"'{batch} trials'" if trials is None else f"{trials + -trials % batch:,}"
        raise InputError(
            f"The stopping rule is calibrated on whole batches of {batch:,}, so the budget must be "
            f"a multiple of that, such as {such}."
        )
    return {"trials": trials} | ({} if cost is None else {"cost": cost})


def in_rounds(experiment: Experiment) -> bool:
    """Tell whether the guarantee rests on whole batches, each told before the next is asked.

    It still does after a correction has suspended it, since another correction can bring it back.
    """
    return (
        experiment.policy().prepared.guarantee == "calibrated" and not experiment.ledger.departures
    )


def require_any_sampling(experiment: Experiment, what: str, force: bool) -> None:
    """Refuse trials that the learner did not choose, if its guarantee needs its own."""
    policy = experiment.policy()
    if policy.any_sampling or policy.prepared.guarantee == "none" or experiment.ledger.departures:
        return
    name = policy.prepared.name
    reason = f"{what}, but the guarantee of the learner {name} covers only its own choices."
    _depart(experiment, reason, "Leave the choice to it", force)


def _in_random_order(experiment: Experiment, wanted: int) -> list[int]:
    """Return a paired round's arms, shuffled within each block so that no arm always goes first.

    It is empty where the trials must be issued one by one, as the learner chooses them.
    """
    ledger, blocks, policy = experiment.ledger, len(experiment.block_order), experiment.policy()
    free = policy.any_sampling and not policy.picks_blocks and ledger.cost_budget is None
    free = free and not experiment.evidence.counts_earlier
    if wanted < 2 or not (blocks and free) or cautions.budget_shortage(experiment):
        return []
    rng = np.random.default_rng([experiment.seed, 1, len(ledger.queue)])
    twin, turns = policy.judge.copy(), Counter[int]()
    found: list[tuple[int, float, int]] = []
    while len(found) < wanted:
        arm, count = twin.select(rng)
        if not count or (turn := ledger.turns_of(arm) + turns[arm]) >= blocks:
            break
        twin.reserve(arm, 1)
        turns[arm] += 1
        found.append((turn, rng.random(), arm))
    return [arm for *_, arm in sorted(found)]


def _keep_rounds(experiment: Experiment, wanted: int, force: bool) -> None:
    ledger, batch = experiment.ledger, experiment.problem.batch
    calibrated = (
        f"the stopping rule was calibrated on batches of {batch:,}, each told before the next"
    )
    if experiment.evidence.is_waiting:
        reason = f"More trials were asked for while results were pending, but {calibrated}."
        remedy = f"First record trials {listed(ledger.workers)}; `study.sheet()` lists them"
        _depart(experiment, reason, remedy, force)
    elif wanted != batch:
        reason = f"A batch of {wanted:,} was asked for, but {calibrated}."
        remedy = f"Ask for {batch:,}, or start anew with `batch={wanted}`"
        _depart(experiment, reason, remedy, force)


def _depart(experiment: Experiment, reason: str, remedy: str, force: bool) -> None:
    if not force:
        raise InputError(
            f"{reason} {remedy}; or use `force=True`, which gives up the guarantee for good."
        )
    experiment.record("depart", reason=reason)


def _issue(experiment: Experiment, arm: int, **detail: Any) -> Trial:
    return experiment.trial(experiment.issue(arm, **detail)[0])
