"""The leader, its open rivals, and what each of them still asks of the next round."""

from typing import NamedTuple

import numpy as np

from argbest.classes.arms import Bools, Floats, Ints, frozen
from argbest.jit import jitable
from argbest.learners.independent.ledger import Ledger
from argbest.learners.linear._fit import Fit
from argbest.learners.protocol import NO_ARM

_LEADER, _RIVALS = range(2)
_T = [0.25, 0.5, 0.3, 0.8, 0.5, 0.5, 2.0, 0.5, 0.5, 0.0, 0.0, 0.25]


@jitable
class Field(NamedTuple):
    eps: float
    twins: Ints  # Equal for arms with the same features.
    ledger: Ledger
    needs: Floats  # The evidence still lacking against each arm; 0 once it is no rival.
    edges: Floats  # A guess at each rival's lag plus eps.
    biases: Floats  # What the tolerance cost each rival's last bet on the model.
    urgency: Floats  # The precision that each rival asks of the model.
    direct: Bools  # Rivals too close to the leader for the model to tell them apart.
    marks: Ints
    tune: Floats

    @classmethod
    def start(cls, points: Floats, eps: float, delta: float) -> "Field":
        """The best arm is wrongly beaten with chance at most `delta`."""
        arms, twins = len(points), np.unique(points, axis=0, return_inverse=True)[1].ravel()
        needs, edges, biases, urgency = np.zeros((4, arms))
        direct, marks = np.zeros(arms, dtype=np.bool_), np.zeros(2, dtype=np.int64)
        ledger = Ledger.start(arms, delta)
        return cls(
            eps,
            frozen(twins),
            ledger,
            needs,
            edges,
            biases,
            urgency,
            direct,
            marks,
            frozen(np.array(_T)),
        )

    def clear(self, tolerance: float) -> None:
        self.ledger.clear()
        self.biases[:] = 3 * tolerance
        self.marks[_LEADER] = NO_ARM

    def leader(self) -> int:
        return self.marks[_LEADER]

    def rivals(self) -> int:
        return self.marks[_RIVALS]

    def update(self, fit: Fit) -> bool:
        """Choose the leader and rank its rivals. Tell whether the model can serve any of them.

        A new leader forfeits the credit for eps, so it must be ahead by a good part of eps.
        """
        leader, best = self.marks[_LEADER], 0
        for arm in range(len(self.needs)):
            if fit.means[arm] > fit.means[best]:
                best = arm
        if leader == NO_ARM or (
            self.recount(leader, fit.tolerance) > 0
            and fit.means[best] - fit.means[leader]
            > self.tune[2] * self.eps + (self.tune[10] * fit.doubt(best, leader))
        ):
            leader = self.marks[_LEADER] = best
        self.marks[_RIVALS], served = self.recount(leader, fit.tolerance), False
        for arm in range(len(self.needs)):
            self.urgency[arm], self.direct[arm] = 0.0, False
            if self.needs[arm] > 0:
                lag, doubt = fit.means[leader] - fit.means[arm], fit.doubt(arm, leader)
                hope = max(lag, 0.0) + self.eps + self.tune[5] * doubt
                if lag > 0:
                    lag *= lag / (lag + self.tune[1] * doubt)
                self.edges[arm] = lag + self.tune[3] * self.eps + self.tune[9] * doubt
                if self.biases[arm] >= 0.6 * hope or self.twins[arm] == self.twins[leader]:
                    self.direct[arm] = True
                else:
                    hope -= self.biases[arm]
                    self.urgency[arm] = (
                        2 * (self.needs[arm] + self.tune[7]) / max(hope * hope, 1e-250)
                    )
                    served = True
        return served

    def recount(self, leader: int, tolerance: float) -> int:
        """Set `needs` and count the rivals. A twin is within twice the tolerance of the leader."""
        rivals = 0
        for arm in range(len(self.needs)):
            self.needs[arm] = max(self.ledger.threshold - self.ledger.evidence(arm, leader), 0.0)
            if arm == leader or (
                self.twins[arm] == self.twins[leader] and 2 * tolerance <= self.eps
            ):
                self.needs[arm] = 0.0
            rivals += 1 if self.needs[arm] > 0 else 0
        return rivals
