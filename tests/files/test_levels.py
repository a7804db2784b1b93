"""Levels and ranges as people type them."""

import pytest
from commands import refusal, run

import argbest as ab
from argbest.cli.factors import space_of

MISTYPED = [
    "60-120",
    "60 - 120",
    "60\N{EN DASH}120",
    "60 to 120 °C",
    "60°C-120°C",
    "60:120C",
    "from 60 to 120",
    "1e-4-1e-1",
    "-20-40",
    "0.1..0.5",
    "0.1..10:log",
    "1..100:5",
    "1-100 log",
    "60~120",
    "[60,120]",
    "range(1,9)",
    "loguniform(1e-4,1)",
    "1:100,log",
]


def typed(text):
    return space_of({"factor": [f"x={text}"]}).factors[0]


@pytest.mark.parametrize("text", MISTYPED)
def test_a_mistyped_range_is_refused_unless_it_is_quoted(text):
    for read in typed, lambda text: ab.Factors({"x": [text]}):
        with pytest.raises(ab.InputError, match="LO:HI"):
            read(text)
    assert (
        typed(f'"{text}"').levels == ab.Factors({"x": [f'"{text}"']}).factors[0].levels == (text,)
    )


def test_another_librarys_range_is_refused():
    with pytest.raises(ab.InputError, match="LO:HI:log"):
        ab.Factors({"C": (1, 100, "log-uniform")})
    for text in "1,100,log", "0,5:1,5":
        with pytest.raises(ab.InputError, match="LO:HI"):
            typed(text)


@pytest.mark.parametrize(
    "levels",
    [
        ["2-MeTHF"],
        ["1,4-dioxane"],
        ["gpt-4"],
        ["7732-18-5"],
        ["2024-01-15"],
        ["18-24", "25-34"],
        ["1:1", "2:1"],
        ["(64,64)", "(128,32)"],
        ["linear", "log"],
        [1, 2, "auto"],
    ],
)
def test_levels_may_hold_digits_and_dashes(levels):
    assert ab.Factors({"x": levels}).factors[0].levels == tuple(levels)


def test_a_range_may_have_a_step_or_whole_numbers_on_a_log_scale():
    assert typed("60:120:20").levels == (60, 80, 100, 120)
    assert typed("0.1:0.45:0.1").levels == (0.1, 0.2, 0.3, 0.4)
    assert str(typed("1..1000:log")) == "x (1 to 1000 in steps of 1, logarithmic)"
    for text in "0..10:log", "1:2:0", "1:2:5", "0:1:1e-12":
        with pytest.raises(ab.InputError):
            typed(text)


def test_numbers_that_differ_only_by_rounding_are_one_level():
    space = ab.read_table({"a": [0.1 + 0.2, 0.3, 0.1], "b": ["x", "y", "x"]}, factors="a,b")
    assert [str(arm) for arm in space.arms] == ["0.3 / x", "0.3 / y", "0.1 / x"]
    assert ab.Factors({"a": [0.1 + 0.2, 0.1, 0.3]}).factors[0].levels == (0.1, 0.3)
    assert len(ab.Factors({"seed": [10**15, 10**15 + 1]}).arms) == 2


def test_the_factors_that_were_read_are_shown(tmp_path):
    factors = "--factor", "base=KOAc,NaOH", "--factor", "t=60:120:5", "--factor", "r=1:9:log"
    said = run("start", tmp_path / "s.db", *factors, "--noise", "none", "--eps", 1).err
    assert "base (2 text levels: KOAc, NaOH), t (60 to 120 in steps of 5)" in said
    assert "r (1 to 9, logarithmic)" in said


def test_no_column_of_descriptors_is_dropped_unsaid(tmp_path):
    file, stated = tmp_path / "d.csv", ("--noise", "none", "--eps", 1)
    start = "start", tmp_path / "s.db", "--factor", "l=a,b,c", "--describe", f"l={file}", *stated
    file.write_text("l,cone,charge\na,210,(0.12)\nb,204,(0.15)\nc,145,0.08\n")
    assert "'(0.12)' at line 2" in refusal(*start)
    file.write_text("l,cone,maker\na,210,x\nb,204,y\nc,145,z\n")
    assert "d.csv: 'maker'" in run(*start).err
