import dataclasses
import itertools
import json
import math
from fractions import Fraction

import golden
import numpy as np
import pytest
from commands import refusal, run, run_json
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import argbest as ab
from argbest import gallery
from argbest.measures import dec_curve, original_dec
from argbest.measures import decision_estimation_coefficient as dec
from argbest.solvers.dec.branch_and_bound import branch_and_bound
from argbest.solvers.dec.distances import Hull
from argbest.solvers.dec.losses import Misses
from argbest.solvers.dec.search import plan_for, search
from argbest.solvers.games import exact_game, uniform
from argbest.solvers.search.limit import NO_LIMIT

HALF = Fraction(1, 2)


def problem_of(rows, eps="1/4", noise="none", **options):
    return ab.Problem(rows, eps=eps, noise=noise, **options)


def game(payoffs):
    """The most that a mixture of columns guarantees, by SciPy alone."""
    rows, width = payoffs.shape
    return -linprog(
        [0] * width + [-1],
        np.column_stack([-payoffs, np.ones(rows)]),
        np.zeros(rows),
        [[1] * width + [0]],
        [1],
        bounds=[(0, None)] * width + [(None, None)],
    ).fun


def by_enumeration(distances, radius, losses):
    """Try every set of excluded rows. The tables are coarse, so a margin under 1e-9 is a tie."""
    best = math.inf
    for out in map(np.array, itertools.product([False, True], repeat=len(losses))):
        if not out.any() or game(distances[out]) > radius**2 + 1e-9:
            best = min(best, 0 if out.all() else -game(-losses[~out]))
    return best


@st.composite
def coarse_cases(draw, most_rows=5):
    rows, arms = draw(st.integers(2, most_rows)), draw(st.integers(2, 4))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    means = rng.integers(4, size=(rows, arms)) / 4
    means[np.arange(rows), np.arange(rows) % arms] = 1
    center = rng.multinomial(4, np.ones(rows) / rows) / 4
    return means, center, draw(st.integers(0, 6)) / 8


@golden.cases("dec")
def test_golden_values_come_with_a_proof(case):
    options = case["options"]
    problem = problem_of(case["rows"], options["eps"])
    result = dec(problem, radius=options["radius"], center=options["center"].split(","))
    assert result.exact == Fraction(case["value"])
    assert result.proof is not None
    assert result.check(problem)


@given(coarse_cases())
def test_dec_matches_subset_enumeration(case):
    means, center, radius = case
    problem = problem_of(means, "1/8")
    result = dec(problem, radius=radius, center=center)
    expected = by_enumeration((means - center @ means) ** 2, radius, 1.0 - problem.good)
    assert result.exact == pytest.approx(expected, abs=1e-9)
    assert result.check(problem)


@settings(max_examples=100)
@given(coarse_cases(most_rows=9), st.sampled_from([0, 0.25]))
def test_the_compiled_search_agrees_with_the_exact_one_despite_ties(case, eps):
    means, center, radius = case
    problem = problem_of(means, eps)
    weights = {row: Fraction(weight) for row, weight in enumerate(center)}
    distances = Hull(problem.table).around(weights, Fraction(radius or 1 / 16))
    misses = Misses(problem.good)
    start = plan_for(uniform(means.shape[1]), distances, misses)
    lower, plan, _ = branch_and_bound(distances, misses, start, NO_LIMIT)
    assert lower == plan.value == search(distances, misses).lower


@pytest.mark.parametrize(("seed", "radius", "value"), [(0, 0.3, "4/5"), (0, 0.33, "6/7")])
def test_a_large_table_gets_the_value_that_a_milp_finds(seed, radius, value):
    problem = problem_of(np.random.default_rng(seed).random((70, 25)), 0.1)
    result = dec(problem, radius=radius, center="mean", time_limit=600)
    assert result.exact == Fraction(value)
    assert result.check(problem)


def test_symmetric_rows_do_not_stall_the_search():
    result = dec(problem_of(np.eye(30)), radius=0.3, center="mean", time_limit=600)
    excluded = max(m for m in range(1, 30) if (1 - 2 / 30) / m + 1 / 900 > 0.09)
    assert result.exact == 1 - Fraction(1, 30 - excluded)


@pytest.mark.parametrize("center", ["mean", None])
@pytest.mark.parametrize("seconds", [1e-9, 0.5])
def test_running_out_of_time_gives_an_interval(center, seconds):
    problem = problem_of(np.random.default_rng(0).random((200, 40)), 0.1)
    result = dec(problem, radius=0.3, center=center, time_limit=seconds)
    assert 0 <= result.lower < result.upper < 1
    assert result.to_dict()["value"] is None
    assert "`time_limit=`" in str(result)
    assert result.check(problem)


def test_a_margin_too_small_for_floats_is_decided_exactly():
    problem, hair = problem_of([[1, 0], [0, 1]]), Fraction(1, 10**40)
    values = [dec(problem, radius=HALF + h, center="mean").exact for h in (-hair, 0, hair)]
    assert values == [0, HALF, HALF]


def test_units_and_direction_do_not_matter():
    rows = np.random.default_rng(3).integers(9, size=(7, 4))
    plain = dec(problem_of(rows, 1), radius=3, center="mean")
    moved = dec(problem_of(10**12 - 4 * rows, 4, minimize=True), radius=12, center="mean")
    assert 0 < plain.exact == moved.exact


def test_a_false_certificate_is_refused():
    problem = problem_of(np.eye(4))
    result = dec(problem, radius=HALF, center="mean")
    softened = [step | {"kind": "conflict"} for step in result.proof]
    for change in (
        {"upper": Fraction(1, 3)},
        {"lower": Fraction(2, 3)},
        {"q": {0: Fraction(1)}},
        {"p": {arm: 2 * weight for arm, weight in result.p.items()}},
        {"p": {"no such arm": Fraction(1)}},
        {"proof": result.proof[:-1]},
        {"proof": softened},
        {"inside": result.inside[1:]},
        {"radius": Fraction(1, 10)},
    ):
        assert not dataclasses.replace(result, **change).check(problem), change


@settings(max_examples=15)
@given(coarse_cases(most_rows=4))
def test_the_supremum_bounds_every_center(case):
    means, center, radius = case
    problem = problem_of(means, "1/8")
    result = dec(problem, radius=radius, time_limit=0.3)
    assert result.lower <= result.upper <= 1 - ab.measures.maximin_volume(problem).lower
    assert dec(problem, radius=radius, center=center).lower <= result.upper
    assert dec(problem, radius=radius, center=result.worst.center).upper >= result.lower
    assert result.check(problem)


def test_the_supremum_may_sit_at_a_single_center():
    result = dec(problem_of([[1, 0], [0, 1], [1, 0]]), radius=HALF)
    assert result.exact == HALF
    assert result.worst.center[1] == HALF


def test_boxes_close_the_supremum_and_must_cover_the_hull():
    problem = problem_of(np.random.default_rng(1).random((8, 5)), 0.1)
    result = dec(problem, radius=0.3, time_limit=600)
    assert result.exact == HALF
    assert len(result.boxes) > 1
    assert result.check(problem)
    for boxes in (result.boxes[:-1], result.boxes[-1:], [{"empty": {0: Fraction(1)}}]):
        assert not dataclasses.replace(result, boxes=boxes).check(problem)


@pytest.mark.parametrize("depth", range(1, 6))
def test_example_4(depth):
    problem = problem_of(gallery.tree(depth=depth), 0.1)
    result = dec(problem, radius=0.1, time_limit=600)
    assert result.exact == 0
    assert result.check(problem)
    wider = dataclasses.replace(result.worst, radius=Fraction(1))
    assert not dataclasses.replace(result, worst=wider).check(problem)


def test_the_curve_rises_to_one_minus_gamma():
    curve = dec_curve(problem_of(np.eye(4)), center="mean")
    assert curve.lower == curve.upper == [point.exact for point in curve.points]
    assert (curve.lower[0], curve.lower[4], curve.lower[-1]) == (0, HALF, Fraction(3, 4))
    assert json.loads(json.dumps(curve.to_dict()))["radii"][4] == 0.5
    assert curve.check(problem_of(np.eye(4)))
    assert not dataclasses.replace(curve, upper=[0] * 10).check(problem_of(np.eye(4)))
    assert dec_curve(problem_of(np.eye(2)), radii=[1, "0.4"]).upper == [0, HALF]


@settings(max_examples=20)
@given(coarse_cases(most_rows=4))
def test_the_original_matches_subset_enumeration(case):
    means, center, radius = case
    problem, mean = problem_of(means, noise="bernoulli"), center @ means
    hellinger = (means**0.5 - mean**0.5) ** 2 + ((1 - means) ** 0.5 - (1 - mean) ** 0.5) ** 2
    result = original_dec(problem, radius=radius, center=center)
    gaps = means.max(axis=1, keepdims=True) - means
    assert result.exact == pytest.approx(by_enumeration(hellinger, radius, gaps), abs=1e-9)
    assert result.check(problem)


def test_the_original_needs_bernoulli_noise():
    with pytest.raises(ab.InputError, match="bernoulli"):
        original_dec(problem_of(np.eye(2)), radius=1, center="mean")


@given(st.integers(0, 10**6))
def test_exact_games_close_their_gap(seed):
    rng = np.random.default_rng(seed)
    payoffs = rng.integers(-2, 3, size=rng.integers(1, 6, size=2)).astype(object) * HALF
    value, columns, rows = exact_game(payoffs.tolist())
    assert min(payoffs[:, list(columns)] @ list(columns.values())) == value
    assert max(list(rows.values()) @ payoffs[list(rows)]) == value


def test_the_command_line():
    command = ("measure", "dec", "gallery:tree,depth=1", "--eps", "1/4", "--radius", "1/2")
    found = run_json(*command, "--center", "1/2,1/2")
    assert found["exact"] == "1/2"
    assert sum(map(Fraction, found["certificate"]["q"].values())) == 1
    assert run_json(*command)["value"] == 0.5
    assert run(*command, "--center", "mean").out.startswith("dec = 1/2")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--radius -1", "0 or more"),
        ("--radius nan", "finite"),
        ("--radius 1 --center 1", "each of the 2 scenarios"),
        ("--radius 1 --center 1,1", "sum to 1"),
        ("--radius 1 --center 2,-1", "0 or more"),
        ("--radius 1 --center 1,x", "finite"),
        ("--radius 1 --time-limit 0", "above 0"),
    ],
)
def test_bad_options_are_refused(options, cause):
    assert cause in refusal("measure", "dec", "gallery:tree,depth=1", "--eps", 0, *options.split())


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(ab.InputError, match="250,000 cells"):
        dec(problem_of(np.zeros((501, 500))), radius=1)
