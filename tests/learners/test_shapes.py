"""The shaped learners. They are compiled only for Gaussian noise, as in the contract test."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rates import assert_rate_at_most

import argbest as ab
from argbest.engine.jobs import make_job
from argbest.engine.threads import run_job
from argbest.inference.bets import NORMAL
from argbest.learners import registry
from argbest.learners.protocol import MISFIT, RUNNING
from argbest.learners.shaped.curve import Curve
from argbest.learners.shaped.line_wealth import LineWealth, refutes
from argbest.learners.shaped.lipschitz import Tandem

SHAPES = ["linear", "unimodal", "lipschitz:0.301"]
STEPS = np.arange(4.0)
SPIKE = 0.301 * (STEPS == 3)
DEFICIENT = np.column_stack([STEPS == 3, 1e9 * (STEPS == 3), 1e-9 * (STEPS == 1), 0 * STEPS])


def make(features, means, assume, noise, eps, **options):
    table = ab.Table(np.atleast_2d(means), features=features)
    return ab.Problem(table, assume=assume, noise=noise, eps=eps, **options)


def play(problem, runs, learner=None, **options):
    prepared = registry.build(learner or problem.kind, problem)
    job = make_job(prepared, problem, seed=0, compile=False, max_pulls=10**6, **options)
    return run_job(job, runs, threads=1)[0]


def assert_correct(problem, runs, learner=None):
    out = play(problem, runs, learner)
    assert (out.endings != RUNNING).all()
    assert_rate_at_most(int((~out.certified | ~out.good).sum()), runs, problem.delta)


@pytest.mark.parametrize(
    ("features", "means", "assume", "noise", "options"),
    [
        (DEFICIENT, SPIKE, "linear", "gaussian:0.4", {}),
        (DEFICIENT, SPIKE, "linear", "variance:0.1", {}),
        (DEFICIENT, SPIKE, "linear", "gaussian", {}),
        (DEFICIENT, 0.01 + SPIKE, "linear", "bernoulli", {"batch": 5}),
        (STEPS + 1, -0.301 * (STEPS + 1), "linear", "bounded:-2:0", {"intercept": False}),
        (STEPS, [0.16, -0.16, -0.16, -0.16], "linear", "gaussian:0.3", {"tolerance": 0.16}),
        (STEPS, SPIKE, "unimodal", "gaussian:0.3", {}),
        (STEPS, 0.01 + SPIKE, "unimodal", "bernoulli", {"batch": 5}),
        (STEPS, [0.2, 0, 0, 0.51], "unimodal", "gaussian:0.2", {"tolerance": 0.1}),
        (STEPS, -SPIKE, "lipschitz:0.301", "gaussian:0.3", {"minimize": True}),
        (STEPS, 0.01 + SPIKE, "lipschitz:0.301", "bounded:0:1", {}),
        (STEPS, SPIKE, "lipschitz:0.001", "gaussian:0.3", {"tolerance": 0.15}),
    ],
)
def test_errors_stay_within_delta_when_the_gap_is_just_over_eps(
    features, means, assume, noise, options
):
    problem = make(features, means, assume, noise, 0.3, delta=0.1, **options)
    assert_correct(problem, 40)


def test_with_few_arms_the_race_runs_alongside():
    problem = make(STEPS, SPIKE, "lipschitz:1", "gaussian:0.61", 0.3, delta=0.1)
    assert isinstance(registry.build("lipschitz", problem).learner, Tandem)
    assert_correct(problem, 20)


@pytest.mark.parametrize("learner", ["lingape,norm=1", "rage"])
def test_the_papers_learners_stay_within_delta(learner):
    problem = make(STEPS[:3], 0.301 * STEPS[:3], "linear", "gaussian:0.3", 0.3)
    assert registry.build(learner, problem).guarantee == "proven"
    assert_correct(problem, 25, learner)


def test_lingape_is_unproven_without_a_bound_on_theta():
    problem = make(STEPS, STEPS, "linear", "gaussian:1", 0.3)
    assert registry.build("lingape", problem).guarantee == "none"
    with pytest.raises(ab.InputError, match="tolerance"):
        registry.build("rage", problem.replace(tolerance=0.1))


def one_very_noisy(rng, mean, arm):
    return rng.normal(mean, 0.4 if arm == 3 else 0.01)


def skewed(rng, mean, arm):
    """The best arm nearly always looks worse than it is, and the others better."""
    return mean + (0.6 if arm == 3 else -0.6) * ((rng.random() < 0.05) - 0.05)


@pytest.mark.parametrize(
    ("assume", "noise", "draw"),
    [
        *itertools.product(SHAPES, ["gaussian:0.4"], [one_very_noisy]),
        *itertools.product(SHAPES, ["bounded:-0.6:0.9"], [skewed]),
        ("linear", "gaussian", one_very_noisy),
        ("linear", "variance:0.0171", skewed),
    ],
)
def test_errors_stay_within_delta_under_uneven_and_skewed_noise(assume, noise, draw):
    problem, rng = make(STEPS // 3, SPIKE, assume, noise, 0.3, delta=0.1), np.random.default_rng(0)
    learner, inward = registry.build(problem.kind, problem).learner, problem.scale.inward
    answers = [drive(learner, lambda a: inward(draw(rng, SPIKE[a], a)), rng) for _ in range(20)]
    assert_rate_at_most(20 - answers.count(3), 20, 0.1)


@pytest.mark.parametrize(("learner", "used"), [("linear,checks=0", 1 / 3), ("unimodal", 1 / 8)])
def test_a_hair_of_a_gap_uses_a_share_of_delta_and_no_more(learner, used):
    """Sums of many pulls let these runs go on for long enough to approach the bound."""
    assume = learner.partition(",")[0]
    problem = make([0, 1, 1], [1e-9, 0, 0], assume, "gaussian:1", 0, delta=0.1)
    job = make_job(registry.build(learner, problem), problem, seed=0, max_pulls=10**9)
    out = run_job(job, 3000, threads=1)[0]
    verdicts = np.where(out.certified, out.answers, out.endings)
    wrong = np.count_nonzero((verdicts != 0) & (verdicts != RUNNING))
    assert_rate_at_most(wrong, 3000, 0.1)
    assert wrong > 3000 * 0.1 * used


def test_the_lipschitz_bettors_start_with_no_more_than_delta_allows():
    problem = make(np.arange(20), np.zeros(20), "lipschitz:1", "gaussian:1", 0.1, delta=0.1)
    duel = registry.build("lipschitz", problem).learner
    above = np.exp(duel.above.idle) + 20 * np.exp(duel.above.prior).sum()
    below = np.exp(duel.below.idle) + np.exp(duel.below.prior).sum()
    spent = above * below * np.exp(-duel.threshold) + 20 * np.exp(-duel.stats.threshold)
    assert spent == pytest.approx(0.1)


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from([0, 0.04]), st.booleans())
def test_no_bet_against_the_peak_wins_on_rewards_without_error(seed, tolerance, bounded):
    """A fair bet cannot gain on the true means, even with the credits of every bad answer."""
    rng = np.random.default_rng(seed)
    steps, peak = rng.choice([0, 0, 0.05], 15), rng.integers(15)
    means = 0.85 - np.abs(np.cumsum(steps) - np.cumsum(steps)[peak])
    means += tolerance * rng.choice([-1, 1], 15)
    noise, best = "bounded:0:1" if bounded else "gaussian:1", int(np.argmax(means))
    problem = make(np.arange(15), means, "unimodal", noise, 0.02, tolerance=tolerance)
    learner = registry.build("unimodal", problem).learner
    flanks, bad = learner.flanks, np.flatnonzero(means < means[best] - 0.02)
    learner.begin(rng)
    learner.curve.add(int(rng.integers(15)), 1e5, 10**5)  # It misleads the leader and the stakes.
    for _ in range(300):
        arm, count = learner.select(rng)
        learner.observe(arm, count * means[arm], count)
    for answer in bad:
        assert flanks.need(learner.intervals, best, answer) >= flanks.bettors.threshold - 1e-9


@pytest.mark.parametrize("places", [2, 3, 4, 9])
def test_the_smooth_curve_agrees_with_dense_algebra(places):
    rng, curve = np.random.default_rng(0), Curve(places, NORMAL, 0.1)
    curve.begin()
    for place in rng.integers(places, size=6):
        curve.add(place, rng.normal(), 1)
    curve.factorise(3.0, 0.0)
    slopes, bends = (np.diff(np.eye(places), order, axis=0) for order in (1, 2))
    precision = 3.0 * (bends.T @ bends + slopes.T @ slopes / (4 * places**2))
    lower = np.eye(places) + np.diag(curve.bands[1, 1:], -1) + np.diag(curve.bands[2, 2:], -2)
    assert lower * curve.bands[0] @ lower.T == pytest.approx(
        precision + np.diag(curve.stats.counts)
    )
    curve.solve(0.0)
    covariance = np.linalg.inv(precision + np.diag(curve.stats.counts))
    assert curve.means == pytest.approx(covariance @ (curve.stats.counts * curve.stats.means))
    assert curve.mean_vars == pytest.approx(np.diag(covariance))


@pytest.mark.parametrize("noise", ["gaussian:0.05", "gaussian:0.2"])
def test_a_smooth_peak_needs_clearly_fewer_pulls_than_the_race(noise):
    doses = np.linspace(0, 1, 100)
    problem = make(doses, 1 / (1 + 60 * (doses - 0.3) ** 2), "unimodal", noise, 0.05)
    shaped, plain = (
        ab.simulate(problem, runs=200, learner=name, threads=1).results[0].mean_pulls
        for name in ("unimodal", "race")
    )
    assert shaped < 0.8 * plain


def drive(learner, pull, rng):
    learner.begin(rng)
    while learner.verdict() == RUNNING:
        arm, _ = learner.select(rng)
        learner.reserve(arm, 1)
        learner.observe(arm, pull(arm), 1)
    return learner.verdict()


@pytest.mark.parametrize("assume", ["linear", "unimodal", "lipschitz:1"])
@pytest.mark.parametrize("noise", ["none", "gaussian:0.2", "bernoulli"])
@pytest.mark.parametrize("features", [[0.0], [2.0, 2, 2], [0.0, 1, 1, 2], np.eye(3, 5)])
def test_ties_end_with_an_answer(assume, noise, features):
    out = play(make(features, np.full(len(features), 0.5), assume, noise, 0.4, delta=1e-3), 1)
    assert out.certified[0]


@pytest.mark.parametrize("assume", ["linear", "unimodal", "lipschitz:1"])
def test_a_huge_common_level_costs_no_digits(assume):
    out = play(make(STEPS, 1e13 + STEPS, assume, "gaussian:0.5", 0.5, delta=1e-3), 3)
    assert (out.certified & (out.answers == 3)).all()


@pytest.mark.parametrize(
    ("assume", "noise"),
    [
        *itertools.product(["linear", "unimodal", "lipschitz:0.2"], ["gaussian:0.05"]),
        *itertools.product(["linear"], ["none", "bernoulli", "gaussian"]),
    ],
)
def test_a_false_shape_ends_in_misfit(assume, noise):
    problem = make(np.arange(5), [0.95, 0.05, 0.95, 0.05, 0.95], assume, noise, 0.01)
    law = "gaussian,sd=0.05" if noise == "gaussian" else None
    assert (play(problem, 3, law=law).endings == MISFIT).all()


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from([0, 0.05]), st.sampled_from([0, 0.1]), st.booleans())
def test_without_noise_the_answer_is_always_good(seed, tolerance, eps, minimize):
    rng = np.random.default_rng(seed)
    points, line = rng.integers(0, 4, (12, 2)) / 4, rng.permutation(12)
    cases = {
        "linear": (points, points @ rng.normal(size=2)),
        "lipschitz:2": (points, 2 * np.linalg.norm(points - rng.random(2), axis=1)),
        "unimodal": (line, np.abs(line - rng.integers(12)) // 2 * (0.06 if minimize else -0.06)),
    }
    for assume, (features, means) in cases.items():
        means = means + tolerance * rng.choice([-1, 1], 12)
        options = {"tolerance": tolerance, "minimize": minimize, "batch": 1 + seed % 3}
        out = play(make(features, means, assume, "none", eps, delta=0, **options), 1)
        assert out.certified[0]
        assert out.good[0]
        assert out.pulls[0] <= 12


@pytest.mark.parametrize(("assume", "most"), [("linear", 4), ("unimodal", 20), ("lipschitz:1", 20)])
def test_without_noise_a_shape_spares_most_arms(assume, most):
    doses = np.linspace(0, 1, 200)
    means = doses if assume == "linear" else -np.abs(doses - 0.7)
    assert play(make(doses, means, assume, "none", 0.001), 1).pulls[0] <= most


@pytest.mark.parametrize(
    ("features", "assume", "noise"),
    [
        (np.eye(4), "linear", "gaussian:1"),
        (DEFICIENT, "unimodal", "gaussian:1"),
        (STEPS, "lipschitz:1", "variance:1"),
    ],
)
def test_a_shape_that_cannot_be_used_says_so(features, assume, noise):
    problem = make(features, SPIKE, assume, noise, 0.1)
    assert "the shape is not used" in registry.build(problem.kind, problem).notes[-1]


@given(st.floats(0.01, 0.99), st.floats(0.01, 0.99), st.floats(1e-6, 0.25), st.floats(0, 0.2))
def test_a_bounded_bet_is_fair_whatever_was_guessed(chance, guess, variance, slack):
    mean_wealth = 0.0
    for reward, weight in ((1.0, chance), (0.0, 1 - chance)):
        ledger = LineWealth(1, bounded=True, likely=0.1, share=0.9, idle=0.1)
        ledger.bet(0, slack, guess, variance, reward, 1)
        mean_wealth += weight * np.exp(ledger.evidence(0, chance - slack)[0])
    assert mean_wealth <= 1 + 1e-12


@given(st.integers(1, 300), st.integers(1, 300), st.floats(0.3, 2))
def test_refuting_agrees_with_a_search_over_levels(high_pulls, low_pulls, lead):
    above, below = (LineWealth(1, bounded=False, likely=0.3, share=0.9, idle=0.1) for _ in "ab")
    above.bet(0, 0.0, 0.0, 0.0, lead * high_pulls, high_pulls)
    below.bet(0, 0.0, 0.0, 0.0, 1.0 * low_pulls, low_pulls)
    from scipy.optimize import minimize_scalar

    def joint(level):
        return above.evidence(0, level)[0] + below.evidence(0, 0.9 - level)[0]

    least = minimize_scalar(joint, bounds=(-9, 9), options={"xatol": 1e-9}).fun
    assert not refutes(above, 0, below, 0, 0.1, max(least, 0) + 0.01)
    assert least < 1 or refutes(above, 0, below, 0, 0.1, least - 0.01)


@pytest.mark.parametrize("noise", ["gaussian:1", "bounded:-3:5"])
def test_a_rounds_contrasts_cancel_theta(noise):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(9, 3)) * [1e-6, 1, 1e6]
    means = points @ [0.3e6, 0.3, 0.3e-6]
    problem = make(points, means, "linear", noise, 0.01, intercept=False, minimize=True)
    learner, scaled = registry.build("linear", problem).learner, problem.scale.inward(means)
    learner.begin(rng)
    for _ in range(40):
        arm, _ = learner.select(rng)
        learner.observe(arm, scaled[arm] + rng.uniform(-0.1, 0.1), 1)
    contrast, fit = learner.contrast, learner.fit

    def value():
        size = contrast.size
        return contrast.weights[:size] @ (scaled[contrast.arms[:size]] + fit.shift)

    contrast.by_model(fit, learner.design, 2, 7)
    assert value() == pytest.approx(scaled[2] - scaled[7], abs=1e-10)
    fit.excess[:] = rng.normal(size=9)
    contrast.of_misfit(fit, learner.design)
    assert value() == pytest.approx(0, abs=1e-8)


def test_linear_ends_when_the_means_zigzag_by_the_tolerance():
    means = [0.455, 0.545, 0.455, 0.545, 0.455, 0.455]
    problem = make(np.arange(6), means, "linear", "gaussian:0.5", 0.1, tolerance=0.05)
    (result,) = ab.simulate(problem, runs=100, max_pulls=10**5).results
    assert result.unfinished == 0
