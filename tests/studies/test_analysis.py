"""`analyze` under its defaults, on the files that have misled it."""

import numpy as np
import pandas as pd
import pytest
from commands import run_json
from rates import assert_rate_at_most

import argbest as ab

AB = {"control": "old", "eps": 0.005}


def lines(frame, **columns):
    return ab.read_table(pd.DataFrame(frame), **{"arm": "arm", "value": "y"} | columns)


def ramped_log(rng, column="day", lift=0.0, size=2500):
    """The new arm's share rises from a tenth to a half, just as the base rate does."""
    days = []
    for day, (share, rate) in enumerate([(0.1, 0.05)] * 3 + [(0.5, 0.12)] * 2):
        new = rng.random(size) < share
        when = {"day": f"2026-03-0{day + 1}", "wave": "ab"[day > 2], "seen_on": f"3/{day + 1}/26"}
        when["timestamp"] = 1_772_400_000 + 86_400 * day + rng.integers(0, 600, size)
        converted = rng.random(size) < rate + lift * new
        days.append({column: when[column], "arm": np.where(new, "new", "old"), "y": converted * 1})
    return pd.concat(map(pd.DataFrame, days))


@pytest.mark.parametrize("column", ["day", "timestamp", "wave", "seen_on"])
def test_a_split_that_changes_with_the_base_rate_makes_no_winner(column):
    logs = [lines(ramped_log(np.random.default_rng(seed), column)) for seed in range(6)]
    pooled = [ab.analyze(log, period="none", **AB) for log in logs]
    assert all((each.state, each.answer) == ("certified", ["new"]) for each in pooled)
    found = [ab.analyze(log, **AB) for log in logs]
    assert not any((each.state, each.answer) == ("certified", ["new"]) for each in found)
    assert all(column in each.statement for each in found)


def test_a_true_winner_is_found_within_periods_and_a_study_goes_on_from_them(tmp_path):
    ramped_log(np.random.default_rng(0), "wave", 0.05).to_csv(
        path := tmp_path / "log.csv", index=False
    )
    options = ["--arm", "arm", "--value", "y", "--control", "old", "--eps", 0.005]
    status = run_json("analyze", path, *options, "--period", "wave", "--start", tmp_path / "s.db")
    old, new = sorted(status["arms"], key=lambda arm: arm["arm"], reverse=True)
    assert (status["guarantee"], status["answer"]) == ("proven", ["new"])
    assert new["lift_interval"][0] < 0.05 < new["lift_interval"][1]
    assert new["lift"] == pytest.approx(new["estimate"] - old["estimate"])
    assert new["average"] - old["average"] > new["lift"] + 0.02
    assert ab.Study(tmp_path / "s.db").status().answer == ["new"]


def test_a_column_that_follows_from_the_result_costs_no_guarantee():
    log = ramped_log(np.random.default_rng(0), lift=0.05).tail(5000).drop(columns="day")
    log["bought_at"] = np.where(log.y, "2026-03-09", "")
    log["spent"], log["colour"] = 30 * log.y, np.where(log.arm == "new", "red", "blue")
    status = ab.analyze(lines(log), **AB)
    assert (status.guarantee, status.answer) == ("proven", ["new"])
    assert status.left_out == ["Columns not used: bought_at, spent, colour."]


def test_every_line_counts_when_the_arms_have_unequal_counts():
    y = [1] * 10 + [0] * 90 + [1] * 19 + [0] * 131
    status = ab.analyze(lines({"arm": ["old"] * 100 + ["new"] * 150, "y": y}), **AB)
    assert (status.answer, status.arms[1].lift) == (["new"], pytest.approx(19 / 150 - 0.1))


@pytest.mark.parametrize(("sizes", "sds"), [((4, 4), (1, 1)), ((5, 40), (9, 1)), ((40, 5), (9, 1))])
def test_samples_of_unequal_size_and_spread_err_within_delta(sizes, sds):
    rng, wrong, options = np.random.default_rng(0), 0, {"noise": "gaussian", "delta": 0.4}
    for _ in range(150):
        draws = [rng.normal(0, sd, size) for size, sd in zip(sizes, sds, strict=True)]
        totals = [
            {"arm": arm, "trials": len(y), "mean": y.mean(), "sd": y.std(ddof=1)}
            for arm, y in zip(("old", "new"), draws, strict=True)
        ]
        wrong += ab.analyze(totals, control="old", **options).arms[1].lift_interval[0] > 0
    assert wrong <= 0.1 * 150  # A bound that holds at every look has room to spare at one.


@pytest.mark.parametrize("shuffled", [False, True])
def test_columns_that_were_each_sorted_are_not_paired(shuffled):
    for rng in map(np.random.default_rng, range(12)):
        values = np.sort(rng.normal(50, 5, (20, 2)), axis=0)
        table = ab.Table(rng.permutation(values) if shuffled else values, arms=["old", "new"])
        status = ab.analyze(table, control="old", eps=1, noise="gaussian")
        assert status.state == "running"
        assert "sorted" in status.left_out[0]


def test_named_lines_stay_paired_however_they_are_sorted():
    fields = 100.0 * np.arange(12)[:, None] + np.random.default_rng(0).normal([0, 5], 1, (12, 2))
    table = ab.Table(fields, scenarios=[f"field {at}" for at in range(12)])
    assert ab.analyze(table, eps=1, noise="gaussian").state == "certified"


def test_lists_of_different_lengths_lose_no_result():
    status = ab.analyze(ab.Table([[0, 1], [1, 0], [0, np.nan], [1, np.nan]]), control=0)
    assert (status.told, status.arms[1].lift) == (6, 0)


def test_an_average_is_that_of_the_arms_own_results_and_no_figure_leaves_the_bounds():
    rng, strength = np.random.default_rng(0), np.array([3, 0, -0.5, -1, -1])
    pairs = np.array([rng.choice(5, 2, replace=False) for _ in range(400)])
    won = rng.random(400) < 1 / (1 + np.exp(np.diff(strength[pairs])[:, 0]))
    frame = {
        "battle": np.repeat(range(400), 2),
        "arm": pairs.ravel(),
        "y": 1 * np.c_[won, ~won].ravel(),
    }
    status = ab.analyze(lines(frame, block="battle"), eps=0.02)
    averages = pd.DataFrame(frame).groupby("arm").y.mean()
    for arm in status.arms:
        assert arm.average == pytest.approx(averages[int(arm.arm)])
        assert 0 <= arm.interval[0] <= arm.estimate <= arm.interval[1] <= 1
    assert "adjusted mean" in str(status)


def test_the_arm_that_met_every_block_keeps_its_own_average():
    scores = np.array([[1, 1, 1, 0, 0, 0, 1, 0], [1, 1, 1, 0, *[np.nan] * 4]]).T
    full, partial = ab.analyze(ab.Table(scores, scenarios=list("abcdefgh"))).arms
    assert (full.estimate, partial.estimate, partial.average) == (0.5, 0.5, 0.75)


@pytest.mark.parametrize("runs", [10, 30, 100])
def test_with_no_noise_stated_a_run_that_sometimes_diverges_is_not_certified(runs):
    rng, wrong = np.random.default_rng(0), 0
    for _ in range(60):
        flaky = np.where(rng.random(runs) < 0.1, 10, rng.normal(92, 0.3, runs))
        frame = {"arm": ["a"] * runs + ["b"] * runs, "y": np.r_[rng.normal(90, 0.3, runs), flaky]}
        status = ab.analyze(lines(frame), eps=0.5)
        assert status.guarantee in ("none", "approximate")
        wrong += (status.state, status.answer) == ("certified", ["b"])
    assert_rate_at_most(wrong, 60, 0.05)


def test_a_small_sample_is_offered_medians_and_a_large_one_gets_an_approximate_guarantee():
    rng = np.random.default_rng(0)

    def times(count):
        seconds = np.r_[rng.gamma(9, 1, count), rng.gamma(9, 4, count)]
        return lines({"arm": ["a"] * count + ["b"] * count, "y": seconds})

    small = ab.analyze(times(15), minimize=True, eps=1)
    assert (small.state, small.guarantee, small.within) == ("running", "none", None)
    assert "median" in small.statement
    for eps in (1, "5%"):
        medians = ab.analyze(times(15), minimize=True, eps=eps, median=True)
        assert (medians.state, medians.guarantee, medians.best) == ("certified", "proven", "a")
        large = ab.analyze(times(200), minimize=True, eps=eps)
        assert (large.state, large.guarantee, large.best) == ("certified", "approximate", "a")


def test_skewed_revenue_that_is_analysed_as_it_grows_errs_within_delta():
    rng, wrong = np.random.default_rng(0), 0
    for _ in range(25):
        rare = (rng.random(4000) < 0.1) * rng.lognormal(np.log(10) - 0.5, 1, 4000)
        steady, arms = rng.gamma(9, 1 / 9, 4000), ["old", "new"]
        looks = (
            {"arm": np.repeat(arms, n), "y": np.r_[rare[:n], steady[:n]]} for n in (40, 400, 4000)
        )
        found = (ab.analyze(lines(look), control="old") for look in looks)
        wrong += any((each.state, each.answer) == ("certified", ["new"]) for each in found)
    assert wrong <= 2


def test_results_in_different_units_get_no_certificate():
    frame = {"arm": ["a", "b"], "y": [2, 800], "time_unit": ["ms", "ns"]}
    status = ab.analyze(lines(frame), noise="none", minimize=True)
    assert (status.state, status.guarantee) == ("stopped", "none")
    assert "ms, ns" in status.statement


@pytest.mark.parametrize(
    ("options", "message"),
    [({"period": "dya"}, "Did you mean 'day'"), ({"period": "gaps"}, "no 'gaps'")],
)
def test_a_bad_column_of_periods_is_refused(options, message):
    frame = {
        "arm": list("abab"),
        "y": [0, 1, 1, 0],
        "day": [1, 1, 2, 2],
        "gaps": ["x", "", "y", "y"],
    }
    with pytest.raises(ab.InputError, match=message):
        ab.analyze(lines(frame), **options)


@pytest.mark.parametrize(
    ("column", "form"),
    [
        ("timestamp", "%d-%m-%Y 10:32"),
        ("timestamp", "%d %b %Y 10:32:05"),
        ("created_at", "%m/%d/%Y, 10:32:05"),
        ("order_date", "%Y%m%d"),
        ("day_number", "%d"),
    ],
)
def test_dates_are_found_however_they_are_written_and_a_blank_one_hides_nothing(column, form):
    log = ramped_log(np.random.default_rng(0))
    log[column] = pd.to_datetime(log.pop("day")).dt.strftime(form)
    log.iloc[7, -1] = ""
    status = ab.analyze(lines(log), **AB)
    assert (status.state, status.answer) != ("certified", ["new"])
    assert column in status.statement


def test_durations_and_a_column_that_restates_the_result_are_no_periods():
    rng = np.random.default_rng(0)
    new = rng.random(8000) < 0.5
    sold = rng.random(8000) < 0.05 + 0.05 * new
    log = {"arm": np.where(new, "new", "old"), "y": sold * 1}
    log |= {"visit_time": rng.poisson(3 + 4 * sold), "status": np.where(sold, "paid", "left")}
    status = ab.analyze(lines(log), **AB)
    assert (status.guarantee, status.answer) == ("proven", ["new"])


@pytest.mark.parametrize(("sd", "guarantee"), [(1, "proven"), (3, "none")])
def test_a_level_that_moves_by_day_is_not_taken_for_noise(sd, guarantee):
    rng, day, new = np.random.default_rng(0), np.arange(600) // 120, np.arange(600) % 2
    log = {"day": day, "arm": np.where(new, "new", "old")}
    log["y"] = 10 * day + 2 * new + rng.normal(0, sd, 600)
    assert ab.analyze(lines(log), control="old", noise="gaussian:1").guarantee == guarantee
