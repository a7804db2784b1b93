import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

import argbest as ab
from argbest.solvers.lower_bounds import (
    binary_lower_bound,
    gaussian_lower_bound,
    worst_case_lower_bounds,
)

CHANCES = st.fractions(Fraction(1, 10**6), Fraction(99, 100), max_denominator=10**6)


@given(CHANCES, CHANCES)
def test_the_binary_floor_is_the_least_that_theorem_3_allows(gamma, delta):
    pulls = binary_lower_bound(gamma, delta)
    assert gamma * 2**pulls >= 1 - delta
    assert pulls == 0 or gamma * 2 ** (pulls - 1) < 1 - delta


@given(CHANCES, CHANCES, st.floats(0.1, 10))
def test_the_gaussian_floor_is_where_the_best_tests_power_reaches_1_minus_delta(gamma, delta, sd):
    pulls = gaussian_lower_bound(float(gamma), float(delta), sd, 0.5)

    def power(count):
        return norm.cdf(norm.ppf(float(gamma)) + math.sqrt(count) * 0.5 / sd)

    assert power(pulls) >= 1 - delta - 1e-9
    assert pulls == 0 or power(pulls - 1) < 1 - delta + 1e-9


@pytest.mark.parametrize(
    ("noise", "scale", "floors"),
    [
        ("none", 1, []),
        ("bernoulli", 1, [1]),
        ("gaussian:1", 1, [11]),
        ("variance:100", 10, [11]),
        ("gaussian", 1, []),
    ],
)
def test_floors_apply_only_under_their_noise(noise, scale, floors):
    problem = ab.Problem([[scale, 0], [0, scale]], eps=0.1, noise=noise)
    assert [bound.pulls for bound in worst_case_lower_bounds(problem, Fraction(1, 2))] == floors


def test_exact_rewards_can_beat_the_binary_floor():
    problem = ab.Problem(ab.gallery.informative(k=16), eps=0.1, noise="none")
    assert len(set(problem.table.means[:, 0])) == 16  # So one exact pull names the scenario.
    assert binary_lower_bound(ab.measures.maximin_volume(problem).lower, 0.05) == 4
