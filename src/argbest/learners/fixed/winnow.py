"""Algorithm 1's draws from an implicit class, then phases that drop the arms that lag."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.core.problem import Problem
from argbest.learners.fixed.sampled import Sampled, Sampling, sampling_at
from argbest.learners.fixed.shortlist import check_budget, group_count
from argbest.learners.protocol import KNOWN_SIZE, NO_ARM, RUNNING, Prepared, Recipe

_MARGINS = [Fraction(sixteenths, 16) for sixteenths in range(1, 16)]
_MOST_PHASES = 14


class Phases(NamedTuple):
    """After phase r, each arm left has `groups` groups of `sizes[r]` pulls.

    A difference of two estimates is then trusted to `doubt / sqrt(sizes[r])`, which in the last
    phase is within `slack`.
    """

    sizes: list[int]
    groups: int
    doubt: float
    slack: float


class Winnow:
    """Finds an arm within the slack of the best on a list. Unasked pulls are ignored."""

    def __init__(self, arms: int, phases: Phases) -> None:
        check_budget(arms * phases.groups * phases.sizes[-1])
        self._count, self._phases = arms, phases

    def begin(self, rng: np.random.Generator) -> None:
        self._left = list(range(self._count))
        self._sums = np.zeros((self._count, self._phases.groups))
        self._phase = self._asked = self._told = 0
        self._step, self._leader = self._phases.sizes[0], 0 if self._count == 1 else NO_ARM

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self._block_at(self._asked)

    def reserve(self, arm: int, count: int) -> None:
        due, room = self._block_at(self._asked)
        if arm == due and count <= room:
            self._asked += count

    def observe(self, arm: int, total: float, count: int) -> None:
        due, room = self._block_at(self._told)
        if arm != due or count > room or self._told == self._asked:
            return
        self._sums[arm, self._told // self._step % self._phases.groups] += total
        self._told += count
        if self._told == len(self._left) * self._phases.groups * self._step:
            self._end_phase()

    def verdict(self) -> int:
        return self._leader if len(self._left) == 1 else RUNNING

    def leader(self) -> int:
        return self._leader

    def _block_at(self, position: int) -> tuple[int, int]:
        place = position // (self._step * self._phases.groups)
        if place >= len(self._left):
            return NO_ARM, 0
        return self._left[place], self._step - position % self._step

    def _end_phase(self) -> None:
        sizes, _, doubt, slack = self._phases
        size, left = sizes[self._phase], np.array(self._left)
        estimates = np.median(self._sums[left], axis=1) / size
        lags, width = estimates.max() - estimates, doubt / math.sqrt(size)
        self._leader = int(left[np.argmin(lags)])
        self._asked = self._told = 0
        if size == sizes[-1] or np.partition(lags, 1)[1] >= width - slack:
            self._left = [self._leader]
            return
        self._left = left[lags <= width].tolist()
        self._phase += 1
        self._step = sizes[self._phase] - size


def plan_phases(problem: Problem, arms: int, slack: Fraction) -> Phases:
    """Return phases that double, to find an arm within `slack` of the best but for delta/2."""
    sd, allowed = map(problem.scale.length, (problem.noise.spread or 0.0, float(slack)))
    if arms == 1 or sd == 0:
        return Phases([1], 1, 0.0, allowed)
    ratio = min(sd / allowed, 1e50)
    count = min(_MOST_PHASES, max(1, math.ceil(2 * math.log2(8 * ratio))))  # Down to 1 pull.
    if problem.noise.is_heavy:
        groups, spread = group_count(problem.delta / (2 * count * arms)), 32.0
    else:
        rarity = math.log(2 * count * (arms - 1) / problem.delta)
        groups, spread = 1, 4 * rarity
    sizes = {max(1, math.ceil(spread * ratio**2 / 2**halvings)) for halvings in range(count)}
    return Phases(sorted(sizes), groups, sd * math.sqrt(spread), allowed)


def prepare(problem: Problem) -> Prepared:
    """Share eps between the draws and the pulls in the way that makes the budget least."""

    def phases(sampling: Sampling, arms: int) -> Phases:
        return plan_phases(problem, arms, problem.exact_eps - sampling.margin)

    def budget(sampling: Sampling) -> int:
        sizes, groups, _, _ = phases(sampling, sampling.draws)
        return 0 if sampling.draws == 1 else sampling.draws * groups * sizes[-1]

    chosen = sampling_at(problem, [problem.exact_eps * share for share in _MARGINS], budget)
    learner = Sampled(chosen, lambda arms: Winnow(arms, phases(chosen, arms)), distinct=True)
    return Prepared(learner, "proven", budget=budget(chosen))


RECIPE = Recipe("draws arms, then drops those that lag", prepare, ("implicit",), KNOWN_SIZE)
