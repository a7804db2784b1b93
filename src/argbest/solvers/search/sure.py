"""The best tree that is never wrong: least depth first, then fewest pulls on average."""

import contextlib
import math
from dataclasses import dataclass

from argbest.solvers.search.bitsets import Bitsets
from argbest.solvers.search.depth import DepthSearch
from argbest.solvers.search.greedy import greedy_tree
from argbest.solvers.search.limit import Limit, OutOfReach
from argbest.solvers.search.space import Space
from argbest.solvers.trees import Tree, depth

_SHORTENING_WORK = 150_000
_MAX_CLAIMS = 2000

Claim = tuple[int, int]
"""A set of rows, and pulls that it needs."""


@dataclass
class Sure:
    """No tree that is always right is shallower than `lower`. A huge table has no `search`."""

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
    best = Sure(min(1, depth(tree)), tree)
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


def shortened(space: Space, best: Sure, limit: Limit) -> Tree:
    """Return a tree no deeper, with fewer pulls on average over the rows if one is found.

    Each pass tries twice as many arms at every node, so on a small table the last is exhaustive.
    """
    tree, search = best.tree, best.search
    if search is None or best.upper < 2:
        return tree
    least = sum(len(path) * len(rows) for path, _, rows in space.endings(tree))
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
