"""The least worst-case regret of a deterministic policy, when pulls are exact."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import to_count
from argbest.measures import checks
from argbest.measures.search.regrets import RegretSearch
from argbest.results import counted
from argbest.solvers.result import Measure, Side
from argbest.solvers.search.limit import TIME_LIMIT, Limit, OutOfReach
from argbest.solvers.search.space import Space, require_table
from argbest.solvers.search.sure import Sure, shallowest_tree
from argbest.solvers.trees import Node, Strategy, Tree, surely

MAX_CELLS = 4_000_000
MAX_REWARDS = 100_000
_FIRST_WORK = 50_000.0
_MOST_WORK = 1e12  # Only a search that is out of memory or depth fails so often.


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
        """Confirm in exact arithmetic that the policy's regret is at most `upper`.

        Args:
            problem: The problem that it was computed for.
        """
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
