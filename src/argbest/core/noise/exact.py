"""Trials with no noise."""

from dataclasses import dataclass

import numpy as np

from argbest.core.arms import Floats
from argbest.core.noise.base import Noise
from argbest.core.sample import FIX_TYPO, Sample

_ROUNDING = 1e-9


@dataclass(frozen=True)
class NoNoise(Noise):
    """Every pull returns its arm's mean exactly.

    Examples:
        >>> print(NoNoise())
        none
    """

    form = "none"
    family = "none"
    spread = 0.0
    law = "gaussian"

    def describe(self) -> str:
        return "every trial is exact"

    def interval(self, rewards: Floats, chance: float) -> tuple[float, float]:
        return float(rewards.mean()), float(rewards.mean())

    def contradiction(self, sample: Sample) -> str | None:
        errors = np.abs(sample.by_arm().residuals())
        if errors.max() <= _ROUNDING / 2 * np.abs(sample.rewards).max():
            return None
        arm = sample.arms[errors.argmax()]
        own, ids = sample.rewards[sample.arms == arm], sample.ids[sample.arms == arm]
        return (
            f"Trials were stated to be exact, but {sample.names[arm]} gave both {own.min():.12g} "
            f"and {own.max():.12g}, in trials {ids[own.argmin()]} and {ids[own.argmax()]}. "
            f"{FIX_TYPO} Otherwise state a noise, such as gaussian."
        )

    def __str__(self) -> str:
        return self.form
