"""`argbest analyze`."""

from typing import Annotated, Any

from typer import Option

from argbest.cli.groups import using
from argbest.cli.listing import split_names
from argbest.cli.output import Output, output_options
from argbest.cli.problem import problem_options, with_outcomes
from argbest.cli.source import Source, dialect_options, layout_options, load_source
from argbest.cli.totals import totals_options


@using(layout=layout_options, options=problem_options, totals=totals_options, output=output_options)
def analyze(
    source: Source,
    layout: dict[str, Any],
    options: dict[str, Any],
    totals: dict[str, Any] | None,
    output: Output,
    start: Annotated[
        str | None, Option(metavar="STUDY", help="Also start a study that holds these results.")
    ] = None,
    blocks: Annotated[
        list[str] | None,
        Option("--blocks", metavar="NAMES", help="With --start and --block: the blocks to come."),
    ] = None,
) -> None:
    """Say what results that you already have show, and how many more trials would settle it."""
    import inspect

    import argbest
    from argbest.studies.totals.reading import read_totals

    if totals is None or (totals.keys() == {"period"} and "value" in layout):
        options |= totals or {}
        results = load_source(source, with_outcomes(layout, options))
    else:
        dialect = {
            k: v for k, v in layout.items() if k in inspect.signature(dialect_options).parameters
        }
        results = read_totals(source, {"arm": layout.get("arm"), **totals}, **dialect)
    more = split_names(blocks, "--blocks") if blocks else ()
    output.show(argbest.analyze(results, start=start, more_blocks=more, **options))
