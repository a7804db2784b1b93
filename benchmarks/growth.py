"""Time and peak memory at the usual size and at ten times it.

Usage: python benchmarks/growth.py [PART ...]

The parts are horizon, runs, plan and studies. Each line is a fresh process, so its seconds
and megabytes include Python, the imports and the table. It needs Linux or macOS.
"""

import contextlib
import json
import resource
import subprocess
import sys
import tempfile
import time

import numpy as np
import workloads

import argbest as ab
from argbest.results import columns, figure

USUAL = {"analyze": 1000, "totals": 365, "amend": 1000, "factors": 190, "top": 30, "linear": 2000}
PARTS = {
    "studies": [(work, size * times) for work, size in USUAL.items() for times in (1, 10)],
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


def analyze(size):
    results = np.random.default_rng(0).normal(np.linspace(0, 1, 20), 1, (size // 20, 20))
    ab.analyze(ab.Table(results), eps=0.1, noise="gaussian")


def totals(size):
    rng, arms = np.random.default_rng(0), ["old", "new", "bold"]
    lines = [{"arm": arm, "trials": 10**4, "period": day} for day in range(size) for arm in arms]
    with study_of(ab.Problem(arms, control="old", noise="bernoulli", eps=1e-5)) as study:
        study.add_totals([line | {"successes": rng.binomial(10**4, 0.05)} for line in lines])
        study.status()


def amend(size):
    with study_of(ab.Problem(range(10), noise="gaussian:1", eps=1e-3)) as study:
        fill(study, size)
        study.amend(add_arm=["late"])
        study.ask()


def factors(size):
    space = ab.Factors({name: range(10) for name in "abcd"})
    with study_of(ab.Problem(space, noise="none", eps=1e-6)) as study:
        fill(study, size)
        study.ask(), study.status()


def top(size):
    problem = workloads.one_row(np.linspace(0, 1, size), top=5, eps=0.1, noise="gaussian:0.5")
    ab.plan(problem, runs=100, progress=False)


def linear(size):
    arms = ab.Arms(range(size), features=np.random.default_rng(0).normal(size=(size, 8)))
    with study_of(ab.Problem(arms, assume="linear", noise="gaussian:1", eps=0.1)) as study:
        fill(study, 100)
        study.status()


@contextlib.contextmanager
def study_of(problem):
    with (
        tempfile.TemporaryDirectory() as folder,
        ab.Study.create(f"{folder}/study.db", problem, seed=0) as study,
    ):
        yield study


def fill(study, trials):
    rng = np.random.default_rng(0)
    for _ in range(10):
        study.tell_batch([(trial, rng.normal()) for trial in study.ask_batch(trials // 10)])


def measure(work, size):
    """Do the work in a process of its own."""
    command, started = [sys.executable, __file__, "--child", work, str(size)], time.perf_counter()
    output = subprocess.check_output(command)
    return [figure(each) for each in (time.perf_counter() - started, *json.loads(output))]


def main(arguments):
    if arguments[:1] == ["--child"]:
        globals()[arguments[1]](int(arguments[2]))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(
            json.dumps([time.process_time(), peak / (1e6 if sys.platform == "darwin" else 976.6)])
        )
        return
    if set(arguments) - set(PARTS):
        sys.exit(__doc__)
    for work, size in (("runs", 1), ("horizon", 10), ("top", 6), ("linear", 2000)):
        measure(work, size)  # Fill the cache.
    jobs = [job for part in arguments or PARTS for job in PARTS[part]]
    table = [[work.replace("_", " "), figure(size), *measure(work, size)] for work, size in jobs]
    print(columns(["work", "size", "seconds", "CPU seconds", "peak MB"], table))


if __name__ == "__main__":
    main(sys.argv[1:])
