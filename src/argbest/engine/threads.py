"""Run a job on this machine's cores, once it is known to fit in memory."""

import contextlib
import functools
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from argbest.core.arms import Floats
from argbest.engine.jobs import Job, Worker, joined
from argbest.engine.loop import Outcomes
from argbest.engine.state import state_bytes
from argbest.errors import InputError
from argbest.exact import to_count
from argbest.jit.waiting import in_threads

MAX_THREADS = 1024
_STRETCH_SECONDS = 0.03
_LONGEST_STRETCH = 2**16
_RUN_BYTES = 64  # Its outcome, and the temporary arrays that summarise it.
_USABLE_SHARE = 0.8
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class Stretches:
    """Deals out runs in stretches, which grow until each takes about `seconds`."""

    def __init__(self, runs: int, seconds: float) -> None:
        self._runs, self._seconds = runs, seconds
        self._size, self._taken, self.done = 1, 0, 0

    def take(self, takers: int) -> range:
        """Return the next stretch, or an empty one. The last are short, so that all end at once."""
        start = self._taken
        size = min(self._size, 1 + (self._runs - start) // (2 * takers - 1))
        self._taken = min(self._runs, start + size)
        return range(start, self._taken)

    def finish(self, stretch: range, seconds: float) -> None:
        """Note how long a stretch took."""
        self.done += len(stretch)
        size = len(stretch) * min(self._seconds / max(seconds, 1e-9), 8)
        self._size = int(min(max(size, 1), _LONGEST_STRETCH))


def run_job(
    job: Job,
    runs: int,
    *,
    threads: int | None = None,
    report: Callable[[int], None] = lambda done: None,
) -> tuple[Outcomes, Floats]:
    """Return every run's outcome, and the total pulls of each arm.

    Threads take stretches of runs as they come free. Interpreted learners get one thread.
    """
    wanted = min(thread_count(threads), runs)
    count = affordable_threads(job, runs, wanted if job.compile else 1)
    out, halt = job.outcomes(0, runs), np.zeros(1, dtype=np.bool_)
    workers = [Worker(job, halt) for _ in range(count)]
    stretches, lock = Stretches(runs, _STRETCH_SECONDS), threading.Lock()

    def work(worker: Worker) -> None:
        while not halt[0]:
            with lock:
                stretch = stretches.take(count)
            if not stretch:
                return
            began = time.perf_counter()
            worker.run(stretch.start, part(out, stretch))
            with lock:
                stretches.finish(stretch, time.perf_counter() - began)
                report(stretches.done)

    if job.compile:
        in_threads([functools.partial(work, w) for w in workers], halt=lambda: halt.fill(True))
    else:
        work(workers[0])
    return out, joined(np.sum([worker.arm_pulls for worker in workers], axis=0))


def part(out: Outcomes, stretch: range) -> Outcomes:
    """Return a view of these runs' outcomes."""
    return Outcomes._make(column[stretch.start : stretch.stop] for column in out)


def thread_count(threads: int | None) -> int:
    """Check a number of threads. The default is one for each core."""
    if threads is None:
        from loky import cpu_count

        return cpu_count()
    return to_count(threads, "The thread count", most=MAX_THREADS)


def affordable_threads(job: Job, runs: int, threads: int) -> int:
    """Return how many of these threads, each with a copy of the learner, memory has room for."""
    outcomes = runs * (_RUN_BYTES + 8 * len(job.limits.checkpoints))
    each = state_bytes(job.learner) + state_bytes(job.world) + 24 * (job.arms + job.batch)
    room = _USABLE_SHARE * machine_bytes()
    if outcomes + each > room:
        fix = "fewer runs" if outcomes > each else "a smaller problem or another learner"
        raise InputError(
            f"{runs:,} runs of {job.name} need {(outcomes + each) / 1e9:.3g} GB of memory, and "
            f"{room / 1e9:.3g} GB can be had here. Use {fix}."
        )
    return int(min(threads, (room - outcomes) / each))


def machine_bytes() -> float:
    """Return the least of the machine's memory, its container's limit and this process's."""
    import psutil

    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    with contextlib.suppress(ImportError):
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)
