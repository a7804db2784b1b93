"""Hanneke & Wang's Theorem 5 in both directions, for built-in learners and users' own."""

import bisect
from collections.abc import Callable
from typing import Any

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import to_float
from argbest.jit import Jitable
from argbest.learners.custom import Derived, Factory
from argbest.learners.draws import draw_index
from argbest.learners.protocol import NO_ARM, RUNNING, Learner, Prepared
from argbest.papers.learners.regret import anytime, known_horizon
from argbest.papers.learners.regret.tuning import build_any


class RandomRound(Jitable):
    """The converse: a no-regret learner's arm in a random round is good.

    It draws its round beforehand and stops there, since later pulls could not change the answer.
    """

    round = asked = told = 0
    answer = RUNNING

    def __init__(self, inner: Learner, horizon: int) -> None:
        self.inner, self.horizon = inner, horizon

    @property
    def arms(self) -> Any:
        return self.inner.arms  # type: ignore[attr-defined]

    def begin(self, rng: np.random.Generator) -> None:
        self.asked = self.told = 0
        self.round, self.answer = 1 + draw_index(rng, self.horizon), RUNNING
        self.inner.begin(rng)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        room = self.round - self.asked
        if room <= 0:
            return NO_ARM, 0
        arm, count = self.inner.select(rng)
        return arm, min(count, room)

    def reserve(self, arm: int, count: int) -> None:
        self.asked += count
        self.inner.reserve(arm, count)

    def observe(self, arm: int, total: float, count: int) -> None:
        if self.told < self.round <= self.told + count:
            self.answer = arm
        self.told += count
        self.inner.observe(arm, total, count)

    def verdict(self) -> int:
        """An inner learner that has stopped would play its answer in every later round."""
        return self.answer if self.answer >= 0 else self.inner.verdict()

    def leader(self) -> int:
        return self.answer if self.answer >= 0 else self.inner.leader()


def horizon_for(regret: Callable[[int], float], share: float) -> int:
    """Return a horizon T with regret(T) <= share T: the least, if regret(T) / T only falls."""

    def serves(horizon: int) -> bool:
        return to_float(regret(horizon), "The regret bound") <= share * horizon

    low, high = 1, 2
    while not serves(high):
        low, high = high, 2 * high
        if high > 2**53:
            raise InputError(
                "The regret bound stays above eps * delta * T for every T up to 9e15. "
                "Use a bound that grows more slowly than T, or a larger eps or delta."
            )
    return bisect.bisect_left(range(high), True, lo=low + 1, key=serves)


def _converse(problem: Problem, learner: str | Factory, regret: Callable[[int], float]) -> Prepared:
    """Run for a horizon at which `regret`, a bound on expected regret, is eps * delta per pull.

    The guarantee is "none", since it rests on a bound that argbest cannot confirm.
    """
    inner, horizon = build_any(learner, problem), horizon_for(regret, problem.eps * problem.delta)
    return Prepared(RandomRound(inner.learner, horizon), "none", horizon, scale=inner.scale)


def no_regret(learner: str | Factory, *, horizon: int | None = None) -> Derived:
    """Turn a learner that finds good arms into one whose regret per pull tends to 0.

    It learns and then plays its answer: once, tuned to `horizon`, or else in epochs that double.
    Pass the result to `simulate` as its `learner`, with a horizon.

    Args:
        learner: The name of a learner that finds good arms, or your own.
        horizon: The pulls to tune it to.

    Examples:
        >>> problem = Problem(gallery.needle(k=2), eps=0.1, noise="bernoulli")
        >>> simulate(problem, learner=no_regret("sieve"), horizon=50, runs=4).results[0].mean_pulls
        50.0
    """
    name = learner if isinstance(learner, str) else getattr(learner, "__name__", "custom")
    if horizon is None:
        return Derived(f"{name} (anytime)", lambda p: anytime.prepare(p, learner=learner))
    return Derived(
        f"{name} (known horizon)",
        lambda p: known_horizon.prepare(p, horizon=horizon, learner=learner),
    )


def from_regret(learner: str | Factory, *, regret: Callable[[int], float]) -> Derived:
    """Turn a no-regret learner into one that finds a good arm but for a chance of delta.

    Args:
        learner: The no-regret learner's name, or your own.
        regret: `regret(T)` must bound its expected regret after T pulls, in the rewards' units.

    Examples:
        >>> learner = from_regret("ucb1", regret=lambda pulls: 25 * pulls**0.5)
        >>> problem = Problem(["a", "b"], eps=0.9, delta=0.4, noise="bernoulli")
        >>> find(problem, lambda arm: arm == "b", learner=learner, seed=0).arm
        'b'
    """
    if not callable(regret):
        raise InputError("regret must be a function from a horizon to a bound on the regret.")
    name = learner if isinstance(learner, str) else getattr(learner, "__name__", "custom")
    return Derived(f"{name} (random round)", lambda p: _converse(p, learner, regret))
