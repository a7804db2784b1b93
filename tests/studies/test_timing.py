"""argbest run on whole commands, with warm-ups, cutoffs and --expect."""

import collections
import json
import os
import sys

import pytest
from commands import refusal, run, run_json

import argbest as ab
from argbest.experiment import telling
from argbest.studies.running.command import Command
from argbest.studies.running.scoring import cutoff
from argbest.studies.study import journal_of

pytestmark = pytest.mark.skipif(os.name != "posix", reason="The trials are shell commands.")

TIMED = ("--wall-time", "--median", "--eps", "5%")
TIMES = ab.Problem(["a", "b"], median=True, eps=0, minimize=True)


def tell_time(study, arm, seconds, *, stopped=False):
    trial = study.ask(arm=arm)
    with (journal := journal_of(study)).writing():
        telling.tell(journal, trial.id, seconds, correct=False, detail={"stopped": stopped})
    return trial


def test_a_command_that_has_clearly_lost_is_stopped(path):
    commands = ("--command", "sleep 0", "--command", "sleep 600")
    ran = run("run", path, *TIMED, *commands, "--expect", "sleep 0", "--json")
    status = json.loads(ran.out)
    assert (ran.status, status["best"], status["guarantee"]) == (0, "sleep 0", "proven")
    assert status["failed"] == 0
    assert "trials of sleep 600" in " ".join(status["warnings"])
    assert status["arms"][1]["ratio_interval"][1] == "inf"
    assert (status["unit"], "median (s)" in run("status", path).out) == ("s", True)


def test_a_study_remembers_which_trials_were_stopped(path):
    study = ab.Study.create(path, TIMES)
    for _ in range(12):
        last = tell_time(study, "a", 1.0, stopped=True)
        tell_time(study, "b", 2.0)
    assert ab.Study.open(path).status(forecast=True).state == "running"
    ledger = journal_of(study).ledger
    assert type(ledger).restore(ledger.snapshot()).stopped == set(range(0, 24, 2))
    study.tell(last, 1.5, correct=True)
    assert last.id - 1 not in journal_of(study).ledger.stopped


def test_the_cutoff_recovers_from_a_lucky_trial_and_stays_below_a_failures_score(path):
    journal = journal_of(study := ab.Study.create(path, TIMES))
    timed, patient = Command([], wall_time=True), Command([], wall_time=True, cutoff=3)
    assert cutoff(journal, timed) is None
    tell_time(study, "a", 1.0)
    assert cutoff(journal, timed) == 2
    tell_time(study, "a", 2.0, stopped=True)
    assert cutoff(journal, timed) is None
    tell_time(study, "b", 4.0)
    study.amend(worst=10)
    assert (cutoff(journal, timed), cutoff(journal, patient)) == (
        8,
        None,
    )


@pytest.mark.parametrize("jobs", [1, 4])
def test_arms_of_several_words_are_split_and_warmed_up(path, tmp_path, jobs):
    script = f'echo "$#:$2" >> {tmp_path}/seen; echo 1'
    problem = ("--arms", "-a 'x y',-b z -c", "--median", "--eps", 0, "--budget", 6)
    ran = run(
        "run", path, *problem, "--warmup", 2, "-j", jobs, "--", "sh", "-c", script, "sh", "{args}"
    )
    assert ran.status == 0, ran.err
    counts = [arm["trials"] + 2 for arm in run_json("status", path, "--no-forecast")["arms"]]
    seen = collections.Counter((tmp_path / "seen").read_text().splitlines())
    assert (seen, sum(counts)) == ({"2:x y": counts[0], "3:z": counts[1]}, 10)


def test_whole_commands_may_name_their_block_or_go_to_a_shell(path, tmp_path):
    problem = ("--median", "--eps", 0, "--budget", 2, "--json")
    paired = ("--command", "echo {block}", "--command", "echo 1{block}", "--blocks", "7")
    piped = ("--command", "echo 4 | cat", "--command", "echo 5", "--", "sh", "-c", "{arm}")
    for where, words, rewards in ((path, paired, [7, 17]), (tmp_path / "b.db", piped, [4, 5])):
        status = json.loads(run("run", where, *problem, *words).out)
        assert [arm["estimate"] for arm in status["arms"]] == rewards


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--command", "echo | cat", "--command", "true"), "sh -c {arm}"),
        (("--command", "echo 'a", "--command", "true"), "cannot be split"),
        (("--command", "true", "--command", "no-such-program x"), "no program 'no-such-program'"),
        (("--command", "true", "--arms", "a,b"), "drop --arms"),
        (("--command", "true", "--cutoff", "0.5"), "above 1"),
        (("--command", "true", "--prepare", "sync; true"), "sh -c"),
        (("--command", "true", "--prepare", "no-such-program"), "no program"),
        (("--command", "true", "--cpu-time"), "only one"),
        (("--command", "true", "--markdown", "results.csv"), "summary.md"),
        (("--command", "true", "--warmup", "-1"), "--warmup"),
        (("--command", "true", "--expect", "ture"), "Did you mean 'true'"),
    ],
)
def test_mistakes_are_refused_before_a_study_is_made(path, words, cause):
    assert cause in refusal("run", path, *TIMED, *words)
    assert not path.exists()


def test_means_get_no_cutoff_and_a_pointer_to_medians(path):
    words = (
        "--wall-time",
        "--noise",
        "gaussian",
        "--eps",
        1,
        "--command",
        "true",
        "--command",
        "ls",
    )
    assert "--cutoff needs" in refusal("run", path, *words, "--cutoff", 2)
    assert "--median" in run("run", path, *words, "--budget", 4).err


@pytest.mark.parametrize(
    ("new", "options", "status", "said"),
    [
        ("100", (), 0, "Passed: 0100 is within 5% of the best"),
        ("94", (), 3, "is not the best, nor tied"),
        ("100", ("--learner", "median-race"), 3, "does not show 0100 to be worse"),
        ("100", ("--budget", 4), 4, "no verdict with a guarantee"),
    ],
)
def test_the_gate_says_what_it_has_shown(path, new, options, status, said):
    problem = ("--arms", f"100,0{new}", "--median", "--eps", "5%", "--expect", f"0{new}")
    first = run("run", path, *problem, *options, "--", "echo", "{arm}")
    for ran in (first, run("status", path, "--expect", f"0{new}", "--json", "--no-forecast")):
        assert ran.status == status
        assert said in " ".join(ran.err.split())
    assert json.loads(ran.out)["told"]


def test_a_verdict_whose_label_fell_does_not_pass(path):
    study = ab.Study.create(path, ab.Problem(["a", "b"], noise="none", eps=0))
    for arm, reward in (("a", 1), ("a", 2), ("b", 0)):
        study.tell(study.ask(arm=arm), reward)
    assert (study.status().state, study.status().best) == ("stopped", "a")
    assert run("status", path, "--expect", "a").status == 4


def test_a_trial_stays_stopped_when_only_its_cost_is_told(path):
    study = ab.Study.create(path, ab.Problem(["a", "b"], median=True, eps=0, cost=[1, 1]))
    trial, journal = study.ask(), journal_of(study)
    with journal.writing():
        telling.tell(journal, trial.id, 0.1, correct=False, detail={"stopped": True})
    study.tell(trial, 0.1, cost=3)
    assert (journal.ledger.stopped, journal.ledger.paid) == ({0}, 3)
    study.tell(trial, 0.2, cost=4, correct=True)
    assert not journal.ledger.stopped


def test_the_cutoff_follows_a_load_that_has_just_risen(path):
    journal = journal_of(study := ab.Study.create(path, TIMES))
    for seconds in (1, 1, 1, 1, 1.9):
        tell_time(study, "a", seconds)
    assert cutoff(journal, Command([], wall_time=True)) == 3.8


def measured(path, flag, *commands):
    words = [word for command in commands for word in ("--command", command)]
    status = run_json("run", path, flag, "--median", "--eps", "5%", "--budget", 2, *words)
    return status["unit"], [arm["estimate"] for arm in status["arms"]]


def test_cpu_time_leaves_out_waiting_and_counts_children(path):
    busy = f"{sys.executable} -S -c 'import time\nwhile time.process_time() < 0.1: pass'"
    unit, (idle, working) = measured(path, "--cpu-time", "sleep 0.3", f'sh -c "{busy}; true"')
    assert (unit, idle < 0.05, 0.09 < working < 0.3) == ("s", True, True)


def test_peak_memory_is_the_commands_own(path):
    large = f"{sys.executable} -S -c 'bytearray(b\"x\") * 50_000_000'"
    unit, (small, big) = measured(path, "--peak-memory", "true", large)
    assert (unit, small < 4, 50 < big < 80) == ("MB", True, True)


def test_a_measured_command_that_fails_says_how(path):
    words = ("--command", "sh -c 'echo broken >&2; exit 7'", "--command", "true")
    said = refusal("run", path, "--cpu-time", "--median", "--eps", "5%", *words)
    assert "status 7: broken" in said


def test_each_trial_is_prepared_off_the_clock(path, tmp_path):
    prepare = f"sh -c 'echo {{arm}} >> {tmp_path}/log; sleep 0.25'"
    trial = ("--", "sh", "-c", f"echo ran >> {tmp_path}/log", "{arm}")
    options = ("--arms", "a,b", "--budget", 2, "--warmup", 1, "--prepare", prepare, "--json")
    status = json.loads(run("run", path, *TIMED, *options, *trial).out)
    assert (tmp_path / "log").read_text().split() == [*["a", "ran"] * 2, *["b", "ran"] * 2]
    assert min(arm["estimate"] for arm in status["arms"]) < 0.25


def test_a_failed_preparation_leaves_the_trial_pending(path):
    words = ("--command", "true", "--command", "echo", "--prepare", "false")
    assert "--prepare failed" in refusal("run", path, *TIMED, *words)
    assert (ab.Study.open(path).status().told, ab.Study.open(path).status().pending) == (0, 1)


def test_a_summary_is_added_to_its_file_whatever_the_verdict(path, tmp_path):
    (summary := tmp_path / "step_summary").write_text("An earlier step.\n")
    problem = ("--arms", "100,115 a|b", "--median", "--eps", "5%", "--minimize")
    gate = ("--expect", "115 a|b", "--markdown", summary)
    assert run("run", path, *problem, *gate, "--", "sh", "-c", "echo $0", "{args}").status == 3
    text = summary.read_text()
    assert text.startswith("An earlier step.\n\n**Not passed")
    assert "| 115 a\\|b | 9 | 115 | 1.150 | 1.150 to 1.150 |" in text
    (other := tmp_path / "study").write_bytes(path.read_bytes())
    assert "left as it is" in refusal("status", path, "--markdown", other)
