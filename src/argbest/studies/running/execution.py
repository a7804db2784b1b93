"""The supervisor's side: run trials, time them, and read their rewards.

Each line of standard input is a trial's [id, words, preparation, arm, cutoff], and each line of
output an [id, outcome]. When the input ends, as it does however the run dies, the trials under way
are killed.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import IO, Any

from argbest.studies.running.command import Command
from argbest.studies.running.processes import DETACHED, kill_tree
from argbest.studies.running.rewards import Outcome, RewardReader, with_outcomes

_TAIL_BYTES = 2**20
_BEAT_SECONDS = 0.1
_PAUSE_SECONDS = 0.5
_MOST_ATTEMPTS = 4
_METER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("meter.py"))]


class Pauses:
    """Counts the times that this process stood still, as it does in a suspended machine.

    Long trials meet more pauses and are run again, so frequent pauses make times look shorter.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._count, self._steady, self._wall = 0, time.monotonic(), time.time()
        threading.Thread(target=self._beat, daemon=True).start()

    def count(self) -> int:
        """Return the pauses so far. On some systems only the wall clock runs through one."""
        with self._lock:
            steady, wall = time.monotonic(), time.time()
            self._count += max(steady - self._steady, wall - self._wall) > _PAUSE_SECONDS
            self._steady, self._wall = steady, wall
            return self._count

    def _beat(self) -> None:
        while True:
            time.sleep(_BEAT_SECONDS)
            self.count()


class Trials:
    """Runs trials from any thread. `stop` kills those under way, with all that they started."""

    def __init__(self, command: Command) -> None:
        self._command, self._pauses = command, Pauses()
        self._meter = _METER * (command.cpu_time or command.peak_memory)
        key = f"argbest.{command.measure}" if self._meter else command.reward_key
        self._reader = RewardReader(key, command.reward_pattern)
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._stopped = False
        self._warming: dict[str, threading.Lock] = {}  # By arm.
        self._warm: set[str] = set()

    def measure(
        self, words: list[str], preparation: list[str], arm: str, cutoff: float | None
    ) -> Outcome:
        """Run the command, and again if a pause of the machine spoiled its time or its timeout."""
        for repeats in range(_MOST_ATTEMPTS):
            try:
                self._warm_up(words, preparation, arm)
                outcome = self._prepare(preparation) or self._attempt(words, cutoff)
            except (OSError, ValueError) as error:
                why = (
                    f"{getattr(error, 'filename', None) or words[0]!r} cannot be run: "
                    f"{getattr(error, 'strerror', error)}. No shell is "
                    "used, so give the program and each argument as separate words after --"
                )
                return Outcome(None, why, stops_run=True)
            if outcome is not None:
                return outcome._replace(repeats=repeats)
        why = f"the machine paused each of the {_MOST_ATTEMPTS} times that it was timed"
        return Outcome(None, why, stops_run=True)

    def stop(self) -> None:
        """Kill the running trials, and start no more."""
        with self._lock:
            self._stopped = True
            for process in self._running:
                kill_tree(process)

    def _warm_up(self, words: list[str], preparation: list[str], arm: str) -> None:
        """The arm's other trials wait for it. It has no cutoff, since it may be filling a cache."""
        with self._warming.setdefault(arm, threading.Lock()):
            for _ in range(0 if arm in self._warm else self._command.warmup):
                if self._prepare(preparation) is None:
                    self._attempt(words, None)
            self._warm.add(arm)

    def _prepare(self, words: list[str]) -> Outcome | None:
        """Return why the trial cannot go ahead, if its preparation fails."""
        failure = words and self._run(words, subprocess.DEVNULL, None)[2]
        return Outcome(None, f"--prepare failed: {failure}", stops_run=True) if failure else None

    def _run(self, words: list[str], output: Any, limit: float | None) -> tuple[float, bool, str]:
        """Return the seconds taken, whether it ran past the limit, and why else it failed.

        The output goes to files, so that no amount of it can block the command.
        """
        with tempfile.TemporaryFile() as errors:
            with self._lock:
                if self._stopped:
                    return 0.0, False, "the run has ended"
                started = time.perf_counter()
                process = subprocess.Popen(
                    words, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, **DETACHED
                )
                self._running.add(process)
            timed_out = self._wait(process, limit)
            seconds = time.perf_counter() - started
            with self._lock:
                self._running.discard(process)
            if timed_out or not process.returncode:
                return seconds, timed_out, ""
            said = "".join(f": {line[:200]}" for line in _tail(errors).strip().splitlines()[-1:])
            return seconds, False, f"it exited with status {process.returncode}{said}"

    def _attempt(self, words: list[str], cutoff: float | None) -> Outcome | None:
        """Return None if a pause of the machine spoiled it."""
        command, pauses = self._command, self._pauses.count()
        limit = min(filter(None, (command.timeout, cutoff)), default=None)
        with tempfile.TemporaryFile() as output:
            sink = output if command.outcomes or not command.wall_time else subprocess.DEVNULL
            seconds, timed_out, failure = self._run(self._meter + words, sink, limit)
            if failure:
                return Outcome(None, failure)
            if (timed_out or command.wall_time) and self._pauses.count() > pauses:
                return None
            if timed_out and limit != command.timeout:
                return Outcome(limit, stopped=True)
            if timed_out:
                return Outcome(None, f"it ran past the timeout of {command.timeout:g} s")
            printed = _tail(output)
            outcome = Outcome(seconds) if command.wall_time else self._reader.read(printed)
            return with_outcomes(outcome, printed, command.outcomes)

    def _wait(self, process: "subprocess.Popen[bytes]", timeout: float | None) -> bool:
        """Return whether it timed out. `Popen.wait(timeout)` polls, which would blur wall times."""
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            kill_tree(process)

        timer = threading.Timer(min(timeout or 0, threading.TIMEOUT_MAX), expire)
        if timeout is not None:
            timer.start()
        process.wait()
        timer.cancel()
        return expired.is_set()


def _tail(file: IO[bytes]) -> str:
    """Return the last whole lines."""
    if file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES)):
        file.readline()
    return file.read().decode("utf-8-sig", errors="replace")


def _serve() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    trials = Trials(Command(**json.loads(sys.stdin.readline())))
    replying = threading.Lock()

    def answer(trial: int, *request: Any) -> None:
        try:
            outcome = trials.measure(*request)
        except Exception as error:  # Without a reply, the run would wait for ever.
            outcome = Outcome(None, repr(error), stops_run=True)
        with replying, contextlib.suppress(OSError):
            os.write(sys.stdout.fileno(), f"{json.dumps([trial, outcome])}\n".encode())

    try:
        for line in sys.stdin:
            threading.Thread(target=answer, args=json.loads(line), daemon=True).start()
    finally:
        replying.acquire()  # For good: a trial that is killed here has not failed.
        trials.stop()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt, json.JSONDecodeError):
        _serve()
