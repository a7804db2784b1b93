import bz2
import gzip
import logging
import lzma
from fractions import Fraction

import numpy as np
import pytest

import argbest as ab
from argbest.errors import InputError
from argbest.files import grid, wide

CLEAN = 'site,Café,"B, slow"\n00003,1250.5,-0.25\n#2,0.125,7\n'
SAME = {
    "clean": CLEAN,
    "tabs": "site\tCafé\tB, slow\n00003\t1250.5\t-0.25\n#2\t0.125\t7\n",
    "decimal commas": "site;Café;B, slow\n00003;1.250,5;-0,25\n#2;0,125;7\n",
    "thin spaces": "site;Café;B, slow\n00003;1\u202f250,5;\u22120,25\n#2;0,125;7\n",
    "spaces": 'site  Café "B, slow"\n00003  1250.5 -0.25\n#2 0.125   7\n',
    "thousands": CLEAN.replace("1250.5", '"1,250.5"'),
    "percent": 'site,Café,"B, slow"\n00003,1250.5%,-0.25 %\n#2,0.125%,7%\n',
    "fractions": CLEAN.replace("0.125", "1/8").replace("-0.25", "-1/4"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "split accent": CLEAN.replace("é", "e\u0301"),
    "title": "Yields, 2024\n\n" + CLEAN,
    "padded title": "Yields,,\nExported,today,\n,,\n" + CLEAN,
    "sep line": "sep=,\n" + CLEAN,
    "blank rows and columns": "".join(f",{line},,\n \n,,\n" for line in CLEAN.splitlines()),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_reads_as_the_clean_file(read, form):
    table = read(SAME[form])
    assert (table.arms, table.scenarios) == (("Café", "B, slow"), ("00003", "#2"))
    assert table.means.tolist() == [[1250.5, -0.25], [0.125, 7]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ["empty"]),
        ("s,A,B\n", ["empty"]),
        ('s,A,B\nx,"1,234",2\n', ["line 2, column 'A'", "`decimal="]),
        ("s;A;B\nx;2;1.234\n", ["line 2, column 'B'", "`decimal="]),
        ("s;A;B\nx;0,5;2\ny;1.5;2\n", ["'1.5' at line 3", "'0,5' at line 2"]),
        ("s,A,B\nx,45%,0.5\n", ["percent", "line 2"]),
        ("s,A,B\nx,$4,5€\n", ["mix units"]),
        ("s,A,B\nx,1,inf\n", ["line 2, column 'B'", "finite"]),
        ("s,A,B\nx,1,2\ny,1,1_0\n", ["line 3, column 'B'", "not a number"]),
        ("s,A,B\nx,1,5,2,5\ny,1,5,2,5\n", ["Line 2", "5 cells"]),
        ("s,A,B\nx,1,2\ny,1\nz,1,2\n", ["Line 3", "2 cells"]),
        ('s,A,B\n"x\nx",1,2\n"y,1,2\n', ["Line 4", "quote"]),
        ("s,A,B\nx,1,2²\n", ["not a number"]),
        ("s,A,B\nx,1,1½\n", ["not a number"]),
        ("s,A,A\nx,1,2\n", ["repeated"]),
        ("s,A,B\nx,1,2\ny,1,2\nz,1,2\nw,0,0\nx,3,4\n", ["line 6", "line 2"]),
        ("theta,old,new\n0.1,1,2\n0.2,3,4\n", ["line 2, column 'theta'", "`row_names=False`"]),
        ("0.5,0.25\n0.1,0.7\n", ["Line 1", "`header_line=0`"]),
        ("s1,0.5,0.75\ns2,0.1,0.7\n", ["Line 1", "`header_line=0`"]),
        (bytes(range(256)) * 4, ["not text"]),
    ],
)
def test_refusals_name_the_place_and_the_mend(refusal, text, words):
    message = refusal(text)
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("text", "options", "arms", "means"),
    [
        ("s;A\nx;1,234\n", {"decimal": "comma"}, ("A",), [[1.234]]),
        ("s;A\nx;1,234\n", {"decimal": "point"}, ("A",), [[1234]]),
        ("s,A\nx,1.234\n", {}, ("A",), [[1.234]]),
        ("s;0,5;1\nx;0,1;2\n", {}, ("0.5", "1"), [[0.1, 2]]),
        ("arm,x,y\nA,1,2\nB,3,4\n", {"transposed": True}, ("A", "B"), [[1, 3], [2, 4]]),
        ("A,B\n1,0\n0,1\n", {}, ("A", "B"), [[1, 0], [0, 1]]),
        ("arm 9,arm 10\n0.5,0.25\n", {}, ("arm 9", "arm 10"), [[0.5, 0.25]]),
        ("old,new\n0.1,1\n", {"row_names": False}, ("old", "new"), [[0.1, 1]]),
        ("theta,A\n0.1,1\n", {"row_names": True}, ("A",), [[1]]),
        ("theta,A,B\n.1,1,2\n.2,3,4\n.4,5,6\n", {}, ("A", "B"), [[1, 2], [3, 4], [5, 6]]),
        ("id,A,B\n1,0,1\n0,1,0\n", {}, ("A", "B"), [[0, 1], [1, 0]]),
        ("plate,A,B\n4,0.5,1\n17,1,0\n", {}, ("A", "B"), [[0.5, 1], [1, 0]]),
        ("0.5 0.25\n1 2\n", {"header_line": 0}, (0, 1), [[0.5, 0.25], [1, 2]]),
        ("a,b,c\ns,A,B\nx,1,2\n", {"header_line": 2}, ("A", "B"), [[1, 2]]),
        ("s:A:B\nx:1:2\n", {"delimiter": ":"}, ("A", "B"), [[1, 2]]),
        ("s,薬\nx,1\n".encode("shift-jis"), {"encoding": "shift-jis"}, ("薬",), [[1]]),
        ("p,q,A\nx,1,5\nx,2,6\n", {"scenario": "p,q"}, ("A",), [[5], [6]]),
    ],
)
def test_layouts(read, text, options, arms, means):
    table = read(text, **options)
    assert (table.arms, table.means.tolist()) == (arms, means)


def test_holes_in_any_spelling(read):
    table = read("s,a,b,c,d,e,f\nNA,,N/A,nan,#N/A,-,1\n")
    assert table.scenarios == ("NA",)
    assert np.isnan(table.means).tolist() == [[True] * 5 + [False]]


def test_fractions_stay_exact(read):
    table = read("s,A,B\nx,2/3,1000000/3000001\n")
    assert table.fractions() == [[Fraction(2, 3), Fraction(1000000, 3000001)]]


def test_a_column_of_groups(read):
    table = read("family,site,A,B\nu,x,1,2\nu,y,3,4\nv,z,5,6\n", group="Family")
    assert (table.groups, table.scenarios, table.arms) == (tuple("uuv"), tuple("xyz"), ("A", "B"))


def test_a_total_is_left_out_only_if_it_adds_up(read, caplog):
    assert read("s,A,B\nx,1,2\ny,3,4\nTotal,4,6\n").scenarios == ("x", "y")
    assert "left out" in caplog.text
    assert read("s,A,B,mean\nx,1,2,9\ny,3,4,1\n").arms == ("A", "B", "mean")


def test_it_says_what_it_read_without_control_characters(read, caplog):
    caplog.set_level(logging.INFO, "argbest")
    read("Title\ns;\x1b[2J;B\nx;1,5;\n")
    (said,) = caplog.messages
    facts = "1 scenario", "2 options", "1 empty cell", "decimal commas", "line 2"
    assert all(fact in said for fact in facts)
    assert "\x1b" not in said
    read("s,A,B\nx,1,2\n")
    assert "Windows" not in caplog.text
    assert read("s,\x1b[1mé\nx,1\n".encode("cp1252")).arms == ("\x1b[1mé",)


@pytest.fixture
def many_batches(monkeypatch):
    monkeypatch.setattr(grid, "BATCH_CELLS", 30)
    monkeypatch.setattr(wide, "BATCH_CELLS", 30)
    return ["s,A,B", *(f'"r{n}",{n}.5,{-n}' for n in range(200))]


def test_batches_mix_plain_and_unusual_lines(read, many_batches):
    many_batches[100] = '"r,\n99",NA,"-1,099.0"\n'
    table = read("\n".join(many_batches))
    expected = np.array([[n + 0.5, -n] for n in range(200)])
    expected[99] = np.nan, -1099
    np.testing.assert_array_equal(table.means, expected)
    assert table.scenarios[98:101] == ("r98", "r,\n99", "r100")


@pytest.mark.parametrize("line", ["x,1,oops", "x,1,2,3", "x,1", "x,1e999,2", "r3,1,2", ",1,2"])
def test_a_late_fault_names_its_line(refusal, many_batches, line):
    many_batches[150] = line
    assert "line 151" in refusal("\n".join(many_batches)).lower()


def test_too_many_cells_are_refused_before_they_are_read(refusal):
    header = ",".join(f"a{n}" for n in range(2001))
    assert "limit" in refusal(header + "\n" + "not even a row\n" * 50_001, header_line=1)


def test_names_in_a_later_column_and_remarks(read):
    table = read("A,B,Notes,name\n1,2,,x\n3,4,redo,y\n")
    assert (table.scenarios, table.means.tolist()) == (("x", "y"), [[1, 2], [3, 4]])


@pytest.mark.parametrize("text", ["drug,kill\nA,1\nB,2\n", "run,dose,yield\n1,5,0.1\n2,5,0.3\n"])
def test_a_long_file_that_passes_for_wide_gets_a_warning(read, caplog, text):
    read(text)
    assert "If the file is long, give" in caplog.text


def test_every_summary_at_the_end_is_left_out(read):
    table = read("s,A,B,C,Total,SD,Max\nx,1,2,3,6,1,3\ny,5,4,3,12,1,5\nAverage,3,3,3,9,1,4\n")
    assert (table.scenarios, table.arms) == (("x", "y"), ("A", "B", "C"))
    assert read("s,A,B,max,total\nx,1,2,9,3\ny,3,4,1,7\n").arms == ("A", "B", "max")


def test_a_lone_column_of_rewards_is_a_long_file(read):
    with pytest.raises(InputError, match="`value='yield'`"):
        read("ligand,yield\nA,10\nB,20\nC,50\n")
    assert read("ligand,yield\nA,10\nB,20\n", scenario="ligand").arms == ("yield",)


def test_a_few_large_whole_rewards_are_not_taken_for_ids(read):
    with pytest.raises(InputError, match="`row_names=False`"):
        read("XPhos,SPhos,dppf\n95,12.5,30.1\n88,40.2,3.5\n71,20.2,8.8\n")


def test_an_arm_is_kept_unless_it_is_the_summary_that_it_is_called(read):
    assert read("task,cls,last,max\nx,91.0,85.0,91.4\ny,80.1,85.0,85.4\n").arms[-1] == "max"
    assert read("site,ND,MN,SD\nx,1001,1003,1002\ny,1011,1015,1013\n").arms[-1] == "SD"


def test_rounded_footers_go_and_groups_stay_with_their_rows(read):
    table = read("task,a,b\nx,1,2\ny,3,5\nz,2,2\nMean,2,3\nSD,1,1.73\nn,3,3\n")
    assert table.scenarios == ("x", "y", "z")
    table = read("task,g,a,b\nx,u,1,2\ny,v,3,4\nMean,m,2,3\nMax,w,9,9\n", group="g")
    assert table.groups == ("u", "v", "w")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_an_accent_far_down_decides_the_encoding(read, monkeypatch, encoding):
    monkeypatch.setattr("argbest.files.text._SAMPLE_BYTES", 100)
    for padding in range(100):  # Some chunk ends inside a letter.
        lines = "".join(f"row {n},1\n" for n in range(30))
        text = f"s,A\n{lines}{'x' * padding}€é€,2\n{lines.replace('row', 'é€')}\x1a"
        assert read(text.encode(encoding)).scenarios[30].endswith("€é€")


def test_ordered_numbers_among_the_cells_are_still_names(tmp_path):
    (tmp_path / "t.csv").write_text("substrate,25,37,60,105\nx,5,40,95,70\ny,30,90,20,10\n")
    assert ab.read_table(tmp_path / "t.csv").shape == (2, 4)
    (tmp_path / "u.csv").write_text("[[site]],a,b\nx,5,40\ny,30,90\n")
    assert ab.read_table(tmp_path / "u.csv").shape == (2, 2)


def test_ignored_columns_are_no_arms(read, refusal):
    text = "year,a,temp,b,who\n2021,1,80,2,me\n2022,3,,4,you\n"
    table = read(text, scenario="year", ignore="temp,who")
    assert (table.arms, table.means.tolist()) == (("a", "b"), [[1, 2], [3, 4]])
    assert "is for a wide file" in refusal(text, arm="year", value="a", ignore="temp")
