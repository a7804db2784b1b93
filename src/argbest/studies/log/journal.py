"""A study in memory, kept in step with its log."""

import contextlib
import dataclasses
import functools
import time
from collections import ChainMap
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.budget import ROUNDING
from argbest.core.problem import Problem
from argbest.core.question import Answer
from argbest.engine.confirming import UNCHECKED, arm_to_repeat, needs_confirming
from argbest.engine.picking import scores_of
from argbest.engine.seeds import opening
from argbest.engine.verdict import Promise, model_of, ran_out, restarted
from argbest.errors import InputError
from argbest.experiment.events import Event, Kind
from argbest.experiment.ledger import FAILED, Ledger
from argbest.experiment.packing import UNREADABLE
from argbest.experiment.replay import Follower
from argbest.learners.decisions import keeping
from argbest.learners.protocol import NO_ARM
from argbest.studies.log.definition import Definition
from argbest.studies.log.learner_entry import stored_learner
from argbest.studies.log.spaces import changed
from argbest.studies.storage.failures import damaged
from argbest.studies.storage.location import Location
from argbest.studies.storage.rows import Rows
from argbest.studies.storage.store import Store
from argbest.studies.whole import follower_for

LAPSED = "The guarantee no longer holds."

_LEDGER_TAIL = 1000  # Events between snapshots of the ledger, or 2% of the log if that is more.
_LEARNER_TAIL = 0.03  # Seconds of replay that a snapshot of the learner must save.
_QUICK_SAVE = 0.015  # A snapshot that takes longer to write must save as much more.
_STRAYED = (
    "After a correction, or a change of learner or of a library that it uses, the log holds trials "
    "that the learner would not have asked for."
)


class Journal:
    """Reads others' events before each use, and appends its own, all or nothing."""

    _amended: tuple[dict[str, Any], int, Definition]  # After these options, and so many changes.

    def __init__(self, location: Location, review: "Callable[[Journal], None]") -> None:
        """`review` may withdraw the verdict, in the transaction that brought cause for it."""
        self._reviewer = review
        self.store = Store(location)
        with self.store.transaction() as rows, self._distrusting():
            self._stored = Definition.decode(*rows.definition())
        self._is_writing = False
        self._forget()

    @property
    def definition(self) -> Definition:
        """The stored definition, with the amendments that have been read."""
        options, applied, definition = self._amended
        ledger = self.ledger
        if options != ledger.options or applied != len(ledger.changes):
            problem = changed(definition.problem, ledger.changes[applied:], **ledger.options)
            definition = definition._replace(problem=problem)
            self._amended = dict(ledger.options), len(ledger.changes), definition
        return definition

    @property
    def problem(self) -> Problem:
        """The problem as it now stands."""
        return self.definition.problem

    def _forget(self) -> None:
        self.ledger = Ledger()
        self._amended = {}, 0, self._stored
        self._new: list[Event] = []
        self._follower: Follower | None = None
        self._successor: dict[str, Any] | None = None
        self._snapshots: dict[str, bytes] = {}
        self._entry: dict[str, Any] | None = None  # The one that the follower was built from.
        self._unlogged: dict[str, Any] = {}  # What solvers have decided for the follower.
        self._saved_events = self._reviewed = 0
        self._saving_seconds = 0.0

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Bring the ledger up to date. The database is free again before the body runs."""
        with self.store.database.lock, self._forgetting_on_failure():
            if not self._is_writing:
                with self.store.transaction() as rows:
                    self._read(rows)
            yield

    def events(self, after: int) -> list[Event]:
        """Return the events that follow this one, with those that a writer has yet to commit."""
        with self.store.transaction() as rows:
            new = self._new if self._is_writing else []
            stored = [] if new and after >= new[0].number else rows.events(after)
            return stored + [event for event in new if event.number > after]

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Wait for the turn to write. Events are durable once the outermost `writing` ends."""
        with self.store.database.lock, self._forgetting_on_failure():
            if self._is_writing:
                yield
                self._conclude()
                return
            if self._follower is None:  # A long replay should not hold up other writers.
                with self.reading():
                    if self.ledger.verdict is None:
                        self.follower()
            with self.store.transaction(write=True) as rows:
                self._read(rows)
                self._conclude()
                self._is_writing = True
                try:
                    yield
                finally:
                    self._is_writing = False
                self._conclude()
                rows.append(self._new)
                self._save_snapshots(rows)
            self._new = []

    def record(
        self,
        kind: Kind,
        trial: int | None = None,
        arm: int | None = None,
        reward: float | None = None,
        *,
        price: float | None = None,
        columns: dict[str, Any] | None = None,
        fields: dict[str, Any] | None = None,
        **detail: Any,
    ) -> None:
        """Add an event, within `writing`. `price` is its field `cost`."""
        number = self.ledger.events + 1
        event = Event(number, time.time(), kind, trial, arm, reward, detail)
        self._new.append(event._replace(cost=price, columns=columns, **fields or {}))
        self.ledger.apply(self._new[-1])

    def follower(self) -> Follower:
        """Return the learner, up to date. A study that has its verdict needs none."""
        logged = self.ledger.decided
        overtaken = any(key in logged for key in self._unlogged)  # By another writer.
        if overtaken or self._entry is not self.ledger.learner:
            self._follower, self._unlogged = None, {}
        with keeping(ChainMap(self._unlogged, logged)):
            if self._follower is None:
                prepared, self._successor = stored_learner(self.definition, self.ledger.learner)
                self._follower = follower_for(self.ledger)(self.definition, prepared)
                self._entry = self.ledger.learner
                if self._successor is None:
                    self._follower.restore(self._snapshots.pop("learner", None), self.ledger)
            self._follower.keep_up(self.problem)
            self._follower.follow(self.ledger)
        return self._follower

    def next_arm(self) -> int:
        """Return the learner's choice, or NO_ARM if it has none or that arm has no block left."""
        follower, ledger, definition = self.follower(), self.ledger, self.definition
        if ledger.takes_totals:
            return NO_ARM
        if len(ledger.turns) < len(self.problem.arms) or 0 in ledger.turns:
            order = opening(self.problem, follower.prepared, ledger.least_budget, definition.seed)
            order = order[~np.isin(order, ledger.closed)]
            if untried := next(([arm] for arm in order.tolist() if not ledger.turns_of(arm)), []):
                return untried[0]
        arm, blocks = follower.select(), len(definition.blocks)
        return NO_ARM if arm != NO_ARM and 0 < blocks <= self.ledger.turns_of(arm) else arm

    def numbered(self, point: Floats) -> int:
        """Return a combination's number. In a space with no list, the log gives it one."""
        space: Any = self.problem.factors
        if (number := space.number_of(point)) is None:
            self.record("mint", arm=(number := len(space.arms)), point=point.tolist())
        return int(number)

    def slot_blocks(self) -> Ints:
        """Return each slot's block, as an index into the problem's."""
        named, turns = np.array(self.ledger.block), np.array(self.ledger.turn)
        return np.where(named < 0, np.array(self.block_places)[turns], named)

    @functools.cached_property
    def block_places(self) -> list[int]:
        """Each turn's block, as an index into the problem's."""
        return self._stored.block_places()

    def affords(self, arm: int) -> bool:
        """Tell whether any trial of this arm would keep within a budget in money."""
        most, costs = self.ledger.cost_budget, self.problem.costs
        if most is None or costs is None:
            return True
        return bool(self.ledger.paid + costs[:, arm].max() <= most * ROUNDING)

    def unconfirmed(self) -> int | None:
        """Return the arm whose repeat would check the exactness behind the learner's verdict."""
        problem, judge = self.problem, self.follower().judge
        if judge.is_running or not needs_confirming(problem, self.promise().guarantee):
            return None
        return arm_to_repeat(problem, judge.answer(), self.ledger.sample(problem))

    def repeat_due(self) -> int | None:
        """Return that arm if the verdict waits for its repeat, which may be pending already."""
        ledger = self.ledger
        if ledger.verdict is not None or (arm := self.unconfirmed()) is None:
            return None
        if self.is_under_way(arm):
            return arm
        repeats = [ledger.queue[slot] for slot in ledger.repeats]
        failed = any((ledger.arm[at], ledger.outcome[at]) == (arm, FAILED) for at in repeats)
        fits = self.affords(arm) and (ledger.budget is None or ledger.spent < ledger.budget)
        return arm if fits and not failed else None

    def is_under_way(self, arm: int) -> bool:
        """Tell whether a trial of this arm that will count is pending, or is to be done again."""
        ledger = self.ledger
        return any(
            ledger.arm[trial - 1] == arm and ledger.slot[trial - 1] >= ledger.first_slot
            for trial in (*ledger.workers, *ledger.to_redo)
        )

    def lapses(self) -> list[str]:
        """Say why the learner's guarantee no longer holds, if it does not."""
        return self.ledger.departures + [_STRAYED] * self.follower().strayed

    def promise(self) -> Promise:
        """Return what a certified arm could claim now."""
        prepared, problem = self.follower().prepared, self.problem
        learners = self.ledger.learners + (self._successor is not None)
        if lapses := self.lapses():
            return Promise("none", " ".join([LAPSED, *lapses]), prepared.uses_assumption)
        if self.ledger.restarts:
            note = restarted(problem, self.ledger.restarts, all_count=self.ledger.in_any_order)
            prepared = dataclasses.replace(prepared, notes=(*prepared.notes, note))
        if learners > 1:
            note = (
                f"This study has had {learners} learners in turn, and each had its own "
                f"chance of {problem.delta:g} to err."
            )
            prepared = dataclasses.replace(prepared, notes=(*prepared.notes, note))
            if learners * problem.delta >= 1:
                prepared = dataclasses.replace(prepared, guarantee="none")
            else:
                problem = problem.replace(delta=learners * problem.exact_delta)
        return Promise.of(problem, prepared)

    def standing(self, answer: Answer) -> dict[str, Any]:
        """Return all that is needed to report this answer without the learner."""
        judge, problem = self.follower().judge, self.problem
        promise = self.promise()
        if answer.state in ("misfit", "exhausted"):
            promise = promise._replace(guarantee="none", statement=Promise.wording(problem, "none"))
        rows = len(problem.table.scenarios) if problem.has_table else 0
        scores = scores_of(problem, judge.learner)
        return (
            promise._asdict()
            | ({"scores": scores} if scores else {})
            | {
                "arm": answer.arm,
                **({"answer": list(answer.arms)} if len(answer.arms) > 1 else {}),
                "state": answer.state,
                "arms_out": judge.ruled_out("arm", len(problem.arms)),
                "rows_out": judge.ruled_out("row", rows),
                "model": model_of(problem, self.follower().prepared),
            }
        )

    def finished_race(self, narrowed: Problem) -> dict[str, Any] | None:
        """Return the verdict over these very blocks, if a race has run out of them.

        Its bets have beaten the arms that did not meet every block, on these blocks as well as on
        their population.
        """
        ledger = self.ledger
        if ledger.verdict is None or ledger.learner["name"].partition(",")[0] != "race":
            return None
        answer, promise = self.follower().judge.answer(), self.promise()
        if answer.state != "exhausted" or promise.guarantee != "proven" or ledger.learners > 1:
            return None
        exact = ran_out(self.problem, ledger.sample(self.problem), answer)
        if self._successor is not None or exact is None:
            return None
        statement = Promise.wording(narrowed, "proven", uses_assumption=False)
        verdict = self.standing(Answer("certified", (exact[0],))) | {"statement": statement}
        return verdict | {"slots": ledger.prefix}

    def end(self) -> None:
        """Record the learner's verdict, or that it has nothing left to ask."""
        answer = self.follower().judge.answer()
        answer = answer._replace(state="exhausted") if answer.state == "running" else answer
        standing = self.standing(answer)
        if self.unconfirmed() is not None:
            standing["statement"] += f" {UNCHECKED}"
        self.record("verdict", slots=self.follower().slots_used(), **standing)

    def _review(self) -> None:
        if self.ledger.verdict is not None and self._reviewed != self.ledger.events:
            self._reviewer(self)
            self._reviewed = self.ledger.events

    def _conclude(self) -> None:
        self._review()
        if self.ledger.verdict is not None:
            return
        self.follower()
        if self._successor is not None:
            self.record("learner", **self._successor)
            self.follower()
        if self._unlogged:
            decided, self._unlogged = self._unlogged, {}
            self.record("decide", decided=decided)
        if self.repeat_due() is not None:
            return
        idle = self.definition.blocks and not self.ledger.is_waiting
        if not self.follower().judge.is_running or (idle and self.next_arm() == NO_ARM):
            self.end()
        elif self.ledger.cost_budget is not None and self.ledger.state == "running":
            arm = NO_ARM if self.ledger.is_waiting else self.next_arm()
            if arm != NO_ARM and not self.affords(arm):
                self.record("budget", trials=None, cost=self.ledger.cost_budget, spent=True)
        elif self._lacks_whole_batch():
            self.record("budget", trials=self.ledger.budget, spent=True)

    def _lacks_whole_batch(self) -> bool:
        """A restart or a repeat can leave a calibrated learner a budget of less than one batch."""
        ledger = self.ledger
        if ledger.budget is None or ledger.state != "running" or ledger.is_waiting:
            return False
        in_rounds = ledger.learner["guarantee"] == "calibrated" and not ledger.departures
        return in_rounds and ledger.budget - ledger.spent < self.problem.batch

    def _read(self, rows: Rows) -> None:
        with self._distrusting():
            if self.ledger.events == 0:
                self._snapshots = rows.snapshots()
                self.ledger = Ledger.restore(self._snapshots.pop("ledger", None))
                self._saved_events = self.ledger.events
            for event in rows.events(self.ledger.events):
                self.ledger.apply(event)
            if not self.ledger.learner:
                raise ValueError("its log is empty")

    def _save_snapshots(self, rows: Rows) -> None:
        if not self._new:
            return
        if self.ledger.events - self._saved_events >= max(_LEDGER_TAIL, self.ledger.events // 50):
            rows.save_snapshot("ledger", self.ledger.snapshot())
            self._saved_events = self.ledger.events
        follower = self._follower
        if follower is None or self.ledger.verdict is not None:
            return
        if follower.replay_seconds > _LEARNER_TAIL * max(1, self._saving_seconds / _QUICK_SAVE):
            started = time.perf_counter()
            if (content := follower.snapshot()) is not None:
                rows.save_snapshot("learner", content)
            self._saving_seconds = time.perf_counter() - started

    @contextlib.contextmanager
    def _forgetting_on_failure(self) -> Iterator[None]:
        """Memory may be ahead of the log after a failure, so the next use reads it afresh."""
        try:
            yield
        except BaseException as error:
            if self._new or not isinstance(error, InputError):
                self._forget()
            raise

    @contextlib.contextmanager
    def _distrusting(self) -> Iterator[None]:
        try:
            yield
        except (*UNREADABLE, AttributeError) as error:
            raise damaged(self.store.location, error) from None
