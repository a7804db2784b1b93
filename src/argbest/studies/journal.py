"""A study in memory, kept in step with its log."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from argbest.errors import InputError
from argbest.learners.protocol import EXHAUSTED, NO_ARM, RUNNING, STATES, Guarantee
from argbest.studies.definition import Definition
from argbest.studies.events import Event, Kind
from argbest.studies.follower import Follower, stored_learner
from argbest.studies.ledger import Ledger
from argbest.studies.packing import UNREADABLE
from argbest.studies.storage.location import Location
from argbest.studies.storage.store import Rows, Store, damaged

LAPSED = "The guarantee no longer holds."

_LEDGER_TAIL = 1000  # Events between snapshots of the ledger, or 2% of the log if that is more.
_LEARNER_TAIL = 0.03  # Seconds of replay that a snapshot of the learner must save.
_QUICK_SAVE = 0.015  # A snapshot that takes longer to write must save as much more.
_STRAYED = (
    "After a correction or a change of learner, the log holds trials that the learner would not "
    "have asked for."
)


class Journal:
    """Reads others' events before each use, and appends its own, all or nothing."""

    def __init__(self, location: Location) -> None:
        self.store = Store(location)
        with self.store.transaction() as rows, self._distrusting():
            self.definition = Definition.decode(*rows.definition())
        self.problem = self.definition.problem
        self._is_writing = False
        self._forget()

    def _forget(self) -> None:
        self.ledger = Ledger()
        self._new: list[Event] = []
        self._follower: Follower | None = None
        self._successor: dict[str, Any] | None = None
        self._snapshots: dict[str, bytes] = {}
        self._learners = self._saved_events = 0
        self._saving_seconds = 0.0

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Bring the ledger up to date. The database is free again before the body runs."""
        with self.store.database.lock, self._forgetting_on_failure():
            with self.store.transaction() as rows:
                self._read(rows)
            yield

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
        **detail: Any,
    ) -> None:
        """Add an event, within `writing`."""
        self._new.append(
            Event(self.ledger.events + 1, time.time(), kind, trial, arm, reward, detail)
        )
        self.ledger.apply(self._new[-1])

    def follower(self) -> Follower:
        """Return the learner, up to date. A study that has its verdict needs none."""
        if self._follower is None or self._learners != self.ledger.learners:
            prepared, self._successor = stored_learner(self.definition, self.ledger.learner)
            self._follower = Follower(self.definition, prepared)
            self._learners = self.ledger.learners
            if self._successor is None:
                self._follower.restore(self._snapshots.pop("learner", None), self.ledger)
        self._follower.follow(self.ledger)
        return self._follower

    def next_arm(self) -> int:
        """Return the learner's choice, or NO_ARM if it has none or that arm has no block left."""
        arm, blocks = self.follower().select(), len(self.definition.blocks)
        return NO_ARM if arm != NO_ARM and 0 < blocks <= self.ledger.turns_of(arm) else arm

    def lapses(self) -> list[str]:
        """Say why the learner's guarantee no longer holds, if it does not."""
        return self.ledger.departures + [_STRAYED] * self.follower().strayed

    def promise(self) -> tuple[Guarantee, str]:
        """Return the guarantee that a certified arm would have now, and its statement."""
        prepared, problem = self.follower().prepared, self.problem
        learners = self.ledger.learners + (self._successor is not None)
        if lapses := self.lapses():
            return "none", " ".join([LAPSED, *lapses])
        notes = list(prepared.notes)
        if learners > 1:
            notes.append(
                f"Upgrades gave this study {learners} learners in turn, and each had its own "
                f"chance of {problem.delta:g} to err."
            )
            if learners * problem.delta >= 1:
                return "none", " ".join([problem.promise("none"), *notes])
            problem = problem.replace(delta=learners * problem.exact_delta)
        return prepared.guarantee, " ".join([problem.promise(prepared.guarantee), *notes])

    def end(self, verdict: int) -> None:
        """Record the verdict, with all that is needed to report it without the learner."""
        follower = self.follower()
        guarantee, statement = self.promise()
        arm = verdict if verdict >= 0 else follower.judge.leader()
        self.record(
            "verdict",
            arm=arm if arm >= 0 else None,
            state=STATES.get(verdict, "certified"),
            slots=follower.observed,
            guarantee=guarantee if verdict >= 0 else "none",
            statement=statement if verdict >= 0 else self.problem.promise("none"),
            **self.ruled_out(),
        )

    def ruled_out(self) -> dict[str, Any]:
        """Return the arms and rows that the learner has dropped, or None where it does not say."""
        learner = self.follower().prepared.learner
        sizes = {
            "arm": len(self.problem.arms),
            "row": len(getattr(self.problem.source, "scenarios", ())),
        }
        found: dict[str, list[int] | None] = {}
        for kind, size in sizes.items():
            is_out = getattr(learner, f"{kind}_is_out", None)
            found[f"{kind}s_out"] = is_out and [index for index in range(size) if is_out(index)]
        return found

    def _conclude(self) -> None:
        if self.ledger.verdict is not None:
            return
        self.follower()
        if self._successor is not None:
            self.record("learner", **self._successor)
        verdict = self.follower().verdict
        paired_and_idle = self.definition.blocks and not self.ledger.is_waiting
        if verdict == RUNNING and paired_and_idle and self.next_arm() == NO_ARM:
            verdict = EXHAUSTED
        if verdict != RUNNING:
            self.end(verdict)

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
