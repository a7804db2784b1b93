"""A study in memory, kept in step with its log."""

import contextlib
import hashlib
import json
import time
from collections import ChainMap
from collections.abc import Callable, Iterator
from typing import Any

from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.core.question import Answer
from argbest.engine.verdict import Promise, ran_out
from argbest.errors import InputError
from argbest.experiment.events import Event
from argbest.experiment.experiment import Experiment
from argbest.experiment.ledger import Ledger
from argbest.experiment.packing import UNREADABLE
from argbest.experiment.replay import REPLAYS, Replay
from argbest.learners import registry
from argbest.learners.decisions import keeping
from argbest.learners.protocol import NO_ARM
from argbest.results import plain
from argbest.studies.log.definition import Definition
from argbest.studies.log.learner_entry import stored_learner
from argbest.studies.log.spaces import changed
from argbest.studies.storage.failures import StorageError, damaged
from argbest.studies.storage.location import Location
from argbest.studies.storage.rows import Request, Rows
from argbest.studies.storage.store import Store

_CAN_FAIL = (
    "To allow for failed trials that have not happened yet, give their score with "
    "`study.amend(worst=...)`."
)
_MAX_KEY = 200
_LEDGER_TAIL = 1000  # Events between snapshots of the ledger, or 2% of the log if that is more.
_LEARNER_TAIL = 0.03  # Seconds of replay that a snapshot of the learner must save.
_QUICK_SAVE = 0.015  # A snapshot that takes longer to write must save as much more.
_SNAPSHOT_BYTES, _BYTES_PER_EVENT = 200_000, 100  # The most that one may take.


class Journal(Experiment):
    """A stored experiment. It reads others' events before each use, and appends its own."""

    _amended: tuple[dict[str, Any], int, Definition]  # After these options, and so many changes.

    def __init__(self, location: Location, review: "Callable[[Journal], None]") -> None:
        """`review` may change the noise or the verdict, in the transaction that gave it cause."""
        self._reviewer = review
        self.store = Store(location)
        with self.store.transaction() as rows, self._distrusting():
            self._stored = Definition.decode(*rows.definition())
        super().__init__(self._stored.seed, self._stored.block_places())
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
        self._replay: Replay | None = None
        self._successor: dict[str, Any] | None = None
        self._snapshots: dict[str, bytes] = {}
        self._entry: dict[str, Any] | None = None  # The one that the replay was built from.
        self._unlogged: dict[str, Any] = {}  # What solvers have decided for the replay.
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

    @contextlib.contextmanager
    def supposing(self) -> Iterator[None]:
        """Read, and forget afterwards any events that the body records."""
        with self.reading():
            yield
            if self._new and not self._is_writing:
                self._forget()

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
            if self._replay is None:  # A long replay should not hold up other writers.
                with self.reading():
                    if self.ledger.verdict is None:
                        self.policy()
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
            written, self._new = self._new, []
            if written:
                self._save_snapshots()

    def once(self, key: str, request: Any, action: Callable[[], Any]) -> Any:
        """Return the stored reply to this key, or else act, and store the reply with the events."""
        if not isinstance(key, str) or not 0 < len(key) <= _MAX_KEY:
            raise InputError(f"A request's key is text of 1 to {_MAX_KEY} characters.", "key")
        digest = hashlib.sha256(json.dumps(plain(request), sort_keys=True).encode()).hexdigest()
        with self.writing(), self.store.transaction(write=True) as rows:
            for earlier in rows.requests(key):
                if earlier.digest != digest:
                    raise InputError(
                        f"The key {key!r} was used for a different request. Give each its own.",
                        "key",
                    )
                return earlier.reply
            reply = plain(action())
            rows.save_request(Request(key, digest, reply))
            return reply

    def _append(self, event: Event) -> None:
        """Events are added within `writing`."""
        self._new.append(event)
        super()._append(event)

    def policy(self) -> Replay:
        """Return the learner, up to date. A study that has its verdict needs none."""
        logged = self.ledger.decided
        overtaken = any(key in logged for key in self._unlogged)  # By another writer.
        if overtaken or self._entry is not self.ledger.learner:
            self._replay, self._unlogged = None, {}
        with keeping(ChainMap(self._unlogged, logged)):
            if self._replay is None:
                prepared, self._successor = stored_learner(self.definition, self.ledger.learner)
                kind = REPLAYS[type(self.evidence)]
                self._replay = kind(self.problem, prepared, self.seed, self.block_order)
                self._entry = self.ledger.learner
                if self._successor is None:
                    self._replay.restore(self._snapshots.pop("learner", None), self.ledger)
            self._replay.keep_up(self.problem)
            self._replay.follow(self.ledger)
        return self._replay

    def issue(self, arm: int, count: int = 1, **detail: Any) -> range:
        """The log also gets a new combination's number, and the terms of a block's draw."""
        if arm >= len(self.trial_arms):
            arm = self.numbered(self.policy().judge.learner.roster.points[arm])  # type: ignore[attr-defined]
        if self.problem.over and "redoes" not in detail and self.policy().picks_blocks:
            from argbest.learners.blocks.search import offer

            detail["block"], detail["bet"] = offer(self.policy().judge.learner, arm)  # type: ignore[arg-type]
        elif self.problem.blocks and "redoes" not in detail:
            detail |= self.policy().placing(arm)
        return super().issue(arm, count, **detail)

    def numbered(self, point: Floats) -> int:
        """Return a combination's number. In a space with no list, the log gives it one."""
        space: Any = self.problem.factors
        if (number := space.number_of(point)) is None:
            self.record("mint", arm=(number := len(space.arms)), point=point.tolist())
        return int(number)

    def learners(self) -> int:
        """This release's successor of the logged learner counts before it is written."""
        return super().learners() + (self._successor is not None)

    def promise(self, state: str = "certified") -> Promise:
        """Large samples cover a rare failure only if the study knows how bad one is."""
        promise = super().promise(state)
        is_open = self.worst is None and self.problem.noise.basis == "large samples"
        if promise.guarantee == "approximate" and is_open and not self.evidence.totals():
            return promise._replace(statement=f"{promise.statement} {_CAN_FAIL}")
        return promise

    def faults(self) -> list[str]:
        """An older release may have paired a learner that cannot be. Only a model is rebuilt."""
        ledger, problem = self.ledger, self.problem
        found = super().faults() if ledger.verdict is None or self.evidence.lasting_learner else []
        if problem.blocks and (ledger.verdict or ledger.learner)["guarantee"] != "none":
            found += filter(None, [registry.pairing_fault(ledger.learner["name"], problem)])
        return found

    def finished_race(self, narrowed: Problem) -> dict[str, Any] | None:
        """Return the verdict over these very blocks, if a race has run out of them.

        Its bets have beaten the arms that did not meet every block, on these blocks as well as on
        their population.
        """
        ledger = self.ledger
        if ledger.verdict is None or ledger.learner_name != "race":
            return None
        answer, promise = self.policy().judge.answer(), self.promise()
        if answer.state != "exhausted" or promise.guarantee != "proven" or ledger.learners > 1:
            return None
        exact = ran_out(self.problem, self.sample(), answer)
        if self._successor is not None or exact is None:
            return None
        statement = Promise.wording(narrowed, "proven", uses_assumption=False)
        verdict = self.verdict_detail(Answer("certified", (exact[0],))) | {"statement": statement}
        return verdict | {"slots": ledger.prefix}

    def _review(self) -> None:
        if self._reviewed != self.ledger.events:
            self._reviewer(self)
            self._reviewed = self.ledger.events

    def _conclude(self) -> None:
        self._review()
        if self.ledger.verdict is not None:
            return
        self.policy()
        if self._successor is not None:
            self.record("learner", **self._successor)
            self.policy()
        if self._unlogged:
            decided, self._unlogged = self._unlogged, {}
            self.record("decide", decided=decided)
        if self.repeat_due() is not None:
            return
        idle = self.block_order and not self.evidence.is_waiting
        if not self.policy().judge.is_running or (idle and not self.next_choice()[1]):
            self.end()
            self._conclude()  # The rest of its round may be in already, and speak against it.
        elif self.ledger.cost_budget is not None and self.evidence.state == "running":
            arm, count = (NO_ARM, 0) if self.evidence.is_waiting else self.next_choice()
            if count and not self.affordable(arm):
                self.record("budget", trials=None, cost=self.ledger.cost_budget, spent=True)
        elif self._lacks_whole_batch():
            self.record("budget", trials=self.ledger.budget, spent=True)

    def _lacks_whole_batch(self) -> bool:
        """A restart or a repeat can leave a calibrated learner a budget of less than one batch."""
        ledger = self.ledger
        if ledger.budget is None or self.evidence.state != "running" or self.evidence.is_waiting:
            return False
        in_rounds = ledger.learner["guarantee"] == "calibrated" and not ledger.departures
        return in_rounds and ledger.room < self.problem.batch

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

    def _save_snapshots(self) -> None:
        if self.ledger.events - self._saved_events >= max(_LEDGER_TAIL, self.ledger.events // 50):
            self._save_snapshot("ledger", self.ledger.snapshot())
            self._saved_events = self.ledger.events
        replay = self._replay
        if replay is None or self.ledger.verdict is not None:
            return
        if replay.replay_seconds > _LEARNER_TAIL * max(1, self._saving_seconds / _QUICK_SAVE):
            started = time.perf_counter()
            if (content := replay.snapshot()) is not None:
                self._save_snapshot("learner", content)
            self._saving_seconds = time.perf_counter() - started

    def _save_snapshot(self, part: str, content: bytes) -> None:
        """It has its own transaction, so that a disk with no room for it still takes the events."""
        if len(content) <= _SNAPSHOT_BYTES + _BYTES_PER_EVENT * self.ledger.events:
            with contextlib.suppress(StorageError), self.store.transaction(write=True) as rows:
                rows.save_snapshot(part, content)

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
