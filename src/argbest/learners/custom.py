"""Users' own learners, which are plain Python objects, and learners made from others."""

import dataclasses
import inspect
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from argbest.core.problem import Problem, Scale
from argbest.core.trial import Observation
from argbest.errors import InputError
from argbest.learners.protocol import EXHAUSTED, NO_ARM, RUNNING, Prepared

Factory = Callable[[Problem], Any]
"""A class or function that makes a fresh learner for a problem."""


@dataclasses.dataclass(frozen=True)
class Derived:
    """Goes wherever a user's factory can. It is called once for a problem, and may compile."""

    name: str
    prepare: Callable[[Problem], Prepared]

    def __call__(self, problem: Problem) -> Prepared:
        return dataclasses.replace(self.prepare(problem), name=self.name)


class Custom:
    """Makes a fresh learner for each run, fills in its optional methods, and checks its answers."""

    def __init__(self, factory: Factory, problem: Problem) -> None:
        self._factory, self._problem = factory, problem

    @property
    def arms(self) -> Any:
        return self._problem.arms if self._problem.is_listed else self._own.arms

    def begin(self, rng: np.random.Generator) -> None:
        self._own = self._factory(self._problem)
        for method in ("select", "observe", "verdict"):
            if not hasattr(self._own, method):
                raise InputError(f"A learner needs a method {method}(), and this one has none.")
        if hasattr(self._own, "begin"):
            self._own.begin(rng)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        choice = self._own.select(rng)
        try:
            arm, count = map(operator.index, choice)
        except (TypeError, ValueError):
            raise InputError(f"select() must return (arm index, count), not {choice!r}.") from None
        if count < 0 or (count and not 0 <= arm < len(self.arms)):
            raise InputError(f"select() returned {choice!r}, but there are {len(self.arms)} arms.")
        return arm, count

    def reserve(self, arm: int, count: int) -> None:
        if hasattr(self._own, "reserve"):
            self._own.reserve(int(arm), int(count))

    def observe(self, arm: int, total: float | Observation, count: int) -> None:
        reward = total.reward if isinstance(total, Observation) else total
        self._own.observe(int(arm), reward, int(count))

    def verdict(self) -> int:
        return self._index(self._own.verdict(), "verdict", RUNNING)

    def leader(self) -> int:
        guess = self._own.leader() if hasattr(self._own, "leader") else None
        return max(self._index(guess, "leader", NO_ARM), NO_ARM)

    def save(self) -> dict[str, Any] | None:
        return self._own.save() if hasattr(self._own, "save") else None

    def load(self, saved: dict[str, Any]) -> None:
        self._own.load(saved)

    def _index(self, answer: Any, method: str, default: int) -> int:
        if answer is None:
            return default
        if not isinstance(answer, int | np.integer) or not EXHAUSTED <= answer < len(self.arms):
            raise InputError(f"{method}() must return an arm's index or None, not {answer!r}.")
        return int(answer)


def build_custom(factory: Factory, problem: Problem) -> Prepared:
    """Set up a user's learner. It sees rewards in the user's units, negated when minimising."""
    if isinstance(factory, Derived):
        return factory(problem)
    if not callable(factory):
        raise InputError(
            "A learner is a name, or a class or function that makes one from the problem; "
            f"{type(factory).__name__} is neither."
        )
    try:
        inspect.signature(factory).bind(problem)
    except TypeError as error:
        raise InputError(
            f"A learner is made from the problem alone, as in Learner(problem), but this one "
            f"cannot be: {error}."
        ) from None
    return Prepared(
        Custom(factory, problem),
        "none",
        name=getattr(factory, "__name__", "custom"),
        scale=Scale(0.0, -1.0 if problem.minimize else 1.0),
    )
