"""Close in on the least expected pulls: real plans from above, and hinted ones from below."""

import contextlib
import math
from fractions import Fraction

import numpy as np

from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.measures.pomdp.lagrangian import Prices, Record, ascend, best_mixture
from argbest.measures.pomdp.relaxation import Hinted
from argbest.measures.pomdp.value_iteration import Plans
from argbest.measures.sequential_checks import Machine, Relaxation, proved_lower_bound
from argbest.solvers.search.limit import Limit, OutOfReach

_FIRST_SAMPLE, _MOST_SAMPLED = 100, 6000
_FIRST_BELIEFS = 200  # A graph this small is cheap, and may be complete.
_MOST_SHARES = 12_000_000  # About 150 MB, and as much again for the certificate.
_SAMPLE_GROWTH, _GRAPH_GROWTH = 0.7, 0.35
_SAMPLES_PER_ROOT = 12  # The plans get this many beliefs, times the root of the graph's count.
_WARY = 2
_OPENINGS = 12
_STEPS_PER_ROW = 4
_COARSEST, _FINEST = 1e-3, 1e-11
_MOST_ROUNDS = 5000
_PATIENCE = 2  # Plans improve until the gains to come are about this many times the slack.
_IDLE_STAGES, _POLISHING_STAGES = 4, 4
_ROOM = 0.95  # The rest of the accuracy pays for cutting the machine short.
_EIGHT_DIGITS = 5e-9


class Search:
    """`lower` is proved by `relaxation`. `upper` is what a mixture of the plans so far takes."""

    def __init__(self, problem: Problem, limit: Limit, *, average: bool) -> None:
        self.lower, self.upper = 0.0, math.inf
        self.relaxation: Relaxation | None = None
        self._problem, self._limit, self._average = problem, limit, average
        self._plans = Plans(problem, limit)
        self._hinted = Hinted(problem, self._plans, limit)
        self._prices = _first_prices(problem)
        self._steps = _STEPS_PER_ROW * (len(problem.good) + 2)
        self._records: dict[int, Record] = {}

    def close(self, accuracy: float) -> None:
        """Go on until `upper` is within this share of `lower`, or the limit has passed."""
        most = _MOST_SHARES // self._plans.chances.size
        idle = polished = size = 0
        with contextlib.suppress(OutOfReach):
            while idle < _IDLE_STAGES:
                count = len(self._hinted.graph.values)
                slack = min(_COARSEST, (1 - self.lower / self.upper) / 30)
                wanted = min(_MOST_SAMPLED, _SAMPLES_PER_ROOT * math.sqrt(count))
                if idle and count < _FIRST_BELIEFS:
                    slack = _FINEST
                # A graph that hardly grows is nearly right, so the plans must lack some beliefs.
                if (slow := count < size) and count < _MOST_SAMPLED:
                    self._plans.add(self._hinted.graph.beliefs, count)
                if idle or slow or self.upper == math.inf or len(self._plans.beliefs) < wanted:
                    self._improve_upper_bound(slack)
                size = min(most, max(_FIRST_BELIEFS, int(count * (1 + _GRAPH_GROWTH))))
                idle = 0 if self._hinted.grow(self._prices, size) else idle + 1
                self._improve_lower_bound(slack)
                if self.upper <= self.lower * (1 + _ROOM * accuracy):
                    polished += 1
                    small = len(self._hinted.graph.values) < _FIRST_BELIEFS
                    exact = self.upper <= self.lower * (1 + _EIGHT_DIGITS)
                    if exact or not small or polished > _POLISHING_STAGES:
                        return

    def _improve_upper_bound(self, slack: float) -> None:
        """Sample more beliefs for the plans, and seek the prices at which they mix best."""
        plans = self._plans
        plans.slack = slack
        plans.price(self._prices)
        if (count := len(plans.beliefs)) < _MOST_SAMPLED:
            more = max(_FIRST_SAMPLE, int(_SAMPLE_GROWTH * count))
            plans.sample(more, bold=self.upper == math.inf)
        self._prices = ascend(
            self._reply,
            self._prices,
            list(self._records.values()),
            average=self._average,
            slack=slack / 5,
            steps=self._steps,
            reach=0.5 if self.upper == math.inf else 0.1,
        )
        if not (found := self._mixed(0)):  # A mixture needs a plan that has delta to spare.
            pulls, errors = self._prices
            self._reply(Prices(pulls, _WARY * (errors + errors.mean() + 1)))
            found = self._mixed(0)
        plans.price(self._prices)
        self.upper = found[1] if found else math.inf

    def _mixed(self, spare: float) -> tuple[Floats, float] | None:
        return best_mixture(list(self._records.values()), average=self._average, spare=spare)

    def machine(self) -> Machine | None:
        """Return the best mixture so far. It gives up a little, to be cut to far fewer states."""
        gap = max(0.0, 1 - self.lower / self.upper)
        for spare in (min(gap / 20, _COARSEST), 0.0) if self._records else ():
            if found := self._mixed(spare):
                chances = zip(self._records, map(Fraction, found[0]), strict=True)
                starts = {plan: chance for plan, chance in chances if chance}
                total = sum(starts.values())
                starts = {plan: chance / total for plan, chance in starts.items()}
                return self._plans.machine(starts, spare * self._problem.delta)
        return None

    def _reply(self, prices: Prices) -> list[Record]:
        self._plans.price(prices)
        for _ in range(_MOST_ROUNDS):
            if self._plans.improve() * self._horizon() <= self._plans.slack * _PATIENCE:
                break
        openings = self._plans.openings(_OPENINGS)
        self._records |= openings
        return list(openings.values())

    def _horizon(self) -> float:
        """Guess how many pulls a run takes, and so how many rounds a gain takes to spread."""
        return 1 + float(self._prices.errors.sum()) * math.log(1 / self._problem.delta)

    def _improve_lower_bound(self, slack: float) -> None:
        prices = ascend(
            lambda prices: [self._hinted.solve(prices, 3 * slack)[1]],
            self._prices,
            [],
            average=self._average,
            slack=slack,
            steps=self._steps,
            reach=0.1,
        )
        found = self._hinted.certificate(prices, slack / 10)
        if (bound := proved_lower_bound(self._problem, found, average=self._average)) > self.lower:
            self.lower, self.relaxation = bound, found


def _first_prices(problem: Problem) -> Prices:
    """Price each row's errors by the pulls for one nat against its nearest outright rival."""
    means, good = problem.table.means, problem.good
    angles = np.arcsin(np.sqrt(means))
    nats = 2 * ((angles[:, None] - angles) ** 2).max(axis=2)
    nats[good @ good.T] = np.inf
    rows = len(good)
    return Prices(np.full(rows, 1 / rows), (1 + 1 / nats.min(axis=1)) / rows)
