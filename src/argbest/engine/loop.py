"""The one loop that runs a learner: compiled or interpreted, simulated or live."""

import math
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints, frozen
from argbest.core.budget import ROUNDING
from argbest.core.problem import Problem
from argbest.engine.distributions import World
from argbest.engine.seeds import Streams, Words
from argbest.jit import Jitable, flags, integers, jitable
from argbest.learners.protocol import CERTIFIED, EXHAUSTED, RUNNING

UNLIMITED = 2**62
LOW_BITS = 26
_NONE = np.zeros(0, dtype=np.int64)
_FREE = frozen(np.zeros((0, 0)))


class Limits(NamedTuple):
    """With `checkpoints`, a run lasts exactly `pulls` and its regret is noted at each of them."""

    pulls: int
    pulls_per_arm: int  # The number of blocks, when trials are paired.
    checkpoints: Ints
    opening: Ints  # Arms to pull once each, before the learner chooses.
    costs: Floats  # A line per block if they differ, and then each arm's average and its most.
    budget: float  # In the unit of the costs.
    marks_first: bool = False  # Whether to note when a good arm is first pulled.

    @classmethod
    def of(
        cls, problem: Problem, pulls: int, opening: Ints = _NONE, checkpoints: Ints = _NONE
    ) -> "Limits":
        """Allow so many pulls, and no arm more than the problem has blocks."""
        per_arm = len(problem.blocks or ()) or UNLIMITED
        costs = problem.costs
        if costs is not None:
            costs = frozen(np.vstack([costs, costs.mean(axis=0), costs.max(axis=0)]))
        priced = _FREE if costs is None else costs
        return cls(pulls, per_arm, frozen(checkpoints), frozen(opening), priced, math.inf)


class Outcomes(NamedTuple):
    """One entry per run."""

    rows: Ints
    endings: Ints  # CERTIFIED, RUNNING, MISFIT or EXHAUSTED.
    answers: Ints  # The certified arm, or else the leader, or NO_ARM.
    good: Bools  # Whether that was a good arm.
    pulls: Ints
    rounds: Ints
    regret: Floats  # Runs by checkpoints.
    costs: Floats
    first_good: Ints  # The pulls until the first of a good arm, or all of them.

    @property
    def certified(self) -> Bools:
        """Which runs ended with a verdict for an arm."""
        return self.endings == CERTIFIED


@jitable
def _turn(block: int | None, earlier: int) -> int:
    if block is None:
        return earlier
    return ~block


class Loop(Jitable):
    """One thread's learner, world and working space."""

    paid = 0.0  # In this run.
    first_good = 0  # The pulls until its first of a good arm, and 0 until there is one.

    def __init__(
        self, learner: Any, world: World, judge: Any, limits: Limits, batch: int, arms: int
    ) -> None:
        """`arms` is 0 if they are not counted beforehand."""
        self.learner, self.world, self.judge, self.limits = learner, world, judge, limits
        self.arms, self.counts = integers(2, batch)  # Of the round being asked.
        self.earlier = integers(batch)  # Its arm's earlier pulls, or `~block` if that was picked.
        self.pulled: Any = integers(arms) if arms else GrowingCounts()  # In this run.
        self.halt: Any = flags(1)  # Another thread sets it to end the work early.

    def run_on(self, streams: Streams, row: int, first: int, curve: Floats) -> tuple[int, int, int]:
        """Go on to a verdict or a limit. Return that, the pulls and the rounds.

        The opening, if there is one, starts at its entry `first` and goes round.
        """
        learner, world, judge, limits = self.learner, self.world, self.judge, self.limits
        batch, verdict = len(self.arms), learner.verdict()
        pulls = rounds = noted = 0
        regret = self.paid = 0.0
        self.first_good = 0
        priced, opening = len(limits.costs) > 0, len(limits.opening)
        while verdict == RUNNING and pulls < limits.pulls and not self.halt[0]:
            asked = size = 0
            while size < batch and pulls + size < limits.pulls:
                if pulls + size < opening:
                    arm, count = limits.opening[(first + pulls + size) % opening], 1
                else:
                    arm, count = learner.select(streams.learner)
                if count <= 0:
                    break
                earlier = self.pulled[arm]
                count = min(count, limits.pulls_per_arm - earlier, limits.pulls - pulls - size)
                if priced:
                    count = self.affordable(arm, count)
                if count == 0:
                    break
                if count > batch - size:  # A long block fills whole rounds at once.
                    count = batch - size if size else count - count % batch
                turn = _turn(learner.reserve(arm, count), earlier)
                if priced:
                    self.paid += count * self.cost_of(arm, turn)
                self.arms[asked], self.counts[asked] = arm, count
                self.earlier[asked] = turn
                self.pulled[arm] = earlier + count
                asked += 1
                size += count
            if size == 0:
                verdict = EXHAUSTED
            else:
                rounds += size // batch if size > batch else 1
            for slot in range(asked):
                arm, count = self.arms[slot], self.counts[slot]
                total = world.draw(streams.noise, row, arm, count, self.earlier[slot])
                if verdict == RUNNING:
                    learner.observe(arm, total, count)
                    verdict = learner.verdict()
                if len(curve):
                    gap = judge.gap(row, arm)
                    while noted < len(curve) and limits.checkpoints[noted] <= pulls + count:
                        curve[noted] = regret + gap * (limits.checkpoints[noted] - pulls)
                        noted += 1
                    regret += gap * count
                if limits.marks_first and self.first_good == 0 and judge.is_good(row, arm):
                    self.first_good = pulls + 1
                pulls += count
        if noted < len(curve):  # It stopped early, so it plays its answer up to the horizon.
            arm = verdict if verdict >= 0 else max(learner.leader(), 0)
            for point in range(noted, len(curve)):
                curve[point] = regret + judge.gap(row, arm) * (limits.checkpoints[point] - pulls)
            self.pulled[arm] += limits.pulls - pulls
            rounds += (limits.pulls - pulls + batch - 1) // batch
            pulls = limits.pulls
        return verdict, pulls, rounds

    def run_each(self, streams: Streams, seeds: Words, out: Outcomes, arm_pulls: Floats) -> None:
        """Fill in the outcomes of several runs, and add their pulls to `arm_pulls`.

        That holds each arm's low bits and then its high bits, so the sums are exact in any order.
        """
        for run in range(len(seeds)):
            if self.halt[0]:
                return
            streams.reseed(seeds[run])
            for arm in range(len(self.pulled)):
                self.pulled[arm] = 0
            row, first = out.rows[run], int(seeds[run, 0] >> np.uint64(32))
            self.world.begin(streams.noise, row)
            self.learner.begin(streams.learner)
            verdict, out.pulls[run], out.rounds[run] = self.run_on(
                streams, row, first, out.regret[run]
            )
            answer = verdict if verdict >= 0 else self.learner.leader()
            out.endings[run], out.answers[run] = min(verdict, CERTIFIED), answer
            out.costs[run] = self.paid
            out.good[run] = self.judge.is_right(row, answer, self.learner)
            out.first_good[run] = self.first_good if self.first_good else out.pulls[run]
            for arm in range(len(arm_pulls) // 2):
                arm_pulls[2 * arm] += self.pulled[arm] & ((1 << LOW_BITS) - 1)
                arm_pulls[2 * arm + 1] += self.pulled[arm] >> LOW_BITS

    def affordable(self, arm: int, count: int) -> int:
        """Return how many of these pulls surely keep within the budget."""
        limits = self.limits
        if limits.budget == math.inf or limits.costs[-1, arm] == 0:
            return count
        return int(
            max(min(count, (limits.budget * ROUNDING - self.paid) / limits.costs[-1, arm]), 0)
        )

    def cost_of(self, arm: int, turn: int) -> float:
        """Return a pull's cost: its cell's if that was picked, or else its arm's average."""
        if len(self.limits.costs) == 0:
            return 0.0
        return self.limits.costs[~turn if turn < 0 and len(self.limits.costs) > 3 else -2, arm]


class GrowingCounts(list[int]):
    """Pulls per arm for an implicit class, whose arms are not counted beforehand."""

    def __getitem__(self, arm):  # type: ignore[no-untyped-def]
        self.extend([0] * (arm + 1 - len(self)))
        return super().__getitem__(arm)
