"""The default for linear means: optimal designs in rounds, and bets on their estimates."""

import numpy as np

from argbest.core.arms import Floats, frozen, scattered, span, spanning_arms
from argbest.core.problem import Problem
from argbest.exact import Number, to_count
from argbest.learners.linear.rounds import Rounds
from argbest.learners.protocol import ANY_NOISE, MISFIT, NO_ARM, RUNNING, Prepared, Recipe
from argbest.learners.shaped.duel import Duel
from argbest.learners.shaped.fallback import obstacle, raced

_ROUNDING = 1e-9
MAX_RANK = 100


class Interpolation(Duel):
    """Without noise, arms that span the features fix all the others.

    It pulls the basis and the checks, and then the arms that the tolerance leaves in doubt.
    """

    is_fitted = False
    select_rival = Duel.select

    def __init__(self, problem: Problem, points: Floats, checks: int) -> None:
        """Pull `checks` more arms than the fit needs, to see that they agree with it."""
        basis, order = spanning_arms(points), scattered(len(points))
        self.first = frozen(np.concatenate([basis, order[~np.isin(order, basis)][:checks]]))
        # Each arm's point as a combination of the basis.
        self.weights = frozen(np.linalg.solve(points[basis].T, points.T).T)
        self.tolerance = problem.tolerance
        super().__init__(problem, order, 1.0)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        for arm in self.first:
            if self.stats.asked[arm] == 0:
                return arm, 1
        return self.select_rival(rng) if self.is_fitted else (NO_ARM, 0)

    def verdict(self) -> int:
        return self.ending if self.ending == MISFIT or self.is_fitted else RUNNING

    def tighten(self, arm: int) -> None:
        told = 0
        for each in self.first:
            told += 1 if self.stats.told[each] else 0
        if told == len(self.first) and not self.is_fitted:
            self.is_fitted = True
            self.interpolate()

    def interpolate(self) -> None:
        stats, (arms, rank), largest = self.stats, self.weights.shape, 0.0
        for known in self.first[:rank]:
            largest = max(largest, abs(float(self.standing[known])))
        for arm in range(arms):
            mean, spread = 0.0, 1.0
            for column in range(rank):
                mean += self.weights[arm, column] * self.standing[self.first[column]]
                spread += abs(self.weights[arm, column])
            radius = spread * (self.tolerance + _ROUNDING * (largest + self.eps))
            stats.lower[arm] = max(stats.lower[arm], mean - radius)
            stats.upper[arm] = min(stats.upper[arm], mean + radius)
            if stats.told[arm] == 0:
                self.standing[arm] = mean


def prepare(problem: Problem, *, checks: Number | None = None) -> Prepared:
    """Set up the learner. It starts with `checks` more arms than a fit needs, to test the model.

    That is 8 by default, or 2 without noise, and 0 turns all its checks of the fit off. With an
    unknown sd, one batch gives little evidence however large it is: state the sd for large ones.
    """
    if reason := obstacle(problem, ANY_NOISE):
        return raced(problem, reason)
    exact = problem.noise.is_exact
    extra = (2 if exact else 8) if checks is None else to_count(checks, "checks", least=0)
    points = span(problem.features, intercept=problem.intercept)
    arms, rank = points.shape
    if rank == arms or arms == 1:
        return raced(problem, "Any means at all are linear in these features")
    if rank == 0:
        return raced(problem, "Every feature is 0")
    if rank > MAX_RANK and not exact:
        return raced(problem, f"The features have rank {rank:,}, and the limit is {MAX_RANK}")
    learner = (Interpolation if exact else Rounds)(problem, points, min(extra, arms))
    return Prepared(learner, "proven")


RECIPE = Recipe(
    "bets on least-squares contrasts, in designed rounds",
    prepare,
    ("linear",),
    ANY_NOISE,
    any_sampling=True,
)
