"""Rounds of pulls, designed for the closest rivals, with a bet against every rival in each."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.inference.bets import BOUNDED, HEAVY, KINDS, SYMMETRIC
from argbest.jit import Record, clear, jitable, record
from argbest.learners.draws import draw_index
from argbest.learners.linear.contrast import Contrast
from argbest.learners.linear.design import Design
from argbest.learners.linear.fit import Fit
from argbest.learners.linear.rivals import MARGIN, Rivals
from argbest.learners.protocol import MISFIT, NO_ARM, RUNNING

_MISFIT_SHARE = 0.05  # Of delta.
_MOST_DELAYS = 8  # Rounds for which doubt about the model can hold back a verdict.
_USUAL_GROWTH = 0.18  # A round's size, as a share of the pulls so far.
_ROUNDS_IN_A_BATCH = {SYMMETRIC: 16.0}  # Its bets win at most log 2 a round, however large.
_GROWTH = {HEAVY: 0.1, SYMMETRIC: 0.05}  # These bets win little each, so they need more rounds.
_AMPLE = 0.25  # A round stops growing once this share of it should settle every rival.
_STATE = record(int, "verdict told suspicious delays")
_VALUES = record(float, "misfit_wealth origin work_left")


@jitable
class Rounds(NamedTuple):
    """The fit stands still during a round, and so does the leader, whom every bet backs."""

    alarm: float
    checks: int
    growth: float
    smallest: float  # The fewest pulls to plan a round for.
    singly: bool  # Whether sums of rewards would hide their variance.
    centred: bool  # Whether rewards may be measured from the first, to keep their digits.
    fit: Fit
    design: Design
    contrast: Contrast
    rivals: Rivals
    state: Record
    values: Record

    @classmethod
    def start(cls, problem: Problem, points: Floats, checks: int) -> "Rounds":
        """The first round pulls `checks` more arms than the fit needs."""
        (arms, rank), scale, kind = points.shape, problem.scale, KINDS[problem.noise.family]
        shift = 0.0 if problem.intercept else scale.offset * scale.factor
        return cls(
            -math.log(_MISFIT_SHARE * problem.delta),
            checks,
            _GROWTH.get(kind, _USUAL_GROWTH),
            max(1.5 * rank, problem.batch / _ROUNDS_IN_A_BATCH.get(kind, 1.0)),
            problem.noise.size_is_learned,
            problem.intercept and kind != BOUNDED,
            Fit.start(
                points, kind, shift, scale.length(problem.tolerance), scale.length(problem.eps)
            ),
            Design.start(points),
            Contrast.start(arms, rank),
            Rivals.start(points, scale.length(problem.eps), (1 - _MISFIT_SHARE) * problem.delta),
            np.zeros(1, _STATE),
            np.zeros(1, _VALUES),
        )

    def begin(self, rng: np.random.Generator) -> None:
        self.fit.clear()
        self.rivals.clear(self.fit.tolerance)
        clear(self.values)
        clear(self.state)
        self.state[0]["verdict"] = RUNNING
        self.design.begin(draw_index(rng, len(self.fit.points)), self.checks)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        arm, count = self.design.round.next()
        return arm, 1 if self.singly else count

    def reserve(self, arm: int, count: int) -> None:
        self.design.round.pending[arm] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        fit, rivals, design = self.fit, self.rivals, self.design
        state, values = self.state[0], self.values[0]
        if self.centred and state["told"] == 0:
            values["origin"] = total / count
        total -= count * values["origin"]
        state["told"] += count
        fit.stats.add(arm, total, count)
        if fit.kind == BOUNDED and count > 1:  # The spread of the 0s and 1s within the sum.
            fit.stats.squares[arm] += total * (1 - total / count)
        if design.round.take(arm, total, count) > 0:
            return
        if rivals.leader() != NO_ARM:
            need = self.alarm - values["misfit_wealth"] if state["suspicious"] else 0.0
            values["misfit_wealth"] += _settle(fit, design, self.contrast, rivals, need)
        suspicious = fit.update()
        state["suspicious"] = 1 if suspicious else 0
        rivals.elect(fit)
        if values["misfit_wealth"] >= self.alarm:
            state["verdict"] = MISFIT
        elif rivals.size() == 0:
            state["delays"] += 1
            if not (self.checks and suspicious) or state["delays"] > _MOST_DELAYS:
                state["verdict"] = rivals.leader()
        # Rounds grow with the pulls so far, and shrink again as the end comes into sight.
        pulls = min(self.growth * state["told"], 0.4 * values["work_left"])
        pulls = max(pulls, self.smallest, 0.02 * state["told"])
        values["work_left"] = _plan(fit, design, rivals, pulls, suspicious, self.checks > 0)

    def verdict(self) -> int:
        return self.state[0]["verdict"]

    def leader(self) -> int:
        leader = self.rivals.leader()
        return self.fit.stats.best() if leader == NO_ARM else leader

    def arm_is_out(self, arm: int) -> bool:
        return self.rivals.bettors.beaten(arm, arm)


@jitable
def _settle(
    fit: Fit, design: Design, contrast: Contrast, rivals: Rivals, misfit_need: float
) -> float:
    """Pay the bets against the rivals. Return the payoff of the bet against the model, if any."""
    leader, round = rivals.leader(), design.round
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
    if misfit_need <= 0:
        return 0.0
    likely, bias = contrast.of_misfit(fit, design)
    return contrast.bet(fit, round, likely - bias, misfit_need, bias, 0.0)[0]


@jitable
def _plan(
    fit: Fit, design: Design, rivals: Rivals, pulls: float, suspicious: bool, audit: bool
) -> float:
    """Set the next round's quotas, and return about how many pulls are still needed."""
    each = int(pulls / min(int(pulls), 2 * len(fit.theta) + 8))
    round = design.round
    round.open()
    if suspicious:
        design.revisit(fit.surprise, each)
    if not rivals.rank(fit) and rivals.size():
        quota = 1 + int(0.25 * pulls / rivals.size())
        for arm in range(len(rivals.direct)):
            if rivals.direct[arm]:
                round.require(arm, quota)
        round.require(rivals.leader(), int(quota * math.sqrt(rivals.size())))
    design.cover(fit.points, fit.variances, 1 + each // 64)
    design.audits.add_to(round, 1 if audit and pulls > 16 else 0)
    design.weigh(fit.points, fit.variances)
    while True:
        load = design.aim(fit.points, rivals.leader(), rivals.urgency)
        if load <= _AMPLE or round.left() + each > pulls:
            break
        design.extend(fit.points, fit.variances, each)
    design.weigh(fit.points, fit.variances)
    return load * round.left() if load > 0 else math.inf
