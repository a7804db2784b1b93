"""The default when nothing is assumed: a race that bets against every arm being the best."""

from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats
from argbest.core.problem import Problem
from argbest.core.table import MAX_CELLS
from argbest.errors import InputError, unknown
from argbest.inference.bets import BOUNDED, HEAVY, KINDS, NORMAL, SYMMETRIC
from argbest.jit import Record, jitable, record
from argbest.learners.independent.paired import PairedRace
from argbest.learners.independent.preparing import all_good, any_arm
from argbest.learners.independent.rounds import Race
from argbest.learners.protocol import ANY_ASSUMPTION, ANY_NOISE, NO_ARM, RUNNING, Prepared, Recipe

_STATE = record(int, "next told best")
_ABOUT = "Trials on one block may depend on each other. The guarantee is about"
_POPULATION = f"{_ABOUT} the mean over the population that the blocks were drawn from"
_FOLDS = (
    "The blocks must be independent draws from it: cross-validation folds and resamples of one "
    "data set overlap, and are not."
)
_CLOSED_NOTE = f"{_ABOUT} the average of a full run on these blocks, and about no others."
_PAIRED_NOTES = {
    BOUNDED: f"{_POPULATION}, and also about the average of a full run on these blocks.",
    SYMMETRIC: f"{_POPULATION}, and takes the difference between two options to be bell-shaped.",
    HEAVY: f"{_POPULATION}. Under a bound on variance alone, pairing saves no trials; state bounds "
    "on the results if there are any.",
}


@jitable
class Once(NamedTuple):
    """With exact trials and nothing assumed, measure each arm once, in any order."""

    asked: Bools  # Pending or told.
    rewards: Floats  # NaN until told.
    state: Record

    @classmethod
    def start(cls, arms: int) -> "Once":
        """Make room for this many arms."""
        return cls(np.zeros(arms, dtype=np.bool_), np.zeros(arms), np.zeros(1, _STATE))

    def begin(self, rng: np.random.Generator) -> None:
        state = self.state[0]
        self.asked[:] = False
        self.rewards[:] = np.nan
        state["next"], state["told"], state["best"] = 0, 0, NO_ARM

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        arm = self.state[0]["next"]
        return (arm, 1) if arm < len(self.asked) else (NO_ARM, 0)

    def reserve(self, arm: int, count: int) -> None:
        state = self.state[0]
        self.asked[arm] = True
        while state["next"] < len(self.asked) and self.asked[state["next"]]:
            state["next"] += 1

    def observe(self, arm: int, total: float, count: int) -> None:
        state = self.state[0]
        self.reserve(arm, count)
        if np.isnan(self.rewards[arm]):
            best, self.rewards[arm] = state["best"], total / count
            state["told"] += 1
            if best == NO_ARM or self.rewards[arm] > self.rewards[best]:
                state["best"] = arm

    def verdict(self) -> int:
        return self.state[0]["best"] if self.state[0]["told"] == len(self.asked) else RUNNING

    def leader(self) -> int:
        return self.state[0]["best"]


def prepare_hedged(problem: Problem, *, over: str = "population") -> Prepared:
    """Race the arms, using nothing of the problem's class but their number.

    With `over=blocks`, paired trials seek the best average over the given blocks alone.
    """
    return _prepare(problem, over, hedged=True)


def prepare(problem: Problem, *, over: str = "population") -> Prepared:
    """Set up version 1, which has no bet against the leader and gives all rivals equal quotas."""
    return _prepare(problem, over, hedged=False)


def _prepare(problem: Problem, over: str, *, hedged: bool) -> Prepared:
    closed = _is_closed(problem, over)
    arms, eps = len(problem.arms), problem.scale.length(problem.eps)
    if all_good(problem):
        return any_arm(arms)
    if problem.blocks is not None:
        return _paired(problem, len(problem.blocks), eps, closed=closed)
    if problem.noise.is_exact:
        return Prepared(Once.start(arms), "proven", budget=arms)
    kind, paced = KINDS[problem.noise.family], hedged and problem.batch == 1
    learner = Race.start(problem.prices, kind, eps, problem.delta, hedged=hedged, paced=paced)
    return Prepared(learner, "proven")


def _is_closed(problem: Problem, over: str) -> bool:
    if (name := str(over).strip().lower()) not in ("population", "blocks"):
        raise unknown("value of over", name, ("population", "blocks"))
    if name == "blocks" and (problem.blocks is None or problem.noise.bounds is None):
        raise InputError(
            "over=blocks needs paired trials with bounded results: give `block=`, and `noise=` "
            "bernoulli or bounded:LO:HI."
        )
    return name == "blocks"


def _paired(problem: Problem, blocks: int, eps: float, *, closed: bool) -> Prepared:
    arms = len(problem.arms)
    if problem.noise.is_exact:
        raise InputError(
            "With noise none every trial gives its option's mean, so blocks have no meaning. If "
            "scores differ from block to block, that is noise: state it, as in bounded:LO:HI."
        )
    if arms * blocks > MAX_CELLS:
        raise InputError(
            f"Pairing {arms:,} options on {blocks:,} blocks is past the limit of {MAX_CELLS:,} "
            "trials. Use a random sample of the blocks."
        )
    kind = KINDS[problem.noise.family]
    kind = SYMMETRIC if kind == NORMAL else kind  # A stated sd says little of a difference's.
    learner = PairedRace.start(arms, blocks, kind, eps, problem.delta, closed=closed)
    note = _CLOSED_NOTE if closed else f"{_PAIRED_NOTES[kind]} {_FOLDS}"
    return Prepared(learner, "proven", notes=(note,))


RECIPE = Recipe(
    "A betting race that needs no structure",
    prepare_hedged,
    ANY_ASSUMPTION,
    ANY_NOISE,
    any_sampling=True,
    paired=ANY_NOISE,
    thrifty=True,
    version=2,
    former={1: prepare},
)
