"""The race on independent trials: its bets are fair, and its error rate holds on hard cases."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rates import assert_rate_at_most, assert_within_delta
from replays import BELL, coin, replay

import argbest as ab
from argbest.engine.state import state_bytes
from argbest.inference import bets
from argbest.inference.log_wealth import LogWealth
from argbest.learners import registry
from argbest.learners.protocol import RUNNING

rewards = st.lists(st.floats(0, 1), min_size=1, max_size=6).map(np.array)
stakes = st.floats(1e-3, 50)
SPIKES = np.r_[np.full(99, -1.0), 99] / math.sqrt(99)

HARD = {
    "gap just above eps": ("bernoulli", 0.1, [coin(0.399), coin(0.5)]),
    "many gaps just above eps": ("bernoulli", 0.2, [coin(0.299)] * 11 + [coin(0.5)]),
    "rare rewards": ("bernoulli", 0.02, [coin(0.004), coin(0.004), coin(0.025)]),
    "a rare jackpot beats a sure thing": ("bounded:0:1", 0.01, [[0.03], [0.03], coin(0.041)]),
    "a rare disaster": ("bounded:0:1", 0.01, [coin(0.959), [0.97]]),
    "known sd": ("gaussian:1", 0.3, [BELL, BELL + 0.301]),
    "one very noisy arm": ("gaussian", 1, [BELL / 10, BELL / 10, 4 * BELL + 1.01]),
    "one very noisy rival": ("gaussian", 1, [4 * BELL, BELL / 10 + 1.01]),
    "skewed tails": ("variance:1", 0.2, [-SPIKES, SPIKES + 0.201]),
}


@pytest.mark.parametrize("case", HARD)
def test_error_rate_is_within_delta(case):
    noise, eps, laws = HARD[case]
    result = replay(laws, runs=1500, noise=noise, eps=eps, delta=0.1)
    assert result.guarantee == "proven"
    assert_within_delta(result, 0.1)


@pytest.mark.parametrize("batch", [7, 64])
def test_error_rate_holds_in_batches(batch):
    laws = [coin(0.299), coin(0.299), coin(0.5)]
    result = replay(laws, runs=1500, noise="bernoulli", eps=0.2, delta=0.1, batch=batch)
    assert_within_delta(result, 0.1)


def test_a_hair_of_a_gap_uses_most_of_delta_and_no_more():
    """This is the tight case, so a threshold loosened by half would fail it."""
    options = {"noise": "gaussian:1", "eps": 0, "delta": 0.3, "max_pulls": 1500}
    result = replay([BELL, BELL + 1e-9], runs=2000, **options)
    assert_rate_at_most(round(result.error_rate * 2000), 2000, 0.3)
    assert result.error_rate > 0.1


@pytest.mark.parametrize("noise", ["bounded:-4:4", "gaussian:1", "gaussian", "variance:1"])
@pytest.mark.parametrize("law", [BELL, [0.0]], ids=["noisy", "constant"])
def test_exact_ties_end(noise, law):
    assert replay([law] * 6, runs=30, noise=noise, eps=0.4).unfinished == 0


def test_tied_runners_up_end_even_if_the_best_was_beaten():
    laws = [coin(0.4), coin(0.4), coin(0.6)]
    result = replay(laws, runs=3000, noise="bernoulli", eps=0, delta=0.4)
    assert_within_delta(result, 0.4)


@pytest.mark.parametrize(
    ("means", "most"), [((0.5, 0.45, 0.43, 0.4), 4200), ((0.3, 0.21, 0.2, 0.19, 0.18), 1500)]
)
def test_pulls_on_garivier_and_kaufmanns_coins(means, most):
    result = replay([coin(mean) for mean in means], runs=1200, noise="bernoulli", eps=0, delta=0.1)
    assert result.mean_pulls < most


def test_quiet_rewards_need_fewer_pulls():
    options = {"runs": 100, "noise": "bounded:0:1", "eps": 0.01}
    quiet = replay([0.5 + BELL / 100, 0.55 + BELL / 100], **options)
    assert 10 * quiet.mean_pulls < replay([coin(0.5), coin(0.55)], **options).mean_pulls


def test_little_noise_needs_one_pull_of_each_arm_and_four_repeats():
    laws = [arm + BELL / 100 for arm in range(7)]
    assert replay(laws, runs=20, noise="gaussian:0.01", eps=0.1).mean_pulls == 7 + 4


def test_minimising_in_other_units_finds_the_smallest():
    laws = [100 + 50 * coin(mean) for mean in (0.7, 0.2, 0.6)]
    assert_within_delta(replay(laws, runs=200, noise="bounded:100:150", eps=1, minimize=True), 0.05)


def test_ten_thousand_arms_take_few_pulls_each_and_linear_memory():
    means = np.random.default_rng(0).integers(0, 11, 10_000)
    laws = [np.arange(20) < mean for mean in np.r_[means[1:], 18]]
    result = replay(laws, runs=2, noise="bernoulli", eps=0.1)
    assert (result.good_rate, result.mean_pulls < 300_000) == (1, True)

    problem = ab.Problem(range(10_000), noise="bernoulli", eps=0.1)
    assert 0 < state_bytes(registry.build("race", problem).learner) < 200 * 10_000


def test_an_adversary_who_chooses_the_pulls_cannot_raise_the_error_rate():
    """It pulls the bad arm again after each win, and the best arm again after each loss."""
    problem = ab.Problem(["bad", "best"], noise="bernoulli", eps=0.3, delta=0.2)
    learner, rng, errors = registry.build("race", problem).learner, np.random.default_rng(0), 0
    for _ in range(400):
        learner.begin(rng)
        arm = 0
        while learner.verdict() == RUNNING:
            reward = float(rng.random() < (0.349, 0.65)[arm])
            learner.reserve(arm, 1)
            learner.observe(arm, reward, 1)
            arm = 0 if reward else 1
        errors += learner.verdict() == 0
    assert_rate_at_most(errors, 400, 0.2)


@pytest.mark.parametrize(
    ("arms", "noise", "eps", "pulls"),
    [("abc", "none", 0, 4), ("a", "gaussian", 0, 0), ("abc", "bernoulli", 1, 0)],
)
def test_easy_problems_take_the_fewest_pulls(arms, noise, eps, pulls):
    verdict = ab.find(ab.Problem(list(arms), noise=noise, eps=eps), lambda arm: float(arm == "a"))
    assert (verdict.arm, verdict.pulls, verdict.guarantee) == ("a", pulls, "proven")


@pytest.mark.parametrize("size", [1e-90, 1.0, 1e90])
def test_unknown_noise_is_raced_alike_at_any_scale(size):
    def pulls(unit):
        rng = np.random.default_rng(1)
        problem = ab.Problem(range(3), noise="gaussian", eps=0.2 * unit)
        verdict = ab.find(problem, lambda arm: unit * (arm + rng.normal()), seed=0)
        return verdict.arm, verdict.pulls

    assert pulls(size) == pulls(2.0)


@given(rewards, stakes, st.floats(1e-9, 1))
def test_a_bounded_bet_earns_no_more_than_the_mean(law, wish, centre):
    stake = bets.bearable(wish, centre)
    factors = [bets.bounded_payoff(stake, centre, 1, x, x * x) for x in law]
    assert np.mean(np.exp(np.array(factors) - stake * law.mean())) <= 1 + 1e-9


@given(rewards, stakes, st.floats(1e-9, 1))
def test_two_sums_never_overstate_the_bets_on_each_reward(seen, wish, centre):
    stake = bets.bearable(wish, centre / len(seen))
    singly = sum(bets.bounded_payoff(stake / len(seen), centre, 1, x, x * x) for x in seen)
    together = bets.bounded_payoff(stake, centre, len(seen), seen.sum(), seen @ seen)
    assert together <= singly + 1e-9


@given(rewards, stakes, st.floats(0, 1))
def test_unbounded_bets_are_fair_and_never_gain_from_a_worse_arm(law, stake, behind):
    errors = law - law.mean()
    heavy = [bets.heavy_payoff(stake, x - behind, errors.var()) for x in errors]
    mirrored = [bets.symmetric_payoff(stake, x - behind) for x in np.r_[law, -law]]
    normal = [bets.normal_payoff(stake, x - behind, 0.25) for x in errors]
    assert max(np.mean(np.exp(each)) for each in (heavy, mirrored, normal)) <= 1 + 1e-9


def test_credit_counts_only_for_the_arm_that_was_backed():
    ledger = LogWealth(8, 0.05)
    for backed in range(1, 8):
        ledger.record(0, backed, 0.125, float(backed))
    assert [ledger.evidence(0, answer) - 0.875 for answer in range(1, 8)] == [0, 0, 0, 4, 5, 6, 7]
    assert ledger.beaten(0, 7)
    assert not ledger.beaten(0, 1)


def test_a_tie_within_eps_is_settled_whichever_arm_leads():
    """The bet against the leader keeps its evidence for when the lead changes hands."""
    result = replay([coin(0.5), coin(0.5)], runs=600, noise="bernoulli", eps=0.05)
    assert result.mean_pulls < 1500  # It is 2,300 without that bet.


@pytest.mark.parametrize("noise", ["bernoulli", "gaussian:0.5", "gaussian", "variance:0.25"])
def test_a_gap_just_above_a_small_eps_is_a_tight_case_for_both_bets(noise):
    laws = [coin(0.449), coin(0.5)] if noise == "bernoulli" else [BELL / 2, BELL / 2 + 0.051]
    result = replay(laws, runs=2000, noise=noise, eps=0.05, delta=0.2)
    assert_within_delta(result, 0.2)
    assert result.error_rate > 0.05
