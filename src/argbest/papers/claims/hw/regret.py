"""Theorem 5, which the paper quotes from Hanneke & Yang, and Theorem 6: playing without regret."""

import functools

from argbest import gallery
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.papers.claims.experiments import mean_regret, near_ties, rising, trial
from argbest.papers.claims.record import Record
from argbest.papers.learners.regret.reductions import from_regret
from argbest.papers.learners.regret.tuning import Tuner
from argbest.papers.learners.regret.ucb1 import regret_bound

_HORIZONS = [10**power for power in (4, 6, 8, 10)]
_CASES = [
    ("tree,depth=3", "known-horizon"),
    ("tree,depth=3", "anytime"),
    ("sphere,d=2,low=0", "known-horizon"),
    ("sphere,d=2,low=0", "anytime"),
]


def theorem_5(record: Record) -> None:
    """A class can be learned exactly when it can be played with regret o(T): each kind of learner
    can be turned into the other.
    """
    # Make Algorithm 1 no-regret, and make UCB1 find a good arm.
    problem = Problem(near_ties(4), eps=0, noise="bernoulli")
    tuner, rows = Tuner(problem, None), []
    for horizon in (10**power for power in (6, 8, 10, 12)):
        summary = trial(problem, "known-horizon", 200, record.seed, horizon=horizon)
        tuned = tuner.tune(horizon)
        rows.append((horizon, tuned.k, mean_regret(summary), tuned.regret or 0.0))
    record.figures(
        "Learn at eps = delta = 1/k, then commit, on four near ties (200 runs)",
        ["horizon", "k", "mean regret", "bound"],
        rows,
    )
    record.check("The regret is within its bound.", all(row[2] <= row[3] for row in rows))
    record.check("The bound per pull falls.", rising([row[0] / row[3] for row in rows]))

    problem = Problem(Table([[0.65, 0.34], [0.34, 0.65]]), eps=0.3, delta=0.2, noise="bernoulli")
    converse = from_regret("ucb1", regret=functools.partial(regret_bound, 2, 0.5, 1.0))
    summary = trial(problem, converse, 400, record.seed, compile=True)
    record.figures(
        "The converse: UCB1's arm in a random round, at eps = 0.3 (400 runs)",
        ["horizon", "mean pulls", "error rate"],
        [(converse(problem).budget, summary.mean_pulls, summary.error_rate)],
    )
    record.check_errors("The converse", [summary], problem.delta)


def theorem_6(record: Record) -> None:
    """A class can be played with regret o(T) under arbitrary noise exactly when its gamma is above
    0 at every eps.
    """
    # Watch regret per pull fall where gamma is above 0, and stay near 1 as gamma shrinks.
    series = {}
    for name, learner in _CASES:
        problem = Problem(gallery.load(name), eps=0, noise="bernoulli")
        series[f"{learner} on {name}"] = [
            _regret_per_pull(problem, learner, horizon, 64, record.seed) for horizon in _HORIZONS
        ]
    record.figures(
        "Regret per pull of Algorithm 1, made no-regret (64 runs)",
        ["", *(f"T = {horizon:.0e}" for horizon in _HORIZONS)],
        [(name, *values) for name, values in series.items()],
    )
    record.lines("Regret per pull", ("horizon", "regret / horizon"), _HORIZONS, series, log="x")
    record.check(
        "Where gamma is above 0, regret per pull falls more than threefold over these horizons.",
        all(values[-1] < values[0] / 3 for values in series.values()),
    )

    horizon, sizes = 32, [4, 16, 64, 256]
    problems = [Problem(gallery.singletons(k=size), eps=0, noise="bernoulli") for size in sizes]
    played = [_regret_per_pull(problem, "ucb1", horizon, 256, record.seed) for problem in problems]
    bounds = [sum(max(0, 1 - t / size) for t in range(1, horizon + 1)) / horizon for size in sizes]
    record.figures(
        f"Regret per pull at T = {horizon} on k singletons, where t pulls find the arm with "
        "chance at most t/k",
        ["k", "lower bound for any learner", "UCB1"],
        zip(sizes, bounds, played, strict=True),
    )
    record.check(
        "As gamma shrinks, the lower bound rises towards 1, and UCB1 does not beat it.",
        rising(bounds) and all(f <= p + 1e-9 for f, p in zip(bounds, played, strict=True)),
    )


def _regret_per_pull(problem: Problem, learner: str, horizon: int, runs: int, seed: int) -> float:
    return mean_regret(trial(problem, learner, runs, seed, horizon=horizon)) / horizon
