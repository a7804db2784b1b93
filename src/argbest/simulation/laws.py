"""The distributions that simulated rewards follow, in the user's units.

A noise model is an assumption, and may admit many laws. Each law draws the sum of `count`
rewards at once where its distribution allows.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from argbest.errors import InputError, unknown
from argbest.exact import Number, to_float
from argbest.jit import jitable
from argbest.options import check_options, split_options
from argbest.problem import Problem


class Law(Protocol):
    """A distribution for every mean."""

    def total(self, rng: np.random.Generator, arm: int, mean: float, count: int) -> float:
        """Draw the sum of `count` independent rewards."""


@jitable
class Normal(NamedTuple):
    sd: float

    def total(self, rng: np.random.Generator, arm: int, mean: float, count: int) -> float:
        return count * mean + self.sd * math.sqrt(count) * rng.standard_normal()


@jitable
class TwoPoint(NamedTuple):
    """All mass on the bounds: the noisiest law that they allow."""

    low: float
    high: float

    def total(self, rng: np.random.Generator, arm: int, mean: float, count: int) -> float:
        chance = (mean - self.low) / (self.high - self.low)
        if count == 1:
            return self.high if rng.random() < chance else self.low
        highs = rng.binomial(count, chance)
        return highs * self.high + (count - highs) * self.low


@jitable
class Student(NamedTuple):
    """Student's t with 3 degrees of freedom, which has a variance but no skewness or kurtosis."""

    sd: float

    def total(self, rng: np.random.Generator, arm: int, mean: float, count: int) -> float:
        error = 0.0
        for _ in range(count):
            error += rng.standard_t(3.0)
        return count * mean + self.sd * error / math.sqrt(3.0)


def _gaussian(problem: Problem, *, sd: Number | None = None) -> tuple[Law, str]:
    size = _sd(problem, sd)
    return Normal(size), f"Gaussian noise with sd {size:g}" if size else "no noise"


def _binary(problem: Problem) -> tuple[Law, str]:
    low, high = problem.noise.bounds or (0.0, 1.0)
    means = getattr(problem.source, "means", np.array(low))
    if np.nanmin(means) < low or np.nanmax(means) > high:
        raise InputError(f"The law 'binary' needs means between {low:g} and {high:g}.")
    return TwoPoint(low, high), f"rewards that are either {low:g} or {high:g}"


def _student(problem: Problem, *, sd: Number | None = None) -> tuple[Law, str]:
    size = _sd(problem, sd)
    return Student(size), f"heavy-tailed noise (Student's t, 3 degrees of freedom) with sd {size:g}"


def _sd(problem: Problem, sd: Number | None) -> float:
    if sd is None:
        return 1.0 if problem.noise.spread is None else problem.noise.spread
    if (size := to_float(sd, "The law's sd")) < 0:
        raise InputError(f"The law's sd must be 0 or more, not {sd}.")
    return size


_LAWS: dict[str, Callable[..., tuple[Law, str]]] = {
    "binary": _binary,
    "gaussian": _gaussian,
    "student": _student,
}
_USUAL = {"bernoulli": "binary", "bounded": "binary", "variance": "student"}


def choose_law(problem: Problem, law: str | None) -> tuple[Law, str]:
    """Return the law spelled as in "gaussian,sd=2", or the noise's usual one, and its wording."""
    name, options = split_options(law or _USUAL.get(problem.noise.kind, "gaussian"))
    if name not in _LAWS:
        raise unknown("law", name, _LAWS)
    check_options(_LAWS[name], options, f"The law {name}")
    chosen, wording = _LAWS[name](problem, **options)
    if problem.noise.bounds is not None and name != "binary":
        raise InputError(f"The law {name} leaves the bounds of the noise {problem.noise}.")
    return chosen, wording
