"""One total: what an arm's trials came to in one period."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from argbest.core.noise import Noise
from argbest.core.problem import Problem
from argbest.errors import InputError, listed, unknown
from argbest.exact import to_count, to_float

MAX_TRIALS = 10**14
MAX_PERIODS = 20_000
KEYS = ("arm", "period", "trials", "successes", "mean", "sd")
COVARIATE, COVARIANCE = "covariate", "covariance"

_ROUNDING = 1.02  # How far rounded figures may push a correlation past 1.


class Beside(NamedTuple):
    """What a total's trials measured besides the reward: an outcome, or the covariate."""

    name: str
    mean: float
    sd: float | None
    covariance: float | None = None
    """The covariate's, with the reward."""


class Total(NamedTuple):
    """What one arm's trials came to in one period."""

    arm: Any
    period: str | None
    trials: int
    total: float
    sd: float | None
    beside: tuple[Beside, ...] = ()

    @classmethod
    def stored(cls, arm: Any, period: Any, figures: Sequence[Any]) -> "Total":
        """Return the total whose `figures` a log holds."""
        trials, total, sd, *more = figures
        beside = tuple(Beside(*each) for others in more for each in others)
        return cls(arm, period, trials, total, sd, beside)

    @property
    def figures(self) -> list[Any]:
        """Its trials, sum and sd, and then anything beside them, as JSON."""
        return [*self[2:5], *[[*map(list, self.beside)]] * bool(self.beside)]

    def emptied(self) -> "Total":
        """Return it with no trials."""
        return self._replace(trials=0, total=0.0, sd=None, beside=())

    @classmethod
    def checked(cls, given: Mapping[str, Any], problem: Problem) -> "Total":
        """Read one total, and refuse what its noise could not give or needs more than."""
        if not isinstance(given, Mapping):
            raise InputError("Give each total as in {'arm': 'A', 'successes': 56, 'trials': 1000}.")
        keys = [*KEYS, *outcome_keys(problem.question.outcomes), *covariate_keys(COVARIATE)]
        for key in given.keys() - {*keys, "count", "cumulative"}:
            raise unknown("part of a total", key, keys)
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
        if successes is None:
            mean, sd = _mean_and_sd(noise, trials, mean, sd, "")
            total = mean * trials
        else:
            total, sd = _successes_and_sd(noise, trials, successes)
        beside = _beside(given, problem, trials, sd) if trials else ()
        return kind(given["arm"], period, trials, total, sd, beside)


class RunningTotal(Total):
    """A total that was declared to hold its arm's earlier ones."""


class OwnTotal(Total):
    """A total that was declared to hold only its own period's trials."""


def require_few_periods(count: int) -> None:
    """Refuse more periods than a study holds."""
    if count > MAX_PERIODS:
        raise InputError(f"A study holds {MAX_PERIODS:,} periods. Use longer ones.")


def require_totals(problem: Problem) -> None:
    """Refuse a problem whose question or trials totals cannot serve."""
    reasons = {
        "its trials are paired on blocks of their own": problem.blocks,
        "its trials are votes": problem.pairwise,
        "its trials are exact": problem.noise.is_exact,
        "its options are not listed": not problem.is_listed,
        "its objectives need each trial's outcomes": problem.question.objectives,
        "it has only one option, and nothing to compare it with (`above=` gives it a mark)": (
            problem.is_listed and len(problem.arms) < 2 and problem.question.threshold is None
        ),
    }
    for reason in (reason for reason, holds in reasons.items() if holds):
        raise InputError(f"This problem cannot take totals, since {reason}.")


def outcome_keys(names: Iterable[str]) -> list[str]:
    """Name the parts of a total that describe these outcomes."""
    return [f"{name}_{part}" for name in names for part in ("mean", "sd")]


def covariate_keys(name: str) -> list[str]:
    """Name those that describe a covariate."""
    return [*outcome_keys([name]), COVARIANCE]


def _successes_and_sd(noise: Noise, trials: int, successes: Any) -> tuple[int, float | None]:
    if noise.bounds != (0, 1) and noise.basis != "large samples":
        raise InputError(f"Successes need `noise='bernoulli'`, not {noise}. Give a mean.")
    if (total := to_count(successes, "The number of successes", least=0)) > trials:
        raise InputError(f"There cannot be {total:,} successes in {trials:,} trials.")
    variance = total * (trials - total) / max(trials * (trials - 1), 1)
    return total, None if noise.bounds else math.sqrt(variance)


def _mean_and_sd(
    noise: Noise, trials: int, mean: Any, sd: Any, prefix: str
) -> tuple[float, float | None]:
    mean = to_float(mean, f"The {prefix}mean")
    sd = None if sd is None else to_float(sd, f"The {prefix}sd")
    low, high = noise.bounds or (-math.inf, math.inf)
    if not low <= mean <= high:
        raise InputError(f"With {noise} noise, a {prefix}mean cannot be {mean:g}.")
    if sd is not None and sd < 0:
        raise InputError(f"An sd must be 0 or more, not {sd:g}.")
    if sd is None and trials > 1 and (noise.shape == "heavy" or noise.spread is None):
        raise InputError(
            f"With `noise={str(noise)!r}`, a total needs its {prefix}sd as well as its mean."
        )
    return mean, 0.0 if trials == 1 else None if noise.shape == "binary" else sd


def _beside(
    given: Mapping[str, Any], problem: Problem, trials: int, sd: float | None
) -> tuple[Beside, ...]:
    found = {}
    for name, noise, *_ in problem.outcomes[1:]:
        own = [given.get(key) for key in outcome_keys([name])]
        if own[0] is None:
            raise InputError(
                f"A limit is on {name}, so each total needs its {name}_mean and {name}_sd, as in a "
                "file of totals with those columns."
            )
        found[name] = Beside(name, *_mean_and_sd(noise, trials, own[0], own[1], f"{name}_"))
    if not given.keys() & (keys := covariate_keys(COVARIATE)):
        return tuple(found.values())
    if problem.noise.basis != "large samples":
        raise InputError("A covariate needs a study with `noise='unknown'`, as it is approximate.")
    figures = dict.fromkeys(keys[1:] if trials == 1 else (), 0.0)
    figures |= {key: given[key] for key in keys if given.get(key) is not None}
    if lacking := [key for key in keys if key not in figures]:
        raise InputError(
            f"The covariate is missing: a total of {given['arm']} lacks {listed(lacking)}."
        )
    mean, spread = _mean_and_sd(
        problem.noise, trials, figures[keys[0]], figures[keys[1]], "covariate_"
    )
    covariance = to_float(figures[COVARIANCE], "The covariance")
    if abs(covariance) > _ROUNDING * (most := (sd or 0) * (spread or 0)) + 1e-12:
        raise InputError(
            f"A covariance cannot be {covariance:g}: the two sds multiply to {most:g}."
        )
    return (*found.values(), Beside(COVARIATE, mean, spread, covariance))


def by_arm(totals: Iterable[Total]) -> dict[Any, list[Total]]:
    """Return each arm's totals, in order."""
    found: dict[Any, list[Total]] = {}
    for total in totals:
        found.setdefault(total.arm, []).append(total)
    return found
