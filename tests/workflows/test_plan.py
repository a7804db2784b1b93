import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog

import argbest as ab
from argbest.solvers.change_of_measure import bernoulli_kl, scenario_lower_bound


def plain_floor(problem, row):
    """The classical program, which sees only rivals that share no good arm with the row."""
    means, good = problem.table.means, problem.good
    rivals = ~(good & good[row]).any(axis=1)
    if not rivals.any():
        return 0.0
    divergence = (means[rivals] - means[row]) ** 2 / (2 * problem.noise.sd**2)
    need = np.full(rivals.sum(), bernoulli_kl(1 - problem.delta, problem.delta))
    return linprog(np.ones(means.shape[1]), A_ub=-divergence, b_ub=-need).fun


def test_the_floor_for_two_rows_has_a_closed_form():
    problem = ab.Problem(ab.Table(np.eye(2)), eps=0, noise="gaussian:1")
    assert scenario_lower_bound(problem, 0) == pytest.approx(2 * 0.9 * math.log(19))
    coins = ab.Problem(ab.Table([[0.6, 0.5], [0.4, 0.5]]), eps=0, noise="bernoulli")
    assert scenario_lower_bound(coins, 0) == pytest.approx(
        0.9 * math.log(19) / bernoulli_kl(0.6, 0.4)
    )


def test_the_floor_is_the_classical_one_when_best_arms_are_unique():
    problem = ab.Problem(
        ab.Table(np.random.default_rng(0).random((90, 8))), eps=0, noise="gaussian:1"
    )
    for row in range(5):
        assert scenario_lower_bound(problem, row) == pytest.approx(
            plain_floor(problem, row), rel=2e-3
        )


def test_the_floor_sees_rivals_that_share_good_arms():
    problem = ab.Problem(ab.Table([[1, 1, 0], [0, 1, 1], [1, 0, 1]]), eps=0, noise="gaussian:2")
    assert plain_floor(problem, 0) == 0 < scenario_lower_bound(problem, 0)


@settings(max_examples=20)
@given(arrays(np.int64, (5, 3), elements=st.integers(0, 4)), st.integers(0, 1))
def test_the_floor_lies_between_the_classical_one_and_a_real_learner(cells, eps):
    problem = ab.Problem(ab.Table(cells), eps=eps, noise="gaussian:3")
    for row, faced in enumerate(ab.simulate(problem, runs=1000).results[0].scenarios):
        assert (
            plain_floor(problem, row) * 0.998
            <= scenario_lower_bound(problem, row)
            <= faced.mean_pulls
        )


@pytest.mark.parametrize(
    ("noise", "floors", "ceilings"),
    [
        ("gaussian:0.5", {"Hanneke & Wang, Theorem 10"}, {"algorithm-1", "algorithm-1-lean"}),
        ("bernoulli", {"Hanneke & Wang, Theorem 3"}, {"algorithm-1", "algorithm-1-lean"}),
    ],
)
def test_each_bound_is_listed_only_for_its_noise(noise, floors, ceilings):
    plan = ab.plan(ab.Problem(ab.gallery.tree(depth=3), eps=0.1, noise=noise), check_rows=False)
    worst = [bound for bound in plan.bounds if bound.of == "worst-case pulls"]
    assert {bound.name for bound in worst if bound.side == "lower"} == floors
    assert {bound.learner for bound in worst if bound.side == "upper"} >= ceilings
    assert 0 < plan.pulls.at_least < plan.pulls.expected
    assert (plan.scenarios, plan.arms, plan.gamma, plan.learner) == (8, 15, 1 / 8, "sieve")
    json.dumps(plan.to_dict(), allow_nan=False)


def test_the_arms_worth_trying_cover_every_scenario():
    problem = ab.Problem(
        ab.Table(np.random.default_rng(1).random((30, 12))), eps=0.2, noise="gaussian:0.2"
    )
    plan = ab.plan(problem)
    assert problem.good[:, [entry["arm"] for entry in plan.worth_trying]].any(axis=1).all()
    assert "do not predict one another" in plan.warnings[-1]


def test_a_batch_trades_pulls_for_rounds():
    problem = ab.Problem(ab.gallery.tree(depth=3), eps=0.1, noise="gaussian:0.5", batch=6)
    single, batched = ab.plan(problem, check_rows=False).batches
    assert batched.rounds < single.rounds == single.pulls < batched.pulls


def test_a_list_of_arms_gets_the_worst_case():
    plan = ab.plan(ab.Problem(["a", "b", "c"], eps=0.5, noise="gaussian:1"), runs=50)
    assert "all options tied" in plan.conclusion()
    assert plan.scenarios is None
    assert 0 < plan.pulls.at_least < plan.pulls.expected


def test_quiet_noise_gets_the_noise_free_tree():
    problem = ab.Problem(ab.gallery.informative(k=8), eps=0.1, noise="gaussian:0.001")
    plan = ab.plan(problem, check_rows=False)
    assert (plan.learner, plan.pulls.expected) == ("snap", 1)
