"""One type for every compiled world, so that a learner that is slow to compile does so once."""

from typing import Any

import numpy as np

from argbest.core.arms import frozen
from argbest.core.problem import Scale
from argbest.core.questions.sets import Rights
from argbest.engine.distributions import Counts, Normal, Pareto, Spikes, Student, TwoPoint
from argbest.engine.paired import ReplayWorld
from argbest.engine.worlds import Judge, SetJudge, TableJudge, TableWorld, World
from argbest.jit import Jitable, flags, integers

_LAWS = (
    Normal(0.0),
    TwoPoint(0.0, 0.0),
    Student(0.0),
    Counts(0.0, False),
    Spikes(0.0, 0.0),
    Pareto(0.0, 0.0, 0.0),
)


class AnyLaw(Jitable):
    """Holds a law of each kind, and follows one of them."""

    def __init__(self, law: Any) -> None:
        self.kind = [type(each) for each in _LAWS].index(type(law))
        laws = (law if type(each) is type(law) else each for each in _LAWS)
        self.normal, self.two_point, self.student, self.counts, self.spikes, self.pareto = laws

    def total(self, rng: np.random.Generator, arm: int, mean: float, count: int) -> float:
        if self.kind == 0:
            return self.normal.total(rng, arm, mean, count)
        if self.kind == 1:
            return self.two_point.total(rng, arm, mean, count)
        if self.kind == 2:
            return self.student.total(rng, arm, mean, count)
        if self.kind == 3:
            return self.counts.total(rng, arm, mean, count)
        if self.kind == 4:
            return self.spikes.total(rng, arm, mean, count)
        return self.pareto.total(rng, arm, mean, count)


class AnyWorld(Jitable):
    """Draws from a law, or else replays lines. The part that it does not use is empty."""

    def __init__(self, world: Any) -> None:
        no_table = TableWorld(np.zeros((0, 0)), _LAWS[0], Scale(0.0, 1.0))
        no_lines = ReplayWorld(0, frozen(np.zeros(0)), frozen(integers(0)), integers(0))
        self.lines: ReplayWorld
        self.replays = isinstance(world, ReplayWorld)
        table, self.lines = (no_table, world) if self.replays else (world, no_lines)
        self.table = TableWorld(frozen(table.means), AnyLaw(table.law), table.scale)

    def begin(self, rng: np.random.Generator, row: int) -> None:
        self.lines.begin(rng, row)

    def draw(self, rng: np.random.Generator, row: int, arm: int, count: int, done: int) -> float:
        if self.replays:
            return self.lines.draw(rng, row, arm, count, done)
        return self.table.draw(rng, row, arm, count, done)


def in_one_type(world: World, judge: Any) -> tuple[World, Judge]:
    """Return equals of a world and its judge, for a learner that marks the arms it has `chosen`."""
    if isinstance(judge, TableJudge):
        one = np.ones(len(judge.good), dtype=np.int64)
        judge = SetJudge(judge, Rights(judge.good.copy(), flags(*judge.good.shape), one, 1))
    is_built_in = isinstance(world, TableWorld) and type(world.law) in map(type, _LAWS)
    return AnyWorld(world) if is_built_in or isinstance(world, ReplayWorld) else world, judge
