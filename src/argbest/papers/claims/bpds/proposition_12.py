"""Brukhim et al., Proposition 12."""

from fractions import Fraction

from argbest.core.problem import Problem
from argbest.gallery import harmonic
from argbest.measures import query_complexity, reward_gap
from argbest.papers.claims.experiments import gamma, rising, trial
from argbest.papers.claims.record import Record

STATEMENT = """There is a class that one exact query solves, and that no number of queries solves
under Gaussian noise, however slight. Cut to k members it still takes one exact query, while its
noisy query complexity grows without bound."""

_SIZES = (8, 16, 32, 64, 128, 256)
_SD, _DELTA = 1, 0.25


def run(record: Record) -> None:
    summary = trial(Problem(harmonic(), eps=0.1, delta=0, noise="none"), None, 500, record.seed)
    record.check(
        "On the infinite class, one exact query is always right, although gamma is 0.",
        summary.good_rate == 1 == summary.pull_quantiles["max"] and gamma(harmonic(), 0.1) == 0,
    )
    exact = [Problem(harmonic(k=k), eps=0.1, delta=0, noise="none") for k in _SIZES]
    queries = [query_complexity(problem).exact for problem in exact]
    gaps = [reward_gap(problem).value or 0.0 for problem in exact]
    noisy = [query_complexity(p.replace(noise=f"gaussian:{_SD}", delta=_DELTA)) for p in exact]
    floors = [_lower_bound(k // 2) for k in _SIZES]
    lower, upper = [bounds.lower for bounds in noisy], [bounds.upper for bounds in noisy]
    record.figures(
        f"The first k members; noisy pulls have sd {_SD}, and delta is {_DELTA}",
        ["k", "exact queries", "gap", "the proof's floor", "noisy: at least", "at most"],
        zip(_SIZES, queries, gaps, floors, lower, upper, strict=True),
    )
    series = {"exact": queries, "noisy, at least": lower, "noisy, at most": upper}
    record.lines("Queries on the harmonic class", ("k", "queries"), _SIZES, series, log="xy")
    record.check("Every truncation takes one exact query.", set(queries) == {1})
    record.check(
        "Its gap is 1/(2k(k - 1)), which tends to 0.",
        all(
            abs(gap * 2 * k * (k - 1) - 1) < Fraction(1, 10**9)
            for k, gap in zip(_SIZES, gaps, strict=True)
        ),
    )
    record.check(
        "Under noise the proof's floor at least doubles with k, and stays below the best ceiling. "
        "The floor that `measure queries` finds rises too.",
        rising([floor / k for k, floor in zip(_SIZES, floors, strict=True)])
        and all(floor <= most for floor, most in zip(floors, upper, strict=True))
        and rising(lower),
    )


def _lower_bound(half: int) -> float:
    """Of 2m members, one succeeds in n pulls with chance at most 1/m + sqrt(n/(4m)) / sd."""
    return 4 * _SD**2 * half * (1 - _DELTA - 1 / half) ** 2
