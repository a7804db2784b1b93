import bz2
import gzip
import itertools
import lzma
import re

import pytest
from commands import refusal, run_json
from hypothesis import given, settings
from hypothesis import strategies as st

from argbest.errors import InputError
from argbest.papers.gallery.dimacs import parse_dimacs
from argbest.sat import Formula, read_dimacs

TEXT = "c an example\np cnf 3 2\n1 -2 3 0\n-1 2 3 0\n"
FORMULA = Formula([[1, -2, 3], [-1, 2, 3]])
literals = st.integers(-5, 5).filter(bool)
cnfs = st.lists(st.lists(literals, max_size=6), max_size=8)
quick = settings(max_examples=80, deadline=None, derandomize=True)


@pytest.mark.parametrize(
    "data",
    [
        b"c SATLIB\nc\np cnf 3  2 \n 1 -2 3 0\n-1 2 3 0\n%\n0\n\n",
        b"p cnf 3 2\n1 -2\nc in between\n3\n0 -1\t+2 3 0",
        b"c caf\xe9 \x85 1 0\n" + TEXT.encode() + b"\x1a",
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r").encode("utf-16"),
        gzip.compress(TEXT.encode(), mtime=0),
        bz2.compress(TEXT.encode()),
        lzma.compress(TEXT.encode()),
    ],
    ids=["satlib", "free form", "latin-1", "windows", "utf-16", "gzip", "bzip2", "xz"],
)
def test_files_as_published(tmp_path, data):
    (path := tmp_path / "f.cnf").write_bytes(data)
    assert read_dimacs(path) == FORMULA


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "no formula"),
        ("c\n1 2 0\n", 2, "Expected the header"),
        ("p cnf 3\n", 1, "Expected the header"),
        ("p cnf -3 1\n", 1, "Expected the header"),
        ("p cnf 3 1\np cnf 3 1\n", 2, "second header"),
        ("p cnf 3 1\n\n1 x 0\n", 3, "'x' is no literal"),
        ("p cnf 3 1\n1.5 0\n", 2, "no literal"),
        ("p cnf 3 1\n" + "9" * 5000, 2, "no literal"),
        ("p cnf 3 1\n1 -4 0\n", 2, "past the header's 3 variables"),
        ("p cnf 3 1\n1 0\n2 0\n", 3, "one more"),
        ("p cnf 3 2\n1 0\n\n", 2, "1 of the header's 2"),
        ("p cnf 3 2\n1 0\n2 3\n", 3, "no closing 0"),
        ("p cnf 999999999999 1\n", 1, "limits"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_malformed_text_names_its_line(text, line, cause):
    with pytest.raises(InputError, match=f"line {line}: .*{re.escape(cause)}"):
        parse_dimacs(text)


@quick
@given(cnfs, st.sampled_from([" ", "\n", "\t ", "\r\nc 1 0\r\n"]))
def test_any_cnf_is_read_and_keeps_its_least_solution(clauses, space):
    words = [str(literal) for clause in clauses for literal in (*clause, 0)]
    formula = parse_dimacs(f"p cnf 5 {len(clauses)}\n{space.join(words)}")
    solutions = (
        number
        for number, values in enumerate(itertools.product([False, True], repeat=5))
        if all(any(values[abs(v) - 1] == (v > 0) for v in clause) for clause in clauses)
    )
    least = formula.least_assignment()
    assert next(solutions, None) == (least and least >> (formula.variables - 5))
    assert least is None or formula.satisfied_by(least)
    assert {len(clause) for clause in formula.clauses} <= {3}
    assert Formula.decode(formula.code, formula.variables) == formula


@quick
@given(st.integers(0, len(TEXT)), st.integers(0, 4), st.text("0123-pc% \n.\0é", max_size=4))
def test_damaged_text_is_read_or_refused_by_line(start, cut, patch):
    try:
        outcome = repr(parse_dimacs(TEXT[:start] + patch + TEXT[start + cut :]))
    except InputError as error:
        outcome = str(error)
    assert re.match(r"Formula\(|The formula, line \d+: ", outcome)


def test_unreadable_files_are_refused(tmp_path):
    (broken := tmp_path / "f.cnf.gz").write_bytes(gzip.compress(TEXT.encode())[:-9])
    for path in (broken, tmp_path, tmp_path / "absent.cnf"):
        with pytest.raises(InputError, match=re.escape(str(path))):
            read_dimacs(path)


def test_a_cnf_file_is_a_source(tmp_path):
    options = ("--eps", 0.1, "--noise", "none", "--runs", 5)
    for text, pulls in ((TEXT, 2), ("p cnf 1 2\n1 0\n-1 0\n", 1)):
        (path := tmp_path / "f.cnf").write_text(text)
        for source in (path, f"gallery:sat,file={path}"):
            (result,) = run_json("simulate", source, *options)["results"]
            assert (result["mean_pulls"], result["good_rate"]) == (pulls, 1)
        assert run_json("plan", path, *options)["pulls"]["expected"] == pulls
    assert "describes a table" in refusal("plan", path, "--arm", "x", *options)
    path.write_text("p cnf 1 1\n2 0\n")
    assert "line 2" in refusal("plan", path, *options)
