"""Query complexity, and its inverse: the best chance of success after a given number of pulls."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from argbest.core.problem import Problem, require_problem
from argbest.errors import InputError
from argbest.exact import to_count
from argbest.measures import checks
from argbest.measures.noisy import noisy_pulls, noisy_success
from argbest.results import columns, counted, figure, paragraph
from argbest.solvers.lower_bounds import Bound
from argbest.solvers.result import OUT_OF_TIME, Measure, Side
from argbest.solvers.search.limit import TIME_LIMIT, Limit
from argbest.solvers.search.non_adaptive import smallest_set
from argbest.solvers.search.randomised import (
    best_chance,
    fewest_pulls,
    is_sure_anyway,
    waiting_for_mixtures,
)
from argbest.solvers.search.version_space import Space, require_table
from argbest.solvers.search.zero_error import Sure, adversary, shallowest_tree, shortened
from argbest.solvers.trees import Strategy, surely

_PROOF_WORK = 1e6


@dataclass(frozen=True)
class Queries(Measure):
    """Query complexity, with the evidence for both bounds.

    Attributes:
        strategy: Serves every scenario within `upper` pulls.
        scenarios: With fewer pulls than `lower`, every learner fails too often in a scenario drawn
            from these.
        adversary: Proves the lower bound instead, where no tree may ever fail: sets of scenarios
            with the pulls that they need, each following from earlier ones.
        bounds: Under noise, each lower and upper bound by name.
        non_adaptive: Whether all pulls are chosen before the first.
        reason: What the bounds rest on, or why they do not meet, in words.
    """

    strategy: Strategy | None = None
    scenarios: dict[Any, Fraction] | None = None
    adversary: list[tuple[list[Any], int]] | None = None
    bounds: tuple[Bound, ...] = ()
    non_adaptive: bool = False
    reason: str = ""

    @property
    def certificate(self) -> dict[str, Any]:
        claims = [{"scenarios": rows, "pulls": pulls} for rows, pulls in self.adversary or ()]
        parts = {
            "trees": self.strategy and self.strategy.to_dict()["trees"],
            "scenarios": self.scenarios,
            "adversary": claims,
            "bounds": self.bounds,
            "reason": self.reason,
        }
        return {key: part for key, part in parts.items() if part}

    @property
    def checkable(self) -> Side:
        by_argument = self.bounds and self.lower and not self.scenarios
        return None if self.strategy is None or by_argument else "both bounds"

    def check(self, problem: Problem) -> bool:
        if not self.checkable:
            return super().check(problem)
        adaptive = not self.non_adaptive
        return checks.confirms_pulls(
            problem, self.certificate, int(self.lower), int(self.upper), adaptive=adaptive
        )

    def __str__(self) -> str:
        parts = [self.headline(), paragraph(self.reason)]
        if self.bounds:
            ranked = sorted(self.bounds, key=lambda bound: (bound.pulls, bound.side))
            sides = {"lower": "at least", "upper": "at most"}
            lines = [(sides[bound.side], figure(bound.pulls), bound.name) for bound in ranked]
            parts.append(columns(["", "pulls", "source"], lines, align="<><"))
        if self.strategy is not None:
            pulls = counted(self.strategy.pulls, "pull")
            fixed = ", all chosen beforehand" if self.non_adaptive else ""
            parts.append(f"This takes at most {pulls}{fixed}:\n{self.strategy}")
        return "\n\n".join(part for part in parts if part)


def query_complexity(
    problem: Problem, *, non_adaptive: bool = False, time_limit: float = TIME_LIMIT
) -> Queries:
    """Return the least hard cap on pulls that errs with chance at most delta in every scenario.

    This is Definition 1 of Brukhim et al., under the problem's noise.

    Under Bernoulli or bounded noise it is exact up to about 50 pulls on 2 arms, 20 on 3, or 8 on 6.
    Without noise and with delta above 0, it is exact while a few hundred thousand sets of scenarios
    can be reached. Tables of over 10,000 scenarios or 10 million cells get only a greedy tree,
    which is finished whatever the time limit. Float cells that differ only by rounding are one
    reward.

    Args:
        problem: A problem on a table, or on a class of the gallery.
        non_adaptive: All pulls are chosen before the first.
        time_limit: Seconds, after which the result is an interval.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> query_complexity(problem).value
        2.0
    """
    require_problem(problem)
    limit = Limit.of(time_limit)
    if not problem.is_listed:
        return _ask_class(problem, non_adaptive)
    require_table(problem, "Query complexity")
    if not problem.noise.is_exact:
        return _noisy(problem, limit, non_adaptive)
    space = Space(problem)
    if non_adaptive or not is_sure_anyway(space, 1 - problem.exact_delta):
        return _mixed_or_fixed(problem, space, limit, non_adaptive)
    sure = shallowest_tree(space, limit)
    strategy = Strategy(surely(shortened(sure, limit)), space.table)
    claims, reason = named_adversary(sure, limit), OUT_OF_TIME * (sure.lower < sure.upper)
    return Queries("queries", sure.lower, sure.upper, strategy, None, claims, reason=reason)


def named_adversary(sure: Sure, limit: Limit) -> list[tuple[list[Any], int]] | None:
    """Return the claims that prove a sure tree's lower bound, in the scenarios' names."""
    claims = adversary(sure, Limit(work=_PROOF_WORK) if sure.lower == sure.upper else limit)
    if sure.search is None or not claims:
        return None
    sets = sure.search.sets
    names = sets.space.table.scenarios
    return [([names[row] for row in sets.members(rows)], pulls) for rows, pulls in claims]


def named_prior(problem: Problem, prior: list[int]) -> dict[Any, Fraction] | None:
    """Return weights on the rows as chances of the scenarios, without the zeros."""
    total, names = sum(prior), problem.table.scenarios
    return {names[row]: Fraction(w, total) for row, w in enumerate(prior) if w} or None


def _mixed_or_fixed(problem: Problem, space: Space, limit: Limit, non_adaptive: bool) -> Queries:
    delta = Fraction(0) if is_sure_anyway(space, 1 - problem.exact_delta) else problem.exact_delta
    sure = shallowest_tree(space, limit.share(0.25))
    most = sure.upper
    if non_adaptive:
        sure = smallest_set(sure, limit.share(0.5 if delta else 1))
        most = len({node.arm for node in sure.tree if node.branches})
    lower, upper, mixture, prior = sure.lower, most, surely(sure.tree), list[int]()
    reason = ""
    if delta:
        span = str(most) if sure.lower == most else f"between {sure.lower} and {most}"
        with waiting_for_mixtures(span, 1 - delta, limit):
            best = fewest_pulls(sure, 1 - delta, limit, adaptive=not non_adaptive)
        lower, upper, mixture, prior = best.lower, best.upper, best.mixture, best.prior
        if upper == most and not non_adaptive:
            mixture = surely(shortened(sure, limit))
        reason = (
            f"That allows a chance of {problem.delta:g} to be wrong. With delta 0, it is {span}. "
        )
    strategy, scenarios = Strategy(mixture, space.table), named_prior(problem, prior)
    reason = (reason + OUT_OF_TIME * (lower < upper)).strip()
    return Queries("queries", lower, upper, strategy, scenarios, None, (), non_adaptive, reason)


def _noisy(problem: Problem, limit: Limit, non_adaptive: bool) -> Queries:
    found = noisy_pulls(problem, limit, adaptive=not non_adaptive)
    strategy = Strategy(found.mixture, problem.table) if found.mixture else None
    scenarios, bounds = named_prior(problem, found.prior), tuple(found.bounds)
    reason = f"This assumes that {problem.noise.describe()}."
    return Queries(
        "queries", found.lower, found.upper, strategy, scenarios, None, bounds, non_adaptive, reason
    )


def _ask_class(problem: Problem, non_adaptive: bool) -> Queries:
    method = getattr(problem.source, "known_queries", None)
    known = None if method is None or non_adaptive else method(problem)
    if known is None:
        kind = "non-adaptive query complexity" if non_adaptive else "query complexity"
        raise InputError(
            f"The class ({getattr(problem.source, 'name', '')}) is not a table, and does not know "
            f"its {kind} under these options. Use a finite table of it, or see: `plan(problem)`."
        )
    lower, upper, reason = known
    return Queries("queries", lower, upper, reason=reason)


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
            reason = f"The lower bound is from {how}, and the upper from {why}."
            return Success("success", float(value.lower), float(value.upper), pulls, reason=reason)
    strategy, scenarios = Strategy(value.mixture, table), named_prior(problem, value.prior)
    return Success("success", value.lower, value.upper, pulls, strategy, scenarios)
