"""Theorems 17 and 22: identifying the best arm can cost regret."""

import math
from fractions import Fraction

from scipy.special import ndtr, ndtri

from argbest import gallery
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.engine.summary import Summary
from argbest.gallery import breadcrumbs
from argbest.measures import least_regret, query_complexity
from argbest.papers.claims.experiments import mean_regret, trial
from argbest.papers.claims.record import Record
from argbest.solvers.change_of_measure import bernoulli_kl

_DELTA = 0.25
_DIFFICULTIES = (3, 10, 30, 100, 300)
_SHOWN = 100

_GAP, _SMALL_GAP = Fraction(1, 4), Fraction(1, 100)
_DEPTHS = range(1, 5)
_HORIZONS = range(1, 17)


def theorem_17(record: Record) -> None:
    """For every d there is a class, the information lock, whose query complexity at sd 1 and delta
    1/4 is between d and 80d. A learner that identifies the best arm suffers regret of at least
    d/128, while UCB keeps its regret within 8 sqrt(2 T ln T) at every horizon T.
    """
    found = [query_complexity(_lock(d)) for d in _DIFFICULTIES]
    queries = [int(each.upper) for each in found]
    pairs = list(zip(_DIFFICULTIES, queries, strict=True))
    factor = 2 * ndtri(1 - _DELTA) ** 2 / math.log(4 / 3)
    record.check(
        f"The query complexity is exactly {factor:.5f} d, rounded up, and the decoder attains it.",
        [each.exact for each in found] == queries
        and all(q == math.ceil(factor * d) and d <= q <= 80 * d for d, q in pairs)
        and all(trial(_lock(d), "lock-decoder", 1, 0).mean_pulls == q for d, q in pairs),
    )
    decoder = [trial(_lock(d), "lock-decoder", 2000, record.seed, horizon=q) for d, q in pairs]
    ucb = [_ucb(d, q, record.seed) for d, q in pairs]
    bounds = [_regret_lower_bound(d) for d in _DIFFICULTIES]
    paid, kept = (list(map(mean_regret, summaries)) for summaries in (decoder, ucb))
    wrong = ([s.error_rate for s in summaries] for summaries in (decoder, ucb))
    record.figures(
        "At a horizon of the query complexity; UCB plays only the main arms",
        ["d", "queries", "regret at least", "decoder's", "UCB's", "decoder wrong", "UCB wrong"],
        zip(_DIFFICULTIES, queries, bounds, paid, kept, *wrong, strict=True),
    )
    series = {"lock-decoder": paid, "lower bound, if identifying": bounds, "ucb1": kept}
    record.lines("Regret at the query complexity", ("d", "regret"), _DIFFICULTIES, series, log="xy")
    record.check_errors("lock-decoder", decoder, _DELTA)
    record.check(
        "The lower bound on the regret of identifying lies between d/128 and the decoder's regret.",
        all(d / 128 <= f <= r for d, f, r in zip(_DIFFICULTIES, bounds, paid, strict=True)),
    )
    record.check(
        "UCB's regret is within 8 sqrt(2 T ln T), and from d = 10 on it is below that lower bound.",
        all(r <= 8 * math.sqrt(2 * q * math.log(q)) for r, (_, q) in zip(kept, pairs, strict=True))
        and all(r < least for r, least in zip(kept[1:], bounds[1:], strict=True)),
    )
    errors, bound = 2 * ndtr(-1 / 4), math.exp(-1 / 8)
    record.check(
        "Lemma 29 needs a factor of 1/2, which the theorem survives: telling N(0, 1) from "
        f"N(1/2, 1), the two errors sum to {errors:.3f}, and exp(-KL) is {bound:.3f}.",
        bound / 2 <= errors < bound,
    )
    _trade_off(record, dict(pairs)[_SHOWN])


def _trade_off(record: Record, horizon: int) -> None:
    """Spend some pulls on the lock, share the rest between the main arms, and then test."""
    eps1, eps2 = _steps(_SHOWN)
    spent = [horizon * step // 16 for step in range(17)]
    regret = [n * (1 / 2 + eps1) + (horizon - n) * eps2 / 2 for n in spent]
    wrong = [ndtr(-math.sqrt(4 * eps1**2 * n + eps2**2 * (horizon - n)) / 2) for n in spent]
    title = f"Regret buys certainty: d = {_SHOWN}, {horizon} pulls"
    record.lines(title, ("worst-case regret", "chance of a wrong answer"), regret, {"wrong": wrong})


def _steps(d: int) -> tuple[float, float]:
    eps1 = math.sqrt(math.log(4 / 3) / (2 * d))
    return eps1, 4 * eps1**2


def _lock(d: int) -> Problem:
    eps1, eps2 = _steps(d)
    return Problem(gallery.lock(k=2, eps1=eps1, eps2=eps2), eps=0, delta=_DELTA, noise="gaussian:1")


def _ucb(d: int, horizon: int, seed: int) -> Summary:
    problem = _lock(d)
    main = problem.replace(source=Table(problem.table.means[:, 1:]))
    return trial(main, "ucb1", 2000, seed, horizon=horizon, compile=True)


def _regret_lower_bound(d: int) -> float:
    """Lemma 26's argument, with the exact divergence in place of Pinsker's inequality."""
    eps1 = _steps(d)[0]
    return 2 * bernoulli_kl(1 - _DELTA, 1 / 2) * min(1 / 2 - eps1, 1 / 4) / eps1**2


def theorem_22(record: Record) -> None:
    """The breadcrumb tree of depth d takes d exact queries. A learner that is sure of the best arm
    after d pulls suffers regret d in some scenario, while staying at the root costs only a small
    gap for each pull.
    """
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
        "so on this class no lower bound that grows with d holds for all gaps and horizons.",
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
