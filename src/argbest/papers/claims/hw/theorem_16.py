"""Hanneke & Wang, Theorem 16, and Algorithm 3."""

import math
from fractions import Fraction

from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.engine.summary import Summary
from argbest.learners.dec import Algorithm3, ExponentialWeights
from argbest.learners.dec.schedule import final_phase
from argbest.learners.fixed.shortlist import noise_to_eps
from argbest.measures import decision_estimation_coefficient
from argbest.papers.claims.experiments import near_ties, trial
from argbest.papers.claims.record import Record, errs_within

STATEMENT = """Algorithm 3 finds a good arm but for a chance of delta. It spends T pulls on
exploring and validating, and then only what Algorithm 1 would if gamma were 1 - dec, where dec is
taken at eps/2 and at the radius that T earns."""
COVERS = ("hw-algorithm-3",)

_TELLING = Table([[0.6, 0.39, 0], [0.39, 0.6, 0], [0.39, 0.6, 1], [0, 1, 0.79]])
_RADIUS = "0.45"


def run(record: Record) -> None:
    """Test the final phase in many short runs, and the exploration in a few at a small delta."""
    ties = Problem(near_ties(4), eps=Fraction(1, 10), delta=0.1, noise="bernoulli")
    short, first = _measure(ties, "pulls", "16", 640, record.seed)
    record.check_errors("With a T too small to exclude any row", [short], ties.delta)
    telling = Problem(_TELLING, eps=Fraction(1, 5), delta=0.001, noise="bernoulli")
    long, second = _measure(telling, "radius", _RADIUS, 16, record.seed)
    record.check(
        "With a T that excludes rows, errors are within delta = 0.1%: three would refute it.",
        errs_within(long, telling.delta),
    )
    record.figures(
        "Algorithm 3 under Bernoulli rewards, on four near ties and on a table with a telling arm",
        ["delta", "runs", "T", "dec at most", "bound", "most pulls", "error rate"],
        [first, second],
    )
    record.check(
        "No run passes the theorem's bound on pulls.",
        all(most <= bound for *_, bound, most, _ in (first, second)),
    )
    record.check(
        "The chances of failure that our schedule leaves its four events sum to at most delta.",
        all(_chance_of_failure(telling.replace(delta=d)) <= d for d in (0.5, 0.1, 0.001)),
    )
    record.gap(
        step="The proof lets the oracle fail with chance delta/(4L) in each of L + 1 phases, and "
        "gives the final phase all of delta besides. We know of no class on which the printed "
        "constants fail.",
        repair="L = ⌈log2(8/delta)⌉, the oracle at delta/(8(L + 1)), and a final phase at "
        "3 delta/4. The order of growth is unchanged.",
    )


def _measure(
    problem: Problem, option: str, value: str, runs: int, seed: int
) -> tuple[Summary, list[float | Fraction]]:
    schedule = Algorithm3(problem, **{option: value}).schedule  # type: ignore[arg-type]
    halved = problem.replace(eps=problem.exact_eps / 2)
    dec = decision_estimation_coefficient(halved, radius=schedule.radius, time_limit=5).upper
    final = final_phase(1 - Fraction(dec), noise_to_eps(problem), problem.delta)
    summary = trial(problem, f"algorithm-3,{option}={value}", runs, seed)
    bound, most = schedule.pulls + math.prod(final), summary.pull_quantiles["max"]
    return summary, [problem.delta, runs, schedule.pulls, dec, bound, most, summary.error_rate]


def _chance_of_failure(problem: Problem) -> float:
    """Bound each event's chance from the pulls that are scheduled, whatever shares were meant."""
    checks, rounds, radius = Algorithm3(problem, radius=_RADIUS).schedule
    oracle, rows = ExponentialWeights(problem.table.means), len(problem.table.scenarios)
    unit = oracle.bound(rounds, 1.0) / math.log(rows)  # EST is this times ln(rows / chance).
    estimates = (checks + 1) * rows * math.exp(-(radius**2) * rounds / (32 * unit))
    gamma = Fraction(1, 2)
    draws, each = final_phase(gamma, noise_to_eps(problem), problem.delta)
    averages = 2 * draws * math.exp(-each * problem.eps**2 / 8)
    return estimates + 2.0**-checks + float(1 - gamma) ** draws + averages
