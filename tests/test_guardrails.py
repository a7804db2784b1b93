"""Limits that are relative to the control."""

import numpy as np
import pytest
from rates import assert_within_delta

import argbest as ab

NOISES = {"reward": "gaussian:1", "latency": "gaussian:3"}
ASKED = {"eps": 0.5, "control": "old", "noise": NOISES, "assume": "nothing"}


@pytest.mark.parametrize(
    ("limit", "latency", "answer"),
    [
        ("latency<=+2%", 100.5, "new"),
        ("latency<=+2%", 104, "old"),
        ("latency>=-2%", 99.5, "new"),
        ("latency>=-2%", 96, "old"),
    ],
)
def test_a_better_arm_wins_only_within_its_guardrail(limit, latency, answer):
    rng, means = np.random.default_rng(0), {"old": (0, 100), "new": (2, latency)}

    def pull(arm):
        return dict(zip(NOISES, rng.normal(means[arm], (1, 3)), strict=True))

    verdict = ab.find(ab.Problem(["new", "old"], limit=limit, **ASKED), pull, seed=0)
    assert (verdict.guarantee, verdict.answer) == ("proven", [answer])
    assert f"{limit} against the control" in verdict.statement


def test_an_arm_just_past_its_guardrail_is_chosen_within_delta():
    frame = {"arm": ["old", "new"], "y": [0, 2], "latency": [100, 103]}
    table = ab.read_table(frame, arm="arm", value="y", outcomes="latency")
    problem = ab.Problem(table, limit="latency<=+2%", **ASKED)
    assert problem.acceptable.tolist() == [[True, False]]
    assert_within_delta(ab.simulate(problem, runs=10, seed=0).results[0], problem.delta)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limit": "latency>=95%"}, "with a sign"),
        ({"limit": "latency<=+2%+-1"}, "no slack"),
        ({"limit": "latency<=+2%", "control": None}, "relative to a control"),
    ],
)
def test_a_percentage_that_could_be_misread_is_refused(options, message):
    with pytest.raises(ab.InputError, match=message):
        ab.Problem(["old", "new"], **ASKED | options)


def test_a_moved_guardrail_is_judged_on_later_periods_alone(tmp_path):
    asked = ASKED | {"noise": "unknown", "limit": "latency<=+2%"}
    study = ab.Study.create(tmp_path / "s.db", ab.Problem(["old", "new"], **asked))

    def day(period, trials):
        both = {"period": period, "trials": trials, "sd": 1, "latency_sd": 3}
        means = {"old": (10, 100), "new": (12, 104)}
        study.add_totals(
            [both | {"arm": arm, "mean": y, "latency_mean": x} for arm, (y, x) in means.items()]
        )
        return study.status()

    assert day("Monday", 5000).answer == ["old"]
    study.amend(limit="latency<=+2%")
    assert study.status().state == "certified"
    study.amend(limit="latency<=+5%")
    assert (study.status().state, study.status().guide_only) == ("running", 10_000)
    status = day("Tuesday", 4000)
    assert (status.state, status.answer) == ("certified", ["new"])
    assert "changed after results were seen" in status.statement
