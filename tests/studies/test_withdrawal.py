"""Verdicts that later results speak against, and totals that are not what they seem."""

import numpy as np
import pytest
from commands import run
from rates import assert_rate_at_most

import argbest as ab
from argbest.studies.log import journal

AB = ab.Problem(["old", "new"], control="old", noise="bernoulli", eps=0.005)


def day(rng, old, new, size=10_000):
    rates = {"old": old, "new": new}
    return [
        {"arm": arm, "successes": int(rng.binomial(size, rate)), "trials": size}
        for arm, rate in rates.items()
    ]


def fading(study, rng, days=range(14)):
    for number in days:
        study.add_totals(day(rng, 0.056, 0.056 * (0.85 + 0.6 * 0.6**number)))
    return study.status()


def test_a_win_that_fades_is_withdrawn_with_its_date_and_the_study_goes_on(tmp_path):
    study, rng = ab.Study.create(path := tmp_path / "s.db", AB), np.random.default_rng(0)
    assert fading(study, rng, range(1)).answer == ["new"]
    assert run("status", path, "--expect", "new").status == 0
    status = fading(study, rng, range(1, 14))
    assert status.answer == ["old"]
    assert "after 20,000 trials (choose new" in " ".join(status.warnings)
    assert run("status", path, "--expect", "new").status == 3


def test_a_refuted_verdict_that_was_stored_as_standing_is_withdrawn_on_reading(
    tmp_path, monkeypatch
):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(journal.Journal, "_review", lambda self: None)
        fading(ab.Study.create(tmp_path / "s.db", AB), np.random.default_rng(0))
    study = ab.Study(tmp_path / "s.db")
    assert (study.status().state, study.status().guarantee) == ("stopped", "none")
    study.ask()
    assert study.status().answer == ["old"]


def test_a_steady_win_stands_and_its_interval_never_returns_to_zero(tmp_path):
    lost = 0
    for seed in range(25):
        study, rng = ab.Study.create(tmp_path / f"{seed}.db", AB), np.random.default_rng(seed)
        for _ in range(10):
            study.add_totals(day(rng, 0.056, 0.061))
            if (status := study.status()).state == "certified" and status.best == "new":
                assert status.arms[1].lift_interval[0] > 0
        lost += any("withdrawn" in warning for warning in status.warnings)
    assert_rate_at_most(lost, 25, 0.02)


def test_periods_that_differ_too_much_make_few_false_winners():
    rng, wrong, flagged = np.random.default_rng(0), 0, 0
    for _ in range(100):
        rates = 0.056 * np.exp(rng.normal(0, 0.15, (14, 1)) + rng.normal(0, 0.12, (14, 2)))
        status = ab.analyze([t for pair in rates for t in day(rng, *pair)], control="old")
        wrong += (status.state, status.answer) == ("certified", ["new"])
        flagged += status.guarantee == "approximate"
    assert wrong <= 5
    assert flagged > 80


def test_a_steady_ratio_under_a_moving_base_rate_keeps_its_proof():
    rng, kept = np.random.default_rng(0), 0
    for _ in range(50):
        rates = np.outer(0.05 * np.exp(rng.normal(0, 0.4, 14)), [1, 1.3])
        totals = [total for pair in rates for total in day(rng, *pair, 10**6)]
        kept += ab.analyze(totals, control="old").guarantee == "proven"
    assert kept >= 49


def test_later_single_results_that_refute_a_verdict_restart_the_study(tmp_path):
    rng, problem = np.random.default_rng(0), ab.Problem(["a", "b"], noise="gaussian:1", eps=0.5)
    study = ab.Study.create(tmp_path / "s.db", problem)

    def finish(means):
        while trial := study.ask():
            study.tell(trial, rng.normal(means[trial.arm]))
        return study.status()

    assert finish({"a": 2, "b": 0}).best == "a"
    study.add_earlier([(arm, rng.normal(mean)) for arm, mean in [("a", 2), ("b", 0)] * 20])
    assert study.status().state == "certified"
    study.add_earlier([(arm, rng.normal(mean)) for arm, mean in [("a", 2), ("b", 4)] * 200])
    assert study.status().state == "running"
    status = finish({"a": 2, "b": 4})
    assert (status.best, status.guarantee) == ("b", "proven")
    assert "is withdrawn" in " ".join(status.warnings)


@pytest.mark.parametrize("count", [1, 200])
def test_single_results_go_on_counting_beside_totals_and_a_total_can_be_taken_back(tmp_path, count):
    study, rng = ab.Study.create(tmp_path / "s.db", AB), np.random.default_rng(0)
    for _ in range(200 // count):
        study.tell_batch([(trial, int(rng.random() < 0.3)) for trial in study.ask_batch(count)])
    before = study.status()
    study.add_totals({"arm": "old", "successes": 3, "trials": 10})
    beside = study.status()
    assert sum(arm.trials for arm in beside.arms) == 210
    assert np.ptp(beside.arms[1].lift_interval) < 1.3 * np.ptp(before.arms[1].lift_interval)
    study.add_totals({"arm": "old", "trials": 0, "period": "1"}, correct=True)
    assert (study.status().arms, study.status().statement) == (before.arms, before.statement)
    assert study.ask() is not None


def test_a_verdict_from_an_unbroken_run_of_wins_is_withdrawn_when_the_run_turns(tmp_path):
    problem = ab.Problem(["a", "b"], noise="bernoulli", eps=0.1, batch=600)
    study, counts = ab.Study.create(tmp_path / "s.db", problem), {"a": 0, "b": 0}
    with study.transaction():
        for trial in study.ask_batch(600):
            counts[trial.arm] += 1
            study.tell(trial, int((counts[trial.arm] <= 30) == (trial.arm == "a")))
    status = study.status()
    assert (status.state, status.answer) != ("certified", ["a"])
    assert "withdrawn" in " ".join(status.warnings)


@pytest.mark.parametrize(("rivals", "stands"), [(3.5, True), (6, False)])
@pytest.mark.parametrize("backwards", [False, True])
def test_a_verdict_stands_only_if_the_whole_rounds_averages_agree(
    tmp_path, rivals, stands, backwards
):
    problem = ab.Problem(["a", "b"], noise="gaussian:2", eps=3, batch=24)
    study = ab.Study.create(tmp_path / "s.db", problem, seed=0)
    for trial in study.ask_batch()[:: -1 if backwards else 1]:
        early, late = (5, 0) if trial.arm == "a" else (0, rivals)
        study.tell(trial, early if trial.id <= 6 else late)
    status = study.status()
    assert (status.state, status.best) == (("certified", "a") if stands else ("running", "b"))
    assert not stands or 0 < status.arms[1].estimate - status.arms[0].estimate < 3
    assert ("point the other way" in " ".join(status.warnings)) != stands
