"""The numbers that a learner gives to the points of a space."""

import numpy as np

from argbest.core.arms import Floats
from argbest.core.combination import Combination
from argbest.core.factors import Factors, key_of


class Roster:
    """Arm i is at `points[i]`. The space's own arms come first, and new points follow."""

    def __init__(self, space: Factors) -> None:
        self.space = space
        self.arms: list[Combination] = []
        """Always the same list, so that it can be shared."""
        self.reset()

    def reset(self, space: Factors | None = None) -> None:
        """Forget the points that are not the space's own, or those of this later version of it."""
        self.space = space or self.space
        self.points: Floats = self.space.points
        self.arms[:] = self.space.arms
        self._new: dict[bytes, int] = {}

    def number(self, point: Floats) -> int:
        """Return the arm at this point, giving it the next number if it has none."""
        if (number := self.find(point)) is None:
            number = self._new[key_of(point)] = len(self.arms)
            self.points = np.vstack([self.points, point])
            self.arms.append(self.space.arm_at(point))
        return number

    def find(self, point: Floats) -> int | None:
        """Return a point's number, if it has one."""
        number = self.space.number_of(point)
        return self._new.get(key_of(point)) if number is None else number

    def grown(self) -> Factors:
        """Return the space, with every numbered point among its arms."""
        new = self.points[len(self.space.points) :]
        return self.space.with_points(new) if len(new) else self.space
