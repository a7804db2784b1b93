"""The options that give totals, which `tell` and `analyze` share."""

from typing import Annotated, Any

from typer import Option


def totals_options(
    successes: Annotated[
        str | None, Option(metavar="S", help="Totals: how many trials succeeded, or that column.")
    ] = None,
    trials: Annotated[
        str | None,
        Option("--trials", "--count", metavar="N", help="Totals: how many trials, or that column."),
    ] = None,
    mean: Annotated[
        str | None, Option(metavar="M", help="Totals: the trials' average, or that column.")
    ] = None,
    sd: Annotated[
        str | None, Option("--sd", metavar="SD", help="Totals: the trials' sd, or that column.")
    ] = None,
    period: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Totals: the period that they are for. In a file, the column of periods.",
        ),
    ] = None,
    cumulative: Annotated[
        bool | None,
        Option(
            "--cumulative/--no-cumulative",
            help="Totals: each holds all trials so far, or only its own period's. A study "
            "remembers it.",
            show_default=False,
        ),
    ] = None,
    totals: Annotated[
        bool,
        Option("--totals", help="The file holds totals, in columns named like these options."),
    ] = False,
) -> dict[str, Any] | None:
    """Return those that were given, or None if totals are not meant."""
    given: dict[str, Any] = {"successes": successes, "trials": trials, "mean": mean, "sd": sd}
    given |= {"period": period, "cumulative": cumulative}
    given = {name: value for name, value in given.items() if value is not None}
    return given if given or totals else None
