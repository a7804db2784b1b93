"""Among the trees of one depth, those whose possible rewards lie furthest apart."""

import contextlib
import itertools
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.core.table import Table
from argbest.solvers.search.best_responses import ExactReplies, answers_alone
from argbest.solvers.search.bitsets import Bitsets
from argbest.solvers.search.column_generation import play
from argbest.solvers.search.limit import Limit, OutOfReach
from argbest.solvers.search.zero_error import DepthSearch, Sure
from argbest.solvers.trees import Mixture, surely


class MaxGap(NamedTuple):
    """`mixture` has the gap `lower`, and no other has one above `upper`."""

    lower: Fraction | float
    upper: Fraction | float
    mixture: Mixture


def gap_of(table: Table, mixture: Mixture) -> Fraction | float:
    """Return the least distance between two rewards that one pull may give."""
    pairs = {
        (low, high)
        for _, tree in mixture
        for node in tree
        for (low, _), (high, _) in itertools.pairwise(node.branches)
    }
    least = min((high - low + 1e-14 * (abs(low) + abs(high)) for low, high in pairs), default=0)
    near = [(a, b) for a, b in pairs if b - a - 1e-14 * (abs(a) + abs(b)) <= least]
    return min((table.fraction(b) - table.fraction(a) for a, b in near), default=math.inf)


def max_gap(sure: Sure, start: Mixture, pulls: int, target: Fraction, limit: Limit) -> MaxGap:
    """Bisect on the gap of the trees of this depth that succeed with chance `target`."""
    table = sure.space.table
    if (lower := gap_of(table, start)) == math.inf:
        return MaxGap(lower, lower, start)
    spans = np.ptp(table.means, axis=0)
    rounding = 1e-14 * (spans.max() + np.abs(table.means[0]).max())
    tall = table.means[:, spans >= spans.max() - rounding]
    ends = set(zip(tall.min(axis=0).tolist(), tall.max(axis=0).tolist(), strict=True))
    upper, best = max(table.fraction(high) - table.fraction(low) for low, high in ends), start
    with contextlib.suppress(OutOfReach):
        for halve in itertools.cycle([False, True]):
            if sure.search is None or lower >= upper:
                break
            gap = Fraction((lower + upper) / 2 if halve else lower)
            if (found := _wider(sure.search.sets, gap, pulls, target, limit)) is None:
                upper = gap
            else:
                lower, best = gap_of(table, found), found
    return MaxGap(lower, upper, best)


def _wider(
    sets: Bitsets, gap: Fraction, pulls: int, target: Fraction, limit: Limit
) -> Mixture | None:
    """Return trees with a larger gap, or None if there are none."""
    if target == 1:
        search = DepthSearch(sets, limit, sets.wider_than(gap))
        return surely(search.tree(pulls)) if search.fits(sets.everyone, pulls) else None
    replies = ExactReplies(sets, pulls, limit, sets.wider_than(gap))
    value = play(replies, answers_alone(sets.space), limit, target)
    if value.lower < target <= value.upper:
        raise OutOfReach
    return value.mixture if value.lower >= target else None
