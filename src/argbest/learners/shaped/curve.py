"""A smooth curve through the rewards so far. It guides pulls and stakes; no proof rests on it."""

import math

import numpy as np

from argbest.core.arms import frozen
from argbest.inference.bets import BOUNDED
from argbest.learners.linear.fit import Estimates

_STIFFNESSES = 8.0 ** np.arange(-7, 12)  # Precisions of a second difference.
_ROUGHNESSES = np.array([0.1, 0.4, 1.5]) ** 2  # Variances about the curve, in units of eps squared.
_TENSION = 0.25  # The penalty on slopes, times the squared number of places, over that on bends.
_PRIOR_PULLS = 12.0
_STIFFNESS_PRICE, _ROUGHNESS_PRICE = 0.7, 3.0  # What a step up must gain in the likelihood.
_CHANCE = 5.0  # The squared standard errors of a residual that are put down to noise.


class Curve(Estimates):
    """Whittaker's smoother, plus a deviation for each place. The likelihood sets both sizes."""

    stiffness = roughness = 0.0  # As chosen.

    def __init__(self, places: int, kind: int, eps: float) -> None:
        """eps is in the learners' units. No shift is needed, as a contrast's weights sum to 0."""
        super().__init__(places, kind, 0.0)
        usual = 0.1 if kind == BOUNDED else 1.0
        self.stiffnesses = frozen(_STIFFNESSES / usual)
        self.roughnesses = frozen(_ROUGHNESSES * min(max(eps * eps, 1e-3 * usual), usual))
        self.mean_vars = np.zeros(places)  # The variances of `means`.
        self.bands = np.zeros((3, places))  # The diagonal and lower bands of an LDL factorisation.

    def begin(self) -> None:
        self.variances[:] = 1.0
        self.stiffness, self.roughness = self.stiffnesses[0], self.roughnesses[0]

    def update(self) -> None:
        """Choose the stiffness, then the roughness, and refit."""
        if self.kind == BOUNDED:
            usual = self.stats.bounded_variance()
            for place in range(len(self.means)):
                self.variances[place] = self.stats.variance(place, usual, _PRIOR_PULLS)
        least = math.inf
        for stiffness in self.stiffnesses:
            deviance = self.factorise(stiffness, self.roughness)
            deviance += _STIFFNESS_PRICE * math.log(stiffness)
            if deviance < least:
                self.stiffness, least = stiffness, deviance
        least = math.inf
        for rank in range(len(self.roughnesses)):
            deviance = self.factorise(self.stiffness, self.roughnesses[rank])
            deviance += _ROUGHNESS_PRICE * rank
            if deviance < least:
                self.roughness, least = self.roughnesses[rank], deviance
        self.factorise(self.stiffness, self.roughness)
        self.solve(self.roughness)

    def factorise(self, stiffness: float, roughness: float) -> float:
        """Return -2 log-likelihood, and leave the forward substitution in `means`."""
        places, bands, counts = len(self.means), self.bands, self.stats.counts
        tension = stiffness * _TENSION / (places * places)
        deviance = -(places - 1) * math.log(stiffness)
        for place in range(places):
            weight = counts[place] / (self.variances[place] + counts[place] * roughness)
            ends_bend, in_bend = int(place > 1), int(0 < place < places - 1)
            pivot = stiffness * (ends_bend + 4 * in_bend + int(place < places - 2))
            pivot += tension * (int(place > 0) + int(place < places - 1)) + weight
            near = far = 0.0
            value = weight * self.stats.means[place]
            if place > 0:
                near = -2 * stiffness * (ends_bend + in_bend) - tension
                if place > 1:
                    far = stiffness / bands[0, place - 2]
                    near -= stiffness * bands[1, place - 1]
                    pivot -= far * stiffness
                    value -= far * self.means[place - 2]
                pivot -= near * near / bands[0, place - 1]
                near /= bands[0, place - 1]
                value -= near * self.means[place - 1]
            pivot = max(pivot, 1e-14 * stiffness)  # Rounding must not make it negative.
            bands[0, place], bands[1, place], bands[2, place] = pivot, near, far
            self.means[place] = value
            deviance += math.log(pivot) - value * value / pivot
            if counts[place]:
                average = self.stats.means[place]
                deviance += weight * average * average - math.log(weight)
        return deviance

    def solve(self, roughness: float) -> None:
        """Substitute back, with Takahashi's recursion for the variances."""
        places, bands = len(self.means), self.bands
        next_mean = later_mean = next_var = later_var = linked = 0.0
        for place in range(places - 1, -1, -1):
            near = bands[1, place + 1] if place + 1 < places else 0.0
            far = bands[2, place + 2] if place + 2 < places else 0.0
            mean = self.means[place] / bands[0, place] - near * next_mean - far * later_mean
            link = -near * next_var - far * linked
            mean_var = 1 / bands[0, place] - near * link + far * (near * linked + far * later_var)
            next_mean, later_mean = mean, next_mean
            next_var, later_var, linked = mean_var, next_var, link
            self.blend(place, mean, abs(mean_var), roughness)

    def blend(self, place: int, mean: float, mean_var: float, roughness: float) -> None:
        """Move a place towards its own average, the more so if chance cannot explain their gap."""
        count, variance = self.stats.counts[place], self.variances[place]
        residual = self.stats.means[place] - mean
        if count:
            roughness += 0.1 * max(residual * residual - _CHANCE * variance / count, 0.0)
        smooth = variance / (variance + count * roughness)
        self.means[place] = mean + (1 - smooth) * residual
        self.mean_vars[place] = smooth * (smooth * mean_var + roughness)
