"""Collected results as an experiment, in which they are judged all at once."""

import dataclasses
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import NO_ARM, Ints
from argbest.core.problem import Problem
from argbest.core.question import Answer, margin
from argbest.core.sample import Estimates, Sample
from argbest.engine.verdict import Promise
from argbest.experiment.assessment import Assessment
from argbest.experiment.comparison import Comparison
from argbest.experiment.experiment import Experiment
from argbest.experiment.policy import Policy
from argbest.experiment.status import Status
from argbest.learners import registry
from argbest.learners.protocol import RUNNING, Prepared
from argbest.learners.questions.rounds import Contest
from argbest.results import counted

_COLLECTED = (
    "The trials must have been assigned to the options at random, in numbers that did not depend "
    "on the results, and none may have been left out for its result."
)
_IN_TURN = (
    "The benchmarks ran one after another, so the machine's speed must not have changed meanwhile."
)
_PAIRED = "The blocks must be a random sample of those that the answer is for."
_REPEATABLE = "You may repeat this analysis as results come in."
_IF_FINAL = (
    "To narrow the bounds, give `final=True`, but only if the results are complete and their "
    "number was set beforehand."
)


class Collected(Experiment):
    """Holds results that nothing here asked for, and a learner that has taken them all in."""

    def __init__(
        self, problem: Problem, prepared: Prepared, sample: Sample, faults: list[str]
    ) -> None:
        super().__init__(seed=0)
        self._sample, self._faults, self._policy = sample, faults, Policy(problem, prepared)
        self._policy.judge.ending = max(prepared.learner.verdict(), RUNNING)
        self.record("learner", name=prepared.name, settings={}, guarantee=prepared.guarantee)

    @property
    def problem(self) -> Problem:
        return self._policy.problem

    def policy(self) -> Policy:
        return self._policy

    def sample(self, *, guides_too: bool = False) -> Sample:
        return self._sample

    def faults(self) -> list[str]:
        return self._faults

    def repeat_due(self) -> None:
        return None


class Analysis(Assessment):
    """No arm is ruled out, and the guarantee also rests on how the results were collected."""

    most_paired = 300

    def __init__(self, experiment: Collected) -> None:
        super().__init__(experiment)
        self.has_results = True

    @cached_property
    def answer(self) -> Answer:
        return self.experiment.policy().judge.answer()

    def counts(self) -> Ints:
        return self.estimates.trials

    def ruled_out(self) -> tuple[set[int], list[int]]:
        return set(), []

    @cached_property
    def is_sound(self) -> bool:
        return self.ruling.guarantee != "none"

    @cached_property
    def within(self) -> float:
        return super().within if self.is_sound else math.inf

    def notes(self) -> list[str]:
        """Say what else the guarantee needs."""
        return [
            _IN_TURN if self.sample.timed else _COLLECTED,
            *[_PAIRED] * bool(self.problem.blocks),
        ] * self.is_sound

    def hints(self) -> list[str]:
        """Say when another analysis would show more."""
        return []

    def report(self) -> str:
        if self.answer.state == "certified" or self.ruling.guarantee == "none":
            return self.statement
        if math.isinf(self.within):
            return "There are too few results to bound any difference."
        return self.bound()

    def summary(self, left_out: list[str], notes: Sequence[str] = ()) -> Status:
        """Return the status, with what was left out of the results and how they were compared."""
        status = self.status(forecast=True)
        return dataclasses.replace(
            status,
            told=int(self.counts().sum()),
            statement=" ".join([status.statement, *notes, *self.notes(), *self.hints()]),
            left_out=left_out,
            _collected=True,
        )


class Anytime(Analysis):
    """An anytime-valid analysis, which has a fixed-sample twin."""

    def keeps_split(self) -> bool:
        return self.problem.question.control is not None

    def hints(self) -> list[str]:
        is_open = self.ruling.answer.state == "running" and not self.ruling.warnings
        shape = self.problem.noise.shape
        if not is_open or shape in ("exact", "heavy"):
            return []
        # An A/B test is looked at daily, and a fixed-sample look gives false winners.
        is_of_users = shape == "binary" or (self.problem.is_approximate and not self.problem.blocks)
        is_watched = is_of_users and self.problem.question.control is not None
        return [_REPEATABLE] if is_watched else [_REPEATABLE, _IF_FINAL]


class MeanAnalysis(Anytime):
    """A contest holds the results."""

    comparison: Comparison

    def __init__(
        self, problem: Problem, contest: Contest, sample: Sample, faults: list[str]
    ) -> None:
        usual = registry.build("contest", problem.replace(over=None) if problem.over else problem)
        prepared = dataclasses.replace(usual, learner=contest)
        super().__init__(Collected(problem, prepared, sample, faults))
        self.comparison = Comparison(problem, contest)

    @cached_property
    def estimates(self) -> Estimates:
        """A block's repeats of an arm count one by one."""
        found, arms = self.comparison.estimates(self.answer.arms), self.experiment.sample().arms
        counts = np.bincount(arms, minlength=len(self.problem.arms))
        return found._replace(trials=counts) if len(arms) else found

    def promise(self) -> tuple[Promise, list[str]]:
        promise, remarks = self.comparison.qualified(self.experiment.promise())
        if self.answer.state != "certified" and (lacking := self._too_few()):
            promise = Promise("none", lacking)
        return promise, remarks

    def _too_few(self) -> str | None:
        """Say so if an arm's averages cannot yet be taken as normal, and its noise is unknown."""
        problem, cells = self.problem, self.comparison.contest.cells
        outcomes = range(len(problem.outcomes))
        lacks = [max(cells.lacks(at, arm) for at in outcomes) for arm in range(len(problem.arms))]
        if not (most := math.ceil(max(lacks))):
            return None
        more = counted(most, "more block" if problem.blocks else "more trial")
        medians = " Or compare medians with `median=True`, which assumes nothing of the noise."
        return (
            "No guarantee yet. With no noise stated, averages can be compared only in large "
            f"samples, and {problem.arms[int(np.argmax(lacks))]} needs about {more}. If you know "
            "that errors are bell-shaped with no outliers, give `noise='gaussian'`."
        ) + medians * (not problem.question.objectives)


class _Medians(NamedTuple):
    """Stands in for a learner: the best median, and whether the intervals prove it good."""

    arm: int
    is_proven: bool

    def verdict(self) -> int:
        return self.arm if self.is_proven else RUNNING

    def leader(self) -> int:
        return self.arm


class MedianAnalysis(Anytime):
    """The intervals that were `found` for the medians give the verdict."""

    def __init__(
        self, problem: Problem, found: Estimates, sample: Sample, faults: list[str]
    ) -> None:
        arms, ceiling = problem.question.guess(problem, found), found.upward(problem.minimize)[1]
        within = problem.question.shortfall(problem, found, arms)
        rival = np.delete(ceiling, arms).max(initial=0.0 if len(ceiling) == 1 else -np.inf)
        is_proven = math.isfinite(within) and within <= margin(problem, rival)
        judge: Any = _Medians(arms[0] if arms else NO_ARM, is_proven)
        prepared = Prepared(judge, "proven", name="median-race")
        super().__init__(Collected(problem, prepared, sample, faults))
        self.estimates, self.comparison = found, None

    def outlook(self) -> None:
        return None
