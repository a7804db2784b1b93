"""Evidence against a row when it has no likelihood: with a tolerance, heavy tails or no noise."""

import math

import numpy as np

from argbest.core.problem import Problem
from argbest.jit import Jitable
from argbest.learners.table.ratios import LOG_ZERO
from argbest.learners.table.readings import MISFIT_SHARE, Readings
from argbest.learners.table.survivors import Survivors

_ROUNDING = 1e-12
_SURPRISE = 4.0


class Bets(Jitable):
    """Before each pull, bet against every row that the reward will lie towards the forecast."""

    def __init__(self, problem: Problem) -> None:
        self.exact, self.heavy = problem.noise.is_exact, problem.noise.shape == "heavy"
        level = problem.delta * (1 if self.heavy else 1 - MISFIT_SHARE)
        self.threshold = math.inf if self.exact else -math.log(level)
        # The fit guides the forecast and the sampling, and never a verdict.
        self.log_wealth, self.log_fit, self.weight = np.zeros((3, len(problem.table.scenarios)))

    def begin(self) -> None:
        self.weight[:] = 1.0

    def add(
        self, survivors: Survivors, readings: Readings, arm: int, total: float, count: int
    ) -> None:
        """Settle the bets, and refute the rows that lost. `readings` must not hold these yet."""
        reward, top = total / count, -math.inf
        forecast = self.forecast(survivors, readings, arm)
        pulls, was = readings.pulls[arm], readings.average[arm]
        now = was + (total - count * was) / (pulls + count)
        for row in survivors.left():
            if self.exact:
                slack = _ROUNDING * (abs(reward) + readings.tolerance)
                survivors.refuted[row] = readings.excess(reward, row, arm) > slack
                continue
            self.log_wealth[row] += self.log_payoff(readings, row, arm, forecast, reward, count)
            survivors.refuted[row] = self.log_wealth[row] >= self.threshold
            if self.heavy:  # Student's likelihood, so that one outlier cannot bury the true row.
                error = readings.excess(reward, row, arm)
                change = 9 * math.log1p(count * error * error / 8)
            else:
                earlier, later = readings.excess(was, row, arm), readings.excess(now, row, arm)
                change = (pulls + count) * later * later - pulls * earlier * earlier
            self.log_fit[row] -= readings.precision * change / 2
            if not survivors.refuted[row]:
                top = max(top, self.log_fit[row])
        if top > -math.inf:
            for row in survivors.left():
                self.weight[row] = math.exp(min(max(self.log_fit[row] - top, LOG_ZERO), 0.0))

    def forecast(self, survivors: Survivors, readings: Readings, arm: int) -> float:
        """Return the rows' weighted mean, moved to the arm's average as that proves it wrong."""
        mass = total = 0.0
        for row in survivors.left():
            mass += self.weight[row]
            total += self.weight[row] * readings.mean(row, arm)
        expected = total / mass if mass > 0 else 0.0
        miss = readings.average[arm] - expected
        surprise = readings.precision * readings.pulls[arm] * miss * miss
        return expected + miss * (1 - _SURPRISE / surprise) if surprise > _SURPRISE else expected

    def log_payoff(
        self, readings: Readings, row: int, arm: int, forecast: float, reward: float, count: int
    ) -> float:
        """Return the log of a payoff whose mean is at most 1 if the truth is near the row."""
        unit = math.sqrt(readings.precision * count)  # A block's average has variance 1 in it.
        stake, mean = unit * readings.excess(forecast, row, arm), readings.mean(row, arm)
        beyond = unit * ((reward - mean if forecast > mean else mean - reward) - readings.tolerance)
        if not self.heavy:
            return stake * beyond - stake * stake / 2
        stake = min(stake, 1e50)
        if stake * unit * readings.tolerance > 1:
            stake = 1 / (unit * readings.tolerance)
        gain = stake * min(max(beyond, -1e50), 1e50)
        return math.log((1 + gain + gain * gain / 2) / (1 + stake * stake / 2))
