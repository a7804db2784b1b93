"""The SOURCE argument, and the options that say how its file is laid out."""

import logging
import os
import re
import sys
from typing import Any

import argbest as ab
from argbest import shell
from argbest.cli.factors import extras, space_of
from argbest.cli.groups import flags, using
from argbest.cli.listing import split_names
from argbest.cli.words import as_flag, for_commands
from argbest.errors import InputError, listed
from argbest.results import counted, printable
from argbest.schema import DIALECT, LAYOUT, SOURCE, TOTALS

_DIMACS = re.compile(r"\.(cnf|dimacs)(\.(gz|bz2|xz))?$", re.IGNORECASE)
_NUMBERS = re.compile(r"[-+.\deE ]+(,[-+.\deE ]+)+")

dialect_options = flags(DIALECT)
layout_options = flags(LAYOUT | SOURCE | DIALECT)


@using(given=flags(TOTALS))
def totals_options(given: dict[str, Any]) -> dict[str, Any] | None:
    """Return the parts of a total that were given, or None if totals are not meant."""
    is_meant = given.pop("totals", False) or given
    return given if is_meant else None


def load_source(source: str, layout: dict[str, Any]) -> Any:
    """Return the class that a SOURCE names."""
    if source.startswith("gallery:"):
        _refuse_layout(layout, source)
        return ab.gallery.load(source)
    if _DIMACS.search(source):
        from argbest.papers.gallery.sat import sat

        for name in layout:
            raise InputError(f"{as_flag(name)} describes a table, not a DIMACS formula.")
        return sat(file=source)
    from argbest.files.preview import NeedsOptions

    try:
        return _with_extras(ab.read_table(source, **_own_layout(layout)), layout)
    except NeedsOptions as error:
        if not error.options or source not in sys.argv[1:]:
            raise
        advised = shell.split(for_commands(error.options))
        if sys.argv[1] == "analyze":  # It compares the options within what plan takes for cases.
            advised = ["--block" if word == "--scenario" else word for word in advised]
        after = sys.argv.index(source, 1) + 1
        words = ["argbest", *sys.argv[1:after], *advised, *sys.argv[after:]]
        words = ["URL" if "://" in word else word for word in words]  # It may hold a password.
        raise InputError(f"{error.cause} You probably need:\n  {shell.quoted(*words)}") from None


def load_source_or_arms(
    source: str | None, arms: list[str] | None, blocks: list[str] | None, layout: dict[str, Any]
) -> Any:
    """Return the class of a SOURCE, or the arms of `--arms A,B`, paired by any `--blocks`."""
    from argbest.core.arms import distinct_names

    if "factor" in layout:
        if source is not None or arms is not None:
            raise InputError("--factor replaces a SOURCE and --arms. For a file, use --factors.")
        paired = blocks and distinct_names(split_names(blocks, "--blocks"), "block")
        return _with_extras(space_of(layout).having(blocks=paired), layout)
    if source is None and "known" in layout:
        return _beside_known(arms, blocks, layout)
    if arms is not None and source is None:
        described = {name: option for name, option in layout.items() if name != "cost"}
        return _with_extras(load_arms(arms, blocks, described), layout)
    if source is None or arms is not None:
        raise InputError(
            "Give either a SOURCE, such as a CSV file, or the options' names, as in: "
            "--arms low,high --noise bernoulli --eps 0.1"
        )
    if blocks is not None:
        raise InputError("--blocks goes with --arms. For a file, name their column with --block.")
    return load_source(source, layout)


def load_arms(arms: list[str], blocks: list[str] | None, layout: dict[str, Any]) -> "ab.Arms":

    _refuse_layout(layout, "--arms")
    paired = None if blocks is None else split_names(blocks, "--blocks")
    found = ab.Arms(split_names(arms, "--arms"), blocks=paired)
    if len(found.arms) == 1:
        lone = f"There is one option, {found.arms[0]!r}. Commas split names, as in --arms A,B."
        if re.search(r"[\s;|]", found.arms[0]) and '"' not in arms[0]:
            raise InputError(f"{lone} If one option is meant, put its name in double quotes.")
        logging.getLogger("argbest").warning("Warning: %s", printable(lone))
    said = f"Read {counted(len(found.arms), 'option')}: {listed(map(repr, found.arms))}."
    logging.getLogger("argbest").info("%s", printable(said))
    return found


def _beside_known(arms: list[str] | None, blocks: list[str] | None, layout: dict[str, Any]) -> Any:
    """The arms are those of the known scores and any `--arms`; the blocks, theirs or `--blocks`."""
    from argbest.core.scores import with_known
    from argbest.files.reader import read_scores

    scores = read_scores(layout["known"], _own_layout(layout))
    paired = split_names(blocks, "--blocks") if blocks else None
    found = with_known(scores, split_names(arms or [], "--arms"), paired)
    return _with_extras(found, {name: option for name, option in layout.items() if name != "known"})


def _own_layout(layout: dict[str, Any]) -> dict[str, Any]:
    """Leave out the options that name other files, or list numbers."""
    cost = layout.get("cost", "")
    others = ("known", "cost") if os.path.isfile(cost) or _NUMBERS.fullmatch(cost) else ("known",)
    if "factor" in layout:
        raise InputError("--factor replaces a SOURCE. For a file's columns, use --factors.")
    return {name: option for name, option in layout.items() if name not in others} | extras(layout)


def _with_extras(found: Any, layout: dict[str, Any]) -> Any:
    """Give a source the known scores and the costs that are not in its own file."""
    if "known" in layout:
        from argbest.files.reader import read_scores

        own = {name: option for name, option in layout.items() if name not in ("known", "cost")}
        found.known = read_scores(layout["known"], own)
    if (cost := layout.get("cost")) is None:
        return found
    if os.path.isfile(cost):
        from argbest.files.reader import read_costs

        found.cost = read_costs(cost, layout)
    elif _NUMBERS.fullmatch(cost):
        found.cost = cost.split(",")
    elif found.cost is None:
        raise InputError(
            f"--cost {cost} is neither a file, nor a number for each option, as in 1,8."
        )
    return found


def _refuse_layout(layout: dict[str, Any], source: str) -> None:
    for name in (name for name in layout if name not in ("outcomes", "objective", "pairwise")):
        raise InputError(f"{as_flag(name)} describes a file, and {source} is none.")
