"""Bayesian optimisation over a space of factors, with a calibrated chance that its answer is good.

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
from argbest.learners.factors import pools, stopping_rule
from argbest.learners.factors.acquisition import Outlook, borderline, outlook
from argbest.learners.factors.model import InputTransform, Model, Posterior, Tally
from argbest.learners.factors.pending import Imagined
from argbest.learners.factors.stopping_rule import Evidence
from argbest.learners.protocol import ANY_NOISE, EXHAUSTED, NO_ARM, RUNNING, Prepared, Recipe

MAX_RESULTS = 2000
"""The most distinct arms, tried or pending, that the model holds."""

_OPENING = 3  # Results before the model chooses.
_CUBE = 8  # The same with ranges, where they form a Latin hypercube.
_TRIES = 30  # Random arms, of which the opening takes the least crowded.
_FEWEST_ARMS = 10  # To try before any stop.
_REPEATS = 6  # That an unknown noise needs before a stop, once no arm is left untried.
_MOST_REPEATS = 200  # Of one arm, which is then too near a limit to be placed.
_FRUGAL = 20  # Results after which prices begin to count.
_UNROUNDED = 0.5  # What an improvement counts for, if it needs numbers that are not round.


class View(NamedTuple):
    """The models as of some results. A place in the pool is an arm's number, up to `known`."""

    pool: Floats
    known: int
    posteriors: list[Posterior]
    tried: Bools
    allowed: Bools
    is_round: Bools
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
        """It stops once the chance that its answer is wrong is at most `threshold`."""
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
        self._opening = _CUBE if problem.factors.size == math.inf else _OPENING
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
        if len(self._told) < _OPENING or len(taken) < self._opening or not self._has_answer():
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

    def is_repeat(self, arm: int) -> bool:
        """Tell whether an arm has a result or a pending trial. Ask before reserving it."""
        return arm in self._told or arm in self._pending

    def evidence(self, eps: float | None = None) -> Evidence | None:
        """Return what the chance is read from, or None while there is too little to go on."""
        if not self._has_answer():
            return None
        view, eps = self.view(), self.eps if eps is None else eps
        untried = self._has_untried()
        if not untried and self._exact:
            return Evidence()
        if untried and len(self._measured()) < _CUBE:
            return None
        if not untried and None in self._sds and view.tally.freedom < _REPEATS:
            return None
        if view.outlook.unsure >= 0:
            return None
        chances, posterior = view.outlook.chances(eps), view.posteriors[0]
        spread = float(view.tally.means.max() - np.quantile(view.tally.means, 0.25))
        sd = math.sqrt(posterior.noise) * posterior.unit
        return Evidence(
            rivals=float(chances.sum()),
            likeliest=float(chances.max()),
            chosen=sum(arm in self._own for arm in self._told),
            looseness=eps / spread if spread else 1.0,
            noise=sd / eps if eps else float(sd > 0),
            arms=self.roster.space.size,
        )

    def chance(self, eps: float | None = None) -> float | None:
        """Return the chance that the answer is good, or None if it is too early to say.

        `eps` is in the learners' units, and by default the problem's.
        """
        found = self.evidence(eps)
        return None if found is None else 1 - stopping_rule.risk(found, self.problem)

    def within(self) -> float:
        """Return the least eps for which it would stop now."""
        if not self._has_answer() or not len(self.view().outlook.answer):
            return math.inf
        found = self.view().outlook
        low, high = 0.0, float(np.max(found.lead + 1000 * found.sd))
        if self._may_stop():
            high = self.eps
        elif not self._may_stop(high):
            return math.inf
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (low, middle) if self._may_stop(middle) else (middle, high)
        return high if low else 0.0

    def trials_to_go(self) -> int | None:
        """Return roughly how many more trials the verdict needs, or None if there is no telling."""
        if self._may_stop():
            return 0
        if (chance := self.chance()) is None:
            return None
        more = stopping_rule.trials_to_go(1 - chance, self.threshold, len(self._told))
        if more is None or not (self._exact and self.problem.is_listed):
            return more
        return min(more, int((self.view().allowed & ~self.view().tried).sum()))

    def diagnostics(self) -> list[str]:
        if not self._has_answer():
            return []
        view, measured = self.view(), self._measured()
        if set(view.outlook.answer.tolist()) & (set(self._told) - measured):
            return ["The answer holds an arm whose every trial failed."]
        if (found := self.evidence()) is not None and not found.rivals:
            return []
        means = view.tally.means[np.isin(view.tally.arms, list(measured))]
        return stopping_rule.diagnostics(means, view.posteriors[0].residuals, self.eps)

    def model(self, *, reshapes: bool = False) -> Model:
        """Return a new model of the reward, which by default takes every result as it is."""
        return Model(self._transform, self._sds[0], self.eps, reshapes=reshapes)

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
            pool = pools.candidates(space, self.roster.points[:known], best, rng)
            seen = self._transform(pool)
        allowed = space.open if self._listed is not None else space.allows(pool)
        posteriors = [
            self._exactly(model.posterior(seen, seen, told, self._column(at)), told, at)
            for at, model in enumerate(self._models)
        ]
        tried = np.bincount(told, minlength=len(pool)) > 0
        found = outlook(self.problem, posteriors, tried, allowed)
        is_round = allowed if self._listed is not None else pools.is_round(space, pool)
        self._view = View(pool, known, posteriors, tried, allowed, is_round, found, tally)
        return self._view

    def _forget(self) -> None:
        self._told, self._results = [], []
        self._pending, self._own = deque[int](), set[int]()
        self._view = None
        if not self.problem.question.selects_one:
            self.chosen = np.zeros(len(self.arms), dtype=np.bool_)
        self._imagined: tuple[View, Imagined] | None = None
        seeks_best = self.problem.question.threshold is None
        others = zip(self._sds[1:], self._margins[1:], strict=True)
        self._models = [self.model(reshapes=seeks_best)]
        self._models += [Model(self._transform, sd, slack) for sd, slack in others]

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

    def _may_stop(self, eps: float | None = None) -> bool:
        found = self.evidence(eps)
        if found is None or stopping_rule.risk(found, self.problem) > self.threshold:
            return False
        fewest = max(_FEWEST_ARMS, len(self._transform.geometry.columns) + 2)
        return len(self._measured()) >= fewest or not self._has_untried()

    def _has_untried(self) -> bool:
        view = self.view()
        return not self.problem.is_listed or bool((view.allowed & ~view.tried).any())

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
            if len(taken) < self._opening and not space.past:
                cube = pools.latin_hypercube(space, _CUBE, np.random.default_rng(self._seed))
                if len(cube := pools.new_among(space, known, cube)):
                    return self.roster.number(cube[0])
            points = pools.candidates(space, known, known[:0], rng)[len(known) :]
            if not len(points):
                return NO_ARM
            if (is_round := pools.is_round(space, points)).any():
                points = points[is_round]
            seen = self._transform(points)
        merit = self._transform.expected(seen) + 1e-9 * rng.random(len(points))
        if self.problem.has_prices and self._listed is not None and len(taken) < _OPENING:
            merit = merit + rng.random(len(points)) / self.problem.prices[free]
        few = points[np.argsort(-merit)[: max(_TRIES // 6, len(taken)) if space.past else _TRIES]]
        crowding = self._transform.geometry.crowding(few, self.roster.points[taken])
        return self.roster.number(few[crowding.argmin()])

    def _least_tried(self, taken: list[int]) -> int:
        counts = np.bincount(taken, minlength=len(self.arms))
        return int(np.where(self.roster.space.open, counts, np.inf).argmin())

    def _promising(self, rng: np.random.Generator) -> int:
        view, imagined = self.view(), self._with_pending()
        found = view.outlook
        if self._pending:
            asked = view.tried | imagined.asked
            found = outlook(self.problem, imagined.posteriors, asked, view.allowed)
        usable = view.allowed & ~(view.tried | imagined.asked) if self._exact else view.allowed
        if not usable.any():
            return NO_ARM
        if (usable & ~imagined.crowded).any():
            usable = usable & ~imagined.crowded
        elif self._listed is not None:
            return self._least_tried(list(self._pending))
        acquisition = found.expected_improvement(self.eps) * (1 + 1e-9 * rng.random(len(view.pool)))
        if self._listed is None:
            acquisition *= np.where(view.is_round, 1.0, _UNROUNDED)
        elif self.problem.has_prices:
            acquisition /= self.problem.prices ** self._thrift(view)
        place = int(np.where(usable, acquisition, -1.0).argmax())
        if not self._exact:
            variances, rival = imagined.posteriors[0].process.variances, found.rival_of
            if rival >= 0 and usable[rival] and variances[rival] > variances[place]:
                place = rival
            place = found.unsure if found.unsure >= 0 else place
        return place if place < view.known else self.roster.number(view.pool[place])

    def _thrift(self, view: View) -> float:
        """Return the power of an arm's price that divides its expected improvement.

        Cheap trials that come early, or where dear arms seem better, mislead the stopping rule.
        """
        means, prices = view.posteriors[0].means, np.log(self.problem.prices)
        dearer = np.corrcoef(prices, means)[0, 1] if np.ptp(means) else 0.0
        return float(np.clip(len(self._told) / _FRUGAL - 1, 0, 2) * np.clip(1 - 3 * dearer, 0, 1))

    def _with_pending(self) -> Imagined:
        """Return the models as if each pending trial had given just what they expect."""
        view, pending = self.view(), list(self._pending)
        made_for, imagined = self._imagined or (None, None)
        if imagined is None or made_for is not view or not imagined.leads_to(pending):
            imagined = Imagined(self.roster.space, view.pool, view.tried, view.posteriors)
        for arm in pending[len(imagined.arms) :]:
            point = self.roster.points[arm]
            imagined.add(arm, point, self._transform(point[None])[0])
        self._imagined = view, imagined
        return imagined


def _scaled_sd(noise: Noise) -> float | None:
    """Return the sd in the learners' units, or None if it must be fitted."""
    if noise.is_exact:
        return 0.0
    return None if noise.bounds or noise.spread is None else 1.0


def prepare(problem: Problem, *, threshold: Number | None = None) -> Prepared:
    """`threshold` is the risk at which to stop, and 0 never stops while an arm is in doubt."""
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
    "a Gaussian process over the factors, with a chance calibrated on measured spaces",
    prepare,
    ("factors",),
    ANY_NOISE,
    any_sampling=True,
    thrifty=True,
    version=2,
    former={1: prepare},
)
