"""A study saves its learner, compiled or not, and notices one that no longer matches its log."""

import numpy as np
import pytest

import argbest as ab
from argbest.core.arms import frozen
from argbest.engine.driver import Driver
from argbest.engine.jobs import make_job
from argbest.engine.state import load_state, save_state, state_bytes
from argbest.engine.threads import run_job
from argbest.learners import registry
from argbest.learners.elimination import Results
from argbest.learners.fixed import shortlist
from argbest.learners.protocol import RUNNING, Prepared, Recipe
from argbest.studies.log import journal
from argbest.workflows.choose import prepare


class Plain:
    """A learner in plain NumPy, which counts the results that any copy of it is given."""

    given = 0

    def begin(self, rng):
        self.totals, self.asked = np.zeros(3), 0

    def select(self, rng):
        return (int(self.totals.argmin()) + self.asked) % 3, 1

    def reserve(self, arm, count):
        self.asked += count

    def observe(self, arm, total, count):
        self.totals[arm] += total
        Plain.given += 1

    def verdict(self):
        return RUNNING

    def leader(self):
        return int(self.totals.argmax())

    def save(self):
        return {"totals": self.totals, "asked": self.asked}

    def load(self, saved):
        self.totals, self.asked = saved["totals"], int(saved["asked"])


def test_a_learner_in_plain_numpy_is_not_replayed(tmp_path, monkeypatch):
    recipe = Recipe("", lambda problem: Prepared(Plain(), "none"), ("nothing",), ("gaussian",))
    monkeypatch.setattr(registry, "_load", lambda name: recipe)
    monkeypatch.setattr(journal, "_LEARNER_TAIL", 0)
    problem = ab.Problem(list("abc"), noise="gaussian:1", eps=1)
    kept = ab.Study.create(tmp_path / "kept.db", problem, learner="plain", seed=0)
    ab.Study.create(tmp_path / "reopened.db", problem, learner="plain", seed=0)
    Plain.given = 0
    for reward in np.random.default_rng(0).normal(size=20):
        studies = kept, ab.Study.open(tmp_path / "reopened.db")
        trials = [study.ask() for study in studies]
        assert trials[0] == trials[1]
        for study in studies:
            study.tell(trials[0], reward)
    assert Plain.given == 2 * 20


@pytest.mark.parametrize("name", ["race", "rage", "linear", "algorithm-1"])
def test_a_saved_state_goes_on_as_the_original_does(name):
    problem = ab.Problem(range(5), assume="linear", noise="gaussian:1", eps=0.1)
    first, second = (Driver(registry.build(name, problem).learner) for _ in "12")

    def step(driver, seed):
        rng = np.random.default_rng(seed)
        driver.reserve(arm := driver.select(rng)[0], 1)
        driver.observe(arm, rng.normal(arm / 20), 1)
        return arm, driver.answer()

    first.begin(np.random.default_rng(0))
    for seed in range(30):
        step(first, seed)
    load_state(second.learner, save_state(first.learner))
    assert [step(first, s) for s in range(40)] == [step(second, s) for s in range(40)]


def test_another_solution_of_the_lp_does_not_change_a_stored_study(tmp_path, monkeypatch):
    table = ab.Table([[1, 1, 0, 0], [0, 0, 1, 1]])
    problem = ab.Problem(table, assume="table", noise="gaussian:0.1", eps=0.5)
    study = ab.Study.create(tmp_path / "s.db", problem, learner="algorithm-1", seed=0)
    study.tell_batch([(trial, table.means[0, trial.arm]) for trial in study.ask_batch(20)])
    monkeypatch.setattr(shortlist, "solve_cover", None)
    assert ab.Study.open(tmp_path / "s.db").status().guarantee == "proven"


def test_a_rebuilt_learner_that_departs_from_its_log_loses_its_guarantee(tmp_path, monkeypatch):
    problem = ab.Problem(list("abcd"), noise="gaussian:0.1", eps=0.5)
    study = ab.Study.create(tmp_path / "s.db", problem, learner="algorithm-1", seed=0)
    study.tell_batch([(trial, 0.0) for trial in study.ask_batch(30)])
    build = registry.build

    def other(*arguments):
        prepared = build(*arguments)
        prepared.learner.cumulative = frozen(np.array([0.01, 0.02, 0.03, 1.0]))
        return prepared

    monkeypatch.setattr(registry, "build", other)
    monkeypatch.setattr(journal.Replay, "restore", lambda *arguments: None)
    status = ab.Study.open(tmp_path / "s.db").status()
    assert status.guarantee == "none"
    assert "would not have asked for" in status.statement


@pytest.mark.parametrize("question", [{}, {"top": 2}])
def test_paired_state_grows_with_the_results_and_not_with_the_blocks(question):
    problem = ab.Problem(range(300), blocks=range(400_000), noise="bernoulli", eps=0.1, **question)
    learner, rng = prepare(problem).learner, np.random.default_rng(0)
    learner.begin(rng)
    assert state_bytes(learner) < 300 * 1000


def test_each_arms_results_keep_their_order_as_the_store_grows():
    rng, results = np.random.default_rng(0), Results(5)
    arms, rewards = rng.choice(5, 3000, p=[0.9, 0.07, 0.02, 0.01, 0]), rng.random(3000)
    for arm, reward in zip(arms, rewards, strict=True):
        results.add(arm, reward)
    for arm in range(5):
        kept = [results.at(arm, turn) for turn in range(results.counts[arm])]
        assert kept == rewards[arms == arm].tolist()
    assert len(results.values) < 16 * len(rewards)


def test_a_simulation_that_runs_out_of_room_gives_the_same_results():
    problem = ab.Problem(
        ab.Table([[0.5, 0.45, 0.3]]),
        assume="nothing",
        noise="bernoulli",
        eps=0.05,
        blocks=range(900),
    )
    (fast, fast_pulls), (slow, slow_pulls) = (
        run_job(make_job(prepare(problem), problem, seed=0, compile=compile), 5, threads=1)
        for compile in (True, False)
    )
    assert (fast.pulls.tolist(), fast_pulls.tolist()) == (slow.pulls.tolist(), slow_pulls.tolist())
    assert fast.pulls.min() > 100
