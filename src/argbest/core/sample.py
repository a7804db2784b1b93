"""Results so far, in the shape that checks and intervals need."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints

FIX_TYPO = "If it is a typo, correct it: a study takes the right value with `correct=True`."


class Repeats(NamedTuple):
    """Values in series, each series being independent draws from one distribution."""

    ids: Ints  # Of the trial behind each value.
    series: Ints  # The arm whose series it is in.
    values: Floats

    def counts(self) -> Ints:
        """Return the length of each value's series."""
        return np.bincount(self.series)[self.series]

    def total(self, values: Floats) -> Floats:
        """Sum these numbers by series, and return the sum that goes with each."""
        return np.asarray(np.bincount(self.series, values), dtype=np.float64)[self.series]

    def residuals(self) -> Floats:
        """Return each value less the average of its series."""
        return self.values - self.total(self.values) / self.counts()

    def freedom(self) -> int:
        """Count the values beyond the first of each series."""
        return len(self.values) - len(np.unique(self.series))


class Sample(NamedTuple):
    """One entry per result, in the order asked, and in the user's units."""

    names: Sequence[Any]  # Of the arms, by index.
    ids: Ints
    arms: Ints
    rewards: Floats
    blocks: Ints | None = None
    timed: bool = False  # Whether the rewards are wall-clock times.
    outcomes: Sequence[tuple[str, Floats]] = ()  # Those that limits are on. NaN if a trial failed.
    periods: Ints | None = None  # Within which arms are compared, so each may have its own level.

    def of_outcome(self, values: Floats) -> "Sample":
        """Return the sample with another outcome in place of the rewards."""
        return self._replace(rewards=values, timed=False, outcomes=()).take(~np.isnan(values))

    def take(self, places: Any) -> "Sample":
        """Return some of the results."""
        blocks = None if self.blocks is None else self.blocks[places]
        outcomes = [(name, values[places]) for name, values in self.outcomes]
        own = self.ids[places], self.arms[places], self.rewards[places]
        periods = None if self.periods is None else self.periods[places]
        return Sample(self.names, *own, blocks, self.timed, outcomes, periods)

    def levelled(self) -> "Sample":
        """Return the errors about a level for each arm and period, made as large as the noise."""
        if self.periods is None or len(np.unique(self.rewards)) <= 2:
            return self
        cells = np.unique(self.periods * len(self.names) + self.arms, return_inverse=True)[1]
        repeats = Repeats(self.ids, cells, self.rewards)
        counts = repeats.counts()
        if 2 * repeats.freedom() < len(self.ids):  # Too little would be left to check.
            return self
        errors = repeats.residuals() * np.sqrt(counts / np.maximum(counts - 1, 1))
        return self._replace(rewards=errors).take(counts > 1)

    def joined(self, later: "Sample") -> "Sample":
        """Return these unpaired results and then others, numbered afresh."""
        arms, pairs = (
            np.append(self.arms, later.arms),
            zip(self.outcomes, later.outcomes, strict=True),
        )
        return self._replace(
            ids=np.arange(1, len(arms) + 1),
            arms=arms,
            rewards=np.append(self.rewards, later.rewards),
            outcomes=[(name, np.append(old, new)) for (name, old), (_, new) in pairs],
        )

    def by_arm(self) -> Repeats:
        """Return each arm's rewards as a series."""
        return Repeats(self.ids, self.arms, self.rewards)

    def repeats(self) -> Repeats:
        """Return series of pure noise: the rewards, or if paired their leads on a common rival."""
        if self.blocks is None or not len(self.arms):
            return self.by_arm()
        own = self.arms == np.bincount(self.arms).argmax()
        rival = np.full(self.blocks.max() + 1, np.nan)
        rival[self.blocks[own]] = self.rewards[own]
        leads = self.rewards - rival[self.blocks]
        kept = ~own & ~np.isnan(leads)
        return Repeats(self.ids[kept], self.arms[kept], leads[kept])

    def trial(self, trial: int) -> str:
        """Name a trial with its arm and reward."""
        at = int(np.argmax(self.ids == trial))
        return f"Trial {trial} ({self.names[self.arms[at]]}: {self.rewards[at]:g})"


class Estimates(NamedTuple):
    """One entry per arm, in the user's units. An arm with no trial has the mean NaN."""

    trials: Ints
    mean: Floats
    sd: Floats
    low: Floats
    high: Floats

    def upward(self, minimize: bool) -> tuple[Floats, Floats]:
        """Return the intervals' lower and upper ends, turned so that larger is better."""
        return (-self.high, -self.low) if minimize else (self.low, self.high)
