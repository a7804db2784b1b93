"""Optimal designs for linear means: how to share pulls among arms, with a checkable gap."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints, span
from argbest.core.problem import Problem, require_means
from argbest.errors import InputError, unknown
from argbest.exact import Number, to_float
from argbest.results import columns, paragraph
from argbest.solvers.result import Measure
from argbest.solvers.unstructured import chosen_row

MAX_PAIRED_ARMS = 4000
_NOTHING = -1  # In place of a second arm: the target is the first arm's mean itself.
_WORK = 4e9  # Multiplications after which the solver returns the interval it has.
_STEPS = 20_000
_LEAST_WEIGHT = 1e-10
_MEANINGS = {
    "g": "the largest variance of an arm's fitted mean, for one pull of unit variance",
    "xy": "the largest variance of a fitted difference, for one pull of unit variance",
    "instance": "the characteristic time: pulls per unit of log(1/delta), for Gaussian noise",
}


class Targets(NamedTuple):
    """The quantities to estimate: (mean of `first` - mean of `second`) * `factor`."""

    first: Ints
    second: Ints
    factor: Floats

    def only(self, which: Ints | slice) -> "Targets":
        """Return some of the targets."""
        return Targets(self.first[which], self.second[which], self.factor[which])

    def vectors(self, points: Floats) -> Floats:
        """Return each target as a linear form."""
        others = points[self.second] * (self.second != _NOTHING)[:, None]
        return (points[self.first] - others) * self.factor[:, None]


class Allocation(NamedTuple):
    """Weights on arms whose worst variance is `upper`, and on targets that show `lower`."""

    weights: Floats
    prices: Floats
    lower: float
    upper: float


@dataclass(frozen=True)
class Design(Measure):
    """The shares of pulls that make the worst variance `upper`. No shares beat `lower`.

    Attributes:
        kind: "g", "xy" or "instance".
        weights: Each arm's share of the pulls.
        targets: The arms or pairs that are hardest to estimate, each with its weight in the proof
            of `lower`.
        scenario: The row that an "instance" design serves.
    """

    kind: str
    weights: dict[Any, float]
    targets: list[dict[str, Any]]
    scenario: Any

    checkable = "both bounds"

    @property
    def gap(self) -> float:
        """The share by which this design may be worse than the best."""
        return float(self.upper / self.lower - 1) if self.lower else 0.0

    @property
    def certificate(self) -> dict[str, Any]:
        names = ("kind", "scenario", "gap", "weights", "targets")
        return {name: getattr(self, name) for name in names}

    def check(self, problem: Problem) -> bool:
        points, index = _points(problem), {arm: at for at, arm in enumerate(problem.arms)}
        weights = np.array([self.weights.get(arm, 0.0) for arm in problem.arms])
        prices = np.array([target["weight"] for target in self.targets])
        if any((part < 0).any() or abs(part.sum() - 1) > 1e-9 for part in (weights, prices)):
            return False
        every = _targets(problem, points, self.kind, self.scenario)
        keys = (every.first + 1) * (len(index) + 1) + every.second
        listed = [(index[t["arm"]], index.get(t["less"], _NOTHING)) for t in self.targets]
        found = np.searchsorted(keys, [(a + 1) * (len(index) + 1) + b for a, b in listed])
        vectors = every.only(found % len(keys)).vectors(points)
        try:
            lower = _weigh(points, vectors, weights, prices)[2]
            upper = _variances(points, every, weights).max()
        except np.linalg.LinAlgError:
            return False
        return bool(lower >= self.lower * (1 - 1e-6) and upper <= self.upper * (1 + 1e-6))

    def __str__(self) -> str:
        ranked = sorted(self.weights.items(), key=lambda item: -item[1])
        lines = [(arm, f"{weight:.3f}") for arm, weight in ranked[:30] if weight >= 5e-4]
        rest = 1 - sum(weight for _, weight in ranked[: len(lines)])
        more = f"\n  and {rest:.3f} on other arms (see `to_dict()`)" if rest >= 5e-3 else ""
        meaning = paragraph(f"That is {_MEANINGS[self.kind]}. Share the pulls like this:")
        return f"{self.headline()}\n\n{meaning}\n\n{columns(['arm', 'share'], lines)}{more}"


def optimal_design(
    problem: Problem, *, kind: str = "g", scenario: Any = None, gap: Number = 1e-4
) -> Design:
    """Return the best shares of pulls for linear means, to within a factor of 1 + `gap`.

    Args:
        problem: Its arms' features and its intercept are used.
        kind: "g" serves every arm's mean, "xy" every difference, and "instance" the best arm's
            leads in one scenario, each divided by its size plus eps.
        scenario: That scenario's name, where there are several.
        gap: The precision to aim for. A problem too large to reach it gets a wider interval.

    Examples:
        >>> doses = Problem([0, 5, 10], assume="linear", eps=0.1, noise="gaussian:1")
        >>> round(optimal_design(doses).weights[10], 2)
        0.5
    """
    require_means(problem)
    if (kind := str(kind).lower()) not in _MEANINGS:
        raise unknown("design", kind, _MEANINGS)
    if (slack := to_float(gap, "The gap")) <= 0:
        raise InputError(f"The gap must be above 0, not {gap}.")
    points = _points(problem)
    every = _targets(problem, points, kind, scenario)
    targets, best = solve_design(points, every, slack)
    names = [*problem.arms, None]
    hardest = [
        {"arm": names[first], "less": names[second], "weight": float(price)}
        for first, second, price in zip(targets.first, targets.second, best.prices, strict=True)
    ]
    weights = dict(zip(problem.arms, best.weights.tolist(), strict=True))
    name = "characteristic time" if kind == "instance" else f"{kind.upper()}-optimal variance"
    return Design(name, min(best.lower, best.upper), best.upper, kind, weights, hardest, scenario)


def solve_design(points: Floats, every: Targets, gap: float) -> tuple[Targets, Allocation]:
    """Minimise the targets' worst variance, on a working set that grows by the worst of them."""
    batch, weights = 4 * points.shape[1] + 60, np.full(len(points), 1 / len(points))
    working = np.argsort(-_variances(points, every, weights), kind="stable")[:batch]
    for rounds_left in range(30, -1, -1):
        targets = every.only(working)
        best = _balance(points, targets.vectors(points), gap)
        variances = _variances(points, every, best.weights)
        worse = np.setdiff1d(np.flatnonzero(variances > best.upper * (1 + 1e-9)), working)
        if not len(worse) or not rounds_left:
            break
        working = np.r_[working, worse[np.argsort(-variances[worse], kind="stable")[:batch]]]
    return targets, best._replace(upper=float(variances.max()))


def pairs_among(arms: Ints) -> Targets:
    """Return the differences between these arms."""
    if len(arms) > MAX_PAIRED_ARMS:
        raise InputError(
            f"A design for all pairs serves {MAX_PAIRED_ARMS:,} arms, and there are {len(arms):,}."
        )
    first, second = np.triu_indices(len(arms), 1)
    return Targets(arms[first], arms[second], np.ones(len(first)))


def leads_of(best: int, points: Floats, means: Floats, eps: float) -> Targets:
    """Return an arm's leads over the arms with other features, each divided by its size + eps."""
    others = np.flatnonzero((points != points[best]).any(axis=1))
    room = means[best] - means[others] + eps
    with np.errstate(divide="ignore", over="ignore"):
        return Targets(np.full(len(others), best), others, 1 / room)


def _points(problem: Problem) -> Floats:
    return span(problem.features, intercept=problem.intercept)


def _targets(problem: Problem, points: Floats, kind: str, scenario: Any) -> Targets:
    arms = np.arange(len(points))
    if not points.size or (kind != "g" and (points == points[0]).all()):
        raise InputError(
            "The arms all have the same features, so no design is better than another."
        )
    if kind == "g":
        return Targets(arms, np.full(len(arms), _NOTHING), np.ones(len(arms)))
    if kind == "xy":
        return pairs_among(arms)
    means = problem.table.means[chosen_row(problem, scenario)]
    means = -means if problem.minimize else means
    leads = leads_of(int(np.argmax(means)), points, means, problem.eps)
    factor = leads.factor * math.sqrt(2) * (problem.noise.spread or 1.0)
    if not (factor < 1e100).all():
        raise InputError("Two arms tie for the best, so no design tells them apart. Use eps > 0.")
    return leads._replace(factor=factor)


def _variances(points: Floats, targets: Targets, weights: Floats) -> Floats:
    white = np.linalg.solve(np.linalg.cholesky((points.T * weights) @ points), points.T).T
    step = 1 + 2_000_000 // points.shape[1]
    parts = (
        targets.only(slice(start, start + step)).vectors(white)
        for start in range(0, len(targets.first), step)
    )
    return np.concatenate([np.einsum("ij,ij->i", part, part) for part in parts])


def _weigh(
    points: Floats, vectors: Floats, weights: Floats, prices: Floats
) -> tuple[Floats, Floats, float]:
    """Return the targets' variances, the arms' worth, and a lower bound for every design.

    The bound is Cauchy-Schwarz: (priced variance)² / (largest worth). See docs/proofs/shapes.md.
    """
    solved = np.linalg.solve((points.T * weights) @ points, vectors.T)
    variances = np.einsum("ij,ji->i", vectors, solved)
    worth = np.einsum("ij,ij->i", points @ ((solved * prices) @ solved.T), points)
    mean = float(prices @ variances)
    return variances, worth, mean * (mean / float(worth.max()))


def _balance(points: Floats, vectors: Floats, gap: float) -> Allocation:
    """Play multiplicative weights on both sides, and keep the pair with the narrowest interval."""
    unit = float(np.abs(vectors).max())
    vectors = vectors / unit
    weights, prices = np.full(len(points), 1 / len(points)), np.full(len(vectors), 1 / len(vectors))
    best = Allocation(weights, prices, 0.0, math.inf)
    cost = (len(points) + len(vectors)) * points.shape[1] * (points.shape[1] + 30)
    for _ in range(int(np.clip(_WORK / cost, 50, _STEPS))):
        variances, worth, lower = _weigh(points, vectors, weights, prices)
        if lower / variances.max() > best.lower / best.upper:
            best = Allocation(weights, prices, lower, float(variances.max()))
        if best.upper <= best.lower * (1 + gap):
            break
        weights = _normalised(weights * np.sqrt(np.maximum(worth, 0.0)))
        prices = _normalised(prices * variances)
    return best._replace(lower=best.lower * unit * unit, upper=best.upper * unit * unit)


def _normalised(weights: Floats) -> Floats:
    """Keep every weight above 0, so that it can recover and the information stays invertible."""
    weights = np.maximum(weights / weights.sum(), _LEAST_WEIGHT)
    return weights / weights.sum()
