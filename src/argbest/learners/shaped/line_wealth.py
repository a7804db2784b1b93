"""Bets that a mean lies above a level, kept so that any level can be tested afterwards.

Each target holds one bet per shift: the distance between mean and level that the bet is sized
for. A bet's log-wealth against the level m is `gain - stake * m`. See docs/proofs/shapes.md.
"""

import math

import numpy as np

from argbest.core.arms import frozen
from argbest.jit import Jitable, jitable

_STEEPNESS = 1.5  # How fast a bet shrinks with slack. Above 1, so that slopes do not ruin it.
_BOLDEST = 0.9  # The largest share of its wealth that a bet may lose to one bounded reward.
_MOST_SHIFTS = 32
_CUTS = 24


class LineWealth(Jitable):
    """Rewards lie in [0, 1] if `bounded`, and are otherwise sub-Gaussian with scale 1."""

    def __init__(
        self, targets: int, *, bounded: bool, likely: float, share: float, idle: float
    ) -> None:
        """Give each target the wealth `share`, much of it on shifts near `likely` (0: unknown)."""
        top = 0.7 if bounded else 4.0
        if likely:
            likely = min(max(likely, top * 2.0 ** (4 - _MOST_SHIFTS)), top / 2)
            steps = np.arange(round(math.log2(top / likely)), -4, -1)
            near = 0.25 ** np.abs(steps)
            weights = near / near.sum() + (steps >= 0) / np.sum(steps >= 0)
        else:
            likely, steps = top / 16, np.arange(4, -20, -1)
            weights = 1 / (1 + (steps / 3) ** 2)
        self.bounded, self.shifts = bounded, frozen(likely * 2.0**steps)  # They fall.
        self.prior = frozen(np.log(weights / weights.sum() * share))  # Each bet's first log-wealth.
        self.idle = math.log(idle)  # The log of the wealth that is never staked.
        self.stake, self.gain = np.zeros((2, targets, len(steps)))

    def reaches(self, slack: float) -> bool:
        """Tell whether an arm with this slack moves any bet."""
        return self.shifts[0] > _STEEPNESS * slack

    def bet(
        self, target: int, slack: float, mean: float, variance: float, total: float, count: int
    ) -> None:
        """Settle rewards of an arm whose mean is at most `slack` above the target's.

        `mean` and `variance` are guesses at that arm's, made before these rewards.
        """
        for k in range(len(self.shifts)):
            shift = self.shifts[k] - _STEEPNESS * slack
            if shift <= 0:
                break
            if self.bounded:
                stake, gain = _bounded_bet(shift, mean, variance, total, count)
            else:
                stake, gain = shift, shift * (total - count * shift / 2)
            self.stake[target, k] += count * stake
            self.gain[target, k] += gain - count * stake * slack

    def best(self, target: int, level: float) -> float:
        """Return the luckiest bet's log-wealth: a guide for sampling, and no evidence."""
        top = 0.0
        for k in range(len(self.shifts)):
            top = max(top, self.gain[target, k] - self.stake[target, k] * level)
        return top

    def bound(self, target: int, wealth: float, weighted: bool) -> float:
        """Return the highest level at which some bet has this log-wealth."""
        top = -math.inf
        for k in range(len(self.shifts)):
            if self.stake[target, k] > 0:
                gain = self.gain[target, k] + (self.prior[k] if weighted else 0.0)
                top = max(top, (gain - wealth) / self.stake[target, k])
        return top

    def evidence(self, target: int, level: float) -> tuple[float, float]:
        """Return the log of all the wealth against a level, and its slope. It is convex."""
        top = self.idle
        for k in range(len(self.shifts)):
            top = max(top, self.prior[k] + self.gain[target, k] - self.stake[target, k] * level)
        wealth, slope = math.exp(self.idle - top), 0.0
        for k in range(len(self.shifts)):
            log = self.prior[k] + self.gain[target, k] - self.stake[target, k] * level - top
            if log > -40:
                part = math.exp(log)
                wealth += part
                slope -= part * self.stake[target, k]
        return top + math.log(wealth), slope / wealth


@jitable
def _bounded_bet(
    shift: float, mean: float, variance: float, total: float, count: int
) -> tuple[float, float]:
    """Multiply wealth by 1 + stake * (reward - level), with Kelly's stake for a coin, scaled up
    for a smaller variance. A sum of several rewards counts as if each were 0 or 1."""
    level = max(mean - shift, mean / 8)
    edge = mean - level
    coin = edge / (level * (1 - level))
    stake = coin * (mean * (1 - mean) + edge * edge) / (variance + edge * edge)
    stake = min(stake, max(coin, _BOLDEST / level))
    if count == 1:
        return stake, math.log(1 + stake * (total - level)) + stake * level
    won, lost = math.log(1 + stake * (1 - level)), math.log(1 - stake * level)
    return stake, total * won + (count - total) * lost + count * stake * level


@jitable
def refutes(
    above: LineWealth, high: int, below: LineWealth, low: int, margin: float, threshold: float
) -> bool:
    """Tell whether the evidence rules out mean[low] >= mean[high] + margin, at every level.

    `below` holds bets on 1 - reward. The joint evidence is convex in the level, so tangents on
    both sides of its minimum bound it from below.
    """
    left = above.bound(high, threshold - below.idle, True)
    right = 1 - margin - below.bound(low, threshold - above.idle, True)
    if above.bounded:
        left, right = max(left, 0.0), min(right, 1 - margin)
    if left > right:
        return True
    if right - left == math.inf:
        return False
    at_left = at_right = fall = rise = 0.0
    for cut in range(_CUTS):
        level = left if cut == 0 else right
        if cut > 1:
            level = left + (at_left - at_right + rise * (right - left)) / (rise - fall)
            if at_left + fall * (level - left) >= threshold:
                return True
        first, first_slope = above.evidence(high, level)
        second, second_slope = below.evidence(low, 1 - margin - level)
        value, slope = first + second, first_slope - second_slope
        if value < threshold:
            return False
        if (cut == 0 and slope >= 0) or (cut == 1 and slope <= 0):
            return True
        if slope < 0:
            left, at_left, fall = level, value, slope
        else:
            right, at_right, rise = level, value, slope
    return False
