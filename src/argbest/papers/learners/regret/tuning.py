"""Choose the eps and delta at which a learner should run before it commits (Theorem 5)."""

import itertools
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import rational
from argbest.learners import registry
from argbest.learners.custom import Factory, build_custom
from argbest.learners.protocol import Prepared


class Tuned(NamedTuple):
    """A learner set up for eps = span / k and delta = 1 / k."""

    prepared: Prepared
    k: int
    regret: float | None
    """A proven bound, if any, on the expected regret of running it and playing its answer."""


class Tuner:
    """Sets up one learner for any horizon, keeping what it has set up before."""

    def __init__(self, problem: Problem, learner: str | Factory | None) -> None:
        usual = "algorithm-2" if problem.noise.shape == "heavy" else "algorithm-1-lean"
        self._problem, self._learner = problem, learner or usual
        self.span = _span(problem)
        self._ready: dict[int, Prepared] = {}
        self.first = self._at(2)

    def tune(self, horizon: int) -> Tuned:
        """Minimise budget + 2 horizon / k. With no budget to go by, take k = horizon^(1/3)."""
        if self.first.budget is None:
            k = max(2, math.ceil(horizon ** (1 / 3)))
            return Tuned(self._at(k), k, None)
        best, least = 2, math.inf
        for k in (round(2 ** (step / 2)) for step in itertools.count(2)):
            try:
                budget = self._at(k).budget
            except InputError:  # The learner does not reach so small an eps.
                budget = None
            if budget is None:
                break
            if budget + 2 * horizon / k < least:
                best, least = k, budget + 2 * horizon / k
            if budget >= least or k > 2 * horizon:
                break
        proven = self._at(best).guarantee == "proven"
        return Tuned(self._at(best), best, self.span * min(least, horizon) if proven else None)

    def _at(self, k: int) -> Prepared:
        if k not in self._ready:
            problem = self._problem.replace(eps=rational(self.span) / k, delta=Fraction(1, k))
            self._ready[k] = build_any(self._learner, problem)
        return self._ready[k]


def build_any(learner: str | Factory, problem: Problem) -> Prepared:
    """Set up a built-in learner or the user's own."""
    if not isinstance(learner, str):
        return build_custom(learner, problem)
    if problem.assumption.basis == "past" and registry.recipe(learner).calibrated:
        raise InputError(f"A reduction cannot calibrate the learner {learner}. Choose another.")
    return registry.build(learner, problem)


def _span(problem: Problem) -> float:
    """Return the most that one pull can cost."""
    bounds = (None if problem.is_listed else problem.source.mean_range()) or problem.noise.bounds
    if bounds is not None:
        return bounds[1] - bounds[0]
    if problem.has_table:
        widest = np.max(np.nanmax(means := problem.table.means, axis=1) - np.nanmin(means, axis=1))
        return float(widest) + 2 * problem.tolerance or 1.0
    raise InputError(
        "Tuning for regret needs the range of the means. Give a table, bounded noise, or a "
        "class with bounds."
    )
