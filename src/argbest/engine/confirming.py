"""The repeat that checks trials stated to be exact. A search of them repeats none by itself."""

import numpy as np

from argbest.core.problem import Problem
from argbest.core.question import Answer
from argbest.core.sample import Sample

UNCHECKED = "Whether trials are exact went unchecked, since no repeat was measured."


def needs_confirming(problem: Problem, guarantee: str) -> bool:
    """Tell whether this guarantee rests on exact trials, which one repeat can refute."""
    exact = problem.noise.is_exact and problem.question.rests_on_noise
    return exact and not problem.blocks and guarantee != "none"


def repeats_in_find(problem: Problem) -> bool:
    """Tell whether `find` repeats too. On a known class it keeps to the theory's query counts."""
    return problem.assumption.is_modelled or (problem.assumption.is_empty and problem.is_listed)


def arm_to_repeat(problem: Problem, answer: Answer, sample: Sample) -> int | None:
    """Return the answer's arm, or else the best tried one, unless a repeat would add nothing."""
    if answer.state != "certified" or not len(sample.ids) or problem.noise.contradiction(sample):
        return None
    best = sample.arms[np.argmax(problem.scale.inward(sample.rewards))]
    arm = int(next((arm for arm in answer.arms if arm in sample.arms), best))
    return arm if np.count_nonzero(sample.arms == arm) == 1 else None
