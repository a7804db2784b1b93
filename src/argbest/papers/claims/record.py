"""What an experiment records about one claim as it runs. The status follows from the checks."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from argbest.engine.summary import Summary, binomial_interval
from argbest.results import WIDTH, Result, columns, figure, paragraph, percent

Status = Literal["holds", "holds as corrected", "fails"]
_CERTAINTY = 1 - 1e-5


@dataclass(frozen=True)
class Figures(Result):
    """A table of numbers that were just computed."""

    caption: str
    header: list[str]
    rows: list[list[Any]]

    def __str__(self) -> str:
        rows = [[cell(value) for value in row] for row in self.rows]
        return f"{paragraph(self.caption + ':')}\n{columns(self.header, rows)}"


@dataclass(frozen=True)
class Check(Result):
    """Something that the claim implies, and whether the figures bear it out."""

    text: str
    passed: bool

    def __str__(self) -> str:
        return _hanging("  ok    " if self.passed else "  FAIL  ", self.text)


@dataclass(frozen=True)
class Correction(Result):
    """A departure from the printed form. It is `confirmed` if the counterexample came out."""

    printed: str
    corrected: str
    counterexample: str
    confirmed: bool

    def __str__(self) -> str:
        label = "Counterexample: " if self.confirmed else "NOT CONFIRMED:  "
        return "\n".join(
            [
                _hanging("As printed:     ", self.printed),
                _hanging("Corrected:      ", self.corrected),
                _hanging(label, self.counterexample),
            ]
        )


@dataclass(frozen=True)
class Gap(Result):
    """A step of the printed proof that does not go through, though the statement stands."""

    step: str
    repair: str

    def __str__(self) -> str:
        return "\n".join(
            [_hanging("Gap in proof:   ", self.step), _hanging("Repair:         ", self.repair)]
        )


@dataclass(frozen=True)
class Plot(Result):
    """Data for a plot, which shares one `x` among its series.

    For "lines", `series` maps each line's name to its y values, with None for a gap. For
    "phases", `cells[j][i]` names the region that holds the point (`x[i]`, `y[j]`).
    """

    kind: Literal["lines", "phases"]
    title: str
    x_label: str
    y_label: str
    x: list[float]
    series: dict[str, list[float | None]]
    y: list[float]
    cells: list[list[str]]
    log: str
    """The logarithmic axes: "", "x", "y" or "xy"."""


@dataclass(frozen=True)
class Claim(Result):
    """One numbered result of a paper, put to the test."""

    name: str
    status: Status
    statement: str
    figures: list[Figures]
    checks: list[Check]
    corrections: list[Correction]
    plots: list[Plot]
    gaps: list[Gap] = field(default_factory=list)

    def __str__(self) -> str:
        parts = [
            f"{self.name}: {self.status}\n{paragraph(self.statement)}",
            *map(str, self.figures),
            "\n".join(map(str, self.checks)),
            *map(str, self.corrections),
            *map(str, self.gaps),
        ]
        return "\n\n".join(part for part in parts if part)


def cell(value: Any) -> str:
    """Write one entry of a table of figures."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, Fraction) and value.denominator <= 10**6:
        return str(value)
    return figure(value) if isinstance(value, float | Fraction | None) else str(value)


def _hanging(label: str, text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent=label, subsequent_indent=" " * len(label))


class Record:
    """Collects figures, checks, corrections, gaps and plots. Experiments draw from `seed` alone."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed
        self._figures: list[Figures] = []
        self._checks: list[Check] = []
        self._corrections: list[Correction] = []
        self._plots: list[Plot] = []
        self._gaps: list[Gap] = []

    def figures(self, caption: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Add a table. Give numbers as numbers: they are rounded only for printing."""
        cells = [[c.item() if isinstance(c, np.generic) else c for c in row] for row in rows]
        self._figures.append(Figures(caption, list(header), cells))

    def check(self, text: str, passed: bool | np.bool_) -> None:
        """Add something that the claim, as corrected, implies. The claim fails if it is false."""
        self._checks.append(Check(text, bool(passed)))

    def check_errors(self, subject: str, summaries: Iterable[Summary], delta: float) -> None:
        """Check that these simulations all finished, and erred no more than delta allows.

        A simulation so short that twice delta would pass has shown nothing, and fails.
        """
        summaries = list(summaries)
        fewest = min((s.runs for s in summaries), default=0)
        text = f"{subject}: every run ends, and errors are within delta = {percent(delta)}."
        if not (fewest and exceeds(min(round(2 * delta * fewest), fewest), fewest, delta)):
            self.check(f"{text} But {fewest} runs are too few to tell.", False)
        else:
            self.check(text, all(errs_within(summary, delta) for summary in summaries))

    def correction(
        self, *, printed: str, corrected: str, counterexample: str, confirmed: bool | np.bool_
    ) -> None:
        """Depart from the printed form. The claim fails unless the counterexample is confirmed."""
        self._corrections.append(Correction(printed, corrected, counterexample, bool(confirmed)))

    def gap(self, *, step: str, repair: str) -> None:
        """Note a gap in the proof of a statement that stands. Checks test the repair."""
        self._gaps.append(Gap(step, repair))

    def lines(
        self,
        title: str,
        axes: tuple[str, str],
        x: Iterable[Any],
        series: Mapping[str, Any],
        *,
        log: str = "",
    ) -> None:
        """Add a plot of named lines over one x. `log` is "", "x", "y" or "xy"."""
        ys = {name: [v if v is None else float(v) for v in line] for name, line in series.items()}
        self._plots.append(Plot("lines", title, *axes, list(map(float, x)), ys, [], [], log))

    def phases(
        self,
        title: str,
        axes: tuple[str, str],
        x: Iterable[Any],
        y: Iterable[Any],
        cells: Iterable[Iterable[str]],
        *,
        log: str = "",
    ) -> None:
        """Add a phase diagram: `cells[j][i]` names the region at (`x[i]`, `y[j]`)."""
        xs, ys, grid = list(map(float, x)), list(map(float, y)), list(map(list, cells))
        self._plots.append(Plot("phases", title, *axes, xs, {}, ys, grid, log))

    def conclude(self, name: str, statement: str) -> Claim:
        """Derive the status. An experiment that checked nothing has shown nothing, and fails."""
        sound = all(c.passed for c in self._checks) and all(c.confirmed for c in self._corrections)
        status: Status = "holds as corrected" if self._corrections else "holds"
        if not (sound and self._checks):
            status = "fails"
        parts = self._figures, self._checks, self._corrections, self._plots, self._gaps
        return Claim(name, status, " ".join(statement.split()), *parts)


def errs_within(summary: Summary, delta: float) -> bool:
    """Tell whether every run ended, and the runs without a good answer do not rule out delta."""
    wrong = round((1 - summary.good_rate) * summary.runs)
    return not (summary.unfinished or exceeds(wrong, summary.runs, delta))


def exceeds(events: int, trials: int, chance: float) -> bool:
    """Tell whether so many events rule out this chance, but for a fluke of one in 100,000."""
    return binomial_interval(events, trials, _CERTAINTY)[0] > chance
