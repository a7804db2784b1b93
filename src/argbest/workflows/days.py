"""How many days an A/B test takes, from its base rate and its daily traffic.

It reckons with a lift that is steady, so real tests often end a little sooner.
"""

import bisect
import math
from dataclasses import dataclass

import numpy as np

from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number, to_float
from argbest.experiment.split import FROM_START, GivenSplit, read_split
from argbest.learners.questions.collected import of_totals
from argbest.results import Result, columns, counted

_MOST_DAYS, _MOST_PERIODS = 3650, 30
_UNLUCKY = 1.28  # Standard errors by which one test in ten measures a less favourable lift.


@dataclass(frozen=True)
class Days(Result):
    """If one arm has this `lift`: the days that half of all tests stay within, and nine in ten.

    Each is None if it is over ten years.
    """

    lift: float
    median: int | None
    q90: int | None


def plan_days(
    problem: Problem,
    base_rate: Number | None,
    traffic: Number | None,
    sd: Number | None,
    split: GivenSplit | None,
) -> list[Days]:
    """Return the days for no difference, and for an arm that leads by eps and by twice that."""
    if base_rate is None or traffic is None:
        raise InputError("A plan in days needs both `base_rate=` and `traffic=`.")
    if problem.question.control is None or problem.question.limits or problem.blocks:
        raise InputError("A plan in days needs `control=`, and takes no `limit=` or `blocks=`.")
    base, daily = to_float(base_rate, "`base_rate=`"), to_float(traffic, "`traffic=`")
    if not (eps := problem.eps or float(problem.relative_eps) * abs(base)) or daily < 1:
        raise InputError("A plan in days needs `eps=` above 0, and `traffic=` of 1 or more.")
    if (stages := read_split(split, problem.arms)).keys() - {FROM_START}:
        raise InputError("A plan in days takes one `split=`, with no later stages.")
    shares = [
        stages[FROM_START][str(arm)] if stages else 1 / len(problem.arms) for arm in problem.arms
    ]
    lifts = [step * eps * (-1 if problem.minimize else 1) + 0.0 for step in range(3)]
    low, high = problem.noise.bounds or (-math.inf, math.inf)
    if not (low < base < high and low < base + lifts[-1] < high and all(shares)):
        raise InputError(
            f"With {problem.noise} noise, `base_rate=` must lie between {low:g} and {high:g}, with "
            "room for twice the margin, and every option needs traffic. Write 5% as 0.05."
        )
    test = _Test(problem, base, daily * np.array(shares), _stated_sd(problem, sd))
    return [Days(lift, test.days(lift, 0), test.days(lift, _UNLUCKY)) for lift in lifts]


def _stated_sd(problem: Problem, sd: Number | None) -> float | None:
    """Return None for results of 0 and 1, whose sd follows from their rate."""
    if (noise := problem.noise).shape == "binary" and sd is None:
        return None
    found = noise.spread if sd is None and not noise.bounds else sd and to_float(sd, "`sd=`")
    if noise.shape == "binary" or not found or float(found) < 0:
        raise InputError("Give `sd=` above 0 for the results, unless they are 0 or 1.")
    return float(found)


@dataclass(frozen=True)
class _Test:
    """A test whose every period shows the same lift. `daily` has each arm's trials."""

    problem: Problem
    base: float
    daily: Floats
    sd: float | None

    def days(self, lift: float, luck: float) -> int | None:
        days = range(1, _MOST_DAYS + 1)
        place = bisect.bisect_left(days, True, key=lambda day: self._ends(day, lift, luck))
        return days[place] if place < len(days) else None

    def _ends(self, days: int, lift: float, luck: float) -> bool:
        """The smallest arm has the lift, and measures it `luck` standard errors amiss."""
        problem, control = self.problem, self.problem.question.control or 0
        rival = min(set(range(len(self.daily))) - {control}, key=self.daily.__getitem__)
        sd = self.sd or math.sqrt(self.base * (1 - self.base))
        error = luck * sd * math.sqrt((1 / self.daily[[control, rival]]).sum() / days)
        means = np.full(len(self.daily), self.base)
        better = -1 if problem.minimize else 1
        means[rival] += lift + error * (-better if lift else better)
        means = np.clip(means, *problem.noise.bounds or (-math.inf, math.inf))
        periods = min(days, _MOST_PERIODS)
        totals = [
            [arm, period, trials, trials * means[arm], self.sd]
            for period in range(periods)
            for arm, trials in enumerate(self.daily * days / periods)
        ]
        return of_totals(problem, totals).verdict() == (rival if lift else control)


def days_text(cases: list[Days]) -> str:
    """Lay the cases out as a table."""
    verdicts = ["keep the control", *["choose that option"] * (len(cases) - 1)]
    lines = [
        (
            f"{case.lift:+.3g}" if case.lift else "none",
            verdict,
            _spell(case.median),
            _spell(case.q90),
        )
        for case, verdict in zip(cases, verdicts, strict=True)
    ]
    return columns(["true lift", "verdict", "half take", "nine in ten take"], lines, align="<<>>")


def _spell(days: int | None) -> str:
    return "over ten years" if days is None else counted(days, "day")
