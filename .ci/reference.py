"""Write the reference pages that come from the code: the commands, and what combines with what."""

import itertools
import logging
import re
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from typer.main import get_command

import argbest as ab
from argbest.cli import app
from argbest.cli.help import COMMON, OUTPUT, OWN, USAGE, sections, usage_of
from argbest.cli.words import for_commands
from argbest.core.questions.choice import PARTS, SUPPORTED
from argbest.workflows.choose import prepare

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "reference"
GENERATED = "This page is generated from the code by `python .ci/reference.py`. Do not edit it."


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def escaped(text):
    """Keep prose from being read as Markdown, and set flags and quoted examples as code."""
    pieces = re.split(r"((?<!\w)'[^' ]+'|(?<!\w)--[a-z-]+|\{\w+\})", " ".join(text.split()))
    pieces[::2] = [re.sub(r"[\\*_<|\[\]]", r"\\\g<0>", piece) for piece in pieces[::2]]
    pieces[1::2] = [f"`{piece}`" for piece in pieces[1::2]]
    return "".join(pieces)


def link(title, heading):
    anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    return f"[{title}](#{anchor})"


def flag_table(records):
    return table(["flag", "meaning"], [(f"`{flag}`", escaped(text)) for flag, text in records])


def commands_page():
    """Explain a flag under its command, or at the end if several commands have the same one."""
    every = get_command(app).commands
    commands = {name: every[name] for name in itertools.chain(*USAGE.values())}
    contexts = {name: each.context_class(each, info_name=name) for name, each in commands.items()}
    flags = {
        name: {
            param.get_help_record(contexts[name]): param
            for params in sections(command, contexts[name]).values()
            for param in params
            if param.name != "help"
        }
        for name, command in commands.items()
    }
    uses = Counter(record for own in flags.values() for record in own)
    shared = {}
    for record, param in (each for own in flags.values() for each in own.items()):
        if uses[record] > 1 and param.param_type_name == "option":
            shared.setdefault(param.rich_help_panel or OWN, {})[record] = None
    shared = {name: shared[name] for name in sorted(shared, key=lambda name: name in (OWN, OUTPUT))}
    parts = ["# Commands", f"{GENERATED} `argbest COMMAND --help` shows the same text."]
    for heading, names in USAGE.items():
        summaries = [(link(f"`{n}`", n), commands[n].get_short_help_str(200)) for n in names]
        parts.append(table([heading, ""], summaries))
    for name, command in commands.items():
        parts += command_section(command, contexts[name], flags[name], shared)
    parts.append("## Flags that several commands share")
    for heading, records in shared.items():
        parts += [f"### {heading}", flag_table(records)]
    return "\n\n".join(parts) + "\n"


def command_section(command, context, flags, shared):
    usage = " ".join(["argbest", command.name, *command.collect_usage_pieces(context)])
    examples = usage_of(command.name).examples
    parts = [f"## {command.name}", f"`{usage}`"]
    for text in command.help.split("\n\n"):
        parts.append(f"```text{text[1:]}\n```" if text.startswith("\b") else escaped(text))
    parts.append("\n".join(["```sh", *(f"argbest {each}" for each in examples), "```"]))
    common = (param.opts[0] for param in sections(command, context)[COMMON])
    parts.append(f"Most used: {', '.join(f'`{flag}`' for flag in common)}.")
    if own := [record for record in flags if not any(record in each for each in shared.values())]:
        parts.append(flag_table(own))
    others = []
    for heading, records in shared.items():
        if taken := [f"`{flags[record].opts[0]}`" for record in records if record in flags]:
            others.append(f"- {link(heading, heading)}: {', '.join(taken)}")
    return parts + ["It also takes these shared flags.", "\n".join(others)] * bool(others)


ARMS, BLOCKS = ["1", "2", "3"], 60
QUESTIONS = {
    "the best option": {},
    "`--top`": {"top": 2},
    "`--top-share`": {"top_share": 0.5},
    "`--control`": {"control": "1"},
    "`--above`": {"above": 0.5},
    "`--limit` on another outcome": {"limit": "waste<=0.9"},
    "two of `--objective`": {"objective": ["reward:max:0.2", "waste:min:0.2"], "eps": None},
    "`--eps 20%`": {"eps": "20%"},
    "`--median`": {"median": True},
    "`--blocks`": {"blocks": range(BLOCKS)},
    "`--over blocks`": {"blocks": range(BLOCKS), "over": "blocks", "noise": "bounded:0:1"},
    "`--pairwise`": {"pairwise": True, "noise": None},
    "`--pairwise --top`": {"pairwise": True, "noise": None, "top": 2},
    "`--pairwise --control`": {"pairwise": True, "noise": None, "control": "1"},
}
NOISES = {
    "none": "none",
    "bernoulli": "bernoulli",
    "bounded:LO:HI": "bounded:0:1",
    "gaussian:SD": "gaussian:0.1",
    "gaussian": "gaussian",
    "gaussian-equal": "gaussian-equal",
    "variance:V": "variance:0.01",
    "unknown": "unknown",
}
ASSUMPTIONS = ("nothing", "table", "linear", "lipschitz:1", "unimodal", "factors", "history")
BY_QUESTION = "By question, with `--noise gaussian:SD` unless the question needs another noise:"
USUAL = {"eps": 0.2, "delta": 0.1, "noise": "gaussian:0.1"}


def problem_of(assume, options):
    source = ab.Arms(ARMS, features=[[1], [2], [3]])
    if assume in ("table", "history"):
        rows = np.random.default_rng(0).uniform(0, 0.3, (40, 3)) + np.array([0, 0.3, 0.6])
        source = ab.Table(rows, arms=ARMS)
    if assume == "factors":
        source = ab.Factors({name: range(7) for name in "xyz"})
        options = options | ({"control": source.arms[0]} if "control" in options else {})
    return ab.Problem(source, assume=assume, **USUAL | options)


class Calibrating(Exception):
    pass


def searched(assume, options):
    """Calibrating takes seconds, so a case that gets that far is taken to succeed."""
    try:
        with mock.patch("argbest.workflows.calibration.population_behind", side_effect=Calibrating):
            prepared = prepare(problem_of(assume, options))
    except Calibrating:
        return "calibrated"
    unused = assume != "nothing" and not prepared.uses_assumption
    return prepared.guarantee + " †" * unused


def in_a_study(options):
    problem = problem_of("nothing", options)
    with tempfile.TemporaryDirectory() as folder, ab.Study.create(f"{folder}/s", problem) as study:
        return study.status(forecast=False).guarantee


def analysed(options, final):
    """Analyse clear results that fit the noise, with a line for each trial."""
    options, rng = USUAL | options, np.random.default_rng(0)
    lines = pd.DataFrame({"arm": ARMS * BLOCKS, "block": np.repeat(range(BLOCKS), 3).astype(str)})
    means = np.tile([0.25, 0.45, 0.7], BLOCKS)
    lines["reward"] = means + rng.normal(0, 0.05, len(lines)) * (options["noise"] != "none")
    lines["waste"] = rng.normal(0.5, 0.05, len(lines))
    layout = {"arm": "arm"} | ({"block": "block"} if options.pop("blocks", None) else {})
    if options["noise"] == "bernoulli":
        lines["reward"] = (rng.random(len(lines)) < means).astype(int)
    if options.get("pairwise"):
        lines["other"] = np.roll(lines["arm"], 1)
        lines["reward"] = rng.integers(2, size=len(lines))
        layout = {"arm": "arm,other", "pairwise": True}
    if options.keys() & {"limit", "objective"}:
        layout["outcomes"] = "waste"
    results = ab.read_table(lines, value="reward", **layout)
    stated = {name: value for name, value in options.items() if value is not None}
    return ab.analyze(results, final=final, **stated).guarantee


def tried(action, *arguments):
    try:
        return action(*arguments)
    except ab.InputError:
        return "-"


def combinations_page():
    """Try each combination on a small problem. Only the parts of a question have a table."""
    noises = {f"`{name}`": {"noise": noise} for name, noise in NOISES.items()}
    assumptions = [f"`{name.replace(':1', ':L')}`" for name in ASSUMPTIONS]

    def by_assumption(title, cases):
        cells = {n: [tried(searched, a, own) for a in ASSUMPTIONS] for n, own in cases.items()}
        return table([title, *assumptions], [[name, *line] for name, line in cells.items()])

    def by_command(title, cases):
        rows = [
            [name, tried(in_a_study, own), tried(analysed, own, False), tried(analysed, own, True)]
            for name, own in cases.items()
        ]
        return table([title, "a study", "`analyze`", "`analyze --final`"], rows)

    words = {part: escaped(for_commands(part)) for part in PARTS}
    named = {"best": "the best option", "question": "a `Question` of your own"}
    additions = [
        (
            named.get(asked) or f"`--{asked.replace('_', '-')}`",
            "; or ".join(" and ".join(map(words.get, own)) for own in sets),
        )
        for asked, sets in SUPPORTED.items()
        if any(sets)
    ]
    parts = [
        "# What combines with what",
        f"{GENERATED} It tries each combination on a small problem.",
        "A cell gives [the guarantee](../guides/guarantees.md) that a verdict gets with the "
        "recommended method, if the results bear out what was assumed. A dash means that argbest "
        "refuses the combination, with a message that says why. Your own problem may get less, as "
        "when `factors` is given a smaller delta than it was calibrated for. `plan` and `start` "
        "state its guarantee before any trial.",
        "## What can be added to a question",
        "You ask one question at a time. Where two additions are joined by “and”, you may give "
        "either or both. A question that is not listed takes none of them.",
        table(["question", "may also have"], additions),
        "## In a search, by assumption",
        "These hold for `find`, for studies and for `run`. The columns are the values of "
        "`--assume`. A dagger (†) means that the method makes no use of the assumption, so it "
        "saves no trials, and the guarantee does not depend on it.",
        BY_QUESTION,
        by_assumption("question", QUESTIONS),
        "By noise, when you ask for the best option:",
        by_assumption("`--noise`", noises),
        "## With nothing assumed, by command",
        "A study gets the same guarantee from the command line, the browser, the JSON API and "
        "Python.",
        BY_QUESTION,
        by_command("question", QUESTIONS),
        "By noise, when you ask for the best option:",
        by_command("`--noise`", noises),
    ]
    return "\n\n".join(parts) + "\n"


PAGES = {"commands.md": commands_page, "combinations.md": combinations_page}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for name, page in PAGES.items():
        (FOLDER / name).write_text(page(), encoding="utf-8")
