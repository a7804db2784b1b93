"""The options that state a problem, the same on every command."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

import argbest as ab
from argbest.cli.groups import flag, flags, using
from argbest.cli.help import SPACE
from argbest.cli.source import layout_options, load_source_or_arms
from argbest.errors import InputError
from argbest.schema import AMENDMENT, PROBLEM, QUESTION

Budget = Annotated[str | None, flag("budget", AMENDMENT["budget"])]
_SOURCE = (
    "A file (CSV, xlsx, JSON, Parquet, ARFF, .npy or .cnf), - for standard input, or a built-in "
    "class such as gallery:tree,depth=3."
)
Source = Annotated[str, Argument(metavar="SOURCE", help=_SOURCE)]
problem_options = flags(PROBLEM | QUESTION)


@dataclass
class Stated:
    """A problem as it was typed. No file has been read yet."""

    options: dict[str, Any]
    layout: dict[str, Any]
    source: Annotated[str | None, Argument(metavar="[SOURCE]", help=_SOURCE)] = None
    arms: Annotated[
        list[str] | None,
        Option(
            "--arms",
            metavar="A,B,...",
            rich_help_panel=SPACE,
            help="The options to compare, in place of a SOURCE: names, or a range such as 1..8.",
        ),
    ] = None
    blocks: Annotated[
        list[str] | None,
        Option(
            "--blocks",
            metavar="NAMES",
            rich_help_panel=SPACE,
            help="Pair the trials: each option meets the same blocks, such as q1,q2 or 1..100.",
        ),
    ] = None

    def space(self) -> Any:
        """Read the file, gallery class, factors or arms."""
        layout = with_outcomes(self.layout, self.options)
        return load_source_or_arms(self.source, self.arms, self.blocks, layout)

    def problem(self, space: Any = None, **defaults: Any) -> "ab.Problem":
        """Build it, with the command's defaults for options not given."""
        space, given = self.space() if space is None else space, defaults | self.options
        if not given.keys() & {"eps", "objective"}:
            raise InputError("Give --eps: how far from the best is good enough.")
        return ab.Problem(space, **given)


any_problem = using(options=problem_options, layout=layout_options)(Stated)


@using(options=problem_options, layout=layout_options)
def source_problem(source: Source, options: dict[str, Any], layout: dict[str, Any]) -> Stated:
    """Return a problem that must be on a file or a gallery class."""
    return Stated(options, layout, source)


def with_outcomes(layout: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Return the layout with the objectives and the limits' columns, for a file to be read."""
    from argbest.core.limit import column_in

    names = [column_in(limit) for limit in options.get("limit", ())]
    names = [name for name in dict.fromkeys(names) if name != "cost" or "cost" not in layout]
    own = {"outcomes": names, "objective": options.get("objective")}
    own["pairwise"] = options.get("pairwise")
    return layout | {key: value for key, value in own.items() if value}
