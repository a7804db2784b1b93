"""The posterior with fantasised results for the pending trials, which spreads a round out."""

import numpy as np

from argbest.core.arms import Bools, Floats
from argbest.core.factors import Factors
from argbest.inference.kernel import ANYWHERE
from argbest.learners.factors.model import Posterior
from argbest.learners.factors.pools import near_copies
from argbest.learners.factors.trials import Cell


class Fantasy:
    """Takes each pending trial as an exact observation of its predicted mean.

    A deliberate repeat in a list of arms keeps its noise, since several may be needed.
    """

    def __init__(
        self, space: Factors, pool: Floats, tried: Bools, posteriors: list[Posterior]
    ) -> None:
        self._space, self._pool, self._tried = space, pool, tried
        self.posteriors = [each._replace(process=each.process.fork()) for each in posteriors]
        self.cells: list[Cell] = []
        self.asked = np.zeros(len(pool), dtype=np.bool_)
        """Marks the pool's pending arms."""
        self.crowded = np.zeros(len(pool), dtype=np.bool_)
        """Marks those that a pending trial stands in for."""

    def leads_to(self, pending: list[Cell]) -> bool:
        """Tell whether adding more trials can give these."""
        return self.cells == pending[: len(self.cells)]

    def add(self, cell: Cell, point: Floats, transformed: Floats) -> None:
        """Imagine the result of one more trial."""
        arm = cell.arm
        is_repeat = self._space.is_listed and self._tried[arm]
        for posterior in self.posteriors:
            posterior.process.add(transformed, posterior.noise if is_repeat else 0.0)
        self.cells.append(cell)
        if self._space.is_listed:
            self.asked[arm], self.crowded[arm] = True, not is_repeat and cell.block == ANYWHERE
        else:
            near = near_copies(self._space, self._pool, point)
            self.asked[near] |= (self._pool[near] == point).all(axis=1)
            self.crowded |= near
