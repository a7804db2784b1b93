"""A learner at work on an experiment."""

import contextlib
import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from argbest.core.problem import Problem
from argbest.core.trial import Assignment, Observation
from argbest.engine.driver import Driver
from argbest.engine.picking import picks_blocks
from argbest.errors import InputError
from argbest.experiment.ledger import Ledger
from argbest.learners.protocol import NO_ARM, Prepared


class Policy:
    """Its `judge` gives the verdict. A subclass feeds that the results, and chooses the trials."""

    any_sampling = False
    """Whether its guarantee holds whichever arms are tried."""
    takes_guidance = False
    """Whether results that are no evidence can guide its choices."""
    strayed = False
    """Whether its guarantee needs its own choices, and the trials hold another."""

    def __init__(self, problem: Problem, prepared: Prepared) -> None:
        self.problem, self.prepared = problem, prepared
        self.judge = Driver(prepared.learner)
        self.picks_blocks = picks_blocks(prepared.learner)
        self.units = prepared.units(problem)
        self.reserved = self.observed = 0
        """How many slots the judge knows to have been asked for, and how many results it has."""

    @property
    def closing_arm(self) -> int:
        """The arm that must end each round, or NO_ARM."""
        return NO_ARM

    def opening(self, ledger: Ledger) -> deque[Assignment]:
        """Return the trials to make before the learner chooses. The caller takes them off."""
        return deque()

    def select(self) -> tuple[int, int]:
        """Return an arm, and how many trials of it to make. That is 0 if it has no choice."""
        return NO_ARM, 0

    def fixing(self, levels: Mapping[str, Any]) -> contextlib.AbstractContextManager[None]:
        """Within the block, choose only arms with these levels of some factors."""
        if levels:
            raise InputError("`fix=` is for a study whose model searches a space of factors.")
        return contextlib.nullcontext()

    def placing(self, arm: int) -> dict[str, Any]:
        """Return the block that it picks for a trial of this arm, if any, as the log holds it."""
        return {}

    def shares(self) -> dict[Any, float]:
        """Return each arm's share of the next period, if it asks for totals and not for trials."""
        return {}

    def trial_at(self, ledger: Ledger, slot: int) -> int:
        """Return the index of the trial that counts in this slot."""
        return ledger.queue[slot]

    def slots_used(self) -> int:
        """Return how many of the first slots hold all the results that the judge was given."""
        return self.observed

    def inward(self, results: Sequence[Observation]) -> Observation:
        """Return the sum of some results of one arm, in the learner's units."""
        first = results[0]
        if len(results) == 1:
            return Observation(self.units.inward(first.reward), first.outcomes, first.status)
        total = math.fsum(self.units.inward(result.reward) for result in results)
        outcomes = zip(*(result.outcomes for result in results), strict=True)
        return Observation(total, tuple(map(sum, outcomes)))
