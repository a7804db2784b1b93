"""The evidence against each arm: the log-wealth of a bettor who says that it is not the best."""

import math

import numpy as np

from argbest.jit import Jitable, integers

_REMEMBERED = 4


class LogWealth(Jitable):
    """Bets against an arm back some other arm, which may change from bet to bet.

    A credit is what the bets that backed one arm would have won besides, had that arm been given
    a start of eps. It counts only towards that arm as the answer. Forgetting a credit is safe, so
    each arm keeps its largest few and memory stays linear in the arms.
    """

    def __init__(self, arms: int, delta: float) -> None:
        """Only one arm is the best, so delta need not be divided."""
        self.threshold = -math.log(delta)
        self.wealth = np.zeros(arms)
        self.backed = integers(arms, _REMEMBERED)
        self.credits = np.zeros((arms, _REMEMBERED))  # 0 in a place that is not in use.

    def record(self, arm: int, backed: int, gain: float, credit: float) -> None:
        """Enter one settled bet against `arm`."""
        self.wealth[arm] += gain
        if credit <= 0.0:
            return
        least = 0
        for place in range(_REMEMBERED):
            if self.backed[arm, place] == backed and self.credits[arm, place] > 0:
                self.credits[arm, place] += credit
                return
            if self.credits[arm, place] < self.credits[arm, least]:
                least = place
        self.backed[arm, least], self.credits[arm, least] = backed, credit

    def evidence(self, arm: int, answer: int) -> float:
        """Return the log-evidence against "`arm` is the best, and `answer` is not good"."""
        for place in range(_REMEMBERED):
            if self.backed[arm, place] == answer and self.credits[arm, place] > 0:
                return self.wealth[arm] + self.credits[arm, place]
        return self.wealth[arm]

    def need(self, arm: int, answer: int) -> float:
        """Return how much more of that evidence it would take. It is negative once `beaten`."""
        return self.threshold - self.evidence(arm, answer)

    def is_refuted(self, arm: int) -> bool:
        """Tell whether `arm` cannot be the best, whichever arm is the answer."""
        return self.wealth[arm] >= self.threshold

    def beaten(self, arm: int, answer: int) -> bool:
        """Tell whether `arm` no longer stands in the way of `answer`."""
        return self.evidence(arm, answer) >= self.threshold
