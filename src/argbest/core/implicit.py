"""Classes too large to tabulate, whose arms are any Python objects."""

import inspect
import math
from abc import abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from argbest.core.space import Space
from argbest.errors import InputError
from argbest.exact import Number, to_float, to_fraction


class Scenario(NamedTuple):
    """One member of an implicit class: its mean reward function and that function's supremum."""

    mean: Callable[[Any], float | Fraction]
    best: float | Fraction


class ImplicitClass(Space):
    """A class known through a sampler of arms, and how often that sampler hits a good arm."""

    is_listed = False
    name: str = "an implicit class"
    coverage_is_gamma: bool = False
    """True if no sampler covers better, so that `coverage` is gamma and not just below it."""
    learner: str | None = None
    """The name of the learner made for this class, if it has one."""
    bounds: tuple[float, float] | None = None
    """The least and largest mean in the class, if they are known."""
    hopeless_without_noise: bool = False
    """True if, where gamma is 0, exact rewards do not help. Theorem 1 leaves that open."""

    @abstractmethod
    def coverage(self, eps: Fraction) -> float | Fraction:
        """Return a chance with which `draw_arm` is within eps of the best, whatever the truth.

        Args:
            eps: How far from the best a good arm may be.
        """

    @abstractmethod
    def draw_arm(self, rng: np.random.Generator, eps: Fraction) -> Any:
        """Draw one arm from the distribution that `coverage(eps)` speaks of.

        Args:
            rng: The source of randomness.
            eps: As in `coverage`.
        """

    def draw_scenario(self, rng: np.random.Generator) -> Scenario:
        """Draw a truth to simulate.

        Args:
            rng: The source of randomness.
        """
        raise InputError(f"To simulate {self.name}, give it a way to draw scenarios.")

    def explain(self, eps: Fraction) -> str:
        """Say why the coverage is what it is."""
        return ""

    def names(self) -> tuple[Any, ...]:
        raise InputError(f"This needs a list of arms, and {self.name} has none.")

    def mean_range(self) -> tuple[float, float] | None:
        return self.bounds

    def __repr__(self) -> str:
        return f"<{self.name}>"


class SampledClass(ImplicitClass):
    """A class of your own, given by a sampler of arms and the sampler's coverage.

    Its coverage bounds gamma only from below. If your sampler is the best possible, subclass
    `ImplicitClass` and set `coverage_is_gamma`. Rewards are always maximised, and a run draws at
    most a million arms.

    Args:
        draw_arm: `draw_arm(rng)` returns an arm, which may be any object. A sampler that depends on
            eps, as a grid does, is written `draw_arm(rng, eps)`.
        coverage: `coverage(eps)` is a chance with which that arm is within eps of the best,
            whatever the truth. A guarantee is only as sound as this figure. Learners ask for it at
            values below the problem's eps.
        draw_scenario: To simulate, `draw_scenario(rng)` returns a mean function and its largest
            value.
        bounds: The least and largest mean in the class, which regret learners need.
        name: What results call it.

    Examples:
        >>> dial = SampledClass(draw_arm=lambda rng: rng.random(), coverage=lambda eps: eps)
        >>> find(Problem(dial, eps=0.1, noise="none"), lambda x: x, seed=0).arm > 0.9
        True
    """

    def __init__(
        self,
        *,
        draw_arm: Callable[..., Any],
        coverage: Callable[[float], Number],
        draw_scenario: Callable[[np.random.Generator], tuple[Any, Any]] | None = None,
        bounds: tuple[Number, Number] | None = None,
        name: str = "your own class",
    ) -> None:
        if not callable(coverage):
            raise InputError(
                "coverage must be a function of eps, since learners need it below the problem's "
                "eps. If one figure holds for every eps, write: lambda eps: figure."
            )
        if not callable(draw_arm) or not (draw_scenario is None or callable(draw_scenario)):
            raise InputError("draw_arm and draw_scenario must be functions of a NumPy generator.")
        self._draw_arm, self._coverage, self._draw_scenario = draw_arm, coverage, draw_scenario
        self._takes_eps = _takes_eps(draw_arm)
        self.name = str(name)
        self.bounds = None if bounds is None else _read_bounds(bounds)

    def coverage(self, eps: Fraction) -> float | Fraction:
        given = self._coverage(float(eps))
        chance = to_fraction(given, f"The coverage at eps = {float(eps):g}")
        if not 0 <= chance <= 1:
            raise InputError(
                f"The coverage at eps = {float(eps):g} is {given}, but a chance lies in [0, 1]."
            )
        return float(chance) if isinstance(given, float) else chance

    def draw_arm(self, rng: np.random.Generator, eps: Fraction) -> Any:
        return self._draw_arm(rng, eps=float(eps)) if self._takes_eps else self._draw_arm(rng)

    def draw_scenario(self, rng: np.random.Generator) -> Scenario:
        if self._draw_scenario is None:
            raise InputError(f"To simulate {self.name}, give it a draw_scenario function.")
        drawn: Any = self._draw_scenario(rng)
        if not (isinstance(drawn, tuple | list) and len(drawn) == 2 and callable(drawn[0])):
            raise InputError("draw_scenario must return a pair: a mean function, and its best.")
        return Scenario(_finite(drawn[0]), to_float(drawn[1], "A scenario's best mean"))


def _takes_eps(draw_arm: Callable[..., Any]) -> bool:
    try:
        signature = inspect.signature(draw_arm)
    except ValueError:  # Some built-in functions have none.
        return False
    takes = "eps" in signature.parameters
    try:
        signature.bind(None, **({"eps": None} if takes else {}))
    except TypeError:
        raise InputError("Write the sampler as draw_arm(rng) or draw_arm(rng, eps).") from None
    return takes


def _read_bounds(bounds: Any) -> tuple[float, float]:
    if isinstance(bounds, tuple | list) and len(bounds) == 2:
        low, high = (to_float(bound, "A bound on the means") for bound in bounds)
        if low < high:
            return low, high
    raise InputError(f"bounds must be a pair (low, high) with low below high, not {bounds!r}.")


def _finite(mean: Callable[[Any], Any]) -> Callable[[Any], float]:
    def checked(arm: Any) -> float:
        value = mean(arm)
        quick = isinstance(value, float) and math.isfinite(value)
        return float(value) if quick else to_float(value, "A scenario's mean")

    return checked
