"""argbest ask and export, which write sheets."""

import contextlib
import json
import sys
from typing import Annotated, Any

from typer import Option

import argbest as ab
from argbest.cli.factors import named
from argbest.cli.groups import using
from argbest.cli.output import Output, output_options
from argbest.cli.problem import Budget
from argbest.cli.study import Force, Where, spelled
from argbest.cli.words import for_commands
from argbest.errors import InputError
from argbest.results import plain, printable

Plate = Annotated[
    str | None,
    Option(metavar="WELLS", help="Give each trial a well: 96, 384, 4x6, or the wells B2:G11."),
]
Shuffle = Annotated[
    bool | None,
    Option(
        "--shuffle/--no-shuffle",
        help="Put the sheet in a random run order [default: with factors, a plate or xlsx].",
    ),
]


@using(output=output_options)
def ask(
    where: Where,
    output: Output,
    count: Annotated[
        int | None, Option(metavar="N", help="How many trials [default: the study's batch size].")
    ] = None,
    file: Annotated[
        str | None,
        Option("--file", metavar="FILE", help="Write them as a new sheet to fill in: CSV or xlsx."),
    ] = None,
    arm: Annotated[
        str | None,
        Option(metavar="NAME", help="Ask for trials of this option, before you measure them."),
    ] = None,
    fix: Annotated[
        list[str] | None,
        Option(metavar="FACTOR=LEVEL", help="Give all these trials this level, such as temp=80."),
    ] = None,
    budget: Budget = None,
    force: Force = False,
    plate: Plate = None,
    shuffle: Shuffle = None,
) -> None:
    """Choose the next trials to run, allowing for those still pending."""
    from argbest.studies.sheets import sheet as sheets

    if file == "-" and output.as_json:
        raise InputError("--file - and --json both write to standard output. Drop one.")
    if file == "-":
        output.refuse_page("--file -")
    if file is None and (plate is not None or shuffle):
        raise InputError("--plate and --shuffle lay out a sheet. Name it with --file.")
    levels = named(fix or [], "--fix", "temp=80")
    opening = contextlib.nullcontext() if file is None else sheets.new_file(file)
    with ab.Study.open(where) as study, opening as target:
        with study.transaction():
            study.amend(budget=budget)
            asked = study.ask_round(count, arm=arm, force=force, fix=levels)
            if file is not None:
                sheet = study.sheet(asked.trials, **_layout(study, file, plate, shuffle))
        if target is not None:
            sheet._write(target)
    if file != "-":
        output.show(asked)
        if file is not None and asked.trials:
            advice = f"Fill in its results, then use: {spelled('tell', where, '--file', file)}"
            print(printable(f"Wrote {file}. {advice}"), file=sys.stderr)
    elif not asked.trials:
        print(for_commands(str(asked)), file=sys.stderr)


def export(
    where: Where,
    file: Annotated[
        str,
        Option("--file", metavar="FILE", help="A new CSV or xlsx file, or - for standard output."),
    ] = "-",
    pending: Annotated[
        bool, Option("--pending", help="Write only the pending trials, as a sheet to fill in.")
    ] = False,
    log: Annotated[bool, Option("--log", help="Write every event, with corrections.")] = False,
    as_json: Annotated[bool, Option("--json", help="Write JSON in place of CSV.")] = False,
    copy: Annotated[
        str | None,
        Option(metavar="STUDY", help="Copy the whole study, even in use, to a new file or URL."),
    ] = None,
    plate: Plate = None,
    shuffle: Shuffle = None,
) -> None:
    """Write a study's trials and results to a file, or copy the study."""
    from argbest.studies.sheets import sheet as sheets

    if (plate is not None or shuffle) and (as_json or not pending):
        raise InputError("--plate and --shuffle lay out the sheet of --pending.")
    if as_json and sheets.is_workbook(file):
        raise InputError(f"--json does not write a workbook, such as {file}. Drop one.")
    if copy is not None:
        if pending or log or as_json or file != "-":
            raise InputError("--copy writes the whole study, so it takes no other option.")
        with ab.Study.open(where) as study:
            study.copy(copy)
        print("Copied the study.", file=sys.stderr)
        return
    if pending and log:
        raise InputError("Give --pending or --log, not both.")
    with ab.Study.open(where) as study, sheets.new_file(file) as target:
        if as_json:
            records = study.events() if log else study.trials()
            records = [each for each in records if not pending or each["outcome"] == "pending"]
            whole = {"events" if log else "trials": plain(records)}
            print(json.dumps(whole, indent=2), file=target)
        elif pending:
            study.sheet(**_layout(study, file, plate, shuffle))._write(target)
        else:
            study.export(log=log)._write(target)


def _layout(
    study: "ab.Study", file: str, plate: str | None, shuffle: bool | None
) -> dict[str, Any]:
    """Return the arguments of `Study.sheet`. Plain CSV, for scripts, is in the order of ids."""
    from argbest.studies.sheets.columns import factor_names
    from argbest.studies.sheets.sheet import is_workbook

    usual = plate is not None or is_workbook(file) or bool(factor_names(study.problem))
    return {"plate": plate, "shuffle": usual if shuffle is None else shuffle}
