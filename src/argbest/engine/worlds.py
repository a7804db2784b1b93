"""What a simulated learner is up against: the truths, and the rewards drawn from them."""

from typing import Any

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.core.implicit import ImplicitClass
from argbest.core.problem import Problem, Scale
from argbest.core.questions.median import of_medians
from argbest.core.questions.sets import Rights
from argbest.core.table import Table
from argbest.core.trial import Observation
from argbest.engine.distributions import Normal, World, as_any_law
from argbest.engine.laws import Law, choose_law, median_law, usual_median_law
from argbest.engine.paired import ReplayWorld, lines_world, replay_world, replays
from argbest.jit import Jitable, flags, integers, lanes
from argbest.jit.objects import with_arrays
from argbest.jit.sampling import binomial
from argbest.learners.draws import draw_index
from argbest.learners.history.holes import without_holes


class Judge(Jitable):
    """Knows the truth, in the user's units."""

    def __init__(self, problem: Problem) -> None:
        self.means, self.good = problem.table.means, frozen(problem.acceptable)
        self.best = frozen((np.fmin if problem.minimize else np.fmax).reduce(self.means, axis=1))

    def gap(self, row: int, arm: int) -> Any:
        """Return how far an arm falls short of the best."""
        return abs(self.best[row] - self.means[row, arm])

    def is_good(self, row: int, arm: int) -> bool:
        return self.good[row, arm]

    def is_right(self, row: int, answer: int, learner: Any) -> bool:
        """Tell whether a learner's verdict, or else its leader, is a right answer."""
        return answer >= 0 and self.is_good(row, answer)


class SetJudge(Judge):
    """Judges the set of arms that a learner has `chosen`."""

    def __init__(self, judge: Judge, rights: Any) -> None:
        self.means, self.good, self.best = judge.means, judge.good, judge.best
        self.rights = with_arrays(rights, frozen)

    def is_right(self, row: int, answer: int, learner: Any) -> bool:
        return self.rights.is_right(row, learner.chosen)


class FrontJudge(SetJudge):
    """An arm counts as good once it and those tried before it cover the front."""

    def __init__(self, judge: Judge, rights: Any) -> None:
        super().__init__(judge, rights)
        self.tried = flags(judge.means.shape[1])

    def is_good(self, row: int, arm: int) -> bool:
        is_new, self.tried[arm] = not self.tried[arm], True
        return is_new and self.rights.is_covered(row, self.tried)

    def is_right(self, row: int, answer: int, learner: Any) -> bool:
        """This ends a run."""
        for arm in lanes(len(self.tried)):
            self.tried[arm] = False
        return self.rights.is_right(row, learner.chosen)


def judge_of(problem: Problem) -> Judge:
    """Judge answers to the problem's question by its table."""
    if not (question := problem.question).selects_one:
        kind = FrontJudge if question.objectives else SetJudge
        return kind(Judge(problem), question.rights(problem, problem.table.means))
    return Judge(problem)


class TableWorld(World):
    """Independent rewards that follow a law about the table's means."""

    def __init__(self, means: Floats, law: Law, scale: Scale) -> None:
        self.means, self.law, self.scale = frozen(means), law, scale

    def draw(self, rng: np.random.Generator, row: int, arm: int, count: int, done: int) -> float:
        total = self.law.total(rng, arm, self.means[row, arm], count)
        return self.scale.inward_sum(total, count)


class OutcomeWorld(World):
    """Draws the other outcomes beside each reward, each with its own noise."""

    def __init__(self, rewards: TableWorld, truths: Floats, laws: list[Law]) -> None:
        """`truths` is by outcome, row and arm."""
        self.rewards, self.truths, self.laws = rewards, frozen(truths), laws

    def draw(self, rng: np.random.Generator, row: int, arm: int, count: int, done: int) -> Any:
        means = zip(self.laws, self.truths[:, row, arm], strict=True)
        others = tuple(law.total(rng, arm, mean, count) for law, mean in means)
        return Observation(self.rewards.draw(rng, row, arm, count, done), others)


class ReplicateWorld(World):
    """A reward is its cell's mean plus one of that cell's residuals, so uneven noise stays uneven.

    A cell without replicates borrows its scenario's residuals, or failing that the whole table's.
    """

    def __init__(self, table: Table, scale: Scale) -> None:
        """Gather the residuals. Those of r replicates are too small by the root of (r - 1) / r."""
        lines = table.replicates
        assert lines is not None
        cells = lines.scenario * len(table.arms) + lines.arm
        counts = np.bincount(cells, minlength=table.means.size)
        kept = np.argsort(cells, kind="stable")
        kept = kept[counts[cells[kept]] > 1]
        repeats = counts[cells[kept]]
        residuals = lines.value[kept] - table.means.ravel()[cells[kept]]
        residuals *= np.sqrt(repeats / (repeats - 1))
        own = np.where(counts > 1, counts, 0).reshape(table.shape)
        starts = (np.cumsum(own) - own.ravel()).reshape(table.shape)
        in_row = own.sum(axis=1, keepdims=True)
        first = np.where(own > 0, starts, np.where(in_row > 0, starts[:, :1], 0))
        sizes = np.where(own > 0, own, np.where(in_row > 0, in_row, len(residuals)))
        self.means, self.scale = table.means, scale
        self.residuals = frozen(residuals)  # Sorted by cell.
        self.first, self.sizes = frozen(first), frozen(sizes)  # By cell: where its own lie.

    def draw(self, rng: np.random.Generator, row: int, arm: int, count: int, done: int) -> float:
        first, size = self.first[row, arm], self.sizes[row, arm]
        total, left = count * self.means[row, arm], count
        if count <= 16 * size:
            for _ in range(count):
                total += self.residuals[first + draw_index(rng, size)]
        else:  # Count how often each residual comes up.
            for index in range(size):
                times = binomial(rng, left, 1 / (size - index))
                total += times * self.residuals[first + index]
                left -= times
        return self.scale.inward_sum(total, count)


class AnyWorld(World):
    """Draws from a law, or else replays lines. The part that it does not use is empty."""

    def __init__(self, world: Any) -> None:
        self.replays = isinstance(world, ReplayWorld)
        table = (
            TableWorld(np.zeros((0, 0)), Normal(0.0), Scale(0.0, 1.0)) if self.replays else world
        )
        self.table = TableWorld(table.means, as_any_law(table.law), table.scale)
        self.lines = world if self.replays else ReplayWorld(0, 0, np.zeros(0), integers(0))

    def begin(self, rng: np.random.Generator, row: int) -> None:
        self.lines.begin(rng, row)

    def draw(self, rng: np.random.Generator, row: int, arm: int, count: int, done: int) -> float:
        if self.replays:
            return self.lines.draw(rng, row, arm, count, done)
        return self.table.draw(rng, row, arm, count, done)


def in_one_type(world: World, judge: Judge) -> tuple[World, Judge]:
    """Return their equals in types that serve most problems, for a learner that has `chosen`."""
    if not isinstance(judge, SetJudge):
        one = np.ones(len(judge.good), dtype=np.int64)
        judge = SetJudge(judge, Rights(judge.good, flags(*judge.good.shape), one, 1))
    return AnyWorld(world) if isinstance(world, TableWorld | ReplayWorld) else world, judge


class ImplicitWorld(World, Judge):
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


def make_world(
    problem: Problem, learner: Any, scale: Scale, law: str | None
) -> tuple[World, Judge, str]:
    """Return the world that simulates a problem, its judge, and what was simulated, in words."""
    if problem.median:
        return _median_world(problem, scale, law or usual_median_law(problem))
    if problem.question.measures:
        return _outcome_world(problem, scale, law)
    if replays(problem, law):
        replay, truth, wording = replay_world(problem, scale)
        return replay, judge_of(truth), wording
    if problem.assumption.basis == "past":
        problem = without_holes(problem)
    if problem.noise.basis == "replicates" and law is None and problem.table.replicates is not None:
        wording = "noise resampled from the table's replicates"
        return ReplicateWorld(problem.table, scale), judge_of(problem), wording
    chosen, wording = choose_law(problem, law)
    if not problem.is_listed:
        world = ImplicitWorld(problem, learner, chosen, scale)
        return world, world, wording
    problem.table.require_complete()
    return TableWorld(problem.table.means, chosen, scale), judge_of(problem), wording


def _outcome_world(problem: Problem, scale: Scale, law: str | None) -> tuple[World, Judge, str]:
    """An outcome with a noise of its own follows that noise's usual law."""
    question, means = problem.question, problem.table.means
    truths = np.array([question.truth(problem, own.name, means) for own in question.measures])
    if question.objectives and replays(problem, law):
        world, wording = lines_world(problem, scale)
        return world, judge_of(problem), wording
    chosen, wording = choose_law(problem, law)
    laws = [
        chosen
        if outcome.noise == problem.noise
        else choose_law(Problem(Table(own), eps=0, noise=outcome.noise), None)[0]
        for outcome, own in zip(problem.outcomes[1:], truths, strict=True)
    ]
    rewards = TableWorld(problem.table.means, chosen, scale)
    return OutcomeWorld(rewards, truths, laws), judge_of(problem), wording


def _median_world(problem: Problem, scale: Scale, law: str) -> tuple[World, Judge, str]:
    truth = of_medians(problem)
    truth.table.require_complete()
    if replays(problem, law):
        replay, _, wording = replay_world(problem.replace(noise=None), scale)
        return replay, Judge(truth), wording
    chosen, wording = median_law(problem, law)
    return TableWorld(truth.table.means, chosen, scale), Judge(truth), wording
