"""How to draw an arm's next block, and what to stake on its score.

Any chances above 0 and any stakes that cannot lose more than everything keep the proof in
docs/proofs/blocks.md whole. These are chosen to make the evidence grow quickly.
"""

import numpy as np

from argbest.jit import Jitable, lanes
from argbest.learners.blocks.pool import LEVELS
from argbest.learners.linear.algebra import dot

UPPER, LOWER = 0, 1
"""The two bets on a score: that it is low, which bounds the arm from above, and that it is high."""

_EVEN_SHARE = 0.15  # Of the draws, which ignore the predictions in case those mislead.
_MOST_GAP = 0.9  # Of the expected gain.
_MOST_RISK = 0.99
_REFINEMENTS = 2
_MOST_STEP = 4.0


class Wager(Jitable):
    """Working space, by level. A gain is the score for the lower bet, and 1 less it for the upper.

    A bet multiplies its wealth by 1 + stake * (gain - price) / weight.
    """

    def __init__(self) -> None:
        self.shares = np.zeros(LEVELS)  # Of the arm's open blocks.
        self.weights = np.zeros(LEVELS)  # A block's chance of being drawn, over an even chance.
        self.gains, self.prices = np.zeros((2, 2, LEVELS))  # By bet. The gains are as predicted.

    def weigh(self, leads: bool) -> float:
        """Favour uncertain blocks, and for a rival those that it may fail.

        Return the variance of a weighted draw, if scores were 0 or 1.
        """
        scores, losses, spare = self.gains[LOWER], self.gains[UPPER], self.prices[UPPER]
        for level in lanes(LEVELS):
            spread = scores[level] * losses[level]
            self.weights[level] = np.sqrt(spread if leads else spread * losses[level])
        scale = (1 - _EVEN_SHARE) / dot(self.shares, self.weights)
        for level in lanes(LEVELS):
            self.weights[level] = _EVEN_SHARE + scale * self.weights[level]
            spare[level] = scores[level] * losses[level] / self.weights[level]
        return dot(self.shares, spare)

    def draw_level(self, uniform: float) -> int:
        """Turn a uniform number into a level that has open blocks."""
        found = 0
        for level in range(LEVELS):
            if self.shares[level] > 0 and uniform >= 0:
                found = level
                uniform -= self.shares[level] * self.weights[level]
        return found

    def stake(self, bet: int, gap: float, variance: float, dispersion: float) -> float:
        """Return a stake, and set prices whose average is about `gap` below the predicted gain."""
        expected = dot(self.shares, self.gains[bet])
        gap = min(gap, _MOST_GAP * expected)
        stake = gap / (variance + gap * gap)
        for _ in range(_REFINEMENTS):
            price = self.set_prices(bet, stake, dispersion)
            step = gap * price / ((expected - gap) * max(expected - price, 1e-12))
            stake *= min(max(step, 1 / _MOST_STEP), _MOST_STEP)
        self.set_prices(bet, stake, dispersion)
        return stake

    def set_prices(self, bet: int, stake: float, dispersion: float) -> float:
        """Find the prices at which this is Kelly's stake on every level. Return their average.

        The gain is taken to be 0 or `peak`, which has its predicted mean and variance.
        """
        gains, prices = self.gains[bet], self.prices[bet]
        for level in lanes(LEVELS):
            gain, local = gains[level], stake / self.weights[level]
            middle = 1 + local * (gain + dispersion * (1 - gain))
            root = np.sqrt(np.maximum(middle * middle - 4 * local * gain, 0.0))
            prices[level] = np.minimum(2 * gain / (middle + root), _MOST_RISK / local)
        return dot(self.shares, prices)
