"""Options are suggested only where the columns leave no doubt, and then they work."""

import shlex

import commands
import pytest

from argbest.cli.source import load_arms
from argbest.cli.words import for_commands
from argbest.errors import InputError

SEARCH = """\
mean_fit_time,params,split0_test_score,mean_test_score,std_test_score,rank_test_score
0.6,depth 3,0.94,0.93,0.01,1
0.2,depth 6,0.91,0.90,0.02,2
"""
BOARD = ",win_rate,standard_error,mode\nx,71.5,1.4,quick\ny,64.2,1.6,quick\nz,58.9,1.7,full\n"


def crossed(header):
    lines = (f"{a},{b},{n}.5" for n, (a, b) in enumerate(["px", "qx", "rx", "py", "qy", "ry"]))
    return "\n".join([header, *lines])


@pytest.mark.parametrize(
    ("text", "given", "options"),
    [
        (crossed("gen,env,yield"), {}, "--scenario env --arm gen --value yield"),
        (crossed("task,who,score"), {}, "--scenario task --arm who --value score"),
        (crossed("modelName,seed,loss"), {}, "--arm modelName --value loss"),
        (
            "model,score,rank\na,0.9,1\nb,0.8,2\n",
            {"arm": "model", "scenario": "rank"},
            "--value score",
        ),
        (BOARD, {"value": "win_rate"}, "--arm ''"),
        (
            "site,year,block,A,B\nn,1932,B1,1,2\nn,1932,B2,3,4\ns,1933,B1,5,6\n",
            {},
            "--scenario site,year,block",
        ),
    ],
)
def test_what_is_clear_is_suggested_and_works(refusal, write, text, given, options):
    assert for_commands(refusal(text, **given)).endswith(f"needs: {options}")
    flags = [word for key, column in given.items() for word in (f"--{key}", column)]
    ran = commands.run("measure", "gamma", write(text), "--eps", 1, *flags, *shlex.split(options))
    assert "probably" not in ran.err
    assert ran.status == 0 or "empty or NaN" in ran.err


@pytest.mark.parametrize(
    "text",
    [
        SEARCH,
        crossed("left,right,yield"),
        crossed("ligand,catalyst,yield"),
        crossed("ligand,base,yield"),
        crossed("model,task,rank"),
    ],
)
def test_in_doubt_the_columns_and_the_options_are_listed(refusal, text):
    message = refusal(text)
    assert "probably" not in message
    assert all(repr(title) in message for title in text.split("\n")[0].split(","))
    assert "`arm=` for what you choose among" in message


def test_lines_without_a_name_are_counted_and_can_be_left_out(read, refusal, caplog, monkeypatch):
    monkeypatch.setattr("argbest.files.grid.BATCH_CELLS", 6)
    text = "s,a,v\n" + "x,A,1\n,A,control\nx,B,3\n" * 10
    options = {"scenario": "s", "arm": "a", "value": "v"}
    message = refusal(text, **options)
    assert all(words in message for words in ("10 lines", "line 3,", "`skip_unnamed=True`"))
    assert read(text, **options, skip_unnamed=True).means.tolist() == [[1, 3]]
    assert "10 lines" in caplog.text
    assert read("s,A,B\nx,1,2\n,4,6\ny,3,4\n", skip_unnamed=True).scenarios == ("x", "y")
    assert "Fill in" in refusal("s,a,v\n,A,1\n", **options, skip_unnamed=True)


def test_every_column_may_be_named(read):
    assert len(read("temp,conc\n90,0.1\n105,0.1\n90,0.2\n", features="temp,conc").arms) == 3
    assert read("a,b\nx,1\ny,2\n", arm="a,b").arms == ("x / 1", "y / 2")
    assert read("drug, form\nA\nB\n", arm="drug, form").arms == ("A", "B")


def test_a_plate_readers_label_after_each_row_is_left_out(read, refusal):
    plate = "Export\n\nResults\n\t1\t2\nA\t210\t213\tLum\nB\t212\t215\t{}\n"
    assert read(plate.format("Lum")).means.tolist() == [[210, 213], [212, 215]]
    assert "4 cells" in refusal(plate.format("Abs"))
    assert "4 cells" in refusal("A,B,mode\nx,1,2,fast\ny,3,4,fast\n")  # The header lacks a name.


def test_a_first_line_like_the_rest_is_asked_about(read, refusal, caplog):
    below = "\nBirch,5563,5643,3705\nCedar,5120,5761,3499\n"
    assert "`header_line=0`" in refusal(f"Alder,6010,6228,3908{below}", transposed=True)
    assert read(f"Alder,3908,6010,6228{below}").shape == (2, 3)  # In order, as doses are.
    assert "`header_line=0`" in caplog.text
    for doses in ("4000,5000,6500", "2019,2020,2021", "17,4,9"):
        assert read(f"variety,{doses}{below}").shape == (2, 3)


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        (['A, "B, ""slow"""'], ["A", 'B, "slow"']),
        (["1..3"], ["1", "2", "3"]),
        (["off,-1..1,q9..q10"], ["off", "-1", "0", "1", "q9", "q10"]),
        (["a,b", "c,d"], ["a", "b", "c", "d"]),
        (["(64,64),[1,(2,3)]"], ["(64,64)", "[1,(2,3)]"]),
        (["THF,1\\,4-dioxane"], ["THF", "1,4-dioxane"]),
        (['"1..3",../a,5",b)'], ["1..3", "../a", '5"', "b)"]),
        (['"one arm"'], ["one arm"]),
    ],
)
def test_lists_of_names(typed, names):
    arms = load_arms(typed, typed, {})
    assert list(arms.arms) == list(arms.blocks) == names


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("fast slow medium", "one option"),
        ("a;b", "Commas split"),
        ("A,,B", "commas"),
        ("(a,b", "double quotes"),
        ('"a,b', "double quotes"),
        ("8..1", "upwards"),
        ("1..99999999999", "at most"),
        ("0.1..0.5", "whole numbers"),
        ("1,2,...,8", "Write out"),
        ("q,q", "repeat"),
    ],
)
def test_lists_that_are_refused(typed, words):
    with pytest.raises(InputError, match=words):
        load_arms([typed], None, {})


def test_a_repeated_option_adds_arms(tmp_path):
    words = ["--arms", "a,b", "--arms", "1..2", "--eps", 1, "--noise", "none"]
    assert "Read 4 options" in commands.run("start", tmp_path / "s.db", *words).err


@pytest.mark.parametrize("title", ["prompt_hash", "duration", "prompt"])
def test_a_column_whose_cells_do_not_repeat_is_not_offered_as_the_arm(refusal, title):
    text = f"doc,{title},score\n0,1.5s,1\n1,2.1s,0\n2,0.7s,1\n3,0.7s,1\n"
    assert "probably" not in refusal(text, block="doc", value="score")
