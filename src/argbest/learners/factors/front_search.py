"""Multi-objective Bayesian optimisation: the search of a space of factors for its Pareto front.

docs/theory/factors.md describes the method.
"""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.factors import Factors
from argbest.core.pareto import covers, short_list, undominated
from argbest.core.problem import Problem
from argbest.learners.factors import pools, stopping_rule
from argbest.learners.factors.acquisition import UNROUNDED, View, heavy_tail
from argbest.learners.factors.coverage import Marginals, Region, Tail
from argbest.learners.factors.model import FrontModel, Model, Posterior
from argbest.learners.factors.pending import Fantasy
from argbest.learners.factors.search import Surrogate
from argbest.learners.factors.stopping_rule import Evidence
from argbest.learners.factors.trials import FrontTrials

_STEPS = {1.0: 1.0, 2.0: 2.0, 5.0: 4.0}  # What it is worth to pass the answer by so many eps.
_WEIGHED = 600  # The likeliest rivals, among which a trial is chosen.
_NEAR = 2.0  # In eps, once warped: arms that differ by less in every objective are neighbours.
_WORKED = 12  # So many tried neighbours halve a trial's worth, lest one part of a front take all.
_CLEAR = 0.02  # The most that an arm of the answer may risk missing a limit.
_FAINT = 0.01  # What the chance under heavy tails adds to a trial's worth.
_SETTLED = 0.5  # Expected rivals, below which an outcome that is still lacking is asked for again.
_FEWEST_ARMS = 24  # To try before a stop, while any arm is in doubt.
_WIDEST = 64.0  # The most times eps that `within` reports.


class Frontier:
    """The answer by the models of a pool's outcomes, and who could overturn it.

    Arms are places in the pool. Only those that are `eligible` may be in the answer.
    """

    def __init__(
        self, problem: Problem, outcomes: Mapping[str, Marginals], eligible: Bools, weight: Floats
    ) -> None:
        """`weight` is the chance that each arm is a rival, whatever its outcomes."""
        self._problem, self.outcomes, self.weight = problem, outcomes, weight
        aims, every = problem.objectives, np.arange(len(weight))
        self.eps = np.array([aim.eps for aim in aims])
        self.values = np.array([aim.upward(outcomes[aim.name].estimates) for aim in aims])
        self.misses = 1 - self.meets(every, heavy_tail, with_slack=True)
        """The chance that each arm misses a limit by more than its slack."""
        self.seems_to_meet = self.misses < 0.5
        self.clear = self._short_list(eligible & (self.misses <= _CLEAR))
        """The list that rivals are measured against."""
        likely = self.clear if len(self.clear) else self._short_list(eligible & self.seems_to_meet)
        self.answer: Ints = likely
        self.unsure = int(likely[0]) if len(likely) > len(self.clear) else -1
        self._region = self.region(self.clear, outcomes)

    def region(self, listed: Ints, outcomes: Mapping[str, Marginals]) -> Region:
        """Return what these arms leave uncovered."""
        aims = self._problem.objectives
        return Region(aims, [outcomes[aim.name] for aim in aims], listed)

    def meets(self, arms: Ints, tail: Tail, *, with_slack: bool = False) -> Floats:
        """Return the chance that each of these arms meets the limits."""
        chances = {name: np.ones(len(arms)) for name in self.outcomes}
        for limit in self._problem.question.limits:
            own, bar = self.outcomes[limit.column], limit.value
            bars = np.array([bar - with_slack * limit.side * limit.slack])
            chances[limit.column] -= own.beyond(bars, -limit.side, arms, own.sds(), tail)[0]
        return np.prod(np.maximum([*chances.values()], 0), axis=0)

    def chances(self, times: float) -> Floats:
        """Return the model's chance that each arm overturns the answer, at so many times eps."""
        every = np.arange(len(self.weight))
        found = self._region.chances(every, times, heavy_tail) * self.meets(every, heavy_tail)
        found *= self.weight
        found[self.clear] = self.misses[self.clear]
        return np.asarray(found)

    @cached_property
    def risks(self) -> Floats:
        """Those chances, at eps itself."""
        return self.chances(1.0)

    def ties(self, tried: Bools, times: float) -> float:
        """Return how many other tried arms cover a typical arm of the answer, to so many eps."""
        others = np.flatnonzero(tried & self.seems_to_meet & (self.weight > 0))
        near = covers(self.values[:, others], self.values[:, self.clear], times * self.eps)
        return float(np.expm1(np.log(near.sum(axis=0).clip(1)).sum() / max(len(self.clear), 1)))

    def neighbours(self, arms: Ints, tried: Bools) -> Ints:
        """Count the tried arms whose outcomes are like those expected of each of these."""
        near = np.ones((len(arms), tried.sum()), dtype=np.bool_)
        for aim in self._problem.objectives:
            own = self.outcomes[aim.name]
            warped = own.warped(own.estimates)
            near &= np.abs(warped[arms, None] - warped[tried]) < _NEAR * own.scale.length(aim.eps)
        return np.asarray(near.sum(axis=1))

    def _short_list(self, among: Bools) -> Ints:
        """Keep room for rivals that are not yet measured well, as far as near-duplicates allow."""
        values = np.where(among, self.values, np.nan)
        if not all(outcome.noise.is_exact for outcome in self._problem.outcomes):
            return short_list(values, self.eps / 2)
        values = values[:, front := undominated(values)]
        near = covers(values, values, self.eps)
        serves, chosen = covers(values, values, self.eps / 2) | (near & near.T), list[int]()
        for at in [*values.argmax(axis=1), *np.lexsort(values)] if len(front) else ():
            chosen += [] if serves[chosen, at].any() else [at]
        for at in chosen.copy():
            if serves[others := [each for each in chosen if each != at]].any(axis=0).all():
                chosen = others
        return np.sort(front[chosen])


class FrontSearch(Surrogate):
    """Has a model for each measured outcome, and tries the arm that may pass the answer by most."""

    _keeps = FrontTrials

    def __init__(self, problem: Problem, threshold: float) -> None:
        super().__init__(problem, threshold)
        # All eps grow alike, so a margin is given as a length of the first that is not 0.
        self.eps = problem.scale.length(next((o.eps for o in problem.objectives if o.eps), 1.0))
        self._failures = Model(self._transform, None, 1.0)

    def model(self, at: int = 0, *, reshapes: bool = False) -> Model:
        name, eps = self.trials.outcomes[at].name, self.trials.margins[at]
        has_side = any(aim.name == name and aim.target is None for aim in self.problem.objectives)
        return FrontModel(self._transform, self._sds[at], eps, both_sides=not has_side)

    def predicting_model(self, at: int) -> Model:
        return self.model(at)

    def frontier(self) -> Frontier:
        """Return the answer as of the results so far, of which there must be some."""
        return self.view().outlook  # type: ignore[return-value]

    def unsettled(self) -> Bools:
        if not self._has_answer():
            return np.zeros(0, dtype=np.bool_)
        found = self.frontier()
        return np.asarray(self.view().tried & (found.misses > _CLEAR) & (found.risks > _CLEAR))

    def evidence(self, eps: float | None = None) -> Evidence | None:
        if not self._has_answer():
            return None
        view, found, times = self.view(), self.frontier(), 1.0 if eps is None else eps / self.eps
        if self.problem.is_listed and not view.unspent.any():
            return Evidence()
        if stopping_rule.is_early(self.problem, view, self.trials):
            return None
        chances = found.risks if times == 1 else found.chances(times)
        ties = tuple(found.ties(view.tried, times * width) for width in stopping_rule.TIES)
        margins = [times * margin for margin in self.trials.margins]
        seen = stopping_rule.observed(self.problem, view, self.trials, margins, chances, ties)
        return seen._replace(listed=len(found.clear))

    def within(self) -> float:
        if self._may_stop():
            return self.eps
        low, high = self.eps, _WIDEST * self.eps
        if not self._may_stop(high):
            return math.inf
        while high > 1.1 * low:
            middle = math.sqrt(low) * math.sqrt(high)
            low, high = (low, middle) if self._may_stop(middle) else (middle, high)
        return high

    def trials_to_go(self) -> int | None:
        return 0 if self._may_stop() else None

    def diagnostics(self) -> list[str]:
        """Large residuals are no fault here: they raise the risk, and the search goes on."""
        if (found := self.evidence()) is None or not found.rivals:
            return []
        sided = {aim.name for aim in self.problem.objectives if aim.target is None}
        return [
            f"For {outcome.name}: {fault}"
            for at, outcome in enumerate(self.trials.outcomes)
            if outcome.name in sided
            for fault in stopping_rule.diagnostics(
                self.trials.tally(at).means, np.zeros(0), self.trials.margins[at]
            )
        ]

    def _may_stop(self, eps: float | None = None) -> bool:
        if not super()._may_stop(eps):
            return False
        is_soon = len(self.trials.measured) < _FEWEST_ARMS and self.view().has_untried
        return not is_soon or (self.evidence(eps) or Evidence()).rivals == 0

    def _candidates(self, within: Factors, known: Floats, rng: np.random.Generator) -> Floats:
        """Look around the whole answer, or else the arms that come nearest to the limits."""
        seen, tried = self._transform(known), np.bincount(self.trials.arms) > 0
        posteriors = [self._posterior(at, seen) for at in range(len(self._models))]
        found = self._outlook(known, posteriors, tried, self.roster.space.allows(known))
        centres = found.answer if len(found.answer) else np.argsort(found.misses, kind="stable")
        return pools.candidates(within, known, known[centres], rng, ranked=not len(found.answer))

    def _outlook(
        self, pool: Floats, posteriors: list[Posterior], tried: Bools, allowed: Bools
    ) -> Any:
        space, trials = self.roster.space, self.trials
        outcomes = {
            aim.name: Marginals.known(aim.at(space, pool) if aim.terms else np.array(aim.values))
            for aim in self.problem.objectives
            if aim.is_known
        }
        eligible = allowed.copy()
        for at, (outcome, posterior) in enumerate(zip(trials.outcomes, posteriors, strict=True)):
            tally = trials.tally(at)
            outcomes[outcome.name] = Marginals.of(posterior, pool, tally, trials.scales[at])
            eligible &= space.vouched_for(np.bincount(tally.arms, minlength=len(pool)) > 0)
        return Frontier(self.problem, outcomes, eligible, allowed * self._works(pool, tried))

    def _works(self, pool: Floats, tried: Bools) -> Floats:
        """Return the chance that each arm can give a result, by a model of the failures."""
        if not (failed := self.trials.failed).any():
            return np.ones(len(pool))
        seen = self._transform(pool) if self._listed is None else self._listed
        posterior = self._failures.posterior(seen, self.cells(), np.where(failed, -1.0, 1.0))
        has_worked = np.bincount(self.trials.arms[~failed], minlength=len(pool)) > 0
        return np.where(tried, has_worked, heavy_tail(-posterior.means / (posterior.sds + 1e-9)))

    def _next(self, view: View, fantasy: Fantasy, usable: Bools, rng: np.random.Generator) -> int:
        """Pending trials count as part of the answer, at the values expected of them."""
        found: Frontier = view.outlook  # type: ignore[assignment]
        usable = _narrowed(usable, found.weight > 0, ~fantasy.crowded)
        lacking = self._lacking(found)
        arms = np.flatnonzero(usable := _narrowed(usable, ~lacking))
        arms = arms[np.argsort(-found.risks[arms], kind="stable")[:_WEIGHED]]
        outcomes = dict(found.outcomes)
        for own, posterior in zip(self.trials.outcomes, fantasy.posteriors, strict=True):
            outcomes[own.name] = outcomes[own.name]._replace(posterior=posterior)
        listed = np.flatnonzero((fantasy.asked | lacking) & found.seems_to_meet)
        listed = np.union1d(found.clear, listed)
        listed = listed[undominated(found.values[:, listed])]
        region = found.region(listed, outcomes)
        value = sum(worth * region.chances(arms, by, _light_tail) for by, worth in _STEPS.items())
        value *= found.meets(arms, _light_tail) * found.weight[arms]
        value = np.where(np.isin(arms, listed), 0, value) + _FAINT * found.risks[arms]
        value /= 1 + (found.neighbours(arms, view.tried).clip(max=3 * _WORKED) / _WORKED) ** 3
        value *= np.where(view.is_round[arms], 1, UNROUNDED) * (1 + 1e-9 * rng.random(len(arms)))
        if not value.any():  # No rival is left, but a stop needs more arms to have been tried.
            return int(np.where(usable, fantasy.posteriors[0].sds, -1).argmax())
        return _less_sure(int(arms[value.argmax()]), found, fantasy, usable)

    def _lacking(self, found: Frontier) -> Bools:
        """Mark the arms that wait for a late outcome, and are not to be tried again for it.

        They are tried once more only when little else is in doubt.
        """
        size, trials = len(found.weight), self.trials
        counts = np.bincount(trials.arms, minlength=size)
        lacking = (counts > 0) & ~np.isin(np.arange(size), [cell.arm for cell in trials.complete])
        is_all_else_settled = found.risks[~lacking].sum() < _SETTLED
        return np.asarray(lacking & (counts > is_all_else_settled))


def _less_sure(arm: int, found: Frontier, fantasy: Fantasy, usable: Bools) -> int:
    """Return this arm, or the answer's arm that seems to cover it, if that is less well known."""
    values = found.values
    cover = found.clear[covers(values[:, found.clear], values[:, [arm]], found.eps)[:, 0]]
    noisy = [own.process.variances / own.noise for own in fantasy.posteriors if own.noise]
    choices = np.array([arm, *cover[usable[cover]]])
    return int(choices[np.sum(noisy, axis=0)[choices].argmax()]) if noisy else arm


def _narrowed(marks: Bools, *wishes: Bools) -> Bools:
    """Apply each wish in turn, unless it would leave nothing."""
    for wish in wishes:
        marks = marks & wish if (marks & wish).any() else marks
    return marks


def _light_tail(z: Floats) -> Floats:
    return np.asarray(ndtr(-z))
