"""Any question, asked of the arms whose other outcomes meet limits.

A failed trial has no other outcomes, so a limit is judged on the trials that did not fail. With no
slack, a search gives up on an arm that is too near a limit after 20,000 trials of it, or more for a
rare event or a small eps, and after 200 under "factors".
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.claim import ZERO, Claim
from argbest.core.limit import Limit
from argbest.core.noise import Noise
from argbest.core.outcome import Outcome
from argbest.core.question import Question, clauses
from argbest.core.sample import Estimates
from argbest.core.setting import Setting
from argbest.errors import InputError, listed

_ROUNDING = 4e-12  # Of a limit's value: the slack that lets an exact result meet it by a hair.


class Limited(Question):
    """The answer's arms meet the limits, and an arm that misses one needs no other excuse.

    A control is not held to them: it is what stays if no arm is good enough.
    """

    flag = "`limit=`"

    def __init__(
        self,
        base: Question,
        limits: Iterable[Limit],
        noises: Mapping[str, Noise],
        reward: str | None = None,
    ):
        self.base, self.limits = base, tuple(limits)
        self.objectives, self.reward = base.objectives, reward
        self.count, self.control, self.threshold = base.count, base.control, base.threshold
        self._has_model = base.selects_one or bool(base.objectives)
        self.learners = ("contest", "surrogate")[: 1 + self._has_model]
        own = (_outcome(limit, noises[limit.column]) for limit in self.limits)
        self.measures = (*own, *base.measures)

    def propose(self, means: Floats, eps: float) -> Iterable[int]:
        return self.base.propose(means, eps)

    def claims(self, answer: Ints, others: Ints) -> list[Claim]:
        """Half of delta goes to the question's own claims, and half to the arms' limits."""
        share, numbers = 0.5 / (len(answer) + len(others)), range(1, len(self.limits) + 1)
        held, outside = [arm for arm in answer if arm != self.control], {*others} - {self.control}
        found = [self._meets(arm, number, share) for arm in held for number in numbers]
        for clause in clauses(self.base.claims(answer, others)):
            either = [claim._replace(risk=claim.risk / 2) for claim in clause]
            for arm in outside.intersection(arm for claim in clause for arm in claim[:2]):
                either += [self._misses(arm, number, share / len(numbers)) for number in numbers]
            found += [
                claim._replace(or_next=at < len(either)) for at, claim in enumerate(either, 1)
            ]
        return found

    def _meets(self, arm: int, number: int, risk: float) -> Claim:
        limit, slack = self.limits[number - 1], self.measures[number - 1].eps
        base, bound = self._bound(limit)
        ends = (arm, base)[:: limit.side]
        return Claim(ends[0], ends[1], limit.side * bound - slack, False, risk, number)

    def _misses(self, arm: int, number: int, risk: float) -> Claim:
        """An exact result at the limit must not pass for one beyond it."""
        limit, outcome = self.limits[number - 1], self.measures[number - 1]
        base, bound = self._bound(limit)
        ends, clear = (base, arm)[:: limit.side], outcome.eps / 4 * outcome.noise.is_exact
        return Claim(ends[0], ends[1], clear - limit.side * bound, False, risk, number)

    def _bound(self, limit: Limit) -> tuple[Any, float]:
        """A relative limit is met by matching the control, whose results `Cells` scales up."""
        return (self.control, 0.0) if limit.is_relative else (ZERO, limit.value)

    def goal(self, problem: Setting) -> str:
        met = " and ".join(
            f"{limit._replace(slack=0)}{f' (to within {limit.slack:g})' * bool(limit.slack)}"
            + " against the control" * limit.is_relative
            for limit in self.limits
        )
        return f"{self.base.goal(problem).rstrip(',')}, among the options with {met},"

    def advice(self, names: list[object]) -> str:
        if self.control is not None and str(names[0]) == str(self.base.stored()["control"]):
            return (
                f"keep {names[0]}, which no option that meets the limits leads by enough to matter"
            )
        if names or self.threshold is not None:
            return self.base.advice(names)
        return f"no option meets {listed(self.limits)}"

    def rights(self, problem: Setting, means: Floats, rivals: Bools | None = None) -> Any:
        pairs = [(limit, self.truth(problem, limit.column, means)) for limit in self.limits]
        pairs = [(limit.against(truth[:, [self.control or 0]]), truth) for limit, truth in pairs]
        met = np.all([limit.is_met(truth) for limit, truth in pairs], axis=0)
        near = np.all([limit.is_met(truth, limit.slack) for limit, truth in pairs], axis=0)
        if self.control is not None:
            met[:, self.control] = near[:, self.control] = True
        return self.base.rights(problem, means, met).among(near)

    def hardest(self, problem: Setting, level: float) -> Floats:
        return self.base.hardest(problem, level)

    def bounded(self, answer: tuple[int, ...]) -> tuple[int, ...]:
        return self.base.bounded(answer)

    def guess(self, problem: Setting, found: Estimates) -> tuple[int, ...]:
        """Rewards alone do not say which arms meet the limits."""
        return () if self.control is None else (self.control,)

    def shortfall(self, problem: Setting, found: Estimates, arms: tuple[int, ...]) -> float:
        return math.inf

    def short_by(self, most: float) -> str:
        return f"{self.base.short_by(most)}, among the options that meet the limits"

    def default_learner(self, problem: Setting) -> str:
        return "surrogate" if self._is_modelled(problem) else "contest"

    def check(self, problem: Setting) -> None:
        for limit in (each for each in self.limits if each.is_relative and self.control is None):
            raise InputError(f"The limit {limit} is relative to a control. Give `control=`.")
        if not self._is_modelled(problem):
            super().check(problem)
        if self.base.learner is None:
            self.base.check(problem)

    def _is_modelled(self, problem: Setting) -> bool:
        plain = self._has_model and not (problem.blocks or problem.relative_eps)
        return plain and problem.assumption.basis == "model"

    def stored(self) -> dict[str, Any]:
        return self.base.stored() | {"limit": [str(limit) for limit in self.limits]}


def _outcome(limit: Limit, noise: Noise) -> Outcome:
    least = max(_ROUNDING * abs(limit.value), 1e-300) if noise.is_exact else 0.0
    return Outcome(limit.column, noise, eps=max(limit.slack, least))
