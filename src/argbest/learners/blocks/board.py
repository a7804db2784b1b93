"""All that is known of the table of scores: which cells are open, the model, and the evidence."""

import math

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.jit import Jitable, lanes
from argbest.learners.blocks.evidence import Evidence
from argbest.learners.blocks.model import Model, learn_many
from argbest.learners.blocks.pool import LEVELS, Pool

_UNTRIED_VARIANCE = 0.25


class Board(Jitable):
    """Its arrays are by arm."""

    def __init__(self, arms: int, blocks: int, delta: float) -> None:
        self.pool, self.model = Pool(arms, blocks), Model(arms, blocks)
        self.evidence = Evidence(arms, blocks, delta)
        self.left = np.full(arms, blocks)  # Open cells.
        self.estimates = np.full(arms, 0.5)  # Of the full average, as of the arm's last score.
        self.variances = np.full(arms, _UNTRIED_VARIANCE)  # Of one score about its prediction.

    def learn(self, arm: int, block: int, score: float) -> None:
        """Take in a score that was asked for."""
        self.evidence.scored[arm] += 1
        self.evidence.drawn[arm] += score
        self.model.learn(arm, block, self.pool.level[block], score)
        self.pool.move(block, self.model.level(block))
        self.estimate(arm)

    def estimate(self, arm: int) -> None:
        """Add the predictions for an arm's open cells to its scores. Pending ones count as open."""
        evidence, total, spread = self.evidence, 0.0, 0.0
        for level in range(LEVELS):
            if self.pool.counts[level, arm]:
                expected = self.model.predict(arm, level)
                total += self.pool.counts[level, arm] * expected
                spread += self.pool.counts[level, arm] * expected * (1 - expected)
        scored, left, floor = evidence.scored[arm], self.left[arm], evidence.floor(arm)
        rest = total / left if left else floor * evidence.blocks / scored
        self.estimates[arm] = floor + rest * (evidence.blocks - scored) / evidence.blocks
        if left:
            self.variances[arm] = (
                self.model.dispersion() * spread / left + _UNTRIED_VARIANCE / scored
            )

    def errors(self, out: Floats, pending: bool) -> None:
        """Write the estimates' standard errors: now, or once the pending scores are in."""
        blocks = self.evidence.blocks
        for arm in lanes(len(out)):
            left = self.left[arm] if pending else blocks - self.evidence.scored[arm]
            out[arm] = np.sqrt(self.variances[arm] * left * (blocks + 1) / (blocks - left + 1))
            out[arm] /= blocks


def take_known(board: Board, arms: Ints, blocks: Ints, scores: Floats) -> None:
    """Take in open cells whose scores are in hand. They count in the totals, and win no bet."""
    pool, size = board.pool, len(board.left)
    pool.open[blocks, arms] = 0
    counts = np.bincount(arms, minlength=size)
    board.left[:] -= counts
    board.evidence.scored[:] += counts
    for arm in np.flatnonzero(counts).tolist():
        board.evidence.given[arm] += math.fsum(scores[arms == arm])
    learn_many(board.model, arms, blocks, scores)
    pool.level[:] = [board.model.level(block) for block in range(len(pool.level))]
    pool.recount()
    for arm in np.flatnonzero(board.evidence.scored).tolist():
        board.estimate(arm)
