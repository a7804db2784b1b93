"""Decide the inequality on tables, on many workers, and never on one table twice."""

import json
import math
import os
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple, get_args

import argbest
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.engine.executors import Executor
from argbest.errors import InputError
from argbest.files.checkpoint import Checkpoint
from argbest.papers.hunting.family import Cells
from argbest.papers.hunting.inequality import Comparison, Status, Values, parse
from argbest.papers.hunting.intervals import rough
from argbest.results import plain

_TABLES_PER_CALL = 4


class Conjecture(NamedTuple):
    """All that a table's outcome depends on, but for the time allowed."""

    inequality: str
    where: str | None
    values: tuple[Fraction, ...]
    eps: Fraction
    delta: Fraction
    noise: str

    def problem(self, cells: Cells) -> Problem:
        """Return the problem on one table."""
        table = Table([[self.values[cell] for cell in row] for row in cells])
        return Problem(table, eps=self.eps, delta=self.delta, noise=self.noise, assume="table")

    def compare(self, values: Values) -> Comparison:
        """Decide the inequality, if the table is known to meet the premise."""
        if self.where is not None and (met := parse(self.where).compare(values)).status != "holds":
            return Comparison("excluded" if met.status == "fails" else met.status, why=met.why)
        return parse(self.inequality).compare(values)


class Outcome(NamedTuple):
    """`ratio` is a lower bound on the ratio of the sides, or -inf if they have none."""

    status: Status
    ratio: float
    why: str


def outcomes(conjecture: Conjecture, tables: Sequence[Cells], time_limit: float) -> list[Outcome]:
    """Decide some tables. This is what a worker runs."""
    found = (conjecture.compare(Values(conjecture.problem(each), time_limit)) for each in tables)
    return [Outcome(f.status, rough(f.ratio.low) if f.ratio else -math.inf, f.why) for f in found]


class Judge:
    """Remembers every outcome, in a file too if given one: a heading, then a line a table."""

    def __init__(
        self,
        conjecture: Conjecture,
        time_limit: float,
        executor: Executor,
        out: str | os.PathLike[str] | None,
    ) -> None:
        self._conjecture, self._time_limit, self._executor = conjecture, time_limit, executor
        self._file = None if out is None else Checkpoint(out)
        self._known: dict[Cells, Outcome] = {}
        if self._file is not None:
            self._resume(self._file)

    def __call__(self, tables: Sequence[Cells]) -> list[Outcome]:
        """Return the tables' outcomes."""
        new = [cells for cells in tables if cells not in self._known]
        parts = (new[at : at + _TABLES_PER_CALL] for at in range(0, len(new), _TABLES_PER_CALL))
        calls = [(self._conjecture, part, self._time_limit) for part in parts]
        done = self._executor.map(outcomes, calls) if calls else []
        found = dict(zip(new, (outcome for part in done for outcome in part), strict=True))
        self._known |= found
        self._write([[cells, *outcome, self._time_limit] for cells, outcome in found.items()])
        return [self._known[cells] for cells in tables]

    def _resume(self, file: Checkpoint) -> None:
        """Read what is finished. A table left undecided in less time is tried again."""
        heading = plain({"hunt": argbest.__version__, **self._conjecture._asdict()})
        if file.is_empty:
            self._write([heading])
            return
        try:
            first, *lines = map(json.loads, file.whole.splitlines())
            if first != heading:
                raise ValueError(first)
            for cells, status, ratio, why, seconds in lines:
                if status not in get_args(Status):
                    raise ValueError(status)
                if status != "undecided" or float(seconds) >= self._time_limit:
                    self._known[tuple(map(tuple, cells))] = Outcome(status, float(ratio), str(why))
        except (ValueError, TypeError, RecursionError):
            raise InputError(
                f"{file.path} is not the record of a hunt with this inequality, premise, values, "
                "eps, delta and noise, by this version of argbest. It is left as it is; give "
                "another file."
            ) from None

    def _write(self, lines: list[Any]) -> None:
        if self._file is not None and lines:
            self._file.add("".join(json.dumps(plain(line)) + "\n" for line in lines))
