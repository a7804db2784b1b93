"""Queries stay at two while the solver's work grows: python benchmarks/sat.py [FILE.cnf ...]"""

import sys
import time

import numpy as np

import argbest as ab
from argbest.papers.gallery.formulas import search
from argbest.results import columns, figure
from argbest.sat import Formula, SatClass, read_dimacs

SIZES = (25, 50, 100, 150, 200)
FORMULAS = 10


def measure(formula: Formula) -> tuple[int, int, float]:
    """Return the learner's queries, the solver's conflicts, and its CPU seconds."""
    started = time.process_time()
    least, conflicts = search(formula)
    seconds = time.process_time() - started
    source = SatClass(formula.variables)
    truth = source.member(formula, None if least is None else source.prizes)
    verdict = ab.find(ab.Problem(source, eps=0, delta=0, noise="none"), truth)
    assert verdict.arm == source.maximize(truth)
    return verdict.pulls, conflicts, seconds


def main() -> None:
    measure(Formula([[1]]))  # Import the solver before timing it.
    rng = np.random.default_rng(0)
    groups = {f"random, n = {n}": [Formula.random(n, rng) for _ in range(FORMULAS)] for n in SIZES}
    groups |= {path: [read_dimacs(path)] for path in sys.argv[1:]}
    found = {name: np.array(list(map(measure, group))).T for name, group in groups.items()}
    unit = next(iter(found.values()))[2].mean()
    rows = [
        (name, int(pulls.max()), *map(figure, (pulls.mean(), work.mean(), seconds.mean() / unit)))
        for name, (pulls, work, seconds) in found.items()
    ]
    print(columns(["formulas", "most queries", "mean", "conflicts", "solver time, relative"], rows))


if __name__ == "__main__":
    main()
