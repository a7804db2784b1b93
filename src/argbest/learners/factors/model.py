"""One outcome's model of a space: the results, reshaped, in a Gaussian process."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.factors import Factors
from argbest.inference.kernel import Geometry, Kernel, fit_kernel
from argbest.inference.process import Process

_FITTED = 200  # The most arms that the kernel is fitted to.
_OF_THE_PAST = 400  # The most arms of one past campaign that its own model holds.
_GROWTH = 1.2  # The kernel is fitted again when the results have grown by this factor.
_FREEDOM = 4  # What the prior on the size of effects is worth, in results.
_PAST_WEIGHT = 0.5  # How much of the past's pattern is expected to recur.
RAISED = 0.4
"""The search takes this share of the worst results as equal: how bad they are is no guide."""


class Tally(NamedTuple):
    """Results, gathered by arm."""

    arms: Ints
    counts: Ints
    means: Floats
    squares: float
    """The sum of squares within arms."""

    @classmethod
    def of(cls, arms: Ints, values: Floats) -> "Tally":
        """Gather results, with the arms in the order of their first."""
        found, first, places = np.unique(arms, return_index=True, return_inverse=True)
        counts, order = np.bincount(places), np.argsort(first)
        means = np.bincount(places, values) / counts
        squares = float(((values - means[places]) ** 2).sum())
        return cls(found[order], counts[order], means[order], squares)

    @property
    def freedom(self) -> int:
        """How many of the results are repeats."""
        return int(self.counts.sum()) - len(self.arms)


class Posterior(NamedTuple):
    """What a model expects of a pool of arms, in the results' units."""

    process: Process
    means: Floats
    unit: float
    """What turns the process's sds into those of the results."""
    noise: float
    """One more trial's variance, in the process's units."""
    residuals: Floats
    """Standardised: each result's sds above what those before it predicted."""

    @property
    def sds(self) -> Floats:
        """The sd of each arm's mean."""
        return np.asarray(self.unit * np.sqrt(np.maximum(self.process.variances, 0)))

    def sds_from(self, place: int) -> Floats:
        """Return the sd of each arm's lead over one of them."""
        own = self.process.variances
        apart = own + own[place] - 2 * self.process.covariances(place)
        return np.asarray(self.unit * np.sqrt(np.maximum(apart, 0)))


class InputTransform:
    """Turns a space's points into the kernel's, by adding what each past campaign says of them."""

    def __init__(self, space: Factors, sign: float) -> None:
        self.geometry = Geometry(space.factors)
        self._past = [self._fit(each.points, sign * each.values) for each in space.past]

    def __call__(self, points: Floats) -> Floats:
        told = [process.predict(points, residuals) for process, residuals in self._past]
        return np.column_stack([points, *told]) if told else points

    def expected(self, seen: Floats) -> Floats:
        """Return what the past alone expects of transformed points, in sds."""
        told = seen[:, len(self.geometry.factors) :]
        return _PAST_WEIGHT * told.mean(axis=1) if self._past else np.zeros(len(seen))

    def _fit(self, points: Floats, values: Floats) -> tuple[Process, Floats]:
        distinct, arms = np.unique(points, axis=0, return_inverse=True)
        tally = Tally.of(arms.ravel(), values)
        shaped = np.maximum(tally.means, np.quantile(tally.means, RAISED))
        shaped, points = (shaped - shaped.mean()) / (shaped.std() or 1.0), distinct[tally.arms]
        few, kept = _subset(shaped, _FITTED), _subset(shaped, _OF_THE_PAST)
        kernel = fit_kernel(self.geometry, points[few], shaped[few], np.zeros(len(few)))
        process = Process(kernel, points[:0], points[kept], np.zeros(len(kept)))
        return process, process.standardised_residuals(shaped[kept])


class Model:
    """Gives the posterior that follows from a list of results, whatever it was asked before.

    What it keeps between calls only saves time: the kernel is that of the results up to the last
    of a fixed series of counts, and later ones are added one by one.
    """

    def __init__(
        self, transform: InputTransform, sd: float | None, eps: float, raised: float = RAISED
    ) -> None:
        """`sd` is the noise's, or None if repeats must show it."""
        self.transform, self._sd, self._eps, self._raised = transform, sd, eps, raised
        self._fitted: tuple[bytes, Kernel, float] | None = None
        self._built: tuple[tuple[bytes, float], Ints, Process] | None = None

    def posterior(self, pool: Floats, points: Floats, arms: Ints, values: Floats) -> Posterior:
        """Model the pool, given results on `arms`, which index `points`. Both transformed."""
        mark = _last_mark(len(arms))
        whole, first = Tally.of(arms, values), Tally.of(arms[:mark], values[:mark])
        key = points[first.arms].tobytes() + first.means.tobytes() + first.counts.tobytes()
        if self._fitted is None or self._fitted[0] != key:
            self._fitted = key, *self._fit(points[first.arms], first)
        _, kernel, unit = self._fitted
        noise, later = self.variance(whole) / unit**2, arms[mark:]
        process = self._kept((key, noise), pool, later) or Process(
            kernel, pool, points[first.arms], noise / first.counts
        )
        for arm in later[len(process.points) - len(first.arms) :]:
            process.add(points[arm], noise)
        self._built = (key, noise), later, process
        least = self._raised_to(whole)
        shaped = np.maximum(np.append(first.means, values[mark:]), least) / unit
        shaped -= self.transform.expected(process.points)
        residuals = process.standardised_residuals(shaped - (centre := shaped.mean()))
        size = math.sqrt((_FREEDOM + residuals @ residuals) / (_FREEDOM + len(residuals)))
        means = unit * (centre + self.transform.expected(pool) + process.means(residuals))
        return Posterior(process, means, unit * size, noise, residuals / size)

    def variance(self, tally: Tally) -> float:
        """Return the variance of one trial: as stated, or as the repeats show it."""
        if self._sd is not None:
            return self._sd**2
        return tally.squares / tally.freedom if tally.freedom else float(tally.means.var()) / 10

    def _kept(self, key: tuple[bytes, float], pool: Floats, later: Ints) -> Process | None:
        if self._built is None:
            return None
        made_for, added, process = self._built
        same = made_for == key and process.pool is pool
        return process if same and np.array_equal(added, later[: len(added)]) else None

    def _raised_to(self, tally: Tally) -> float:
        """Return what worse results are raised to. It stays clear of the best, and of its noise."""
        if not self._raised:
            return -math.inf
        clear = 2 * self._eps + 4 * math.sqrt(self.variance(tally))
        return min(float(np.quantile(tally.means, self._raised)), tally.means.max() - clear)

    def _fit(self, points: Floats, tally: Tally) -> tuple[Kernel, float]:
        shaped, variance = np.maximum(tally.means, self._raised_to(tally)), self.variance(tally)
        unit = max(float(shaped.std()), self._eps, math.sqrt(variance)) or 1.0
        shaped = shaped / unit - self.transform.expected(points)
        few, noise = _subset(shaped, _FITTED), variance / unit**2 / tally.counts
        centred = shaped[few] - shaped.mean()
        return fit_kernel(self.transform.geometry, points[few], centred, noise[few]), unit


def _last_mark(count: int) -> int:
    mark = 1
    while (following := max(mark + 1, int(mark * _GROWTH))) <= count:
        mark = following
    return mark


def _subset(values: Floats, most: int) -> Ints:
    """Return the places of the best third of `most`, and of others at even steps down the ranks."""
    if len(values) <= most:
        return np.arange(len(values))
    order, top = np.argsort(-values, kind="stable"), most // 3
    rest = np.linspace(top, len(values) - 1, most - top).astype(np.intp)
    return np.sort(np.append(order[:top], order[rest]))
