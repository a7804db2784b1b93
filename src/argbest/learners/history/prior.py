"""Fit a prior to past scenarios.

Scenarios differ most in how far apart their arms lie, so the rows are sorted by that into strata.
Each stratum has its own mean, level and size, and all share one pattern of correlations.
"""

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.problem import Problem
from argbest.learners.decisions import decided
from argbest.learners.history.cells import line_variances, replicate_squares
from argbest.learners.history.holes import fill
from argbest.learners.history.posterior import LOG_WEIGHT, Posterior

_MOST_ROWS = 1000
_FACTORS = 24
_STRATA = 4
_OVERLAP = 0.4  # How far a row's weight spreads, in strata.
_BORROWED_ROWS = 5  # The weight of the common pattern in a stratum's mean.
_SIZES = (0.4, 1.6)  # Each stratum enters once with each multiple of its variance.
_NOISE_LEVELS = 3
_WIDEST_LEVEL = 1e8  # Relative to the variance within a row; more would lose it to rounding.
_LEAST_OWN = 0.01


def fit_prior(problem: Problem) -> tuple[Posterior, float]:
    """Return the posterior before any reward, and the length on `problem.scale` of its unit."""
    table = problem.table
    rows = np.unique(np.linspace(0, len(table.scenarios) - 1, _MOST_ROWS).round().astype(np.int64))
    rows = rows[np.any(~np.isnan(table.means[rows]), axis=1)] if len(rows) > 1 else rows
    means = problem.scale.inward(table.means[rows])
    if (holes := np.isnan(means)).any():
        means[holes] = decided("fill", holes, lambda: fill(means)[holes].tolist())
    unit = _finest_difference(problem, means)
    means = means / unit
    level = means.mean(axis=1)
    centred = means - level[:, None]
    spread = _spreads(centred)
    pattern = np.mean(centred / spread[:, None], axis=0)
    residuals = centred - spread[:, None] * pattern
    loadings, own = _fit_factors(residuals / _spreads(residuals)[:, None], _FACTORS)
    usual = np.mean(np.sum(loadings**2, axis=0) + own)
    noise = _noise_variances(problem, rows, means * unit) / unit**2

    parts = []
    for members in _strata(spread):
        weights, count = members / members.sum(), members.sum()
        common = weights @ level + weights @ spread * pattern
        mean = (members @ means + _BORROWED_ROWS * common) / (count + _BORROWED_ROWS)
        size = (weights @ np.var(means - mean, axis=1) + 0.25) / usual
        level_variance = (
            weights @ (level - mean.mean()) ** 2 + 0.02 * level.var() + size * usual / 10
        )
        level_variance = min(level_variance, _WIDEST_LEVEL * size)
        for share, variances in _noise_levels(problem, noise, weights):
            parts += [(count * share, mean, level_variance, size * x, variances) for x in _SIZES]
    return _assemble(loadings, own, *map(np.array, zip(*parts, strict=True))), unit


def _assemble(
    loadings: Floats,
    own: Floats,
    weight: Floats,
    mean: Floats,
    level_variance: Floats,
    size: Floats,
    noise: Floats,
) -> Posterior:
    """Lay the parts out as a mixture, with the scenario's level as one more factor."""
    sizes = np.column_stack([level_variance, *[size] * len(loadings)])
    loadings = np.vstack([np.ones(len(own)), loadings])
    owns = size[:, None] * own
    arms = np.stack([mean, sizes @ loadings**2 + owns, np.ones_like(mean), owns], axis=1)
    factors = sizes[:, None] * np.eye(len(loadings))
    record = np.zeros((3, len(weight)))
    record[LOG_WEIGHT] = np.log(weight / weight.max())
    return Posterior(loadings, noise, record, arms, factors)


def _finest_difference(problem: Problem, means: Floats) -> float:
    """Return a length below which differences hardly matter. No spread is taken to be smaller."""
    spreads = means.std(axis=1)
    lengths = (
        problem.scale.length(problem.eps) / 5,
        float(np.median(spreads[spreads > 0])) / 50 if spreads.any() else 0.0,
        float(np.abs(means).max()) * 1e-13,
        problem.scale.length(problem.noise.spread or 0.0) * 1e-6,
    )
    return max(*lengths, 1e-150) if any(lengths) else 1.0


def _spreads(centred: Floats) -> Floats:
    return np.sqrt(np.mean(centred**2, axis=1) + 1)


def _strata(key: Floats) -> Floats:
    """Share each row among strata of about equal size, by its rank. Returns strata by rows."""
    rank = np.argsort(np.argsort(key.astype(np.float32), kind="stable"))
    place = (rank + 0.5) / len(key) * _STRATA - 0.5
    closeness = np.exp(-(((place - np.arange(_STRATA)[:, None]) / _OVERLAP) ** 2) / 2)
    return closeness / closeness.sum(axis=0)


def _noise_variances(problem: Problem, rows: Ints, means: Floats) -> Floats:
    """Return the variance of one reward in each cell of these rows, in the learners' units."""
    if problem.noise.bounds is not None:
        return np.maximum(means * (1 - means), 0.01)
    stated = problem.scale.length(problem.noise.spread or 0.0) ** 2
    if problem.noise.basis == "replicates" and problem.table.replicates is not None:
        squares, freedom = replicate_squares(problem.table, problem.scale.factor)
        squares, freedom = squares[rows], freedom[rows]
        if squares.any():
            return line_variances(squares, freedom, 1, squares.sum() / freedom.sum())
    return np.full(means.shape, stated)


def _noise_levels(problem: Problem, noise: Floats, weights: Floats) -> list[tuple[float, Floats]]:
    """Split a stratum by how noisy its rows are, if that is uneven, into (share, variances)."""
    whole = [(1.0, weights @ noise)]
    if problem.noise.basis != "replicates":
        return whole
    order = np.argsort(noise.mean(axis=1).astype(np.float32), kind="stable")
    ends = np.cumsum(weights[order])
    levels = []
    for level in range(_NOISE_LEVELS):
        inside = np.diff(np.clip(ends * _NOISE_LEVELS - level, 0, 1), prepend=0)
        levels.append((1 / _NOISE_LEVELS, inside @ noise[order]))
    return levels if levels[-1][1].mean() > 2 * levels[0][1].mean() else whole


def _fit_factors(residuals: Floats, most: int) -> tuple[Floats, Floats]:
    """Return loadings (factors by arms) and each arm's own variance, for rows of mean zero.

    The factors are the few patterns that explain most of how the rows differ.
    The fewer the rows, the more of the variance is left as the arms' own.
    """
    rows, arms = residuals.shape
    if rows < arms:
        loadings = np.linalg.eigh(residuals @ residuals.T)[1][:, -most:].T @ residuals
    else:
        sizes, directions = np.linalg.eigh(residuals.T @ residuals)
        loadings = (directions * np.sqrt(np.maximum(sizes, 0))).T[-most:]
    loadings = loadings * np.sqrt(max(1 - 1.2 / np.sqrt(rows), 0) / rows)
    variance = np.mean(residuals**2, axis=0)
    own = variance - np.sum(loadings**2, axis=0)
    return loadings, np.maximum(own, _LEAST_OWN * (variance.mean() or 1.0))
