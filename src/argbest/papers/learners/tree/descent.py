"""The learner in Hanneke & Wang's Theorem 7: follow the tree down, then search the bucket."""

import math
from typing import NamedTuple

import numpy as np

from argbest import gallery
from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.jit import Record, jitable, record
from argbest.learners.fixed.shortlist import check_budget
from argbest.learners.protocol import NO_ARM, RUNNING, SUB_GAUSSIAN, Prepared, Recipe

_STATE = record(int, "arm asked told found")


@jitable
class Descent(NamedTuple):
    """Each step compares one arm's average with 1/2. Unasked pulls are ignored."""

    inner: int  # The number of inner nodes, which are the first arms, in heap order.
    bucket: int
    per_node: int
    per_leaf: int
    half: float
    state: Record
    total: Floats

    def begin(self, rng: np.random.Generator) -> None:
        self.state[0]["found"] = 0
        self.move_to(0)

    def move_to(self, arm: int) -> None:
        state = self.state[0]
        state["arm"], state["asked"], state["told"] = arm, 0, 0
        self.total[0] = 0.0
        if arm >= self.inner and (arm - self.inner) % self.bucket == self.bucket - 1:
            state["found"] = 1  # The bucket's last arm needs no pull.

    def step_size(self) -> int:
        return self.per_node if self.state[0]["arm"] < self.inner else self.per_leaf

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.state[0]["arm"], self.step_size() - self.state[0]["asked"]

    def reserve(self, arm: int, count: int) -> None:
        state = self.state[0]
        if arm == state["arm"] and state["asked"] + count <= self.step_size():
            state["asked"] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        state = self.state[0]
        if arm != state["arm"] or state["told"] + count > self.step_size():
            return
        state["told"] += count
        state["asked"] = max(state["asked"], state["told"])
        self.total[0] += total
        if state["told"] < self.step_size():
            return
        high = self.total[0] > self.half * self.step_size()
        if arm < self.inner:
            child = 2 * arm + (2 if high else 1)
            self.move_to(child + max(0, child - self.inner) * (self.bucket - 1))
        elif high:
            state["found"] = 1
        else:
            self.move_to(arm + 1)

    def verdict(self) -> int:
        return self.state[0]["arm"] if self.state[0]["found"] else RUNNING

    def leader(self) -> int:
        return self.state[0]["arm"] if self.state[0]["arm"] >= self.inner else NO_ARM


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
    state = np.zeros(1, _STATE), np.zeros(1)
    half = float(problem.scale.inward(0.5))
    return Prepared(
        Descent(2**depth - 1, bucket, per_node, per_leaf, half, *state), "proven", budget
    )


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
