"""`argbest analyze`."""

import dataclasses
import sys
from typing import Annotated, Any

from typer import Option

import argbest as ab
from argbest.cli import gate
from argbest.cli.groups import flag, flags, using
from argbest.cli.listing import split_names
from argbest.cli.output import Output, output_options
from argbest.cli.problem import Stated, source_problem, with_outcomes
from argbest.cli.source import totals_options
from argbest.cli.study import BestFor, spelled
from argbest.schema import AMENDMENT, ANALYSIS, DIALECT, USERS

_LOG = flags(USERS | {"split": AMENDMENT["split"]})


@using(stated=source_problem, totals=totals_options, log=_LOG, output=output_options)
def analyze(
    stated: Stated,
    totals: dict[str, Any] | None,
    log: dict[str, Any],
    output: Output,
    final: Annotated[bool, flag("final", ANALYSIS["final"])] = False,
    start: Annotated[
        str | None, Option(metavar="STUDY", help="Also start a study to settle what is open.")
    ] = None,
    blocks: Annotated[
        list[str] | None,
        Option("--blocks", metavar="NAMES", help="With --start and --block: the blocks to come."),
    ] = None,
    markdown: gate.Markdown = None,
    best_for: BestFor = None,
) -> None:
    """Say which option your results favour, and whether more are needed."""
    from argbest.studies.analysis.final import NOT_STARTED
    from argbest.studies.sheets.labels import Labels
    from argbest.studies.totals.reading import read_totals

    layout, options = stated.layout, stated.options | log
    if totals is None or (totals.keys() <= {"period", "covariate"} and "value" in layout):
        options |= totals or {}
        results = stated.space()
    else:
        dialect = {keyword: value for keyword, value in layout.items() if keyword in DIALECT}
        outcomes = with_outcomes({}, options).get("outcomes", ())
        results = read_totals(
            stated.source, {"arm": layout.get("arm"), **totals}, outcomes, **dialect
        )
    more = split_names(blocks, "--blocks") if blocks else ()
    status = ab.analyze(results, final=final, start=start, more_blocks=more, **options)
    if totals and (metric := totals.get("mean") or totals.get("successes")):
        status = dataclasses.replace(status, _labels=Labels(metric))
    output.show(status.best_for(best_for) if best_for else status)
    if start is not None and NOT_STARTED not in status.warnings and not output.as_json:
        step = ["status", start] if status.state == "certified" else ["ask", start, "--count", "N"]
        sheet = ["--file", "trials.csv"] * (step[0] == "ask")
        print(f"\nStarted the study. Next: {spelled(*step, *sheet)}", file=sys.stderr)
    gate.conclude(status, status._problem, None, markdown)
