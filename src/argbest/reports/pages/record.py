"""A study's whole record, to file or send."""

from collections.abc import Callable
from typing import Any

from markupsafe import Markup

from argbest.experiment.status import Status
from argbest.reports.answer import labels_of, summarise
from argbest.reports.history import TITLES, Record, history
from argbest.reports.page import Grid, Page, Section
from argbest.reports.pages.reasons import reasons
from argbest.reports.pages.shared import table_section
from argbest.results import counted
from argbest.studies.sheets.columns import LAYOUT
from argbest.studies.sheets.download import PLAIN_WORDS

_TITLES = {"id": "Trial", "arm": "Option", "outcome": "State", "evidence": "Counts"}
_TITLES |= {name: name.title() for name in ("block", *LAYOUT)}


def record_page(status: Status, record: Record, set_up: Markup, say: Callable[[str], str]) -> Page:
    """Give the answer and its reasons, the set-up, every trial, and every correction and change."""
    summary, lines = summarise(status, say), history(record.events)
    changes = [
        (line.time, say(line.what), line.trial, line.option)
        for line in lines
        if not line.is_routine
    ]
    log = Grid("In order", TITLES, changes, "<<<<", whole=True)
    ruled_out = Grid("Scenarios ruled out", ["scenario"], [[s] for s in status.scenarios_ruled_out])
    sections = [
        *reasons(status, record),
        table_section(status._problem, ruled_out),
        Section("The set-up, as it now stands", [set_up, status._budget()]),
        Section("Every trial", [_trials(status, record)] if record.trials else []),
        Section("Corrections, notes and changes", [log]),
    ]
    facts = {"Began (UTC)": lines[0].time, "Last entry (UTC)": lines[-1].time}
    facts |= {"Results": f"{status.told:,}", "Waiting": f"{status.pending:,}"}
    guarantee = [(summary.label, summary.statement)]
    details = [
        summary.sure,
        f"{counted(status.known, 'score')} in hand." * bool(status.known),
        *status.left_out,
    ]
    return Page(
        record.name, summary.title, details, guarantee, sections, summary.warnings, facts, True
    )


def _trials(status: Status, record: Record) -> Grid:
    labels, space = labels_of(status), status._problem.factors
    filled = (name for trial in record.trials for name, cell in trial.items() if cell is not None)
    used, levels = set(filled), [factor.name for factor in space.factors] if space else []
    every = dict.fromkeys(["id", *levels, *(name for trial in record.trials for name in trial)])
    names = [
        name
        for name in every
        if name in used and not (name == "arm" and space and not space.titles)
    ]
    header = [_TITLES.get(name) or labels.title(name) for name in names]
    rows = [[_cell(name, trial.get(name)) for name in names] for trial in record.trials]
    return Grid("In the order asked", header, rows, "<" * len(names), whole=True)


def _cell(name: str, cell: Any) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return "" if cell is None else PLAIN_WORDS.get(cell, cell) if name == "outcome" else str(cell)
