"""The options that state a problem, the same on every command."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from argbest.cli.groups import flag, flags
from argbest.cli.source import load_source
from argbest.errors import InputError
from argbest.schema import AMENDMENT, PROBLEM, QUESTION

if TYPE_CHECKING:
    from argbest.core.problem import Problem

Seed = Annotated[int, Option(help="Seed of all random draws.")]
Budget = Annotated[str | None, flag("budget", AMENDMENT["budget"])]
Law = Annotated[
    str | None,
    Option(help="The rewards' distribution to simulate, such as student, replay or gaussian,sd=2."),
]
problem_options = flags(PROBLEM | QUESTION)


def make_problem(source: Any, options: dict[str, Any], **defaults: Any) -> "Problem":
    """Build the problem on a class, with the command's defaults for options not given."""
    from argbest.core.problem import Problem

    given = defaults | options
    if "eps" not in given:
        raise InputError("Give --eps: how far from the best an arm may be and still be good.")
    return Problem(source, **given)


def load_problem(
    source: str, layout: dict[str, Any], options: dict[str, Any], **defaults: Any
) -> "Problem":
    """Build the problem on a file or gallery class."""
    return make_problem(load_source(source, with_outcomes(layout, options)), options, **defaults)


def with_outcomes(layout: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Return the layout with the columns that limits are on, for a file to be read with."""
    from argbest.core.limit import column_in

    names = [column_in(limit) for limit in options.get("limit", ())]
    names = [name for name in dict.fromkeys(names) if name != "cost" or "cost" not in layout]
    return layout | {"outcomes": names} if names else layout
