"""The stopping rule of a search of a space, and what it was checked on.

benchmarks/factor_stop.py sets the thresholds, and docs/theory/factors.md explains the rule.
"""

import functools
import json
from importlib import resources
from typing import Any

import numpy as np

from argbest.core.arms import Floats
from argbest.core.problem import Problem

_RECENT = 30  # The results in which large residuals are counted.
_SURPRISING = 3.0  # In sds above what the model expected.
_TOO_MANY = 3
_WILD = 20.0  # In spreads of the other results.
_LARGER = 5  # A space counts as covered up to this many times the largest measured one.
_SMALL = 250  # Below this many arms, the rule is stricter in proportion, by up to four times.


@functools.cache
def calibration() -> dict[str, Any]:
    """Return the fitted thresholds, and the figures of the spaces that they were set on."""
    return json.loads(resources.files(__package__).joinpath("stopping_rule.json").read_bytes())


def threshold_for(problem: Problem) -> float:
    """Return the stopping statistic at which to stop: that of the next smaller delta."""
    return min(_threshold(levels, problem.delta) for levels in levels_for(problem))


def effort(chosen: int, size: float) -> float:
    """Return what the expected rivals are divided by, after the model chose so many arms.

    Arms that others chose are no search for its mistakes. A small space has few arms to doubt.
    """
    return max(chosen, 1) * max(min(size, _SMALL) / _SMALL, 0.25)


def levels_for(problem: Problem) -> list[list[dict[str, float]]]:
    """Return the tables that bear on a problem, by delta: for its question, noise and costs."""
    question = next(iter(problem.question.stored()), "best")
    kinds = {question: True, "noisy": not problem.noise.is_exact, "cost": problem.has_prices}
    return [calibration()["levels"][kind] for kind, bears in kinds.items() if bears]


def _threshold(levels: list[dict[str, float]], delta: float) -> float:
    fitting = [level["threshold"] for level in levels if level["delta"] <= delta]
    return fitting[-1] if fitting else levels[0]["threshold"] * delta / levels[0]["delta"]


def uncovered(problem: Problem) -> str | None:
    """Say why the calibration does not speak for this problem, if it does not."""
    facts, space = calibration(), problem.factors
    least = max(levels[0]["delta"] for levels in levels_for(problem))
    assert space is not None
    reasons = {
        f"cannot support a delta below {least:g} for this kind of search": problem.delta < least,
        "had no ranges": any(factor.is_range for factor in space.factors),
        f"had at most {facts['most_arms']:,} arms": space.size > _LARGER * facts["most_arms"],
        "had exact trials or normal noise": not (problem.noise.is_exact or problem.noise.is_normal),
        "were searched with an eps above 0": not problem.eps,
    }
    reason = next((reason for reason, holds in reasons.items() if holds), None)
    return reason and (
        f"The {facts['spaces']} spaces that the stop was set on {reason}, so it is only the "
        "model's opinion here. For a proven claim, use `top_share=`."
    )


def diagnostics(values: Floats, residuals: Floats, eps: float) -> list[str]:
    """Return what in the arms' averages speaks against the model."""
    if len(values) < 8:
        return []
    ranked = np.sort(values)
    if ranked[0] == ranked[-1]:
        return ["Every result is the same, so the model has learned nothing about untried arms."]
    if ranked[-1] - ranked[-2] > _WILD * max(ranked[-2] - ranked[0], eps):
        return [
            "The best result is far above all the others, which misleads the model. If it is a "
            "typo, tell the right value with `correct=True`."
        ]
    if (count := np.count_nonzero(residuals[-_RECENT:] > _SURPRISING)) >= _TOO_MANY:
        return [
            f"{count} of the latest results were far better than the model expected, so it may "
            "also be wrong about the untried arms."
        ]
    return []


def usual_pulls(problem: Problem) -> tuple[float, int]:
    """Return the pulls that the measured spaces took: typically, and nine in ten of them."""
    lines = [
        next((level for level in reversed(levels) if level["delta"] <= problem.delta), levels[0])
        for levels in levels_for(problem)
    ]
    most = problem.factors.size if problem.factors and problem.noise.is_exact else np.inf
    usual, high = (min(max(line[key] for line in lines), most) for key in ("pulls", "q90"))
    return float(usual), round(high)
