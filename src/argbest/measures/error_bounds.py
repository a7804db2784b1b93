"""What a hard cap on noisy pulls can and cannot achieve on a table, by proof and not by search.

Each `Rule` bounds the worst-case chance of a wrong answer as a function of the pulls.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, rel_entr

from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.solvers.change_of_measure import bernoulli_kl
from argbest.solvers.covering import solve_cover
from argbest.solvers.snapping import tail

_PAIR_CELLS = 20_000_000
_ALLOCATION_WORK = 3e8
_MOST_PULLS = 2**200
_CERTAIN = 1400.0  # A separation past which every error underflows.


class Rule(NamedTuple):
    """A bound on the chance of a wrong answer, given the pulls."""

    name: str
    error: Callable[[int], float]

    def pulls(self, delta: float) -> float:
        """Return pulls at which the error is within delta, though not with one pull fewer."""
        low, high = -1, 0
        while self.error(high) > delta:
            low, high = high, 2 * high + 1
            if high > _MOST_PULLS:
                return math.inf
        while low + 1 < high:
            middle = (low + high) // 2
            low, high = (middle, high) if self.error(middle) > delta else (low, middle)
        return high


def lower_bounds(
    problem: Problem, gamma: Fraction | float, prior: Sequence[int] = ()
) -> Iterator[Rule]:
    """Yield errors that no learner beats.

    `gamma` is the maximin volume or more, and `prior` may weigh rows that are hard to tell apart.
    """
    if gamma >= 1:
        return
    if problem.noise.bounds is not None:
        yield Rule("Hanneke & Wang, Theorem 3", lambda n: 1 - gamma * 2.0 ** min(n, 100) - 1e-12)
    else:
        step = float(np.ptp(problem.table.means, axis=0).max()) / 2 * abs(problem.scale.factor)
        start = NormalDist().inv_cdf(float(gamma))
        yield Rule(
            "Hanneke & Wang, Theorem 10", lambda n: _normal_tail(start + step * math.sqrt(n))
        )
    yield _closest_pair(problem)
    yield _crowds(problem, prior)


def upper_bounds(problem: Problem, *, adaptive: bool = True) -> Iterator[Rule]:
    """Yield errors that some learner achieves; unless `adaptive`, one that fixes all its pulls."""
    if problem.good.all():
        return
    yield _every_arm(problem)
    if adaptive and len(problem.good) > 1 and problem.good.size <= _PAIR_CELLS:
        yield _two_stages(problem)
    if problem.good.size * len(problem.good) <= 2 * _PAIR_CELLS:
        yield _likeliest_row(problem)
    if problem.eps > 0:
        yield _shortlist(problem)


def _normal_tail(errors: float) -> float:
    return math.erfc(errors / math.sqrt(2)) / 2 * (1 - 1e-9)


def _closest_pair(problem: Problem) -> Rule:
    """Two rows with no common good arm must be told apart, at best on the arm that differs most."""
    good = problem.good[: math.isqrt(_PAIR_CELLS // len(problem.arms))].astype(np.float32)
    apart = _separations(problem, *np.nonzero(np.triu(good @ good.T == 0)))
    each = float(apart.max(axis=1).min(initial=math.inf))

    def error(pulls: int) -> float:
        if each == math.inf:
            return 0.0
        if problem.noise.bounds is None:
            return _normal_tail(math.sqrt(pulls * each))
        overlap = math.exp(-pulls * each)
        return overlap / (2 + 2 * math.sqrt(1 - overlap)) * (1 - 1e-9)

    return Rule("two scenarios with no common good arm", error)


def _crowds(problem: Problem, prior: Sequence[int]) -> Rule:
    """Pulls must tell each row of a crowd from the crowd's average (Brukhim et al., Lemma 20)."""
    means = problem.scale.inward(problem.table.means[: _PAIR_CELLS // 10 // len(problem.arms) + 2])
    weights = np.array(prior[: len(means)], dtype=np.float64)
    crowds = [(np.flatnonzero(weights), weights[weights > 0])] if weights.any() else []
    for centre in np.linspace(0, len(means) - 1, 5).astype(np.int64):
        nearest = np.argsort(np.abs(means - means[centre]).sum(axis=1), kind="stable")
        for size in np.unique(np.geomspace(2, len(means), 20).round().astype(np.int64)):
            crowds.append((nearest[:size], np.ones(size)))
    guesses, gains = np.zeros((2, len(crowds)))
    for index, (rows, weight) in enumerate(crowds):
        chances, crowd = weight / weight.sum(), means[rows]
        middle = np.clip(chances @ crowd, crowd.min(axis=0), crowd.max(axis=0))
        if problem.noise.bounds is None:
            divergence = np.minimum(np.abs(crowd - middle), 1e100) ** 2 / 2
        else:
            divergence = bernoulli_kl(middle, crowd)
        guesses[index] = min(1.0, (chances @ problem.good[rows]).max())
        gains[index] = np.minimum((chances @ divergence).max() * (1 + 1e-6) + 1e-15, 1e200)

    def error(pulls: int) -> float:
        low, high = np.full(len(crowds), -700.0), np.log(np.maximum(1 - guesses, 1e-300))
        for _ in range(45):  # Bisect on the logarithm of the error.
            wrong = np.exp(middle := (low + high) / 2)
            need = rel_entr(guesses, 1 - wrong) + rel_entr(1 - guesses, wrong)
            barred = need > float(pulls) * gains + 1e-12
            low, high = np.where(barred, middle, low), np.where(barred, high, middle)
        return math.exp(low.max()) if low.max() > -700 else 0.0

    return Rule("a crowd of similar scenarios (Brukhim et al., Lemma 20)", error)


def _outranked(problem: Problem, margin: float, pulls_each: int) -> float:
    """Bound the chance that an arm worse by `margin` has the better average."""
    assert problem.noise.spread is not None
    return tail(problem.noise, min(margin / problem.noise.spread, 1e100) * (pulls_each / 2) ** 0.5)


def _every_arm(problem: Problem) -> Rule:
    """Pull equally all arms that are ever best, and answer the best average."""
    means = problem.table.means * (-1 if problem.minimize else 1)
    arms = np.unique(np.argmax(means, axis=1))
    means, bad = means[:, arms], ~problem.good[:, arms]
    margin = float(np.min(means.max(axis=1)[:, None] - means, where=bad, initial=np.inf))
    rivals = int(bad.sum(axis=1).max())
    return Rule(
        "equal pulls of the arms that are ever best",
        lambda n: rivals * _outranked(problem, margin, n // len(arms)) if n >= len(arms) else 1.0,
    )


def _two_stages(problem: Problem) -> Rule:
    """Estimate one arm, keep the rows nearest the estimate, and pull their best arms equally."""
    means = problem.table.means * (-1 if problem.minimize else 1)
    margin = float(np.min(means.max(axis=1)[:, None] - means, where=~problem.good, initial=np.inf))
    ranked = np.sort(means, axis=0) / (problem.noise.spread or 1.0)
    sizes = np.unique(np.geomspace(1, len(means) - 1, 30).round().astype(np.int64)).tolist()
    # The truth is lost only if that many other rows are nearer, so the estimate is this far off.
    reaches = [float((ranked[size:] - ranked[:-size]).min(axis=0).max()) / 2 for size in sizes]

    def error(pulls: int) -> float:
        return min(
            2 * tail(problem.noise, min(reach, 1e100) * math.sqrt(pulls - size * each))
            + (size - 1) * (_outranked(problem, margin, each) if each else 1.0)
            for size, reach in zip(sizes, reaches, strict=True)
            for each in {pulls * tenths // (10 * size) for tenths in range(10)}
        )

    return Rule("one informative arm, then a shortlist (Brukhim et al., Lemma 19)", error)


def _shortlist(problem: Problem) -> Rule:
    """Draw arms until one is likely to be within eps/2, and pull those equally."""
    cover = solve_cover(problem.table.good(problem.exact_eps / 2, minimize=problem.minimize))
    gamma, support = float(cover.lower), len(cover.columns)
    options = [(support, 0.0)] + [(draws, (1 - gamma) ** draws) for draws in range(1, support)]
    return Rule(
        "a random shortlist (Hanneke & Wang, Theorem 2)",
        lambda n: min(
            missed + (arms - 1) * _outranked(problem, problem.eps / 2, n // arms)
            if n >= arms
            else 1.0
            for arms, missed in options
        ),
    )


def _likeliest_row(problem: Problem) -> Rule:
    """Share the pulls among the arms beforehand, and answer for the row that fits best."""
    good = problem.good
    answers = np.argmax(good * (1 + good.sum(axis=0)), axis=1)
    misleads = ~good[:, answers]
    first, second = np.nonzero(np.triu(misleads | misleads.T))
    if not len(first):
        return Rule("one arm is always good", lambda _: 0.0)
    apart = _separations(problem, first, second)
    shares = _allocation(apart, 2 * math.log(len(good) / problem.delta))

    def error(pulls: int) -> float:
        counts = np.floor(shares * float(pulls) * (1 - 1e-12))
        spare = min(pulls - int(counts.sum()), len(shares))
        counts[np.argsort(counts - shares * float(pulls))[:spare]] += 1
        slips = _tails(problem, np.minimum(apart @ counts, 1e300))
        rows = np.bincount(first, slips * misleads[first, second], len(good))
        return float((rows + np.bincount(second, slips * misleads[second, first], len(good))).max())

    return Rule("fixed pulls, then the likeliest scenario", error)


def _tails(problem: Problem, squared: Floats) -> Floats:
    if problem.noise.shape == "heavy":
        return 1 / (1 + squared)
    return ndtr(-np.sqrt(squared)) if problem.noise.bounds is None else np.exp(-squared / 2)


def _separations(problem: Problem, first: Any, second: Any) -> Floats:
    """For pairs of rows and each arm: the squared standard errors that one pull puts between."""
    count = 1 + max(np.max(first, initial=0), np.max(second, initial=0))
    means = problem.table.means[:count]
    if problem.noise.bounds is None:
        distances = problem.scale.length(np.abs(means[first] - means[second]))
        return np.minimum(distances / 2, 1e100) ** 2
    angles = np.arcsin(np.sqrt(np.clip(problem.scale.inward(means), 0, 1)))
    # Bhattacharyya's coefficient for two coins is the cosine between these angles.
    with np.errstate(divide="ignore"):
        return np.minimum(-np.log1p(-(np.sin(angles[first] - angles[second]) ** 2)), _CERTAIN)


def _allocation(apart: Floats, goal: float) -> Floats:
    """Shift pulls, by multiplicative steps, to the arms that separate the closest pairs."""
    shares = np.full(apart.shape[1], 1 / apart.shape[1])
    for _ in range(int(np.clip(_ALLOCATION_WORK / apart.size, 10, 500))):
        total = np.maximum(apart @ shares, 1e-90)
        gain = np.exp(-goal / 2 * (total / total.min() - 1)) @ apart
        if not gain.any():
            break
        shares = np.maximum(shares * (gain / gain.max()) ** (1 / goal), 1e-30)
        shares /= shares.sum()
    return shares
