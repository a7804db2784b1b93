"""Choose a round's quotas, so that least squares can tell the leader from its closest rivals."""

import numpy as np

from argbest.core.arms import Floats, frozen, spanning_arms
from argbest.jit import Jitable, argmax, flags, overwrite
from argbest.learners.elimination import ONE, Audits, Round
from argbest.learners.linear import algebra

_UNTRIED = 0.05  # The handicap, in spanning the features, of an arm the last round did without.


class Design(Jitable):
    """An approximately XY-optimal design, built greedily."""

    def __init__(self, points: Floats) -> None:
        arms, rank = points.shape
        self.round, self.audits = Round(arms), Audits(arms)
        self.basis = frozen(spanning_arms(points))
        self.useful = flags(arms)
        self.inverse = np.zeros((rank, rank))  # Of the round's information matrix.
        self.wanted, self.rows = np.zeros((rank, rank)), np.zeros((arms, rank))  # Scratch.
        self.loads, self.spare = np.zeros(arms), np.zeros(rank)  # Likewise.

    def begin(self, first_audit: int, checks: int) -> None:
        """Open the first round, on the basis and on this many other arms."""
        self.audits.place = first_audit
        for arm in self.basis:
            self.round.require(arm, ONE)
        self.audits.add_to(self.round, checks)

    def revisit(self, misfit: Floats, quota: int) -> None:
        """Add the arms that fit worst, and use up their misfit."""
        for _ in range(len(self.basis) + 2):
            worst = argmax(misfit)
            if misfit[worst] > 2:
                self.round.require(worst, quota)
            misfit[worst] = 0.0

    def cover(self, points: Floats, variances: Floats, quota: int) -> None:
        """Require arms that span the features, by Gram-Schmidt, preferring those of use anyway."""
        arms, rank = self.rows.shape
        overwrite(self.rows, points)
        for _ in range(rank):
            chosen, top = 0, -1.0
            for arm in range(arms):
                worth = algebra.dot(self.rows[arm], self.rows[arm]) / variances[arm]
                worth *= 1.0 if self.useful[arm] or self.round.quotas[arm] else _UNTRIED
                if worth > top:
                    chosen, top = arm, worth
            self.round.require(chosen, quota)
            overwrite(self.spare, self.rows[chosen])
            length = algebra.dot(self.spare, self.spare)
            for arm in range(arms):
                algebra.add_multiple(
                    self.rows[arm], -algebra.dot(self.rows[arm], self.spare) / length, self.spare
                )
        self.useful[:] = False

    def weigh(self, points: Floats, variances: Floats) -> None:
        """Compute `inverse` from the quotas."""
        self.inverse[:] = 0.0
        for arm in self.round.arms[: self.round.size]:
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
