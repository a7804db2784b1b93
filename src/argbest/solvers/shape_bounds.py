"""The lower bound on expected pulls under a shape, from rivals of that shape close to a row."""

from collections.abc import Callable, Iterator

import numpy as np

from argbest.core.arms import Floats, span
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.solvers import change_of_measure
from argbest.solvers.designs import leads_of, solve_design

_CELLS = 3_000_000
_JUST_OVER = 1e-6
_SINKS = (0.0, 0.05, 0.12, 0.25, 0.5)  # How much of the way the top comes down to meet a rival.
_STRIDES = (1.0, 1.15, 1.4, 2.0)


def shape_lower_bound(problem: Problem, row: int, rivals: Callable[..., Iterator[Floats]]) -> float:
    """Return a lower bound on any correct learner's expected pulls when this row is the truth.

    The row must have the shape. Any list of rivals of that shape gives a lower bound, by change of
    measure.
    """
    sign = -1.0 if problem.minimize else 1.0
    means = sign * problem.table.means[row]
    eps = problem.eps * (1 + _JUST_OVER) + 1e-12 * float(np.abs(means).max()) + 1e-100
    low, high = sorted(sign * np.array(problem.noise.bounds or (-1e100, 1e100)))
    near = rivals(problem, means, eps, high)
    rows = [means, *(rival for rival in near if low <= rival.min() and rival.max() <= high)]
    finite = Problem(
        Table(sign * np.array(rows)),
        eps=problem.exact_eps,
        delta=problem.exact_delta,
        noise=problem.noise,
        minimize=problem.minimize,
    )
    return change_of_measure.scenario_lower_bound(finite, 0)


def peaks(
    means: Floats, eps: float, high: float, falls: Callable[[int], Floats]
) -> Iterator[Floats]:
    """Cut the means off at a level, and raise one arm above it, with what the shape drags along.

    `falls(arm)` is how far below that arm the shape lets each of the others be.
    """
    best = int(np.argmax(means))
    for arm in np.argsort(-means, kind="stable")[: 2 + _CELLS // (len(_SINKS) * len(means))]:
        fall = falls(arm)
        for sink in _SINKS:
            level = means[best] - sink * (means[best] - means[arm] + eps)
            level = min(level, high - eps * (1 + 1e-3))
            yield np.maximum(np.minimum(means, level), level + eps - fall)


def tilts(problem: Problem, means: Floats, eps: float) -> Iterator[Floats]:
    """Add the linear functions that are hardest to notice under the row's optimal design."""
    points, best = span(problem.features, intercept=problem.intercept), int(np.argmax(means))
    leads = leads_of(best, points, means, eps)
    if not len(leads.first):
        return
    leads = leads._replace(factor=leads.factor / leads.factor.max())
    weights = solve_design(points, leads, 0.02)[1].weights * 0.999 + 0.001 / len(means)
    white = np.linalg.solve(np.linalg.cholesky((points.T * weights) @ points), points.T).T
    good = np.flatnonzero(means >= means[best] - eps)
    allowed = max(_CELLS // (len(_STRIDES) * len(means)), 2)
    answers = [best, *good[good != best][: allowed // 2]]
    for answer in answers:
        steps = white - white[answer]
        lengths, room = np.sum(steps**2, axis=1), means[answer] - means + eps
        others = np.flatnonzero((lengths > 1e-20) & (room > 0))
        closest = others[np.argsort(room[others] / np.sqrt(lengths[others]), kind="stable")]
        for arm in closest[: min(allowed // 2, 300) if answer == best else 2]:
            tilt = white @ steps[arm] * (room[arm] / lengths[arm])
            yield from (means + stride * tilt for stride in _STRIDES)
