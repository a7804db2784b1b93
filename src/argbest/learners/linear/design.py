"""Choose a round's quotas, so that least squares can tell the leader from its closest rivals."""

from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints, frozen, spanning_arms
from argbest.jit import argmax, jitable
from argbest.learners.elimination import ONE, Audits, Round
from argbest.learners.linear import algebra

_UNTRIED = 0.05  # The handicap, in spanning the features, of an arm the last round did without.


@jitable
class Design(NamedTuple):
    round: Round
    basis: Ints  # Arms that span the features.
    audits: Audits
    useful: Bools
    inverse: Floats  # Of the round's information matrix.
    wanted: Floats  # Scratch from here on.
    rows: Floats
    loads: Floats
    spare: Floats

    @classmethod
    def start(cls, points: Floats) -> "Design":
        """Make room for any round."""
        arms, rank = points.shape
        parts = Round.start(arms), frozen(spanning_arms(points)), Audits.start(arms)
        useful, (inverse, wanted) = np.zeros(arms, dtype=np.bool_), np.zeros((2, rank, rank))
        scratch = wanted, np.zeros((arms, rank)), np.zeros(arms), np.zeros(rank)
        return cls(*parts, useful, inverse, *scratch)

    def begin(self, first_audit: int, checks: int) -> None:
        """Open the first round, on the basis and on this many other arms."""
        self.round.clear()
        self.useful[:] = False
        self.audits.place[0] = first_audit
        for arm in self.basis:
            self.round.require(arm, ONE)
        self.audits.add_to(self.round, checks)

    def revisit(self, surprise: Floats, quota: int) -> None:
        """Add the arms that fit worst, and use up their surprise."""
        for _ in range(len(self.basis) + 2):
            worst = argmax(surprise)
            if surprise[worst] > 2:
                self.round.require(worst, quota)
            surprise[worst] = 0.0

    def cover(self, points: Floats, variances: Floats, quota: int) -> None:
        """Require arms that span the features, by Gram-Schmidt, preferring those of use anyway."""
        arms, rank = self.rows.shape
        self.rows[:] = 0.0
        for arm in range(arms):
            algebra.add_multiple(self.rows[arm], 1.0, points[arm])
        for _ in range(rank):
            chosen, top = 0, -1.0
            for arm in range(arms):
                worth = algebra.dot(self.rows[arm], self.rows[arm]) / variances[arm]
                worth *= 1.0 if self.useful[arm] or self.round.quotas[arm] else _UNTRIED
                if worth > top:
                    chosen, top = arm, worth
            self.round.require(chosen, quota)
            self.spare[:] = 0.0
            algebra.add_multiple(self.spare, 1.0, self.rows[chosen])
            length = algebra.dot(self.spare, self.spare)
            for arm in range(arms):
                algebra.add_multiple(
                    self.rows[arm], -algebra.dot(self.rows[arm], self.spare) / length, self.spare
                )
        self.useful[:] = False

    def weigh(self, points: Floats, variances: Floats) -> None:
        """Compute `inverse` from the quotas."""
        self.inverse[:] = 0.0
        for place in range(self.round.size()):
            arm = self.round.arms[place]
            algebra.add_outer(self.inverse, self.round.quotas[arm] / variances[arm], points[arm])
        algebra.invert(self.inverse)

    def aim(self, points: Floats, leader: int, urgency: Floats) -> float:
        """Return the worst load, which is a rival's urgency times the variance of its lag.

        `wanted` is left as the gradient of a soft maximum of the loads.
        """
        worst = 0.0
        for arm in range(len(urgency)):
            self.loads[arm] = 0.0
            if urgency[arm] > 0:
                algebra.subtract(points[leader], points[arm], self.spare)
                algebra.multiply(self.inverse, self.spare, self.rows[arm])
                self.loads[arm] = urgency[arm] * algebra.dot(self.spare, self.rows[arm])
                worst = max(worst, self.loads[arm])
        self.wanted[:] = 0.0
        for arm in range(len(urgency)):
            if self.loads[arm] > 0.1 * worst:
                share = self.loads[arm] / worst
                algebra.add_outer(self.wanted, share * share * urgency[arm] / worst, self.rows[arm])
        return worst

    def extend(self, points: Floats, variances: Floats, pulls: int) -> None:
        """Add pulls of the arm that lowers that soft maximum most."""
        chosen, top = 0, -1.0
        for arm in range(len(points)):
            point, noise = points[arm], variances[arm] / pulls
            worth = algebra.quadratic(self.wanted, point)
            if worth > top * noise:
                worth /= noise + algebra.quadratic(self.inverse, point)
                if worth > top:
                    chosen, top = arm, worth
        self.round.require(chosen, self.round.quotas[chosen] + pulls)
        self.useful[chosen] = True
        algebra.multiply(self.inverse, points[chosen], self.spare)
        spread = variances[chosen] / pulls + algebra.dot(points[chosen], self.spare)
        algebra.add_outer(self.inverse, -1.0 / spread, self.spare)
