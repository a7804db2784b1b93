import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from commands import refusal, run, run_json
from hypothesis import given
from hypothesis import strategies as st

import argbest as ab
from argbest.measures import maximin_volume, query_complexity
from argbest.papers.hunting import judge
from argbest.papers.hunting.family import Family
from argbest.papers.hunting.inequality import Values, parse
from argbest.papers.hunting.intervals import FUNCTIONS, OPERATORS, Interval, Undefined, Unsettled

FLOOR = "queries >= log2(1/gamma)"
THEOREM_16 = "queries(delta=1/100, sd=gap / sqrt({} * ln(200 * queries))) <= queries"
BITS = {"values": [0, 1], "delta": 0, "threads": 1}


def compared(text, cells=((1, 0), (0, 1))):
    problem = ab.Problem(ab.Table(cells), eps=0, delta=0.1, noise="none")
    return parse(text).compare(Values(problem, 30))


def test_it_rediscovers_the_counterexample_of_the_walk_through():
    found = ab.hunt(FLOOR, delta=0, threads=1)
    assert (found.verdict, found.table.shape) == ("refuted", (3, 3))
    problem = ab.Problem(found.table, eps=0, delta=0, noise="none")
    assert (query_complexity(problem).exact, maximin_volume(problem).exact) == (1, Fraction(1, 3))
    assert set(found.measures) == {"queries", "gamma"}
    assert found.check()


def test_the_repaired_conjecture_holds_on_the_whole_family_ties_included():
    found = ab.hunt(FLOOR, rows=4, arms=3, **BITS)
    assert (found.verdict, found.exhausted, found.ratio) == ("holds", True, (1, 1))


def test_it_rediscovers_that_theorem_16_needs_the_constant_8():
    options = {"rows": 3, "arms": 2, "where": "queries >= 1", **BITS}
    printed, corrected = (ab.hunt(THEOREM_16.format(constant), **options) for constant in (4, 8))
    assert printed.verdict == "refuted"
    assert printed.table.fractions() == [[0, 1], [1, 0]]
    assert corrected.verdict == "holds"
    assert corrected.counts["holds"] > 0 < corrected.counts["excluded"]


def test_a_random_counterexample_is_shrunk_until_nothing_can_go():
    options = {"rows": 8, "arms": 6, "tables": 120, "where": "rows * arms >= 25"}
    found = ab.hunt("queries <= 2", **options, **BITS)
    assert found.verdict == "refuted"
    assert found.shrunk_from is not None
    cells = tuple(map(tuple, found.table.means.astype(int).tolist()))
    for simpler in Family(8, 6, 2).simpler(cells):
        assert np.size(simpler) < 25 or compared("queries(delta=0) <= 2", simpler).status == "holds"


def test_extreme_goes_on_to_the_largest_ratio():
    first, most = (ab.hunt("queries <= 1", arms=4, extreme=e, **BITS) for e in (False, True))
    assert (first.ratio, most.ratio) == ((2, 2), (3, 3))


def test_a_family_too_large_to_finish_is_left_open():
    found = ab.hunt("gamma <= 1", rows=6, arms=5, tables=50, threads=1)
    assert (found.verdict, found.exhausted, found.counts["holds"]) == ("open", False, 50)


@pytest.mark.parametrize(("rows", "arms", "values"), [(2, 2, 3), (3, 2, 3), (2, 4, 2), (3, 3, 2)])
def test_each_table_comes_once_up_to_symmetry(rows, arms, values):
    def orbit(table):
        orders = itertools.permutations(range(arms))
        return frozenset(frozenset(tuple(row[a] for a in o) for row in table) for o in orders)

    family = Family(rows, arms, values)
    tables = list(itertools.combinations(itertools.product(range(values), repeat=arms), rows))
    listed = family.every((rows, arms), 1000)
    assert len(listed) == len(set(map(orbit, listed)))
    assert set(map(orbit, listed)) == set(map(orbit, tables))
    assert {family.member(np.array(table)) for table in tables} == set(listed)


def test_a_hunt_resumes_after_a_crash_with_the_same_result(tmp_path, monkeypatch):
    options = {"rows": 6, "arms": 4, "tables": 100, "out": tmp_path / "hunt.jsonl", **BITS}
    whole = ab.hunt(FLOOR, **options)
    record = options["out"].read_bytes()
    options["out"].write_bytes(record[: len(record) // 2])
    redone, real = [], judge.outcomes
    monkeypatch.setattr(judge, "outcomes", lambda *given: redone.extend(given[1]) or real(*given))
    assert ab.hunt(FLOOR, **options).to_dict() == whole.to_dict()
    assert len(redone) == record[len(record) // 2 :].count(b"\n")
    assert options["out"].read_bytes() == record
    with pytest.raises(ab.InputError, match="left as it is"):
        ab.hunt("gamma <= 1", **options)
    assert options["out"].read_bytes() == record


def test_processes_and_a_cluster_change_nothing(monkeypatch):
    monkeypatch.setattr("argbest.engine.executors._WORTH_PROCESSES", 0)
    distributed = pytest.importorskip("distributed")
    options = {"rows": 6, "arms": 4, "tables": 64, "values": [0, 1], "delta": 0}
    alone = ab.hunt(FLOOR, threads=1, **options).to_dict()
    assert ab.hunt(FLOOR, threads=2, **options).to_dict() == alone
    with distributed.Client(processes=False, n_workers=2, dashboard_address=None) as client:
        assert ab.hunt(FLOOR, cluster=client, **options).to_dict() == alone


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("gamma * rows * arms <= 2", "holds"),
        ("gamma < 1/2", "fails"),
        ("0.1 + 0.2 <= 0.3", "holds"),
        ("-2^2 + sqrt(9/4) >= min(-5/2, ceil(delta))", "holds"),
        ("success(0) + success(pulls=1) >= 3/2", "holds"),
        ("dec(2) >= 1 - gamma", "holds"),
        ("eluder + gap + regret(2, identify=1) + queries(non_adaptive=True) <= 4", "holds"),
        ("expected-pulls > 0.81", "fails"),
        ("expected_pulls <= 0.8", "undecided"),
        ("ln(3) <= ln(3)", "undecided"),
        ("1 / (queries - 1) >= 0", "undefined"),
        ("9^9^9^9 >= 0", "undecided"),
    ],
)
def test_inequalities_are_decided_only_where_there_is_no_doubt(text, status):
    assert compared(text).status == status


ends = st.lists(st.fractions(-4, 4, max_denominator=4), min_size=3, max_size=3).map(sorted)
PLAIN = {"Div": lambda x, y: x / y, "Pow": math.pow, "Mult": lambda x, y: x * y}
PLAIN |= {"ln": math.log, "log2": math.log2, "exp": math.exp, "sqrt": math.sqrt}


@given(ends, ends)
def test_intervals_hold_the_value_at_any_point_within(first, second):
    for name, plain in PLAIN.items():
        count, function = FUNCTIONS.get(name) or (2, OPERATORS[name])
        for low, high in itertools.product(range(2), range(1, 3)):
            operands = (first, second)[:count]
            try:
                found = function(*(Interval(each[low], each[high]) for each in operands))
            except (Undefined, Unsettled):
                continue
            assert found.low - 1e-13 <= plain(*(each[1] for each in operands)) <= found.high + 1e-13


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("print(1) <= 1", "no measure or function 'print'"),
        ("gamma.real <= 1", "cannot hold"),
        ("[gamma][0] <= 'a'", "cannot hold"),
        ("gama <= 1", "Did you mean 'gamma'"),
        ("0 <= gamma <= 1", "exactly one of"),
        ("gamma <=", "Cannot read"),
        ("dec <= 1", "dec(RADIUS"),
        ("gamma(sd=1) <= 1", "no option of gamma called 'sd'"),
        ("1+" * 400 + "1 <= 1", "too many terms"),
        ("dec(-1) <= 1", "could not be tested on any table"),
    ],
)
def test_what_is_no_inequality_is_refused(text, message):
    assert message in refusal("hunt", text, "--rows", 2, "--arms", 2)


def test_the_command_gives_the_table_and_its_certificates():
    command = ["hunt", "queries <= 1", "--values", "0,1", "--delta", 0]
    found = run_json(*command)
    assert (found["verdict"], found["left"]) == ("refuted", {"lower": 2, "upper": 2})
    assert np.shape(found["table"]) == (3, 3)
    assert found["measures"][0]["certificate"]["trees"]
    ran = run(*command, "--check")
    assert ran.out.startswith("Refuted: queries <= 1 fails on this table")
    assert "Checked" in ran.err
    assert "limit is 12" in refusal(*command, "--rows", 13)
    assert "different values" in refusal("hunt", "gamma <= 1", "--values", "1,1")
