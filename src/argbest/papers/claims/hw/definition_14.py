"""Hanneke & Wang, Definition 14: the bound of our online regression oracle."""

import numpy as np

from argbest import gallery
from argbest.core.arms import Floats
from argbest.learners.dec import ExponentialWeights
from argbest.papers.claims.record import Record, exceeds

STATEMENT = """Exponential weights over n rows is an online regression oracle: for rewards in [0,
1], its squared errors sum to at most EST = ln(n/delta) / (1 - e^(-1/2)), over any number of rounds
and however the arms are chosen, but for a chance of delta."""

_DELTA, _RUNS, _ROUNDS = 0.1, 150, 400


def run(record: Record) -> None:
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
