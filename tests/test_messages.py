"""Each reader gets advice that they can follow, and users' own text is never respelled."""

import ast
import functools
import html
import pickle
import re
from pathlib import Path

import pytest
from typer.main import get_command

import argbest as ab
from argbest.cli import app, main
from argbest.cli.words import COMMANDS, for_commands
from argbest.messages import Reference, parts
from argbest.web.refusals import Refusal
from argbest.web.templating import render
from argbest.web.words import PLACES, for_pages

SPELLS_FLAGS = re.compile(r"cli/|messages|schema|web/|studies/running/")
"""The front ends, and the code of `run`, which only a command reaches."""
ON_PAGES = re.compile(
    r"core/(?!implicit)|files/|experiment/|assumptions/|inference/|engine/verdict|"
    r"studies/(?!analysis|log)|learners/(factors|history/caveats|questions/contest)|"
    r"workflows/(calibration|cross_validation|plan_runs|replicate_check)"
)
"""The code whose messages a page may show."""


NOT_ADVICE = {"`find`", "`form`", "`history`"}
"""Names that only a caller in Python meets."""


def refusal(action, *arguments, **options):
    with pytest.raises(ab.InputError) as raised:
        action(*arguments, **options)
    return raised.value


def test_python_the_command_line_and_a_page_each_get_their_own_advice(capsys):
    error = refusal(ab.Problem, ["a", "b"], eps=1, noise="none", assume="history")
    assert str(error).endswith("or use `assume='nothing'`.")
    assert error.worded(str.upper).endswith("or use ASSUME nothing.")
    assert for_pages(str(error)).endswith("or use “Assume nothing”.")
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
        ("`arm='a`b'`", "--arm 'a`b'"),
        ("`Study.create`", "`argbest start`"),
        ("`study.amend(budget=...)`", "`argbest amend STUDY --budget ...`"),
        ("`study.amend(over='blocks') or find(resume=...)`", "`argbest amend STUDY --over blocks`"),
    ],
)
def test_advice_survives_being_joined_to_other_text(python, command):
    assert for_commands(f"Line 3: the arms' data need {python}.").endswith(f" need {command}.")


@pytest.mark.parametrize(
    "name", ["`cost=`", "use `Study.create`", "it's `top=3`", "O`Brien", "arm"]
)
def test_users_names_are_never_respelled(name):
    message = f"{name!r} and {name} need `noise=`."
    assert for_commands(message, [name]) == f"{name!r} and {name} need --noise."
    assert for_pages(message, [name]).startswith(f"{name!r} and {name} need “")
    assert ab.InputError(f"{name!r} needs `noise=`.").option == "noise"


def test_the_fields_of_an_error_stay_as_they_are_for_every_reader():
    problem = ab.Problem(["pull", "{x} `top=3`"], eps=1, noise="none")
    error = pickle.loads(pickle.dumps(refusal(problem.replace, control="z")))
    choices = " 'z'. Choose from: pull, {x} `top=3`."
    assert for_commands(error.message) == error.worded(str.upper) == f"There is no arm{choices}"
    assert str(Refusal.of(error)) == f"There is no option{choices}"


@pytest.mark.parametrize(
    ("name", "guess"), [("1e-4", "0.0001"), ("1e-2", None), ("100", "100mg"), ("1e-0S", "1e-05")]
)
def test_a_number_is_never_taken_for_a_misspelling_of_another(name, guess):
    problem = ab.Problem(["1e-05", "0.0001", "100mg"], eps=1, noise="none")
    error = refusal(problem.replace, control=name)
    assert re.findall(r"Did you mean '(.*?)'", str(error)) == ([guess] if guess else [])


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


def references(where=""):
    texts = [text for file, text in messages() if re.match(where, file)]
    return {part for text in texts for part in parts(text) if isinstance(part, Reference)}


def test_the_command_line_has_words_for_all_advice_and_its_flags_and_commands_exist():
    commands = get_command(app).commands
    params = [param for each in commands.values() for param in each.params]
    flags = {flag for param in params for flag in (*param.opts, *param.secondary_opts)}
    said = {f"`{each.code}`": for_commands(f"`{each.code}`") for each in references()}
    assert len(said) > 80
    assert {python for python, words in said.items() if words == python} == NOT_ADVICE
    assert set(re.findall(r"--[a-z-]+", " ".join(said.values()))) <= flags
    assert set(re.findall(r"argbest (\w+)", " ".join(said.values()))) <= commands.keys()


def test_only_what_a_command_alone_can_reach_spells_a_flag_or_a_command():
    spelled = re.compile(rf"(?<![\w-])--[a-z]|\bargbest ({'|'.join(get_command(app).commands)})\b")
    found = [f"{file}: {text}" for file, text in messages() if spelled.search(text)]
    assert not found, "\n".join(found)


def test_a_page_has_words_for_all_advice_that_it_may_show():
    said = [for_pages(f"`{each.code}`") for each in references(ON_PAGES)]
    assert len(said) > 50
    assert not [words for words in said if "`" in words or "--" in words]


def test_advice_on_a_set_up_names_controls_that_its_page_has():
    form = "".join(render("new.html", collected=each).body.decode() for each in (False, True))
    for script in ("setup.js", "setup/sheet.js"):  # They make the buttons and the columns' roles.
        form += (Path(ab.__file__).parent / "web/static" / script).read_text("utf-8")
    in_set_up = r"core/(problem|filters|assumed|questions)|files/|studies/analysis"
    said = " ".join(for_pages(f"`{each.code}`") for each in references(in_set_up))
    named = set(re.findall("“(.+?)”", said)) - {"Fix"}  # That one is for a later round.
    assert len(named) > 30
    assert not [name for name in named if name not in html.unescape(form)]


def test_no_front_end_keeps_words_for_advice_that_no_message_gives():
    used = {key for each in references() for key in (each.code, each.call)}
    assert not {*COMMANDS, *PLACES} - used


def test_what_a_page_may_show_says_option_trial_and_result():
    code = r"`[^`]*`|[(\[{].*?[)\]}]|the columns \w+|This Series.*"
    texts = [text for file, text in messages() if ON_PAGES.match(file) and text.endswith(".")]
    theory = re.compile(r"(?i)\b(arm|pull|reward)s?\b")
    assert not [text for text in texts if theory.search(re.sub(code, "", text))]


@pytest.mark.parametrize(
    ("message", "page"),
    [
        ("No 'a. `b=`'; `study.sheet()` lists them.", "No 'a. `b=`'; the tab Trials lists them."),
        ("Use `study.amend(assume='nothing')`.", "Use “Assume nothing” under Changes."),
        ("Use `study.amend(add_arm=...)`.", "Use “Add an option” under Changes."),
        ("Use `top_share=0.05`.", "Use “One of the best few” 0.05."),
        ("A stored verdict: use --assume nothing.", "A stored verdict: use --assume nothing."),
    ],
)
def test_a_page_names_its_own_fields_and_tabs(message, page):
    assert for_pages(message) == page


def test_a_measures_text_and_page_give_the_commands_advice(tmp_path, capsys):
    page = tmp_path / "gamma.html"
    with pytest.raises(SystemExit):
        main(["measure", "gamma", "gallery:needle,k=20", "--eps", "0.1", "--html", str(page)])
    assert "8 more (see --json)" in capsys.readouterr().out
    assert "8 more (see --json)" in page.read_text("utf-8")
