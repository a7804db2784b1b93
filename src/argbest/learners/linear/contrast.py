"""A weighted sum of one round's average rewards, and what a bet on it pays."""

import math

import numpy as np

from argbest.core.arms import Floats
from argbest.inference.bets import BOUNDED, unbounded_bet
from argbest.jit import Jitable, integers, jitable
from argbest.learners.elimination import Round
from argbest.learners.linear.algebra import add_multiple, dot, multiply, subtract
from argbest.learners.linear.design import Design
from argbest.learners.linear.fit import Estimates, Fit

_MOST_AT_RISK = 0.8


class Contrast(Jitable):
    """Its weights depend on the round's quotas and on earlier rounds, never on its rewards."""

    size = 0

    def __init__(self, arms: int, rank: int) -> None:
        self.arms, self.weights = integers(arms), np.zeros(arms)
        self.target, self.solved = np.zeros((2, rank))

    def directly(self, backed: int, rival: int) -> None:
        """Estimate a lead from the two arms' own rewards."""
        self.arms[0], self.arms[1], self.size = backed, rival, 2
        self.weights[0], self.weights[1] = 1.0, -1.0

    def by_model(self, fit: Fit, design: Design, backed: int, rival: int) -> float:
        """Estimate a lead by least squares. Return the most that the tolerance can bias it."""
        subtract(fit.points[backed], fit.points[rival], self.target)
        self.reach(fit, design)
        spread = 2.0
        for term in range(self.size):
            arm, weight = self.arms[term], self.weights[term]
            own = 1.0 if arm == backed else -1.0 if arm == rival else 0.0
            spread += abs(weight - own) - abs(own)
        return fit.tolerance * spread

    def of_misfit(self, fit: Fit, design: Design) -> tuple[float, float]:
        """Follow the believed residuals, with weights that cancel every linear function.

        Return its likely value, and the most that the tolerance can explain.
        """
        round = design.round
        self.target[:] = 0.0
        for arm in round.arms[: round.size]:
            weight = round.quotas[arm] / fit.variances[arm] * fit.excess[arm]
            add_multiple(self.target, -weight, fit.points[arm])
        self.reach(fit, design)
        likely, spread, whole = 0.0, 0.0, 0.0
        for term in range(self.size):
            arm = self.arms[term]
            own = round.quotas[arm] / fit.variances[arm] * fit.excess[arm]
            self.weights[term] += own
            likely += self.weights[term] * fit.excess[arm]
            spread += abs(self.weights[term])
            whole += abs(own)
        if spread <= 1e-3 * whole:  # Nothing but rounding is left.
            return 0.0, 0.0
        return likely, fit.tolerance * spread

    def reach(self, fit: Fit, design: Design) -> None:
        """Choose the least noisy weights under which the arms' points add up to `target`."""
        round = design.round
        multiply(design.inverse, self.target, self.solved)
        self.size = round.size
        for term in range(round.size):
            arm = self.arms[term] = round.arms[term]
            precision = round.quotas[arm] / fit.variances[arm]
            self.weights[term] = precision * dot(fit.points[arm], self.solved)

    def bet(
        self, fit: Estimates, round: Round, edge: float, need: float, bias: float, eps: float
    ) -> tuple[float, float]:
        """Bet that its mean exceeds `bias`, by about `edge`, to win at most about `need`.

        Return the log-payoff, and what it would add to raise the contrast by eps.
        """
        variance, lead, steady = 0.0, -bias, -bias
        for term in range(self.size):
            arm, weight = self.arms[term], self.weights[term]
            variance += weight * weight * fit.variances[arm] / round.quotas[arm]
            lead += weight * (round.average(arm) + fit.shift)
            steady += weight * fit.shift
        if not (edge > 0 and variance > 0):
            return 0.0, 0.0
        edge = min(edge, math.sqrt(2 * need * variance))
        if fit.kind != BOUNDED:
            return unbounded_bet(fit.kind, edge, variance, lead, eps)
        stake, gain = self.bounded(fit.means, round, edge / variance)
        return gain + stake * steady, stake * eps

    def bounded(self, means: Floats, round: Round, stake: float) -> tuple[float, float]:
        """Bet on each arm's rewards, or on their shortfalls from 1 if its weight is negative.

        Return the stake, lowered so that no reward can ruin the bettor, and the log-payoff.
        """
        for term in range(self.size):
            arm, weight = self.arms[term], self.weights[term]
            risk = abs(weight) * _centre(means[arm], weight) / round.quotas[arm]
            if stake * risk > _MOST_AT_RISK:
                stake = _MOST_AT_RISK / risk
        gain = 0.0
        for term in range(self.size):
            arm, own = self.arms[term], stake * self.weights[term]
            gain += min(own, 0.0)
            gain += round.payoff(arm, abs(own), _centre(means[arm], own), own >= 0)
        return stake, gain


@jitable
def _centre(mean: float, weight: float) -> float:
    return min(max(mean if weight > 0 else 1 - mean, 1e-3), 1.0)
