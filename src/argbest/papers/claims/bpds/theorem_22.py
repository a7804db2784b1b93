"""Brukhim et al., Theorem 22, with Proposition 23 and Lemma 24."""

import math
from fractions import Fraction

from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.gallery import breadcrumbs
from argbest.measures import least_regret, query_complexity
from argbest.papers.claims.record import Record

STATEMENT = """The breadcrumb tree of depth d takes d exact queries. A learner that is sure of the
best arm after d pulls suffers regret d in some scenario, while staying at the root costs only a
small gap for each pull."""
COVERS = ("bpds-proposition-23", "bpds-lemma-24")

_GAP, _SMALL_GAP = Fraction(1, 4), Fraction(1, 100)
_DEPTHS = range(1, 5)
_HORIZONS = range(1, 17)


def run(record: Record) -> None:
    problems = {
        d: Problem(breadcrumbs(depth=d, gap=_GAP), eps=0.1, delta=0, noise="none") for d in _DEPTHS
    }
    record.check(
        "The query complexity is d.",
        all(query_complexity(p).exact == d for d, p in problems.items()),
    )
    sure = {
        (d, t): least_regret(problem, horizon=t, identify=True)
        for d, problem in problems.items()
        for t in _HORIZONS
        if t >= d
    }
    free = [least_regret(problems[_DEPTHS[-1]], horizon=t).upper for t in _HORIZONS]
    record.figures(
        f"Least worst-case regret of a learner that identifies the best arm, at gap {_GAP}",
        ["d", "T = d", "T = d + 1", "T = 10"],
        [(d, *(sure[d, t].exact for t in (d, d + 1, 10))) for d in _DEPTHS],
    )
    series = {
        f"d = {d}, identifying": [sure[d, t].upper if t >= d else None for t in _HORIZONS]
        for d in _DEPTHS[1:]
    }
    series[f"d = {_DEPTHS[-1]}, not identifying"] = list(free)
    record.lines("Regret against queries", ("horizon", "least regret"), _HORIZONS, series)
    record.check(
        "At T = d, identifying costs exactly d.", all(sure[d, d].exact == d for d in _DEPTHS)
    )
    record.check(
        "Without identifying, regret is at most the gap times T.",
        all(regret <= _GAP * t for t, regret in zip(_HORIZONS, free, strict=True)),
    )
    record.check(
        "Equation 15 sets the root's left child to 0 in every scenario. We let it tell which half "
        "holds the best leaf, as Proposition 23's learner needs; d queries are needed either way.",
        all(query_complexity(_as_printed(problems[d])).exact == d for d in _DEPTHS[1:]),
    )
    _cheap_identification(record)


def _cheap_identification(record: Record) -> None:
    """Solve small trees at a small gap, and play the scan of the leaves' parents on deeper ones."""
    solved, checked = {}, True
    for depth, horizon in ((3, 4), (4, 16)):
        problem = Problem(breadcrumbs(depth=depth, gap=_SMALL_GAP), eps=0, delta=0, noise="none")
        solved[depth] = least_regret(problem, horizon=horizon, identify=True)
        checked &= solved[depth].check(problem)
    record.figures(
        f"Least worst-case regret of identifying, at gap {_SMALL_GAP}",
        ["d", "T", "regret"],
        [(depth, found.horizon, float(found.upper)) for depth, found in solved.items()],
    )
    scans = {d: _scan_regret(breadcrumbs(depth=d, gap=Fraction(1, 2**d))) for d in range(2, 9)}
    record.check(
        "Scanning the leaves' parents identifies with regret 2 + (2^(d - 1) - 2) gap, which at gap "
        "2^-d is below 5/2 for every d up to 8.",
        all(regret == 2 + (2 ** (d - 1) - 2) / 2**d for d, regret in scans.items()),
    )
    record.correction(
        printed="Identifying costs regret d at every horizon T >= d, whatever the gap.",
        corrected="It does at T = d. From T = 2^(d - 1) it costs at most 2 + (2^(d - 1) - 2) gap, "
        "so on this class no floor that grows with d holds for all gaps and horizons.",
        counterexample=(
            f"At gap {_SMALL_GAP}, identifying costs {float(solved[3].upper):.2f} at d = 3 and "
            f"T = 4, and {float(solved[4].upper):.2f} at d = 4 and T = 16."
        ),
        confirmed=checked and all(found.upper < depth for depth, found in solved.items()),
    )


def _scan_regret(table: Table) -> float:
    """Pull the leaves' parents until one pays 0 or one is left, then its left leaf.

    Return the worst row's regret, or infinity if the scan names a wrong leaf.
    """
    leaves, worst = len(table.scenarios), 0.0
    parents = range(leaves // 2 - 1, leaves - 1)
    for means in table.means:
        parent = next((arm for arm in parents[:-1] if means[arm] == 0), parents[-1])
        left = 2 * parent + 1
        if means[left if means[left] else left + 1] < 1:
            return math.inf
        pulled = [*(arm for arm in parents[:-1] if arm <= parent), left]
        worst = max(worst, float((1 - means[pulled]).sum()))
    return worst


def _as_printed(problem: Problem) -> Problem:
    means = problem.table.means.copy()
    means[:, 1] = 0.0
    return problem.replace(source=Table(means))
