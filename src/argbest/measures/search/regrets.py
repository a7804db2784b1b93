"""The policy of least worst-case regret when pulls are exact, by branch and bound."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from argbest.solvers.search.bitsets import Bitsets
from argbest.solvers.search.depth import MAX_DEPTH, DepthSearch
from argbest.solvers.search.limit import Limit, OutOfReach
from argbest.solvers.trees import Step, Tree, grow

_MAX_REMEMBERED = 1_000_000

State = tuple[int, int]
"""The rows still possible, and the pulls left."""


class _Option(NamedTuple):
    largest: int  # The size of the largest part.
    hope: int  # The cost if every later pull were a best arm.
    arm: int
    outcomes: list[tuple[int, int, int]]  # For each part: its hope, its rows and its reward.


class RegretSearch:
    """A state's cost is the worst, over its rows, of the best total less the rewards to come.

    A pull that splits nothing can wait, so a policy splits for a while and then repeats one arm.
    `rewards[row][arm]` are whole numbers, and larger is better. With `depths`, the rows must be
    solved in the end.
    """

    def __init__(
        self,
        sets: Bitsets,
        rewards: Sequence[Sequence[int]],
        horizon: int,
        limit: Limit,
        depths: DepthSearch | None,
    ) -> None:
        self._sets, self._rewards, self._horizon = sets, rewards, horizon
        self.limit, self._depths = limit, depths
        tops: dict[int, int] = {}
        for row, line in enumerate(rewards):
            tops[max(line)] = tops.get(max(line), 0) | 1 << row
        self._tops = sorted(tops.items(), reverse=True)
        self._lower_bounds: dict[State, float] = {}
        self._plans: dict[State, tuple[float, int, bool]] = {}  # Cost, arm, and whether it splits.

    def cost(self, rows: int, left: int, goal: float, arms: Sequence[int]) -> float:
        """Return the cost of some policy if one is within `goal`, and else a lower bound above it.

        `arms` holds all that split the rows, and the best of those that do not.
        """
        state = rows, left
        if state in self._plans and self._plans[state][0] <= goal:
            return self._plans[state][0]
        if self._lower_bounds.get(state, -math.inf) > goal:
            return self._lower_bounds[state]
        if self._horizon - left > MAX_DEPTH or len(self._plans) > _MAX_REMEMBERED:
            raise OutOfReach
        cost, arm, splits = self._decide(rows, left, goal, arms)
        if cost <= goal:
            self._plans[state] = cost, arm, splits
        else:
            if len(self._lower_bounds) > _MAX_REMEMBERED:
                self._lower_bounds.clear()
            self._lower_bounds[state] = cost
        return cost

    def tree(self) -> Tree:
        """Return the best policy found. A leaf's arm is pulled for the rest of the horizon."""
        sets = self._sets

        def step(state: State) -> Step[State]:
            (rows, left), (_, arm, splits) = state, self._plans[state]
            parts = sets.split(rows, arm) if splits else []
            return arm, [(sets.reward(part, arm), (part, left - 1)) for part in parts]

        return grow((sets.everyone, self._horizon), step)

    def _can_finish(self, rows: int, left: int) -> bool:
        return self._depths is None or self._sets.solved(rows) or self._depths.fits(rows, left)

    def _top(self, rows: int) -> int:
        return next(top for top, having in self._tops if having & rows)

    def _decide(
        self, rows: int, left: int, goal: float, arms: Sequence[int]
    ) -> tuple[float, int, bool]:
        if not self._can_finish(rows, left):
            return math.inf, -1, False
        best = self._horizon * self._top(rows)
        if left == 0:
            return best, self._sets.answer(rows), False
        options, steady = self._options(rows, left, arms)
        may_stop = self._can_finish(rows, 0)
        least = best - left * steady[0][0] if steady and may_stop else math.inf
        if least <= goal:
            return least, steady[0][1], False
        arms = [option.arm for option in options] + [arm for _, arm in steady]
        failed: list[tuple[int, float]] = []
        for option in options:
            worst = option.hope if option.hope > goal else _known_lower_bound(option, failed)
            if worst <= goal and not all(self._can_finish(o[1], left - 1) for o in option.outcomes):
                continue
            for _, part, reward in option.outcomes:
                if worst > goal:
                    break
                cost = self.cost(part, left - 1, goal + reward, arms)
                if (worst := max(worst, cost - reward)) > goal:
                    failed.append((part, cost))
            if worst <= goal:
                return worst, option.arm, True
            least = min(least, worst)
        return least, -1, False

    def _options(
        self, rows: int, left: int, arms: Sequence[int]
    ) -> tuple[list[_Option], list[tuple[int, int]]]:
        """Return the pulls that split, most even first, and any best other one with its reward."""
        options, steady, pulls = [], [], self._horizon - left + 1
        for arm in arms:
            parts = self._sets.split(rows, arm)
            self.limit.spend(2 * len(parts))
            paid = [self._rewards[part.bit_length() - 1][arm] for part in parts]
            if len(parts) == 1:
                steady.append((paid[0], arm))
                continue
            hopes = [pulls * self._top(p) - reward for p, reward in zip(parts, paid, strict=True)]
            outcomes = sorted(zip(hopes, parts, paid, strict=True), key=_hardest_first)
            options.append(_Option(max(map(int.bit_count, parts)), max(hopes), arm, outcomes))
        return sorted(options), sorted(steady)[-1:]


def _known_lower_bound(option: _Option, failed: list[tuple[int, float]]) -> float:
    """A set costs at least as much as any subset of it."""
    lower_bounds = (
        lower_bound - reward
        for _, part, reward in option.outcomes
        for known, lower_bound in failed
        if known & part == known
    )
    return max(lower_bounds, default=-math.inf)


def _hardest_first(outcome: tuple[int, int, int]) -> tuple[int, int]:
    return -outcome[0], -outcome[1].bit_count()
