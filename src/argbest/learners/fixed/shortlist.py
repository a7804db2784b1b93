"""Draw a shortlist of arms, pull each equally often, and answer the best estimate."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import rational
from argbest.jit import clear, flags, jitable
from argbest.learners.draws import draw_cumulative
from argbest.learners.elimination import Scheduled
from argbest.learners.fixed.sampled import Sampled, Sampling, draws_for, sampling_at
from argbest.learners.protocol import ANY_ASSUMPTION, RUNNING, Prepared
from argbest.solvers.covering import solve_cover

ANY_CLASS = (*ANY_ASSUMPTION, "implicit")
MAX_BUDGET = 2**53


class Shortlist(Scheduled):
    """An entry's estimate is the median of its groups' sums, so one group gives the plain mean.

    With no `cumulative` weights to draw from, the list is every arm once.
    """

    total = 0.0  # Of the group being pulled.
    top = -math.inf  # The best estimate so far.

    def __init__(
        self, weights: Floats, pulls_each: list[float], *, distinct: bool, groups: int = 1
    ) -> None:
        """`pulls_each[k]` is a group's size in a list of k entries, up to the number of draws."""
        draws = len(pulls_each) - 1
        longest = min(draws, int(np.count_nonzero(weights))) if distinct else draws
        check_budget(pulls_each[longest] * groups * longest)
        super().__init__(draws, groups)
        self.cumulative, self.distinct = frozen(np.cumsum(weights)), distinct
        self.pulls_each = frozen(np.ceil(pulls_each[: longest + 1]).astype(np.int64))
        self.budget = int(self.pulls_each[longest]) * groups * longest
        self.drawn = flags(len(weights))
        self.sums = np.zeros(groups)  # Of the current entry's finished groups, in order of size.

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        if len(self.cumulative) == 0:
            self.active.begin()
        for _ in range(len(self.active.members) - self.active.size):
            arm = draw_cumulative(rng, self.cumulative)
            if not (self.distinct and self.drawn[arm]):
                self.active.add(arm)
                self.drawn[arm] = True
        self.open(self.active.size, self.pulls_each[self.active.size])
        if self.is_done():
            self.best = self.active.members[0]

    def observe(self, arm: int, total: float, count: int) -> None:
        block = self.take(arm, count)
        if block < 0:
            return
        self.total += total
        if self.told < (block + 1) * self.each:
            return
        group = block % self.groups
        _insert(self.sums, group, self.total)
        self.total = 0.0
        if group == self.groups - 1 and self.sums[group // 2] > self.top:
            self.top, self.best = self.sums[group // 2], arm

    def verdict(self) -> int:
        return self.best if self.is_done() else RUNNING


@jitable
def _insert(ordered: Floats, filled: int, value: float) -> None:
    while filled > 0 and ordered[filled - 1] > value:
        ordered[filled] = ordered[filled - 1]
        filled -= 1
    ordered[filled] = value


def any_arm(arms: int) -> Prepared:
    """Answer the first arm with no pull, which is enough when `all_good`."""
    learner = Shortlist(np.zeros(0), [0] * (arms + 1), distinct=False)
    return Prepared(learner, "proven", budget=0)


def all_good(problem: Problem) -> bool:
    """Tell whether every arm is good whatever the means."""
    bounded = problem.noise.bounds is not None
    return len(problem.arms) == 1 or (bounded and problem.scale.length(problem.eps) >= 1)


def prepare_shortlist(
    problem: Problem,
    group_size: Callable[[int], float],
    *,
    distinct: bool = False,
    groups: Callable[[int], int] = lambda draws: 1,
    weights: Any = None,
) -> Prepared:
    """Set up a shortlist on any class, given the size of a group for a list of k entries.

    The best distribution over a table's arms is not unique, so the settings hold the one chosen,
    and `weights` gives it back.
    """
    if not problem.is_listed:
        sampling = sampling_at(problem, [problem.exact_eps / 2], lambda found: found.draws)
        return _prepare_sampled(sampling, group_size, distinct, groups(sampling.draws))
    weights, draws = covering_draws(problem, weights)
    if distinct:
        sizes = [group_size(k) for k in range(1, min(draws, int(np.count_nonzero(weights))) + 1)]
    else:
        sizes = [group_size(draws)]
    sizes = [0.0, *sizes, *sizes[-1:] * (draws - len(sizes))]
    learner = Shortlist(weights, sizes, distinct=distinct, groups=groups(draws))
    if problem.assumption.basis != "rows":
        return Prepared(learner, "proven", learner.budget, uses_assumption=False)
    return Prepared(learner, "proven", learner.budget, {"weights": weights.tolist()})


def _prepare_sampled(
    sampling: Sampling, group_size: Callable[[int], float], distinct: bool, groups: int
) -> Prepared:
    def over(entries: int) -> Shortlist:
        sizes = [0.0 if sampling.sure else group_size(entries)] * (entries + 1)
        return Shortlist(np.zeros(0), sizes, distinct=False, groups=groups)

    budget = 0 if sampling.sure else sampling.draws * groups * math.ceil(group_size(sampling.draws))
    return Prepared(Sampled(sampling, over, distinct=distinct), "proven", budget=budget)


def covering_draws(problem: Problem, stored: Any = None) -> tuple[Floats, int]:
    """Return a distribution over arms, and draws enough for an eps/2-good one but for delta/2."""
    if problem.eps == 0 or problem.delta == 0:
        raise InputError("Drawing arms at random needs eps and delta above 0.")
    weights = np.full(len(problem.arms), 1 / len(problem.arms))
    margin = problem.exact_eps / 2 - 2 * rational(problem.tolerance)
    if problem.assumption.basis != "rows" or margin < 0:
        return weights, draws_for(weights[0], problem.delta)
    good = problem.table.good(margin, minimize=problem.minimize)
    if stored is None:
        cover, weights = solve_cover(good), 0 * weights
        weights[list(cover.columns)] = list(map(float, cover.columns.values()))
    elif not isinstance(stored, list) or len(stored) != len(weights) or min(stored) < 0:
        raise InputError("weights is a list with a chance for each arm, as a study stores it.")
    else:
        weights = np.array(stored, dtype=np.float64)
    used = np.flatnonzero(weights)
    covered = float((good[:, used] @ weights[used]).min() / weights.sum())
    if not covered > 0:
        raise InputError("These weights give some row no good arm.")
    return weights, draws_for(covered, problem.delta)


def group_count(chance: float) -> int:
    """Return enough groups, each wrong 1 time in 8, that their median is wrong with this chance."""
    return math.ceil(2 * math.log(1 / chance) / math.log(16 / 7)) | 1


def noise_to_eps(problem: Problem) -> float:
    """Return (sd / eps)², where sd is the noise's scale."""
    if problem.eps == 0:
        raise InputError("A fixed number of pulls needs an eps above 0.")
    return min((problem.noise.spread or 0.0) / problem.eps, 1e100) ** 2


def check_budget(pulls: float) -> None:
    """Refuse more pulls than can be counted exactly."""
    if pulls > MAX_BUDGET:
        raise InputError(f"This needs over {MAX_BUDGET:.0e} pulls. Use a larger eps.")
