"""The bookkeeping that elimination learners share. Each keeps its own statistics beside it.

All of it takes a fixed amount of memory for each arm.
"""

from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints, frozen, scattered
from argbest.jit import Record, clear, jitable, record
from argbest.learners.protocol import NO_ARM

ONE: Any = np.int64(1)
"""A quota of one pull. A literal would make numba compile its callee once more."""

_ACTIVE_SET = record(int, "size turn")
_ROUND = record(int, "size owed")
_SCHEDULE = record(int, "size each asked told")


@jitable
class ActiveSet(NamedTuple):
    """The arms that are still in the running, which take turns."""

    members: Ints  # The first `size()` entries count.
    state: Record

    @classmethod
    def start(cls, arms: int) -> "ActiveSet":
        """Make room for this many arms."""
        return cls(np.arange(arms), np.zeros(1, _ACTIVE_SET))

    def clear(self) -> None:
        """Let every arm back in."""
        for arm in range(len(self.members)):
            self.members[arm] = arm
        self.state[0]["size"], self.state[0]["turn"] = len(self.members), 0

    def size(self) -> int:
        return self.state[0]["size"]

    def resize(self, size: int) -> None:
        self.state[0]["size"] = size

    def turn(self) -> int:
        return self.state[0]["turn"]

    def turn_to(self, place: int) -> None:
        self.state[0]["turn"] = place

    def current(self) -> int:
        """Return the arm whose turn it is."""
        return self.members[self.state[0]["turn"]]

    def advance(self) -> None:
        state = self.state[0]
        turn = state["turn"] + 1
        state["turn"] = turn if turn < state["size"] else 0


@jitable
class Round(NamedTuple):
    """Quotas of pulls, fixed before any of their rewards is seen, and those rewards."""

    arms: Ints  # Those with a quota come first.
    quotas: Ints
    owed: Ints  # What is left of each quota.
    pending: Ints
    sums: Floats  # Of the rewards within each quota.
    squares: Floats
    state: Record

    @classmethod
    def start(cls, arms: int) -> "Round":
        """Make room for any round."""
        order, quotas, owed, pending = np.zeros((4, arms), dtype=np.int64)
        sums, squares = np.zeros((2, arms))
        return cls(order, quotas, owed, pending, sums, squares, np.zeros(1, _ROUND))

    def clear(self) -> None:
        """Forget an earlier run, and open an empty round."""
        self.pending[:] = 0
        self.open()

    def open(self) -> None:
        """Start a round. It must not look at `pending`, which may depend on its own rewards."""
        clear(self.state)
        for arm in range(len(self.arms)):
            self.quotas[arm] = self.owed[arm] = 0
            self.sums[arm] = self.squares[arm] = 0.0

    def require(self, arm: int, quota: int) -> None:
        """Raise an arm's quota to at least this."""
        state = self.state[0]
        if quota > self.quotas[arm]:
            if self.quotas[arm] == 0:
                self.arms[state["size"]] = arm
                state["size"] += 1
            state["owed"] += quota - self.quotas[arm]
            self.quotas[arm] = self.owed[arm] = quota

    def size(self) -> int:
        return self.state[0]["size"]

    def left(self) -> int:
        return self.state[0]["owed"]

    def next(self) -> tuple[int, int]:
        """Return pulls that the round lacks. If all are pending, go on in its proportions."""
        spare, least = NO_ARM, 0.0
        for place in range(self.state[0]["size"]):
            arm = self.arms[place]
            lacking = self.owed[arm] - self.pending[arm]
            if lacking > 0:
                return arm, lacking
            share = (1 - lacking) / self.quotas[arm]
            if spare == NO_ARM or share < least:
                spare, least = arm, share
        return spare, 1

    def take(self, arm: int, total: float, count: int) -> int:
        """Take in rewards, and return how many the round still lacks."""
        state = self.state[0]
        self.pending[arm] = max(self.pending[arm] - count, 0)
        if count <= self.owed[arm]:  # Other pulls only improve the estimates.
            self.owed[arm] -= count
            state["owed"] -= count
            self.sums[arm] += total
            self.squares[arm] += total * total if count == 1 else total
        return state["owed"]


@jitable
class Audits(NamedTuple):
    """Pulls that no estimate asks for, of each arm in turn, since a model may fail just there."""

    order: Ints
    place: Ints  # One entry: how far along that order they have come.

    @classmethod
    def start(cls, arms: int) -> "Audits":
        """Choose an order that spreads over the arms."""
        return cls(frozen(scattered(arms)), np.zeros(1, dtype=np.int64))

    def add_to(self, round: Round, count: int) -> None:
        """Give one pull each to this many arms that the round lacks."""
        for _ in range(len(self.order)):
            if count == 0:
                return
            arm = self.order[self.place[0]]
            self.place[0] = (self.place[0] + 1) % len(self.order)
            if round.quotas[arm] == 0:
                round.require(arm, ONE)
                count -= 1


@jitable
class Schedule(NamedTuple):
    """Pulls in a fixed order: each listed arm gets `groups` blocks. Other pulls are ignored."""

    groups: int
    arms: Ints  # The first `size()` entries count.
    state: Record

    @classmethod
    def start(cls, entries: int, groups: int = 1) -> "Schedule":
        """List the arms from 0 up."""
        return cls(groups, np.arange(entries), np.zeros(1, _SCHEDULE))

    def open(self, size: int, each: int) -> None:
        """Start on the first `size` entries, with `each` pulls in a block."""
        clear(self.state)
        self.state[0]["size"], self.state[0]["each"] = size, each

    def size(self) -> int:
        return self.state[0]["size"]

    def told(self) -> int:
        return self.state[0]["told"]

    def is_done(self) -> bool:
        state = self.state[0]
        return state["told"] >= state["size"] * self.groups * state["each"]

    def block_at(self, position: int) -> tuple[int, int]:
        """Return the arm due after this many pulls, and the pulls left in its block."""
        state = self.state[0]
        each = state["each"]
        if position >= state["size"] * self.groups * each:
            return NO_ARM, 0
        return self.arms[position // (self.groups * each)], each - position % each

    def blocks_told(self) -> int:
        state = self.state[0]
        return state["told"] // state["each"]

    def next(self) -> tuple[int, int]:
        return self.block_at(self.state[0]["asked"])

    def reserve(self, arm: int, count: int) -> None:
        state = self.state[0]
        due, room = self.block_at(state["asked"])
        if arm == due and count <= room:
            state["asked"] += count

    def take(self, arm: int, count: int) -> tuple[int, bool]:
        """Count these results if they are due. Return their block, or -1, and whether it ends."""
        state = self.state[0]
        told = state["told"]
        due, room = self.block_at(told)
        if arm != due or count > room:
            return -1, False
        state["told"] = told + count
        return told // state["each"], count == room
