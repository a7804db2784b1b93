"""Hanneke & Wang, Theorem 1."""

from fractions import Fraction
from typing import Any

from argbest import gallery
from argbest.core.problem import Problem
from argbest.engine.summary import Summary
from argbest.papers.claims.experiments import gamma, near_ties, rising, trial
from argbest.papers.claims.record import Record
from argbest.solvers.lower_bounds import binary_lower_bound

STATEMENT = """A class can be learned under arbitrary noise exactly when its maximin volume gamma is
above 0 at every eps."""

_EPS = [Fraction(2, 5), Fraction(1, 5), Fraction(1, 10)]
_DELTA, _RUNS = 0.1, 256
_LEARNABLE = ["f1", "all-functions,k=10", "sphere,d=3,low=0", "lipschitz-cube,d=2"]
_UNLEARNABLE = ["singletons", "f2"]


def run(record: Record) -> None:
    """Learn the classes with gamma above 0, and show the lower bound diverging on the rest."""
    gammas = {n: [gamma(gallery.load(n), e) for e in _EPS] for n in _LEARNABLE + _UNLEARNABLE}
    header = ["class", *(f"eps = {eps}" for eps in _EPS)]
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
    parts = [gamma(gallery.singletons(k=size), _EPS[-1]) for size in sizes]
    floors = [binary_lower_bound(part, _DELTA) for part in parts]
    record.figures(
        "Finite parts of the singletons, each no harder than the whole",
        ["arms", "gamma", "floor on pulls"],
        zip(sizes, parts, floors, strict=True),
    )
    record.check(
        "Where gamma is 0, the floor on pulls keeps rising with the size of the part.",
        rising(floors) and not any(any(gammas[name]) for name in _UNLEARNABLE),
    )


def _learn(source: Any, seed: int) -> Summary:
    problem = Problem(source, eps=_EPS[-1], delta=_DELTA, noise="bernoulli")
    return trial(problem, "algorithm-1", _RUNS, seed)
