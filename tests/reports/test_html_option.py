import json
import sys

import pytest
from commands import refusal, run
from pages import NAMES, ROWS, Read, awkward_table

EXACT = ("--eps", "0.1", "--noise", "none")


@pytest.fixture
def table(tmp_path):
    return awkward_table(tmp_path)


@pytest.fixture
def report(tmp_path):
    """Run a command with --html, and check what every page must keep to."""

    def write(*arguments, then=()):
        path = tmp_path / "page.html"
        path.unlink(missing_ok=True)
        ran = run(*arguments, "--html", path, *then)
        assert ran.status == 0, ran.err
        page = Read(path.read_text(encoding="utf-8"))
        assert not {"script", "link", "iframe", "object"} & set(page.tags)
        assert all(address.startswith(("data:", "#")) for address in page.addresses)
        return ran.out, page

    return write


def shows_names(page, picture):
    return set(NAMES) <= set(page.pictures[picture])


def test_a_plan_opens_with_its_cost_and_then_its_guarantee(table, report):
    out, page = report("plan", table, *EXACT, "--delta", 0)
    assert page.conclusion.startswith(
        "The search for an option within 0.1 of the best takes about 2"
    )
    assert page.within("h2")[0] == "The guarantee, and what it assumes"
    assert "of the time, the answer is within 0.1 of the best" in page.words
    assert {"0.05", "0.1", "0.2", "0.4"} <= set(page.pictures["Pulls against eps"])
    assert shows_names(page, "Which options are good")
    assert set(ROWS) <= set(page.pictures["Which options are good"]) & set(page.within("td"))
    assert all(name in out and name in page.within("td") for name in NAMES)


def test_json_stays_alone_beside_a_page_with_the_same_figures(table, report):
    out, page = report("simulate", table, *EXACT, "--runs", 40, "--json")
    (result,) = json.loads(out)["results"]
    assert f"{result['mean_pulls']:.3g}" in page.within("td")
    assert f"in {result['good_rate']:.0%} of runs" in page.conclusion
    assert shows_names(page, "Which options are good")
    assert set(page.pictures["By option"]) & set(NAMES)


def test_a_sweep_draws_its_rows_and_marks_runs_that_were_cut_off(table, report):
    out, page = report("sweep", table, *EXACT, "--eps", 0.65, "--runs", 8, "--json")
    pulls = sorted(f"{row['mean_pulls']:.3g}" for row in json.loads(out)["rows"])
    assert page.conclusion.endswith(f"between {pulls[0]} and {pulls[1]}.")
    assert set(pulls) <= set(page.within("td"))
    assert {"0.1", "0.65", "decision-tree"} <= set(page.pictures["Pulls"])
    assert "delta" in page.pictures["Wrong answers"]
    _, page = report("sweep", table, *EXACT, "--runs", 8, "--max-pulls", 1)
    assert "some runs were cut off" in page.pictures["Pulls"]
    _, page = report("sweep", table, *EXACT, "--runs", 8, "--horizon", 9)
    assert list(page.pictures) == ["Regret"]


def test_a_backtest_warns_on_the_page_before_any_picture(table, report):
    options = ("--assume", "table", "--no-baselines", "--runs", 8)
    _, page = report("backtest", table, *EXACT, *options)
    assert "best 0% of the time" in page.conclusion
    assert "No guarantee: nothing shows" in page.words
    assert page.words.index("Do not rely on it here") < page.words.index("Wrong answers")
    assert "clearly above delta" in page.pictures["Wrong answers"]
    assert shows_names(page, "Which options are good")


def test_a_learners_note_is_no_warning(table, tmp_path):
    options = ("--learner", "sequential-halving", "--runs", 2, "--html", tmp_path / "page.html")
    ran = run("simulate", table, "--eps", 0.5, "--noise", "gaussian:0.1", *options)
    page = Read((tmp_path / "page.html").read_text(encoding="utf-8"))
    for text in (ran.err, page.words):
        assert "Note" in text
        assert "Warning" not in text


def test_every_step_of_a_study_has_a_page(tmp_path, report):
    study, rewards = tmp_path / "s.db", dict(zip(NAMES, (0.9, 0.1, 0.2, 0.3), strict=True))
    _, page = report("start", study, "--arms", ",".join(NAMES), *EXACT)
    assert page.conclusion == "Start: run the first trials"
    assert "The verdict will be: proven" in page.words
    out, page = report("ask", study, "--count", 4)
    assert all(name in out and name in page.within("td") for name in NAMES)
    for trial in json.loads(run("status", study, "--json").out)["pending_trials"]:
        run("tell", study, trial["id"], rewards[trial["arm"]])
    [last] = json.loads(run("ask", study, "--json").out)["trials"]  # The answer, once more.
    _, page = report("tell", study, last["id"], rewards[last["arm"]])
    assert page.conclusion == f"Stop: choose {NAMES[0]}"
    out, page = report("status", study)
    assert all(name in out for name in NAMES)
    assert shows_names(page, "Averages and intervals")
    assert shows_names(page, "Where the trials went")
    record = {"The set-up, as it now stands", "Every trial", "Corrections, notes and changes"}
    assert record <= set(page.within("h2"))


def test_run_writes_the_page_of_its_study(tmp_path, report):
    command = ("--", sys.executable, "-Sc", "import sys; print(len(sys.argv[1]))", "{arm}")
    out, page = report("run", tmp_path / "s.db", "--arms", "$x$,[red]", *EXACT, then=command)
    assert "choose [red]." in out
    assert "choose [red]" in page.conclusion


@pytest.mark.parametrize(
    ("measure", "conclusion", "picture"),
    [
        ("gamma", "can be promised is 1/4.", "An arm drawn like this attains it"),
        ("queries --delta 0", "serves every scenario is 3.", "The decision tree"),
        ("dec --radius 1 --center mean", "bad arm is 3/4 in", "Answer with these arms (p)"),
    ],
)
def test_a_measure_says_what_its_number_means(table, report, measure, conclusion, picture):
    name, *options = measure.split()
    out, page = report("measure", name, table, *EXACT, *options)
    assert conclusion in page.conclusion
    assert all(any(text.endswith(name) for text in page.pictures[picture]) for name in NAMES)
    assert all(name in out for name in NAMES)


def test_reproduce_draws_a_claim(report):
    _, page = report("reproduce", "hw-example-3")
    assert page.conclusion == "Put to the test, the claim hw-example-3 holds."
    assert "does not prove it" in page.words
    assert page.pictures


@pytest.mark.parametrize("name", ["missing/page.html", ".", "awkward.csv/page.html", "x" * 300])
def test_a_path_that_cannot_be_written_is_refused_before_any_work(table, tmp_path, name):
    message = refusal(
        "start", tmp_path / "s.db", "--arms", "a,b", *EXACT, "--html", tmp_path / name
    )
    assert "Give --html" in message
    assert list(tmp_path.iterdir()) == [table]


def test_a_page_never_replaces_a_table_or_a_study(table, tmp_path):
    before, study = table.read_bytes(), tmp_path / "s.db"
    assert "is not a page" in refusal("plan", table, *EXACT, "--html", table)
    assert table.read_bytes() == before
    assert run("start", study, "--arms", "a,b", *EXACT, "--html", study).status == 2
    assert run("status", study).status == 0


def test_an_old_page_is_replaced_only_by_a_new_one(tmp_path):
    page, study = tmp_path / "page.html", tmp_path / "s.db"
    refusal("status", study, "--html", page)
    assert not page.exists()
    page.write_text("<!DOCTYPE html>old")
    refusal("status", study, "--html", page)
    assert page.read_text() == "<!DOCTYPE html>old"
    run("start", study, "--arms", "a,b", *EXACT, "--html", page)
    assert "Start: run the first trials" in page.read_text()


def test_options_that_leave_no_page_are_refused(tmp_path):
    page, study = tmp_path / "page.html", tmp_path / "s.db"
    run("start", study, "--arms", "a,b", *EXACT)
    assert "--list" in refusal("reproduce", "--list", "--html", page)
    assert "--file -" in refusal("ask", study, "--file", "-", "--html", page)
    assert "needs a file's name" in refusal("ask", study, "--html", "--json")
    assert json.loads(run("status", study, "--json").out)["pending"] == 0


def test_a_report_on_totals_names_the_metric_by_its_column(tmp_path):
    totals, page = tmp_path / "days.csv", tmp_path / "page.html"
    totals.write_text("arm,trials,signups\nold,10000,560\nnew,10000,610\n")
    run("analyze", totals, "--successes", "signups", "--control", "old", "--html", page)
    assert "new changes signups by +8.9%" in page.read_text(encoding="utf-8")
