"""Where a shape cannot be used with a proof, the arms are raced without it."""

import dataclasses

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.learners.independent import race
from argbest.learners.protocol import SUB_GAUSSIAN, Prepared

MAX_ARMS = 100_000


def obstacle(problem: Problem, noises: tuple[str, ...] = SUB_GAUSSIAN) -> str:
    """Say what keeps a learner for these noises from using the shape, or return ""."""
    if problem.noise.family not in noises:
        return f"No proof for this shape covers the noise {problem.noise}"
    if len(problem.arms) > MAX_ARMS:
        return f"There are over {MAX_ARMS:,} arms"
    return ""


def raced(problem: Problem, reason: str) -> Prepared:
    """Set up the race, with a note that gives the reason."""
    prepared = race.unhedged(problem)
    note = f"{reason}, so the shape is not used: the arms are raced as under `assume='nothing'`."
    notes = (*prepared.notes, note)
    return dataclasses.replace(prepared, notes=notes, uses_assumption=False, tries_every_arm=True)


def require_plain(problem: Problem, learner: str) -> None:
    """Refuse what the published linear learners do not allow for."""
    if problem.tolerance:
        raise InputError(
            f"{learner} assumes exactly linear means. Drop the tolerance, or use linear."
        )
