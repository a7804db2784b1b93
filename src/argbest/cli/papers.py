"""argbest hunt and reproduce"""

import json
import sys
from typing import Annotated, Any

from typer import Argument, Exit, Option

import argbest as ab
from argbest.cli.groups import flags, using
from argbest.cli.output import AsJson, Output, output_options, report_check, resumable
from argbest.cli.words import for_commands
from argbest.results import paragraph
from argbest.schema import WORKERS, unlabelled

HUNT = {
    "rows": unlabelled("count", "The most scenarios in a table [default: 4]."),
    "arms": unlabelled("count", "The most arms [default: 3]."),
    "values": unlabelled("list", "What a cell may be [default: 0,1/2,1]."),
    "where": unlabelled(
        "text", "Count only tables that meet this second inequality.", "INEQUALITY"
    ),
    "eps": unlabelled("number", "For terms that give no eps [default: 0]."),
    "delta": unlabelled("number", "For terms that give no delta [default: 0.05]."),
    "noise": unlabelled("text", "The noise of queries and success [default: none].", "NOISE"),
    "tables": unlabelled("count", "The most tables to try, before shrinking [default: 5000]."),
    "extreme": unlabelled("switch", "Go on after a counterexample, for the largest ratio."),
    "out": unlabelled("text", "Record outcomes here, and go on from them.", "FILE"),
    "time_limit": unlabelled("real", "The time for each measure [default: 5].", "SECONDS"),
} | WORKERS


@using(own=flags(HUNT))
def hunt(
    inequality: Annotated[str, Argument(metavar="INEQUALITY", help="The conjecture, in quotes.")],
    own: dict[str, Any],
    check: Annotated[
        bool, Option("--check", help="Confirm the certificates without a solver.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Search small tables for a counterexample to a conjectured inequality.

    \b
    measures   gamma, queries, success(K), dec(RADIUS), eluder, gap, regret(T),
               expected_pulls; with options, as in queries(delta=0.1, sd=1/4)
    numbers    rows, arms, eps, delta
    functions  + - * / ^ ln log2 exp sqrt ceil floor min max

    Without a counterexample, it gives the table that comes closest.
    """
    with resumable("hunt", own.get("out")):
        result = ab.hunt(inequality, **own)
    Output(as_json).show(result)
    if check:
        has_any = any(measure.checkable for measure in result.measures.values())
        report_check("the bounds named for it, for each measure" * has_any, result.check)


@using(output=output_options)
def reproduce(
    output: Output,
    claims: Annotated[
        list[str] | None,
        Argument(metavar="[CLAIM]...", help="Such as hw-theorem-3, or hw or bpds [default: all]."),
    ] = None,
    only_list: Annotated[bool, Option("--list", help="State the claims, and run none.")] = False,
    seed: Annotated[int, Option(help="The seed of all random draws.", metavar="N")] = 0,
) -> None:
    """Test the two papers' claims, and exit with 1 if one fails."""
    from argbest.papers.claims.record import Claim
    from argbest.papers.claims.reproduce import ruled, statements

    def show(claim: Claim) -> None:
        if output.as_json:
            print(f"{claim.name}: {claim.status}", file=sys.stderr)
        else:
            print(for_commands(ruled(claim)), flush=True)

    if only_list:
        output.refuse_page("--list")
        found = statements(*claims or ())
        entries = [{"name": name, "statement": text} for name, text in found.items()]
        words = "\n\n".join(f"{name}\n{paragraph(text)}" for name, text in found.items())
        print(json.dumps({"claims": entries}, indent=2) if output.as_json else words)
        return
    result = ab.reproduce(*claims or (), seed=seed, on_claim=show)
    output.show(result)
    if result.failed:
        raise Exit(1)
