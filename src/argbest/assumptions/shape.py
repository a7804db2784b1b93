"""What the assumptions about features share."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.assumption import Assumption
from argbest.core.problem import Problem
from argbest.core.sample import Estimates
from argbest.errors import listed

ROUNDING = 1e-9
_NEGLIGIBLE = 0.01  # Of eps: a table's cells are often rounded.


class Shape(Assumption[Problem]):
    """The means follow the arms' features. Its learner has its name."""

    is_shape = True

    @abstractmethod
    def rivals(self, problem: Problem, means: Floats, eps: float, high: float) -> Iterator[Floats]:
        """Yield nearby means of this shape that each raise one arm just over eps above the best.

        Larger is better, and no mean should pass `high`.
        """

    def learner(self, problem: Problem) -> str:
        return self.kind

    def floor(self, problem: Problem, rows: Ints) -> float | None:
        from argbest.solvers.change_of_measure import shape_lower_bound

        if problem.noise.spread is None or shape_warnings(problem, rows):
            return None
        return float(np.mean([shape_lower_bound(problem, int(row), self.rivals) for row in rows]))

    def plausible_means(
        self, problem: Problem, found: Estimates, errors: Floats, rng: np.random.Generator
    ) -> Floats | None:
        """An untried arm is like the nearest tried one."""
        if not (tried := found.trials > 0).any():
            return None
        means, known = rng.normal(found.mean, errors), problem.features[tried]
        seen = means[tried]
        for arm in np.flatnonzero(~tried):
            means[arm] = seen[np.argmin(((known - problem.features[arm]) ** 2).sum(axis=1))]
        return means


def allowance(problem: Problem, found: Estimates) -> float:
    """Return how far a mean may lie from the shape, by the tolerance and by rounding."""
    size = np.nanmax(np.abs(found.mean), initial=0)
    return problem.tolerance + _NEGLIGIBLE * problem.eps + ROUNDING * size


def shape_warnings(problem: Problem, rows: Ints | None = None) -> list[str]:
    """Name the rows, of these or of all, that lie further from the shape than the tolerance."""
    table = problem.table
    rows = np.arange(len(table.scenarios)) if rows is None else rows
    means = table.means[rows]
    slack = ROUNDING * np.abs(means).max(axis=1)
    slack += _NEGLIGIBLE * problem.eps or 1e-5 * np.ptp(means, axis=1)
    distances = problem.assumption.distances(problem, means, problem.tolerance + slack)
    broken = distances > problem.tolerance + slack
    if not broken.any():
        return []
    names = listed([table.scenarios[row] for row in np.sort(rows[broken])])
    subject = "The means break" if len(table.scenarios) == 1 else "These scenarios break"
    which = "" if len(table.scenarios) == 1 else f": {names}"
    return [
        f"{subject} `assume={problem.assume!r}`{which}. The guarantee does not cover them. "
        f"It would with `tolerance={distances.max() * 1.005:.3g}`."
    ]
