"""The pulls of a live search: those asked for, those paid for, and those of an earlier search."""

import copy
import functools
import logging
import math
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from argbest.core.budget import to_cost
from argbest.core.implicit import ImplicitClass
from argbest.core.problem import Problem
from argbest.core.sample import Sample
from argbest.errors import InputError, about, listed
from argbest.inference.diagnostics import require_fitting_noise
from argbest.options import split_options
from argbest.results import counted
from argbest.workflows.choose import Choice
from argbest.workflows.pull_executor import PullExecutor

_log = logging.getLogger("argbest")
_MOST_FAILURES = 30  # With no reward yet, after which the pull function is taken to be at fault.


class Pull(tuple[Any, Any]):
    """An entry of a history. It is the pair (arm, reward), and also knows its `block`."""

    block: Any = None
    outcomes: tuple[float, ...] = ()
    """The value of each of the problem's other outcomes."""
    cost: float | None = None
    """What it cost, if the pull function said."""
    is_known: bool = False
    """Whether it was asked for under another question, and has since counted as a known score."""
    noise: str | None = None
    """The noise that had been stated when it was asked for."""
    restart: int = 0
    """The number, from 1, of the restart that made it a guide. It is 0 while it is evidence."""
    window: int = 1
    """How many rounds could be under way when it was asked for. Resuming needs this, and:"""
    cap: int | None = None
    """The budget that the learner was told of."""
    after: tuple[Any, ...] = ()
    """The arms asked for just before it that gave no result."""
    choices: tuple[int, ...] = ()
    """For those and for itself, the number of the learner's choice that asked for it."""
    of_population: bool = False
    """Whether it was a paired trial, for a question about the blocks' population."""

    @property
    def arm(self) -> Any:
        return self[0]

    @property
    def reward(self) -> Any:
        return self[1]


class Request(NamedTuple):
    """A call to make, under the user's names. The rest is kept for resuming."""

    arm: Any
    block: Any
    window: int
    choice: int
    cap: int | None


class PullFailed(Exception):
    """The search cannot go on, for the reason given. The pull function's error is its cause."""


def keeps_fractions(problem: Problem) -> bool:
    """Tell whether rewards reach the learner as they are, which an exact implicit class needs."""
    return problem.noise.is_exact and isinstance(problem.source, ImplicitClass)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real | np.bool_) and not math.isnan(value)


class PaidPulls:
    """Results by their number from 0: from an earlier search's history, or the pull function."""

    takes_failures = False
    """Whether a reward of NaN is a failed trial."""

    def __init__(self, problem: Problem, puller: PullExecutor, history: Iterable[Pull]) -> None:
        self._problem, self._puller = problem, puller
        self._is_exact, self._noises = keeps_fractions(problem), problem.stated_noises
        self._paid: dict[int, Pull] = {}  # Tasks in any thread add to it.
        self._requests: list[Request] = []
        self._unstarted = deque[int]()
        self.earlier: list[Request] = []
        """What the earlier search asked for, whether it gave a result or not."""
        for pull in history:
            arms = [*pull.after, pull.arm]
            for arm, choice in zip(arms, pull.choices or [0] * len(arms), strict=True):
                self.earlier.append(Request(arm, None, pull.window, choice, pull.cap))
            self._paid[len(self.earlier) - 1] = pull

    def window(self, number: int, usual: int) -> int:
        """Return how many rounds may be under way. Earlier pulls are asked for as they were."""
        return self.earlier[number].window if number < len(self.earlier) else usual

    def chosen_by(self, choice: int, first: int, count: int) -> int:
        """Return how many of these pulls the earlier search had asked for by this choice."""
        asked = enumerate(self.earlier[first : first + count])
        return next((at for at, request in asked if request.choice > choice), count)

    def ask(self, request: Request) -> None:
        """Queue a pull. It starts when a result is next waited for."""
        if (number := len(self._requests)) < len(self.earlier):
            self._require_same(number, request)
        self._requests.append(request)
        if number not in self._paid:
            self._unstarted.append(number)

    def has_come(self, number: int) -> bool:
        """Tell whether this pull has its result."""
        return number in self._paid

    def wait_for(self, number: int) -> Pull:
        """Return this pull, keeping every job busy until it has come."""
        puller, unstarted = self._puller, self._unstarted
        while number not in self._paid:
            if unstarted and puller.has_room:
                numbers = [unstarted.popleft()]
                while puller.batched and unstarted and len(numbers) < self._problem.batch:
                    numbers.append(unstarted.popleft())
                puller.start(functools.partial(self._measure, numbers))
            else:
                puller.wait()
        return self._paid[number]

    def drain(self) -> None:
        """Let the calls under way end, once the verdict needs no more."""
        for late in self._puller.drain():
            if late.__cause__ is None:  # An unusable reward contradicts the stated noise.
                raise late
            _log.warning("%s The verdict did not need that pull.", late)

    def history(self) -> list[Pull]:
        """Return all that was paid for, in the order asked."""
        requests = self.earlier + self._requests[len(self.earlier) :]
        history, start = [], 0
        for number, pull in sorted(self._paid.copy().items()):
            if len(pull.choices) != number + 1 - start:  # Some before it gave no result, or now do.
                pull, asked = copy.copy(pull), requests[start : number + 1]
                pull.after = tuple(request.arm for request in asked[:-1])
                pull.choices = tuple(request.choice for request in asked)
            history.append(pull)
            start = number + 1
        return history

    def _require_same(self, number: int, request: Request) -> None:
        earlier, arm = self.earlier[number].arm, request.arm
        if earlier is arm or repr(earlier) == repr(arm):
            if (pull := self._paid.get(number)) is None:
                return
            if pull.block is None or repr(pull.block) == repr(request.block):
                pull.block = request.block
                return
            earlier, arm = (earlier, pull.block), (arm, request.block)
        raise PullFailed(
            f"Pull {number + 1} to resume from is of {earlier!r}, but this search asks for "
            f"{arm!r}. Resume with the same problem and learner."
        )

    def _arguments(self, number: int) -> tuple[Any, ...]:
        """Return a pull's arm, or its two if trials are pairwise, and any block."""
        arm, block = self._requests[number][:2]
        arms = tuple(arm) if self._problem.pairwise else (arm,)
        return (*arms, block) if self._problem.blocks else arms

    def _measure(self, numbers: list[int]) -> None:
        batched, calls = self._puller.batched, [*map(self._arguments, numbers)]
        arguments = [*map(list, zip(*calls, strict=True))] if batched else calls[0]
        try:
            result = self._puller.call(*arguments)
            rewards = list(result) if batched and np.iterable(result) else [result]
        except Exception as error:
            arms = [self._requests[number].arm for number in numbers]
            where = f"the arms {listed(map(repr, arms))}" if batched else f"arm {arms[0]!r}"
            raise PullFailed(f"The pull function raised {error!r} on {where}.") from error
        if len(rewards) != len(numbers) or (batched and isinstance(result, dict | set | str)):
            raise PullFailed(
                f"With batched=True the pull function must return a list of one reward for each "
                f"arm. It was given {counted(len(numbers), 'arm')}, and returned {result!r:.80}."
            )
        self._keep(numbers, rewards)

    def _checked(self, reward: Any) -> tuple[float, tuple[float, ...]]:
        question, noise = self._problem.question, self._problem.noise
        names = self._problem.reward_name, *question.outcomes
        is_named = isinstance(reward, Mapping) and (question.outcomes or self._problem.objectives)
        given = reward if is_named else {names[0]: reward}
        number = given.get(names[0])
        has_others = question.objectives and any(_is_number(given.get(name)) for name in names[1:])
        is_nan = isinstance(number, float | np.floating) and math.isnan(number)
        if self.takes_failures and is_nan and not has_others:
            return math.nan, (math.nan,) * len(question.measures)
        if lacking := [name for name in names if name not in given]:
            may_be_cost = self._problem.costs is not None and question.objectives
            raise InputError(
                f"It has no {listed(lacking)}. A pull returns every outcome, as in "
                f"{dict.fromkeys(names, 0.5)}."
                + " Only an objective named 'cost' is taken from `cost=`."
                * bool(may_be_cost)
            )
        number = math.nan if has_others and (is_nan or number is None) else noise.check(number)
        others = {name: given[name] for name in names[1:]}
        return number, question.beside(number, question.read(others)) if question.measures else ()

    def _keep(self, numbers: list[int], rewards: Sequence[Any]) -> None:
        """One unusable reward does not lose the others of its batch."""
        faults = []
        for number, result in zip(numbers, rewards, strict=True):
            arm, block, window, choice, cap = self._requests[number]
            priced = self._problem.costs is not None and isinstance(result, tuple)
            reward, cost = result if priced and len(result) == 2 else (result, None)
            try:
                cost = None if cost is None else to_cost(cost)
                if self._problem.pairwise:
                    reward = arm.score(reward, self._problem.arms)
                value, outcomes = self._checked(reward)
            except InputError as error:
                faults.append(f"The pull function's result for {arm!r} is unusable. {error}")
                continue
            pull = Pull((arm, reward if self._is_exact and isinstance(reward, Fraction) else value))
            pull.block, pull.window, pull.cost, pull.cap = block, window, cost, cap
            pull.of_population = bool(self._problem.blocks) and not self._problem.over
            pull.outcomes, pull.noise, pull.choices = outcomes, self._noises, (choice,)
            self._paid[number] = pull
        is_due = 0 <= len(self._paid) - _MOST_FAILURES < len(numbers)
        if is_due and all(math.isnan(pull.reward) for pull in self._paid.copy().values()):
            faults.append(f"The pull function gave nan for all of {len(self._paid)} arms.")
        if faults:
            raise PullFailed(faults[0])


class Past(NamedTuple):
    """An earlier history, in three parts that follow one another."""

    known: list[Pull]
    """Those that count as known scores."""
    guides: list[Pull]
    """Those from before the noise was changed. They are evidence only for a model of factors."""
    replayed: list[Pull]
    """Those that the learner is to ask for again."""


def split_history(problem: Problem, learner: Choice, resume: Any) -> Past:
    """Sort an earlier search's pulls, and refuse a new noise that they contradict.

    Pulls that were about a population become known scores when the search goes on over these
    very blocks.
    """
    entries = [] if resume is None else resume.history
    history = [copy.copy(entry) if isinstance(entry, Pull) else Pull(entry) for entry in entries]
    known = sum(pull.is_known for pull in history)
    restarts = [pull.restart for pull in history if pull.restart]
    since = history[known + len(restarts) :]
    stated = {pull.noise for pull in since}
    if is_new := bool(stated - {None, problem.stated_noises}):
        with about("noise"):
            require_fitting_noise(problem, _named_sample(problem, history))
    named = split_options(learner)[0].lower() if isinstance(learner, str) else learner
    narrowed = named in (None, "leaderboard", "head-start") and _is_of_population(resume)
    if problem.over and (narrowed or is_new):
        for at, pull in enumerate(history):
            pull.block = resume.blocks[at] if pull.block is None else pull.block
            pull.is_known, pull.restart = True, 0
        return Past(history, [], [])
    if is_new:
        for pull in history:
            pull.restart = pull.restart or max(restarts, default=0) + 1
        return Past([], history, [])
    return Past(history[:known], history[known : known + len(restarts)], since)


def _named_sample(problem: Problem, pulls: list[Pull]) -> Sample:
    """Number the arms and blocks by their names, since a space may have no list."""
    names, arms = np.unique([str(pull.arm) for pull in pulls], return_inverse=True)
    blocks = np.unique([repr(pull.block) for pull in pulls], return_inverse=True)[1]
    rewards = np.array([float(pull.reward) for pull in pulls])
    outcomes = [
        (outcome.name, np.array([pull.outcomes[at] for pull in pulls]))
        for at, outcome in enumerate(problem.question.measures)
    ]
    ids, paired = np.arange(1, len(pulls) + 1), blocks if problem.blocks else None
    found = Sample(names.tolist(), ids, arms, rewards, paired, outcomes=outcomes)
    return found.take(~np.isnan(rewards))


def _is_of_population(resume: Any) -> bool:
    if not getattr(resume, "blocks", None):
        return False
    name, options = split_options(resume.learner)
    marked = all(getattr(entry, "of_population", name == "race") for entry in resume.history)
    return marked and options.get("over") != "blocks"
