"""Trade-offs whose true fronts are known: measured ones, and more made from single outcomes."""

import csv
import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import surfaces
from spaces import Space

import argbest as ab
from argbest.core.pareto import beaten, covers, undominated

LISTED = ("levels", "levels", "relabelled", "opposed", "price", "target", "limit")
SMOOTH = ("surfaces", "price", "target", "mixture", "band")
MOST_ARMS = 2000  # Of a list that is made here. A random part of a longer one is taken.


class Case(NamedTuple):
    space: ab.Factors
    means: Callable[[np.ndarray], dict[str, np.ndarray]]
    """Each outcome's true means at some points."""
    aims: dict[str, str | float]
    """By objective: "max", "min" or a target. One with a formula is named as "price=..."."""
    eps: dict[str, float]
    limits: tuple[str, ...] = ()

    def problem(
        self, size: float = 1.0, noise: float | None = 0.0, **options: object
    ) -> ab.Problem:
        """Pose it at a multiple of each eps, with a noise whose sd is a multiple of that.

        A noise of None is not stated.
        """
        eps = {name: size * own for name, own in self.eps.items()}
        asked = [f"{name}:{aim}:{eps[name.split('=')[0]]}" for name, aim in self.aims.items()]
        noises = {name: f"gaussian:{noise * own}" if noise else "none" for name, own in eps.items()}
        noises = dict.fromkeys(eps, "gaussian") if noise is None else noises
        noises.pop("price", None)
        given = {"objective": asked, "limit": self.limits, "noise": noises, "delta": 0.1}
        return ab.Problem(self.space, **given | options)


class Truth:
    """Judges lists of points. Over ranges, the front is found by an evolutionary search."""

    def __init__(self, case: Case, problem: ab.Problem) -> None:
        self._case, self._problem, space = case, problem, problem.factors
        self.eps = np.array([aim.eps for aim in problem.objectives])
        rng = np.random.default_rng(0)
        points = space.points if space.is_listed else space.sample(rng, 4000)
        for step in () if space.is_listed else np.geomspace(0.2, 0.01, 12):
            best = points[undominated(np.floor(20 * self.values(points) / self.eps[:, None]))]
            near = rng.choice(best if len(best) else points, 800)
            moves = rng.normal(0, step, near.shape) * (rng.random(near.shape) < 0.6)
            moves *= [factor.is_range for factor in space.factors]
            near = space.domain.project(np.where(moves, np.clip(near + moves, 0, 1), near))
            points = np.vstack([best, near[space.allows(near)]])
        self.front = (values := self.values(points))[:, undominated(values)]

    def values(self, points: np.ndarray, *, with_slack: bool = False) -> np.ndarray:
        """Return each objective's values, with NaN where a limit is missed."""
        means = self._case.means(points)
        found = np.array([aim.upward(means[aim.name]) for aim in self._problem.objectives])
        for limit in self._problem.question.limits:
            found[:, ~limit.is_met(means[limit.column], limit.slack * with_slack)] = np.nan
        return found

    def is_covered(self, points: np.ndarray, times: float = 1.0) -> bool:
        values = self.values(points, with_slack=True)
        return bool(covers(values, self.front, times * self.eps).any(axis=0).all())

    def is_right(self, points: np.ndarray, times: float = 1.0) -> bool:
        values = self.values(points, with_slack=True)
        is_beaten = beaten(values, self.front, times * self.eps).any()
        return self.is_covered(points, times) and not (is_beaten or np.isnan(values).any())


def tabled(space: ab.Factors, columns: dict[str, np.ndarray], *rest: object) -> Case:
    """Return the case of a list. A column named "price" is known beforehand."""
    space = ab.Factors.assemble(space.domain, space.points)
    space.columns = {name: own for name, own in columns.items() if name == "price"}

    def means(points: np.ndarray) -> dict[str, np.ndarray]:
        arms = np.array([space.number_of(point) for point in points], dtype=int)
        return {name: own[arms] for name, own in columns.items()}

    return Case(space, means, *rest)


@functools.cache
def measured(folder: Path) -> dict[str, Case]:
    """Read the spaces with several measured outcomes that a folder's `index.csv` lists."""
    found = {}
    for line in csv.DictReader((folder / "index.csv").read_text(encoding="utf-8").splitlines()):
        path, asked = folder / f"{line['name']}.csv", line["outcomes"].split()
        names, aims, eps = zip(*(each.split(":") for each in asked), strict=True)
        tables = [ab.read_table(path, factors=line["factors"], value=name) for name in names]
        own = [table.truths.means[0] for table in tables], aims, map(float, eps)
        found[line["name"]] = tabled(tables[0], *(dict(zip(names, x, strict=True)) for x in own))
    return found


def usual_eps(values: np.ndarray) -> float:
    """Return a tenth of the way from the median to the largest."""
    return float((values.max() - np.median(values)) or np.ptp(values) or 1.0) / 10


@functools.cache
def _read(space: Space) -> tuple[ab.Factors, np.ndarray]:
    problem = space.problem()
    return problem.factors, problem.table.means[0] * (-1 if space.minimize else 1)


def from_space(source: Space, kind: str, rng: np.random.Generator) -> Case:
    """Give a measured space further outcomes.

    They are its values at other "levels" of one factor; a copy with its levels "relabelled"; such a
    copy less the values themselves, as "opposed"; or a known "price" for each level. A "target" is
    on the values, beside a price, and a "limit" is on a relabelled copy.
    """
    whole, values = _read(source)
    points, factors = whole.points, whole.factors
    if kind == "levels" and (found := _by_levels(whole, values, rng)):
        return found
    kept = np.sort(rng.permutation(len(values))[: rng.choice([60, 200, MOST_ARMS, MOST_ARMS])])

    def by_level(draw: Callable[[int], np.ndarray]) -> np.ndarray:
        columns = zip(factors, points[kept].T.astype(int), strict=True)
        return np.column_stack([draw(len(factor.levels))[own] for factor, own in columns])

    def relabelled() -> np.ndarray:
        apart = (np.count_nonzero(points != own, axis=1) for own in by_level(rng.permutation))
        return values[[(own + rng.random(len(own))).argmin() for own in apart]]

    columns, aims, limits = {"A": values[kept]}, {"A": "max"}, ()
    if kind in ("price", "target", "limit"):
        columns["price"], aims["price"] = by_level(lambda n: rng.lognormal(size=n)).sum(1), "min"
    for name in {"price": "", "target": "", "opposed": "B", "limit": "B"}.get(
        kind, rng.choice(["B", "B", "BC"])
    ):
        columns[name], aims[name] = relabelled() - (kind == "opposed") * values[kept], "max"
    eps = {name: usual_eps(-own if name == "price" else own) for name, own in columns.items()}
    if kind == "target":
        aims["A"] = float(np.quantile(columns["A"], rng.uniform(0.5, 0.97)))
    if kind == "limit":
        limits = (f"B>={np.quantile(columns['B'], 0.6)}+-{eps['B']}",)
        del aims["B"]
    return tabled(ab.Factors.assemble(whole.domain, points[kept]), columns, aims, eps, limits)


def _by_levels(whole: ab.Factors, values: np.ndarray, rng: np.random.Generator) -> Case | None:
    """Take the results at two to four levels of a factor as outcomes, if enough arms have all."""
    for column in rng.permutation(len(whole.factors)):
        rest, own = np.delete(whole.points, column, axis=1), whole.points[:, column]
        levels = rng.permutation(np.unique(own))[: rng.choice([2, 2, 2, 3, 4])]
        tables = [
            dict(zip(map(tuple, rest[own == x]), values[own == x], strict=True)) for x in levels
        ]
        shared = sorted(set.intersection(*map(set, tables)))
        if len(shared) >= 60 and len(levels) > 1:
            space = ab.Factors.assemble(whole.domain, np.insert(shared, column, levels[0], axis=1))
            found = [np.array([table[key] for key in shared]) for table in tables]
            columns = dict(zip("ABCD", found, strict=False))
            eps = {name: usual_eps(each) for name, each in columns.items()}
            return tabled(space, columns, dict.fromkeys(columns, "max"), eps)
    return None


def from_surface(surface: surfaces.Surface, kind: str, rng: np.random.Generator) -> Case:
    """Give a surface a second outcome: a mirrored copy, or a price that is linear in its ranges.

    A "target" is on its height, as it is for a "mixture", whose ranges add up to 1. A "band" asks
    for the cheapest point between two limits on the height.
    """
    is_range = np.array([isinstance(own, str) for own in surface.factors.values()])
    names = np.array([*surface.factors])[is_range]
    total = f"{'+'.join(names)}=1" if kind == "mixture" and len(names) > 2 else None
    space = ab.Factors(surface.factors, limit=total)
    prices = is_range * rng.lognormal(1, 0.7, len(is_range)).round(2)
    order = np.arange(len(is_range))
    order[is_range], flips = (
        rng.permutation(order[is_range]),
        is_range & (rng.random(len(order)) < 0.5),
    )

    def means(points: np.ndarray) -> dict[str, np.ndarray]:
        if kind == "surfaces":
            mirrored = np.where(flips, 1 - points[:, order], points[:, order])
            return {"A": surface.heights(points), "B": surface.heights(mirrored)}
        return {"A": surface.heights(points), "price": points @ prices}

    sample = means(space.sample(rng, 2000))
    eps = {name: usual_eps(-own if name == "price" else own) for name, own in sample.items()}
    if kind == "surfaces":
        return Case(space, means, {"A": "max", "B": "max"}, dict.fromkeys("AB", surface.eps))
    formula = "+".join(f"{own}*{name}" for own, name in zip(prices[is_range], names, strict=True))
    aims, level = {f"price={formula}": "min"}, np.quantile(sample["A"], rng.uniform(0.5, 0.95))
    if kind == "band":
        band = f"A>={level}+-{eps['A']}", f"A<={level + 3 * eps['A']}+-{eps['A']}"
        return Case(space, means, aims, eps, band)
    aims = {} if kind == "target" and rng.random() < 0.3 else aims
    eps = eps if aims else {"A": eps["A"] / 3}
    return Case(space, means, {"A": "max" if kind == "price" else float(level)} | aims, eps)
