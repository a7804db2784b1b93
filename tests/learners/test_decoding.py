from fractions import Fraction

import pytest
from rates import assert_within_delta

from argbest import Gaussian, Problem, find, gallery
from argbest.errors import InputError
from argbest.learners import registry
from argbest.papers.learners.decoding.two_stage import cheapest_schedule
from argbest.sat import Arm, Formula, NoisySatClass
from argbest.testing import check_learner
from argbest.workflows.simulate import run_learner


def simulated(learner, problem, runs):
    prepared = registry.build(learner, problem)
    summary = run_learner(prepared, problem, runs, progress=False, seed=0, compile=False)
    assert summary.pull_quantiles["max"] <= prepared.budget
    return summary


@pytest.mark.parametrize(
    ("learner", "source", "noise"),
    [
        ("two-query", gallery.sat(variables=6), "none"),
        ("one-query", gallery.harmonic(), "none"),
        ("bit-reader", gallery.noisy_sat(variables=2), "gaussian:0.1"),
        ("bit-reader", gallery.noisy_sat(variables=2), "bernoulli"),
        ("bit-reader", gallery.noisy_sat(variables=2), "none"),
    ],
)
def test_learners_on_implicit_classes_keep_the_contract(learner, source, noise):
    check_learner(learner, Problem(source, eps=0, noise=noise), runs=20)


@pytest.mark.parametrize(
    ("k", "noise", "candidates"),
    [
        (8, "gaussian:0.01", 1),
        (32, "gaussian:0.05", 9),
        (4, "gaussian:1", 4),
        (4, "bernoulli", 4),
        (4, "variance:1", 4),
        (1, "gaussian:1", 1),
        (4, "none", 1),
    ],
)
def test_two_stage_errs_within_delta_in_each_phase(k, noise, candidates):
    problem = Problem(gallery.informative(k=k), eps=0, delta=0.25, noise=noise)
    assert cheapest_schedule(k, problem.noise, 0.25).candidates == candidates
    assert_within_delta(simulated("two-stage", problem, 2000), 0.25)


def test_two_stage_finds_the_known_schedule():
    assert cheapest_schedule(1000, Gaussian(0.1), 0.25) == (78, 139, 1)


@pytest.mark.parametrize(
    ("k", "noise"), [(2, "gaussian:1"), (8, "gaussian:2"), (5, "bernoulli"), (3, "bounded:-1:3")]
)
def test_the_lock_decoder_errs_within_delta(k, noise):
    problem = Problem(gallery.lock(k=k), eps=0, delta=0.25, noise=noise)
    summary = simulated("lock-decoder", problem, 3000)
    assert_within_delta(summary, 0.25)
    if noise.startswith("gaussian"):  # There its threshold is exact, so it wastes nothing.
        assert summary.error_rate > 0.2


def test_the_bit_reader_errs_within_delta_on_the_longest_formula():
    source = NoisySatClass(Formula([[1, 2], [1, -2], [-1, 2], [2]]))
    summary = simulated("bit-reader", Problem(source, eps=0, delta=0.2, noise="gaussian:1"), 600)
    assert_within_delta(summary, 0.2)
    assert summary.good_rate < 0.95


def test_the_bit_reader_finds_the_first_and_last_prize():
    source = NoisySatClass(2)
    for prize in (1, 4):
        member = source.member(Formula([], variables=2), prize)
        assert find(Problem(source, eps=0, noise="none"), member).arm == Arm("prize", prize)


@pytest.mark.parametrize(
    ("reward", "arm"),
    [
        (0.5, 1),
        (1 / 14, 7),
        (Fraction(1, 2 * 10**30), 10**30),
        (1 / (2 * 10**30), None),
        (0.3, None),
        (0, None),
    ],
)
def test_one_query_certifies_only_a_reward_that_names_one_member(reward, arm):
    verdict = find(Problem(gallery.harmonic(), eps=0, noise="none"), lambda _: reward)
    assert (verdict.arm, verdict.state) == (arm, "certified" if arm else "misfit")


@pytest.mark.parametrize(
    ("learner", "source", "options"),
    [
        ("two-stage", gallery.harmonic(k=4), {}),
        ("two-stage", gallery.informative(k=4), {"minimize": True}),
        ("lock-decoder", gallery.informative(k=2), {}),
        ("lock-decoder", gallery.lock(), {"tolerance": 0.01}),
        ("two-query", gallery.noisy_sat(), {}),
        ("bit-reader", gallery.sat(), {}),
        ("one-query", gallery.sat(), {}),
    ],
)
def test_each_learner_refuses_other_classes(learner, source, options):
    with pytest.raises(InputError, match="serves only"):
        registry.build(learner, Problem(source, eps=0.1, noise="none", **options))
