"""Brukhim et al., Theorem 14, with Lemmas 19 and 20."""

import bisect
import math
from fractions import Fraction

from argbest import gallery
from argbest.core.noise import Gaussian
from argbest.core.problem import Problem
from argbest.papers.claims.experiments import above, gamma, rising, trial, upper_quantile
from argbest.papers.claims.record import Record
from argbest.papers.learners.decoding.two_stage import Schedule, cheapest_schedule
from argbest.solvers.change_of_measure import bernoulli_kl

STATEMENT = """There is a class with gamma = 1/K whose query complexity at delta 1/4 is, up to
logarithms, the largest of 1, (K sd)^(2/3) and K^(2/3) sd^2. So one query suffices when the sd is a
small multiple of 1/K, and gamma alone does not govern the pulls."""
COVERS = ("bpds-lemma-19", "bpds-lemma-20")

_DELTA = 0.25
_SIZES = tuple(2**power for power in range(2, 17, 2))
_SDS = tuple(2.0**power for power in range(-20, 3, 2))
_SIMULATED = ((16, 0.005), (16, 1.0), (256, 0.01), (256, 0.5), (1000, 0.1))
_LARGE = (10**3, 10**6, 10**9)


def run(record: Record) -> None:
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
    header = ["K", "sd", "on arm 0", "candidates", "on each", "floor", "pulls", "wrong"]
    record.figures("The learner two-stage, at delta 1/4", header, rows)
    record.check_errors("two-stage", summaries, _DELTA)


def _phase_diagram(record: Record) -> None:
    grid = {(k, sd): _schedule(k, sd) for k in _SIZES for sd in _SDS}
    cells = [[_phase(k, grid[k, sd]) for k in _SIZES] for sd in _SDS]
    record.phases("The cheapest schedule", ("K", "sd"), _SIZES, _SDS, cells, log="xy")
    series = {f"K = {k:,}": [grid[k, sd].pulls for sd in _SDS] for k in _SIZES}
    record.lines("The budget of two-stage", ("sd", "pulls"), _SDS, series, log="xy")
    record.check(
        f"At all {len(grid)} points of the diagram, the budget lies between the floor and "
        "20 ln K times the floor.",
        all(1 <= s.pulls / _lower_bound(k, sd) <= 20 * math.log(k) for (k, sd), s in grid.items()),
    )
    record.check(
        "The floor is at least Lemma 20's K^(2/3) sd^2 / 3, and at least (K sd)^(2/3) / 2.",
        all(
            _lower_bound(k, sd) >= max(k ** (2 / 3) * sd**2 / 3, (k * sd) ** (2 / 3) / 2)
            for k, sd in grid
        ),
    )
    threshold = 1 / (8 * upper_quantile(_DELTA / 2))
    record.check(
        f"One query suffices up to sd {threshold:.4f}/K, and not at 0.4/K.",
        all(
            _schedule(k, 0.999 * threshold / k).pulls == 1 < _lower_bound(k, 0.4 / k)
            for k in _SIZES
        ),
    )


def _small_noise(record: Record) -> None:
    floors = {
        c: [_lower_bound(k, (c * (k * math.log(k)) ** (2 / 3)) ** -0.5) for k in _LARGE]
        for c in (1, 100, 10_000)
    }
    record.figures(
        "Queries that every learner needs at sd^2 = 1 / (c (K ln K)^(2/3))",
        ["c", *(f"K = {k:,}" for k in _LARGE)],
        [(c, *row) for c, row in floors.items()],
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
            "At the printed threshold the floor grows with K, whatever c is. For c = 1 it is "
            f"{floors[1][0]:,} at K = 1,000, and {floors[1][1]:,} at K = 1,000,000."
        ),
        confirmed=all(map(rising, floors.values())),
    )


def _lemma_19(record: Record) -> None:
    k = 1000
    radius = (math.log(16) / (32 * k * math.log(32 * k))) ** (1 / 3)
    kept = sum(abs(i / (4 * k) - 1 / 8) <= radius for i in range(1, k + 1))
    error = 2 * above(math.sqrt(8 * math.log(8)) / 8)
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
        return 2 * (1 - (n + 1) / k) * above((n + 1) * math.sqrt(n) / (8 * k * sd)) <= _DELTA

    near = min(k, math.floor((48 * k**2) ** (1 / 3)))
    averaged = 8 * sd**2 * near * bernoulli_kl(1 / near, 1 - _DELTA)
    return max(bisect.bisect_left(range(k), True, key=may_suffice), math.ceil(averaged))
