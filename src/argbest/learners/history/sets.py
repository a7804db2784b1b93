"""A shortlist, a control or a threshold, from a normal model of the past cases.

The model only has to rank doubts: calibration finds what its confidence is worth.
"""

import math
from collections import deque

import numpy as np
from scipy.special import log_ndtr

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.claim import ZERO
from argbest.core.problem import Problem
from argbest.core.questions.sets import MAX_MODELLED
from argbest.errors import InputError
from argbest.learners.base import BaseLearner
from argbest.learners.protocol import NO_ARM
from argbest.learners.stopping import ThresholdStop

WORK = 1e5
"""About what one pull costs, in steps of compiled arithmetic."""

_OWN = 0.15  # The share of each arm's variance that is taken as its own, whatever the past shows.


class SetStop(ThresholdStop):
    """Its verdict and its leader number the sampler's answers."""

    @property
    def chosen(self) -> Bools:
        """The answer, as a mask over the arms."""
        ended = self.verdict()
        return self.inner.masks[ended if ended >= 0 else self.leader()]


class Claims(BaseLearner):
    """Doubts each comparison that its answer rests on, and pulls to settle the most doubtful."""

    def __init__(self, problem: Problem, noise: float) -> None:
        """`noise` is one trial's variance, on the problem's scale."""
        if (arms := len(problem.arms)) > MAX_MODELLED:
            raise InputError(
                f"For {problem.question.flag}, `assume='history'` serves up to {MAX_MODELLED} "
                "arms. Use the learner contest."
            )
        self._problem, self._question = problem, problem.question
        self._eps = problem.scale.length(problem.eps)
        past = np.ma.masked_invalid(problem.scale.inward(problem.table.means))
        usual = past.mean(axis=0).filled(past.mean())
        residuals = (past - usual).filled(0.0)
        shared = residuals.T @ residuals / max(len(past) - 1, 1)
        least = (residuals - residuals.mean(axis=1, keepdims=True)).var() + self._eps**2 + 1e-12
        own = (_OWN + 1 / len(past)) * least + usual.var() / len(past)
        # A last arm, known to be 0, lets a claim about one arm be a comparison too.
        self._prior = np.append(usual, 0.0), np.pad(shared + own * np.eye(arms), (0, 1))
        self._noise, self._tiny = 0.0 if problem.noise.is_exact else noise, 1e-12 * least
        self.masks: list[Bools] = []
        self._needs: list[tuple[Ints, Ints, Floats]] = []
        self._numbers: dict[tuple[int, ...], int] = {}

    def begin(self, rng: np.random.Generator) -> None:
        self._means, self._covariance = (part.copy() for part in self._prior)
        self._pending = deque[int]()
        self._look()

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        planned, (ahead, behind, room) = self._covariance, self._claims
        for arm in self._pending:
            planned = planned - self._step(planned, arm)[1]
        worst = self._log_risks(planned).argmax() if len(room) else None
        variances = np.diag(planned)[:-1]
        if worst is None or variances.max() <= self._tiny:
            return NO_ARM, 0
        ties = (planned[ahead[worst]] - planned[behind[worst]])[:-1]
        gains = ties**2 / (variances + self._noise + self._tiny) / self._problem.prices
        return int(np.where(variances > self._tiny, gains, -1).argmax()), 1

    def reserve(self, arm: int, count: int) -> None:
        self._pending.extend([arm] * count)

    def observe(self, arm: int, total: float, count: int) -> None:
        for _ in range(count):
            self._pending.popleft()
            weights, narrowing = self._step(self._covariance, arm)
            self._means += weights * (total / count - self._means[arm])
            self._covariance -= narrowing
        self._look()

    def confidence(self) -> float:
        return self._confidence

    def estimates(self) -> tuple[Floats, Floats]:
        return self._means[:-1], np.sqrt(np.maximum(np.diag(self._covariance)[:-1], 0))

    def _step(self, covariance: Floats, arm: int) -> tuple[Floats, Floats]:
        weights = covariance[arm] / (covariance[arm, arm] + self._noise + self._tiny / 100)
        return weights, np.outer(weights, covariance[arm])

    def _log_risks(self, covariance: Floats) -> Floats:
        ahead, behind, room = self._claims
        apart = (
            covariance[ahead, ahead] + covariance[behind, behind] - 2 * covariance[ahead, behind]
        )
        return np.asarray(log_ndtr(-room / np.sqrt(np.maximum(apart, self._tiny))))

    def _look(self) -> None:
        problem, arms = self._problem, len(self._means) - 1
        answer = tuple(
            sorted(self._question.exact(problem, problem.scale.outward(self._means[:-1])))
        )
        if answer not in self._numbers:
            self._numbers[answer] = len(self.masks)
            self.masks.append(np.isin(np.arange(arms), answer))
            self._needs.append(self._claims_of(self.masks[-1]))
        self.best = self._numbers[answer]
        ahead, behind, bars = self._needs[self.best]
        self._claims = ahead, behind, self._means[ahead] - self._means[behind] - bars
        settled = not len(self._claims[0]) or np.diag(self._covariance).max() <= self._tiny
        self._confidence = (
            math.inf if settled else -float(np.logaddexp.reduce(self._log_risks(self._covariance)))
        )

    def _claims_of(self, chosen: Bools) -> tuple[Ints, Ints, Floats]:
        """Return who must be ahead of whom, and by how much on the problem's scale."""
        scale, claims = (
            self._problem.scale,
            self._question.claims(*map(np.flatnonzero, (chosen, ~chosen))),
        )
        ahead, behind = np.array([claim[:2] for claim in claims], dtype=np.int64).reshape(-1, 2).T
        bars = np.array([scale.length(claim.bar) - claim.eased * self._eps for claim in claims])
        sides = (ahead != ZERO).astype(np.int64) - (behind != ZERO)
        return ahead, behind, bars + sides * scale.inward(0.0)
