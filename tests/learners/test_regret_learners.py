import math

import numpy as np
import pytest
from commands import refusal, run_json
from hypothesis import given
from hypothesis import strategies as st
from rates import assert_within_delta

import argbest as ab
from argbest.learners import registry
from argbest.papers.claims.experiments import near_ties, trial
from argbest.papers.learners.regret.reductions import from_regret, horizon_for, no_regret
from argbest.papers.learners.regret.tuning import Tuner
from argbest.papers.learners.regret.ucb1 import regret_bound
from argbest.testing import check_learner


class Even:
    """A user's learner that reads eps and delta from its problem."""

    def __init__(self, problem):
        self.sums, self.told, self.asked = np.zeros(len(problem.arms)), 0, 0
        self.each = math.ceil(math.log(len(self.sums) / problem.delta) / problem.eps**2)

    def select(self, rng):
        return self.asked // self.each % len(self.sums), self.each - self.asked % self.each

    def reserve(self, arm, count):
        self.asked += count

    def observe(self, arm, total, count):
        self.sums[arm] += total
        self.told += count

    def verdict(self):
        return int(self.sums.argmax()) if self.told >= self.each * len(self.sums) else None


def test_ucb1_is_the_textbook_rule():
    rng, means = np.random.default_rng(0), [0.2, 0.5, 0.45]
    learner = registry.build("ucb1", ab.Problem(["a", "b", "c"], eps=0, noise="bernoulli")).learner
    learner.begin(rng)
    sums, pulls = np.zeros(3), np.zeros(3)
    for t in range(500):
        arm, count = learner.select(rng)
        assert arm == (t if t < 3 else np.argmax(sums / pulls + np.sqrt(2 * math.log(t) / pulls)))
        reward = rng.random() * 2 * means[arm]
        learner.reserve(arm, count)
        learner.observe(arm, reward, count)
        sums[arm] += reward
        pulls[arm] += 1


@pytest.mark.parametrize("learner", ["ucb1", "thompson"])
@pytest.mark.parametrize(
    "options",
    [{"noise": "bernoulli"}, {"noise": "gaussian:0.3", "minimize": True, "batch": 4}],
)
def test_baselines_settle_on_the_best_arm(learner, options):
    problem = ab.Problem([[0.2, 0.8, 0.5]], eps=0, **options)
    summary = trial(problem, learner, 4, 0, horizon=1600)
    first, last = summary.regret_curve[3]["regret"], summary.mean_regret
    assert (summary.error_rate, summary.mean_pulls) == (0, 1600)
    assert last < 3 * first  # Four times the pulls.
    assert last < min(120, regret_bound(3, 0.5, 1, 1600))


def test_regret_is_within_the_tuned_bound_and_falls_per_pull():
    problem, shares = ab.Problem(near_ties(3), eps=0, noise="bernoulli"), []
    for horizon in (10**5, 10**8, 10**11):
        bound = Tuner(problem, "algorithm-1").tune(horizon).regret
        learner = no_regret("algorithm-1", horizon=horizon)
        assert trial(problem, learner, 30, 0, horizon=horizon).mean_regret <= bound
        shares.append(bound / horizon)
    assert shares[2] < shares[1] / 5 < shares[0] / 25


@pytest.mark.parametrize("horizon", [None, 10**7])
@pytest.mark.parametrize("minimize", [False, True])
def test_a_users_learner_is_made_no_regret(horizon, minimize):
    problem = ab.Problem([[3, 5, 4]], eps=0, noise="gaussian:0.5", minimize=minimize)
    result = ab.simulate(problem, learner=no_regret(Even, horizon=horizon), runs=3, horizon=10**7)
    assert result.results[0].mean_regret < 0.1 * 10**7
    assert result.results[0].learner.startswith("Even (")


def test_anytime_keeps_the_protocol_on_an_implicit_class():
    problem = ab.Problem(ab.gallery.sphere(d=2, low=0), eps=0, noise="bernoulli")
    check_learner("anytime", problem, stops=False)
    summary = trial(problem.replace(batch=5), "anytime", 5, 0, horizon=10**7)
    assert summary.mean_pulls == 10**7
    assert summary.mean_regret < 0.1 * 10**7


def test_the_command_passes_its_horizon_on():
    arguments = [
        "simulate",
        "gallery:f1",
        "--noise",
        "bernoulli",
        "--runs",
        "5",
        "--horizon",
        "100000",
    ]
    (result,) = run_json(*arguments)["results"]
    assert (result["learner"], result["mean_pulls"]) == ("known-horizon", 100_000)
    assert "horizon" in refusal(*arguments[:-2], "--eps", "0.1", "--learner", "anytime")


@given(st.floats(0.1, 100), st.floats(1e-4, 0.9))
def test_the_converse_takes_the_least_horizon(scale, share):
    horizon = horizon_for(lambda t: scale * math.sqrt(t), share)
    assert horizon == pytest.approx(max(2, (scale / share) ** 2), abs=1.01)


class Late:
    """Plays the bad arm in its first 40 rounds, so its regret is exactly min(T, 40)."""

    def __init__(self, problem):
        self.asked = 0

    def select(self, rng):
        return (1, 40 - self.asked) if self.asked < 40 else (0, 1000)

    def reserve(self, arm, count):
        self.asked += count

    def observe(self, arm, total, count):
        pass

    def verdict(self):
        return None


def test_the_converse_is_tight_where_markovs_inequality_is():
    problem = ab.Problem([[1, 0]], eps=0.999, delta=0.2, noise="none")
    summary = trial(problem, from_regret(Late, regret=lambda t: min(t, 40)), 3000, 0)
    assert_within_delta(summary, 0.2)
    assert summary.error_rate > 0.16


def test_refusals():
    problem = ab.Problem(near_ties(2), eps=0.1, noise="bernoulli")
    with pytest.raises(ab.InputError, match="more slowly"):
        ab.simulate(problem, learner=from_regret("ucb1", regret=lambda t: t))
    with pytest.raises(ab.InputError, match="range of the means"):
        registry.build("anytime", ab.Problem(["a", "b"], eps=0, noise="gaussian:1"))
    with pytest.raises(ab.InputError, match="needs a horizon"):
        registry.build("known-horizon", problem)
