"""The policy of least worst-case regret when pulls are exact, by branch and bound."""

import math
from collections.abc import Sequence

from argbest.measures.search.bitsets import Bitsets
from argbest.measures.search.depth import MAX_DEPTH, DepthSearch
from argbest.measures.search.limit import Limit, OutOfReach
from argbest.measures.trees import Step, Tree, grow

_MAX_REMEMBERED = 1_000_000

State = tuple[int, int]
"""The rows still possible, and the pulls left."""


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
        self._limit, self._depths = limit, depths
        tops: dict[int, int] = {}
        for row, line in enumerate(rewards):
            tops[max(line)] = tops.get(max(line), 0) | 1 << row
        self._tops = sorted(tops.items(), reverse=True)
        self._floors: dict[State, float] = {}
        self._plans: dict[State, tuple[float, int, bool]] = {}  # Cost, arm, and whether it splits.

    def cost(self, rows: int, left: int, goal: float) -> float:
        """Return the cost of some policy if one is within `goal`, and else a floor above it."""
        state = rows, left
        if state in self._plans and self._plans[state][0] <= goal:
            return self._plans[state][0]
        if self._floors.get(state, -math.inf) > goal:
            return self._floors[state]
        if self._horizon - left > MAX_DEPTH or len(self._plans) > _MAX_REMEMBERED:
            raise OutOfReach
        cost, arm, splits = self._decide(rows, left, goal)
        if cost <= goal:
            self._plans[state] = cost, arm, splits
        else:
            if len(self._floors) > _MAX_REMEMBERED:
                self._floors.clear()
            self._floors[state] = cost
        return cost

    def tree(self) -> Tree:
        """Return the best policy found. A leaf's arm is pulled for the rest of the horizon."""
        sets = self._sets

        def step(state: State) -> Step[State]:
            (rows, left), (_, arm, splits) = state, self._plans[state]
            parts = sets.split(rows, arm) if splits else []
            return arm, [(sets.reward(part, arm), (part, left - 1)) for part in parts]

        return grow((sets.everyone, self._horizon), step)

    def _top(self, rows: int) -> int:
        return next(top for top, having in self._tops if having & rows)

    def _decide(self, rows: int, left: int, goal: float) -> tuple[float, int, bool]:
        sets, done = self._sets, self._horizon - left
        may_stop = self._depths is None or sets.solved(rows)
        if not may_stop and self._depths and not self._depths.fits(rows, left):
            return math.inf, -1, False
        best = self._horizon * self._top(rows)
        if left == 0:
            return best, sets.answer(rows), False
        least: float = math.inf
        options, stop = [], (math.inf, -1)
        for arm in sets.space.arms:
            parts = sets.split(rows, arm)
            self._limit.spend(2 * len(parts))
            paid = [self._rewards[part.bit_length() - 1][arm] for part in parts]
            if may_stop and len(parts) == 1:
                stop = min(stop, (best - left * paid[0], arm))
            elif len(parts) > 1:
                # At best, every later pull is a best arm.
                hopes = [(done + 1) * self._top(p) - r for p, r in zip(parts, paid, strict=True)]
                outcomes = sorted(zip(hopes, parts, paid, strict=True), key=_hardest_first)
                if max(hopes) > goal:
                    least = min(least, max(hopes))
                else:
                    options.append((max(map(int.bit_count, parts)), max(hopes), arm, outcomes))
        if stop[0] <= goal:
            return *stop, False
        failed: list[tuple[int, float]] = []
        for *_, arm, outcomes in sorted(options):
            worst = max(
                (
                    floor - r
                    for _, p, r in outcomes
                    for known, floor in failed
                    if known & p == known
                ),
                default=-math.inf,
            )
            for _, part, reward in outcomes:
                if worst > goal:
                    break
                worst = max(worst, (cost := self.cost(part, left - 1, goal + reward)) - reward)
                if worst > goal:
                    failed.append((part, cost))
            if worst <= goal:
                return worst, arm, True
            least = min(least, worst)
        return min(least, stop[0]), -1, False


def _hardest_first(outcome: tuple[int, int, int]) -> tuple[int, int]:
    return -outcome[0], -outcome[1].bit_count()
