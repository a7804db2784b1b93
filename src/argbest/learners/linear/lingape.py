"""LinGapE (Xu, Honda & Sugiyama, 2018), with the greedy choice of arm."""

import math

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number, to_float
from argbest.jit import clear
from argbest.learners.base import BaseLearner
from argbest.learners.linear import algebra
from argbest.learners.protocol import NO_ARM, Prepared, Recipe
from argbest.learners.shaped.fallback import require_plain

_MOST_FEATURES = 500
_MOST_STIFF = 1e10  # The largest squared length of an arm, over the ridge, that keeps its digits.
_ASKED, _TOLD = 0, 1  # The two inverses.


class LinGapE(BaseLearner):
    """`inverses` holds the ridged information's inverse for the pulls told, and for those asked."""

    asked = told = 0
    rival = NO_ARM
    growth = 0.0  # The log-determinant's.

    def __init__(self, problem: Problem, points: Floats, ridge: float, norm: float) -> None:
        """With a `norm` of NaN, that of the estimate is used."""
        (arms, size), scale = points.shape, problem.scale
        self.points, self.shift = frozen(points), scale.offset * scale.factor
        self.sd, self.eps = scale.length(problem.noise.spread or 0.0), scale.length(problem.eps)
        self.ridge, self.norm = ridge, scale.length(norm)
        self.threshold = math.log(arms * arms / problem.delta)
        self.inverses, self.moments = np.zeros((2, size, size)), np.zeros(size)
        self.spare = np.zeros((2, size))

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        for column in range(len(self.moments)):
            self.inverses[:, column, column] = 1 / self.ridge

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        points, inverse = self.points, self.inverses[_ASKED]
        if self.asked < len(points) or self.rival == NO_ARM:
            return self.asked % len(points), 1
        algebra.subtract(points[self.best], points[self.rival], self.spare[0])
        algebra.multiply(inverse, self.spare[0], self.spare[1])
        chosen, top = 0, -1.0
        for arm in range(len(points)):
            overlap = algebra.dot(points[arm], self.spare[1])
            saving = overlap * overlap / (1 + algebra.quadratic(inverse, points[arm]))
            if saving > top:
                chosen, top = arm, saving
        return chosen, 1

    def reserve(self, arm: int, count: int) -> None:
        self.inform(_ASKED, arm, count)
        self.asked += count

    def observe(self, arm: int, total: float, count: int) -> None:
        self.told += count
        self.growth += math.log(self.inform(_TOLD, arm, count))
        algebra.add_multiple(self.moments, total + count * self.shift, self.points[arm])
        points, step, theta = self.points, self.spare[0], self.spare[1]
        algebra.multiply(self.inverses[_TOLD], self.moments, theta)
        leader = 0
        for other in range(len(points)):
            if algebra.dot(points[other], theta) > algebra.dot(points[leader], theta):
                leader = other
        norm = math.sqrt(algebra.dot(theta, theta)) if math.isnan(self.norm) else self.norm
        width = self.sd * math.sqrt(2 * self.threshold + self.growth)
        width += math.sqrt(self.ridge) * norm
        rival, top = leader, 0.0
        for other in range(len(points)):
            algebra.subtract(points[other], points[leader], step)
            error = math.sqrt(max(algebra.quadratic(self.inverses[_TOLD], step), 0.0))
            if algebra.dot(step, theta) + width * error > top:
                rival, top = other, algebra.dot(step, theta) + width * error
        self.best, self.rival = leader, rival
        if top <= self.eps and self.told >= len(points):
            self.ending = leader

    def inform(self, which: int, arm: int, count: int) -> float:
        """Add pulls to one inverse, and return the factor by which the determinant grows."""
        algebra.multiply(self.inverses[which], self.points[arm], self.spare[0])
        factor = 1 + count * max(algebra.dot(self.points[arm], self.spare[0]), 0.0)
        algebra.add_outer(self.inverses[which], -count / factor, self.spare[0])
        return factor


def prepare(problem: Problem, *, norm: Number | None = None, ridge: Number = 1) -> Prepared:
    """`norm` bounds the length of theta in the user's units, with the intercept if there is one."""
    require_plain(problem, "LinGapE")
    points, penalty = problem.features, to_float(ridge, "The ridge")
    if problem.intercept:
        points = np.column_stack([np.ones(len(points)), points])
    bound = math.nan if norm is None else to_float(norm, "The norm")
    if bound < 0 or penalty <= 0:
        raise InputError("LinGapE needs a norm of 0 or more and a ridge above 0.")
    if points.shape[1] > _MOST_FEATURES or np.sum(points**2, axis=1).max() > _MOST_STIFF * penalty:
        raise InputError(
            f"LinGapE takes the features as they are: at most {_MOST_FEATURES}, and not vastly "
            "larger than its ridge. Rescale them, or use the learner linear."
        )
    learner = LinGapE(problem, points, penalty, bound)
    if norm is None:
        note = "LinGapE's proof needs a bound on the length of theta. Give one: lingape,norm=S."
        return Prepared(learner, "none", notes=(note,))
    return Prepared(learner, "proven", notes=(f"LinGapE also assumes that |theta| <= {bound:g}.",))


RECIPE = Recipe(
    "LinGapE: narrows the most doubtful gap, one pull at a time",
    prepare,
    ("linear",),
    ("bounded", "gaussian"),
    any_sampling=True,
)
