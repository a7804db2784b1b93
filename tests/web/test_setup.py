"""Setting up, analysing and keeping studies, in headless Chromium."""

import io
import re
from pathlib import Path

import openpyxl
import pytest
from browsing import DESK, PHONE, check, found, is_accessible, seen
from playwright.sync_api import expect

import argbest as ab

PICTURE = (Path(__file__).parents[2] / "docs/images/overview.png").read_bytes()
GLUES = "Jahr;Epoxy;Urethan;Acryl;Silikon;Temperatur\n" + "".join(
    f"{2015 + at};{';'.join(f'{10 + 5 * (glue == at % 4)},5' for glue in range(4))};{80 + at}\n"
    for at in range(8)
)


def idle(page):
    page.evaluate("idle()")


def fill(page, within="", **answers):
    """Answer by each control's name, in order, as a person would."""
    page.evaluate("(given) => fill(...given)", [within, [*answers.items()]])


def row(page, kind, at, **answers):
    line = f"[data-rows={kind}] > :nth-child({at})"
    if not page.locator(f".current {line}").count():
        page.locator(f".current [data-rows={kind}] + button").click()
    fill(page, line, **answers)
    return page.locator(f".current {line}")


def turn(page, title=None):
    """Press Next, or a step's own button."""
    page.evaluate("(title) => turn(title)", title)


def onward(page, title):
    turn(page, title)
    assert page.locator("#refusal").all_inner_texts() == []


def send(page, content, name="sheet.csv", within="#sheet"):
    content = content if isinstance(content, bytes) else content.encode()
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator(f"{within} [type=file]").set_input_files(file)
    idle(page)


def roles(page, **by_column):
    for column, role in by_column.items():
        page.get_by_label(f"Column {column} is", exact=True).select_option(role)


def refused(page, text):
    seen(page.locator("#refusal"), text)


def fact(page, title):
    return page.locator("#understood dl > div", has=page.locator("dt", has_text=title)).first


def copied(visit, name):
    """Start from a copy, which says what it leaves behind."""
    page = visit(f"new?like={name}")
    idle(page)
    seen(page.locator("#not-copied"), "results, earlier measurements and notes are not copied")
    return page


def exact(page, **answers):
    onward(page, "Outcomes")
    row(page, "outcomes", 1, **{"margin": 1, "noise": "none"} | answers)


def start(page, name):
    fill(page, name=name)
    page.click("#next")
    page.locator("#refusal, main:not(:has(#setup))").first.wait_for()
    assert "/studies/" in page.url, page.inner_text("#refusal")
    page.wait_for_load_state()


def pending(server, name):
    with ab.Study.open(server.folder / f"{name}.db") as study:
        return study.status().pending_trials


def type_results(page, server, name, measure):
    while page.locator("#ask").count() and page.inner_text(".heading .badge") == "In progress":
        page.click("#ask")
        page.locator("#grid").wait_for()
        for trial in pending(server, name):
            cells = measure(trial.arm)
            for column, cell in (cells if isinstance(cells, dict) else {"reward": cells}).items():
                page.fill(f"tr[data-trial='{trial.id}'] [data-column='{column}']", str(cell))
        page.click("#save")
        page.locator("#grid").wait_for(state="detached")


def tell_results(page, server, name, measure):
    while server.post(f"studies/{name}/ask", count=40 if name == "votes" else None)["trials"]:
        results = [{"id": each.id, "reward": measure(each.arm)} for each in pending(server, name)]
        server.post(f"studies/{name}/tell", results=results)
    page.evaluate("import('/static/page.js').then((page) => page.refresh())")  # As it soon would.


def finish(page, server, name, measure, enter=tell_results):
    """Start the study, give it results until it ends, and return the verdict on its page."""
    onward(page, "Check and start")
    start(page, name)
    assert page.url.endswith("/tasting") == (name == "votes")
    if name == "votes":
        page.goto(page.url.removesuffix("/tasting"))
    enter(page, server, name, measure)
    seen(page.locator("#verdict"), re.compile("^Stop: "))
    return page.inner_text("#verdict")


def stored(server, name):
    with ab.Study.open(server.folder / f"{name}.db") as study:
        return study.problem, study.labels


def test_the_page_for_programs_is_accessible(visit):
    seen((page := visit("api")).get_by_role("link", name="the OpenAPI description"))
    is_accessible(page)


def test_a_first_visit_offers_an_example(visit):
    page = visit()
    check(page, "home-empty")
    page.get_by_role("button", name="Look at an example").click()
    page.wait_for_url("**/studies/*")
    seen(page.locator("h1"), "Example with made-up results")
    expect(page.locator("tr[data-trial]")).to_have_count(8)


def test_a_list_from_set_up_to_a_verdict_on_a_phone(visit, server):
    page = visit("new", PHONE)
    fill(page, arms="<b>Belle</b>\n=Blaze\nChaps")
    expect(page.locator("#arms-read")).to_contain_text("3 options: <b>Belle</b> =Blaze Chaps")
    for step in ("options", "question", "outcomes", "trials"):
        if step == "outcomes":
            row(page, "outcomes", 1, name="Yield", unit="t/ha", margin="1,5", noise="sd", sd=0.1)
        seen(page.locator("#next"))
        check(page, f"phone-{step}")
        turn(page)
    expect(page.locator("#understood")).to_contain_text(re.compile(r"t/ha.*margin of 1\.5", re.S))
    check(page, "phone-review")
    means = {"<b>Belle</b>": 10, "=Blaze": 14, "Chaps": 9}
    assert "=Blaze" in finish(page, server, "Oats", means.get, type_results)
    assert stored(server, "Oats")[1].title() == "Yield (t/ha)"


def test_levels_are_read_as_they_were_meant_and_shown_back(visit):
    page = visit("new")
    fill(page, source="factors")
    for typed, shown in {
        "60,90, 120": "3 numbers: 60 90 120",
        "1 2 4": "3 numbers: 1 2 4",
        "0,5 1,5": "2 numbers: 0.5 1.5",
        "0,5, 1,5, 2": "3 numbers: 0.5 1.5 2",
        "5 mg, 10 mg": "2 numbers: 5 10",
        "1,4-dioxane": "1 name: 1,4-dioxane",
        "1,4-dioxane,N,N-dimethylformamide,THF": "3 names: 1,4-dioxane N,N-dimethylformamide THF",
        "1 200\n2 500": "2 names: 1 200 2 500",
        "水、酢": "2 names: 水 酢",
        "K2CO3,KOAc": "2 names: K2CO3 KOAc",
        "18-24, 25-34": "2 names: 18-24 25-34",
        "2D, 3D": "2 names: 2D 3D",
        "90,60": "2 numbers: 90 60",
        "2,5, 10": "Write 2; 5; 10 or 2.5; 10",
        "60,90 120": "3 numbers: 60 90 120",
        "90,60, 120": "can be read in two ways",
    }.items():
        seen(row(page, "factors", 1, type="names", levels=typed).locator("output"), shown)
    row(page, "factors", 1, name="Shape")
    turn(page)
    refused(page, "Write 90; 60; 120 or 90.60; 120")
    row(page, "factors", 1, levels="90; 60; 120")
    row(page, "factors", 2, name="Heat", levels="60 to 120 °C", step=5)
    row(page, "factors", 3, name="Time", levels="60-120")
    check(page, "factors")
    exact(page)
    onward(page, "Check and start")
    seen(fact(page, "Heat (°C)"), "From 60 to 120, in steps of 5")
    seen(fact(page, "Time"), re.compile(r"From 60 to 120\s*$"))


def test_factors_with_rules_to_a_verdict_and_a_copy_of_them(visit, server):
    page = visit("new")
    fill(page, source="factors")
    row(page, "factors", 1, name="base", levels="KOAc, CsOAc, KOPiv, none")
    row(page, "factors", 2, name="temp", levels="60, 90, 120 °C")
    row(page, "factors", 3, name="amount", levels="1 2")
    turn(page)
    rule = row(page, "avoided", 1, factor="base")
    for level in ("KOAc", "CsOAc"):
        rule.get_by_role("checkbox", name=level).check()
    rule = row(page, "conditionals", 1)
    rule.locator("select").first.select_option("amount")
    rule.locator("select").last.select_option("base")
    rule.get_by_role("checkbox", name="KOPiv").check()
    row(page, "sums", 1, factor="temp", total=100)
    check(page, "rules")
    exact(page, name="Yield", unit="%")
    check(page, "outcomes")
    turn(page)
    seen(page.get_by_text("Can a trial fail?"))
    fill(page, batch=2, held=True, worst=-1)
    page.get_by_role("checkbox", name="temp", exact=True).check()
    check(page, "trials")
    turn(page)
    seen(fact(page, "Never tried"), "base is KOAc or CsOAc")
    found(fact(page, "A failed trial"), "scores -1")
    verdict = finish(page, server, "Coupling", lambda arm: arm["temp"] + 9 * arm.get("amount", 0))
    assert re.search("KOPiv.*90.*2", verdict)
    problem, labels = stored(server, "Coupling")
    allowed = [str(arm) for arm in problem.arms]
    assert (len(allowed), problem.per_round, labels.title("temp")) == (6, ("temp",), "temp (°C)")
    assert not [arm for arm in allowed if "OAc" in arm]

    page.goto(server.root)
    page.locator("article", has_text="Coupling").get_by_text("Start from a copy").click()
    idle(page)
    onward(page, "Check and start")
    start(page, "Coupling copy")
    copy, same = stored(server, "Coupling copy")
    assert ([*map(str, copy.arms)], copy.per_round, same) == (allowed, ("temp",), labels)
    assert server.get("studies/Coupling copy/setup")["understood"]["worst"] == -1


def test_a_plan_is_for_these_factors_and_this_budget(visit):
    def planned(*counts):
        turn(page, "Options")
        for at, count in enumerate(counts, 1):
            row(page, "factors", at, name=f"f{at}", levels=", ".join("abcdefghi"[:count]))
        onward(page, "Outcomes")
        row(page, "outcomes", 1, margin=2, noise="sd", sd=1)
        turn(page)
        fill(page, batch=16, budget=10)
        turn(page)
        seen(page.locator("#plan .expect"), "Expect")
        seen(page.locator("#plan .warning").first, "budget of 10 trials is too small")
        return int(re.search(r"\d+", page.inner_text("#plan .expect"))[0])

    fill(page := visit("new", wants="plans"), source="factors")
    assert planned(2, 2) < planned(3, 4, 9) / 2
    found(page.locator("#plan .hint"), "If it reaches a verdict")
    check(page, "review")


def test_a_mixture_with_a_limit_on_another_outcome(visit, server):
    page = visit("new")
    fill(page, source="factors")
    for at, name in enumerate(("resin", "filler"), 1):
        row(page, "factors", at, name=name, type="range", low=0, high=100, step=25)
    turn(page)
    for box in row(page, "mixtures", 1).get_by_role("checkbox").all():
        box.check()
    exact(page, name="Strength")
    row(page, "outcomes", 2, name="Price", unit="€", goal="<=", value=60, noise="none")
    verdict = finish(
        page, server, "Mix", lambda a: dict.fromkeys(("reward", "Price"), a["resin"]), type_results
    )
    assert re.search(r"50\D+50", verdict)


MEANS = {"10": 1, "20": 9, "30": 5}
LIST = {"arms": "\n".join(MEANS)}
KINDS = {
    "shortlist": (LIST, {"question": "top", "top": 2}, {"goal": "min"}, {"10", "30"}),
    "threshold": (LIST, {"question": "above", "above": 3}, {}, {"20", "30"}),
    "share": (LIST, {"question": "top_share"}, {}, {"20"}),
    "shape": (LIST, {}, {"curve": "unimodal"}, {"20"}),
    "history": (
        "case,10,20,30\n" + "".join(f"c{at},{1 + at % 2},9,5\n" for at in range(20)),
        {},
        {},
        {"20"},
    ),
    "votes": ({"arms": "10\n20"}, {"design": "votes", "win_margin": 10}, None, {"20"}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_other_kind_of_study_goes_from_set_up_to_a_verdict(visit, server, kind):
    options, question, outcome, chosen = KINDS[kind]
    page = visit("new")
    if isinstance(options, str):
        fill(page, source="upload")
        send(page, options)
        options = {"shape": "wide"}
    fill(page, **options)
    turn(page)
    fill(page, **question)
    if outcome is None:
        expect(page.get_by_label("Above a threshold")).to_be_disabled()
    else:
        exact(page)
        page.get_by_text("More choices").click()
        fill(page, **outcome)
    verdict = finish(
        page, server, kind, lambda arm: MEANS[str(arm)] if outcome is not None else "20"
    )
    assert set(re.findall(r"\b[123]0\b", verdict)) == chosen
    problem = stored(server, kind)[0]
    asked = {"shortlist": {"top": 2}, "threshold": {"above": 3}, "votes": {"pairwise": True}}
    assert problem.question.stored() == (asked | {"share": {"top_share": "1/20"}}).get(kind, {})
    assert problem.assume == {"shape": "unimodal", "history": "history"}.get(kind)
    assert problem.eps == (0.1 if kind == "votes" else 1)


def test_known_scores_are_not_asked_for_again(visit, server):
    page = visit("new")
    fill(page, source="upload")
    send(page, "question,old,older\n" + "".join(f"q{at},{at % 2},0\n" for at in range(8)))
    fill(page, shape="scores", newcomers="new")
    check(page, "known-sheet")
    exact(page, margin=0, noise="bernoulli")
    onward(page, "Check and start")
    expect(page.locator("#understood")).to_contain_text("16 scores are known")
    check(page, "known-review")
    assert "choose new" in finish(page, server, "Models", {"new": 1}.__getitem__)
    fill(copied(visit, "Models"), newcomers="newer")
    onward(page, "Check and start")
    found(page.get_by_text("16 scores are known"))
    start(page, "Models again")
    status = server.get("studies/Models again")
    assert [arm["known"] for arm in status["arms"]] == [8, 8, 0, 0]


def test_trade_offs_between_two_outcomes(visit, server):
    page = visit("new")
    fill(page, arms="cheap\ngood\nneither")
    turn(page)
    fill(page, question="front")
    check(page, "question")
    exact(page, name="Yield")
    row(page, "outcomes", 2, name="Price", goal="min", margin=1, noise="none")
    check(page, "objectives")
    means = {"cheap": (50, 10), "good": (90, 40), "neither": (40, 50)}
    columns = ("reward", "Price")
    verdict = finish(
        page, server, "Both", lambda arm: dict(zip(columns, means[arm], strict=True)), type_results
    )
    assert set(re.findall("cheap|good|neither", verdict)) == {"cheap", "good"}


def test_the_columns_of_past_cases_are_picked_and_kept(visit, server):
    page = visit("new", wants="plans")
    fill(page, source="upload")
    send(page, GLUES)
    fill(page, shape="wide")
    seen(page.get_by_label("Column Temperatur is"))
    roles(page, Temperatur="")
    page.get_by_text("If it is read wrongly").click()
    fill(page, decimal="comma", past="table")
    page.reload()
    idle(page)
    expect(page.get_by_label("Column Temperatur is")).to_have_value("")
    found(page.get_by_label("Column Temperatur is"))
    check(page, "sheet")
    onward(page, "Outcomes")
    expect(page.get_by_role("option", name="I do not know")).to_be_disabled()
    row(page, "outcomes", 1, margin=1)
    turn(page)
    refused(page, re.compile("repeats vary|standard deviation", re.I))
    exact(page)
    onward(page, "Check and start")
    seen(page.locator("#plan p").nth(1), "searches of the cases in your sheet")
    assert "Acryl" in finish(page, server, "Glues", lambda arm: 10.5 + 5 * (arm == "Acryl"))
    assert stored(server, "Glues")[0].arms == ("Epoxy", "Urethan", "Acryl", "Silikon")


def test_past_campaigns_with_descriptors(visit, server):
    lines = [f"{base},{temp},May,{temp / 2}" for base in "abc" for temp in (60, 80)]
    page = visit("new")
    fill(page, source="upload")
    send(page, "\n".join(["base,temp,month,yield", *lines, "a,99,June,"]))
    fill(page, shape="campaigns")
    roles(page, month="scenario")
    turn(page)
    row(page, "descriptors", 1, factor="base")
    send(page, "base,pKa\na,4\nb,9\nc,5\n", within="[data-rows=descriptors]")
    exact(page)
    assert "99" in finish(page, server, "Again", lambda arm: arm["temp"] / 2)
    space = stored(server, "Again")[0].factors
    assert ([each.name for each in space.past], space.factors[0].descriptor_names) == (
        ["May"],
        ("pKa",),
    )


def test_a_list_with_no_header_from_the_file_that_is_shown(visit, server):
    page = visit("new", wants="plans")
    fill(page, source="upload")
    send(page, "old one\nold two\nold three\n")
    exact(page)
    onward(page, "Check and start")  # Its plan is now under way.
    turn(page, "Options")
    send(page, "Belle\nBlaze\nChaps\n", "new.csv")
    fill(page, headless=True)
    onward(page, "Check and start")
    page.get_by_role("button", name="Cancel").click()
    seen(page.locator("#plan"), re.compile("start without a plan|Expect"))
    fill(page, name="Head")
    seen(page.locator("#next"), "Start the study")
    start(page, "Headless")
    assert stored(server, "Headless")[0].arms == ("Belle", "Blaze", "Chaps")


def test_what_was_typed_outlasts_another_way_of_giving_options_and_a_reload(visit):
    page = visit("new")
    fill(page, source="factors")
    row(page, "factors", 1, name="base", levels="KOAc, CsOAc")
    fill(page, source="arms", arms="A\nB")
    exact(page, margin=7)
    page.reload()
    idle(page)
    expect(page.locator(".current [name=margin]")).to_have_value("7")
    turn(page, "Options")
    fill(page, source="factors")
    seen(page.locator(".current output:visible"), "KOAc CsOAc")


@pytest.mark.parametrize("size", [DESK, PHONE], ids=["desk", "phone"])
def test_every_error_is_in_view_and_keeps_what_was_typed(visit, server, size):
    page = visit("new", size)
    fill(page, source="upload")
    send(page, PICTURE, "plate.png")
    refused(page, "plate.png")
    send(page, 'case,a,b\nx,"1,200","1,300"\ny,"1,400","1,100"\n')
    fill(page, shape="wide")
    turn(page)
    refused(page, "“Decimal mark”")
    seen(page.locator("[name=decimal]"))
    check(page, f"error-{size['width']}")
    fill(page, source="arms", arms="Urethane\nurethane")
    turn(page)
    refused(page, "“urethane” is there twice")
    fill(page, arms="A\nB")
    turn(page, "Check and start")
    refused(page, "Fill in “Margin”")
    row(page, "outcomes", 1, margin="1,200")
    turn(page)
    refused(page, "Write 1200 or 1.200")
    exact(page)
    turn(page)
    fill(page, priced=True, cost="1\n2\n3")
    turn(page)
    refused(page, re.compile("cost", re.I))
    fill(page, priced=False)
    turn(page)
    for name, words in {"COM1": "Windows keeps", "a/b": "letters, digits"}.items():
        fill(page, name=name)
        turn(page)
        refused(page, words)
        expect(page.locator(".current [name=name]")).to_have_value(name)


def test_a_choice_that_would_be_refused_is_not_offered(visit):
    def closed():
        choices = page.locator(".current [data-offer][data-refused]")
        return set(choices.evaluate_all("(all) => all.map((c) => c.value || c.name || 'add')"))

    page = visit("new")
    fill(page, source="factors")
    row(page, "factors", 1, name="temp", levels="60 to 120")
    onward(page, "Question")
    assert closed() >= {"control", "above"}
    assert not closed() & {"best", "top", "top_share"}
    turn(page, "Options")
    fill(page, source="arms", arms="A\nB\nC")
    onward(page, "Question")
    assert not closed()
    fill(page, question="top_share")
    exact(page)
    assert closed() >= {"add", "percent", "median", "target", "unimodal"}
    turn(page)
    assert "paired" in closed()


def test_results_in_hand_are_analysed_and_become_a_study(visit, server):
    lines = [f"{arm},{mean + at % 3}" for arm, mean in (("A", 10), ("B", 11)) for at in range(6)]
    page = visit("results")
    send(page, "\n".join(["variety,yield", *lines]))
    check(page, "results-sheet")
    onward(page, "Answer")
    seen(page.locator("#answer #verdict"), re.compile("Go on", re.I))
    check(page, "results-answer")
    turn(page)
    refused(page, "fill in “Margin”")
    row(page, "outcomes", 1, margin=0.5, unit="kg")
    onward(page, "Go on")
    check(page, "results-go-on")
    start(page, "Harvest")
    with ab.Study.open(server.folder / "Harvest.db") as study:
        assert [arm.estimate for arm in study.status().arms] == [11, 12]
        assert study.labels.title() == "yield (kg)"


def test_a_picked_column_keeps_its_role_when_it_moves_and_names_the_outcome(visit):
    page = visit("results")
    send(page, "glue,yield,price\nA,1,9\nB,2,8\n")
    onward(page, "Outcomes")
    turn(page, "Sheet")
    roles(page, price="value")
    send(page, "glue,price,yield\nA,9,1\nB,8,2\n")
    expect(page.get_by_label("Column price is")).to_have_value("value")
    onward(page, "Outcomes")
    expect(page.locator(".current [name=name]")).to_have_value("price")


def test_percent_cells_are_explained_before_the_margin_is_asked_for(visit):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for line in (["glue", "yield"], ["A", 0.45], ["B", 0.5]):
        book.active.append(line)
    book.active["B2"].number_format = book.active["B3"].number_format = "0%"
    book.save(file)
    send(page := visit("results"), file.getvalue(), "glues.xlsx")
    seen(page.locator("#preview .warning"), "45% is 45")


def test_a_run_number_and_other_outcomes_are_not_taken_for_factors(visit):
    send(page := visit("results"), "Run,Temp,Base,Yield (%),Purity\n1,60,a,40,99\n2,80,b,50,98\n")
    fill(page, shape="runs")
    expect(page.locator("#preview")).to_contain_text(
        "Left out: Run, Purity. Factor column: Temp, Base. Result column: Yield (%)."
    )


def test_totals_in_hand_give_a_verdict(visit):
    page = visit("results", PHONE)
    send(page, "variant,visitors,sales\nold,10000,500\nnew,10000,700\n")
    fill(page, shape="totals")
    turn(page)
    fill(page, question="control", control="old")
    onward(page, "Answer")
    seen(page.locator("#answer #verdict"), re.compile("choose new", re.I))
    check(page, "phone-answer")
    chart = page.locator("#answer svg").first
    assert chart.evaluate("(svg) => svg.clientWidth / svg.viewBox.baseVal.width") > 0.8


def test_a_complete_sheet_with_a_column_for_each_option(visit):
    lines = [f"{2000 + at},{10 + at % 3},{20 + at % 2},{at * 9}" for at in range(6)]
    page = visit("results")
    send(page, "\n".join(["year,A,B,rain", *lines]))
    fill(page, shape="columns")
    roles(page, rain="")
    turn(page)
    fill(page, final=True)
    turn(page)
    row(page, "outcomes", 1, margin=1, noise="gaussian")
    turn(page)
    seen(page.locator("#answer #verdict"), re.compile("choose B", re.I))


def test_a_log_of_votes_gives_a_verdict(visit):
    page = visit("results")
    send(page, "left,right,winner\n" + "Oolong,Sencha,Sencha\nSencha,Oolong,Sencha\n" * 20)
    fill(page, shape="votes")
    onward(page, "Answer")
    seen(page.locator("#answer #verdict"), re.compile("choose Sencha", re.I))


def test_an_ab_test_is_planned_in_days_and_ends_on_its_totals(visit, server):
    page = visit("new", wants="plans")
    fill(page, arms="old\nnew")
    turn(page)
    fill(page, design="ab", control="old")
    page.get_by_role("textbox", name="old").fill("80")
    turn(page)
    refused(page, "add up to 130%")
    page.get_by_role("textbox", name="new").fill("20")
    row(page, "stages", 1, since="Tuesday")
    check(page, "ab-question")
    exact(page, name="Sale", margin=0.01, noise="bernoulli")
    turn(page)
    fill(page, base_rate=0.05, traffic=4000)
    turn(page)
    seen(page.locator("#plan .expect"), re.compile(r"Expect about \d+ days"))
    ramp = re.compile(r"old: 80%; new: 20%\s*From period Tuesday\s*old: 50%; new: 50%")
    expect(page.locator("#understood")).to_contain_text(ramp)
    check(page, "ab-review")
    start(page, "Checkout")
    page.locator("details:has(#totals)").evaluate("(part) => part.open = true")
    page.fill("#period", "Monday")
    for arm, figures in {"old": (40_000, 2000), "new": (10_000, 800)}.items():
        for part, figure in zip(("Trials", "Successes"), figures, strict=True):
            page.get_by_label(f"{part} of {arm}").fill(str(figure))
    page.click("#save-totals")
    expect(page.locator("#verdict")).to_contain_text("choose new")
    onward(copied(visit, "Checkout"), "Check and start")
    expect(page.locator("#understood")).to_contain_text(ramp)


def test_a_log_of_users_is_held_to_its_guardrail(visit):
    lines = [
        f"{arm}{at},{arm},{int(at % 10 < sales)},{wait + at % 3}"
        for arm, sales, wait in (("old", 2, 100), ("new", 8, 130))
        for at in range(200)
    ]
    page = visit("results")
    send(page, "\n".join(["user_id,variant,sale,latency", *lines]))
    roles(page, sale="value")
    turn(page)
    fill(page, ab=True, control="old")
    turn(page)
    row(page, "outcomes", 2, name="latency", goal="<=", value=2, against="control")
    check(page, "guardrail")
    turn(page)
    seen(page.locator("#answer #verdict"), "keep old")
    expect(page.locator("#answer")).to_contain_text("At most +2% against the control")


def test_studies_are_searched_renamed_and_archived(visit, server):
    for name in ("Crème brûlée", "Taken"):
        ab.Study.create(
            server.folder / f"{name}.db", ab.Problem(["a", "b"], eps=1, noise="none")
        ).close()
    page = visit()
    check(page, "home")
    page.get_by_label("Search by name").fill("brulee CREME")
    page.keyboard.press("Enter")
    expect(page.locator("article h2")).to_have_text(["Crème brûlée"])
    page.get_by_text("Rename", exact=True).click()
    page.get_by_label("New name").fill("taken")
    page.keyboard.press("Enter")
    seen(page.locator(".error"), "already a study named")
    page.get_by_label("New name").fill("Custard")
    page.keyboard.press("Enter")
    seen(page.locator("#notice"), "Custard")
    page = visit("", PHONE)
    page.locator("article", has_text="Custard").get_by_role("button", name="Archive").click()
    expect(page.locator("article", has_text="Custard")).to_have_count(0)
    check(page, "phone-home")
    page.get_by_role("link", name="Show 1 archived").click()
    page.get_by_role("button", name="Bring back").click()
    seen(page.locator("#notice"), "“Custard”")
    assert stored(server, "Custard")[0].arms == ("a", "b")
