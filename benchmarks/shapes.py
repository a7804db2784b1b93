"""Pulls and error rates under linear, Lipschitz and unimodal means.

python benchmarks/shapes.py [--runs N] [--data FOLDER] [linear] [papers] [curves] [errors] [misfit]
"""

import argparse
from pathlib import Path

import numpy as np

import argbest as ab
from argbest.planning.shapes import mean_floor
from argbest.results import columns, figure, percent

DOSES = np.linspace(0, 1, 100)
CLOSE_PAIR = np.array([[1, 0], [0, 1], [np.cos(0.1), np.sin(0.1)]])


def problem(features, means, assume, noise, eps, **options):
    table = ab.Table(np.atleast_2d(means), features=features)
    return ab.Problem(table, assume=assume, noise=noise, eps=eps, **options)


def run(problem, runs, learner=None, **options):
    options |= {"threads": 1, "progress": False, "max_pulls": 10**7}
    return ab.simulate(problem, runs=runs, learner=learner, **options).results[0]


def floor(problem):
    return figure(mean_floor(problem, np.arange(len(problem.table.scenarios))))


def sphere(arms, size):
    """Random unit features, with 20 random unit thetas."""
    vectors = np.random.default_rng(1).normal(size=(arms + 20, size))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors[:arms], vectors[arms:] @ vectors[:arms].T


def linear_problems():
    points, means = sphere(200, 5)
    return {
        "200 x 5, sd 1, eps 0.1": problem(points, means, "linear", "gaussian:1", 0.1),
        "e1, e2 and one at 0.1 rad, eps 0": problem(
            CLOSE_PAIR, CLOSE_PAIR[:, 0], "linear", "gaussian:1", 0, intercept=False
        ),
        "200 x 5, sd 0.1, eps 0.1": problem(points, means, "linear", "gaussian:0.1", 0.1),
        "200 x 5, sd 1, eps 0.2, all tied": problem(
            points, 0 * means[0], "linear", "gaussian:1", 0.2
        ),
        "30 x 12, sd 1, eps 0.1": problem(*sphere(30, 12), "linear", "gaussian:1", 0.1),
    }


def linear(options):
    rows = []
    for name, each in linear_problems().items():
        shaped, plain = (run(each, options.runs, learner).mean_pulls for learner in (None, "race"))
        rows.append([name, figure(shaped), figure(plain), f"{plain / shaped:.1f}", floor(each)])
    print(columns(["arms x features", "linear", "race", "ratio", "floor"], rows))


def papers(options):
    rows = [
        [
            name,
            *(figure(run(each, 20, learner).mean_pulls) for learner in ("lingape,norm=1", "rage")),
        ]
        for name, each in list(linear_problems().items())[:2]
    ]
    print(columns(["arms x features", "lingape,norm=1", "rage"], rows))


def curves(options):
    wide, narrow = (np.exp(-((DOSES - 0.6) ** 2) / width) for width in (0.02, 0.005))
    cases = {
        "bell, sd 0.15, eps 0.05": (0.2 + 0.6 * wide, 4, "gaussian:0.15", 0.05),
        "bell, sd 0.05, eps 0.05": (0.2 + 0.6 * wide, 4, "gaussian:0.05", 0.05),
        "narrow bell, sd 0.25, eps 0.1": (0.3 + 0.3 * narrow, 4, "gaussian:0.25", 0.1),
        "parabola, sd 0.1, eps 0.05": (0.8 - 1.5 * (DOSES - 0.6) ** 2, 2, "gaussian:0.1", 0.05),
        "tent, sd 0.3, eps 0.05": (1 - np.abs(DOSES - 0.23), 1, "gaussian:0.3", 0.05),
        "cliff, sd 0.2, eps 0.05": (DOSES * (DOSES < 0.7), 70, "gaussian:0.2", 0.05),
        "bell of coins, eps 0.1": (0.2 + 0.6 * wide, 4, "bernoulli", 0.1),
        "6 doses, sd 0.5, eps 0.03": ([0.2, 0.4, 0.55, 0.6, 0.5, 0.3], 1, "gaussian:0.5", 0.03),
        "flat, sd 0.1, eps 0.1": (0 * DOSES, 1000, "gaussian:0.1", 0.1),
    }
    rows = []
    for name, (means, slope, noise, eps) in cases.items():
        rows.append([name, slope])
        for assume in ("unimodal", f"lipschitz:{slope}"):
            each = problem(np.linspace(0, 1, len(means)), means, assume, noise, eps)
            rows[-1] += [figure(run(each, options.runs).mean_pulls), floor(each)]
        rows[-1].append(figure(run(each, options.runs, "race").mean_pulls))
    print(columns(["curve", "L", "unimodal", "floor", "lipschitz", "floor", "race"], rows))


def errors(options):
    """In each case the best arm is just over eps ahead, so every other answer is wrong."""
    steps, eps = np.arange(8.0), 0.1
    lead = 1.001 * eps
    deficient = np.column_stack([steps == 7, 1e9 * (steps == 7), 1e-9 * (steps % 2), steps % 2])
    spike, bent = lead * (steps == 7), (lead - 0.02) * steps[:3] + [0.01, -0.01, 0.01]
    cases = {
        "linear, rank-deficient": (deficient, spike, "linear", "gaussian:0.5", {}),
        "linear, on a line": (steps[:3], lead * steps[:3], "linear", "gaussian:0.5", {}),
        "linear, off the line": (steps[:3], bent, "linear", "gaussian:0.5", {"tolerance": 0.01}),
        "linear, rare rewards": (deficient, 0.002 + spike, "linear", "bernoulli", {}),
        "linear, heavy tails": (deficient, spike, "linear", "variance:0.25", {}),
        "linear, unknown sd": (deficient, spike, "linear", "gaussian", {}),
        "unimodal, spike on a plateau": (steps, spike, "unimodal", "gaussian:0.5", {}),
        "unimodal, rare rewards": (steps, 0.002 + spike, "unimodal", "bernoulli", {}),
        "lipschitz, at full slope": (steps, spike, f"lipschitz:{lead}", "gaussian:0.5", {}),
        "lipschitz, rare rewards": (steps, 0.002 + spike, f"lipschitz:{lead}", "bernoulli", {}),
    }
    rows = []
    for name, (features, means, assume, noise, more) in cases.items():
        each = problem(features, means, assume, noise, eps, **more)
        result = run(each, 10 * options.runs, "lipschitz,few=0" if each.lipschitz else None)
        shares = result.error_rate, result.misfit / result.runs, result.unfinished / result.runs
        rows.append([name, *map(percent, shares)])
    print(columns(["delta = 5%", "wrong", "misfit", "unfinished"], rows))


def misfit(options):
    if options.data is None:
        print("The crossed barrels need --data.")
        return
    (path,) = (options.data / "crossed-barrel").glob("*.csv")
    lines = np.loadtxt(path, delimiter=",", skiprows=1)
    features, arm = np.unique(lines[:, :4], axis=0, return_inverse=True)
    means, rows = np.bincount(arm, lines[:, 4]) / np.bincount(arm), []
    for eps in (1, 5, 10):
        result = run(problem(features, means, "linear", "gaussian:5.3", eps), options.runs)
        shares = result.misfit / result.runs, result.error_rate
        rows.append([eps, figure(result.mean_pulls), *map(percent, shares)])
    print(columns(["crossed barrels, eps", "pulls", "misfit", "wrong"], rows))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (linear, papers, curves, errors, misfit)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--data", type=Path, help="a folder that holds crossed-barrel/")
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options)
        print(flush=True)
