import numpy as np
import pytest

import argbest as ab
from argbest.learners.dec import planner
from argbest.learners.history import prior
from argbest.learners.linear import rage

FEATURES = np.array([[1, 0], [0, 1], [0.8, 0.3], [0.5, 0.5]])
PAST = np.random.default_rng(0).normal(size=(12, 4))
PAST[[0, 3, 7], [1, 2, 0]] = np.nan
CASES = {
    "rage": (ab.Arms(list("abcd"), features=FEATURES), "linear", rage, "_design"),
    "algorithm-3,pulls=4000": (ab.gallery.tree(depth=2), "table", planner, "quick_plan"),
    "history,threshold=50": (ab.Table(PAST), "history", prior, "fill"),
}


def work(study, trials):
    for _ in range(trials):
        trial = study.ask()
        study.tell(trial, np.random.default_rng(trial.id).normal(0.5, 0.5))


@pytest.mark.parametrize("learner", CASES)
def test_a_replay_needs_no_solver(learner, tmp_path, monkeypatch):
    source, assume, module, solver = CASES[learner]
    problem = ab.Problem(source, assume=assume, eps=0.01, noise="gaussian:1")
    studies = [ab.Study.create(tmp_path / name, problem, learner=learner, seed=1) for name in "ab"]
    for study in studies:
        work(study, 20)
    expected = studies[0].ask()
    studies[1].close()
    monkeypatch.setattr(module, solver, lambda *_: pytest.fail("It was decided again."))
    monkeypatch.setattr("argbest.experiment.replay.Replay.restore", lambda *_: None)
    assert ab.Study.open(tmp_path / "b").ask() == expected


def test_the_first_writer_decides_for_all(tmp_path, monkeypatch):
    problem = ab.Problem(CASES["rage"][0], assume="linear", eps=0.01, noise="gaussian:1")
    with monkeypatch.context() as format_1:  # It logged no decisions.
        format_1.setattr(rage, "decided", lambda what, given, decide: decide())
        ab.Study.create(tmp_path / "s", problem, learner="rage").close()
    monkeypatch.setattr(rage, "_design", lambda *_: ([0.5, 0.5, 0.0, 0.0], 4.0))
    second = ab.Study.open(tmp_path / "s")
    second.status(forecast=False)
    monkeypatch.setattr(rage, "_design", lambda *_: ([0.0, 0.0, 0.5, 0.5], 4.0))
    assert [ab.Study.open(tmp_path / "s").ask().arm, second.ask().arm] == ["c", "c"]
