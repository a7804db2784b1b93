"""The learners that researchers compare against, on independent arms."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rates import assert_rate_at_most, assert_within_delta
from replays import BELL, coin, replay
from scipy.special import betaln, logsumexp, rel_entr, xlogy, zeta

import argbest as ab
from argbest.engine.jobs import make_job
from argbest.engine.threads import run_job
from argbest.learners import registry
from argbest.learners.independent.kl_lucb import upper_bound

SEQUENTIAL = ["track-and-stop", "top-two", "eb-tc-epsilon", "kl-lucb", "successive-elimination"]


def interpret(learner, means, runs, **options):
    problem = ab.Problem(ab.Table([means]), assume="nothing", **options)
    job = make_job(registry.build(learner, problem), problem, seed=0, compile=False)
    return run_job(job, runs)


def test_track_and_stop_takes_the_pulls_in_its_paper():
    laws = [coin(mean) for mean in (0.3, 0.21, 0.2, 0.19, 0.18)]
    learner = "track-and-stop,threshold=heuristic"
    result = replay(laws, runs=500, learner=learner, noise="bernoulli", eps=0, delta=0.1)
    assert result.guarantee == "none"
    assert result.mean_pulls == pytest.approx(1406, rel=0.1)


@pytest.mark.parametrize(
    ("noise", "eps", "laws"),
    [
        ("bernoulli", 0.2, [coin(0.299), coin(0.5)]),
        ("bounded:0:1", 0.05, [[0.03], coin(0.081)]),
        ("gaussian:1", 0.5, [BELL, BELL, BELL + 0.501]),
    ],
)
def test_the_proven_chernoff_stop_errs_within_delta(noise, eps, laws):
    result = replay(laws, runs=300, learner="track-and-stop", noise=noise, eps=eps, delta=0.3)
    assert result.guarantee == "proven"
    assert_within_delta(result, 0.3)


@pytest.mark.parametrize("learner", SEQUENTIAL[1:])
@pytest.mark.parametrize(("noise", "minimize"), [("bernoulli", False), ("gaussian:0.3", True)])
def test_error_rate_with_a_gap_just_above_eps(learner, noise, minimize):
    options = {"noise": noise, "eps": 0.6, "delta": 0.2, "minimize": minimize}
    out, _ = interpret(learner, [0.199, 0.8], 40, **options)
    assert out.certified.all()
    assert_rate_at_most(int((~out.good).sum()), 40, 0.2)


@pytest.mark.parametrize("learner", SEQUENTIAL)
@pytest.mark.parametrize("mean", [0, 0.5, 1])
def test_ties_end(learner, mean):
    out, _ = interpret(learner, [mean] * 3, 1, noise="bernoulli", eps=0.5)
    assert out.good.all()
    assert out.certified.all()


def test_successive_elimination_drops_an_arm_at_its_stated_radius():
    rounds = next(t for t in range(1, 99) if 2 * math.sqrt(math.log(8 * t * t / 0.05) / t) <= 1)
    out, _ = interpret("successive-elimination", [0, 1], 1, noise="bernoulli", eps=0)
    assert out.pulls.tolist() == [2 * rounds]


def test_kl_lucb_stops_when_its_bounds_part():
    def parted(stage):
        base = math.log(405.5 * 2 * stage**1.1 / 0.05)
        return math.exp(-(base + math.log(base)) / stage) > 0.5

    out, _ = interpret("kl-lucb", [0, 1], 1, noise="bernoulli", eps=0)
    assert out.pulls.tolist() == [2 * next(filter(parted, range(1, 99)))]


def test_top_two_gives_the_leader_its_share():
    _, pulls = interpret("top-two,share=0.8", [0, 0, 1], 10, noise="gaussian:1", eps=0)
    assert pulls[2] / pulls.sum() == pytest.approx(0.8, abs=0.05)


def test_eb_tc_epsilon_tracks_the_optimal_weights():
    """With four equal rivals the leader's best share is 1/3, which a fixed 1/2 would miss."""
    _, pulls = interpret("eb-tc-epsilon", [0.5, 0, 0, 0, 0], 3, noise="gaussian:1", eps=0.1)
    assert pulls[0] / pulls.sum() == pytest.approx(1 / 3, abs=0.04)


@pytest.mark.parametrize("noise", ["bernoulli", "gaussian:0.3"])
def test_kaufmann_and_koolens_stop_errs_within_delta(noise):
    learner = "top-two,threshold=kaufmann-koolen"
    out, _ = interpret(learner, [0.199, 0.8], 40, noise=noise, eps=0.6, delta=0.2)
    assert out.certified.all()
    assert_rate_at_most(int((~out.good).sum()), 40, 0.2)


@pytest.mark.parametrize("pulls", [1, 3, 50, 10**4, 10**9])
@pytest.mark.parametrize("delta", [0.3, 1e-3, 1e-12])
def test_a_mixture_reaches_1_over_delta_at_kaufmann_and_koolens_gaussian_threshold(pulls, delta):
    problem = ab.Problem(range(2), noise="gaussian:1", eps=0, delta=delta)
    rule = registry.build("top-two,threshold=kaufmann-koolen", problem).learner
    k, step = np.linspace(0.501, 0.999, 499)[:, None], np.arange(30)
    spread = pulls * k / (1 - k) * np.exp(-4 * k * step)
    weights = -2 * k * np.log(step + 1) - np.log(zeta(2 * k))
    each = rule.threshold(pulls, pulls) / 2
    mixtures = logsumexp(weights + each * spread / (1 + spread) - np.log1p(spread) / 2, axis=1)
    assert 2 * mixtures.max() >= -math.log(delta)


def test_sequential_halving_follows_its_schedule():
    out, pulls = interpret("sequential-halving,budget=90", [3, 0, 4, 1, 2], 1, noise="none", eps=0)
    assert out.answers[out.certified].tolist() == [2]
    assert pulls.tolist() == [6 + 10 + 15, 6, 6 + 10 + 15, 6, 6 + 10]


@pytest.mark.parametrize(
    ("learner", "mend"),
    [
        ("sequential-halving,budget=5", "at least 6"),
        ("sequential-halving", "give a budget"),
        ("top-two,share=1", "below 1"),
        ("track-and-stop,threshold=low", "heuristic"),
        ("kl-lucb,threshold=kaufmann-koolen", "heuristic"),
        ("eb-tc-epsilon", "slack above 0"),
    ],
)
def test_bad_options_are_refused(learner, mend):
    with pytest.raises(ab.InputError, match=mend):
        registry.build(learner, ab.Problem(range(3), noise="bernoulli", eps=0))


@given(st.floats(0, 1), st.floats(1e-9, 30))
def test_the_upper_bound_is_where_the_divergence_reaches_its_level(mean, level):
    def kl(other):
        return rel_entr(mean, other) + rel_entr(1 - mean, 1 - other)

    bound = upper_bound(True, mean, level)
    assert bound > 1 - 1e-9 or level * (1 - 1e-5) <= kl(bound) <= level * (1 + 1e-4)
    assert bound <= 1 - 1e-9 or kl(max(mean, 1 - 1e-8)) <= level


@given(st.integers(1, 10**6), st.floats(0, 1))
def test_the_mixture_behind_the_proven_threshold_covers_fractional_sums(pulls, mean):
    ones, zeros = pulls * mean, pulls * (1 - mean)
    mixture = betaln(ones + 0.5, zeros + 0.5) - math.log(math.pi)
    best = xlogy(ones, mean) + xlogy(zeros, 1 - mean)
    assert mixture >= best - math.log(2 * np.sqrt(pulls)) - 1e-9
