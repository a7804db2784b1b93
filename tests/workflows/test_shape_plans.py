import numpy as np
import pytest

import argbest as ab
from argbest.assumptions.shape import shape_warnings
from argbest.solvers import change_of_measure
from argbest.solvers.change_of_measure import bernoulli_kl
from argbest.solvers.designs import optimal_design
from argbest.workflows.plan_runs import tied_under_shape

FIRST = np.arange(1)
SHAPES = ["linear", "unimodal", "lipschitz:3"]


def make(features, means, assume, **options):
    table = ab.Table(np.atleast_2d(means), features=features)
    return ab.Problem(table, **{"assume": assume, "noise": "gaussian:1", "eps": 0.1} | options)


@pytest.mark.parametrize("assume", SHAPES)
def test_two_arms_have_the_classical_floor(assume):
    classical = 8 / 0.6**2 * bernoulli_kl(0.95, 0.05)
    problem = make([0, 1], [0, 0.5], assume)
    floor = problem.assumption.floor(problem, FIRST)
    assert 0.99 * classical <= floor <= classical


def test_the_linear_floor_is_the_characteristic_time():
    points = np.array([[1, 0], [0, 1], [np.cos(0.1), np.sin(0.1)]])
    problem = make(points, points[:, 0], "linear", eps=0, intercept=False)
    exact = optimal_design(problem, kind="instance").upper * bernoulli_kl(0.95, 0.05)
    assert 0.97 * exact <= problem.assumption.floor(problem, FIRST) <= exact


@pytest.mark.parametrize("assume", SHAPES)
@pytest.mark.parametrize("minimize", [False, True])
def test_every_rival_behind_a_floor_has_the_shape(assume, minimize, monkeypatch):
    doses = np.random.default_rng(0).permutation(np.linspace(0, 1, 12))
    curve = 0.5 * doses if assume == "linear" else 0.7 - (doses - 0.4) ** 2
    problem = make(doses, 1 - curve if minimize else curve, assume, minimize=minimize)
    seen = []
    monkeypatch.setattr(
        change_of_measure,
        "scenario_lower_bound",
        lambda finite, _: seen.append(finite),
    )
    change_of_measure.shape_lower_bound(problem, 0, problem.assumption.rivals)
    rows = seen[0].table.means
    assert len(rows) > 12
    assert problem.assumption.distances(problem, rows, np.full(len(rows), 1e-9)).max() < 1e-9


@pytest.mark.parametrize(
    ("assume", "distance"), [("linear", 0.5), ("unimodal", 0.5), ("lipschitz:0.2", 0.4)]
)
def test_a_broken_shape_is_named_with_the_tolerance_that_covers_it(assume, distance):
    problem = make([0, 1, 2], [[0, 0, 0], [1, 0, 1]], assume)
    (warning,) = shape_warnings(problem)
    offered = float(warning.split("tolerance=")[-1].rstrip("`."))
    assert distance <= offered <= 1.02 * distance
    assert problem.assumption.floor(problem, np.arange(2)) is None
    assert not shape_warnings(problem.replace(tolerance=offered))
    assert shape_warnings(problem.replace(tolerance=0.95 * distance))


@pytest.mark.parametrize("assume", SHAPES)
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("noise", ["gaussian:1", "bernoulli", "bounded:-1:3"])
def test_the_hard_instance_has_the_shape(assume, intercept, noise):
    problem = ab.Problem([1, 2, 3], assume=assume, noise=noise, eps=0.1, intercept=intercept)
    assert not shape_warnings(tied_under_shape(problem))
    assert tied_under_shape(problem.replace(eps=0)) is None
