import shlex
import sys
from fractions import Fraction

import commands
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from argbest import Problem, Table, read_table
from argbest.files.grid import read_grid

LONG = """\
Site,Lab,Drug Name,dose,seed,yield
x,u,A,1,1,0.1
x,u,B,2.0,1,0.5
x,u,A,1.0,2,0.2
y,v,B,2,2,NA
y,v,A,1,2,3
"""
NAMED = {"scenario": "site", "arm": "drug_name", "value": " YIELD"}


def test_everything_a_long_file_holds(read, caplog):
    table = read(LONG, **NAMED, features="dose", block="seed", group="lab")
    np.testing.assert_array_equal(table.means, [[0.15, 0.5], [3, np.nan]])
    assert (table.arms, table.groups, table.blocks) == (("A", "B"), ("u", "v"), ("1", "2"))
    assert table.features.tolist() == [[1], [2]]
    lines = [part.tolist() for part in table.replicates]
    assert lines == [[0, 0, 0, 1], [0, 1, 0, 0], [0.1, 0.5, 0.2, 3], [0, 0, 1, 1]]
    assert "line 5" in caplog.text


def test_columns_join_and_features_name_arms(read):
    table = read(LONG, scenario=["site", "lab"], features="dose", value="yield")
    assert (table.scenarios, table.arms) == (("x / u", "y / v"), ("1", "2"))


def test_a_list_of_arms_brings_its_blocks(read):
    arms = read(LONG, arm="drug name", block="seed")
    assert not isinstance(arms, Table)
    assert Problem(arms, eps=0.1, noise="bernoulli").blocks == ("1", "2")


def test_a_list_in_one_column(read):
    assert read("drug name\ndrug 1\nB, slow\n", arm="drug name").arms == ("drug 1", "B, slow")


def test_another_column_settles_the_decimal_mark(read):
    assert read("a;dose;v\nA;0,5;1,234\n", arm="a", value="v").means.tolist() == [[1.234]]


def test_names_that_look_alike_get_a_warning(read, caplog):
    assert read("a,v\nCo,1\nCO,2\n", arm="a", value="v").arms == ("Co", "CO")
    assert "'Co' (line 2) and 'CO' (line 3)" in caplog.text


decimals = st.integers(0, 6).flatmap(
    lambda places: st.decimals(-1000, 1000, places=places).map(str)
) | st.floats(-1e30, 1e30).map(repr)


@given(st.lists(decimals, min_size=1, max_size=6))
def test_means_are_correctly_rounded(read, cells):
    table = read("a,v\n" + "".join(f"A,{cell}\n" for cell in cells), arm="a", value="v")
    assert table.means[0, 0] == float(sum(map(Fraction, cells)) / len(cells))


@pytest.mark.parametrize(
    ("cells", "eps"), [(("100.1", "-100", "0"), "0.05"), (("1/3", "1/7", "0"), "5/21")]
)
def test_a_tie_between_means_stays_a_tie(read, cells, eps):
    table = read("a,v\nA,{}\nA,{}\nB,{}\n".format(*cells), arm="a", value="v")
    assert table.good(eps).all()
    assert not table.good(Fraction(eps) - Fraction(1, 10**12)).all()


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (LONG, NAMED | {"value": "yeild"}, "Did you mean 'yield'"),
        (LONG, NAMED | {"value": "lab"}, "line 2, column 'Lab'"),
        (LONG, NAMED | {"features": "seed"}, "differs from line 2"),
        (LONG, NAMED | {"group": "seed"}, "differs from line 2"),
        (LONG, NAMED | {"block": "yield"}, "both `value=` and `block=`"),
        (LONG, NAMED | {"transposed": True}, "wide file"),
        (LONG, {"scenario": "site", "arm": "drug name"}, "needs: `value='yield'`"),
        (LONG, {"value": "yield"}, "`arm='Drug Name'`"),
        (LONG + ",,,,,3.8\n", NAMED, "line 7"),
        ("a,v,v\nA,1,2\n", {"arm": "a", "value": "v"}, "both named"),
        ("a,b,v\nx / y,z,1\nx,y / z,2\n", {"arm": "a,b", "value": "v"}, "Lines 2 and 3"),
    ],
)
def test_refusals(refusal, text, options, words):
    assert words in refusal(text, **options)


def test_a_long_file_gets_a_command_that_works(write, monkeypatch):
    lines = [f"{s},{a},{r},0.{s}{r}" for s in (1, 2, 3) for a in "AB" for r in (1, 2)]
    path = write("\n".join(["dataset,model,seed,test score", *lines]), "my runs.csv")
    arguments = ["measure", "gamma", str(path), "--eps", "0"]
    monkeypatch.setattr(sys, "argv", ["argbest", *arguments])
    command = shlex.split(commands.refusal(*arguments).splitlines()[-1])
    assert command[4:10] == ["--scenario", "dataset", "--arm", "model", "--value", "test score"]
    assert "3 scenarios" in commands.run(*command[1:]).err


def test_a_partly_filled_sheet(write):
    grid = read_grid(write("Plate 4\nid;arm;Reward\n1;A;0,5\n\n2;B\n3;A;FAILED\n"))
    assert grid.lines == [3, 5, 6]
    rewards = grid.numbers(grid.column("reward"), skip={"failed"})
    np.testing.assert_array_equal(rewards, [0.5, np.nan, np.nan])


def test_batches_split_at_once_or_line_by_line_agree(read, refusal, monkeypatch):
    lines = ["a,v", *(f" a{n % 7} ,{n}" for n in range(200))]
    lines[90], lines[120] = '"a5\n",89', ","
    whole = read("\n".join(lines), arm="a", value="v")
    monkeypatch.setattr("argbest.files.grid.BATCH_CELLS", 20)
    parts = read("\n".join(lines), arm="a", value="v")
    assert (parts.arms, parts.means.tolist()) == (whole.arms, whole.means.tolist())
    lines[180] = "a1,oops"
    assert "line 182" in refusal("\n".join(lines), arm="a", value="v")


def test_a_total_below_a_list_of_arms_gets_a_warning(read, caplog):
    read("name,temp\nA,90\nB,100\nTotal,190\n", arm="name", features="temp")
    assert "'Total' is read as data" in caplog.text


def test_columns_that_no_option_names_are_kept_for_the_lines_that_count(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("day,arm,y,unit\nMon,a,1, ms\nMon,b,,ms\nTue,,3,ms\nTue,b,4,\n")
    table = read_table(path, arm="arm", value="y", skip_unnamed=True)
    kept = {name: [*map(cells.cell, range(2))] for name, cells in table.unused_columns.items()}
    assert kept == {"day": ["Mon", "Tue"], "unit": ["ms", ""]}
    assert ["empty on 1 line" in table.left_out[0], "NaN" in table.left_out[1]] == [True, True]


def test_dates_that_no_option_names_are_kept_as_iso_text():
    days = np.array(["2024-03-01", "2024-03-02T10:30", "NaT"], dtype="datetime64[ns]")
    columns = {"day": days, "arm": ["a", "b", "a"], "y": [1, 2, 3]}
    for source in columns, pytest.importorskip("pandas").DataFrame(columns):
        kept = read_table(source, arm="arm", value="y").unused_columns["day"]
        assert [*map(kept.cell, range(3))] == ["2024-03-01", "2024-03-02 10:30:00", ""]


def test_a_column_of_yes_and_no_is_read_as_1_and_0_but_a_no_among_numbers_is_refused(read):
    table = read("page,bought\na,Yes\na,no\nb,NO\nb,\n", arm="page", value="bought")
    assert table.means.tolist() == [[0.5, 0]]
    with pytest.raises(ValueError, match="'no' at line 3"):
        read("page,spent\na,12.5\nb,no\n", arm="page", value="spent")
