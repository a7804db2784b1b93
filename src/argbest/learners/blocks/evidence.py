"""What is proven of each arm's full average. docs/proofs/blocks.md has the argument."""

import math
from typing import Any

import numpy as np

from argbest.core.arms import Floats
from argbest.jit import Jitable, integers, lanes
from argbest.learners.blocks.wager import LOWER, UPPER

_LOWER_SHARE = 0.05  # Of the starting wealth, which the arms' lower bets divide among them.
_NO_SLOPE = 1e-12


class Evidence(Jitable):
    """A bet's log wealth is `credit - slope * g`, if g is the arm's average gain on all blocks."""

    def __init__(self, arms: int, blocks: int, delta: float) -> None:
        self.blocks, self.threshold = blocks, -math.log(delta)
        # The log of the starting wealth that no lower bet holds, and of that which each one does
        # alone, and again beside the upper bet.
        self.idle = math.log1p(-_LOWER_SHARE)
        self.seed_money = math.log(_LOWER_SHARE / (2 * max(arms - 1, 1)))
        self.scored = integers(arms)  # The cells whose scores are in.
        self.drawn = np.zeros(arms)  # The sum of the scores that were asked for.
        self.given = np.zeros(arms)  # And of those that were already in hand.
        self.credits, self.slopes = np.zeros((2, arms)), np.full((2, arms), _NO_SLOPE)  # By bet.

    def settle(
        self, bet: int, arm: int, payoff: float, stake: float, price: float, gone: float, left: int
    ) -> None:
        """Pay out a bet on `left` open blocks of this average price. The others gained `gone`."""
        self.credits[bet, arm] += math.log1p(payoff) + stake * (price + gone / left)
        self.slopes[bet, arm] += stake * self.blocks / left

    def floor(self, arm: int) -> float:
        """Return the arm's average if it scores 0 from here on."""
        return (self.drawn[arm] + self.given[arm]) / self.blocks

    def ceiling(self, arm: int) -> float:
        """Return the arm's average if it scores 1 from here on."""
        return (self.drawn[arm] + self.given[arm] + (self.blocks - self.scored[arm])) / self.blocks

    def upper(self, arm: int, nats: float) -> float:
        """Return the largest average against which there is less evidence than this."""
        bound = 1 - (self.credits[UPPER, arm] - nats) / self.slopes[UPPER, arm]
        return max(min(bound, self.ceiling(arm)), self.floor(arm))

    def lower(self, arm: int, nats: float) -> float:
        """Return the least such average."""
        bound = (self.credits[LOWER, arm] - nats) / self.slopes[LOWER, arm]
        return min(max(bound, self.floor(arm)), self.ceiling(arm))

    def lacking(self, arm: int, average: float) -> float:
        """Return the nats still needed to show that the arm is below this average."""
        return self.threshold - self.credits[UPPER, arm] + self.slopes[UPPER, arm] * (1 - average)

    def assured(self, leader: int) -> float:
        """Return the least average that the arm's lower bet allows by itself."""
        return self.lower(leader, self.threshold - self.seed_money)

    def leads(self, leader: int, out: Floats) -> None:
        """Write, for each arm, the most by which it can lead this one if it is the best."""
        for arm in lanes(len(out)):
            out[arm] = self.lead(arm, leader, self.idle, self.seed_money)

    def lead(self, arm: Any, leader: int, idle: float, seed_money: float) -> Any:
        """Return the most by which an arm can lead another, given the bets' starting log-wealths.

        `idle` is that of its upper bet alone. The other's lower bet has `seed_money` alone, and
        again beside it. The higher its average, the more evidence its upper bet holds, and the less
        is needed from the lower bet. So the lead is concave in its average, and largest at the top
        of its range or at the kink where the lower bet starts to count.
        """
        credit, slope = seed_money + self.credits[LOWER, leader], self.slopes[LOWER, leader]
        least, own = self.lower(leader, self.threshold - seed_money), self.slopes[UPPER, arm]
        floor, spare = self.floor(arm), self.credits[UPPER, arm] - self.threshold
        ceiling = floor + (self.blocks - self.scored[arm]) / self.blocks
        top = np.maximum(np.minimum(1 - (spare + idle) / own, ceiling), floor)
        kink = 1 - (spare + credit - slope * least) / own
        kink = np.minimum(np.maximum(kink, floor), top)
        at_top = np.maximum((spare + credit - own * (1 - top)) / slope, least)
        at_kink = np.maximum((spare + credit - own * (1 - kink)) / slope, least)
        return np.maximum(top - at_top, kink - at_kink)
