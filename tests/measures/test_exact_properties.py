"""The solvers against plain enumeration, on tables from seeds so that few are trivial."""

from fractions import Fraction

import numpy as np
import pytest
from enumeration import Plain
from hypothesis import given, settings
from hypothesis import strategies as st

import argbest as ab
from argbest.measures.eluder import eluder_dimension
from argbest.measures.gap import reward_gap
from argbest.measures.queries import best_success, query_complexity
from argbest.measures.regret import least_regret
from argbest.solvers.search.limit import Limit
from argbest.solvers.search.version_space import Space
from argbest.solvers.search.zero_error import shallowest_tree

deltas = st.sampled_from([Fraction(0), Fraction(1, 10), Fraction(1, 4), Fraction(1, 2)])
few = settings(max_examples=25)


@st.composite
def tables(draw, rows=7, arms=5):
    """Return a problem in tenths, which floats cannot hold, and its plain twin."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, arms = rng.integers(rows // 2, rows + 1), rng.integers(arms // 2, arms + 1)
    cells = rng.choice([1, 3, 4], (rows, arms)) if rng.random() < 0.5 else np.full((rows, arms), 3)
    cells *= rng.random((rows, arms)) < rng.choice([0.15, 0.4, 0.7])
    cells[np.arange(rows), rng.integers(arms, size=rows)] = rng.choice([4, 5], rows)
    eps, minimize = Fraction(int(rng.choice([0, 0, 1, 2])), 10), rng.random() < 0.5
    table = ab.Table(cells / (-10 if minimize else 10))
    problem = ab.Problem(table, eps=eps, delta=0, noise="none", minimize=minimize)
    return problem, Plain([[Fraction(int(cell), 10) for cell in row] for row in cells], eps)


@given(tables(rows=18, arms=10))
def test_deterministic_queries(case):
    problem, plain = case
    queries = query_complexity(problem)
    assert queries.exact == plain.depth()
    assert queries.adversary
    assert queries.check(problem)


@few
@given(tables(rows=9))
def test_the_tree_takes_fewest_pulls_on_average_among_the_shallowest(case):
    problem, plain = case
    queries = query_complexity(problem)
    endings = Space(problem).endings(queries.strategy.trees[0][1])
    total = sum(len(path) * len(rows) for path, _, rows in endings)
    assert total == plain.least_total_pulls(plain.rows, queries.upper)


@given(tables(), deltas, st.booleans())
def test_randomised_and_non_adaptive_queries(case, delta, non_adaptive):
    problem, plain = case[0].replace(delta=delta), case[1]
    queries = query_complexity(problem, non_adaptive=non_adaptive)
    assert queries.exact == plain.queries(delta, adaptive=not non_adaptive)
    assert queries.check(problem)


@few
@given(tables(rows=16, arms=8))
def test_the_smallest_fixed_set_is_confirmed_by_listing_sets(case):
    queries = query_complexity(case[0], non_adaptive=True)
    assert queries.exact is not None
    assert queries.check(case[0])


@few
@given(tables(rows=9, arms=7), st.integers(0, 2))
def test_success(case, pulls):
    problem, plain = case
    success = best_success(problem, pulls=pulls)
    assert float(success.exact) == pytest.approx(plain.success(pulls))
    assert success.check(problem)


@few
@given(tables(), deltas)
def test_gap(case, delta):
    problem, plain = case[0].replace(delta=delta), case[1]
    gap = reward_gap(problem)
    assert gap.lower == gap.upper == plain.gap(delta)
    assert gap.check(problem)


@few
@given(tables(rows=6, arms=6))
def test_eluder(case):
    problem, plain = case
    eluder = eluder_dimension(problem)
    assert eluder.exact == plain.eluder()
    assert eluder.check(problem)


@given(tables(rows=9, arms=6), st.integers(0, 6), st.booleans())
def test_regret(case, horizon, identify):
    problem, plain = case
    regret = least_regret(problem, horizon=horizon, identify=identify)
    assert regret.lower == regret.upper == plain.regret(horizon, identify)
    assert regret.check(problem)


@few
@given(tables(rows=18, arms=10), st.integers(1, 2000))
def test_a_search_cut_short_still_brackets_the_depth(case, work):
    problem, plain = case
    sure = shallowest_tree(space := Space(problem), Limit(work=work))
    assert sure.lower <= plain.depth() <= sure.upper
    assert space.wins(sure.tree).all()


@few
@given(st.integers(0, 2**32), st.integers(0, 2))
def test_bernoulli_success(seed, pulls):
    cells = np.random.default_rng(seed).integers(0, 6, (4, 3))
    problem = ab.Problem(ab.Table(cells / 5), eps=0, noise="bernoulli")
    success = best_success(problem, pulls=pulls)
    assert float(success.exact) == pytest.approx(Plain(cells / 5, 0).coin_success(pulls))
    assert success.check(problem)
