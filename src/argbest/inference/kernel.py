"""How alike two combinations of factors are expected to be, and how that is fitted to results.

docs/theory/factors.md gives the model and the reasons for its parts.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform

from argbest.core.arms import Floats
from argbest.core.factor import Factor

_SPAN = 3.0  # The squared distance between a number's two ends, where two texts are 1 apart.
_OWN = 0.2  # What any two levels of a number differ by, however close.
_DESCRIBED = 0.7  # The share of two described levels' distance that their descriptors decide.
_ADDITIVE_RATE = 2.0
_JITTER = 1e-8
_STEPS = 25


class Geometry:
    """Squared distances between points, one for each factor that varies.

    A point may carry further entries after its factors': what past campaigns say of it.
    """

    def __init__(self, factors: Sequence[Factor]) -> None:
        self.factors = tuple(factors)
        self.columns = [at for at, f in enumerate(factors) if f.is_range or len(f.levels) > 1]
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


def fit_kernel(geometry: Geometry, points: Floats, values: Floats, noise: Floats) -> Kernel:
    """Return the most probable kernel, given standardised values at distinct points.

    `noise` is each value's variance. The search always starts from the prior's centre, so that
    the same results give the same kernel.
    """
    terms, count = len(geometry.columns), len(points)
    centre = np.array([*[-1 - np.log(max(terms, 1) / 4)] * terms, -0.3, np.log(0.5), -4.0, -1.0])
    spread = np.array([*[1.0] * terms, 1.0, 1.0, 1.0, 1.5])
    if count < 2 or not terms:
        return Kernel.of(geometry, centre)
    pairs = list(geometry.distances(points, points))
    apart = np.array([each.ravel() for each, _ in pairs])
    shared = sum(alike for _, alike in pairs) / terms
    told = points[:, len(geometry.factors) :]
    past, diagonal = told @ told.T, np.diag_indices(count)

    def loss(logs: Floats) -> tuple[float, Floats]:
        kernel = Kernel.of(geometry, logs)
        smooth, slope = _matern((kernel.inverse_lengthscales @ apart).reshape(count, count))
        matrix = 1 + kernel.interaction * smooth + kernel.additive * shared + kernel.past * past
        matrix[diagonal] += kernel.nugget + noise + _JITTER
        root = cho_factor(matrix, lower=True, check_finite=False)
        weights = cho_solve(root, values, check_finite=False)
        inverse = np.tril(lapack.dpotri(root[0], lower=1)[0])
        pull = (inverse + np.tril(inverse, -1).T - np.outer(weights, weights)) / 2
        additive, nugget = kernel.additive * np.vdot(pull, shared), kernel.nugget * np.trace(pull)
        size = kernel.interaction * np.vdot(pull, smooth) + additive + nugget
        scales = kernel.interaction * kernel.inverse_lengthscales * (apart @ (pull * slope).ravel())
        gradient = np.array([*scales, size, additive, nugget, kernel.past * np.vdot(pull, past)])
        off = (logs - centre) / spread
        value = values @ weights / 2 + np.log(np.diag(root[0])).sum() + off @ off / 2
        return float(value), gradient + off / spread

    bounds = np.column_stack([centre - 5 * spread, centre + 5 * spread])
    options = {"maxiter": _STEPS, "ftol": 1e-4}
    found = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return Kernel.of(geometry, found.x)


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
