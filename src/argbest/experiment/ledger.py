"""The table of trials, into which a log folds. No learner is involved, so releases agree on it."""

import functools
import itertools
import math
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from argbest import __version__
from argbest.core.problem import Problem
from argbest.core.question import Answer
from argbest.core.questions.pairwise import LEARNERS as VOTE_LEARNERS
from argbest.core.trial import Assignment, Ending, Observation
from argbest.experiment.events import Event
from argbest.experiment.packing import pack_snapshot, unpack_snapshot

PENDING, TOLD, FAILED, DROPPED, TO_REDO = range(5)
STATUSES = ("pending", "told", "failed", "abandoned", "abandoned")
_ENDINGS: dict[int, Ending] = {TOLD: "told", FAILED: "failed", DROPPED: "lost"}
_UNLIMITED = 2**62
_integers = functools.partial(array, "i")
_reals: Any = functools.partial(array, "d")


@dataclass
class Ledger:
    """Trials queue in slots, in the order asked; one that redoes another takes over its slot.

    The evidence is the slots from `start` up to `prefix`: the longest run in which no result is
    missing. Those before `start` came before a restart, and only guide the sampling.
    """

    events: int = 0
    # By trial, at index id - 1:
    arm: "array[int]" = field(default_factory=_integers)
    slot: "array[int]" = field(default_factory=_integers)
    status: "array[int]" = field(default_factory=_integers)
    reward: "array[float]" = field(default_factory=_reals)
    cost: "array[float]" = field(default_factory=_reals)  # As told, or else as expected.
    round: "array[int]" = field(default_factory=_integers)  # The results before it was asked for.
    results: int = 0
    # By slot:
    queue: "array[int]" = field(default_factory=_integers)  # The index of its trial.
    turn: "array[int]" = field(default_factory=_integers)  # Its arm's earlier slots.
    seen: "array[int]" = field(default_factory=_integers)  # The prefix when it was asked.
    block: "array[int]" = field(default_factory=_integers)  # -1 if it follows from the turn.
    bet_end: "array[int]" = field(default_factory=_integers)  # Where its terms end in `bets`.
    bets: "array[float]" = field(default_factory=_reals)
    unchosen: list[int] = field(default_factory=list)  # The slots that the learner did not choose.
    repeats: list[int] = field(default_factory=list)  # Those that only check exact trials.
    start: int = 0
    first_period: int = 0  # The first whose totals count.
    first_turns: list[int] = field(default_factory=list)  # By arm: its turns before `start`.
    restarts: int = 0
    prefix: int = 0
    dropped: int = 0
    turns: "array[int]" = field(default_factory=_integers)  # By arm: its slots.
    workers: dict[int, str] = field(default_factory=dict)  # By pending id; "" if asked by hand.
    to_redo: list[int] = field(default_factory=list)
    # By id as text, for entries that were undone: the first result that was taken back, if any.
    undone: dict[str, float | None] = field(default_factory=dict)
    # Measurements that only guide sampling:
    earlier_arm: "array[int]" = field(default_factory=_integers)
    earlier_reward: "array[float]" = field(default_factory=_reals)
    earlier_block: "array[int]" = field(default_factory=_integers)  # -1 for none.
    imports: dict[str, int] = field(default_factory=dict)  # The lists' lengths, by digest.
    imported: int = 0  # Slots filled by earlier measurements that count.
    stretches: list[list[int]] = field(default_factory=list)  # Of those slots: start and stop.
    # Scores that were in hand, and the slots asked for and the prefix when each was told:
    known_arm: "array[int]" = field(default_factory=_integers)
    known_block: "array[int]" = field(default_factory=_integers)
    known_score: "array[float]" = field(default_factory=_reals)
    known_slots: "array[int]" = field(default_factory=_integers)
    known_seen: "array[int]" = field(default_factory=_integers)
    revision: int = 0  # The last event that changed what the learner had already been given.
    learner: dict[str, Any] = field(default_factory=dict)
    learners: int = 0
    decided: dict[str, Any] = field(default_factory=dict)  # By solvers, for that learner.
    budget: int | None = None
    least_budget: int | None = None
    cost_budget: float | None = None
    paid: float = 0.0  # For all trials, pending ones included.
    is_broke: bool = False  # Whether the next trial could pass `cost_budget`.
    worst: float | None = None
    timed: bool = False  # Whether any reward is a wall-clock time.
    stopped: set[int] = field(default_factory=set)  # The indices of trials that were cut short.
    options: dict[str, Any] = field(default_factory=dict)  # Changes to the stored problem.
    notes: dict[str, dict[str, Any]] = field(default_factory=dict)  # The user's own cells.
    changes: list[dict[str, Any]] = field(default_factory=list)  # To its arms and levels.
    closed: list[int] = field(default_factory=list)  # The arms that were dropped.
    moved: dict[str, int] = field(default_factory=dict)  # By id: the arm that was asked for.
    lost: list[int] = field(default_factory=list)  # The indices of paired trials never to be had.
    measured: dict[str, dict[str, float]] = field(default_factory=dict)  # Keyed as the notes are.
    parts: dict[str, dict[str, Any]] = field(default_factory=dict)  # By pending id: values so far.
    periods: list[str] = field(default_factory=list)
    totals: dict[str, list[Any]] = field(default_factory=dict)  # Arm, period, trials, sum and sd.
    splits: list[dict[str, Any]] = field(default_factory=list)  # Those stated for the totals.
    issued: dict[str, list[float]] = field(default_factory=dict)  # Shares, by period's place.
    departures: list[str] = field(default_factory=list)
    held: list[str] = field(default_factory=list)  # The totals that may be running ones.
    singles_learner: dict[str, Any] | None = None  # The one that the totals took over from.
    verdict: dict[str, Any] | None = None
    settled: dict[str, Any] = field(default_factory=dict)  # When it came, and after how much.
    withdrawn: list[str] = field(default_factory=list)  # Why earlier verdicts fell.

    @property
    def spent(self) -> int:
        """The trials that count against the budget."""
        return len(self.queue) - self.dropped - self.imported

    @property
    def room(self) -> int:
        """How many more trials the budget allows."""
        return _UNLIMITED if self.budget is None else max(self.budget - self.spent, 0)

    @property
    def learner_name(self) -> str:
        """The learner's name, without its options."""
        return str(self.learner["name"].partition(",")[0])

    @property
    def answer(self) -> Answer | None:
        """The verdict's state and arms, if there is one."""
        if (verdict := self.verdict) is None:
            return None
        one = () if verdict["arm"] is None else (verdict["arm"],)
        return Answer(verdict["state"], tuple(verdict.get("answer", one)))

    def add(
        self, arm: int, block: int | None = None, cost: float | None = None, by: str | None = None
    ) -> None:
        """Add a pending trial in a new slot. `by` says who chose it, if the learner did not."""
        slot = len(self.queue)
        if arm >= len(self.turns):
            self.turns.extend([0] * (arm + 1 - len(self.turns)))
        self.queue.append(len(self.arm))
        self.turn.append(self.turns[arm])
        self.turns[arm] += 1
        self.seen.append(self.prefix)
        self.block.append(-1 if block is None else block)
        if by is not None:
            self.unchosen.append(slot)
        if by == "repeat":
            self.repeats.append(slot)
        self._add_trial(arm, slot, cost)

    def settle(
        self,
        trial: int,
        status: int,
        reward: float | None,
        outcomes: Mapping[str, Any] | None,
        cost: float | None,
    ) -> None:
        """Enter what came of the pending trial with this id."""
        del self.workers[trial]
        if self.parts:
            self.parts.pop(str(trial), None)
        if outcomes:
            self._measure(trial, outcomes)
        self.status[trial - 1] = status
        self.results += status in (TOLD, FAILED)
        self.reward[trial - 1] = math.nan if reward is None else reward
        if cost is not None:
            self._charge(trial, cost)
        if self.slot[trial - 1] < self.start or str(trial) in self.undone:
            self._revise()
        self._extend_prefix()

    def assignment(self, index: int) -> Assignment:
        """Return what the trial at this index is to try."""
        block, turn = self.block[self.slot[index]], self.turn[self.slot[index]]
        return Assignment(self.arm[index], turn, None if block < 0 else block)

    def bet(self, slot: int) -> list[float]:
        """Return the terms under which a slot's block was drawn, or none."""
        return self.bets[self.bet_end[slot - 1] if slot else 0 : self.bet_end[slot]].tolist()

    def observation(self, index: int, problem: Problem) -> Observation:
        """Return what came of the trial at this index."""
        status: Ending = "cut short" if index in self.stopped else _ENDINGS[self.status[index]]
        outcomes = self._outcomes(str(index + 1), self.reward[index], problem)
        return Observation(self.reward[index], outcomes, status, self.cost[index])

    def earlier_observation(self, place: int, problem: Problem) -> Observation:
        """Return the earlier measurement at this place."""
        outcomes = self._outcomes(f"earlier {place + 1}", self.earlier_reward[place], problem)
        return Observation(self.earlier_reward[place], outcomes)

    def _outcomes(self, key: str, reward: float, problem: Problem) -> tuple[float, ...]:
        return problem.question.beside(reward, self.measured.get(key, {}))

    def asked_arm(self, trial: int) -> int:
        """Return the arm that the trial with this id was to try, wherever it was measured."""
        return self.moved.get(str(trial), self.arm[trial - 1])

    def turns_of(self, arm: int) -> int:
        """Return how many slots this arm has."""
        return self.turns[arm] if arm < len(self.turns) else 0

    def counting_order(self) -> dict[int, int]:
        """Map each slot of earlier measurements to the slot that counts in its place."""
        order: dict[int, int] = {}
        for start, stop in self.stretches:
            places = in_turns([self.arm[trial] for trial in self.queue[start:stop]])
            if self.learner_name in VOTE_LEARNERS:  # A log may be sorted by its winners.
                places = np.random.default_rng(start).permutation(stop - start).tolist()
            order |= {start + rank: start + place for rank, place in enumerate(places)}
        return order

    def apply(self, event: Event) -> None:
        """Take in the next event."""
        if event.number != self.events + 1:
            raise ValueError(f"event {self.events + 1} is missing")
        self.events += 1
        getattr(self, f"_on_{event.kind}")(event)

    def snapshot(self) -> bytes:
        """Return bytes from which `restore` makes an equal ledger."""
        values = {part.name: getattr(self, part.name) for part in fields(self)}
        arrays = {name: np.array(item) for name, item in values.items() if isinstance(item, array)}
        facts = {name: item for name, item in values.items() if name not in arrays}
        return pack_snapshot(_SNAPSHOT_KEY, facts | {"stopped": sorted(self.stopped)}, arrays)

    @classmethod
    def restore(cls, content: bytes | None) -> "Ledger":
        """Return the ledger in a snapshot, or an empty one if that cannot be used."""
        found = unpack_snapshot(_SNAPSHOT_KEY, content)
        if found is None:
            return cls()
        facts, arrays = found
        ledger = cls(**facts | {"stopped": set(facts["stopped"])})
        ledger.workers = {int(trial): worker for trial, worker in facts["workers"].items()}
        for name, values in arrays.items():
            column = getattr(ledger, name)
            column.frombytes(values.astype(column.typecode).tobytes())
        return ledger

    def _on_learner(self, event: Any) -> None:
        had_totals = not self.learner or self.learner["settings"].get("totals")
        switches = event.detail["settings"].get("totals") and not had_totals
        self.singles_learner = self.learner if switches else None
        self.learner, self.decided = dict(event.detail), {}
        self.learners += 1
        if self.learner.pop("resumes", False):  # The totals were taken back, and no longer count.
            self.learners = max(self.learners - 2, 1)
        self._join(event)
        self._revise()

    def _on_restart(self, event: Any) -> None:
        self.start = self.prefix = event.detail["slot"]
        self.first_period = event.detail["period"]
        self.restarts += 1
        self._join(event)
        self.first_turns = self.turns.tolist()
        for trial in self.to_redo:
            self.status[trial - 1] = DROPPED
        self.dropped += len(self.to_redo)
        self.to_redo, self.stretches = [], []
        self._revise()

    def _join(self, event: Any) -> None:
        """Let arms skip the blocks gone by."""
        for arm, turn in event.detail.get("joins", ()):
            self.turns.extend([0] * (arm + 1 - len(self.turns)))
            self.turns[arm] = turn

    def _on_decide(self, event: Any) -> None:
        self.decided |= event.detail["decided"]

    def _on_budget(self, event: Any) -> None:
        self.budget, self.cost_budget = event.detail["trials"], event.detail.get("cost")
        self.is_broke = event.detail.get("spent", False)
        if self.budget is not None:
            self.least_budget = min(self.least_budget or self.budget, self.budget)

    def _on_amend(self, event: Any) -> None:
        """The learner that follows it answers for the changed problem alone."""
        self.options |= event.detail
        self.verdict, self.learners, self.departures, self.is_broke = None, 0, [], False

    def _on_mint(self, event: Any) -> None:
        self.changes.append({"kind": event.kind, "arm": event.arm, **event.detail})

    _on_add_level = _on_drop_level = _on_range = _on_mint

    def _on_stray(self, event: Any) -> None:
        self._on_mint(event)
        self.learner = dict(self.learner)  # So that it is built anew, with the new arm and levels.

    def _on_move(self, event: Any) -> None:
        self.moved[str(event.trial)] = self.asked_arm(event.trial)
        self.arm[event.trial - 1], self.verdict = event.arm, None
        self._revise()

    def _on_add_arm(self, event: Any) -> None:
        self._on_mint(event)
        if event.arm in self.closed:
            self.closed.remove(event.arm)

    def _on_drop_arm(self, event: Any) -> None:
        self._on_mint(event)
        self.closed.append(event.arm)

    def _on_totals(self, event: Any) -> None:
        if (period := event.detail["period"]) not in self.periods:
            self.periods.append(period)
        if (key := f"{event.arm} {period}") in self.totals:
            self.verdict = None
        self.held = [other for other in self.held if other != key] + [key] * event.detail.get(
            "held", 0
        )
        place = self.periods.index(period)
        self.totals[key] = [event.arm, place, event.trials, event.reward, event.sd]
        self.totals[key] += [event.detail["beside"]] if "beside" in event.detail else []

    def _on_split(self, event: Any) -> None:
        if "stages" in event.detail:
            self.splits.append(event.detail["stages"])
        else:
            self.issued[str(event.detail["period"])] = event.detail["shares"]

    def _on_worst(self, event: Any) -> None:
        """An approximate verdict is judged again, with an allowance for unseen failures."""
        self.worst, self.revision = event.reward, self.events
        if self.verdict and self.verdict["guarantee"] == "approximate" and not self.totals:
            self.verdict = None

    def _on_ask(self, event: Any) -> None:
        detail = event.detail
        if (redone := detail.get("redoes")) is not None:
            self.to_redo.remove(redone)
            self.queue[slot := self.slot[redone - 1]] = len(self.arm)
            self._add_trial(event.arm, slot, event.cost)
        else:
            self.add(event.arm, detail.get("block"), event.cost, detail.get("by"))
            self.bets.extend(detail.get("bet", ()))
            self.bet_end.append(len(self.bets))
            if detail.get("by") == "earlier":
                self._import(len(self.queue) - 1, detail.get("turns_from"))
        self._on_claim(event)

    def _on_claim(self, event: Any) -> None:
        self.workers[event.trial] = event.detail.get("worker", "")

    def _on_tell(self, event: Any) -> None:
        self._settle(event, TOLD)
        self.timed |= bool(event.detail.get("timed"))
        if event.detail.get("stopped"):
            self.stopped.add(event.trial - 1)

    def _on_part(self, event: Any) -> None:
        self.parts[str(event.trial)] = dict(event.outcomes or {})
        self.parts = {trial: values for trial, values in self.parts.items() if values}
        self._charge(event.trial, event.cost)

    def _on_fail(self, event: Any) -> None:
        self._settle(event, FAILED)

    def _on_drop(self, event: Any) -> None:
        self._charge(event.trial, 0.0)
        self._settle(event, DROPPED)
        self.dropped += 1
        self.lost += [event.trial - 1] * bool(event.detail.get("lost"))
        self._revise()

    def _on_redo(self, event: Any) -> None:
        if self.slot[event.trial - 1] < self.start:  # No learner waits for it.
            self._on_drop(event)
            return
        self._charge(event.trial, 0.0)
        self._settle(event, TO_REDO)
        self.to_redo.append(event.trial)

    def _on_correct(self, event: Any) -> None:
        index = event.trial - 1
        reward = math.nan if event.reward is None else event.reward
        result = FAILED if event.detail.get("failed") else TOLD, reward
        self._charge(event.trial, event.cost)
        same = self.measured.get(str(event.trial)) == event.outcomes
        if same and event.cost is not None and result == (self.status[index], self.reward[index]):
            return
        self._measure(event.trial, event.outcomes)
        self.status[index], self.reward[index] = result
        self.stopped.discard(index)
        if self.slot[index] < self.prefix:
            self._revise()
        if self.verdict is not None and self.slot[index] < self.verdict["slots"]:
            self.verdict = None

    def _on_reopen(self, event: Any) -> None:
        index, trial = event.trial - 1, event.trial
        if self.undone.get(str(trial)) is None:
            self.undone[str(trial)] = None if math.isnan(self.reward[index]) else self.reward[index]
        self.results -= self.status[index] in (TOLD, FAILED)
        self.dropped -= self.status[index] == DROPPED
        self.lost = [other for other in self.lost if other != index]
        self.to_redo = [other for other in self.to_redo if other != trial]
        self.status[index], self.reward[index] = PENDING, math.nan
        self.workers = dict(sorted((self.workers | {trial: ""}).items()))
        self.stopped.discard(index)
        self._measure(trial, None)
        self._charge(trial, event.cost)
        if self.slot[index] >= self.start:
            self.prefix = min(self.prefix, self.slot[index])
        if self.verdict is not None and self.slot[index] < self.verdict["slots"]:
            self.verdict = None
        self._revise()

    def _on_earlier(self, event: Any) -> None:
        if (at := event.detail.get("replaces", len(self.earlier_arm))) == len(self.earlier_arm):
            self.earlier_arm.append(event.arm)
            self.earlier_reward.append(math.nan)
            self.earlier_block.append(event.detail.get("block", -1))
        self.earlier_reward[at] = math.nan if event.reward is None else event.reward
        self._measure(f"earlier {at + 1}", event.outcomes)
        self.revision = self.events
        if self.learner_name == "surrogate":  # A model counts it.
            self.verdict = None

    def _on_known(self, event: Any) -> None:
        if (entry := event.detail.get("replaces")) is not None:
            self.known_score[entry], self.verdict = event.reward, None
        else:
            self.known_arm.append(event.arm)
            self.known_block.append(event.detail["block"])
            self.known_score.append(event.reward)
            self.known_slots.append(len(self.queue))
            self.known_seen.append(self.prefix)
        self._revise()

    def _on_note(self, event: Any) -> None:
        self.notes.setdefault(event.detail.get("about", str(event.trial)), {}).update(event.columns)

    def _on_import(self, event: Any) -> None:
        self.imports[event.detail["digest"]] = event.detail["count"]

    def _on_depart(self, event: Any) -> None:
        self.departures.append(event.detail["reason"])

    def _on_verdict(self, event: Any) -> None:
        self.verdict = {"arm": event.arm, **event.detail}
        self.settled = {
            "time": event.time,
            "earlier": len(self.earlier_arm),
            "totals": len(self.totals),
        }
        self.settled["trials"] = self.results + sum(total[2] for total in self.totals.values())

    def _on_withdraw(self, event: Any) -> None:
        self.verdict = None
        self.withdrawn.append(event.detail["reason"])

    def _import(self, slot: int, turns_from: int | None) -> None:
        """The last of a list of measurements says from which slot on the arms take turns."""
        self.imported += 1
        if turns_from is not None:
            earlier = [stretch for stretch in self.stretches if stretch[0] < turns_from]
            if len(earlier) < len(self.stretches):
                self.revision = self.events
            self.stretches = [*earlier, [turns_from, slot + 1]]

    def _add_trial(self, arm: int, slot: int, cost: float | None) -> None:
        self.arm.append(arm)
        self.slot.append(slot)
        self.status.append(PENDING)
        self.reward.append(math.nan)
        self.cost.append(0.0)
        self.round.append(self.results)
        self.workers[trial := len(self.arm)] = ""
        if cost is not None:
            self._charge(trial, cost)

    def _settle(self, event: Any, status: int) -> None:
        self.settle(event.trial, status, event.reward, event.outcomes, event.cost)

    def _extend_prefix(self) -> None:
        while self.prefix < len(self.queue):
            if self.status[self.queue[self.prefix]] in (PENDING, TO_REDO):
                break
            self.prefix += 1

    def _measure(self, about: int | str, outcomes: Mapping[str, Any] | None) -> None:
        if outcomes:
            self.measured[str(about)] = dict(outcomes)
        elif self.measured:
            self.measured.pop(str(about), None)

    def _charge(self, trial: int, cost: float | None) -> None:
        if cost is not None:
            self.paid += cost - self.cost[trial - 1]
            self.cost[trial - 1], self.is_broke = cost, False

    def _revise(self) -> None:
        self.is_broke = False
        self.revision = self.events


def in_turns(arms: Sequence[int]) -> list[int]:
    """Order places so that the arms take turns, each keeping its own order."""
    turns: dict[int, Iterator[int]] = defaultdict(itertools.count)
    keys = [(next(turns[arm]), arm) for arm in arms]
    return sorted(range(len(arms)), key=keys.__getitem__)


_SNAPSHOT_KEY = f"{__version__} {' '.join(part.name for part in fields(Ledger))}"
