"""Searching a space of factors, in simulation and with `find`."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import argbest as ab
from argbest.core.questions.share import TopShare
from argbest.inference.kernel import Sample, fit_kernel
from argbest.inference.process import Process
from argbest.learners.factors import stopping_rule
from argbest.learners.factors.acquisition import heavy_tail
from argbest.learners.factors.model import InputTransform, Model
from argbest.learners.factors.surrogate import prepare
from argbest.learners.factors.top_share import sample_size

LEVELS = {"base": list("abcde"), "ligand": list("pqrstu"), "temp": [20, 40, 60, 80, 100]}
OVEN = {"temp": "30:110", "time": "1:10", "tin": list("ABC")}
LZMA = Path(__file__).parents[2] / "examples" / "lzma.csv"


def reaction(arm):
    effects = 3 * "cabde".index(arm["base"]) + 4 * "rpsqtu".index(arm["ligand"])
    return 90 - effects - (arm["temp"] - 60) ** 2 / 100


def problem(levels=LEVELS, **options):
    space = levels if isinstance(levels, ab.Factors) else ab.Factors(levels)
    return ab.Problem(space, **{"eps": 1, "delta": 0.1, "noise": "none"} | options)


def with_truths(values, levels=LEVELS, **options):
    space = ab.Factors(levels)
    means = [values(arm) for arm in space.arms] if callable(values) else values
    return problem(space.having(truths=ab.Table([means], arms=space.arms)), **options)


def test_a_process_built_step_by_step_has_the_textbook_posterior():
    space, rng = ab.Factors(LEVELS), np.random.default_rng(0)
    transform = InputTransform(space, 1, blocks=3)
    pool = transform(space.points)
    tried, values, noise = pool[rng.permutation(150)[:20]], rng.normal(size=20), 0.3
    tried[:, -2:] = rng.integers(3, size=(20, 2))
    sample = Sample(tried, values, np.ones(20, dtype=int), 0.0, 0)
    kernel = fit_kernel(transform.geometry, sample, noise).kernel
    process = Process(kernel, pool, tried[:5], np.full(5, noise))
    for point in tried[5:]:
        process.add(point, noise)
    across = kernel.between(tried, pool)
    solved = np.linalg.solve(kernel.between(tried, tried) + noise * np.eye(20), across)
    posterior = kernel.between(pool, pool) - across.T @ solved
    assert process.means(process.standardised_residuals(values)) == pytest.approx(
        values @ solved, abs=1e-5
    )
    assert process.variances == pytest.approx(np.diag(posterior), abs=1e-5)
    assert process.covariances(7) == pytest.approx(posterior[7], abs=1e-5)


def test_a_belief_does_not_depend_on_what_was_asked_before():
    space, arms = ab.Factors(LEVELS), np.random.default_rng(1).permutation(150)[:33]
    values = np.array([reaction(space.arms[arm]) for arm in arms])
    pool = InputTransform(space, 1)(space.points)
    used, fresh = (Model(InputTransform(space, 1), 0.5, 1.0, reshapes=True) for _ in range(2))
    for count in range(1, 34):
        stepped = used.posterior(pool, pool[arms[:count]], values[:count])
    assert np.array_equal(stepped.means, fresh.posterior(pool, pool[arms], values).means)


def test_the_heavy_tail_is_students():
    z = np.linspace(-8, 30, 50)
    assert heavy_tail(z) == pytest.approx(stats.t.sf(z, 4), rel=1e-6)


@pytest.mark.parametrize("batch", [1, 8])
def test_the_shipped_space_is_searched_in_a_fraction_of_its_arms(batch):
    space = ab.read_table(LZMA, factors="lc,lp,pb,finder,nice,mode", value="bytes")
    eps = 0.01 * space.truths.means.min()
    found = problem(space, eps=eps, minimize=True, batch=batch)
    run = ab.simulate(found, runs=16).results[0]
    assert (run.guarantee, run.unfinished) == ("modelled", 0)
    assert run.error_interval[0] <= found.delta
    assert run.mean_first_good < run.mean_pulls < 792 / 6


@pytest.mark.parametrize("noise", ["gaussian:0.5", "gaussian"])
def test_noise_of_known_or_unknown_size(noise):
    rng = np.random.default_rng(0)
    found = ab.find(problem(noise=noise), lambda arm: reaction(arm) + rng.normal(0, 0.5), seed=0)
    assert (found.state, found.guarantee, reaction(found.arm)) == ("certified", "modelled", 90)
    assert found.pulls < 100


def test_ranges_are_searched_and_so_is_a_space_too_large_to_list_or_vouch_for():
    levels = {"x": "0:1", "rate": "0.001:1:log", "kind": ["a", "b"]}

    def loss(arm):
        return (arm["x"] - 0.3) ** 2 + (math.log10(arm["rate"]) + 2) ** 2 + (arm["kind"] == "a")

    found = ab.find(problem(levels, eps=0.01, minimize=True), loss, seed=1, max_pulls=50)
    assert loss(found.arm) < 0.01
    assert ab.plan(problem(levels)).guarantee == "modelled"
    huge = problem({f"f{n}": range(4) for n in range(20)})
    found = ab.find(huge, lambda arm: sum(arm.values()), seed=1, max_pulls=70)
    assert huge.factors.size > 1e12
    assert sum(found.arm.values()) >= 54
    assert "at most" in ab.plan(huge).warnings[0]


def bake(arm):
    """Its best is 80, on a ridge along which heat stands in for time."""
    heat, time = (arm["temp"] - 70) / 40, (arm["time"] - 6) / 5
    return 80 * math.exp(-2 * (heat + time / 2) ** 2 - time**2 / 2) - 6 * "BAC".index(arm["tin"])


def campaign(seed, rounds, size=8, **options):
    """Return the learner after some rounds with a noise of 2, and each round's arms."""
    asked = problem(OVEN, **{"eps": 3, "noise": "gaussian"} | options)
    learner, rng, plates = prepare(asked, threshold=0).learner, np.random.default_rng(seed), []
    learner.begin(rng)
    for _ in range(rounds):
        plates.append(plate := [])
        for _ in range(size):
            plate.append(learner.select(rng)[0])
            learner.reserve(plate[-1], 1)
        for arm in plate:
            learner.observe(arm, asked.scale.inward(bake(learner.arms[arm]) + rng.normal(0, 2)), 1)
    return learner, [[learner.arms[arm] for arm in plate] for plate in plates]


def test_six_noisy_rounds_of_eight_spread_out_at_round_numbers_and_find_a_good_arm():
    good, settings, sds = 0, [], []
    for seed in range(6):
        learner, plates = campaign(seed, 6)
        good += bake(learner.arms[learner.leader()]) >= 77
        sds.append(3 * learner.evidence().noise)
        for plate in plates[1:]:
            for one, other in itertools.combinations(plate, 2):
                apart = abs(one["temp"] - other["temp"]) / 80, abs(one["time"] - other["time"]) / 9
                assert one["tin"] != other["tin"] or max(apart) > 0.05
        settings += [arm["temp"] for plate in plates for arm in plate]
        assert np.histogram([arm["temp"] for arm in plates[0]], 4, (30, 110))[0].min() >= 1
    assert good >= 5
    assert np.mean(np.mod(settings, 2) == 0) > 0.95
    assert 1.3 < np.median(sds) < 3


def test_only_the_last_round_of_a_budget_prefers_a_likely_improvement_to_a_large_one():
    def chance(learner, budget):
        learner.budget, view = budget, learner.view()
        arm = learner.select(np.random.default_rng(0))[0]
        place = (view.pool == learner.roster.points[arm]).all(axis=1).argmax()
        return view.outlook.chances(0.75 * learner.eps)[place]

    learners = [campaign(seed, 2)[0] for seed in range(4)]
    blind, early, last = ([chance(each, most) for each in learners] for most in (None, 32, 24))
    assert early == blind
    assert sum(last) > sum(blind)


def test_ties_with_the_leader_lower_the_risk_but_only_as_far_as_the_model_has_searched():
    def risk(ties, chosen):
        found = stopping_rule.Evidence(3, 0.1, chosen, 0.1, ties=ties, factors=4, arms=1000)
        return stopping_rule.risk(found, problem())

    assert risk((5, 30), chosen=40) < risk((0, 3), chosen=40) < risk((5, 30), chosen=0)


def test_exact_trials_go_finer_than_round_numbers_where_eps_needs_it():
    asked = problem({"x": "0:100"}, eps=0.2)
    found = ab.find(asked, lambda arm: -abs(arm["x"] - 41), seed=0, max_pulls=40)
    assert abs(found.arm["x"] - 41) <= 0.2


def test_the_chance_grows_with_the_trials_and_with_eps_and_agrees_with_within():
    assert campaign(0, 1, size=4)[0].chance() is None
    early, late = campaign(0, 2)[0], campaign(0, 6)[0]
    assert 0 < early.chance() < late.chance() < late.chance(3 * late.eps) < 1
    early.threshold = late.threshold = 0.02
    assert late.chance(0.999 * late.within()) < 0.98 <= late.chance(late.within())
    assert late.within() < early.within()
    late.threshold = (1 - late.chance()) / 2
    assert 0 < late.trials_to_go() < 200
    late.threshold *= 4
    assert late.trials_to_go() == 0


def test_the_stated_chance_comes_true_on_a_surface_that_it_was_not_fitted_to():
    learners = [campaign(seed, 3, eps=2)[0] for seed in range(30)]
    stated = np.mean([learner.chance() for learner in learners])
    good = sum(bake(learner.arms[learner.leader()]) >= 78 for learner in learners)
    assert stated > 0.3
    assert stats.binom.cdf(good, 30, stated) > 0.005


def test_a_round_among_few_noisy_arms_shares_its_trials():
    asked = problem({"n": [1, 2, 3, 4]}, noise="gaussian", batch=12, eps=0.1)
    rng = np.random.default_rng(0)
    found = ab.find(asked, lambda arm: rng.normal(arm["n"] / 10), seed=0, max_pulls=36)
    assert len({arm["n"] for arm, _ in found.history[12:24]}) > 1


def test_other_questions_on_ranges_get_no_label():
    plan = ab.plan(problem(OVEN, top=3))
    assert plan.guarantee == "none"
    assert "only in plain searches" in plan.warnings[0]


def test_combinations_that_are_ruled_out_are_never_pulled():
    space = ab.Factors(LEVELS, exclude=[{"base": "c", "temp": "50:70"}])
    found = ab.find(problem(space), reaction, seed=0)
    assert not any(arm["base"] == "c" and arm["temp"] == 60 for arm, _ in found.history)
    assert reaction(found.arm) == 87


def test_a_past_campaign_shortens_the_search_and_a_misleading_one_does_not_spoil_it():
    arms, rng = ab.Factors(LEVELS).arms, np.random.default_rng(0)

    def space(sign):
        past = {"old": [(arm, sign * reaction(arm) / 2 + rng.normal()) for arm in arms[::2]]}
        return ab.Factors(LEVELS, past=past if sign else None)

    def pulls(sign):
        runs = [ab.find(problem(space(sign)), reaction, seed=seed) for seed in range(4)]
        assert all(reaction(run.arm) == 90 for run in runs)
        return np.mean([[reward for _, reward in run.history].index(90) for run in runs])

    assert pulls(1) < pulls(0) / 2
    pulls(-1)


def test_costs_steer_the_search_to_cheap_arms():
    costs = [20 if arm["ligand"] in "qtu" else 1 for arm in ab.Factors(LEVELS).arms]
    learners = ["surrogate", "surrogate,costs=ignore"]
    saving, blind = ab.simulate(with_truths(reaction, cost=costs), runs=6, learner=learners).results
    assert saving.mean_cost < 0.8 * blind.mean_cost
    assert saving.error_rate == 0


@pytest.mark.parametrize("question", [{"top": 3}, {"above": 85}, {"control": "a / r / 60"}])
def test_the_model_answers_the_other_questions(question):
    run = ab.simulate(with_truths(reaction, delta=0.2, **question), runs=4).results[0]
    assert (run.learner, run.error_rate, run.unfinished) == ("surrogate", 0, 0)


def test_a_limit_on_another_outcome():
    def pull(arm):
        return {"reward": reaction(arm), "purity": 110 - arm["temp"] / 3}

    assert str(ab.find(problem(limit="purity>=95"), pull, seed=0).arm) == "c / r / 40"
    found = ab.find(problem(limit="purity>=150"), pull, seed=0)
    assert (found.state, found.answer) == ("certified", [])
    assert "Stop: no option meets" in str(found)


def test_odd_spaces_and_results():
    assert (
        ab.find(problem({"only": ["x"], "n": [1, 2]}), lambda arm: arm["n"], seed=0).arm["n"] == 2
    )
    assert ab.find(problem({"only": ["x"]}), lambda arm: 1, seed=0).pulls == 2
    flat = ab.find(problem(), lambda arm: 7, seed=0)
    assert flat.pulls == 150 or "Every result is the same" in flat.statement
    turns = itertools.count()
    wild = ab.find(problem(), lambda arm: 1e6 if next(turns) == 4 else reaction(arm), seed=0)
    assert wild.guarantee == "none"
    assert "typo" in wild.statement


def test_the_label_falls_when_the_model_keeps_being_surprised():
    values = np.arange(40.0)
    assert not stopping_rule.diagnostics(values, np.random.default_rng(0).normal(size=40), 1)
    assert "far better" in stopping_rule.diagnostics(values, np.r_[np.zeros(37), 4, 5, 4], 1)[0]


def test_a_delta_that_so_few_spaces_cannot_support_gets_no_label():
    plan = ab.plan(problem(delta=0.001))
    assert plan.guarantee == "none"
    assert "cannot support a `delta=`" in plan.warnings[0]
    assert stopping_rule.threshold_for(problem(delta=0.001)) < stopping_rule.threshold_for(
        problem()
    )


@pytest.mark.parametrize(("arms", "share"), [(100, 0.05), (37, 0.1), (5000, 0.01), (10, 0.01)])
def test_the_sample_is_the_least_that_holds_the_best_share(arms, share):
    question = TopShare(ab.exact.to_fraction(share, ""))
    drawn = sample_size(question, arms, 0.1)
    misses = stats.hypergeom.pmf(0, arms, question.size(arms), [drawn, drawn - 1])
    assert misses[0] <= 0.1 + 1e-12 < misses[1] + 2e-12


@pytest.mark.parametrize(
    ("noise", "assume", "runs"),
    [("none", "nothing", 1500), ("gaussian:0.2", "nothing", 100), ("none", "factors", 60)],
)
def test_top_share_errs_within_delta_when_the_best_are_needles(noise, assume, runs):
    values = np.zeros(150)
    values[np.random.default_rng(0).permutation(150)[:15]] = 1.01
    run = ab.simulate(
        with_truths(values, top_share=0.1, noise=noise, assume=assume), runs=runs
    ).results[0]
    assert run.guarantee == "proven"
    assert run.unfinished == 0
    assert run.error_interval[0] <= 0.1


def test_top_share_with_no_list_and_noise():
    rng = np.random.default_rng(0)
    found = problem({"x": "0:1"}, eps=0.05, top_share=0.1, noise="gaussian:0.01")
    verdict = ab.find(found, lambda arm: arm["x"] + rng.normal(0, 0.01), seed=0)
    assert verdict.guarantee == "proven"
    assert verdict.arm["x"] > 0.94


def test_a_modelled_verdict_under_an_unknown_noise_gives_no_advice_that_would_cost_its_guarantee():
    rng, space = np.random.default_rng(0), ab.Factors({"x": range(8), "y": range(8)})
    posed = ab.Problem(space, noise="unknown", eps=3, delta=0.2, batch=4)
    found = ab.find(posed, lambda arm: rng.normal(arm["x"] + arm["y"], 0.3), seed=0)
    assert found.guarantee == "modelled"
    assert "bounded noise" not in found.statement
