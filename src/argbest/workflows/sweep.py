"""Simulate every combination of learners, noise, eps and delta."""

import csv
import hashlib
import io
import itertools
import logging
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from argbest import __version__
from argbest.core.noise import Noise
from argbest.core.problem import Problem, require_problem
from argbest.core.table import Table
from argbest.engine.executors import open_executor, progress_bar
from argbest.errors import ArgbestError, InputError
from argbest.exact import Number
from argbest.files.checkpoint import Checkpoint
from argbest.jit import source_digest
from argbest.learners import registry
from argbest.results import Result, columns, counted, figure, percent, printable
from argbest.solvers.trees import Strategy
from argbest.workflows.choose import Choice
from argbest.workflows.simulate import Conditions, Simulation, compare, listed_learners

MAX_COMBINATIONS = 10_000

_log = logging.getLogger("argbest")

COLUMNS: dict[str, type] = {
    "learner": str,
    "noise": str,
    "eps": float,
    "delta": float,
    "guarantee": str,
    "runs": int,
    "mean_pulls": float,
    "mean_pulls_se": float,
    "median_pulls": int,
    "q90_pulls": int,
    "mean_rounds": float,
    "error_rate": float,
    "error_low": float,
    "error_high": float,
    "unfinished": int,
    "misfit": int,
    "mean_regret": float,
    "law": str,
    "seed": int,
    "warnings": str,
    "key": str,
}
Row = dict[str, Any]

_HEADER = ",".join(COLUMNS) + "\n"
_FORMULA_SIGNS = tuple("=+-@' \uff1d\uff0b\uff0d\uff20")


@dataclass(frozen=True)
class Sweep(Result):
    """The table that a sweep made. `plots.sweep_curves` draws it, and `to_html` gives its page.

    Attributes:
        rows: One mapping of column names to values per combination.
        resumed: How many of them were read from the file, and not run again.
        warnings: The combinations left out, and what a reader of the figures could miss.
    """

    rows: list[Row]
    resumed: int
    warnings: list[str]
    _problem: Problem | None = field(default=None, repr=False, compare=False)

    def to_csv(self) -> str:
        """Return the table as the text of a CSV file."""
        return csv_text(self.rows)

    def to_frame(self) -> Any:
        """Return the table as a pandas data frame."""
        try:
            import pandas
        except ImportError:
            raise ArgbestError("A data frame needs pandas: pip install pandas") from None
        floats = {name: kind for name, kind in COLUMNS.items() if kind is float}
        return pandas.DataFrame(self.rows, columns=list(COLUMNS)).astype(floats)

    def lines(self) -> tuple[list[str], list[list[str]]]:
        """Return the header and the lines of the table as it is printed."""
        formats: dict[str, Any] = {"learner": str, "noise": str, "guarantee": str}
        formats |= {"eps": "{:g}".format, "delta": "{:g}".format, "mean_pulls": figure}
        formats |= {"error_rate": percent}
        for name in ("mean_regret", "unfinished", "misfit"):
            if any(row[name] for row in self.rows):
                formats[name] = figure
        lines = [[spell(row[name]) for name, spell in formats.items()] for row in self.rows]
        header = [name.replace("error_rate", "wrong").replace("_", " ") for name in formats]
        return header, lines

    def body(self) -> str:
        header, lines = self.lines()
        return columns(header, lines, align="<<<".ljust(len(header), ">"))


class _Cell(NamedTuple):
    choice: Choice
    changes: dict[str, Any]
    label: str


def sweep(
    problem: Problem,
    *,
    learner: Choice | Sequence[Choice] = None,
    eps: Number | Iterable[Number] | None = None,
    delta: Number | Iterable[Number] | None = None,
    noise: Noise | str | Iterable[Noise | str] | None = None,
    out: str | os.PathLike[str] | None = None,
    runs: int | None = None,
    max_pulls: int | None = None,
    horizon: int | None = None,
    law: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    cluster: Any = None,
    progress: bool | None = None,
) -> Sweep:
    """Simulate each combination of the values given. What is not given is as in the problem.

    Each row is what `simulate` gives with this seed. A combination that its learner does not serve
    is left out, with a warning.

    Args:
        problem: Its table or implicit class gives the true means.
        learner: A learner's name or your own, or a list; by default the recommended one.
        eps: One value or several, in the rewards' units.
        delta: One value or several.
        noise: One noise or several.
        out: A CSV file that takes rows as they finish. A later call runs only those that it lacks.
        runs: The runs of each combination; by default as many as `simulate` takes.
        max_pulls: A run is cut off here, and counted as unfinished.
        horizon: Every run lasts exactly so many pulls, and its regret is reported.
        law: The rewards' distribution, where the noise allows several.
        seed: The result depends on it, and never on `threads` or `cluster`.
        threads: How many cores to use; by default all.
        cluster: A Dask client, or a scheduler's address.
        progress: Whether to show a progress bar; by default only on a terminal.

    Examples:
        >>> problem = Problem([[1, 0], [0, 1]], eps=0.1, noise="none")
        >>> [row["eps"] for row in sweep(problem, eps=[0.1, 0.5], runs=10).rows]
        [0.1, 0.5]
    """
    require_problem(problem)
    choices = listed_learners(learner)
    conditions = Conditions.checked(problem, choices, runs, seed, law, max_pulls, horizon)
    cells = _cells(problem, choices, {"noise": noise, "eps": eps, "delta": delta})
    setup = _setup(problem, conditions)
    file = None if out is None else Checkpoint(out)
    finished = _finished(file, setup) if file else {}
    keys = [f"{setup}-{_digest(cell.label)}" for cell in cells]
    rows = {key: finished[key] for key in keys if key in finished}
    resumed = len(rows)
    refusals: list[tuple[str, InputError]] = []
    if resumed:
        _log.info("%s already has %s of %s rows.", printable(out), resumed, len(cells))
    with (
        open_executor(threads, cluster) as executor,
        progress_bar("sweep", len(cells), progress) as report,
    ):
        for key, cell in zip(keys, cells, strict=True):
            report(len(rows) + len(refusals))
            if key in rows:
                continue
            posed = problem.replace(**cell.changes)
            try:
                rows[key] = _row(compare(posed, [cell.choice], conditions, executor, False), key)
            except InputError as error:
                refusals.append((cell.label, error))
                continue
            if file:
                file.add(csv_text([rows[key]], header=file.is_empty))
    if not rows:
        raise refusals[0][1]
    table = [rows[key] for key in keys if key in rows]
    warnings = [f"Left out: {label}. {error}" for label, error in refusals]
    return Sweep(table, resumed, warnings + _row_warnings(table), problem)


def _cells(problem: Problem, choices: list[Choice], given: dict[str, Any]) -> list[_Cell]:
    """List the different combinations, having checked every value."""
    axes = {name: _values(name, values) for name, values in given.items() if values is not None}
    if (count := len(choices) * math.prod(map(len, axes.values()))) > MAX_COMBINATIONS:
        raise InputError(
            f"The sweep has {count:,} combinations, and the limit is {MAX_COMBINATIONS:,}."
        )
    named = _named(choices)
    cells = {}
    for values in itertools.product(*axes.values()):
        changes = dict(zip(axes, values, strict=True))
        posed = problem.replace(**changes)
        if posed.relative_eps:
            raise InputError(
                "A sweep takes eps in the rewards' units. Simulate each percentage.", "eps"
            )
        where = f"noise {posed.noise}, eps {posed.exact_eps}, delta {posed.exact_delta}"
        for name, choice in named.items():
            cells[name, where] = _Cell(choice, changes, f"{name} at {where}")
    return list(cells.values())


def _values(name: str, given: Any) -> list[Any]:
    many = isinstance(given, Iterable) and not isinstance(given, str)
    if not (values := list(itertools.islice(given, MAX_COMBINATIONS + 1)) if many else [given]):
        raise InputError(f"The list of values for {name} is empty. Give one, or leave it out.")
    return values


def _named(choices: list[Choice]) -> dict[str, Choice]:
    named: dict[str, Choice] = {}
    for choice in choices:
        if isinstance(choice, str):
            registry.recipe(choice)
            named[choice.lower()] = choice
        elif choice is None:
            named["the recommended learner"] = None
        elif isinstance(choice, Strategy):
            named[f"the trees {_digest(choice.to_dict())}"] = choice
        else:
            name = getattr(choice, "__name__", None) or getattr(choice, "name", "custom")
            if named.setdefault(f"your learner {name}", choice) is not choice:
                raise InputError(f"Two learners are named {name!r}. Give each its own __name__.")
    return named


def _setup(problem: Problem, conditions: Conditions) -> str:
    """Name everything that the results depend on, besides what a sweep can vary."""
    source = problem.source
    parts: list[Any] = [__version__, source_digest(), tuple(conditions), problem.kind]
    parts += [problem.lipschitz, problem.minimize, problem.tolerance, problem.batch]
    parts += [problem.intercept, problem.blocks, problem.median, problem.over, problem.cell_noise]
    parts += [{name: str(value) for name, value in problem.question.stored().items()}]
    parts += map(str, problem.objectives)
    parts += [problem.costs, *(problem.known[2:] if problem.known is not None else ())]
    if isinstance(source, Table):
        parts += [source.means, source.is_exact, source.arms, source.scenarios, source.groups]
        parts += [source.features, source.blocks, *(source.replicates or ())]
    else:
        simple = (str, tuple, Real, type(None))
        parts += [sorted((k, v) for k, v in vars(source).items() if isinstance(v, simple))]
        parts += [getattr(source, "name", None)]
    return f"k{_digest(*parts)}"


def _digest(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(np.ascontiguousarray(part).data)
        digest.update(ascii(getattr(part, "shape", part)).encode() + b"\n")
    return digest.hexdigest()[:12]


def _row(simulation: Simulation, key: str) -> Row:
    (result,), problem = simulation.results, simulation._problem
    row = {name: getattr(result, name, None) for name in COLUMNS}
    return row | {
        "learner": printable(result.learner),
        "noise": str(problem.noise),
        "eps": problem.eps,
        "delta": problem.delta,
        "mean_pulls_se": result.mean_pulls_se if result.runs > 1 else None,
        "median_pulls": result.pull_quantiles["median"],
        "q90_pulls": result.pull_quantiles["q90"],
        "error_low": result.error_interval[0],
        "error_high": result.error_interval[1],
        "seed": simulation.seed,
        "warnings": printable(" ".join(simulation.warnings)),
        "key": key,
    }


def _row_warnings(rows: list[Row], most: int = 5) -> list[str]:
    first: dict[str, Row] = {}
    for row in rows:
        if row["warnings"]:
            first.setdefault(row["warnings"], row)
    warnings = [
        f"At noise {row['noise']}, eps {row['eps']:g} and delta {row['delta']:g}: {text}"
        for text, row in itertools.islice(first.items(), most)
    ]
    if len(first) > most:
        warnings.append(f"The column warnings has {counted(len(first) - most, 'other')}.")
    return warnings


def csv_text(rows: Iterable[Mapping[str, Any]], *, header: bool = True) -> str:
    """Write one line per row. Text that a spreadsheet would run gets an apostrophe first."""
    file = io.StringIO()
    lines = ([_spelled(row[column]) for column in COLUMNS] for row in rows)
    csv.writer(file, lineterminator="\n").writerows(lines)
    return (_HEADER if header else "") + file.getvalue()


def _finished(file: Checkpoint, setup: str) -> dict[str, Row]:
    """Read the rows of an earlier sweep. Each one's key starts with that of its setup."""
    try:
        lines = list(csv.reader(file.whole.decode("utf-8-sig").splitlines()))
        if not (file.is_empty or lines[:1] == [list(COLUMNS)]):
            raise ValueError(lines[:1])
        cells = (zip(COLUMNS.items(), line, strict=True) for line in lines[1:] if line)
        rows = [{name: _read(kind, text) for (name, kind), text in row} for row in cells]
    except (ValueError, csv.Error):
        raise InputError(
            f"{file.path} is not a sweep's file, or has been edited. It is left as it is; give "
            "another file."
        ) from None
    if not all(row["key"].startswith(setup) for row in rows):
        raise InputError(
            f"{file.path} holds a sweep of another table, seed, run count or options, or by "
            "another version of argbest. Repeat that sweep's command to go on with it, or "
            "give another file."
        )
    return {row["key"]: row for row in rows}


def _spelled(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.startswith(_FORMULA_SIGNS) else text


def _read(kind: type, text: str) -> Any:
    if kind is str:
        return text.removeprefix("'")
    return kind(text) if text else None
