"""Each arm's open blocks, sorted into levels of ease, so that a draw takes no pass over them."""

import math

import numpy as np

from argbest.jit import Jitable, integers, lanes

LEVELS = 15
MIDDLE = LEVELS // 2


class Pool(Jitable):
    """Blocks lie in runs of `span`, and each run counts its open cells by level and arm."""

    def __init__(self, arms: int, blocks: int) -> None:
        """Open every cell, on the middle level."""
        self.span = math.isqrt(blocks) + 1
        self.open = np.ones(
            (blocks, arms), dtype=np.int8
        )  # 1 until the cell is asked for or known.
        self.level = np.full(blocks, MIDDLE)
        self.counts = integers(LEVELS, arms)
        self.run_counts = integers(-(-blocks // self.span), LEVELS, arms)
        self.recount()

    def recount(self) -> None:
        """Bring the counts in line with `open` and `level`, after those were changed in bulk."""
        self.run_counts[:] = 0
        np.add.at(self.run_counts, (np.arange(len(self.level)) // self.span, self.level), self.open)
        self.counts[:] = self.run_counts.sum(axis=0)

    def find(self, arm: int, level: int, rank: int) -> int:
        """Return the block that has `rank` of the arm's open blocks before it on this level."""
        run = 0
        while rank >= self.run_counts[run, level, arm]:
            rank -= self.run_counts[run, level, arm]
            run += 1
        block = run * self.span - 1
        while rank >= 0:
            block += 1
            if self.level[block] == level and self.open[block, arm]:
                rank -= 1
        return block

    def close(self, arm: int, block: int) -> None:
        """Take an open cell out."""
        self.open[block, arm] = 0
        self.counts[self.level[block], arm] -= 1
        self.run_counts[block // self.span, self.level[block], arm] -= 1

    def move(self, block: int, level: int) -> None:
        """Put a block on another level, for every arm."""
        former, run = self.level[block], block // self.span
        if level != former:
            self.level[block] = level
            for arm in lanes(self.open.shape[1]):
                self.counts[former, arm] -= self.open[block, arm]
                self.counts[level, arm] += self.open[block, arm]
                self.run_counts[run, former, arm] -= self.open[block, arm]
                self.run_counts[run, level, arm] += self.open[block, arm]
