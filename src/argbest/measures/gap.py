"""Gap, and the noise below which noise costs no pulls."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from argbest.core.noise import Gaussian
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number, to_fraction
from argbest.measures import checks
from argbest.measures.queries import Queries, named_adversary, named_prior
from argbest.results import counted, paragraph
from argbest.solvers.result import Measure
from argbest.solvers.search.limit import TIME_LIMIT, Limit
from argbest.solvers.search.max_gap import max_gap
from argbest.solvers.search.randomised import fewest_pulls, is_sure_anyway, waiting_for_mixtures
from argbest.solvers.search.version_space import Space, require_table
from argbest.solvers.search.zero_error import shallowest_tree
from argbest.solvers.snapping import Snapping
from argbest.solvers.trees import Strategy, surely


@dataclass(frozen=True)
class Gap(Measure):
    """Gap, with trees that attain it and serve every scenario in the fewest pulls.

    Attributes:
        pulls: The most that the trees take without noise.
        delta: The chance of a wrong answer that they stay within.
        strategy: The trees.
    """

    pulls: int
    delta: Fraction
    strategy: Strategy
    _attained: Fraction | float  # The gap of the trees: `lower`, unless fewer pulls might do.
    _fewest: Queries  # The evidence that fewer will not.

    checkable = "the lower bound"

    def noise_threshold(self, delta: Number, *, closed_form: bool = False) -> float:
        """Return a Gaussian sd up to which `pulls` still suffice, erring within a larger `delta`.

        It uses the normal tail at each pull of these trees.

        Args:
            delta: The chance of a wrong answer under noise, above the one without.
            closed_form: Give the smaller figure of Theorem 16, with the constant 8 in place of the
                printed 4, which is too small.
        """
        total = to_fraction(delta, "delta")
        if not self.delta < total < 1:
            raise InputError(
                f"Noise adds errors, so give a delta above {float(self.delta):g} and below 1."
            )
        if closed_form and self.pulls:
            odds = 2 * self.pulls / (total - self.delta)
            return float(self._attained) / math.sqrt(8 * math.log(odds))
        spare = float((total - self.delta) / (1 - self.delta))
        return min(Snapping(tree, Gaussian(1)).largest_sd(spare) for _, tree in self.strategy.trees)

    @property
    def certificate(self) -> dict[str, Any]:
        total = self._usual_delta()
        threshold = {
            "delta": float(total),
            "sd": self.noise_threshold(total),
            "sd_closed_form": self.noise_threshold(total, closed_form=True),
        }
        lower_bound, trees = self._fewest.certificate, self.strategy.to_dict()
        return {"pulls": self.pulls, "noise_threshold": threshold, **trees, **lower_bound}

    def check(self, problem: Problem) -> bool:
        return checks.confirms_gap(problem.replace(noise="none"), self.certificate, self.lower)

    def __str__(self) -> str:
        total = self._usual_delta()
        if self.pulls == 0:
            meaning = "No pull is needed, so no noise matters."
        else:
            meaning = (
                f"The trees below take {counted(self.pulls, 'pull')} without noise. Under Gaussian "
                f"noise with sd up to {self.noise_threshold(total):.4g} they take no more, and are "
                f"wrong with chance at most {float(total):g}. (The closed form in Brukhim et "
                "al.'s Theorem 16 gives sd "
                f"{self.noise_threshold(total, closed_form=True):.4g}.)"
            )
        return f"{self._search_headline()}\n\n{paragraph(meaning)}\n\n{self.strategy}"

    def _usual_delta(self) -> Fraction:
        return min(self.delta + Fraction(1, 20), (1 + self.delta) / 2)


def reward_gap(problem: Problem, *, time_limit: float = TIME_LIMIT) -> Gap:
    """Return how far apart the possible rewards of every pull can be, in an optimal learner.

    This is Definition 21 of Brukhim et al.: the largest gap among the learners that attain the
    noise-free query complexity at the problem's delta. The problem's own noise plays no part.

    Args:
        problem: A problem on a table.
        time_limit: Seconds, after which the result is an interval.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> reward_gap(problem).value
        1.0
    """
    table, limit = require_table(problem, "Gap"), Limit.of(time_limit)
    space, target = Space(problem), 1 - problem.exact_delta
    target = Fraction(1) if is_sure_anyway(space, target) else target
    sure = shallowest_tree(space, limit.share(0.7 if target == 1 else 0.3))
    least, pulls, mixture = sure.lower, sure.upper, surely(sure.tree)
    scenarios = None
    if target < 1:
        with waiting_for_mixtures(f"at most {pulls}", target, limit):
            needed = fewest_pulls(sure, target, limit.share(0.6))
        least, pulls, mixture = needed.lower, needed.upper, needed.mixture
        scenarios = named_prior(problem, needed.prior)
    best = max_gap(sure, mixture, pulls, target, limit)
    # If fewer pulls might do, their best gap can only be smaller, unless they are none at all.
    lower = best.lower if least == pulls else 0
    upper = best.upper if least else math.inf
    strategy = Strategy(best.mixture, table)
    claims = named_adversary(sure, limit) if target == 1 and least else None
    fewest = Queries("queries", least, pulls, scenarios=scenarios, adversary=claims)
    return Gap("gap", lower, upper, pulls, problem.exact_delta, strategy, best.lower, fewest)
