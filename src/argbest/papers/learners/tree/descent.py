"""The learner in Hanneke & Wang's Theorem 7: follow the tree down, then search the bucket."""

import math

import numpy as np

from argbest import gallery
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.jit import clear
from argbest.learners.elimination import Scheduled
from argbest.learners.fixed.shortlist import check_budget
from argbest.learners.protocol import SUB_GAUSSIAN, Prepared, Recipe


class Descent(Scheduled):
    """Each step compares one arm's average with 1/2. Unasked pulls are ignored."""

    total = 0.0

    def __init__(self, depth: int, bucket: int, per_node: int, per_leaf: int, half: float) -> None:
        super().__init__(1)
        self.inner = 2**depth - 1  # The inner nodes are the first arms, in heap order.
        self.bucket, self.per_node, self.per_leaf, self.half = bucket, per_node, per_leaf, half

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.move_to(0)

    def move_to(self, arm: int) -> None:
        self.active.members[0], self.total = arm, 0.0
        self.open(1, self.per_node if arm < self.inner else self.per_leaf)
        if arm >= self.inner:
            self.best = arm
            if (arm - self.inner) % self.bucket == self.bucket - 1:
                self.ending = arm  # The bucket's last arm needs no pull.

    def observe(self, arm: int, total: float, count: int) -> None:
        if self.take(arm, count) < 0:
            return
        self.total += total
        if not self.is_done():
            return
        high = self.total > self.half * self.each
        if arm < self.inner:
            child = 2 * arm + (2 if high else 1)
            self.move_to(child + max(0, child - self.inner) * (self.bucket - 1))
        elif high:
            self.ending = arm
        else:
            self.move_to(arm + 1)


def prepare(problem: Problem) -> Prepared:
    """Pull each node on the path 72 sd² ln(depth/delta) times, which is 18 ln(...) in [0, 1].

    Unless the leaves' rewards are certain, they take half of delta and 8 sd² ln(...) pulls each.
    """
    depth, bucket = _shape(problem)
    sd = min(problem.noise.spread or 0.0, 1e50)
    certain = problem.noise.bounds == (0.0, 1.0) or bucket == 1
    share = problem.delta if certain or depth == 0 else problem.delta / 2

    def pulls(gap: float, steps: int) -> int:
        return math.ceil(2 * (sd / gap) ** 2 * math.log(steps / share)) if sd and steps else 1

    per_node, per_leaf = pulls(1 / 6, depth), 1 if certain else pulls(1 / 2, bucket - 1)
    check_budget(budget := depth * per_node + (bucket - 1) * per_leaf)
    half = float(problem.scale.inward(0.5))
    return Prepared(Descent(depth, bucket, per_node, per_leaf, half), "proven", budget)


def _shape(problem: Problem) -> tuple[int, int]:
    rows, arms = problem.table.shape
    buckets = arms - rows + 1
    if buckets > 0 and buckets.bit_count() == 1 and rows % buckets == 0:
        depth, bucket = buckets.bit_length() - 1, rows // buckets
        same = np.array_equal(problem.table.means, gallery.tree(depth=depth, bucket=bucket).means)
        if same and not (problem.minimize or problem.tolerance):
            return depth, bucket
    raise InputError(
        "The learner descent serves only gallery:tree, maximised and with no tolerance."
    )


RECIPE = Recipe("walks down gallery:tree (Theorem 7)", prepare, ("table",), SUB_GAUSSIAN)
