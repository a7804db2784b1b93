import math

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

import argbest as ab
from argbest.measures import expected_pulls
from argbest.solvers.change_of_measure import bernoulli_kl
from argbest.solvers.lower_bounds import crowd_lower_bound, fano_lower_bound
from argbest.workflows.bounds import expected_lower_bounds


def every_row(floor, problem):
    return floor(problem, np.arange(len(problem.table.scenarios)))


def test_the_trees_floor_is_the_answers_information_over_a_leafs_capacity():
    def information(y):
        return norm.pdf(y - 1) * (math.log(2) - math.log1p(math.exp(-2 * y)))

    problem = ab.Problem(ab.gallery.tree(depth=6), eps=0.1, noise="gaussian:0.5")
    exact = bernoulli_kl(0.95, 1 / 64) / quad(information, -12, 12)[0]
    assert 11 < exact * (1 - 1e-5) < every_row(fano_lower_bound, problem) <= exact


def test_plan_shows_the_largest_floor():
    problem = ab.Problem(ab.gallery.tree(depth=6), eps=0.1, noise="gaussian:0.5")
    plan = ab.plan(problem, runs=64, check_rows=False)
    floors = [bound.pulls for bound in plan.bounds if bound.of == "expected pulls"]
    assert len(floors) == 3
    assert 11 < plan.pulls.at_least == max(floors) < plan.pulls.expected


def test_a_coins_capacity_is_that_of_its_channel():
    symmetric = ab.Problem([[0.75, 0.5], [0.25, 0.5]], eps=0, delta=0.1, noise="bernoulli")
    lopsided = ab.Problem([[0.5, 0.25], [0, 0.25]], eps=0, delta=0.1, noise="bernoulli")
    need = bernoulli_kl(0.9, 0.5)
    assert every_row(fano_lower_bound, symmetric) == pytest.approx(
        need / bernoulli_kl(0.75, 0.5), 1e-5
    )
    assert every_row(fano_lower_bound, lopsided) == pytest.approx(need / math.log(5 / 4), 1e-5)


def test_without_noise_the_floors_come_close():
    codes = (np.arange(8)[:, None] >> np.arange(3)) & 1
    spelled = ab.Problem(np.hstack([codes, 2 * np.eye(8)]), eps=0, delta=0, noise="none")
    assert 3 * (1 - 1e-4) < every_row(fano_lower_bound, spelled) <= 3
    needle = ab.Problem(ab.gallery.needle(k=20), eps=0, delta=0, noise="none")
    assert 9.49 < every_row(crowd_lower_bound, needle) <= (sum(range(20)) + 19) / 20


def test_the_needles_floor_grows_with_the_haystack():
    problem = ab.Problem(ab.gallery.needle(k=64), eps=0.1, noise="gaussian:0.5")
    floors = expected_lower_bounds(problem, np.arange(64))
    assert floors[0].name == "a crowd of like scenarios"
    assert 2 * floors[1].pulls < floors[0].pulls < ab.simulate(problem).results[0].mean_pulls


@pytest.mark.parametrize("seed", range(16))
def test_no_floor_passes_the_true_optimum(seed):
    rng = np.random.default_rng(seed)
    rows, levels = rng.integers(2, 6), rng.choice([1, 2, 4])
    cells = rng.integers(0, levels + 1, (rows, 3)) / levels * rng.choice([0.7, 0.9])
    cells[np.arange(rows), np.arange(rows) % 3] = rng.choice([0.95, 1])
    problem = ab.Problem(cells, eps=0, delta=rng.choice([0.01, 0.1, 0.3]), noise="bernoulli")
    best = expected_pulls(problem, average=True, accuracy=0.05).upper
    floors = expected_lower_bounds(problem, np.arange(rows))
    assert best / 5 < floors[0].pulls <= best


@pytest.mark.parametrize("noise", ["none", "gaussian:0.3", "variance:0.1", "bounded:-1:2"])
def test_floors_do_not_depend_on_units_or_direction(noise):
    cells = np.random.default_rng(0).random((12, 5))
    plain = ab.Problem(cells, eps=0.05, noise=noise)
    turned = ab.Problem(1 - cells, eps=0.05, noise=noise, minimize=True)
    for floor in (fano_lower_bound, crowd_lower_bound):
        assert 0 < every_row(floor, plain) == pytest.approx(every_row(floor, turned), 1e-3)


@pytest.mark.parametrize("sd", [1e-90, 1e-3, 1e3, 1e90])
def test_extreme_noise_gives_finite_floors(sd):
    problem = ab.Problem(np.eye(2), eps=0, noise=ab.Gaussian(sd))
    ceiling = 1 + (2 * sd * norm.isf(0.05)) ** 2  # One arm, pulled a fixed number of times.
    for floor in (fano_lower_bound, crowd_lower_bound):
        assert ceiling / 30 < every_row(floor, problem) <= ceiling
