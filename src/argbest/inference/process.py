"""A Gaussian process over a pool of arms, which takes one more result without starting over."""

import copy
from typing import Self

import numpy as np
from scipy.linalg import blas, cholesky, solve_triangular

from argbest.core.arms import Floats
from argbest.inference.kernel import Kernel

_JITTER = 1e-8
_CHUNK = 30_000  # Covariances at a time, which keeps the kernel's work in the processor's cache.
_ROOM = 32  # Results that fit before the arrays must grow.


class Process:
    """What measuring some points, each with a noise variance, says about the pool.

    It holds no values: the variances do not need them, and the means are linear in them.
    """

    def __init__(self, kernel: Kernel, pool: Floats, points: Floats, noise: Floats) -> None:
        self.kernel, self.pool, self.points = kernel, pool, points
        matrix = kernel.between(points, points) + np.diag(noise + _JITTER)
        self._root: Floats = cholesky(matrix, lower=True, check_finite=False)
        self._rows = np.empty((len(points), len(pool)))
        width = _CHUNK // max(len(points), 1)
        for start in range(0, len(pool), width):
            part = slice(start, start + width)
            self._rows[:, part] = kernel.between(points, pool[part])
        self._rows = blas.dtrsm(1.0, self._root.T, self._rows.T, side=1, overwrite_b=1).T
        self._priors: dict[int, Floats] = {}
        explained = np.einsum("ij,ij->j", self._rows, self._rows)
        self.variances: Floats = kernel.variances(pool) - explained

    def fork(self) -> Self:
        """Return a twin to add imagined results to. Adding to the original spoils the twin."""
        return copy.copy(self)

    def add(self, point: Floats, noise: float) -> None:
        """Take in that one more point was measured."""
        count, new = len(self.points), point[None]
        if count == len(self._rows):
            self._rows = np.vstack([self._rows, np.empty((_ROOM, len(self.pool)))])
        line = self._solve(self.kernel.between(new, self.points)[0])
        own = max(self.kernel.variances(new)[0] + noise - line @ line, 0.0) + _JITTER
        root = np.zeros((count + 1, count + 1))
        root[:count, :count], root[count] = self._root, np.append(line, own**0.5)
        row = (self.kernel.between(new, self.pool)[0] - line @ self._rows[:count]) / own**0.5
        self._root, self._rows[count], self.points = root, row, np.vstack([self.points, new])
        self.variances = self.variances - row**2

    def standardised_residuals(self, values: Floats) -> Floats:
        """Return how many sds each value lies above what those before it predicted."""
        return self._solve(values)

    def means(self, residuals: Floats) -> Floats:
        """Return the pool's means, given the first results' standardised residuals."""
        return np.asarray(residuals @ self._rows[: len(residuals)])

    def covariances(self, place: int) -> Floats:
        """Return the covariance of one arm of the pool with each."""
        rows = self._rows[: len(self.points)]
        if place not in self._priors:
            self._priors = {place: self.kernel.between(self.pool[[place]], self.pool)[0]}
        return np.asarray(self._priors[place] - rows[:, place] @ rows)

    def variances_of(self, weights: Floats) -> Floats:
        """Return the variance of each line's weighted sum of the pool's means."""
        prior = ((weights @ self.kernel.between(self.pool, self.pool)) * weights).sum(axis=1)
        return np.asarray(prior - ((self._rows[: len(self.points)] @ weights.T) ** 2).sum(axis=0))

    def left_out(self, groups: Floats, residuals: Floats) -> tuple[Floats, Floats]:
        """Return how far each group of results lies above what the others predict, and its sd.

        `groups` has a line for each point measured, and a column of 0 and 1 for each group.
        """
        marks = self._solve(groups)
        precisions = (marks**2).sum(axis=0)
        return residuals @ marks / precisions, precisions**-0.5

    def predict(self, points: Floats, residuals: Floats) -> Floats:
        """Return the means of any points."""
        weights = solve_triangular(self._root.T, residuals, check_finite=False)
        return np.asarray(weights @ self.kernel.between(self.points, points))

    def _solve(self, right: Floats) -> Floats:
        return np.asarray(solve_triangular(self._root, right, lower=True, check_finite=False))
