"""Proposition 12, and Theorems 14 and 16: what noise does to the query complexity."""

import bisect
import math
from fractions import Fraction

from scipy.special import ndtr, ndtri

from argbest import gallery
from argbest.core.noise import Gaussian
from argbest.core.problem import Problem
from argbest.gallery import harmonic
from argbest.learners import registry
from argbest.measures import query_complexity, reward_gap
from argbest.papers.claims.experiments import gamma, rising, trial
from argbest.papers.claims.record import Record
from argbest.papers.learners.decoding.two_stage import Schedule, cheapest_schedule
from argbest.solvers.change_of_measure import bernoulli_kl
from argbest.workflows.simulate import run_learner

_SD, _DELTA = 1, 0.25
_SIZES = tuple(2**power for power in range(2, 17, 2))
_SDS = tuple(2.0**power for power in range(-20, 3, 2))
_SIMULATED = ((16, 0.005), (16, 1.0), (256, 0.01), (256, 0.5), (1000, 0.1))
_LARGE = (10**3, 10**6, 10**9)


def proposition_12(record: Record) -> None:
    """There is a class that one exact query solves, and that no number of queries solves under
    Gaussian noise, however slight. Cut to k members it still takes one exact query, while its noisy
    query complexity grows without bound.
    """
    sizes = (8, 16, 32, 64, 128, 256)
    summary = trial(Problem(harmonic(), eps=0.1, delta=0, noise="none"), None, 500, record.seed)
    record.check(
        "On the infinite class, one exact query is always right, although gamma is 0.",
        summary.good_rate == 1 == summary.pull_quantiles["max"] and gamma(harmonic(), 0.1) == 0,
    )
    exact = [Problem(harmonic(k=k), eps=0.1, delta=0, noise="none") for k in sizes]
    queries = [query_complexity(problem).exact for problem in exact]
    gaps = [reward_gap(problem).value or 0.0 for problem in exact]
    noisy = [query_complexity(p.replace(noise=f"gaussian:{_SD}", delta=_DELTA)) for p in exact]
    bounds = [_harmonic_lower_bound(k // 2) for k in sizes]
    lower, upper = [each.lower for each in noisy], [each.upper for each in noisy]
    record.figures(
        f"The first k members; noisy pulls have sd {_SD}, and delta is {_DELTA}",
        ["k", "exact queries", "gap", "the proof's lower bound", "noisy: at least", "at most"],
        zip(sizes, queries, gaps, bounds, lower, upper, strict=True),
    )
    series = {"exact": queries, "noisy, at least": lower, "noisy, at most": upper}
    record.lines("Queries on the harmonic class", ("k", "queries"), sizes, series, log="xy")
    record.check("Every truncation takes one exact query.", set(queries) == {1})
    record.check(
        "Its gap is 1/(2k(k - 1)), which tends to 0.",
        all(
            abs(gap * 2 * k * (k - 1) - 1) < Fraction(1, 10**9)
            for k, gap in zip(sizes, gaps, strict=True)
        ),
    )
    record.check(
        "Under noise the proof's lower bound at least doubles with k, and stays below the best "
        "upper bound. The one that `measure queries` finds rises too.",
        rising([bound / k for k, bound in zip(sizes, bounds, strict=True)])
        and all(bound <= most for bound, most in zip(bounds, upper, strict=True))
        and rising(lower),
    )


def _harmonic_lower_bound(half: int) -> float:
    """Of 2m members, one succeeds in n pulls with chance at most 1/m + sqrt(n/(4m)) / sd."""
    return 4 * _SD**2 * half * (1 - _DELTA - 1 / half) ** 2


def theorem_14(record: Record) -> None:
    """There is a class with gamma = 1/K whose query complexity at delta 1/4 is, up to logarithms,
    the largest of 1, (K sd)^(2/3) and K^(2/3) sd^2. So one query suffices when the sd is a small
    multiple of 1/K, and gamma alone does not govern the pulls.
    """
    record.check(
        "gamma is 1/K.",
        all(gamma(gallery.informative(k=k), 0.1) == Fraction(1, k) for k in (2, 16, 64)),
    )
    _simulate(record)
    _phase_diagram(record)
    _small_noise(record)
    _lemma_19(record)


def _simulate(record: Record) -> None:
    rows, summaries = [], []
    for k, sd in _SIMULATED:
        problem = Problem(gallery.informative(k=k), eps=0.1, delta=_DELTA, noise=Gaussian(sd))
        summaries.append(summary := trial(problem, "two-stage", max(k, 512), record.seed))
        rows.append(
            (k, sd, *_schedule(k, sd), _lower_bound(k, sd), summary.mean_pulls, summary.error_rate)
        )
    header = ["K", "sd", "on arm 0", "candidates", "on each", "lower bound", "pulls", "wrong"]
    record.figures("The learner two-stage, at delta 1/4", header, rows)
    record.check_errors("two-stage", summaries, _DELTA)


def _phase_diagram(record: Record) -> None:
    grid = {(k, sd): _schedule(k, sd) for k in _SIZES for sd in _SDS}
    cells = [[_phase(k, grid[k, sd]) for k in _SIZES] for sd in _SDS]
    record.phases("The cheapest schedule", ("K", "sd"), _SIZES, _SDS, cells, log="xy")
    series = {f"K = {k:,}": [grid[k, sd].pulls for sd in _SDS] for k in _SIZES}
    record.lines("The budget of two-stage", ("sd", "pulls"), _SDS, series, log="xy")
    record.check(
        f"At all {len(grid)} points of the diagram, the budget lies between the lower bound and "
        "20 ln K times the lower bound.",
        all(1 <= s.pulls / _lower_bound(k, sd) <= 20 * math.log(k) for (k, sd), s in grid.items()),
    )
    record.check(
        "The lower bound is at least Lemma 20's K^(2/3) sd^2 / 3, and at least (K sd)^(2/3) / 2.",
        all(
            _lower_bound(k, sd) >= max(k ** (2 / 3) * sd**2 / 3, (k * sd) ** (2 / 3) / 2)
            for k, sd in grid
        ),
    )
    threshold = 1 / (8 * ndtri(1 - _DELTA / 2))
    record.check(
        f"One query suffices up to sd {threshold:.4f}/K, and not at 0.4/K.",
        all(
            _schedule(k, 0.999 * threshold / k).pulls == 1 < _lower_bound(k, 0.4 / k)
            for k in _SIZES
        ),
    )


def _small_noise(record: Record) -> None:
    bounds = {
        c: [_lower_bound(k, (c * (k * math.log(k)) ** (2 / 3)) ** -0.5) for k in _LARGE]
        for c in (1, 100, 10_000)
    }
    record.figures(
        "Queries that every learner needs at sd^2 = 1 / (c (K ln K)^(2/3))",
        ["c", *(f"K = {k:,}" for k in _LARGE)],
        [(c, *row) for c, row in bounds.items()],
    )
    record.correction(
        printed=(
            "For some constant c, one query suffices when sd^2 <= 1 / (c (K ln K)^(2/3)), and "
            "c (K ln K)^(2/3) sd^2 suffice above that."
        ),
        corrected=(
            "One query suffices when sd is of order 1/K. Above that, the bound gains the term "
            "(K sd)^(2/3), since each candidate costs a whole pull."
        ),
        counterexample=(
            "At the printed threshold the lower bound grows with K, whatever c is. For c = 1 it is "
            f"{bounds[1][0]:,} at K = 1,000, and {bounds[1][1]:,} at K = 1,000,000."
        ),
        confirmed=all(map(rising, bounds.values())),
    )


def _lemma_19(record: Record) -> None:
    k = 1000
    radius = (math.log(16) / (32 * k * math.log(32 * k))) ** (1 / 3)
    kept = sum(abs(i / (4 * k) - 1 / 8) <= radius for i in range(1, k + 1))
    error = 2 * ndtr(-math.sqrt(8 * math.log(8)) / 8)
    record.correction(
        printed="In Lemma 19, an estimate of arm 0 to within a keeps 2aK candidates.",
        corrected="It keeps up to 8aK + 1, since the rewards are 1/(4K) apart.",
        counterexample=(
            f"At K = {k:,} the lemma's radius keeps {kept}, against {2 * radius * k:.1f}. With its "
            f"8 ln(8) (K sd)^2 pulls, the nearest reward is the wrong one with chance {error:.2f}."
        ),
        confirmed=2 * radius * k < kept <= 8 * radius * k + 1 and error > _DELTA,
    )


def _schedule(k: int, sd: float) -> Schedule:
    return cheapest_schedule(k, Gaussian(sd), _DELTA)


def _phase(k: int, schedule: Schedule) -> str:
    if schedule.candidates == 1:
        return "one query" if schedule.pulls == 1 else "arm 0 alone"
    if schedule.candidates == k:
        return "every arm"
    return "candidates once" if schedule.repeats == 1 else "candidates repeatedly"


def _lower_bound(k: int, sd: float) -> int:
    """Return pulls that every learner needs. Both arguments are in docs/proofs/decoding.md."""

    def may_suffice(n: int) -> bool:
        return 2 * (1 - (n + 1) / k) * ndtr(-(n + 1) * math.sqrt(n) / (8 * k * sd)) <= _DELTA

    near = min(k, math.floor((48 * k**2) ** (1 / 3)))
    averaged = 8 * sd**2 * near * bernoulli_kl(1 / near, 1 - _DELTA)
    return max(bisect.bisect_left(range(k), True, key=may_suffice), math.ceil(averaged))


def theorem_16(record: Record) -> None:
    """If q exact queries solve a table within delta', then q noisy ones solve it within a larger
    delta, provided that sd^2 <= Gap^2 / (8 ln(2q / (delta - delta'))). The learner reads each
    reward as the nearest that is still possible.
    """
    delta = 0.1
    cases = [
        ("identity, k = 6", gallery.needle(k=6), 0),
        ("identity, k = 20", gallery.needle(k=20), 0.05),
        ("tree, depth 4", gallery.tree(depth=4), 0),
        ("breadcrumbs, depth 3", gallery.breadcrumbs(depth=3), 0),
        ("informative, k = 8", gallery.informative(k=8), 0),
        ("harmonic, k = 6", gallery.harmonic(k=6), 0),
    ]
    rows, summaries = [], []
    for name, table, spent in cases:
        exact = Problem(table, eps=0.1, delta=spent, noise="none")
        gap = reward_gap(exact)
        closed, sharp = gap.noise_threshold(delta, closed_form=True), gap.noise_threshold(delta)
        free = closed <= sharp
        for sd in (closed, 0.999 * sharp):
            noisy = exact.replace(noise=Gaussian(sd), delta=delta)
            prepared = registry.build("snap", noisy, gap.strategy.to_dict())
            summary = run_learner(
                prepared, noisy, 2000, progress=False, seed=record.seed, compile=False
            )
            free &= summary.pull_quantiles["max"] <= gap.pulls
            summaries.append(summary)
        record.check(f"On {name}, snap takes at most q pulls at either threshold.", free)
        rows.append((name, spent, gap.pulls, gap.value, closed, sharp, summary.error_rate))
    record.figures(
        f"The sd up to which noise costs no pull at delta {delta}",
        ["table", "delta'", "q", "gap", "closed form", "exact tail", "wrong there"],
        rows,
    )
    record.check_errors("snap", summaries, delta)
    _constant(record)


def _constant(record: Record) -> None:
    sd, delta = 0.217, 0.01
    exact = Problem(gallery.needle(k=2), eps=0.1, delta=0, noise="none")
    gap = reward_gap(exact)
    admitted = float(gap.lower) / math.sqrt(4 * math.log(2 * gap.pulls / delta))
    needed = query_complexity(exact.replace(noise=Gaussian(sd), delta=delta)).lower
    error = ndtr(-1 / (2 * sd))
    record.correction(
        printed="The condition is sd^2 < Gap^2 / (4 ln(2q / (delta - delta'))).",
        corrected="The constant is 8, since a reward must stay within half of the gap.",
        counterexample=(
            f"The 2 by 2 identity takes one exact query. At delta {delta} the printed form admits "
            f"sd {sd}, where the best single query errs with chance {error:.5f}."
        ),
        confirmed=sd < admitted and error > delta and needed > gap.pulls,
    )
