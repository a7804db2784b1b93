"""How often the best mixture of trees succeeds, and how many pulls it needs to succeed enough."""

import contextlib
import itertools
import logging
import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from argbest.solvers.search.best_responses import (
    ExactReplies,
    GreedyReplies,
    answers_alone,
    counted_upper_bounds,
)
from argbest.solvers.search.bitsets import MAX_CELLS, MAX_ROWS, Bitsets
from argbest.solvers.search.column_generation import Column, Value, play
from argbest.solvers.search.limit import Limit, OutOfReach
from argbest.solvers.search.non_adaptive import FixedReplies
from argbest.solvers.search.version_space import Space
from argbest.solvers.search.zero_error import Sure
from argbest.solvers.trees import Mixture, Node, surely

_HOPELESS = 10**7  # More sets of arms than this cannot be written out.
_MOST_SACRIFICES = 400
_PATIENCE = 1.5  # Seconds.


@dataclass
class Needed:
    """`mixture` succeeds with `chance` in `upper` pulls. `prior` defeats fewer than `lower`."""

    lower: int
    upper: int
    mixture: Mixture
    chance: Fraction
    prior: list[int]

    def learn(self, pulls: int, value: Value, target: Fraction) -> bool:
        """Take in the game's value at some pulls, and tell whether it moved a bound."""
        if value.lower >= target:
            self.upper, self.mixture, self.chance = pulls, value.mixture, value.lower
        elif value.upper < target:
            self.lower, self.prior = pulls + 1, value.prior
        return not value.lower < target <= value.upper


def without_pulls(space: Space) -> Value:
    """Return the value of the game with no pulls, which is gamma."""
    cover = space.cover
    scale = math.lcm(*(weight.denominator for weight in cover.rows.values()))
    prior = [int(cover.rows.get(row, 0) * scale) for row in range(len(space.rows))]
    mixture = tuple((chance, (Node(arm),)) for arm, chance in cover.columns.items())
    return Value(cover.lower, cover.upper, mixture, prior)


def is_sure_anyway(space: Space, target: Fraction) -> bool:
    """Tell whether chance cannot help: if every tree fails in a row, some row fails too often."""
    return (1 - target) * len(space.rows) < 1


@contextlib.contextmanager
def waiting_for_mixtures(most: str, target: Fraction, limit: Limit) -> Iterator[None]:
    """Tell a user who is kept waiting that the deterministic complexity, `most`, comes sooner."""
    wait = f", for up to {limit.seconds:.0f} s" if limit.seconds < math.inf else ""
    message = (
        f"With `delta=0`, which is the deterministic complexity, the queries are {most}.\n"
        f"Searching for randomised learners that may err with chance {float(1 - target):g}{wait}."
    )
    timer = threading.Timer(_PATIENCE, logging.getLogger("argbest").info, ["%s", message])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def fewest_pulls(sure: Sure, target: Fraction, limit: Limit, *, adaptive: bool = True) -> Needed:
    """Return the least pulls with which a mixture succeeds with chance `target` in every row."""
    space = sure.space
    most = sure.upper if adaptive else len({node.arm for node in sure.tree if node.branches})
    best = Needed(0, most, surely(sure.tree), Fraction(1), [])
    if is_sure_anyway(space, target):
        best.lower, best.prior = sure.lower, [1] * len(space.rows)
        return best
    guess = without_pulls(space)
    best.learn(0, guess, target)
    for prior in _priors(space, guess):
        upper_bounds = itertools.islice(counted_upper_bounds(space, prior), best.upper)
        if (lower_bound := sum(upper_bound < target for upper_bound in upper_bounds)) > best.lower:
            best.lower, best.prior = lower_bound, prior
    with contextlib.suppress(OutOfReach):
        stage = limit.share(0.7 if adaptive else 1)
        while sure.search is not None and (pulls := best.lower) < best.upper:
            value = _exact_value(sure.search.sets, pulls, stage, target, adaptive=adaptive)
            if not best.learn(pulls, value, target):
                break
    unreached = best.lower - 1
    while adaptive and _is_modest(space) and unreached + 1 < best.upper and not limit.is_spent:
        # Counting is often tight, so try the lower bound before bisecting.
        first = unreached < best.lower
        pulls = best.lower if first else (unreached + best.upper + 1) // 2
        stage = limit.share(1 if unreached + 2 == best.upper else 0.5)
        best.learn(pulls, _greedy_value(space, pulls, stage, target), target)
        unreached = unreached if best.upper == pulls else pulls
    return best


def best_chance(sure: Sure, pulls: int, limit: Limit) -> Value:
    """Return the value of the game with this many pulls."""
    space = sure.space
    if sure.upper <= pulls:
        return Value(Fraction(1), Fraction(1), surely(sure.tree), [1] * len(space.rows))
    best = without_pulls(space)
    if pulls == 0:
        return best
    best.upper, best.prior = min(
        (next(itertools.islice(counted_upper_bounds(space, prior), pulls, None)), prior)
        for prior in _priors(space, best)
    )
    if sure.search is not None:
        with contextlib.suppress(OutOfReach):
            best = _joined(best, _exact_value(sure.search.sets, pulls, limit.share(0.8), None))
    if best.upper - best.lower > 1e-8 and _is_modest(space):
        best = _joined(best, _greedy_value(space, pulls, limit, best.upper))
    return best


def _joined(one: Value, other: Value) -> Value:
    low, high = max(one, other, key=lambda v: v.lower), min(one, other, key=lambda v: v.upper)
    return Value(low.lower, high.upper, low.mixture, high.prior)


def _is_modest(space: Space) -> bool:
    return len(space.rows) <= MAX_ROWS and space.good.size <= MAX_CELLS


def _priors(space: Space, guess: Value) -> list[list[int]]:
    return [[1] * len(space.rows), guess.prior] if _is_modest(space) else [guess.prior]


def _exact_value(
    sets: Bitsets, pulls: int, limit: Limit, target: Fraction | None, *, adaptive: bool = True
) -> Value:
    if math.comb(len(sets.arms), min(pulls, len(sets.arms) // 2)) > _HOPELESS:
        raise OutOfReach
    replies = ExactReplies(sets, pulls, limit) if adaptive else FixedReplies(sets, pulls, limit)
    return play(replies, answers_alone(sets.space), limit, target)


def _greedy_value(space: Space, pulls: int, limit: Limit, target: Fraction) -> Value:
    start: list[Column] = answers_alone(space)
    with contextlib.suppress(OutOfReach):
        turns = GreedyReplies(space, pulls, limit.share(0.7)).sacrifices(1 - target)
        for column in itertools.islice(turns, _MOST_SACRIFICES):
            start.append(column)
    return play(GreedyReplies(space, pulls, limit), start, limit, target)
