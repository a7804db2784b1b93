"""Record results from a request, and say which cell is at fault if one is."""

import contextlib
from collections.abc import Iterator
from typing import Any

import argbest as ab
from argbest.web.bodies import Change, Result, Tell, TellSheet
from argbest.web.handle import Handle
from argbest.web.refusals import Refusal
from argbest.web.uploads import Upload, heard

_WORDS = ("failed", "abandoned", "lost", "nan")


@contextlib.contextmanager
def changing(handle: Handle, body: Change, *stale_after: str) -> Iterator[ab.Study]:
    """Open one transaction, unless the request's page has missed an event of these kinds."""
    with handle.use() as study, study.transaction():
        handle.require_fresh(body.seen, stale_after)
        yield study


def tell(handle: Handle, body: Tell) -> None:
    """Record all of the results, or none."""
    with changing(handle, body, *["correct"] * body.correct) as study:
        problem, say = study.problem, handle.say
        if cells := [cell for result in body.results for cell in _faults(problem, result, say)]:
            count = "One cell needs" if len(cells) == 1 else f"{len(cells):,} cells need"
            message = f"{count} another look, so nothing was saved. {cells[0]['message']}"
            raise Refusal(message, cells=cells)
        study.amend(worst=body.worst)
        for result in body.results:
            extras = result.given("outcomes", "cost", "columns")
            try:
                study.tell(result.id, result.reward, correct=body.correct, **extras)
            except ab.InputError as error:
                raise _refusal(handle, result, error) from None
    for result in body.results if body.correct else ():
        handle.disputes.pop(result.id, None)


def tell_sheet(handle: Handle, body: TellSheet, sheet: Upload) -> None:
    """Record all of a sheet's results, or none. Their column may be headed as the grid's is."""
    dialect = body.dialect.given()
    with changing(handle, body, *["correct"] * body.correct) as study:
        value = body.value or "reward"
        if body.value is None and _is_headed_result(sheet, dialect):
            value = "result"
        try:
            study.tell_sheet(sheet.open(), value=value, correct=body.correct, **dialect)
        except ab.InputError as error:
            if conflict := _conflict(handle, error):
                raise Refusal(f"Nothing was saved. {conflict}", "conflict") from None
            raise


def _is_headed_result(sheet: Upload, dialect: dict[str, Any]) -> bool:
    with heard(), contextlib.suppress(ab.InputError):
        titles = {title.lower() for title in ab.preview_table(sheet.open(), **dialect).columns}
        return "result" in titles and "reward" not in titles
    return False


def _faults(problem: ab.Problem, result: Result, say: Any) -> Iterator[dict[str, Any]]:
    if str(result.reward).strip().lower() in _WORDS:
        return
    noises = {outcome.name: outcome.noise for outcome in problem.outcomes}
    for column, value in {"reward": result.reward, **(result.outcomes or {})}.items():
        try:
            if column in noises:  # The study refuses any other.
                noises[column].check(value)
        except ab.InputError as error:
            yield {"id": result.id, "column": column, "message": say(str(error))}


def _refusal(handle: Handle, result: Result, error: ab.InputError) -> Refusal:
    message = (conflict := _conflict(handle, error)) or handle.say(str(error))
    cell = {"id": result.id, "column": "reward", "message": message}
    if conflict:
        return Refusal(f"Nothing was saved. {message}", "conflict", cells=[cell])
    return Refusal(f"Nothing was saved. {message}", option=error.option, cells=[cell])


def _conflict(handle: Handle, error: ab.InputError) -> str | None:
    """Word a clash with an earlier entry, and keep it for all pages if a correction can end it."""
    if error.code != "conflict" or (trial := error.fields.get("trial")) is None:
        return None
    if error.fields["first"] == "abandoned":
        return f"Trial {trial} was already marked as lost, so a result for it cannot count."
    first, then = (_entered(error.fields[key]) for key in ("first", "then"))
    if first == then:  # Only their other outcomes differ.
        first, then = f"{first} with some outcomes", "with others"
    message = handle.disputes[trial] = (
        f"Two different results were entered for trial {trial}: first {first}, and then {then}. "
        "The first stands. Correct it under Results, or confirm it there by changing nothing."
    )
    return message


def _entered(result: float | str) -> str:
    if isinstance(result, str):
        return "that it failed" if result == "failed" else "that it was lost"
    return repr(float(result)).removesuffix(".0")
