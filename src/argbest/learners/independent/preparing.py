"""What these learners share when they are set up."""

from typing import Any

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import unknown
from argbest.learners.fixed.shortlist import Shortlist
from argbest.learners.protocol import Prepared

NOISES = ("bounded", "gaussian")
THRESHOLDS = ("proven", "heuristic")


def any_arm(arms: int) -> Prepared:
    """Answer the first arm with no pull, which is enough when `all_good`."""
    learner = Shortlist(np.zeros(0), [0] * (arms + 1), distinct=False)
    return Prepared(learner, "proven", budget=0)


def all_good(problem: Problem) -> bool:
    """Tell whether every arm is good whatever the means."""
    bounded = problem.noise.bounds is not None
    return len(problem.arms) == 1 or (bounded and problem.scale.length(problem.eps) >= 1)


def read_threshold(threshold: Any, names: tuple[str, ...] = THRESHOLDS) -> str:
    """Read the option `threshold`."""
    if (name := str(threshold).strip().lower()) not in names:
        raise unknown("threshold", name, names)
    return name
