"""The default when nothing is assumed: a race that bets against every arm being the best."""

import functools

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import InputError, unknown
from argbest.inference.bets import BOUNDED, HEAVY, KINDS, NORMAL, SYMMETRIC
from argbest.jit import clear, flags
from argbest.learners.base import BaseLearner
from argbest.learners.fixed.shortlist import all_good, any_arm
from argbest.learners.independent.paired import PairedRace
from argbest.learners.independent.rounds import Race
from argbest.learners.protocol import ANY_ASSUMPTION, ANY_NOISE, NO_ARM, RUNNING, Prepared, Recipe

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


class Once(BaseLearner):
    """With exact trials and nothing assumed, measure each arm once, in any order."""

    unasked = told = 0  # The first arm that is yet to be asked for, and the arms with a reward.

    def __init__(self, arms: int) -> None:
        self.asked = flags(arms)  # Pending or told.
        self.rewards = np.zeros(arms)  # NaN until told.

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.rewards[:] = np.nan

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return (self.unasked, 1) if self.unasked < len(self.asked) else (NO_ARM, 0)

    def reserve(self, arm: int, count: int) -> None:
        self.asked[arm] = True
        while self.unasked < len(self.asked) and self.asked[self.unasked]:
            self.unasked += 1

    def observe(self, arm: int, total: float, count: int) -> None:
        self.reserve(arm, count)
        if np.isnan(self.rewards[arm]):
            best, self.rewards[arm] = self.best, total / count
            self.told += 1
            if best == NO_ARM or self.rewards[arm] > self.rewards[best]:
                self.best = arm

    def verdict(self) -> int:
        return self.best if self.told == len(self.asked) else RUNNING


def prepare(hedged: bool, problem: Problem, *, over: str = "population") -> Prepared:
    """Race the arms, using nothing of the problem's class but their number.

    With `over=blocks`, paired trials seek the best average over the given blocks alone. Version 1
    is not `hedged`: it has no bet against the leader, and gives all rivals equal quotas.
    """
    closed, arms = _is_closed(problem, over), len(problem.arms)
    if all_good(problem):
        return any_arm(arms)
    if problem.blocks is not None:
        return _paired(problem, closed=closed)
    if problem.noise.is_exact:
        return Prepared(Once(arms), "proven", budget=arms)
    return Prepared(Race(problem, hedged=hedged), "proven")


unhedged = functools.partial(prepare, False)


def _is_closed(problem: Problem, over: str) -> bool:
    if (name := str(over).strip().lower()) not in ("population", "blocks"):
        raise unknown("value of over", name, ("population", "blocks"))
    if name == "blocks" and (problem.blocks is None or problem.noise.bounds is None):
        raise InputError(
            "over=blocks needs paired trials with bounded results: give `block=`, and `noise=` "
            "bernoulli or bounded:LO:HI."
        )
    return name == "blocks"


def _paired(problem: Problem, *, closed: bool) -> Prepared:
    if problem.noise.is_exact:
        raise InputError(
            "With noise none every trial gives its option's mean, so blocks have no meaning. If "
            "scores differ from block to block, that is noise: state it, as in bounded:LO:HI."
        )
    kind = KINDS[problem.noise.family]
    kind = SYMMETRIC if kind == NORMAL else kind  # A stated sd says little of a difference's.
    note = _CLOSED_NOTE if closed else f"{_PAIRED_NOTES[kind]} {_FOLDS}"
    return Prepared(PairedRace(problem, kind, closed=closed), "proven", notes=(note,))


RECIPE = Recipe(
    "A betting race that needs no structure",
    functools.partial(prepare, True),
    ANY_ASSUMPTION,
    ANY_NOISE,
    any_sampling=True,
    paired=ANY_NOISE,
    thrifty=True,
    version=2,
    former={1: unhedged},
)
