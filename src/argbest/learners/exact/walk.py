"""Draw a decision tree, and follow it."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints, frozen
from argbest.core.problem import Problem, Scale
from argbest.core.rounding import rounds_to
from argbest.jit import Record, jitable, record
from argbest.learners.draws import draw_cumulative
from argbest.learners.protocol import MISFIT, NO_ARM, RUNNING
from argbest.solvers.trees import Mixture, Tree

_STATE = record(int, "node told lost")
_SAME = 1e-9


@jitable
class Walk(NamedTuple):
    """The trees' nodes, end to end. Node i has the branches from `first[i]` to `first[i + 1]`.

    Under noise, a node takes the average of `repeats` fresh pulls to its nearest branch, unless
    that is over `window` standard errors away. With a `window` of 0, pulls are exact.
    """

    cumulative: Floats
    roots: Ints
    arms: Ints
    guesses: Ints
    repeats: Ints
    first: Ints
    rewards: Floats
    children: Ints
    window: float
    means: Floats  # In the user's units.
    scale: Scale
    state: Record
    total: Floats
    pending: Ints  # Per arm.
    known: Floats  # Per arm: its exact reward or its last average, or NaN.

    @classmethod
    def start(
        cls,
        problem: Problem,
        mixture: Mixture,
        repeats: Sequence[int] | None = None,
        window: float = 0.0,
    ) -> "Walk":
        """`repeats` has an entry for each node of each tree, and `window` is in learners' units."""
        trees = [tree for _, tree in mixture]
        roots = [0, *itertools.accumulate(map(len, trees))][:-1]
        nodes = [(root, node) for root, tree in zip(roots, trees, strict=True) for node in tree]
        order = -1 if problem.minimize else 1
        branches = [
            (r, root + child) for root, node in nodes for r, child in node.branches[::order]
        ]
        return cls(
            frozen(np.cumsum([float(chance) for chance, _ in mixture])),
            frozen(np.array(roots)),
            frozen(np.array([node.arm for _, node in nodes])),
            frozen(np.concatenate([_guesses(tree) for tree in trees])),
            frozen(np.array(repeats or [1] * len(nodes), dtype=np.int64)),
            frozen(np.cumsum([0] + [len(node.branches) for _, node in nodes])),
            frozen(problem.scale.inward(np.array([r for r, _ in branches], dtype=np.float64))),
            frozen(np.array([child for _, child in branches], dtype=np.int64)),
            float(window),
            problem.table.means,
            problem.scale,
            np.zeros(1, _STATE),
            np.zeros(1),
            np.zeros(len(problem.arms), dtype=np.int64),
            np.zeros(len(problem.arms)),
        )

    def begin(self, rng: np.random.Generator) -> None:
        state = self.state[0]
        state["node"] = self.roots[draw_cumulative(rng, self.cumulative)]
        state["told"], state["lost"], self.total[0] = 0, 0, 0.0
        for arm in range(len(self.known)):
            self.pending[arm], self.known[arm] = 0, math.nan

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        state = self.state[0]
        node = state["node"]
        count = self.repeats[node] - state["told"] - self.pending[self.arms[node]]
        if self.verdict() != RUNNING or count <= 0:
            return NO_ARM, 0
        return self.arms[node], count

    def reserve(self, arm: int, count: int) -> None:
        self.pending[arm] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        state = self.state[0]
        self.pending[arm] -= count
        node = state["node"]
        if self.window == 0:
            if math.isnan(self.known[arm]):
                self.known[arm] = total / count
            self.follow_known()
        elif self.verdict() == RUNNING and arm == self.arms[node]:
            if state["told"] + count <= self.repeats[node]:
                state["told"] += count
                self.total[0] += total
            if state["told"] == self.repeats[node]:
                self.snap()

    def verdict(self) -> int:
        state = self.state[0]
        node = state["node"]
        if state["lost"]:
            return MISFIT
        return self.arms[node] if self.first[node] == self.first[node + 1] else RUNNING

    def leader(self) -> int:
        return self.guesses[self.state[0]["node"]]

    def row_is_out(self, row: int) -> bool:
        """Tell whether the rewards so far contradict a row. Only reports ask."""
        for arm in np.flatnonzero(~np.isnan(self.known)):
            cell, reward = self.scale.inward(self.means[row, arm]), self.known[arm]
            if abs(cell - reward) > self.window + _SAME * abs(cell) and not rounds_to(cell, reward):
                return True
        return False

    def nearest(self, reward: float) -> int:
        """Return the current node's branch whose reward is nearest."""
        state = self.state[0]
        low, high = self.first[state["node"]], self.first[state["node"] + 1] - 1
        while low < high:
            middle = (low + high) // 2
            if reward - self.rewards[middle] <= self.rewards[middle + 1] - reward:
                high = middle
            else:
                low = middle + 1
        return low

    def snap(self) -> None:
        state = self.state[0]
        average = self.total[0] / state["told"]
        self.known[self.arms[state["node"]]] = average
        branch = self.nearest(average)
        reach = self.window / math.sqrt(state["told"]) + _SAME * abs(average)
        if abs(average - self.rewards[branch]) > reach:
            state["lost"] = 1
        else:
            state["node"], state["told"], self.total[0] = self.children[branch], 0, 0.0

    def follow_known(self) -> None:
        """Go down as far as the rewards so far allow, whoever asked for them."""
        state = self.state[0]
        while self.verdict() == RUNNING:
            node = state["node"]
            reward = self.known[self.arms[node]]
            if math.isnan(reward):
                return
            branch = self.nearest(reward)
            if self.matches(reward, branch):
                state["node"] = self.children[branch]
            else:
                state["lost"] = 1

    def matches(self, reward: float, branch: int) -> bool:
        """Tell whether the reward is this branch's, or a rounding that can mean no other."""
        state = self.state[0]
        low, high = self.first[state["node"]], self.first[state["node"] + 1] - 1
        mine = self.rewards[branch]
        size = max(abs(mine), 1e-3 * (self.rewards[high] - self.rewards[low]))
        if abs(reward - mine) <= _SAME * size:
            return True
        for other in (branch - 1, branch + 1):
            if low <= other <= high and rounds_to(self.rewards[other], reward):
                return False
        return rounds_to(mine, reward)


def _guesses(tree: Tree) -> Ints:
    """For each node, the answer reached by always taking the branch with most paths below it."""
    paths, guesses = [1] * len(tree), [node.arm for node in tree]
    for index in reversed(range(len(tree))):
        if children := [child for _, child in tree[index].branches]:
            paths[index] = sum(paths[child] for child in children)
            guesses[index] = guesses[max(children, key=paths.__getitem__)]
    return np.array(guesses)
