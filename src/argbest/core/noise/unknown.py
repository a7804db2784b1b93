"""Independent trials, and nothing more. A median can be bounded so, and a mean approximately."""

import math
from dataclasses import dataclass

from argbest.core.arms import Floats
from argbest.core.noise.base import Noise
from argbest.core.noise.gaussian import Gaussian
from argbest.core.sample import Sample

_ANY_SHAPE = "each option's trials are independent draws from one distribution, of any shape"


@dataclass(frozen=True)
class AnyNoise(Noise):
    """The noise of a question about medians, unless another is stated. It has no spelling."""

    family = "any"
    spread = None
    law = "gaussian"

    def describe(self) -> str:
        return _ANY_SHAPE

    def interval(self, rewards: Floats, chance: float) -> tuple[float, float]:
        return -math.inf, math.inf

    def contradiction(self, sample: Sample) -> None:
        return None

    def __str__(self) -> str:
        return "any"


@dataclass(frozen=True)
class UnknownNoise(Noise):
    """Errors of unknown shape and size. Their averages are normal only in large samples."""

    form = "unknown"
    family = "gaussian-unknown"
    spread = None
    law = "gaussian"
    basis = "large samples"

    def describe(self) -> str:
        return f"{_ANY_SHAPE}, with no extreme results too rare to have shown"

    def interval(self, rewards: Floats, chance: float) -> tuple[float, float]:
        return Gaussian().interval(rewards, chance)

    def contradiction(self, sample: Sample) -> None:
        return None

    def __str__(self) -> str:
        return self.form
