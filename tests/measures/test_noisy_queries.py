import math
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

import argbest as ab
from argbest import gallery
from argbest.measures import best_success, budgets, maximin_volume, query_complexity, reward_gap


def test_two_coins_need_the_shortest_majority_vote():
    problem = ab.Problem([[0.8, 0.2], [0.2, 0.8]], eps=0, delta=0.02, noise="bernoulli")
    queries = query_complexity(problem)
    assert queries.exact == next(n for n in range(1, 99, 2) if binom.cdf(n // 2, n, 0.8) <= 0.02)
    assert queries.check(problem)
    stretched = problem.replace(source=[[9, 6], [6, 9]], noise="bounded:5:10", minimize=True)
    assert query_complexity(stretched).exact == queries.exact


def test_sure_coins_are_noise_free():
    problem = ab.Problem(gallery.needle(k=4), eps=0, delta=0.25, noise="bernoulli")
    queries = query_complexity(problem)
    assert queries.exact == 2
    assert queries.check(problem)


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.integers(1, 10))
def test_the_proofs_bracket_the_exact_game(seed, pulls):
    cells = np.random.default_rng(seed).choice([0, 0.1, 0.5, 0.9, 1], (4, 2))
    problem = ab.Problem(cells, eps=0.05, noise="bernoulli")
    error = 1 - best_success(problem, pulls=pulls).value
    for rule in budgets.floors(problem, maximin_volume(problem).upper):
        assert rule.error(pulls) <= error + 1e-9, rule.name
    for rule in budgets.ceilings(problem):
        assert rule.error(pulls) >= error - 1e-9, rule.name


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.sampled_from(["gaussian:0.02", "gaussian:2", "variance:0.1"]))
def test_no_floor_passes_a_ceiling(seed, noise):
    cells = np.random.default_rng(seed).integers(0, 5, (5, 3)) / 4
    problem = ab.Problem(cells, eps=0.1, delta=0.1, noise=noise)
    queries = query_complexity(problem)
    assert queries.lower <= queries.upper < math.inf
    assert best_success(problem, pulls=queries.upper).upper >= 0.9


def test_the_interval_closes_on_two_gaussian_scenarios():
    problem = ab.Problem(gallery.lock(k=2, eps1=0.1), eps=0, delta=0.25, noise="gaussian:1")
    assert query_complexity(problem).exact == math.ceil((NormalDist().inv_cdf(0.25) / 0.1) ** 2)
    success = best_success(problem, pulls=100)
    assert success.value == pytest.approx(NormalDist().cdf(1))
    with pytest.raises(ab.InputError, match="proofs"):
        success.check(problem)


def test_noise_below_the_threshold_costs_nothing():
    free = ab.Problem(gallery.breadcrumbs(depth=3), eps=0, delta=0, noise="none")
    sd = reward_gap(free).noise_threshold(0.05)
    assert query_complexity(free.replace(delta=0.05, noise=ab.Gaussian(sd))).exact == 3
