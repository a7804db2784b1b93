"""Each reader gets advice that they can follow, and users' own text is never respelled."""

import ast
import functools
import pickle
import re
from pathlib import Path

import pytest
from typer.main import get_command

import argbest as ab
from argbest.cli import app, main
from argbest.messages import ADVICE, as_flag, first_option, for_commands
from argbest.web.words import Wording

SPELLS_FLAGS = re.compile(r"cli/|messages|schema|web/(server|words)|studies/running/")
"""The commands, the code of `run` and `serve`, and the code that does the respelling."""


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


@functools.cache
def messages():
    """Return the library's texts by file, with 1 in place of each value. Docstrings are not."""
    root, found = Path(ab.__file__).parent, []
    for path in root.rglob("*.py"):
        if SPELLS_FLAGS.match(file := path.relative_to(root).as_posix()):
            continue
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in (node for node in nodes if node not in skipped):
            if isinstance(node, ast.JoinedStr):
                skipped.update(node.values)
                parts = (p.value if isinstance(p, ast.Constant) else "1" for p in node.values)
                found.append((file, "".join(parts)))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                found.append((file, node.value))
    return found


def advised_keywords():
    return [key for _, text in messages() for key in re.findall(r"`([a-z][a-z_]*)=", text)]


def test_every_flag_and_command_that_is_advised_exists():
    commands = get_command(app).commands
    params = [param for each in commands.values() for param in each.params]
    flags = {flag for param in params for flag in (*param.opts, *param.secondary_opts)}
    advice = " ".join(each.command for each in ADVICE.values())
    assert {*map(as_flag, advised_keywords()), *re.findall(r"--[a-z-]+", advice)} <= flags
    assert set(re.findall(r"argbest (\w+)", advice)) <= commands.keys()


def test_only_what_a_command_alone_can_reach_spells_a_flag_or_a_command():
    spelled = re.compile(rf"(?<![\w-])--[a-z]|\bargbest ({'|'.join(get_command(app).commands)})\b")
    found = [f"{file}: {text}" for file, text in messages() if spelled.search(text)]
    assert not found, "\n".join(found)


def test_no_page_shows_the_advice_of_python_or_the_shell():
    foreign = re.compile(r"`|(?<![\w-])--[a-z]|[Ii]n Python|command line|[\ue000-\ue001]")
    shown = [Wording()(f"A cause. {text}") for _, text in messages()]
    assert len([text for text in shown if "“" in text]) > 100
    assert not [text for text in shown if foreign.search(text)]


def test_every_plain_phrase_that_a_page_rewords_is_in_some_message():
    every = "\n".join(text for _, text in messages())
    assert not [phrase for phrase in ADVICE if "`" not in phrase and phrase not in every]


@pytest.mark.parametrize(
    ("message", "page"),
    [
        ("It is full. Wait; or use `force=True`, at a cost. Sorry.", "It is full. Wait. Sorry."),
        ("No arm 'a. `b`'; `study.sheet()` lists them.", "No option 'a. `b`'."),
        (
            "It failed. Use `argbest amend STUDY --assume nothing`.",
            "It failed. Use “Assume nothing” under Changes.",
        ),
        ("Raise --eps. See `argbest status`.", "Raise “How close is good enough”."),
    ],
)
def test_a_page_leaves_out_what_it_cannot_do_also_in_verdicts_stored_with_flags(message, page):
    assert Wording()(message) == page


def test_a_measures_text_and_page_give_the_commands_advice(tmp_path, capsys):
    page = tmp_path / "gamma.html"
    with pytest.raises(SystemExit):
        main(["measure", "gamma", "gallery:needle,k=20", "--eps", "0.1", "--html", str(page)])
    assert "8 more (see --json)" in capsys.readouterr().out
    assert "8 more (see --json)" in page.read_text("utf-8")
