"""What a simulated learner is up against: the truths, and the rewards drawn from them."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from argbest.core.arms import Bools, Floats, frozen
from argbest.core.implicit import ImplicitClass
from argbest.core.problem import Problem, Scale
from argbest.core.questions.limits import outcome_truths
from argbest.core.questions.median import of_medians
from argbest.core.table import Table
from argbest.core.trial import Observation
from argbest.engine.laws import Law, choose_law
from argbest.engine.medians import median_law, usual_law
from argbest.engine.paired import replay_world, replays
from argbest.engine.replicates import WORDING, ReplicateWorld
from argbest.jit import jitable
from argbest.learners.history.holes import without_holes


class World(Protocol):
    """A source of rewards, in the learner's units."""

    def begin(self, rng: np.random.Generator, row: int) -> None:
        """Start a run in this scenario."""

    def draw(self, rng: np.random.Generator, row: int, arm: int, count: int, done: int) -> float:
        """Return the sum of `count` rewards from an arm that was pulled `done` times before."""


class Judge(Protocol):
    """Knows the truth, in the user's units."""

    def gap(self, row: int, arm: int) -> float:
        """Return how far an arm falls short of the best."""

    def is_good(self, row: int, arm: int) -> bool:
        """Tell whether an arm is good."""

    def is_right(self, row: int, answer: int, learner: Any) -> bool:
        """Tell whether a learner's verdict, or else its leader, is a right answer."""


@jitable
class TableJudge(NamedTuple):
    means: Floats
    best: Floats
    good: Bools

    @classmethod
    def start(cls, problem: Problem) -> "TableJudge":
        """Judge by the problem's table."""
        means = problem.table.means
        best = (np.fmin if problem.minimize else np.fmax).reduce(means, axis=1)
        return cls(means, frozen(best), problem.acceptable)

    def gap(self, row: int, arm: int) -> float:
        return abs(self.best[row] - self.means[row, arm])

    def is_good(self, row: int, arm: int) -> bool:
        return self.good[row, arm]

    def is_right(self, row: int, answer: int, learner: Any) -> bool:
        return answer >= 0 and self.good[row, answer]


@jitable
class SetJudge(NamedTuple):
    """Judges the set of arms that a learner has `chosen`."""

    arms: TableJudge
    rights: Any

    def gap(self, row: int, arm: int) -> float:
        return self.arms.gap(row, arm)

    def is_good(self, row: int, arm: int) -> bool:
        return self.arms.is_good(row, arm)

    def is_right(self, row: int, answer: int, learner: Any) -> bool:
        return self.rights.is_right(row, learner.chosen)


def judge_of(problem: Problem) -> Judge:
    """Judge answers to the problem's question by its table."""
    if not (question := problem.question).selects_one:
        return SetJudge(TableJudge.start(problem), question.rights(problem, problem.table.means))
    return TableJudge.start(problem)


@jitable
class TableWorld(NamedTuple):
    """Independent rewards that follow a law about the table's means."""

    means: Floats
    law: Law
    scale: Scale

    def begin(self, rng: np.random.Generator, row: int) -> None:
        pass

    def draw(self, rng: np.random.Generator, row: int, arm: int, count: int, done: int) -> float:
        total = self.law.total(rng, arm, self.means[row, arm], count)
        return self.scale.inward_sum(total, count)


class OutcomeWorld(NamedTuple):
    """Draws the outcomes that limits are on beside each reward, each with its own noise."""

    rewards: TableWorld
    truths: Floats  # By limit, row and arm.
    laws: list[Law]

    def begin(self, rng: np.random.Generator, row: int) -> None:
        pass

    def draw(self, rng: np.random.Generator, row: int, arm: int, count: int, done: int) -> Any:
        means = zip(self.laws, self.truths[:, row, arm], strict=True)
        others = tuple(law.total(rng, arm, mean, count) for law, mean in means)
        return Observation(self.rewards.draw(rng, row, arm, count, done), others)


class ImplicitWorld:
    """World and judge of an implicit class, which draws a fresh scenario for each run."""

    def __init__(self, problem: Problem, learner: Any, law: Law, scale: Scale) -> None:
        assert isinstance(problem.source, ImplicitClass)
        self._source, self._learner, self._law, self._scale = problem.source, learner, law, scale
        self._eps, self._exact = problem.exact_eps, problem.noise.is_exact

    def begin(self, rng: np.random.Generator, row: int) -> None:
        self._truth = self._source.draw_scenario(rng)

    def draw(self, rng: np.random.Generator, row: int, arm: int, count: int, done: int) -> Any:
        mean = self._truth.mean(self._learner.arms[arm])
        if self._exact:
            return count * mean  # Fractions reach the learner whole.
        return self._scale.inward_sum(self._law.total(rng, arm, float(mean), count), count)

    def gap(self, row: int, arm: int) -> Any:
        return self._truth.best - self._truth.mean(self._learner.arms[arm])

    def is_good(self, row: int, arm: int) -> bool:
        gap = self.gap(row, arm)
        return gap <= (float(self._eps) if isinstance(gap, float) else self._eps)

    def is_right(self, row: int, answer: int, learner: Any) -> bool:
        return answer >= 0 and self.is_good(row, answer)


def make_world(
    problem: Problem, learner: Any, scale: Scale, law: str | None
) -> tuple[World, Judge, str]:
    """Return the world that simulates a problem, its judge, and what was simulated, in words."""
    if problem.median:
        return _median_world(problem, scale, law or usual_law(problem))
    if problem.question.limits:
        return _outcome_world(problem, scale, law)
    if replays(problem, law):
        replay, truth, wording = replay_world(problem, scale)
        return replay, judge_of(truth), wording
    if problem.assumption.basis == "past":
        problem = without_holes(problem)
    if problem.noise.basis == "replicates" and law is None and problem.table.replicates is not None:
        return ReplicateWorld.start(problem.table, scale), judge_of(problem), WORDING
    chosen, wording = choose_law(problem, law)
    if not problem.is_listed:
        world = ImplicitWorld(problem, learner, chosen, scale)
        return world, world, wording
    problem.table.require_complete()
    return TableWorld(problem.table.means, chosen, scale), judge_of(problem), wording


def _outcome_world(problem: Problem, scale: Scale, law: str | None) -> tuple[World, Judge, str]:
    """An outcome with a noise of its own follows that noise's usual law."""
    truths = outcome_truths(problem, problem.question.limits)
    chosen, wording = choose_law(problem, law)
    laws = [
        chosen
        if outcome.noise == problem.noise
        else choose_law(Problem(Table(means), eps=0, noise=outcome.noise), None)[0]
        for outcome, means in zip(problem.outcomes[1:], truths, strict=True)
    ]
    rewards = TableWorld(problem.table.means, chosen, scale)
    return OutcomeWorld(rewards, truths, laws), judge_of(problem), wording


def _median_world(problem: Problem, scale: Scale, law: str) -> tuple[World, Judge, str]:
    truth = of_medians(problem)
    truth.table.require_complete()
    if replays(problem, law):
        replay, _, wording = replay_world(problem.replace(noise=None), scale)
        return replay, TableJudge.start(truth), wording
    chosen, wording = median_law(problem, law)
    return TableWorld(truth.table.means, chosen, scale), TableJudge.start(truth), wording
