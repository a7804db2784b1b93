"""Bayesian optimisation over a space of factors, with a calibrated stopping rule.

docs/theory/factors.md describes the method.
"""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.noise import Noise
from argbest.core.problem import Problem
from argbest.core.roster import Roster
from argbest.core.trial import Observation
from argbest.errors import InputError
from argbest.exact import Number, to_float
from argbest.learners.factors import stopping_rule
from argbest.learners.factors.acquisition import Outlook, borderline, outlook
from argbest.learners.factors.model import RAISED, InputTransform, Model, Posterior, Tally
from argbest.learners.factors.pools import candidates
from argbest.learners.protocol import ANY_NOISE, EXHAUSTED, NO_ARM, RUNNING, Prepared, Recipe

MAX_RESULTS = 2000
"""The most distinct arms, tried or pending, that the model holds."""

_OPENING = 3  # Results before the model chooses.
_TRIES = 30  # Random arms, of which the opening takes the least crowded.
_FEWEST_ARMS = 10  # To try before any stop.
_REPEATS = 6  # That an unknown noise must be judged from before any stop.
_MOST_REPEATS = 200  # Of one arm, which is then too near a limit to be placed.
_FRUGAL = 20  # Results after which prices begin to count.


class View(NamedTuple):
    """The models as of some results. A place in the pool is an arm's number, up to `known`."""

    pool: Floats
    known: int
    posteriors: list[Posterior]
    tried: Bools
    allowed: Bools
    outlook: Outlook
    tally: Tally


class Surrogate:
    """Its whole state is the results, in order, which arms it chose, and the pending ones.

    It gives no verdict while a trial is pending, whose result may be the best, and asks for nothing
    more meanwhile if the results so far would do.
    """

    takes_observations = True
    _told: list[int]
    _results: list[list[float]]
    _view: View | None

    def __init__(self, problem: Problem, threshold: float) -> None:
        assert problem.factors is not None
        self.problem, self.threshold = problem, threshold
        self.roster = Roster(problem.factors)
        self.arms = self.roster.arms
        self.eps = problem.scale.length(problem.eps)
        self._transform = InputTransform(problem.factors, -1.0 if problem.minimize else 1.0)
        self._listed = self._transform(problem.factors.points) if problem.is_listed else None
        self._sds = [_scaled_sd(outcome.noise) for outcome in problem.outcomes]
        self._margins = [outcome.scale.length(outcome.eps) for outcome in problem.outcomes]
        self._exact = all(sd == 0 for sd in self._sds)
        self._seed = 0
        self._forget()

    def begin(self, rng: np.random.Generator) -> None:
        self.roster.reset()
        self._seed = int(rng.integers(2**62))
        self._forget()

    def absorb(
        self,
        arms: Sequence[int],
        rewards: Sequence[float | Observation],
        pending: Sequence[int],
        own: Iterable[int],
    ) -> None:
        """Replace all that it has been told. `own` are the arms whose results it asked for."""
        values = [self._values(reward, 1) for reward in rewards]
        if list(arms) != self._told or not np.array_equal(values, self._results, equal_nan=True):
            self._told, self._results, self._view = list(arms), values, None
        self._pending, self._own = deque(pending), set(own)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        taken = [*self._told, *self._pending]
        control = self.problem.question.control
        if len(set(taken)) >= MAX_RESULTS:
            return NO_ARM, 0
        if control is not None and control not in taken:
            return control, 1
        if len(self._told) < _OPENING or not self._has_answer():
            arm = self.spread(taken, rng)
        else:
            arm = NO_ARM if self._may_stop() else self._promising(rng)
        return arm, int(arm != NO_ARM)

    def reserve(self, arm: int, count: int) -> None:
        self._pending.extend([arm] * count)

    def observe(self, arm: int, total: float | Observation, count: int) -> None:
        for _ in range(min(count, len(self._pending))):
            self._pending.popleft()
        self._own.add(arm)
        self._told += [arm] * count
        self._results += [self._values(total, count)] * count
        self._view = None

    def verdict(self) -> int:
        if self._pending or not self._told:
            return RUNNING
        if self._may_stop():
            return max(self.leader(), 0)
        if self.problem.question.limits and np.bincount(self._told).max() >= _MOST_REPEATS:
            return EXHAUSTED
        return EXHAUSTED if len(set(self._told)) >= MAX_RESULTS else RUNNING

    def unsettled(self) -> Bools:
        """Mark the tried arms that matter, and may lie on either side of a limit."""
        if not self._has_answer():
            return np.zeros(0, dtype=np.bool_)
        return borderline(self.problem, self.view().posteriors, self.view().tried)

    def leader(self) -> int:
        answer = self.view().outlook.answer if self._has_answer() else np.zeros(0, dtype=np.int64)
        if not self.problem.question.selects_one:
            self.chosen = np.isin(np.arange(len(self.arms)), answer)
        return int(answer[0]) if len(answer) else NO_ARM

    def stopping_statistic(self, eps: float | None = None) -> float:
        """Return the statistic that the stopping rule compares with its threshold."""
        if not self._has_answer():
            return math.inf
        found, tally = self.view().outlook, self.view().tally
        untried = not self.problem.is_listed or (self.view().allowed & ~self.view().tried).any()
        if not untried and self._exact:
            return 0.0
        early = len(self._measured()) < max(_FEWEST_ARMS, len(self._transform.geometry.columns) + 2)
        if (early and untried) or found.unsure >= 0 or self._lacks_repeats(tally, _REPEATS):
            return math.inf
        return found.expected_rivals(self.eps if eps is None else eps) / self._effort()

    def within(self) -> float:
        """Return the least eps for which it would stop now."""
        if not self._has_answer() or not len(self.view().outlook.answer):
            return math.inf
        found = self.view().outlook
        low, high = 0.0, float(np.max(found.lead + 1000 * found.sd))
        if self.stopping_statistic(high) > self.threshold:
            return math.inf
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (
                (low, middle)
                if self.stopping_statistic(middle) <= self.threshold
                else (middle, high)
            )
        return high if low else 0.0

    def diagnostics(self) -> list[str]:
        if not self._has_answer():
            return []
        view, measured = self.view(), self._measured()
        if set(view.outlook.answer.tolist()) & (set(self._told) - measured):
            return ["The answer holds an arm whose every trial failed."]
        if self.stopping_statistic() == 0:
            return []
        means = view.tally.means[np.isin(view.tally.arms, list(measured))]
        return stopping_rule.diagnostics(means, view.posteriors[0].residuals, self.eps)

    def model(self, raised: float = 0.0) -> Model:
        """Return a new model of the reward, which by default takes every result as it is."""
        return Model(self._transform, self._sds[0], self.eps, raised)

    def posterior(self, model: Model, points: Floats) -> Posterior:
        """Return what a model expects of these points, given the rewards so far."""
        seen, told = self._transform(self.roster.points), np.array(self._told)
        return model.posterior(self._transform(points), seen, told, self._column(0))

    def view(self) -> View:
        """Return the models as of the results so far, of which there must be some."""
        if self._view is not None:
            return self._view
        told, space = np.array(self._told), self.roster.space
        tally, pool, known = Tally.of(told, self._column(0)), space.points, len(space.points)
        if (seen := self._listed) is None:
            known = int(told.max()) + 1
            best = self.roster.points[tally.arms[np.argsort(-tally.means, kind="stable")]]
            rng = np.random.default_rng([self._seed, len(told)])
            pool = candidates(space, self.roster.points[:known], best, rng)
            seen = self._transform(pool)
        allowed = space.open if self._listed is not None else space.allows(pool)
        posteriors = [
            self._exactly(model.posterior(seen, seen, told, self._column(at)), told, at)
            for at, model in enumerate(self._models)
        ]
        tried = np.bincount(told, minlength=len(pool)) > 0
        found = outlook(self.problem, posteriors, tried, allowed)
        self._view = View(pool, known, posteriors, tried, allowed, found, tally)
        return self._view

    def _forget(self) -> None:
        self._told, self._results = [], []
        self._pending, self._own = deque[int](), set[int]()
        self._view = None
        if not self.problem.question.selects_one:
            self.chosen = np.zeros(len(self.arms), dtype=np.bool_)
        self._imagined: tuple[View, list[int], list[Posterior]] | None = None
        seeks_best = self.problem.question.threshold is None
        others = zip(self._sds[1:], self._margins[1:], strict=True)
        self._models = [self.model(RAISED * seeks_best)]
        self._models += [Model(self._transform, sd, slack, 0.0) for sd, slack in others]

    def _values(self, total: float | Observation, count: int) -> list[float]:
        """Return a result's reward, and by how much it meets each limit."""
        limits, others = self.problem.question.limits, self.problem.outcomes[1:]
        result = Observation.of(total)
        parts = zip(limits, others, result.outcomes or [math.nan] * len(limits), strict=True)
        met = (own.scale.length(limit.side * (v / count - limit.value)) for limit, own, v in parts)
        return [result.reward / count, *met]

    def _column(self, at: int) -> Floats:
        """Return one outcome's results. A failed trial has the worst, and misses any limit."""
        values = np.array([result[at] for result in self._results])
        if (failed := np.isnan(values)).any():
            miss = -self._margins[at] - 1e-9 if at or failed.all() else math.inf
            worst = values[~failed].min(initial=miss)
            values[failed] = worst - 1e-9 * (1 + abs(worst))  # So that it loses a tie.
        return values

    def _measured(self) -> set[int]:
        """Return the arms that have given a reward."""
        pairs = zip(self._told, self._results, strict=True)
        return {arm for arm, result in pairs if not math.isnan(result[0])}

    def _exactly(self, posterior: Posterior, told: Ints, at: int) -> Posterior:
        """Give exact results their own values, which rounding and reshaping would blur."""
        if self._sds[at] != 0:
            return posterior
        tally = Tally.of(told, self._column(at))
        posterior.means[tally.arms], posterior.process.variances[tally.arms] = tally.means, 0.0
        return posterior

    def _has_answer(self) -> bool:
        space = self.roster.space
        if self.problem.is_listed:
            return bool(space.open[self._told].any())
        return bool(self._told) and bool(space.allows(self.roster.points[self._told]).any())

    def _effort(self) -> float:
        return stopping_rule.effort(len(self._own), self.roster.space.size)

    def _may_stop(self) -> bool:
        few = len(self._told) < min(_OPENING, self.roster.space.size)
        return not few and self.stopping_statistic() <= self.threshold

    def _lacks_repeats(self, tally: Tally, wanted: int) -> bool:
        return None in self._sds and tally.freedom < wanted

    def spread(self, taken: list[int], rng: np.random.Generator) -> int:
        """Return an arm far from those taken: any, or one of those that the past favours."""
        space = self.roster.space
        if self._listed is not None:
            free = np.setdiff1d(np.flatnonzero(space.open), taken)
            if not len(free):
                return NO_ARM if self._exact else self._least_tried(taken)
            points, seen = space.points[free], self._listed[free]
        else:
            known = self.roster.points[sorted(set(taken))]
            points = candidates(space, known, known[:0], rng)[len(known) :]
            if not len(points):
                return NO_ARM
            seen = self._transform(points)
        merit = self._transform.expected(seen) + 1e-9 * rng.random(len(points))
        if self.problem.has_prices and self._listed is not None:
            merit = merit + rng.random(len(points)) / self.problem.prices[free]
        few = points[np.argsort(-merit)[: max(_TRIES // 6, len(taken)) if space.past else _TRIES]]
        crowding = self._transform.geometry.crowding(few, self.roster.points[taken])
        return self.roster.number(few[crowding.argmin()])

    def _least_tried(self, taken: list[int]) -> int:
        counts = np.bincount(taken, minlength=len(self.arms))
        return int(np.where(self.roster.space.open, counts, np.inf).argmin())

    def _promising(self, rng: np.random.Generator) -> int:
        view = self.view()
        found, posteriors, asked = self._with_pending(view)
        repeats = len(self._pending) - int((asked & ~view.tried).sum())
        wanted = min(_REPEATS, len(view.tally.arms) // 4) - repeats
        if found.expected_rivals(self.eps) <= self.threshold * self._effort():
            wanted = _REPEATS - repeats
        if self._lacks_repeats(view.tally, wanted) and view.tally.freedom + repeats < _REPEATS:
            order = view.tally.arms[np.argsort(-view.tally.means, kind="stable")]
            order = order[view.allowed[order]]
            return int(order[(view.tally.freedom + repeats) % min(3, len(order))])
        acquisition = found.expected_improvement(self.eps) * (1 + 1e-9 * rng.random(len(view.pool)))
        if self.problem.has_prices and self._listed is not None:
            acquisition = acquisition / self.problem.prices ** self._thrift(view)
        usable = view.allowed & ~(view.tried | asked) if self._exact else view.allowed
        if not usable.any():
            return NO_ARM
        place = int(np.where(usable, acquisition, -1.0).argmax())
        if not self._exact:
            variances, rival = posteriors[0].process.variances, found.rival_of
            place = rival if rival >= 0 and variances[rival] > variances[place] else place
            place = found.unsure if found.unsure >= 0 else place
        return place if place < view.known else self.roster.number(view.pool[place])

    def _thrift(self, view: View) -> float:
        """Return the power of an arm's price that divides its expected improvement.

        Cheap trials that come early, or where dear arms seem better, mislead the stopping rule.
        """
        means, prices = view.posteriors[0].means, np.log(self.problem.prices)
        dearer = np.corrcoef(prices, means)[0, 1] if np.ptp(means) else 0.0
        return float(np.clip(len(self._told) / _FRUGAL - 1, 0, 2) * np.clip(1 - 3 * dearer, 0, 1))

    def _with_pending(self, view: View) -> tuple[Outlook, list[Posterior], Bools]:
        """Look again, as if each pending trial had given just what the model expects."""
        pending, asked = list(self._pending), np.zeros(len(view.pool), dtype=np.bool_)
        if not pending:
            return view.outlook, view.posteriors, asked
        made_for, added, posteriors = self._imagined or (None, [], [])
        if made_for is not view or added != pending[: len(added)]:
            added, posteriors = [], [p._replace(process=p.process.fork()) for p in view.posteriors]
        points = self.roster.points[pending]
        for point in self._transform(points[len(added) :]):
            for posterior in posteriors:
                posterior.process.add(point, posterior.noise)
        self._imagined = view, pending, posteriors
        if self._listed is not None:
            asked[pending] = True
        else:
            asked = (view.pool[:, None] == points).all(axis=2).any(axis=1)
        return (
            outlook(self.problem, posteriors, view.tried | asked, view.allowed),
            posteriors,
            asked,
        )


def _scaled_sd(noise: Noise) -> float | None:
    """Return the sd in the learners' units, or None if repeats must show it."""
    if noise.is_exact:
        return 0.0
    return None if noise.bounds or noise.spread is None else 1.0


def prepare(problem: Problem, *, threshold: Number | None = None) -> Prepared:
    """`threshold` replaces the calibrated one, and 0 never stops while an arm is in doubt."""
    if problem.factors is None or problem.blocks:
        raise InputError("The learner surrogate needs a space of factors, and unpaired trials.")
    if threshold is None:
        level, note = stopping_rule.threshold_for(problem), stopping_rule.uncovered(problem)
    else:
        level = to_float(threshold, "The threshold", option="learner")
        note = "The threshold was given, not calibrated, so nothing is promised."
    learner = Surrogate(problem, level)
    return Prepared(learner, "none" if note else "modelled", notes=(note,) if note else ())


RECIPE = Recipe(
    "a Gaussian process over the factors, with a stop set on measured spaces",
    prepare,
    ("factors",),
    ANY_NOISE,
    any_sampling=True,
    thrifty=True,
)
