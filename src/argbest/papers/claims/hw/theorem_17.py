"""Hanneke & Wang, Theorem 17."""

import numpy as np

from argbest import gallery
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.measures import dec_curve
from argbest.papers.claims.record import Record
from argbest.solvers.gamma import maximin_volume

STATEMENT = """Every learnable class has dec below 1. The reason is that dec is at most 1 - gamma at
every centre and radius, since a constraint can only take rows away."""

_RADII = [step / 10 for step in range(11)]


def run(record: Record) -> None:
    rng = np.random.default_rng(record.seed)
    tables = {
        "tree of depth 3": gallery.tree(depth=3),
        "informative arm": gallery.informative(k=6),
        "lock": gallery.lock(k=4, eps1=0.3, eps2=0.4),
        "random 10 x 6": Table(rng.integers(17, size=(10, 6)) / 16),
    }
    rows, curves, below, reached, checked = [], {}, [], [], []
    for name, table in tables.items():
        problem = Problem(table, eps=0.1, noise="none")
        ceiling = 1 - maximin_volume(problem).lower
        points = dec_curve(problem, radii=_RADII, center="mean").points
        curves[name] = [point.upper for point in points]
        rows.append([name, *(curves[name][step] for step in (2, 3, 4, 10)), ceiling])
        below.append(max(curves[name]) <= ceiling < 1)
        reached.append(points[-1].exact == ceiling)
        checked += [point.check(problem) for point in points]
    header = ["table", "radius 0.2", "0.3", "0.4", "1", "1 - gamma"]
    record.figures("dec at the mean row, with eps 0.1", header, rows)
    record.lines("dec at the mean row", ("radius", "dec"), _RADII, curves)
    record.check("At every radius, dec is at most 1 - gamma, which is below 1.", all(below))
    record.check("At radius 1 nothing is excluded, and dec equals 1 - gamma.", all(reached))
    record.check("Every certificate checks.", all(checked))
