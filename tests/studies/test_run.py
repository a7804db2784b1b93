"""argbest run. The trials are small shell scripts, which start faster than Python."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from commands import refusal, run
from study_cases import endless, forked, of_class, pair, succeeds

from argbest.studies import asking
from argbest.studies.study import Study, journal_of

pytestmark = pytest.mark.skipif(os.name != "posix", reason="The trials are shell scripts.")

NEW = ("--arms", "a,b", "--noise", "bounded:0:1", "--eps", "0.1")
A_WINS = 'echo chatter; if [ "$1" = a ]; then echo 0.9; else echo 0.1; fi; echo'


def shell(script):
    """The script gets the arm as $1 and the trial's id as $2."""
    return "--", "sh", "-c", script, "sh", "{arm}", "{id}"


def run_status(*words):
    ran = run("run", "--json", *words)
    assert ran.status == 0, ran.err
    return json.loads(ran.out)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_run_starts_a_study_and_the_same_line_goes_on(path):
    assert run_status(path, *NEW, "--budget", 3, *shell(A_WINS))["state"] == "exhausted"
    status = run_status(path, *NEW, "--budget", 500, "--jobs", 3, *shell(A_WINS))
    assert (status["state"], status["best"], status["pending"]) == ("certified", "a", 0)
    assert "differs in: eps" in refusal("run", path, *NEW[:-1], "0.2", *shell(A_WINS))


def test_names_reach_the_command_as_single_arguments(path, tmp_path):
    names = [f"$(touch {tmp_path}/hacked); x", "{block} 'q'"]
    Study.create(path, endless(names).replace(blocks=["one two"]))
    script = f'printf "%s|%s\\n" "$1" "$2" >> {tmp_path}/seen; echo 0'
    run_status(path, "--", "sh", "-c", script, "sh", "{arm}", "--block={block}")
    seen = (tmp_path / "seen").read_text().splitlines()
    assert sorted(seen) == [f"{name}|--block=one two" for name in names]
    assert not (tmp_path / "hacked").exists()


def test_quick_trials_cannot_decide_ahead_of_a_slow_one(path, tmp_path):
    script = f"""
        if [ $2 = 1 ]; then until [ -e {tmp_path}/60 ]; do sleep 0.02; done; fi
        touch {tmp_path}/$2; {A_WINS}"""
    assert run_status(path, *NEW, "--jobs", 2, *shell(script))["best"] == "a"
    events = [(event["kind"], event["trial"]) for event in Study.open(path).events()]
    assert events.index(("tell", 59)) < events.index(("tell", 1)) < events.index(("verdict", None))


def test_wall_time_with_a_timeout_that_kills_the_whole_trial(path, tmp_path):
    script = f'if [ "$1" = slow ]; then (sleep 600 & echo $! > {tmp_path}/pid; wait); fi'
    options = ("--noise", "gaussian:1", "--eps", 0, "--budget", 2, "--timeout", 1, "--wall-time")
    status = run_status(path, "--arms", "quick,slow", *options, *shell(script))
    quick, slow = Study.open(path).trials()
    assert (status["best"], slow["outcome"], slow["reward"]) == ("quick", "failed", 1)
    assert 0 < quick["reward"] <= 1
    state = Path(f"/proc/{(tmp_path / 'pid').read_text().strip()}/stat")
    wait_for(lambda: not state.exists() or state.read_text().split()[2] == "Z")


def test_an_arm_that_fails_scores_the_worst_value(path):
    status = run_status(path, *NEW, *shell('[ "$1" = b ] && echo 0.8'))
    assert (status["best"], status["failed"]) == ("b", status["arms"][0]["trials"])


def test_a_broken_command_stops_and_spoils_nothing(path):
    message = refusal("run", path, *NEW, "--max-failures", 4, *shell("echo why >&2; exit 3"))
    assert "status 3: why. That makes 4 failures in a row" in message
    assert "is no number" in refusal("run", path, "--max-failures", 1, *shell("echo nan"))
    assert "outside the bounds" in refusal("run", path, *shell("echo 2"))
    assert Study.open(path).status().told == 0
    status = run_status(path, *shell(A_WINS))
    assert (status["best"], status["failed"], status["pending"]) == ("a", 0, 0)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--", "true"], "{arm}"),
        ([], "{arm}"),
        (["--", "no-such-program", "{arm}"], "no program"),
        (["--", "echo", "{arm}", "{block}"], "no blocks"),
        (["--jobs", 0, "--", "echo", "{arm}"], "--jobs"),
        (["--timeout", "-1", "--", "echo", "{arm}"], "above 0"),
        (["--noise", "gaussian:1", "--timeout", 1, "--", "echo", "{arm}"], "--worst"),
    ],
)
def test_a_bad_command_line_starts_no_study(path, words, message):
    assert message in refusal("run", path, *NEW, *words)
    assert not path.exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_resumes_its_pending_trials(path, tmp_path, stop):
    script = f"if [ $2 = 3 ]; then touch {tmp_path}/hung; sleep 600; fi; {A_WINS}"

    def work():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        assert run("run", path, *NEW, *shell(script)).status == 130

    worker = forked(work)
    wait_for((tmp_path / "hung").exists)
    os.kill(worker.pid, stop)
    assert succeeds(worker)
    status = Study.open(path).status()
    assert (status.told, status.pending, status.failed) == (2, 1, 0)
    status = run_status(path, *NEW, *shell(A_WINS))
    assert (status["state"], status["pending"], status["abandoned"]) == ("certified", 0, 0)


def test_the_trials_of_a_live_run_are_left_to_it_unless_taken_over(path):
    study = Study.create(path, pair(), budget=4)
    with journal_of(study).writing():
        asking.ask(
            journal_of(study), 1, force=False, worker=f"{os.getpid()}@{socket.gethostname()}"
        )
    worker = forked(run_status, path, *shell(A_WINS))
    wait_for(lambda: study.status().told == 3)
    assert [trial.id for trial in study.status().pending_trials] == [1]
    assert succeeds(forked(run_status, path, "--take-over", *shell(A_WINS)))
    assert succeeds(worker)
    assert study.status().told == 4


def test_a_trial_asked_for_during_a_run_is_not_run_twice(path, tmp_path):
    study = Study.create(path, pair(), budget=4)
    script = f"touch {tmp_path}/$2; until [ -e {tmp_path}/go ]; do sleep 0.02; done; {A_WINS}"
    worker = forked(run_status, path, *shell(script))
    wait_for((tmp_path / "1").exists)
    mine = study.ask()
    (tmp_path / "go").touch()
    wait_for(lambda: study.status().told >= 3)
    study.tell(mine, 0.5)
    assert succeeds(worker)
    assert not (tmp_path / str(mine.id)).exists()


def test_under_history_run_keeps_to_whole_batches(path):
    Study.create(path, of_class("history", batch=3), seed=0)
    status = run_status(path, "--jobs", 2, *shell("echo 0.$((2 * $1 + 2))"))
    assert (status["state"], status["best"], status["guarantee"]) == ("certified", 3, "calibrated")


def test_the_compression_example_prints_a_time():
    script = Path(__file__).parents[2] / "examples" / "compress.py"
    assert 0 < float(subprocess.check_output([sys.executable, script, "zlib-1"])) <= 200


def test_times_cut_off_at_the_bound_are_reported(path):
    stated = ("--arms", "a,b", "--noise", "bounded:0:1e-6", "--eps", "9e-7", "--wall-time")
    said = " ".join(run("run", path, *stated, *shell(":")).err.split())
    assert "about times cut off at the bounds" in said
    assert "scored the worst value" in said
