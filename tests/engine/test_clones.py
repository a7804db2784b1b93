"""A learner's copy begins as the learner does, and so can guide a study."""

import numpy as np
import pytest

import argbest as ab
from argbest.engine.driver import Driver
from argbest.workflows.choose import prepare


@pytest.mark.parametrize(
    "question", [{}, {"top": 2}, {"control": 0}, {"eps": "5%"}, {"top_share": 0.3}]
)
def test_a_copy_that_begins_again_runs_as_the_original_does(question):
    problem = ab.Problem(range(4), **{"eps": 0.1, "noise": "gaussian:1"} | question)

    def run(driver):
        rng, steps = np.random.default_rng(0), []
        driver.begin(rng)
        while driver.is_running and len(steps) < 60:
            driver.reserve(arm := driver.select(rng)[0], 1)
            driver.observe(arm, rng.normal(5 + arm / 2), 1)
            steps.append((arm, driver.answer()))
        return steps

    original = Driver(prepare(problem).learner)
    steps = run(original)
    assert len(steps) > 10
    assert run(original.copy()) == steps


def test_earlier_measurements_steer_a_study_away_from_an_arm_that_they_settle(tmp_path):
    problem = ab.Problem(range(3), eps=0.01, noise="gaussian:1", above=0)
    study, rng = ab.Study.create(tmp_path / "s.db", problem, seed=0), np.random.default_rng(0)
    study.add_earlier([(arm, rng.normal(-9 * (arm == 0))) for _ in range(10) for arm in range(3)])
    assert {trial.arm for trial in study.ask_batch(6)} == {1, 2}
