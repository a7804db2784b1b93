"""What a search has learned of its space: the likeliest best arms, and what each level does."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from argbest.core.arms import Floats
from argbest.core.factor import Factor
from argbest.learners.factors.surrogate import Surrogate

_PREDICTED = 10
_SAMPLE = 2000  # Arms of a space with no list, to average over.
_STRETCHES = 5  # That a range is cut into.


class Insight(NamedTuple):
    """All in the user's units. The lists are as `Status` has them."""

    model: list[list[float]]
    predicted: list[dict[str, Any]]
    factors: list[dict[str, Any]]


def insight(learner: Surrogate) -> Insight:
    """Fit the results as they are, since the search itself flattens the worst of them."""
    problem, view, space = learner.problem, learner.view(), learner.roster.space
    points, allowed, among = view.pool, view.allowed & (view.is_round | view.tried), view.allowed
    for margin in view.posteriors[1:]:  # Only arms that seem to meet the limits count as best.
        allowed = allowed & (margin.means >= 0)
    if not problem.is_listed:
        extra = space.points[view.known :]
        drawn = space.sample(np.random.default_rng(0), _SAMPLE)
        points = np.vstack([points[: view.known], extra, points[view.known :], drawn])
        allowed = np.insert(allowed, view.known, np.zeros(len(extra), dtype=np.bool_))
        among = np.arange(len(points)) >= len(allowed)
    posterior = learner.posterior(learner.model(), points)
    means, sds = problem.scale.outward(posterior.means), posterior.sds / abs(problem.scale.factor)
    if problem.noise.is_exact:
        means[view.tally.arms], sds[view.tally.arms] = problem.scale.outward(view.tally.means), 0
    reach = sds * stdtrit(4, 1 - max(problem.delta, 1e-6) / 2)
    best = np.flatnonzero(allowed)
    best = best[np.argsort(-posterior.means[best], kind="stable")[:_PREDICTED]]
    predicted = [
        {
            "arm": space.arm_at(points[at]),
            "estimate": float(means[at]),
            "interval": (float(means[at] - reach[at]), float(means[at] + reach[at])),
        }
        for at in best
    ]
    columns = zip(space.factors, points[among].T, strict=True)
    factors = [_effects(factor, entries, means[among]) for factor, entries in columns]
    factors.sort(key=lambda factor: -factor["importance"])
    model = np.column_stack([means, sds])[: len(space.points)].tolist()
    return Insight(model, predicted, factors)


def _effects(factor: Factor, entries: Floats, means: Floats) -> dict[str, Any]:
    """Return each level's average prediction less the overall one, and their share of variance."""
    if factor.is_range:
        edges = factor.along(np.linspace(0, 1, _STRETCHES + 1))
        levels: Any = [f"{a:.3g} to {b:.3g}" for a, b in pairwise(edges)]
        entries = np.minimum(factor.unit(entries) * _STRETCHES, _STRETCHES - 1)
    else:
        levels = factor.levels
    groups, centred = entries.astype(np.intp), means - means.mean()
    counts = np.bincount(groups, minlength=len(levels))
    effects = np.bincount(groups, centred, len(levels)) / np.maximum(counts, 1)
    varies = np.ptp(means) > 1e-9 * np.abs(means).max()
    return {
        "name": factor.name,
        "importance": float(counts @ effects**2 / (centred @ centred)) if varies else 0.0,
        "levels": [
            {"level": level, "effect": float(effect)}
            for level, effect, count in zip(levels, effects, counts, strict=True)
            if count
        ],
    }
