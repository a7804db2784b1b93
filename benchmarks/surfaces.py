"""Continuous surfaces to search: made-up families, and emulators of measured spaces.

A made-up surface is shifted, and most are rotated, anew for each seed. All run from 0 to 1.
"""

import csv
import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from spaces import Space

EMULATED = ("barrel", "silver", "films", "flow", "colours", "enzymes", "pipetting-water")
EMULATED += ("kinetics", "emulated-i", "emulated-ii", "storm", "sorting")

Heights = Callable[[np.ndarray], np.ndarray]


class Surface(NamedTuple):
    factors: dict[str, object]
    heights: Heights
    """The true means of points, which have a level's index or a range's number for each factor."""
    best: float
    eps: float
    """A tenth of the way from the best to the median, as for the measured spaces."""

    @classmethod
    def of(cls, factors: dict[str, object], heights: Heights) -> "Surface":
        """Find the best by a random search that narrows around the best points so far."""
        rng = np.random.default_rng(0)
        levels = np.array([0 if isinstance(f, str) else len(f) for f in factors.values()])
        points = rng.random((4000, len(factors)))
        points = np.where(levels, np.floor(points * levels), points)
        median = np.median(values := heights(points))
        kept = np.argsort(-values)[:40]
        points, values = points[kept], values[kept]
        for step in np.geomspace(0.2, 0.001, 120):
            moves = rng.normal(0, step, points.shape) * (rng.random(points.shape) < 0.6)
            moved = np.where(levels, points, np.clip(points + moves, 0, 1))
            better = (found := heights(moved)) > values
            points[better], values[better] = moved[better], found[better]
        return cls(factors, heights, values.max(), (values.max() - median) / 10)


def _bump(z: np.ndarray, width: float) -> np.ndarray:
    return np.exp(-(z**2).sum(axis=1) / (2 * width**2))


def _peaks(z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    centres, heights = rng.uniform(-0.5, 0.5, (8, z.shape[1])), np.linspace(0.5, 1, 8)
    return (heights * np.exp(-cdist(z, centres, "sqeuclidean") / 0.15)).max(axis=1)


def _waves(z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    rates = rng.normal(0, 3, (z.shape[1], 30)) * rng.uniform(0.3, 1.2, (z.shape[1], 1))
    return np.cos(z @ rates + rng.uniform(0, 7, 30)).sum(axis=1)


def _ramp(z: np.ndarray) -> np.ndarray:
    return np.linspace(0, 1, z.shape[1])


def _length(z: np.ndarray) -> np.ndarray:
    return np.linalg.norm(z, axis=1)


def _bent_ridge(z: np.ndarray, _: object) -> np.ndarray:
    return _bump(z, 0.6) * _bump(z[:, 1:2] - 2 * z[:, :1] ** 2 + z[:, :1] / 2, 0.13)


def _two_hills(z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.maximum(_bump(z, 0.2), 0.8 * _bump(z - rng.choice([-0.35, 0.35], z.shape[1]), 0.3))


def _rosenbrock(z: np.ndarray, _: object) -> np.ndarray:
    before, after = 3 * z[:, :-1] + 1, 3 * z[:, 1:] + 1
    return -np.log1p((10 * (before**2 - after) ** 2 + (before - 1) ** 2 / 10).sum(axis=1))


SHAPES = {  # The dimensions, whether it is rotated, and the height at an offset from its centre.
    "bent ridge": ((3, 4), False, _bent_ridge),
    "two hills": ((2, 3, 4), False, _two_hills),
    "ellipsoid": ((3, 5, 8), True, lambda z, _: -(z**2) @ 30 ** _ramp(z)),
    "rosenbrock": ((2, 3, 4), False, _rosenbrock),
    "rastrigin": ((2, 3), True, lambda z, _: (np.cos(20 * z) - 25 * z**2).sum(axis=1)),
    "sharp ridge": ((2, 3, 5), True, lambda z, _: -(z[:, 0] ** 2) - _length(z[:, 1:])),
    "powers": ((3, 6), True, lambda z, _: -(np.abs(3 * z) ** (2 + 4 * _ramp(z))).sum(axis=1)),
    "sector": ((2, 4), True, lambda z, _: -(((z * np.where(z > 0, 5, 1)) ** 2).sum(1) ** 0.9)),
    "cliff": ((3, 4), True, lambda z, _: _bump(z, 0.5) / (1 + np.exp(25 * (z[:, 0] - 0.1)))),
    "few matter": ((6, 10), False, lambda z, _: _bump(z * 0.5 ** np.arange(z.shape[1]), 0.2)),
    "peaks": ((2, 3, 4), False, _peaks),
    "waves": ((1, 2, 3, 5), False, _waves),
}


def made_up(name: str, seed: int) -> Surface:
    """Return one of a family. Every other one has a catalyst, which shifts and scales it."""
    sizes, rotated, height = SHAPES[name]
    rng = np.random.default_rng([seed, *name.encode()])
    size, levels = rng.choice(sizes), 4 * (seed % 2)
    centre, shifts = rng.uniform(0.15, 0.85, size), rng.normal(0, 0.08, (4, size))
    turn = np.linalg.qr(rng.normal(size=(size, size)))[0] if rotated else np.eye(size)

    def plain(points: np.ndarray) -> np.ndarray:
        return height((points - centre) @ turn, np.random.default_rng(seed))

    losses = rng.permutation(4) * plain(rng.random((200, size))).std() / 3

    def heights(points: np.ndarray) -> np.ndarray:
        if not levels:
            return plain(points)
        level = points[:, -1].astype(int)
        return plain(points[:, :-1] + shifts[level]) - losses[level]

    factors = {f"x{at}": "0:1" for at in range(size)}
    return Surface.of(factors | ({"catalyst": list("ABCD")} if levels else {}), heights)


@functools.cache
def _emulator(path: str, names: tuple[str, ...], minimize: bool) -> Surface:
    with open(path, encoding="utf-8") as file:
        lines = list(csv.DictReader(file))[:400]
    factors, columns = {}, []
    for name in names:
        try:
            levels, codes = np.unique([float(line[name]) for line in lines], return_inverse=True)
            factors[name], codes = "0:1", codes / max(len(levels) - 1, 1)
        except ValueError:
            levels, codes = np.unique([line[name] for line in lines], return_inverse=True)
            factors[name] = levels.tolist()
        columns.append(codes)
    known, is_range = np.column_stack(columns), np.array([f == "0:1" for f in factors.values()])
    values = np.array([float(line["value"]) for line in lines]) * (-1 if minimize else 1)

    def likeness(points: np.ndarray) -> np.ndarray:
        apart = cdist(points[:, is_range], known[:, is_range], "sqeuclidean") / 0.3
        for at in np.flatnonzero(~is_range):
            apart += 0.5 * (points[:, [at]] != known[:, at])
        far = np.sqrt(3 * apart)
        return (1 + far) * np.exp(-far)

    weights = np.linalg.solve(likeness(known) + 0.03 * np.eye(len(known)), values - values.mean())
    return Surface.of(factors, lambda points: likeness(points) @ weights)


def emulator(space: Space) -> Surface:
    """Return a Matérn 3/2 regression on 400 arms of a measured space, its numbers made ranges."""
    return _emulator(str(space.path), tuple(space.factors), space.minimize)
