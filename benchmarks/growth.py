"""Time and peak memory at the usual size and at ten times it, and the time to start.

Usage: python benchmarks/growth.py [PART ...]

The parts are horizon, runs, plan and start. Each line is a fresh process, so its seconds and
megabytes include Python, the imports and the table. It needs Linux or macOS.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time

import workloads

import argbest as ab
from argbest.results import columns, figure

PARTS = {
    "horizon": [("horizon", 10**6), ("horizon", 10**7)],
    "runs": [(work, size) for work in ("runs", "runs_with_horizon") for size in (10**5, 10**6)],
    "plan": [(work, size) for work in ("plan_curves", "plan_uniform") for size in (10**4, 10**5)],
}
SMALL_TREE = ab.Problem(ab.gallery.tree(depth=2), eps=0.1, noise="gaussian:0.5")


def horizon(size):
    problem = workloads.one_row(workloads.TEN_COINS, eps=0, noise="bernoulli")
    ab.simulate(problem, learner="ucb1", runs=10, horizon=size, progress=False)


def runs(size):
    ab.simulate(SMALL_TREE, runs=size, progress=False)


def runs_with_horizon(size):
    ab.simulate(SMALL_TREE, runs=size, horizon=16, progress=False)


def plan_curves(size):
    table = ab.Table(workloads.curves(size))
    ab.plan(ab.Problem(table, eps=0.05, noise="gaussian:0.1"), progress=False)


def plan_uniform(size):
    table = ab.Table(workloads.uniform(size))
    ab.plan(ab.Problem(table, eps=0.05, noise="gaussian:0.5"), progress=False)


def measure(work, size, **environment):
    """Do the work in a process of its own."""
    command, started = [sys.executable, __file__, "--child", work, str(size)], time.perf_counter()
    output = subprocess.check_output(command, env=os.environ | environment)
    return [figure(each) for each in (time.perf_counter() - started, *json.loads(output))]


def lines(part):
    if part == "start":
        with tempfile.TemporaryDirectory() as cache:
            for state in ("compiling", "from the cache"):
                yield [f"start, {state}", 1, *measure("runs", 1, NUMBA_CACHE_DIR=cache)]
        return
    for work, size in PARTS[part]:
        yield [work.replace("_", " "), figure(size), *measure(work, size)]


def main(arguments):
    if arguments[:1] == ["--child"]:
        globals()[arguments[1]](int(arguments[2]))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(
            json.dumps([time.process_time(), peak / (1e6 if sys.platform == "darwin" else 976.6)])
        )
        return
    if set(arguments) - {*PARTS, "start"}:
        sys.exit(__doc__)
    measure("runs", 1), measure("horizon", 10)  # Fill the cache.
    table = [line for part in arguments or [*PARTS, "start"] for line in lines(part)]
    print(columns(["work", "size", "seconds", "CPU seconds", "peak MB"], table))


if __name__ == "__main__":
    main(sys.argv[1:])
