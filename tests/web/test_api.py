"""The JSON API and its guards, against a server of our own on loopback."""

import itertools
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from serving import Server

import argbest as ab
from argbest.web.bodies import Setup
from argbest.web.outlook import Need, expectation
from argbest.web.statement import Inputs, problem_of, source_of

PICTURE = (Path(__file__).parents[2] / "docs/images/overview.png").read_bytes()
STORED = Path(__file__).parents[1] / "studies/stored"
SETUP = {"arms": ["A", "B"], "eps": 0.001, "noise": "gaussian:1"}


def started(folder, name, **options):
    problem = ab.Problem(["A", "B"], **{"eps": 0.001, "noise": "gaussian:1"} | options)
    return ab.Study.create(folder / f"{name}.db", problem)


def test_a_request_may_state_steps_a_mixture_and_a_conditional_factor():
    factors = {"a": "0:100:50", "b": [0, 50], "kind": ["x", "y"], "n": "1..2:log"}
    terms = {"limit": "a+b=100", "only_if": "n:kind=y", "noise": "none", "eps": 1}
    setup = Setup(factors=factors, **terms)
    arms = problem_of(source_of(setup, Inputs()), setup).arms
    assert [str(arm) for arm in arms[:3]] == ["50 / 50 / x", "50 / 50 / y / 1", "50 / 50 / y / 2"]
    assert len(arms) == 6


def test_a_robot_fixes_a_level_and_gets_predictions(server):
    factors = {"temp": "40:120", "time": "1:10"}
    server.post("studies?wait=60", name="oven", factors=factors, eps=1, noise="none")
    trials = server.post("studies/oven/ask", count=4, fix={"temp": 80}, key="k")["trials"]
    assert all(trial["arm"].startswith("80 / ") for trial in trials)
    server.post("studies/oven/tell", results=[{"id": t["id"], "reward": t["id"]} for t in trials])
    (found,) = server.post("studies/oven/predict", arms=[trials[2]["arm"]])["predicted"]
    assert found["estimate"] == pytest.approx(3)


def test_a_robot_can_repeat_every_request(server):
    def twice(path, **body):
        first, second = server.post(path, **body), server.post(path, **body)
        assert first == second
        return first

    assert twice("studies?wait=60", name="robot", **SETUP)["state"] == "done"
    assert [t["id"] for t in twice("studies/robot/ask", count=2)["trials"]] == [1, 2]
    assert [t["id"] for t in twice("studies/robot/ask", count=1, key="k")["trials"]] == [3]
    twice("studies/robot/tell", results=[{"id": 1, "reward": 0.5}, {"id": 2, "reward": "lost"}])
    twice("studies/robot/amend", add_arm="C", key="k")
    twice("studies/robot/amend", add_arm="D")
    status = server.get("studies/robot")
    assert (status["told"], status["pending"], len(status["arms"])) == (1, 1, 4)
    other = server.post("studies?wait=60", name="robot", **SETUP | {"eps": 1})
    assert other["error"]["code"] == "exists"


@pytest.mark.parametrize("name", ["format-1-paired", "format-2-costs", "factors"])
def test_studies_made_elsewhere_give_plain_json(server, name):
    if name == "factors":
        problem = ab.Problem(ab.Factors({"base": ["a", "b"], "temp": "6:9"}), eps=1, noise="none")
        ab.Study.create(server.folder / f"{name}.db", problem, seed=0).ask_batch(2)
    else:
        shutil.copy(STORED / f"{name}.db", server.folder)
    for part in ("", "/trials", "/events"):
        assert "error" not in server.get(f"studies/{name}{part}")
    assert server.post(f"studies/{name}/forecast?wait=60")["state"] == "done"


def test_a_new_study_takes_a_problems_options_and_none_that_names_a_file(server):
    server.post("studies?wait=60", name="times", arms=["A", "B"], eps="5%", median=True)
    with ab.Study.open(server.folder / "times.db") as study:
        assert study.problem.median
    for option in ("known", "describe"):
        refused = server.post("plans", 422, **SETUP, layout={option: "scores.csv"})
        assert refused["error"]["option"] == option


def test_every_action_is_described(server):
    paths, page = server.get("openapi.json")["paths"], server.client.get("/api").text
    assert all(action["description"] for path in paths.values() for action in path.values())
    assert all(path in page for path in paths)
    assert "https:" not in page


def test_the_guards(server):
    bare, auth = httpx.Client(base_url=server.root, trust_env=False), server.client
    assert bare.get("/api/studies").status_code == bare.get("/?token=guess").status_code == 401
    assert auth.get("/api/studies", headers={"host": "elsewhere.example"}).status_code == 403
    foreign = {"origin": "http://elsewhere.example"}
    assert auth.post("/api/plans", json=SETUP, headers=foreign).status_code == 403
    assert auth.post("/api/uploads", content=bytes(17 * 2**20)).status_code == 413
    assert "default-src 'none'" in auth.get("/").headers["content-security-policy"]


@pytest.mark.parametrize("name", ["../out", "a/b", ".hidden", "", "postgresql://x"])
def test_a_name_cannot_leave_the_folder(server, name):
    before = set(server.folder.parent.rglob("*.db"))
    assert server.post("studies?wait=60", name=name, **SETUP)["error"]["option"] == "name"
    assert set(server.folder.parent.rglob("*.db")) == before


def test_a_link_out_of_the_folder_is_not_served(server, tmp_path):
    started(tmp_path, "outside").close()
    (server.folder / "link.db").symlink_to(tmp_path / "outside.db")
    assert server.client.get("/api/studies/link").status_code == 404


def test_a_damaged_file_is_named_and_left_alone(server):
    (path := server.folder / "broken.db").write_bytes(content := b"SQLite format 3\0" + bytes(999))
    page = server.client.get("/studies/broken")
    assert page.status_code == 503
    assert "broken.db" in page.text
    assert str(server.folder) not in page.text
    assert server.client.get("/").status_code == 200
    assert path.read_bytes() == content


@pytest.mark.parametrize("content", [PICTURE, b"a,b\n1,2\n", b"id,reward\n1,3\n99,4\n"], ids=len)
def test_a_wrong_upload_changes_nothing(server, content):
    study = started(server.folder, name := f"upload{len(content)}")
    study.ask()
    upload = server.client.post("/api/uploads?name=mine.csv", content=content).json()["id"]
    refusal = server.post(f"studies/{name}/tell-sheet", 422, upload=upload)["error"]
    assert re.search("mine.csv|no column 'reward'", refusal["message"])
    assert "--" not in refusal["message"]
    assert study.status().told == 0


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_sheets_go_out_and_come_back(server, format):
    study = started(server.folder, format)
    server.post(f"studies/{format}/ask", count=2, plate=6)
    sheet = server.client.get(f"/api/studies/{format}/sheet.csv").text
    filled = sheet.replace(",,,argbest-", ",3,,argbest-")
    upload = server.client.post("/api/uploads", content=filled).json()["id"]
    server.post(f"studies/{format}/tell-sheet", upload=upload)
    exported = server.client.get(f"/api/studies/{format}/export.{format}").content
    upload = server.client.post(f"/api/uploads?name=all.{format}", content=exported).json()["id"]
    server.post(f"studies/{format}/tell-sheet", upload=upload)
    assert [trial["reward"] for trial in study.trials()] == [3, 3]


def test_a_clash_is_told_to_both_however_it_comes_and_until_it_is_corrected(server):
    study = started(server.folder, "clash")
    study.tell_batch(zip(study.ask_batch(3), [1, 2, "lost"], strict=True))
    upload = server.client.post("/api/uploads", content="Trial,Result\n1,1.05\n").json()["id"]
    server.post("studies/clash/tell-sheet", 409, upload=upload)
    server.post("studies/clash/tell", 409, results=[{"id": 2, "reward": "lost"}])
    server.post("studies/clash/tell", 409, results=[{"id": 3, "reward": 4}])
    first, second, third = server.get("studies/clash/version")["disputes"]
    assert "first 1, and then 1.05" in first
    assert "then that it was lost" in second
    assert "first that it was lost" in third
    study.tell(3, 4, correct=True)
    study.tell(1, 1.05, correct=True)
    server.post("studies/clash/tell", results=[{"id": 2, "reward": 2}], correct=True)
    assert server.get("studies/clash/version")["disputes"] == []


def test_a_refuted_verdict_claims_nothing_and_its_report_has_no_flag(server):
    study = started(server.folder, "refuted", noise="gaussian:0.01")
    trials = study.ask_batch(12)
    study.tell_batch([(trial, trial.id % 5 + 9 * (trial.arm == "A")) for trial in trials])
    page = server.client.get("/studies/refuted/standing").text
    assert "no guarantee. Best guess: A" in page
    assert not re.search("ranges are cautious|may still be up to|badge good|gaussian", page)
    assert page.count("Repeats of an option vary more") == 1
    report = server.client.get("/api/studies/refuted/report.html").text
    assert "a correction under Results" in report
    assert not re.search(r" --[a-z]", report)


def test_the_standing_shows_outcomes_under_their_own_names_and_enough_digits(server):
    study = started(server.folder, "limited", limit="pull strength>=95", eps=0.1)
    for trial in study.ask_batch(2):
        study.tell(trial, 20_000 + trial.id / 4, outcomes={"pull strength": 90.5 + trial.id})
    page = server.client.get("/studies/limited/standing").text
    assert all(text in page for text in ("with pull strength&gt;=95", ">92.5", ">20,000.2"))


def test_the_standing_of_factors_says_how_sure_it_is_and_draws_what_was_learned(server):
    problem = ab.Problem(ab.Factors({"<x>": "0:1", "y": "0:1"}), eps=0.01, noise="none")
    study = ab.Study.create(server.folder / "hill.db", problem, seed=0)
    study.tell_batch([(trial, trial.arm["<x>"] + trial.arm["y"]) for trial in study.ask_batch(12)])
    status, page = study.status(), server.client.get("/studies/hill/standing").text
    assert all(text in page for text in (status.how_sure, "so far: &lt;x&gt; ", "predicts well"))
    charts = re.findall('data-chart="(.*?)"', page)
    drawn = "".join(server.client.get(chart).text for chart in charts)
    assert drawn.count("<svg") == len(charts) == 4
    assert "&lt;x&gt;" in drawn
    assert not re.search("<x>|style|data:", drawn)


def test_nan_is_a_failed_trial_in_a_search_over_factors(server):
    problem = ab.Problem(ab.Factors({"x": "0:1"}), eps=0.01, noise="none")
    ab.Study.create(server.folder / "nan.db", problem, seed=0).ask()
    server.post("studies/nan/tell", results=[{"id": 1, "reward": "NaN"}])
    assert server.get("studies/nan")["failed"] == 1


def test_a_plan_whose_searches_do_not_end_promises_no_end():
    said = expectation(Need(4, 4, "", unfinished=0.9), batch=1)
    assert re.match("Expect 4 trials or more: 90% .* no verdict", said)


def test_long_work_holds_up_no_page_and_can_be_cancelled(server):
    job = server.post("plans", **SETUP | {"arms": list(range(500))})
    assert server.client.get("/").status_code == 200
    assert server.get(f"jobs/{job['id']}")["state"] in ("waiting", "running")
    server.client.delete(f"/api/jobs/{job['id']}")
    assert server.get(f"jobs/{job['id']}?wait=25")["state"] == "cancelled"


def test_twenty_clients_and_a_killed_server_lose_no_acknowledged_result(tmp_path):
    started(tmp_path, "busy").close()
    acknowledged, enough = {}, threading.Event()

    def client(number):
        for turn in itertools.count():
            try:
                (trial,) = server.post("studies/busy/ask", key=f"{number} {turn}")["trials"]
                server.post(
                    "studies/busy/tell", results=[{"id": trial["id"], "reward": number / 99}]
                )
            except httpx.TransportError:
                return
            acknowledged[trial["id"]] = number / 99
            if len(acknowledged) >= 100:
                enough.set()

    with Server(tmp_path) as server, ThreadPoolExecutor(20) as pool:
        clients = pool.map(client, range(20))
        enough.wait(100)
        server.process.kill()
        list(clients)
    kept = {trial["id"]: trial["reward"] for trial in ab.Study(tmp_path / "busy.db").trials()}
    assert len(acknowledged) >= 100
    assert acknowledged.items() <= kept.items()


def test_totals_carry_a_split_a_guardrail_and_a_covariate(server):
    started(server.folder, "shop", noise="unknown", control="A", limit="latency<=+2%").close()
    both = {"period": "1", "sd": 9, "latency_mean": 100, "latency_sd": 20}
    both |= {"covariate_mean": 2, "covariate_sd": 8, "covariance": 50}
    totals = [
        {"arm": "A", "trials": 22_000, "mean": 2},
        {"arm": "B", "trials": 18_000, "mean": 2.3},
    ]
    for split, guarantee in [(None, "none"), ("A=55,B=45", "approximate")]:
        server.post("studies/shop/totals", totals=[own | both for own in totals], split=split)
        status = server.get("studies/shop")
        assert (status["guarantee"], status["answer"]) == (guarantee, ["B"])
    assert status["arms"][1]["relative_lift"] == pytest.approx(0.15)
