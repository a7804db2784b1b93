"""The public face: names, signatures, flags and JSON keys, as a flat list of facts.

`python tests/public.py` adds today's facts to the pinned list. Nothing is ever taken off it.
"""

import dataclasses
import importlib
import inspect
import json
import re
import tempfile
from pathlib import Path

import typer.main
from commands import run_json

from argbest.cli import app
from argbest.learners import registry

PINNED = Path(__file__).parent / "data" / "public.json"
KEPT = set(json.loads(PINNED.read_text()))  # These stay public if the manual stops naming them.
MODULES = [
    "argbest",
    "argbest.gallery",
    "argbest.learners.dec",
    "argbest.measures",
    "argbest.oracles",
    "argbest.reports.plots",
    "argbest.sat",
    "argbest.testing",
]
PAGES = (Path(__file__).parents[1] / "docs").glob("*/*.md")
MANUAL = "".join(page.read_text("utf-8") for page in PAGES if page.parent.name != "proofs")
NAMED_BY_USERS = {"arm_pulls", "certificate"}
DOSES = Path(__file__).parents[1] / "examples" / "doses.csv"
TREE = ["gallery:tree,depth=2", "--eps", "0.1", "--noise", "gaussian:0.5"]


def python_facts():
    for name in MODULES:
        module = importlib.import_module(name)
        for member in module.__all__:
            item, path = getattr(module, member), f"{name}.{member}"
            yield path
            if inspect.isclass(item):
                yield from _class_facts(path, item)
            elif inspect.isfunction(item):
                yield from _parameters(path, item)
    for name, recipe in registry.recipes().items():
        yield f"learner {name}"
        options = list(inspect.signature(recipe.prepare).parameters)[1:]
        yield from (f"learner {name},{option}" for option in options)


def flag_facts():
    for name, command in typer.main.get_command(app).commands.items():
        yield f"command {name}"
        for parameter in command.params:
            flags = (*parameter.opts, *parameter.secondary_opts)
            yield from (f"command {name} {flag}" for flag in flags if flag.startswith("-"))


def json_facts():
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder) / "study.db"
        for arguments in [
            ["plan", *TREE, "--batch", 2, "--runs", 8],
            ["simulate", *TREE, "--runs", 8, "--horizon", 20],
            ["sweep", *TREE, "--runs", 8],
            ["measure", "gamma", *TREE],
            ["backtest", DOSES, *TREE[1:], "--assume", "table", "--no-baselines", "--runs", 8],
            ["reproduce", "hw-example-3"],
            ["start", study, "--arms", "a,b", "--eps", 1, "--noise", "none"],
            ["ask", study, "--count", 2],
            ["tell", study, 1, 0.5],
            ["status", study],
            ["export", study],
        ]:
            yield from _keys(f"json {arguments[0]} ", run_json(*arguments))


def is_named(member):
    """Say whether the manual names this member of a class, which makes it public."""
    return member[0] != "_" and bool(re.search(rf"[.`]{member}[(`]", MANUAL))


def _class_facts(path, cls):
    fields = [f.name for f in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    yield from (f"{path}.{name}" for name in fields if name[0] != "_")
    made_by_users = not hasattr(cls, "to_dict") and not issubclass(cls, BaseException)
    for name, member in inspect.getmembers(cls):
        function = getattr(member, "fget", None) or getattr(member, "func", member)
        ours = str(getattr(function, "__module__", "")).startswith("argbest")
        if ours and name == "__init__" and made_by_users and cls.__name__ != "Study":
            yield from _parameters(path, member)
        elif (ours or isinstance(member, str)) and (is_named(name) or f"{path}.{name}" in KEPT):
            yield f"{path}.{name}"
            if inspect.isroutine(member) and callable(member):
                yield from _parameters(f"{path}.{name}", member)


def _parameters(path, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(parameters):
        yield f"{path}({parameter.name})"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{path}({parameter.name} at {place})"
        if parameter.default is not parameter.empty:
            yield f"{path}({parameter.name}={parameter.default!r})"
    required = [p.name for p in parameters if p.default is p.empty]
    yield f"{path} needs {' '.join(required) or 'nothing'}"


def _keys(prefix, value):
    if isinstance(value, list):
        for item in value:
            yield from _keys(prefix, item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            if key not in NAMED_BY_USERS:
                yield from _keys(f"{prefix}{key}.", item)


def facts():
    return {*python_facts(), *flag_facts(), *json_facts()}


if __name__ == "__main__":
    PINNED.write_text(json.dumps(sorted(KEPT | facts()), indent=0) + "\n")
