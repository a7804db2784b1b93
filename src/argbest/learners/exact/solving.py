"""Find or read the trees that a learner follows. Work is counted, so the clock plays no part."""

import json
from collections.abc import Iterator, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number, to_fraction
from argbest.solvers.search.limit import Limit
from argbest.solvers.search.max_gap import max_gap
from argbest.solvers.search.randomised import fewest_pulls
from argbest.solvers.search.version_space import Space
from argbest.solvers.search.zero_error import shallowest_tree, shortened
from argbest.solvers.trees import Mixture, Strategy, surely

_WORK = 600_000
_MAX_FILE_BYTES = 2**28


def solve(space: Space, spend: Fraction) -> Iterator[tuple[Mixture, int]]:
    """Yield trees that err within `spend`, and a lower bound on such trees' depth.

    The first take few pulls on average. The second, if asked for, have the widest gap.
    """
    sure = shallowest_tree(space, Limit(work=_WORK))
    mixture, floor, pulls = (
        surely(shortened(sure, Limit(work=_WORK))),
        sure.lower,
        sure.upper,
    )
    if spend:
        needed = fewest_pulls(sure, 1 - spend, Limit(work=_WORK))
        floor = needed.lower
        if needed.upper < pulls:
            mixture, pulls = needed.mixture, needed.upper
    yield mixture, floor
    yield max_gap(sure, mixture, pulls, 1 - spend, Limit(work=_WORK)).mixture, floor


def to_spend(spend: Number, problem: Problem) -> Fraction:
    """Read the part of delta that randomising may use."""
    if not 0 <= (chance := to_fraction(spend, "spend")) <= problem.exact_delta:
        raise InputError(f"spend must lie between 0 and delta ({problem.delta:g}), not {spend}.")
    return chance


def given_trees(space: Space, trees: Any, file: str | None) -> Mixture:
    """Read trees from settings, or from the JSON that `argbest measure` wrote."""
    if file is not None:
        try:
            with Path(file).open("rb") as stream:
                data = json.loads(stream.read(_MAX_FILE_BYTES))
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(
                f"Cannot read trees from {file!r} ({error}). "
                "Make the file with: `query_complexity(problem).to_dict()`."
            ) from None
        trees = data.get("certificate", data) if isinstance(data, Mapping) else data
    data = trees if isinstance(trees, Mapping) else {"trees": trees}
    return Strategy.from_dict(data, space.table).trees


def appraise(space: Space, mixture: Mixture) -> tuple[Fraction, float]:
    """Return the trees' chance of a wrong answer in the worst row, and their mean pulls."""
    wrong, pulls = np.zeros(len(space.rows), dtype=object), 0.0
    try:
        for chance, tree in mixture:
            lost = np.zeros(len(space.rows), dtype=np.bool_)
            for path, arm, rows in space.endings(tree):
                lost[rows] = ~space.good[rows, arm]
                pulls += float(chance) * len(path) * len(rows)
            wrong[lost] += chance
    except KeyError as error:
        raise InputError(
            f"These trees have no branch for the reward {error}, so they are not for this table."
        ) from None
    return Fraction(wrong.max()), pulls / len(space.rows)
