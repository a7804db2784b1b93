"""Repeats of an arm that the stated noise could hardly give, whatever its size."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from argbest.problem import Problem

_FEWEST_REPEATS = 5
_ROUNDING = 1e-9


def odd_repeats(problem: Problem, results: Iterable[tuple[Any, float]]) -> list[str]:
    """Return at most one warning, given each result's arm and reward."""
    if problem.noise.kind not in ("none", "gaussian-unknown") or problem.kind == "implicit":
        return []
    by_arm = defaultdict(list)
    for arm, reward in results:
        by_arm[arm].append(reward)
    for arm, rewards in by_arm.items():
        low, high = min(rewards), max(rewards)
        if problem.noise.kind == "none":
            if not problem.blocks and high - low > _ROUNDING * (abs(low) + abs(high)):
                return [
                    f"Trials were stated to be exact, but {arm} gave both {low:g} and {high:g}. "
                    "Unless one is a typo, do not rely on the guarantee, and state the noise."
                ]
        elif len(rewards) >= _FEWEST_REPEATS and len(set(rewards)) <= 2:
            values = f"{low:g}" if low == high else f"{low:g} or {high:g}"
            return [
                f"Every trial of {arm} gave {values}, which bell-shaped errors would not do, so do "
                "not rely on the guarantee. State the noise as bernoulli, bounded:LO:HI or none."
            ]
    return []
