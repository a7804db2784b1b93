"""The infinite classes: those that random draws can learn, and those whose gamma is 0.

All functions, the sphere and the singletons are Hanneke & Wang's Examples 1 to 3, and F1 and F2 are
from their section 5.1. The harmonic class is Brukhim et al.'s.
"""

import math
import operator
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.implicit import ImplicitClass, Scenario
from argbest.core.problem import Problem
from argbest.core.table import Table, check_size
from argbest.errors import InputError
from argbest.exact import LARGEST, Number, to_count, to_fraction

_LARGEST_EXACT_DIMENSION = 41
_PEAKS = 3
_TOO_SMALL = (
    f"This class is learnable, but its gamma is below {1 / LARGEST:g}. "
    "Use fewer dimensions or a larger eps."
)


class AllFunctions(ImplicitClass):
    """Simulated means are independent and uniform."""

    coverage_is_gamma = True
    bounds = (0.0, 1.0)

    def __init__(self, arms: int) -> None:
        self.arms = arms
        self.name = f"all functions from {arms:,} arms to [0, 1]"

    def coverage(self, eps: Fraction) -> Fraction:
        return Fraction(1, 1 if eps >= 1 else self.arms)

    def draw_arm(self, rng: np.random.Generator, eps: Fraction) -> int:
        return int(rng.random() * self.arms)

    def draw_scenario(self, rng: np.random.Generator) -> Scenario:
        means = rng.random(self.arms)
        return Scenario(means.item, float(means.max()))

    def explain(self, eps: Fraction) -> str:
        if eps >= 1:
            return "eps spans the means' range, so every arm is good."
        return "Any one arm may be the only good one, so no draw beats a uniform one."


def all_functions(*, k: int = 10) -> ImplicitClass:
    """Return every function from the arms 0 to k - 1 into [0, 1]. Its gamma is 1/k.

    Args:
        k: The number of arms.

    Examples:
        >>> print(measures.maximin_volume(Problem(all_functions(k=4), eps=0.1, noise="none")).exact)
        1/4
    """
    return AllFunctions(to_count(k, "k", most=1_000_000))


def f1() -> ImplicitClass:
    """Return the learnable class of section 5.1: every function on two arms.

    Examples:
        >>> print(measures.maximin_volume(Problem(f1(), eps=0.1, noise="none")).exact)
        1/2
    """
    return AllFunctions(2)


class Sphere(ImplicitClass):
    """Arms are tuples of coordinates. The simulated w is uniform on the sphere."""

    coverage_is_gamma = True

    def __init__(self, dimension: int, low: Fraction) -> None:
        self.dimension, self.span = dimension, 1 - low
        self.name = f"linear functions on the unit sphere in {dimension} dimensions"
        self.bounds = (float(low), 1.0)

    def coverage(self, eps: Fraction) -> float | Fraction:
        """Return the cap's share of the sphere: (1 - w·x)/2 is Beta((d - 1)/2, (d - 1)/2)."""
        depth = eps / self.span
        if depth >= 1:
            return Fraction(1)
        if self.dimension == 1:
            return Fraction(1, 2)
        if depth == 0:
            return Fraction(0)
        share = _beta_share(self.dimension, depth)
        if share < 1 / LARGEST:
            raise InputError(_TOO_SMALL)
        return share

    def draw_arm(self, rng: np.random.Generator, eps: Fraction) -> tuple[float, ...]:
        point = rng.standard_normal(self.dimension).tolist()
        length = math.hypot(*point)
        return tuple(coordinate / length for coordinate in point)

    def draw_scenario(self, rng: np.random.Generator) -> Scenario:
        direction, span = self.draw_arm(rng, self.span), float(self.span)

        def mean(arm: tuple[float, ...]) -> float:
            cosine = min(1.0, max(-1.0, sum(map(operator.mul, direction, arm))))
            return 1 - span * (1 - cosine) / 2

        return Scenario(mean, 1.0)

    def explain(self, eps: Fraction) -> str:
        return (
            "The good arms form a cap around w, and gamma is the cap's share of the sphere. A "
            "uniform arm hits it that often, and against a uniform w no arm does better."
        )


def sphere(*, d: int = 3, low: Number = -1) -> ImplicitClass:
    """Return the means w·x, for unit vectors w and x in d dimensions.

    Args:
        d: The dimension.
        low: The means are stretched to run from here to 1, so 0 suits rewards in [0, 1].

    Examples:
        >>> measures.maximin_volume(Problem(sphere(d=3), eps=0.5, noise="none")).value
        0.25
    """
    least = to_fraction(low, "low")
    if least >= 1:
        raise InputError(f"The sphere's means run from low to 1, so low cannot be {low}.")
    return Sphere(to_count(d, "d", most=10_000), least)


def _beta_share(dimension: int, depth: Fraction) -> float | Fraction:
    if dimension % 2 and dimension <= _LARGEST_EXACT_DIMENSION:  # A binomial tail, so rational.
        tosses = dimension - 2
        return sum(
            math.comb(tosses, heads) * depth**heads * (1 - depth) ** (tosses - heads)
            for heads in range(dimension // 2, tosses + 1)
        )
    from scipy.special import betainc

    return float(betainc((dimension - 1) / 2, (dimension - 1) / 2, float(depth)))


class LipschitzCube(ImplicitClass):
    """Arms are tuples of coordinates. A simulated truth is the upper edge of a few cones."""

    coverage_is_gamma = True
    bounds = (0.0, 1.0)

    def __init__(self, dimension: int, slope: Fraction) -> None:
        self.dimension, self.slope = dimension, slope
        self.name = f"functions of slope at most {float(slope):g} on [0, 1]^{dimension}"

    def coverage(self, eps: Fraction) -> Fraction:
        if eps == 0:
            return Fraction(0)
        if self.dimension * math.log(self._cuts(eps)) > math.log(LARGEST):
            raise InputError(_TOO_SMALL)
        return Fraction(1, self._cuts(eps) ** self.dimension)

    def draw_arm(self, rng: np.random.Generator, eps: Fraction) -> tuple[float, ...]:
        cuts = self._cuts(eps)
        return tuple((int(u * cuts) + 0.5) / cuts for u in rng.random(self.dimension).tolist())

    def draw_scenario(self, rng: np.random.Generator) -> Scenario:
        heights, slope = rng.uniform(0.5, 1.0, _PEAKS).tolist(), float(self.slope)
        cones = list(zip(heights, rng.random((_PEAKS, self.dimension)).tolist(), strict=True))

        def mean(arm: tuple[float, ...]) -> float:
            return max(
                0.0, *(top - slope * max(map(abs, map(operator.sub, arm, at))) for top, at in cones)
            )

        return Scenario(mean, max(heights))

    def explain(self, eps: Fraction) -> str:
        if eps == 0:
            return "At eps = 0 only the peak is good, and it may be any of infinitely many points."
        if eps >= 1:
            return "eps spans the means' range, so every arm is good."
        return (
            f"Cut each side of the cube into {self._cuts(eps):,}: the centre of the cell that "
            "holds the peak is good. As many cones, each just over eps high, fit in the cube with "
            "no good arm in common, so no draw beats a uniform cell."
        )

    def _cuts(self, eps: Fraction) -> int:
        return 1 if eps >= 1 else math.ceil(self.slope / (2 * eps))


def lipschitz_cube(*, d: int = 1, slope: Number = 1) -> ImplicitClass:
    """Return the functions from [0, 1]^d to [0, 1] that change by at most `slope` per unit.

    Distance is the largest difference in any coordinate, and gamma is ceil(slope / (2 eps))^-d.

    Args:
        d: The cube's dimension.
        slope: The steepest change, above 0.

    Examples:
        >>> problem = Problem(lipschitz_cube(d=2), eps="1/10", noise="none")
        >>> print(measures.maximin_volume(problem).exact)
        1/25
    """
    steepest = to_fraction(slope, "slope")
    if steepest <= 0:
        raise InputError(f"The slope must be above 0, not {slope}.")
    return LipschitzCube(to_count(d, "d", most=10_000), steepest)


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


class Harmonic(Singletons):
    """Member i = 1, 2, ... pays 1/(2i) on arm 0, 1 on arm i, and 0 elsewhere."""

    learner = "one-query"
    hopeless_without_noise = False

    def __init__(self) -> None:
        super().__init__("the harmonic class", Fraction(1), whole=True)

    def draw_scenario(self, rng: np.random.Generator) -> Scenario:
        best = int(self.draw_arm(rng, self.height))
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
