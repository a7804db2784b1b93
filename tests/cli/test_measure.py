import dataclasses
import threading

import pytest
from commands import refusal, run, run_json
from golden import CASES

from argbest import measures
from argbest.measures import queries
from argbest.solvers.search import randomised

NEEDLE = ("gallery:needle,k=5", "--eps", "0")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_every_golden_case_comes_out_and_checks(case, tmp_path):
    header = ["scenario", *(f"arm{arm}" for arm in range(len(case["rows"][0])))]
    lines = [header, *([f"row{row}", *cells] for row, cells in enumerate(case["rows"]))]
    (path := tmp_path / "table.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    flags = []
    for name, value in case["options"].items():
        words = [] if value is True else [",".join(value) if isinstance(value, list) else value]
        flags += ["--" + name.replace("_", "-"), *words]
    found = run_json("measure", case["measure"], path, *flags, "--check")
    assert (found["exact"] or found["value"]) == case["value"]


def test_check_says_what_it_confirmed():
    assert "confirms both bounds" in run("measure", "queries", *NEEDLE, "--check").err
    assert "confirms the lower bound" in run("measure", "eluder", *NEEDLE, "--check").err
    assert "Not checked" in run("measure", "gamma", "gallery:sphere", "--eps", 0.1, "--check").err


def test_a_false_value_fails_its_check(monkeypatch):
    solve = measures.query_complexity

    def too_low(problem):
        return dataclasses.replace(solve(problem), lower=3, upper=3)

    monkeypatch.setattr(measures, "query_complexity", too_low)
    ran = run("measure", "queries", *NEEDLE, "--check")
    assert ran.status == 1
    assert "does NOT hold" in ran.err


def test_dot_replaces_only_a_graph(tmp_path):
    graph, table = tmp_path / "trees.dot", tmp_path / "table.csv"
    for measure in ("queries", "gap"):
        assert run("measure", measure, *NEEDLE, "--dot", graph).status == 0
    assert "pull arm" in graph.read_text()
    table.write_text(cells := "scenario,a,b\nx,1,0\n")
    assert "left as it is" in refusal("measure", "queries", table, "--eps", 0, "--dot", table)
    assert table.read_text() == cells
    assert "no decision trees" in refusal("measure", "gamma", *NEEDLE, "--dot", graph)


def test_regret_needs_eps_only_to_identify():
    arguments = ("measure", "regret", "gallery:needle,k=3", "--horizon", 5)
    assert run_json(*arguments)["exact"] == "2"
    assert "--eps" in refusal(*arguments, "--identify")


def test_gamma_says_when_it_ignores_the_assumption():
    assert "table's rows" in run("measure", "gamma", *NEEDLE, "--assume", "nothing").err
    assert not run("measure", "gamma", *NEEDLE).err


def test_a_slow_randomised_search_names_the_deterministic_value(monkeypatch):
    search = queries.fewest_pulls

    def outlasting_the_notice(*arguments, **options):
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.join()
        return search(*arguments, **options)

    monkeypatch.setattr(randomised, "_PATIENCE", 0.0)
    monkeypatch.setattr(queries, "fewest_pulls", outlasting_the_notice)
    ran = run("measure", "queries", *NEEDLE, "--delta", "2/5")
    assert "With --delta 0, which is the deterministic complexity, the queries are 4" in ran.err


def test_the_curve_and_the_original_coefficient():
    curve = run_json("measure", "dec-curve", *NEEDLE, "--center", "mean", "--radii", "0,1")
    assert curve["upper"] == [0, 0.8]
    original = ("measure", "original-dec", "gallery:needle,k=3", "--radius", 2, "--center", "mean")
    assert run_json(*original, "--check")["exact"] == "2/3"
