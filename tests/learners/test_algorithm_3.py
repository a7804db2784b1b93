import functools
import math

import numpy as np
import pytest
from rates import assert_rate_at_most, assert_within_delta

import argbest as ab
from argbest import gallery
from argbest.learners import registry
from argbest.learners.dec import Algorithm3, ExponentialWeights
from argbest.learners.dec.planner import Planner
from argbest.learners.dec.regression import sum_predictions
from argbest.learners.dec.schedule import schedule_for_pulls
from argbest.learners.protocol import RUNNING
from argbest.solvers.dec.losses import Misses

TREE = gallery.tree(depth=2)


def play(learner, means, seed, *, sd=None, meddle=False):
    """Run to a verdict, and return it with the arms and counts that were asked for."""
    noise, asked = np.random.default_rng(seed), []
    learner.begin(np.random.default_rng([seed, 1]))
    while learner.verdict() == RUNNING:
        arm, count = learner.select(None)
        if meddle:
            learner.reserve((arm + 1) % len(means), 2)
            for _ in range(2):
                learner.observe((arm + 1) % len(means), 1e6, 1)
        learner.reserve(arm, count)
        if sd is None:
            total = noise.binomial(count, means[arm])
        else:
            total = noise.normal(count * means[arm], sd * count**0.5)
        learner.observe(arm, total, count)
        asked.append((arm, count))
    return learner.verdict(), asked


def test_the_oracles_bound_is_the_stated_one():
    bound = ExponentialWeights(gallery.tree(depth=4).means).bound(10**9, 0.05)
    assert bound == pytest.approx(math.log(16 / 0.05) / (1 - math.exp(-0.5)))


@pytest.mark.parametrize("sd", [0.0, 0.5, 2.0])
def test_the_oracle_keeps_its_bound_against_the_worst_arms(sd):
    rng, delta, runs, over = np.random.default_rng(0), 0.1, 60, 0
    means = rng.random((20, 5))
    for run in range(runs):
        oracle, truth, errors = ExponentialWeights(means, sd), means[run % 20], 0.0
        for _ in range(300):
            squares = (oracle.predict() - truth) ** 2
            errors += squares.max()
            oracle.update(arm := int(squares.argmax()), rng.normal(truth[arm], sd))
        over += errors > oracle.bound(300, delta)
    assert_rate_at_most(over, runs, delta)


def test_summing_predictions_at_once_changes_nothing():
    class OneByOne(ExponentialWeights):
        pass

    rng = np.random.default_rng(0)
    means, arms, rewards = rng.random((6, 3)), rng.integers(3, size=50), rng.random(50)
    fast, slow = ExponentialWeights(means), OneByOne(means)
    for _ in range(2):
        np.testing.assert_allclose(*(sum_predictions(o, arms, rewards) for o in (fast, slow)))


def test_the_corrected_budget():
    problem = ab.Problem(gallery.tree(depth=4), eps=0.1, noise="bernoulli")
    checks, rounds, radius = Algorithm3(problem, radius=0.1).schedule
    error = math.log(16 * 8 * (checks + 1) / 0.05) / (1 - math.exp(-0.5))
    assert 2.0**-checks <= 0.05 / 8 < 2.0 ** (1 - checks)
    assert rounds == math.ceil(32 * error / 0.1**2)
    assert 0.0999 < radius <= 0.1
    assert (checks + 1) * rounds == 735_246


def test_the_oracles_bound_belongs_inside_the_root():
    """Both forms give the proof's radius² >= 32 EST / J, but outside costs over ten times more."""
    oracle = ExponentialWeights(gallery.tree(depth=4).means)
    checks = math.ceil(math.log2(4 / 0.05))
    error = oracle.bound(1, 0.05 / (4 * checks))
    inside, outside = 64 * checks * error / 0.1**2, 64 * checks * error**2 / 0.1**2
    assert 32 * error / (inside / (checks + 1)) <= 0.1**2
    assert outside > 10 * inside
    assert schedule_for_pulls(int(inside), oracle, 0.05).radius <= 0.1


def test_validation_keeps_the_truth_and_drops_the_rest():
    learner = Algorithm3(ab.Problem(TREE, eps=0.2, delta=0.3, noise="bernoulli"), radius=0.35)
    for row, means in enumerate(TREE.means):
        verdict, asked = play(learner, means, row)
        assert means[verdict] == 1
        assert np.flatnonzero(learner.inside).tolist() == [row]
        assert all(count == 1 for _, count in asked[: learner.schedule.pulls])
        assert {arm for arm, _ in asked[learner.schedule.pulls :]} == {verdict}
        assert learner.planner.solves < 30


@pytest.mark.parametrize(
    ("rows", "noise", "minimize"),
    [
        ([[0.6, 0.39], [0.39, 0.6]], "bernoulli", False),
        (5 - 0.21 * np.eye(3), "gaussian:1", True),
    ],
)
def test_errors_stay_within_delta_when_exploring_settles_nothing(rows, noise, minimize):
    problem = ab.Problem(rows, eps=0.2, delta=0.1, noise=noise, minimize=minimize)
    summary = ab.simulate(problem, learner="algorithm-3,pulls=40", runs=150).results[0]
    assert_within_delta(summary, 0.1)
    assert summary.pull_quantiles["max"] <= registry.build("algorithm-3,pulls=40", problem).budget


def test_errors_stay_within_delta_when_exploring_drops_rows():
    problem = ab.Problem(np.eye(3), eps=0.5, delta=0.2, noise="gaussian:0.2")
    learner, runs, lost, wrong, dropped = Algorithm3(problem, radius=0.6), 15, 0, 0, 0
    for run in range(runs):
        wrong += play(learner, np.eye(3)[run % 3], run, sd=0.2)[0] != run % 3
        lost += not learner.inside[run % 3]
        dropped += not learner.inside.all()
    assert dropped > runs / 2
    assert_rate_at_most(lost, runs, 0.2 / 4)
    assert_rate_at_most(wrong, runs, 0.2)


def test_a_reused_plan_is_no_worse_than_the_worst_solve():
    rng = np.random.default_rng(0)
    table = ab.Table(rng.random((6, 4)))
    misses = Misses(table.good(0.05))
    planner, worst = Planner(table.means, misses, 0.3), 0.0
    for center in rng.dirichlet(np.ones(6), size=200) @ table.means:
        probe = planner.probe(center)
        worst = max(worst, probe.value)
        assert misses.solve(probe.inside(center, 0.3)).upper <= worst + 1e-9
    assert planner.solves < 50


def test_pulls_that_it_did_not_ask_for_are_ignored():
    learner = Algorithm3(ab.Problem(TREE, eps=0.2, noise="bernoulli"), pulls=200)
    assert play(learner, TREE.means[1], 0, meddle=True) == play(learner, TREE.means[1], 0)


def test_its_settings_rebuild_it():
    problem = ab.Problem(TREE, eps=0.1, noise="bernoulli")
    first = registry.build("algorithm-3", problem)
    assert registry.build("algorithm-3", problem, first.settings).budget == first.budget


class Stubborn:
    """Never learns, so its errors grow with the rounds."""

    def __init__(self, means, sd):
        self.estimate = means.mean(axis=0)

    def predict(self):
        return self.estimate

    def update(self, arm, reward):
        pass

    def bound(self, rounds, delta):
        return rounds


def test_a_users_oracle_sets_the_radius_and_earns_no_guarantee():
    problem = ab.Problem(TREE, eps=0.2, noise="bernoulli")
    learner = functools.partial(Algorithm3, pulls=90, oracle=Stubborn)
    assert learner(problem).schedule.radius == pytest.approx(32**0.5)
    summary = ab.simulate(problem, learner=learner, runs=20).results[0]
    assert summary.guarantee == "none"
    assert_within_delta(summary, 0.05)


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({"eps": 0}, {}, "above 0"),
        ({"tolerance": 0.01}, {}, "tolerance"),
        ({"noise": "variance:1"}, {}, "sub-Gaussian"),
        ({}, {"pulls": 3}, "at least 9"),
        ({}, {"pulls": 100, "radius": 1}, "only one"),
        ({}, {"radius": 0}, "larger radius"),
        ({}, {"oracle": lambda means, sd: None}, "predict"),
        ({}, {"pulls": 90, "oracle": lambda means, sd: Stubborn(means.T, sd)}, "7 arms"),
    ],
)
def test_refusals(changes, options, cause):
    problem = ab.Problem(TREE, eps=0.2, noise="bernoulli").replace(**changes)
    with pytest.raises(ab.InputError, match=cause):
        Algorithm3(problem, **options).begin(np.random.default_rng(0))
