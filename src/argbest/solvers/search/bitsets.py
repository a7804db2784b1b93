"""Sets of scenarios as the bits of an integer, which suits exhaustive search."""

import functools
import itertools
import operator
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from argbest.core.arms import Bools, Ints
from argbest.solvers.search.limit import Limit, OutOfReach
from argbest.solvers.search.version_space import Space
from argbest.solvers.trees import Step, Tree, grow

MAX_ROWS = 10_000
MAX_CELLS = 10_000_000
_MAX_BYTES = 2**27
_FEW_REWARDS = 6

Filter = Callable[[list[int], int], bool]
"""Given the parts into which an arm splits a set, and that arm: whether it may be pulled."""


class Bitsets:
    """Bit r stands for row r. Building one raises `OutOfReach` for too large a table."""

    def __init__(self, space: Space, limit: Limit) -> None:
        if len(space.rows) > MAX_ROWS or space.good.size > MAX_CELLS:
            raise OutOfReach
        limit.spend(space.good.size / 10)
        self.space = space
        self.everyone = (1 << len(space.rows)) - 1
        self.served = [to_bits(column) for column in space.good.T]
        """For each arm, the rows in which it is good."""
        self.cells: list[list[int]] = []
        """For each arm, the rows that give each of its rewards, in rising order of reward."""
        self._cell_of: dict[int, list[int]] = {}
        self._add_cells(limit)
        self.arms = list({frozenset(c): a for a, c in enumerate(self.cells) if c[1:]}.values())
        """One arm for each different way to split the table."""
        self._good_arms = [to_bits(row) for row in space.good]
        self._missed = [self.everyone ^ rows for rows in self.served]
        self._strangers = [
            functools.reduce(
                operator.and_, map(self._missed.__getitem__, row.nonzero()[0].tolist())
            )
            for row in space.good
        ]
        choices = np.log2(space.good.sum(axis=1)).astype(np.int64)
        self._fussiest_first = [to_bits(choices == level) for level in np.unique(choices)]

    def split(self, rows: int, arm: int) -> list[int]:
        """Return the parts of a set that the arm's reward tells apart."""
        if arm not in self._cell_of:
            return [part for cell in self.cells[arm] if (part := cell & rows)]
        parts, cell_of = [], self._cell_of[arm]
        while rows:
            parts.append(part := cell_of[rows.bit_length() - 1] & rows)
            rows ^= part
        return parts

    def solved(self, rows: int) -> bool:
        """Tell whether one arm is good in all these rows."""
        arms = self._good_arms[rows.bit_length() - 1]
        while arms:
            if not (missed := rows & self._missed[arms.bit_length() - 1]):
                return True
            arms &= self._good_arms[missed.bit_length() - 1]
        return False

    def answer(self, rows: int) -> int:
        """Return the first arm that is good in all of these rows, or else any arm."""
        arms = self.members(self._good_arms[rows.bit_length() - 1]).tolist()
        return next((arm for arm in arms if not rows & self._missed[arm]), arms[0])

    def rivals(self, rows: int) -> int:
        """Return some of these rows of which no two share a good arm."""
        chosen, strangers = 0, self._strangers
        for tier in self._fussiest_first:
            while open_rows := rows & tier:
                last = open_rows.bit_length() - 1
                chosen |= 1 << last
                rows &= strangers[last]
        return chosen

    def reward(self, part: int, arm: int) -> float:
        """Return the reward of an arm in one of the parts that it splits off."""
        return float(self.space.column(arm)[part.bit_length() - 1])

    def tree(self, pulls: int, choose: Callable[[int, int], int]) -> Tree:
        """Unfold a policy that names the arm to pull, given unsolved rows and the pulls left."""

        def step(state: tuple[int, int]) -> Step[tuple[int, int]]:
            rows, left = state
            if self.solved(rows):
                return self.answer(rows), ()
            arm = choose(rows, left)
            return arm, [(self.reward(p, arm), (p, left - 1)) for p in self.split(rows, arm)]

        return grow((self.everyone, pulls), step)

    def wider_than(self, gap: Fraction) -> Filter:
        """Allow only pulls whose possible rewards all lie more than `gap` apart."""
        rough, exactly = float(gap), functools.cache(self.space.table.fraction)

        def allowed(parts: list[int], arm: int) -> bool:
            for low, high in itertools.pairwise(sorted(self.reward(p, arm) for p in parts)):
                if abs(high - low - rough) > 1e-14 * (abs(high) + abs(low)):
                    if high - low < rough:
                        return False
                elif exactly(high) - exactly(low) <= gap:
                    return False
            return True

        return allowed

    def members(self, rows: int) -> Ints:
        """Return the places of a set's bits."""
        data = np.frombuffer(rows.to_bytes((rows.bit_length() + 7) // 8, "little"), np.uint8)
        return np.flatnonzero(np.unpackbits(data, bitorder="little"))

    def _add_cells(self, limit: Limit) -> None:
        count, size = len(self.space.rows), 0
        single = [1 << row for row in range(count)]
        for arm in self.space.arms:
            values, level = np.unique(self.space.column(arm), return_inverse=True)
            if len(values) <= _FEW_REWARDS:
                cells = [to_bits(level == index) for index in range(len(values))]
            else:
                cells, levels = [0] * len(values), level.tolist()
                for bit, index in zip(single, levels, strict=True):
                    cells[index] = cells[index] | bit if cells[index] else bit
                self._cell_of[arm] = [cells[index] for index in levels]
                limit.spend(count / 4)
                size += 16 * count
            self.cells.append(cells)
            if (size := size + min(len(values), count - len(values)) * count // 8) > _MAX_BYTES:
                raise OutOfReach


def to_bits(marked: Bools) -> int:
    """Return the set of the marked rows."""
    return int.from_bytes(np.packbits(marked, bitorder="little").tobytes(), "little")
