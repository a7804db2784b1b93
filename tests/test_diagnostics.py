"""A label falls when the results contradict its premise, and rarely otherwise."""

import numpy as np
import pytest
from commands import run_json
from rates import assert_rate_at_most

import argbest as ab
from argbest.core.sample import Sample
from argbest.inference.diagnostics import diagnose
from argbest.studies.study import journal_of


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.db"


def verdicts(problem, pull, runs, **options):
    """Yield the verdicts of searches in which `pull(rng, arm, ...)` gives the rewards."""
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        yield ab.find(problem, lambda *at, rng=rng: pull(rng, *at), seed=seed, **options)


def wrongly_proven(problem, pull, good, runs, **options):
    found = verdicts(problem, pull, runs, **options)
    return sum(each.guarantee == "proven" and each.arm not in good for each in found)


def told(path, noise, pairs, arms="ab", **options):
    """Return a study after these trials."""
    worst, eps = options.pop("worst", None), options.pop("eps", 0)
    problem = ab.Problem(list(arms), noise=noise, eps=eps, **options)
    study = ab.Study.create(path, problem, worst=worst)
    study.tell_batch([(study.ask(arm=arm), reward) for arm, reward in pairs])
    return study


def finish(study, reward):
    while trial := study.ask():
        study.tell(trial, reward(trial.arm))
    return study.status()


@pytest.mark.parametrize("scores", [(0, 1), (3, 250)])
def test_rare_successes_taken_for_bell_shaped_are_never_proven(scores):
    problem = ab.Problem([0.01, 0.05], noise="gaussian", eps=0.01 * (scores[1] - scores[0]))
    found = verdicts(problem, lambda rng, rate: scores[rng.random() < rate], 40, max_pulls=600)
    ended = [each for each in found if each.state != "exhausted"]
    assert len(ended) > 10
    assert {(each.state, each.guarantee) for each in ended} == {("stopped", "none")}
    assert all("bell-shaped errors would not" in str(each).replace("\n", " ") for each in ended)


def test_mostly_zero_amounts_are_not_taken_for_bell_shaped():
    def revenue(rng, rate):
        return rng.exponential(1) * (rng.random() < rate)

    problem = ab.Problem([0.02, 0.1], noise="gaussian", eps=0.02)
    assert_rate_at_most(wrongly_proven(problem, revenue, [0.1], 60, max_pulls=400), 60, 0.05)


@pytest.mark.parametrize("arms", [2, 6])
def test_an_sd_stated_far_too_small_is_rarely_proven_wrongly(arms):
    problem = ab.Problem(
        [0.0] + [-0.6 - arm / 100 for arm in range(1, arms)], noise="gaussian:1", eps=0.5
    )
    errors = wrongly_proven(problem, lambda rng, mean: rng.normal(mean, 5), [0.0], 300)
    assert_rate_at_most(errors, 300, 0.05)


def test_a_variance_stated_far_too_small_is_noticed():
    rng, arms = np.random.default_rng(0), np.arange(80) % 2
    sample = Sample("ab", np.arange(80), arms, rng.normal(0, 5, 80))
    assert "vary more" in ab.BoundedVariance(1).contradiction(sample)
    assert ab.BoundedVariance(25).contradiction(sample) is None


def test_a_spike_that_was_seen_ends_the_proof():
    def time(rng, arm):
        return rng.normal(12 if arm == "steady" else 200 if rng.random() < 0.05 else 10, 0.3)

    problem = ab.Problem(["spiky", "steady"], noise="gaussian", eps=0.5, minimize=True)
    spiked = [v for v in verdicts(problem, time, 80) if max(r for _, r in v.history) > 100]
    assert len(spiked) > 10
    assert {each.guarantee for each in spiked} == {"none"}


def test_lopsided_errors_are_noticed():
    rng, arms = np.random.default_rng(0), np.arange(600) % 3
    sample = Sample("abc", np.arange(600), arms, rng.beta(1, 3, 600))
    assert "lopsided" in ab.Gaussian().contradiction(sample)


@pytest.mark.parametrize(("count", "falls"), [(8, True), (70, False)])
def test_a_handful_of_timings_proves_nothing_under_gaussian(count, falls):
    rng, arms = np.random.default_rng(0), np.arange(2 * count) % 2
    sample = Sample("ab", np.arange(len(arms)), arms, rng.normal(10 + arms), timed=True)
    problem = ab.Problem(["a", "b"], noise="gaussian", eps=0.5, minimize=True)
    assert bool(diagnose(problem, sample, (0,), means=False).noise) == falls


@pytest.mark.parametrize(
    ("noise", "draw"),
    [
        ("gaussian:1", lambda rng, mean: rng.normal(mean)),
        ("gaussian", lambda rng, mean: rng.normal(mean, 0.2 + mean / 2)),
        ("gaussian", lambda rng, mean: round(rng.normal(2 * mean))),
        ("variance:1", lambda rng, mean: mean + rng.standard_t(3) / 3**0.5),
    ],
)
def test_a_true_premise_rarely_loses_its_label(noise, draw):
    problem = ab.Problem([0.0, 1.0, 2.0], noise=noise, eps=0.5)
    fallen = sum(each.guarantee == "none" for each in verdicts(problem, draw, 300))
    assert_rate_at_most(fallen, 300, 0.02)


@pytest.mark.parametrize("learner", ["kl-lucb", "successive-elimination"])
def test_a_stated_sd_proves_nothing_of_blocks_unless_they_cancel(learner):
    def score(rng, arm, block):
        return np.random.default_rng(block).normal(0, 10) + rng.normal(arm)

    problem = ab.Problem([0, 1], noise="gaussian:1", eps=0.5, blocks=range(2000))
    assert {each.guarantee for each in verdicts(problem, score, 3, learner=learner)} == {"none"}
    assert [each.guarantee for each in verdicts(problem, score, 3)] == ["proven"] * 3


def test_intervals_allow_for_the_blocks_own_effects(path):
    pairs = [("a", 20), ("b", 21), ("a", -15), ("a", -25)]
    status = told(path, "gaussian:1", pairs, blocks=range(9)).status()
    assert not any(arm.ruled_out for arm in status.arms)
    assert status.arms[1].interval == (-np.inf, np.inf)
    assert status.within is None
    assert "cross-validation folds" in status.statement


@pytest.mark.parametrize(
    "options",
    [{"assume": "lipschitz:1"}, {"assume": "unimodal"}, {"assume": "table"}, {"assume": "linear"}],
)
def test_a_learner_that_ignores_the_premise_does_not_state_it(options):
    table = ab.Table([[0, 1, 2], [2, 1, 0]], arms=[0, 1, 2])
    problem = ab.Problem(table, noise="gaussian", eps=1, **options)
    learner = "race" if options["assume"] == "linear" else None
    [verdict] = verdicts(problem, lambda rng, arm: rng.normal(arm, 0.3), 1, learner=learner)
    assert verdict.guarantee == "proven"
    assert "the true means" not in verdict.statement
    assert "not used" in verdict.statement or "no use of" in verdict.statement
    assert "the true means" not in ab.plan(problem, learner=learner, runs=2).statement


def test_the_label_falls_in_the_text_the_json_and_the_page(path):
    study = ab.Study.create(path, ab.Problem(["a", "b"], noise="gaussian:1", eps=1), seed=0)
    rewards = iter([0, 50, 20, 80, 45, 60, 50, 50, 50])
    status = finish(study, lambda arm: next(rewards))
    assert (status.state, status.guarantee, status.within) == ("stopped", "none", None)
    assert run_json("status", path)["guarantee"] == "none"
    assert run_json("status", path)["state"] == run_json("ask", path)["state"] == "stopped"
    for text in (" ".join(str(status).split()), ab.to_html(status)):
        assert "vary more than the stated sd of 1" in text
        assert "Proven" not in text


def test_a_proof_under_bell_shaped_noise_says_how_common_an_outlier_it_could_miss():
    problem = ab.Problem([0.0, 0.5], noise="gaussian:1", eps=0.1)
    [verdict] = verdicts(problem, lambda rng, mean: rng.normal(mean), 1)
    trials = sum(arm == verdict.arm for arm, _ in verdict.history)
    one_in = max(m for m in range(1, trials) if (1 - 1 / m) ** trials <= problem.delta)
    said = f"With {trials} trials of the answer, an outlier that strikes 1 trial in {one_in} could"
    assert said in verdict.statement
    [bounded] = verdicts(problem.replace(noise="bounded:0:1"), lambda _, mean: mean, 1)
    assert "outlier" not in bounded.statement


def test_a_typo_costs_the_label_until_it_is_corrected(path):
    table = ab.Table([[0.2, 0.5], [0.5, 0.2]], arms=["a", "b"])
    study = ab.Study.create(path, ab.Problem(table, assume="table", noise="gaussian:0.5", eps=0.1))
    study.tell(trial := study.ask(), 42)
    assert study.status().guarantee == "none"
    assert "Trial 1 has the result 42, far outside" in str(study.status())
    study.tell(trial, 0.42, correct=True)
    assert (study.status().guarantee, study.status().warnings) == ("proven", [])


def test_exact_trials_that_differ_end_the_proof(path):
    status = told(path, "none", [("a", 1), ("a", 9), ("b", 0)]).status()
    assert (status.state, status.guarantee) == ("stopped", "none")
    assert "a gave both 1 and 9" in status.statement


@pytest.mark.parametrize("minimize", [True, False])
def test_a_worst_value_on_the_better_side_ends_the_proof(path, minimize):
    study = told(path, "gaussian:1", [("a", "failed"), ("b", 2)], worst=0, minimize=minimize)
    assert ("gains by failing" in study.status().statement) == minimize


BROKEN = {"linear": [0, 9, 1, 3, 4], "unimodal": [5, 9, 0, 7, 1], "lipschitz:1": [0, 9, 1, 3, 4]}


@pytest.mark.parametrize("assume", BROKEN)
def test_results_that_break_a_shape_are_noticed_and_others_are_not(assume):
    problem = ab.Problem(range(5), assume=assume, noise="gaussian:0.2", eps=0.5)
    arms = np.arange(5)
    for means, broken in ((np.array(BROKEN[assume]), True), (0.9 * arms, False)):
        sample = Sample(problem.arms, arms + 1, arms, means.astype(float))
        assert bool(diagnose(problem, sample, (), means=True).means) == broken


def misfitting():
    table = ab.Table([[1, 0, 0], [0, 1, 0], [0, 0, 1]], arms=["a", "b", "c"])
    return ab.Problem(table, assume="table", noise="gaussian:0.5", eps=0.2), {
        "a": -9,
        "b": -5,
        "c": -7,
    }


def test_after_a_misfit_the_measurements_decide_and_the_study_can_go_on(path):
    (problem, means), rng = misfitting(), np.random.default_rng(0)
    study = ab.Study.create(path, problem, seed=0)
    study.tell_batch([(study.ask(arm=arm), means[arm]) for arm in "abc"])
    status = study.status()
    assert (status.state, status.best, status.guarantee) == ("misfit", "b", "none")
    assert not status.arms[1].ruled_out
    assert run_json("amend", path, "--assume", "nothing")["state"] == "running"
    status = finish(ab.Study.open(path), lambda arm: rng.normal(means[arm], 0.5))
    assert (status.best, status.guarantee, status.learner) == ("b", "proven", "race")
    assert "95%" in status.statement
    assert "rows" not in status.statement
    with pytest.raises(ab.InputError, match="only change to `assume='nothing'`"):
        study.amend(assume="linear")


def test_after_a_misfit_find_goes_on_with_its_pulls():
    (problem, means), rng, calls = misfitting(), np.random.default_rng(0), []

    def pull(arm):
        calls.append(arm)
        return rng.normal(means[arm], 0.5)

    first = ab.find(problem, pull, seed=0)
    assert (first.state, first.arm) == ("misfit", max(first.history, key=lambda p: p[1])[0])
    second = ab.find(problem.replace(assume="nothing"), pull, resume=first)
    assert (second.arm, second.guarantee, second.pulls) == ("b", "proven", len(calls))


def test_the_order_of_earlier_results_across_arms_does_not_matter(tmp_path):
    rng, rates = np.random.default_rng(0), {"a": 0.05, "b": 0.08, "c": 0.04}
    own = [[(arm, int(x)) for x in rng.random(3000) < rate] for arm, rate in rates.items()]
    orders = {
        "grouped": [[line for lines in own for line in lines]],
        "interleaved": [[line for lines in zip(*own[::-1], strict=True) for line in lines]],
        "a file each": own,
    }
    for name, files in orders.items():
        problem = ab.Problem(list(rates), noise="bernoulli", eps=0.01)
        study = ab.Study.create(tmp_path / f"{name}.db", problem, seed=0)
        for lines in files:
            study.add_earlier(lines, as_evidence=True)
        status = study.status()
        assert (status.state, status.best, status.guarantee) == ("certified", "b", "proven")


def test_a_budget_below_the_arms_tries_them_at_random_and_promises_nothing(path):
    problem = ab.Problem(range(200), noise="gaussian:1", eps=0.5)
    study = ab.Study.create(path, problem, budget=40, seed=0)
    assert study.status().guarantee == "none"
    assert "none can be certified" in study.status().statement
    asked = [trial.arm for trial in study.ask_batch(40)]
    found = ab.find(problem, lambda arm: 0.0, max_pulls=40, seed=0)
    assert asked == [arm for arm, _ in found.history]
    assert len(set(asked)) == 40
    assert 10 <= sum(arm >= 100 for arm in asked) <= 30
    study.amend(budget=300)
    asked += [trial.arm for trial in study.ask_batch(160)]
    resumed = ab.find(problem, lambda arm: 0.0, max_pulls=200, resume=found)
    assert asked == [arm for arm, _ in resumed.history]
    assert (len(set(asked)), study.status().guarantee) == (200, "proven")


def test_a_capped_simulation_does_not_favour_the_first_arms():
    problem = ab.Problem(ab.Table([[0] * 19 + [9]]), assume="nothing", noise="gaussian:1", eps=1)
    result = ab.simulate(problem, learner="race", max_pulls=10, runs=400).results[0]
    assert 0.35 < result.leader_error_rate < 0.65


def test_an_eps_in_the_wrong_units_is_pointed_out(path):
    problem = ab.Problem(["a", "b"], noise="bernoulli", eps=5)
    for result in (ab.find(problem, lambda arm: 0), ab.Study.create(path, problem).status()):
        assert "write 0.05" in result.statement
    assert "write 0.05" in " ".join(ab.plan(problem).warnings)


def test_an_option_tried_before_a_change_of_noise_is_not_called_untried(path):
    table = ab.Table(np.random.default_rng(0).normal(0, 1, (30, 3)), arms=list("abc"))
    options = {"noise": "gaussian:0.1", "cell_noise": 0, "eps": 0.2, "delta": 0.1}
    with ab.Study.create(path, ab.Problem(table, assume="history", **options), seed=0) as study:
        study.tell(trial := study.ask(), 0.0)
        study.amend(noise="gaussian:0.15")
        status = study.status()
    assert (status.best, status.guide_only) == (trial.arm, 1)
    assert "never tried" not in status.statement


def test_a_history_verdict_shows_the_model_and_explains_an_untried_answer(path):
    rng = np.random.default_rng(0)
    table = ab.Table(rng.normal(0, 0.1, (30, 3)) + np.array([0, 5, 0]), arms=list("abc"))
    options = {"noise": "gaussian:0.1", "eps": 1, "delta": 0.1}
    problem = ab.Problem(table, assume="history", **options)
    status = finish(ab.Study.create(path, problem, seed=0), lambda arm: 5.0 * (arm == "b"))
    assert [arm.model_estimate for arm in status.arms] == pytest.approx([0, 5, 0], abs=0.3)
    assert (status.best, status.arms[1].trials) == ("b", 0)
    assert "b was never tried" in status.statement
    assert "b was never tried" in ab.find(problem, lambda arm: 0.0, seed=0).statement
    drawn = ab.plots.arm_intervals(status).axes[0].get_yticklabels()
    assert drawn[0].get_text() == "b"


def test_later_lists_of_evidence_never_reorder_what_has_counted(path):
    table = ab.Table([[0.51, 0.49], [0.49, 0.51]], arms=["a", "b"])
    study = ab.Study.create(path, ab.Problem(table, assume="table", noise="bernoulli", eps=0.01))
    study.add_earlier([("a", place % 2) for place in range(40)], as_evidence=True)
    for place in range(38):
        study.add_earlier([("b", place % 2)], as_evidence=True)
    journal = journal_of(study)
    counted = [journal.policy().trial_at(journal.ledger, slot) for slot in range(78)]
    assert (counted, study.status().state) == (list(range(78)), "running")


def test_many_paired_arms_rarely_raise_a_false_alarm():
    rng, (blocks, arms) = np.random.default_rng(0), np.divmod(np.arange(900), 30)
    samples = (Sample(range(30), blocks, arms, rng.normal(size=900), blocks) for _ in range(300))
    assert_rate_at_most(sum(bool(ab.Gaussian().contradiction(s)) for s in samples), 300, 0.02)


def test_a_paired_arm_may_copy_another():
    rng, (blocks, arms) = np.random.default_rng(0), np.divmod(np.arange(90), 3)
    rewards = rng.normal(size=(30, 2))[:, [0, 0, 1]].ravel()
    assert ab.Gaussian().contradiction(Sample("abc", np.arange(90), arms, rewards, blocks)) is None


@pytest.mark.parametrize("written", [lambda x: round(x, 6), lambda x: round(x, 2)])
def test_exact_trials_may_be_written_with_fewer_digits(written):
    rows = [[1 / 3, 2 / 3, 0.1], [2 / 3, 1 / 3, 0.2]]
    problem = ab.Problem(rows, noise="none", eps=0.01, assume="table")
    assert ab.find(problem, lambda arm: written(rows[0][arm])).guarantee == "proven"


def test_every_result_prints_its_warnings():
    problem = ab.Problem(ab.Table([[0, 0.1]]), assume="nothing", noise="gaussian:1", eps=0.01)
    assert "Warning: 4 of 4 runs" in str(ab.simulate(problem, max_pulls=5, runs=4))
    assert "Warning: With no guess" in str(
        ab.plan(ab.Problem(["a", "b"], noise="gaussian:1", eps=1))
    )
