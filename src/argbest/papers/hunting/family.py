"""Small tables, each once up to the order of its rows and of its arms."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Ints

Cells = tuple[tuple[int, ...], ...]
"""A table in its one standard order. Each cell is a place in the family's rising values."""

LEAST_SIDE, MOST_SIDE, MOST_SHORT_SIDE, MOST_VALUES = 2, 12, 7, 64
_SPARE = 4  # Unfinished tables, whose rows may still repeat, for each finished one.


class Family(NamedTuple):
    """Tables with different rows, from 2 by 2 up to this size, and with this many values."""

    rows: int
    arms: int
    values: int

    def shapes(self) -> list[tuple[int, int]]:
        """Return the shapes that have any tables, smallest first."""
        sides = (range(LEAST_SIDE, most + 1) for most in (self.rows, self.arms))
        possible = [(r, a) for r, a in itertools.product(*sides) if r <= self.values**a]
        return sorted(possible, key=math.prod)

    def fewest(self, shape: tuple[int, int]) -> int:
        """Return a lower bound on the number of tables of a shape."""
        return math.comb(self.values ** shape[1], shape[0]) // math.factorial(shape[1])

    def every(self, shape: tuple[int, int], most: int) -> list[Cells] | None:
        """Return all tables of a shape, or None if they are over `most`.

        They grow a line at a time along the longer side.
        """
        if self.fewest(shape) > most:
            return None
        tall = shape[0] >= shape[1]
        lines = list(itertools.product(range(self.values), repeat=min(shape)))
        grown: set[Cells] = {()}
        for _ in range(max(shape)):
            shorter, grown = grown, set()
            for cells in shorter:
                more = (line for line in lines if not (tall and line in cells))
                grown.update(_least_order(np.array([*cells, line])) for line in more)
                if len(grown) > _SPARE * most:
                    return None
        tables = sorted(cells if tall else tuple(zip(*cells, strict=True)) for cells in grown)
        tables = [cells for cells in tables if len(set(cells)) == len(cells)]
        return tables if len(tables) <= most else None

    def member(self, table: Ints) -> Cells | None:
        """Return a table in standard order without repeated rows, or None if that is no member."""
        table = np.array(sorted(set(map(tuple, table.tolist()))))
        rows, arms = table.shape
        if not (LEAST_SIDE <= rows <= self.rows and LEAST_SIDE <= arms <= self.arms):
            return None
        if rows >= arms:
            return _least_order(table)
        return tuple(zip(*_least_order(table.T), strict=True))

    def drawn(self, rng: np.random.Generator) -> Cells | None:
        """Draw a table. Large shapes are likelier, and some values may be rare in it."""
        shape = rng.integers(LEAST_SIDE, [self.rows + 1, self.arms + 1], (2, 2)).max(axis=0)
        return self.member(rng.choice(self.values, shape, p=rng.dirichlet(np.ones(self.values))))

    def varied(self, cells: Cells, rng: np.random.Generator) -> Cells | None:
        """Change a cell or a few, perhaps after copying a row or an arm."""
        table, axis = np.array(cells), int(rng.integers(4))
        places = [rng.integers(side, size=rng.geometric(0.5)) for side in table.shape[:1]]
        places.append(rng.integers(table.shape[1], size=len(places[0])))
        if axis < 2 and table.shape[axis] < self[axis]:
            table = np.concatenate([table, table.take(places[axis][:1], axis)], axis)
            places[axis][:] = -1
        table[tuple(places)] = rng.integers(self.values, size=len(places[0]))
        return self.member(table)

    def simpler(self, cells: Cells) -> list[Cells]:
        """Return the tables with a row or an arm fewer, and then those with lower values."""
        found = dict.fromkeys(map(self.member, _simplifications(np.array(cells))))
        return [each for each in found if each is not None]


def _simplifications(table: Ints) -> Iterator[Ints]:
    for axis, side in enumerate(table.shape):
        yield from (np.delete(table, place, axis) for place in range(side))
    for value in np.unique(table):
        yield from (np.where(table == value, lower, table) for lower in range(value))
    for place, value in np.ndenumerate(table):
        for lower in range(value):
            changed = table.copy()
            changed[place] = lower
            yield changed


def _least_order(table: Ints) -> Cells:
    """Try every order of the columns with the lines sorted, and return the least."""
    orders = _orders(table.shape[1])
    codes = np.sort(table[:, orders] @ MOST_VALUES ** np.arange(table.shape[1])[::-1], axis=0)
    best: Sequence[int] = orders[np.lexsort(codes[::-1])[0]]
    return tuple(sorted(map(tuple, table[:, best].tolist())))


@functools.cache
def _orders(count: int) -> Ints:
    return np.array(list(itertools.permutations(range(count))))
