"""CPU seconds of the exact solvers, on the papers' classes and on hard random tables.

Usage: python benchmarks/queries.py [SEEDS]
"""

import functools
import sys
import time

import numpy as np

import argbest as ab
from argbest import gallery
from argbest.measures import eluder_dimension, least_regret, query_complexity


def hard(rows, arms, chance, seed):
    """Return Bernoulli cells, with one random cell in each row set to 2."""
    rng = np.random.default_rng(seed)
    cells = 1.0 * (rng.random((rows, arms)) < chance)
    cells[np.arange(rows), rng.integers(arms, size=rows)] = 2
    return ab.Table(cells)


def report(label, tables, delta=0, measure=query_complexity, noise="none"):
    values, seconds = [], []
    for table in tables:
        start = time.process_time()
        result = measure(ab.Problem(table, eps=0, delta=delta, noise=noise), time_limit=120)
        seconds.append(time.process_time() - start)
        values.append(f"{result.lower}" + f"..{result.upper}" * (result.exact is None))
    print(
        f"{label:46}{np.median(seconds):8.2f}{max(seconds):9.2f}  {', '.join(values)}", flush=True
    )


def main(seeds=5):
    print(f"{'':46}{'median':>8}{'slowest':>9}  values")
    report("tree, depth 8", [gallery.tree(depth=8)])
    report("breadcrumbs, depth 8", [gallery.breadcrumbs(depth=8)])
    report("needle, 200 arms", [gallery.needle(k=200)])
    for rows, arms, chance, delta in [(100, 30, 0.5, 0), (100, 30, 0.2, 0), (30, 12, 0.2, 0.1)]:
        tables = [hard(rows, arms, chance, seed) for seed in range(seeds)]
        report(f"random {rows} x {arms}, p = {chance}, delta = {delta}", tables, delta)
    report("needle, 200 arms, delta = 0.05", [gallery.needle(k=200)], 0.05)
    fixed = functools.partial(query_complexity, non_adaptive=True)
    report("tree, depth 8, non-adaptive", [gallery.tree(depth=8)], measure=fixed)
    coins = ab.Table(0.3 + 0.4 * np.eye(3))
    report("3 coins of 0.7 or 0.3, delta = 0.15", [coins], 0.15, noise="bernoulli")
    report("eluder: needle, 200 arms", [gallery.needle(k=200)], measure=eluder_dimension)
    regret = functools.partial(least_regret, horizon=8, identify=True)
    report(
        "regret: breadcrumbs, depth 8, horizon 8", [gallery.breadcrumbs(depth=8)], measure=regret
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
