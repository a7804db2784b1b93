"""The learner in Brukhim et al.'s Theorem 14: narrow down on arm 0, then try the candidates."""

import math
from typing import NamedTuple

import numpy as np

from argbest import gallery
from argbest.core.noise import Noise
from argbest.core.problem import Problem, Scale
from argbest.errors import InputError
from argbest.jit import argmax, clear
from argbest.learners.fixed.shortlist import check_budget
from argbest.learners.protocol import KNOWN_SIZE, Prepared, Recipe
from argbest.papers.learners.decoding.stage import Staged, repeats_for

_RIVAL_MARGIN = 0.5 / math.sqrt(2)  # The best arm leads by 1/2, and two averages are noisy.


class Schedule(NamedTuple):
    """Pull arm 0 `probes` times, then each of the nearest `candidates` arms `repeats` times."""

    probes: int
    candidates: int
    repeats: int

    @property
    def pulls(self) -> int:
        return self.probes + self.candidates * self.repeats


def cheapest_schedule(k: int, noise: Noise, delta: float) -> Schedule:
    """Return the schedule of fewest pulls among those that err within delta."""
    best = Schedule(repeats_for(noise, 1 / (8 * k), delta / 2), 1, 0)
    if k == 1:
        return best
    every = Schedule(0, k, repeats_for(noise, _RIVAL_MARGIN, delta / (k - 1)))
    best = min(best, every, key=lambda schedule: schedule.pulls)
    for count in range(2, k):
        repeats = repeats_for(noise, _RIVAL_MARGIN, delta / (2 * (count - 1)))
        if count * repeats >= best.pulls:
            break
        both = Schedule(repeats_for(noise, count / (8 * k), delta / 4), count, repeats)
        best = min(best, both, key=lambda schedule: schedule.pulls)
    return best


class TwoStage(Staged):
    def __init__(self, k: int, schedule: Schedule, scale: Scale) -> None:
        super().__init__(k)
        self.k, self.scale = k, scale
        self.probes, self.candidates, self.repeats = schedule

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        if self.probes:
            self.stage(0, 1, self.probes)
        else:
            self.stage(1, self.k, self.repeats)

    def observe(self, arm: int, total: float, count: int) -> None:
        if self.completes(arm, total, count) and arm == 0:
            centre = 4 * self.k * self.scale.outward(self.sums[0] / self.probes)
            start = centre - self.candidates / 2 + 1
            first = math.floor(min(max(start, 1.0), self.k - self.candidates + 1.0))
            self.stage(first, self.candidates, self.repeats)
        if self.is_done():
            self.best = self.ending = self.active.members[argmax(self.sums[: self.candidates])]


def prepare(problem: Problem) -> Prepared:
    """Choose the number of candidates that makes the budget least."""
    k, arms = problem.table.shape
    same = arms == k + 1 and np.array_equal(problem.table.means, gallery.informative(k=k).means)
    if not same or problem.minimize or problem.tolerance:
        raise InputError(
            "The learner two-stage serves only gallery:informative, maximised and with no "
            "tolerance."
        )
    schedule = cheapest_schedule(k, problem.noise, problem.delta)
    check_budget(schedule.pulls)
    return Prepared(TwoStage(k, schedule, problem.scale), "proven", schedule.pulls)


RECIPE = Recipe("solves gallery:informative (Theorem 14)", prepare, ("table",), KNOWN_SIZE)
