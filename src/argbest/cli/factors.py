"""A space of factors, as the command line spells it."""

import logging
import math
import re
from typing import Any

import argbest as ab
from argbest.cli.listing import split_names
from argbest.errors import InputError, unknown
from argbest.results import printable

_RANGE = re.compile(r"[-+.\deE ]+:[-+.\deE ]+(:[^,]*)?|\d+ *\.\. *\d+ *: *(?i:log)")
_OWN = ("factor", "describe", "exclude", "only_if", "cost", "outcomes", "objective", "pairwise")


def space_of(layout: dict[str, Any]) -> "ab.Factors":
    """Return the space that the --factor options give."""
    from argbest.files.spaces import descriptors

    for name in (name for name in layout if name not in _OWN):
        raise InputError(f"--{name.replace('_', '-')} describes a file, and --factor needs none.")
    spelled = named(layout["factor"], "--factor", "base=KOAc,CsOAc or temp=60:120")
    factors = {name: _factor(name, text) for name, text in spelled.items()}
    given = extras(layout)
    space = ab.Factors(factors, **given | {"describe": descriptors(given.get("describe"))})
    logging.getLogger("argbest").info("%s", printable(f"There are {space.summary()}."))
    return space


def _factor(name: str, text: str) -> Any:
    from argbest.core.factor import Factor
    from argbest.core.levels import refuse_mistyped_range

    if _RANGE.fullmatch(text):
        return text
    levels = split_names([text], f"--factor {name}")
    if '"' not in text:
        fix = f"To keep it as text, put it in double quotes: --factor '{name}=\"{levels[-1]}\"'"
        refuse_mistyped_range(name, levels, fix)
    return Factor.typed(name, levels)


def described(levels: list[str], files: list[str]) -> list[Any]:
    """Return the levels of --add-level, each with its line of its factor's --describe file."""
    from argbest.core.factor import Factor
    from argbest.files.spaces import descriptors

    new = [pair for level in levels for pair in named([level], "--add-level", "base=NaOH").items()]
    lines = descriptors(extras({"describe": files})["describe"])
    for name in lines.keys() - dict(new):
        raise InputError(f"--describe {name}=FILE goes with --add-level {name}=LEVEL.")
    found: list[Any] = []
    for name, level in new:
        if name not in lines:
            found.append((name, level))
        elif (at := Factor.of(name, [*lines[name]]).find(level)) is None:
            raise unknown(f"described {name} level", level, lines[name])
        else:
            line = [*lines[name].values()][at]  # The log is JSON, which has no NaN.
            found.append((name, level, {k: None if math.isnan(v) else v for k, v in line.items()}))
    return found


def extras(layout: dict[str, Any]) -> dict[str, Any]:
    """Return --describe, --exclude and --only-if as `read_table` takes them."""
    found: dict[str, Any] = {"only_if": layout["only_if"]} if "only_if" in layout else {}
    if "describe" in layout:
        found["describe"] = named(layout["describe"], "--describe", "ligand=ligands.csv")
    if "exclude" in layout:
        rules = (re.split(r",(?=[^,=]+=)", rule) for rule in layout["exclude"])
        found["exclude"] = [
            named(rule, "--exclude", "solvent=water,temp=100:150") for rule in rules
        ]
    return found


def named(given: list[str], flag: str, example: str) -> dict[str, str]:
    """Read options of the form NAME=VALUE."""
    found = {}
    for text in given:
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise InputError(f"Write {flag} as in {example}, not {text!r}.")
        if name in found:
            raise InputError(f"{flag} gives {name} twice. Give it once.")
        found[name] = value
    return found
