"""The least worst-case regret of a deterministic policy, when pulls are exact."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import to_count
from argbest.measures import checks
from argbest.results import counted
from argbest.solvers.result import Measure, Side
from argbest.solvers.search.bitsets import Bitsets
from argbest.solvers.search.limit import TIME_LIMIT, Limit, OutOfReach
from argbest.solvers.search.version_space import Space, require_table
from argbest.solvers.search.zero_error import MAX_DEPTH, DepthSearch, Sure, shallowest_tree
from argbest.solvers.trees import Node, Step, Strategy, Tree, grow, surely

MAX_CELLS = 4_000_000
MAX_REWARDS = 100_000
_FIRST_WORK = 50_000.0
_MOST_WORK = 1e12  # Only a search that is out of memory or depth fails so often.

_MAX_REMEMBERED = 1_000_000

State = tuple[int, int]
"""The rows still possible, and the pulls left."""


@dataclass(frozen=True)
class Regret(Measure):
    """The least regret, with a policy whose regret is at most `upper` in every row.

    Attributes:
        horizon: The number of pulls.
        identify: Whether the policy must also be sure of a good arm in the end.
        strategy: The policy. It follows its tree, and then pulls the arm at the leaf for the rest
            of the horizon.
    """

    horizon: int
    identify: bool
    strategy: Strategy | None

    @property
    def certificate(self) -> dict[str, Any]:
        trees = self.strategy.to_dict() if self.strategy else {}
        return {"horizon": self.horizon, "identify": self.identify, **trees}

    @property
    def checkable(self) -> Side:
        return None if self.strategy is None else "the upper bound"

    def check(self, problem: Problem) -> bool:
        return checks.confirms_regret(problem, self.certificate, self.upper)

    def __str__(self) -> str:
        pulls = counted(self.horizon, "pull")
        if self.strategy is None:
            known = "No policy" if self.lower == math.inf else "No policy found in time"
            return f"{self._search_headline()}\n\n{known} is sure of a good arm after {pulls}."
        policy = self.strategy.outline("stay with")
        claim = f"Over {pulls}, this loses no more in any scenario:"
        return f"{self._search_headline()}\n\n{claim}\n{policy}"


def least_regret(
    problem: Problem, *, horizon: int, identify: bool = False, time_limit: float = TIME_LIMIT
) -> Regret:
    """Return the least regret over `horizon` exact pulls that one policy keeps in every scenario.

    Policies are deterministic, as in Theorem 22 of Brukhim et al.

    The table may have 4 million cells, with 100,000 different values.

    Args:
        problem: A problem on a table, with no noise.
        horizon: The number of pulls.
        identify: The policy must also be sure of a good arm in the end. The regret is infinite if
            none can be.
        time_limit: Seconds, after which the result is an interval.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> least_regret(problem, horizon=10).value
        2.0
    """
    table, limit = require_table(problem, "Least regret"), Limit.of(time_limit)
    horizon = to_count(horizon, "The horizon", least=0, most=10**18)
    if not problem.noise.is_exact:
        raise InputError(
            "Least regret is known only for exact pulls. Use `noise='none'`, or see a learner's "
            "regret under noise with: `simulate(problem, horizon=...)`."
        )
    if table.means.size > MAX_CELLS:
        raise InputError(f"Least regret needs a table of at most {MAX_CELLS:,} cells.")
    space = Space(problem)
    sure = shallowest_tree(space, limit.share(0.5), enough=horizon if identify else 0)
    if identify and sure.lower > horizon:
        return Regret("regret", math.inf, math.inf, horizon, identify, None)
    rewards, unit = _whole_rewards(space, -1 if problem.minimize else 1)
    lower, upper, tree = _bisect(space, sure, rewards, horizon, identify, limit)
    strategy = Strategy(surely(tree), table) if tree else None
    bounds = (Fraction(int(b), unit) if b < math.inf else b for b in (lower, upper))
    return Regret("regret", next(bounds), next(bounds), horizon, identify, strategy)


def _whole_rewards(space: Space, sign: int) -> tuple[np.ndarray, int]:
    """Return the cells in whole multiples of one unit, with larger ones better."""
    cells = np.column_stack([space.column(arm) for arm in space.arms])
    values, which = np.unique(cells, return_inverse=True)
    if len(values) > MAX_REWARDS:
        raise InputError(f"Least regret allows {MAX_REWARDS:,} different cells. Round the table.")
    exact = [space.table.fraction(value) for value in values.tolist()]
    unit = math.lcm(*{value.denominator for value in exact})
    whole = np.array([sign * int(value * unit) for value in exact], dtype=object)
    return whole[which].reshape(cells.shape), unit


def _bisect(
    space: Space, sure: Sure, rewards: np.ndarray, horizon: int, identify: bool, limit: Limit
) -> tuple[float, float, Tree | None]:
    """Start from the better of one arm and the sure tree, and narrow the interval in stages."""
    losses = rewards.max(axis=1)[:, None] - rewards
    safest = int(np.argmin(losses.max(axis=0)))
    starts: list[Tree] = [] if identify else [(Node(safest),)]
    starts += [sure.tree] if sure.upper <= horizon else []
    upper, tree = min(
        ((_worst_regret(space, losses, tree, horizon), tree) for tree in starts),
        default=(math.inf, None),
    )
    lower = losses[:, safest].max() if horizon else 0
    if sure.search is None or tree is None:
        return lower, upper, tree
    sets = sure.search.sets
    search = RegretSearch(sets, rewards.tolist(), horizon, limit, sure.search if identify else None)
    work = _FIRST_WORK
    while lower < upper and not limit.is_spent and work < _MOST_WORK:
        for eighths in (4, 8, 1):  # The middle may be far harder than either end.
            goal = lower + (upper - lower - 1) * eighths // 8
            search.limit = sure.search.limit = limit.share(1, work=work)
            try:
                cost = search.cost(sets.everyone, horizon, goal, space.arms)
            except OutOfReach:
                work *= 1.5
                continue
            if cost <= goal:
                upper, tree = cost, search.tree()
            else:
                lower = cost
            if lower >= upper:
                break
    return lower, upper, tree


def _worst_regret(space: Space, losses: np.ndarray, tree: Tree, horizon: int) -> float:
    return max(
        (losses[rows[:, None], path].sum(axis=1) + (horizon - len(path)) * losses[rows, arm]).max()
        for path, arm, rows in space.endings(tree)
    )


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
