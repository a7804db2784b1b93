"""The least depth of a tree that is right in every scenario, by branch and bound."""

from itertools import islice

from argbest.solvers.search.bitsets import Bitsets, Filter
from argbest.solvers.search.limit import Limit, OutOfReach
from argbest.solvers.search.space import most_served
from argbest.solvers.trees import Tree

MAX_DEPTH = 250
"""Deeper searches would overflow Python's stack, and could not finish anyway."""

_MEMORY = 2**28  # Bytes, for each of the two memos.
_WORTH_COUNTING = 4  # With fewer pulls left, searching is quicker than the full count.

Option = tuple[int, list[int]]
"""An arm, and the unsolved parts that it leaves, largest first."""


class DepthSearch:
    """Decides whether a set of rows can be solved within some pulls, and remembers.

    A subset is never harder than its set, so a part that fails rules out every arm that leaves a
    superset of it. With `allowed`, only some pulls may be made.
    """

    def __init__(self, sets: Bitsets, limit: Limit, allowed: Filter | None = None) -> None:
        self.sets, self.limit, self.allowed = sets, limit, allowed
        self.arms = sets.arms if allowed is None else list(sets.space.arms)
        self._needs: dict[int, int] = {}  # A lower bound on the pulls.
        self._found: dict[int, tuple[int, int]] = {}  # Pulls that suffice, and the first arm.
        self._entries = _MEMORY // (120 + len(sets.space.rows) // 7)
        self._rare = [sets.everyone ^ max(cells, key=int.bit_count) for cells in sets.cells]
        self._leaves = self._most_leaves()

    def lower_bound(self, most: int) -> tuple[int, int]:
        """Return pulls, up to `most`, that counting shows some set of rows to need, and the set."""
        everyone = self.sets.everyone
        return max(
            (self._counted(rows, most, self.arms), rows)
            for rows in {everyone, self.sets.rivals(everyone)}
        )

    def fits(self, rows: int, pulls: int, arms: list[int] | None = None) -> bool:
        """Tell whether `pulls` suffice for an unsolved set. No arm outside `arms` splits it."""
        if self._needs.get(rows, 1) > pulls:
            return False
        if rows in self._found and self._found[rows][0] <= pulls:
            return True
        if pulls > MAX_DEPTH:
            raise OutOfReach
        arms = self.arms if arms is None else arms
        if not self.obstacle(rows, pulls, arms):
            arm = self._last_pull(rows, arms) if pulls == 1 else self._first_pull(rows, pulls, arms)
            if arm is not None:
                if len(self._found) > self._entries:
                    raise OutOfReach
                self._found[rows] = pulls, arm
                return True
        if len(self._needs) > self._entries:
            self._needs.clear()
        self._needs[rows] = pulls + 1
        return False

    def obstacle(self, rows: int, pulls: int, arms: list[int]) -> int:
        """Return a subset that counting shows to need more than `pulls`, or else 0."""
        self.limit.spend(4 + len(arms) / 8)
        rivals, rare = self.sets.rivals(rows), self._rare
        size = rivals.bit_count()
        if size > self._leaves[pulls]:
            return rivals
        peeled = sorted([(rivals & rare[arm]).bit_count() for arm in arms])
        if size > 1 + sum(peeled[-pulls:]):
            return rivals
        if pulls >= _WORTH_COUNTING and self._counted(rivals, pulls + 1, arms) > pulls:
            return rivals
        return 0

    def options(self, rows: int, arms: list[int]) -> tuple[list[Option], list[int]]:
        """Return the different allowed pulls, likeliest first, and the arms that split the set."""
        split, solved = self.sets.split, self.sets.solved
        options: dict[tuple[int, ...], int] = {}
        splitting, work = [], 0
        for arm in arms:
            parts = split(rows, arm)
            work += len(parts)
            if len(parts) > 1:
                splitting.append(arm)
                if self.allowed is None or self.allowed(parts, arm):
                    unsolved = [part for part in parts if not solved(part)]
                    unsolved.sort(key=int.bit_count, reverse=True)
                    options.setdefault(tuple(unsolved), arm)
        self.limit.spend(work * (1 if self.allowed is None else 3))
        ranked = sorted(options, key=lambda parts: [part.bit_count() for part in parts])
        return [(options[parts], list(parts)) for parts in ranked], splitting

    def first_arm(self, rows: int) -> int:
        """Return the pull that starts the shallowest tree found for a set."""
        return self._found[rows][1]

    def tree(self, pulls: int) -> Tree:
        """Return a tree for the whole table, once `fits` has found one."""
        return self.sets.tree(pulls, lambda rows, _: self.first_arm(rows))

    def _first_pull(self, rows: int, pulls: int, arms: list[int]) -> int | None:
        options, arms = self.options(rows, arms)
        failed: list[int] = []
        for arm, parts in options:
            if parts and failed:
                outside = ~parts[0]
                if not all([known & outside for known in failed]):  # noqa: C419 (faster)
                    continue
            for part in parts:
                if not self.fits(part, pulls - 1, arms):
                    failed.append(part)
                    break
            else:
                return arm
        return None

    def _last_pull(self, rows: int, arms: list[int]) -> int | None:
        split, solved = self.sets.split, self.sets.solved
        for arm in arms:
            parts = split(rows, arm)
            self.limit.spend(len(parts) / 2)
            if all(map(solved, parts)) and (self.allowed is None or self.allowed(parts, arm)):
                return arm
        return None

    def _counted(self, rows: int, most: int, arms: list[int]) -> int:
        sets, size = self.sets, rows.bit_count()
        splits = [[part.bit_count() for part in sets.split(rows, arm)] for arm in arms]
        self.limit.spend(sum(map(len, splits)))
        one_answer = max([(served & rows).bit_count() for served in sets.served])
        upper_bounds = islice(most_served(splits, one_answer), most)
        return next((pulls for pulls, served in enumerate(upper_bounds) if served >= size), most)

    def _most_leaves(self) -> list[int]:
        """For each depth, the most rivals that any tree can serve. A solved cell holds one."""
        sets = self.sets
        splits = [
            [1 if sets.solved(cell) else cell.bit_count() for cell in sets.cells[arm]]
            for arm in sets.arms
        ]
        shapes, leaves = {tuple(sorted(split)) for split in splits}, [1]
        while len(leaves) <= MAX_DEPTH:
            if leaves[-2:-1] == leaves[-1:]:
                leaves.append(leaves[-1])
            else:
                leaves.append(max((sum(min(p, leaves[-1]) for p in s) for s in shapes), default=1))
        return leaves
