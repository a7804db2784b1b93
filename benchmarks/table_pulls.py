"""Mean pulls of the default table learner on the papers' classes, at delta 0.05.

python benchmarks/table_pulls.py [RUNS_PER_ROW]
"""

import sys

import argbest as ab
from argbest.results import columns, figure, percent

PROBLEMS = [
    ("tree,depth=6", 0.1, 0.5),
    ("tree,depth=4,bucket=8", 0.1, 0.5),
    ("informative,k=256", 0.1, 0.5),
    ("informative,k=256", 0.1, 0.05),
    ("lock,k=16,eps1=0.1,eps2=0.04", 0.01, 1),
]


def main(runs_per_row: int = 100) -> None:
    lines = []
    for name, eps, sd in PROBLEMS:
        table = ab.gallery.load(name)
        problem = ab.Problem(table, eps=eps, noise=ab.Gaussian(sd))
        runs = runs_per_row * max(len(table.scenarios), 128)
        paper, sieve = ab.simulate(problem, runs=runs, learner=["algorithm-1", "sieve"]).results
        pulls = f"{figure(sieve.mean_pulls)} ± {sieve.mean_pulls_se:.2g}"
        worst = max(row.error_rate for row in sieve.scenarios)
        errors = percent(sieve.error_rate), percent(worst)
        lines.append((name, eps, sd, figure(paper.mean_pulls), pulls, *errors, sieve.misfit))
    header = ["class", "eps", "sd", "algorithm-1", "sieve", "wrong", "worst row", "misfit"]
    print(columns(header, lines))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
