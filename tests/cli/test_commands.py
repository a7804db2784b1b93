import subprocess
import sys
from pathlib import Path

import pytest
from commands import refusal, run, run_json

DOSES = Path(__file__).parents[2] / "examples" / "doses.csv"
TREE = ["gallery:tree,depth=3", "--eps", "1/10", "--noise", "gaussian:0.5"]


def test_plan_answers_in_words_and_in_json():
    arguments = ["plan", DOSES, "--eps", "5", "--noise", "gaussian:15"]
    text, plan = " ".join(run(*arguments).out.split()), run_json(*arguments)
    assert "provided that the true means are one of the table's rows" in text
    assert plan["learnable"] is True
    assert plan["pulls"]["at_least"] < plan["pulls"]["expected"]
    assert all(
        bound.keys() >= {"name", "side", "of", "learner", "pulls"} for bound in plan["bounds"]
    )


def test_plan_takes_a_bare_list_of_arms():
    stated = ["--eps", 0.3, "--noise", "bernoulli", "--runs", 20]
    plan = run_json("plan", "--arms", "a,b,c", *stated)
    assert (plan["arms"], plan["learner"]) == (3, "race")
    assert "hardest case" in plan["warnings"][0]
    assert "either a SOURCE" in refusal("plan", *stated)
    assert "either a SOURCE" in refusal("plan", DOSES, "--arms", "a,b", *stated)


def test_plan_says_when_most_runs_end_in_misfit(tmp_path):
    (zigzag := tmp_path / "zigzag.csv").write_text("name,1,2,3,4,5\nx,0,9,0,9,0\n")
    plan = run("plan", zigzag, "--assume", "linear", "--eps", 0.1, "--noise", "gaussian:0.1")
    assert "But 100% of runs contradicted the assumption." in " ".join(plan.out.split())


def test_a_horizon_brings_the_baselines_unless_they_would_take_long():
    def learners(*arguments):
        results = run_json("simulate", *TREE, "--runs", 8, "--horizon", *arguments)["results"]
        return [result["learner"] for result in results]

    assert learners(50) == ["sieve", "ucb1", "thompson"]
    assert learners(10**9) == learners(50, "--learner", "sieve") == ["sieve"]


def test_measure_gives_the_exact_value_and_its_certificate():
    gamma = run_json("measure", "gamma", "gallery:tree,depth=3", "--eps", "1/3")
    assert (gamma["exact"], gamma["value"], gamma["lower"], gamma["upper"]) == ("1/4", *[0.25] * 3)
    assert gamma["certificate"].keys() == {"arms", "scenarios"}


def test_simulate_compares_learners_in_the_order_given():
    learners = ["--learner", "algorithm-1", "--learner", "sieve"]
    paper, sieve = run_json("simulate", *TREE, "--runs", 80, *learners)["results"]
    assert (paper["learner"], sieve["learner"], sieve["runs"]) == ("algorithm-1", "sieve", 80)
    assert paper["mean_pulls"] > 1000 * sieve["mean_pulls"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["plan", "gallery:tree", "--noise", "none"], "Give --eps"),
        (["plan", "gallery:tree", "--eps", "0.1"], "Say how noisy"),
        (["plan", *TREE, "--eps", "-1"], "eps must be 0 or more"),
        (["plan", *TREE, "--delta", "95"], "For 95% confidence"),
        (["plan", *TREE, "--learner", "sive"], "Did you mean 'sieve'"),
        (["plan", "gallery:tre", "--eps", "1"], "Did you mean 'tree'"),
        (["plan", "gallery:tree,dept=3", "--eps", "1"], "Did you mean 'depth'"),
        (["plan", "gallery:tree,depth=60", "--eps", "1"], "limit"),
        (["measure", "gama", *TREE], "Did you mean 'gamma'"),
        (["measure", "gamma", *TREE, "--pulls", "3"], "--pulls does not apply"),
        (["measure", "success", *TREE], "needs --pulls"),
        (["simulate", *TREE, "--runs", "many"], "--runs"),
    ],
)
def test_bad_input_exits_2_with_its_cause(arguments, cause):
    assert cause in refusal(*arguments)


@pytest.mark.parametrize("before", [["status", "study.db"], [], ["measure", "--eps", "1", "gamma"]])
@pytest.mark.parametrize(
    "url", ["postgresql://me:hunter2@/db", "postgresql:///db?password=hunter2"]
)
def test_a_misplaced_url_keeps_its_password(before, url):
    message = refusal(*before, url)
    assert "postgresql://" in message
    assert "hunter2" not in message


def test_help_loads_no_heavy_library():
    script = (
        "import sys, atexit; from argbest.cli import main\n"
        "heavy = {'numpy', 'numba', 'scipy', 'sqlalchemy', 'matplotlib', 'rich'}\n"
        "atexit.register(lambda: print('loaded:', heavy & sys.modules.keys())); main(['--help'])"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "simulate" in ran.stdout
    assert ran.stdout.endswith("loaded: set()\n")


def test_one_repeated_line_is_too_few_to_show_the_noise(tmp_path):
    lines = [f"s{row},{arm},{row}" for row in range(9) for arm in "ab"]
    (file := tmp_path / "past.csv").write_text("\n".join(["s,a,v", *lines, "s0,a,0.01"]))
    columns = ("--scenario", "s", "--arm", "a", "--value", "v")
    assert "only 1 of the lines" in refusal("plan", file, *columns, "--eps", 1)


@pytest.mark.parametrize(("sd", "warning"), [(0.1, "breaks the stated"), (2, "only as far as")])
def test_replayed_lines_are_set_against_the_stated_noise(tmp_path, sd, warning):
    (file := tmp_path / "lines.csv").write_text("a,v\nx,0\nx,2\ny,5\ny,6\n")
    stated = ("--arm", "a", "--value", "v", "--eps", 1, "--noise", f"gaussian:{sd}")
    result = run_json("simulate", file, *stated, "--law", "replay", "--max-pulls", 9, "--runs", 2)
    assert warning in result["warnings"][-1]


def test_leaders_at_a_short_horizon_have_no_guarantee():
    def guarantee(horizon):
        arguments = ("--learner", "sieve", "--runs", 8, "--horizon", horizon)
        return run_json("simulate", *TREE, *arguments)["results"][0]["guarantee"]

    assert (guarantee(2), guarantee(5000)) == ("none", "proven")
