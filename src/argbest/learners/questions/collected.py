"""A contest over results that are already in hand: totals by period, or single trials."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.problem import Problem
from argbest.inference.contrasts import Cells
from argbest.inference.dispersion import Dispersion, dispersion
from argbest.inference.wealth import Layout
from argbest.learners.questions.contest import start
from argbest.learners.questions.rounds import Contest

_MOST_SKEW = 20.0  # That is supposed of a total, which does not show its own.


def of_totals(
    problem: Problem,
    totals: Sequence[Sequence[Any]],
    changes: Any = None,
    layout: Layout = "periods",
) -> Contest:
    """Each total has its arm, its period's place, its trials, their sum, and their sd or None."""
    periods = max((total[1] for total in totals), default=0) + 1
    contest, scale = start(problem, layout, room=periods + 1, changes=changes), problem.scale
    cells, bounded = contest.cells, problem.noise.bounds is not None
    for arm, period, trials, total, sd in totals:
        if not trials or period < cells.first(arm, arm):  # It may have been added for that result.
            continue
        cells.counts[arm, period] = trials
        cells.sums[0, arm, period] = own = scale.inward_sum(total, trials)
        # Without an sd, bounded rewards are taken to lie at their bounds, which is the worst case.
        most = max(own - own**2 / trials, 0.0) if bounded else trials - 1
        cells.scatter[0, arm, period] = most if sd is None else (trials - 1) * scale.length(sd) ** 2
    counts = cells.counts.sum(axis=1)
    sizes, scatter = np.abs(cells.sums[0].sum(axis=1)), cells.scatter[0].sum(axis=1)
    skews = np.minimum(2 * np.sqrt(scatter * counts) / np.maximum(sizes, 1e-150), _MOST_SKEW)
    varied = counts * (scatter > 0)  # A gamma law's skewness stands in for the results' own.
    cells.powers[0, :, 1:] = np.column_stack([counts, 0 * counts, varied, varied * skews])
    return _looked_at(problem, contest)


def of_trials(
    problem: Problem,
    arms: Ints,
    places: Ints,
    values: Floats,
    changes: Any = None,
    layout: Layout = "trials",
) -> Contest:
    """`places` are the trials' cells. `values` has a line of rewards, and then each limit's.

    An outcome that a failed trial lacks is NaN.
    """
    contest = start(problem, layout, room=int(places.max(initial=0)) + 2, changes=changes)
    cells = contest.cells
    flat, shape = np.ravel_multi_index((arms, places), cells.counts.shape), cells.counts.shape

    def by_cell(line: Floats | None) -> Any:
        return np.bincount(flat, line, cells.counts.size).reshape(shape)

    cells.counts[:] = by_cell(None)
    for at, (outcome, line) in enumerate(zip(problem.outcomes, values, strict=True)):
        there, scaled = ~np.isnan(line), outcome.scale.inward(line)
        cells.gaps[at], cells.sums[at] = by_cell(1.0 * ~there), by_cell(np.nan_to_num(scaled))
        means = cells.sums[at] / np.maximum(cells.counts - cells.gaps[at], 1)
        cells.scatter[at] = by_cell(np.nan_to_num(scaled - means[arms, places]) ** 2)
        if outcome.noise.basis == "large samples":
            own, scaled = arms[there], scaled[there]
            cells.powers[at, own, 0] = scaled
            apart = scaled - cells.powers[at, own, 0]
            powers = [np.bincount(own, apart**power, shape[0]) for power in range(4)]
            cells.powers[at, :, 1:] = np.column_stack(powers)
    return _looked_at(problem, contest)


def turns_of(arms: Ints) -> Ints:
    """Return how many earlier trials each trial's arm had."""
    order = np.argsort(arms, kind="stable")
    turns = np.empty_like(order)
    turns[order] = np.arange(len(arms)) - np.searchsorted(arms[order], arms[order])
    return turns


def dispersion_of(problem: Problem, cells: Cells) -> Dispersion:
    """Test whether the rewards' leads are as steady from cell to cell as they should be."""
    counts = np.maximum(cells.counts, 1)
    means = problem.scale.outward(cells.sums[0] / counts)
    variances = cells.scatter[0] / counts / problem.scale.factor**2
    return dispersion(cells.counts, means, variances, binary=problem.noise.shape == "binary")


def _looked_at(problem: Problem, contest: Contest) -> Contest:
    counts = contest.cells.counts
    last = np.where(counts > 0, np.arange(1, counts.shape[1] + 1), 0).max(axis=1)
    contest.cells.done[:] = contest.seen[:] = contest.asked[:] = last
    contest.cells.dispersion = dispersion_of(problem, contest.cells).factor
    contest.look()
    return contest
