import os
import signal
import threading
import time

import numpy as np
import pytest
from commands import refusal, run_json

import argbest as ab
from argbest.core.arms import frozen
from argbest.engine.cluster import Cluster, pack, unpack
from argbest.engine.jobs import make_job
from argbest.engine.threads import run_job
from argbest.workflows import backtest as backtesting
from argbest.workflows import calibration
from argbest.workflows.choose import prepare

distributed = pytest.importorskip("distributed")

TREE = ab.Problem(ab.gallery.tree(depth=3), eps=0.1, noise="gaussian:0.5")


@pytest.fixture(scope="module")
def client():
    ab.simulate(TREE, runs=1)  # The workers then find the code in the cache.
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


def test_arrays_keep_their_flags_and_a_table_is_packed_once():
    table = np.random.default_rng(0).random((100, 100))
    value = (frozen(table), frozen(table), frozen(table[0]), table[:, 0], frozen(np.zeros((0, 0))))
    pickled, tables = pack(value)
    assert len(tables) == 1
    copies = unpack(pickled, tables.get)
    assert [array.flags.writeable for array in copies] == [False, False, False, True, False]
    assert all(map(np.array_equal, copies, value))


def test_a_cluster_gives_the_results_of_one_thread(client):
    options = {"runs": 300, "horizon": 50}
    alone = ab.simulate(TREE, threads=1, **options)
    assert ab.simulate(TREE, cluster=client, **options).to_dict() == alone.to_dict()
    assert client.status == "running"


def test_the_command_takes_an_address(client):
    command = ("simulate", "gallery:tree,depth=3", "--eps", 0.1, "--noise", "gaussian:0.5")
    assert run_json(*command, "--cluster", client.scheduler.address) == run_json(*command)
    assert "Drop threads" in refusal(
        *command, "--cluster", client.scheduler.address, "--threads", 2
    )
    assert "scheduler's address" in refusal(*command, "--cluster", "")


def test_a_backtest_is_calibrated_and_run_there(client, monkeypatch):
    monkeypatch.setattr(calibration, "_MOST_REPLAYS", 30)
    monkeypatch.setattr(backtesting, "usual_folds", lambda table: 2)
    means = np.random.default_rng(0).normal(size=(20, 4))
    problem = ab.Problem(means, eps=0.2, delta=0.2, noise="gaussian:0.3")
    alone = ab.backtest(problem, runs=20, baselines=False, threads=1)
    monkeypatch.setattr("argbest.engine.executors.Threads.map", None)
    there = ab.backtest(problem, runs=20, baselines=False, cluster=client)
    assert there.to_dict() == alone.to_dict()


def pieces_held(client):
    def count(dask_worker):
        return sum(name.startswith("argbest") for name in dask_worker.plugins)

    return sum(client.run(count).values())


def test_a_table_travels_once_and_is_freed_at_the_end(client, monkeypatch):
    means = np.random.default_rng(0).random((100, 50))
    problem = TREE.replace(source=ab.Table(means), noise="gaussian:0.2")
    sent, register = [], client.register_plugin

    def recording(plugin, **options):
        sent.append(np.array_equal(getattr(plugin, "piece", None), means))
        return register(plugin, **options)

    monkeypatch.setattr(client, "register_plugin", recording)
    ab.simulate(problem, runs=100, learner=["sieve", "sieve"], cluster=client)
    assert (sum(sent), pieces_held(client)) == (1, 0)


def test_the_pieces_of_a_client_that_vanishes_are_freed(client):
    with distributed.Client(client.scheduler.address, set_as_default=False) as other:
        Cluster(other).run(make_job(prepare(TREE), TREE, seed=5), 2)
        assert pieces_held(client)
    deadline = time.monotonic() + 30
    while pieces_held(client):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_learner_of_ones_own_travels_and_its_errors_come_back(client):
    class Guess:
        def __init__(self, problem):
            self.arm = None

        def select(self, rng):
            return int(rng.integers(3)), 1

        def observe(self, arm, total, count):
            self.arm = arm if total > 0.5 else None

        def verdict(self):
            return self.arm

    there, here = (ab.simulate(TREE, runs=40, learner=Guess, cluster=c) for c in (client, None))
    assert there.to_dict() == here.to_dict()
    with pytest.raises(ab.InputError, match="needs a method select"):
        ab.simulate(TREE, learner=lambda problem: None, cluster=client)
    lock = threading.Lock()
    with pytest.raises(ab.InputError, match="cannot be sent"):
        ab.simulate(TREE, learner=lambda problem: lock, cluster=client)


def test_a_worker_on_other_source_is_refused(client, monkeypatch):
    monkeypatch.setattr("argbest.engine.cluster.source_digest", lambda: "other")
    with pytest.raises(ab.ArgbestError, match="another version"):
        ab.simulate(TREE, runs=1, cluster=client)


def test_killing_every_worker_midway_changes_nothing(client):
    job, runs = make_job(prepare(TREE), TREE, seed=5), 20_000
    victims = list(client.run(os.getpid).values())

    def kill(done):
        while victims and 10 < done < runs // 2:
            os.kill(victims.pop(), signal.SIGKILL)

    out, arm_pulls = Cluster(client).run(job, runs, kill)
    expected, expected_pulls = run_job(job, runs, threads=1)
    assert not victims
    assert all(map(np.array_equal, (*out, arm_pulls), (*expected, expected_pulls)))
