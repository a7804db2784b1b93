"""How alike two combinations of factors are expected to be, and how that is fitted to results.

docs/theory/factors.md gives the model and the reasons for its parts.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform

from argbest.core.arms import Floats, Ints
from argbest.core.factor import Factor

_SPAN = 3.0  # The squared distance between a number's two ends, where two texts are 1 apart.
_OWN = 0.2  # What any two levels of a number differ by, however close.
_DESCRIBED = 0.7  # The share of two described levels' distance that their descriptors decide.
_ADDITIVE_RATE = 2.0
_JITTER = 1e-8
_STEPS = 25

# Priors, each the mean and sd of a logarithm: the interaction, and as shares of it the factors' own
# effects and the nugget. A surface over ranges is smoother than a table of levels.
_ROUGH = (-0.3, 1.0), (-0.7, 1.0), (-4.0, 1.0)
_SMOOTH = (0.3, 1.0), (-1.5, 1.5), (-8.0, 1.5)
_PAST = -1.0, 1.5
_NOISE = -3.5, 1.5


class Geometry:
    """Squared distances between points, one for each factor that varies.

    A point may carry further entries after its factors': what past campaigns say of it.
    """

    def __init__(self, factors: Sequence[Factor]) -> None:
        self.factors = tuple(factors)
        self.columns = [at for at, f in enumerate(factors) if f.is_range or len(f.levels) > 1]
        self.has_ranges = any(factor.is_range for factor in factors)
        self._tables = [_level_distances(factors[at]) for at in self.columns]

    def distances(self, left: Floats, right: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Yield each factor's distances, and the likeness of its own effect, as two matrices."""
        for column, table in zip(self.columns, self._tables, strict=True):
            ours, theirs = left[:, column], right[:, column]
            if table is None:
                unit = self.factors[column].unit
                apart = _SPAN * np.subtract.outer(unit(ours), unit(theirs)) ** 2
                yield apart, np.exp(-_ADDITIVE_RATE * apart)
            else:
                lines, places = table[ours.astype(np.intp)], theirs.astype(np.intp)
                yield lines[:, places], np.exp(-_ADDITIVE_RATE * lines)[:, places]

    def crowding(self, candidates: Floats, taken: Floats) -> Floats:
        """Return how close each candidate lies to the taken points, levels in common included."""
        total, shared = np.zeros((2, len(taken), len(candidates)))
        for apart, alike in self.distances(taken, candidates):
            total += apart
            shared += alike
        return np.asarray((shared + len(self.columns) * np.exp(-total)).sum(axis=0))


class Kernel(NamedTuple):
    """A constant, each factor's own effect, their interaction, the past, and a nugget."""

    geometry: Geometry
    inverse_lengthscales: Floats
    """What each factor's squared distance is multiplied by."""
    interaction: float
    additive: float
    past: float
    nugget: float
    """The variance that each arm's mean has of its own."""

    @classmethod
    def of(cls, geometry: Geometry, logs: Floats) -> "Kernel":
        """Unpack the logarithms that the fit works on."""
        size, additive, nugget, past = np.exp(logs[-4:]).tolist()
        return cls(geometry, np.exp(logs[:-4]), size, size * additive, past, size * nugget)

    def between(self, left: Floats, right: Floats) -> Floats:
        """Return the covariances of two sets of arms' means."""
        total, shared = np.zeros((2, len(left), len(right)))
        distances = self.geometry.distances(left, right)
        for weight, (apart, alike) in zip(self.inverse_lengthscales, distances, strict=True):
            total += weight * apart
            shared += alike
        found = 1 + self.interaction * _matern(total)[0] + self.nugget * (total == 0)
        found += shared * (self.additive / max(len(self.geometry.columns), 1))
        first = len(self.geometry.factors)
        if left.shape[1] > first:
            found += self.past * left[:, first:] @ right[:, first:].T
        return np.asarray(found)

    def variances(self, points: Floats) -> Floats:
        """Return the variance of each arm's mean before any result."""
        told = points[:, len(self.geometry.factors) :]
        own = 1 + self.interaction + self.additive * bool(self.geometry.columns) + self.nugget
        return np.asarray(own + self.past * (told**2).sum(axis=1))


class Sample(NamedTuple):
    """Standardised results: the average at each distinct point, and how their repeats vary."""

    points: Floats
    values: Floats
    counts: Ints
    squares: float
    """The sum of squares within points."""
    freedom: int
    """How many results are repeats."""


class Fit(NamedTuple):
    """The most probable kernel and noise."""

    kernel: Kernel
    noise: float
    """One trial's variance."""
    misfit: float
    """The negative logarithm of the likelihood times the prior, but for a constant."""


def fit_kernel(geometry: Geometry, sample: Sample, noise: float | None) -> Fit:
    """Fit by marginal likelihood, with priors. A `noise` of None is fitted too.

    The search always starts from the prior's centre, so that the same results give the same kernel.
    """
    points, values, counts = sample[:3]
    terms, count = max(len(geometry.columns), 1), len(points)
    centre, spread = _prior(geometry)
    apart, shared = np.zeros((len(geometry.columns), count**2)), np.zeros((count, count))
    for at, (each, alike) in enumerate(geometry.distances(points, points)):
        apart[at] = each.ravel()
        shared += alike / terms
    told = points[:, len(geometry.factors) :]
    past, diagonal = told @ told.T, np.diag_indices(count)

    def variance_at(logs: Floats) -> float:
        return math.exp(logs[-1]) if noise is None else noise

    def loss(logs: Floats) -> tuple[float, Floats]:
        kernel, variance = Kernel.of(geometry, logs[:-1]), variance_at(logs)
        smooth, slope = _matern((kernel.inverse_lengthscales @ apart).reshape(count, count))
        matrix = 1 + kernel.interaction * smooth + kernel.additive * shared + kernel.past * past
        matrix[diagonal] += kernel.nugget + variance / counts + _JITTER
        root = cholesky(matrix, lower=True, check_finite=False)
        volume, half = np.log(root[diagonal]).sum(), lapack.dpotri(root, lower=1)[0]
        inverse = half + half.T
        inverse[diagonal] /= 2
        weights = inverse @ values
        pull = (inverse - np.outer(weights, weights)) / 2
        additive, nugget = kernel.additive * np.vdot(pull, shared), kernel.nugget * np.trace(pull)
        size = kernel.interaction * np.vdot(pull, smooth) + additive + nugget
        scales = kernel.interaction * kernel.inverse_lengthscales * (apart @ (pull * slope).ravel())
        off = (logs - centre) / spread
        value, by_noise = values @ weights / 2 + volume + off @ off / 2, 0.0
        if noise is None:
            value += (sample.squares / variance + sample.freedom * logs[-1]) / 2
            by_noise = variance * (pull[diagonal] / counts).sum()
            by_noise += (sample.freedom - sample.squares / variance) / 2
        gradient = [*scales, size, additive, nugget, kernel.past * np.vdot(pull, past), by_noise]
        return float(value), np.array(gradient) + off / spread

    bounds = np.column_stack([centre - 5 * spread, centre + 5 * spread])
    options = {"maxiter": _STEPS, "ftol": 1e-4}
    found = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return Fit(Kernel.of(geometry, found.x[:-1]), variance_at(found.x), float(found.fun))


def _prior(geometry: Geometry) -> tuple[Floats, Floats]:
    """Return the means and sds of the logarithms that `Kernel.of` unpacks, and of the noise's."""
    fewer = -math.log(max(len(geometry.columns), 1) / 4)
    scales = [
        (fewer - (0.25 if geometry.factors[at].is_range else 1), 1.0) for at in geometry.columns
    ]
    sizes = _SMOOTH if geometry.has_ranges else _ROUGH
    centre, spread = np.transpose([*scales, *sizes, _PAST, _NOISE])
    return centre, spread


def _matern(squared: Floats) -> tuple[Floats, Floats]:
    """Return the Matérn 5/2 likeness at these squared distances, and its slope in them."""
    far = np.sqrt(5 * squared)
    decay = np.exp(-far)
    near = (1 + far) * decay
    return near + squared * decay * (5 / 3), near * (-5 / 6)


def _level_distances(factor: Factor) -> Floats | None:
    if factor.is_range:
        return None
    count = len(factor.levels)
    differ = 1 - np.eye(count)
    if (lines := factor.descriptors) is not None:
        apart = pdist(lines / lines.std(axis=0), "sqeuclidean")
        return np.asarray((1 - _DESCRIBED) * differ + _DESCRIBED * squareform(apart / apart.mean()))
    if factor.numbers is None or count == 2:
        return differ
    ranks = factor.unit(np.arange(count, dtype=np.float64))
    return np.asarray(_SPAN * np.subtract.outer(ranks, ranks) ** 2 + _OWN * differ)
