"""Theorems 7 and 8: trees with one gamma, and what adapting saves on them."""

import itertools
import math
from fractions import Fraction

import numpy as np

from argbest import gallery
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.measures import query_complexity
from argbest.papers.claims.experiments import budget, gamma, settled, trial
from argbest.papers.claims.record import Record
from argbest.solvers.lower_bounds import binary_lower_bound

_EPS, _DELTA, _LEVELS = Fraction(1, 4), Fraction(1, 10), 8


def theorem_7(record: Record) -> None:
    """gamma does not fix the query complexity. For eps below 1/3, trees with one gamma need
    anything from about log(1/gamma) pulls to about 1/gamma, as their buckets grow.
    """
    # Trade depth for bucket size at gamma = 1/256, and bound each tree's pulls from both sides.
    rows = []
    for depth in range(_LEVELS, -1, -1):
        bucket = 2 ** (_LEVELS - depth)
        table = gallery.tree(depth=depth, bucket=bucket)
        problem = Problem(table, eps=_EPS, delta=_DELTA, noise="bernoulli")
        volume = gamma(table, _EPS)
        least = max(binary_lower_bound(volume, _DELTA), math.ceil((1 - _DELTA) * bucket - 1))
        exact = trial(problem.replace(noise="none"), "descent", 2**_LEVELS, record.seed)
        noisy = trial(problem, "descent", 2**_LEVELS, record.seed)
        record.check_errors(f"The descent at depth {depth}", [noisy], float(_DELTA))
        worst = [summary.pull_quantiles["max"] for summary in (exact, noisy)]
        rows.append((depth, bucket, volume, least, *worst, budget(problem, "descent")))
    header = ["depth", "bucket", "gamma", "lower bound", "exact rewards", "Bernoulli", "budget"]
    record.figures(
        "The lower bound under Bernoulli rewards, and the descent's most pulls over all scenarios",
        header,
        rows,
    )
    depths, buckets, volumes, bounds, exacts, noisies, budgets = map(list, zip(*rows, strict=True))
    record.check("Every tree has gamma = 1/256.", set(volumes) == {Fraction(1, 2**_LEVELS)})
    record.check(
        "With exact rewards it needs depth + bucket - 1 pulls: from log2(1/gamma) to 1/gamma - 1.",
        exacts == [depth + bucket - 1 for depth, bucket in zip(depths, buckets, strict=True)],
    )
    factor = 18 * math.log(_LEVELS / _DELTA) + 3
    record.check(
        f"Its budget lies between the lower bound and {factor:.0f} times that, the logarithmic "
        "factor that the theorem allows.",
        all(f <= n <= b <= factor * f for f, n, b in zip(bounds, noisies, budgets, strict=True)),
    )
    series = {"lower bound": bounds, "exact rewards": exacts, "Bernoulli": noisies}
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


def theorem_8(record: Record) -> None:
    """Adapting can save exponentially many pulls. On the tree with gamma = 2^-depth, the descent
    needs about log(1/gamma) pulls, and any learner that fixes its pulls beforehand needs about
    1/gamma.
    """
    # Try every fixed set of pulls on a small tree, then set that bound against the descent.
    small = gallery.tree(depth=3)
    patterns = [_most_patterns(small, pulls) for pulls in range(6)]
    record.figures(
        "The best of all fixed sets of t arms on the depth-3 tree, with exact rewards",
        ["t", "reward patterns", "2t + 1", "mean success"],
        [(t, most, 2 * t + 1, Fraction(most, 8)) for t, most in enumerate(patterns)],
    )
    record.check(
        "t fixed pulls show at most 2t + 1 patterns, so they succeed at most (2t + 1) gamma of "
        "the time.",
        all(most <= 2 * t + 1 for t, most in enumerate(patterns)),
    )

    _never_erring(record)
    _any_eps(record)
    _mixtures(record)

    depths, rows, runs = [2, 4, 6, 8, 10], [], []
    for depth in depths:
        problem = Problem(gallery.tree(depth=depth), eps=_EPS, delta=_DELTA, noise="bernoulli")
        runs.append(trial(problem, "descent", 256, record.seed))
        exact = budget(problem.replace(noise="none"), "descent")
        rows.append((depth, 2**depth, exact, budget(problem, "descent"), _lower_bound(depth)))
    header = ["depth", "1/gamma", "descent, exact", "descent, Bernoulli", "fixed pulls, at least"]
    record.figures(f"Worst-case pulls at delta = {_DELTA}", header, rows)
    record.check_errors("The descent under Bernoulli rewards", runs, float(_DELTA))
    record.check(
        "The descent needs depth pulls with exact rewards, and under 20 depth ln(depth/delta) "
        "with noise.",
        all(exact == d and noisy < 20 * d * math.log(d / _DELTA) for d, _, exact, noisy, _ in rows),
    )
    series = {name: [row[place] for row in rows] for place, name in enumerate(header) if place > 1}
    record.lines("Adaptive against fixed pulls", ("depth", "pulls"), depths, series, log="y")


def _any_eps(record: Record) -> None:
    """Shrink the path's rewards by 1 - eps, so that only the leaf is good."""
    rows, tree = [], gallery.tree(depth=3)
    choices = _EPS, Fraction(1, 3), Fraction(3, 4), Fraction(9, 10)
    for eps in choices:
        shrunk = Table(np.where(tree.means < 1, tree.means * float(1 - eps), 1.0))
        problem = Problem(shrunk, eps=eps, delta=0, noise="none")
        pulls = (query_complexity(problem, non_adaptive=fixed).exact for fixed in (False, True))
        rows.append((eps, gamma(tree, eps), gamma(shrunk, eps), *pulls))
    record.figures(
        "The depth-3 tree, and the same with its path's rewards multiplied by 1 - eps",
        ["eps", "the tree's gamma", "shrunk: gamma", "adaptive pulls", "fixed pulls"],
        rows,
    )
    record.check(
        "The printed tree has gamma = 1/8 only for eps below 1/3.",
        [row[1] == Fraction(1, 8) for row in rows] == [eps < Fraction(1, 3) for eps in choices],
    )
    record.check(
        "The shrunk tree has gamma = 1/8 at each eps, and takes 3 adaptive pulls or 4 fixed ones.",
        all(row[2:] == (Fraction(1, 8), 3, 4) for row in rows),
    )
    record.gap(
        step="The theorem puts no condition on eps, but its proof uses the tree of Theorem 7, "
        "whose inner nodes become good at eps = 1/3.",
        repair="Multiply the path's rewards by 1 - eps. The theorem then stands at any eps.",
    )


def _never_erring(record: Record) -> None:
    rows = []
    for depth in (1, 2, 3, 4):
        problem = Problem(gallery.tree(depth=depth), eps=_EPS, delta=0, noise="none")
        adaptive, fixed = query_complexity(problem), query_complexity(problem, non_adaptive=True)
        rows.append((depth, adaptive.exact, fixed.exact))
    caption = "The least pulls that never err, with exact rewards"
    record.figures(caption, ["depth", "adaptive", "fixed"], rows)
    record.check(
        "Learners that never err need log2(1/gamma) adaptive pulls, or 1/(2 gamma) fixed ones.",
        all(adaptive == depth and fixed == 2 ** (depth - 1) for depth, adaptive, fixed in rows),
    )


def _mixtures(record: Record) -> None:
    rows = []
    for depth in (1, 2, 3):
        problem = Problem(gallery.tree(depth=depth), eps=_EPS, delta=_DELTA, noise="none")
        least = settled(query_complexity(problem, non_adaptive=True))
        rows.append((depth, least, _lower_bound(depth)))
    caption = f"The least fixed pulls at delta = {_DELTA}, with exact rewards"
    record.figures(caption, ["depth", "best mixture of sets", "the patterns' lower bound"], rows)
    record.check(
        "No mixture of fixed sets beats the patterns' bound, which is over a third of 1/gamma.",
        all(least >= bound > 2**depth / 3 for depth, least, bound in rows),
    )


def _lower_bound(depth: int) -> int:
    """Return the least t with (2t + 1) gamma >= 1 - delta."""
    return math.ceil(((1 - _DELTA) * 2**depth - 1) / 2)


def _most_patterns(table: Table, pulls: int) -> int:
    columns = table.means.T.tolist()
    chosen = itertools.combinations(columns, pulls)
    return max(len(set(zip(*arms, strict=True))) or 1 for arms in chosen)
