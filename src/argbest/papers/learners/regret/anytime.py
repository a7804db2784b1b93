"""Theorem 5 with no horizon: learn afresh and commit in epochs that double."""

from typing import Any

import numpy as np

from argbest.core.problem import Problem
from argbest.learners.base import BaseLearner
from argbest.learners.custom import Factory
from argbest.learners.fixed.shortlist import ANY_CLASS
from argbest.learners.protocol import ANY_NOISE, NO_ARM, RUNNING, Learner, Prepared, Recipe
from argbest.papers.learners.regret.tuning import Tuner

FIRST_EPOCH = 64


class Anytime(BaseLearner):
    """An epoch ends once all its results are in. Its learner is tuned to its length."""

    def __init__(self, tuner: Tuner, *, implicit: bool) -> None:
        self._tuner, self._implicit = tuner, implicit
        self._learners: dict[int, Learner] = {}

    @property
    def arms(self) -> list[Any]:
        """An implicit class's arms: those of past epochs, then this one's."""
        self._arms += self._inner.arms[len(self._arms) - self._offset :]  # type: ignore[attr-defined]
        return self._arms

    def begin(self, rng: np.random.Generator) -> None:
        self._rng = np.random.default_rng(rng.integers(2**63))
        self._arms: list[Any] = []
        self._offset, self._earlier = 0, NO_ARM
        self._begin_epoch(FIRST_EPOCH)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        room = max(0, self._length - self._asked)
        if room and self._inner.verdict() == RUNNING:
            arm, count = self._inner.select(rng)
            if count or self._told < self._asked:
                return arm + self._offset, min(count, room)
        return max(self.leader(), 0), room

    def reserve(self, arm: int, count: int) -> None:
        self._asked += count
        if self._listens(arm):
            self._inner.reserve(arm - self._offset, count)

    def observe(self, arm: int, total: float, count: int) -> None:
        self._told += count
        if self._listens(arm):
            self._inner.observe(arm - self._offset, total, count)
        if self._told == self._asked >= self._length:
            self._earlier = self.leader()
            self._offset = len(self.arms) if self._implicit else 0
            self._begin_epoch(2 * self._length)

    def leader(self) -> int:
        """Return the latest answer, or the current learner's guess if it can give no answer."""
        answer = self._inner.verdict()
        if answer < 0 and (answer != RUNNING or self._earlier == NO_ARM):
            answer = self._inner.leader()
        return answer + self._offset if answer >= 0 else self._earlier

    def _listens(self, arm: int) -> bool:
        return arm >= self._offset and self._inner.verdict() == RUNNING

    def _begin_epoch(self, length: int) -> None:
        if length not in self._learners:
            self._learners[length] = self._tuner.tune(length).prepared.learner
        self._inner, self._length = self._learners[length], length
        self._asked = self._told = 0
        self._inner.begin(self._rng)


def prepare(problem: Problem, *, learner: str | Factory | None = None) -> Prepared:
    """Make a learner no-regret at every horizon at once."""
    tuner = Tuner(problem, learner)
    anytime = Anytime(tuner, implicit=not problem.is_listed)
    return Prepared(anytime, "none", settings={"learner": learner}, scale=tuner.first.scale)


RECIPE = Recipe("learns and commits in doubling epochs", prepare, ANY_CLASS, ANY_NOISE, stops=False)
