"""Working a study in headless Chromium. Each test is one sitting, with the slips of a real one."""

import io
import os
import re

import numpy as np
import openpyxl
import pytest
from browsing import PHONE, check, found, is_accessible, seen
from playwright.sync_api import expect

import argbest as ab

PASTE = """(input, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text", text);
  input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


def begun(server, name, count=0, plate=None, source=("A", "B", "C"), budget=None, **options):
    problem = ab.Problem(source, **{"eps": 0.01, "noise": "gaussian:5"} | options)
    study = ab.Study.create(server.folder / f"{name}.db", problem, budget=budget, seed=0)
    if count:
        study.sheet(study.ask_batch(count), plate=plate, shuffle=False)
    return study


def paste(page, selector, text):
    page.locator(selector).evaluate(PASTE, text)
    page.locator("#landing table, #refusal").first.wait_for()


def press(page, selector, then):
    page.click(selector)
    seen(page.locator("#notice"), then)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def upload(page, name, content):
    page.set_input_files("#sheet", {"name": name, "mimeType": "", "buffer": content})


def turn_to(page, tab):
    with page.expect_navigation():
        page.click(f"#tab-{tab}")


def open_report(page, server, name):
    """The server only offers it as a download."""
    report = server.client.get(f"/api/studies/{name}/report.html").text
    page.route(
        address := f"{server.root}/report",
        lambda route: route.fulfill(body=report, content_type="text/html"),
        times=1,
    )
    page.goto(address)


def entries(study):
    return {t["id"]: t["reward"] for t in study.trials() if t["outcome"] != "pending"}


def picture(page, name):
    if folder := os.environ.get("ARGBEST_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")
        if "printed" in name:
            page.pdf(path=f"{folder}/{name}.pdf", prefer_css_page_size=True)


def test_a_plate_is_pasted_by_column_or_uploaded_by_block_and_printed_whole(visit, server):
    study = begun(server, "plates", 96, 96)
    study.tell_batch([(trial, 40 + trial % 7) for trial in range(1, 97)])
    study.sheet(study.ask_batch(96), plate=96, shuffle=False)
    page = visit("studies/plates")
    paste(page, "#reward-97", "".join(f"4{row},5\r\n" for row in range(8)))
    seen(page.locator("#landing [data-well=B1]"), "41.5")
    assert study.status().told == 96
    press(page, "#upload", "Saved 8 results")
    wells = {t["well"]: t["reward"] for t in study.trials()[96:] if t["reward"]}
    assert wells == {f"{letter}1": 40.5 + row for row, letter in enumerate("ABCDEFGH")}
    expect(page.get_by_label("Well H1 of plate 2")).to_have_value("47.5")

    lines = ["Read,600 nm", "", "," + ",".join(map(str, range(2, 13)))]
    lines += [
        f"{c}," + ",".join(str(38 + (x * y) % 9) for x in range(11))
        for y, c in enumerate("ABCDEFGH")
    ]
    text = "\n".join(lines).replace("A,38,38", "A,380,OVRFLW")
    page.click("#import")
    upload(page, "od.csv", text.encode())
    seen(page.get_by_text("'OVRFLW' in A3"))
    seen(page.get_by_text("Check 1 value: 380 in A2"))
    expect(page.locator("#landing tr.odd")).to_contain_text(re.compile("A2.*380.*Far from"))
    seen(page.locator("#upload"), "Save 87 results")
    picture(page, "preview")
    press(page, "#upload", "Saved 87 results")

    colours = "(wells) => new Set(wells.map((well) => well.style.background)).size"
    assert page.locator("#entries [data-well]").evaluate_all(colours) == 3
    page.get_by_label("Colour by").select_option("result")
    expect(page.locator("#entries .key")).to_contain_text("highest: 380")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})
    page.evaluate("scrollTo(0, 0)")
    seen(page.locator("#entries .plate-card h3"), "plates: Plate 2")
    seen(page.locator("#entries [data-well=H12]"))
    picture(page, "printed-plate")


def test_a_list_by_well_and_the_workbooks_own_plate_are_taken(visit, server):
    study = begun(server, "wells", 6, 6)
    page = visit("studies/wells")
    page.click("#import")
    upload(page, "reader.csv", b"Well,Result\nA2,45%\nB1,failed\n")
    seen(page.locator("#landing [data-well=A2]"), "45")
    page.click("#upload")
    seen(page.locator("#refusal"), "“Score of a failed trial”")
    seen(page.locator("#sheet-worst"))
    page.fill("#sheet-worst", "0")
    press(page, "#upload", "Saved 2 results")
    sheet = server.client.get("/api/studies/wells/sheet.xlsx").content
    book = openpyxl.load_workbook(io.BytesIO(sheet))
    book["plate 1"]["D3"] = 47.5
    book.save(filled := io.BytesIO())
    page.click("#import")
    upload(page, "wells.xlsx", filled.getvalue())
    seen(page.locator("#landing [data-well=B3]"), "47.5")
    press(page, "#upload", "Saved 1 result")
    assert entries(study) == {2: 45, 4: 0, 6: 47.5}


def test_pasted_lists_go_by_trial_and_saved_rows_keep_their_places(visit, server, tmp_path):
    study, other = begun(server, "lists", 9), begun(server, "other", 9)
    page = visit("studies/lists")
    paste(page, "#reward-1", "5\t44.1\n6\t45%")
    seen(page.locator("#landing tbody tr").first, re.compile(r"^5.44\.1"))
    press(page, "#upload", "Saved 2 results")
    page.select_option("#word-2", "lost")
    page.fill("#note-9", "cloudy")
    press(page, "#save", "Saved 1 result and 1 note")
    paste(page, "#reward-1", "41\n\n43")
    press(page, "#upload", "Saved 2 results")
    assert entries(study) == {1: 41, 2: None, 3: 43, 5: 44.1, 6: 45}
    expect(page.locator("#note-9")).to_have_value("cloudy")
    found(page.locator("#note-9"))
    found(page.locator("#grid tbody tr").nth(1), re.compile(r"^\s*2"))

    page.click("#import")
    for name, content, said in [
        ("photo.png", b"\x89PNG\r\n\x1a\n\0\0\xff\xfe\x81", "photo.png"),
        ("theirs.csv", server.client.get("/api/studies/other/sheet.csv").content, "another study"),
        ("unsure.csv", b'Trial,Result\n4,"1,200"\n', "“Decimal mark”"),
    ]:
        upload(page, name, content)
        seen(page.locator("#refusal"), said)
    seen(page.get_by_label("Decimal mark"))
    (file := tmp_path / "own.xlsx").write_bytes(
        server.client.get("/api/studies/lists/sheet.xlsx").content
    )
    book = openpyxl.load_workbook(file)
    assert [cell.value for cell in book.active[1]] == [
        "Trial",
        "Option",
        "Result",
        "notes",
        "Study code",
    ]
    book.active["C2"], book.active["D1"], book.active["D2"] = 0.45, "Note", "by Ann"
    book.active["C2"].number_format = "0%"
    book.save(file)
    page.set_input_files("#sheet", file)
    seen(page.locator("#upload"), "Save 1 result")
    press(page, "#upload", "Saved 1 result")
    expect(page.locator("#note-4")).to_have_value("by Ann")
    found(page.locator("#note-4"))
    assert (entries(study)[4], other.status().told) == (45, 0)
    assert not re.search(
        "arm|reward|told|abandoned", server.client.get("/api/studies/lists/export.csv").text
    )


def test_typed_results_survive_every_refusal_on_a_phone(visit, server):
    study = begun(server, "typing", 12, noise="gaussian")
    page = visit("studies/typing", PHONE)
    page.locator("#grid tbody tr").first.scroll_into_view_if_needed()
    for control in ("#reward-1", "#word-1", "#note-1", "#save"):
        seen(page.locator(control))
    for trial, text in {1: "1,200", 2: "45%", 12: "4,5"}.items():
        page.fill(f"#reward-{trial}", text)
    page.select_option("#word-3", "failed")
    page.click("#save")
    seen(page.locator("#reward-1-fault"), "mean 1200 or 1.2?")
    picture(page, "phone-refused")
    check(page, "phone-typing")
    page.reload()
    page.fill("#reward-1", "1.2")
    page.context.set_offline(True)
    page.click("#save")
    seen(page.locator("#refusal"), "cannot be reached")
    page.context.set_offline(False)
    page.click("#save")
    seen(page.locator("#refusal"), "“Score of a failed trial”")
    page.fill("#worst", "0")
    press(page, "#save", "Saved 4 results")
    assert entries(study) == {1: 1.2, 2: 45, 3: 0, 12: 4.5}
    press(page, "#notice >> text=Undo", "Undone")
    assert entries(study) == {}


def test_tabs_keep_their_own_drafts_and_two_people_who_differ_are_both_told(visit, server):
    study, one = begun(server, "two", 4), visit("studies/two")
    one.fill("#reward-4", "99")
    other = one.context.new_page()
    other.goto(one.url)
    seen(other.locator("#notice"), "left 1 cell unsaved")
    one.fill("#reward-4", "")
    one.fill("#reward-1", "5")
    other.fill("#reward-2", "7")
    press(other, "#save", "Saved 1 result")
    other.fill("#reward-1", "6")
    press(one, "#save", "Saved 1 result")
    assert entries(study) == {1: 5, 2: 7}
    other.click("#save")
    seen(other.locator("#refusal"), "first 5, and then 6")
    seen(one.locator(".claim .warning"), "first 5, and then 6")
    one.click("[data-keep]")
    expect(one.locator(".claim .warning")).to_have_count(0)
    other.close()


def test_results_are_searched_sorted_corrected_together_and_all_on_record(visit, server):
    study = begun(server, "Glues", 6, 6, budget=6)
    study.label(result="Strength", units={"reward": "MPa"})
    study.tell_batch(zip(range(1, 7), [31, "lost", 29, 35, 30, 33], strict=True))
    page = visit("studies/Glues/results")
    page.fill("#reward-2", "32")
    page.fill("#reward-3", "29.5")
    page.fill("#note-3", "misread")
    page.select_option("#word-4", "lost")
    page.fill("#reward-5", "")
    study.tell(6, 34, correct=True)
    page.click("#save")
    seen(page.locator("#refusal"), "out of date")
    press(page, "#save", "Saved 4 corrections")
    assert entries(study) == {1: 31, 2: 32, 3: 29.5, 4: None, 6: 34}
    assert "Two different" not in page.inner_text(".claim")
    page.select_option("#word-1", "failed")
    page.click("#save")
    seen(page.locator("#worst"))
    page.select_option("#word-1", "")
    with page.expect_navigation():
        page.select_option("#sort", "highest")
    seen(page.locator("#grid tbody tr").first, re.compile("6.*B3", re.DOTALL))
    check(page, "results")
    page.fill("#search", "a3")
    page.keyboard.press("Enter")
    seen(page.locator("#found"), "1 found")
    expect(page.locator("#note-3")).to_have_value("misread")

    study.amend(eps=1.5)
    study.tell_batch([(5, 30), (4, 35)], correct=True)
    turn_to(page, "log")
    seen(page.get_by_text("good enough is within 1.5"))
    seen(page.get_by_text("The budget ran out"))
    found(page.get_by_role("row", name="from 29 to 29.5"), str(study.trials()[2]["arm"]))
    found(page.get_by_role("row", name="misread"))
    check(page, "log")
    open_report(page, server, "Glues")
    seen(page.locator("h1"), "Out of trials. Best guess: A")
    is_accessible(page)
    page.emulate_media(media="print")
    for text in (
        "Glues",
        "Began (UTC)",
        "Strength (MPa)",
        "misread",
        "from 29 to 29.5",
        "B3",
        "budget is 6",
    ):
        found(page.get_by_text(text).locator("visible=true").first)
    picture(page, "printed-report")


def test_changes_ask_about_slips_and_go_through_after_someone_elses(visit, server):
    study = begun(server, "changing", 3, source=["Urethane", "Epoxy", "Hide"], budget=9)
    page = visit("studies/changing/changes")
    page.fill("#add_arm", "urethane")
    page.click("#add")
    seen(page.locator(".question"), "already has “Urethane”")
    page.click(".question >> text=Cancel")
    page.fill("#add_arm", "DMF, DMSO")
    page.click("#add")
    page.fill("#drop_arm", "Hide")
    press(page, "text=Add 2: DMF and DMSO", "The study was changed")
    study.amend(eps=1)
    page.click("#drop")
    seen(page.locator("#refusal"), "out of date")
    press(page, "#drop", "The study was changed")
    press(page, "#no-budget", "The study was changed")
    page.select_option("#noise", "sd")
    page.fill("#sd", "2 MPa")
    page.click("#set-noise")
    seen(page.locator("#refusal"), "with no unit")
    check(page, "changes")
    assert (study.problem.arms[3:], study.status().budget) == (("DMF", "DMSO"), None)
    turn_to(page, "trials")
    seen(page.locator("#grid .badge"), "option dropped")
    page.click("#lose-dropped")
    press(page, "#save", "Saved 1 result")
    turn_to(page, "standing")
    found(page.get_by_role("row", name="Hide"), "dropped")
    found(page.get_by_role("row", name="DMSO"), "added")


def test_one_outcome_at_a_time_a_moved_limit_and_a_new_noise(visit, server):
    study = begun(server, "limited", 6, 6, limit="purity>=95", noise="unknown")
    page = visit("studies/limited")
    for cell, text in [("#reward-1", "1\t2\t3\n4\t5\t6"), ("#cell2-1", "91\t92\t93\n94\t95\t96")]:
        paste(page, cell, text)
        if cell == "#cell2-1":
            check(page, "plate-preview")
        page.click("text=Fill in the grid")
    press(page, "#save", "Saved 6 results")
    assert [(t["reward"], t["purity"]) for t in study.trials()][3] == (4, 94)
    turn_to(page, "changes")
    page.get_by_label("At least").fill("90,5")
    press(page, "#set-limit-1", "The study was changed")
    page.get_by_label("Score of a failed trial").fill("-0,5")
    press(page, "#set-worst", "The study was changed")
    assert server.get("studies/limited/setup")["understood"]["worst"] == -0.5
    page.select_option("#noise", "sd")
    page.fill("#sd", "3")
    press(page, "#set-noise", "The study was changed")
    assert [*map(str, study.problem.question.limits), str(study.problem.noise)] == [
        "purity>=90.5",
        "gaussian:3",
    ]
    expect(page.locator(".figures")).to_contain_text(re.compile(r"only a guide\s*6"))


def test_the_answer_under_factors_says_what_to_do_with_units_and_values(visit, server):
    ligands, bases = [f"L{at}" for at in range(41)], ["KOAc", "CsOAc", "炭酸カリウム"]
    space = ab.Factors({"ligand": ligands, "temp": "40:120", "base": bases})
    study = begun(server, "Coupling", source=space, eps=2, noise="gaussian", batch=8, minimize=True)
    study.label(result="Impurity", units={"reward": "%", "temp": "°C"})
    rng = np.random.default_rng(0)

    def impurity(arm):
        return round(rng.normal(((arm["temp"] - 90) / 12) ** 2 + 3 * len(arm["base"]), 1.5), 1)

    arms = [
        {"ligand": x, "temp": 40 + 2 * at, "base": bases[at % 3]} for at, x in enumerate(ligands)
    ]
    study.add_earlier([(arm, impurity(arm)) for arm in arms])
    for _ in range(2):
        study.tell_batch([(trial, impurity(trial.arm)) for trial in study.ask_batch(2)])
    study.amend(add_level="base=DBU")
    page = visit("studies/Coupling/standing", PHONE, wants="charts")
    seen(page.locator("#verdict"), re.compile(r"^Go on: "))
    seen(page.locator(".sure"), re.compile(r"Leading so far: ligand L\d+, temp \d+ °C, base \w+"))
    seen(page.locator(".sure"), re.compile(r"\d+% likely to be within 2.* of the best"))
    page.emulate_media(media="print")
    seen(page.locator("#verdict"))
    found(page.locator(".card details .compared tr").last)
    page.emulate_media(media="screen")

    effects = page.locator(".chart", has_text="Each level's effect")
    expect(page.locator(".chart svg")).to_have_count(5)
    found(effects.locator("svg"), re.compile(r"ligand \(.*temp \(|temp \(.*ligand \(", re.DOTALL))
    seen(effects.locator("svg"), re.compile(r"炭酸カリウム,\s*\d+\s*trials"))
    seen(effects.locator("svg"), re.compile(r"Impurity \(%\)[^(]*\(smaller"))
    found(effects.locator("figcaption"), "not shown: base DBU")
    assert effects.locator("text").first.bounding_box()["height"] >= 10
    effects.locator(".tip").first.click()
    seen(page.locator(".values"), re.compile(r": -?[\d.]+ \(.* to .*\)"))
    check(page, "phone-standing")

    turn_to(page, "changes")
    page.get_by_label("To", exact=True).fill("140")
    press(page, "#set-range-1", "The study was changed")
    assert study.problem.factors.factors[1].high == 140


def test_running_totals_are_queried_entered_and_corrected(visit, server):
    begun(
        server,
        "Daily",
        source=["old", "new"],
        eps=0.005,
        noise="bernoulli",
        control="old",
        limit="errors<=+90%",
    )
    page = visit("studies/Daily")
    page.get_by_text("Have totals").click()
    for day, kind, won, then in [
        (1, "Ask me if in doubt", 65, "2,000"),
        (2, "Ask me if in doubt", 130, "again with “Running totals”"),
        (2, "Running totals", 130, "4,000"),
        (9, "Running totals", 630, "Stop: choose new, which is better than old"),
    ]:
        page.get_by_label("Period", exact=True).fill(f"day {day}")
        page.get_by_label("The figures are").select_option(kind)
        for arm, successes in {"old": 50 * day, "new": won}.items():
            page.get_by_label(f"Trials of {arm}").fill(str(1000 * day))
            page.get_by_label(f"Successes of {arm}").fill(str(successes))
            page.get_by_label(f"Average errors of {arm}").fill("0.5")
        press(page, "#save-totals", "Saved the totals")
        expect(page.locator(".claim")).to_contain_text(then)
    turn_to(page, "standing")
    expect(page.get_by_role("row", name="chosen")).to_contain_text("+0.02")
    turn_to(page, "results")
    expect(page.get_by_label("Trials of new in day 9")).to_have_value("9000")
    page.get_by_label("Successes of new in day 9").fill("351")
    page.keyboard.press("Enter")
    seen(page.locator("#verdict"), "Go on: run another period")
    turn_to(page, "changes")
    for arm, share in {"old": "90", "new": "10"}.items():
        page.get_by_label(arm, exact=True).fill(share)
    press(page, "#set-split", "The study was changed")
    seen(page.locator(".claim .warning").first, "split")
    turn_to(page, "trials")
    expect(page.get_by_role("row", name="old")).to_contain_text("90%")
    turn_to(page, "changes")
    page.get_by_label("At most this change from the control").fill("2,5")
    press(page, "#set-limit-1", "The study was changed")
    found(page.locator(".figures"), re.compile(r"only a guide\s*18,000"))
    assert server.get("studies/Daily/setup")["understood"]["asked"]["limit"] == ["errors<=+2.5%"]
    assert "old 90%, new 10%" in server.client.get("/api/studies/Daily/export.csv?log=true").text


def test_objectives_come_in_parts_and_their_front_answers_a_limit(visit, server):
    study = begun(server, "Front", 3, objective=["yield:max:1", "time:min:1"], eps=None)
    study.label(units={"yield": "%", "time": "h"})
    page = visit("studies/Front", wants="charts")
    paste(page, "#cell2-1", "1\n5\n9")
    page.click("text=Fill in the grid")
    press(page, "#save", "Saved 3")
    expect(page.get_by_label("time (h) of trial 3")).to_have_value("9")
    for trial in (1, 2, 3):
        page.get_by_label(f"yield (%) of trial {trial}").fill(str(20 * trial))
    press(page, "#save", "Saved 3 results")
    turn_to(page, "standing")
    page.fill("#value", "6")
    page.keyboard.press("Enter")
    seen(page.locator("#choice"), f"choose {study.trials()[1]['arm']}")
    expect(page.locator(".chart svg").first).to_contain_text("time (h)")
    check(page, "standing-front")
    turn_to(page, "changes")
    page.fill("#margin-2", "2,5")
    press(page, "#set-margin-2", "The study was changed")
    assert study.problem.objectives[1].eps == 2.5
    turn_to(page, "results")
    page.fill("#cell2-2", "")
    press(page, "#save", "Saved 1 correction")
    assert [study.trials()[1][key] for key in ("outcome", "reward", "time")] == [
        "pending",
        40,
        None,
    ]


def test_votes_are_typed_by_name_and_shown_as_who_beat_whom(visit, server):
    study = begun(server, "Teas", 3, pairwise=True, eps=0.1, noise=None)
    page = visit("studies/Teas")
    for trial, vote in {1: "tie", 2: study.trials()[1]["arm"][1], 3: "coffee"}.items():
        page.fill(f"#reward-{trial}", vote)
    page.click("#save")
    seen(page.locator("#reward-3-fault"), "'coffee' is no vote")
    page.fill("#reward-3", "left")
    press(page, "#save", "Saved 3 results")
    assert entries(study) == {1: 0.5, 2: 0, 3: 1}
    report = server.client.get("/api/studies/Teas/report.html").text
    assert "Who beat whom" in report


def test_a_failed_trial_that_scores_0_leaves_the_guarantee_to_be_earned(visit, server):
    study = begun(server, "Failure", 12, source=["A", "B"], eps=5, noise="gaussian")
    study.tell_batch([(trial, 80 + trial % 5 / 4) for trial in range(2, 13)])
    page = visit("studies/Failure")
    page.select_option("#word-1", "failed")
    page.click("#save")
    page.fill("#worst", "0")
    press(page, "#save", "Saved 1 result")
    seen(page.locator(".claim summary"), "The verdict will be: approximate")
    while trials := study.ask_batch(80):
        study.tell_batch([(t, 80 + t.id % 7 + 30 * (t.arm == "B")) for t in trials])
    seen(page.locator("#verdict"), "Stop: choose B")
    seen(page.locator(".claim summary"), "Approximate")


def test_the_figures_under_standing_add_up(visit, server):
    study = begun(server, "Plots", control="A", noise="gaussian", blocks=range(40), batch=9, eps=1)

    def measured(trial):
        return trial, "ABC".index(trial.arm) / 2 + trial.block % 5 + trial.id % 4

    first, *later = study.ask_batch(7)
    study.tell_batch(map(measured, later))
    page = visit("studies/Plots/standing", wants="forecast")
    seen(page.locator(".figures"), re.compile(r"Results\s*6"))
    seen(page.get_by_text("None of the 6 results entered counts yet"))
    study.tell_batch(map(measured, [first, *study.ask_batch(19)]))
    seen(page.locator("#verdict"), re.compile(r"Go on: (about|over) [\d,]+ more rounds?"))
    found(table := page.locator("table.compared").first, "against the control")
    header, *rows = (line.split("\t") for line in table.inner_text().strip().splitlines())
    lines = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    figure = "adjusted mean" if "adjusted mean" in header else "average"
    gap = float(lines["C"][figure]) - float(lines["A"][figure])
    assert float(lines["C"]["against the control"]) == pytest.approx(gap, abs=0.011)
    assert all(" to " in line["likely range (95%)"] for line in lines.values())


@pytest.mark.parametrize(("rivals", "advice"), [(3.5, "Stop: choose A"), (6, "Go on")])
def test_a_verdict_answers_to_the_whole_round(visit, server, rivals, advice):
    study = begun(server, f"Round {rivals}", 24, source=["A", "B"], eps=3, noise="gaussian:2")
    early, late = {"A": 5, "B": 0}, {"A": 0, "B": rivals}
    study.tell_batch(
        [(t, (early if t.id <= 6 else late)[t.arm]) for t in study.status().pending_trials]
    )
    page = visit(f"studies/Round {rivals}/standing")
    seen(page.locator("#verdict"), advice)
    if advice == "Go on":
        seen(page.locator(".claim .warning"), "the rest of its round, the averages point the other")
        seen(page.locator(".sure"), "Leading so far: B")
        found(page.get_by_text("The results so far only guide the search"))
    else:
        seen(page.locator(".sure"), re.compile("B has done better so far.*A is good enough"))
        found(page.get_by_role("row", name=re.compile("^B")), re.compile("not (needed|ruled out)"))


def test_a_report_marks_a_whole_shortlist_and_has_each_limited_outcome(visit, server):
    study = begun(server, "Three", 4, source=[*"ABCD"], top=3, noise="none", limit="purity>=95")
    while trials := study.status().pending_trials or study.ask_batch(4):
        for trial in trials:
            study.tell(trial, 20 * (trial.arm != "B"), outcomes={"purity": 97.25})
    open_report(page := visit(), server, "Three")
    chosen = page.get_by_role("row", name="chosen")
    expect(chosen).to_have_text([re.compile(f"{arm}.*97.2") for arm in "ACD"])
    found(chosen.last)
