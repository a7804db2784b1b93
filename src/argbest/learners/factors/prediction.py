"""One outcome's model as its user reads it: in their units, with intervals, and cross-validated."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.special import bdtr, stdtrit

from argbest.core.arms import Bools, Floats
from argbest.core.factors import key_of
from argbest.learners.factors.model import Posterior
from argbest.learners.factors.search import Surrogate
from argbest.results import confidence, significant

_FREEDOM = 4  # Of the Student's t that intervals use, since real spaces surprise a normal model.
_LEAST_DELTA = 1e-6
_KNOTS = 500  # At which a warp is inverted.
_FEWEST = 8  # Tried arms, to cross-validate on.
_GOOD, _FAIR = 0.7, 0.4  # Shares of the variance that cross-validation explains.
_FLUKE = 0.05
_UNCHECKED = f"Do not rely on the model yet: checking it takes {_FEWEST} settings, not all alike."


class Band(NamedTuple):
    """Estimates, each with an interval and an sd."""

    estimates: Floats
    lows: Floats
    highs: Floats
    sds: Floats

    def holds(self, values: Floats) -> Bools:
        """Mark the values that lie within their intervals."""
        return (self.lows <= values) & (values <= self.highs)


class Predictor:
    """The model of the outcome in place `at`, as of the results that the search has now.

    Over ranges it is the search's own model. Over levels alone, the search flattens the poor
    results so much that it would predict them badly, so here they are fitted as they are. Tried
    arms that are not flattened keep the search's estimates, by which it chose its leader.
    """

    def __init__(self, learner: Surrogate, at: int = 0) -> None:
        problem, view = learner.problem, learner.view()
        outcome, own = learner.trials.outcomes[at], view.posteriors[at]
        self.name, self.delta = outcome.name, max(problem.delta, _LEAST_DELTA)
        self.reach = float(stdtrit(_FREEDOM, 1 - self.delta / 2))
        """How many sds an interval spans on each side."""
        self._scale = learner.trials.scales[at]
        self._bounds = outcome.noise.bounds or (-math.inf, math.inf)
        self._model, self._tally = learner.predicting_model(at), learner.trials.tally(at)
        self._cells, self._values = learner.results(at)
        self.tried: Floats = view.pool[self._tally.arms]
        is_flat = own.warp.depths(own.means) > 0
        kept = [arm for arm in self._tally.arms if outcome.noise.is_exact or not is_flat[arm]]
        pairs = zip(own.means[kept].tolist(), own.sds[kept].tolist(), strict=True)
        self._known = dict(zip(map(key_of, view.pool[kept]), pairs, strict=True))

    def __call__(self, points: Floats, *, of_a_trial: bool = False) -> Band:
        """Predict the points' means, or with `of_a_trial` the result of one more trial at each."""
        posterior = self._posterior(points)
        unwarp, sds = self._unwarp(posterior), posterior.sds
        estimates = unwarp(posterior.means)
        for place, point in enumerate(points):
            if known := self._known.get(key_of(point)):
                estimates[place], sds[place] = known
        if of_a_trial:
            noises = posterior.noise * self._model.noise_shares(posterior.warp, estimates)
            sds = np.sqrt(sds**2 + noises * posterior.unit**2)
        return self._band(estimates, posterior.means, sds, unwarp)

    def sds_of(self, weights: Floats, points: Floats) -> Floats:
        """Return the sd of each line's weighted sum of the points' means."""
        posterior = self._posterior(points)
        unwarp, means, step = self._unwarp(posterior), posterior.means, posterior.sds + 1e-9
        slopes = (unwarp(means + step) - unwarp(means - step)) / (2 * step)
        variances = np.maximum(posterior.process.variances_of(weights * slopes), 0)
        return np.asarray(np.sqrt(variances) * posterior.unit / abs(self._scale.factor))

    def left_out(self) -> tuple[Floats, Band]:
        """Return each tried arm's average, and what the other arms' results predict of it."""
        posterior, averages = self._posterior(self.tried), self._tally.means
        unwarp, (means, sds) = self._unwarp(posterior), posterior.left_out(self.tried, averages)
        band = self._band(unwarp(means), means, sds, unwarp)
        return self._scale.outward(averages), band

    @cached_property
    def cross_validation(self) -> dict[str, Any] | None:
        """How well each tried arm is predicted from the others, once there are enough."""
        averages, band = self.left_out()
        if (count := len(averages)) < _FEWEST or not np.ptp(averages):
            return None
        error = float(np.sqrt(np.mean((averages - band.estimates) ** 2)))
        explained = 1 - error**2 / float(averages.var())
        covered = int(band.holds(averages).sum())
        if explained < _FAIR:
            advice = "Do not rely on the model's predictions yet."
        elif bdtr(covered, count, 1 - self.delta) < _FLUKE:
            advice = "The model's intervals are too narrow, so take it only as a rough guide."
        elif explained < _GOOD:
            advice = "The model is a rough guide."
        else:
            advice = "The model predicts well near the settings tried."
        statement = (
            f"{advice} Predicting each of the {count:,} settings from the others, it explains "
            f"{max(explained, 0):.0%} of their variation and is typically off by "
            f"{significant(error, 2)}; its {confidence(self.delta)} intervals hold "
            f"{covered:,} of them."
        )
        figures = {"settings": count, "explained": explained, "error": error, "covered": covered}
        return figures | {"statement": statement}

    @property
    def trust(self) -> str:
        """Whether to trust the model, in words."""
        return str(self.cross_validation["statement"]) if self.cross_validation else _UNCHECKED

    def _posterior(self, points: Floats) -> Posterior:
        pool = self._model.transform(points)
        return self._model.posterior(pool, self._cells, self._values, at_once=True)

    def _unwarp(self, posterior: Posterior) -> Callable[[Floats], Floats]:
        """Return the warp's inverse, which goes on in a straight line below the worst result."""
        if math.isinf(posterior.warp.start):
            return np.array
        span = np.ptp(self._values) + posterior.unit
        knots = np.linspace(self._values.min(), self._values.min() + 2 * span, _KNOTS)
        if posterior.warp.side < 0:  # It is straight below its start, and goes on so above these.
            knots = np.linspace(self._values.min() - span, self._values.min() + span, _KNOTS)
        return make_interp_spline(posterior.warp(knots), knots, k=1)

    def _band(
        self, estimates: Floats, means: Floats, sds: Floats, unwarp: Callable[[Floats], Floats]
    ) -> Band:
        """`means` and `sds` are of the warped results."""
        ends = (unwarp(means + side * self.reach * sds) - unwarp(means) for side in (-1, 1))
        low, high = np.sort([self._scale.outward(estimates + end) for end in ends], axis=0)
        shown = np.clip([self._scale.outward(estimates), low, high], *self._bounds)
        return Band(shown[0], shown[1], shown[2], (high - low) / (2 * self.reach))
