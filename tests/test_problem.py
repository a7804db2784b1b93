import json
import math
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import argbest as ab
from argbest.exact import rational
from argbest.results import plain

TABLE = ab.Table([[0.2, 0.8], [0.9, 0.1]], arms=["a", "b"], scenarios=["x", "y"])


@pytest.mark.parametrize(
    ("means", "cause"),
    [
        ([], "empty"),
        ([[]], "empty"),
        ([[1, 2], [3]], "same length"),
        ([[1, math.inf]], "finite.*scenario '0', option '1'"),
        ([[1, "many"]], "scenario '0', option '1'.*'many'"),
        ([[1, math.nan]], "empty or NaN cells: scenario '0', option '1'"),
        ([[1, ""]], "empty or NaN"),
        ([[1, None]], "empty or NaN"),
        (np.zeros((2, 2, 2)), "3 dimensions"),
    ],
)
def test_bad_tables_name_the_cause(means, cause):
    with pytest.raises(ab.InputError, match=cause):
        ab.Problem(ab.Table(means), eps=0.1, noise="none")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"eps": -1}, "`eps=` must be 0 or more"),
        ({"eps": math.nan}, "eps must be a finite number"),
        ({"delta": 1}, "below 1"),
        ({"delta": -0.1}, "at least 0"),
        ({"delta": 0}, "impossible with noise"),
        ({"noise": "gausian:1"}, "Did you mean 'gaussian:SD'"),
        ({"noise": "gaussian:0"}, "above 0"),
        ({"noise": "bounded:1:0"}, "LO below HI"),
        ({"noise": "bounded:0:0.5"}, "scenario 'x', option 'b'"),
        ({"noise": None}, "Say how noisy"),
        ({"assume": "tabel"}, "Did you mean 'table'"),
        ({"assume": "lipschitz"}, "lipschitz:L"),
        ({"assume": "linear"}, "needs the options' features"),
        ({"batch": 0}, "batch size"),
        ({"assume": "nothing", "tolerance": 0.1}, "only for a table or a shape"),
    ],
)
def test_bad_problems_name_the_cause(options, cause):
    with pytest.raises(ab.InputError, match=cause):
        ab.Problem(TABLE, **{"eps": 0.1, "noise": "gaussian:1"} | options)


@pytest.mark.parametrize("assume", ["history", "table", "unimodal", "lipschitz:1"])
def test_the_noises_offered_are_those_that_use_the_assumption(assume):
    with pytest.raises(ab.InputError, match="gaussian:SD") as caught:
        ab.Problem(TABLE, assume=assume, eps=0.1)
    assert not any(word in str(caught.value) for word in ("median", "unknown", "gaussian,"))


@pytest.mark.parametrize(("assume", "offered"), [("nothing", True), ("linear", False)])
def test_medians_are_offered_only_with_nothing_assumed(assume, offered):
    with pytest.raises(ab.InputError, match="Say how noisy") as caught:
        ab.Problem([1, 2], assume=assume, eps=0.1)
    assert ("median" in str(caught.value)) == offered


@pytest.mark.parametrize("noise", ["gaussian", "unknown"])
def test_a_study_says_which_noise_would_use_the_past_cases(noise, tmp_path):
    problem = ab.Problem(TABLE, assume="history", eps=0.1, noise=noise)
    assert "Past cases save" in ab.Study.create(tmp_path / "s.db", problem).status().statement


def test_a_frame_with_names_in_a_column_is_sent_to_read_table():
    long = pd.DataFrame({"case": [*"xxyy"], "option": [*"abab"], "result": [1, 2, 4, 3]})
    wide = long.pivot(index="case", columns="option", values="result").reset_index()
    roles = {"scenario": "case", "arm": "option", "value": "result"}
    for frame, options in ((long, roles), (wide, {})):
        with pytest.raises(ab.InputError, match=r"option 'case'.*read_table"):
            ab.Problem(frame, eps=0.1, noise="none")
        assert ab.read_table(frame, **options).means.tolist() == [[1, 2], [4, 3]]


def test_an_objective_meant_for_the_costs_is_told_its_name():
    aims = ["accuracy:max:0.1", "latency:min:1"]
    problem = ab.Problem(["a", "b"], noise="bernoulli", cost=[1, 9], objective=aims)
    with pytest.raises(ab.PullError, match=r"no latency.*objective named 'cost'"):
        ab.find(problem, lambda arm: 1, seed=0)


def test_bernoulli_means_must_be_chances():
    with pytest.raises(ab.InputError, match=r"\[0, 1\].*option '1'"):
        ab.Problem(ab.Table([[0.5, 1.5]]), eps=0.1, noise=ab.Bernoulli())


def test_names_must_differ():
    with pytest.raises(ab.InputError, match="repeat: 1"):
        ab.Table([[1, 2]], arms=[1, "1"])


def test_ties_count_and_near_ties_do_not():
    assert ab.Table([[0.4, 0.3]]).good(0.1).all()  # In floats, 0.4 - 0.3 > 0.1.
    assert not ab.Table([[0.4, 0.3 - 1e-12]]).good(0.1).all()
    exact = ab.Table([["1", "2/3"]])
    assert exact.good("1/3").all()
    assert not exact.good(Fraction(1, 3) - Fraction(1, 10**30)).all()


@given(st.lists(st.fractions(-3, 3, max_denominator=12), min_size=1, max_size=6), st.data())
def test_good_arms_match_exact_arithmetic(row, data):
    eps = max(row) - data.draw(st.sampled_from(row))
    expected = [max(row) - cell <= eps for cell in row]
    assert ab.Table([row]).good(eps)[0].tolist() == expected
    assert (
        ab.Table([[-float(c) for c in row]]).good(float(eps), minimize=True)[0].tolist() == expected
    )


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_floats_rational_rounds_back_to_it(value):
    assert float(rational(value)) == value


def test_tables_come_from_frames_and_functions():
    frame = ab.Table(pd.DataFrame({"a": [0.2, 0.9], "b": [0.8, 0.1]}, index=["x", "y"]))
    assert (frame.arms, frame.scenarios) == (TABLE.arms, TABLE.scenarios)
    assert np.array_equal(frame.means, TABLE.means)
    grid = ab.Table.from_function(
        lambda x, a, b: a * x + b, arms=[1, 2], grid={"a": [1, 3], "b": [5]}
    )
    assert grid.means.tolist() == [[6, 7], [8, 11]]
    assert grid.scenarios == ("a=1 / b=5", "a=3 / b=5")
    assert grid.features.tolist() == [[1], [2]]


def test_a_table_keeps_its_own_copy():
    means = np.eye(2)
    table = ab.Table(means)
    means[0, 0] = 7
    assert table.means[0, 0] == 1


@pytest.mark.parametrize("text", ["tree,depth=60", "informative,k=1e9", "lock,k=1000000"])
def test_huge_gallery_classes_are_refused(text):
    with pytest.raises(ab.InputError, match="limit"):
        ab.gallery.load(text)


def test_the_lock_spells_its_best_arm():
    table = ab.gallery.lock(k=6)
    for row, means in enumerate(table.means):
        assert int("".join(str(int(mean > 0.5)) for mean in means[:3]), 2) == row
        assert means.argmax() == 3 + row


def test_plain_data_is_strict_json():
    data = plain({1: (np.float64("inf"), math.nan, Fraction(3, 7), np.arange(2))})
    assert json.dumps(data, allow_nan=False) == '{"1": ["inf", null, "3/7", [0, 1]]}'


def test_a_pull_error_keeps_its_history_across_processes():
    error = pickle.loads(pickle.dumps(ab.PullError("broken", [("a", 1.0)], 7)))
    assert (error.history, error.seed) == ([("a", 1.0)], 7)
