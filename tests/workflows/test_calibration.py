"""Calibration is judged on fresh scenarios from the population that the table came from."""

import numpy as np
import pytest
from rates import assert_rate_at_most

import argbest as ab
from argbest.core.table import Replicates
from argbest.engine.executors import Threads
from argbest.engine.jobs import make_job
from argbest.engine.threads import run_job
from argbest.learners import registry
from argbest.workflows import calibration
from argbest.workflows.calibration import calibrate, lowest_safe_rung
from argbest.workflows.cross_validation import in_own_units, split

DELTA = 0.1


@pytest.fixture(autouse=True)
def few_replays(monkeypatch):
    monkeypatch.setattr(calibration, "_MOST_REPLAYS", 300)


def heavy_tails(rng, rows):
    return rng.standard_t(1.5, (rows, 6))


def rare_spikes(rng, rows):
    usual = np.linspace(1, 0, 6) + 0.1 * rng.normal(size=(rows, 6))
    return usual + 3 * (rng.random((rows, 6)) < 0.07)


def two_kinds(rng, rows):
    sign = rng.choice([-1, 1], (rows, 1))
    return sign * np.linspace(-1, 1, 6) * rng.lognormal(size=(rows, 1)) + rng.random((rows, 6))


def problem(means, **options):
    usual = {"eps": 0.2, "delta": DELTA, "noise": "gaussian:0.5", "assume": "history"}
    return ab.Problem(means, **usual | {"cell_noise": 0} | options)


def failures(past, future, name="history", seed=0):
    prepared = in_own_units(calibrate(name, past, seed=seed, executor=Threads(1)), past)
    assert prepared.guarantee == "calibrated"
    out, _ = run_job(make_job(prepared, future, seed=seed), len(future.table.means), threads=1)
    return int((~out.certified | ~out.good).sum())


def assert_calibrated(make_past, make_future, name="history"):
    """The guarantee averages over tables, whose own rates vary as Beta(n delta, n (1 - delta)).

    With 200 rows a table and 40 new scenarios each, that adds a fifth to the binomial variance.
    """
    tables, fresh, rng = 8, 40, np.random.default_rng(0)
    wrong = sum(
        failures(make_past(rng, 200), make_future(rng, fresh), name, seed) for seed in range(tables)
    )
    assert_rate_at_most(wrong, tables * fresh, DELTA)


@pytest.mark.parametrize(
    ("population", "options"),
    [
        (heavy_tails, {}),
        (rare_spikes, {}),
        (rare_spikes, {"noise": "none"}),
        (two_kinds, {"batch": 8}),
    ],
)
def test_calibration_holds_far_from_gaussian(population, options):
    def make(rng, rows):
        return problem(population(rng, rows), **options)

    assert_calibrated(make, make)


def test_equal_allocation_is_calibrated_too():
    def make(rng, rows):
        return problem(rare_spikes(rng, rows))

    assert_calibrated(make, make, "equal-allocation")


def test_calibration_holds_with_holes():
    def holed(rng, rows):
        return problem(np.where(rng.random((rows, 6)) < 0.2, np.nan, two_kinds(rng, rows)))

    assert_calibrated(holed, lambda rng, rows: problem(two_kinds(rng, rows)))


def test_calibration_holds_with_uneven_noise():
    def make(rng, rows, repeats=6):
        sd = 0.3 * rng.lognormal(size=(rows, 1, 1)) * np.geomspace(0.3, 2, 6)[:, None]
        values = two_kinds(rng, rows)[..., None] + sd * rng.normal(size=(rows, 6, repeats))
        scenario, arm, _ = np.indices(values.shape).reshape(3, -1)
        table = ab.Table(values.mean(axis=2), replicates=Replicates(scenario, arm, values.ravel()))
        return problem(table, noise=None)

    assert_calibrated(make, make)


@pytest.mark.parametrize("noise", ["none", "gaussian:0.1"])
def test_the_identity_table_is_refused_or_answered_rightly(noise):
    shuffled = np.random.default_rng(0).permutation(np.eye(40))
    past, future = (problem(part, noise=noise) for part in np.split(shuffled, [30]))
    try:
        wrong = failures(past, future)
    except ab.InputError as error:
        message, wrong = str(error), 0
        assert "`assume='nothing'`" in message
    assert_rate_at_most(wrong, 10, DELTA)


def test_one_scenario_far_wilder_than_the_rest_does_not_spoil_a_small_table():
    means = np.random.default_rng(0).normal(size=(15, 5))
    means[7] = [90, -40, 3, 0, 55]
    assert calibrate("history", problem(means), seed=0).settings["threshold"] < 10


def test_the_rule_is_the_conformal_quantile_when_each_scenario_has_one_score():
    scores = np.random.default_rng(0).permutation(39)
    errors = 1.0 * (np.arange(50) <= scores[:, None])
    assert lowest_safe_rung(errors, DELTA) == np.sort(scores)[36 - 1] + 1
    assert lowest_safe_rung(errors[:8], DELTA) is None


def test_a_late_error_counts_against_every_lower_rung():
    errors = np.zeros((9, 5))
    errors[0, 3] = 1
    assert lowest_safe_rung(errors, DELTA) == 4


def test_no_replay_meets_a_row_that_its_prior_was_fitted_on(monkeypatch):
    fitted, met = [], []
    build, replay = registry.build, calibration.error_rates

    def noting_build(name, rest, *settings):
        prepared = build(name, rest, *settings)
        fitted.append((prepared.learner, set(rest.table.groups)))
        return prepared

    def noting_replay(job, *rest):
        seen = next(groups for learner, groups in fitted if learner is job.learner)
        assert not seen & {table.groups[row] for row in job.rows}
        met.extend(job.rows.tolist())
        return replay(job, *rest)

    monkeypatch.setattr(registry, "build", noting_build)
    monkeypatch.setattr(calibration, "error_rates", noting_replay)
    table = ab.Table(two_kinds(np.random.default_rng(0), 36), groups=np.arange(36) % 12)
    calibrate("history", problem(table), seed=0)
    assert set(met) == set(range(36))


def test_copies_of_a_row_are_held_out_together():
    table = ab.Table(np.tile(two_kinds(np.random.default_rng(0), 15), (2, 1)))
    for fold in split(table, 10, 0):
        assert set(fold[fold < 15] + 15) == set(fold[fold >= 15])


def test_the_threshold_depends_on_the_batch_size_and_not_on_threads():
    means = two_kinds(np.random.default_rng(0), 40)
    single, threaded, batched = (
        calibrate("history", problem(means, batch=batch), seed=0, executor=Threads(count)).settings
        for batch, count in [(1, 1), (1, 3), (30, 1)]
    )
    assert single == threaded != batched


def test_a_threshold_that_the_user_gives_promises_nothing():
    assert calibrate("history,threshold=2", problem(np.eye(3)), seed=0).guarantee == "none"


@pytest.mark.parametrize(
    ("means", "options", "words"),
    [
        (np.eye(8), {}, "at least 9 past scenarios, and the table has 8"),
        (np.eye(18), {"delta": 0.05}, "at least 19 past scenarios"),
        (np.eye(12), {"delta": 0, "noise": "none"}, "`delta=` above 0"),
        (np.eye(12), {"noise": "gaussian"}, "must know the sd"),
        ([[0, 1, np.nan]] * 12, {}, "No past scenario measured these options: 2"),
        ([[0, 1]] * 5 + [[0, np.nan]] * 7, {}, "has 5 with two or more options"),
    ],
)
def test_refusals_name_the_cause_and_offer_a_way_on(means, options, words):
    with pytest.raises(ab.InputError, match=f"{words}.*`assume='nothing'`"):
        calibrate("history", problem(means, **options), seed=0)
