import importlib

import numpy as np
import pytest
from commands import refusal, run, run_json

import argbest as ab
from argbest.engine.summary import binomial_interval
from argbest.workflows import calibration
from argbest.workflows.calibration import calibrate, try_calibrating
from argbest.workflows.cross_validation import held_out_summary, misprediction_warning

OPTIONS = ("--eps", 0.2, "--delta", 0.1, "--noise", "gaussian:0.3", "--cell-noise", 0)
LONG = ("--scenario", "case", "--arm", "arm", "--value", "reward")


@pytest.fixture(autouse=True)
def few_replays(monkeypatch):
    monkeypatch.setattr(calibration, "_MOST_REPLAYS", 100)


def rows(count=40, arms=5):
    return np.random.default_rng(0).normal(size=(count, arms))


def problem(means, **options):
    return ab.Problem(
        means, **{"eps": 0.2, "delta": 0.1, "noise": "gaussian:0.3", "cell_noise": 0} | options
    )


def write(folder, means):
    lines = [f"c{r},site{r % 4},a{a},{x}" for (r, a), x in np.ndenumerate(means) if x == x]
    (folder / "past.csv").write_text("\n".join(["case,site,arm,reward", *lines]))
    return folder / "past.csv"


def test_the_command_reports_the_learner_its_baselines_and_its_groups(tmp_path):
    past = write(tmp_path, rows())
    result = run_json("backtest", past, *LONG, *OPTIONS, "--group", "site", "--runs", 203)
    found = {entry["learner"]: entry for entry in result["results"]}
    assert list(found) == ["history", "best-on-average", "equal-allocation", "race", "sieve"]
    guarantees = [entry["guarantee"] for entry in found.values()]
    assert guarantees == ["calibrated", "none", "calibrated", "proven", "none"]
    assert {entry["runs"] for entry in found.values()} == {203}
    history = found["history"]
    assert found["best-on-average"]["mean_pulls"] == 0
    assert history["mean_pulls"] < found["equal-allocation"]["mean_pulls"]
    assert history["error_rate"] < found["sieve"]["error_rate"]
    assert history["error_interval"] == list(binomial_interval(history["error_rate"] * 40, 40))
    assert "sd 0.45" in result["noisier"]["law"]
    assert [group["scenarios"] for group in result["groups"]] == [10] * 4
    assert result["worst_group"]["error_rate"] == max(g["error_rate"] for g in result["groups"])


def test_the_text_says_what_to_expect_and_that_holes_were_filled(tmp_path):
    means = rows(20)
    means[3, 2] = np.nan
    ran = run("backtest", write(tmp_path, means), *LONG, *OPTIONS, "--no-baselines", "--runs", 40)
    assert ran.out.startswith("On the next case like these, expect the method history to find")
    assert "1.5 times" in ran.out
    assert "1 empty cell" in ran.err


def test_a_held_out_row_cannot_reach_its_own_fit_or_threshold(monkeypatch):
    def learners_without_row_7(means):
        made = []

        def noting(name, rest, *options):
            prepared = try_calibrating(name, rest, *options)
            if 7 not in rest.table.scenarios:
                made.append((prepared.settings, prepared.learner.inner.prior.arms.tobytes()))
            return prepared

        monkeypatch.setattr(
            importlib.import_module("argbest.workflows.backtest"), "try_calibrating", noting
        )
        ab.backtest(problem(means), runs=20, baselines=False)
        return made

    usual, changed, elsewhere = rows(20), rows(20), 2 * rows(20)
    changed[7] = [3, -2, 1, 0, 2]
    before = learners_without_row_7(usual)
    assert len(before) == 1
    assert learners_without_row_7(changed) == before != learners_without_row_7(elsewhere)


def test_the_smallest_table_is_left_out_one_row_at_a_time():
    result = ab.backtest(problem(rows(10), noise="none"), runs=20, baselines=False)
    assert (result.folds, result.noisier) == (10, None)
    assert result.results[0].pull_quantiles["max"] <= 5


def test_too_few_scenarios_are_refused_with_the_count_needed(tmp_path):
    message = refusal("backtest", write(tmp_path, rows(8)), *LONG, *OPTIONS)
    assert "at least 9 past scenarios" in message
    assert "--assume nothing" in message


def test_rows_as_the_truth_is_shown_to_fail():
    result = ab.backtest(problem(rows(), assume="table"), runs=200, baselines=False)
    assert result.results[0].learner == "sieve"
    assert any("clearly more than delta" in warning for warning in result.warnings)


def test_the_figures_for_a_plan_come_from_rows_held_out():
    """With more arms than rows, a prior that has seen a row all but recognises it."""
    stated = problem(rows(12, 30), assume="history")
    prepared = calibrate("history,threshold=3", stated, seed=0)
    held_out = held_out_summary(prepared, stated, 240, seed=0)
    in_sample = ab.simulate(stated, learner="history,threshold=3", runs=240).results[0]
    assert len(held_out.scenarios) == 12
    assert held_out.error_rate > 1.5 * in_sample.error_rate


@pytest.mark.parametrize("count", [60, 30_000])
def test_unrelated_rows_draw_a_warning_and_a_fine_grid_does_not(count):
    peaks = np.linspace(0, 1, count)[:, None]
    grid = problem(3 - 3 * np.abs(peaks - np.linspace(0, 1, 12)), assume="table")
    assert misprediction_warning(grid, 10, seed=0) is None
    warning = misprediction_warning(problem(rows(count, 40), assume="table"), 10, seed=0)
    assert "% of runs certified a good option" in warning


def test_a_few_groups_cannot_vouch_for_a_new_one(tmp_path):
    arguments = ("backtest", write(tmp_path, rows()), *LONG, *OPTIONS, "--no-baselines")
    assert "only 4 groups" in " ".join(run(*arguments, "--runs", 40, "--group", "site").err.split())
