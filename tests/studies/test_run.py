"""argbest run. The trials are small shell scripts, which start faster than Python."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from commands import refusal, run
from study_cases import endless, forked, of_class, pair, succeeds

from argbest.experiment import asking
from argbest.studies.running.processes import has_died, worker_name
from argbest.studies.running.rewards import RewardReader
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


def wait_for_death(pid_file):
    host = worker_name().partition("@")[2]
    wait_for(lambda: has_died(f"{pid_file.read_text().strip()}@{host}"))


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
    wait_for_death(tmp_path / "pid")
    told = [event for event in Study.open(path).events() if event["kind"] in ("tell", "fail")]
    assert [event["detail"]["timed"] for event in told] == [True, True]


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
        (["--reward-pattern", "(", "--", "echo", "{arm}"], "no regular expression"),
        (["--reward-pattern", "(a)(b)", "--", "echo", "{arm}"], "2 groups"),
        (["--reward-key", "", "--", "echo", "{arm}"], "empty"),
        (["--reward-key", "k", "--wall-time", "--", "echo", "{arm}"], "only one"),
        (["--timeout", "-1", "--", "echo", "{arm}"], "above 0"),
    ],
)
def test_a_bad_command_line_starts_no_study(path, words, message):
    assert message in refusal("run", path, *NEW, *words)
    assert not path.exists()


def test_a_timeout_with_unbounded_noise_needs_the_worst_value(path):
    problem = "--arms", "a,b", "--noise", "gaussian:1", "--eps", 0.1
    assert "--worst" in refusal("run", path, *problem, "--timeout", 1, "--", "echo", "{arm}")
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
        asking.ask(journal_of(study), 1, force=False, worker=worker_name())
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


EXACT = ("--arms", "good,crash", "--noise", "none", "--eps", 0.01)
PROGRESS = 'echo 1/4; [ "$1" = crash ] && exit 0; echo 4/4; echo 0.2'


def test_a_count_of_progress_is_no_reward(path):
    assert "count of progress" in refusal("run", path, *EXACT, "--worst", 0, *shell(PROGRESS))
    assert Study.open(path).status().state == "running"
    assert "crash" not in [t["arm"] for t in Study.open(path).trials() if t["reward"] is not None]
    status = run_status(
        path,
        "--reward-pattern",
        r"^\d\.\d+$",
        *shell(PROGRESS.replace("exit 0", "echo 0.1 && exit")),
    )
    assert (status["state"], status["best"]) == ("certified", "good")


@pytest.mark.parametrize(
    ("reader", "output", "reward"),
    [
        ({}, "a\n -1.5e-3 \r\n\n", -0.0015),
        ({}, "1/3\r2/3\r3/3\n\x1b[32m0.5\x1b[0m\n", 0.5),
        ({"key": "f1"}, '{"f1": 0.1}\nsaving\n{"f1": 0.7}\n{"step": 3}\n{oops\n3/3\n', 0.7),
        ({"key": "runs.0.f1"}, json.dumps({"runs": [{"f1": 0.3}, {"f1": 1}]}, indent=1), 0.3),
        ({"key": "f1"}, json.dumps({"f1": 0.3, "folds": [{"f1": 1}]}, indent=1), 0.3),
        ({"key": "val.ok"}, '{"val.ok": true}', 1),
        ({"pattern": r"loss=(\S+)"}, "loss=3 \nloss=-0.25 done\n3/3", -0.25),
        ({"pattern": r"(\d+/\d+) passed"}, "...17/20 passed", 0.85),
        ({"pattern": r"(\d+)\."}, "run-12.", 12),
    ],
)
def test_the_reward_is_found(reader, output, reward):
    assert RewardReader(**reader).read(output).reward == reward


@pytest.mark.parametrize(
    ("reader", "output", "stops_run"),
    [
        ({}, "0.2\n3/3\n", True),
        ({}, "0.2\n 3 / 3", True),
        ({}, "10\r20\r", True),
        ({}, "\r10\r20\n", True),
        ({}, "2024_01\n", False),
        ({"key": "f1"}, '{"f1": 0.9}\n{"f1": NaN}', False),
        ({"key": "f1"}, '{"f1": null}', False),
        ({"key": "f1"}, '{"f1": [1]}', False),
        ({"key": "f1"}, "0.5", False),
        ({"pattern": r"loss=(\S+)"}, "loss=0.1\nloss=nan", False),
        ({"pattern": r"loss=([\d.]+)"}, "loss=2.5e-05", True),
        ({"pattern": r"loss=(\d+)"}, "loss=2.5", True),
        ({"pattern": r"(\d+) ms"}, "2.5 ms", True),
        ({"pattern": r"[\d.]+$"}, "gain -2.5", True),
    ],
)
def test_what_is_no_reward_is_not_taken_for_one(reader, output, stops_run):
    outcome = RewardReader(**reader).read(output)
    assert (outcome.reward, outcome.stops_run) == (None, stops_run)


def test_several_bare_numbers_earn_one_warning(path):
    ran = run("run", path, *NEW, "--budget", 3, *shell("echo 1; echo 0.5"))
    assert ran.err.count("several bare numbers") == 1


def test_a_resumed_run_that_forgets_its_key_scores_no_failures(path):
    command = shell("""echo '{"f1": 0.5}'""")
    run_status(path, *NEW, "--budget", 2, "--reward-key", "f1", *command)
    said = refusal("run", path, "--budget", 50, "--max-failures", 3, *command)
    assert "came from --reward-key f1" in said
    assert [trial["reward"] for trial in Study.open(path).trials()] == [0.5] * 2 + [None] * 3


def test_a_command_that_has_worked_scores_failures_at_once_when_resumed(path):
    command = shell("[ $2 = 1 ] && echo 0.5")
    run_status(path, *NEW, "--budget", 1, *command)
    assert run_status(path, "--budget", 3, *command)["failed"] == 2


def timed_and_held(path, tmp_path):
    """Start a run whose one trial waits for the file `go`, and return it and its supervisor."""
    script = f"echo $PPID >> {tmp_path}/starts; until [ -e {tmp_path}/go ]; do sleep 0.01; done"
    options = ("--arms", "a,b", "--noise", "bounded:0:1000", "--eps", 1, "--budget", 1)
    worker = forked(run_status, path, *options, "--wall-time", *shell(script))
    wait_for(lambda: (tmp_path / "starts").exists() and (tmp_path / "starts").read_text())
    return worker, psutil.Process(int((tmp_path / "starts").read_text().split()[0]))


@pytest.mark.parametrize("paused", ["run", "machine"])
def test_a_pause_is_not_part_of_a_trials_time(path, tmp_path, paused):
    began = time.monotonic()
    worker, supervisor = timed_and_held(path, tmp_path)
    stopped = psutil.Process(worker.pid) if paused == "run" else supervisor
    stopped.suspend()
    try:
        wait_for(lambda: stopped.status() == psutil.STATUS_STOPPED)
        (tmp_path / "go").touch()
        if paused == "run":
            wait_for(lambda: not supervisor.children())
        time.sleep(0.2)
        before_pause = time.monotonic() - began
        time.sleep(max(1, before_pause))
    finally:
        stopped.resume()
    assert succeeds(worker)
    (told,) = [event for event in Study.open(path).events() if event["kind"] == "tell"]
    assert told["reward"] < max(1, before_pause)
    assert paused == "run" or told["detail"]["repeats"] >= 1


def test_the_trials_of_a_killed_run_die_with_it_and_are_run_again(path, tmp_path):
    leaves_the_group = "import os, time; os.setsid(); print(os.getpid()); time.sleep(600)"
    child = f"{sys.executable} -Suc '{leaves_the_group}'"
    worker = forked(run_status, path, *NEW, *shell(f"{child} > {tmp_path}/pid; true"))
    wait_for(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    worker.kill()  # Not yet joined, it is a zombie.
    wait_for_death(tmp_path / "pid")
    status = run_status(path, *shell(A_WINS))
    assert (status["state"], status["failed"], status["pending"]) == ("certified", 0, 0)
    worker.join()


def test_a_run_is_not_mistaken_for_a_later_process_with_its_id():
    host = worker_name().partition("@")[2]
    assert has_died(f"{os.getpid()}:1000@{host}")
    assert not has_died(worker_name())
    assert not has_died(f"{os.getpid()}@{host}")
    assert not has_died(f"{os.getpid()}:1000@another-{host}")


def test_a_study_renamed_during_a_run_stops_it_and_keeps_its_results(path, tmp_path):
    moved = tmp_path / "moved.db"
    said = refusal("run", path, *NEW, *shell(f"[ $2 = 4 ] && mv {path} {moved}; {A_WINS}"))
    assert "was moved" in said
    assert "argbest tell STUDY 4 0." in said
    assert Study.open(moved).status().told == 3


def test_the_file_alone_holds_the_results_of_a_run(path, tmp_path):
    copy = tmp_path / "copy.db"
    run_status(path, *NEW, "--budget", 6, *shell(f"[ $2 = 6 ] && cp {path} {copy}; {A_WINS}"))
    assert Study.open(copy).status().told == 5


@pytest.mark.parametrize("arms", [("--arms", "3,5,7"), ("--factor", "n=3,5,7")])
def test_a_limit_reads_its_outcome_from_the_json(path, arms):
    stated = (*arms, "--noise", "none", "--eps", "0", "--limit", "out.size<=50")
    assert "key 'out.size'" in refusal("run", path, *stated, "--", "echo", '{"reward": {arm}}')
    status = run_status(path, "--", "echo", '{"reward": {arm}, "out": {"size": {arm}0}}')
    state = "certified" if "--arms" in arms else "stopped"  # A model promises nothing at eps 0.
    assert (status["state"], status["best"]) == (state, "5")


def test_a_timed_trial_gives_its_other_outcomes(path):
    stated = ("--arms", "1,9", "--noise", "gaussian:0.1", "--eps", "0.5", "--limit", "f1>=5")
    status = run_status(path, *stated, "--wall-time", "--", "echo", '{"f1": {arm}}')
    assert (status["state"], status["best"]) == ("stopped", "9")  # Too few timings for a proof.


def test_a_factor_may_have_the_name_of_a_trials_field(path):
    levels = ("--factor", "block=1,2", "--factor", "args=3 4,5 6", "--factor", "arm=7,8")
    stated = (path, *levels, "--noise", "none", "--eps", "0", "--", "sh", "-c", "echo $0$1$2$3")
    assert "add {block}, {args}" in refusal("run", *stated, "{arm}")
    assert run_status(*stated, "{block}", "{args}", "{arm}")["best"] == "2 / 5 6 / 8"
    assert max(line["reward"] for line in Study(path).trials()) == 2568
