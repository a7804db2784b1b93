"""The decision-estimation coefficient and Algorithm 3: values and CPU seconds.

python benchmarks/dec.py [--tables N] [--milp] [center] [limit] [supremum] [learner]
"""

import argparse
import time

import numpy as np

import argbest as ab
from argbest import gallery
from argbest.measures import decision_estimation_coefficient as dec
from argbest.results import columns
from argbest.solvers.lp import Program


def random_problem(seed, shape):
    return ab.Problem(np.random.default_rng(seed).random(shape), eps=0.1, noise="none")


def timed(function, *arguments, **options):
    started = time.process_time()
    return function(*arguments, **options), time.process_time() - started


def interval(result):
    return result.exact if result.value is not None else f"{result.lower} to {result.upper}"


def plain_milp(problem, radius):
    """Minimise 1/gamma with one binary for each excluded row, by HiGHS, for up to 10 seconds."""
    means, (rows, arms) = problem.table.means, problem.table.shape
    distances, zeros = (means - means.mean(axis=0)) ** 2 / radius**2, np.zeros((rows, arms))
    program = Program(np.r_[np.ones(arms), np.zeros(arms + rows)], upper=1.0)
    program.add_rows(np.c_[problem.good, zeros, np.eye(rows)], lower=1.0)
    program.add_rows(np.c_[zeros, distances, -np.eye(rows)], lower=0.0)
    program.add_rows(np.r_[np.zeros(arms), np.ones(arms), np.zeros(rows)][None], 1.0, 1.0)
    program.make_integer(range(2 * arms, 2 * arms + rows))
    program.set(time_limit=10.0, mip_rel_gap=0.0)
    solved = program.solve() == "optimal"
    return f"{1 - 1 / max(program.x[:arms].sum(), 1):.4f}" if solved else "unsolved"


def center(options):
    _, first = timed(dec, random_problem(0, (70, 25)), radius=0.33, center="mean")
    print(f"At the mean of random 70 x 25 tables (first call, with any compiling: {first:.1f} s):")
    rows = []
    for radius in (0.3, 0.33):
        for seed in range(options.tables):
            problem = random_problem(seed, (70, 25))
            result, seconds = timed(dec, problem, radius=radius, center="mean")
            rows.append([radius, seed, interval(result), f"{seconds:.2f}"])
            if options.milp:
                value, seconds = timed(plain_milp, problem, radius)
                rows[-1] += [value, f"{seconds:.2f}"]
    print(columns(["radius", "seed", "dec", "s", "MILP", "s"][: len(rows[0])], rows))


def limit(options):
    print("At the mean of larger tables, radius 0.3, with a time limit of 10 s:")
    rows = []
    for shape in ((100, 30), (200, 40), (500, 500)):
        problem = random_problem(0, shape)
        result, seconds = timed(dec, problem, radius=0.3, center="mean", time_limit=10)
        rows.append(
            [shape, f"{float(result.lower):.3f}", f"{float(result.upper):.3f}", f"{seconds:.1f}"]
        )
    print(columns(["table", "lower", "upper", "s"], rows))


def supremum(options):
    print("The supremum, with a time limit of 5 s:")
    trees = [ab.Problem(gallery.tree(depth=d), eps=0.1, noise="none") for d in range(1, 6)]
    families = {"trees of depth 1 to 5, radius 0.1": (trees, 0.1)}
    for shape in ((4, 4), (8, 5), (12, 6)):
        problems = [random_problem(seed, shape) for seed in range(options.tables)]
        families[f"random {shape[0]} x {shape[1]}, radius 0.3"] = problems, 0.3
    rows = []
    for name, (problems, radius) in families.items():
        results = [timed(dec, problem, radius=radius, time_limit=5) for problem in problems]
        closed = sum(result.exact is not None for result, _ in results)
        median = np.median([seconds for _, seconds in results])
        rows.append([name, f"{closed} of {len(results)}", f"{median:.2f}"])
    print(columns(["tables", "exact", "median s"], rows))


def learner(options):
    print("One run on the tree of depth 4, with Bernoulli rewards, eps 0.1 and delta 0.05:")
    problem, rows = ab.Problem(gallery.tree(depth=4), eps=0.1, noise="bernoulli"), []
    for name in ("algorithm-3,radius=0.1", "algorithm-3"):
        result, seconds = timed(ab.simulate, problem, learner=name, runs=1, progress=False)
        rows.append([name, f"{result.results[0].mean_pulls:,.0f}", f"{seconds:.1f}"])
    print(columns(["learner", "pulls", "s"], rows))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (center, limit, supremum, learner)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--tables", type=int, default=10, help="random tables of each kind")
    parser.add_argument("--milp", action="store_true", help="compare with a plain MILP")
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options)
