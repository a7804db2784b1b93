"""The race on randomised pairs, under loads that drift."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from rates import assert_rate_at_most

import argbest as ab
from argbest.core.trial import Observation
from argbest.inference.sign_test import wins_needed
from argbest.learners import registry
from argbest.learners.protocol import RUNNING

GATE = "pair-race,place=1"


def timings(arms, delta=0.05, eps="5%"):
    return ab.Problem(range(arms), median=True, eps=eps, minimize=True, delta=delta)


def wandering(rng, trials):
    """A load that moves over a factor of several, with noise and stalls."""
    stalls = 1 + (rng.random(trials) < 0.1)
    return np.exp(rng.normal(0, 0.02, trials).cumsum() * 2 + rng.normal(0, 0.02, trials)) * stalls


def alternating(rng, trials):
    """Whichever arm runs first in a pair is spared."""
    return 1.0 + np.arange(trials) % 2


def endings(name, factors, load, runs, trials=200, cutoff=np.inf, **options):
    rng, found = np.random.default_rng(0), Counter()
    race = registry.build(name, timings(len(factors), **options)).learner
    for _ in range(runs):
        race.begin(rng)
        for time in load(rng, trials).tolist():
            race.reserve(arm := race.select(rng)[0], 1)
            seconds = time * factors[arm]
            ending = "cut short" if seconds > cutoff else "told"
            race.observe(arm, Observation(-min(seconds, cutoff), status=ending), 1)
            if race.verdict() != RUNNING:
                break
        found[race.verdict()] += 1
    return found


@pytest.mark.parametrize("level", [0.3, 0.05, 1e-3, 1e-30, 0])
def test_a_fair_coin_reaches_the_boundary_with_nearly_its_level_and_no_more(level):
    paths, reached = [1], Fraction()
    for pairs in range(1, 700):
        paths = [a + b for a, b in zip([0, *paths], [*paths, 0], strict=True)]
        needed = wins_needed(pairs, level)
        paths, reached = paths[:needed], reached + Fraction(sum(paths[needed:]), 2**pairs)
    assert 0.9 * level <= reached <= level


def test_identical_commands_pass_and_a_regression_fails_under_drift():
    assert endings(GATE, [1, 1], wandering, 100)[1] >= 90
    assert endings(GATE, [1, 1.15], wandering, 100)[0] >= 90


@pytest.mark.parametrize("load", [wandering, alternating])
def test_a_version_just_past_eps_passes_within_delta(load):
    assert_rate_at_most(endings(GATE, [1, 1.0501], load, 300, 60, delta=0.1)[1], 300, 0.1)


def test_a_tied_version_fails_within_delta():
    assert_rate_at_most(endings(GATE, [1, 1], alternating, 300, 60, delta=0.1, eps=0)[0], 300, 0.1)


def test_of_several_arms_just_past_eps_one_is_named_within_delta():
    found = endings("pair-race", [1.0501, 1.0501, 1.0501, 1], wandering, 150, 120, delta=0.1)
    assert_rate_at_most(found[0] + found[1] + found[2], 150, 0.1)
    assert found[3] > 75


def test_trials_that_were_cut_short_never_count_for_their_arm():
    assert endings(GATE, [3, 9], alternating, 3, cutoff=2) == {RUNNING: 3}


@pytest.mark.parametrize("minimize", [True, False])
def test_the_ratios_agree_with_the_verdict_in_any_unit(tmp_path, minimize):
    found = []
    for unit in (1, 1024):
        problem = ab.Problem([*"abc"], median=True, eps="5%", minimize=minimize)
        study = ab.Study.create(tmp_path / f"{unit}.db", problem, learner="pair-race", seed=0)
        load = iter(wandering(np.random.default_rng(1), 1000))
        with study.transaction():
            while trial := study.ask():
                study.tell(trial, unit * next(load) * {"a": 1.3, "b": 1, "c": 2}[trial.arm])
        status = ab.Study.open(tmp_path / f"{unit}.db").status().to_dict()
        found.append([(arm["trials"], arm["ratio_interval"]) for arm in status["arms"]])
        assert (status["best"], status["guarantee"]) == ("b" if minimize else "c", "proven")
        for arm, size in zip(status["arms"], (1.3, 1, 2), strict=True):
            if arm["arm"] != status["best"]:
                low, high = map(float, arm["ratio_interval"])
                assert low <= size / (1 if minimize else 2) <= high
                assert low >= 1 / 1.05 if minimize else high <= 1 / 0.95
    assert found[0] == found[1]


def test_find_takes_it_and_says_what_was_proven():
    load = iter(wandering(np.random.default_rng(0), 1000))
    verdict = ab.find(timings(2), lambda arm: next(load), learner=GATE, seed=0)
    assert (verdict.arm, verdict.guarantee) == (1, "proven")
    assert "median of its pairs" in verdict.statement


def test_blocks_are_refused():
    with pytest.raises(ab.InputError, match="no blocks"):
        registry.build("pair-race", timings(2).replace(blocks=[1, 2]))
