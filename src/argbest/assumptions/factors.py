"""Arms that share levels of their factors have like means."""

from argbest.assumptions.nothing import Nothing
from argbest.core.arms import Ints
from argbest.core.problem import Problem


class LikeLevels(Nothing):
    """No list of means is ruled out, so this supports a model and never a proof."""

    form = "factors"
    basis = "model"

    def premise(self, problem: Problem) -> str:
        return "your experiment is like those public ones"

    def learner(self, problem: Problem) -> str:
        return "surrogate"

    def floor(self, problem: Problem, rows: Ints) -> None:  # type: ignore[override]
        return None
