"""One stage of a fixed design: so many pulls of each arm in a range, and how many it takes."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.noise import Noise
from argbest.jit import Record, jitable, record

_STATE = record(int, "first stop each next open")
_NORMAL = NormalDist()


def repeats_for(noise: Noise, margin: float, chance: float) -> int:
    """Return the pulls whose average is `margin` too high with at most this chance."""
    if not noise.spread:
        return 1
    if noise.is_heavy:
        squared = 1 / chance - 1  # Cantelli.
    elif noise.bounds is not None:
        squared = -2 * math.log(chance)  # Hoeffding.
    else:
        squared = _NORMAL.inv_cdf(min(chance, 0.5)) ** 2
    return max(1, math.ceil(min(squared * min(noise.spread / margin, 1e50) ** 2, 1e100)))


@jitable
class Stage(NamedTuple):
    """Pulls of other arms, or past an arm's quota, are ignored."""

    asked: Ints
    told: Ints
    sums: Floats
    state: Record

    @classmethod
    def start(cls, arms: int) -> "Stage":
        """Make room for this many arms."""
        asked, told = np.zeros((2, arms), dtype=np.int64)
        return cls(asked, told, np.zeros(arms), np.zeros(1, _STATE))

    def open(self, first: int, stop: int, each: int) -> None:
        state = self.state[0]
        for arm in range(first, stop):
            self.asked[arm], self.told[arm], self.sums[arm] = 0, 0, 0.0
        state["first"], state["stop"], state["each"] = first, stop, each
        state["next"], state["open"] = first, stop - first

    def first(self) -> int:
        return self.state[0]["first"]

    def done(self) -> bool:
        return self.state[0]["open"] == 0

    def average(self, arm: int) -> float:
        return self.sums[arm] / self.told[arm]

    def wanted(self) -> tuple[int, int]:
        state = self.state[0]
        arm = min(state["next"], state["stop"] - 1)
        return arm, max(0, state["each"] - self.asked[arm])

    def reserve(self, arm: int, count: int) -> None:
        state = self.state[0]
        self.asked[arm] += count
        while state["next"] < state["stop"]:
            if self.asked[state["next"]] < state["each"]:
                break
            state["next"] += 1

    def observe(self, arm: int, total: float, count: int) -> None:
        state = self.state[0]
        if state["first"] <= arm < state["stop"] and self.told[arm] < state["each"]:
            self.told[arm] += count
            self.sums[arm] += total
            if self.told[arm] >= state["each"]:
                state["open"] -= 1
