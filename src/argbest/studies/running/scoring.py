"""Turn the outcomes of a command into a study's results, and say when a timed trial has lost."""

import logging
import math
from typing import Any

from argbest.core.outcome import REWARD
from argbest.errors import InputError
from argbest.experiment import telling
from argbest.experiment.experiment import Trial
from argbest.experiment.ledger import TOLD
from argbest.results import counted, printable
from argbest.studies.log.journal import Journal
from argbest.studies.running.command import Command
from argbest.studies.running.rewards import Outcome
from argbest.studies.sheets.labels import keep_labels
from argbest.studies.storage.failures import outlasting

_USUAL_CUTOFF = 2.0
_LEAST_SECONDS = 0.1  # Below this, stopping saves little and a scheduler's hiccup would do it.
_RECENT = 2000  # Trials.
_QUANTILE = 0.75
_log = logging.getLogger("argbest")


class Scorer:
    """Until this very command has given a reward, it may be at fault, so failures stay pending."""

    def __init__(self, journal: Journal, command: Command) -> None:
        self._journal, self._command = journal, command
        self.untold_failures: list[Trial] = []
        self._failures_in_a_row = 0
        self._warned: set[object] = set()
        runs = outlasting(self._earlier_runs)
        self._has_worked = any(run["command"] == command.digest for run in runs)
        if runs and runs[-1]["reward"] != command.reward and not self._has_worked:
            self._warn(
                f"The rewards so far came from {runs[-1]['reward']}, and now come from "
                f"{command.reward}. Unless both measure the same thing, stop and start a new study."
            )

    def record(self, trial: Trial, outcome: Outcome) -> None:
        """Tell the outcome, or raise if the run should not go on."""
        if outcome.stops_run:
            raise InputError(
                f"Trial {trial.id}, of {trial.arm}, is still pending: {outcome.failure}."
            )
        if outcome.warning:
            self._warn(outcome.warning)
        if outcome.repeats:
            self._warn(f"The machine paused during trial {trial.id}, so it was run again.")
        if self._journal.problem.pairwise and outcome.text is not None:
            outcome = outcome._replace(reward=self._vote(trial, outcome.text))
        if outcome.reward is None:
            self._note_failure(trial, outcome.failure)
        else:
            detail: dict[str, Any] = {"repeats": outcome.repeats} if outcome.repeats else {}
            if outcome.stopped:
                detail["stopped"] = True
            if not self._has_worked:
                detail["run"] = {"command": self._command.digest, "reward": self._command.reward}
            reward = self._checked(trial, outcome.reward, outcome.outcomes)
            self._tell(trial, reward, detail, outcome.outcomes)
            self._has_worked, self._failures_in_a_row = True, 0
        self._tell_failures()

    def _vote(self, trial: Trial, text: str) -> float:
        try:
            return trial.arm.score(text, self._journal.arms)
        except InputError as error:
            raise InputError(f"Trial {trial.id} is still pending. {error}") from None

    def _earlier_runs(self) -> list[dict[str, str]]:
        with self._journal.store.transaction() as rows:
            return rows.details("tell", "run")

    def _note_failure(self, trial: Trial, failure: str) -> None:
        what = f"Trial {trial.id}, of {trial.arm}, failed: {failure}."
        if self._journal.worst is None and self._journal.evidence.needs_worst:
            raise InputError(
                f"{what} It is still pending. Fix the command, or say what a failed trial scores "
                "with --worst VALUE; then run again."
            )
        self.untold_failures.append(trial)
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= self._command.max_failures:
            self._tell_failures()
            raise InputError(
                f"{what} That makes {counted(self._failures_in_a_row, 'failure')} in a row. Fix "
                "the command, or raise --max-failures; then run again to go on."
            )
        _log.info("%s", printable(what))

    def _tell_failures(self) -> None:
        while self._has_worked and self.untold_failures:
            self._tell(self.untold_failures.pop(0), "failed", {})

    def _checked(self, trial: Trial, reward: float, outcomes: Any) -> float:
        noise = self._journal.problem.noise
        if self._command.wall_time and noise.bounds is not None:
            seconds, reward = reward, min(max(reward, noise.bounds[0]), noise.bounds[1])
            if seconds != reward:
                self._warn(
                    f"Trial {trial.id}, of {trial.arm}, took {seconds:.3g} s and scores the bound "
                    f"{reward:g}. The verdict will be about times cut off at the bounds.",
                    topic=("cut off", trial.arm),
                )
        try:
            telling.measured(self._journal.problem, outcomes)
            return noise.check(reward)
        except InputError as error:
            raise InputError(
                f"Trial {trial.id}, of {trial.arm}, is still pending. {error}"
            ) from None

    def _tell(
        self, trial: Trial, result: float | str, detail: dict[str, Any], outcomes: Any = None
    ) -> None:
        journal = self._journal
        detail = {"timed": True, **detail} if self._command.unit == "s" else detail

        def tell() -> None:
            with journal.writing():
                if "run" in detail and self._command.unit:
                    keep_labels(journal, None, {REWARD: self._command.unit})
                if trial.id in journal.ledger.workers:
                    telling.tell(
                        journal, trial.id, result, correct=False, detail=detail, outcomes=outcomes
                    )
                else:
                    _log.info("Trial %d has a result already, which stands.", trial.id)

        outlasting(tell)

    def _warn(self, text: str, topic: object = None) -> None:
        """Warn once on each topic."""
        if (topic := topic or text) not in self._warned:
            self._warned.add(topic)
            _log.warning("%s", printable(text))


def cutoff(journal: Journal, command: Command) -> float | None:
    """Return the seconds after which to stop a trial, or None to let it run.

    It is a multiple of the least usual time of any arm, plus eps: its upper quartile, or its last
    time if that is more. So a cutoff that luck or a rising load left too low is soon lifted.
    Any rule here keeps the guarantee, as docs/proofs/medians.md shows; it bears on speed alone.
    """
    ledger, problem = journal.ledger, journal.problem
    factor = _USUAL_CUTOFF if command.cutoff is None else command.cutoff
    if not (factor and command.wall_time and problem.median):
        return None
    times: dict[int, list[float]] = {}
    for trial in range(max(len(ledger.arm) - _RECENT, 0), len(ledger.arm)):
        if ledger.status[trial] == TOLD:
            seconds = math.inf if trial in ledger.stopped else ledger.reward[trial]
            times.setdefault(ledger.arm[trial], []).append(seconds)
    usuals = (
        max(sorted(own)[math.ceil(_QUANTILE * len(own)) - 1], own[-1]) for own in times.values()
    )
    usual = min(usuals, default=math.inf) * (1 + float(problem.relative_eps)) + problem.eps
    seconds = max(factor * usual, _LEAST_SECONDS)
    # Left to run, it might have failed, and that must score no better than the cutoff.
    worst = journal.worst
    return seconds if seconds < (math.inf if worst is None else worst) else None
