"""Classes in which one of infinitely many arms is good, so that gamma is 0.

The singletons and F2 are Hanneke & Wang's (Example 3), and the harmonic class is Brukhim et al.'s.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.implicit import ImplicitClass, Scenario
from argbest.core.problem import Problem
from argbest.core.table import Table, check_size
from argbest.exact import to_count


class Singletons(ImplicitClass):
    """One of infinitely many arms pays `height`, and all others pay 0."""

    coverage_is_gamma = True
    hopeless_without_noise = True

    def __init__(self, name: str, height: Fraction, *, whole: bool) -> None:
        self.name, self.height, self.whole = name, height, whole
        self.bounds = (0.0, float(height))

    def coverage(self, eps: Fraction) -> Fraction:
        return Fraction(eps >= self.height)

    def draw_arm(self, rng: np.random.Generator, eps: Fraction) -> int | float:
        return int(1 / (1 - rng.random())) if self.whole else rng.standard_normal()

    def draw_scenario(self, rng: np.random.Generator) -> Scenario:
        needle = self.draw_arm(rng, self.height)
        return Scenario(lambda arm: self.height * (arm == needle), self.height)

    def known_queries(self, problem: Problem) -> tuple[float, float, str]:
        """Return both bounds on the pulls needed, under any noise, and the reason."""
        pulls = 0 if problem.exact_eps >= self.height else math.inf
        return pulls, pulls, self.explain(problem.exact_eps)

    def explain(self, eps: Fraction) -> str:
        if eps >= self.height:
            return f"No mean is above {self.height} or below 0, so at this eps every arm is good."
        return (
            "Only one of infinitely many arms is good, and it may be any of them. However arms "
            "are drawn, some arm's chance is as small as you like, so gamma is 0. Nor do exact "
            "rewards help: every other arm pays 0, which says nothing of where to look next."
        )


def singletons(*, k: int | None = None) -> Any:
    """Return the class in which one natural number pays 1 and the rest pay 0: not learnable.

    Args:
        k: Return the table of its first k arms, whose gamma is 1/k.

    Examples:
        >>> print(measures.maximin_volume(Problem(singletons(), eps=0.1, noise="none")).exact)
        0
    """
    if k is None:
        return Singletons("singletons on the natural numbers", Fraction(1), whole=True)
    k = to_count(k, "k")
    check_size(k, k)
    return Table(np.eye(k), arms=range(1, k + 1), scenarios=range(1, k + 1))


def f2() -> ImplicitClass:
    """Return the unlearnable class of section 5.1: one real number pays 1/2, and the rest 0.

    Examples:
        >>> print(measures.maximin_volume(Problem(f2(), eps=0.1, noise="none")).exact)
        0
    """
    return Singletons("half-height singletons on the real numbers", Fraction(1, 2), whole=False)


class Harmonic(ImplicitClass):
    """Member i = 1, 2, ... pays 1/(2i) on arm 0, 1 on arm i, and 0 elsewhere."""

    name = "the harmonic class"
    learner = "one-query"
    bounds = (0.0, 1.0)
    coverage_is_gamma = True

    def coverage(self, eps: Fraction) -> Fraction:
        return Fraction(eps >= 1)

    def draw_arm(self, rng: np.random.Generator, eps: Fraction) -> int:
        return int(1 / (1 - rng.random()))

    def draw_scenario(self, rng: np.random.Generator) -> Scenario:
        best = self.draw_arm(rng, Fraction(0))
        return Scenario(
            lambda arm: Fraction(1, 2 * best) if arm == 0 else Fraction(arm == best), Fraction(1)
        )

    def explain(self, eps: Fraction) -> str:
        if eps >= 1:
            return "All means lie in [0, 1], so at this eps every arm is good."
        return (
            "The good arm may be any of infinitely many, so gamma is 0. An exact pull of arm 0 "
            "names it, but those rewards crowd together near 0, where any noise hides them."
        )

    def known_queries(self, problem: Problem) -> tuple[float, float, str]:
        """Return the queries that serve the class, as both bounds, and the reason."""
        pulls = 0 if problem.exact_eps >= 1 else 1 if problem.noise.is_exact else math.inf
        return pulls, pulls, self.explain(problem.exact_eps)


def harmonic(*, k: int | None = None) -> Any:
    """Return Proposition 12's class: member i pays 1/(2i) on arm 0, 1 on arm i, and 0 elsewhere.

    Args:
        k: Return the table of its first k members, in place of the infinite class.

    Examples:
        >>> harmonic(k=2).means.tolist()
        [[0.5, 1.0, 0.0], [0.25, 0.0, 1.0]]
    """
    if k is None:
        return Harmonic()
    k = to_count(k, "k")
    check_size(k, k + 1)
    means = np.eye(k, k + 1, 1)
    means[:, 0] = 1 / (2 * np.arange(1, k + 1))
    return Table(means, arms=range(k + 1), scenarios=range(1, k + 1))
