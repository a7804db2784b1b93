import math
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

import argbest as ab
from argbest import gallery
from argbest.measures import (
    Measure,
    best_success,
    error_bounds,
    maximin_volume,
    query_complexity,
    reward_gap,
)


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
    for rule in error_bounds.lower_bounds(problem, maximin_volume(problem).upper):
        assert rule.error(pulls) <= error + 1e-9, rule.name
    for rule in error_bounds.upper_bounds(problem):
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
    with pytest.raises(ab.InputError, match="rests on a proof"):
        success.check(problem)


def test_noise_below_the_threshold_costs_nothing():
    free = ab.Problem(gallery.breadcrumbs(depth=3), eps=0, delta=0, noise="none")
    sd = reward_gap(free).noise_threshold(0.05)
    assert query_complexity(free.replace(delta=0.05, noise=ab.Gaussian(sd))).exact == 3


def test_non_adaptive_bounds_use_no_learner_that_adapts():
    """Two stages need few pulls here, while fixed pulls must reach most of the 256 arms."""
    problem = ab.Problem(gallery.informative(k=256), eps=0.1, noise="gaussian:0.05")
    adaptive, fixed = (
        min(rule.pulls(0.05) for rule in error_bounds.upper_bounds(problem, adaptive=adapts))
        for adapts in (True, False)
    )
    assert adaptive < 100 < 200 < fixed
    smaller = problem.replace(source=gallery.informative(k=32), noise="gaussian:0.03")
    assert query_complexity(smaller).upper < query_complexity(smaller, non_adaptive=True).upper


def test_a_bound_that_cites_a_result_names_its_paper():
    problem = ab.Problem(gallery.informative(k=8), eps=0.1, noise="gaussian:0.05")
    names = [bound.name for bound in query_complexity(problem).bounds]
    cited = [name for name in names if "Theorem" in name or "Lemma" in name]
    assert len(cited) == 5
    assert all("Hanneke" in name or "Brukhim" in name for name in cited)


def test_fixed_pulls_are_told_apart_from_an_adaptive_tree():
    problem = ab.Problem(gallery.tree(depth=2), eps=0.1, delta=0, noise="none")
    assert "all chosen beforehand" in str(query_complexity(problem, non_adaptive=True))
    assert "beforehand" not in str(query_complexity(problem))


def test_non_adaptive_floors_include_the_noise_free_and_the_adaptive():
    tree = ab.Problem(gallery.tree(depth=4), eps=0.1, noise="gaussian:0.01")
    assert query_complexity(tree, non_adaptive=True).lower == 8
    coins = ab.Problem([[0.75, 0.25], [0.25, 0.75]], eps=0, noise="bernoulli")
    assert query_complexity(coins, non_adaptive=True).lower == query_complexity(coins).exact


def test_a_noise_free_certificate_confirms_nothing_under_noise():
    problem = ab.Problem(gallery.tree(depth=2), eps=0.1, noise="none")
    queries = query_complexity(problem)
    assert not queries.check(problem.replace(noise="bernoulli"))
    for change in ({"noise": "gaussian:1"}, {"tolerance": 0.01}):
        with pytest.raises(ab.InputError):
            queries.check(problem.replace(**change))


def test_bounds_that_nearly_meet_are_not_printed_as_equal():
    problem = ab.Problem([[0.75, 0.25], [0.25, 0.75]], eps=0, noise="gaussian:0.1")
    assert best_success(problem, pulls=100).headline() == "success is 1, to eight digits"
    counts = Measure("queries", 10**9, 10**9 + 1)
    assert counts.value is None
    assert counts.headline().endswith("1,000,000,000 and 1,000,000,001")
