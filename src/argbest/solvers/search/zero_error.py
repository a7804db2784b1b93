"""The best tree that is never wrong, by branch and bound: least depth, then fewest pulls."""

import contextlib
import math
from dataclasses import dataclass
from itertools import islice

from argbest.solvers.search.bitsets import Bitsets, Filter
from argbest.solvers.search.limit import Limit, OutOfReach
from argbest.solvers.search.version_space import Space, greedy_tree, most_by_branching, most_served
from argbest.solvers.trees import Tree, depth

MAX_DEPTH = 250
"""Deeper searches would overflow Python's stack, and could not finish anyway."""

_MEMORY = 2**28  # Bytes, for each of the two memos.
_WORTH_COUNTING = 4  # With fewer pulls left, searching is quicker than the full count.

Option = tuple[int, list[int]]
"""An arm, and the unsolved parts that it leaves, largest first."""

_SHORTENING_WORK = 150_000
_MAX_CLAIMS = 2000

Claim = tuple[int, int]
"""A set of rows, and pulls that it needs."""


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
        return list(islice(most_by_branching(splits, 1), MAX_DEPTH + 1))


@dataclass
class Sure:
    """No tree that is always right is shallower than `lower`. A huge table has no `search`."""

    space: Space
    lower: int
    tree: Tree
    search: DepthSearch | None = None

    @property
    def upper(self) -> int:
        """The depth of the tree."""
        return depth(self.tree)


def shallowest_tree(space: Space, limit: Limit, enough: int | None = None) -> Sure:
    """Lower the greedy tree's depth one pull at a time, and meanwhile raise the lower bound.

    With `enough`, stop once it is known whether that many pulls suffice.
    """
    tree = greedy_tree(space)
    best = Sure(space, min(1, depth(tree)), tree)
    with contextlib.suppress(OutOfReach):
        sets = Bitsets(space, limit)
        search = best.search = DepthSearch(sets, limit)
        best.lower = max(best.lower, search.lower_bound(best.upper)[0])
        if enough is not None:
            if best.lower <= enough < best.upper:
                _try_depth(best, search, enough, limit)
            return best
        work = 20_000.0
        while best.lower < best.upper:  # Either end may be the easy one, so they take turns.
            for pulls in dict.fromkeys([best.upper - 1, best.lower]):
                if best.lower <= pulls < best.upper:
                    last = best.lower + 1 == best.upper
                    _try_depth(best, search, pulls, limit if last else limit.share(1, work=work))
                    limit.check()
            work *= 1.5
    if best.search is not None:
        best.search.limit = limit
    return best


def _try_depth(best: Sure, search: DepthSearch, pulls: int, limit: Limit) -> None:
    search.limit = limit
    try:
        if search.fits(search.sets.everyone, pulls):
            best.tree = search.tree(pulls)
        else:
            best.lower = pulls + 1
    except OutOfReach:
        if best.lower + 1 == best.upper:
            raise


def shortened(best: Sure, limit: Limit) -> Tree:
    """Return a tree no deeper, with fewer pulls on average over the rows if one is found.

    Each pass tries twice as many arms at every node, so on a small table the last is exhaustive.
    """
    tree, search = best.tree, best.search
    if search is None or best.upper < 2:
        return tree
    least = sum(len(path) * len(rows) for path, _, rows in best.space.endings(tree))
    search.limit = limit.share(1, work=_SHORTENING_WORK)
    with contextlib.suppress(OutOfReach):
        for doubling in range(len(search.arms).bit_length() + 1):
            cheapest = _Cheapest(search, 2**doubling)
            if (total := cheapest.total(search.sets.everyone, best.upper, search.arms)) < least:
                least, tree = int(total), search.sets.tree(best.upper, cheapest.arm)
    return tree


class _Cheapest:
    def __init__(self, search: DepthSearch, width: int) -> None:
        self._search, self._width = search, width
        self._known: dict[tuple[int, int], tuple[float, int]] = {}

    def arm(self, rows: int, pulls: int) -> int:
        return self._known[rows, pulls][1]

    def total(self, rows: int, pulls: int, arms: list[int]) -> float:
        """Return the pulls summed over the rows of an unsolved set."""
        if (rows, pulls) not in self._known:
            options, arms = self._search.options(rows, arms)
            options.sort(key=lambda option: sum(map(_doubt, option[1])))
            least, tried = (math.inf, -1), 0
            for arm, parts in options:
                total: float = rows.bit_count() + sum(map(int.bit_count, parts))
                if total < least[0] and all(self._search.fits(p, pulls - 1, arms) for p in parts):
                    for part in parts:
                        total += self.total(part, pulls - 1, arms) - part.bit_count()
                    least, tried = min(least, (total, arm)), tried + 1
                    if tried == self._width:
                        break
            self._known[rows, pulls] = least
        return self._known[rows, pulls][0]


def _doubt(rows: int) -> float:
    return rows.bit_count() * math.log2(1 + rows.bit_count())


def adversary(best: Sure, limit: Limit) -> list[Claim] | None:
    """Return claims that prove the lower bound, each from earlier ones, unless too many."""
    search = best.search
    if search is None:
        return None
    claims: dict[Claim, None] = {}
    everyone, search.limit = search.sets.everyone, limit

    def prove(rows: int, pulls: int) -> int:
        """Add the claim that a subset of these rows needs `pulls`, and return that subset."""
        if pulls > 1 and (rivals := search.obstacle(rows, pulls - 1, search.arms)):
            rows = rivals
        elif pulls > 1 and (rows, pulls) not in claims:
            proved: list[int] = []
            for _, parts in search.options(rows, search.arms)[0]:
                if not any(known & part == known for part in parts for known in proved):
                    hard = next(part for part in parts if not search.fits(part, pulls - 2))
                    proved.append(prove(hard, pulls - 1))
        claims[rows, pulls] = None
        if len(claims) > _MAX_CLAIMS:
            raise OutOfReach
        return rows

    try:
        counted, rows = search.lower_bound(best.lower)
        if counted == best.lower:
            return [(rows, counted)]
        prove(everyone, best.lower)
    except OutOfReach:
        return None
    return list(claims)
