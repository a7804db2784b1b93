"""A learner for an implicit class, written as a generator."""

from collections.abc import Callable, Generator, Sequence
from typing import Any

import numpy as np

from argbest.jit import clear
from argbest.learners.base import BaseLearner
from argbest.learners.protocol import MISFIT, NO_ARM

Script = Generator[Sequence[Any], list[Any], Any]
"""Yields arms and is sent their average rewards. Returns the best arm, or None for a misfit."""


class Scripted(BaseLearner):
    """Pulls each arm that the script yields `repeats` times. Other pulls are ignored.

    `draws` is about how many arms a run lists, by which `plan` judges what it can simulate.
    """

    def __init__(self, script: Callable[[], Script], repeats: int = 1, draws: int = 200) -> None:
        self._script, self._repeats, self.draws = script, repeats, draws
        self.arms: list[Any] = []

    def begin(self, rng: np.random.Generator) -> None:
        self.arms, self._run = [], self._script()
        clear(self)
        self._advance(None)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return next(iter(self._unasked.items()), (0, 0))

    def reserve(self, arm: int, count: int) -> None:
        if arm in self._unasked:
            self._unasked[arm] -= count
            if self._unasked[arm] <= 0:
                del self._unasked[arm]

    def observe(self, arm: int, total: Any, count: int) -> None:
        if arm not in self._open:
            return
        told, earlier = self._readings[arm]
        self._readings[arm] = (told + int(count), earlier + total)
        if told + count >= self._repeats:
            self._open.remove(arm)
            if not self._open:
                self._advance([total / told for told, total in self._readings.values()])

    def _advance(self, averages: Any) -> None:
        first = len(self.arms)
        try:
            self.arms += self._run.send(averages)
        except StopIteration as end:
            self.ending = MISFIT if end.value is None else first
            self.best = max(self.ending, NO_ARM)
            self.arms += [] if end.value is None else [end.value]
            first = len(self.arms)
        self._unasked = dict.fromkeys(range(first, len(self.arms)), self._repeats)
        self._readings: dict[int, tuple[int, Any]] = dict.fromkeys(self._unasked, (0, 0))
        self._open = set(self._unasked)
