"""Past cells are measurements. Answers are judged against true means that no learner saw."""

import json
import re

import numpy as np
import pytest
from commands import refusal, run_json
from rates import assert_rate_at_most

import argbest as ab
from argbest.core.table import Replicates
from argbest.learners import registry
from argbest.learners.history.cells import cell_errors
from argbest.learners.history.population import hardest_mixture, hardest_population
from argbest.workflows import calibration
from argbest.workflows.calibration import calibrate
from argbest.workflows.cross_validation import in_own_units
from argbest.workflows.simulate import run_learner


@pytest.fixture(autouse=True)
def few_replays(monkeypatch):
    monkeypatch.setattr(calibration, "_MOST_REPLAYS", 200)


def leaders(rng, rows, lead=1.5, arms=6):
    return lead * np.eye(arms)[rng.integers(arms, size=rows)]


def problem(means, **options):
    usual = {"eps": 1, "delta": 0.1, "noise": "gaussian:3", "assume": "history"}
    return ab.Problem(means, **usual | options)


def measured(means, sd, lines, rng):
    values = means[..., None] + sd * rng.normal(size=(*means.shape, lines))
    scenario, arm, _ = np.indices(values.shape).reshape(3, -1)
    return ab.Table(values.mean(axis=2), replicates=Replicates(scenario, arm, values.ravel()))


def fresh_record(population, error, tables=2, **options):
    """Return the wrong answers, the runs and the mean pulls on fresh scenarios."""
    results = []
    for seed in range(tables):
        rng = np.random.default_rng(seed)
        past = problem(rng.normal(population(rng, 100), error), **options)
        results += ab.simulate(past, truths=population(rng, 100), runs=100).results
    wrong = round(sum(100 * result.leader_error_rate for result in results))
    return wrong, 100 * tables, np.mean([result.mean_pulls for result in results])


@pytest.mark.parametrize(
    ("population", "error", "options", "race"),
    [
        (leaders, 3, {}, 215),
        (leaders, 1.5, {"cell_noise": 1.5}, 215),
        (lambda rng, n: rng.normal(70, 1, (n, 5)), 4, {"eps": 0.2, "noise": "gaussian:4"}, 2640),
        (lambda rng, n: -leaders(rng, n, 1.05), 0.75, {"minimize": True}, 400),
    ],
)
def test_noisy_cells_keep_the_promise_in_fewer_pulls_than_the_race(
    population, error, options, race
):
    wrong, runs, pulls = fresh_record(population, error, **options)
    assert_rate_at_most(wrong, runs, 0.1)
    assert pulls < 0.7 * race


def test_the_same_cells_taken_as_exact_break_it():
    wrong, runs, _ = fresh_record(leaders, 3, cell_noise=0)
    assert wrong > 0.18 * runs


def test_exact_cells_get_the_released_threshold_and_pulls(monkeypatch):
    monkeypatch.undo()
    means = np.random.default_rng(0).normal(size=(40, 6))
    stated = problem(means, eps=0.2, noise="gaussian:0.7", cell_noise=0)
    result = ab.simulate(stated, runs=200, seed=3).results[0]
    assert (result.mean_pulls, result.error_rate) == (20.36, 0.065)


def test_the_error_comes_from_the_option_the_replicates_or_one_trial():
    rng = np.random.default_rng(0)
    means = 9 * rng.normal(size=(60, 6))
    lines = measured(means, 2, 4, rng)
    assert cell_errors(problem(lines, cell_noise=0.4)).typical == pytest.approx(0.4)
    assert cell_errors(problem(lines)).typical == pytest.approx(1, rel=0.1)
    assert cell_errors(problem(means)).typical == pytest.approx(3)
    assert cell_errors(problem(means, noise="none")) is None
    assert cell_errors(problem(lines, cell_noise=0)) is None


def test_a_smooth_table_cannot_hold_much_error():
    rng = np.random.default_rng(0)
    smooth = 9 * rng.normal(size=(60, 2)) @ rng.normal(size=(2, 12))
    assert cell_errors(problem(smooth)) is None
    assert 0.2 < cell_errors(problem(rng.normal(smooth, 0.2))).typical < 0.3


@pytest.mark.parametrize("sd", [0.02, 0.1])
def test_precise_cells_are_nearly_their_own_truths(sd):
    means = np.random.default_rng(0).standard_t(3, (80, 7))
    drawn = hardest_population(problem(means, cell_noise=sd)).truths(np.arange(80), 1, 0)[0]
    assert 0 < np.std(drawn.table.means - means) < 1.3 * sd


def test_the_hardest_mixture_spends_just_its_slack():
    """With parts that every observation tells apart, this is a binomial likelihood bound."""
    likelihoods = np.repeat(np.eye(2), [80, 20], axis=0)
    share = hardest_mixture(likelihoods, np.array([0.0, 1.0]), 1.35)[1]
    lost = 20 * np.log(0.2 / share) + 80 * np.log(0.8 / (1 - share))
    assert share > 0.2
    assert 1.1 < lost <= 1.35


def test_a_backtest_and_a_plan_do_not_flatter_a_stop_that_is_too_early():
    rng = np.random.default_rng(0)
    past = problem(measured(leaders(rng, 100), 5, 2, rng))
    hasty = {"learner": "history,threshold=2.2", "runs": 500}
    truth = ab.simulate(past, truths=leaders(rng, 500), **hasty).results[0].error_rate
    as_exact = ab.backtest(past.replace(cell_noise=0), baselines=False, **hasty)
    result = ab.backtest(past, baselines=False, **hasty)
    assert as_exact.results[0].error_rate < truth < result.results[0].error_rate
    assert truth < ab.plan(past, **hasty).simulation.error_rate
    check = result.replicates
    assert abs(check.good_rate - check.expected) < 4 * check.se
    assert "replicates that were kept" in " ".join(str(result).split())


def test_held_out_replicates_expose_an_error_that_was_understated():
    rng = np.random.default_rng(0)
    past = problem(measured(leaders(rng, 200), 3, 2, rng), cell_noise=0.1)
    result = ab.backtest(past, learner="history,threshold=2", baselines=False, runs=200)
    assert any("worse on held-out replicates" in warning for warning in result.warnings)


def test_the_stop_for_any_shape_is_later_than_for_the_usual_one(monkeypatch):
    stated = problem(leaders(np.random.default_rng(0), 100), noise="variance:1", cell_noise=0)
    worst = calibrate("history", stated, seed=0).settings["threshold"]
    monkeypatch.setattr(calibration, "awkward_laws", lambda *_: [])
    assert calibrate("history", stated, seed=0).settings["threshold"] < worst


def test_old_settings_are_told_apart_and_new_ones_rebuild_the_learner():
    rng = np.random.default_rng(0)
    noisy = problem(rng.normal(leaders(rng, 50), 3))
    assert "earlier release" in registry.build("history", noisy, {"threshold": 3}).notes[0]
    assert not registry.build("history", noisy.replace(noise="none"), {"threshold": 3}).notes
    assert registry.recipe("history").version == 1  # So that a stored threshold is kept.
    new = calibrate("history", noisy, seed=0)
    again = registry.build("history", noisy, json.loads(json.dumps(new.settings)))
    assert again.learner.ladder == new.learner.ladder
    assert again.notes == new.notes
    assert "earlier release" not in " ".join(new.notes)


def upsets(rows, count):
    """A favourite among 30 arms, beaten in the first `count` rows by an arm of no promise."""
    means = np.random.default_rng(0).normal(np.eye(1, 30), 0.02, (rows, 30))
    means[np.arange(count), 1 + np.arange(count)] = 2
    return problem(means, eps=0.2, noise="gaussian:0.1", cell_noise=0)


def test_a_small_table_says_in_its_verdict_how_wrong_it_may_be():
    verdict = ab.find(upsets(10, 0), lambda arm: float(arm == 0), seed=1)
    assert "With this table, up to 26% of answers may be wrong" in verdict.statement


def test_a_study_and_a_backtest_refuse_alike_and_name_a_delta_that_works(tmp_path):
    stated, messages = upsets(12, 1), []
    for attempt in (
        lambda: ab.Study.create(tmp_path / "s.db", stated, seed=5),
        lambda: ab.backtest(stated, baselines=False, runs=12),
    ):
        with pytest.raises(ab.InputError, match="too unlike") as refused:
            attempt()
        messages.append(str(refused.value))
    assert messages[0] == messages[1]
    stated = stated.replace(delta=re.search(r"`delta=([\d.]+)`,", messages[0])[1])
    assert calibrate("history", stated, seed=5).guarantee == "calibrated"
    assert ab.backtest(stated, baselines=False, runs=12).results[0].guarantee == "calibrated"


def test_a_backtest_accepts_the_smallest_table_that_a_study_does():
    result = ab.backtest(upsets(9, 0), baselines=False, runs=9)
    assert any("In 9 of 9 folds" in warning for warning in result.warnings)


class InTurn:
    """A sampler in plain Python, whose confidence is no kind of probability."""

    def __init__(self, problem):
        self.arms = len(problem.arms)

    def begin(self, rng):
        self.sums, self.asked, self.sure = [0.0] * self.arms, 0, 0.0

    def select(self, rng):
        return self.asked % self.arms, 1

    def reserve(self, arm, count):
        self.asked += count

    def observe(self, arm, total, count):
        self.sums[arm] += total
        if arm == self.arms - 1:
            self.sure = np.diff(sorted(self.sums))[-1]

    def leader(self):
        return self.sums.index(max(self.sums))

    def confidence(self):
        return self.sure


def test_any_sampler_with_a_confidence_can_be_calibrated():
    rng = np.random.default_rng(0)
    past = problem(rng.normal(leaders(rng, 200, 1.1, 3), 2), noise="gaussian:2")
    prepared = in_own_units(calibrate(InTurn, past, seed=0), past)
    future = past.replace(source=leaders(rng, 400, 1.1, 3))
    result = run_learner(prepared, future, 400, seed=0, progress=False)
    assert (result.guarantee, result.learner, result.unfinished) == ("calibrated", "InTurn", 0)
    assert_rate_at_most(round(400 * result.error_rate), 400, 0.1)
    assert result.error_rate > 0.01


def test_truths_are_matched_by_arm_whatever_their_layout(tmp_path):
    past, truths = tmp_path / "past.csv", tmp_path / "truths.csv"
    lines = [f"c{case},{arm},{(arm == 'a') + case % 3}" for case in range(12) for arm in "abc"]
    past.write_text("\n".join(["case,arm,y", *lines]))
    layout = ("--scenario", "case", "--arm", "arm", "--value", "y", "--assume", "history")
    command = ("simulate", past, *layout, "--eps", 0.5, "--delta", 0.1, "--noise", "gaussian:0.1")
    truths.write_text("case,c,a,b\nusual,0,1,0\nupset,5,1,0\n")
    result = run_json(*command, "--truths", truths, "--runs", 20)["results"][0]
    rates = {row["scenario"]: row["error_rate"] for row in result["scenarios"]}
    assert rates == {"usual": 0, "upset": 1}
    truths.write_text("case,a,b,d\nusual,1,0,0\n")
    assert "differ in" in refusal(*command, "--truths", truths)


def test_replicates_that_happen_to_agree_do_not_make_a_row_look_precise():
    rng = np.random.default_rng(0)
    even = cell_errors(problem(measured(leaders(rng, 100), 3, 2, rng))).sd
    assert even.min() > 0.7 * 3 / 2**0.5
    sizes = np.repeat([0.3, 3], 50)[:, None, None]
    uneven = cell_errors(problem(measured(leaders(rng, 100), sizes, 4, rng))).sd
    assert np.median(uneven[:50]) < 0.25
    assert np.median(uneven[50:]) > 1.2
