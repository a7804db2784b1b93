import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import argbest as ab
from argbest.core.arms import span
from argbest.solvers.designs import optimal_design

CLOSE_PAIR = np.array([[1, 0], [0, 1], [np.cos(0.1), np.sin(0.1)]])


def linear(features, means=None, **options):
    source = ab.Table([np.zeros(len(features)) if means is None else means], features=features)
    return ab.Problem(source, **{"assume": "linear", "noise": "gaussian:1", "eps": 0} | options)


def test_the_weights_of_degenne_et_al():
    problem = linear(CLOSE_PAIR, CLOSE_PAIR[:, 0], intercept=False)
    design = optimal_design(problem, kind="instance")
    assert list(design.weights.values()) == pytest.approx([0.048, 0.952, 0.0], abs=0.001)
    assert design.check(problem)
    assert "0.952" in str(design)


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.integers(1, 4))
def test_the_g_optimal_value_is_the_rank_whatever_the_units(seed, rank):
    """The Kiefer-Wolfowitz theorem."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(15, rank)) @ rng.normal(size=(rank, 6)) * np.logspace(-9, 9, 6)
    design = optimal_design(linear(features, intercept=False), gap=0.01)
    assert design.lower <= rank * (1 + 1e-9)
    assert rank * (1 - 1e-9) <= design.upper <= rank * 1.011


def test_independent_arms_share_the_xy_design_equally():
    design = optimal_design(linear(np.eye(5)), kind="xy")
    assert design.upper == pytest.approx(10)
    assert design.to_dict()["certificate"]["weights"]["0"] == pytest.approx(0.2)


def test_a_check_refuses_bounds_that_the_weights_do_not_show():
    problem = linear(np.random.default_rng(0).normal(size=(25, 3)))
    design = optimal_design(problem, kind="xy", gap=0.01)
    assert design.check(problem)
    assert design.gap <= 0.01
    assert not dataclasses.replace(design, lower=design.lower * 1.001).check(problem)
    assert not dataclasses.replace(design, upper=design.upper * 0.999).check(problem)


@pytest.mark.parametrize(
    ("features", "options", "words"),
    [
        ([0, 1, 2], {"kind": "instance"}, "tie for the best"),
        ([1, 1, 1], {"kind": "xy"}, "same features"),
        ([0, 1, 2], {"kind": "d"}, "design"),
        ([0, 1, 2], {"gap": 0}, "above 0"),
    ],
)
def test_bad_input_is_refused(features, options, words):
    with pytest.raises(ab.InputError, match=words):
        optimal_design(linear(features), **options)


def test_a_feature_far_from_zero_keeps_its_direction():
    assert span(1e12 + np.arange(4.0)[:, None], intercept=True).shape == (4, 2)
