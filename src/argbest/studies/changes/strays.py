"""Results measured at settings that the space does not offer, such as 79.6 for 80."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from argbest.core.arms import Floats
from argbest.experiment.ledger import PENDING
from argbest.results import printable
from argbest.studies.log.journal import Journal

_SLIP = 0.1  # Of a factor's span. A sheet that differs by more may have been sorted apart.


def tried_arm(journal: Journal, name: Any, meant: Floats | None = None) -> int:
    """Return the number of a setting that was measured, even if it may not be tried.

    Only a model takes one outside the space. `meant` is the point that was aimed at, if any was.
    """
    space: Any = journal.problem.factors
    wider, point = space.measuring(name)
    if (number := space.number_of(point)) is not None:
        return int(number)
    if wider.domain.contains(point[None])[0] or not journal.evidence.counts_earlier:
        return journal.numbered(space.point_of(name))
    near = wider.beside(point, meant)
    detail = {"near": None if near is None else journal.numbered(near), "point": point.tolist()}
    number = len(journal.problem.arms)
    journal.record("stray", arm=number, levels=wider.arm_at(point).labels(), **detail)
    return number


def move(journal: Journal, trial: int, numbers: Mapping[str, Any], *, correct: bool) -> None:
    """Put a trial at the numbers that were measured, unless that needs `correct` and lacks it."""
    space: Any = journal.problem.factors
    if not (numbers and journal.evidence.counts_earlier):
        return
    if not all(factor.is_numeric for factor in space.factors if factor.name in numbers):
        return
    arm, meant = journal.trial(trial).arm, space.points[journal.ledger.asked_arm(trial)]
    wider, point = space.measuring(levels := {**arm, **numbers})
    pairs = zip(wider.factors, np.transpose([point, meant]), strict=True)
    is_slip = all(np.ptp(factor.unit(entries)) <= _SLIP for factor, entries in pairs)
    if correct or (is_slip and journal.ledger.status[trial - 1] == PENDING):
        journal.record("move", trial, tried_arm(journal, levels, meant))
        said = f"Trial {trial} is taken as {journal.trial(trial).arm}, in place of {arm}."
        logging.getLogger("argbest").warning("%s", printable(said))
