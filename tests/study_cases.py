"""Small problems for the tests of studies, and ways to drive them."""

import multiprocessing

import numpy as np

from argbest import Arms, Problem, Table

DOSES = Arms([0, 1, 2, 3], features=[0, 1, 2, 3])
TRUTH = {0: 0.2, 1: 0.4, 2: 0.6, 3: 0.8}


def pair(**changes):
    """Two arms, a and b, with rewards in [0, 1]."""
    return Problem(["a", "b"], **{"noise": "bounded:0:1", "eps": 0.05, "delta": 0.1} | changes)


def endless(arms=("a", "b", "c")):
    """A problem that equal rewards never finish."""
    return Problem(arms, noise="gaussian:1", eps=0)


def of_class(assume, **changes):
    """A problem whose class holds TRUTH."""
    given = {"noise": "gaussian:0.2", "eps": 0.1, "delta": 0.1, "assume": assume} | changes
    rows = [list(TRUTH.values()), [0.8, 0.6, 0.4, 0.2], [0.3, 0.7, 0.5, 0.5], [0.2, 0.4, 0.7, 0.5]]
    if assume == "history":
        rows = np.tile(rows, (5, 1)) + np.random.default_rng(0).normal(0, 0.05, (20, 4))
    return Problem(Table(rows) if assume in ("table", "history") else DOSES, **given)


def noisy(trial):
    """A reward around TRUTH that depends on the trial alone."""
    return TRUTH[trial.arm] + np.random.default_rng(trial.id).normal(0, 0.2)


def a_wins(trial):
    return 0.9 if trial.arm == "a" else 0.1


def finish(study, measure):
    """Run batch after batch until the study is over."""
    while trials := study.ask_batch():
        study.tell_batch([(trial, measure(trial)) for trial in trials])
    return study.status()


def log_of(study):
    """The events without their times."""
    return [event | {"time": None} for event in study.events()]


def forked(function, *arguments):
    """Start a function in a copy of this process, which spares the imports."""
    process = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    process.start()
    return process


def succeeds(process):
    process.join(300)
    process.kill()
    return process.exitcode == 0
