"""A study whose noise was wrong goes on from its results, and exact trials are checked."""

import numpy as np
import pytest
from commands import run_json
from rates import assert_rate_at_most
from study_cases import TRUTH, finish, log_of, noisy, of_class, pair

import argbest as ab
from argbest import InputError, Problem, Study
from argbest.studies.changes.restarting import restart
from argbest.studies.log import journal
from argbest.studies.storage import parts
from argbest.studies.study import journal_of

YIELDS = {"a": 50.0, "b": 60.0, "c": 40.0}
LEVELS = {"x": [0, 1, 2, 3], "y": [0, 1, 2]}


def exact(**changes):
    return Problem(list(YIELDS), **{"noise": "none", "eps": 3} | changes)


def true_yield(trial):
    return YIELDS[trial.arm]


def measured(trial):
    return YIELDS.get(trial.arm, 80.0) + np.random.default_rng(trial.id).normal(0, 2)


def reaction(trial):
    return 10 * trial.arm["x"] + 7 * trial.arm["y"] + np.random.default_rng(trial.id).normal(0, 0.5)


def withdrawn(path, **options):
    """Return a study whose repeat showed that its trials are not exact."""
    study = Study.create(path, exact(), seed=0, **options)
    assert finish(study, measured).state == "stopped"
    return study


def test_an_exact_answer_waits_for_one_repeat(path):
    study = Study.create(path, exact())
    study.tell_batch([(trial, true_yield(trial)) for trial in study.ask_batch(3)])
    status = study.status(forecast=True)
    assert (status.state, status.best, status.remaining) == ("running", "b", 1)
    asked = study.ask_round(5)
    assert [trial.arm for trial in asked.trials] == ["b"]
    assert "b is repeated on purpose" in asked.note
    assert study.ask() is None
    study.tell(asked.trials[0], "abandoned")
    status = finish(study, true_yield)
    assert (status.state, status.guarantee, status.told) == ("certified", "proven", 4)
    assert "unchecked" not in status.statement


@pytest.mark.parametrize("assume", ["table", "history", "unimodal"])
def test_a_repeat_checks_exact_trials_under_any_assumption(tmp_path, assume):
    problem = of_class(assume, noise="none")
    study = Study.create(tmp_path / "study.db", problem, seed=0)
    status = finish(study, lambda trial: TRUTH[trial.arm])
    assert (status.state, status.best) == ("certified", 3)
    *others, last = study.trials()
    assert last["arm"] in [each["arm"] for each in others]
    study = Study.create(tmp_path / "other.db", problem, seed=0)
    status = finish(study, lambda trial: TRUTH[trial.arm] + (trial.id == last["id"]))
    assert (status.state, status.guarantee) == ("stopped", "none")
    assert "`study.amend(noise=...)" in status.statement
    study.tell(last["id"], last["reward"], correct=True)
    assert study.status().state == "certified"


def test_a_budget_with_no_room_for_the_repeat_says_so(path):
    status = finish(Study.create(path, exact(), budget=3), true_yield)
    verdict = ab.find(exact(), YIELDS.get, max_pulls=3)
    for found in (status, verdict):
        assert (found.state, found.guarantee) == ("certified", "proven")
        assert "Whether trials are exact went unchecked" in found.statement


def test_find_repeats_except_on_a_known_class():
    assert [arm for arm, _ in ab.find(exact(), YIELDS.get).history] == ["a", "b", "c", "b"]
    on_table = of_class("table", noise="none")
    assert ab.find(on_table, TRUTH.get).pulls == 1
    assert "A study takes one more trial" in " ".join(str(ab.plan(on_table, runs=5)).split())


@pytest.mark.parametrize("source", [range(12), ab.Factors(LEVELS)], ids=["arms", "factors"])
def test_noisy_trials_stated_exact_get_no_guarantee(source):
    rng = np.random.default_rng(0)
    verdict = ab.find(Problem(source, noise="none", eps=3), lambda _: rng.normal(0, 3), seed=0)
    assert (verdict.state, verdict.guarantee) == ("stopped", "none")


def test_a_new_noise_keeps_every_result_as_a_guide_and_earns_the_guarantee(path):
    study = withdrawn(path)
    before = study.trials()
    status = run_json("amend", path, "--noise", "gaussian:2")
    assert (status["state"], status["best"], status["guide_only"]) == ("running", "b", 4)
    assert (status["held_back"], [arm["trials"] for arm in status["arms"]]) == (0, [0, 0, 0])
    assert study.trials() == [each | {"evidence": False} for each in before]
    log = log_of(study)
    study.amend(noise=ab.Gaussian(2))
    assert log_of(study) == log
    status = finish(study, measured)
    assert (status.state, status.best, status.guarantee) == ("certified", "b", "proven")
    assert sum(arm.trials for arm in status.arms) == status.told - 4
    assert "Before that, it had its own chance of 0.05" in status.statement


def test_results_that_favour_a_bad_arm_do_not_decide_after_a_restart(tmp_path):
    runs, wrong, proven = 25, 0, 0
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        with Study.create(tmp_path / f"{seed}.db", pair(eps=0.2), seed=seed) as study:
            with study.transaction():
                assert finish(study, lambda trial: float(trial.arm == "a")).best == "a"
                study.amend(noise="gaussian:0.3")
                status = finish(
                    study, lambda trial, rng=rng: rng.normal((trial.arm == "b") / 2, 0.3)
                )
            proven += status.guarantee == "proven"
            wrong += status.best == "a"
    assert_rate_at_most(wrong, runs, 0.1)
    assert_rate_at_most(runs - proven, runs, 0.02)


@pytest.mark.parametrize(
    ("noise", "said"),
    [
        ("bounded:0:55", r"Trial 2 \(b: 60.* does not fit"),
        ("gaussian:0.01", r"contradict that noise.*Trial [24] "),
        ("none", "in trials [24] and [24]"),
        ("gausian", "gaussian"),
    ],
)
def test_a_noise_that_the_results_contradict_is_refused(path, noise, said):
    study = withdrawn(path)
    before = log_of(study)
    with pytest.raises(InputError, match=said):
        study.amend(noise=noise)
    assert log_of(study) == before


def test_pending_trials_hold_nothing_back_and_only_guide(path):
    study = Study.create(path, exact(noise="gaussian:1"), seed=0)
    late, lost, _ = study.ask_batch(3)
    study.amend(noise="gaussian:2")
    study.tell(trial := study.ask(), measured(trial))
    study.tell_batch([(late, 1000), (lost, "abandoned")])
    status = study.status()
    assert (status.guide_only, status.held_back, status.pending) == (1, 0, 1)
    status = finish(study, measured)
    assert (status.state, status.best) == ("certified", "b")


def test_a_restart_combines_with_amendments_corrections_budgets_and_snapshots(path, monkeypatch):
    monkeypatch.setattr(journal, "_LEDGER_TAIL", 1)
    monkeypatch.setattr(journal, "_LEARNER_TAIL", -1)
    study = withdrawn(path, budget=5)
    study.amend(noise="gaussian:2", drop_arm="c")
    assert finish(study, measured).state == "exhausted"
    study.amend(budget=500, add_arm="d", eps=4)
    study.tell(1, 51, correct=True)
    while trial := study.ask():
        with Study.open(path) as other:
            other.tell(trial, measured(trial))
    status = Study.open(path).status()
    assert (status.state, status.best, status.guide_only) == ("certified", "d", 4)
    study.amend(noise="gaussian:3")
    status = finish(study, measured)
    assert (status.state, status.best, status.arms[2].trials) == ("certified", "d", 0)
    assert "each of its 2 restarts" in status.statement


def test_a_calibrated_study_ends_when_its_budget_leaves_no_whole_batch(path):
    study = Study.create(path, of_class("history", batch=2, noise="gaussian:1"), budget=2, seed=0)
    first, _ = study.ask_batch()
    study.tell(first, "abandoned")
    study.amend(noise="gaussian:2")
    assert finish(study, noisy).state == "exhausted"
    study.amend(budget=4)
    assert len(study.ask_batch()) == 2


def test_paired_arms_go_on_from_the_same_fresh_block(path):
    study = Study.create(path, exact(noise="bounded:0:100", blocks=range(300)), seed=0)
    old = study.ask_batch(7)
    study.tell_batch([(trial, measured(trial)) for trial in old[1:]])
    study.tell(old[0], "abandoned")
    study.amend(noise="gaussian")
    new = study.ask_batch(3)
    assert {trial.arm for trial in new} == set(YIELDS)
    blocks = {trial.block for trial in new}
    assert len(blocks) == 1
    assert not blocks & {trial.block for trial in old}
    study.tell_batch([(trial, measured(trial)) for trial in new])
    study.amend(add_arm="d")
    new = study.ask_batch(4)
    assert len({trial.block for trial in new}) == 1
    study.tell_batch([(trial, measured(trial)) for trial in new])
    status = finish(study, measured)
    assert (status.state, status.best, status.guarantee) == ("certified", "d", "proven")


def test_totals_count_from_the_next_period(path):
    def tell(period, a, b):
        rest = {"trials": 400, "sd": 5, "period": period}
        study.add_totals([{"arm": "a", "mean": a, **rest}, {"arm": "b", "mean": b, **rest}])

    study = Study.create(path, pair(noise="gaussian:1", eps=0.5))
    tell("Monday", 20, 10)
    assert study.status().state == "stopped"
    study.amend(noise="gaussian:5")
    assert (study.status().state, study.status().guide_only) == ("running", 800)
    tell("Tuesday", 10, 13)
    assert (study.status().state, study.status().best) == ("certified", "b")
    assert [line["evidence"] for line in study.trials()] == [False, False, True, True]


def test_under_factors_every_result_goes_on_counting(path):
    problem = Problem(ab.Factors(LEVELS), noise="none", eps=3, delta=0.1)
    study = Study.create(path, problem, seed=0)
    assert finish(study, reaction).state == "stopped"
    study.amend(noise="gaussian:0.5")
    status = finish(study, reaction)
    assert (status.state, status.guarantee, status.guide_only) == ("certified", "modelled", 0)
    assert sum(arm.trials for arm in status.arms) == status.told
    study.amend(assume="nothing")
    assert study.status().guide_only >= 10


def test_a_verdict_can_be_restarted_with_no_change_to_the_problem(path):
    study = Study.create(path, exact(noise="gaussian:2"), seed=0)
    told = finish(study, measured).told
    with study.transaction():
        restart(journal_of(study))
    assert (study.status().state, study.status().guide_only) == ("running", told)
    assert finish(study, measured).state == "certified"


def test_a_release_without_restarts_refuses_a_restarted_study(path, monkeypatch):
    withdrawn(path).amend(noise="gaussian")
    monkeypatch.setattr(parts, "SUPPORTED", parts.SUPPORTED - {"restart"})
    with pytest.raises(parts.NeedsUpgrade, match="restart"):
        Study.open(path).status()


def test_find_goes_on_under_a_new_noise_with_new_evidence_alone():
    rng, problem = np.random.default_rng(0), exact()
    first = ab.find(problem, lambda arm: (arm == "c") * 100 + rng.normal(0, 2), seed=0)
    with pytest.raises(InputError, match="contradict that noise"):
        ab.find(problem.replace(noise="gaussian:0.01"), YIELDS.get, resume=first)
    problem, pull = problem.replace(noise="gaussian:2"), lambda arm: rng.normal(YIELDS[arm], 2)
    short = ab.find(problem, pull, resume=first, max_pulls=6)
    last = ab.find(problem, pull, resume=short)
    assert (short.state, short.pulls, last.history[:6]) == ("exhausted", 6, short.history)
    assert (last.state, last.arm, last.history[:4]) == ("certified", "b", first.history)
    assert "Only trials asked for since then count" in last.statement


def test_a_paired_find_goes_on_with_fresh_blocks():
    rng, problem = np.random.default_rng(0), exact(noise="bounded:0:100", blocks=range(200))

    def pull(arm, block):
        return rng.normal(YIELDS[arm], 2)

    first = ab.find(problem, pull, max_pulls=7, seed=0)
    last = ab.find(problem.replace(noise="gaussian"), pull, resume=first)
    assert (last.state, last.arm) == ("certified", "b")
    assert not set(last.blocks[7:]) & set(first.blocks)


@pytest.mark.parametrize("levels", [LEVELS, LEVELS | {"x": (0.0, 3.0)}], ids=["list", "range"])
def test_under_factors_find_goes_on_with_every_result(levels):
    rng, problem = (
        np.random.default_rng(0),
        Problem(ab.Factors(levels), noise="none", eps=5, delta=0.1),
    )

    def pull(arm):
        return 10 * arm["x"] + 7 * arm["y"] + rng.normal(0, 0.5)

    first = ab.find(problem, pull, seed=0, max_pulls=40)
    last = ab.find(problem.replace(noise="gaussian:0.5"), pull, resume=first, max_pulls=first.pulls)
    assert (last.history, last.arm["y"]) == (first.history, 2)
    assert last.arm["x"] > 2.5
