"""A result as one page that needs no network and no script."""

import base64
import dataclasses
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import jinja2
from matplotlib.figure import Figure

import argbest
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.experiment.asking import Asked
from argbest.experiment.model_status import Predictions
from argbest.experiment.status import Status
from argbest.measures import DecCurve
from argbest.papers.claims.reproduce import Reproduction
from argbest.reports.answer import labels_of
from argbest.reports.history import Record
from argbest.reports.page import MOST_ROWS, Page
from argbest.reports.pages import papers, runs, studies, sweeps
from argbest.reports.pages.record import record_page
from argbest.reports.svg import drawing, svg_file
from argbest.reports.understood import number, understood
from argbest.results import Result, learners_notes, printable
from argbest.solvers.result import Measure
from argbest.workflows.backtest import Backtest
from argbest.workflows.find import Verdict
from argbest.workflows.plan import Plan
from argbest.workflows.simulate import Simulation
from argbest.workflows.sweep import Sweep

_PAGES: dict[type[Result], Callable[[Any, Any], Page]] = {
    Plan: runs.plan_page,
    Simulation: runs.simulation_page,
    Sweep: sweeps.sweep_page,
    Backtest: runs.backtest_page,
    Status: studies.status_page,
    Predictions: studies.predictions_page,
    Asked: studies.asked_page,
    Verdict: studies.verdict_page,
    Reproduction: papers.reproduction_page,
    Measure: papers.measure_page,
    DecCurve: papers.curve_page,
}


def to_html(result: Result, *, problem: Problem | None = None) -> str:
    """Return a self-contained page: the conclusion, the guarantee, warnings, pictures and tables.

    A plan's page plans again at up to three other values of eps.

    Args:
        result: That of plan, simulate, sweep, backtest, find, reproduce or a measure, or a status.
        problem: A measure or a verdict does not keep its problem; give it to have that shown too.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> "gamma = 1/3" in to_html(measures.maximin_volume(problem), problem=problem)
        True
    """
    return page_of(result, problem, str)


def page_of(result: Result, problem: Problem | None, say: Callable[[str], str]) -> str:
    """Return that page, with its messages as `say` words them."""
    build = next((page for kind, page in _PAGES.items() if isinstance(result, kind)), None)
    if build is None:
        raise InputError(
            f"There is no page for a {type(result).__name__}. Give the result of plan, simulate, "
            "sweep, backtest, find, reproduce, a measure, or a study's status."
        )
    with drawing():
        page = build(result, getattr(result, "_problem", problem))
        return _written(_with_notes(page, result), say)


def report_of(status: Status, record: Record, say: Callable[[str], str]) -> str:
    """Return the page of a study's whole record."""
    macros: Any = _template("understood.html").module
    set_up = macros.understood(understood(status._problem, labels_of(status)))
    with drawing():
        return _written(_with_notes(record_page(status, record, set_up, say), status), say)


def _written(page: Page, say: Callable[[str], str]) -> str:
    template = _template("page.html")
    return template.render(page=page, say=say, most_rows=MOST_ROWS, version=argbest.__version__)


def _with_notes(page: Page, result: Result) -> Page:
    """Move the learners' notes from the warnings to the guarantee, which they qualify."""
    notes = learners_notes(result)
    return dataclasses.replace(
        page,
        guarantee=[*page.guarantee, *(("Note", note) for note in notes)],
        warnings=[warning for warning in page.warnings if warning not in notes],
    )


def _template(name: str) -> jinja2.Template:
    """Every value is escaped, and its control characters are spelled out."""
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if hasattr(value, "__html__") else printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["number"] = number
    environment.filters |= {"image": _image, "kind": lambda block: type(block).__name__}
    return environment.from_string(files(__package__).joinpath(name).read_text("utf-8"))


def _image(figure: Figure) -> str:
    """Return the figure as the address of an image, in which a browser runs nothing."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg_file(figure)).decode()
