"""Ctrl-C, memory and exact sums."""

import signal
import threading
import tracemalloc

import pytest

import argbest as ab
from argbest import jit
from argbest.engine import threads
from argbest.engine.executors import Threads
from argbest.engine.jobs import MAX_RUNS, Worker, make_job
from argbest.workflows.choose import prepare

TREE = ab.Problem(ab.gallery.tree(depth=3), eps=0.1, noise="gaussian:0.5")


def press_ctrl_c():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def peak_bytes(**options):
    ab.simulate(TREE, runs=1)
    tracemalloc.start()
    try:
        ab.simulate(TREE, threads=1, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_ctrl_c_ends_a_run_that_would_not_end(monkeypatch):
    coins = ab.Problem(ab.Table([[0.4, 0.6]]), assume="nothing", eps=0, noise="bernoulli")
    run, ended = Worker.run, threading.Event()

    def interrupted(worker, start, out):
        threading.Timer(0.05, press_ctrl_c).start()
        run(worker, start, out)
        ended.set()

    monkeypatch.setattr(Worker, "run", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ab.simulate(coins, runs=1, learner="ucb1", horizon=2**53)
    assert ended.wait(60)


def test_ctrl_c_does_not_wait_for_the_compiler(monkeypatch):
    released, ended = threading.Event(), threading.Event()

    def stuck(*arguments):
        press_ctrl_c()
        released.wait(60)
        ended.set()

    monkeypatch.setattr(jit, "_compile", stuck)
    with pytest.raises(KeyboardInterrupt):
        jit.compiled(lambda x: x, 1)
    assert not ended.is_set()
    released.set()


def test_threads_map_in_order_and_stop_at_an_error():
    assert Threads(3).map(pow, [(n, 2) for n in range(20)]) == [n * n for n in range(20)]
    with pytest.raises(ZeroDivisionError):
        Threads(3).map(divmod, [(1, n) for n in range(20)])


def test_memory_does_not_grow_with_the_horizon():
    assert peak_bytes(runs=2000, horizon=10**12) < 1.2 * peak_bytes(runs=2000, horizon=100)


def test_the_most_runs_fit_in_two_gigabytes():
    assert peak_bytes(runs=200_000, max_pulls=0) < 200_000 * 64 + 2**23
    assert peak_bytes(runs=200_000, horizon=1) < 200_000 * 72 + 2**23
    assert MAX_RUNS * (64 + 8 * 16) < 2e9


def test_what_would_not_fit_gets_fewer_threads_or_is_refused(monkeypatch):
    job = make_job(prepare(TREE), TREE, seed=0)
    monkeypatch.setattr(threads, "machine_bytes", lambda: 1e6)
    assert 1 < threads.affordable_threads(job, 1000, 1024) < 1024
    with pytest.raises(ab.InputError, match=r"need 0\.64 GB of memory.*fewer runs"):
        ab.simulate(TREE, runs=MAX_RUNS)
    monkeypatch.setattr(threads, "machine_bytes", lambda: 1000)
    with pytest.raises(ab.InputError, match="smaller problem"):
        ab.simulate(TREE, runs=1)


def test_pulls_past_the_precision_of_floats_sum_alike_on_any_threads():
    one, many = (ab.simulate(TREE, runs=300, horizon=2**53 - 1, threads=n) for n in (1, 5))
    assert one.results[0].arm_pulls == many.results[0].arm_pulls
    assert sum(one.results[0].arm_pulls.values()) == pytest.approx(2**53)
