"""The rules for issuing trials."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from argbest.core.budget import ROUNDING, Budget
from argbest.engine.seeds import is_short
from argbest.engine.verdict import short_budget
from argbest.errors import InputError, listed
from argbest.experiment.ledger import DROPPED
from argbest.learners.protocol import NO_ARM
from argbest.results import Result, columns, counted, paragraph, percent
from argbest.studies.log.journal import LAPSED, Journal


@dataclass(frozen=True)
class Trial(Result):
    """One measurement to make.

    Attributes:
        id: The number by which its result is told.
        arm: What to try.
        block: In a paired study, what to try it on.
    """

    id: int
    arm: Any
    block: Any = None

    def __str__(self) -> str:
        return f"trial {self.id}: {self.arm}" + ("" if self.block is None else f" on {self.block}")


@dataclass(frozen=True)
class Asked(Result):
    """New trials, and why there are fewer than were wanted."""

    trials: list[Trial]
    state: str
    note: str
    warnings: list[str]
    shares: dict[Any, float] | None = None

    def body(self) -> str:
        width = 2 + any(trial.block is not None for trial in self.trials)
        lines = [(trial.id, trial.arm, trial.block)[:width] for trial in self.trials]
        table = columns(("id", "arm", "block")[:width], lines, align="><<"[:width]) if lines else ""
        return "\n\n".join(filter(None, [table, paragraph(self.note)]))


def report(journal: Journal, trials: list[Trial], wanted: int | None, state: str) -> Asked:
    """Explain what an ask came to. `state` is the study's, after the checks."""
    ledger, note = journal.ledger, ""
    if state != "running":
        more = " To go on, raise the budget with `study.amend(budget=...)`." * (
            ledger.verdict is None
        )
        note = f"The study is over ({state}); `study.status()` has the result.{more}"
    elif ledger.takes_totals:
        shares = shares_of(journal)
        split = listed((f"{arm} {percent(share)}" for arm, share in shares.items() if share), 100)
        note = f"This study takes totals. Split the next period's trials at random: {split}."
        return Asked(trials, state, note, [], shares)
    elif (repeated := journal.repeat_due()) is not None:
        note = (
            f"{journal.problem.arms[repeated]} is repeated on purpose, to check that trials are "
            "exact, as was stated. Measure it afresh: the verdict waits for it."
        )
    elif len(trials) < (wanted or 1):
        arm = journal.next_arm()
        spent = _room(journal) == 0 or (arm != NO_ARM and not journal.affords(arm))
        cause = "The budget is spent" if spent else "Nothing more is worth asking now"
        note = f"{cause}. Tell the pending trials: {listed(ledger.workers)}."
    return Asked(trials, state, note, cautions(journal) if ledger.verdict is None else [])


def shares_of(journal: Journal) -> dict[Any, float]:
    """Return each arm's share of the next period: equal among those still in question."""
    marks = journal.follower().judge.learner.open  # type: ignore[attr-defined]
    return dict(zip(journal.problem.arms, (marks / max(marks.sum(), 1)).tolist(), strict=True))


def cautions(journal: Journal) -> list[str]:
    """Say why a study without a verdict cannot end with its guarantee, if it cannot."""
    found, budget = [f"{LAPSED} {lapse}" for lapse in journal.lapses()], usable_budget(journal)
    return found + [short_budget(journal.problem, budget or 0)] * lacks_budget(journal)


def lacks_budget(journal: Journal) -> bool:
    """Tell whether the budget is too small to try every arm, and the learner must."""
    return is_short(journal.problem, journal.follower().prepared, usable_budget(journal))


def usable_budget(journal: Journal) -> int | None:
    """Return how many trials can count: with those imported, and less those before a restart."""
    ledger = journal.ledger
    if ledger.budget is None:
        return None
    sunk = sum(ledger.outcome[trial] != DROPPED for trial in ledger.queue[: ledger.first_slot])
    return ledger.budget + ledger.imported - sunk


def trial_of(journal: Journal, trial: int) -> Trial:
    """Describe the trial with this id."""
    ledger, blocks = journal.ledger, journal.definition.blocks
    slot = ledger.slot[trial - 1]
    if ledger.block[slot] >= 0:
        block = (journal.problem.blocks or ())[ledger.block[slot]]
    else:
        block = blocks[ledger.turn[slot]] if blocks else None
    return Trial(trial, journal.problem.arms[ledger.arm[trial - 1]], block)


def ask(journal: Journal, count: int | None, *, force: bool, worker: str = "") -> list[Trial]:
    """Issue up to `count` trials, or a batch. Abandoned ones that must be redone come first."""
    ledger = journal.ledger
    if ledger.state != "running" or ledger.takes_totals:
        return []
    owner: dict[str, Any] = {"worker": worker} if worker else {}
    if ledger.to_redo and in_rounds(journal) and not (force and count):
        count = min(count or len(ledger.to_redo), len(ledger.to_redo))  # The batch is not over.
    count = count or journal.problem.batch
    trials = [
        _issue(journal, ledger.arm[redone - 1], redoes=redone, **owner)
        for redone in ledger.to_redo[:count]
    ]
    if (repeated := journal.repeat_due()) is not None:
        if len(trials) < count and not journal.is_under_way(repeated):
            trials.append(_issue(journal, repeated, by="repeat", **owner))
        return trials
    wanted = min(count - len(trials), _room(journal))
    if wanted > 0 and in_rounds(journal):
        _keep_rounds(journal, wanted, force)
    if shuffled := _in_random_order(journal, wanted):
        return trials + [_issue(journal, arm, **owner) for arm in shuffled]
    closing = (
        getattr(journal.follower().judge.learner, "closing_arm", NO_ARM) if wanted > 1 else NO_ARM
    )
    for place in range(1, wanted + 1):
        if (arm := journal.next_arm()) == NO_ARM:
            if not ledger.is_waiting:
                journal.end()
            break
        arm = closing if place == wanted and closing != NO_ARM else arm
        if not journal.affords(arm):
            break
        trials.append(_issue(journal, arm, **owner))
    return trials


def register(journal: Journal, arm: int, count: int, *, force: bool) -> list[Trial]:
    """Issue trials of an arm that the user chose."""
    ledger, blocks = journal.ledger, len(journal.definition.blocks)
    if ledger.state != "running":
        return []
    if ledger.takes_totals:
        raise InputError("This study takes totals, and no single trials. Tell it a total.")
    if arm in ledger.closed:
        name = journal.problem.arms[arm]
        raise InputError(
            f"The arm {name} was dropped. Bring it back with `study.amend(add_arm=...)`."
        )
    left = blocks - ledger.turns_of(arm) - ledger.known_arm.count(arm)
    if blocks and count > left:
        name = journal.problem.arms[arm]
        raise InputError(f"The arm {name} has {counted(left, 'block')} left to meet.")
    if journal.follower().picks_blocks:
        count = min(count, journal.follower().judge.learner.room_for(arm))  # type: ignore[attr-defined]
    if (count := min(count, _room(journal))) > 0:
        require_any_sampling(journal, "A trial was chosen by hand", force)
    return [_issue(journal, arm, by="hand") for _ in range(count) if journal.affords(arm)]


def issue_earlier(journal: Journal, arm: int, **detail: int) -> int:
    """Give an earlier measurement that counts its place in the order, and return its id."""
    return _issue(journal, arm, by="earlier", **detail).id


def set_budget(journal: Journal, budget: Budget) -> None:
    """Set the most trials to ask for in all, or the most to spend."""
    ledger, (trials, cost) = journal.ledger, budget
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
    detail = budget_detail(budget, journal.problem.batch, ledger.learner["guarantee"])
    journal.record("budget", **detail)


def budget_detail(budget: Budget, batch: int, guarantee: str) -> dict[str, Any]:
    """Return a budget as the log holds it. Refuse one that would cut a calibrated batch short."""
    trials, cost = budget
    if guarantee == "calibrated" and (batch > 1 if trials is None else trials % batch):
        such = f"'{batch} trials'" if trials is None else f"{trials + -trials % batch:,}"
        raise InputError(
            f"The stop is calibrated on whole batches of {batch:,}, so the budget must be a "
            f"multiple of that, such as {such}."
        )
    return {"trials": trials} | ({} if cost is None else {"cost": cost})


def in_rounds(journal: Journal) -> bool:
    """Tell whether the guarantee rests on whole batches, each told before the next is asked.

    It still does after a correction has suspended it, since another correction can bring it back.
    """
    return journal.follower().prepared.guarantee == "calibrated" and not journal.ledger.departures


def require_any_sampling(journal: Journal, what: str, force: bool) -> None:
    """Refuse trials that the learner did not choose, if its guarantee needs its own."""
    follower = journal.follower()
    if follower.any_sampling or follower.prepared.guarantee == "none" or journal.ledger.departures:
        return
    name = follower.prepared.name
    reason = f"{what}, but the guarantee of the learner {name} covers only its own choices."
    _depart(journal, reason, "Leave the choice to it", force)


def _in_random_order(journal: Journal, wanted: int) -> list[int]:
    """Return a paired round's arms, shuffled within each block so that no arm always goes first.

    It is empty where the trials must be issued one by one, as the learner chooses them.
    """
    ledger, blocks, follower = journal.ledger, len(journal.definition.blocks), journal.follower()
    free = follower.any_sampling and not follower.picks_blocks and ledger.cost_budget is None
    if wanted < 2 or not (blocks and free) or lacks_budget(journal):
        return []
    rng = np.random.default_rng([journal.definition.seed, 1, len(ledger.queue)])
    twin, turns = follower.judge.copy(), Counter[int]()
    found: list[tuple[int, float, int]] = []
    while len(found) < wanted:
        arm, count = twin.select(rng)
        if not count or (turn := ledger.turns_of(arm) + turns[arm]) >= blocks:
            break
        twin.reserve(arm, 1)
        turns[arm] += 1
        found.append((turn, rng.random(), arm))
    return [arm for *_, arm in sorted(found)]


def _keep_rounds(journal: Journal, wanted: int, force: bool) -> None:
    ledger, batch = journal.ledger, journal.problem.batch
    calibrated = f"the stop was calibrated on batches of {batch:,}, each told before the next"
    if ledger.is_waiting:
        reason = f"More trials were asked for while results were pending, but {calibrated}."
        mend = f"First tell {listed(ledger.workers)}; `study.sheet()` lists them"
        _depart(journal, reason, mend, force)
    elif wanted != batch:
        reason = f"A batch of {wanted:,} was asked for, but {calibrated}."
        mend = f"Ask for {batch:,}, or start anew with `batch={wanted}`"
        _depart(journal, reason, mend, force)


def _depart(journal: Journal, reason: str, mend: str, force: bool) -> None:
    if not force:
        raise InputError(
            f"{reason} {mend}; or use `force=True`, which gives up the guarantee for good."
        )
    journal.record("depart", reason=reason)


def _room(journal: Journal) -> int:
    ledger = journal.ledger
    return 2**31 if ledger.budget is None else max(0, ledger.budget - ledger.spent)


def _block_to_meet(journal: Journal, arm: int, detail: dict[str, Any]) -> int:
    if "redoes" in detail:
        return int(journal.slot_blocks()[journal.ledger.slot[detail["redoes"] - 1]])
    return int(detail.get("block", journal.block_places[journal.ledger.turns_of(arm)]))


def _issue(journal: Journal, arm: int, **detail: Any) -> Trial:
    ledger, costs, price = journal.ledger, journal.problem.costs, None
    trial = len(ledger.arm) + 1
    if arm >= len(journal.problem.arms):
        arm = journal.numbered(journal.follower().judge.learner.roster.points[arm])  # type: ignore[attr-defined]
    if journal.problem.over and "redoes" not in detail and journal.follower().picks_blocks:
        from argbest.learners.blocks.search import offer

        detail["block"], detail["bet"] = offer(journal.follower().judge.learner, arm)  # type: ignore[arg-type]
    if costs is not None and detail.get("by") != "earlier":
        price = float(costs[_block_to_meet(journal, arm, detail) if len(costs) > 1 else 0, arm])
    journal.record("ask", trial, arm, price=price, **detail)
    return trial_of(journal, trial)
