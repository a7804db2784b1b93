"""Reopening changes nothing, and neither does the timing of results."""

import shutil

import numpy as np
import pytest
from rates import assert_rate_at_most
from study_cases import TRUTH, endless, finish, log_of, noisy, of_class, pair

from argbest import Problem, Table
from argbest.experiment import forecast
from argbest.experiment.replay import Replay
from argbest.learners import registry
from argbest.learners.protocol import RUNNING
from argbest.studies.log import journal
from argbest.studies.study import Study

CLASSES = ["table", "history", "nothing", "linear", "lipschitz:0.3", "unimodal"]


@pytest.fixture
def eager_snapshots(monkeypatch):
    monkeypatch.setattr(journal, "_LEDGER_TAIL", 3)
    monkeypatch.setattr(journal, "_LEARNER_TAIL", 0)


def act(study, rng, orderly):
    """Take one random step of an untidy experimenter, or of an orderly one."""
    status = study.status()
    pending, choice = status.pending_trials, rng.random()
    told = [trial["id"] for trial in study.trials() if trial["outcome"] == "told"]
    if not pending or (choice < 0.2 and not orderly):
        study.ask_batch()
    elif choice < 0.25 and not orderly:
        study.ask(arm=int(rng.integers(4)))
    elif choice < 0.3:
        study.add_earlier([(int(rng.integers(4)), rng.random())])
    elif choice < 0.35 and told and not orderly:
        study.tell(int(rng.choice(told)), rng.random(), correct=True)
    else:
        trial = pending[rng.integers(len(pending))]
        study.tell(trial, "abandoned" if choice > 0.93 else noisy(trial))


@pytest.mark.parametrize("assume", CLASSES)
def test_reopening_at_every_step_continues_exactly(tmp_path, eager_snapshots, assume):
    kept, reopened = tmp_path / "kept.db", tmp_path / "reopened.db"
    Study.create(kept, of_class(assume, batch=3, noise="gaussian:0.4"), seed=1).close()
    shutil.copy(kept, reopened)
    study, rngs = Study.open(kept), [np.random.default_rng(5) for _ in range(2)]
    for _ in range(32):
        act(study, rngs[0], assume == "history")
        with Study.open(reopened) as twin:
            act(twin, rngs[1], assume == "history")
            assert twin.status() == study.status()
    assert log_of(twin) == log_of(study)
    assert study.status().told > 8


@pytest.mark.parametrize("assume", CLASSES)
def test_every_class_ends_with_a_good_arm_and_its_guarantee(path, assume, monkeypatch):
    monkeypatch.setattr(forecast, "_RUNS", 2)
    study = Study.create(path, of_class(assume, batch=4, delta=0.05), seed=2)
    study.tell_batch([(trial, noisy(trial)) for trial in study.ask_batch()])
    assert study.status().state != "running" or study.status(forecast=True).remaining > 0
    status = finish(study, noisy)
    guarantee = "calibrated" if assume == "history" else "proven"
    assert (status.state, status.best, status.guarantee) == ("certified", 3, guarantee)


@pytest.mark.parametrize("assume", [name for name in CLASSES if name != "history"])
def test_the_evidence_does_not_depend_on_what_was_pending(path, assume):
    """Delays may depend on rewards, so a learner's bets must not depend on later reservations."""
    problem = of_class(assume)
    study, rng = Study.create(path, problem, seed=0), np.random.default_rng(0)
    pending = []
    while trials := study.ask_batch(int(rng.integers(1, 20))):
        pending += trials
        late = int(rng.integers(len(pending)))
        study.tell_batch([(trial, noisy(trial)) for trial in pending[: late + 1]])
        pending = pending[late + 1 :]
    entry, *_, verdict = (e for e in study.events() if e["kind"] in ("learner", "verdict"))
    prepared = registry.build(entry["detail"]["name"], problem, entry["detail"]["settings"])
    learner = prepared.learner
    learner.begin(np.random.default_rng(0))
    for trial in study.trials()[: verdict["detail"]["slots"]]:
        assert learner.verdict() == RUNNING
        learner.reserve(trial["arm"], 1)
        learner.observe(trial["arm"], prepared.units(problem).inward(trial["reward"]), 1)
    assert learner.verdict() == verdict["arm"]


@pytest.mark.parametrize(
    ("learner", "noise"), [("decision-tree", "none"), ("snap", "gaussian:0.05")]
)
def test_a_tree_survives_a_typo_a_loss_and_other_arms(path, learner, noise):
    study = Study.create(path, of_class("table", noise=noise), learner=learner, seed=0)
    study.add_earlier([(arm, 1 - mean) for arm, mean in TRUTH.items()])
    study.tell(study.ask(), "abandoned")
    typos = []
    while trial := Study.open(path).ask():
        study.tell(trial, 7)
        typos.append(trial)
    assert study.status().state == "misfit"
    study.tell_batch([(trial, TRUTH[trial.arm]) for trial in typos], correct=True)
    if by_hand := study.ask(arm=1):
        study.tell(by_hand, TRUTH[1])
    status = finish(Study.open(path), lambda trial: TRUTH[trial.arm])
    assert (status.state, status.best, status.guarantee) == ("certified", 3, "proven")


TWO_ROWS = Table([[0.7, 0.3], [0.3, 0.7]], arms=["a", "b"])


@pytest.mark.parametrize(
    ("problem", "batch"),  # The misleading part of one batch would be enough for a verdict.
    [
        (pair(noise="bernoulli"), 80),
        (Problem(TWO_ROWS, assume="table", noise="bernoulli", eps=0.1), 24),
    ],
    ids=["nothing", "table"],
)
def test_errors_stay_within_delta_when_misleading_results_come_first(tmp_path, problem, batch):
    Study.create(tmp_path / "start.db", problem, seed=0).close()
    rng, runs, wrong = np.random.default_rng(0), 50, 0
    for run in range(runs):
        with Study.open(shutil.copy(tmp_path / "start.db", tmp_path / f"{run}.db")) as study:
            slow = []
            while trials := study.ask_batch(batch):
                rewards = [(t, int(rng.random() < (0.7 if t.arm == "a" else 0.3))) for t in trials]
                study.tell_batch([(t, won) for t, won in rewards if won == (t.arm == "b")])
                study.tell_batch(slow)
                slow = [(t, won) for t, won in rewards if won != (t.arm == "b")]
            wrong += study.status().best != "a"
    assert_rate_at_most(wrong, runs, problem.delta)


def test_a_snapshot_spares_the_replay(path, eager_snapshots, monkeypatch):
    study = Study.create(path, endless())
    study.tell_batch([(trial, 0) for trial in study.ask_batch(300)])
    monkeypatch.setattr(Replay, "_observe", None)
    assert Study.open(path).status() == study.status()


@pytest.mark.parametrize("spoiled", ["x'00'", "substr(content, 1, 300)", "zeroblob(5000)"])
def test_snapshots_are_disposable(path, sql, eager_snapshots, spoiled):
    study = Study.create(path, of_class("nothing", eps=0.01))
    study.tell_batch([(trial, noisy(trial)) for trial in study.ask_batch(300)[:30]])
    assert len(sql("SELECT part FROM argbest_snapshots")) == 2
    sql(f"UPDATE argbest_snapshots SET content = {spoiled}")
    assert Study.open(path).status() == study.status()
