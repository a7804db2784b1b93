"""Why a request was refused, in a form that pages and programs can both use."""

from collections.abc import Iterable
from typing import Any, Literal

import argbest as ab
from argbest.errors import unknown
from argbest.web.words import for_pages

Code = Literal[
    "input",
    "token",
    "forbidden",
    "missing",
    "conflict",
    "stale",
    "exists",
    "large",
    "unusable",
    "busy",
    "failed",
]
STATUS: dict[Code, int] = {
    "input": 422,
    "token": 401,
    "forbidden": 403,
    "missing": 404,
    "conflict": 409,
    "stale": 409,
    "exists": 409,
    "large": 413,
    "unusable": 503,
    "busy": 503,
    "failed": 500,
}


class Refusal(ab.InputError):
    """A refusal that is already in plain words. `cells` blames single results."""

    code: Code

    def __init__(
        self,
        message: str,
        code: Code = "input",
        option: str | None = None,
        cells: Iterable[dict[str, Any]] = (),
    ) -> None:
        super().__init__(message, code=code)
        self.option, self.cells = option, list(cells)

    @classmethod
    def of(cls, error: ab.ArgbestError, names: Iterable[object] = ()) -> "Refusal":
        """Put an error of the library into a page's words. These names are the user's own."""
        if isinstance(error, Refusal):
            return error
        code: Code = "input" if isinstance(error, ab.InputError) else "unusable"
        option = getattr(error, "option", None)
        if isinstance(error, ab.InputError) and error.fields.get("kind") == "arm":
            error = unknown("option", error.fields["name"], error.fields["choices"])
        return cls(for_pages(error.message, names), code, option)

    @property
    def status(self) -> int:
        """The HTTP status."""
        return STATUS[self.code]

    def to_dict(self) -> dict[str, Any]:
        """Return the value of a reply's key `error`."""
        return {"message": str(self), "code": self.code, "option": self.option, "cells": self.cells}
