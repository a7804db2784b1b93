"""The one loop that runs a learner: compiled or interpreted, simulated or live."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints, frozen
from argbest.core.budget import ROUNDING
from argbest.core.problem import Problem
from argbest.engine.seeds import Streams, Words
from argbest.engine.worlds import Judge, World
from argbest.jit import jitable
from argbest.learners.protocol import CERTIFIED, EXHAUSTED, RUNNING, Learner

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


class Desk(NamedTuple):
    """One thread's working space."""

    arms: Ints  # Of the round being asked; its length is the batch size.
    counts: Ints
    earlier: Ints  # Its arm's earlier pulls, or `~block` if the learner picked the block.
    pulled: Ints  # Per arm, in this run.
    halt: Bools  # Another thread sets it to end the work early.
    paid: Floats  # One number: for this run.
    first_good: Ints  # Likewise, and 0 until there is one.

    @classmethod
    def start(cls, batch: int, pulled: Ints, halt: Bools) -> "Desk":
        """Make room for one round."""
        arms, counts, earlier = np.zeros((3, batch), dtype=np.int64)
        return cls(arms, counts, earlier, pulled, halt, np.zeros(1), np.zeros(1, dtype=np.int64))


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
def affordable(limits: Limits, paid: float, arm: int, count: int) -> int:
    """Return how many of these pulls surely keep within the budget."""
    if limits.budget == math.inf or limits.costs[-1, arm] == 0:
        return count
    return int(max(min(count, (limits.budget * ROUNDING - paid) / limits.costs[-1, arm]), 0))


@jitable
def cost_of(limits: Limits, arm: int, turn: int) -> float:
    """Return a pull's cost: its cell's if the learner picked that, or else its arm's average."""
    if len(limits.costs) == 0:
        return 0.0
    return limits.costs[~turn if turn < 0 and len(limits.costs) > 3 else -2, arm]


@jitable
def _turn(block: int | None, earlier: int) -> int:
    if block is None:
        return earlier
    return ~block


@jitable
def run_on(
    learner: Learner,
    world: World,
    judge: Judge,
    limits: Limits,
    streams: Streams,
    desk: Desk,
    row: int,
    first: int,
    curve: Floats,
) -> tuple[int, int, int]:
    """Run a learner that has begun to a verdict or a limit. Return that, the pulls and the rounds.

    The opening, if there is one, starts at its entry `first` and goes round.
    """
    batch, verdict = len(desk.arms), learner.verdict()
    pulls = rounds = noted = 0
    regret = desk.paid[0] = 0.0
    desk.first_good[0] = 0
    priced, opening = len(limits.costs) > 0, len(limits.opening)
    while verdict == RUNNING and pulls < limits.pulls and not desk.halt[0]:
        asked = size = 0
        while size < batch and pulls + size < limits.pulls:
            if pulls + size < opening:
                arm, count = limits.opening[(first + pulls + size) % opening], 1
            else:
                arm, count = learner.select(streams.learner)
            if count > 0:
                room = limits.pulls_per_arm - desk.pulled[arm]
                count = min(count, room, limits.pulls - pulls - size)
                if priced:
                    count = affordable(limits, desk.paid[0], arm, count)
            if count == 0:
                break
            if count > batch - size:  # A long block fills whole rounds at once.
                count = batch - size if size else count - count % batch
            turn = _turn(learner.reserve(arm, count), desk.pulled[arm])
            if priced:
                desk.paid[0] += count * cost_of(limits, arm, turn)
            desk.arms[asked], desk.counts[asked] = arm, count
            desk.earlier[asked] = turn
            desk.pulled[arm] += count
            asked += 1
            size += count
        if size == 0:
            verdict = EXHAUSTED
        else:
            rounds += size // batch if size > batch else 1
        for slot in range(asked):
            arm, count = desk.arms[slot], desk.counts[slot]
            total = world.draw(streams.noise, row, arm, count, desk.earlier[slot])
            if verdict == RUNNING:
                learner.observe(arm, total, count)
                verdict = learner.verdict()
            if len(curve):
                gap = judge.gap(row, arm)
                while noted < len(curve) and limits.checkpoints[noted] <= pulls + count:
                    curve[noted] = regret + gap * (limits.checkpoints[noted] - pulls)
                    noted += 1
                regret += gap * count
            if limits.marks_first and desk.first_good[0] == 0 and judge.is_good(row, arm):
                desk.first_good[0] = pulls + 1
            pulls += count
    if noted < len(curve):  # It stopped before the horizon, so it plays its answer from then on.
        arm = verdict if verdict >= 0 else max(learner.leader(), 0)
        for point in range(noted, len(curve)):
            curve[point] = regret + judge.gap(row, arm) * (limits.checkpoints[point] - pulls)
        desk.pulled[arm] += limits.pulls - pulls
        rounds += (limits.pulls - pulls + batch - 1) // batch
        pulls = limits.pulls
    return verdict, pulls, rounds


@jitable
def run_each(
    learner: Learner,
    world: World,
    judge: Judge,
    limits: Limits,
    streams: Streams,
    desk: Desk,
    seeds: Words,
    out: Outcomes,
    arm_pulls: Floats,
) -> None:
    """Fill in the outcomes of several runs, and add their pulls to `arm_pulls`.

    That holds each arm's low bits and then its high bits, so the sums are exact in any order.
    """
    for run in range(len(seeds)):
        if desk.halt[0]:
            return
        streams.reseed(seeds[run])
        for arm in range(len(desk.pulled)):
            desk.pulled[arm] = 0
        row, first = out.rows[run], int(seeds[run, 0] >> np.uint64(32))
        world.begin(streams.noise, row)
        learner.begin(streams.learner)
        verdict, out.pulls[run], out.rounds[run] = run_on(
            learner, world, judge, limits, streams, desk, row, first, out.regret[run]
        )
        answer = verdict if verdict >= 0 else learner.leader()
        out.endings[run], out.answers[run] = min(verdict, CERTIFIED), answer
        out.costs[run] = desk.paid[0]
        out.good[run] = judge.is_right(row, answer, learner)
        out.first_good[run] = desk.first_good[0] if desk.first_good[0] else out.pulls[run]
        for arm in range(len(arm_pulls) // 2):
            arm_pulls[2 * arm] += desk.pulled[arm] & ((1 << LOW_BITS) - 1)
            arm_pulls[2 * arm + 1] += desk.pulled[arm] >> LOW_BITS


class GrowingCounts(list[int]):
    """Pulls per arm for an implicit class, whose arms are not counted beforehand."""

    def __getitem__(self, arm):  # type: ignore[no-untyped-def]
        self.extend([0] * (arm + 1 - len(self)))
        return super().__getitem__(arm)
