"""What every assumption answers, and how one is spelled. The built-in ones are in assumptions/."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from fractions import Fraction
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, TypeVar

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.sample import Estimates
from argbest.options import from_spelling

_HOME = "assumptions"
_KINDS: dict[str, type["Assumption[Any]"]] = {}
_Problem = TypeVar("_Problem")  # A problem holds its assumption, so it is not imported here.


class Assumption(ABC, Generic[_Problem]):
    """What is known of the means. `str(assumption)` is its spelling.

    A subclass that sets `form`, such as "lipschitz:L", can be spelled so: the numbers go to its
    constructor as text.
    """

    form: ClassVar[str]
    implies: ClassVar[tuple[str, ...]] = ("nothing",)
    """The weaker assumptions that follow from it, whose learners serve it too."""
    basis: ClassVar[Literal["premise", "rows", "past", "model"]] = "premise"
    """What it knows the means by: its premise alone; a table's rows, of which one is the truth;
    rows that are past draws from the truth's population; or a model, which rules out no means."""
    is_shape: ClassVar[bool] = False
    """Whether it ties the means to the arms' features."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "form" in vars(cls):
            _KINDS[cls.form.partition(":")[0]] = cls

    @abstractmethod
    def premise(self, problem: _Problem) -> str:
        """Say it in plain words, to follow "provided that". It is empty if nothing is assumed."""

    @abstractmethod
    def learner(self, problem: _Problem) -> str:
        """Name the recommended learner.

        Args:
            problem: The problem that assumes this.
        """

    @abstractmethod
    def floor(self, problem: _Problem, rows: Ints) -> float | None:
        """Return the mean over these rows of a floor on expected pulls, if one is known.

        Args:
            problem: The problem that assumes this.
            rows: The positions of the table's rows that serve as truths.
        """

    @abstractmethod
    def distances(self, problem: _Problem, means: Floats, enough: Floats) -> Floats:
        """Return the least tolerance under which each row of `means` is allowed.

        It may be overstated, but never across that row's entry in `enough`.
        """

    @abstractmethod
    def plausible_means(
        self, problem: _Problem, found: Estimates, errors: Floats, rng: np.random.Generator
    ) -> Floats | None:
        """Draw means that suit the results, whose averages have these standard errors.

        Return None if there is nothing to go on yet.
        """

    @abstractmethod
    def contradiction(self, problem: _Problem, found: Estimates) -> str | None:
        """Say why no allowed means lie within the intervals, or return None.

        Args:
            problem: The problem that assumes this.
            found: Each arm's `trials`, average `mean`, and the `low` and `high` ends of its
                interval.
        """

    @property
    def kind(self) -> str:
        """The name in its spelling."""
        return self.form.partition(":")[0]

    def gamma_upper_bound(self, problem: _Problem, uniform: Fraction) -> Fraction:
        """Bound gamma by that of a uniform draw if any one arm may be the only good one."""
        return Fraction(1) if self.premise(problem) else uniform

    def tied_means(self, problem: _Problem, tie: Floats) -> Floats:
        """Return the allowed means nearest to these equal ones, which are the hardest case."""
        return tie

    def __str__(self) -> str:
        return self.form


class Untestable(Assumption[_Problem]):
    """One that rules out no list of means. By default it knows no floor, and draws no means."""

    def floor(self, problem: _Problem, rows: Ints) -> float | None:
        return None

    def distances(self, problem: _Problem, means: Floats, enough: Floats) -> Floats:
        return np.zeros(len(means))

    def plausible_means(
        self, problem: _Problem, found: Estimates, errors: Floats, rng: np.random.Generator
    ) -> Floats | None:
        return None

    def contradiction(self, problem: _Problem, found: Estimates) -> str | None:
        return None


def to_assumption(assume: Assumption[Any] | str) -> Assumption[Any]:
    """Accept an assumption, or its spelling such as "lipschitz:2"."""
    if isinstance(assume, Assumption):
        return assume
    name = assume.partition(":")[0]
    built_in = [m.name for m in pkgutil.iter_modules([str(Path(__file__).parents[1] / _HOME)])]
    for module in [name] if name in built_in else [] if name in _KINDS else built_in:
        importlib.import_module(f"argbest.{_HOME}.{module}")
    return from_spelling("assumption", assume, _KINDS)
