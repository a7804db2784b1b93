"""Entering results: in any layout, with one reading, and with a way back from every slip."""

import io
import itertools
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from commands import refusal, run_json
from study_cases import a_wins, endless, finish, noisy, of_class, pair

from argbest import Factors, InputError, Problem, Study, read_table

BLOCK = "A,11,12,13\nB,21,22,23\n"
WELLS = {"A1": 11, "A2": 12, "A3": 13, "B1": 21, "B2": 22, "B3": 23}


def plated(path, count=6, plate=6):
    study = Study.create(path, endless(), seed=1)
    study.sheet(study.ask_batch(count), plate=plate)
    return study


def by_well(study, plate=1):
    told = (t for t in study.trials() if t["plate"] == plate and t["reward"] is not None)
    return {trial["well"]: trial["reward"] for trial in told}


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        f",1,2,3\n{BLOCK}",
        f"1,2,3\n{BLOCK}",
        f",1.0,2.0,3.0\n{BLOCK}NA,7\n",
        BLOCK,
        "11\t12\t13\n21\t22\t23\n",
        "Plate 7\nID,x\nRead,600\n\n,,1,2,3\n,A,11,12,13,600\n,B,21,22,23,600\n\nEnd,12:00\n",
        "<>;1;2;3\nA;11,0;12,0;13,0\nB;21,0;22,0;23,0\n",
        "Temperature(C)\t1\t2\t3\n24.5\t11\t12\t13\n\t21\t22\t23\n",
        "Well,Result\n" + "".join(f"{well},{x}\n" for well, x in WELLS.items()),
        "Run 5\nPlate,Well,OD600\n" + "".join(f"P7,{w[0]}0{w[1]},{x}\n" for w, x in WELLS.items()),
        "".join(f"{well}\t{x}\n" for well, x in reversed(WELLS.items())),
    ],
)
def test_every_layout_puts_each_value_on_its_well_and_only_once(path, text):
    study = plated(path)
    study.tell_sheet(text.encode())
    study.sheet(study.ask_batch(6), plate=6)
    study.tell_sheet(text.encode())
    assert (by_well(study), by_well(study, 2)) == (WELLS, {})


def test_what_has_no_trial_or_is_no_number_is_left_out_and_said(path, caplog):
    study = plated(path, 5)
    study.tell_sheet(b",2,3\nA,OVRFLW,13\nB,22,23\n")
    assert by_well(study) == {"A3": 13, "B2": 22}
    assert "left out: B3" in caplog.text
    assert "'OVRFLW' in A2" in caplog.text


def test_several_plates_or_blocks_are_never_guessed_at(path):
    study, file = plated(path, 18), path.with_name("read.csv")
    file.write_text(block := f",1,2,3\n{BLOCK}")
    assert "Plates 1, 2, 3 all wait" in refusal("tell", path, "--file", file)
    run_json("tell", path, "--file", file, "--plate", "2")
    with pytest.raises(InputError, match="2 blocks of wells, on lines 1, 4"):
        study.tell_sheet((block * 2).encode(), plate=1)
    study.tell_sheet(b"Plate 3\n,1\nA,5\n\nPlate 1\n,2\nB,6\n")
    assert [by_well(study, plate) for plate in (1, 2, 3)] == [{"B2": 6}, WELLS, {"A1": 5}]


def test_two_bare_columns_go_by_trial_and_one_is_refused(path):
    study = plated(path)
    with pytest.raises(InputError, match="bare column"):
        study.tell_sheet(b"1,5\n2,5\n")
    study.tell_sheet(b"5\t44.1\n6\t45\n")
    assert [trial["reward"] for trial in study.trials()] == [*[None] * 4, 44.1, 45]


def test_results_typed_over_a_workbooks_map_count_and_numeric_names_do_not(path):
    study = Study.create(path, endless([10, 20, 30]))
    book = openpyxl.load_workbook(
        io.BytesIO(study.sheet(study.ask_batch(6), plate=6).to_bytes("xlsx"))
    )
    book["plate 1"]["C3"] = 7.5
    study.tell_sheet(saved(book))
    assert by_well(study) == {"B2": 7.5}


def test_a_percentage_has_one_reading_unless_the_study_holds_shares(path):
    book = openpyxl.Workbook()
    book.active.append(["id", "reward"])
    book.active.append([2, 0.45])
    book.active["B2"].number_format = "0.0%"
    study = plated(path)
    study.tell(1, 0.5)
    with pytest.raises(InputError, match="shares of 1"):
        study.tell_sheet(saved(book))
    study.tell_sheet(b"id,reward\n1,45%\n", correct=True)
    study.tell_sheet(saved(book))
    assert [trial["reward"] for trial in study.trials()[:2]] == [45, 45]


def test_a_readers_own_numbers_beside_its_wells_are_not_taken_for_trials(path):
    study = plated(path)
    lines = [f"{number},{well},{x}\n" for number, (well, x) in enumerate(WELLS.items(), 1)]
    with pytest.raises(InputError, match="Trial 2 is in well B3, not A2"):
        study.tell_sheet("".join(["ID,Well,Result\n", *lines]).encode())
    study.tell_sheet(b"ID,Well,Result\n2,b03,23\n")
    assert [trial["reward"] for trial in study.trials()[:3]] == [None, 23, None]


def percent_book(kind, title="id", name="2"):
    """Return a workbook whose one result is stored as 0.4534 and shown as 45%."""
    if kind == "xlsx":
        book = openpyxl.Workbook()
        book.active.append([title, "reward"])
        book.active.append([name, 0.4534])
        book.active["B2"].number_format = "0.0%"
        return saved(book)
    cell = '<table:table-cell office:value-type="{}"{}><text:p>{}</text:p></table:table-cell>'
    cells = [cell.format("string", "", text) for text in (title, "reward", name)]
    cells.append(cell.format("percentage", ' office:value="0.4534"', "45%"))
    rows = ("<table:table-row>{}{}</table:table-row>" * 2).format(*cells)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="data">{rows}</table:table>')
    return file.getvalue()


@pytest.mark.parametrize("kind", ["xlsx", "ods", "csv"])
def test_a_percentage_is_read_as_shown_in_any_format_and_by_any_command(path, kind, caplog):
    def content(title="id", name="2"):
        text = f"{title},reward\n{name},45.34%\n".encode()
        return text if kind == "csv" else percent_book(kind, title, name)

    (file := path.with_suffix(f".{kind}")).write_bytes(content("arm", "a"))
    study = plated(path)
    run_json("tell", path, "--file", file, "--earlier")
    study.tell_sheet(content())
    assert [t["reward"] for t in study.trials() if t["reward"]] == [45.34, 45.34]
    assert read_table(io.BytesIO(content("case", "x"))).means.tolist() == [[45.34]]
    assert ("45% is 45" in caplog.text) == (kind != "csv")


def test_a_level_that_a_spreadsheet_shows_in_percent_still_matches_its_trial(path):
    study = Study.create(path, Problem([0.05, 0.1], eps=0.001, noise="gaussian:1"), seed=0)
    book = openpyxl.load_workbook(io.BytesIO(study.sheet(study.ask_batch(2)).to_bytes("xlsx")))
    for line in (2, 3):
        book.active[f"B{line}"].number_format, book.active[f"D{line}"] = "0%", line
    study.tell_sheet(saved(book))
    assert {trial["reward"] for trial in study.trials()} == {2, 3}


def test_an_xls_file_names_the_doubt_about_its_percentages(caplog):
    assert read_table(Path(__file__).parents[1] / "data/percent.xls").means.tolist() == [[0.4534]]
    assert "does not tell 45% from 0.45" in caplog.text


@pytest.mark.parametrize(("name", "layout"), [("round.xlsx", ()), ("plate.csv", ("--plate", 6))])
def test_a_sheet_from_ask_is_refused_by_a_study_with_the_same_trials(tmp_path, name, layout):
    own, twin, file = tmp_path / "own.db", tmp_path / "twin.db", tmp_path / name
    for where, sheet in (own, file), (twin, tmp_path / f"twin-{name}"):
        Study.create(where, endless(), seed=1)
        run_json("ask", where, "--count", 3, "--file", sheet, *layout)
    if layout:
        file.write_text(file.read_text().replace(",\n", ",0.5\n"))
    else:
        book = openpyxl.load_workbook(file)
        book.active["D2"] = book.active["D3"] = book.active["D4"] = 0.5
        book.save(file)
    assert "another study" in refusal("tell", twin, "--file", file)
    assert run_json("tell", own, "--file", file)["told"] == 3
    assert "Study code" not in Study.open(own).export().columns


def test_a_note_has_one_column_and_can_be_erased(path):
    study = plated(path)
    study.tell(1, "pending", columns={"notes": "cloudy"})
    study.tell_sheet(b"Trial,Result,Note\n2,,spilt\n")
    study.tell(1, "pending", columns={"notes": ""}, correct=True)
    assert [trial.get("notes") for trial in study.trials()[:3]] == [None, "spilt", None]


PROBLEMS = {
    "race": pair(),
    "paired": pair(blocks=range(20)),
    "costs": pair(cost=[1, 2]),
    "factors": Problem(Factors({"x": ["a", "b", "c", "d"]}), eps=0.01, noise="gaussian"),
}


@pytest.mark.parametrize("kind", PROBLEMS)
def test_any_entry_corrected_to_any_other_is_as_if_it_had_been_entered_so(tmp_path, kind):
    entries = [0.3, "failed", "lost", "pending"]

    def begun(name, entry):
        study = Study.create(tmp_path / f"{name}.db", PROBLEMS[kind], seed=0)
        study.tell_batch([(t, entry if t.id == 2 else t.id / 9) for t in study.ask_batch(4)])
        return study

    wanted = {entry: begun(entry, entry).status() for entry in entries}
    study = begun("corrected", 0.9)
    for entry in itertools.chain(*itertools.combinations(entries, 2), entries[::-1]):
        study.tell(2, entry, correct=True)
        assert study.status() == wanted[entry]
    assert Study.open(tmp_path / "corrected.db").status() == wanted[entry]


def test_an_undone_entry_takes_its_verdict_with_it_until_it_is_entered_again(path):
    study = Study.create(path, of_class("history", batch=2), seed=0)
    before, first = finish(study, noisy), study.trials()[0]["reward"]
    study.tell(1, "pending", correct=True)
    assert (study.status().state, study.status().held_back) == ("running", before.told - 1)
    study.tell(1, first)
    assert (study.status(), before.guarantee) == (before, "calibrated")


@pytest.mark.parametrize("then", ["lost", 0.1])
def test_a_verdict_names_a_result_that_was_taken_back(path, then):
    study = Study.create(path, Problem(["a", "b"], eps=0.5, noise="gaussian:1"), seed=0)
    study.tell(study.ask(), 0.3)
    study.tell(1, "pending", correct=True)
    study.tell(1, then)
    assert not study.status().warnings
    status = finish(study, lambda trial: 3 * a_wins(trial) + trial.id % 3 - 1)
    assert "taken back: trial 1 (was 0.3)" in " ".join(status.warnings)
    assert Study.open(path).status() == status


def test_a_trial_that_was_issued_again_stays_replaced(path):
    study = Study.create(path, pair(blocks=range(9)))
    study.tell(study.ask(), "abandoned")
    study.ask()
    with pytest.raises(InputError, match="issued again as trial 2"):
        study.tell(1, 0.5, correct=True)


@pytest.mark.parametrize(("noise", "failing"), [("unknown", 1), ("gaussian", 4), ("gaussian:1", 6)])
def test_one_failed_trial_scored_0_leaves_a_guarantee(path, noise, failing):
    problem, rng = Problem(["a", "b"], eps=1, noise=noise, batch=10), np.random.default_rng(0)
    study = Study.create(path, problem, worst=0, budget=200, seed=0)
    status = finish(
        study, lambda t: "failed" if t.id == failing else rng.normal(25 + 9 * a_wins(t))
    )
    assert (status.state, status.best, status.guarantee) == ("certified", "a", "approximate")
    assert status.guide_only == 0
    study.tell(failing, "lost", correct=True)
    assert str(Study.open(path).problem.noise) == noise


def test_a_budget_can_be_removed_and_a_dropped_option_is_called_so(path):
    study = Study.create(path, endless(), budget=3)
    assert finish(study, lambda trial: 0).state == "exhausted"
    study.amend(budget="none", drop_arm="c")
    assert (study.status().state, study.status().budget) == ("running", None)
    assert "dropped" in str(study.status())


def test_an_option_that_failed_once_must_lead_by_enough_for_a_few_more_failures(path):
    study = Study.create(path, Problem(["a", "b"], eps=1, batch=72, noise="unknown"), worst=0)
    means, trials = {"a": 34, "b": 28.5}, study.ask_batch()
    first = next(trial.id for trial in trials if trial.arm == "a")
    study.tell_batch([(t, "failed" if t.id == first else means[t.arm] + t.id % 3) for t in trials])
    assert study.status().state == "running"


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("declared", ["at the start", "later"])
def test_an_option_that_has_not_failed_yet_must_lead_by_enough_for_a_few_failures(
    path, sign, declared
):
    problem = Problem(["a", "b"], eps=1, batch=20, noise="unknown", minimize=sign < 0)
    study = Study.create(path, problem, worst=sign * 5 if declared == "at the start" else None)
    means = {"a": 85, "b": 83}
    study.tell_batch([(t, sign * (means[t.arm] + t.id % 3 / 10)) for t in study.ask_batch()])
    study.amend(worst=sign * 5)
    status = finish(Study.open(path), lambda t: sign * (means[t.arm] + t.id % 3 / 10))
    assert (status.state, status.best) == ("certified", "a")
    # With fewer, three failures that each lose 80 would put it more than eps behind.
    assert 3 * 80 / (2 + 1) < status.arms[0].trials < 120


def test_a_verdict_that_ignores_failures_says_so_and_is_judged_again_once_they_have_a_score(path):
    study = Study.create(path, Problem(["a", "b"], eps=1, batch=20, noise="unknown"))
    status = finish(study, lambda trial: 83 + 2 * a_wins(trial) + trial.id % 3 / 10)
    assert status.state == "certified"
    assert "could have gone unseen" in status.statement
    assert "worst=" in status.statement
    study.amend(worst=80)
    assert study.status().state == "certified"
    assert "worst=" not in study.status().statement
    study.amend(worst=0)
    assert Study.open(path).status().state == "running"


def test_each_objective_can_come_as_a_block_of_its_own_and_a_part_can_be_undone(path):
    problem = Problem(["a", "b"], objective=["yield:max:1", "time:min:1"], noise="gaussian:9")
    study = Study.create(path, problem)
    study.sheet(study.ask_batch(6), plate=6)
    study.tell_sheet(b"1\t2\t3\n4\t5\t6\n", value="time")
    assert (study.status().told, by_well(study)) == (0, {})
    (last,) = (trial["id"] for trial in study.trials() if trial["well"] == "B3")
    study.tell(last, "pending", correct=True)
    study.tell_sheet(BLOCK.encode())
    times = {trial["well"]: trial["time"] for trial in study.trials()}
    assert (by_well(study), times["B1"], times["B3"], study.status().told) == (WELLS, 4, None, 5)
