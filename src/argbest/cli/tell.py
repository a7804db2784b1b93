"""argbest tell"""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Argument, Option

from argbest.cli.factors import named
from argbest.cli.groups import using
from argbest.cli.output import Output, output_options
from argbest.cli.source import dialect_options, totals_options
from argbest.cli.study import Force, Split, Where, Worst
from argbest.errors import InputError, listed
from argbest.results import printable

SETTINGS: dict[str, Any] = {"context_settings": {"ignore_unknown_options": True}}
"""So that a negative reward is not taken for an option."""

_FORMS = """Write one of:
  argbest tell STUDY ID RESULT           (or failed, abandoned or lost)
  argbest tell STUDY ID [RESULT] --outcome NAME=VALUE
  argbest tell STUDY --file SHEET
  argbest tell STUDY --arm NAME RESULT   (an earlier measurement)
  argbest tell STUDY --file FILE --earlier [--arm COLS] [--value COL]
  argbest tell STUDY --known FILE --block COL [--arm COLS --value COL]
  argbest tell STUDY --arm NAME --block NAME RESULT   (a known score)
  argbest tell STUDY --arm NAME --successes S --trials N   (or --count, --mean and --sd)
  argbest tell STUDY --file FILE --totals [--cumulative]"""


@using(dialect=dialect_options, totals=totals_options, output=output_options)
def tell(
    where: Where,
    dialect: dict[str, Any],
    totals: dict[str, Any] | None,
    output: Output,
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[ID RESULT]",
            help="The trial's id, and a number or one of these words. failed: it scores the worst "
            "value. abandoned: it was lost for a reason unrelated to its option and result. "
            "lost: the same, for a paired trial that cannot be done again. pending: with "
            "--correct, undo an entry.",
        ),
    ] = None,
    file: Annotated[
        str | None,
        Option(
            "--file",
            metavar="FILE",
            help="A filled-in sheet from ask, a list by well, or a plate reader's block.",
        ),
    ] = None,
    plate: Annotated[
        int | None, Option(metavar="N", help="Which plate the file is, if several are pending.")
    ] = None,
    value: Annotated[str, Option(metavar="COL", help="The file's column of results.")] = "reward",
    cost: Annotated[
        str | None, Option(metavar="NUMBER", help="What this trial really cost.")
    ] = None,
    outcome: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE",
            help="Another outcome of this trial, such as purity=97. An objective's may be 'lost'.",
        ),
    ] = None,
    known: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Scores that you already have. Give --block, and --arm if each line is one score.",
        ),
    ] = None,
    block: Annotated[
        str | None,
        Option(
            metavar="COL",
            help="The column that names the block. With --arm NAME RESULT, the block itself.",
        ),
    ] = None,
    correct: Annotated[bool, Option("--correct", help="Replace a mistaken entry.")] = False,
    arm: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="RESULT, given with no ID, is an earlier measurement of this option. With "
            "--earlier, the file's columns that name the option [default: arm].",
        ),
    ] = None,
    earlier: Annotated[
        bool, Option("--earlier", help="The file holds earlier measurements, one a line.")
    ] = False,
    as_evidence: Annotated[
        bool,
        Option(
            "--as-evidence",
            help="Count earlier measurements as evidence, and not only as a guide. Give this only "
            "if none was left out or reordered, and they decided neither the options nor how "
            "many trials each got.",
        ),
    ] = False,
    split: Split = None,
    worst: Worst = None,
    force: Force = False,
) -> None:
    """Record one result, a sheet of results, or a period's totals.

    If any result is refused, none is recorded. Telling the same result twice is harmless.
    """
    from argbest.experiment import partial
    from argbest.studies.study import Study, journal_of

    words, unasked = words or [], earlier or arm is not None
    if cost is not None and (len(words) != 2 or unasked):
        raise InputError("--cost goes with ID RESULT. A sheet gives costs in a column named cost.")
    if plate is not None and (file is None or unasked or totals is not None or block is not None):
        raise InputError("--plate goes with --file, for the results of trials in wells.")
    outcomes = named(outcome or [], "--outcome", "purity=97.5")
    if outcomes and (file is not None or totals is not None):
        raise InputError("--outcome goes with one result. A sheet has a column for each outcome.")
    if totals is not None or (file is not None and _holds_totals(file, dialect)):
        from argbest.studies.totals.reading import read_totals

        if words or earlier or (file is None and arm is None):
            raise InputError(_FORMS)
        given = {"arm": arm, **(totals or {})}
        if file is None and "covariate" in given:
            raise InputError("--covariate names columns, so it goes with a --file of totals.")
        with Study.open(where) as study:
            others = study.problem.question.outcomes
            lines = [given] if file is None else read_totals(file, given, others, **dialect)
            with _naming_changes(study, correct):
                study.add_totals(lines, correct=correct, split=split or None)
            output.show(study.status())
        return
    if split:
        raise InputError("--split goes with totals. To state it alone, use: argbest amend")
    if known is not None or (block is not None and not earlier):
        scores = _known_scores(words, known or file, arm, block, value, dialect)
        with Study.open(where) as study, _naming_changes(study, correct), study.transaction():
            study.amend(worst=worst)
            if study.problem.assumption.basis == "model" and isinstance(scores, list):
                study.add_earlier(scores, outcomes=[outcomes], correct=correct)
            else:
                study.add_known(scores, correct=correct)
        output.show(study.status().briefly())
        return
    if outcomes and file is None and len(words) == (arm is None):
        words = [*words, None]  # type: ignore[list-item]
    _check_form(words, file, arm, earlier)
    if as_evidence and not unasked:
        raise InputError("--as-evidence is for --arm or --earlier.")
    with Study.open(where) as study:
        sheet = None
        if file is not None:
            from argbest.studies.sheets.sheet_import import FilledSheet

            sheet = FilledSheet(file, value, plate, **dialect)
        with _naming_changes(study, correct), study.transaction():
            study.amend(worst=worst)
            how: dict[str, Any] = {"as_evidence": as_evidence, "force": force, "correct": correct}
            if sheet is not None and earlier:
                sheet.add_earlier(journal_of(study), arm or "arm", block or "block", **how)
            elif sheet is not None:
                sheet.tell(journal_of(study), correct=correct)
            elif arm is not None:
                reward, others = partial.apart(study.problem, words[0], outcomes)
                study.add_earlier([(arm, reward)], outcomes=[others], **how)
            else:
                study.tell(words[0], words[1], correct=correct, cost=cost, outcomes=outcomes)  # type: ignore[arg-type]
        output.show(study.status().briefly())


@contextmanager
def _naming_changes(study: Any, correct: bool) -> Iterator[None]:
    """Name each value that the block replaces, since a sheet may hold edits that nobody meant."""
    before = _values(study) if correct else {}
    yield
    if correct:
        after = _values(study)
        pairs = ((name, old, after.get(name, "nothing")) for name, old in before.items())
        changes = [f"{name[0]} from {old} to {new}" for name, old, new in pairs if old != new]
        said = f"Corrected {listed(changes, 20)}." if changes else "No earlier entry was changed."
        logging.getLogger("argbest").info("%s", printable(said))


def _values(study: Any) -> dict[tuple[str, int], Any]:
    """Return what has been entered, under its name and the number of times that name has come."""
    values, seen = {}, Counter[str]()
    for line in study.trials():
        trial, arm, kind, _ = map(line.pop, ("id", "arm", "outcome", "evidence"))
        places = {key: line.pop(key, None) for key in ("block", "period")}
        where = "".join(f" in {key} {own}" for key, own in places.items() if own is not None)
        entry = f"trial {trial}" if trial else f"{arm}{where}"
        seen[entry] += 1
        if kind in ("failed", "abandoned") or (kind, line["reward"]) == ("earlier", None):
            line["reward"] = "abandoned" if kind == "abandoned" else "failed"
        for column, value in line.items():
            name = entry if column == "reward" else f"the {column} of {entry}"
            if value is not None:
                values[name, seen[entry]] = f"{value:.12g}" if isinstance(value, float) else value
    return values


def _holds_totals(file: str, dialect: dict[str, Any]) -> bool:
    """Return whether the columns are those of totals, and no sheet's. A pipe is read only once."""
    from argbest.files.grid import read_grid

    if not os.path.isfile(file):
        return False
    logging.disable(logging.WARNING)  # The file's real reader says what is odd in it.
    try:
        has = {name.strip().lower() for name in read_grid(file, **dialect).header}
    except InputError:
        return False
    finally:
        logging.disable(logging.NOTSET)
    return bool(has & {"successes", "mean"} and has & {"trials", "count"} and "id" not in has)


def _known_scores(
    words: list[str], file: str | None, arm: str | None, block: str | None, value: str, dialect: Any
) -> Any:
    from argbest.files.reader import read_scores

    if file is None and arm is not None and len(words) == 1:
        return [(arm, block, words[0])]
    if file is None or words:
        raise InputError(_FORMS)
    layout = {} if block is None else {"block": block}
    layout |= {} if arm is None else {"arm": arm}
    layout |= {"value": value} if arm is not None or value != "reward" else {}
    return read_scores(file, layout | dialect)


def _check_form(words: list[str], file: str | None, arm: str | None, earlier: bool) -> None:
    for word in words:
        if str(word).startswith("--"):
            raise InputError(f"There is no flag {word.partition('=')[0]}. See: argbest tell --help")
    needed = 0 if file is not None else 1 if arm is not None else 2
    arm_beside_sheet = file is not None and arm is not None and not earlier
    if len(words) != needed or arm_beside_sheet or (earlier and file is None):
        raise InputError(_FORMS)
