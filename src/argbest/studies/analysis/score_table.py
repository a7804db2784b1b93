"""`analyze` on a fixed test set: the answer is about the averages over these very blocks."""

import math
from typing import Any

import numpy as np

from argbest.core.noise import Bounded
from argbest.core.sample import Sample
from argbest.core.scores import Cells
from argbest.core.table import Table, as_blocks
from argbest.engine.verdict import Promise, rounded_up
from argbest.errors import listed
from argbest.experiment.forecast import Forecast
from argbest.experiment.status import Status
from argbest.learners.questions.collected import of_trials
from argbest.learners.questions.final import finished
from argbest.results import counted
from argbest.studies.analysis.collected import Analysis
from argbest.studies.analysis.collection import Collection
from argbest.studies.analysis.final import ONCE, FinalMeans
from argbest.studies.study import Study, Where

_DRAWN = "The blocks that were scored must have been drawn at random."
_IF_DRAWN = (
    "To narrow the bounds, give `final=True`, but only if the blocks that were scored were drawn "
    "at random, in numbers set beforehand."
)


def analyze_scores(table: Any, start: Where | None, options: dict[str, Any], final: bool) -> Status:
    """Answer from a table of scores. Its holes count as a random sample's only if it is `final`."""
    if isinstance(table, Table) and options.get("noise") is None:
        options = options | {"noise": _seen_bounds(table)}
    trials = Collection.read(table, options)
    problem, (arms, places, values) = trials.problem, trials.by_block()
    contest = of_trials(problem.replace(over=None), arms, places, values)
    sample = Sample(problem.arms, np.arange(1, len(arms) + 1), arms, values[0], places)
    analysis = ScoreAnalysis(problem, finished(problem, contest, is_sample=final), sample, [])
    unused = [f"Columns not used: {listed(trials.columns, 30)}."] * bool(trials.columns)
    status = analysis.summary(trials.left_out + unused)
    if start is not None and trials.blocks is not None:
        blocks = np.unique(np.column_stack([trials.arms, trials.blocks]), axis=0)[:, 1]
        known = Cells(problem.arms, problem.blocks or (), arms, blocks, values[0])
        Study.create(start, problem.replace(known=known)).close()
    return status


def _seen_bounds(table: Table) -> Bounded | None:
    """A table with no holes shows its own bounds."""
    lines = (table if table.replicates else as_blocks(table)).replicates
    if lines is None or lines.block is None or np.isin(lines.value, (0, 1)).all():
        return None
    cells = np.unique(lines.block * len(table.arms) + lines.arm)
    low, high = math.floor(lines.value.min()), math.floor(lines.value.max()) + 1
    is_whole = len(cells) == len(table.arms) * len(table.blocks or table.scenarios)
    return Bounded(low, high) if is_whole else None


class ScoreAnalysis(FinalMeans):
    """What holds whatever the missing scores are is proven. What needs a sample is approximate."""

    @property
    def _holes(self) -> Any:
        lacking = self.comparison.contest.cells.gaps.sum(axis=(0, 2))  # Of other objectives.
        return len(self.problem.blocks or ()) - self.counts() + lacking

    @property
    def _is_sure(self) -> bool:
        return not (self._holes.any() and self.comparison.contest.cells.is_sample)  # type: ignore[attr-defined]

    def promise(self) -> tuple[Promise, list[str]]:
        if not self._is_sure:
            return Promise("approximate", Promise.wording(self.problem, "approximate")), []
        goal = self.problem.question.goal(self.problem).rstrip(",")
        return Promise("proven", f"Proven: the answer is {goal}{self._whatever()}."), []

    def bound(self) -> str:
        if not self._is_sure:
            return super().bound()
        bound = self.problem.question.short_by(rounded_up(self.within))
        return f"For sure, {bound}{self._whatever()}."

    def _whatever(self) -> str:
        holes = counted(int(self._holes.sum()), "missing score")
        if not self._holes.any():
            return ". Every score is in"
        low, high = self.problem.noise.bounds or (-math.inf, math.inf)
        return f", whatever the {holes} may be from {low:g} to {high:g}"

    def notes(self) -> list[str]:
        return [] if self._is_sure else [ONCE, _DRAWN]

    def hints(self) -> list[str]:
        return [_IF_DRAWN] * (self._is_sure and self.answer.state != "certified")

    def outlook(self) -> Forecast | None:  # type: ignore[override]
        """Scoring in full the arms that are left would settle it."""
        holes = np.delete(self._holes, list(self.ruled_out()[0])).sum()
        return Forecast(int(holes), False) if self.answer.state == "running" else None

    summary = Analysis.summary
