"""The best worst-case chance of a good answer after a given number of pulls."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from argbest.core.problem import Problem
from argbest.exact import to_count
from argbest.measures import checks
from argbest.measures.noisy import noisy_success
from argbest.measures.queries import named_prior
from argbest.results import counted, paragraph
from argbest.solvers.result import Measure, Side
from argbest.solvers.search.limit import TIME_LIMIT, Limit
from argbest.solvers.search.randomised import best_chance
from argbest.solvers.search.version_space import Space, require_table
from argbest.solvers.search.zero_error import shallowest_tree
from argbest.solvers.trees import Strategy


@dataclass(frozen=True)
class Success(Measure):
    """Both sides of the game with a fixed number of pulls.

    Attributes:
        pulls: How many are allowed.
        strategy: It is right with chance at least `lower` in every scenario.
        scenarios: In a scenario drawn from these, no learner is right with chance above `upper`.
        reason: The argument in words, for bounds that come from proofs instead.
    """

    pulls: int
    strategy: Strategy | None = None
    scenarios: dict[Any, Fraction] | None = None
    reason: str = ""

    @property
    def certificate(self) -> dict[str, Any]:
        if self.strategy is None:
            return {"pulls": self.pulls, "reason": self.reason}
        return {"pulls": self.pulls, **self.strategy.to_dict(), "scenarios": self.scenarios}

    @property
    def checkable(self) -> Side:
        return None if self.strategy is None else "both bounds"

    def check(self, problem: Problem) -> bool:
        if self.strategy is None:
            return super().check(problem)
        return checks.confirms_success(problem, self.certificate, self.lower, self.upper)

    def __str__(self) -> str:
        if self.strategy is None:
            return f"{self.headline()}\n\n{paragraph(self.reason)}"
        return (
            f"{self._search_headline()}\n\nWithin {counted(self.pulls, 'pull')}, this is right "
            f"at least that often in every scenario:\n{self.strategy}"
        )


def best_success(problem: Problem, *, pulls: int, time_limit: float = TIME_LIMIT) -> Success:
    """Return the largest chance of a good answer that `pulls` pulls can promise in every scenario.

    Args:
        problem: A problem on a table.
        pulls: How many are allowed. With none, the result is gamma.
        time_limit: Seconds, after which the result is an interval.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> print(best_success(problem, pulls=1).exact)
        2/3
    """
    table, limit = require_table(problem, "Success"), Limit.of(time_limit)
    pulls = to_count(pulls, "The number of pulls", least=0, most=10**18)
    if problem.noise.is_exact:
        sure = shallowest_tree(Space(problem), limit.share(0.25 if pulls else 0), enough=pulls)
        value = best_chance(sure, pulls, limit)
    else:
        value, how, why = noisy_success(problem, pulls, limit)
        if not value.mixture:
            reason = f"The floor is from {how}, and the ceiling from {why}."
            return Success("success", float(value.lower), float(value.upper), pulls, reason=reason)
    strategy, scenarios = Strategy(value.mixture, table), named_prior(problem, value.prior)
    return Success("success", value.lower, value.upper, pulls, strategy, scenarios)
