"""Who leads a race, and who is still in it."""

import math

import numpy as np

from argbest.inference.log_wealth import LogWealth
from argbest.jit import Jitable
from argbest.learners.elimination import ActiveSet

_NEVER_SWITCH, _ALWAYS_SWITCH = 0.1, 0.8  # A challenger's lead, in units of eps.


class Standings(Jitable):
    """The leader and the arms that it has not beaten. They return if a new leader has not.

    The race keeps `means` up to date for these arms, and `mean_vars`, the variances of those means.
    """

    leader = second = idle = 0
    luck = 0.0  # How many standard errors of the leader's mean may be luck.

    def __init__(self, arms: int, eps: float, delta: float, *, worth: float) -> None:
        """A challenger takes over if its work left is below `worth` times the leader's."""
        self.eps, self.worth = eps, worth
        self.bettors = LogWealth(arms, delta)
        self.active = ActiveSet(arms)
        self.means = np.zeros(arms)
        self.mean_vars = np.ones(arms)

    def begin(self) -> None:
        self.active.begin()
        self.mean_vars[:] = 1.0
        self.resize(len(self.means))

    def holds(self, arm: int) -> bool:
        """Tell whether this arm still needs pulls."""
        return arm == self.leader or not self.bettors.beaten(arm, self.leader)

    def is_out(self, arm: int) -> bool:
        return arm != self.leader and self.bettors.is_refuted(arm)

    def resize(self, size: int) -> None:
        self.active.size = size
        self.luck = 0.5 * math.sqrt(math.log(max(size, 2) / 2))

    def update(self, first: bool) -> None:
        """Choose the leader for the next round, and keep the arms that it has not beaten."""
        former = self.leader
        self.choose_leader(first)
        leader, size, second = self.leader, 0, -1
        for place in range(self.active.size if leader == former else len(self.means)):
            arm = self.active.members[place] if leader == former else place
            if self.holds(arm):
                self.active.members[size] = arm
                size += 1
                if arm != leader and (second < 0 or self.means[arm] > self.means[second]):
                    second = arm
        self.second = second
        if size != self.active.size:
            self.resize(size)

    def choose_leader(self, first: bool) -> None:
        """A change of leader gives up its credits, so a small lead must be worth that."""
        leader = best = self.leader
        for arm in self.active.arms():
            if self.means[arm] > self.means[best]:
                best = arm
        lead = self.means[best] - self.means[leader]
        self.idle += self.active.size
        if first or lead > _ALWAYS_SWITCH * self.eps:
            self.leader = best
        elif lead > _NEVER_SWITCH * self.eps and 2 * self.idle >= len(self.means):
            self.idle = 0  # Looking at every arm is paid for by the pulls since.
            if self.work_left(best) < self.worth * self.work_left(leader):
                self.leader = best

    def work_left(self, answer: int) -> float:
        """Guess, up to a constant, how many more pulls would certify this answer."""
        work = 0.0
        for arm in range(len(self.means)):
            need = self.bettors.need(arm, answer)
            if arm != answer and need > 0:
                edge = max(self.means[answer] - self.means[arm] + self.eps, 0.0)
                work += need / (edge * edge + 1.5 * self.mean_vars[arm])
        return work

    def look_again(self, rounds: int, starved: float) -> None:
        """Let back for one round the beaten arm with the highest hope, if that tops the leader.

        With eps = 0, two tied arms would race for ever had the best been beaten by bad luck.
        Only an arm whose mean has `starved` times the leader's variance, or more, is let back.
        """
        chosen, top, width = -1, self.means[self.leader], 4 * math.log(rounds)
        least = starved * self.mean_vars[self.leader]
        for arm in range(len(self.means)):
            hope = self.means[arm] + math.sqrt(width * self.mean_vars[arm])
            if hope > top and self.mean_vars[arm] >= least and not self.holds(arm):
                chosen, top = arm, hope
        if chosen >= 0:
            self.active.add(chosen)
            self.resize(self.active.size)
