"""The wealth from betting on a claim: an e-process, so it may be looked at at any time.

docs/proofs/questions.md has the arguments.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.core.noise import Noise
from argbest.inference.bets import BOUNDED, HEAVY, KINDS, NORMAL, SYMMETRIC
from argbest.jit import (
    Jitable,
    allocating,
    argmax,
    crosswise,
    jitable,
    lanes,
    preceding,
    smaller,
    summed,
)

EXACT, STUDENT, WELCH = 4, 5, 6

Layout = Literal["trials", "periods", "samples"]
"""What a cell holds: as many results of each arm; a period's; or all that an arm has."""

_STEP = 1.6  # Between the leads that are bet on.
_RUIN = 1e200  # Taken from the log-wealth of a bet that could have lost everything.
_MOST = 0.9  # Of its wealth that a bet on bounded rewards may lose in one trial.
_MODEST = 0.35  # For the smallest bet. Larger stakes lose on a lead that is nearly the whole range.


class Comparisons(NamedTuple):
    """By cell: `count` comparisons of one arm's result with another's, or with a constant."""

    count: Floats  # type: ignore[assignment]
    lead: Floats  # Their average.
    spread: Floats  # Their variance about it.
    variance: Floats  # That of one, in trials' variances.


class Bets(Jitable):
    """For each outcome, a mixture of bets. A size is a lead, a stake or a prior's precision."""

    def __init__(self, noises: Sequence[Noise], margins: Sequence[float], layout: Layout) -> None:
        """Spread the wealth over what leads may be, the most on those near the scaled margin."""
        mixtures = [_mixture(*each, layout) for each in zip(noises, margins, strict=True)]
        shape = len(mixtures), max(len(sizes) for _, sizes, _ in mixtures)
        padded, log_weights = np.ones(shape), np.full(shape, -np.inf)
        for at, (_, sizes, weights) in enumerate(mixtures):
            padded[at, : len(sizes)] = sizes
            log_weights[at, : len(sizes)] = np.log(weights / weights.sum())
        self.kinds = frozen(np.array([kind for kind, _, _ in mixtures]))
        self.sizes, self.log_weights = frozen(padded), frozen(log_weights)
        self.approximate = frozen(np.array([noise.basis == "large samples" for noise in noises]))

    @allocating
    def log_wealth(
        self, outcome: int, seen: Comparisons, bar: float, reach: float, arms: float, damping: float
    ) -> float:
        """Return the log of the wealth from betting that the lead is over `bar`.

        `reach` is the most that a comparison can fall short of it by, if results are bounded.
        `arms` is how many arms are in one. Variances are taken to be `damping` times as large.
        """
        kind, sizes = self.kinds[outcome], self.sizes[outcome]
        total = squares = variance = 0.0
        for cell in lanes(len(seen.count)):
            count, over = seen.count[cell], seen.lead[cell] - bar
            total += summed(count * over)
            squares += summed(count * (over**2 + seen.spread[cell] * (kind != STUDENT)))
            variance += summed(count * seen.variance[cell])
        if total <= 0:
            return -np.inf
        logs = np.empty(len(sizes))
        if kind in (STUDENT, WELCH):
            _student(sizes, seen, total, squares, kind == WELCH, logs)
            both = self.mixed(outcome, logs, 1.0)
            return both + math.log(2 - math.exp(-both)) if both > 0 else -np.inf
        if kind == BOUNDED:
            _bounded(sizes, seen, bar, reach, arms, logs)
        else:
            price = squares / 6 + variance / 3 if kind == HEAVY else squares / 2
            price = variance / 2 if kind == NORMAL else price
            for at in lanes(len(sizes)):
                stake = sizes[at] / arms
                logs[at] = stake * total - stake**2 * price
        return self.mixed(outcome, logs, damping)

    def mixed(self, outcome: int, logs: Floats, damping: float) -> float:
        """Return the log of the bets' total wealth, given their own logs, which it uses up."""
        for at in lanes(len(logs)):
            logs[at] = logs[at] / damping + self.log_weights[outcome, at]
        most, total = logs[argmax(logs)], 0.0
        if not math.isfinite(most):
            return most
        for at in lanes(len(logs)):
            total += summed(np.exp(logs[at] - most))
        return most + math.log(total)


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


@jitable
def _student(
    precisions: Floats, seen: Comparisons, total: float, squares: float, welch: bool, logs: Floats
) -> None:
    """Write a t-test's likelihood ratios, mixed over leads in sds. It needs no sd."""
    count = freedom = 0.0
    for cell in lanes(len(seen.count)):
        count += summed(seen.count[cell])
        freedom += summed(seen.count[cell] if welch else np.minimum(seen.count[cell], 1.0))
    for at in lanes(len(logs)):
        left = np.maximum(1 - total**2 / ((count + precisions[at]) * squares), 1e-300)
        logs[at] = (np.log(precisions[at] / (count + precisions[at])) - freedom * np.log(left)) / 2


@jitable
def _bounded(
    leads: Floats, seen: Comparisons, bar: float, reach: float, arms: float, logs: Floats
) -> None:
    """Stake each supposed lead over the variance that the earlier cells showed."""
    logs[:] = 1e300 if reach <= 0 else 0.0
    if reach <= 0:
        return
    counts = sums = seconds = 0.0
    for cell in lanes(len(seen.count)):
        count, lead, spread = seen.count[cell], seen.lead[cell], seen.spread[cell]
        own, second = count * lead, count * (lead**2 + spread)
        before, first = counts + preceding(count), sums + preceding(own)
        scatter = seconds + preceding(second) - first**2 / np.maximum(before, 1.0)
        variance = (np.maximum(scatter, 0.0) + arms / 2) / (before + 2)
        counts, sums, seconds = counts + summed(count), sums + summed(own), seconds + summed(second)
        total, squares = count * (lead - bar), count * ((lead - bar) ** 2 + spread)
        for at in lanes(len(leads)):
            supposed = crosswise(leads[at])
            most = (supposed > leads[0]) * _MOST + (supposed == leads[0]) * _MODEST
            stake = smaller(supposed / variance, most) * (count > 0)
            risk = smaller(stake * reach, 1 - 1e-16)
            price = (-np.log1p(-risk) - risk) / reach**2
            logs[at] += summed(stake * total - price * squares - _RUIN * (stake * reach >= 1))
