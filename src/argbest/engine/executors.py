"""Where simulations run, on this machine's threads or on a cluster, and how far they have come."""

import contextlib
import logging
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from argbest.core.arms import Floats
from argbest.engine.cluster import Cluster, connect
from argbest.engine.jobs import Job
from argbest.engine.loop import Outcomes
from argbest.engine.threads import run_job, thread_count
from argbest.errors import InputError
from argbest.jit.waiting import in_threads
from argbest.results import printable

_T = TypeVar("_T")
_WORTH_PROCESSES = 3.0  # Seconds of work, since each process takes over one to start.
_log = logging.getLogger("argbest.progress")


class Threads:
    """This machine's cores."""

    def __init__(self, threads: int | None = None) -> None:
        self._threads = thread_count(threads)

    def run(
        self, job: Job, runs: int, report: Callable[[int], None] = lambda done: None
    ) -> tuple[Outcomes, Floats]:
        """Return every run's outcome and each arm's total pulls, reporting the runs done."""
        return run_job(job, runs, threads=self._threads, report=report)

    def map(self, function: Callable[..., _T], calls: Sequence[tuple[Any, ...]]) -> list[_T]:
        """Return `function(*arguments)` for each of these short calls, in order."""
        waiting, results = enumerate(calls), dict[int, _T]()

        def work() -> None:
            for place, arguments in waiting:
                results[place] = function(*arguments)

        in_threads([work] * min(self._threads, len(calls)), halt=lambda: deque(waiting).clear())
        return [results[place] for place in range(len(calls))]


class Processes(Threads):
    """This machine's cores, for calls in plain Python, at which threads would take turns."""

    def __init__(self, threads: int | None = None) -> None:
        super().__init__(threads)
        self._patience = _WORTH_PROCESSES

    def map(self, function: Callable[..., _T], calls: Sequence[tuple[Any, ...]]) -> list[_T]:
        done: list[_T] = []
        while len(done) < len(calls) and (self._patience > 0 or self._threads == 1):
            started = time.monotonic()
            done.append(function(*calls[len(done)]))
            self._patience -= time.monotonic() - started
        if not (rest := calls[len(done) :]):
            return done
        from loky import get_reusable_executor

        pool = get_reusable_executor(self._threads)
        try:
            return [*done, *pool.map(function, *zip(*rest, strict=True))]
        except BaseException:
            pool.shutdown(kill_workers=True)
            raise


Executor = Threads | Cluster
"""All executors give the same results, bit for bit."""


@contextlib.contextmanager
def open_executor(
    threads: int | None, cluster: Any, local: type[Threads] = Threads
) -> Iterator[Executor]:
    """Yield the executor that a user asked for. A client of theirs is left open."""
    if cluster is None:
        yield local(threads)
        return
    if threads is not None:
        raise InputError("A cluster's workers have their own thread counts. Drop threads.")
    with connect(cluster) as client, contextlib.closing(Cluster(client)) as executor:
        yield executor


@contextlib.contextmanager
def progress_bar(
    label: str, total: int | None, shown: bool | None
) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the amount done. `shown=None` means: on a terminal.

    Without a bar, the logger "argbest.progress" gets debug records with `done` and `total`.
    """
    if not (sys.stderr.isatty() if shown is None else shown):
        yield lambda done: _log.debug("%s", label, extra={"done": done, "total": total})
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(printable(label)), total=total)
        yield lambda done: bar.update(task, completed=done)
