"""Setting up a study: the page, and the requests that check, plan, analyse and start."""

import dataclasses
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

import argbest as ab
from argbest.experiment.split import FROM_START, read_split
from argbest.reports.understood import understood
from argbest.studies.sheets.labels import Labels
from argbest.studies.study import journal_of
from argbest.web import bodies, outlook, work
from argbest.web.api import Json, Opened, Wait
from argbest.web.jobs import Job, step
from argbest.web.statement import Inputs, problem_of, refusals, source_of
from argbest.web.templating import render
from argbest.web.uploads import heard
from argbest.web.words import for_pages

router, pages = APIRouter(prefix="/api"), APIRouter(include_in_schema=False)


@pages.get("/new")
def new() -> Response:
    """Ask the questions that set up a study."""
    return render("new.html", collected=False)


@pages.get("/results")
def results() -> Response:
    """Ask what a sheet of results holds, and what is to be learned from it."""
    return render("new.html", collected=True)


@router.post("/checks")
def check(setup: bodies.Check, request: Request) -> Json:
    """Say how a problem is understood. Or with `choices`, which of them are `refused`, and why."""
    with heard() as said:
        source = source_of(setup, _inputs(setup, request))
        if setup.choices:
            return {"refused": refusals(source, setup)}
        problem = problem_of(source, setup)
    found = understood(problem, Labels.of(problem, setup.result, setup.units))
    read = [for_pages(text, problem.own_names()) for text in said]
    shown = (
        found | setup.given("budget", "worst") | {"split": read_split(setup.split, problem.arms)}
    )
    known = 0 if problem.known is None else len(problem.known.values)
    html = _html("setup/review.html", it=shown, read=read, known=known)
    return {"understood": found, "html": html}


@router.get("/studies/{name}/setup")
def setup_of(handle: Opened) -> Json:
    """Say how a study is set up now, as `/api/checks` would."""
    status = handle.current().status
    with handle.use() as study:
        found = understood(study.problem, study.labels)
        ledger, stages = journal_of(study).ledger, dict[str, Any]()
        for split in ledger.splits:
            stages = split if FROM_START in split else stages | split
        found |= {"dropped": [*ledger.closed], "split": [*stages.items()], "worst": ledger.worst}
        found["known"] = len(ledger.known_arm)
    return {"understood": found, "budget": status.cost_budget or status.budget}


@router.post("/plans")
def plan(setup: bodies.Setup, request: Request, wait: Wait = 0) -> Json:
    """Start work on how many trials to expect. The job's `result` is that of `argbest plan`."""
    inputs, key = _inputs(setup, request), f"plan {setup.model_dump_json()}"
    jobs = request.app.state.jobs
    return jobs.start(key, lambda job: job.apart(outlook.plan, setup, inputs)).after(wait)


@router.post("/analyses")
def analyse(setup: bodies.Setup, request: Request, wait: Wait = 0, narrow: bool = False) -> Json:
    """Start work on results in hand. The job's `result` is that of `argbest analyze`.

    With `narrow`, the charts in its `html` suit a phone.
    """
    inputs, key = _inputs(setup, request), f"analysis {narrow} {setup.model_dump_json()}"
    jobs = request.app.state.jobs
    return jobs.start(key, lambda job: job.apart(_analysis, setup, inputs, narrow)).after(wait)


@router.post("/studies")
def create(setup: bodies.NewStudy, request: Request, wait: Wait = 0) -> Json:
    """Start work on a new study. It exists once the job is done, and not if it is cancelled."""
    repository, inputs = request.app.state.repository, _inputs(setup, request)

    def task(job: Job) -> Json:
        with repository.making(setup.name) as scratch:
            job.apart(work.create, setup, inputs, scratch)
        return {"name": setup.name}

    key, exists = f"create {setup.model_dump_json()}", setup.name in repository.places()
    return request.app.state.jobs.start(key, task, reuse=exists).after(wait)


def _analysis(setup: bodies.Setup, inputs: Inputs, narrow: bool) -> Json:
    step("Analysing the results.")
    with heard() as said:
        status = work.analyze(setup, inputs)
    problem: ab.Problem = status._problem

    def say(message: str) -> str:
        return for_pages(message, problem.own_names())

    labels = Labels.of(problem, setup.result, setup.units)
    status = dataclasses.replace(status, _labels=labels)
    split = {"split": read_split(setup.split, problem.arms)}
    shown = {"it": understood(problem, labels) | split, "read": [*map(say, said)]}
    return status.to_dict() | {
        "html": _html("setup/analysis.html", status=status, say=say, narrow=narrow, **shown)
    }


def _inputs(setup: bodies.Setup, request: Request) -> Inputs:
    uploads, repository = request.app.state.uploads, request.app.state.repository
    return Inputs(
        None if setup.upload is None else uploads.get(setup.upload),
        {factor: uploads.get(key, "describe") for factor, key in setup.descriptors.items()},
        None if setup.like is None else repository.get(setup.like).where,
    )


def _html(template: str, **values: Any) -> str:
    return bytes(render(template, **values).body).decode()
