"""Paired trials: the race on blocks, and the world that replays a file's."""

import numpy as np
import pytest
from rates import assert_rate_at_most, assert_within_delta
from replays import BELL, coin, lines_table, replay

import argbest as ab
from argbest.core.table import Replicates
from argbest.engine.paired import replay_world
from argbest.learners import registry
from argbest.learners.protocol import RUNNING

SHUFFLED = np.random.default_rng(0).permutation(BELL)
HARD = {
    "opposed coins": ("bernoulli", 0.15, [1 - coin(0.576), coin(0.576)]),
    "a few blocks decide": ("bounded:0:1", 0.02, [np.full(1000, 0.03), coin(0.051)]),
    "opposed errors of known sd": ("gaussian:1", 0.4, [BELL, 0.401 - BELL, BELL]),
    "opposed errors of known variance": ("variance:1", 0.5, [BELL, 0.501 - BELL]),
    "large block effects": ("gaussian", 0.2, [50 * BELL, 50 * BELL + SHUFFLED + 0.201]),
}


@pytest.mark.parametrize("case", HARD)
def test_error_rate_is_within_delta(case):
    noise, eps, laws = HARD[case]
    result = replay(laws, paired=True, runs=1500, noise=noise, eps=eps, delta=0.1)
    assert result.guarantee == "proven"
    assert result.unfinished < 150
    assert_rate_at_most(round(result.error_rate * 1500), 1500, 0.1)


def test_bounded_guarantee_holds_for_a_few_blocks_that_are_not_put_back():
    laws = [np.arange(30) >= 20, np.arange(30) < 20]
    result = replay(laws, paired=True, runs=4000, noise="bernoulli", eps=0.33, delta=0.2)
    assert_rate_at_most(round(result.error_rate * 4000), 4000, 0.2)


@pytest.mark.parametrize("blocks", [30, 200])
def test_over_these_blocks_alone_it_always_certifies_and_errs_within_delta(blocks):
    laws = [np.arange(blocks) < 0.45 * blocks, np.arange(blocks) >= 0.45 * blocks]
    options = {"paired": True, "runs": 3000, "noise": "bernoulli", "eps": 0.05, "delta": 0.2}
    closed = replay(laws, learner="race,over=blocks", **options)
    assert_within_delta(closed, 0.2)
    assert closed.mean_pulls < replay(laws, **options).mean_pulls


def test_over_blocks_needs_blocks_and_bounds():
    with pytest.raises(ab.InputError, match="give `block=`"):
        registry.build("race,over=blocks", ab.Problem(range(2), noise="bernoulli", eps=0))


@pytest.mark.parametrize("batch", [1, 10])
def test_pairing_removes_the_blocks_own_variation(batch):
    rng = np.random.default_rng(1)
    laws = [3 * BELL + rng.permutation(BELL) / 2 + arm / 5 for arm in range(5)]
    options = {"runs": 100, "noise": "gaussian", "eps": 0.1, "batch": batch}
    paired = replay(laws, paired=True, **options)
    assert_within_delta(paired, 0.05)
    assert 10 * paired.mean_pulls < replay(laws, **options).mean_pulls


def test_every_arm_meets_the_blocks_in_one_order_until_they_run_out():
    met = {arm: [] for arm in "abc"}
    problem = ab.Problem(list(met), blocks=range(12), noise="bernoulli", eps=0.01)
    verdict = ab.find(problem, lambda arm, block: met[arm].append(block) or block % 2, seed=3)
    assert (verdict.state, verdict.guarantee, verdict.pulls) == ("exhausted", "none", 36)
    assert met["a"] == met["b"] == met["c"] != sorted(met["a"]) == list(range(12))


@pytest.mark.parametrize("seed", range(5))
def test_the_verdict_does_not_depend_on_the_order_of_the_pulls(seed):
    rng = np.random.default_rng(seed)
    scores = (rng.random((5, 150)) < 0.5 + 0.03 * np.arange(5)[:, None]).astype(float)
    problem = ab.Problem(range(5), blocks=range(150), noise="bernoulli", eps=0.15, delta=0.2)
    learner = registry.build("race", problem).learner

    def finish(choose):
        learner.begin(rng)
        met = [iter(row) for row in scores]
        while learner.verdict() == RUNNING:
            arm = choose()
            learner.reserve(arm, 1)
            learner.observe(arm, next(met[arm]), 1)
        return learner.verdict(), learner.standings.bettors.wealth.tolist()

    anyhow = iter(rng.permutation(np.repeat(np.arange(5), 150)))
    assert finish(lambda: learner.select(rng)[0]) == finish(lambda: next(anyhow))


def test_blocks_without_noise_are_refused():
    problem = ab.Problem(["a", "b"], blocks=range(5), noise="none", eps=0)
    with pytest.raises(ab.InputError, match="bounded:LO:HI"):
        ab.find(problem, lambda arm, block: 0.0)


@pytest.mark.parametrize(
    ("name", "guarantee"), [("track-and-stop", "none"), ("top-two", "none"), ("kl-lucb", "proven")]
)
def test_proofs_that_need_independent_trials_do_not_cover_blocks(name, guarantee):
    problem = ab.Problem(["a", "b"], blocks=range(5), noise="bernoulli", eps=0.1)
    assert registry.build(name, problem).guarantee == guarantee


def world_of(table, noise="gaussian"):
    problem = ab.Problem(table, assume="nothing", noise=noise, eps=0)
    return replay_world(problem, problem.scale)


def blocks_table(arm, block, value):
    lines = Replicates(np.zeros(len(arm), int), *map(np.array, (arm, value, block)))
    means = [np.bincount(arm, value) / np.bincount(arm)]
    return ab.Table(means, arms=["a", "b"], blocks=["x", "y"], replicates=lines)


def test_a_replay_gives_each_block_once_and_the_same_to_every_arm():
    world, _, _ = world_of(lines_table([np.arange(9), np.arange(9) + 100], paired=True))
    rng = np.random.default_rng(0)
    world.begin(rng, 0)
    first, second = ([world.draw(rng, 0, arm, 1, done) for done in range(9)] for arm in (0, 1))
    assert first != sorted(first) == list(range(9))
    assert second == [value + 100 for value in first]


def test_blocks_weigh_alike_however_many_lines_they_have():
    table = blocks_table([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 0, 1], [1.0, 1, 1, 0, 0.6, 0.6])
    assert world_of(table)[1].table.means.tolist() == [[0.5, 0.6]]


def test_lines_that_cannot_be_replayed_are_refused():
    with pytest.raises(ab.InputError, match="arm 'b' on block 'x'"):
        world_of(blocks_table([0, 0, 1], [0, 1, 1], [0.0, 1, 1]))
    with pytest.raises(ab.InputError, match="outside the bounds"):
        world_of(lines_table([[-0.5, 1], [0, 1]]), "bounded:0:1")
    with pytest.raises(ab.InputError, match="neither 0 nor 1"):
        world_of(lines_table([[0, 0.5, 1], [0, 1]]), "bernoulli")
    with pytest.raises(ab.InputError, match="only means"):
        world_of(ab.Table([[0, 1]]))
