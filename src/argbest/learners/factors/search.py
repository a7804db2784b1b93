"""Bayesian optimisation over a space of factors, with a calibrated chance that its answer is good.

docs/theory/factors.md describes the method.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from argbest.core.arms import Bools, Floats
from argbest.core.factors import Factors
from argbest.core.noise import Noise
from argbest.core.problem import Problem
from argbest.core.roster import Roster
from argbest.core.trial import Observation
from argbest.inference.kernel import ANYWHERE, BLOCK, PLATE
from argbest.learners.factors import pools, stopping_rule
from argbest.learners.factors.acquisition import Outlook, View, borderline, next_place, outlook
from argbest.learners.factors.model import InputTransform, Model, Posterior
from argbest.learners.factors.pending import Fantasy
from argbest.learners.factors.stopping_rule import Evidence
from argbest.learners.factors.trials import Cell, Trials
from argbest.learners.protocol import EXHAUSTED, NO_ARM, RUNNING

MAX_RESULTS = 2000
"""The most distinct arms, tried or pending, that the model holds."""

_OPENING = 3  # Results before the model chooses.
_CUBE = 8  # The same with ranges, where they form a Latin hypercube.
_TRIES = 30  # Random arms, of which the opening takes the least crowded.
_MOST_REPEATS = 200  # Of one arm, which is then too near a limit to be placed.


class Surrogate:
    """Its whole state is its trials: the results in order, which it chose, and the pending ones.

    It gives no verdict while a trial is pending, whose result may be the best, and asks for nothing
    more meanwhile if the results so far would do.
    """

    takes_observations = True
    budget: int | None = None
    """The most trials that it will have in all, if that is known."""
    trials: Trials
    _keeps: type[Trials] = Trials
    _view: View | None
    _fixed: dict[str, Any]
    _narrowed: Factors | None  # To the fixed levels.
    _narrowed_view: View | None

    def __init__(self, problem: Problem, threshold: float) -> None:
        """It stops once the chance that its answer is wrong is at most `threshold`."""
        assert problem.factors is not None
        self.problem, self.threshold = problem, threshold
        self.roster = Roster(problem.factors)
        self.arms = self.roster.arms
        self.eps = problem.scale.length(problem.eps)
        self._blocks, sign = len(problem.blocks or ()), -1.0 if problem.minimize else 1.0
        self._transform = InputTransform(problem.factors, sign, self._blocks)
        self._listed = self._transform(problem.factors.points) if problem.is_listed else None
        self._sds = [_scaled_sd(outcome.noise) for outcome in self._keeps(problem).outcomes]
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
        told: Sequence[int | Cell],
        rewards: Sequence[float | Observation],
        pending: Sequence[int | Cell],
        own: Iterable[int],
    ) -> None:
        """Replace all that it has been told. `own` are the arms whose results it asked for."""
        if self.trials.replace([Cell.of(each) for each in told], rewards):
            self._view = None
        self.trials.pending, self.trials.own = [Cell.of(each) for each in pending], set(own)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        taken, control = self.trials.taken, self.problem.question.control
        if len(set(taken)) >= MAX_RESULTS:
            return NO_ARM, 0
        if control is not None and control not in taken and self._within().open[control]:
            return control, 1
        if len(self.trials.told) < _OPENING or len(taken) < self._opening or not self._has_answer():
            arm = self.spread(taken, rng)
        else:
            arm = NO_ARM if self._may_stop() else self._promising(rng)
        return arm, int(arm != NO_ARM)

    def reserve(self, arm: int, count: int) -> int | None:
        """A round ends with the first result, and each round is a plate of its own."""
        block = self.block_for(arm)
        plate = len(self.trials.told)
        self.trials.pending += [Cell(arm, ANYWHERE if block is None else block, plate)] * count
        self.fix(self.levels_per_round(arm))
        return block

    def fix(self, levels: Mapping[str, Any]) -> None:
        """Choose only arms with these levels, until the next result."""
        if levels != self._fixed:
            self._narrowed = self.roster.space.fixing(levels) if levels else None
            self._fixed, self._narrowed_view = dict(levels), None

    def levels_per_round(self, arm: int) -> dict[str, Any]:
        """Return the levels that the rest of this arm's round must share with it."""
        return {name: self.arms[arm][name] for name in self.problem.per_round}

    def block_for(self, arm: int) -> int | None:
        """Return the block on which this arm, and then its neighbours, have been tried least."""
        if not self._blocks:
            return None
        cells = np.array([*self.trials.told, *self.trials.pending], dtype=np.int64).reshape(-1, 3)
        arms, blocks, _ = cells[cells[:, 1] != ANYWHERE].T
        points = self.roster.points
        near = self._transform.geometry.crowding(points[arms], points[[arm]])
        met = np.bincount(blocks[arms == arm], minlength=self._blocks)
        shuffled = np.random.default_rng(self._seed).permutation(self._blocks)
        return int(np.lexsort([shuffled, np.bincount(blocks, near, self._blocks), met])[0])

    def observe(self, arm: int, total: float | Observation, count: int) -> None:
        self.trials.add(arm, total, count)
        self._view = None
        self.fix({})

    def verdict(self) -> int:
        if self.trials.pending or not self.trials.told:
            return RUNNING
        if self._may_stop():
            return max(self.leader(), 0)
        if self.problem.question.limits and np.bincount(self.trials.arms).max() >= _MOST_REPEATS:
            return EXHAUSTED
        return EXHAUSTED if len(set(self.trials.taken)) >= MAX_RESULTS else RUNNING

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

    def evidence(self, eps: float | None = None) -> Evidence | None:
        """Return what the chance is read from, or None while there is too little to go on."""
        if not self._has_answer():
            return None
        eps = self.eps if eps is None else eps
        return stopping_rule.evidence(self.problem, self.view(), self.trials, eps)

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
        if (found := self.evidence()) is None or not self.threshold > 0:
            return None
        excess = stopping_rule.risk(found, self.problem) / self.threshold
        more = stopping_rule.trials_to_go(found, excess, len(self.trials.told))
        if more is None or not (self._exact and self.problem.is_listed):
            return more
        return min(more, int(self.view().unspent.sum()) * max(self._blocks, 1))

    def diagnostics(self) -> list[str]:
        if not self._has_answer():
            return []
        view, measured = self.view(), self.trials.measured
        if set(view.outlook.answer.tolist()) & (set(view.tally.arms.tolist()) - measured):
            return ["The answer holds an option whose every trial failed."]
        if (found := self.evidence()) is not None and not found.rivals:
            return []
        means = view.tally.means[np.isin(view.tally.arms, list(measured))]
        return stopping_rule.diagnostics(means, view.posteriors[0].residuals, self.eps)

    def model(self, at: int = 0, *, reshapes: bool = False) -> Model:
        """Return a new model of an outcome, which by default takes every result as it is."""
        return Model(self._transform, self._sds[at], self.trials.margins[at], reshapes=reshapes)

    def predicting_model(self, at: int) -> Model:
        """Return a new model for predictions. Over levels alone, it is not warped."""
        is_warped = math.isfinite(self.view().posteriors[at].warp.start)
        return self.model(at, reshapes=is_warped and self._transform.geometry.has_ranges)

    def posterior(self, model: Model, points: Floats) -> Posterior:
        """Return what a model expects of these points, given the rewards so far."""
        return model.posterior(self._transform(points), *self.results(0))

    def results(self, at: int) -> tuple[Floats, Floats]:
        """Return the kernel's point and the value of each result that has this outcome."""
        return self.cells()[self.trials.having(at)], self.trials.column(at)

    def offsets(self) -> Floats:
        """Return by how much each result's plate lies above the average one, by the model."""
        posterior, cells = self.view().posteriors[0], self.cells()
        if math.isfinite(posterior.warp.start) and (posterior.process.points[:, PLATE] >= 0).any():
            posterior = self.posterior(self.model(), self.roster.points[:1])  # A warp shrinks them.
        on_plates = posterior.process.predict(cells, posterior.residuals)
        cells[:, PLATE] = ANYWHERE
        return posterior.unit * (on_plates - posterior.process.predict(cells, posterior.residuals))

    def view(self) -> View:
        """Return the models as of the results so far, of which there must be some."""
        if self._view is None:
            self._view, self._narrowed_view = self._new_view(self.roster.space), None
        return self._view

    def _within(self) -> Factors:
        return self._narrowed or self.roster.space

    def _new_view(self, within: Factors) -> View:
        """Where there is no list, the untried arms that it weighs lie `within` this part."""
        told, space = self.trials.arms, self.roster.space
        tally, pool, known = self.trials.tally(0), space.points, len(space.points)
        if (seen := self._listed) is None:
            known, rng = int(told.max()) + 1, np.random.default_rng([self._seed, len(told)])
            pool = self._candidates(within, self.roster.points[:known], rng)
            seen = self._transform(pool)
        allowed = space.open if self._listed is not None else space.allows(pool)
        posteriors = [self._posterior(at, seen) for at in range(len(self._models))]
        tried = np.bincount(told, minlength=len(pool)) > 0
        found = self._outlook(pool, posteriors, tried, allowed)
        is_round = allowed if self._listed is not None else pools.is_round(space, pool)
        unspent = allowed & ~self._spent(self.trials.complete, len(pool))
        return View(pool, known, posteriors, tried, allowed, unspent, is_round, found, tally)

    def _candidates(self, within: Factors, known: Floats, rng: np.random.Generator) -> Floats:
        points = known[(tally := self.trials.tally(0)).arms]
        is_exact = self._exact and not self._blocks
        merit = tally.means if is_exact else self.posterior(self._models[0], points).means
        return pools.candidates(within, known, points[np.argsort(-merit, kind="stable")], rng)

    def _outlook(
        self, pool: Floats, posteriors: list[Posterior], tried: Bools, allowed: Bools
    ) -> Outlook:
        return outlook(self.problem, posteriors, tried, allowed)

    def _forget(self) -> None:
        self.trials, self._view = self._keeps(self.problem), None
        self._fixed, self._narrowed, self._narrowed_view = {}, None, None
        if not self.problem.question.selects_one:
            self.chosen = np.zeros(len(self.arms), dtype=np.bool_)
        self._fantasy: tuple[View, Fantasy] | None = None
        # An average over blocks is one of results as they are, so those are not warped.
        reshapes = self.problem.question.threshold is None and not self._blocks
        self._models = [self.model(reshapes=reshapes)]
        self._models += [self.model(at) for at in range(1, len(self._sds))]

    def cells(self, cells: Sequence[Cell] | None = None) -> Floats:
        """Return the kernel's point for each trial, and by default for each result."""
        places = np.array(self.trials.told if cells is None else cells)
        arms, listed = places[:, 0], self._listed
        seen = self._transform(self.roster.points[arms]) if listed is None else listed[arms]
        seen[:, BLOCK:] = places[:, 1:]
        return seen

    def _posterior(self, at: int, seen: Floats) -> Posterior:
        """Model one outcome. Exact results keep their values, which warping would blur."""
        posterior = self._models[at].posterior(seen, *self.results(at))
        if self._sds[at] == 0 and not self._blocks:
            tally = self.trials.tally(at)
            posterior.means[tally.arms], posterior.process.variances[tally.arms] = tally.means, 0.0
        return posterior

    def _spent(self, cells: Sequence[Cell], size: int) -> Bools:
        """Mark the arms that these trials leave nothing to learn about."""
        distinct = {cell[:2] for cell in cells if cell.block != ANYWHERE or not self._blocks}
        counts = np.bincount([arm for arm, _ in distinct], minlength=size)[:size]
        return np.asarray(self._exact & (counts >= max(self._blocks, 1)))

    def _has_answer(self) -> bool:
        space, told = self.roster.space, self.trials.arms.tolist()
        if not all(self.trials.having(at).any() for at in range(len(self._sds))):
            return False
        arms = [space.stand_ins.get(arm, arm) for arm in told] + told
        if self.problem.is_listed:
            return bool(space.open[arms].any())
        return bool(arms) and bool(space.allows(self.roster.points[arms]).any())

    def _may_stop(self, eps: float | None = None) -> bool:
        found = self.evidence(eps)
        if found is None or stopping_rule.risk(found, self.problem) > self.threshold:
            return False
        fewest = stopping_rule.fewest_arms(len(self._transform.geometry.columns))
        return len(self.trials.measured) >= fewest or not self.view().has_untried

    def spread(self, taken: list[int], rng: np.random.Generator) -> int:
        """Return an arm far from those taken: any, or one of those that the past favours."""
        space = self._within()
        if self._listed is not None:
            free = np.setdiff1d(np.flatnonzero(space.open), taken)
            if not len(free):
                cells = [*self.trials.told, *self.trials.pending]
                return _least_tried(taken, space.open & ~self._spent(cells, len(self.arms)))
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

    def _promising(self, rng: np.random.Generator) -> int:
        view, trials = self.view(), self.trials
        if self._narrowed is not None and self._listed is None:
            view = self._narrowed_view = self._narrowed_view or self._new_view(self._narrowed)
        fantasy = self._with_pending(view)
        usable = view.unspent & ~(self._exact & fantasy.asked)
        if self._blocks:
            usable = view.allowed & ~self._spent([*trials.told, *trials.pending], len(view.pool))
        if (narrowed := self._narrowed) is not None:
            usable = usable & (
                narrowed.allows(view.pool) if self._listed is None else narrowed.open
            )
        if not (usable & ~fantasy.crowded).any() and self._listed is not None:
            return _least_tried([cell.arm for cell in trials.pending], usable)
        if not usable.any():
            return NO_ARM
        far = self.roster.space.unvisited(view.pool, view.tried | fantasy.asked)
        place = self._next(view, fantasy, usable & far if (usable & far).any() else usable, rng)
        return place if place < view.known else self.roster.number(view.pool[place])

    def _next(self, view: View, fantasy: Fantasy, usable: Bools, rng: np.random.Generator) -> int:
        left = None if self.budget is None else self.budget - len(self.trials.told)
        return next_place(self.problem, view, fantasy, usable, left, rng)

    def _with_pending(self, view: View) -> Fantasy:
        """Return the models as if each pending trial had given just what they expect."""
        pending = [cell._replace(plate=ANYWHERE) for cell in self.trials.pending]
        made_for, fantasy = self._fantasy or (None, None)
        if fantasy is None or made_for is not view or not fantasy.leads_to(pending):
            fantasy = Fantasy(self.roster.space, view.pool, view.tried, view.posteriors)
        for cell in pending[len(fantasy.cells) :]:
            fantasy.add(cell, self.roster.points[cell.arm], self.cells([cell])[0])
        self._fantasy = view, fantasy
        return fantasy


def _least_tried(taken: list[int], usable: Bools) -> int:
    counts = np.where(usable, np.bincount(taken, minlength=len(usable)), np.inf)
    return int(counts.argmin()) if usable.any() else NO_ARM


def _scaled_sd(noise: Noise) -> float | None:
    """Return the sd in the learners' units, or None if it must be fitted."""
    if noise.is_exact:
        return 0.0
    if noise.shape == "binary":  # A fit would take a run of successes for a lack of noise.
        return 0.5
    return None if noise.bounds or noise.spread is None else 1.0
