"""What built-in learners inherit: a verdict and a leader of their own, or another learner's."""

from typing import Any

import numpy as np

from argbest.jit import Jitable, clear
from argbest.learners.protocol import NO_ARM, RUNNING


class BaseLearner(Jitable):
    """Keeps its verdict in `ending`, and its leader in `best`."""

    ending = RUNNING
    best = NO_ARM

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)

    def verdict(self) -> int:
        return self.ending

    def leader(self) -> int:
        return self.best


class Wrapper(Jitable):
    """Passes on to another learner each call that it does not override."""

    inner: Any

    def begin(self, rng: np.random.Generator) -> None:
        self.inner.begin(rng)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.inner.select(rng)

    def reserve(self, arm: int, count: int) -> None:
        self.inner.reserve(arm, count)

    def observe(self, arm: int, total: float, count: int) -> None:
        self.inner.observe(arm, total, count)

    def verdict(self) -> int:
        return self.inner.verdict()

    def leader(self) -> int:
        return self.inner.leader()
