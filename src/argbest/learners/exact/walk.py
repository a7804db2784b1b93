"""Draw a decision tree, and follow it."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from argbest.core.arms import Ints, frozen
from argbest.core.problem import Problem
from argbest.core.rounding import rounds_to
from argbest.jit import Jitable, clear, integers
from argbest.learners.draws import draw_cumulative
from argbest.learners.protocol import MISFIT, NO_ARM, RUNNING
from argbest.solvers.trees import Mixture, Tree

_SAME = 1e-9


class Walk(Jitable):
    """The trees' nodes, end to end. Node i has the branches from `first[i]` to `first[i + 1]`.

    Under noise, a node takes the average of `repeats` fresh pulls to its nearest branch, unless
    that is over `window` standard errors away. With a `window` of 0, pulls are exact.
    """

    node = told = 0
    lost = False
    total = 0.0

    def __init__(
        self,
        problem: Problem,
        mixture: Mixture,
        repeats: Sequence[int] | None = None,
        window: float = 0.0,
    ) -> None:
        """`repeats` has an entry for each node of each tree, and `window` is in learners' units."""
        trees, order = [tree for _, tree in mixture], -1 if problem.minimize else 1
        roots = [0, *itertools.accumulate(map(len, trees))][:-1]
        nodes = [(root, node) for root, tree in zip(roots, trees, strict=True) for node in tree]
        branches = [
            (r, root + child) for root, node in nodes for r, child in node.branches[::order]
        ]
        self.cumulative = frozen(np.cumsum([float(chance) for chance, _ in mixture]))
        self.roots = frozen(np.array(roots))
        self.arms = frozen(np.array([node.arm for _, node in nodes]))
        self.guesses = frozen(np.concatenate([_guesses(tree) for tree in trees]))
        self.repeats = frozen(np.array(repeats or [1] * len(nodes), dtype=np.int64))
        self.first = frozen(np.cumsum([0] + [len(node.branches) for _, node in nodes]))
        self.rewards = frozen(problem.scale.inward(np.array([float(r) for r, _ in branches])))
        self.children = frozen(np.array([child for _, child in branches], dtype=np.int64))
        self.window, self.scale = float(window), problem.scale
        self.means = frozen(problem.table.means)  # In the user's units.
        self.pending = integers(len(problem.arms))
        self.known = np.zeros(len(problem.arms))  # An exact reward or the last average, or NaN.

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.node = self.roots[draw_cumulative(rng, self.cumulative)]
        self.known[:] = math.nan

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        count = self.repeats[self.node] - self.told - self.pending[self.arms[self.node]]
        if self.verdict() != RUNNING or count <= 0:
            return NO_ARM, 0
        return self.arms[self.node], count

    def reserve(self, arm: int, count: int) -> None:
        self.pending[arm] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        self.pending[arm] -= count
        if self.window == 0:
            if math.isnan(self.known[arm]):
                self.known[arm] = total / count
            self.follow_known()
        elif self.verdict() == RUNNING and arm == self.arms[self.node]:
            if self.told + count <= self.repeats[self.node]:
                self.told += count
                self.total += total
            if self.told == self.repeats[self.node]:
                self.snap()

    def verdict(self) -> int:
        if self.lost:
            return MISFIT
        return (
            self.arms[self.node] if self.first[self.node] == self.first[self.node + 1] else RUNNING
        )

    def leader(self) -> int:
        return self.guesses[self.node]

    def row_is_out(self, row: int) -> bool:
        """Tell whether the rewards so far contradict a row. Only reports ask."""
        for arm in np.flatnonzero(~np.isnan(self.known)):
            cell, reward = self.scale.inward(self.means[row, arm]), self.known[arm]
            if abs(cell - reward) > self.window + _SAME * abs(cell) and not rounds_to(cell, reward):
                return True
        return False

    def nearest(self, reward: float) -> int:
        """Return the current node's branch whose reward is nearest."""
        low, high = self.first[self.node], self.first[self.node + 1] - 1
        while low < high:
            middle = (low + high) // 2
            if reward - self.rewards[middle] <= self.rewards[middle + 1] - reward:
                high = middle
            else:
                low = middle + 1
        return low

    def snap(self) -> None:
        average = self.total / self.told
        self.known[self.arms[self.node]] = average
        branch = self.nearest(average)
        reach = self.window / math.sqrt(self.told) + _SAME * abs(average)
        if abs(average - self.rewards[branch]) > reach:
            self.lost = True
        else:
            self.node, self.told, self.total = self.children[branch], 0, 0.0

    def follow_known(self) -> None:
        """Go down as far as the rewards so far allow, whoever asked for them."""
        while self.verdict() == RUNNING:
            reward = self.known[self.arms[self.node]]
            if math.isnan(reward):
                return
            branch = self.nearest(reward)
            if self.matches(reward, branch):
                self.node = self.children[branch]
            else:
                self.lost = True

    def matches(self, reward: float, branch: int) -> bool:
        """Tell whether the reward is this branch's, or a rounding that can mean no other."""
        low, high = self.first[self.node], self.first[self.node + 1] - 1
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
