"""Totals, amendments, lost plots and `analyze`."""

import contextlib
import functools
import sqlite3

import numpy as np
import pytest
from commands import run

import argbest as ab
from argbest.learners.questions.collected import of_totals, of_trials
from argbest.studies.totals.reading import read_totals


def start(tmp_path, arms="ABC", **options):
    problem = ab.Problem(list(arms), **{"eps": 0.5, "noise": "gaussian:1"} | options)
    return ab.Study.create(tmp_path / "s.db", problem, seed=0)


def finish(study, means, count=6, sd=1.0, effects=None):
    rng = np.random.default_rng(len(study.trials()))
    while trials := study.ask_batch(count):
        noise = [
            rng.normal(0, sd) + (effects[t.block] if effects is not None else 0) for t in trials
        ]
        study.tell_batch([(t, means[t.arm] + z) for t, z in zip(trials, noise, strict=True)])
    return study.status()


def total(arm, successes, trials, **more):
    return {"arm": arm, "successes": successes, "trials": trials, **more}


def test_a_shortlist_and_an_empty_answer_are_stored(tmp_path):
    status = finish(start(tmp_path, top=2), {"A": 3, "B": 0, "C": 3})
    assert status.answer == ab.Study(tmp_path / "s.db").status().answer == ["A", "C"]
    (other := tmp_path / "other").mkdir()
    status = finish(start(other, above=9), {"A": 3, "B": 0, "C": 3})
    assert (status.state, status.answer, status.best) == ("certified", [], None)


def test_lifts_over_a_control_cover_the_truth(tmp_path):
    status = finish(start(tmp_path, control="A", minimize=True), means := {"A": 0, "B": -1, "C": 2})
    assert status.answer == ["B"]
    assert status.arms[0].lift is None
    assert all(a.lift_interval[0] < means[a.arm] < a.lift_interval[1] for a in status.arms[1:])


def test_a_growing_file_of_totals_counts_once_and_a_billion_trials_are_one_event(tmp_path):
    study = start(tmp_path, noise="bernoulli", eps=0.0001, control="A")
    days = [
        total(arm, n, 10_000, period="mon") for arm, n in zip("ABC", (560, 570, 300), strict=True)
    ]
    study.add_totals(days)
    assert study.ask_round().shares == {"A": 0.5, "B": 0.5, "C": 0.0}
    with pytest.raises(ab.InputError, match="told before with other figures"):
        study.add_totals([total("A", 561, 10_000, period="mon")])
    study.add_totals(
        [
            *days,
            total("A", 56_000_000, 10**9, period="tue"),
            total("B", 56_100_000, 10**9, period="tue"),
        ]
    )
    status = ab.Study(tmp_path / "s.db").status()
    assert (status.state, status.guarantee, status.answer) == ("certified", "proven", ["B"])
    assert status.told == 2 * 10**9 + 30_000
    assert len(study.events()) < 12


def test_a_drift_common_to_all_arms_does_no_harm():
    problem = ab.Problem(["A", "B"], eps=0, delta=0.1, noise="bernoulli", control="A")
    rng, wrong = np.random.default_rng(0), 0
    for _ in range(100):
        totals = []
        for day in range(8):  # B gets more of the traffic on the better days.
            rate, sizes = 0.1 + 0.05 * day, (4000 - 450 * day, 500 + 450 * day)
            totals += [[arm, day, n, rng.binomial(n, rate), None] for arm, n in enumerate(sizes)]
            if (contest := of_totals(problem, totals)).verdict() >= 0:
                wrong += contest.chosen[1]
                break
    assert wrong <= 10


@pytest.mark.parametrize(
    ("noise", "given", "message"),
    [
        ("bernoulli", total("A", 11, 10), "11 successes in 10"),
        ("bernoulli", total("Z", 1, 10), "add_arm="),
        ("gaussian:1", total("A", 1, 10), "bernoulli"),
        ("gaussian", {"arm": "A", "count": 9, "mean": 1}, "needs its sd"),
        ("none", {"arm": "A", "count": 9, "mean": 1}, "exact"),
    ],
)
def test_bad_totals_change_nothing(tmp_path, noise, given, message):
    study = start(tmp_path, noise=noise)
    before = study.events()
    with pytest.raises(ab.InputError, match=message):
        study.add_totals([given])
    assert study.events() == before


def test_totals_whose_sd_contradicts_the_stated_one_lose_the_label(tmp_path):
    study = start(tmp_path, "AB")
    study.add_totals([{"arm": a, "count": 50, "mean": m, "sd": 9} for a, m in (("A", 0), ("B", 2))])
    assert study.status().guarantee == "none"


@pytest.mark.parametrize("noise", ["gaussian:1", "gaussian"])
def test_a_certified_study_is_reopened_for_a_challenger(tmp_path, noise):
    means = {"A": 0, "B": 3, "C": 0, "D": 6}
    told = finish(study := start(tmp_path, noise=noise, eps=1), means).told
    study.amend(add_arm="D")
    assert (study.status().state, study.status().told) == ("running", told)
    status = finish(ab.Study(tmp_path / "s.db"), means)
    assert (status.best, status.guarantee) == (
        "D",
        "proven",
    )
    assert "as they now are" in status.statement
    study.amend(drop_arm="D")
    assert finish(study, means).best == "B"
    study.amend(add_arm="D")
    assert study.status().best == "D"


def test_a_wider_eps_ends_a_study_on_the_evidence_that_it_has(tmp_path):
    study = start(tmp_path, eps=0.01)
    study.amend(budget=90)
    within = finish(study, dict.fromkeys("ABC", 0)).within
    study.amend(eps=3 * within)
    assert study.status().state == "certified"


def test_an_arm_added_because_the_leader_was_unlucky_gains_nothing_by_it():
    problem = ab.Problem(range(2), eps=0.1, delta=0.3, noise="bernoulli")
    rng, changes = np.random.default_rng(0), {"eps": 0.1, "added": [[100]], "dropped": []}
    arms, places, wrong = np.repeat([0, 1], [200, 100]), np.r_[0:200, 0:100], 0
    for _ in range(100):
        values = np.r_[np.zeros(100), rng.random(100) < 0.6, rng.random(100) < 0.499]
        contest = of_trials(problem, arms, places, values[None], changes)
        wrong += contest.proves(ab.Claim(1, 0, -0.1))
    assert wrong <= 8


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({"control": "A"}, {"drop_arm": "A"}, "is the control"),
        ({"top": 3}, {"drop_arm": "A"}, "needs 3"),
        ({}, {"add_arm": ["D", "A"]}, "already has"),
        ({}, {"drop_arm": "Z"}, "no arm 'Z'"),
        ({}, {"eps": -1}, "0 or more"),
        ({}, {"add_level": "a=b"}, "no factors"),
        ({"cost": [1, 2, 3]}, {"add_arm": "D"}, "`cost=`"),
        ({"cost": [1, 2, 3]}, {"add_arm": "D", "cost": -1}, "cost"),
        ({"median": True}, {"add_arm": "D"}, "cannot change"),
    ],
)
def test_bad_amendments_change_nothing(tmp_path, options, change, message):
    study = start(tmp_path, **options)
    before = study.events()
    with pytest.raises(ab.InputError, match=message):
        study.amend(**change)
    assert study.events() == before
    assert study.problem.arms == tuple("ABC")


def test_outcomes_are_checked_kept_and_corrected(tmp_path):
    study = start(tmp_path, "AB", noise="none", limit="purity>=95")
    first, second = study.ask_batch(2)
    for outcomes, message in (({}, "needs its purity"), ({"purty": 1}, "no outcome 'purty'")):
        with pytest.raises(ab.InputError, match=message):
            study.tell(first, 9, outcomes=outcomes)
    study.tell(first, 9, outcomes={"purity": 90})
    study.tell(second, 1, outcomes={"purity": 90})
    study.tell(study.ask(), 9, outcomes={"purity": 90})  # The repeat that checks exactness.
    assert "no option meets purity>=95" in study.status().headline()
    with pytest.raises(ab.InputError, match="already told"):
        study.tell(second, 1, outcomes={"purity": 95})
    study.tell(second, 1, outcomes={"purity": 95}, correct=True)
    assert study.status().answer == ["B"]


@pytest.mark.parametrize("options", [{}, {"top": 1}])
def test_a_lost_plot_is_not_issued_again_and_blocks_do_not_bias_the_means(tmp_path, options):
    study = start(tmp_path, "ABCDEF", blocks=range(200), noise="gaussian", **options)
    means, effects = dict(zip("ABCDEF", (5, 4, 0, 1, 2, -9), strict=True)), 50.0 * np.arange(200)
    lost, *rest = study.ask_batch(6)
    assert [t.arm for t in (lost, *rest)] != list("ABCDEF")
    assert len({t.block for t in rest}) == 1
    study.tell_batch([(lost, "lost"), *((t, means[t.arm] + effects[t.block]) for t in rest)])
    assert study.status().held_back == 0
    status = finish(study, means, sd=0.3, effects=effects)
    assert (status.best, status.guarantee) == ("A", "proven")
    assert status.within <= 0.5
    assert sum((t["arm"], t["block"]) == (lost.arm, lost.block) for t in study.trials()) == 1
    found = {arm.arm: arm.estimate - status.arms[0].estimate + 5 for arm in status.arms}
    assert found == pytest.approx(means, abs=0.7)
    study.amend(add_arm="G")
    met = {t["block"] for t in study.trials()}
    assert finish(study, means | {"G": -5}, sd=0.3, effects=effects).best == "A"
    assert not met & {t["block"] for t in study.trials() if t["arm"] == "G"}


def results(tmp_path, lines, header="arm,value", **columns):
    (path := tmp_path / "results.csv").write_text("\n".join([header, *lines]))
    return ab.read_table(path, arm="arm", value="value", **columns)


def test_analyze_unbalanced_results_whatever_their_order_and_go_on_from_them(tmp_path):
    analyze = functools.partial(ab.analyze, noise="gaussian")
    rng, means = np.random.default_rng(0), {"A": 0.0, "B": 0.3, "C": -3}
    lines = [
        f"{a},{rng.normal(means[a]):.3f}"
        for a, n in zip("ABC", (90, 20, 25), strict=True)
        for _ in range(n)
    ]
    status = analyze(results(tmp_path, lines), eps=0.3, start=tmp_path / "s.db")
    assert status.state == "running"
    assert status.within > 0.3
    assert status.remaining > 10
    assert analyze(results(tmp_path, sorted(lines)), eps=0.3).within == status.within
    assert analyze(results(tmp_path, lines), eps=1.2 * status.within).state == "certified"
    assert analyze(results(tmp_path, lines), above=-1.5).answer == ["A", "B"]
    assert ab.Study(tmp_path / "s.db").status().told == 135


def test_analyze_bounds_hold_for_paired_results_with_holes():
    analyze = functools.partial(ab.analyze, noise="gaussian")
    rng, misses, means = np.random.default_rng(0), 0, np.array([1.0, 0, 0, 0])
    for _ in range(40):
        values = means + rng.normal(0, 40, (12, 1)) + rng.normal(0, 3, (12, 4))
        values[rng.random((12, 4)) < 0.1] = np.nan
        status = analyze(ab.Table(values), delta=0.2)
        misses += status.within < 1 - means[status.best]
        assert status.within < 15
    assert misses <= 8


def test_analyze_with_a_limit(tmp_path):
    lines = [
        f"{arm},{value},{purity}"
        for arm, value, purity in (("A", 9, 90), ("B", 5, 99), ("C", 1, 99))
    ]
    table = results(tmp_path, lines, "arm,value,purity", outcomes="purity")
    assert ab.analyze(table, noise="none", limit="purity>=95").answer == ["B"]


def day(rate, arms="ABC", **more):
    return [total(arm, rate, 1000, **more) for arm in arms]


def test_totals_never_meet_those_of_another_period(tmp_path):
    study = start(tmp_path, "AB", noise="bernoulli", eps=0.001, control="A")
    study.add_totals(day(100, "AB"))
    study.amend(add_arm="C")
    with pytest.raises(ab.InputError, match="C has missed a period"):
        study.add_totals(day(100))
    study.add_totals(day(101, period="2"))
    study.add_totals([*day(100, "AB"), {"arm": "C", "trials": 0}])
    study.add_totals(day(500, "CBA"))
    assert [arm.lift for arm in study.status().arms] == [None, 0, 0]
    assert [t["reward"] for t in study.trials() if t["arm"] == "C"] == [0.101, None, 0.5]
    study.add_totals([*day(100, "AB"), *day(100, "AB")])
    with pytest.raises(ab.InputError, match="C has missed a period"):
        study.add_totals(day(500, "C"))


def test_an_arm_added_before_the_totals_is_compared_from_their_first_period(tmp_path):
    study = start(tmp_path, "AB", noise="bernoulli", eps=0.01, control="A")
    study.tell_batch([(trial, trial.id % 2) for trial in study.ask_batch(6)])
    study.amend(add_arm="C")
    study.add_totals([*day(100, "AB"), *day(500, "C")])
    assert (study.status().state, study.status().answer) == ("certified", ["C"])


def test_the_total_that_got_an_arm_added_does_not_count(tmp_path):
    study = start(tmp_path, "A", noise="bernoulli", eps=0.01, above=0.3)
    study.add_totals(day(100, "A", period="mon"))
    study.amend(add_arm="B")
    study.add_totals(day(500, "B", period="mon"))
    assert study.status().state == "running"


def test_a_file_of_totals_may_be_sorted_by_arm_but_not_count_twice(tmp_path):
    study = start(tmp_path, "AB", noise="bernoulli", eps=0.001)
    text = b"day,arm,n,successes\n1/5,A,90,5\n1/7,A,90,6\n1/5,B,90,7\n1/6,B,90,8\n1/7,B,90,9\n"
    study.add_totals(read_totals(text, {}))
    with pytest.raises(ab.InputError, match="other periods' names"):
        study.add_totals(read_totals(text.replace(b"1/", b"Jan "), {}))
    assert study.status().told == 450
    study.add_totals([total("B", 0, 0, period="1/6")], correct=True)
    assert study.status().told == 360


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"day,arm,n,successes\nmon,A,9,5\n,B,9,6\n", "Line 3 .* no period"),
        (b"day,arm,n,successes\nmon,A,9,5\ntue,,9,5\n", "Line 3 .* no arm"),
        (b"arm,n,successes\nA,9,5\nA,9,5\nB,9,6\n", "column of periods"),
    ],
)
def test_totals_that_do_not_show_their_period_or_arm_are_refused(text, message):
    with pytest.raises(ab.InputError, match=message):
        read_totals(text, {})


def test_a_spread_lost_to_rounding_proves_nothing():
    totals = [{"arm": a, "count": 500, "mean": 1e9 + m, "sd": 1} for a, m in enumerate((0, 0.01))]
    assert ab.analyze(totals, eps=0.001).state == "running"


def test_analyze_leaves_out_the_totals_of_an_arm_that_costs_too_much():
    totals = [total(arm, n, 1000) for arm, n in zip("ABC", (900, 100, 500), strict=True)]
    assert ab.analyze(totals, cost=[9, 1, 1], limit="cost<=2").answer == ["C"]


@pytest.mark.parametrize(
    ("options", "answer"), [({"top": 2}, ["A", "B"]), ({"limit": "purity>=95"}, ["B"])]
)
def test_blocks_that_run_out_leave_a_guess_at_the_question_asked(tmp_path, options, answer):
    study = start(tmp_path, noise="bounded:0:100", blocks=range(4), **options)
    while trial := study.ask():
        reward, purity = {"A": (99, 80), "B": (50, 96), "C": (40, 99)}[trial.arm]
        study.tell(trial, reward, outcomes={"purity": purity} if "limit" in options else None)
    status = study.status()
    assert (status.state, status.answer) == ("exhausted", answer)
    assert (status.within is None) == ("limit" in options)


def test_an_outcome_that_is_noisier_than_stated_loses_the_label(tmp_path):
    rng, study = np.random.default_rng(0), start(tmp_path, "AB", limit="purity>=95")

    def pull(arm):
        return {"reward": rng.normal(), "purity": rng.normal(95, 30)}

    for trial in study.ask_batch(20):
        study.tell(trial, rng.normal(), outcomes={"purity": rng.normal(95, 30)})
    lines = [f"{t['arm']},{t['reward']},{t['purity']}" for t in study.trials()]
    table = results(tmp_path, lines, "arm,value,Purity", outcomes="purity")
    analysis = ab.analyze(table, noise="gaussian:1", limit="purity>=95")
    for found in (study.status(), analysis, ab.find(study.problem, pull, seed=0)):
        assert found.guarantee == "none"
        assert "must hold for purity" in found.statement


def test_an_export_gives_each_totals_period(tmp_path):
    with start(tmp_path, noise="bernoulli") as study:
        study.add_totals([total("A", 5, 10, period="Monday")])
        sheet = study.export()
        assert "period" in sheet.columns
        assert sheet.rows[0]["period"] == "Monday"
        assert type(study.status(forecast=True).remaining_is_floor) is bool


def test_losing_a_trial_twice_after_the_verdict_changes_nothing(tmp_path):
    with start(tmp_path, "AB", noise="gaussian:0.01") as study:
        *trials, last = study.ask_batch(6)
        study.tell_batch([(trial, 9.0 * (trial.arm == "A")) for trial in trials])
        study.tell(last, "lost")
        events = study.events()
        study.tell(last, "lost")
        assert study.events() == events


def test_results_with_no_control_beside_them_are_reported(path):
    problem = ab.Problem(["old", "new"], control="old", eps=0.1, noise="bernoulli")
    study = ab.Study.create(path, problem)
    with study.transaction():
        trials = study.ask_batch(1, arm="old") + study.ask_batch(4, arm="new")
    study.tell_batch([(trial, 1) for trial in trials])
    assert "3 results had no trial of the control" in " ".join(study.status().warnings)


def test_an_amended_studys_snapshot_is_no_larger_than_its_results_need(path, monkeypatch):
    monkeypatch.setattr("argbest.studies.log.journal._LEARNER_TAIL", 0)
    with ab.Study.create(path, ab.Problem(list(range(40)), eps=0.01, noise="bernoulli")) as study:
        study.amend(add_arm=40)
        study.tell_batch([(trial, trial.id % 2) for trial in study.ask_batch(82)])
    with contextlib.closing(sqlite3.connect(path)) as database:
        sizes = dict(database.execute("select part, length(content) from argbest_snapshots"))
    assert sizes["learner"] < 8000


def test_a_moved_limit_keeps_every_result_and_reopens_the_study(tmp_path):
    means, rng = {"a": (10, 94), "b": (5, 99)}, np.random.default_rng(0)
    problem = ab.Problem(["a", "b"], noise="gaussian:1", eps=1, limit="purity>=95")

    def finish():
        with ab.Study.open(path) as study:
            while trial := study.ask():
                reward, purity = rng.normal(means[trial.arm])
                study.tell(trial, reward, outcomes={"purity": purity})
            return study.status()

    ab.Study.create(path := tmp_path / "s.db", problem).close()
    strict = finish()
    assert "not one of them" in run("amend", path, "--limit", "purity<=99").err
    assert run("amend", path, "--limit", "purity>=92+-0.5").status == 0
    eased = finish()
    assert (strict.answer, eased.answer, eased.guarantee) == (["b"], ["a"], "proven")
    assert "purity>=92" in eased.statement
    assert strict.told <= eased.told < 2 * strict.told


def test_a_control_that_misses_a_limit_on_its_cost_is_still_compared_with():
    options = {"noise": "gaussian:1", "eps": 1, "limit": "cost<=5", "control": "old"}
    problem = ab.Problem(["old", "new", "gold"], cost=[9, 2, 9], **options)
    assert list(problem.arms) == ["old", "new"]


def test_a_control_that_is_kept_for_a_limit_is_not_said_to_be_unbeaten():
    means, rng = {"old": (5, 99), "new": (10, 80)}, np.random.default_rng(0)
    problem = ab.Problem([*means], noise="gaussian:1", eps=1, limit="purity>=95", control="old")

    def trial(arm):
        return dict(zip(("reward", "purity"), rng.normal(means[arm]), strict=True))

    assert "keep old, which no option that meets the limits" in str(ab.find(problem, trial))
