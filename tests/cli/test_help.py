"""`--help`, its examples, and the reference pages that are generated from the code."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from commands import run
from typer.main import get_command

from argbest.cli import app
from argbest.cli.help import USAGE

ROOT = Path(__file__).parents[2]
USAGES = {name: usage for usages in USAGE.values() for name, usage in usages.items()}
COMMANDS = get_command(app).commands
COMPILING = ("plan", "backtest", "simulate", "sweep", "hunt", "reproduce")


def test_every_command_is_listed_with_the_whole_of_its_summary():
    listing = " ".join(run("--help").out.split())
    assert USAGES.keys() == COMMANDS.keys()
    for name, command in COMMANDS.items():
        assert f" {name} {command.help.splitlines()[0]} " in listing


@pytest.mark.parametrize("name", USAGES)
def test_help_has_examples_and_then_each_flag_once_with_a_sentence(name):
    text = run(name, "--help").out
    assert text.index(f"Examples:\n  argbest {name} ") < text.index("Common flags:")
    assert not re.search(r"<[a-z ]+>|\bTEXT\b|\bINTEGER\b", text)
    for param in COMMANDS[name].params:
        assert param.help.endswith("."), param.name
        if param.param_type_name == "option":
            flag = re.escape(param.opts[0])
            assert len(re.findall(rf"^  (-\w, )?{flag}(?![\w-])", text, re.MULTILINE)) == 1


def test_the_examples_parse_and_the_quick_ones_run_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("results.csv").write_text("variety,yield\na,1\na,2\nb,3\nb,5\n")
    Path("filled.csv").write_text("id,reward\n" + "".join(f"{i},{i % 5}\n" for i in range(1, 9)))
    for name, usage in USAGES.items():
        for words in map(shlex.split, usage.examples):
            COMMANDS[name].make_context(name, words[1:])
            if name not in (*COMPILING, "serve") and "--html" not in words:
                assert (ran := run(*words)).status == 0, ran.err


@pytest.mark.parametrize("name", ["commands.md", "combinations.md"])
def test_the_generated_reference_is_up_to_date(name):
    page = runpy.run_path(str(ROOT / ".ci" / "reference.py"))["PAGES"][name]()
    stored = (ROOT / "docs" / "reference" / name).read_text("utf-8")
    assert stored == page, "Run: python .ci/reference.py"
