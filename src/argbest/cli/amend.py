"""argbest amend"""

from typing import Annotated, Any

from typer import Option

import argbest as ab
from argbest.cli.factors import described
from argbest.cli.groups import flags, using
from argbest.cli.output import Output, output_options
from argbest.cli.study import Where
from argbest.cli.words import as_flag
from argbest.errors import InputError, listed
from argbest.schema import AMENDMENT


@using(changes=flags(AMENDMENT), output=output_options)
def amend(
    where: Where,
    changes: dict[str, Any],
    output: Output,
    describe: Annotated[
        list[str] | None,
        Option(metavar="FACTOR=FILE", help="The descriptors of a new level, on a line of a file."),
    ] = None,
) -> None:
    """Change a study's set-up, and keep its results."""
    if not changes.keys() - (details := {"cost", "outcome"}):
        choices = listed(as_flag(keyword) for keyword in AMENDMENT if keyword not in details)
        raise InputError(f"Say what to change: {choices}.")
    with ab.Study.open(where) as study:
        if describe:
            changes["add_level"] = described(changes.get("add_level", []), describe)
        study.amend(**changes)
        output.show(study.status())
