"""Who leads a race, and who is still in it."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats
from argbest.inference.log_wealth import LogWealth
from argbest.jit import Record, clear, jitable, record
from argbest.learners.elimination import ActiveSet

_STATE = record(int, "leader second idle")
_NEVER_SWITCH, _ALWAYS_SWITCH = 0.1, 0.8  # A challenger's lead, in units of eps.


@jitable
class Standings(NamedTuple):
    """The leader and the arms that it has not beaten. They return if a new leader has not.

    The race keeps `means` up to date for these arms, and `mean_vars`, the variances of those means.
    """

    eps: float
    worth: float  # A challenger takes over if its work left is below this share of the leader's.
    bettors: LogWealth
    active: ActiveSet
    means: Floats
    mean_vars: Floats
    state: Record
    luck: Floats  # One entry: how many standard errors of the leader's mean may be luck.

    @classmethod
    def start(cls, arms: int, eps: float, delta: float, *, worth: float) -> "Standings":
        """Make room for this many arms, with eps in the learners' units."""
        bettors, state = LogWealth.start(arms, delta), np.zeros(1, _STATE)
        means, mean_vars = np.zeros(arms), np.ones(arms)
        return cls(eps, worth, bettors, ActiveSet.start(arms), means, mean_vars, state, np.zeros(1))

    def clear(self) -> None:
        self.bettors.clear()
        self.active.clear()
        self.means[:] = 0.0
        self.mean_vars[:] = 1.0
        clear(self.state)
        self.resize(len(self.means))

    def leader(self) -> int:
        return self.state[0]["leader"]

    def second(self) -> int:
        return self.state[0]["second"]

    def holds(self, arm: int) -> bool:
        """Tell whether this arm still needs pulls."""
        return arm == self.leader() or not self.bettors.beaten(arm, self.leader())

    def is_out(self, arm: int) -> bool:
        return arm != self.leader() and self.bettors.is_refuted(arm)

    def resize(self, size: int) -> None:
        self.active.resize(size)
        self.luck[0] = 0.5 * math.sqrt(math.log(max(size, 2) / 2))

    def update(self, first: bool) -> None:
        """Choose the leader for the next round, and keep the arms that it has not beaten."""
        state = self.state[0]
        former = state["leader"]
        self.choose_leader(first)
        leader, size, second = state["leader"], 0, -1
        for place in range(self.active.size() if leader == former else len(self.means)):
            arm = self.active.members[place] if leader == former else place
            if self.holds(arm):
                self.active.members[size] = arm
                size += 1
                if arm != leader and (second < 0 or self.means[arm] > self.means[second]):
                    second = arm
        state["second"] = second
        if size != self.active.size():
            self.resize(size)

    def choose_leader(self, first: bool) -> None:
        """A change of leader gives up its credits, so a small lead must be worth that."""
        state = self.state[0]
        leader = best = state["leader"]
        for place in range(self.active.size()):
            if self.means[self.active.members[place]] > self.means[best]:
                best = self.active.members[place]
        lead = self.means[best] - self.means[leader]
        state["idle"] += self.active.size()
        if first or lead > _ALWAYS_SWITCH * self.eps:
            state["leader"] = best
        elif lead > _NEVER_SWITCH * self.eps and 2 * state["idle"] >= len(self.means):
            state["idle"] = 0  # Looking at every arm is paid for by the pulls since.
            if self.work_left(best) < self.worth * self.work_left(leader):
                state["leader"] = best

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
        state = self.state[0]
        chosen, top, width = -1, self.means[state["leader"]], 4 * math.log(rounds)
        least = starved * self.mean_vars[state["leader"]]
        for arm in range(len(self.means)):
            hope = self.means[arm] + math.sqrt(width * self.mean_vars[arm])
            if hope > top and self.mean_vars[arm] >= least and not self.holds(arm):
                chosen, top = arm, hope
        if chosen >= 0:
            self.active.members[self.active.size()] = chosen
            self.resize(self.active.size() + 1)
