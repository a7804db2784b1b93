"""Mean pulls of the default table learner on the papers' classes.

python benchmarks/table_pulls.py [EFFORT]
"""

import sys

import argbest as ab
from argbest.learners import registry
from argbest.results import columns, figure, percent

PROBLEMS = [  # The class, eps, sd and runs.
    ("tree,depth=6", 0.1, 0.5, 25_600),
    ("tree,depth=4,bucket=8", 0.1, 0.5, 6400),
    ("informative,k=256", 0.1, 0.5, 1024),
    ("informative,k=256", 0.1, 0.05, 2560),
    ("lock,k=16,eps1=0.1,eps2=0.04", 0.01, 1, 6400),
]


def classes(effort):
    lines = []
    for name, eps, sd, runs in PROBLEMS:
        problem = ab.Problem(ab.gallery.load(name), eps=eps, noise=ab.Gaussian(sd))
        (sieve,) = ab.simulate(problem, runs=round(effort * runs), learner="sieve").results
        paper = figure(registry.build("algorithm-1", problem).budget)
        pulls = f"{figure(sieve.mean_pulls)} ± {sieve.mean_pulls_se:.2g}"
        lines.append((name, eps, sd, paper, pulls, percent(sieve.error_rate), sieve.misfit))
    return ["class", "eps", "sd", "algorithm-1", "sieve", "wrong", "misfit"], lines


if __name__ == "__main__":
    print(columns(*classes(float(sys.argv[1]) if sys.argv[1:] else 1.0)))
