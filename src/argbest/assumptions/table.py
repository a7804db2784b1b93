"""The truth is one of a table's rows."""

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.assumption import Assumption
from argbest.core.noise.base import FALSE_ALARM
from argbest.core.noise.checks import chi_square_limit
from argbest.core.problem import Problem
from argbest.core.rounding import last_place
from argbest.core.sample import Estimates

_ROUNDING = 1e-9


class OneOfRows(Assumption[Problem]):
    """The table lists every possibility."""

    form = "table"
    basis = "rows"

    def premise(self, problem: Problem) -> str:
        return "the true means are one of the table's rows"

    def learner(self, problem: Problem) -> str:
        return "decision-tree" if problem.noise.is_exact and not problem.tolerance else "sieve"

    def floor(self, problem: Problem, rows: Ints) -> float | None:
        from argbest.solvers.change_of_measure import scenario_lower_bound

        if problem.noise.spread is None:
            return None
        return float(np.mean([scenario_lower_bound(problem, row) for row in rows]))

    def distances(self, problem: Problem, means: Floats, enough: Floats) -> Floats:
        return np.array([np.abs(problem.table.means - row).max(axis=1).min() for row in means])

    def plausible_means(
        self, problem: Problem, found: Estimates, errors: Floats, rng: np.random.Generator
    ) -> Floats:
        return likely_row(problem.table.means, found, errors, rng)

    def contradiction(self, problem: Problem, found: Estimates) -> str | None:
        if problem.noise.is_exact:
            found = _widened_by_rounding(found)
        if possible_rows(problem, found).any() and not _too_far(problem, found):
            return None
        return "The results agree with none of the table's rows, under the stated noise."


def _widened_by_rounding(found: Estimates) -> Estimates:
    """A reward may be a cell cut short, or the other way round, as the decision trees allow."""
    means = np.nan_to_num(found.mean)
    slack = np.maximum([last_place(mean, 2) for mean in means], np.minimum(abs(means) / 10, 1e-4))
    return found._replace(low=found.low - slack, high=found.high + slack)


def _too_far(problem: Problem, found: Estimates) -> bool:
    """Under a stated sd, compare the squared errors from the nearest row with a chi-square."""
    noise, sd, tried = problem.noise, problem.noise.spread, found.trials > 0
    if not sd or noise.shape != "normal" or noise.basis != "stated" or problem.blocks:
        return False
    misses = np.abs(problem.table.means[:, tried] - found.mean[tried]) - problem.tolerance
    squares = (np.maximum(misses, 0) / sd) ** 2 + (found.sd[tried] / sd) ** 2
    limit = chi_square_limit(found.trials.sum(), 3 * FALSE_ALARM)
    return bool((squares @ found.trials[tried]).min() > limit)


def possible_rows(problem: Problem, found: Estimates) -> Bools:
    """Mark the table's rows that agree with every interval."""
    tried = found.trials > 0
    means = problem.table.means[:, tried]
    slack = problem.tolerance + _ROUNDING * np.abs(means).max(initial=0)
    agree = (means >= found.low[tried] - slack) & (means <= found.high[tried] + slack)
    return np.asarray(agree.all(axis=1))


def likely_row(rows: Floats, found: Estimates, errors: Floats, rng: np.random.Generator) -> Floats:
    """Draw a row, in proportion to the likelihood of the averages."""
    tried = found.trials > 0
    misfit = (((rows[:, tried] - found.mean[tried]) / errors[tried]) ** 2).sum(axis=1) / 2
    return rows[np.argmax(rng.gumbel(size=len(rows)) - misfit)].copy()
