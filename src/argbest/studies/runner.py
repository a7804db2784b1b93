"""Run a study's trials with a command, several at a time, until the study is over."""

import logging
import os
import socket
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from argbest.errors import InputError, listed
from argbest.exact import to_count
from argbest.results import counted, printable
from argbest.studies import asking, telling
from argbest.studies.asking import Trial
from argbest.studies.command import Command, Outcome
from argbest.studies.ledger import TOLD
from argbest.studies.study import Study, journal_of

MAX_JOBS = 1024
_LEAD = 100  # Results that may pile up behind a missing one, for each trial under way.
_POLL_SECONDS = 0.25
_log = logging.getLogger("argbest")


class Limits(NamedTuple):
    """How many trials run at once, and how many may fail in a row."""

    jobs: int
    failures: int

    @classmethod
    def checked(cls, jobs: int, failures: int) -> "Limits":
        """Refuse limits that make no sense."""
        return cls(to_count(jobs, "--jobs", most=MAX_JOBS), to_count(failures, "--max-failures"))


class Runner:
    """Results are told as they come, and the study counts them in the order asked.

    Trials left pending by a person, or by a dead run on this machine, are run first. `take_over`
    also takes those of other runs, which may be alive elsewhere. A trial that someone asks for
    during the run is theirs to tell.
    """

    def __init__(self, study: Study, command: Command, limits: Limits, *, take_over: bool) -> None:
        self._journal, self._command = journal_of(study), command
        self._jobs, self._max_failures = limits
        self._take_over, self._is_starting = take_over, True
        self._name = f"{os.getpid()}@{socket.gethostname()}"
        self._mine: set[int] = set()
        self._ready: deque[Trial] = deque()
        self._running: dict[Future[Outcome], Trial] = {}
        self._untold_failures: list[Trial] = []
        self._cut_off: set[object] = set()  # Arms with a time past the bounds.
        self._has_worked = False
        self._waited_for, self._waiting_since = 0, 0.0
        self._failures_in_a_row = 0

    def run(self, on_result: Callable[[], None] = lambda: None) -> None:
        """Return when the study is over. On any exception, the trials under way stay pending."""
        with self._journal.reading():
            self._has_worked = TOLD in self._journal.ledger.outcome
        with ThreadPoolExecutor(self._jobs) as pool:
            try:
                while self._refill():
                    while self._ready and len(self._running) < self._jobs:
                        trial = self._ready.popleft()
                        self._running[pool.submit(self._command.measure, trial)] = trial
                    if not self._running:
                        self._idle()
                    for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                        self._record(self._running.pop(future), future.result())
                        on_result()
                for future, trial in self._running.items():  # They are already paid for.
                    self._record(trial, future.result())
            finally:
                self._command.stop()

    def _refill(self) -> bool:
        """Get trials for the free jobs, and return whether the study still runs."""
        journal = self._journal
        with journal.writing():
            ledger = journal.ledger
            if ledger.state != "running":
                return False
            self._adopt()
            free = self._jobs - len(self._running) - len(self._ready)
            ahead = len(ledger.queue) - ledger.prefix > _LEAD * max(len(ledger.workers), 1)
            if ledger.to_redo:
                self._ask(len(ledger.to_redo))
            elif asking.in_rounds(journal):
                if not ledger.is_waiting:
                    self._ask(None)
            elif free > 0 and not ahead:
                self._ask(free)
        return True

    def _ask(self, count: int | None) -> None:
        trials = asking.ask(self._journal, count, force=False, worker=self._name)
        self._mine.update(trial.id for trial in trials)
        self._ready.extend(trials)

    def _adopt(self) -> None:
        journal = self._journal
        for trial, worker in list(journal.ledger.workers.items()):
            if trial not in self._mine and (self._take_over or self._is_gone(worker)):
                journal.record("claim", trial, worker=self._name)
                self._mine.add(trial)
                self._ready.append(asking.trial_of(journal, trial))
        self._take_over = self._is_starting = False

    def _is_gone(self, worker: str) -> bool:
        process, _, host = worker.partition("@")
        if worker in ("", self._name):
            return self._is_starting
        if host != socket.gethostname() or os.name != "posix":
            return False
        try:
            os.kill(int(process), 0)
        except ProcessLookupError:
            return True
        except PermissionError:
            pass
        return False

    def _idle(self) -> None:
        if self._untold_failures:
            raise InputError(
                "No trial has worked yet, so the failed ones are still pending. Mend the command; "
                "or if the arms are at fault, say so with `argbest tell STUDY ID failed`."
            )
        others = self._journal.ledger.workers
        if others and min(others) != self._waited_for:
            self._waited_for, self._waiting_since = min(others), time.monotonic()
        if others and time.monotonic() - self._waiting_since > 10:
            self._waiting_since = float("inf")
            _log.info(
                "Waiting for trials %s, held by %s. To run them here, restart with --take-over.",
                listed(others),
                printable(listed(dict.fromkeys(name or "`ask`" for name in others.values()))),
            )
        time.sleep(_POLL_SECONDS)

    def _record(self, trial: Trial, outcome: Outcome) -> None:
        if outcome.reward is None:
            self._note_failure(trial, outcome.failure)
        else:
            self._tell(trial, self._checked(trial, outcome.reward))
            self._has_worked, self._failures_in_a_row = True, 0
        if self._has_worked:  # Until then the command itself may be wrong, and not the arms.
            self._tell_failures()

    def _note_failure(self, trial: Trial, failure: str) -> None:
        what = f"Trial {trial.id}, of {trial.arm}, failed: {failure}."
        if telling.worst_value(self._journal) is None:
            raise InputError(
                f"{what} It is still pending. Mend the command, or say what a failed trial scores "
                "with --worst VALUE; then run again."
            )
        self._untold_failures.append(trial)
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= self._max_failures:
            if self._has_worked:
                self._tell_failures()
            raise InputError(
                f"{what} That makes {counted(self._failures_in_a_row, 'failure')} in a row. Mend "
                "the command, or raise --max-failures; then run again to go on."
            )
        _log.info("%s", printable(what))

    def _tell_failures(self) -> None:
        while self._untold_failures:
            self._tell(self._untold_failures.pop(0), "failed")

    def _checked(self, trial: Trial, reward: float) -> float:
        noise = self._journal.problem.noise
        if self._command.wall_time and noise.bounds is not None:
            seconds, reward = reward, min(max(reward, noise.bounds[0]), noise.bounds[1])
            if seconds != reward and trial.arm not in self._cut_off:
                self._cut_off.add(trial.arm)
                _log.warning(
                    "Trial %d, of %s, took %.3g s and scores the bound %g. The verdict will be "
                    "about times cut off at the bounds.",
                    *(trial.id, printable(str(trial.arm)), seconds, reward),
                )
        try:
            return noise.check(reward)
        except InputError as error:
            raise InputError(
                f"Trial {trial.id}, of {trial.arm}, is still pending. {error}"
            ) from None

    def _tell(self, trial: Trial, result: float | str) -> None:
        with self._journal.writing():
            if trial.id in self._journal.ledger.workers:
                telling.tell(self._journal, trial.id, result, correct=False)
            else:
                _log.info("Trial %d was told by someone else, whose result stands.", trial.id)
        self._mine.discard(trial.id)
