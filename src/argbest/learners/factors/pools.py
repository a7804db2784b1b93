"""The arms that a model weighs: all of a list, or else a fresh sample around the best so far."""

import numpy as np

from argbest.core.arms import Bools, Floats
from argbest.core.domain import distinct
from argbest.core.factors import Factors
from argbest.inference.kernel import Geometry

_AT_RANDOM = 600
_NEARBY = 1400
_UNROUNDED = 30  # Of those at random, in case the rules leave no round numbers.
_CENTRES = 5
_STEPS = (0.01, 0.03, 0.06, 0.1, 0.2, 0.4)  # Of a range.
_FINE = 0.15  # The share of the nearby candidates that are not rounded.
_CUBES = 10  # That are drawn, to take the one that is most spread out.
_NEAR = 0.06  # Of a range: trials that differ by less in every factor are near-copies.


def rounded(space: Factors, points: Floats) -> Floats:
    """Move each range's entries to round numbers that a person can set, within any constraints."""
    return space.domain.project(points, coarse=True)


def is_round(space: Factors, points: Floats) -> Bools:
    """Mark the points that rounding leaves as they are."""
    return np.asarray((rounded(space, points) == points).all(axis=1))


def near_copies(space: Factors, points: Floats, point: Floats) -> Bools:
    """Mark the points that have this one's levels, and nearly its numbers."""
    near = np.ones(len(points), dtype=np.bool_)
    for factor, entries, own in zip(space.factors, points.T, point[:, None], strict=True):
        if factor.is_range:
            near &= np.abs(factor.unit(entries) - factor.unit(own)) < _NEAR
        else:
            near &= entries == own
    return near


def latin_hypercube(space: Factors, count: int, rng: np.random.Generator) -> Floats:
    """Return points that cover each factor evenly. Some may be ruled out."""
    if space.domain.constraints:  # A cube would mostly lie outside them.
        drawn = distinct(rounded(space, space.sample(rng, _AT_RANDOM)))
        cubes = [rng.permutation(drawn)[:count] for _ in range(5 * _CUBES)]
    else:
        cubes = [_cube(space, count, rng) for _ in range(_CUBES)]
    geometry = Geometry(space.factors)
    return min(cubes, key=lambda cube: geometry.crowding(cube, cube).sum())


def _cube(space: Factors, count: int, rng: np.random.Generator) -> Floats:
    columns = []
    for factor in space.factors:
        if factor.is_range:
            columns.append(factor.along((rng.permutation(count) + rng.random(count)) / count))
        else:
            columns.append(rng.permutation(np.resize(rng.permutation(factor.open_levels), count)))
    return rounded(space, np.column_stack(columns).astype(np.float64))


def candidates(
    space: Factors, known: Floats, best: Floats, rng: np.random.Generator, *, ranked: bool = True
) -> Floats:
    """Return the known points, and after them distinct allowed ones, many near the `best`.

    If those are `ranked`, the first few have the most.
    """
    anywhere = space.sample(rng, _AT_RANDOM if len(best) or space.past else _AT_RANDOM // 4)
    drawn = [rounded(space, anywhere), anywhere[:_UNROUNDED]]
    if len(best):
        ranks = np.minimum(rng.geometric(0.5, _NEARBY), min(len(best), _CENTRES)) - 1
        near = _moved(space, best[ranks] if ranked else rng.choice(best, _NEARBY), rng)
        drawn += [rounded(space, near), space.domain.project(near[: int(_FINE * _NEARBY)])]
    return np.vstack([known, new_among(space, known, np.vstack(drawn))])


def new_among(space: Factors, known: Floats, points: Floats) -> Floats:
    """Return the distinct points that are allowed and not known, in their order."""
    known = distinct(known + 0.0)
    return distinct(np.vstack([known, points[space.allows(points)]]) + 0.0)[len(known) :]


def _moved(space: Factors, points: Floats, rng: np.random.Generator) -> Floats:
    """Change a few factors of each point: a level to any other, and a range by a step."""
    count, width = points.shape
    changed = rng.random(points.shape) < rng.uniform(0.5, min(width, 6), (count, 1)) / width
    changed[np.arange(count), rng.integers(width, size=count)] = True
    steps, moved = rng.choice(_STEPS, count), points.copy()
    for column, factor in enumerate(space.factors):
        if factor.is_range:
            shares = factor.unit(points[:, column]) + rng.normal(0, steps)
            new = factor.along(np.clip(shares, 0, 1))
        else:
            new = factor.draw(rng, count)
        moved[:, column] = np.where(changed[:, column], new, points[:, column])
    woken = space.domain.absent(points) & ~space.domain.absent(moved)
    return np.where(woken, space.sample(rng, count), moved) if woken.any() else moved
