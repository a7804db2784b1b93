"""Examples 1 to 3: all functions, linear functions, and the singletons."""

import itertools
import math
from fractions import Fraction

import numpy as np

from argbest import gallery
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.papers.claims.experiments import gamma, trial
from argbest.papers.claims.record import Record, exceeds

_EPS, _DELTA = Fraction(1, 4), 0.1


def example_1(record: Record) -> None:
    """The class of all functions from K arms to [0, 1] has gamma = 1/K, reached by a uniform draw,
    so it can be learned.
    """
    # Solve the linear program on a grid of the functions, and learn the whole class.
    rows, runs = [], []
    for arms in (2, 3, 5, 8):
        grid = Table(list(itertools.product((0, 0.5, 1), repeat=arms)))
        whole = gallery.all_functions(k=arms)
        problem = Problem(whole, eps=_EPS, delta=_DELTA, noise="bernoulli")
        runs.append(summary := trial(problem, "algorithm-1", 300, record.seed))
        volumes = gamma(grid, _EPS), gamma(whole, _EPS)
        rows.append((arms, len(grid.scenarios), *volumes, summary.mean_pulls, summary.error_rate))
    record.figures(
        f"All functions into {{0, 1/2, 1}}, and Algorithm 1 on those into [0, 1], at eps = {_EPS}",
        ["K", "functions", "their gamma", "the class's gamma", "pulls", "error rate"],
        rows,
    )
    record.check(
        "The linear program gives 1/K, as the formula does.",
        all(row[2] == row[3] == Fraction(1, row[0]) for row in rows),
    )
    record.check_errors("Algorithm 1", runs, _DELTA)


def example_2(record: Record) -> None:
    """Linear rewards w·x on the unit sphere in d dimensions have gamma of at least the order eps^d,
    so they can be learned. (The exact order is eps^((d - 1)/2), which is larger.)
    """
    # Confirm the formula by sampling and by a linear program, then find its order.
    margin, draws, grid = 0.25, 200_000, 240
    rng, rows, agree = np.random.default_rng(record.seed), [], True
    dimensions, scales = [2, 3, 4, 6], [0.5, 0.1, 0.01, 0.001, 0.0001]
    curves = {d: [float(gamma(gallery.sphere(d=d), eps)) for eps in scales] for d in dimensions}
    for d, curve in curves.items():
        points = rng.standard_normal((draws, d))
        hits = int(np.count_nonzero(points[:, 0] >= (1 - margin) * np.linalg.norm(points, axis=1)))
        exact = float(gamma(gallery.sphere(d=d), margin))
        agree &= not (exceeds(hits, draws, exact) or exceeds(draws - hits, draws, 1 - exact))
        rows.append((d, exact, hits / draws, math.log10(curve[-2] / curve[-1])))
    record.figures(
        f"gamma at eps = {margin}, the good share of {draws:,} uniform arms, and the power of eps",
        ["d", "gamma", "sampled", "power"],
        rows,
    )
    record.check("Sampling agrees with the formula.", agree)
    record.check(
        "The power is (d - 1)/2, so gamma is at least of order eps^d.",
        all(abs(power - (d - 1) / 2) < 0.01 for d, _, _, power in rows),
    )
    series = {f"d = {d}": curve for d, curve in curves.items()}
    record.lines("gamma of the sphere", ("eps", "gamma"), scales, series, log="xy")

    angles = np.arange(grid) * 2 * np.pi / grid
    solved = float(gamma(Table(np.cos(angles[:, None] - angles)), margin))
    record.check(
        f"On {grid} points of the circle the best of all draws gives {solved:.4f}, which is the "
        "formula to within the grid.",
        abs(solved - rows[0][1]) <= 1 / grid,
    )
    problem = Problem(gallery.sphere(d=3), eps=margin, delta=0.1, noise="bounded:-1:1")
    summary = trial(problem, "algorithm-1", 300, record.seed)
    record.check_errors("Algorithm 1 in 3 dimensions", [summary], problem.delta)


def example_3(record: Record) -> None:
    """The singletons on the natural numbers, where one arm pays 1 and the rest pay 0, have gamma =
    0 and cannot be learned.
    """
    # Show gamma and the success of a fixed budget both falling as 1/k on the first k arms.
    eps, pulls = Fraction(1, 2), 7
    sizes, rows = [8, 32, 128, 512], []
    for size in sizes:
        search = Problem(gallery.tree(depth=0, bucket=size), eps=eps, noise="none")
        found = trial(search, "descent", size, record.seed, horizon=pulls).good_rate
        rows.append((size, gamma(gallery.singletons(k=size), eps), found))
    record.figures(
        f"The first k singletons, and a search of {pulls} exact pulls followed by a guess",
        ["k", "gamma", "share of scenarios solved"],
        rows,
    )
    record.check(
        "The first k have gamma = 1/k, and the whole class can have no more than any part.",
        all(volume == Fraction(1, size) for size, volume, _ in rows),
    )
    record.check(
        f"The search solves only {pulls + 1} of them, however many there are.",
        all(round(found * size) == pulls + 1 for size, _, found in rows),
    )
    series = {"gamma": [row[1] for row in rows], "solved": [row[2] for row in rows]}
    record.lines("The first k singletons", ("k", "chance"), sizes, series, log="xy")
