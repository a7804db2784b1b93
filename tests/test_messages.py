"""Each reader gets advice that they can follow, and users' own text is never respelled."""

import ast
import pickle
import re
from pathlib import Path

import pytest
from typer.main import get_command

import argbest as ab
from argbest.cli import app, main
from argbest.messages import ADVICE, as_flag, first_option, for_commands
from argbest.web.words import Wording


def refusal(action, *arguments, **options):
    with pytest.raises(ab.InputError) as raised:
        action(*arguments, **options)
    return raised.value


def test_python_the_command_line_and_a_page_each_get_their_own_advice(capsys):
    error = refusal(ab.Problem, ["a", "b"], eps=1, noise="none", assume="history")
    assert str(error).endswith("or use `assume='nothing'`.")
    assert error.worded(str.upper).endswith("or use ASSUME nothing.")
    assert Wording()(str(error)).endswith("or use “Assume nothing”.")
    with pytest.raises(SystemExit):
        main(["plan", "--arms", "a,b", "--eps", "1", "--noise", "none", "--assume", "history"])
    assert capsys.readouterr().err.endswith("or use --assume nothing.\n")


def test_a_warning_is_respelled_in_the_commands_text_and_json(tmp_path, capsys):
    (file := tmp_path / "doses.csv").write_text("case,1,2,3\nx,5,0,5\n")
    problem = ab.Problem(ab.read_table(file), eps=1, noise="none", assume="unimodal")
    assert any("`tolerance=2.51`" in text for text in ab.plan(problem, runs=10).warnings)
    options = ["--eps", "1", "--noise", "none", "--assume", "unimodal", "--runs", "10"]
    with pytest.raises(SystemExit):
        main(["plan", str(file), *options, "--json"])
    printed = capsys.readouterr()
    assert "--tolerance 2.51" in printed.out
    assert "--tolerance 2.51" in " ".join(printed.err.split())


@pytest.mark.parametrize(
    ("python", "command"),
    [
        ("`cell_noise=`", "--cell-noise"),
        ("`top_share=0.05`", "--top-share 0.05"),
        ("`minimize=True`", "--minimize"),
        ("`row_names=False`", "--no-row-names"),
        ("`noise='gaussian:SD'`", "--noise gaussian:SD"),
        ("`row='site 1'`", "--row 'site 1'"),
        ("`Study.create`", "`argbest start`"),
    ],
)
def test_advice_survives_being_joined_to_other_text(python, command):
    assert for_commands(f"Line 3: the arms' data need {python}.").endswith(f" need {command}.")


@pytest.mark.parametrize("name", ["`cost=`", "use `Study.create`", "it's `top=3`", "a --cost"])
def test_users_names_are_never_respelled(name):
    message = f"{name!r} and {name} need `noise=`."
    assert for_commands(message, [name]) == f"{name!r} and {name} need --noise."
    assert Wording([name])(message).startswith(f"{name!r} and {name} need “")
    assert first_option(f"{name!r} needs `noise=`.") == "noise"


def test_an_error_has_a_code_and_fields_that_survive_pickling(tmp_path):
    problem = ab.Problem(["red", "blue"], eps=1, noise="none")
    error = pickle.loads(pickle.dumps(refusal(problem.replace, control="rde")))
    assert (error.code, error.option) == ("unknown", "control")
    assert error.fields == {"kind": "arm", "name": "rde", "choices": ["red", "blue"]}
    assert refusal(problem.replace, eps=-1).code == "input"
    assert refusal(ab.Study.open, tmp_path / "s.db").code == "missing"
    ab.Study.create(tmp_path / "s.db", problem).close()
    assert refusal(ab.Study.create, tmp_path / "s.db", problem).code == "exists"


def advised_keywords():
    """Yield each keyword that the source's messages advise. Docstrings are no messages."""
    for path in Path(ab.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                yield from re.findall(r"`([a-z][a-z_]*)=", str(node.value))


def test_every_flag_and_command_that_is_advised_exists():
    commands = get_command(app).commands
    flags = {flag for each in commands.values() for param in each.params for flag in param.opts}
    advice = " ".join(each.command for each in ADVICE.values())
    assert {*map(as_flag, advised_keywords()), *re.findall(r"--[a-z-]+", advice)} <= flags
    assert set(re.findall(r"argbest (\w+)", advice)) <= commands.keys()
