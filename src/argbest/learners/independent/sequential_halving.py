"""Sequential halving, for a fixed budget: Karnin, Koren & Somekh, ICML 2013.

Its schedule and fresh averages were compared with banditpylib, not the paper. That library also
spends what rounding leaves in its last round.
"""

import math

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import to_count
from argbest.jit import allocating, argmax
from argbest.jit.arrays import ranked
from argbest.learners.draws import shuffle
from argbest.learners.elimination import Scheduled
from argbest.learners.fixed.shortlist import MAX_BUDGET
from argbest.learners.protocol import ANY_ASSUMPTION, ANY_NOISE, NO_ARM, RUNNING, Prepared, Recipe

_EXAMPLE = "sequential-halving,budget=1000"


@allocating
def _rank(arms: Ints, sums: Floats, size: int) -> None:
    """Put the first `size` arms in falling order of their sums, keeping ties in order."""
    order = arms[ranked(sums[:size])]
    for place in range(size):
        arms[place] = order[place]


class SequentialHalving(Scheduled):
    """Each round shares `per_round` pulls among the survivors, and keeps the better half.

    A round is judged on its own rewards alone. The arms start in random order, which breaks ties.
    """

    def __init__(self, arms: int, per_round: int) -> None:
        super().__init__(arms)
        self.per_round = per_round
        self.sums = np.zeros(arms)  # By place among the survivors.

    def begin(self, rng: np.random.Generator) -> None:
        shuffle(rng, self.active.members)
        self.start_round(len(self.sums))

    def start_round(self, size: int) -> None:
        self.sums[:size] = 0.0
        self.open(size, self.per_round // size if size > 1 else 0)

    def observe(self, arm: int, total: float, count: int) -> None:
        place = self.take(arm, count)
        if place >= 0:
            self.sums[place] += total
            if self.is_done():
                _rank(self.active.members, self.sums, self.active.size)
                self.start_round((self.active.size + 1) // 2)

    def verdict(self) -> int:
        return self.active.members[0] if self.active.size == 1 else RUNNING

    def leader(self) -> int:
        if self.active.size < len(self.sums) or self.active.size == 1:
            return self.active.members[0]
        best = argmax(self.sums[: self.told // self.each])
        return self.active.members[best] if self.told else NO_ARM


def prepare(problem: Problem, *, budget: int | str | None = None) -> Prepared:
    """Spend at most `budget` pulls. By default each arm starts with 4 (sd/eps)² ln(1/delta)."""
    arms = len(problem.arms)
    rounds = max(1, (arms - 1).bit_length())
    chosen = _usual_budget(problem, arms * rounds) if budget is None else budget
    pulls = to_count(chosen, "The budget", most=MAX_BUDGET)
    if arms > 1 and pulls < arms * rounds:
        raise InputError(
            f"Halving {arms:,} arms takes {rounds} rounds, so the budget must be at least "
            f"{arms * rounds:,}, not {pulls:,}."
        )
    learner = SequentialHalving(arms, pulls // rounds)
    note = f"sequential-halving has a budget of {pulls:,} pulls. Set it as in {_EXAMPLE}."
    return Prepared(learner, "none", budget=pulls, notes=(note,) * (budget is None))


def _usual_budget(problem: Problem, least: int) -> int:
    sd = problem.noise.spread
    if sd == 0:
        return least
    if sd is None or problem.eps == 0:
        raise InputError(
            f"Without an eps above 0 and noise of known size, give a budget: {_EXAMPLE}."
        )
    each = 4 * min(sd / problem.eps, 1e9) ** 2 * -math.log(problem.delta)
    return least * max(1, math.ceil(each))


RECIPE = Recipe("Sequential halving, for a fixed budget", prepare, ANY_ASSUMPTION, ANY_NOISE)
