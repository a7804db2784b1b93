"""A shortlist, a control and a threshold over a fixed table of scores."""

import numpy as np
import pytest
from rates import assert_within_delta

import argbest as ab
from argbest.engine.verdict import false_claim
from argbest.inference.intervals import estimate_table
from argbest.workflows.choose import prepare


def over(scores, **options):
    stated = {"eps": 0.05, "delta": 0.2, "noise": "bounded:0:1", "over": "blocks"}
    return ab.Problem(scores * 1.0, **stated | options)


def opposed(wins, blocks=100):
    """Arm 0 wins on the blocks that the others lose, so that predictions mislead."""
    scores = np.arange(blocks)[:, None] < wins
    scores[:, 0] = scores[::-1, 0].copy()
    return scores


def made_up(arms, blocks):
    rng = np.random.default_rng(0)
    odds = np.linspace(1.5, -1.5, arms) + rng.normal(0, 2, (blocks, 1))
    return (rng.logistic(size=odds.shape) < odds) * 1.0


def summary(problem, runs):
    return ab.simulate(problem, runs=runs, seed=0, threads=1).results[0]


@pytest.mark.parametrize(
    ("question", "wins"),
    [
        ({"top": 2}, [56, 56, 50, 50, 50, 50]),
        ({"top": 4}, [50, 56, 56, 56, 56]),
        ({"control": 1}, [56, 50, 50, 50]),
        ({"control": 0}, [50, 50, 50, 50]),
        ({"above": 0.5}, [56, 44, 56, 44]),
    ],
)
@pytest.mark.parametrize("options", [{}, {"batch": 9, "minimize": True}])
def test_errors_stay_within_delta_when_claims_are_false_by_a_hair(question, wins, options):
    scores = opposed(wins) ^ options.get("minimize", False)
    found = summary(over(scores, **question, **options), 150)
    assert (found.learner, found.guarantee, found.unfinished) == ("leaderboard", "proven", 0)
    assert_within_delta(found, 0.2)


@pytest.mark.parametrize("question", [{"top": 2}, {"control": 0}, {"above": 0.5}])
def test_the_bets_that_could_mislead_start_with_a_wealth_of_1(question):
    search = prepare(over(opposed([50] * 5), **question)).learner
    search.begin(np.random.default_rng(0))
    claims = search.unproven.arms()
    if "above" in question:
        assert np.exp(search.log_risks[claims]).sum() == pytest.approx(1)
        return
    risk, sharers = np.exp(search.log_risks[0]), 3 if "top" in question else 1
    assert 2 * np.exp(search.seed_money(0)) + np.exp(search.idle(0)) / sharers == pytest.approx(
        risk
    )
    assert risk == pytest.approx(1 / 6 if "top" in question else 1 / 2)


@pytest.mark.parametrize("question", [{"top": 1}, {"above": 0.5012}])
def test_the_threshold_is_within_reach_against_a_known_rival(question):
    scores = np.random.default_rng(0).permuted(np.arange(400)[:, None] < [201, 200], axis=0)
    found = summary(over(scores, eps=0, known={1: scores[:, 1]}, **question), 600)
    assert_within_delta(found, 0.2)
    assert found.error_rate > 0.02


@pytest.mark.parametrize("question", [{"top": 2}, {"control": 1}, {"above": 0.1}])
def test_exact_ties_end_with_a_right_answer(question):
    found = summary(over(np.full((30, 3), 0.1), eps=0, **question), 5)
    assert (found.unfinished, found.error_rate) == (0, 0)


@pytest.mark.parametrize(
    ("question", "minimize", "answer"),
    [
        ({"top": 2}, False, [0, 1]),
        ({"top": 2}, True, [1, 2]),
        ({"control": 1}, True, [2]),
        ({"control": 0}, False, [0]),
        ({"above": 16}, True, [0]),
        ({"above": 19.5}, False, []),
    ],
)
def test_find_answers_in_the_users_units(question, minimize, answer):
    scores = 10 + 10 * made_up(3, 60)
    problem = over(scores, eps=0.1, noise="bounded:10:20", minimize=minimize, **question)
    found = ab.find(problem, lambda arm, block: scores[block, arm], seed=0)
    assert (found.answer, found.guarantee) == (answer, "proven")
    assert "over these 60 blocks" in found.statement


def test_a_shortlist_of_one_costs_what_the_best_arm_does_and_of_three_under_half_the_cells():
    scores = made_up(20, 300)
    best, one, three = (summary(over(scores, top=top), 20).mean_pulls for top in (None, 1, 3))
    assert one < 1.15 * best
    assert three < scores.size / 2


def test_a_study_is_the_same_whenever_it_is_reopened(tmp_path):
    scores = made_up(4, 40)
    problem = ab.Problem(
        range(4), blocks=range(40), eps=0.1, noise="bernoulli", over="blocks", top=2
    )
    kept, _ = (ab.Study.create(tmp_path / name, problem, seed=0) for name in ("a.db", "b.db"))
    while trials := kept.ask_batch(20):
        with ab.Study(tmp_path / "b.db") as reopened:
            assert reopened.ask_batch(20) == trials
            for study in (kept, reopened):
                study.tell_batch([(each, scores[each.block, each.arm]) for each in trials])
    status = kept.status()
    assert (status.answer, status.guarantee) == ([0, 1], "proven")


def test_a_contest_that_runs_out_of_blocks_can_be_narrowed_to_them(tmp_path):
    scores = opposed([12, 11, 10], 20)
    problem = ab.Problem(range(3), blocks=range(20), eps=0.01, noise="bernoulli", top=2)
    study = ab.Study.create(tmp_path / "s.db", problem, seed=0)
    while trial := study.ask():
        study.tell(trial, 1.0 * scores[trial.block, trial.arm])
    assert study.status().state == "exhausted"
    study.amend(over="blocks")
    while trial := study.ask():
        study.tell(trial, 1.0 * scores[trial.block, trial.arm])
    assert (study.status().answer, study.status().guarantee) == ([0, 1], "proven")


@pytest.mark.parametrize(
    ("question", "answer", "words"),
    [
        ({"top": 2}, (0, 1), ""),
        ({"top": 2}, (0, 2), "1 leads 2 by at least 0.3"),
        ({"control": 1}, (2,), "1 leads 2 by at least 0.3"),
        ({"above": 0.3}, (0,), "1 averages at least 0.5"),
        ({"above": 0.3}, (0, 1, 2), "2 averages at most 0.2"),
    ],
)
def test_scores_in_hand_refute_a_false_claim(question, answer, words):
    scores = opposed([8, 5, 2], 10)
    problem, arms = over(scores, **question), np.tile(np.arange(3), 10)
    assert (
        false_claim(problem, answer, estimate_table(problem, arms, scores.ravel(), None)) == words
    )


def test_a_study_with_a_dropped_arm_is_not_narrowed_to_a_table_that_holds_it(tmp_path):
    problem = ab.Problem(range(3), blocks=range(20), eps=0.01, noise="bernoulli")
    study = ab.Study.create(tmp_path / "s.db", problem, seed=0)
    study.amend(drop_arm=0)
    with pytest.raises(ab.InputError, match="has dropped an option"):
        study.amend(over="blocks")


def test_a_tie_refutes_being_better_than_the_control_but_not_keeping_it():
    scores = opposed([5, 5], 10)
    problem = over(scores, control=0)
    sure = estimate_table(problem, np.tile(np.arange(2), 10), scores.ravel(), None)
    assert [false_claim(problem, (arm,), sure) for arm in (0, 1)] == ["", "1 is no better than 0"]


def under_way(path):
    problem = ab.Problem(range(3), blocks=range(20), eps=0.01, noise="bernoulli")
    study = ab.Study.create(path, problem, seed=0)
    study.tell_batch([(trial, trial.block % 2) for trial in study.ask_batch(12)])
    return study


def test_a_study_whose_added_arm_skipped_blocks_is_not_narrowed_to_them(tmp_path):
    study = under_way(tmp_path / "s.db")
    study.amend(add_arm=3)
    with pytest.raises(ab.InputError, match="added late has skipped some blocks"):
        study.amend(over="blocks")


@pytest.mark.parametrize(("eps", "learner"), [(0.01, "race,over=blocks"), (0.1, "leaderboard")])
def test_no_bet_is_placed_on_scores_that_were_seen_before_eps_was_chosen(tmp_path, eps, learner):
    study = under_way(tmp_path / "s.db")
    study.amend(eps=eps)
    study.amend(over="blocks")
    assert study.status().learner == learner


@pytest.mark.parametrize("change", [{"over": "blocks"}, {"assume": "nothing"}])
def test_trials_on_blocks_that_a_model_chose_are_not_raced_as_paired(tmp_path, change):
    space = ab.Factors({"a": [0, 1], "b": [0, 1]})
    problem = ab.Problem(space, blocks=range(5), eps=0.01, noise="bernoulli")
    study = ab.Study.create(tmp_path / "s.db", problem, seed=0)
    study.tell_batch([(trial, trial.block % 2) for trial in study.ask_batch(4)])
    with pytest.raises(ab.InputError, match="model chose each trial's block"):
        study.amend(**change)
    assert study.status().learner == "surrogate"
