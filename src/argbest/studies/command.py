"""One trial as one run of the user's command. No shell is involved."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from typing import IO, NamedTuple

from argbest.errors import InputError
from argbest.exact import Number, to_float
from argbest.studies.asking import Trial

_FIELD = re.compile(r"\{(arm|block|id)\}")
_TAIL_BYTES = 65_536


class Outcome(NamedTuple):
    """A reward, or else why there is none."""

    reward: float | None
    failure: str = ""


class Command:
    """Runs trials from any thread. `stop` kills those under way, with all that they started."""

    def __init__(self, words: Sequence[str], *, wall_time: bool, timeout: Number | None) -> None:
        self.words, self.wall_time = list(words), wall_time
        self.timeout = None if timeout is None else to_float(timeout, "The timeout")
        if self.timeout is not None and self.timeout <= 0:
            raise InputError(f"The timeout must be above 0 seconds, not {timeout}.")
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def mentions(self, field: str) -> bool:
        """Tell whether {arm}, {block} or {id} appears."""
        return any(f"{{{field}}}" in word for word in self.words)

    def measure(self, trial: Trial) -> Outcome:
        """Run the command once. Its output goes to files, so no amount of it can block it."""
        words = [_FIELD.sub(lambda field: str(getattr(trial, field[1])), w) for w in self.words]
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            started = time.perf_counter()
            process = self._start(words, subprocess.DEVNULL if self.wall_time else output, errors)
            timed_out = self._wait(process)
            seconds = time.perf_counter() - started
            if timed_out:
                return Outcome(None, f"it ran past the timeout of {self.timeout:g} s")
            if process.returncode:
                said = f": {line[:200]}" if (line := _last_line(errors)) else ""
                return Outcome(None, f"it exited with status {process.returncode}{said}")
            return Outcome(seconds) if self.wall_time else _read_reward(_last_line(output))

    def stop(self) -> None:
        """Kill the running trials, and start no more."""
        with self._lock:
            self._stopped = True
            for process in self._running:
                _kill(process)

    def _start(
        self, words: list[str], output: IO[bytes] | int, errors: IO[bytes]
    ) -> "subprocess.Popen[bytes]":
        try:
            # In a session of its own, Ctrl-C does not reach it and so is not taken for a failure.
            process = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot run {words[0]!r}: {getattr(error, 'strerror', error)}. No shell is used, "
                "so give the program and each argument as separate words after --."
            ) from None
        with self._lock:
            self._running.add(process)
            if self._stopped:
                _kill(process)
        return process

    def _wait(self, process: "subprocess.Popen[bytes]") -> bool:
        """Return whether it timed out. `Popen.wait(timeout)` polls, which would blur wall times."""
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            _kill(process)

        timer = threading.Timer(min(self.timeout or 0, threading.TIMEOUT_MAX), expire)
        if self.timeout is not None:
            timer.start()
        process.wait()
        timer.cancel()
        with self._lock:
            self._running.discard(process)
        return expired.is_set()


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if not hasattr(os, "killpg"):
            process.kill()
        elif process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
    lines = file.read().decode(errors="replace").strip().splitlines()
    return lines[-1].strip() if lines else ""


def _read_reward(line: str) -> Outcome:
    try:
        return Outcome(to_float(line, "A reward"))
    except InputError:
        said = f"its last line of output, {line[:60]!r}, is no number"
        return Outcome(None, said if line else "it printed nothing (to time it, use --wall-time)")
