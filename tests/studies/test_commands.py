"""start, ask, tell, status and export, and the round trip through a spreadsheet."""

import csv
import io
import json
import subprocess
import sys

import openpyxl
import pytest
from commands import refusal, run, run_json
from hypothesis import given
from hypothesis import strategies as st
from study_cases import endless, log_of, of_class

from argbest.studies.sheets.sheet import as_text
from argbest.studies.study import Study

NAMES = ["=A1", "007", "1e3", "7", "-x", "a,b;c", "Müller", "1/2", "SEPT2", "'q", "0.5", "true"]


@pytest.fixture
def started(path):
    run_json("start", path, "--arms", "a,b", "--noise", "bounded:-1:1", "--eps", "0.1")
    run_json("ask", path, "--count", 3)
    return path


@pytest.fixture
def sheet(path, tmp_path):
    """The rows of a sheet with one trial of each awkward name."""
    Study.create(path, endless(NAMES))
    run_json("ask", path, "--count", len(NAMES), "--file", tmp_path / "asked.csv")
    return list(csv.reader(io.StringIO((tmp_path / "asked.csv").read_text("utf-8-sig"))))


def saved(path, rows, encoding="utf-8", **dialect):
    with open(file := path.with_name("filled.csv"), "w", newline="", encoding=encoding) as out:
        csv.writer(out, **dialect).writerows(rows)
    return file


def rewards(path):
    return [trial["reward"] for trial in Study.open(path).trials()]


def test_a_study_outlives_its_source_file(path, tmp_path):
    (table := tmp_path / "table.csv").write_text("case,a,b\nx,-1,-2\ny,-2,-1\n")
    options = ("--noise", "gaussian:0.5", "--eps", "1/10")
    assert "--assume" in refusal("start", path, table, *options)
    status = run_json("start", path, table, *options, "--assume", "table")
    wanted = {"state": "running", "best": None, "guarantee": "proven", "told": 0, "pending": 0}
    assert status | wanted == status
    table.unlink()
    (trial,) = run_json("ask", path)["trials"]
    assert (trial["id"], trial["block"]) == (1, None)
    while True:
        status = run_json("tell", path, trial["id"], {"a": "-1", "b": "-2e0"}[trial["arm"]])
        if status["state"] != "running":
            break
        (trial,) = run_json("ask", path)["trials"]
    assert (status["state"], status["best"], status["told"]) == ("certified", "a", trial["id"])
    assert run_json("ask", path)["trials"] == []
    assert "choose a" in run("status", path).out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tell", 1, "nan"], "finite number"),
        (["tell", 1, "-inf"], "finite number"),
        (["tell", 1, 1.5, "--worst", 0], "outside the bounds"),
        (["tell", 4, 0], "no trial '4'"),
        (["tell", "-1", 0], "no trial '-1'"),
        (["tell", "a", 0], "no trial 'a'"),
        (["tell", 1], "Write one of"),
        (["tell", 1, 0, "--corect"], "no flag --corect"),
        (["tell", "--arm", "c", 0], "no arm 'c'"),
        (["tell", "--file", "missing.csv"], "missing.csv"),
        (["ask", "--arm", "c", "--budget", 99], "no arm 'c'"),
        (["ask", "--count", 0], "at least 1"),
        (["ask", "--count", 10**9], "the limit"),
        (["ask", "--file", __file__], "already exists"),
        (["ask", "--file", f"{__file__}/sheet.csv"], "Cannot write"),
        (["start", "--arms", "x,y", "--noise", "none", "--eps", 0], "already a study"),
    ],
)
def test_bad_input_is_refused_with_nothing_changed(started, words, message):
    before = log_of(Study.open(started))
    assert message in refusal(words[0], started, *words[1:])
    assert log_of(Study.open(started)) == before


def test_a_workbook_that_exists_is_not_written_over(started, tmp_path):
    (book := tmp_path / "sheet.xlsx").write_bytes(b"results")
    before = log_of(Study.open(started))
    assert "already exists" in refusal("ask", started, "--file", book)
    assert (book.read_bytes(), log_of(Study.open(started))) == (b"results", before)


def test_a_missing_study_is_not_created(path):
    assert "argbest start" in refusal("ask", path)
    assert "folder exists" in refusal(
        "start", path / "x.db", "--arms", "a", "--eps=0", "--noise=none"
    )
    assert not path.exists()


def test_a_spent_budget_is_raised_by_ask(path):
    Study.create(path, endless(), budget=1)
    assert "budget is spent" in run_json("ask", path, "--count", 2)["note"]
    assert run_json("tell", path, 1, 0)["state"] == "exhausted"
    assert len(run_json("ask", path, "--count", 9, "--budget", 4)["trials"]) == 3


def test_names_stay_text_in_a_sheet(sheet):
    assert sheet[0] == ["id", "arm", "reward"]
    bare = {"7", "a,b;c", "Müller", "0.5"}
    assert [row[1] for row in sheet[1:]] == [name if name in bare else f"'{name}" for name in NAMES]
    assert {row[2] for row in sheet[1:]} == {""}


@given(st.text("=+-@ \t\r'1e.x"))
def test_no_name_becomes_a_formula(name):
    text = as_text(name)
    assert text in (name, f"'{name}")
    if text.startswith(tuple("=+-@ \t\r")):
        assert float(text) < 0


def test_a_part_filled_sheet_comes_back_from_a_european_spreadsheet(path, sheet):
    retyped = {"'007": "7", "'1e3": "1,00E+03", "0.5": "0,5", "'true": "TRUE", "'1/2": "02.01.2026"}
    rows = [[id, retyped.get(arm, arm), f"-{id},25", "a note"] for id, arm, _ in sheet[1:]]
    rows[0][2] = ""
    file = saved(path, [["ID", "Arm", "Reward", "notes"], *rows[::-1]], "cp1252", delimiter=";")
    for _ in range(2):
        assert run_json("tell", path, "--file", file)["pending"] == 1
    assert rewards(path) == [None] + [-id - 0.25 for id in range(2, len(NAMES) + 1)]
    assert run("export", path, "--pending").out == "id,arm,reward\n1,'=A1,\n"


def test_a_workbook_with_failed_and_abandoned_trials(path, sheet):
    book = openpyxl.Workbook()
    book.active.append(sheet[0])
    for (id, arm, _), reward in zip(sheet[1:], [0.5, "Failed", "abandoned"], strict=False):
        book.active.append([int(id), arm, reward])
    book.save(file := path.with_name("filled.xlsx"))
    status = run_json("tell", path, "--file", file, "--worst", "-9")
    assert (status["failed"], status["abandoned"], rewards(path)[:3]) == (1, 1, [0.5, -9, None])


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (["5", "-x", "oops"], "not a number"),
        (["5", "-x", "NaN"], "finite number"),
        (["99", "-x", "1"], "no trial '99'"),
        (["5", "7", "1"], "has the option '-x', not '7'"),
        (["4", "'007", "1"], "has the option '7'"),
        (["", "-x", "1"], "no id"),
        (["1", "=A1", "2"], "another result"),
    ],
)
def test_one_bad_line_refuses_the_whole_sheet(path, sheet, last, message):
    refused = refusal("tell", path, "--file", saved(path, [sheet[0], ["1", "=A1", "1"], last]))
    assert message in refused
    assert "line 3" in refused.lower()
    assert set(rewards(path)) == {None}


def test_earlier_measurements_come_from_a_file_once(path, sheet):
    file = saved(path, [["arm", "yield"], ["'007", "1"], ["7", "2"], ["'q", "3"]])
    assert "--earlier" in refusal("tell", path, "--file", file, "--value", "yield")
    for _ in range(2):
        run_json("tell", path, "--file", file, "--value", "yield", "--earlier")
    earlier = Study.open(path).trials()[len(NAMES) :]
    assert [(line["arm"], line["reward"]) for line in earlier] == [("007", 1), ("7", 2), ("'q", 3)]


def test_a_file_of_one_earlier_measurement_counts_once(started):
    file = saved(started, [["arm", "reward"], ["a", "1"]])
    for _ in range(2):
        assert run_json("tell", started, "--file", file, "--earlier", "--as-evidence")["told"] == 1


def test_a_correction_names_each_result_that_it_changed(started):
    run("tell", started, "--file", saved(started, [["id", "reward"], [1, 0.5], [2, 0.25]]))
    file = saved(started, [["id", "reward"], [1, 0.05], [2, 0.25], [3, 1]])
    tell = "tell", started, "--file", file, "--correct"
    assert "Corrected trial 1 from 0.5 to 0.05.\n" in run(*tell).err
    assert "No earlier entry was changed." in run(*tell).err
    for old, new in (("0.25", "failed"), ("failed", "abandoned")):
        assert f"trial 2 from {old} to {new}." in run("tell", started, 2, new, "--correct").err
    assert "trial 3 from 1 to nothing." in run("tell", started, 3, "pending", "--correct").err


def test_a_cell_that_may_mean_zero_is_not_skipped_silently(started):
    file = saved(started, [["id", "reward"], [1, "0.5"], [2, "n.d."], [3, ""]])
    assert "'n.d.' at line 3" in run("tell", started, "--file", file).err
    assert rewards(started) == [0.5, None, None]


def test_an_export_is_whole_and_telling_it_back_is_harmless(started):
    for words in ([1, "-1/3"], [2, "failed"], [1, "1/3", "--correct"], ["--arm", "b", "-0.5"]):
        run_json("tell", started, *words)
    before, file = log_of(Study.open(started)), started.with_name("all.csv")
    assert run("export", started, "--file", file).status == 0
    assert file.read_text().splitlines() == [
        "id,arm,reward,outcome,evidence",
        f"1,a,{1 / 3},told,true",
        "2,b,-1.0,failed,true",
        "3,a,,pending,false",
        ",b,-0.5,earlier,false",
    ]
    run_json("tell", started, "--file", file)
    assert log_of(Study.open(started)) == before
    events = json.loads(run("export", started, "--log", "--json").out)["events"]
    assert [event["reward"] for event in events if event["trial"] == 1] == [None, -1 / 3, 1 / 3]


def test_ask_and_tell_import_nothing_slow(tmp_path):
    paths = [str(tmp_path / assume) for assume in ("table", "history", "nothing")]
    for path in paths:
        Study.create(path, of_class(path.rpartition("/")[2]))
    script = (
        "import contextlib, sys; from argbest.cli import main\n"
        f"for path in {paths}:\n"
        "    for words in (['ask', path], ['tell', path, '1', '0.5']):\n"
        "        with contextlib.suppress(SystemExit): main(words)\n"
        "print({'scipy', 'numba', 'alembic', 'highspy', 'matplotlib'} & set(sys.modules))"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert ran.stdout.splitlines()[-1] == "set()"
    assert [Study.open(path).status().told for path in paths] == [1, 1, 1]


def test_a_sheet_may_say_failed_under_outcome_and_turn_a_name_into_a_date(path):
    study = Study.create(path, endless(["Mar-1", "b"]), worst=-9)
    trial = study.ask(arm="Mar-1")
    rows = [["id", "arm", "outcome", "reward"], [trial.id, "01-Mar", "Failed", ""]]
    assert run_json("tell", path, "--file", saved(path, rows))["failed"] == 1


def test_a_line_that_both_failed_and_has_a_reward_is_refused(started):
    sheet = saved(started, [["id", "reward", "outcome"], [1, 0.7, "failed"]])
    assert "a result too" in refusal("tell", started, "--file", sheet)
