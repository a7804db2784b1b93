"""The proven Pareto front: its errors on hard cases, its trials, and its short list."""

import itertools

import numpy as np
import pytest
from rates import assert_rate_at_most, assert_within_delta

import argbest as ab
from argbest.core.trial import Observation
from argbest.learners import registry

EPS, DELTA, JUST = 1.0, 0.2, 1.01
BEHIND = [[JUST, JUST], [0, 0], [0, 0]]


def problem_of(lines, aims=("max", "max"), block=None, eps=EPS, **options):
    """`lines` are by arm and objective, or by arm, block and objective."""
    lines = np.reshape(lines, (len(lines), -1, len(aims))).astype(float)
    objectives = [f"y{at}:{aim}:{eps}" for at, aim in enumerate(aims)]
    arms, blocks = np.indices(lines.shape[:2]).reshape(2, -1)
    columns = {f"y{at}": lines[..., at].ravel() for at in range(len(aims))}
    columns |= {"arm": arms, "block": blocks}
    table = ab.read_table(columns, arm="arm", block=block, objective=objectives)
    options = {"noise": "gaussian:1", "delta": DELTA, "assume": "nothing"} | options
    return ab.Problem(table, objective=objectives, **options)


def simulated(problem, runs=15, **options):
    return ab.simulate(problem, runs=runs, **options).results[0]


@pytest.mark.parametrize(
    ("means", "options"),
    [
        ([[0, 0]] * 3, {}),
        (BEHIND, {}),
        (BEHIND, {"noise": "gaussian"}),
        ([[JUST, -5], [0, 0]], {"noise": ["y0=variance:1", "y1=none"]}),
        ([[JUST * k, -JUST * k] for k in range(3)], {}),
        ([[2], [-2 - JUST], [2 + JUST]], {"aims": ["0"]}),
        ([[0, 3], [JUST, 3 + JUST], [-JUST, 3]], {"aims": ["min", "1"]}),
        ([[0, 0], [5, -1.01], [JUST, 0]], {"limit": "y1>=0+-1"}),
    ],
)
def test_the_front_is_wrong_within_delta_on_hard_cases(means, options):
    summary = simulated(problem_of(means, **options))
    assert summary.guarantee == "proven"
    assert_within_delta(summary, DELTA)


@pytest.mark.parametrize(("sign", "block"), [(1, None), (-1, None), (1, "block")])
def test_outcomes_may_be_correlated_and_trials_paired(sign, block):
    luck = np.random.default_rng(0).permuted(np.tile([0.6, -0.6], (3, 200)), axis=1)
    lines = np.array(BEHIND)[:, None] + luck[..., None] * [1, sign]
    problem = problem_of(lines, block=block, noise="bounded:-1:2")
    assert_within_delta(simulated(problem, runs=12, law="replay"), DELTA)


@pytest.mark.parametrize("means", [BEHIND, [[2], [-2 - JUST], [2 + JUST]]])
def test_a_wrong_answer_is_proven_within_delta_even_if_it_is_pressed_at_every_step(means):
    problem = problem_of(means, ["max", "max"] if len(means[0]) > 1 else ["0"])
    learner, wrong, proven = registry.build("contest", problem).learner, np.arange(3) == 1, 0
    rng, contest = np.random.default_rng(0), learner.inner
    for _ in range(20):
        learner.begin(rng)
        for _ in range(12):
            for arm, (reward, *others) in enumerate(rng.normal(means)):
                contest.ending = -1
                learner.observe(arm, Observation(reward, tuple(others)), 1)
            if all(map(contest.proves, contest.claims(wrong))):
                proven += 1
                break
    assert_rate_at_most(proven, 20, DELTA / 3)


def test_the_shares_of_delta_that_a_wrong_answer_could_use_add_up_to_one():
    means = [[3, 0], [0, 3], [0, 0], [-9, -9]]
    learner = registry.build("contest", problem_of(means)).learner
    learner.begin(np.random.default_rng(0))
    for arm, (reward, other) in enumerate(means):
        learner.observe(arm, Observation(reward, (other,)), 1)
    risks = {claim[:2]: claim.risk for claim in learner.inner.claims(np.arange(4) < 2)}
    assert risks[0, 1] == pytest.approx(1 / (4 * 2))  # For each arm and objective.
    assert min(risks.values()) == pytest.approx(1 / (4 * 3))  # For each pair of arms.


def test_arms_far_from_the_front_get_few_trials_and_duplicates_are_left_off():
    means = np.array([[4, 0], [4, 0], [0, 4], [0.05, 3.95]] + [[-6, -6]] * 4)
    problem, rng = problem_of(means, eps=0.5), np.random.default_rng(0)
    for seed in range(3):

        def pull(arm):
            return dict(zip(("y0", "y1"), rng.normal(means[int(arm)]), strict=True))

        verdict = ab.find(problem, pull, seed=seed)
        assert sorted(int(arm) // 2 for arm in verdict.answer) == [0, 1]
        assert sum(int(arm) >= 4 for arm, _ in verdict.history) < verdict.pulls / 10


def test_a_target_is_for_the_mean_however_widely_results_scatter():
    rng, sds = np.random.default_rng(0), {"wide": 4, "narrow": 0.1}
    problem = ab.Problem(list(sds), objective="size:10:1", noise="gaussian")
    verdict = ab.find(problem, lambda arm: rng.normal(10 + 2 * (arm == "narrow"), sds[arm]), seed=0)
    assert (verdict.answer, verdict.guarantee) == (["wide"], "proven")


@pytest.mark.parametrize("noise", ["gaussian:1", "gaussian"])
def test_find_goes_on_when_a_third_of_trials_lack_an_outcome(noise):
    means, rng = np.array([[2, 0], [0, 2], [-1, -1]]), np.random.default_rng(0)

    def pull(arm):
        found = dict(zip(("y0", "y1"), rng.normal(means[int(arm)]), strict=True))
        return found | ({rng.choice(["y0", "y1"]): None} if rng.random() < 1 / 3 else {})

    verdict = ab.find(problem_of(means, eps=0.4, noise=noise), pull, seed=0)
    assert (verdict.state, [*map(int, verdict.answer)]) == ("certified", [0, 1])


@pytest.mark.parametrize("noise", ["gaussian:1", "gaussian"])
@pytest.mark.parametrize(("works_for", "lacking"), [(0, None), (5, np.nan)])
def test_an_arm_that_stops_giving_an_outcome_ends_the_search_and_is_named(
    noise, works_for, lacking
):
    rng, turns = np.random.default_rng(0), itertools.count()

    def pull(arm):
        is_broken = int(arm) == 0 and next(turns) >= works_for
        return {"y0": rng.normal(), "y1": lacking if is_broken else rng.normal()}

    problem = problem_of([[0, 0], [0, 0]], eps=0.1, noise=noise)
    verdict = ab.find(problem, pull, max_pulls=500, seed=0)
    assert (verdict.state, verdict.pulls < 100) == ("exhausted", True)
    assert "no y1 for" in verdict.statement
    assert "The trials of 0 keep lacking" in verdict.statement


def test_failed_trials_leave_no_hole_in_an_outcome_of_unknown_sd():
    problem = problem_of([[0.5, 0]] * 2, eps=0.01, noise=["y0=bernoulli", "y1=gaussian"])
    learner, rng = registry.build("contest", problem).learner, np.random.default_rng(0)
    learner.begin(rng)
    for turn in range(60):
        failure = Observation(0.0, (np.nan,), status="failed")
        learner.observe(0, Observation(1.0, (rng.normal(),)) if turn % 2 else failure, 1)
    cells = learner.inner.cells
    assert (cells.gaps.sum(), cells.counts.sum(), cells.mean(0, 0)) == (0, 30, 0.5)


def test_exact_trials_cover_the_front_no_later_than_they_settle_it():
    summary = simulated(problem_of([[9, 0], [0, 9], [0, 0], [1.1, 1.1]], noise="none"), runs=2)
    assert (summary.mean_first_good, summary.mean_pulls, summary.error_rate) == (4, 4, 0)
    summary = simulated(problem_of([[9, 0], [0, 9], [0, 0], [1, 1]], noise="none"), runs=2)
    assert summary.mean_first_good == 2


def test_a_simulation_of_a_front_takes_few_runs_unless_asked():
    problem = problem_of([[1, 0], [0, 1]], noise="none")
    assert ab.simulate(problem).results[0].runs == ab.sweep(problem).rows[0]["runs"] == 100


def test_a_replay_refuses_an_outcome_that_is_called_exact_and_varies_by_block():
    problem = problem_of([[[0, 1], [1, 2]]] * 2, block="block", noise=["gaussian", "y1=none"])
    with pytest.raises(ab.InputError, match="differ in y1"):
        simulated(problem)


def scores_of(shares, blocks, spread=1):
    ease = spread * np.random.default_rng(0).normal(size=blocks)
    luck = ease + np.random.default_rng(1).normal(size=(len(shares), blocks))
    return luck.argsort(axis=1).argsort(axis=1) >= blocks * (1 - np.array(shares))[:, None]


def test_a_leaderboards_front_against_known_costs_is_wrong_within_delta(monkeypatch):
    monkeypatch.setattr("argbest.engine.jobs.is_jitable", lambda _: False)
    scores = scores_of([0.5, 0.5, 0.625, 0.5, 0.75, 0.1], 40)
    problem = ab.Problem(
        ab.Table(scores.T * 1.0),
        objective=["score:max:0.12", "cost:min:0.5"],
        cost=[1, 1.2, 2, 3, 4, 5],
        over="blocks",
        noise="bernoulli",
        delta=DELTA,
    )
    summary = simulated(problem, runs=6)
    assert (summary.learner, summary.mean_pulls < scores.size) == ("leaderboard", True)
    assert_within_delta(summary, DELTA)


def test_a_verdicts_front_allows_for_the_hard_blocks_that_the_search_favours():
    """Twelve arms score 0.8 in full, and about 0.7 on the blocks that they are asked."""
    scores = scores_of([0.8] * 12 + [0.9], 100, spread=5)
    problem = ab.Problem(
        range(13),
        blocks=range(100),
        objective=["score:max:0.02", "cost:min:0.5"],
        cost=[2] * 12 + [1],
        over="blocks",
        noise="bernoulli",
    )
    verdict = ab.find(problem, lambda arm, block: scores[arm, block], seed=0)
    shown = [point.outcomes["score"]["estimate"] for point in verdict.front._others]
    assert np.mean(shown) == pytest.approx(0.8, abs=0.05)


def test_two_measured_outcomes_over_fixed_blocks_are_wrong_within_delta():
    lines = np.stack([scores_of([0.5, 0.625, 0.1], 80), scores_of([0.625, 0.5, 0.1], 80)], axis=2)
    problem = problem_of(lines, block="block", eps=0.12, over="blocks", noise="bernoulli")
    summary = simulated(problem, runs=6)
    assert (summary.learner, summary.mean_pulls < 3 * 80) == ("contest", True)
    assert_within_delta(summary, DELTA)
