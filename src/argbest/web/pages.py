"""The pages. They only read: their forms go through the API."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from starlette.responses import HTMLResponse, Response

import argbest as ab
from argbest.reports.history import Record, history
from argbest.studies.study import journal_of
from argbest.web.api import Opened
from argbest.web.handle import Handle, View
from argbest.web.recording import typed_number
from argbest.web.refusals import Refusal
from argbest.web.rows import Rows
from argbest.web.templating import address, drawn, render, sections_of

router = APIRouter(include_in_schema=False)
Page = Annotated[int, Query(ge=1, le=10**6)]

_LINES = 100
_MOST_ROWS = 1536


@router.get("/api")
def reference(request: Request) -> Response:
    """Show the OpenAPI description."""
    return render("api.html", spec=request.app.openapi())


@router.get("/studies/{name}")
def trials(handle: Opened) -> Response:
    """Show the trials to run, and the grid for their results."""
    view = handle.current()
    grid = _rows(handle, view)
    rows = grid.of_open_rounds(view.rounds, view.status.pending_trials)
    if len(rows) > _MOST_ROWS:
        rows = [row for row in rows if row.trial["outcome"] == "pending"][:_MOST_ROWS]
    plates = grid.plates({row.trial.get("plate") for row in rows})
    return _study("trials", handle, view, grid=grid, rows=rows, plates=plates)


@router.get("/studies/{name}/standing")
def status(handle: Opened, bound: str = "", value: str = "") -> Response:
    """Show the reasons for the answer, and of a front the best option within a limit."""
    view, choice = handle.current(), {"bound": bound, "value": value, "said": ""}
    try:
        if value:
            choice["said"] = view.status.best_for(f"{bound}{typed_number(value)}").statement
    except ab.InputError as error:
        choice["said"] = view.say(str(error))
    return _study("standing", handle, view, sections=_reasons(handle, view), choice=choice)


@router.get("/studies/{name}/results")
def results(
    handle: Opened, page: Page = 1, search: str = "", sort: str = "", plate: int | None = None
) -> Response:
    """Show the entries, each of which can be changed."""
    view = handle.current()
    grid, has_totals = _rows(handle, view), any(arm.share is not None for arm in view.status.arms)
    found, totals = grid.found(search, sort), []
    if has_totals or view.status.told > len(found):
        totals = handle.remembered(view, "totals", _totals)[::-1]
    part, more = slice((page - 1) * _LINES, page * _LINES), max(len(found), len(totals))
    values = {"search": search, "sort": sort, "page": page, "more": more > page * _LINES}
    values["plates"] = grid.plates({plate or max(grid.sizes, default=0)} if found else set())
    values |= {"grid": grid, "rows": found[part], "count": len(found), "totals": totals[part]}
    return _study("results", handle, view, **values)


@router.get("/studies/{name}/changes")
def changes(handle: Opened) -> Response:
    """Show the forms that change a study."""
    view = handle.current()
    worst = handle.remembered(view, "worst", lambda study: journal_of(study).worst)
    return _study("changes", handle, view, worst=worst)


@router.get("/studies/{name}/log")
def log(handle: Opened, page: Page = 1) -> Response:
    """Show what happened, newest first."""
    view = handle.current()
    lines = handle.remembered(view, "log", lambda study: history(study.events())[::-1])
    shown = lines[(page - 1) * _LINES : page * _LINES]
    return _study("log", handle, view, lines=shown, page=page, more=len(lines) > page * _LINES)


@router.get("/studies/{name}/charts/{title}")
def chart(handle: Opened, title: str, narrow: bool = False) -> Response:
    """Draw one of the Standing's charts, once for each version of the study."""
    view = handle.current()
    if (key := ("chart", title, narrow)) not in view.cache:
        blocks = (block for section in _reasons(handle, view) for block in section.blocks)
        if (picture := next((b for b in blocks if address(b) == title), None)) is None:
            raise Refusal("There is no such chart.", "missing")
        view.cache[key] = drawn(picture, narrow)
    return HTMLResponse(view.cache[key].encode(errors="backslashreplace"))


def _reasons(handle: Handle, view: View) -> list[Any]:
    if "reasons" not in view.cache:
        trials = handle.remembered(view, "trials", ab.Study.trials)
        view.cache["reasons"] = sections_of(
            view.status, Record(handle.name, trials, [], view.rounds)
        )
    return view.cache["reasons"]


def _rows(handle: Handle, view: View) -> Rows:
    trials = handle.remembered(view, "trials", ab.Study.trials)
    return handle.remembered(view, "rows", lambda study: Rows(study, trials))


def _totals(study: ab.Study) -> list[dict[str, Any]]:
    """Return each option's total in each period as it was given, which may be a running one."""
    latest = {}
    for event in (event for event in study.events() if event["kind"] == "totals"):
        detail = event["detail"]
        told = dict(zip(("trials", "reward", "sd", "beside"), detail.get("told", ()), strict=False))
        latest[str(event["arm"]), detail["period"]] = detail | event | told
    return [total for total in latest.values() if total["trials"]]


def _study(tab: str, handle: Handle, view: View, **values: Any) -> Response:
    values |= {"name": handle.name, "view": view, "status": view.status, "problem": view.problem}
    return render(f"{tab}.html", tab=tab, disputes=dict(handle.disputes), **values)
