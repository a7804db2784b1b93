"""The hardest population of scenarios that a table's noisy cells leave plausible.

Errors widen the gaps between a row's arms, so the cells are easier than the truths behind them.
The likeliest truths are no cure: they tend to tie, which is easier still. docs/proofs/history.md
has the method and its limits.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.problem import Problem
from argbest.learners.history.cells import CellErrors, cell_errors
from argbest.learners.history.holes import with_means, without_holes
from argbest.learners.history.kinds import Kind, KindPosterior, Rows, Shared, pick, shortfalls

PLAUSIBLE = 1.35
"""The log-likelihood that a population may give up: a one-sided 95% bound on its hardness."""

_ERROR_STEPS = (2, 1, 0, -1.5)  # About a measured error, in units of how far it may be off.
_LEAST_STEP = 0.08
_ERRORS_IF_BOUNDED = (1.0, 0.87, 0.72, 0.5, 0.3)
_STRENGTHS = (0.0, 0.3, 0.6, 1.0, 1.7, 3.5)
_SPREADS = 7
# How far past eps a lifted arm leads: a share of eps plus some errors, but at most so many errors.
_MARGINS = ((0.01, 0.003, 0.2), (0.3, 0.15, 1.5), (0.7, 0.5, 3.0), (1.5, 2.0, 4.7))
_CELLS_AT_ONCE = 20_000
_FEWEST_ROWS, _MOST_ROWS = 30, 500
_FEWEST_SAMPLES, _MOST_SAMPLES = 16, 200
_MOST_COPIED = 2e7  # Cells, over all the tables drawn.
_HALVINGS = 9
_WIDEST_TILT = 6.0  # In log odds.
_STEPS = 40
_ENTERING = 40  # Parts that may join the mixture in one step.
_SETTLED = 1e-3  # In log-likelihood.


@dataclass(frozen=True)
class Population:
    """A mixture of kinds of scenario, from which each row's true means can be drawn."""

    problem: Problem  # With its holes filled.
    errors: CellErrors
    shared: Shared
    weights: dict[Kind, float]

    def truths(self, rows: Ints, count: int, seed: int) -> list[Problem]:
        """Draw up to `count` tables in which these rows hold true means, given their cells."""
        table, rng = self.problem.table, np.random.default_rng([seed, 5])
        count = int(np.clip(_MOST_COPIED // table.means.size, 1, count))
        drawn, rows = [table.means.copy() for _ in range(count)], np.unique(rows)
        outward = self.errors.typical * (-1 if self.problem.minimize else 1)
        for part in np.array_split(rows, 1 + len(rows) * len(table.arms) // _CELLS_AT_ONCE):
            if len(part):
                shifts = self._shifts(_rows(self.problem, self.errors, part), count, rng)
                for means, shift in zip(drawn, shifts, strict=True):
                    means[part] += outward * shift
        return [with_means(self.problem, means) for means in drawn]

    def _shifts(self, rows: Rows, count: int, rng: np.random.Generator) -> Floats:
        shared, kinds, shape = self.shared, list(self.weights), rows.cells.shape
        odds = _likelihoods(rows, shared, kinds) * list(self.weights.values())
        row_of = np.tile(np.arange(len(odds)), count)
        chosen, shifts = pick(odds[row_of], rng), np.empty((len(row_of), shape[1]))
        for number in np.unique(chosen):
            own = rows.take(row_of[chosen == number])
            unsure = shared.pattern_error * rng.normal(size=own.cells.shape)
            posterior = KindPosterior(own, shared, shared.patterns(own) + unsure, kinds[number])
            shifts[chosen == number] = posterior.draw(shared.winners(own), rng)
        return shifts.reshape(count, *shape)


def hardest_population(problem: Problem) -> Population | None:
    """Fit it, or return None if the cells are exact. Nothing about the fit is left to chance."""
    if (errors := cell_errors(problem)) is None:
        return None
    problem, rng = without_holes(problem), np.random.default_rng(0)
    count, arms = problem.table.shape
    sample = rng.permutation(count)[: np.clip(_CELLS_AT_ONCE // arms, _FEWEST_ROWS, _MOST_ROWS)]
    rows, eps = _rows(problem, errors, sample), problem.eps / errors.typical
    shared = Shared.fit(rows)
    kinds = _kinds(rows, shared, eps, errors.unsure)
    likelihoods = _likelihoods(rows, shared, kinds)
    hardness = _Hardness(rows, shared, eps, rng)
    blur = max(eps, 0.1) / math.log(arms / max(problem.delta, 1e-9))
    weights = hardest_mixture(likelihoods, hardness.of(kinds, blur), PLAUSIBLE)
    blur = hardness.blur_for(_used(kinds, weights), problem.delta, blur)
    weights = hardest_mixture(likelihoods, hardness.of(kinds, blur), PLAUSIBLE)
    return Population(problem, errors, shared, _used(kinds, weights))


def _rows(problem: Problem, errors: CellErrors, chosen: Ints) -> Rows:
    """Measure in typical errors, with larger being better."""
    unit = errors.typical
    cells = problem.table.means[chosen] / (-unit if problem.minimize else unit)
    return Rows.start(cells, np.maximum(errors.sd[chosen] / unit, 1e-3), problem.eps / unit)


def _kinds(rows: Rows, shared: Shared, eps: float, unsure: float | None) -> list[Kind]:
    widest = float(np.max(np.std(rows.cells, axis=1, where=rows.contends), initial=1.0))
    narrowest = float(np.clip(eps, 0.2, 1.0)) / 4
    spreads = [0.0, *np.geomspace(narrowest, widest, _SPREADS).tolist()]
    strengths = _STRENGTHS if shared.loadings.any() else (0.0,)
    leads = [0.0, *(eps + min(share * eps + more, most) for share, more, most in _MARGINS)]
    errors = list(_ERRORS_IF_BOUNDED)
    if unsure is not None:
        errors = [math.exp(step * max(unsure, _LEAST_STEP)) for step in _ERROR_STEPS]
    return list(itertools.starmap(Kind, itertools.product(errors, strengths, spreads, leads)))


def _likelihoods(rows: Rows, shared: Shared, kinds: list[Kind]) -> Floats:
    """Return rows by kinds, with each row's largest at 1."""
    patterns, winners, logs = shared.patterns(rows), shared.winners(rows), []
    for plain, alike in itertools.groupby(kinds, lambda kind: kind._replace(lead=0.0)):
        posterior = KindPosterior(rows, shared, patterns, plain)
        logs += [posterior.log_likelihood(kind.lead, winners) for kind in alike]
    return np.exp(logs - np.max(logs, axis=0)).T


def _used(kinds: list[Kind], weights: Floats) -> dict[Kind, float]:
    return {kinds[number]: float(weights[number]) for number in np.flatnonzero(weights)}


class _Hardness:
    """How often a stand-in learner errs on each kind.

    A sequential test answers an arm with a chance that falls exponentially with its gap. The
    stand-in does just that, over a length called its blur, and favours the arms that often won.
    """

    def __init__(self, rows: Rows, shared: Shared, eps: float, rng: np.random.Generator) -> None:
        count, arms = rows.cells.shape
        samples = int(np.clip(_CELLS_AT_ONCE // arms, _FEWEST_SAMPLES, _MOST_SAMPLES))
        like = rows.take(np.arange(samples) % count)
        self._eps, self._contends, self._favour = eps, like.contends, shared.winners(like)
        self._own = rng.normal(size=(samples, arms))
        scores = rng.normal(size=(samples, len(shared.loadings)))
        self._common = shared.pattern + scores @ shared.loadings
        self._lifted = np.arange(arms) == pick(self._favour, rng)[:, None]
        self._lifts = shortfalls(np.broadcast_to(shared.pattern, like.cells.shape), like.contends)

    def of(self, kinds: list[Kind], blur: float) -> Floats:
        found = {key: self._one(*key, blur) for key in {kind[1:] for kind in kinds}}
        return np.array([found[kind[1:]] for kind in kinds])

    def blur_for(self, weights: dict[Kind, float], delta: float, guess: float) -> float:
        """Return about the largest blur at which this mixture's errors are within delta."""
        blurs = guess * np.geomspace(0.5, 30, 14)
        errors = [self.of(list(weights), blur) @ list(weights.values()) for blur in blurs]
        return float(np.interp(delta, np.maximum.accumulate(errors), blurs))

    def _one(self, strength: float, spread: float, lead: float, blur: float) -> float:
        means = strength * self._common + spread * self._own
        if lead:
            means += self._lifted * (strength * self._lifts + lead)
        means = np.where(self._contends, means, -np.inf)
        gaps = means.max(axis=1, keepdims=True) - means
        odds = self._favour * np.exp(-np.minimum(gaps / blur, 50))
        return float(np.mean(np.sum(odds * (gaps > self._eps), axis=1) / odds.sum(axis=1)))


def hardest_mixture(likelihoods: Floats, hardness: Floats, slack: float) -> Floats:
    """Maximise `weights @ hardness` among mixtures within `slack` of the top log-likelihood.

    `likelihoods` is observations by parts. By Lagrange's conditions, the answer is the likeliest
    mixture once each part is given a price that falls linearly with its hardness.
    """
    likelihoods = np.maximum(likelihoods, 1e-30)
    best = likeliest_mixture(likelihoods, np.full(len(hardness), 1 / len(hardness)))
    least = np.log(likelihoods @ best).sum() - slack
    low, high = -_WIDEST_TILT, _WIDEST_TILT
    for _ in range(_HALVINGS if hardness.any() else 0):
        tilt = (low + high) / 2
        prices = 1 - hardness / hardness.max() / (1 + np.exp(-tilt))
        spent = likeliest_mixture(likelihoods / prices, best * prices / (best @ prices))
        weights = spent / prices / np.sum(spent / prices)
        if np.log(likelihoods @ weights).sum() >= least:
            low, best = tilt, weights
        else:
            high = tilt
    return best


def likeliest_mixture(likelihoods: Floats, weights: Floats) -> Floats:
    """Climb from these weights by Newton steps, each a non-negative least-squares problem."""
    from scipy.optimize import nnls

    count = len(likelihoods)
    for _ in range(_STEPS):
        fit = likelihoods @ weights
        slopes = (1 / fit) @ likelihoods
        if slopes.max() - count < _SETTLED:  # By concavity, no mixture gains more than this.
            break
        parts = np.union1d(np.flatnonzero(weights), np.argsort(slopes)[-_ENTERING:])
        # On weights that sum to 1, this residual is the quadratic model of the log-likelihood.
        system = np.vstack([likelihoods[:, parts] / fit[:, None] - 2, np.ones(len(parts))])
        target = np.zeros_like(weights)
        target[parts] = nnls(system, np.eye(1, count + 1, count)[0], maxiter=50 * len(parts))[0]
        target /= target.sum()
        steps = 0.5 ** np.arange(12)[:, None]
        gains = np.log((1 - steps) + steps * (likelihoods @ target) / fit).sum(axis=1)
        if gains.max() <= 0:
            break
        weights = weights + steps[gains.argmax()] * (target - weights)
    return weights
