"""Theorems 1 to 3: gamma decides which classes can be learned, and bounds the pulls."""

import math
from fractions import Fraction
from typing import Any

from argbest import gallery
from argbest.core.problem import Problem
from argbest.engine.summary import Summary
from argbest.papers.claims.experiments import gamma, near_ties, rising, trial
from argbest.papers.claims.record import Record
from argbest.solvers.lower_bounds import binary_lower_bound
from argbest.workflows.witness import witness

_MARGINS = [Fraction(2, 5), Fraction(1, 5), Fraction(1, 10)]
_DELTA, _RUNS = 0.1, 256
_LEARNABLE = ["f1", "all-functions,k=10", "sphere,d=3,low=0", "lipschitz-cube,d=2"]
_UNLEARNABLE = ["singletons", "f2"]

_EPS = Fraction(1, 4)
_CASES = [
    ("tree,depth=0,bucket=2", "descent", 1),
    ("tree,depth=0,bucket=4", "descent", 3),
    ("tree,depth=0,bucket=9", "descent", 8),
    ("tree,depth=1", "sieve", 2),
    ("tree,depth=2", "sieve", 5),
    ("tree,depth=3", "sieve", 8),
]


def theorem_1(record: Record) -> None:
    """A class can be learned under arbitrary noise exactly when its maximin volume gamma is above 0
    at every eps.
    """
    # Learn the classes with gamma above 0, and show the lower bound diverging on the rest.
    gammas = {n: [gamma(gallery.load(n), e) for e in _MARGINS] for n in _LEARNABLE + _UNLEARNABLE}
    header = ["class", *(f"eps = {eps}" for eps in _MARGINS)]
    record.figures("gamma", header, [(name, *values) for name, values in gammas.items()])

    hard = _learn(near_ties(16), record.seed)
    record.check_errors("A class of near ties, whose members are all hard", [hard], _DELTA)
    runs = {name: _learn(gallery.load(name), record.seed) for name in _LEARNABLE}
    record.figures(
        f"Algorithm 1 at eps = 1/10, on {_RUNS} random members of each class",
        ["class", "pulls", "error rate"],
        [(name, r.mean_pulls, r.error_rate) for name, r in (runs | {"16 near ties": hard}).items()],
    )
    record.check_errors("The other classes whose gamma is above 0", runs.values(), _DELTA)

    sizes = [4, 16, 64, 256]
    parts = [gamma(gallery.singletons(k=size), _MARGINS[-1]) for size in sizes]
    bounds = [binary_lower_bound(part, _DELTA) for part in parts]
    record.figures(
        "Finite parts of the singletons, each no harder than the whole",
        ["arms", "gamma", "lower bound on pulls"],
        zip(sizes, parts, bounds, strict=True),
    )
    record.check(
        "Where gamma is 0, the lower bound on pulls keeps rising with the size of the part.",
        rising(bounds) and not any(any(gammas[name]) for name in _UNLEARNABLE),
    )


def _learn(source: Any, seed: int) -> Summary:
    problem = Problem(source, eps=_MARGINS[-1], delta=_DELTA, noise="bernoulli")
    return trial(problem, "algorithm-1", _RUNS, seed)


def theorem_2(record: Record) -> None:
    """With gamma taken at eps/2, Algorithm 1 finds a good arm but for a chance of delta, in about 8
    m ln(4m/delta) / eps² pulls, where m = ln(2/delta) / gamma.
    """
    # Run Algorithm 1 where every arm but one falls just short of good.
    eps, delta, count = 0.1, 0.1, 640
    sizes, rows, runs = [2, 4, 8, 16, 32], [], []
    for size in sizes:
        problem = Problem(near_ties(size), eps=eps, delta=delta, noise="bernoulli")
        volume = gamma(problem.table, eps / 2)
        draws = math.log(2 / delta) / volume
        formula = 8 * draws * math.log(4 * draws / delta) / eps**2
        runs.append(summary := trial(problem, "algorithm-1", count, record.seed))
        rows.append((size, volume, formula, summary.mean_pulls, summary.error_rate))
    record.figures(
        f"Near ties at eps = {eps} and delta = {delta}, with Bernoulli rewards ({count} runs)",
        ["arms", "gamma", "formula", "pulls", "error rate"],
        rows,
    )
    record.check_errors("Algorithm 1", runs, delta)
    record.check(
        "Its pulls are the formula's, but for rounding up.",
        all(formula <= pulls <= 1.01 * formula for _, _, formula, pulls, _ in rows),
    )
    series = {"formula": [row[2] for row in rows], "Algorithm 1": [row[3] for row in rows]}
    record.lines("Pulls against 1/gamma", ("1/gamma", "pulls"), sizes, series, log="xy")


def theorem_3(record: Record) -> None:
    """Answer each of a learner's T pulls with a fair coin. If it succeeds with chance s under
    Bernoulli rewards, the arm it then returns is good with chance at least s / 2^T in every
    scenario. So gamma is at least that, and every learner needs log2((1 - delta) / gamma) pulls.
    """
    # Build the witness from every string of flips.
    rows = []
    for name, learner, pulls in _CASES:
        problem = Problem(gallery.load(name), eps=_EPS, delta=0.1, noise="bernoulli")
        found = witness(problem, learner=learner, pulls=pulls, runs=256, seed=record.seed)
        success = found.success or 0.0
        volume = gamma(problem.table, _EPS)
        rows.append((name, learner, pulls, success, success / 2**pulls, found.coverage, volume))
    record.figures(
        "Learners cut off at T pulls, fed all 2^T strings",
        ["class", "learner", "T", "s", "s / 2^T", "coverage", "gamma"],
        rows,
    )
    record.check(
        "The witness covers every scenario at least s / 2^T of the time.",
        all(promise <= coverage * (1 + 1e-12) for *_, promise, coverage, _ in rows),
    )
    record.check(
        "No witness covers better than gamma.",
        all(coverage <= volume for *_, coverage, volume in rows),
    )
    record.check("On two arms the bound is met exactly: gamma = s / 2^T.", rows[0][4] == rows[0][6])
