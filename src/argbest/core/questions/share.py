"""An arm near the best share of the arms, which a random sample can vouch for."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.arms import Bools
from argbest.core.question import BestArm, Question, upward
from argbest.core.rounding import reaches
from argbest.core.sample import Estimates
from argbest.core.setting import Setting
from argbest.errors import InputError, listed


@dataclass(frozen=True)
class TopShare(BestArm):
    """Good means within eps of the last arm of the best `share`, or better."""

    flag = "`top_share=`"
    learners = ("top-share",)
    rule = None
    share: Fraction

    @classmethod
    def of(cls, question: Question) -> "TopShare":
        """Return this question, or refuse another."""
        if not isinstance(question, cls):
            raise InputError(
                "The learner top-share needs a share of the options: add `top_share=0.05`."
            )
        return question

    def size(self, arms: int) -> int:
        """Return how many of so many arms the best share holds."""
        return math.ceil(self.share * arms)

    def goal(self, problem: Setting) -> str:
        near = f"within {problem.eps:g} of" if problem.eps else "among"
        return f"{near} the best {float(100 * self.share):g}% of the options{_weighting(problem)}"

    def good(self, problem: Setting) -> Bools:
        values = upward(problem)
        last = -np.sort(-values, axis=1)[:, [self.size(values.shape[1]) - 1]]
        return reaches(values + problem.eps, last)

    def shortfall(self, problem: Setting, found: Estimates, arms: tuple[int, ...]) -> float:
        if not problem.is_listed:
            return math.inf
        low, high = found.upward(problem.minimize)
        rival = -np.sort(-high)[self.size(len(high)) - 1]
        return float(rival - low[arms[0]]) if rival > low[arms[0]] else 0.0

    def short_by(self, most: float) -> str:
        return f"it is within {most:g} of the best {float(100 * self.share):g}%"

    def check(self, problem: Setting) -> None:
        if not 0 < self.share <= 1:
            raise InputError(
                f"`top_share=` is a share of the options, above 0 and at most 1, not "
                f"{float(self.share):g}. For the best 5% use 0.05.",
                "top_share",
            )
        if problem.blocks or not (problem.is_listed or problem.factors):
            raise InputError(
                "`top_share=` needs a list of options or factors, with unpaired trials."
            )

    def stored(self) -> dict[str, Any]:
        return {"top_share": str(self.share)}


def _weighting(problem: Setting) -> str:
    """Say how a space with no list is counted, where its draws favour some options."""
    if (space := problem.factors) is None or space.is_listed:
        return ""
    deciding = sorted({test.column for each in space.domain.conditionals for test in each.rule})
    first = [space.factors[column].name for column in deciding]
    logs = [factor.name for factor in space.factors if factor.log]
    ways = [f"choose {listed(first)} first"] * bool(first)
    ways += [f"take {listed(logs)} on a log scale"] * bool(logs)
    return f", as counted by random draws that {' and '.join(ways)}," if ways else ""
