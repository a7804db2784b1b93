"""`analyze(final=True)`: its bounds beside SciPy's, its error rates, and the next step."""

import math

import numpy as np
import pandas as pd
import pytest
from commands import refusal, run, run_json
from rates import assert_rate_at_most
from scipy import stats

import argbest as ab
from argbest.inference.critical import dunnett, tukey
from argbest.learners.questions.collected import of_totals, of_trials
from argbest.learners.questions.final import finished

NORMAL = {"final": True, "noise": "gaussian"}
EQUAL = {"final": True, "noise": "gaussian-equal"}


def groups(*samples, **columns):
    arms = np.repeat(range(len(samples)), [*map(len, samples)])
    frame = {"arm": arms, "y": np.concatenate(samples), **columns}
    return ab.read_table(frame, arm="arm", value="y", outcomes=[*columns] or None)


def field(means, sites=10, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(means, 1, (sites, len(means))) + rng.normal(0, 5, (sites, 1))


def paired(values):
    return ab.Table(
        values,
        scenarios=[f"s{at}" for at in range(len(values))],
        arms=[*"abcdefgh"][: len(values[0])],
    )


def lifts(status):
    return [arm.lift_interval for arm in status.arms if arm.lift_interval]


def out(status):
    return [arm.arm for arm in status.arms if arm.ruled_out]


def test_critical_values_are_those_of_the_tables():
    assert stats.norm.isf(dunnett(9, 0.5, 0.05)) == pytest.approx(2.42, abs=0.005)
    assert stats.norm.isf(dunnett(9, 0.5, 0.05, sides=2)) == pytest.approx(2.69, abs=0.005)
    assert stats.norm.isf(tukey(10, 0.05)) * 2**0.5 == pytest.approx(4.474, abs=0.001)
    assert dunnett(9, 0.5, 1e-50) == 1e-50 / 9


def test_lifts_over_a_control_are_dunnetts():
    samples = np.random.default_rng(0).normal(size=(5, 20))
    wary = lifts(ab.analyze(groups(*samples), control=0, **NORMAL))
    theirs = stats.dunnett(*samples[1:], control=samples[0], random_state=0).confidence_interval()
    status = ab.analyze(groups(*samples), control=0, **EQUAL)
    np.testing.assert_allclose(lifts(status), np.transpose(theirs), atol=0.004)
    assert 1 < np.ptp(wary, axis=1).mean() / np.ptp(lifts(status), axis=1).mean() < 1.1
    assert status.guarantee == "approximate"


def test_two_arms_get_welchs_interval_or_the_paired_one():
    rng = np.random.default_rng(0)
    old, new = rng.normal(0, 1, 40), rng.normal(0, 3, 12)
    welch = stats.ttest_ind(new, old, equal_var=False).confidence_interval()
    np.testing.assert_allclose(lifts(ab.analyze(groups(old, new), control=0, **NORMAL)), [welch])
    pair = field([0, 1])
    status = ab.analyze(paired(pair), control="a", **NORMAL)
    np.testing.assert_allclose(
        lifts(status), [stats.ttest_rel(*pair.T[::-1]).confidence_interval()]
    )


def test_ranks_follow_tukeys_test():
    samples = np.random.default_rng(0).normal([[0], [0.3], [1], [1.6], [2.5]], 1, (5, 25))
    found = stats.tukey_hsd(*samples)
    beats = (found.pvalue < 0.05) & (found.statistic > 0)
    status = ab.analyze(groups(*samples), **EQUAL)
    expected = [*zip(1 + beats.sum(axis=0), 5 - beats.sum(axis=1), strict=True)]
    assert [arm.rank_interval for arm in status.arms] == expected
    assert "tier" in str(status)
    assert len(ab.plots.rank_intervals(status).axes[0].patches) == 5


def test_an_arm_that_met_only_the_best_blocks_gains_nothing():
    values = field([0, 0, 3, 0, 0, 0], sites=12)
    values[np.argsort(values.mean(axis=1))[:8], 0] = np.nan
    status = ab.analyze(paired(values), **NORMAL)
    sites, arms = np.nonzero(~np.isnan(values))
    design = np.column_stack([np.eye(6)[arms], np.eye(12)[sites]])
    fitted = np.linalg.lstsq(design, values[sites, arms], rcond=None)[0]
    assert [a.estimate for a in status.arms] == pytest.approx(fitted[:6] + fitted[6:].mean())
    assert [a.average for a in status.arms] == pytest.approx(np.nanmean(values, axis=0))
    assert status.arms[0].average > status.arms[2].average
    assert (status.answer, out(status)) == (["c"], [*"abdef"])


def test_arms_that_share_no_block_are_refused():
    values = field([0, 0, 0, 0])
    values[:5, :3] = values[5:, 3] = np.nan
    with pytest.raises(ab.InputError, match="No block links d to the other"):
        ab.analyze(paired(values), **NORMAL)


@pytest.mark.parametrize(("counts", "sds"), [([4, 40, 40], [5, 1, 1]), ([12] * 6, [4, *[1] * 5])])
def test_a_noisy_best_arm_is_not_ruled_out_too_often(counts, sds):
    problem = ab.Problem(range(len(counts)), eps=0, delta=0.1, noise="gaussian")
    rng, arms, errors = np.random.default_rng(0), np.repeat(range(len(counts)), counts), 0
    for _ in range(100):
        values = rng.normal(0, np.array(sds)[arms])[None]
        contest = finished(problem, of_trials(problem, arms, 0 * arms, values, layout="samples"))
        errors += any(contest.proves(ab.Claim(a, 0, risk=1 / arms[-1])) for a in set(arms) - {0})
    assert_rate_at_most(errors, 100, 0.1)


def test_an_arm_that_looks_a_little_noisier_is_not_given_the_pooled_variance():
    errors = stats.zscore(field([0] * 8, sites=8) - field([0] * 8, sites=8, seed=1), axis=1)
    errors = stats.zscore(errors, axis=0) * [1.5, *[1] * 7]
    widths = [
        np.ptp(lifts(ab.analyze(paired(errors), control="a", **noise)), axis=1)
        for noise in (NORMAL, EQUAL)
    ]
    own = np.std(errors[:, 1:] - errors[:, :1], axis=0, ddof=1) / 8**0.5
    assert (widths[0] >= 2 * own * stats.t.isf(dunnett(7, 0.5, 0.05, 2), 7 * 4 / 3) - 1e-9).all()
    assert widths[0].mean() > 1.2 * widths[1].mean()


def test_two_results_of_an_arm_earn_a_guarantee_only_if_errors_are_stated_equal(tmp_path):
    values = field([0, 0, 4, 4, 0, 0])
    values[2:, 0] = np.nan
    unsure = ab.analyze(paired(values), **NORMAL)
    assert (unsure.guarantee, out(unsure)) == ("none", [*"abef"])
    assert "cannot show how noisy an option is: a." in unsure.statement
    assert "gaussian-equal" in unsure.statement
    start = {"start": tmp_path / "s.db", "more_blocks": ["new"]}
    assert ab.analyze(paired(values), **start, **EQUAL).guarantee == "approximate"
    assert str(ab.Study(tmp_path / "s.db").problem.noise) == "gaussian-equal"


@pytest.mark.parametrize("trials", [(6, 6), (3, 16)])
def test_small_counts_of_successes_err_within_delta_at_every_rate(trials):
    problem, rates = ab.Problem([0, 1], eps=0, noise="bernoulli"), np.linspace(0, 1, 41)
    least = np.zeros((2, trials[0] + 1, trials[1] + 1))
    for wins in np.ndindex(least.shape[1:]):
        totals = [[arm, 0, trials[arm], wins[arm], None] for arm in (0, 1)]
        cells = finished(problem, of_totals(problem, totals, layout="samples")).cells
        least[:, *wins] = [cells.contrast(0, arm, 1 - arm, 1.0).least(0.05) for arm in (0, 1)]
    one, other = (stats.binom.pmf(range(n + 1), n, rates[:, None]) for n in trials)
    for bounds, sign in zip(least, (1, -1), strict=True):
        wrong = bounds > sign * (rates[:, None] - rates)[:, :, None, None] + 1e-9
        assert 0.01 < np.einsum("pqxy,px,qy->pq", wrong, one, other).max() <= 0.05


def test_a_small_arm_of_unknown_noise_is_not_trusted_to_be_the_quieter():
    rng = np.random.default_rng(0)
    old, new = rng.normal(0, 1, 100), rng.normal(0, 2, 900)
    status = ab.analyze(groups(old, new), control=0, final=True)
    np.testing.assert_allclose(
        lifts(status), [stats.ttest_ind(new, old).confidence_interval()], atol=0.01
    )


def test_a_small_sample_of_unknown_noise_gets_the_figures_and_no_guarantee():
    table = paired(field([0, 0, 4, 0, 0, 0]))
    plain, stated = ab.analyze(table, final=True), ab.analyze(table, **NORMAL)
    assert (plain.state, plain.guarantee, plain.within) == ("stopped", "none", 0)
    assert (stated.state, stated.guarantee, out(stated)) == ("certified", "approximate", out(plain))


def test_the_default_says_when_it_applies_and_is_wider():
    table = paired(field([0, 1, 2, 2, 0, 0]))
    usual, final = ab.analyze(table, noise="gaussian"), ab.analyze(table, **NORMAL)
    assert "`final=True`" in usual.statement
    assert "`final=True`" not in final.statement
    assert 0 < final.within < 0.7 * usual.within


def test_every_question_is_judged():
    rng = np.random.default_rng(0)
    samples = rng.normal([[0], [1], [2], [3]], 0.5, (4, 30))
    table = groups(*samples, waste=rng.normal(np.repeat([0, 0, 0, 3], 30)))
    for options, answer, ruled_out in [
        ({"top": 2}, [2, 3], [0, 1]),
        ({"above": 1.5}, [2, 3], [0, 1]),
        ({"control": 1}, [3], [0]),
        ({"limit": "waste<=1"}, [2], [0, 1, 3]),
        ({"minimize": True, "eps": "5%"}, [0], [1, 2, 3]),
    ]:
        status = ab.analyze(table, **NORMAL, **options)
        assert (status.state, status.answer, out(status)) == ("certified", answer, ruled_out)


def test_a_leader_that_may_miss_a_limit_rules_nothing_out():
    rng = np.random.default_rng(0)
    waste = np.append(rng.normal(-3, 1, 30), np.linspace(-1.1, 0.9, 30))
    table = groups(*rng.normal([[0], [3]], 1, (2, 30)), waste=waste)
    status = ab.analyze(table, limit="waste<=0", **NORMAL)
    assert (status.state, status.answer, out(status)) == ("running", [1], [])


def test_medians_get_the_sign_tests_intervals():
    samples = np.random.default_rng(0).standard_cauchy((3, 60)) + np.array([[0], [2], [2.1]])
    status = ab.analyze(groups(*samples), median=True, final=True)
    for arm, own in zip(status.arms, samples, strict=True):
        assert arm.interval == tuple(stats.quantile_test(own).confidence_interval(1 - 0.05 / 3))
    assert (status.guarantee, out(status), sorted(status.next_step["keep"])) == (
        "proven",
        [0],
        [1, 2],
    )


def test_a_fault_withdraws_the_bounds_too():
    frame = pd.DataFrame({"arm": [*"ab"] * 40, "y": range(80), "unit": ["ms", "s"] * 40})
    status = ab.analyze(ab.read_table(frame, arm="arm", value="y"), final=True)
    assert (status.guarantee, status.within, status.next_step) == ("none", None, None)
    assert status.arms[0].rank_interval is None


def test_an_ab_test_keeps_its_users_covariate_relative_lift_and_checks():
    rng, arms = np.random.default_rng(0), np.repeat(["old", "new"], 2000)
    before = rng.normal(10, 2, 4000)
    after = before + rng.normal(0.3 * (arms == "new"), 1)
    log = pd.DataFrame({"arm": arms, "y": after, "before": before, "user_id": range(4000)})

    def final(frame, **options):
        table = ab.read_table(frame, arm="arm", value="y")
        status = ab.analyze(table, control="old", final=True, **options)
        return status, next(arm for arm in status.arms if arm.arm == "new")

    plain, twice = final(log)[1], final(pd.concat([log, log]))[1]
    welch = stats.ttest_ind(after[2000:], after[:2000], equal_var=False).confidence_interval()
    assert plain.lift_interval == twice.lift_interval == pytest.approx(welch)
    assert plain.relative_lift_interval == pytest.approx(np.divide(welch, 10), abs=0.001)
    status, adjusted = final(log, covariate="before")
    assert (status.guarantee, adjusted.average) == ("approximate", pytest.approx(plain.estimate))
    assert np.ptp(adjusted.lift_interval) == pytest.approx(np.ptp(welch) / 5**0.5, rel=0.05)
    for status, _ in (
        final(log, split="old=60,new=40"),
        final(log[:3600]),
        final(log.assign(before=before + (arms == "new")), covariate="before"),
    ):
        assert (status.guarantee, status.within, out(status)) == ("none", None, [])


def test_a_front_drops_the_beaten_arms_and_goes_on_with_the_rest(tmp_path):
    rng, objectives = np.random.default_rng(0), ["y:max:0.2", "z:max:0.2"]
    means = np.repeat([[0, 2, 1.9, -2], [2, 0, 0, -2]], 30, axis=1)
    frame = dict(zip("yz", rng.normal(means), strict=True), arm=np.repeat([*"abcd"], 30))
    table = ab.read_table(frame, arm="arm", objective=objectives)
    status = ab.analyze(table, objective=objectives, start=tmp_path / "s.db", **NORMAL)
    assert (status.state, out(status)) == ("running", ["d"])
    assert ab.Study(tmp_path / "s.db").problem.arms == ("a", "b", "c")


def test_an_objective_that_a_line_lacks_does_not_count_as_zero():
    rng, objectives = np.random.default_rng(0), ["y:max:1", "z:max:1"]
    frame = pd.DataFrame(rng.normal(50, 1, (60, 2)), columns=[*"yz"]).assign(arm=[*"ab"] * 30)
    frame.loc[:19:2, "z"] = np.nan
    table = ab.read_table(frame, arm="arm", objective=objectives)
    found = ab.analyze(table, objective=objectives, **NORMAL).arms[0].outcomes["z"]
    assert found["estimate"] == pytest.approx(frame.z[::2].mean())


def test_the_next_study_has_the_kept_arms_their_budget_and_no_old_result(tmp_path):
    means = dict(zip("abcdef", [0, 0, 3, 3.3, 0, 2.8], strict=True))
    frame = pd.DataFrame(field([*means.values()]), columns=[*means]).rename(index="s{}".format)
    frame.to_csv(path := tmp_path / "field.csv", index_label="site")
    options = ["--block", "site", "--final", "--noise", "gaussian", "--eps", 0.5]
    found = run_json("analyze", path, *options, "--start", tmp_path / "s.db", "--blocks", "1..400")
    step, study = found["next_step"], ab.Study(tmp_path / "s.db")
    assert sorted(step["keep"]) == sorted(study.problem.arms) == [*"cdf"]
    status = study.status()
    assert (status.told, status.earlier, status.guarantee) == (0, 0, "proven")
    assert status.budget == sum(step["trials"]) == found["remaining"]
    rng = np.random.default_rng(0)
    while trials := study.ask_batch(30):
        study.tell_batch((trial, rng.normal(means[trial.arm])) for trial in trials)
    assert study.status().state == "certified"


def test_the_advice_on_a_field_trial_names_only_the_flags_to_give_next(tmp_path):
    frame = pd.DataFrame(field([0, 3, 3]), columns=[*"abc"]).rename(index="s{}".format)
    frame = frame.stack().rename_axis(["Place", "Clone"]).rename("Crop").reset_index()
    frame.assign(Rep=1, Blight=2).to_csv(path := tmp_path / "field.csv", index=False)
    assert "--block for any sites" in refusal("analyze", path)
    options = ["--arm", "Clone", "--value", "Crop", "--block", "Place", "--noise", "gaussian"]
    command = ["analyze", path, *options, "--final", "--eps", 0.1]
    ran = run(*command)
    assert f"30 results from {frame.Crop.min():g} to {frame.Crop.max():g}" in ran.err
    assert "give --start" in " ".join(ran.out.split())
    command += ["--start", tmp_path / "s.db"]
    assert refusal(*command).endswith("Name them with --blocks.\n")
    ran = run(*command, "--blocks", "1..400")
    assert "--start" not in ran.out
    assert f"Next: argbest ask {tmp_path / 's.db'} --count" in ran.err
    assert "Started" not in run(*command, "--eps", 50).err


def test_a_new_study_states_its_budget_and_warns_of_too_few_blocks(tmp_path):
    table, options = paired(field([0, 3, 3])), NORMAL | {"eps": 0.5}
    trials = ab.analyze(table, **options).next_step["trials"]
    for count in (max(trials) - 1, max(trials)):
        more = [f"new-{block}" for block in range(count)]
        status = ab.analyze(table, start=tmp_path / f"{count}.db", more_blocks=more, **options)
        assert f"Its budget is {sum(trials):,} trials." in " ".join(str(status).split())
        assert any("may need about" in each for each in status.warnings) == (count < max(trials))


def test_the_blocks_that_chose_the_arms_cannot_test_them(tmp_path):
    table, options = paired(field([0, 3, 3])), NORMAL | {"eps": 0.1, "start": tmp_path / "s.db"}
    with pytest.raises(ab.InputError, match="s2 chose the options"):
        ab.analyze(table, more_blocks=["s2", "new"], **options)
    with pytest.raises(ab.InputError, match=r"need about [\d,]+ new blocks"):
        ab.analyze(table, **options)
    assert "nothing to settle" in ab.analyze(paired(field([0, 9, 3])), **options).warnings[0]
    assert not (tmp_path / "s.db").exists()


def test_a_running_study_and_the_default_analysis_rank_their_arms(tmp_path):
    means, rng = {"a": 0.1, "b": 0.5, "c": 0.5, "d": 0.9}, np.random.default_rng(0)
    lines = [(arm, float(rng.random() < mean)) for arm, mean in means.items() for _ in range(150)]
    with ab.Study.create(tmp_path / "s.db", ab.Problem(means, eps=0, noise="bernoulli")) as study:
        study.add_earlier(lines, as_evidence=True)
        stored = study.status()
    table = ab.read_table(pd.DataFrame(lines, columns=["arm", "y"]), arm="arm", value="y")
    for status in (stored, ab.analyze(table)):
        ranks = [(arm.rank_interval, arm.tier) for arm in status.arms]
        assert ranks == [((4, 4), 3), ((2, 3), 2), ((2, 3), 2), ((1, 1), 1)]
    assert math.isfinite(stored.within)
