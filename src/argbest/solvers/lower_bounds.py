"""Lower bounds on the worst-case number of pulls, from gamma."""

import math
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist
from typing import Literal

import numpy as np

from argbest.core.problem import Problem
from argbest.results import Result


@dataclass(frozen=True)
class Bound(Result):
    """A lower bound for every correct learner, or an upper bound for the one named, by `side`.

    `of` is "worst-case pulls", a hard cap that serves every scenario, or "expected pulls", a mean
    over the scenarios. `noise` says which rewards it holds for.
    """

    name: str
    side: Literal["lower", "upper"]
    of: Literal["worst-case pulls", "expected pulls"]
    learner: str | None
    pulls: float
    noise: str


def binary_lower_bound(gamma: Fraction | float, delta: Fraction | float) -> int:
    """Return the least T with gamma >= (1 - delta) / 2^T: Hanneke & Wang's Theorem 3."""
    ratio = (1 - Fraction(delta)) / Fraction(gamma)
    return (math.ceil(ratio) - 1).bit_length()


def gaussian_lower_bound(gamma: float, delta: float, sd: float, half_range: float) -> int:
    """Return the pulls needed to lift a chance of gamma to 1 - delta, by Neyman-Pearson.

    No mean is further than `half_range` from the middle of its arm's range.
    """
    if 1 - delta <= gamma or half_range == 0:
        return 0
    distance = -NormalDist().inv_cdf(delta) - NormalDist().inv_cdf(gamma)
    return math.ceil(min(sd / half_range * distance, 1e150) ** 2 * (1 - 1e-12))


def worst_case_lower_bounds(problem: Problem, gamma: Fraction | float) -> list[Bound]:
    """Return the lower bounds that hold under the problem's noise, given gamma or more."""
    noise, bounds = problem.noise, []
    if gamma == 0:
        return []
    if noise.bounds is not None:
        pulls = binary_lower_bound(gamma, problem.exact_delta)
        bounds.append(_bound("Hanneke & Wang, Theorem 3", pulls, "rewards at their bounds"))
    if (
        (noise.is_heavy or (noise.is_normal and not noise.is_estimated))
        and noise.spread
        and (half_range := _half_range(problem))
    ):
        pulls = gaussian_lower_bound(float(gamma), problem.delta, noise.spread, half_range)
        bounds.append(_bound("Gaussian floor (Theorem 10)", pulls, f"gaussian:{noise.spread:g}"))
    return bounds


def _half_range(problem: Problem) -> float | None:
    if problem.assumption.rows_are_truths:
        return float(np.ptp(problem.table.means, axis=0).max()) / 2
    bounds = None if problem.is_listed else problem.source.mean_range()
    return None if bounds is None else (bounds[1] - bounds[0]) / 2


def _bound(name: str, pulls: int, noise: str) -> Bound:
    return Bound(name, "lower", "worst-case pulls", None, pulls, noise)
