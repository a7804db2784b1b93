"""The history learner's parts, interpreted."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rates import assert_rate_at_most

import argbest as ab
from argbest.engine.jobs import make_job
from argbest.engine.state import fresh_copy
from argbest.engine.threads import run_job
from argbest.learners import registry
from argbest.learners.history.holes import fill
from argbest.learners.history.posterior import MEAN, OWN, VARIANCE
from argbest.learners.history.prior import fit_prior
from argbest.learners.protocol import RUNNING


def rows(count=30, arms=6, seed=0):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(count, 2)) @ rng.normal(size=(2, arms))
    return shared + 0.3 * rng.normal(size=(count, arms)) + 3 * rng.normal(size=(count, 1))


def problem(means, **options):
    usual = {"eps": 0.3, "delta": 0.1, "noise": "gaussian:0.5", "assume": "history"}
    return ab.Problem(means, **usual | options)


def drive(prepared, stated, reward, most=5000):
    """Run in whole batches of single pulls, as a study does. Return the arms asked."""
    learner, rng, asked = prepared.learner, np.random.default_rng(0), []
    learner.begin(rng)
    while learner.verdict() == RUNNING:
        assert len(asked) < most
        batch = []
        while len(batch) < stated.batch and (choice := learner.select(rng))[1]:
            learner.reserve(choice[0], 1)
            batch.append(int(choice[0]))
        assert batch
        for arm in batch:
            learner.observe(arm, stated.scale.inward(reward(arm)), 1)
        asked += batch
    return asked


@given(st.lists(st.tuples(st.integers(0, 5), st.floats(-9, 9), st.integers(1, 4)), max_size=8))
def test_updates_agree_with_the_dense_gaussian_formula(pulls):
    prior = fit_prior(problem(rows()))[0]
    posterior = fresh_copy(prior)
    mean = prior.arms[0, MEAN].copy()
    covariance = prior.loadings.T @ prior.factors[0] @ prior.loadings + np.diag(prior.arms[0, OWN])
    for arm, average, count in pulls:
        posterior.condition(0, arm, average, count)
        gain = covariance[arm] / (covariance[arm, arm] + prior.noise[0, arm] / count)
        mean += gain * (average - mean[arm])
        covariance -= np.outer(gain, covariance[arm])
    posterior.covariances(0, 1, 4, -1.0)
    assert posterior.arms[0, MEAN] == pytest.approx(mean, abs=1e-7)
    assert posterior.arms[0, VARIANCE] == pytest.approx(np.diag(covariance), abs=1e-7)
    assert posterior.column == pytest.approx(covariance[1] - covariance[4], abs=1e-7)


@pytest.mark.parametrize("batch", [1, 4])
@pytest.mark.parametrize("name", ["history", "equal-allocation"])
def test_exact_trials_are_never_repeated(name, batch):
    stated, truth = problem(rows(arms=7), noise="none", eps=0, batch=batch), rows(1, 7, seed=5)[0]
    prepared = registry.build(name, stated, {"threshold": 1000})
    assert sorted(drive(prepared, stated, truth.item)) == list(range(7))
    assert prepared.learner.verdict() == np.argmax(truth)


def test_a_batch_spreads_over_several_arms():
    stated = problem(rows(arms=12), batch=6)
    asked = drive(registry.build("history", stated, {"threshold": 3}), stated, rows(1, 12)[0].item)
    assert len(set(asked[:6])) >= 4


def test_a_tie_ends_even_when_eps_is_zero():
    stated = problem(rows(arms=2), eps=0)
    prepared = registry.build("history", stated, {"threshold": 1000})
    ties = problem(np.zeros((1, 2)), eps=0)
    out, _ = run_job(make_job(prepared, ties, seed=0, compile=False), 1)
    assert out.certified[0]
    assert out.pulls[0] == prepared.budget


def test_blocks_told_singly_lead_to_the_same_pulls():
    stated, truth = problem(rows(arms=3), eps=0.02), np.array([[0.0, 0.01, -1.0]])
    prepared = registry.build("history", stated, {"threshold": 1.5})
    singly = drive(prepared, stated, truth[0].item)
    job = make_job(prepared, problem(truth), seed=0, law="gaussian,sd=0", compile=False)
    assert np.bincount(singly).max() > 100
    assert run_job(job, 1)[1].tolist() == np.bincount(singly, minlength=3).tolist()


@pytest.mark.parametrize(("factor", "shift"), [(1e-60, 0), (1e60, 0), (-1, 0), (1, 1e6)])
@pytest.mark.parametrize("sd", [0, 0.5])
def test_units_and_direction_change_nothing(factor, shift, sd):
    def asked(factor, shift):
        noise = ab.Gaussian(sd * abs(factor)) if sd else "none"
        means, truth = np.split(factor * rows(31) + shift, [30])
        stated = problem(means, eps=0.3 * abs(factor), noise=noise, minimize=factor < 0)
        return drive(registry.build("history", stated, {"threshold": 6}), stated, truth[0].item)

    assert asked(factor, shift) == asked(1, 0)


AWKWARD = {
    "more arms than rows": rows(9, 40),
    "copied rows and columns": np.tile(rows(3, 3), (4, 2)),
    "all alike": np.ones((12, 4)),
    "one arm": rows(12, 1),
    "one row": rows(1, 4),
    "far-flung levels": rows() + 10.0 ** np.linspace(0, 9, 30)[:, None],
    "mostly holes": np.where(np.random.default_rng(0).random((30, 6)) < 0.6, np.nan, rows()),
}


@pytest.mark.parametrize("noise", ["none", "gaussian:0.1"])
@pytest.mark.parametrize("means", AWKWARD.values(), ids=AWKWARD)
def test_awkward_tables_still_find_a_clear_winner(means, noise):
    stated, truth = problem(means, noise=noise), fill(means)[-1]
    prepared = registry.build("history", stated, {"threshold": 8})
    drive(prepared, stated, truth.item)
    assert truth[prepared.learner.verdict()] >= truth.max() - 0.3


def test_settings_survive_json_and_only_they_earn_the_guarantee():
    stated = problem(rows())
    assert registry.build("history", stated).guarantee == "none"
    first = registry.build("history", stated, {"threshold": 3.123456789})
    again = registry.build("history", stated, json.loads(json.dumps(first.settings)))
    truth = rows(1, seed=3)[0]
    assert again.guarantee == "calibrated"
    assert drive(again, stated, truth.item) == drive(first, stated, truth.item)


def test_filled_holes_follow_their_rows_and_keep_their_spread():
    means = rows(200, 12)
    holes = np.random.default_rng(1).random(means.shape) < 0.3
    filled = fill(np.where(holes, np.nan, means))
    assert (filled[~holes] == means[~holes]).all()
    true, drawn = ((x - means.mean(axis=1, keepdims=True))[holes] for x in (means, filled))
    assert np.corrcoef(true, drawn)[0, 1] > 0.6
    assert 0.85 < drawn.std() / true.std() < 1.25


def test_too_many_arms_are_refused():
    with pytest.raises(ab.InputError, match="up to 10,000 options"):
        registry.build("history", problem(np.zeros((2, 10_001))))


@pytest.mark.parametrize(
    ("assume", "noise"),
    [("nothing", "gaussian:1"), ("nothing", "variance:1"), ("table", "gaussian:1")],
)
def test_equal_allocation_is_even_and_errs_within_delta(assume, noise):
    stated, runs = problem(1.01 * np.eye(3), eps=1, assume=assume, noise=noise), 300
    prepared = registry.build("equal-allocation", stated)
    out, pulled = run_job(make_job(prepared, stated, seed=0, compile=False), runs)
    assert prepared.guarantee == "proven"
    assert np.ptp(pulled) <= runs
    assert_rate_at_most(int((~out.certified | ~out.good).sum()), runs, stated.delta)


def test_filled_holes_do_not_give_a_spike_away():
    rng = np.random.default_rng(0)
    spiked = np.arange(400) < 100
    means = 0.05 * rng.normal(size=(400, 10))
    means[spiked, rng.integers(10, size=100)] = 3
    filled = fill(np.where(rng.random(means.shape) < 0.3, np.nan, means))
    has_spike, floor = filled.max(axis=1) > 2, np.abs(np.median(filled, axis=1))
    assert has_spike.mean() == pytest.approx(0.25, abs=0.06)
    assert np.median(floor[has_spike]) < 0.05


def test_the_model_estimates_every_arm_and_leads_with_the_highest():
    means, truth = np.split(10 * rows(61, 12), [60])
    stated = problem(means, eps=3, noise="none", minimize=True)
    prepared = registry.build("history", stated, {"threshold": 2})
    tried = drive(prepared, stated, truth[0].item)
    mean, sd = prepared.learner.estimates()
    untried = np.setdiff1d(range(12), tried)
    assert np.argmax(mean) == prepared.learner.leader()
    assert stated.scale.outward(mean[tried]) == pytest.approx(truth[0, tried])
    assert sd[tried] == pytest.approx(0, abs=1e-6)
    assert len(untried) >= 4
    assert (np.abs(stated.scale.outward(mean) - truth[0])[untried] < 4 * sd[untried]).all()
    assert sd[untried].mean() < means.std(axis=0).mean() / 2
