"""One test or more for each rule that keeps a guarantee in a live study."""

import numpy as np
import pytest
from study_cases import a_wins, endless, finish, log_of, noisy, of_class, pair

from argbest import InputError, Problem, Table
from argbest.studies.study import Study


def test_results_count_only_in_the_order_asked(path):
    study = Study.create(path, pair())
    first, *rest = study.ask_batch(40)
    study.tell_batch([(trial, a_wins(trial)) for trial in rest])
    status = study.status()
    assert (status.state, status.best, status.told, status.pending) == ("running", None, 39, 1)
    assert status.held_back == 39
    assert "Trial 1 has no result, which holds back 39" in status.warnings[0]
    study.tell(first, a_wins(first))
    status = study.status()
    assert (status.state, status.best, status.guarantee) == ("certified", "a", "proven")
    assert not status.warnings


def test_a_verdict_stands_and_later_results_are_counted(path):
    study = Study.create(path, pair())
    trials = study.ask_batch(400)
    study.tell_batch([(trial, a_wins(trial)) for trial in trials])
    study.tell(trials[-1], 0.5, correct=True)
    status = Study.open(path).status()
    assert (status.state, status.best, status.told) == ("certified", "a", 400)
    assert study.ask() is None


def test_a_verdict_falls_to_pending_results_that_refute_it(path):
    study = Study.create(path, pair())
    trials = study.ask_batch(400)
    study.tell_batch([(trial, a_wins(trial)) for trial in trials[:40]])
    study.tell_batch([(trial, 1 - a_wins(trial)) for trial in trials[40:]])
    status = Study.open(path).status()
    assert (status.state, status.best, status.told) == ("running", "b", 400)
    assert study.ask() is not None


@pytest.mark.parametrize(("minimize", "worst"), [(False, 0.0), (True, 1.0)])
def test_a_failed_trial_scores_the_worst_value(path, minimize, worst):
    study = Study.create(path, pair(minimize=minimize))
    status = finish(study, lambda trial: "failed" if trial.arm == "a" else 0.5)
    assert (status.state, status.best) == ("certified", "b")
    assert (status.arms[0].estimate, status.arms[0].trials) == (worst, status.failed)


def test_unbounded_noise_needs_the_worst_value_declared_once(path):
    study = Study.create(path, endless())
    trial = study.ask()
    with pytest.raises(InputError, match="`worst=`"):
        study.tell(trial, "failed")
    study.amend(worst=-5)
    study.tell(trial, "failed")
    assert study.trials()[0]["reward"] == -5
    assert "scored -5" in study.status().warnings[0]
    with pytest.raises(InputError, match="already scored -5"):
        study.amend(worst=0)


def test_an_abandoned_trial_is_dropped_and_costs_no_budget(path):
    study = Study.create(path, endless(), budget=3)
    first, *rest = study.ask_batch(3)
    study.tell_batch([(trial, 0) for trial in rest])
    study.tell(first, "abandoned")
    study.tell(first, "abandoned")
    status = study.status()
    assert (status.state, status.held_back, status.abandoned, status.told) == ("running", 0, 1, 2)
    assert len(study.ask_batch(5)) == 1
    with pytest.raises(InputError, match="was abandoned"):
        study.tell(first, 3)
    with pytest.raises(InputError, match="has a result"):
        study.tell(rest[0], "abandoned")


def test_paired_arms_meet_the_blocks_in_one_order_even_after_a_loss(path):
    study = Study.create(path, pair(blocks=range(6), eps=0), seed=3)
    lost, other = study.ask_batch(2)
    study.tell_batch([(lost, "abandoned"), (other, 0.5)])
    assert "issues it again" in study.status().warnings[0]
    again = study.ask()
    assert (again.id, again.arm, again.block) == (3, lost.arm, lost.block)
    study.tell(again, 0.5)
    status = finish(study, lambda trial: 0.5)
    assert (status.state, status.guarantee) == ("exhausted", "none")
    assert "blocks have run out" in status.statement
    told = [trial for trial in study.trials() if trial["evidence"]]
    a, b = ([trial["block"] for trial in told if trial["arm"] == arm] for arm in "ab")
    assert a == b != sorted(a) == list(range(6))


def test_the_same_tell_is_harmless_and_a_conflicting_one_refused(where):
    study = Study.create(where, pair())
    trial = study.ask()
    study.tell(trial, 1 / 3)
    before = log_of(study)
    study.tell(trial.id, "1/3")
    study.tell(trial, 0.333333333333333)
    for other in (0.3333, "failed"):
        with pytest.raises(InputError, match="`correct=True`"):
            study.tell(trial, other)
    assert log_of(study) == before


def test_a_correction_undoes_a_verdict_and_the_log_keeps_both(where):
    table = Table([[2.0, 0.0], [0.0, 2.0]], arms=["a", "b"])
    study = Study.create(where, Problem(table, assume="table", noise="gaussian:1", eps=0.1))
    trial = study.ask(arm="a")
    study.tell(trial, -1.5)
    assert (study.status().state, study.status().best) == ("certified", "b")
    study.tell(trial, 1.5, correct=True)
    status = Study.open(where).status()
    assert (status.state, status.guarantee, status.scenarios_ruled_out) == ("running", "proven", [])
    assert finish(study, lambda trial: 2 * (trial.arm == "a")).best == "a"
    events = [(event["kind"], event["reward"]) for event in study.events()]
    assert events[2:5] == [("tell", -1.5), ("verdict", None), ("correct", 1.5)]


def test_a_correction_brings_back_a_dropped_arm(path):
    study = Study.create(path, endless())
    trials = study.ask_batch(12)
    study.tell_batch([(trial, -50 if trial.arm == "c" else 0) for trial in trials])
    assert "c" not in {trial.arm for trial in study.ask_batch(6)}
    study.tell_batch([(trial, 0) for trial in trials], correct=True)
    assert "c" in {trial.arm for trial in study.ask_batch(6)}


def test_earlier_measurements_guide_sampling_but_prove_nothing(path):
    study = Study.create(path, endless())
    study.add_earlier([("a", 0), ("b", 0), ("c", -50)] * 4)
    assert "c" not in {trial.arm for trial in study.ask_batch(6)}
    study.add_earlier([("a", 0), ("b", 0), ("c", -50)] * 4)
    study.add_earlier([("a", 0), ("b", 0), ("c", -50)] * 5)
    status = study.status()
    assert (status.earlier, status.told, status.best) == (15, 0, None)


def test_misleading_earlier_measurements_cannot_decide(path):
    study = Study.create(path, pair())
    study.add_earlier([("a", 0), ("b", 1)] * 100)
    assert study.status().state == "running"
    assert finish(study, a_wins).best == "a"


def test_earlier_measurements_count_when_declared_fit(path):
    study = Study.create(path, pair(), budget=2)
    study.add_earlier([("a", 0), ("b", 1)] * 100, as_evidence=True)
    status = study.status()
    assert (status.state, status.best, status.guarantee) == ("certified", "b", "proven")


def test_measurements_that_have_steered_trials_cannot_then_count(path):
    study, measured = Study.create(path, pair()), [("a", 0), ("b", 1)] * 3
    study.add_earlier(measured)
    study.ask()
    with pytest.raises(InputError, match="already guided"):
        study.add_earlier(measured, as_evidence=True)


def test_more_earlier_evidence_is_said_to_come_on_top(path, caplog):
    study = Study.create(path, pair())
    study.add_earlier([("a", 0), ("b", 1)], as_evidence=True)
    study.add_earlier([("b", 1), ("a", 1)], as_evidence=True)
    assert "on top of 2 earlier measurements" in caplog.text


def test_an_arm_registered_before_it_is_measured_counts(path):
    study = Study.create(path, pair())
    for trial in study.ask_batch(3, arm="b"):
        study.tell(trial, 0.25)
    status = study.status()
    assert (status.arms[1].trials, status.arms[1].estimate, status.guarantee) == (3, 0.25, "proven")


DEPARTURES = {
    "another size": lambda study, force: study.ask_batch(1, force=force),
    "overlapping": lambda study, force: study.ask_batch(force=force),
    "by hand": lambda study, force: study.ask(arm=2, force=force),
    "earlier": lambda study, force: study.add_earlier([(1, 0.4)], as_evidence=True, force=force),
}


@pytest.mark.parametrize("departure", DEPARTURES)
def test_under_history_a_departure_is_refused_or_ends_the_guarantee(path, departure):
    study = Study.create(path, of_class("history", batch=2), seed=0)
    if departure == "overlapping":
        assert len(study.ask_batch()) == 2
    before = log_of(study)
    with pytest.raises(InputError, match="`force=True`"):
        DEPARTURES[departure](study, False)
    assert (log_of(study), study.status().guarantee) == (before, "calibrated")
    DEPARTURES[departure](study, True)
    status = study.status()
    assert status.guarantee == "none"
    assert "no longer holds" in status.warnings[-1]
    study.tell_batch([(trial, noisy(trial)) for trial in status.pending_trials])
    status = finish(study, noisy)
    assert (status.state, status.guarantee) == ("stopped", "none")
    assert "Stop: choose" not in str(status)


def test_under_history_a_correction_matters_only_if_it_changes_the_trials(path):
    study = Study.create(path, of_class("history", noise="gaussian:0.6"), seed=0)
    for _ in range(8):
        study.tell(study.ask(), 0.5)
    study.tell(1, 0.5 + 1e-9, correct=True)
    assert study.status().guarantee == "calibrated"
    study.tell(1, -0.5, correct=True)
    assert study.status().guarantee == Study.open(path).status().guarantee == "none"
    study.tell(1, 0.5, correct=True)
    assert study.status().guarantee == "calibrated"


def test_a_threshold_that_was_given_is_not_taken_for_a_calibrated_one(path):
    study = Study.create(path, of_class("history"), learner="history,threshold=1")
    assert study.status().guarantee == finish(study, noisy).guarantee == "none"


def test_a_budget_ends_in_a_best_guess_and_can_be_raised(path):
    study = Study.create(path, pair(eps=0), budget=60)
    rng = np.random.default_rng(0)

    def measure(trial):
        return 0.5 + 0.02 * (trial.arm == "b") + rng.uniform(-0.01, 0.01)

    status = finish(study, measure)
    assert (status.state, status.best, status.guarantee) == ("exhausted", "b", "none")
    assert (status.told, 0 < status.within < 0.6) == (60, True)
    assert "90% confidence it is within" in status.statement
    with pytest.raises(InputError, match="cannot be 59"):
        study.amend(budget=59)
    study.amend(budget=10_000)
    assert study.status().state == "running"
    assert finish(study, measure).state == "certified"


def test_rewards_that_fit_no_row_end_in_misfit(path):
    status = finish(Study.create(path, of_class("table", noise="none")), lambda trial: 7)
    assert (status.state, status.guarantee, status.within) == ("misfit", "none", None)


def test_one_arm_needs_no_trial(path):
    status = Study.create(path, endless(["only"])).status()
    assert (status.state, status.best, status.told) == ("certified", "only", 0)


def test_exact_trials_count_in_any_order(path):
    study = Study.create(path, Problem(list("abc"), noise="none", eps=0))
    study.tell(study.ask(arm="c"), 3)
    first, second = study.ask_batch(5)
    study.tell(first, "abandoned")
    study.tell_batch([(second, 2), (study.ask(), 1)])
    study.tell(study.ask(), 3)
    status = study.status()
    assert (status.state, status.best, status.told) == ("certified", "c", 4)
