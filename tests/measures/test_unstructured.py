"""Optimal weights, the characteristic time, and the floors when nothing is assumed."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr

import argbest as ab
from argbest.solvers.unstructured import characteristic_time, unstructured_lower_bound
from argbest.workflows.plan_runs import worst_case

grid = st.integers(0, 20).map(lambda step: step / 20)


def posed(means, noise="bernoulli", eps=0, **options):
    return ab.Problem(ab.Table([means]), assume="nothing", noise=noise, eps=eps, **options)


def kl(p, q):
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


@pytest.mark.parametrize(
    ("means", "weights", "floor"),
    [
        ([0.5, 0.45, 0.43, 0.4], [0.417, 0.390, 0.136, 0.057], 1740),
        ([0.3, 0.21, 0.2, 0.19, 0.18], [0.336, 0.251, 0.177, 0.132, 0.104], 574),
    ],
)
def test_garivier_and_kaufmanns_weights(means, weights, floor):
    problem = posed(means, delta=0.1)
    assert list(characteristic_time(problem).weights.values()) == pytest.approx(weights, abs=0.002)
    assert unstructured_lower_bound(problem, 0) == pytest.approx(floor, abs=1)


def test_gaussian_arms_have_a_closed_form_in_the_users_units():
    result = characteristic_time(posed([7, 10, 10, 10, 10], "gaussian:2", eps=1, minimize=True))
    assert result.value == pytest.approx(2 * 2**2 * (1 + math.sqrt(4)) ** 2 / (3 + 1) ** 2)
    assert result.weights[0] == pytest.approx(1 / 3)
    assert result.rivals[1][0] - result.rivals[1][1] == pytest.approx(1)


@given(st.lists(grid, min_size=2, max_size=5), st.sampled_from([0.01, 0.1, 0.6]))
def test_the_weights_achieve_the_time_by_brute_force(means, eps):
    result, best = characteristic_time(posed(means, eps=eps)), int(np.argmax(means))
    points, weights = np.linspace(1e-12, 1 - eps - 1e-12, 20_001), result.weights
    costs = [
        np.min(weights[best] * kl(means[best], points) + weights[arm] * kl(mean, points + eps))
        for arm, mean in enumerate(means)
        if arm != best
    ]
    assert [result.lower, result.upper] == pytest.approx([1 / min(costs)] * 2, rel=2e-3)


def test_a_tie_for_best_takes_for_ever_only_with_no_eps():
    assert characteristic_time(posed([0.5, 0.5, 0.1])).value == math.inf
    assert math.isfinite(characteristic_time(posed([0.5, 0.5, 0.1], eps=0.1)).value)


def test_the_scenario_and_the_noise_must_be_known():
    table = ab.Table([[0.1, 0.5], [0.4, 0.5]], scenarios=["far", "near"])
    problem = ab.Problem(table, noise="gaussian:1", eps=0)
    assert characteristic_time(problem, scenario="near").value == pytest.approx(800)
    with pytest.raises(ab.InputError, match="Say which one"):
        characteristic_time(problem)
    with pytest.raises(ab.InputError, match="known size"):
        characteristic_time(posed([0, 1], "gaussian"))


def test_the_worst_case_floor_charges_for_every_arm():
    case = worst_case(ab.Problem(range(50), noise="gaussian:3", eps=0.3))
    assert case.problem.table.means.tolist() == [[0.0] * 50]
    (bound,) = case.bounds
    assert bound.pulls == pytest.approx(50 * kl(49 / 50, 0.05) * 2 * 10**2, rel=0.01)


def test_the_worst_case_is_noisiest_and_needs_an_eps():
    problem = ab.Problem(["a", "b"], noise="bounded:1:3", eps=0.2, minimize=True)
    assert worst_case(problem).problem.table.means[0] == pytest.approx([2.1, 2.1])
    assert worst_case(problem.replace(eps=0)).problem is None
