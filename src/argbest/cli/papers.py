"""argbest hunt and reproduce"""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from argbest.cli.groups import using
from argbest.cli.output import Output, output_options
from argbest.cli.problem import Seed
from argbest.cli.simulate import Cluster, Threads


def hunt(
    inequality: Annotated[str, Argument(metavar="INEQUALITY", help="The conjecture, in quotes.")],
    rows: Annotated[int, Option(help="The most scenarios in a table.")] = 4,
    arms: Annotated[int, Option(help="The most arms.")] = 3,
    values: Annotated[str, Option(metavar="A,B,...", help="What a cell may be.")] = "0,1/2,1",
    where: Annotated[
        str | None, Option(metavar="INEQUALITY", help="Count only tables that meet this.")
    ] = None,
    eps: Annotated[str, Option(metavar="NUMBER", help="Unless a term gives its own.")] = "0",
    delta: Annotated[str, Option(metavar="NUMBER", help="Unless a term gives its own.")] = "0.05",
    noise: Annotated[str, Option(help="The noise of queries and success.")] = "none",
    tables: Annotated[int, Option(help="The most tables to try, before shrinking.")] = 5000,
    extreme: Annotated[
        bool, Option("--extreme", help="Go on after a counterexample, for the largest ratio.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Record outcomes here, and go on from them.")
    ] = None,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="For one measure on one table.")
    ] = 5.0,
    check: Annotated[
        bool, Option("--check", help="Confirm the certificates without a solver.")
    ] = False,
    threads: Threads = None,
    cluster: Cluster = None,
    seed: Seed = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON, and nothing else.")] = False,
) -> None:
    """Search small tables for a counterexample to an inequality between measures.

    \b
    measures   gamma, queries, success(K), dec(RADIUS), eluder, gap, regret(T),
               expected_pulls; with options, as in queries(delta=0.1, sd=1/4)
    numbers    rows, arms, eps, delta
    functions  + - * / ^ ln log2 exp sqrt ceil floor min max

    Without a counterexample, it gives the table that comes closest. Try:

    \b
    argbest hunt "queries >= log2(1/gamma)" --delta 0 --check
    """
    from argbest.papers.hunting.hunt import hunt

    try:
        result = hunt(
            inequality,
            rows=rows,
            arms=arms,
            values=values.split(","),
            where=where,
            eps=eps,
            delta=delta,
            noise=noise,
            tables=tables,
            extreme=extreme,
            out=out,
            time_limit=time_limit,
            seed=seed,
            threads=threads,
            cluster=cluster,
        )
    except KeyboardInterrupt:
        kept = "The same command goes on from here." if out else "With --out, a hunt can resume."
        print(f"Interrupted. {kept}", file=sys.stderr)
        raise
    Output(as_json).show(result)
    if check and not any(measure.checkable for measure in result.measures.values()):
        print("\nNot checked: this result carries no certificate.", file=sys.stderr)
    elif check and result.check():
        print("\nChecked: each certificate confirms the bounds named for it.", file=sys.stderr)
    elif check:
        print("\nA certificate does NOT hold. Please report this as a bug.", file=sys.stderr)
        raise Exit(1)


@using(output=output_options)
def reproduce(
    output: Output,
    claims: Annotated[
        list[str] | None,
        Argument(metavar="[CLAIM]...", help="Such as hw-theorem-3, or hw or bpds [default: all]."),
    ] = None,
    only_list: Annotated[bool, Option("--list", help="State the claims, and run none.")] = False,
    seed: Seed = 0,
) -> None:
    """Put the papers' claims to the test. Exits 1 if one fails."""
    from argbest.papers.claims.reproduce import reproduce, statements
    from argbest.results import paragraph

    if only_list:
        output.refuse_page("--list")
        found = statements(*claims or ())
        entries = [{"name": name, "statement": text} for name, text in found.items()]
        words = "\n\n".join(f"{name}\n{paragraph(text)}" for name, text in found.items())
        print(json.dumps({"claims": entries}, indent=2) if output.as_json else words)
        return
    result = reproduce(*claims or (), seed=seed)
    output.show(result)
    if result.failed:
        raise Exit(1)
