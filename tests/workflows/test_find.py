import itertools
import math

import numpy as np
import pytest

import argbest as ab
from argbest.engine.driver import Driver
from argbest.workflows.choose import prepare

TABLE = ab.Table([[10, 12, 11], [12, 10, 11], [11, 11, 13]], arms=["a", 0.5, ("c", 1)])
PROBLEM = ab.Problem(TABLE, eps=0.5, delta=1e-6, noise="gaussian:1", assume="table")


def measure(row=0, fail_at=None, failure=None):
    rng, turns = np.random.default_rng(0), itertools.count()

    def pull(arm):
        if next(turns) == fail_at:
            return failure()
        return TABLE.means[row, TABLE.arms.index(arm)] + rng.standard_normal()

    return pull


def raising(error):
    def fail():
        raise error

    return fail


def test_the_verdict_is_in_the_users_terms():
    verdict = ab.find(PROBLEM, measure())
    assert (verdict.state, verdict.arm, verdict.guarantee) == ("certified", 0.5, "proven")
    assert verdict.pulls == len(verdict.history) > 0
    assert "one of the table's rows" in verdict.statement
    assert "Stop: choose 0.5." in str(verdict)
    assert ab.find(PROBLEM.replace(minimize=True), measure()).arm == "a"


def test_a_table_needs_its_assumption_stated():
    with pytest.raises(ab.InputError, match=r"`assume='table'`.*`assume='history'`"):
        ab.find(PROBLEM.replace(assume=None), measure())


@pytest.mark.parametrize(
    ("failure", "kind", "cause"),
    [
        (raising(OSError("pump jammed")), ab.PullError, "pump jammed"),
        (lambda: math.nan, ab.PullError, "finite number.*nan"),
        (lambda: None, ab.PullError, "finite number.*None"),
        (raising(KeyboardInterrupt()), ab.FindInterrupted, "Interrupted"),
    ],
)
@pytest.mark.parametrize("batch", [1, 3])
def test_a_stopped_search_hands_back_its_pulls_and_resumes(failure, kind, cause, batch):
    problem = PROBLEM.replace(batch=batch)
    whole = ab.find(problem, measure(), seed=0)
    pull = measure(fail_at=4, failure=failure)
    with pytest.raises(kind, match=cause) as stop:
        ab.find(problem, pull, seed=0)
    assert stop.value.history == whole.history[:4]
    assert ab.find(problem, pull, resume=stop.value) == whole


def test_a_failure_inside_a_block_loses_nothing():
    with pytest.raises(ab.PullError) as stop:
        ab.find(PROBLEM, measure(fail_at=7, failure=lambda: math.inf), learner="algorithm-1")
    assert len(stop.value.history) == 7


@pytest.mark.parametrize(
    ("noise", "reward", "cause"),
    [("bounded:0:1", 1.5, "outside the bounds 0 to 1"), ("bernoulli", 0.5, "neither 0 nor 1")],
)
def test_rewards_must_keep_their_stated_bounds(noise, reward, cause):
    problem = ab.Problem(ab.Table([[0.2, 0.8], [0.8, 0.2]]), eps=0.1, noise=noise, assume="table")
    with pytest.raises(ab.PullError, match=cause):
        ab.find(problem, lambda arm: reward)


def test_a_capped_search_claims_nothing_and_can_go_on():
    pull = measure()
    capped = ab.find(PROBLEM, pull, max_pulls=2, seed=0)
    assert (capped.state, capped.pulls, capped.guarantee) == ("exhausted", 2, "none")
    assert ab.find(PROBLEM, pull, resume=capped) == ab.find(PROBLEM, measure(), seed=0)


def test_resuming_another_search_is_refused_with_nothing_lost():
    with pytest.raises(ab.PullError, match="same problem") as stop:
        ab.find(PROBLEM, measure(), resume=ab.PullError("", [("elsewhere", 1.0)]))
    assert stop.value.history == [("elsewhere", 1.0)]


def test_rewards_that_fit_no_row_are_a_misfit():
    verdict = ab.find(PROBLEM, lambda arm: 99.0)
    assert (verdict.state, verdict.guarantee) == ("misfit", "none")


def test_turning_to_compiled_code_changes_nothing():
    problem = ab.Problem(TABLE, eps=0.5, noise="gaussian:0.1")
    traces = []
    for patience in (math.inf, 0):
        stepper = Driver(prepare(problem, "algorithm-1-lean").learner, patience=patience)
        rng, trace = np.random.default_rng(0), []
        stepper.begin(rng)
        while stepper.verdict() == -1:
            arm, count = stepper.select(rng)
            stepper.reserve(arm, count)
            stepper.observe(arm, rng.random(), count)
            trace.append((arm, count, stepper.leader()))
        traces.append(trace)
    assert traces[0] == traces[1] != []


@pytest.mark.parametrize("call", [ab.plan, ab.simulate, ab.backtest, lambda x: ab.find(x, float)])
def test_a_class_in_place_of_a_problem_is_refused(call):
    with pytest.raises(ab.InputError, match="takes a Problem, not a list"):
        call([[1, 0]])


def test_arms_need_not_be_hashable():
    problem = ab.Problem([{"rate": 0.1}, {"rate": 0.2}], noise="none", eps=0.01)
    assert ab.find(problem, lambda arm: arm["rate"]).arm == {"rate": 0.2}


@pytest.mark.parametrize(
    "curve", [lambda x: max(0, 0.25 - abs(x)), lambda x: math.cos(2 * math.pi * x)]
)
def test_exact_trials_do_not_branch_on_a_tables_rounding(curve):
    doses = [step / 20 for step in range(21)]
    table = ab.Table([[curve(dose - peak) for dose in doses] for peak in doses])
    problem = ab.Problem(table, assume="table", noise="none", eps=1e-4, delta=0)
    for row, good in zip(table.means.round(12), problem.good, strict=True):
        verdict = ab.find(problem, row.__getitem__, seed=0)
        assert verdict.state == "certified"
        assert good[verdict.arm]
    assert ab.measures.query_complexity(problem).check(problem)


@pytest.mark.parametrize(
    ("assume", "noise", "mean"),
    [
        ("unimodal", "none", lambda arm: (arm * 0.1 + 0.3) - arm * 0.1 - 0.3 + (arm == 15)),
        ("linear", "none", lambda arm: (arm * 0.1 + 0.3) - arm * 0.1 - 0.3),
        ("linear", "gaussian", lambda arm: 0.3 * arm + 1),
    ],
)
def test_rounding_in_the_rewards_does_not_break_a_shape(assume, noise, mean):
    verdict = ab.find(ab.Problem(range(16), assume=assume, noise=noise, eps=0.1), mean, seed=0)
    assert verdict.state == "certified"
    assert mean(verdict.arm) > mean(15) - 0.1


def test_mistaken_arguments_get_a_message():
    problem = ab.Problem(["a", "b"], noise="gaussian:1", eps=1)
    with pytest.raises(ab.InputError, match="resume takes"):
        ab.find(problem, lambda arm: 0, resume=[("a", 1)])
    with pytest.raises(ab.InputError, match=r"Learner\(problem\)"):
        ab.find(problem, lambda arm: 0, learner=lambda: None)
    with pytest.raises(ab.PullError, match="masked"):
        ab.find(problem, lambda arm: np.ma.masked)


def test_a_busy_machine_does_not_turn_the_driver_to_compiled_calls(monkeypatch):
    wall = itertools.count()
    monkeypatch.setattr("time.perf_counter", lambda: next(wall))
    monkeypatch.setattr("argbest.engine.driver.compiled", None)
    problem = ab.Problem(["a", "b"], noise="bernoulli", eps=0)
    assert ab.find(problem, lambda arm: 0, max_pulls=300).pulls == 300


@pytest.mark.parametrize("batch", [1, 5])
@pytest.mark.parametrize("stretch", [1, 12])
def test_a_learner_gets_the_same_calls_from_find_as_from_the_simulation_loop(batch, stretch):
    table, calls = ab.Table([[0.25, 0.5, 0.75]]), []

    class Recording:
        def __init__(self, problem):
            calls.append([])

        def select(self, rng):
            calls[-1].append(choice := (int(rng.integers(3)), int(rng.integers(stretch)) + 1))
            return choice

        def reserve(self, arm, count):
            calls[-1].append(("reserve", arm, count))

        def observe(self, arm, total, count):
            calls[-1].append(("observe", arm, total, count))

        def verdict(self):
            return None

    problem = ab.Problem(table, eps=0, noise="none", assume="table", batch=batch)
    options = {"learner": Recording, "max_pulls": 103, "seed": 4}
    ab.find(problem, lambda arm: table.means[0, table.arms.index(arm)], **options)
    ab.simulate(problem, runs=1, **options)
    assert len(calls[0]) > 30
    assert calls[0] == calls[-1]


def test_results_that_came_after_the_verdict_can_refute_it():
    problem, turns = (
        ab.Problem(["a", "b"], eps=0.1, noise="bernoulli", batch=600),
        itertools.count(),
    )
    steady = ab.find(problem, lambda arm: arm == "a", seed=0)
    assert (steady.state, steady.arm, steady.pulls) == ("certified", "a", 600)
    turned = ab.find(problem, lambda arm: arm == "ab"[next(turns) >= 30], seed=0)
    assert (turned.state, turned.guarantee) == ("stopped", "none")
    assert "the results now refute it" in turned.statement
