"""argbest start, status and serve, and the options that all commands on studies share."""

import sys
from typing import Annotated, Any

from typer import Argument, Option

import argbest as ab
from argbest.cli import gate
from argbest.cli.groups import flag, using
from argbest.cli.output import Output, output_options
from argbest.cli.problem import Budget, Stated, any_problem
from argbest.errors import import_extra
from argbest.results import printable
from argbest.schema import AMENDMENT
from argbest.shell import quoted

Where = Annotated[str, Argument(metavar="STUDY", help="The study's file, or a postgresql:// URL.")]
Worst = Annotated[str | None, flag("worst", AMENDMENT["worst"])]
Split = Annotated[list[str] | None, flag("split", AMENDMENT["split"])]
Force = Annotated[bool, Option("--force", help="Go ahead even if that gives up the guarantee.")]
Learner = Annotated[
    str | None, Option(help="A method other than the recommended one.", metavar="NAME")
]
BestFor = Annotated[
    list[str] | None,
    Option(metavar="'NAME<=V'", help="Show only the best point of the front within this limit."),
]
FreshSeed = Annotated[
    int | None, Option(help="The seed of all random draws [default: a fresh one].", metavar="N")
]


def spelled(command: str, where: str, *words: str) -> str:
    """Write a command to suggest. A URL may hold a password, so it is not repeated."""
    study = "STUDY" if "://" in where else where
    return printable(quoted("argbest", command, study, *words))


@using(stated=any_problem, output=output_options)
def start(
    where: Where,
    stated: Stated,
    output: Output,
    budget: Budget = None,
    worst: Worst = None,
    learner: Learner = None,
    seed: FreshSeed = None,
    split: Split = None,
) -> None:
    """Start a study, which keeps an experiment's set-up and results in one file."""
    from argbest.studies.storage.location import locate
    from argbest.studies.storage.store import require_vacant

    require_vacant(locate(where))
    problem = stated.problem()
    settings: dict[str, Any] = {"learner": learner, "budget": budget, "worst": worst, "seed": seed}
    with ab.Study.create(where, problem, split=split or None, **settings) as study:
        output.show(status := study.status())
    if problem.over and problem.has_table and problem.known is None:
        advice = (
            "If they are scores already in hand, give the file with --known, in place of SOURCE."
        )
        print(f"\nOnly the names were taken from the file's scores. {advice}", file=sys.stderr)
    if status.state == "running" and not (output.as_json or split):
        count = ("--count", "8") * (problem.factors is not None and problem.batch == 1)
        print(f"\nNext: {spelled('ask', where, *count, '--file', 'trials.csv')}", file=sys.stderr)


@using(output=output_options)
def status(
    where: Where,
    output: Output,
    forecast: Annotated[
        bool, Option(help="Simulate how many trials are left, which can take some seconds.")
    ] = True,
    expect: gate.Expect = None,
    markdown: gate.Markdown = None,
    best_for: BestFor = None,
) -> None:
    """Say whether to stop or go on, how sure that is, and the estimates."""
    with ab.Study.open(where) as study:
        if expect is not None:
            gate.place_of(expect, study.problem)
        found = study.status(forecast=forecast and not best_for)
        record = None
        if output.html is not None:
            from argbest.reports.history import Record

            record = Record.of(study)
        output.show(found.best_for(best_for) if best_for else found, record=record)
        gate.conclude(found, study.problem, expect, markdown)


def serve(
    folder: Annotated[
        str, Argument(metavar="FOLDER", help="Where the studies are kept, or a PostgreSQL URL.")
    ],
    port: Annotated[
        int | None,
        Option(
            min=0,
            max=65535,
            help="The port, or 0 for any free one [default: 8765, if it is free].",
            metavar="N",
        ),
    ] = None,
    host: Annotated[
        str,
        Option(
            help="The interface to listen on. 0.0.0.0 lets other machines in.", metavar="ADDRESS"
        ),
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A name by which other machines reach this one."),
    ] = None,
) -> None:
    """Set up and run studies in a browser, or through a JSON API."""
    for module in ("fastapi", "uvicorn"):
        import_extra(module, "web")
    from argbest.web.server import serve as run

    run(folder, host, port, allow_host or [])
