"""What the two certificates of `expected-pulls` prove. This imports no search.

The arithmetic is in floats. Every sum has nonnegative terms and is then moved by `ROUNDING` in the
safe direction, so the bounds hold exactly. docs/proofs/expected-pulls.md has the arguments.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.problem import Problem

ROUNDING = 1e-13
ANSWER = -1
"""In `Machine.then`, marks a state that stops."""

_SMALLEST = 1e-60  # Products of numbers above this do not underflow.


class Machine(NamedTuple):
    """A learner with finitely many states. It starts in one drawn from `starts`.

    State s pulls `arms[s]`, and goes to the earlier state `then[s, reward]`. If that is ANSWER, it
    answers with the arm instead.
    """

    starts: Sequence[tuple[Fraction, int]]
    arms: Ints
    then: Ints


class Relaxation(NamedTuple):
    """Prices for each row's pulls and errors, and values for beliefs that no learner beats.

    After the reward r from arm a, belief b is split into `shares[b, 2a + r]` of the beliefs
    `parts[b, 2a + r]`. The belief that follows the corners is the even one.
    """

    pull_prices: Floats
    error_prices: Floats
    beliefs: Floats
    values: Floats
    parts: Ints
    shares: Floats


def reward_chances(problem: Problem) -> Floats:
    """Return each row's chance of the reward r from arm a, in line 2a + r."""
    columns = zip(*problem.table.fractions(), strict=True)
    return np.array([side for ones in columns for side in ([1 - p for p in ones], ones)], float)


def proved_lower_bound(problem: Problem, relaxation: Relaxation, *, average: bool) -> float:
    """Return the lower bound that a relaxation proves, however it was made."""
    weights, penalties, beliefs, values, parts, shares = relaxation
    chances, start = reward_chances(problem), len(weights)
    if start != len(problem.good) or not parts.shape == shares.shape == (
        len(values),
        *chances.shape,
    ):
        return 0.0
    if parts.min() < 0 or parts.max() >= len(values):
        return 0.0
    for numbers in (weights, penalties, beliefs, values, shares, chances):
        if not ((numbers == 0) | ((numbers > _SMALLEST) & (numbers < 1 / _SMALLEST))).all():
            return 0.0
    pull = beliefs @ weights * (1 - ROUNDING)
    stop = ((beliefs * penalties) @ ~problem.good).min(axis=1) * (1 - ROUNDING)
    trust = _largest_factor(values, stop).min()
    for arm in range(len(chances) // 2):
        later = np.zeros(len(values))
        for side in (2 * arm, 2 * arm + 1):
            mixed = np.einsum("bk,bkr->br", shares[:, side], beliefs[parts[:, side]])
            fits = _largest_factor(mixed, beliefs * chances[side]).min(axis=1)
            later += fits * (shares[:, side] * values[parts[:, side]]).sum(axis=1)
        trust = min(trust, _largest_factor(values - later * (1 - ROUNDING), pull).min())
    if not (beliefs[start].any() and weights.any()):
        return 0.0
    cost = trust * values[start] / beliefs[start].max() * (1 - ROUNDING)
    spent = problem.delta * penalties.sum() * (1 + ROUNDING)
    total = len(weights) * weights.max() if average else weights.sum()
    return max(0.0, float((cost - spent) / total * (1 - ROUNDING)))


def proved_upper_bounds(problem: Problem, machine: Machine) -> tuple[list[float], list[Fraction]]:
    """Return upper bounds on a machine's expected pulls and on its chance of error, in each row."""
    (starts, arms, then), rows = machine, len(problem.good)
    if not _is_well_formed(machine, len(problem.arms)):
        return [math.inf] * rows, [Fraction(1)] * rows
    sides = reward_chances(problem).reshape(-1, 2, 1, rows)
    totals = np.zeros((len(arms), 2, rows))  # Pulls, and then errors.
    totals[:, 1] = ~problem.good.T[arms]
    depths = [0] * len(arms)
    for state, (low, high) in enumerate(then.tolist()):
        if low != ANSWER:
            depths[state] = 1 + max(depths[low], depths[high])
    order = np.argsort(depths)
    for level in np.split(order, np.cumsum(np.bincount(depths))[:-1])[1:]:
        later = (sides[arms[level]] * totals[then[level]]).sum(axis=1)
        totals[level] = (later + np.array([[1.0], [_SMALLEST]])) * (1 + ROUNDING)
    exact = np.frompyfunc(Fraction, 1, 1)
    pulls, errors = np.sum([chance * exact(totals[state]) for chance, state in starts], axis=0)
    return [float(mean) * (1 + ROUNDING) for mean in pulls], errors.tolist()


def _is_well_formed(machine: Machine, arm_count: int) -> bool:
    starts, arms, then = machine
    if arms.ndim != 1 or then.shape != (len(arms), 2):
        return False
    earlier = (then >= 0) & (then < np.arange(len(arms))[:, None])
    return bool(
        (earlier.all(axis=1) | (then == ANSWER).all(axis=1)).all()
        and ((arms >= 0) & (arms < arm_count)).all()
        and sum(chance for chance, _ in starts) == 1
        and all(chance > 0 and 0 <= state < len(arms) for chance, state in starts)
    )


def _largest_factor(amounts: Floats, room: Floats) -> Floats:
    """Return the factors, at most 1, that bring amounts within their room."""
    return np.divide(room, amounts, out=np.ones_like(amounts), where=amounts > room)
