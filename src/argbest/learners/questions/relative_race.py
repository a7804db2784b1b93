"""The race, for an eps that is a share of the best mean. docs/proofs/medians.md has the proof."""

import dataclasses
import math
from typing import Any

import numpy as np

from argbest.core.problem import Problem
from argbest.learners.base import Wrapper
from argbest.learners.independent import race
from argbest.learners.protocol import ANY_ASSUMPTION, ANY_NOISE, RUNNING, Prepared, Recipe

_INTERVALS_SHARE = 0.1  # Of delta.
_LOOK_GROWTH = 1.1  # An arm's interval is worked out again once its trials have grown so much.
_PAIRED_NOTE = (
    "Trials on one block may depend on each other. The guarantee is about the mean over the "
    "population that the blocks were drawn from, and they must be independent draws from it."
)
_BELL_NOTE = (
    "It takes the blocks' effects, and the difference between two options, to be bell-shaped."
)


class RelativeRace(Wrapper):
    """Before each round, eps becomes the least gap at which an arm that it backs could be bad.

    That follows from an interval for that arm's own mean.
    """

    def __init__(self, inner: Any, problem: Problem) -> None:
        self.inner, self.size = inner, len(problem.arms)
        self.paired, self.scale = problem.blocks is not None, problem.scale
        self.noise = problem.noise.across_blocks() if self.paired else problem.noise
        self.share = float(problem.relative_eps)
        self.chance = _INTERVALS_SHARE * problem.delta / self.size

    def begin(self, rng: np.random.Generator) -> None:
        self.rewards: list[list[float]] = [[] for _ in range(self.size)]
        self.fed, self.looked = [0] * self.size, [0] * self.size  # Rewards, by arm.
        self.least_gaps = [0.0] * self.size
        self.inner.standings.eps = 0.0
        self.inner.begin(rng)

    def observe(self, arm: int, total: float, count: int) -> None:
        if count != 1:
            raise ValueError("A relative eps needs its trials one at a time.")
        self.rewards[arm].append(total)
        waiting = [arm]
        while waiting and self.verdict() == RUNNING:
            arm, round_ = waiting[-1], self.inner.rounds
            # A later block is held back, so that no call ends two rounds with one eps.
            if self.fed[arm] == len(self.rewards[arm]) or (self.paired and self.fed[arm] > round_):
                waiting.pop()
                continue
            self.inner.observe(arm, self.rewards[arm][self.fed[arm]], 1)
            self.fed[arm] += 1
            if self.inner.rounds > round_:
                standings = self.inner.standings
                backed = (standings.leader, standings.second)[: 1 if self.paired else 2]
                standings.eps = min(self.least_gap(each) for each in backed if each >= 0)
                waiting = standings.active.arms().tolist() if self.paired else []

    def arm_is_out(self, arm: int) -> bool:
        return self.inner.arm_is_out(arm)

    def least_gap(self, arm: int) -> float:
        """Return a gap, in the learners' units, that this arm must pass to be bad."""
        if self.fed[arm] > _LOOK_GROWTH * self.looked[arm]:
            self.looked[arm] = self.fed[arm]
            rewards = self.scale.outward(np.array(self.rewards[arm][: self.fed[arm]]))
            ends = np.array(self.noise.interval(rewards, self.chance))
            low, high = sorted(ends * math.copysign(1, self.scale.factor))
            best = max(low / (1 - self.share), -high / (1 + self.share))
            self.least_gaps[arm] = max(self.least_gaps[arm], self.scale.length(self.share * best))
        return self.least_gaps[arm]


def prepare(problem: Problem) -> Prepared:
    """Race the arms. Exact trials and a fixed eps need nothing but the plain race."""
    if not problem.relative_eps or problem.noise.is_exact or len(problem.arms) == 1:
        return race.RECIPE.prepare(problem)
    delta = (1 - _INTERVALS_SHARE) * problem.delta
    plain = race.RECIPE.prepare(problem.replace(eps=0, delta=delta))
    note = " ".join([_PAIRED_NOTE, *[_BELL_NOTE] * (problem.noise.shape == "normal")])
    notes = (note,) * (problem.blocks is not None)
    return dataclasses.replace(plain, learner=RelativeRace(plain.learner, problem), notes=notes)


RECIPE = Recipe(
    "The race, for an eps such as 5%",
    prepare,
    ANY_ASSUMPTION,
    ANY_NOISE,
    any_sampling=True,
    paired=ANY_NOISE,
)
