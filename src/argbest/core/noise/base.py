"""What every noise answers, and how one is spelled."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal

import numpy as np

from argbest.core.arms import Floats
from argbest.core.sample import Sample
from argbest.errors import InputError
from argbest.exact import LARGEST, Number, to_float
from argbest.options import from_spelling

Family = Literal["none", "bounded", "gaussian", "gaussian-unknown", "variance", "any"]
"""The premises that the learners' proofs use. Every noise is a case of one of them."""

Shape = Literal["exact", "binary", "bounded", "normal", "heavy", "any"]
_SHAPES: dict[Family, Shape] = {
    "none": "exact",
    "bounded": "bounded",
    "gaussian": "normal",
    "gaussian-unknown": "normal",
    "variance": "heavy",
    "any": "any",
}

FALSE_ALARM = 0.002
"""About how often one check may contradict a noise that was stated rightly."""

_MODELS: dict[str, type["Noise"]] = {}


class Noise(ABC):
    """What a trial may return. `str(noise)` is its spelling.

    A subclass that sets `form`, such as "laplace:SCALE", can be spelled so: the numbers go to its
    constructor as text.
    """

    form: ClassVar[str]
    basis: ClassVar[Literal["stated", "replicates", "large samples"]] = "stated"
    """What its family rests on: the user's word, an estimate from a table's replicates, or the
    central limit theorem. Only the first supports a proof."""

    def __init_subclass__(cls) -> None:
        if "form" in vars(cls):
            _MODELS[cls.form.partition(":")[0]] = cls

    @property
    @abstractmethod
    def family(self) -> Family:
        """The assumption that this noise implies, which decides the learners that serve it.

        It is "none", "bounded", "gaussian", "gaussian-unknown" or "variance".
        """

    @property
    @abstractmethod
    def spread(self) -> float | None:
        """The largest standard deviation that a reward can have, or None if unknown."""

    @property
    @abstractmethod
    def law(self) -> Any:
        """What to simulate: a law's spelling, or a law with `total(rng, arm, mean, count)`."""

    @abstractmethod
    def describe(self) -> str:
        """Say the premise in plain words."""

    @abstractmethod
    def interval(self, rewards: Floats, chance: float) -> tuple[float, float]:
        """Bound one arm's mean, so that no look ever misses it but for this chance.

        Args:
            rewards: That arm's rewards, in order.
            chance: The chance of a miss that is allowed.
        """

    @abstractmethod
    def contradiction(self, sample: Sample) -> str | None:
        """Say how the results contradict the premise, and the fix, or return None.

        Args:
            sample: The arms and rewards so far.
        """

    @abstractmethod
    def __str__(self) -> str: ...

    @property
    def kind(self) -> str:
        """The name in its spelling."""
        return str(self).partition(":")[0]

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The least and largest possible reward, if there are any."""
        return None

    @property
    def is_exact(self) -> bool:
        """Whether every pull returns its arm's mean."""
        return self.family == "none"

    @property
    def shape(self) -> Shape:
        """What the errors are like, whatever their size. Heavy ones may have outliers."""
        return _SHAPES[self.family]

    @property
    def size_is_learned(self) -> bool:
        """Whether the rewards' own spread says more than the premise does."""
        return self.spread is None or (self.bounds is not None and self.shape != "binary")

    def across_blocks(self) -> "Noise":
        """Return what still holds of one arm's rewards when each block adds an effect."""
        return self

    def check(self, reward: object) -> float:
        """Return the reward as a float, or refuse one that this noise rules out.

        Args:
            reward: What a trial returned.
        """
        if reward is np.ma.masked:
            raise InputError("A result must be a number, and this one is masked as missing.")
        quick = isinstance(reward, float) and abs(reward) <= LARGEST
        value = float(reward) if quick else to_float(reward, "A result")  # type: ignore[arg-type]
        if self.bounds is not None and not self.bounds[0] <= value <= self.bounds[1]:
            raise InputError(
                f"The result {value!r} is outside the bounds {self.bounds[0]:g} to "
                f"{self.bounds[1]:g} of the stated noise, {self}."
            )
        return value


def to_noise(noise: Noise | str) -> Noise:
    """Accept a noise model, or its spelling such as "gaussian:0.5"."""
    if isinstance(noise, Noise):
        return noise
    text = str(noise).strip().lower()
    if (law := text.partition(":")[0]) in {"poisson", "geometric", "student", "pareto"} - {
        *_MODELS
    }:
        raise InputError(
            f"{law} is a law to simulate. State `noise='variance:V'` and `law={law!r}`."
        )
    return from_spelling("noise", text, _MODELS)


def positive(value: Number, what: str) -> float:
    """Read the size of a noise."""
    number = to_float(value, what)
    if number < 1 / LARGEST:
        least = f"at least {1 / LARGEST:g}" if number > 0 else "above 0"
        raise InputError(f"{what} must be {least}, not {value}. Exact trials have noise 'none'.")
    return number


def spelled(number: float) -> str:
    """Write a number so that it reads back the same."""
    return repr(number).removesuffix(".0")
