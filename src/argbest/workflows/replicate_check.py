"""Judge a backtest's answers on replicates that were kept from its runs.

Those lines are noisy, so even right answers often look wrong on them. What they can test is the
drawn truths: answers should look good on the real lines as often as on lines simulated from those.
"""

from dataclasses import dataclass

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.problem import Problem
from argbest.core.table import Replicates, Table
from argbest.engine.executors import Executor
from argbest.learners.history.cells import has_repeats, measured_variances
from argbest.results import Result, percent
from argbest.workflows.cross_validation import Fold, faced, fold_runs, truths_behind

_CLEAR = 3.0  # Standard errors.


@dataclass(frozen=True)
class ReplicateCheck(Result):
    """The share of answers within eps of the best on the held-out half of the replicates.

    `expected` is what that share should be if the backtest's truths are right, and `se` the
    standard error of the difference.
    """

    good_rate: float
    expected: float
    se: float

    def __str__(self) -> str:
        return (
            f"Judged on replicates that were kept from the runs, {percent(self.good_rate)} of "
            "answers look good. Their noise hides some that are: if the figures above are right, "
            f"about {percent(self.expected)} should look so."
        )

    def warnings(self) -> list[str]:
        """Say if the real lines are clearly harsher than the simulated ones."""
        if self.expected - self.good_rate <= _CLEAR * self.se:
            return []
        return [
            "The answers did clearly worse on held-out replicates than the cells' errors explain, "
            "so these figures may flatter. Give a larger `cell_noise=`."
        ]


def check_on_replicates(
    problem: Problem, ready: list[Fold], seed: int, executor: Executor, max_pulls: int | None
) -> ReplicateCheck | None:
    """Draw truths from half of each cell's lines, run on them, and judge on the other half."""
    table, rng = problem.table, np.random.default_rng([seed, 6])
    if (measured := measured_variances(table)) is None:
        return None
    assert table.replicates is not None
    shown, spare = _halves(table.replicates, len(table.arms), rng)
    means, counts = _means(shown, table)
    half = Table(means, arms=table.arms, replicates=shown)
    stated = problem.cell_noise and problem.cell_noise * np.sqrt(2)
    if stated is None and not has_repeats(half):
        stated = np.sqrt(np.mean(measured[0] / np.maximum(counts, 1)))
    truths, _ = truths_behind(
        problem.replace(source=half, cell_noise=stated), faced(ready), seed, None
    )
    real, counts = _means(spare, table)
    sd = np.sqrt(measured[0] / np.where(counts, counts, np.nan))
    found = []
    for truth, _, out, _ in fold_runs(ready, truths, seed, executor, max_pulls=max_pulls):
        judged = out.certified & (counts[out.rows, out.answers] > 0)
        rows, answers = out.rows[judged], out.answers[judged]
        like = truth.table.means[rows] + sd[rows] * rng.normal(size=sd[rows].shape)
        found.append([rows, *(_looks_good(problem, x, answers) for x in (real[rows], like))])
    rows, good, expected = np.concatenate(found, axis=1)
    if len(np.unique(rows)) < 2:
        return None
    # Runs on one scenario share its lines, so scenarios are the sample.
    excess = np.bincount(rows, good - expected - np.mean(good - expected))
    se = float(np.linalg.norm(excess)) / len(rows)
    return ReplicateCheck(float(good.mean()), float(expected.mean()), se)


def _halves(lines: Replicates, arms: int, rng: np.random.Generator) -> list[Replicates]:
    """Deal each cell's lines out in turn, in random order."""
    cells = lines.scenario * arms + lines.arm
    order = np.lexsort([rng.random(len(cells)), cells])
    turn = (np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])) % 2
    return [lines._replace(block=None).take(order[turn == half]) for half in (0, 1)]


def _means(lines: Replicates, table: Table) -> tuple[Floats, Ints]:
    cells, size = lines.scenario * len(table.arms) + lines.arm, table.means.size
    counts = np.bincount(cells, minlength=size)
    means = np.bincount(cells, lines.value, size) / np.where(counts, counts, np.nan)
    return means.reshape(table.shape), counts.reshape(table.shape)


def _looks_good(problem: Problem, means: Floats, answers: Ints) -> Bools:
    means = -means if problem.minimize else means
    return means[np.arange(len(means)), answers] >= np.fmax.reduce(means, axis=1) - problem.eps
