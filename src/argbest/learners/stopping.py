"""A stopping rule for any sampler that says how confident it is of its leader."""

import copy
from collections.abc import Callable
from typing import Protocol

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.learners.base import Wrapper
from argbest.learners.protocol import NO_ARM, RUNNING, Learner


class Sampler(Learner, Protocol):
    """A learner that reports a confidence. It is never asked for a verdict."""

    def confidence(self) -> float:
        """Return how sure it is of its leader, on a scale like -log(chance of an error).

        It need not be right: calibration finds what each value is worth. Infinity ends the run.
        """


class ThresholdStop(Wrapper):
    """Answers the sampler's leader once its confidence passes the last rung of `ladder`.

    A live learner has one rung, its threshold. For calibration there are many, and `answers` keeps
    what each run would have answered at each of them. The sampler never sees the ladder.
    """

    run = rung = 0  # The run being recorded, and the next rung to pass.

    def __init__(
        self, sampler: Sampler, threshold: float, work: float, *, baseline: bool = False
    ) -> None:
        self.inner, self.ladder = sampler, frozen(np.array([threshold]))
        self.answers = np.full((1, 1), NO_ARM)  # Runs by rungs.
        self.work = float(
            work
        )  # Of a pull, in steps of compiled arithmetic, to size a calibration.
        self.baseline = baseline  # Only for comparison, so worth fewer replays.

    def recording(self, ladder: Floats, runs: int) -> "ThresholdStop":
        """Return a learner that keeps its next `runs` runs' answers at each of these thresholds."""
        twin = copy.copy(self)
        twin.ladder, twin.answers = frozen(ladder), np.full((runs, len(ladder)), NO_ARM)
        twin.run = -1
        return twin

    def begin(self, rng: np.random.Generator) -> None:
        self.run = (self.run + 1) % len(self.answers)
        self.rung = 0
        self.inner.begin(rng)
        self.climb()

    def observe(self, arm: int, total: float, count: int) -> None:
        self.inner.observe(arm, total, count)
        self.climb()

    def climb(self) -> None:
        """Note the leader at each rung that the confidence has now passed."""
        confidence = self.inner.confidence()
        while self.rung < len(self.ladder) and confidence > self.ladder[self.rung]:
            self.answers[self.run, self.rung] = self.inner.leader()
            self.rung += 1

    def verdict(self) -> int:
        if self.rung < len(self.ladder):
            return RUNNING
        return self.answers[self.run, len(self.ladder) - 1]

    @property
    def estimates(self) -> Callable[[], tuple[Floats, Floats]]:
        """The sampler's method that returns each arm's mean and sd. Missing if it has none."""
        return self.inner.estimates
