"""Any means at all."""

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.assumption import Untestable
from argbest.core.problem import Problem
from argbest.core.sample import Estimates


class Nothing(Untestable[Problem]):
    """The arms are unrelated."""

    form = "nothing"

    def premise(self, problem: Problem) -> str:
        return ""

    def learner(self, problem: Problem) -> str:
        return "race"

    def floor(self, problem: Problem, rows: Ints) -> float:
        from argbest.solvers.unstructured import unstructured_lower_bound

        return float(np.mean([unstructured_lower_bound(problem, row) for row in rows]))

    def plausible_means(
        self, problem: Problem, found: Estimates, errors: Floats, rng: np.random.Generator
    ) -> Floats | None:
        if not (tried := found.trials > 0).any():
            return None
        means = rng.normal(found.mean, errors)
        return np.where(tried, means, rng.choice(means[tried], len(means)))
