"""The wealth from betting on a claim: an e-process, so it may be looked at at any time.

docs/proofs/questions.md has the arguments.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints, frozen
from argbest.core.noise import Noise
from argbest.inference.bets import BOUNDED, HEAVY, KINDS, NORMAL, SYMMETRIC
from argbest.jit import allocating

EXACT, STUDENT, WELCH = 4, 5, 6

Layout = Literal["trials", "periods", "samples"]
"""What a cell holds: as many results of each arm; a period's; or all that an arm has."""

_STEP = 1.6  # Between the leads that are bet on.
_MOST = 0.9  # Of its wealth that a bet on bounded rewards may lose in one trial.
_MODEST = 0.35  # For the smallest bet. Larger stakes lose on a lead that is nearly the whole range.


class Comparisons(NamedTuple):
    """By cell: `count` comparisons of one arm's result with another's, or with a constant."""

    count: Floats  # type: ignore[assignment]
    lead: Floats  # Their average.
    spread: Floats  # Their variance about it.
    variance: Floats  # That of one, in trials' variances.


@allocating
class Bets(NamedTuple):
    """For each outcome, a mixture of bets. A size is a lead, a stake or a prior's precision."""

    kinds: Ints
    sizes: Floats
    log_weights: Floats
    approximate: Bools

    @classmethod
    def of(cls, noises: Sequence[Noise], margins: Sequence[float], layout: Layout) -> "Bets":
        """Spread the wealth over what leads may be, the most on those near the scaled margin."""
        mixtures = [_mixture(*each, layout) for each in zip(noises, margins, strict=True)]
        shape = len(mixtures), max(len(sizes) for _, sizes, _ in mixtures)
        padded, log_weights = np.ones(shape), np.full(shape, -np.inf)
        for at, (_, sizes, weights) in enumerate(mixtures):
            padded[at, : len(sizes)] = sizes
            log_weights[at, : len(sizes)] = np.log(weights / weights.sum())
        kinds = np.array([kind for kind, _, _ in mixtures])
        approximate = np.array([noise.is_approximate for noise in noises])
        return cls(frozen(kinds), frozen(padded), frozen(log_weights), frozen(approximate))

    def log_wealth(
        self, outcome: int, seen: Comparisons, bar: float, reach: float, arms: float, damping: float
    ) -> float:
        """Return the log of the wealth from betting that the lead is over `bar`.

        `reach` is the most that a comparison can fall short of it by, if results are bounded.
        `arms` is how many arms are in one. Variances are taken to be `damping` times as large.
        """
        kind, sizes, count = self.kinds[outcome], self.sizes[outcome], seen.count
        over = seen.lead - bar
        total = (count * over).sum()
        if total <= 0:
            return -np.inf
        if kind in (STUDENT, WELCH):
            return self.student(outcome, seen, over)
        squares, stakes = count * (over**2 + seen.spread), sizes / arms
        if kind == BOUNDED:
            logs = _bounded(sizes, seen, count * over, squares, reach, arms)
        elif kind == NORMAL:
            logs = stakes * total - stakes**2 * (count * seen.variance).sum() / 2
        elif kind == HEAVY:
            variance = squares.sum() / 6 + (count * seen.variance).sum() / 3
            logs = stakes * total - stakes**2 * variance
        else:
            logs = stakes * total - stakes**2 * squares.sum() / 2
        return _mixed(logs / damping + self.log_weights[outcome])

    def student(self, outcome: int, seen: Comparisons, over: Floats) -> float:
        """A t-test's likelihood ratio, mixed over leads in sds. It needs no sd."""
        sizes, count = self.sizes[outcome], seen.count.sum()
        total, squares = (seen.count * over).sum(), (seen.count * over**2).sum()
        freedom = float(len(over))
        if self.kinds[outcome] == WELCH:
            squares, freedom = squares + (seen.count * seen.spread).sum(), count
        left = np.maximum(1 - total**2 / ((count + sizes) * squares), 1e-300)
        logs = (np.log(sizes / (count + sizes)) - freedom * np.log(left)) / 2
        both = _mixed(logs + self.log_weights[outcome])
        return both + math.log(2 - math.exp(-both)) if both > 0 else -np.inf


def _mixture(noise: Noise, margin: float, layout: Layout) -> tuple[int, Any, Any]:
    """Return the kind of bet, its sizes and their weights."""
    kind = EXACT if noise.is_exact else KINDS[noise.family]
    if kind == SYMMETRIC and layout != "periods":
        weights = np.array([0.2, 0.3, 0.2, 0.15, 0.1, 0.05])
        return STUDENT if layout == "trials" else WELCH, np.geomspace(1 / 8, 8**4, 6), weights
    if kind == SYMMETRIC:
        # With no margin to go by, the stakes cover results of any size from 1e-12 to 1e12.
        sizes = 2.0 ** np.arange(-24, 9) / margin if margin else 2.0 ** np.arange(-54, 43)
        return kind, sizes, np.ones(len(sizes))
    top = 0.8 if kind == BOUNDED else 5.0
    least = top if kind == EXACT else min(0.45 * margin or top * 1e-4, top / 4)
    sizes = least * _STEP ** np.arange(1 + math.ceil(math.log(top / least, _STEP)))
    weights = (0.77 ** np.arange(len(sizes)) + 0.01) if margin else np.ones(len(sizes))
    weights[0] /= 3
    return kind, sizes, weights


@allocating
def _bounded(
    leads: Floats, seen: Comparisons, totals: Floats, squares: Floats, reach: float, arms: float
) -> Floats:
    """Stake each supposed lead over the variance that the earlier cells showed."""
    if reach <= 0:
        return np.full(len(leads), 1e300)
    count, sums = seen.count, seen.count * seen.lead
    second = count * (seen.lead**2 + seen.spread)
    before, first = np.cumsum(count) - count, np.cumsum(sums) - sums
    scatter = np.cumsum(second) - second - first**2 / np.maximum(before, 1)
    variance = (np.maximum(scatter, 0) + arms / 2) / (before + 2)
    logs = np.full(len(leads), -np.inf)
    for at in range(len(leads)):
        stakes = np.minimum(leads[at] / variance, _MOST if at else _MODEST)
        if stakes.max() * reach < 1:
            price = (-np.log1p(-stakes * reach) - stakes * reach) / reach**2
            logs[at] = (stakes * totals - price * squares).sum()
    return logs


@allocating
def _mixed(logs: Floats) -> float:
    most = logs.max()
    return most + math.log(np.exp(logs - most).sum()) if np.isfinite(most) else most
