"""A search over factors at a real bench: rounds, plates, substrates, repeats and failures."""

import csv
import math
import re

import numpy as np
import pytest
from commands import refusal, run

import argbest as ab
from argbest.errors import InputError

RANGES = {"temp": "40:120", "time": "1:10", "cat": ["A", "B"]}
LEVELS = {"temp": [40, 60, 80, 100, 120], "time": [1, 2, 4, 6, 8, 10], "cat": ["A", "B"]}
SUBSTRATES = {"easy": (20, -25), "hard": (-30, 25), "usual": (0, 0), "odd": (10, 0)}


def mean(arm, block="usual"):
    """The best is 80 at 80 degrees, 6 hours and B. So it is on average, but not on each block."""
    level, shift = SUBSTRATES[block]
    off = ((arm["temp"] - 80 - shift) / 8) ** 2 - (shift / 8) ** 2 + (arm["time"] - 6) ** 2
    return 80 + level - off - 6 * (arm["cat"] == "A")


def problem(levels=RANGES, **options):
    usual = {"eps": 3, "delta": 0.1, "noise": "gaussian", "batch": 8}
    return ab.Problem(ab.Factors(levels), **usual | options)


@pytest.fixture
def start(tmp_path):
    names = (tmp_path / f"{number}.db" for number in range(100))
    return lambda *given, **more: ab.Study.create(next(names), problem(*given, **more), seed=0)


def play(study, rounds, measure):
    asked = []
    for number in range(rounds):
        asked.append(trials := study.ask_batch())
        study.tell_batch([(trial, measure(trial, number)) for trial in trials])
    return [trials for trials in asked if trials]


@pytest.mark.parametrize("levels", [RANGES, LEVELS])
def test_a_per_round_factor_has_one_level_in_each_round_and_the_best_is_found(start, levels):
    rng, study = np.random.default_rng(0), start(levels, per_round="temp")
    rounds = play(study, 5, lambda trial, _: rng.normal(mean(trial.arm)))
    temps = [{trial.arm["temp"] for trial in trials} for trials in rounds]
    assert {len(each) for each in temps} == {1}
    assert len(set.union(*temps)) > 2
    assert mean(study.status().best) >= 77


def test_a_round_keeps_its_level_when_another_process_tops_it_up(start, tmp_path):
    first = start(per_round="temp").ask_batch(3)
    with ab.Study.open(tmp_path / "0.db") as study:
        study.tell(first[2], "abandoned")
        assert {trial.arm["temp"] for trial in study.ask_batch(3)} == {first[0].arm["temp"]}


def test_find_keeps_a_per_round_factor_within_each_batch():
    found = ab.find(problem(per_round=["temp", "cat"], noise="none"), mean, max_pulls=24, seed=0)
    shared = [(arm["temp"], arm["cat"]) for arm, _ in found.history]
    assert [len(set(shared[at : at + 8])) for at in (0, 8, 16)] == [1, 1, 1]


@pytest.mark.parametrize("levels", [RANGES, LEVELS])
def test_a_level_is_fixed_for_one_ask(start, levels):
    study = start(levels, noise="none")
    for _ in range(2):
        trials = study.ask_batch(4, fix={"temp": 100})
        assert [trial.arm["temp"] for trial in trials] == [100] * 4
        assert len({trial.arm for trial in trials}) == 4
        study.tell_batch([(trial, mean(trial.arm)) for trial in trials])
    assert {trial.arm["temp"] for trial in study.ask_batch()} != {100}


def test_a_fixed_level_with_nothing_left_does_not_end_the_study(start):
    study, fix = start(LEVELS, noise="none"), {"temp": 40, "time": 1}
    study.tell_batch([(trial, mean(trial.arm)) for trial in study.ask_batch(fix=fix)])
    asked = study.ask_round(fix=fix)
    assert (asked.trials, asked.state) == ([], "running")
    assert "with temp=40, time=1" in asked.note
    assert len(study.ask_batch()) == 8


def test_bad_levels_and_factors_are_refused_by_name(start, tmp_path):
    study = start()
    for fix, cause in [({"tmep": 80}, "tmep"), ({"temp": 800}, "800"), ({"cat": "Z"}, "'Z'")]:
        with pytest.raises(InputError, match=cause):
            study.ask(fix=fix)
    assert study.status().pending == 0
    assert "tmep" in refusal("ask", tmp_path / "0.db", "--fix", "tmep=80")
    for options, cause in [
        ({"per_round": "oven"}, "oven"),
        ({"per_round": list(RANGES)}, "every factor"),
        ({"per_round": "temp", "top_share": 0.1}, "top_share"),
    ]:
        with pytest.raises(InputError, match=cause):
            problem(**options)
    with pytest.raises(InputError, match="cannot keep temp"):
        start(LEVELS, per_round="temp", top=2, blocks=SUBSTRATES)
    with pytest.raises(InputError, match="time, which only some options have"):
        ab.Problem(ab.Factors(RANGES, only_if="time:cat=A"), eps=1, noise="none", per_round="time")


@pytest.mark.parametrize(
    ("levels", "change"), [(RANGES, {"range": "temp=40:100"}), (LEVELS, {"drop_level": "temp=120"})]
)
def test_a_rounds_level_can_be_ruled_out_while_its_trials_are_pending(start, levels, change):
    study = start(levels, per_round="temp")
    study.ask_batch(2, fix={"temp": 120})
    study.amend(**change)
    (temp,) = {trial.arm["temp"] for trial in study.ask_batch(3)}
    assert temp <= 100


def test_a_number_between_levels_is_predicted_and_leaves_the_study_as_it_was(start):
    study = start(LEVELS, noise="none")
    play(study, 4, lambda trial, _: mean(trial.arm))
    before = str(study.status()), study.events()
    arms = [{"temp": temp, "time": 6, "cat": "B"} for temp in (80, 85, 100, 85)]
    found = [each["estimate"] for each in study.predict(arms).predicted]
    assert found[0] > found[1] == found[3] > found[2]
    assert found[0] == pytest.approx(study.predict(arms[0]).predicted[0]["estimate"])
    assert (str(study.status()), study.events()) == before


def test_an_edited_file_of_earlier_measurements_corrects_them_and_doubles_none(start, tmp_path):
    study, file = start(), tmp_path / "old.csv"
    tell = "tell", tmp_path / "0.db", "--file", file, "--earlier"
    lines = "temp,time,cat,reward\n50,2,A,31.5\n50,2,A,{}\n80,6,B,79.1\n90,1,B,55.2\n"
    file.write_text(lines.format(330))
    run(*tell)
    assert study.status().best["temp"] == 50
    file.write_text(lines.format(33) + "70,5,A,61.7\n")
    assert "50 / 2 / A. To replace that, use --correct" in refusal(*tell)
    assert "Corrected 50 / 2 / A from 330 to 33.\n" in run(*tell, "--correct").err
    for _ in range(2):
        study.add_earlier([("90 / 1 / B", "failed")], correct=True)
    with pytest.raises(InputError, match="list just those"):
        study.add_earlier([("50 / 2 / A", 32)], correct=True)
    with ab.Study.open(tmp_path / "0.db") as again:
        assert [line["reward"] for line in again.trials()] == [31.5, 33, 79.1, None, 61.7]
        assert again.status().best["temp"] == 80


def test_an_export_gives_a_new_study_its_failures_too(start, tmp_path):
    old, new = start(), start()
    old.add_earlier([({"temp": 50, "time": 2, "cat": "A"}, "failed")])
    old.tell_batch(zip(old.ask_batch(4), [70, "failed", "abandoned"], strict=False))
    old.export().write(tmp_path / "old.csv")
    run("tell", tmp_path / "1.db", "--file", tmp_path / "old.csv", "--earlier")
    assert [line["reward"] for line in new.trials()] == [70, None, None]
    assert "arm (2)" not in new.trials()[0]


@pytest.mark.parametrize("noise", ["gaussian", "gaussian:1"])
def test_a_lucky_round_does_not_supply_the_leader(start, noise):
    rng, study, offsets = np.random.default_rng(0), start(noise=noise), [0, 25, -10, 0, -15]
    play(study, 5, lambda trial, at: rng.normal(mean(trial.arm) + offsets[at]))
    status = study.status()
    assert mean(status.best) >= 77
    assert status.chance_good is not None
    drift = re.search(r"higher than others, by up to (\d+)", " ".join(str(status).split()))
    assert int(drift[1]) == pytest.approx(np.ptp(offsets), abs=10)


def test_rounds_that_read_alike_get_no_remark(start):
    rng, study = np.random.default_rng(0), start()
    play(study, 3, lambda trial, _: rng.normal(mean(trial.arm)))
    assert "seem to read higher" not in str(study.status())


def test_a_sheet_says_how_many_of_its_trials_failed(start, caplog):
    study = start()
    study.ask_batch(4)
    with caplog.at_level("INFO", logger="argbest"):
        study.tell_sheet(b"id,reward\n1,50\n2,failed\n3,Failed\n4,abandoned\n")
    assert "and 'failed' in 2, and 'abandoned' in 1." in caplog.text


def test_an_exact_count_of_combinations_is_not_hedged():
    steps = {"rate": "0.1:1:0.05", "seed": "0.5:5:0.5", "solvent": list("ABCD")}
    assert ab.Factors(steps).summary().startswith("760 combinations")


@pytest.mark.parametrize(("sd", "is_sure"), [(1, True), (5, False)])
def test_offsets_do_not_contradict_a_stated_noise_and_do_not_hide_a_false_one(start, sd, is_sure):
    rng = np.random.default_rng(0)
    study = start(LEVELS | {"time": [6]}, noise="gaussian:1", eps=0.5, batch=12)
    study.add_earlier([(arm, rng.normal(mean(arm) + 15, sd)) for arm in study.problem.arms])
    play(study, 3, lambda trial, at: rng.normal(mean(trial.arm) - 10 * at, sd))
    status = study.status()
    assert (status.guarantee == "modelled", not status.warnings) == (is_sure, is_sure)
    assert all(line.interval == (-math.inf, math.inf) for line in status.arms)


def test_a_per_round_factors_effect_is_not_taken_for_offsets(start):
    rng, study = np.random.default_rng(0), start(RANGES | {"temp": "40:140:10"}, per_round="temp")
    for temp in (40, 140, 80, 120):
        trials = study.ask_batch(fix={"temp": temp})
        study.tell_batch([(trial, rng.normal(mean(trial.arm), 0.5)) for trial in trials])
    best = study.status().best
    assert best["temp"] == 80
    assert study.predict(best).predicted[0]["estimate"] == pytest.approx(mean(best), abs=2)


def test_days_within_a_round_have_offsets_of_their_own(start):
    rng, study = np.random.default_rng(0), start(LEVELS)
    for trial in study.ask_batch(40):
        is_lucky = mean(trial.arm) < 76 and trial.id % 2
        reward = rng.normal(mean(trial.arm) + 30 * is_lucky)
        study.tell(trial, reward, columns={"Day": "Monday" if is_lucky else "Tuesday"})
    assert mean(study.status().best) >= 76


def test_a_deliberate_repeat_is_marked_and_nothing_else_is(start, tmp_path):
    study = start({"temp": [60, 80, 100], "time": [6], "cat": ["A", "B"]})
    asked = study.ask_round()
    assert [trial.repeat for trial in asked.trials] == [False] * 6 + [True] * 2
    assert "repeat" in str(asked)
    assert str(asked.trials[-1]).endswith("(a repeat)")
    sheet = study.sheet(shuffle=False)
    assert [row["repeat"] for row in sheet.rows] == [None] * 6 + ["yes"] * 2
    study.tell_sheet(sheet.to_bytes().replace(b",\n", b",50\n"))
    assert "repeat" not in study.export().columns


def test_nan_is_a_failed_trial_wherever_it_is_told(start, tmp_path):
    study = start()
    trials = study.ask_batch(4)
    study.tell(trials[0], math.nan)
    run("tell", tmp_path / "0.db", 2, "NaN")
    study.tell_sheet(b"id,reward\n3,NaN\n4,PENDING\n")
    assert [each["outcome"] for each in study.trials()] == ["failed"] * 3 + ["pending"]


def test_find_states_the_chance_when_its_budget_ends():
    found = ab.find(problem(), mean, seed=0, max_pulls=16)
    assert (found.state, found.guarantee) == ("exhausted", "none")
    assert 0 < found.chance_good < 1
    assert "likely to be within 3" in " ".join(str(found).split())
    assert ab.find(problem(delta=0.001), mean, seed=0, max_pulls=16).chance_good is None


@pytest.mark.parametrize("batch", [1, 6])
def test_an_early_win_over_the_control_does_not_stall_the_search(batch):
    rng, control = np.random.default_rng(0), "temp=40,time=1,cat=A"
    asked = problem(LEVELS, control=control, batch=batch, noise="gaussian:0.5")
    found = ab.find(asked, lambda arm: rng.normal(mean(arm), 0.5), seed=0, max_pulls=24)
    assert found.state == "certified"
    assert mean(found.arm) > mean({"temp": 40, "time": 1, "cat": "A"})


def test_find_steers_clear_of_trials_that_give_nan_and_resumes_with_a_larger_budget():
    def pull(arm):
        return math.nan if arm["temp"] > 100 else mean(arm)

    exact = problem(noise="none", batch=4)
    first = ab.find(exact, pull, max_pulls=16, seed=0)
    found = ab.find(exact, pull, max_pulls=40, resume=first)
    assert any(math.isnan(reward) for _, reward in first.history)
    assert found.history[:16] == first.history
    assert mean(found.arm) >= 77
    with pytest.raises(ab.PullError, match="nan for all"):
        ab.find(exact, lambda arm: math.nan, seed=0)


def test_a_scope_with_pending_and_failed_cells_starts_a_study(tmp_path):
    scope, study = tmp_path / "scope.csv", tmp_path / "study.db"
    arms = ab.Factors(LEVELS).arms
    cells = [*map(mean, arms[:5]), "NaN", "failed", *["PENDING"] * (len(arms) - 7)]
    with scope.open("w", newline="") as file:
        lines = [[*arm.values(), cell] for arm, cell in zip(arms, cells, strict=True)]
        csv.writer(file).writerows([[*LEVELS, "yield"], *lines])
    layout = "--factors", "temp,time,cat", "--value", "yield"
    run("start", study, scope, *layout, "--eps", 3, "--noise", "none")
    for _ in range(2):
        run("tell", study, "--file", scope, "--earlier", "--value", "yield")
    with ab.Study.open(study) as opened:
        assert [each["reward"] for each in opened.trials()] == [*cells[:5], None, None]
        assert not {trial.arm for trial in opened.ask_batch(8)} & set(arms[:7])


@pytest.mark.parametrize(("levels", "noise"), [(RANGES, "gaussian"), (LEVELS, "none")])
def test_general_conditions_are_best_on_average_over_the_substrates(start, levels, noise):
    rng, study = np.random.default_rng(0), start(levels, blocks=SUBSTRATES, noise=noise)
    play(study, 6, lambda trial, _: rng.normal(mean(trial.arm, trial.block), noise != "none"))
    status, blocks = study.status(), [each["block"] for each in study.trials()]
    assert mean(status.best) >= 77
    assert min(map(blocks.count, SUBSTRATES)) >= len(blocks) / 8
    assert "these 4 blocks" in status.statement
    assert not status.warnings


def test_earlier_measurements_keep_their_blocks(start, tmp_path):
    study, arm = start(LEVELS, blocks=SUBSTRATES, noise="none"), "80 / 6 / B"
    with pytest.raises(InputError, match="block"):
        study.add_earlier([(arm, 50)])
    (old := tmp_path / "old.csv").write_text("temp,time,cat,on,reward\n80,6,B,easy,50\n")
    run("tell", tmp_path / "0.db", "--file", old, "--earlier", "--block", "on")
    study.add_earlier([(arm, "easy", 50), (arm, "hard", 50)])
    run("tell", tmp_path / "0.db", "--arm", arm, "--block", "odd", 70)
    assert [each["block"] for each in study.trials()] == ["easy", "hard", "odd"]
    assert not study.status().warnings


def test_a_measured_scope_with_substrates_is_simulated(tmp_path):
    lines = [[*a.values(), on, mean(a, on)] for a in ab.Factors(LEVELS).arms for on in SUBSTRATES]
    with (path := tmp_path / "scope.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[*LEVELS, "substrate", "yield"], *lines])
    space = ab.read_table(path, factors=list(LEVELS), block="substrate", value="yield")
    (found,) = ab.simulate(ab.Problem(space, eps=3, delta=0.2, noise="none"), runs=3).results
    assert (found.learner, found.error_rate) == ("surrogate", 0)
    assert found.mean_pulls < len(lines) / 3
