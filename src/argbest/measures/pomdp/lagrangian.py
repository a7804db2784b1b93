"""The multipliers of the expected-pulls program, and the best mixture of learners."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats
from argbest.solvers.lp import Program

_LEAST_WEIGHT = 1e-5  # Pulls are never free, so that every search stops.
_CREEP = 0.01  # Lets a price near 0 grow: a share of the sum of its kind.
_WIDEST, _NARROWEST = 1.0, 0.02
_SHRINK = 0.8
_MARGIN = 2e-9  # The share of delta that is left for rounding.
_PRECISE = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


class Record(NamedTuple):
    """A learner's expected pulls in each row, and its chances of error in units of delta."""

    pulls: Floats
    errors: Floats


class Prices(NamedTuple):
    """What a pull costs in each row, summing to 1, and what an error chance of delta does."""

    pulls: Floats
    errors: Floats


def ascend(
    reply: Callable[[Prices], Iterable[Record]],
    start: Prices,
    known: Sequence[Record],
    *,
    average: bool,
    slack: float,
    steps: int,
    reach: float,
) -> Prices:
    """Raise the Lagrangian of the best reply, by cutting planes in a box around the best prices.

    The box lets each price change by the share `reach` at first. The search ends when it promises
    less than the share `slack`. With `average`, the prices of pulls stay as they are.
    """
    rows, best, tried = len(start.pulls), start, start
    program = Program(np.r_[np.zeros(rows), np.ones(rows), -1.0], lower=-np.inf)
    program.set(**_PRECISE)
    program.add_rows(np.r_[np.ones(rows), np.zeros(rows + 1)][None], lower=1, upper=1)
    cuts, waiting, promised = np.zeros((0, 2 * rows)), list(known), 0.0

    def least_charge(prices: Prices) -> float:
        return float((cuts @ np.concatenate(prices)).min() - prices.errors.sum())

    for _ in range(steps):
        new, waiting = np.reshape([*waiting, *reply(tried)], (-1, 2 * rows)), []
        cuts = np.concatenate([cuts, new])
        program.add_rows(np.column_stack([new, -np.ones(len(new))]), lower=0)
        held, found = least_charge(best), least_charge(tried)
        if found < held:
            reach = max(_NARROWEST, _SHRINK * reach)
        elif tried is not best:
            reach = min(_WIDEST, reach * (2 if found - held > (promised - held) / 2 else 1))
            best, held = tried, found
        low, high = _box(best, reach, average)
        program.highs.changeColsBounds(2 * rows, np.arange(2 * rows, dtype=np.int32), low, high)
        program.optimize()
        tried = Prices(*np.clip(program.x[:-1], low, high).reshape(2, rows))
        promised = least_charge(tried)
        if promised - held <= slack * abs(held):
            break
    return best


def best_mixture(
    records: Sequence[Record], *, average: bool, spare: float
) -> tuple[Floats, float] | None:
    """Return the chances and pulls of the best mixture that leaves this share of delta unspent."""
    pulls, errors = (np.array(side).T for side in zip(*records, strict=True))
    pulls = pulls.mean(axis=0, keepdims=True) if average else pulls
    program = Program(np.r_[np.zeros(len(records)), 1.0])
    program.set(**_PRECISE)
    program.add_rows(np.r_[np.ones(len(records)), 0.0][None], lower=1, upper=1)
    program.add_rows(np.column_stack([pulls, -np.ones(len(pulls))]), upper=0)
    program.add_rows(np.column_stack([errors, np.zeros(len(errors))]), upper=1 - spare - _MARGIN)
    if program.solve() != "optimal":
        return None
    return np.maximum(program.x[:-1], 0.0), float(program.x[-1])


def _box(center: Prices, reach: float, average: bool) -> tuple[Floats, Floats]:
    lows, highs = [], []
    for prices, least in ((center.pulls, _LEAST_WEIGHT), (center.errors, 0.0)):
        highs.append(prices + reach * (prices + _CREEP * prices.sum()))
        lows.append(np.maximum(least, prices / (1 + reach)))
    if average:
        lows[0] = highs[0] = center.pulls
    return np.concatenate(lows), np.concatenate(highs)
