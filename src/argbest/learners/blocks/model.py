"""Predictions of an arm's score on a block, from all the scores so far. No proof rests on them."""

import math

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.jit import Jitable, jitable
from argbest.learners.blocks.pool import LEVELS, MIDDLE

_LEVEL_STEP = 0.55  # In log odds.
_EASE_VAR, _SKILL_VAR, _HEIGHT_VAR, _SLOPE_VAR = 5.0, 3.0, 1.5, 0.2  # Of the normal priors.
_CURVE_WORTH = 30.0  # The scores on one level that weigh as much as the arm's whole curve.
_LEAST = 0.005  # No prediction comes nearer to a bound.
_PROBIT = math.pi / 8  # A normal doubt about log odds flattens the logistic curve by this.
_SWEEPS = 20


class Model(Jitable):
    """Two logistic models, each updated by moment matching after every score.

    The first has a skill for each arm and an ease for each block, and only sorts the blocks into
    levels. The second predicts from the level that a block had before its score was seen, so its
    slope falls to 0 where the levels say nothing.
    """

    slope, slope_var = 1.0, _SLOPE_VAR
    squares = binary_squares = 1.0

    def __init__(self, arms: int, blocks: int) -> None:
        self.skill, self.skill_var = np.zeros(arms), np.full(arms, _SKILL_VAR)
        self.ease, self.ease_var = np.zeros(blocks), np.full(blocks, _EASE_VAR)
        # An arm's log odds on the middle level.
        self.height, self.height_var = np.zeros(arms), np.full(arms, _HEIGHT_VAR)
        self.misses = np.zeros((LEVELS, arms))  # The sum of scores less the curve's predictions.
        self.visits = np.zeros((LEVELS, arms))

    def predict(self, arm: int, level: int) -> float:
        """Return the score to expect on a block of this level."""
        odds = self.height[arm] + self.slope * (level - MIDDLE) * _LEVEL_STEP
        curve = _logistic(odds * _flattening(self.height_var[arm]))
        own = self.misses[level, arm] / (self.visits[level, arm] + _CURVE_WORTH)
        return min(max(curve + own, _LEAST), 1 - _LEAST)

    def dispersion(self) -> float:
        """Return the predictions' squared error, as a share of what 0/1 scores would give."""
        return min(self.squares / self.binary_squares, 1.0)

    def level(self, block: int) -> int:
        """Return the level on which a block belongs."""
        steps = self.ease[block] * _flattening(self.ease_var[block]) / _LEVEL_STEP
        return min(max(math.floor(steps + 0.5) + MIDDLE, 0), LEVELS - 1)

    def introduce(self, arm: int, scored: Ints) -> None:
        """Start an arm with no score at the average of those that have some."""
        count, skill, height = 0, 0.0, 0.0
        for other in range(len(scored)):
            if scored[other]:
                count += 1
                skill, height = skill + self.skill[other], height + self.height[other]
        self.skill[arm], self.height[arm] = skill / max(count, 1), height / max(count, 1)

    def learn(self, arm: int, block: int, level: int, score: float) -> None:
        """Take in a score on a block that has had this level."""
        expected = self.predict(arm, level)
        self.squares += (score - expected) * (score - expected)
        self.binary_squares += expected * (1 - expected)

        ease = (level - MIDDLE) * _LEVEL_STEP
        odds, reach = self.height[arm] + self.slope * ease, self.slope_var * ease
        miss, pull, curvature = _residual(odds, self.height_var[arm] + reach * ease, score)
        self.misses[level, arm] += miss
        self.visits[level, arm] += 1
        self.slope += reach * pull
        self.slope_var -= reach * reach * curvature
        _update(self.height, self.height_var, arm, pull, curvature)

        odds = self.skill[arm] + self.ease[block]
        miss, pull, curvature = _residual(odds, self.skill_var[arm] + self.ease_var[block], score)
        _update(self.skill, self.skill_var, arm, pull, curvature)
        _update(self.ease, self.ease_var, block, pull, curvature)


@jitable
def _logistic(odds: float) -> float:
    return 1 / (1 + math.exp(min(-odds, 700.0)))


@jitable
def _flattening(variance: float) -> float:
    return 1 / math.sqrt(1 + _PROBIT * variance)


@jitable
def _residual(odds: float, variance: float, score: float) -> tuple[float, float, float]:
    """Return the score less its prediction, and the log-likelihood's slope and curvature."""
    flat = _flattening(variance)
    expected = _logistic(odds * flat)
    return score - expected, flat * (score - expected), flat * flat * expected * (1 - expected)


@jitable
def _update(means: Floats, variances: Floats, at: int, pull: float, curvature: float) -> None:
    means[at] += variances[at] * pull
    variances[at] -= variances[at] * variances[at] * curvature


def learn_many(model: Model, arms: Ints, blocks: Ints, scores: Floats) -> None:
    """Fit skill and ease to many scores at once, with what was learned before as the prior."""
    sides = (model.skill, model.skill_var, arms), (model.ease, model.ease_var, blocks)
    priors = [(means.copy(), 1 / variances) for means, variances, _ in sides]
    for _ in range(_SWEEPS):
        for (means, variances, at), (centre, precision) in zip(sides, priors, strict=True):
            expected = 1 / (1 + np.exp(-model.skill[arms] - model.ease[blocks]))
            pull = np.bincount(at, scores - expected, len(means)) - precision * (means - centre)
            variances[:] = 1 / (precision + np.bincount(at, expected * (1 - expected), len(means)))
            means += np.clip(pull * variances, -1, 1)
    model.height[arms] = model.skill[arms] / np.sqrt(1 + _PROBIT * model.ease_var[blocks].mean())
    model.height_var[arms] = np.minimum(model.skill_var[arms], model.height_var[arms])
