"""Learners that pick each pull's block, where others meet the blocks in one shared order.

Such a learner's `reserve` returns the block.
"""

import dataclasses
from typing import Any

from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.learners.protocol import Prepared


def picks_blocks(learner: Any) -> bool:
    """Tell whether this learner picks the blocks."""
    return hasattr(learner, "book")


def unhurried(prepared: Prepared) -> Prepared:
    """Spare such a learner an opening that tries every arm, since some may be known in full."""
    picks = picks_blocks(prepared.learner)
    return dataclasses.replace(prepared, tries_every_arm=False) if picks else prepared


def scores_of(problem: Problem, learner: Any) -> list[list[float]] | None:
    """Return each arm's estimate and interval in the user's units, if the learner picks blocks.

    It favours hard blocks, so the plain average of an arm's scores would mislead.
    """
    if not picks_blocks(learner):
        return None
    from argbest.learners.blocks.search import standings

    scores: Floats = problem.scale.outward(standings(learner))
    scores[:, 1:].sort(axis=1)
    return scores.tolist()
