"""Make an implicit class finite: draw enough arms that one of them is nearly the best."""

import contextlib
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from argbest.core.implicit import ImplicitClass
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.learners.base import Wrapper
from argbest.learners.protocol import Learner
from argbest.results import figure

MAX_DRAWS = 1_000_000


class Sampling(NamedTuple):
    """Among `draws` arms, one is within `margin` of the best but for a chance of delta/2.

    If `sure`, the margin is eps and a single draw is good but for delta, so no pull is needed.
    """

    source: ImplicitClass
    margin: Fraction
    draws: int
    sure: bool = False


def draws_for(coverage: float | Fraction, delta: float) -> int:
    """Return m = ln(2/delta) / coverage, rounded up."""
    return math.ceil(Fraction(math.log(2 / delta)) / Fraction(coverage))


def sampling_at(
    problem: Problem, margins: Sequence[Fraction], cost: Callable[[Sampling], float]
) -> Sampling:
    """Return the cheapest sampling at any of these margins, or say why none serves."""
    source, eps = problem.source, problem.exact_eps
    assert isinstance(source, ImplicitClass)
    at_eps = source.coverage(eps)
    if at_eps >= 1 - problem.exact_delta:
        return Sampling(source, eps, 1, sure=True)
    if eps == 0 or problem.delta == 0:
        raise InputError("Drawing arms at random needs eps and delta above 0.")
    if at_eps == 0 and source.coverage_is_gamma:
        raise InputError(
            f"The class ({source.name}) is not learnable at this eps, so no learner serves it. "
            + source.explain(eps)
        )
    options = [
        Sampling(source, margin, draws_for(chance, problem.delta))
        for margin in margins
        if (chance := source.coverage(margin)) > 1e-100
    ]
    if not options:
        raise InputError(
            f"The sampler of {source.name} has no coverage at eps = {float(max(margins)):g}, "
            "which this learner needs. Use a larger eps, or a sampler that covers more."
        )
    return min(options, key=cost)


class Sampled(Wrapper):
    """Draws its `arms` as a run begins, and leaves the rest to a learner for that many arms.

    With `distinct`, equal arms are listed once, provided that all of them can be hashed.
    """

    def __init__(
        self, sampling: Sampling, over: Callable[[int], Learner], *, distinct: bool
    ) -> None:
        self._sampling, self._over, self._distinct = sampling, over, distinct
        self.draws = sampling.draws
        self.arms: list[Any] = []

    def begin(self, rng: np.random.Generator) -> None:
        source, margin, draws, _ = self._sampling
        if draws > MAX_DRAWS:
            raise InputError(
                f"This would draw {figure(draws)} arms from {source.name}, and the limit is "
                f"{MAX_DRAWS:,}. Use a larger eps."
            )
        self.arms = [source.draw_arm(rng, margin) for _ in range(draws)]
        if self._distinct:
            with contextlib.suppress(TypeError):
                self.arms = list(dict.fromkeys(self.arms))
        self.inner = self._over(len(self.arms))
        self.inner.begin(rng)

    def observe(self, arm: int, total: float, count: int) -> None:
        self.inner.observe(arm, float(total), count)
