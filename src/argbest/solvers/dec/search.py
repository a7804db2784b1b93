"""The exact search at a centre. It leaves a proof of its lower bound, which `proved` reads.

A case is a list of rows supposed excluded and a list supposed inside. Either the excluded rows
conflict, or there is a hard mixture of rows: then all its rows are inside, which bounds the loss,
or one of them is the first to be excluded, which is a further case.
"""

import contextlib
import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools
from argbest.solvers.dec.distances import Distances
from argbest.solvers.dec.losses import Losses
from argbest.solvers.games import Mixture, is_mixture, uniform
from argbest.solvers.search.limit import NO_LIMIT, Limit, OutOfReach

_Case = tuple[tuple[int, ...], tuple[int, ...]]


class Plan(NamedTuple):
    """`p` loses at most `value` in every row that `q` leaves inside."""

    value: Fraction
    p: Mixture
    q: Mixture


class Step(NamedTuple):
    """What settles or splits one case: a mixture of rows that is in conflict, or else hard."""

    conflict: bool
    rows: Mixture


class Solution(NamedTuple):
    """The coefficient lies between `lower` and `plan.value`. Any `proof` is of `lower`."""

    lower: Fraction
    plan: Plan
    proof: list[Step] | None = None


def plan_for(q: Mixture, distances: Distances, losses: Losses) -> Plan:
    """Complete q with its best p."""
    answer = losses.solve(distances.inside(q))
    return Plan(answer.upper, answer.p, q)


def search(
    distances: Distances,
    losses: Losses,
    *,
    cases: float = math.inf,
    limit: Limit = NO_LIMIT,
    enough: Fraction = Fraction(0),
    start: Mixture | None = None,
) -> Solution:
    """Find the best plan. Stop early after so many cases, or at a plan as good as `enough`."""
    count, arms = distances.rough.shape
    start = start or uniform(arms)
    best = plan_for(start, distances, losses)
    lower, proof = best.value, list[Step]()
    waiting: list[_Case] = [((), ())]
    with contextlib.suppress(OutOfReach):
        while waiting and best.value > enough and len(proof) < cases:
            limit.check()
            out, kept = waiting[-1]
            answer = losses.solve(_marked(kept, count))
            if answer.upper < best.value:
                possible, mixture = distances.exclude(out, limit) if out else (True, start)
                if not possible:
                    proof.append(Step(True, mixture))
                    waiting.pop()
                    continue
                answer = losses.solve(distances.inside(mixture))
                if answer.upper < best.value:
                    best = Plan(answer.upper, answer.p, mixture)
            # The rows that are easiest to exclude come first, which finds good plans early.
            order = sorted(answer.hard, key=lambda row: -distances.rough[row].max())
            proof.append(Step(False, {row: answer.hard[row] for row in order}))
            lower = min(lower, answer.lower)
            waiting += _further(waiting.pop(), order)
    if best.value == 0:
        return Solution(best.value, best, [])
    return Solution(Fraction(0), best) if waiting else Solution(lower, best, proof)


def proved(proof: Sequence[Step], distances: Distances, losses: Losses) -> Fraction:
    """Return the lower bound that a proof establishes, without a solver. A broken one gives 0."""
    lower_bounds = []
    waiting: list[_Case] = [((), ())]
    for conflict, rows in proof:
        if not (waiting and is_mixture(rows, len(distances.rough))):
            return Fraction(0)
        case = waiting.pop()
        if not conflict:
            lower_bounds.append(losses.lower_bound(rows))
            waiting += _further(case, rows)
        elif not (rows.keys() <= set(case[0]) and distances.conflicts(rows)):
            return Fraction(0)
    return Fraction(0) if waiting else min(lower_bounds)


def attained(p: Mixture, q: Mixture, distances: Distances, losses: Losses) -> Fraction | float:
    """Return the upper bound that p and q establish, without a solver."""
    arms = distances.rough.shape[1]
    valid = is_mixture(p, arms) and is_mixture(q, arms)
    return losses.upper_bound(p, distances.inside(q)) if valid else math.inf


def _further(case: _Case, hard: Iterable[int]) -> list[_Case]:
    """Return the cases in which a hard row is excluded, the first to be tried last."""
    out, kept = case
    fresh = [row for row in hard if row not in kept]
    return [((*out, row), (*kept, *fresh[:place])) for place, row in enumerate(fresh)][::-1]


def _marked(rows: Sequence[int], count: int) -> Bools:
    marks = np.zeros(count, dtype=np.bool_)
    marks[list(rows)] = True
    return marks
