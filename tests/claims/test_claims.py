"""The framework. `argbest reproduce` runs the experiments themselves."""

import json
import re
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from commands import refusal, run, run_json

from argbest import Problem, gallery
from argbest.papers.claims.experiments import trial
from argbest.papers.claims.hw import examples
from argbest.papers.claims.record import Record, exceeds
from argbest.papers.claims.reproduce import experiments, reproduce, statements

WORDS = {"printed": "a", "corrected": "b", "counterexample": "c"}


@pytest.mark.parametrize(
    ("checks", "corrections", "status"),
    [
        ([True, True], [], "holds"),
        ([True], [True], "holds as corrected"),
        ([True, False], [], "fails"),
        ([False], [True], "fails"),
        ([True], [False], "fails"),
        ([], [], "fails"),
        ([], [True], "fails"),
    ],
)
def test_status_follows_from_the_checks(checks, corrections, status):
    record = Record()
    for passed in checks:
        record.check("something", passed)
    for confirmed in corrections:
        record.correction(**WORDS, confirmed=confirmed)
    assert record.conclude("name", "words").status == status


def test_a_claim_prints_and_converts():
    record = Record()
    record.figures("Sizes", ["n", "share"], [(np.int64(12345), Fraction(1, 3)), (2, np.inf)])
    record.check("It is so.", np.False_)
    record.lines("Curve", ("x", "y"), [1, 2], {"line": [Fraction(1, 2), None]}, log="x")
    record.phases("Map", ("x", "y"), [1, 2], [3], [["easy", "hard"]])
    claim = record.conclude("name", "two\n   lines")
    assert re.search(r"name: fails\ntwo lines.*12,345 +1/3.*FAIL +It is so", str(claim), re.S)
    data = json.loads(json.dumps(claim.to_dict(), allow_nan=False))
    assert data["figures"][0]["rows"] == [[12345, "1/3"], [2, "inf"]]
    assert data["plots"][0]["series"] == {"line": [0.5, None]}
    assert data["plots"][1]["cells"] == [["easy", "hard"]]


def test_error_checks_catch_wrong_and_unfinished_runs():
    problem = Problem(gallery.tree(depth=0, bucket=8), eps=0.1, noise="none")
    outcomes = []
    for options in ({}, {"max_pulls": 6}, {"horizon": 1}):
        record = Record()
        record.check_errors("It", [trial(problem, "descent", 256, 0, **options)], 0.1)
        outcomes.append(record.conclude("name", "words").status)
    assert outcomes == ["holds", "fails", "fails"]
    assert exceeds(170, 1000, 0.1)
    assert not exceeds(120, 1000, 0.1)


def test_claims_are_found_named_and_ordered():
    names = list(statements())
    assert all(re.fullmatch(r"(hw|bpds)(-[a-z0-9]+)+", name) for name in names)
    assert names.index("hw-theorem-2") < names.index("hw-theorem-10")
    assert list(statements("hw")) == [name for name in names if name.startswith("hw-")]
    assert [claim["name"] for claim in run_json("reproduce", "--list")["claims"]] == names


def test_the_command_reports_a_status_and_the_caveat():
    (claim,) = run_json("reproduce", "hw-example-3", "HW-Example-3")["claims"]
    assert (claim["name"], claim["status"]) == ("hw-example-3", "holds")
    assert "does not prove" in str(reproduce("hw-example-3"))


@pytest.mark.parametrize("as_json", [False, True])
def test_a_finished_claim_is_printed_before_the_next_one_runs(monkeypatch, as_json):
    def interrupted(record):
        raise KeyboardInterrupt

    monkeypatch.setitem(experiments(), "hw-example-1", interrupted)
    ran = run("reproduce", "hw-example-3", "hw-example-1", *["--json"] * as_json)
    assert ran.status == 130
    assert "hw-example-3: holds" in (ran.err if as_json else ran.out)
    assert (ran.out == "") == as_json


def test_the_command_prints_what_the_result_does():
    assert run("reproduce", "hw-example-3").out == f"{reproduce('hw-example-3')}\n"


def test_a_failing_claim_exits_1(monkeypatch):
    monkeypatch.setattr(examples, "gamma", lambda source, eps: Fraction(1, 2))
    ran = run("reproduce", "hw-example-3", "--json")
    assert (ran.status, json.loads(ran.out)["claims"][0]["status"]) == (1, "fails")


def test_an_unknown_claim_is_refused_before_any_runs():
    message = refusal("reproduce", "hw-example-3", "hw-exmple-1")
    assert "Did you mean 'hw-example-1'" in message
    assert "Running" not in message
    assert "part of bpds-theorem-14" in refusal("reproduce", "bpds-lemma-19")


def test_a_missing_solver_is_refused_before_any_claim_runs(monkeypatch):
    monkeypatch.setitem(sys.modules, "pysat.solvers", None)
    message = refusal("reproduce", "hw-example-3", "bpds-theorem-9")
    assert '".[sat]"' in message
    assert "Running" not in message


def test_the_map_of_results_names_exactly_the_claims():
    text = (Path(__file__).parents[2] / "docs" / "theory" / "papers.md").read_text("utf-8")
    assert set(re.findall(r"\| `((?:hw|bpds)-[a-z0-9-]+)` \|", text)) == set(statements())


def test_runs_too_few_to_expose_twice_delta_show_nothing():
    problem = Problem(gallery.tree(depth=0, bucket=8), eps=0.1, noise="none")
    record = Record()
    record.check_errors("It", [trial(problem, "descent", 24, 0)], 0.1)
    assert "FAIL" in str(record.conclude("name", "words"))


def test_a_gap_in_a_proof_is_no_counterexample():
    (claim,) = reproduce("hw-theorem-8").claims
    assert (claim.status, claim.corrections, len(claim.gaps)) == ("holds", [], 1)
    assert "Gap in proof" in str(claim)
    assert re.search(r"3/4 +\S+ +1/8 +3 +4", str(claim))


def test_identifying_a_breadcrumb_leaf_costs_little_at_a_small_gap():
    (claim,) = reproduce("bpds-theorem-22").claims
    assert claim.status == "holds as corrected"
    assert claim.figures[1].rows == [[3, 4, pytest.approx(2.02)], [4, 16, pytest.approx(2.06)]]
