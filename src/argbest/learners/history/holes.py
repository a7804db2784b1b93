"""Fill a table's empty cells with plausible draws."""

import numpy as np

from argbest.classes.arms import Bools, Floats
from argbest.classes.table import Table
from argbest.learners.history.factors import fit_factors
from argbest.problem import Problem
from argbest.results import counted, percent

_FACTORS = 6
_ROUNDS = 6
_FEWEST_TO_RANK = 8
_ROWS_AT_ONCE = 4096


def without_holes(problem: Problem) -> Problem:
    """Return the problem with its holes filled, so that its rows can serve as truths."""
    table = problem.table
    if not np.isnan(table.means).any():
        return problem
    filled = Table(
        np.clip(fill(table.means), *(problem.noise.bounds or (-np.inf, np.inf))),
        arms=table.arms,
        scenarios=table.scenarios,
        features=table.features,
        groups=table.groups,
        blocks=table.blocks,
        replicates=table.replicates,
    )
    return problem.replace(source=filled)


def holes_note(problem: Problem) -> tuple[str, ...]:
    """Say what was filled in, if anything."""
    holes = np.isnan(problem.table.means)
    if not holes.any():
        return ()
    return (
        f"The table has {counted(int(holes.sum()), 'empty cell')} ({percent(holes.mean())}), "
        "filled with draws that suit the rest of each row. Calibration and backtests take those "
        "draws for the truth. The stop has a margin for that, but none for cells that are empty "
        "because of what they would hold.",
    )


def fill(means: Floats) -> Floats:
    """Draw each hole given the rest of its row, from a factor model (stochastic EM).

    Best guesses would make the rows look more alike than they are; draws keep their spread.
    The same table always gets the same draws.
    """
    known = ~np.isnan(means)
    if known.all():
        return means
    rng = np.random.default_rng(0)
    overall = _average(means, known, None)
    level, effect = np.zeros((len(means), 1)), np.zeros((1, means.shape[1]))
    for _ in range(_ROUNDS):
        level = _average(means - overall - effect, known, 1)
        effect = _average(means - overall - level, known, 0)
    base = overall + level + effect
    squares = (means - base) ** 2
    counts = known.sum(axis=1, keepdims=True)
    # A row's level uses up one of its cells, and the table's usual spread stands in for it.
    size = np.sqrt(_average(squares, known, 1) * counts + _average(squares, known, None))
    size = np.maximum(size / np.sqrt(np.maximum(counts, 1)), 1e-150)
    residuals = np.where(known, (means - base) / size, rng.standard_normal(means.shape))
    for _ in range(_ROUNDS):
        loadings, own = fit_factors(residuals, _FACTORS)
        for start in range(0, len(means), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            residuals[rows] = _redraw(residuals[rows], known[rows], loadings, own, rng)
    typical = size * np.sqrt(np.mean(residuals**2, axis=0)) * rng.standard_normal(means.shape)
    return np.where(known, means, base + _reshaped(size * residuals, known, typical))


def _reshaped(deviations: Floats, known: Bools, typical: Floats) -> Floats:
    """Trade each draw for the known value of the same rank, so that rare spikes are drawn too.

    `typical` is a sample of what the model draws for each arm.
    """
    for arm in np.flatnonzero(~known.all(axis=0) & (known.sum(axis=0) >= _FEWEST_TO_RANK)):
        holes, seen = ~known[:, arm], np.sort(deviations[known[:, arm], arm])
        ranks = np.searchsorted(np.sort(typical[:, arm]), deviations[holes, arm])
        deviations[holes, arm] = seen[(2 * ranks + 1) * len(seen) // (2 * len(known) + 2)]
    return deviations


def _redraw(
    residuals: Floats, known: Bools, loadings: Floats, own: Floats, rng: np.random.Generator
) -> Floats:
    """Draw whole rows from the model, then move each toward its known cells (Matheron's rule)."""
    factors = len(loadings)
    draw = rng.standard_normal(known.shape) * np.sqrt(own)
    draw += rng.standard_normal((len(known), known.shape[1])) @ loadings.T @ _unit_rows(loadings)
    pairs = (loadings[:, None] * loadings).reshape(factors * factors, -1)
    precision = ((known / own) @ pairs.T).reshape(-1, factors, factors) + np.eye(factors)
    pull = (known * (residuals - draw) / own) @ loadings.T
    shift = np.linalg.solve(precision, pull[..., None])[..., 0] @ loadings
    return np.where(known, residuals, draw + shift)


def _unit_rows(loadings: Floats) -> Floats:
    """Drawing through these makes the result independent of the signs that LAPACK picks."""
    return loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-150)


def _average(values: Floats, known: Bools, axis: int | None) -> Floats:
    total = np.sum(values, axis=axis, where=known, keepdims=True)
    return total / np.maximum(known.sum(axis=axis, keepdims=True), 1)
