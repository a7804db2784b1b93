"""Hanneke & Wang, Theorem 7."""

import math
from fractions import Fraction

from argbest import gallery
from argbest.core.problem import Problem
from argbest.measures import query_complexity
from argbest.papers.claims.experiments import budget, gamma, trial
from argbest.papers.claims.record import Record
from argbest.solvers.lower_bounds import binary_lower_bound

STATEMENT = """gamma does not fix the query complexity. For eps below 1/3, trees with one gamma need
anything from about log(1/gamma) pulls to about 1/gamma, as their buckets grow."""

_EPS, _DELTA, _LEVELS = Fraction(1, 4), Fraction(1, 10), 8


def run(record: Record) -> None:
    """Trade depth for bucket size at gamma = 1/256, and bound each tree's pulls from both sides."""
    rows = []
    for depth in range(_LEVELS, -1, -1):
        bucket = 2 ** (_LEVELS - depth)
        table = gallery.tree(depth=depth, bucket=bucket)
        problem = Problem(table, eps=_EPS, delta=_DELTA, noise="bernoulli")
        volume = gamma(table, _EPS)
        floor = max(binary_lower_bound(volume, _DELTA), math.ceil((1 - _DELTA) * bucket - 1))
        exact = trial(problem.replace(noise="none"), "descent", 2**_LEVELS, record.seed)
        noisy = trial(problem, "descent", 2**_LEVELS, record.seed)
        record.check_errors(f"The descent at depth {depth}", [noisy], float(_DELTA))
        worst = [summary.pull_quantiles["max"] for summary in (exact, noisy)]
        rows.append((depth, bucket, volume, floor, *worst, budget(problem, "descent")))
    header = ["depth", "bucket", "gamma", "floor", "exact rewards", "Bernoulli", "budget"]
    record.figures(
        "The floor under Bernoulli rewards, and the descent's most pulls over all scenarios",
        header,
        rows,
    )
    depths, buckets, volumes, floors, exacts, noisies, budgets = map(list, zip(*rows, strict=True))
    record.check("Every tree has gamma = 1/256.", set(volumes) == {Fraction(1, 2**_LEVELS)})
    record.check(
        "With exact rewards it needs depth + bucket - 1 pulls: from log2(1/gamma) to 1/gamma - 1.",
        exacts == [depth + bucket - 1 for depth, bucket in zip(depths, buckets, strict=True)],
    )
    factor = 18 * math.log(_LEVELS / _DELTA) + 3
    record.check(
        f"Its budget lies between the floor and {factor:.0f} times the floor, the logarithmic "
        "factor that the theorem allows.",
        all(f <= n <= b <= factor * f for f, n, b in zip(floors, noisies, budgets, strict=True)),
    )
    series = {"floor": floors, "exact rewards": exacts, "Bernoulli": noisies}
    record.lines(
        "Pulls at gamma = 1/256", ("bucket", "worst-case pulls"), buckets, series, log="xy"
    )
    _exact_complexities(record)


def _exact_complexities(record: Record) -> None:
    rows = []
    for depth, bucket in ((4, 1), (3, 2), (2, 4), (1, 8), (0, 16)):
        table = gallery.tree(depth=depth, bucket=bucket)
        solved = query_complexity(Problem(table, eps=_EPS, delta=0, noise="none"))
        rows.append((depth, bucket, solved.exact))
    caption = "The least pulls that never err, with exact rewards, at gamma = 1/16"
    record.figures(caption, ["depth", "bucket", "pulls"], rows)
    record.check(
        "There no learner beats the descent.",
        all(pulls == depth + bucket - 1 for depth, bucket, pulls in rows),
    )
