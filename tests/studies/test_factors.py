"""Studies of a space of factors."""

import csv
import itertools
import sys

import numpy as np
import pytest
from commands import refusal, run

import argbest as ab
from argbest.files.grid import read_grid

LEVELS = {"base": list("abcde"), "ligand": list("pqrstu"), "temp": [20, 40, 60, 80, 100]}


def reaction(arm):
    base = {"c": 0, "new": -9}.get(arm["base"], 5)
    return 90 - base - 4 * "rpsqtu".index(arm["ligand"]) - (arm["temp"] - 60) ** 2 / 100


def start(tmp_path, levels=LEVELS, **options):
    problem = ab.Problem(ab.Factors(levels), **{"eps": 1, "delta": 0.1, "noise": "none"} | options)
    return ab.Study.create(tmp_path / "s.db", problem, seed=0)


def finish(study, sizes=(6,), value=reaction):
    counts = itertools.cycle(sizes)
    while trials := study.ask_batch(next(counts)):
        study.tell_batch([(trial, value(trial.arm)) for trial in reversed(trials)])
    return study.status()


def test_plates_of_changing_size_repeat_only_the_answer_and_end_at_the_best(tmp_path):
    status = finish(study := start(tmp_path), (12, 3, 7))
    *arms, repeated = (str(line["arm"]) for line in study.trials())
    assert len(set(arms)) == len(arms) < 80
    assert repeated == str(status.best)
    assert (status.state, status.guarantee, str(status.best)) == (
        "certified",
        "modelled",
        "c / r / 60",
    )
    assert status.within <= 1
    assert str(status.predicted[0]["arm"]) == "c / r / 60"
    effects = {
        f["name"]: max(f["levels"], key=lambda level: level["effect"]) for f in status.factors
    }
    assert {name: best["level"] for name, best in effects.items()} == dict(status.best)
    assert status.factors[-1]["name"] == "base"
    assert ab.Study(tmp_path / "s.db").status().to_dict() == status.to_dict()


def test_the_opening_plate_covers_every_level(tmp_path):
    trials = start(tmp_path).ask_batch(10)
    assert all({t.arm[name] for t in trials} == set(levels) for name, levels in LEVELS.items())


def test_trials_and_the_models_best_arms_are_at_round_numbers(tmp_path):
    study = start(tmp_path, {"temp": "30:110", "rate": "60:120:log"}, noise="gaussian:1")
    trials = study.ask_batch(12)
    study.tell_batch([(trial, -abs(trial.arm["temp"] - 71.3)) for trial in trials])
    arms = [trial.arm for trial in trials] + [each["arm"] for each in study.status().predicted]
    assert len(arms) == 22
    assert all(arm["temp"] % 2 == arm["rate"] % 1 == 0 for arm in arms)


def test_a_pending_or_failed_trial_holds_nothing_back(tmp_path):
    study = start(tmp_path)
    first, failed, *rest = study.ask_batch(6)
    study.tell_batch([(failed, "failed"), *((trial, reaction(trial.arm)) for trial in rest)])
    study.tell(failed, "failed")
    status = study.status()
    assert (status.held_back, status.failed, status.warnings) == (0, 1, [])
    assert finish(study).state == "running"
    study.tell(first, reaction(first.arm))
    assert finish(study).state == "certified"


@pytest.mark.parametrize("options", [{}, {"top_share": 0.1}])
def test_a_space_with_no_list_is_shared_by_two_processes(tmp_path, options):
    start(tmp_path, {"x": "0:1", "kind": ["a", "b"]}, eps=0.01, **options).close()
    studies = [ab.Study(tmp_path / "s.db") for _ in range(2)]
    for turn in range(14):
        for trial in studies[turn % 2].ask_batch(3):
            studies[turn % 2 - 1].tell(trial, -((trial.arm["x"] - 0.3) ** 2))
    status = ab.Study(tmp_path / "s.db").status()
    assert abs(status.best["x"] - 0.3) < 0.05
    assert status.guarantee == ("proven" if options else "modelled")


def test_earlier_measurements_and_own_picks_are_used(tmp_path):
    study, arms = start(tmp_path), ab.Factors(LEVELS).arms
    lines = [[*arm.values(), reaction(arm)] for arm in arms[::7]]
    with (tmp_path / "old.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[*LEVELS, "yield"], *lines])
    assert (
        run(
            "tell",
            str(tmp_path / "s.db"),
            "--file",
            str(tmp_path / "old.csv"),
            "--earlier",
            "--value",
            "yield",
        ).status
        == 0
    )
    own = study.ask(arm="base=a,ligand=u,temp=20")
    study.tell(own, reaction(own.arm))
    assert study.status().earlier == 22
    assert reaction(study.ask().arm) >= 80
    with pytest.raises(ab.InputError, match="level 'z'"):
        study.add_earlier([({"base": "z", "ligand": "p", "temp": 20}, 1)])


def test_levels_can_be_added_and_dropped_after_a_verdict(tmp_path):
    finish(study := start(tmp_path))
    told = study.status().told
    study.amend(add_level="base=new", drop_level="ligand=r")
    assert (study.status().state, study.status().told) == ("running", told)
    assert str(finish(ab.Study(tmp_path / "s.db")).best) == "new / p / 60"
    assert all(line["ligand"] != "r" for line in study.trials()[told:])
    study.amend(drop_arm="new / p / 60")
    assert str(finish(study).best) != "new / p / 60"


def test_a_budget_says_how_much_better_the_best_may_be(tmp_path):
    study = start(tmp_path)
    study.amend(budget=14)
    status = finish(study, (2,))
    assert status.state == "exhausted"
    assert status.within >= 90 - reaction(status.best)


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_a_bench_sheet_has_factors_wells_and_a_random_order_and_keeps_notes(tmp_path, name):
    study = start(tmp_path, limit="purity>=95")
    assert (
        run(
            "ask",
            str(tmp_path / "s.db"),
            "--count",
            "8",
            "--plate",
            "24",
            "--file",
            str(tmp_path / name),
        ).status
        == 0
    )
    grid = read_grid(tmp_path / name, wanted=["reward"])
    lines = [dict(zip(grid.header, row, strict=True)) for row in grid.rows]
    assert {*LEVELS, "well", "order", "reward", "purity"} <= set(grid.header)
    assert len({line["well"] for line in lines}) == 8
    assert [int(line["id"]) for line in lines] != list(range(1, 9))
    with (tmp_path / "done.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, [*grid.header, "notes"])
        writer.writeheader()
        writer.writerows(line | {"reward": 5, "purity": 96, "notes": "cloudy"} for line in lines)
    study.tell_sheet(tmp_path / "done.csv")
    assert {(line["purity"], line["notes"]) for line in study.trials()} == {(96, "cloudy")}


def test_run_fills_in_each_factor(tmp_path):
    words = ["run", str(tmp_path / "s.db"), "--factor", "x=1,2,3", "--factor", "y=-1,1"]
    words += ["--eps", "0.5", "--noise", "none", "--", sys.executable, "-c", "print({x} * {y})"]
    assert run(*words).status == 0
    assert dict(ab.Study(tmp_path / "s.db").status().best) == {"x": 3, "y": 1}


def test_too_many_results_are_refused_at_once(tmp_path):
    study = start(tmp_path, {"a": range(50), "b": range(50)})
    rewards = np.random.default_rng(0).random(2001)
    with pytest.raises(ab.InputError, match="holds 2,000"):
        study.add_earlier(zip(study.problem.arms, rewards, strict=False))
    assert study.status().earlier == 0


def test_a_share_that_a_rounded_range_cannot_supply_is_refused(tmp_path):
    with pytest.raises(ab.InputError, match="only about 1,001"):
        start(tmp_path, {"x": "0:1"}, top_share=0.001)
    assert len(start(tmp_path, {"x": "0:1"}, top_share=0.01).ask_batch(3)) == 3


def test_a_new_level_takes_its_descriptors_from_a_file(tmp_path):
    (file := tmp_path / "d.csv").write_text("base,size,pka,hole\na,1,5,1\nb,2,6,2\nnew,3,7,\n")
    path, describe = tmp_path / "s.db", ("--describe", f"base={file}")
    run("start", path, "--factor", "base=a,b", *describe, "--noise", "none", "--eps", 1)
    assert "level 'old'" in refusal("amend", path, "--add-level", "base=old", *describe)
    assert run("amend", path, "--add-level", "base=new", *describe).status == 0
    assert ab.Study(path).problem.factors.factors[0].descriptors[-1].tolist() == [3, 7, 1.5]


def test_an_arm_that_is_ruled_out_or_stated_twice_is_refused(tmp_path):
    space = ab.Factors(LEVELS, exclude=[{"base": "a", "temp": 20}])
    study = ab.Study.create(tmp_path / "s.db", ab.Problem(space, eps=1, noise="none"))
    with pytest.raises(ab.InputError, match="ruled out"):
        study.amend(add_arm="a / p / 20")
    with pytest.raises(ab.InputError, match="twice"):
        study.ask(arm="base=b,ligand=p,temp=20,base=c")
    assert len(study.problem.arms) == 144


def test_earlier_lines_by_factor_skip_blanks_and_tell_a_factor_from_the_layout(tmp_path):
    study = start(tmp_path, {"order": [1, 2], "n": [3, 4]}, limit="purity>=5")
    (file := tmp_path / "old.csv").write_text(
        "order (2),n,order,reward,purity\n1,3,2,,\n2,4,1,7,9\n1,4,1,8,2\n"
    )
    assert run("tell", tmp_path / "s.db", "--file", file, "--earlier").status == 0
    assert str(study.status().best) == "2 / 4"


def test_a_plan_speaks_of_the_space_at_hand():
    stated = ("--noise", "none", "--eps", 1)
    assert "at most 4 trials" in run("plan", "--factor", "n=1..4", *stated).out
    unlisted = run("plan", "--factor", "x=0:1", *stated)
    assert "." not in unlisted.out.splitlines()
    assert "x (0 to 1)" in unlisted.err


def test_a_slip_among_a_few_numeric_levels_is_pointed_out(tmp_path):
    (file := tmp_path / "space.csv").write_text("base,temp\na,90\na,105\nb,n/a\n")
    ran = run("plan", file, "--factors", "base,temp", "--noise", "none", "--eps", 1)
    assert "'n/a' at line 4" in ran.err


@pytest.mark.parametrize(("repeat", "label"), [(50, "modelled"), (75, "none")])
def test_earlier_repeats_that_contradict_the_noise_lower_the_label(tmp_path, repeat, label):
    (study := start(tmp_path)).add_earlier([("a / u / 20", 50), ("a / u / 20", repeat)])
    assert finish(study).guarantee == label


@pytest.mark.parametrize("levels", [[1, 2, 3, 4, 5, 6], "1:6"])
@pytest.mark.parametrize("most", [3, -50])
def test_the_models_best_arms_meet_the_limit(tmp_path, levels, most):
    study = start(tmp_path, {"n": levels}, limit=f"size<={most}")
    for trial in study.ask_batch(6):
        study.tell(trial, trial.arm["n"], outcomes={"size": trial.arm["n"]})
    status = study.status()
    assert bool(status.predicted) == (most > 0)
    assert all(each["arm"]["n"] < 3.5 for each in status.predicted)
    assert run("status", tmp_path / "s.db", "--html", tmp_path / "s.html").status == 0


@pytest.mark.parametrize(("works", "label"), [("3 / y", "modelled"), (None, "none")])
def test_an_arm_that_failed_is_never_vouched_for(tmp_path, works, label):
    study = start(tmp_path, {"n": [1, 2, 3], "kind": ["x", "y"]})
    status = finish(study, value=lambda arm: 5 if arm == works else "failed")
    assert status.guarantee == label
    assert works in (None, str(status.best))


def test_a_range_that_runs_out_of_values_ends_the_plate(tmp_path):
    space = ab.Factors({"x": "0:1"}, exclude=[{"x": "0.01:"}])
    study = ab.Study.create(tmp_path / "s.db", ab.Problem(space, eps=1, noise="none"), seed=0)
    assert len(study.ask_batch(24)) == 10


@pytest.mark.parametrize("by", ["earlier", "hand"])
def test_trials_that_the_model_did_not_choose_do_not_hasten_the_stop(tmp_path, by):
    def within(name, replay):
        (tmp_path / name).mkdir()
        with start(tmp_path / name, eps=0.01) as study:
            trials = replay(study)
            return trials, study.status().within

    def search(study):
        trials = study.ask_batch(24)
        study.tell_batch([(trial, reaction(trial.arm)) for trial in trials])
        return trials

    def repeat(study):
        for trial in trials:
            if by == "hand":
                study.tell(study.ask(arm=trial.arm), reaction(trial.arm))
            else:
                study.add_earlier([(trial.arm, reaction(trial.arm))])

    trials, own = within("own", search)
    assert within("given", repeat)[1] > own + 1


@pytest.mark.parametrize(("delta", "is_given"), [(0.1, True), (0.001, False)])
def test_the_chance_of_a_good_answer_is_given_only_where_it_was_calibrated(
    tmp_path, delta, is_given
):
    study = start(tmp_path, delta=delta)
    assert study.status().chance_good is None
    study.tell_batch([(trial, reaction(trial.arm)) for trial in study.ask_batch(12)])
    early = study.status()
    assert ("likely to be within" in " ".join(str(early).split())) == is_given
    assert (early.to_dict()["chance_good"] is not None) == is_given
    if is_given:
        assert 0 < early.chance_good < 0.9 <= finish(study).chance_good < 1
