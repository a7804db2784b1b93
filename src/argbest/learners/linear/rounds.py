"""Rounds of pulls, designed for the closest rivals, with a bet against every rival in each."""

import math

import numpy as np

from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.inference.bets import BOUNDED, HEAVY, KINDS, SYMMETRIC
from argbest.jit import clear
from argbest.learners.base import BaseLearner
from argbest.learners.draws import draw_index
from argbest.learners.linear.contrast import Contrast
from argbest.learners.linear.design import Design
from argbest.learners.linear.fit import Fit
from argbest.learners.linear.rivals import MARGIN, Rivals
from argbest.learners.protocol import MISFIT, NO_ARM

_MISFIT_SHARE = 0.05  # Of delta.
_MOST_DELAYS = 8  # Rounds for which doubt about the model can hold back a verdict.
_USUAL_GROWTH = 0.18  # A round's size, as a share of the pulls so far.
_ROUNDS_IN_A_BATCH = {SYMMETRIC: 16.0}  # Its bets win at most log 2 a round, however large.
_GROWTH = {HEAVY: 0.1, SYMMETRIC: 0.05}  # These bets win little each, so they need more rounds.
_AMPLE = 0.25  # A round stops growing once this share of it should settle every rival.


class Rounds(BaseLearner):
    """The fit stands still during a round, and so does the leader, whom every bet backs."""

    told = delays = 0
    suspicious = False  # Whether the residuals are too large for chance to be a likely cause.
    misfit_wealth = origin = work_left = 0.0

    def __init__(self, problem: Problem, points: Floats, checks: int) -> None:
        """The first round pulls `checks` more arms than the fit needs."""
        (arms, rank), kind = points.shape, KINDS[problem.noise.family]
        self.alarm, self.checks = -math.log(_MISFIT_SHARE * problem.delta), checks
        self.growth = _GROWTH.get(kind, _USUAL_GROWTH)
        self.fewest_pulls = max(1.5 * rank, problem.batch / _ROUNDS_IN_A_BATCH.get(kind, 1.0))
        self.singly = problem.noise.size_is_learned  # Sums of rewards would hide their variance.
        # Whether rewards may be measured from the first, to keep their digits.
        self.centred = problem.intercept and kind != BOUNDED
        self.fit, self.design = Fit(problem, points), Design(points)
        self.contrast = Contrast(arms, rank)
        self.rivals = Rivals(points, self.fit.eps, (1 - _MISFIT_SHARE) * problem.delta)

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.fit.variances[:] = 1.0
        self.rivals.biases[:] = 3 * self.fit.tolerance
        self.design.begin(draw_index(rng, len(self.fit.points)), self.checks)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        arm, count = self.design.round.next()
        return arm, 1 if self.singly else count

    def reserve(self, arm: int, count: int) -> None:
        self.design.round.pending[arm] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        fit, rivals, design = self.fit, self.rivals, self.design
        if self.centred and self.told == 0:
            self.origin = total / count
        total -= count * self.origin
        self.told += count
        fit.add(arm, total, count)
        if not design.round.take(arm, total, count):
            return
        if rivals.leader != NO_ARM:
            self.settle()
        self.suspicious = fit.update()
        rivals.elect(fit)
        if self.misfit_wealth >= self.alarm:
            self.ending = MISFIT
        elif rivals.size == 0:
            self.delays += 1
            if not (self.checks and self.suspicious) or self.delays > _MOST_DELAYS:
                self.ending = rivals.leader
        self.plan()

    def leader(self) -> int:
        leader = self.rivals.leader
        return self.fit.stats.best() if leader == NO_ARM else leader

    def arm_is_out(self, arm: int) -> bool:
        return self.rivals.bettors.beaten(arm, arm)

    def settle(self) -> None:
        """Pay the bets against the rivals, and against the model if it is in doubt."""
        fit, design, contrast, rivals = self.fit, self.design, self.contrast, self.rivals
        leader, round = rivals.leader, design.round
        for arm in range(len(rivals.needs)):
            unpulled = round.quotas[arm] == 0 or round.quotas[leader] == 0
            if rivals.needs[arm] == 0 or (rivals.direct[arm] and unpulled):
                continue
            bias = 0.0
            if rivals.direct[arm]:
                contrast.directly(leader, arm)
            else:
                bias = rivals.biases[arm] = contrast.by_model(fit, design, leader, arm)
            edge, need = rivals.edges[arm] - bias, rivals.needs[arm] + MARGIN
            gain, credit = contrast.bet(fit, round, edge, need, bias, rivals.eps)
            rivals.bettors.record(arm, leader, gain, credit)
        if self.suspicious and self.misfit_wealth < self.alarm:
            likely, bias = contrast.of_misfit(fit, design)
            need = self.alarm - self.misfit_wealth
            self.misfit_wealth += contrast.bet(fit, round, likely - bias, need, bias, 0.0)[0]

    def plan(self) -> None:
        """Rounds grow with the pulls so far, and shrink again as the end comes into sight."""
        fit, design, rivals, round = self.fit, self.design, self.rivals, self.design.round
        pulls = min(self.growth * self.told, 0.4 * self.work_left)
        pulls = max(pulls, self.fewest_pulls, 0.02 * self.told)
        each = int(pulls / min(int(pulls), 2 * len(fit.theta) + 8))
        round.open()
        if self.suspicious:
            design.revisit(fit.misfit, each)
        if not rivals.rank(fit) and rivals.size:
            quota = 1 + int(0.25 * pulls / rivals.size)
            for arm in range(len(rivals.direct)):
                if rivals.direct[arm]:
                    round.require(arm, quota)
            round.require(rivals.leader, int(quota * math.sqrt(rivals.size)))
        design.cover(fit.points, fit.variances, 1 + each // 64)
        design.audits.add_to(round, 1 if self.checks and pulls > 16 else 0)
        design.weigh(fit.points, fit.variances)
        while True:
            load = design.aim(fit.points, rivals.leader, rivals.urgency)
            if load <= _AMPLE or round.left + each > pulls:
                break
            design.extend(fit.points, fit.variances, each)
        design.weigh(fit.points, fit.variances)
        self.work_left = load * round.left if load > 0 else math.inf
