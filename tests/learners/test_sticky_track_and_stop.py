import numpy as np
import pytest
from rates import assert_within_delta

import argbest as ab

NAME = "sticky-track-and-stop"
# Arms 0 and 1 are both good in the first row. Arm 2 tells it from the row in which arm 0 is bad,
# and arm 3, more clearly, from the row in which arm 1 is.
TWO_ANSWERS = [[1, 1, 0, 0], [0.98, 1, 0.2, 0], [1, 0.98, 0, 0.8]]


def summary(means, runs, learner=NAME, **options):
    problem = ab.Problem(ab.Table(means), **{"eps": 0.01, "noise": "gaussian:1"} | options)
    return ab.simulate(problem, runs=runs, learner=learner).results[0]


def exact_run(means, truth, learner=NAME, **options):
    """Return each arm's pulls when every reward is its mean."""
    problem = ab.Problem(ab.Table(means), eps=0.01, noise="gaussian:1", assume="table", **options)
    verdict = ab.find(problem, lambda arm: truth[arm], learner=learner, seed=0)
    return verdict.arm, np.bincount([arm for arm, _ in verdict.history], minlength=len(truth))


@pytest.mark.parametrize(("noise", "batch"), [("gaussian:1", 1), ("bernoulli", 8)])
def test_error_is_just_within_delta_when_each_pull_says_little(noise, batch):
    result = summary([[0.55, 0.45], [0.45, 0.55]], 8000, noise=noise, delta=0.1, batch=batch)
    assert_within_delta(result, 0.1)
    assert result.error_rate > 0.06  # The case is tight, so a looser threshold would show.


@pytest.mark.parametrize(
    ("means", "options"),
    [
        (TWO_ANSWERS, {}),
        ([[1, 1, 0], [0, 1, 1], [1, 0, 1]], {"noise": "gaussian:3"}),
        ([[1, 0], [1, 0], [0, 1], [1, 1]], {"eps": 0}),
        (np.eye(5), {"noise": "bernoulli"}),
        (1 - 0.1 * np.eye(4), {"noise": "bernoulli", "minimize": True}),
    ],
    ids=["two answers", "overlap", "ties", "certain", "rare low"],
)
def test_error_within_delta_in_every_row(means, options):
    assert_within_delta(summary(means, 2000, **options), 0.05)


def test_pulls_follow_the_optimal_weights():
    """Against gaps of 0.2 and 0.4 in one arm each, the weights are 4/5 and 1/5."""
    means = [[0.3, 0.2, 0.1], [0.3, 0.4, 0.1], [0.3, 0.2, 0.5]]
    arm, pulls = exact_run(means, means[0], f"{NAME},exploration=0.001", delta=1e-4)
    assert arm == 0
    assert pulls / pulls.sum() == pytest.approx([0, 0.8, 0.2], abs=0.02)


def test_it_sticks_to_the_first_answer_until_the_likely_rows_all_prefer_the_easier_one():
    arm, pulls = exact_run(TWO_ANSWERS, TWO_ANSWERS[0], delta=1e-9)
    assert arm == 1
    assert pulls[2] > 100  # For arm 0, which is the last row's answer.
    assert pulls[0] == pytest.approx(np.sqrt(pulls.sum() + 16) - 4, abs=2)  # Forced exploration.
    again = exact_run(TWO_ANSWERS, TWO_ANSWERS[0], delta=1e-18)[1]
    assert again[3] - pulls[3] > 10 * (again[2] - pulls[2])


def test_a_shared_good_arm_needs_no_pull():
    assert summary([[1, 0.9, 0], [0, 0.9, 1]], 4, eps=0.1).mean_pulls == 0


def test_a_study_goes_on_after_it_is_reopened(tmp_path):
    problem = ab.Problem(ab.Table(np.eye(3)), eps=0.1, noise="gaussian:0.5", assume="table")
    with ab.Study.create(tmp_path / "study.db", problem, learner=NAME) as study:
        study.tell(trial := study.ask(), float(trial.arm == 2))
    with ab.Study(tmp_path / "study.db") as study:
        while trial := study.ask():
            study.tell(trial, float(trial.arm == 2))
        assert (study.status().answer, study.status().guarantee) == ([2], "proven")


@pytest.mark.parametrize(
    ("means", "options", "cause"),
    [
        (np.eye(2), {"tolerance": 0.001}, "takes no"),
        (np.eye(2), {"learner": f"{NAME},exploration=0"}, "above 0"),
        (np.eye(3), {"top": 2}, "cannot answer"),
        (np.eye(500), {}, "500 linear programs"),
    ],
)
def test_what_it_cannot_serve_is_refused(means, options, cause):
    with pytest.raises(ab.InputError, match=cause):
        summary(means, 1, **options)
