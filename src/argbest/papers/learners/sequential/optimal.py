"""The learner with the least expected pulls, for a small table of coins."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from argbest.core.arms import frozen
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.jit import Jitable, integers
from argbest.learners.draws import draw_cumulative
from argbest.learners.linear.algebra import dot
from argbest.learners.protocol import MISFIT, NO_ARM, RUNNING, Prepared, Recipe
from argbest.measures import sample_complexity
from argbest.measures.sequential_checks import ANSWER, Machine, proved_upper_bounds
from argbest.solvers.search.limit import Limit

_WORK = 5e6
_FAINTEST = 1e-200  # A row's likelihood stays above this until a reward is impossible in it.


class Follow(Jitable):
    """Draw a first state, and follow the machine. The likelihoods serve `leader` and misfits."""

    state = 0

    def __init__(self, problem: Problem, machine: Machine) -> None:
        """When minimising, the learner sees the two rewards swapped."""
        self.cumulative = frozen(np.cumsum([float(chance) for chance, _ in machine.starts]))
        self.starts = frozen(np.array([state for _, state in machine.starts]))
        self.arms = frozen(machine.arms.copy())
        self.then = frozen(machine.then[:, :: -1 if problem.minimize else 1].copy())
        self.means, self.good = frozen(problem.scaled_means()), frozen(problem.good)
        self.pending = integers(len(problem.arms))
        self.likelihoods = np.ones(len(problem.good))

    def begin(self, rng: np.random.Generator) -> None:
        self.state = self.starts[draw_cumulative(rng, self.cumulative)]
        self.pending[:], self.likelihoods[:] = 0, 1.0

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        arm = self.arms[self.state]
        return (arm, 1) if self.verdict() == RUNNING and not self.pending[arm] else (NO_ARM, 0)

    def reserve(self, arm: int, count: int) -> None:
        self.pending[arm] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        self.pending[arm] -= count
        if count != 1 or arm != self.arms[self.state] or self.verdict() != RUNNING:
            return  # The machine did not ask for this.
        reward, top = int(total > 0.5), _FAINTEST
        self.state = self.then[self.state, reward]
        for row in range(len(self.likelihoods)):
            self.likelihoods[row] *= self.means[row, arm] if reward else 1 - self.means[row, arm]
            top = max(top, self.likelihoods[row])
        for row in range(len(self.likelihoods)):
            if self.likelihoods[row] > 0:
                self.likelihoods[row] = max(self.likelihoods[row] / top, _FAINTEST)

    def verdict(self) -> int:
        for row in range(len(self.likelihoods)):
            if self.likelihoods[row] > 0:
                return self.arms[self.state] if self.then[self.state, 0] == ANSWER else RUNNING
        return MISFIT

    def leader(self) -> int:
        best, most = self.verdict(), 0.0
        if best >= 0:
            return best
        best = NO_ARM
        for arm in range(len(self.pending)):
            support = dot(self.likelihoods, self.good[:, arm])
            if support > most:
                best, most = arm, support
        return best


def prepare(problem: Problem, *, file: str | None = None, machine: Any = None) -> Prepared:
    """Follow the best machine that a fixed amount of search finds, a few seconds' worth.

    One given as `machine` or in a `file` is confirmed on the table, and not solved for.
    """
    sample_complexity.require_coins(problem)
    notes: tuple[str, ...] = ()
    if machine is None and file is None:
        limit, accuracy = Limit(work=_WORK), sample_complexity.ACCURACY
        found = sample_complexity.solve(problem, limit, average=False, accuracy=accuracy)
        longer = "`expected_pulls(problem).learner`"
        if (machine := found.certificate.get("machine")) is None:
            raise InputError(f"A short search found no learner for this table. Try: {longer}.")
        if found.upper > found.lower * (1 + accuracy):
            notes = (
                f"In its worst scenario this learner averages {found.upper:.4g} pulls, and a "
                f"longer search might find one with as few as {found.lower:.4g}. Try: {longer}.",
            )
    given = sample_complexity.machine_from_dict(machine if file is None else _read(file))
    if (error := max(proved_upper_bounds(problem, given)[1])) > problem.exact_delta:
        raise InputError(
            f"In some scenario this machine may be wrong with chance {float(error):g}, which is "
            f"above delta ({problem.delta:g}). Use the table, eps and delta that it was made for."
        )
    settings = {"machine": sample_complexity.machine_to_dict(given)}
    return Prepared(Follow(problem, given), "proven", settings=settings, notes=notes)


def _read(file: str) -> Mapping[str, Any]:
    try:
        return json.loads(Path(file).read_bytes())["certificate"]["machine"]
    except (OSError, ValueError, RecursionError, LookupError, TypeError) as error:
        raise InputError(
            f"Cannot read a learner from {file!r} ({error}). "
            "Make the file with: `expected_pulls(problem).to_dict()`."
        ) from None


RECIPE = Recipe(
    "The least expected pulls in the worst scenario, for a small table of coins",
    prepare,
    ("table",),
    ("bounded",),
)
