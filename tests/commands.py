"""Run the command line in this process."""

import contextlib
import io
import json
from typing import NamedTuple

from argbest.cli import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    status = 0
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code or 0
    return Ran(status, out.getvalue(), err.getvalue())


def run_json(*arguments):
    ran = run(*arguments, "--json")
    assert ran.status == 0, ran.err
    return json.loads(ran.out)


def refusal(*arguments):
    """Return the message of a command that must be refused as bad input."""
    ran = run(*arguments)
    assert (ran.status, ran.out) == (2, ""), ran
    return ran.err
