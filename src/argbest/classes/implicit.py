"""Classes too large to tabulate, whose arms are any Python objects."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from argbest.errors import InputError


class Scenario(NamedTuple):
    """One member of an implicit class: its mean reward function and that function's supremum."""

    mean: Callable[[Any], float | Fraction]
    best: float | Fraction


class ImplicitClass(ABC):
    """A class known through a sampler of arms, and how often that sampler hits a good arm."""

    name: str = "an implicit class"
    coverage_is_gamma: bool = False
    """True if no sampler covers better, so that `coverage` is gamma and not just below it."""
    learner: str | None = None
    """The name of the learner made for this class, if it has one."""

    @abstractmethod
    def coverage(self, eps: Fraction) -> float | Fraction:
        """Return a chance with which `draw_arm` is within eps of the best, whatever the truth."""

    @abstractmethod
    def draw_arm(self, rng: np.random.Generator, eps: Fraction) -> Any:
        """Draw one arm from the distribution that `coverage(eps)` speaks of."""

    def draw_scenario(self, rng: np.random.Generator) -> Scenario:
        """Draw a truth to simulate."""
        raise InputError(f"To simulate {self.name}, give it a way to draw scenarios.")

    def explain(self, eps: Fraction) -> str:
        """Say why the coverage is what it is."""
        return ""
