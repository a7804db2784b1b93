"""Run a job on this machine's cores."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numpy as np

from argbest.classes.arms import Floats
from argbest.exact import to_count
from argbest.simulation.jobs import Job, Worker
from argbest.simulation.loop import Outcomes

_CHUNK_SECONDS = 0.03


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
    wanted = cores() if threads is None else to_count(threads, "The thread count", most=1024)
    out, halt = job.outcomes(0, runs), np.zeros(1, dtype=np.bool_)
    workers = [Worker(job, halt) for _ in range(min(wanted, runs) if job.compile else 1)]
    lock = threading.Lock()
    taken = done = 0

    def work(worker: Worker) -> None:
        nonlocal taken, done
        size = 1
        while not halt[0]:
            with lock:
                start = taken
                stop = taken = min(runs, start + min(size, 1 + (runs - start) // len(workers)))
            if start == stop:
                return
            began = time.perf_counter()
            worker.run(start, Outcomes(*(column[start:stop] for column in out)))  # type: ignore[arg-type]
            pace = _CHUNK_SECONDS / max(time.perf_counter() - began, 1e-9)
            size = max(1, int((stop - start) * min(pace, 8)))
            with lock:
                done += stop - start
                report(done)

    if not job.compile:
        work(workers[0])
        return out, workers[0].arm_pulls
    with ThreadPoolExecutor(len(workers)) as pool:
        try:
            waiting = {pool.submit(work, worker) for worker in workers}
            while waiting:  # Short waits let Ctrl-C through on every platform.
                finished, waiting = wait(waiting, timeout=0.1, return_when=FIRST_EXCEPTION)
                for future in finished:
                    future.result()
        finally:
            halt[0] = True
    return out, np.sum([worker.arm_pulls for worker in workers], axis=0)


def cores() -> int:
    """Return how many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
