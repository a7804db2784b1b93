import itertools

import numpy as np
import pytest
from rates import assert_rate_at_most, assert_within_delta

import argbest as ab
from argbest.engine.jobs import make_job
from argbest.engine.state import clone
from argbest.engine.threads import run_job
from argbest.learners import registry
from argbest.learners.protocol import MISFIT, RUNNING

WEAK = [[0.55, 0.45], [0.45, 0.55]]


def summary(means, runs, law=None, learner="sieve", **options):
    table = means if isinstance(means, ab.Table) else ab.Table(means)
    problem = ab.Problem(table, **{"eps": 0.01, "noise": "gaussian:1"} | options)
    return ab.simulate(problem, runs=runs, learner=learner, law=law).results[0]


def against(rows, truths, runs, law=None, **options):
    """Run on truths that are not the rows."""
    problem = ab.Problem(ab.Table(rows), **options)
    real = problem.replace(source=ab.Table(truths))
    return run_job(make_job(registry.build("sieve", problem), real, seed=0, law=law), runs)[0]


@pytest.mark.parametrize("noise", ["gaussian:1", "bernoulli", "bounded:0:1"])
@pytest.mark.parametrize("batch", [1, 8])
def test_error_is_just_within_delta_when_each_pull_says_little(noise, batch):
    result = summary(WEAK, 8000, noise=noise, delta=0.1, batch=batch)
    assert_within_delta(result, 0.1)
    assert result.error_rate > 0.06  # The case is tight, so a looser threshold would show.


@pytest.mark.parametrize(
    ("means", "options"),
    [
        (0.3 * np.eye(12), {}),
        ([[1, 1, 0], [0, 1, 1], [1, 0, 1]], {"noise": "gaussian:3"}),
        ([[0.1, 0], [0, 0.1 + 1e-9], [0.1 + 1e-9, 0]], {"eps": 0.1, "noise": "gaussian:0.5"}),
        ([[1, 0], [1, 0], [0, 1], [1, 1]], {"eps": 0}),
        (0.02 * np.eye(4), {"noise": "bernoulli"}),
        (1 - 0.02 * np.eye(4), {"noise": "bernoulli", "minimize": True}),
        (np.eye(5), {"noise": "bernoulli"}),
    ],
    ids=["needle", "overlap", "just over eps", "ties", "rare", "rare low", "certain"],
)
def test_error_within_delta_in_every_row(means, options):
    assert_within_delta(summary(means, 3000, **options), 0.05)


@pytest.mark.parametrize(
    ("name", "eps", "sd", "runs", "most"),
    [
        ("tree,depth=6", 0.1, 0.5, 3200, 25.5),
        ("tree,depth=4,bucket=8", 0.1, 0.5, 1280, 34.5),
        ("informative,k=256", 0.1, 0.05, 256, 44),
        ("lock,k=16,eps1=0.1,eps2=0.04", 0.01, 1, 800, 960),
    ],
)
def test_pulls_on_the_papers_classes(name, eps, sd, runs, most):
    result = summary(ab.gallery.load(name), runs, eps=eps, noise=ab.Gaussian(sd))
    assert_within_delta(result, 0.05)
    assert result.mean_pulls <= most + 3 * result.mean_pulls_se


@pytest.mark.parametrize("loudness", [0.7, 50])
def test_loud_arms_that_say_nothing_cost_little(loudness):
    quiet = 1 + 0.5 * np.eye(4)
    rows = [
        [*(-loudness * np.array(bits)), *row]
        for bits in itertools.product([0, 1], repeat=5)
        for row in quiet
    ]
    result = summary(rows, 1280)
    assert_within_delta(result, 0.05)
    assert result.mean_pulls < 1.25 * summary(quiet, 1280).mean_pulls


def test_an_arm_that_only_unlocks_another_is_used():
    rows = [
        [-3 * key, -3 * (key ^ best), 1 + 0.1 * (best == 0), 1 + 0.1 * best]
        for key in (0, 1)
        for best in (0, 1)
    ]
    assert summary(rows, 400).mean_pulls < 6


@pytest.mark.parametrize(("factor", "shift"), [(2.0**-60, 0), (2.0**60, 0), (-1, 0), (1, 1024)])
def test_units_and_direction_change_nothing(factor, shift):
    means = np.array([[0.5, 0.25, 0], [0, 0.5, 0.25], [0.25, 0, 0.75]])
    size = abs(factor)
    options = {"eps": size / 8, "noise": ab.Gaussian(size), "minimize": factor < 0}
    moved, plain = summary(means * factor + shift, 3000, **options), summary(means, 3000, eps=1 / 8)
    assert moved.mean_pulls == pytest.approx(plain.mean_pulls, abs=5 * plain.mean_pulls_se)
    assert_within_delta(moved, 0.05)


def test_a_shared_good_arm_needs_no_pull():
    assert summary([[1, 0.9, 0], [0, 0.9, 1]], 4, eps=0.1).mean_pulls == 0


def test_rewards_far_from_every_row_end_in_misfit():
    out = against(np.eye(3), [[9, -9, 9]], 200, eps=0.1, noise="gaussian:1")
    assert_rate_at_most(int((out.endings != MISFIT).sum()), 200, 0.01)


def test_tolerance_keeps_the_error_for_the_worst_nearby_truth():
    rows, tilted = [[0.6, 0], [0, 0.6]], [[0.5, 0.1], [0.1, 0.5]]
    options = {"eps": 0.401, "noise": "gaussian:2", "delta": 0.05}
    safe = against(rows, tilted, 4000, tolerance=0.1, **options)
    assert (safe.endings != -1).all()
    assert_rate_at_most(int((~safe.certified | (safe.answers != safe.rows)).sum()), 4000, 0.05)
    unsafe = against(rows, tilted, 4000, **options)
    assert (~unsafe.certified | (unsafe.answers != unsafe.rows)).mean() > 0.08


def test_tolerance_ends_wherever_the_truth_lies():
    rng = np.random.default_rng(0)
    rows = rng.random((12, 5))
    truths = np.repeat(rows, 5, axis=0) + rng.choice([-0.049, 0.049], (60, 5))
    out = against(rows, truths, 600, eps=0.2, tolerance=0.049, noise="gaussian:0.5")
    assert (out.endings != -1).all()
    assert_rate_at_most(int((~out.good | ~out.certified).sum()), 600, 0.05)


def test_too_large_a_tolerance_points_to_history():
    with pytest.raises(ab.InputError, match=r"below eps / 4.*`assume='history'`"):
        summary(WEAK, 1, eps=0.04, tolerance=0.01)


def test_exact_trials_with_a_tolerance_are_never_wrong():
    rng = np.random.default_rng(1)
    rows = rng.random((30, 6))
    truths = rows + rng.uniform(-0.02, 0.02, rows.shape)
    out = against(rows, truths, 30, eps=0.1, tolerance=0.02, noise="none")
    assert out.good.all()
    assert out.certified.all()
    assert out.pulls.max() <= 6


@pytest.mark.parametrize("law", ["gaussian", "spikes"])
def test_heavy_tails_keep_the_error(law):
    result = summary(0.4 * np.eye(3), 3000, law=law, noise="variance:1")
    assert_within_delta(result, 0.05)
    assert result.mean_pulls < 2 * summary(0.4 * np.eye(3), 3000).mean_pulls


def capped_evidence(learner, row):
    """Return the evidence against a row as a share of the threshold, from every row's weight."""
    ratios = learner.evidence
    odds = np.exp(ratios.log_likelihood - ratios.log_likelihood[row])
    share = ratios.level * ratios.boost[row] * (ratios.stakes[:, row] @ odds)
    return 1.0 if learner.row_is_out(row) else min(share, 1.0)


@pytest.mark.parametrize("seed", range(8))
def test_boosted_evidence_is_a_fair_bet_with_no_overshoot(seed):
    """Whichever arm is pulled, its mean stays put, so Ville's inequality is tight."""
    rng = np.random.default_rng(seed)
    rows, boosts = 0.05 + 0.9 * rng.random((5, 3)), 0
    problem = ab.Problem(ab.Table(rows), eps=0.01, delta=0.1, noise="bernoulli")
    learner = registry.build("sieve", problem).learner
    for truth in rows:
        learner.begin(rng)
        while learner.verdict() == RUNNING:
            arm, after = int(rng.integers(3)), [clone(learner), clone(learner)]
            for reward, twin in enumerate(after):
                twin.evidence.add(twin.survivors, twin.readings, arm, float(reward), 1)
            for row in np.flatnonzero(~learner.survivors.refuted):
                lost, won = (capped_evidence(twin, row) for twin in after)
                mean = lost + rows[row, arm] * (won - lost)
                assert mean == pytest.approx(capped_evidence(learner, row), rel=1e-5)
            learner.observe(arm, float(rng.random() < truth[arm]), 1)
        boosts += (learner.evidence.boost > 1).any()
    assert boosts


def test_boosting_saves_pulls_on_coins():
    result = summary([[0.75, 0.25], [0.25, 0.75]], 8000, noise="bernoulli", delta=0.1)
    assert_within_delta(result, 0.1)
    assert result.mean_pulls < 4.9  # It is 5.5 with overshoot.


def test_rewards_between_the_bounds_are_not_boosted():
    problem = ab.Problem(ab.Table(WEAK), eps=0.01, noise="bounded:0:1")
    assert not registry.build("sieve", problem).learner.evidence.boosted
