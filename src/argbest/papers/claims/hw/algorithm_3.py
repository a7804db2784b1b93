"""Definition 14, Theorem 16 and Example 4: Algorithm 3 and its online regression oracle."""

import itertools
import math
from fractions import Fraction

import numpy as np

from argbest import gallery
from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.engine.summary import Summary
from argbest.learners import registry
from argbest.learners.dec import Algorithm3, ExponentialWeights
from argbest.learners.dec.schedule import final_phase
from argbest.learners.fixed.shortlist import noise_to_eps
from argbest.measures import decision_estimation_coefficient
from argbest.papers.claims.experiments import near_ties, trial
from argbest.papers.claims.record import Record, errs_within, exceeds
from argbest.workflows.simulate import simulate

_DELTA, _RUNS, _ROUNDS = 0.1, 150, 400

_TELLING = Table([[0.6, 0.39, 0], [0.39, 0.6, 0], [0.39, 0.6, 1], [0, 1, 0.79]])
_RADIUS = "0.45"

_DEPTHS = range(1, 6)
_RUN_DEPTH = 4


def definition_14(record: Record) -> None:
    """Exponential weights over n rows is an online regression oracle: for rewards in [0, 1], its
    squared errors sum to at most EST = ln(n/delta) / (1 - e^(-1/2)), over any number of rounds and
    however the arms are chosen, but for a chance of delta.
    """
    rng = np.random.default_rng(record.seed)
    tables = {
        "tree of depth 4": gallery.tree(depth=4).means,
        "32 singletons": np.eye(32),
        "random 100 x 10": rng.random((100, 10)),
        "64 close rows": 0.4 + 0.2 * rng.random((64, 6)),
    }
    rows, within = [], []
    for name, means in tables.items():
        bound = ExponentialWeights(means).bound(_ROUNDS, _DELTA)
        errors = np.array([_errors(means, run % len(means), rng) for run in range(_RUNS)])
        still = _ROUNDS * ((means - means.mean(axis=0)) ** 2).max(axis=1).mean()
        over = int((errors > bound).sum())
        rows.append([name, bound, errors.mean(), errors.max(), over, still])
        within.append(not exceeds(over, _RUNS, _DELTA))
    record.figures(
        f"Summed squared errors in {_RUNS} runs of {_ROUNDS} Bernoulli pulls, always of the arm "
        "where the estimate is worst",
        ["table", "EST", "mean", "largest", "runs over EST", "without learning"],
        rows,
    )
    record.check(f"The errors pass EST no more often than delta = {_DELTA} allows.", all(within))


def _errors(means: Floats, row: int, rng: np.random.Generator) -> float:
    oracle, total = ExponentialWeights(means), 0.0
    for _ in range(_ROUNDS):
        squares = (oracle.predict() - means[row]) ** 2
        arm = int(squares.argmax())
        total += squares[arm]
        oracle.update(arm, float(rng.random() < means[row, arm]))
    return total


def theorem_16(record: Record) -> None:
    """Algorithm 3 finds a good arm but for a chance of delta. It spends T pulls on exploring and
    validating, and then only what Algorithm 1 would if gamma were 1 - dec, where dec is taken at
    eps/2 and at the radius that T earns.
    """
    # Test the final phase in many short runs, and the exploration in a few at a small delta.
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


def example_4(record: Record) -> None:
    """On the tree with one arm at each leaf, dec is 0 at radius 1/10, whatever the centre. So
    Algorithm 3's pulls grow with the depth, which is log(1/gamma), while Algorithm 1's grow with
    1/gamma.
    """
    radius = Fraction(1, 10)
    problems = {d: Problem(gallery.tree(depth=d), eps=0.1, noise="bernoulli") for d in _DEPTHS}
    decs, checked, third, first = [], [], [], []
    for problem in problems.values():
        dec = decision_estimation_coefficient(problem.replace(eps=0.05), radius=radius)
        final = final_phase(1 - Fraction(dec.upper), noise_to_eps(problem), problem.delta)
        decs.append(dec.upper)
        checked.append(dec.check(problem.replace(eps=0.05)))
        third.append(Algorithm3(problem, radius=radius).schedule.pulls + math.prod(final))
        first.append(registry.build("algorithm-1", problem).budget or 0)
    record.figures(
        "The supremum of dec, and the algorithms' pulls at eps 0.1 and delta 0.05",
        ["depth", "dec", "Algorithm 3", "Algorithm 1"],
        zip(_DEPTHS, decs, third, first, strict=True),
    )
    series = {"Algorithm 3": third, "Algorithm 1": first}
    record.lines("Pulls on the tree", ("depth", "pulls"), _DEPTHS, series, log="y")
    record.check(
        "dec is 0 at every depth, by a certificate that checks.", all(checked) and not any(decs)
    )
    steps = [b - a for a, b in itertools.pairwise(third[1:])]
    record.check(
        "Each further level adds the same number of pulls to Algorithm 3, to within 1%, and about "
        "doubles Algorithm 1's.",
        max(steps) < 1.01 * min(steps) and all(b > 1.9 * a for a, b in itertools.pairwise(first)),
    )
    learner = f"algorithm-3,radius={radius}"
    summary = simulate(problems[_RUN_DEPTH], learner=learner, runs=1, seed=record.seed).results[0]
    record.check(
        f"A whole run at depth {_RUN_DEPTH} finds the good arm in {summary.mean_pulls:,.0f} pulls, "
        "within the table's figure.",
        summary.good_rate == 1 and summary.mean_pulls <= third[_DEPTHS.index(_RUN_DEPTH)],
    )
