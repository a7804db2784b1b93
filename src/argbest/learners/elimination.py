"""The bookkeeping that elimination learners share. Each keeps its own statistics beside it.

It takes a fixed amount of memory for each arm, but for `Results`, which grows with those seen.
"""

from typing import Any

import numpy as np

from argbest.core.arms import Ints, frozen, scattered
from argbest.inference.bets import bounded_payoff
from argbest.jit import Growing, Jitable, allocating, integers, make_room
from argbest.learners.base import BaseLearner
from argbest.learners.protocol import NO_ARM

ONE: Any = np.int64(1)
"""A quota of one pull. A literal would make numba compile its callee once more."""


class ActiveSet(Jitable):
    """The arms that are still in the running, which take turns. They are the first `size`."""

    size = turn = 0

    def __init__(self, arms: int) -> None:
        self.members = np.arange(arms)

    def begin(self) -> None:
        """Let every arm back in."""
        for arm in range(len(self.members)):
            self.members[arm] = arm
        self.size, self.turn = len(self.members), 0

    @allocating
    def arms(self) -> Ints:
        """Return a view of the arms, to loop over."""
        return self.members[: self.size]

    def add(self, arm: int) -> None:
        self.members[self.size] = arm
        self.size += 1

    def current(self) -> int:
        """Return the arm whose turn it is."""
        return self.members[self.turn]

    def advance(self) -> None:
        self.turn = self.turn + 1 if self.turn + 1 < self.size else 0


class Quotas(Jitable):
    """Pulls that are fixed before any of their rewards is seen, and those rewards."""

    left = 0

    def __init__(self, arms: int) -> None:
        self.quotas = integers(arms)
        self.owed = integers(arms)  # What is left of each quota.
        self.sums = np.zeros(arms)  # Of the rewards within each quota.
        self.squares = np.zeros(arms)

    def assign(self, arm: int, quota: int) -> None:
        """Set an arm's quota."""
        self.left += quota - self.owed[arm]
        self.quotas[arm] = self.owed[arm] = quota

    def fill(self, arm: int, total: float, count: int) -> bool:
        """Take in rewards that are owed, and tell whether they were the last. Ignore others."""
        if count > self.owed[arm]:
            return False
        self.owed[arm] -= count
        self.left -= count
        self.sums[arm] += total
        self.squares[arm] += total * total if count == 1 else total
        return self.left == 0

    def average(self, arm: int) -> float:
        return self.sums[arm] / self.quotas[arm]

    def payoff(self, arm: int, stake: float, centre: float, upward: bool) -> float:
        """Bet on an arm's bounded rewards, or else on their shortfalls from 1."""
        count, total, squares = self.quotas[arm], self.sums[arm], self.squares[arm]
        if not upward:
            total, squares = count - total, count - 2 * total + squares
        return bounded_payoff(stake, centre, count, total, squares)


class Round(Quotas):
    """Quotas for some of the arms, which it asks for in the order that they were required."""

    size = 0

    def __init__(self, arms: int) -> None:
        super().__init__(arms)
        self.arms = integers(arms)  # Those with a quota come first.
        self.pending = integers(arms)

    def open(self) -> None:
        """Start a round. It must not look at `pending`, which may depend on its own rewards."""
        self.size = self.left = 0
        for arm in range(len(self.arms)):
            self.quotas[arm] = self.owed[arm] = 0
            self.sums[arm] = self.squares[arm] = 0.0

    def require(self, arm: int, quota: int) -> None:
        """Raise an arm's quota to at least this."""
        if quota > self.quotas[arm]:
            if self.quotas[arm] == 0:
                self.arms[self.size] = arm
                self.size += 1
            self.assign(arm, quota)

    def next(self) -> tuple[int, int]:
        """Return pulls that the round lacks. If all are pending, go on in its proportions."""
        spare, least = NO_ARM, 0.0
        for arm in self.arms[: self.size]:
            lacking = self.owed[arm] - self.pending[arm]
            if lacking > 0:
                return arm, lacking
            share = (1 - lacking) / self.quotas[arm]
            if spare == NO_ARM or share < least:
                spare, least = arm, share
        return spare, 1

    def take(self, arm: int, total: float, count: int) -> bool:
        """Take in pending rewards, and tell whether the round is complete."""
        self.pending[arm] = max(self.pending[arm] - count, 0)
        return self.fill(arm, total, count) or self.left == 0


class Audits(Jitable):
    """Pulls that no estimate asks for, of each arm in turn, since a model may fail just there."""

    place = 0  # How far along their order they have come.

    def __init__(self, arms: int) -> None:
        self.order = frozen(scattered(arms))

    def add_to(self, round: Round, count: int) -> None:
        """Give one pull each to this many arms that the round lacks."""
        for _ in range(len(self.order)):
            if count == 0:
                return
            arm = self.order[self.place]
            self.place = (self.place + 1) % len(self.order)
            if round.quotas[arm] == 0:
                round.require(arm, ONE)
                count -= 1


class Scheduled(BaseLearner):
    """Pulls in a fixed order: each active arm gets `groups` blocks. Other pulls are ignored."""

    each = asked = told = 0

    def __init__(self, entries: int, groups: int = 1) -> None:
        self.active, self.groups = ActiveSet(entries), groups

    def open(self, size: int, each: int) -> None:
        """Start on the first `size` members, with `each` pulls in a block."""
        self.active.size, self.each = size, each
        self.asked = self.told = 0

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.block_at(self.asked)

    def reserve(self, arm: int, count: int) -> None:
        due, room = self.block_at(self.asked)
        if arm == due and count <= room:
            self.asked += count

    def take(self, arm: int, count: int) -> int:
        """Count these results and return the number of their block, if they are due, or else -1."""
        due, room = self.block_at(self.told)
        if arm != due or count > room:
            return -1
        self.told += count
        return (self.told - count) // self.each

    def is_done(self) -> bool:
        return self.told >= self.active.size * self.groups * self.each

    def block_at(self, position: int) -> tuple[int, int]:
        """Return the arm due after this many pulls, and the pulls left in its block."""
        if position >= self.active.size * self.groups * self.each:
            return NO_ARM, 0
        place = position // (self.groups * self.each)
        return self.active.members[place], self.each - position % self.each


class Results(Growing):
    """Each arm's rewards in order. Those of an arm move to a space twice as long when it fills."""

    end = longest = 0  # Of the spaces so far.

    def __init__(self, arms: int) -> None:
        self.counts = integers(arms)
        self.starts = integers(arms)
        self.values = np.zeros(4 * arms)

    def is_full(self) -> bool:
        return self.end + 2 * self.longest >= len(self.values)

    def grow(self) -> None:
        self.values = np.pad(self.values, (0, len(self.values)))

    def add(self, arm: int, reward: float) -> None:
        count = self.counts[arm]
        if count & (count - 1) == 0:  # It is 0 or a power of 2.
            make_room(self)
            for turn in range(count):
                self.values[self.end + turn] = self.at(arm, turn)
            self.starts[arm] = self.end
            self.end += max(2 * count, 1)
            self.longest = max(self.longest, 2 * count, 1)
        self.values[self.starts[arm] + count] = reward
        self.counts[arm] += 1

    def at(self, arm: int, turn: int) -> float:
        return self.values[self.starts[arm] + turn]
