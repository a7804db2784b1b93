"""The exact measures by plain enumeration, straight from their definitions."""

import functools
import itertools
import math
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog


class Plain:
    """A small table of whole numbers or fractions, where larger is better."""

    def __init__(self, cells, eps):
        self.cells = [list(row) for row in cells]
        self.rows, self.arms = tuple(range(len(cells))), range(len(cells[0]))
        self.good = [[max(row) - cell <= eps for cell in row] for row in self.cells]
        self.eps = eps
        self.outcomes = functools.cache(self.outcomes)

    def split(self, rows, *arms):
        parts = {}
        for row in rows:
            parts.setdefault(tuple(self.cells[row][arm] for arm in arms), []).append(row)
        return {seen: tuple(part) for seen, part in sorted(parts.items())}

    def solved(self, rows):
        return any(all(self.good[row][arm] for row in rows) for arm in self.arms)

    def depth(self):
        @functools.cache
        def needs(rows):
            if self.solved(rows):
                return 0
            splits = (self.split(rows, arm).values() for arm in self.arms)
            return 1 + min(max(map(needs, parts)) for parts in splits if len(parts) > 1)

        return needs(self.rows)

    def least_total_pulls(self, rows, pulls):
        if self.solved(rows):
            return 0
        splits = (self.split(rows, arm).values() for arm in self.arms if pulls)
        totals = (
            sum(self.least_total_pulls(p, pulls - 1) for p in ps) for ps in splits if len(ps) > 1
        )
        return len(rows) + min(totals, default=math.inf)

    def outcomes(self, rows, pulls, gap=0):
        """Every set of rows in which some tree is right, using only pulls with this gap."""
        found = {frozenset(row for row in rows if self.good[row][arm]) for arm in self.arms}
        for arm in self.arms if pulls else ():
            parts = self.split(rows, arm)
            if all(high - low >= gap for (low,), (high,) in itertools.pairwise(parts)):
                below = [self.outcomes(part, pulls - 1, gap) for part in parts.values()]
                found |= {frozenset().union(*won) for won in itertools.product(*below)}
        return [won for won in found if not any(won < other for other in found)]

    def success(self, pulls, gap=0):
        return self.value(self.outcomes(self.rows, pulls, gap))

    def fixed_success(self, pulls):
        found = set()
        for arms in itertools.combinations(self.arms, pulls):
            below = [self.outcomes(part, 0) for part in self.split(self.rows, *arms).values()]
            found |= {frozenset().union(*won) for won in itertools.product(*below)}
        return self.value(found)

    def value(self, outcomes):
        return game_value([[row in won for row in self.rows] for won in outcomes])

    def queries(self, delta, adaptive=True):
        success = self.success if adaptive else self.fixed_success
        return next(pulls for pulls in itertools.count() if success(pulls) >= 1 - delta - 1e-9)

    def gap(self, delta):
        pulls = self.queries(delta)
        gaps = {abs(a[arm] - b[arm]) for a in self.cells for b in self.cells for arm in self.arms}
        ranked = [math.inf, *sorted(gaps, reverse=True)]
        return next(gap for gap in ranked if self.success(pulls, gap) >= 1 - delta - 1e-9)

    def eluder(self):
        pairs = [
            [abs(x - y) for x, y in zip(a, b, strict=True)]
            for a, b in itertools.combinations(self.cells, 2)
        ]

        @functools.cache
        def longest(scale, earlier):
            """As Russo and Van Roy put it: within the scale before, and beyond it now."""
            close = [pair for pair in pairs if sum(pair[arm] ** 2 for arm in earlier) <= scale**2]
            arms = {arm for pair in close for arm in self.arms if pair[arm] > scale}
            return max((1 + longest(scale, earlier | {arm}) for arm in arms), default=0)

        tiny = Fraction(1, 10**6)
        scales = {d - tiny for pair in pairs for d in pair if d > self.eps} | {self.eps}
        return max(longest(scale, frozenset()) for scale in scales)

    def regret(self, horizon, identify):
        @functools.cache
        def cost(rows, left):
            if left == 0:
                best = horizon * max(max(self.cells[row]) for row in rows)
                return best if self.solved(rows) or not identify else math.inf
            return min(
                max(cost(part, left - 1) - paid for (paid,), part in self.split(rows, arm).items())
                for arm in self.arms
            )

        return cost(self.rows, horizon)

    def coin_success(self, pulls):
        """The cells are chances of a 1. List every tree's chance of success in each row."""
        chances = np.array(self.cells, dtype=float).T
        trees = answers = np.array(self.good, dtype=float).T
        for _ in range(pulls):
            pulled = [c * one + (1 - c) * zero for c in chances for one in trees for zero in trees]
            trees = np.unique([*answers, *pulled], axis=0)
        return game_value(trees)


def game_value(strategies):
    chances = np.array(strategies, dtype=float).T
    return 1 / linprog(np.ones(chances.shape[1]), A_ub=-chances, b_ub=-np.ones(len(chances))).fun
