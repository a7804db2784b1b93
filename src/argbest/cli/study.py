"""The arguments and options that the commands on studies share."""

import shlex
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from argbest.cli.problem import make_problem
from argbest.cli.source import load_arms, load_source
from argbest.errors import InputError

if TYPE_CHECKING:
    from argbest.problem import Problem

Where = Annotated[str, Argument(metavar="STUDY", help="A SQLite file, or a postgresql:// URL.")]
OptionalSource = Annotated[
    str | None, Argument(metavar="[SOURCE]", help="A file, or gallery:NAME,key=value,...")
]
ArmList = Annotated[
    str | None, Option("--arms", metavar="A,B,...", help="The arms' names, in place of a SOURCE.")
]
BlockList = Annotated[
    str | None,
    Option("--blocks", metavar="NAMES", help="Pair the --arms on these blocks: q1,q2 or 1..100."),
]
Budget = Annotated[
    int | None,
    Option(metavar="N", help="The most trials to ask for in all."),
]
Worst = Annotated[
    str | None,
    Option(metavar="NUMBER", help="What a failed trial scores [default: the worse bound]."),
]
Force = Annotated[bool, Option("--force", help="Go ahead even if that gives up the guarantee.")]
Learner = Annotated[str | None, Option(help="A learner other than the recommended one.")]
FreshSeed = Annotated[int | None, Option(help="Seed of all random draws [default: a fresh one].")]


def spelled(command: str, where: str, *words: str) -> str:
    """Write a command to suggest. A URL may hold a password, so it is not repeated."""
    from argbest.results import printable

    study = "STUDY" if "://" in where else where
    return printable(shlex.join(["argbest", command, study, *words]))


def study_problem(
    source: str | None,
    arms: str | None,
    blocks: str | None,
    layout: dict[str, Any],
    options: dict[str, Any],
) -> "Problem":
    """Build the problem on a SOURCE, or on the names after --arms."""
    if arms is not None and source is None:
        return make_problem(load_arms(arms, blocks, layout), options)
    if source is None or arms is not None:
        raise InputError(
            "To start a study, give after its name either a SOURCE or --arms A,B,C, as in: "
            "argbest start doses.db --arms low,high --noise bernoulli --eps 0.1"
        )
    if blocks is not None:
        raise InputError("--blocks goes with --arms. For a file, name their column with --block.")
    return make_problem(load_source(source, layout), options)
