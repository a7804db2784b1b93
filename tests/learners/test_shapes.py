"""The shaped learners, interpreted: compiling them is left to the contract test."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rates import assert_rate_at_most

import argbest as ab
from argbest.learners import registry
from argbest.learners.protocol import MISFIT, RUNNING
from argbest.learners.shaped._ledger import Ledger, refutes
from argbest.learners.shaped._tandem import Tandem
from argbest.simulation.jobs import make_job
from argbest.simulation.threads import run_job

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
    assert (out.verdicts != RUNNING).all()
    assert_rate_at_most(int(((out.verdicts < 0) | ~out.good).sum()), runs, problem.delta)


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
    assert_correct(problem, 40, "linear" if assume == "linear" else f"{problem.kind},few=0")


def test_with_few_arms_the_race_runs_alongside():
    problem = make(STEPS, SPIKE, "unimodal", "gaussian:0.61", 0.3, delta=0.1)
    assert isinstance(registry.build("unimodal", problem).learner, Tandem)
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


def test_one_very_noisy_arm_under_linear():
    sds, rng = np.array([0.05, 0.05, 0.05, 2.0]), np.random.default_rng(0)
    problem = make(STEPS, 0.301 * STEPS, "linear", "gaussian", 0.3, delta=0.1)
    learner, wrong = registry.build("linear", problem).learner, 0
    for _ in range(30):
        wrong += drive(learner, lambda arm: rng.normal(0.301 * arm, sds[arm]), rng) != 3
    assert_rate_at_most(wrong, 30, 0.1)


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
    assert out.verdicts[0] >= 0


@pytest.mark.parametrize("assume", ["linear", "unimodal", "lipschitz:1"])
def test_a_huge_common_level_costs_no_digits(assume):
    out = play(make(STEPS, 1e13 + STEPS, assume, "gaussian:0.5", 0.5, delta=1e-3), 3)
    assert (out.verdicts == 3).all()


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
    assert (play(problem, 3, law=law).verdicts == MISFIT).all()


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
        assert out.verdicts[0] >= 0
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
        ledger = Ledger.start(1, bounded=True, likely=0.1, share=0.9, idle=0.1)
        ledger.bet(0, slack, guess, variance, reward, 1)
        mean_wealth += weight * np.exp(ledger.evidence(0, chance - slack)[0])
    assert mean_wealth <= 1 + 1e-12


@given(st.integers(1, 300), st.integers(1, 300), st.floats(0.3, 2))
def test_refuting_agrees_with_a_search_over_levels(high_pulls, low_pulls, lead):
    above, below = (Ledger.start(1, bounded=False, likely=0.3, share=0.9, idle=0.1) for _ in "ab")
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
        size = contrast.size[0]
        return contrast.weights[:size] @ (scaled[contrast.arms[:size]] + fit.shift)

    contrast.by_model(fit, learner.round, 2, 7)
    assert value() == pytest.approx(scaled[2] - scaled[7], abs=1e-10)
    fit.excess[:] = rng.normal(size=9)
    contrast.of_misfit(fit, learner.round)
    assert value() == pytest.approx(0, abs=1e-8)
