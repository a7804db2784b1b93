"""Lower bounds that count the search for the true row, and not only its confirmation.

Those from gamma bound the worst-case pulls. The others bound the expected pulls on average over the
given rows, of any learner that errs within delta in each of them. Bounded rewards sit on their
bounds, and others are Gaussian. The arguments are in docs/proofs/lower-bounds.md.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist
from typing import Literal

import numpy as np
from scipy.special import entr, expit, logsumexp

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.problem import Problem
from argbest.results import Result
from argbest.solvers.change_of_measure import bernoulli_kl

_SAFETY = 1e-6  # The share of a lower bound that is given up for rounding.
_ROUNDING = 1e-15  # In nats.
_QUADRATURE = 1e-9  # In nats.
_FAINTEST = 1e-250  # In nats. It keeps the lower bounds finite.
_LEAST_CHANCE = 1e-12
_ROUNDS = 60
_MOST_CHANNELS = 24
_MOST_GRID_CELLS = 50_000
_GRID_STEP, _TAIL = 0.125, 9.0  # In sd.
_QUIET = 0.1  # Up to this half range in sd, the Gaussian formula is as good as the capacity.
_SLICES = 2000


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
        (noise.shape == "heavy" or (noise.shape == "normal" and noise.basis != "replicates"))
        and noise.spread
        and (half_range := _half_range(problem))
    ):
        pulls = gaussian_lower_bound(float(gamma), problem.delta, noise.spread, half_range)
        bounds.append(_bound("Hanneke & Wang, Theorem 10", pulls, f"gaussian:{noise.spread:g}"))
    return bounds


def _half_range(problem: Problem) -> float | None:
    if problem.assumption.basis == "rows":
        return float(np.ptp(problem.table.means, axis=0).max()) / 2
    bounds = None if problem.is_listed else problem.source.mean_range()
    return None if bounds is None else (bounds[1] - bounds[0]) / 2


def _bound(name: str, pulls: int, noise: str) -> Bound:
    return Bound(name, "lower", "worst-case pulls", None, pulls, noise)


def fano_lower_bound(problem: Problem, rows: Ints) -> float:
    """Return the information that a right answer holds about the row, over the most in one pull."""
    need = _least_information(problem.good[rows], problem.delta)
    return need / _capacity(problem, _means(problem, rows)) * (1 - _SAFETY) if need > 0 else 0.0


def crowd_lower_bound(problem: Problem, rows: Ints) -> float:
    """Return the pulls spent while most rows still look like one typical row.

    That is large where each arm singles out few rows, as with a needle in a haystack.
    """
    means, sure = _means(problem, rows), 1 - problem.delta
    guess = float(problem.good[rows].mean(axis=0).max())
    if guess >= sure:
        return 0.0
    medians = np.sort(means, axis=0)[len(rows) // 2]
    odd = np.sort((means != medians).mean(axis=0))[::-1]
    exposed = guess + np.r_[0.0, np.cumsum(odd)]
    edges = np.r_[guess, exposed[(exposed > guess) & (exposed < sure)], sure]
    chances = np.union1d(edges, np.linspace(guess, sure, _SLICES))
    # The pulls that every chance of success in a slice needs, by either argument.
    counted = np.searchsorted(exposed, (chances[:-1] + chances[1:]) / 2)
    drift = _drift(problem, means)
    heard = (
        np.ceil(bernoulli_kl(guess, chances[:-1]) / drift * (1 - _SAFETY))
        if drift < math.inf
        else 0
    )
    return float(np.diff(chances) @ np.maximum(counted, heard)) * (1 - _SAFETY)


def _means(problem: Problem, rows: Ints) -> Floats:
    means = problem.table.means[rows]
    if problem.noise.bounds is not None:
        return np.clip(problem.scale.inward(means), 0.0, 1.0)
    return means * problem.scale.factor


def _least_information(good: Bools, delta: float) -> float:
    """Bound the least mean over rows of kl(1 - delta, the chance of a good arm under one law).

    That is convex in the law, so the tangent at any law gives a lower bound.
    """
    sure, covers = 1 - delta, good[:, good.any(axis=0)].astype(np.float64)
    if (guess := covers.mean(axis=0).max()) >= sure:
        return 0.0
    best, law = float(bernoulli_kl(sure, guess)), np.full(covers.shape[1], 1 / covers.shape[1])
    for _ in range(_ROUNDS):
        chance = np.clip(covers @ law, _LEAST_CHANCE, min(sure, 1 - _SAFETY))
        slope = np.maximum(sure / chance - delta / (1 - chance), 0.0) / len(good)
        gains = slope @ covers
        best = max(best, float(bernoulli_kl(sure, chance).mean() + slope @ chance - gains.max()))
        if gains @ law <= 0:
            break
        law *= 1 + gains / (gains @ law)
        law /= law.sum()
    return best - _QUADRATURE


def _capacity(problem: Problem, means: Floats) -> float:
    """Return an upper bound on the nats that one pull of any arm can carry about the row."""
    means = np.sort(means, axis=0)
    low, high = means[0], means[-1]
    bounds = np.log(1 + np.count_nonzero(np.diff(means, axis=0), axis=0))
    if problem.noise.bounds is not None:
        return float(_coin_capacity(low[low < high], high[low < high]).max())
    if not problem.noise.spread:
        return float(bounds.max())
    bounds = np.minimum(bounds, np.log1p(np.minimum((high - low) / 2, 1e150) ** 2) / 2)
    most, known = 0.0, dict[bytes, float]()
    for arm in np.argsort(-bounds):
        if bounds[arm] <= most:
            break
        steps = np.diff(np.unique(means[:, arm]))
        if (key := steps.tobytes()) not in known:
            if len(known) == _MOST_CHANNELS:
                return float(bounds[arm])
            known[key] = _gaussian_capacity(steps)
        most = max(most, min(known[key], float(bounds[arm])))
    return max(most, _FAINTEST)


def _coin_capacity(low: Floats, high: Floats) -> Floats:
    """Any coin between the two gives an upper bound. The best is as far from both."""
    entropy_low, entropy_high = (entr(p) + entr(1 - p) for p in (low, high))
    middle = np.clip(expit((entropy_low - entropy_high) / (high - low)), low, high)
    return np.maximum(bernoulli_kl(low, middle), bernoulli_kl(high, middle)) + _ROUNDING


def _gaussian_capacity(steps: Floats) -> float:
    """Run Blahut and Arimoto's rounds on means this far apart, or return inf if too dear."""
    if steps.sum() < 2 * _QUIET or steps.max() > 2 * _TAIL:
        return math.inf
    means = np.r_[0.0, np.cumsum(steps)]
    if (means[-1] + 2 * _TAIL) / _GRID_STEP * len(means) > _MOST_GRID_CELLS:
        return math.inf
    rewards = np.arange(-_TAIL, means[-1] + _TAIL + _GRID_STEP, _GRID_STEP)
    logs = -((rewards - means[:, None]) ** 2) / 2 - math.log(2 * math.pi) / 2
    densities, entropy = np.exp(logs), math.log(2 * math.pi * math.e) / 2
    weights, least = np.zeros(len(means)), math.inf
    for _ in range(_ROUNDS):
        weights -= logsumexp(weights)
        mixed = np.log(np.exp(weights) @ densities)
        divergences = -entropy - _GRID_STEP * densities @ mixed
        least = min(least, float(divergences.max()))
        weights += divergences / min(1.0, least)
    return least + _QUADRATURE


def _drift(problem: Problem, means: Floats) -> float:
    """Return the most that a pull of the typical row diverges from the rows, on average."""
    if problem.noise.bounds is None:
        if not problem.noise.spread:
            return math.inf
        with np.errstate(over="ignore"):
            return max(float(means.var(axis=0).max()) / 2, _FAINTEST)
    means = means[:, np.ptp(means, axis=0) > 0]
    with np.errstate(divide="ignore"):
        ones, zeros = np.log(means).mean(axis=0), np.log1p(-means).mean(axis=0)
    return float(-np.logaddexp(ones, zeros).min()) + _ROUNDING
