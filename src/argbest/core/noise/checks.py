"""Checks of bell-shaped errors. Each returns what it found and how to fix it, or None.

docs/figures/proven.md says how often they raise a false alarm.
"""

from statistics import NormalDist
from typing import Any

import numpy as np

from argbest.core.arms import Floats
from argbest.core.noise.base import FALSE_ALARM
from argbest.core.sample import FIX_TYPO, Repeats, Sample

REPEATS_TO_CHECK = 4
"""So many repeats usually show that a stated sd is several times too small."""

_COMMONEST = 0.6  # The share of one value among normal errors rounded to 1.7 sd, which is allowed.
_REPEATS_FOR_TWO_VALUES, _REPEATS_FOR_ONE_VALUE = 10, 4
_FEWEST_FOR_SKEW = 8
_OTHER_NOISE = "state the noise as bounded:LO:HI or variance:V, which allow any shape"


def too_noisy(sample: Sample, sd: float, stated: str) -> str | None:
    """Find repeats that vary more than this sd allows: over all arms, in one, or in one trial."""
    repeats = sample.by_arm()
    if not (freedom := repeats.freedom()):
        return None
    counts, errors = repeats.counts(), np.minimum(np.abs(repeats.residuals()) / sd, 1e100)
    own_freedom, squares = np.maximum(counts - 1, 1), repeats.total(errors**2)
    repeated = np.count_nonzero(np.bincount(sample.arms) > 1)
    pooled = np.sum(errors**2) > chi_square_limit(freedom, 2 * FALSE_ALARM)
    in_one_arm = squares > chi_square_limit(own_freedom, FALSE_ALARM / repeated)
    alone = errors * np.sqrt(counts / own_freedom) > _normal_limit(FALSE_ALARM / 2 / len(errors))
    if not (pooled or in_one_arm.any() or alone.any()):
        return None
    worst = int(errors.argmax())
    seen = np.sum(errors**2) / freedom if pooled else squares[worst] / own_freedom[worst]
    return (
        f"Repeats of an option vary more than {stated} allows: their sd is about "
        f"{sd * np.sqrt(seen):.2g}. {sample.trial(sample.ids[worst])} is farthest from its "
        f"option's average. {FIX_TYPO} Otherwise state a larger noise."
    )


def too_few_values(sample: Sample) -> str | None:
    """Find rewards that keep repeating exactly. Rounded measurements do too, but less."""
    values, freedom = np.unique(sample.rewards), sample.by_arm().freedom()
    fix = "State the noise as bernoulli, bounded:LO:HI or none."
    needed = _REPEATS_FOR_ONE_VALUE if set(values[:3]) <= {0, 1} else _REPEATS_FOR_TWO_VALUES
    if len(values) <= 2 and freedom >= (_REPEATS_FOR_ONE_VALUE if len(values) == 1 else needed):
        given = " or ".join(f"{value:.12g}" for value in values)
        return f"Every trial gave {given}, which bell-shaped errors would not do. {fix}"
    repeats = sample.repeats()
    if sample.blocks is not None and len(repeats.ids):  # An arm may just copy its rival.
        own = sample.by_arm()
        varies = np.bincount(own.series, np.abs(own.residuals()))[repeats.series] > 0
        kept = ~varies | (repeats.total(np.abs(repeats.values)) > 0)
        repeats = Repeats(repeats.ids[kept], repeats.series[kept], repeats.values[kept])
    if not repeats.freedom():
        return None
    pairs, ties = np.unique(np.stack([repeats.series, repeats.values]), axis=1, return_counts=True)
    chances = np.maximum(np.bincount(repeats.series) - 1, 0)
    hits = np.zeros(len(chances), dtype=np.int64)
    np.maximum.at(hits, pairs[0].astype(np.int64), ties - 1)
    level = FALSE_ALARM / np.count_nonzero(chances)
    pooled = too_many(hits.sum(), chances.sum(), _COMMONEST, 2 * FALSE_ALARM)
    if not (pooled or too_many(hits, chances, _COMMONEST, level).any()):
        return None
    arm = int(np.argmax(hits - _COMMONEST * chances))
    same = "the same result" if sample.blocks is None else "the same lead over another option"
    return (
        f"{sample.names[arm]} gave {same} in {hits[arm] + 1:,} of {chances[arm] + 1:,} trials, "
        f"which bell-shaped errors would not do. {fix}"
    )


def outlier(sample: Sample) -> str | None:
    """Find a trial far from the others of its arm, by Student's t against them."""
    repeats = sample.repeats()
    if not repeats.freedom() or not (tested := repeats.counts() >= 3).any():
        return None
    count, (errors, unit) = repeats.counts()[tested], _scaled_residuals(repeats)
    own = errors[tested] ** 2 * count / (count - 1)
    others = np.maximum(repeats.total(errors**2)[tested] - own, 0) / (count - 2)
    steps = np.diff(np.unique(sample.rewards)) / unit
    others += max(steps.min(initial=1.0), 1e-7) ** 2 / 4  # Rounding can hide this much.
    freedom = count - 2  # Wallace's approximation turns t into a normal score.
    scores = np.sqrt(freedom * np.log1p(own / others / freedom))
    scores *= (8 * freedom + 1) / (8 * freedom + 3)
    if scores.max() <= _normal_limit(FALSE_ALARM / len(scores)):
        return None
    return (
        f"{sample.trial(repeats.ids[tested][scores.argmax()])} is too far from that option's other "
        f"trials for bell-shaped errors. {FIX_TYPO} Otherwise {_OTHER_NOISE}."
    )


def skew(sample: Sample) -> str | None:
    """Find errors with one long tail, in one arm or in all, by D'Agostino's test."""
    repeats = sample.repeats()
    counts = np.bincount(repeats.series)
    if not (counts >= _FEWEST_FOR_SKEW).any():
        return None
    errors, _ = _scaled_residuals(repeats)
    second, third = (np.bincount(repeats.series, errors**power) for power in (2, 3))
    arms = np.flatnonzero((counts >= _FEWEST_FOR_SKEW) & (second > 1e-100))
    if not len(arms):
        return None
    n = counts[arms].astype(np.float64)
    skewness = np.sqrt(n) * third[arms] / second[arms] ** 1.5
    scaled = skewness * np.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    kurtosis = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3)
    kurtosis /= (n - 2) * (n + 5) * (n + 7) * (n + 9)
    width = np.sqrt(2 * (kurtosis - 1)) - 1
    scores = np.arcsinh(scaled * np.sqrt((width - 1) / 2)) / np.sqrt(np.log(width) / 2)
    pooled = abs(scores @ np.sqrt(n / n.sum())) > _normal_limit(FALSE_ALARM / 2)
    pooled &= sample.blocks is None  # Leads share one rival's errors, so they do not add up.
    if not pooled and np.abs(scores).max() <= _normal_limit(FALSE_ALARM / 2 / len(arms)):
        return None
    worst = int(np.abs(scores).argmax())
    return (
        f"The errors are lopsided, not bell-shaped: those of {sample.names[arms[worst]]} have a "
        f"skewness of {skewness[worst]:.2g}. Unless that comes from a typo, {_OTHER_NOISE}."
    )


def too_many(hits: Any, tries: Any, rate: float, chance: float) -> Any:
    """Tell, by Chernoff's bound, whether so many hits are rarer than `chance` at this rate."""
    share = np.clip(hits / np.maximum(tries, 1), rate, 1 - 1e-12)
    surprise = share * np.log(share / rate) + (1 - share) * np.log((1 - share) / (1 - rate))
    return tries * surprise > -np.log(chance)


def _scaled_residuals(repeats: Repeats) -> tuple[Floats, float]:
    """Return the residuals in units of the largest, so that no power overflows, and that unit."""
    errors = repeats.residuals()
    unit = float(np.abs(errors).max()) or 1.0
    return errors / unit, unit


def _normal_limit(chance: float) -> float:
    return -NormalDist().inv_cdf(chance)


def chi_square_limit(freedom: Any, chance: float) -> Any:
    """Wilson and Hilferty's approximation of what a chi-square passes with this chance."""
    variance = 2 / (9 * freedom)
    return freedom * (1 - variance + _normal_limit(chance) * np.sqrt(variance)) ** 3
