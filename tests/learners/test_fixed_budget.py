import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rates import assert_rate_at_most, assert_within_delta
from scipy.stats import binom

import argbest as ab
from argbest.core.implicit import SampledClass
from argbest.learners import registry
from argbest.learners.fixed.shortlist import Shortlist
from argbest.learners.fixed.winnow import Winnow, plan_phases
from argbest.learners.protocol import RUNNING
from argbest.papers.claims.experiments import budget, near_ties, trial
from argbest.papers.learners.fixed.algorithm_2 import group_count

RNG = np.random.default_rng(0)


def test_budgets_follow_the_formulas():
    problem = ab.Problem(ab.gallery.tree(depth=3), eps=0.1, delta=0.05, noise="bernoulli")
    draws = math.ceil(8 * math.log(40))
    assert budget(problem, "algorithm-1") == draws * math.ceil(800 * math.log(80 * draws))
    assert budget(problem, "algorithm-1-lean") == 8 * math.ceil(400 * math.log(280))
    assert budget(problem.replace(noise="variance:1"), "algorithm-2") == draws * 19 * 12_800
    assert budget(problem, "descent") == 3 * math.ceil(18 * math.log(60))
    whole = problem.replace(source=ab.gallery.all_functions(k=8))
    bare = problem.replace(source=list("abcdefgh"))
    for learner in ("algorithm-1", "algorithm-2"):
        assert budget(whole, learner) == budget(bare, learner) == budget(problem, learner)


@given(st.floats(1e-30, 0.5))
def test_enough_groups_for_the_median(chance):
    groups = group_count(chance)
    assert groups % 2
    assert binom.sf(groups // 2, groups, 1 / 8) <= chance


@settings(max_examples=50, deadline=None)
@given(st.lists(st.lists(st.integers(-9, 9), min_size=5, max_size=5), min_size=2, max_size=4))
def test_the_answer_has_the_largest_median_despite_unasked_pulls(sums):
    learner = Shortlist(np.zeros(0), [2.0] * (len(sums) + 1), distinct=False, groups=5)
    learner.begin(RNG)
    for arm, groups in enumerate(sums):
        for total in groups:
            assert (learner.verdict(), learner.select(RNG)) == (RUNNING, (arm, 2))
            for pulled, reward in ((arm, total + 1), ((arm + 1) % len(sums), 99), (arm, -1)):
                learner.reserve(pulled, 1)
                learner.observe(pulled, reward, 1)
    assert learner.verdict() == np.argmax(np.median(sums, axis=1))


@pytest.mark.parametrize(
    ("learner", "options", "law"),
    [
        ("algorithm-1", {"noise": "bernoulli"}, None),
        ("algorithm-1-lean", {"noise": "gaussian:2", "assume": "nothing"}, None),
        ("algorithm-1-lean", {"noise": "bounded:-1:3", "minimize": True, "batch": 7}, None),
        ("algorithm-2", {"noise": "variance:4"}, "spikes,chance=1e-5"),
    ],
)
def test_errors_stay_within_delta_on_near_ties(learner, options, law):
    means = near_ties(4).means
    problem = ab.Problem(
        1 - means if "minimize" in options else means, eps=0.1, delta=0.1, **options
    )
    assert_within_delta(trial(problem, learner, 400, 0, law=law), 0.1)


def test_the_median_survives_a_spike_that_fools_the_mean():
    def search(learner):
        problem = ab.Problem(
            ab.Table([[1, 0], [0, 1]]), assume="table", eps=1 / 2, noise="gaussian:0.1"
        )
        spiked = []

        def pull(arm):
            if arm == 0 and not spiked:
                spiked.append(arm)
                return 1e6
            return arm

        return ab.find(problem, pull, learner=learner, seed=0).arm

    assert (search("algorithm-1"), search("algorithm-2")) == (0, 1)


@pytest.mark.parametrize(("noise", "law"), [("gaussian:1", None), ("variance:1", "student")])
def test_winnow_errs_within_delta_when_good_arms_are_rare(noise, law):
    def scenario(rng):
        best = int(rng.integers(4))
        return lambda arm: 0.101 * (arm == best), 0.101

    source = SampledClass(
        draw_arm=lambda rng: int(rng.integers(4)),
        coverage=lambda eps: 1 / 4,
        draw_scenario=scenario,
    )
    problem = ab.Problem(source, eps=0.1, delta=0.1, noise=noise)
    summary = trial(problem, "winnow", 60 if law else 400, 0, law=law)
    assert_within_delta(summary, 0.1)
    assert summary.pull_quantiles["max"] <= budget(problem, "winnow")


def test_winnows_phases_spend_at_most_half_of_delta():
    """Without the draws, whose misses would hide a width that is too narrow."""
    problem = ab.Problem(ab.gallery.f1(), eps=0.2, delta=0.02, noise="gaussian:1")
    learner, rng, errors = Winnow(6, plan_phases(problem, 6, 0.2)), np.random.default_rng(0), 0
    for _ in range(500):
        learner.begin(rng)
        while learner.verdict() == RUNNING:
            arm, count = learner.select(rng)
            learner.reserve(arm, count)
            learner.observe(arm, rng.normal(0.201 * count * (arm == 3), count**0.5), count)
        errors += learner.verdict() != 3
    assert_rate_at_most(errors, 500, 0.01)


@pytest.mark.parametrize("noise", ["bernoulli", "gaussian:0.7", "bounded:-1:2", "none"])
@pytest.mark.parametrize(("depth", "bucket"), [(0, 1), (0, 5), (3, 1), (2, 3)])
def test_descent_errs_within_delta(noise, depth, bucket):
    problem = ab.Problem(ab.gallery.tree(depth=depth, bucket=bucket), eps=0, noise=noise)
    summary = trial(problem, "descent", 240, 0)
    assert_within_delta(summary, 0 if noise == "none" else 0.05)
    assert summary.pull_quantiles["max"] == budget(problem, "descent")


@pytest.mark.parametrize(
    ("learner", "changes", "words"),
    [
        ("descent", {"source": near_ties(3)}, "only gallery:tree"),
        ("descent", {"minimize": True}, "only gallery:tree"),
        ("algorithm-1", {"noise": "variance:1"}, "does not serve the noise"),
        ("algorithm-2", {"eps": 0}, "above 0"),
        ("algorithm-2", {"eps": 1e-12}, "larger eps"),
        ("winnow", {"source": ab.gallery.f1(), "eps": 0}, "above 0"),
    ],
)
def test_refusals(learner, changes, words):
    problem = ab.Problem(ab.gallery.tree(depth=2), eps=0.1, noise="bernoulli")
    with pytest.raises(ab.InputError, match=words):
        registry.build(learner, problem.replace(**changes))
