"""One total: what an arm's trials came to in one period."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from argbest.core.problem import Problem
from argbest.errors import InputError, unknown
from argbest.exact import to_count, to_float

MAX_TRIALS = 10**14
MAX_PERIODS = 20_000
KEYS = ("arm", "period", "trials", "successes", "mean", "sd")


class Total(NamedTuple):
    """What one arm's trials came to in one period."""

    arm: Any
    period: str | None
    trials: int
    total: float
    sd: float | None

    @classmethod
    def checked(cls, given: Mapping[str, Any], problem: Problem) -> "Total":
        """Read one total, and refuse what its noise could not give or needs more than."""
        if not isinstance(given, Mapping):
            raise InputError("Give each total as in {'arm': 'A', 'successes': 56, 'trials': 1000}.")
        for key in given.keys() - {*KEYS, "count", "cumulative"}:
            raise unknown("part of a total", key, KEYS)
        if (declared := given.get("cumulative")) not in (None, True, False):
            raise InputError(f"cumulative must be True or False, not {declared!r}.")
        kind = cls if declared is None else RunningTotal if declared else OwnTotal
        noise, count = problem.noise, given.get("trials", given.get("count"))
        successes, mean, sd = (given.get(key) for key in KEYS[3:])
        needs = "A total needs its option, its trials, and its successes or its mean."
        if given.get("arm") is None or count is None:
            raise InputError(needs)
        trials = to_count(count, "The number of trials", least=0, most=MAX_TRIALS)
        period = None if given.get("period") is None else str(given["period"]).strip() or None
        if not trials and successes is None:
            return kind(given["arm"], period, 0, 0.0, None)
        if (successes is None) == (mean is None):
            raise InputError(needs)
        if successes is not None:
            if noise.bounds != (0, 1):
                raise InputError(f"Successes need `noise='bernoulli'`, not {noise}. Give a mean.")
            if (total := to_count(successes, "The number of successes", least=0)) > trials:
                raise InputError(f"There cannot be {total:,} successes in {trials:,} trials.")
            return kind(given["arm"], period, trials, total, None)
        mean, sd = to_float(mean, "The mean"), None if sd is None else to_float(sd, "The sd")
        low, high = noise.bounds or (-math.inf, math.inf)
        if not low <= mean <= high:
            raise InputError(f"With {noise} noise, a mean cannot be {mean:g}.")
        if sd is not None and sd < 0:
            raise InputError(f"An sd must be 0 or more, not {sd:g}.")
        if sd is None and trials > 1 and (noise.shape == "heavy" or noise.spread is None):
            raise InputError(
                f"With `noise={str(noise)!r}`, a total needs its sd as well as its mean."
            )
        sd = 0.0 if trials == 1 else None if noise.shape == "binary" else sd
        return kind(given["arm"], period, trials, mean * trials, sd)


class RunningTotal(Total):
    """A total that was declared to hold its arm's earlier ones."""


class OwnTotal(Total):
    """A total that was declared to hold only its own period's trials."""


def by_arm(totals: Iterable[Total]) -> dict[Any, list[Total]]:
    """Return each arm's totals, in order."""
    found: dict[Any, list[Total]] = {}
    for total in totals:
        found.setdefault(total.arm, []).append(total)
    return found
