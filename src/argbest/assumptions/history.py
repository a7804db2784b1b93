"""The rows are past cases, and the truth is a new one like them.

The learner's prior is a mixture of Gaussians fitted to the rows. It pulls the arm that most narrows
the gaps between the leader and its main challengers. It stops when minus the log of its risk, plus
a term that grows with the pulls, passes a calibrated threshold. The option `threshold` sets that by
hand, with no guarantee.

Calibration simulates the stated noise: bounded rewards at their two bounds, and `variance:V` as the
worst of several shapes. With none stated, it draws each cell's own residuals again. A bound on the
cells' error is lowered if the table is too smooth to hold so much.
"""

import numpy as np

from argbest.assumptions.table import likely_row
from argbest.core.arms import Floats
from argbest.core.assumption import Untestable
from argbest.core.problem import Problem
from argbest.core.sample import Estimates


class LikeThePast(Untestable[Problem]):
    """The new scenario and the rows are draws from one population."""

    form = "history"
    basis = "past"

    def premise(self, problem: Problem) -> str:
        return "the new scenario comes from the same population as the table's rows"

    def learner(self, problem: Problem) -> str:
        return "history"

    def plausible_means(
        self, problem: Problem, found: Estimates, errors: Floats, rng: np.random.Generator
    ) -> Floats:
        """Draw a past row, and move it towards the averages."""
        rows = problem.table.means
        rows = np.where(np.isnan(rows), np.nanmean(rows), rows)
        novelty = rows.std(axis=0) / 2
        means = likely_row(rows, found, np.hypot(errors, novelty), rng)
        return means + np.nan_to_num(found.mean - means) * novelty**2 / (errors**2 + novelty**2)

    def contradiction(self, problem: Problem, found: Estimates) -> str | None:
        """A new scenario may leave the table's range, but not by as much again."""
        low, high = np.nanmin(problem.table.means), np.nanmax(problem.table.means)
        beyond = np.maximum(low - found.high, found.low - high)
        if beyond[arm := int(beyond.argmax())] <= high - low:
            return None
        return (
            f"{problem.arms[arm]} averages {found.mean[arm]:g}, far outside the table's values, "
            f"which run from {low:g} to {high:g}, so this case is unlike the past ones."
        )
