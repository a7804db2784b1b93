"""A smooth curve through the rewards so far. It guides pulls and stakes; no proof rests on it."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.inference.arm_stats import ArmStats
from argbest.inference.bets import BOUNDED
from argbest.jit import Record, jitable, record

_STIFFNESSES = 8.0 ** np.arange(-7, 12)  # Precisions of a second difference.
_ROUGHNESSES = np.array([0.1, 0.4, 1.5]) ** 2  # Variances about the curve, in units of eps squared.
_TENSION = 0.25  # The penalty on slopes, times the squared number of places, over that on bends.
_PRIOR_PULLS = 12.0
_STIFFNESS_PRICE, _ROUGHNESS_PRICE = 0.7, 3.0  # What a step up must gain in the likelihood.
_CHANCE = 5.0  # The squared standard errors of a residual that are put down to noise.
_CHOSEN = record(float, "stiffness roughness")


@jitable
class Curve(NamedTuple):
    """Whittaker's smoother, plus a deviation for each place. The likelihood sets both sizes."""

    kind: int
    shift: float  # Always 0: a contrast's weights sum to 0.
    stiffnesses: Floats
    roughnesses: Floats
    stats: ArmStats
    variances: Floats  # Of one reward.
    means: Floats
    mean_vars: Floats  # The variances of `means`.
    chosen: Record
    bands: Floats  # Scratch: the diagonal and two lower bands of an LDL factorisation.

    @classmethod
    def start(cls, places: int, kind: int, eps: float) -> "Curve":
        """Make room for the estimates, with eps in the learners' units."""
        usual = 0.1 if kind == BOUNDED else 1.0
        stiffnesses = frozen(_STIFFNESSES / usual)
        roughnesses = frozen(_ROUGHNESSES * min(max(eps * eps, 1e-3 * usual), usual))
        variances, means, mean_vars = np.zeros((3, places))
        state = (
            ArmStats.start(places),
            variances,
            means,
            mean_vars,
            np.zeros(1, _CHOSEN),
            np.zeros((3, places)),
        )
        return cls(kind, 0.0, stiffnesses, roughnesses, *state)

    def clear(self) -> None:
        chosen = self.chosen[0]
        self.stats.clear()
        self.variances[:] = 1.0
        chosen["stiffness"], chosen["roughness"] = self.stiffnesses[0], self.roughnesses[0]

    def add(self, place: int, total: float, count: int) -> None:
        self.stats.add(place, total, count)
        if self.kind == BOUNDED and count > 1:  # The spread of the 0s and 1s within the sum.
            self.stats.squares[place] += total * (1 - total / count)
            self.stats.pooled[0] += total * (1 - total / count)
            self.stats.pooled[1] += count - 1

    def update(self) -> None:
        """Choose the stiffness, then the roughness, and refit."""
        if self.kind == BOUNDED:
            self.estimate_variances()
        chosen, least = self.chosen[0], math.inf
        for stiffness in self.stiffnesses:
            surprise = self.factorise(stiffness, chosen["roughness"])
            surprise += _STIFFNESS_PRICE * math.log(stiffness)
            if surprise < least:
                chosen["stiffness"], least = stiffness, surprise
        least = math.inf
        for rank in range(len(self.roughnesses)):
            surprise = self.factorise(chosen["stiffness"], self.roughnesses[rank])
            surprise += _ROUGHNESS_PRICE * rank
            if surprise < least:
                chosen["roughness"], least = self.roughnesses[rank], surprise
        self.factorise(chosen["stiffness"], chosen["roughness"])
        self.solve(chosen["roughness"])

    def estimate_variances(self) -> None:
        stats = self.stats
        usual = (stats.pooled[0] + 0.25) / (stats.pooled[1] + 1)
        for place in range(len(self.means)):
            own = stats.squares[place] + _PRIOR_PULLS * usual
            self.variances[place] = own / (max(stats.counts[place] - 1, 0) + _PRIOR_PULLS)

    def factorise(self, stiffness: float, roughness: float) -> float:
        """Return -2 log-likelihood, and leave the forward substitution in `means`."""
        places, bands, counts = len(self.means), self.bands, self.stats.counts
        tension = stiffness * _TENSION / (places * places)
        surprise = -(places - 1) * math.log(stiffness)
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
            surprise += math.log(pivot) - value * value / pivot
            if counts[place]:
                average = self.stats.means[place]
                surprise += weight * average * average - math.log(weight)
        return surprise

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
