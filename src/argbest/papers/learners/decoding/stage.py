"""One stage of a fixed design: so many pulls of each arm in a range, and how many it takes."""

import math
from statistics import NormalDist

import numpy as np

from argbest.core.noise import Noise
from argbest.learners.elimination import Scheduled

_NORMAL = NormalDist()


def repeats_for(noise: Noise, margin: float, chance: float) -> int:
    """Return the pulls whose average is `margin` too high with at most this chance."""
    if not noise.spread:
        return 1
    if noise.shape == "heavy":
        squared = 1 / chance - 1  # Cantelli.
    elif noise.bounds is not None:
        squared = -2 * math.log(chance)  # Hoeffding.
    else:
        squared = _NORMAL.inv_cdf(min(chance, 0.5)) ** 2
    return max(1, math.ceil(min(squared * min(noise.spread / margin, 1e50) ** 2, 1e100)))


class Staged(Scheduled):
    """A learner in stages, each of which pulls the arms of a range equally often."""

    def __init__(self, arms: int) -> None:
        super().__init__(arms)
        self.sums = np.zeros(arms)  # By place in the range.

    def stage(self, first: int, size: int, each: int) -> None:
        for place in range(size):
            self.active.members[place], self.sums[place] = first + place, 0.0
        self.open(size, each)

    def completes(self, arm: int, total: float, count: int) -> bool:
        """Take in rewards, and tell whether they end the stage."""
        place = self.take(arm, count)
        if place >= 0:
            self.sums[place] += total
        return place >= 0 and self.is_done()
