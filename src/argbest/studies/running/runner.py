"""Run a study's trials with a command, several at a time, until the study is over."""

import logging
import time
from collections import deque
from collections.abc import Callable

from argbest.errors import InputError, listed
from argbest.experiment import asking
from argbest.experiment.experiment import Trial
from argbest.results import printable
from argbest.shell import quoted
from argbest.studies.running.command import Command
from argbest.studies.running.processes import has_died, worker_name
from argbest.studies.running.rewards import Outcome
from argbest.studies.running.scoring import Scorer, cutoff
from argbest.studies.running.supervisor import Supervisor
from argbest.studies.storage.failures import outlasting
from argbest.studies.study import Study, journal_of

_LEAD = 100  # Results that may pile up behind a missing one, for each trial under way.
_POLL_SECONDS = 0.25
_QUIET_SECONDS = 10
_log = logging.getLogger("argbest")


class Runner:
    """Results are told as they come, and the study counts them in the order asked.

    Trials left pending by a person, or by a dead run on this machine, are run first. A trial that
    someone asks for during the run is theirs to tell.
    """

    def __init__(self, study: Study, command: Command) -> None:
        command = command.measuring(study.problem.reward_name, study.problem.question.outcomes)
        self._journal, self._command, self._jobs = journal_of(study), command, command.jobs
        self._journal.store.database.checkpoint_seconds = 0
        self._scorer = Scorer(self._journal, command)
        self._take_over, self._is_starting = command.take_over, True
        self._name = worker_name()
        self._taken: set[int] = set()  # The pending trials that this run has run, or is about to.
        self._ready: deque[Trial] = deque()
        self._unsaved: list[tuple[Trial, Outcome]] = []
        self._waited_for, self._waiting_since = 0, 0.0

    def run(self, on_result: Callable[[], None] = lambda: None) -> None:
        """Return when the study is over. On any exception, the trials under way stay pending."""
        supervisor = Supervisor(self._command)
        try:
            while outlasting(lambda: self._refill(len(supervisor.running))):
                while self._ready and len(supervisor.running) < self._jobs:
                    supervisor.start(self._ready.popleft(), cutoff(self._journal, self._command))
                if supervisor.running:
                    self._record(supervisor)
                    outlasting(on_result)
                else:
                    self._idle()
            while supervisor.running:  # They are already paid for.
                self._record(supervisor)
        finally:
            _report_unsaved(self._unsaved + supervisor.close())

    def _record(self, supervisor: Supervisor) -> None:
        self._unsaved = [supervisor.next_finished()]
        try:
            self._scorer.record(*self._unsaved[0])
        except InputError:  # It names this trial, and what is wrong with its outcome.
            self._unsaved = []
            raise
        self._unsaved = []

    def _refill(self, running: int) -> bool:
        """Get trials for the free jobs, and return whether the study still runs.

        Only the log says which trials are ours, so this can be repeated after a failed commit.
        """
        journal = self._journal
        with journal.writing():
            ledger = journal.ledger
            if journal.evidence.state != "running":
                return False
            self._adopt()
            free = self._jobs - running - len(self._ready) - len(self._new_trials())
            ahead = len(ledger.queue) - ledger.prefix > _LEAD * max(len(ledger.workers), 1)
            if ledger.to_redo:
                self._ask(len(ledger.to_redo))
            elif asking.in_rounds(journal) or journal.problem.per_round:
                if not journal.evidence.is_waiting:
                    self._ask(None)
            elif free > 0 and not ahead:
                self._ask(free)
        new = self._new_trials()
        self._ready.extend(journal.trial(trial) for trial in new)
        self._taken = (self._taken & journal.ledger.workers.keys()).union(new)
        self._take_over = self._is_starting = False
        return True

    def _new_trials(self) -> list[int]:
        held = self._journal.ledger.workers.items()
        return [trial for trial, name in held if name == self._name and trial not in self._taken]

    def _ask(self, count: int | None) -> None:
        asking.ask(self._journal, count, force=False, worker=self._name)

    def _adopt(self) -> None:
        held = self._journal.ledger.workers
        gone = {
            worker
            for worker in set(held.values()) - {self._name}
            if self._take_over or (has_died(worker) if worker else self._is_starting)
        }
        for trial in [trial for trial, worker in held.items() if worker in gone]:
            self._journal.record("claim", trial, worker=self._name)

    def _idle(self) -> None:
        if self._scorer.untold_failures:
            raise InputError(
                "No trial has worked yet with this command, so the failed ones are still pending. "
                "Fix it; or if the arms are at fault, say so with `argbest tell STUDY ID failed`."
            )
        others = self._journal.ledger.workers
        if others and min(others) != self._waited_for:
            self._waited_for, self._waiting_since = min(others), time.monotonic()
        if others and time.monotonic() - self._waiting_since > _QUIET_SECONDS:
            self._waiting_since = float("inf")
            _log.info(
                "Waiting for trials %s, held by %s. To run them here, restart with --take-over.",
                listed(others),
                printable(listed(dict.fromkeys(name or "`ask`" for name in others.values()))),
            )
        time.sleep(_POLL_SECONDS)


def _report_unsaved(finished: list[tuple[Trial, Outcome]]) -> None:
    lines = [
        f"  argbest tell STUDY {trial.id} {outcome.reward!r}"
        + "".join(
            f" --outcome {quoted(f'{name}={value!r}')}"
            for name, value in (outcome.outcomes or {}).items()
        )
        for trial, outcome in finished
        if outcome.reward is not None and not outcome.stopped
    ]
    if lines:
        _log.warning(
            "These trials ended, but may not be stored. To spare running them again:\n%s",
            "\n".join(lines),
        )
