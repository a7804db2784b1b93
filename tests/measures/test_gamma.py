import dataclasses
from fractions import Fraction

import golden
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.optimize import linprog

import argbest as ab
from argbest.measures import maximin_volume


def exact_problem(table, eps, **options):
    return ab.Problem(table, eps=eps, noise="none", **options)


def whole_program(good):
    return 1 / linprog(np.ones(good.shape[1]), A_ub=-1.0 * good, b_ub=-np.ones(len(good))).fun


@golden.cases("gamma")
@pytest.mark.parametrize("number", [str, lambda text: float(Fraction(text))], ids=["text", "float"])
def test_golden(case, number):
    table = ab.Table([[number(cell) for cell in row] for row in case["rows"]])
    problem = exact_problem(table, number(case["options"]["eps"]))
    volume = maximin_volume(problem)
    assert volume.exact == Fraction(case["value"])
    assert volume.check(problem)


@given(
    arrays(np.int64, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 4))
)
def test_agrees_with_the_whole_program_in_either_direction(cells):
    volume = maximin_volume(exact_problem(ab.Table(cells), 1))
    assert float(volume.exact) == pytest.approx(whole_program(cells.max(1)[:, None] - cells <= 1))
    assert maximin_volume(exact_problem(ab.Table(-cells), 1, minimize=True)).exact == volume.exact


def test_large_denominators_are_exact():
    problem = exact_problem(ab.Table(np.random.default_rng(0).random((700, 50))), 0.15)
    volume = maximin_volume(problem)
    assert volume.exact.denominator > 10**5
    assert volume.check(problem)
    assert volume.value == pytest.approx(whole_program(problem.good))


def test_a_basis_too_large_for_rationals_gives_a_tight_checked_interval():
    problem = exact_problem(ab.Table(np.random.default_rng(0).random((600, 200))), 0.05)
    volume = maximin_volume(problem)
    assert volume.exact is None
    assert volume.check(problem)
    assert volume.value == pytest.approx(whole_program(problem.good))


def test_check_refuses_forged_certificates():
    problem = exact_problem(ab.Table(np.eye(3)), 0)
    volume, half = maximin_volume(problem), Fraction(1, 2)
    for forgery in [
        {"lower": half},
        {"upper": Fraction(1, 4)},
        {"arms": {0: half, 1: half}},
        {"arms": {0: half, 1: half, 2: half}},
        {"scenarios": {0: Fraction(1)}},
    ]:
        assert not dataclasses.replace(volume, **forgery).check(problem)


@pytest.mark.parametrize(("eps", "gamma"), [("1/4", "1/24"), ("1/3", "1/6"), ("2/3", "1")])
def test_tree_follows_its_formula(eps, gamma):
    problem = exact_problem(ab.gallery.tree(depth=3, bucket=3), eps)
    assert maximin_volume(problem).exact == Fraction(gamma)
