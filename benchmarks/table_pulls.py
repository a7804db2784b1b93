"""Mean pulls of the default table learner on the papers' classes, beside published baselines.

python benchmarks/table_pulls.py [EFFORT]
"""

import sys

import numpy as np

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
BASELINES = ["sticky-track-and-stop", "sticky-track-and-stop,exploration=0.01"]


def classes(effort):
    lines = []
    for name, eps, sd, runs in PROBLEMS:
        problem = ab.Problem(ab.gallery.load(name), eps=eps, noise=ab.Gaussian(sd))
        (sieve,) = ab.simulate(problem, runs=round(effort * runs), learner="sieve").results
        paper = figure(registry.build("algorithm-1", problem).budget)
        pulls = f"{figure(sieve.mean_pulls)} ± {sieve.mean_pulls_se:.2g}"
        lines.append((name, eps, sd, paper, pulls, percent(sieve.error_rate), sieve.misfit))
    return ["class", "eps", "sd", "algorithm-1", "sieve", "wrong", "misfit"], lines


def beside_sticky(effort):
    """All three share a stopping rule. The random tables played no part in tuning the sieve."""
    rng, problems, lines = np.random.default_rng(2), {}, []
    for name, eps, sd, _ in PROBLEMS:
        noise = f"gaussian:{sd}"
        problems[name, noise, 0.05] = [ab.Problem(ab.gallery.load(name), eps=eps, noise=noise)]
    tables = [ab.Table(rng.random((30, 12))) for _ in range(10)]
    for delta in (0.05, 1e-6):
        problems["10 random tables, 30 x 12", "bernoulli", delta] = [
            ab.Problem(table, eps=0.05, delta=delta, noise="bernoulli") for table in tables
        ]
    for setting, group in problems.items():
        runs, learners = round(effort * 512), ["sieve", *BASELINES]
        found = [ab.simulate(each, runs=runs, learner=learners).results for each in group]
        lines.append([*setting, *(pooled(results) for results in zip(*found, strict=True))])
    return ["class", "noise", "delta", "sieve", *BASELINES], lines


def pooled(results):
    """Return the mean pulls, their standard error and the share of wrong answers."""
    assert not any(each.unfinished for each in results)
    pulls = np.mean([each.mean_pulls for each in results])
    error = np.linalg.norm([each.mean_pulls_se for each in results]) / len(results)
    wrong = np.mean([each.error_rate for each in results])
    return f"{figure(pulls)} ± {figure(error)} ({percent(wrong)})"


if __name__ == "__main__":
    for part in (classes, beside_sticky):
        print(columns(*part(float(sys.argv[1]) if sys.argv[1:] else 1.0)), end="\n\n", flush=True)
