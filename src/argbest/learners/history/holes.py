"""Fill a table's empty cells with plausible values."""

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.results import counted, percent

_DONORS = 500
_ROWS_AT_ONCE = 4096


def without_holes(problem: Problem) -> Problem:
    """Return the problem with its holes filled, so that its rows can serve as truths."""
    means = problem.table.means
    return with_means(problem, fill(means)) if np.isnan(means).any() else problem


def with_means(problem: Problem, means: Floats) -> Problem:
    """Put these means in the table, within the noise's bounds. Lines move with their cells."""
    table, lines = problem.table, problem.table.replicates
    means = np.clip(means, *(problem.noise.bounds or (-np.inf, np.inf)))
    if lines is not None:
        cells = lines.scenario, lines.arm
        lines = lines._replace(value=lines.value + (means[cells] - table.means[cells]))
    changed = Table(
        means,
        arms=table.arms,
        scenarios=table.scenarios,
        features=table.features,
        groups=table.groups,
        blocks=table.blocks,
        replicates=lines,
    )
    return problem.replace(source=changed)


def holes_note(problem: Problem) -> tuple[str, ...]:
    """Say what was filled in, if anything."""
    holes = np.isnan(problem.table.means)
    if not holes.any():
        return ()
    return (
        f"The table has {counted(int(holes.sum()), 'empty cell')} ({percent(holes.mean())}), "
        "filled from similar rows. Calibration and backtests take those values for the truth. The "
        "stopping rule has a margin for that, but none for cells that are empty because of what "
        "they would hold.",
    )


def fill(means: Floats) -> Floats:
    """Copy each hole from the most similar row that has the cell, moved to this row's level.

    Best guesses would make the rows look more alike than they are, and draws from a Gaussian model
    would give away a rare spike on the rest of its row. The same table always gets the same values.
    """
    known = ~np.isnan(means)
    if known.all():
        return means
    rng = np.random.default_rng(0)
    effect = _average(means, known, 0) + _average(means, known, None) * ~known.any(axis=0)
    deviations = np.where(known, means - effect, 0.0)
    order = rng.permutation(len(means))
    donors = np.union1d(order[:_DONORS], order[known[order].argmax(axis=0)])
    filled, holed = np.where(known, means, effect), np.flatnonzero(~known.all(axis=1))
    for start in range(0, len(holed), _ROWS_AT_ONCE):
        rows = holed[start : start + _ROWS_AT_ONCE]
        distance, shift = _compare(deviations, known, rows, donors, rng)
        ranked = np.argsort(distance, axis=1)
        place, arm = np.nonzero(~known[rows] & known[donors].any(axis=0))
        for rank in range(len(donors)):
            nearest = ranked[place, rank]
            has = known[donors[nearest], arm]
            copied = means[donors[nearest], arm] + shift[place, nearest]
            filled[rows[place[has]], arm[has]] = copied[has]
            place, arm = place[~has], arm[~has]
            if not len(place):
                break
    return filled


def _compare(
    deviations: Floats, known: Bools, rows: Ints, donors: Ints, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return how unlike each row and donor are on the cells that they share, and the row's lead.

    The distance is a draw from the posterior of their differences' variance. So a donor cannot
    win by sharing few cells, and no one donor serves all rows.
    """
    own, other = deviations[rows], deviations[donors].T
    mine, theirs = known[rows].astype(float), known[donors].T.astype(float)
    shared, total = mine @ theirs, own @ theirs - mine @ other
    squares = own**2 @ theirs + mine @ other**2 - 2 * own @ other
    levels = _average(own, known[rows], 1) - _average(other, known[donors].T, 0)
    shift = np.where(shared > 0, total / np.maximum(shared, 1), levels)
    spread, freedom = np.maximum(squares - total * shift, 0), np.maximum(shared - 1, 0)
    usual = spread.sum(axis=1, keepdims=True) / np.maximum(freedom.sum(axis=1, keepdims=True), 1)
    return (spread + usual + 1e-300) / rng.chisquare(freedom + 1), shift


def _average(values: Floats, known: Bools, axis: int | None) -> Floats:
    total = np.sum(values, axis=axis, where=known, keepdims=True)
    return total / np.maximum(known.sum(axis=axis, keepdims=True), 1)
