"""Algorithm 1's draws from an implicit class, then phases that drop the arms that lag."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.core.problem import Problem
from argbest.jit import clear
from argbest.learners.elimination import Scheduled
from argbest.learners.fixed.sampled import Sampled, Sampling, sampling_at
from argbest.learners.fixed.shortlist import check_budget, group_count
from argbest.learners.protocol import KNOWN_SIZE, Prepared, Recipe

_MARGINS = [Fraction(sixteenths, 16) for sixteenths in range(1, 16)]
_MOST_PHASES = 14


class Phases(NamedTuple):
    """After phase r, each arm left has `groups` groups of `sizes[r]` pulls.

    A difference of two estimates is then trusted to `radius / sqrt(sizes[r])`, which in the last
    phase is within `slack`.
    """

    sizes: list[int]
    groups: int
    radius: float
    slack: float


class Winnow(Scheduled):
    """Finds an arm within the slack of the best on a list."""

    phase = 0

    def __init__(self, arms: int, phases: Phases) -> None:
        check_budget(arms * phases.groups * phases.sizes[-1])
        super().__init__(arms, phases.groups)
        self._phases, self._sums = phases, np.zeros((arms, phases.groups))

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.active.begin()
        self.open(self.active.size, self._phases.sizes[0])
        if self.active.size == 1:
            self.best = self.ending = 0

    def observe(self, arm: int, total: float, count: int) -> None:
        if self.told < self.asked and (block := self.take(arm, count)) >= 0:
            self._sums[arm, block % self.groups] += total
            if self.is_done():
                self._end_phase()

    def _end_phase(self) -> None:
        sizes, _, radius, slack = self._phases
        size, left = sizes[self.phase], self.active.arms()
        estimates = np.median(self._sums[left], axis=1) / size
        lags, width = estimates.max() - estimates, radius / math.sqrt(size)
        self.best = int(left[np.argmin(lags)])
        if size == sizes[-1] or np.partition(lags, 1)[1] >= width - slack:
            self.ending = self.best
            return
        kept = left[lags <= width]
        left[: len(kept)] = kept
        self.phase += 1
        self.open(len(kept), sizes[self.phase] - size)


def plan_phases(problem: Problem, arms: int, slack: Fraction) -> Phases:
    """Return phases that double, to find an arm within `slack` of the best but for delta/2."""
    sd, allowed = map(problem.scale.length, (problem.noise.spread or 0.0, float(slack)))
    if arms == 1 or sd == 0:
        return Phases([1], 1, 0.0, allowed)
    ratio = min(sd / allowed, 1e50)
    count = min(_MOST_PHASES, max(1, math.ceil(2 * math.log2(8 * ratio))))  # Down to 1 pull.
    if problem.noise.shape == "heavy":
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
