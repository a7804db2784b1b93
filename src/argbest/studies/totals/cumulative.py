"""Running totals, in which each period holds the ones before it: telling them, and undoing them.

A file that looks cumulative is refused until `cumulative=` is given. If the first total already
covers many periods, that takes five or more periods to see. A study that is told one period at a
time cannot yet know, since a second period that is twice the first may follow half a day. It keeps
such totals, warns, and counts them as no trials until a later period or `cumulative=` decides.
Running totals must be told for every arm in every period, so that their differences cover the same
days.
"""

import itertools
import math
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from argbest.core.noise import Noise
from argbest.core.noise.unknown import UnknownNoise
from argbest.errors import InputError
from argbest.studies.totals.total import Beside, Total, by_arm

Series = list[list[Total]]
"""Each arm's totals, from the first period to the last."""


_LEAST_STEP, _FULL_STEP = 0.02, 0.5  # A period's rise in trials, as a share of the first total.
_EARLY = 4  # Periods. Later on, growing traffic also adds as much as the first period had.
_JUMP = 4  # After so large a rise, the trials that might count twice are too few to matter.
_SURELY_OWN, _SURELY_CUMULATIVE = 50, 1 / 100  # Likelihood ratios.
_ROUNDING = 1e-9


def looks_cumulative(totals: Sequence[Total], noise: Noise) -> bool:
    """Say whether totals may well be running ones.

    No count of a running total ever falls. If the next periods add about as many trials as the
    first had, the averages must show that they are independent. If they add fewer, as growing
    traffic does too, the averages must show that they are not.
    """
    for series in _orders(totals):
        if any(_step(*pair, noise) is None for pair in _pairs(series)):
            continue
        steps = [
            (later.trials - earlier.trials) / own[0].trials
            for own in series
            for earlier, later in itertools.pairwise(own[:_EARLY])
            if later.trials > earlier.trials
        ]
        jumped = all(own[-1].trials > _JUMP * own[-2].trials for own in series if len(own) > 1)
        if jumped or not steps or (step := statistics.median_low(steps)) < _LEAST_STEP:
            return False
        needed = _SURELY_OWN if step >= _FULL_STEP else _SURELY_CUMULATIVE
        return _log_likelihood_ratio(series, noise) < math.log(needed)
    return False


def differences(totals: Sequence[Total], noise: Noise, name: Callable[[Any], Any]) -> list[Total]:
    """Return each period's own part of running totals. `name` gives an arm's name."""
    orders = _orders(totals)
    for series in [*orders, [own[::-1] for own in orders[0]]]:
        steps = {later[:2]: _step(earlier, later, noise) for earlier, later in _pairs(series)}
        if None not in steps.values():
            return [steps.get(total[:2]) or total for total in totals]
    earlier, later = next(pair for pair in _pairs(orders[0]) if _step(*pair, noise) is None)
    raise InputError(
        f"The total of {name(later.arm)} in {later.period} cannot be a running total that holds "
        f"the one in {earlier.period}. Correct it, or give more digits if it was rounded. If each "
        "total is its period's own, give `cumulative=False`."
    )


def _orders(totals: Sequence[Total]) -> list[Series]:
    """Return the series as given, and then by the numbers in the periods' names."""

    def numbers(total: Total) -> list[int]:
        return [int(digits) for digits in re.findall(r"[0-9]{1,18}", total.period or "")]

    series = [*by_arm(total for total in totals if total.trials).values()]
    return [series, [sorted(own, key=numbers) for own in series]]


def _pairs(series: Series) -> Iterator[tuple[Total, Total]]:
    return itertools.chain.from_iterable(map(itertools.pairwise, series))


def _step(earlier: Total, later: Total, noise: Noise) -> Total | None:
    """Return the trials that would turn one total into the next, or None if none could."""
    trials, total = later.trials - earlier.trials, later.total - earlier.total
    slack = _ROUNDING * abs(later.total)
    if trials <= 0:
        is_same = trials == 0 and abs(total) <= slack
        return later.emptied() if is_same else None
    low, high = noise.bounds or (-math.inf, math.inf)
    if not low * trials - slack <= total <= high * trials + slack:
        return None
    sd = 0.0 if trials == 1 else None
    if trials > 1 and earlier.sd is not None and later.sd is not None:
        gap = total / trials - earlier.total / earlier.trials
        squares = (later.trials - 1) * later.sd**2 - (earlier.trials - 1) * earlier.sd**2
        squares -= gap**2 * trials * earlier.trials / later.trials
        if squares < -_ROUNDING * later.trials * later.sd**2:
            return None
        sd = math.sqrt(max(squares, 0) / (trials - 1))
    total = min(max(total, low * trials), high * trials)
    step = later._replace(trials=trials, total=total, sd=sd)
    pairs = zip(earlier.beside, later.beside, strict=False)
    beside = [_step_beside(earlier, step, *pair) for pair in pairs]
    return None if None in beside else step._replace(beside=tuple(filter(None, beside)))


def _step_beside(earlier: Total, step: Total, before: Beside, after: Beside) -> Beside | None:
    """Do the same for another outcome or the covariate, given the rewards' step."""
    old, new = earlier.trials, step.trials
    ends = [Total(0, "", n, n * own.mean, own.sd) for n, own in ((old, before), (old + new, after))]
    if (found := _step(ends[0], ends[1], UnknownNoise())) is None:
        return None
    own = after._replace(mean=found.total / new, sd=found.sd)
    if before.covariance is None or after.covariance is None:
        return own
    gaps = (own.mean - before.mean) * (step.total / new - earlier.total / old)
    products = (old + new - 1) * after.covariance - (old - 1) * before.covariance
    return own._replace(covariance=(products - gaps * old * new / (old + new)) / max(new - 1, 1))


def _log_likelihood_ratio(series: Series, noise: Noise) -> float:
    """Weigh independent periods against running totals, whose averages move far less.

    It looks at the gap between two arms, which a swing common to both leaves alone. Running totals
    get the tails of Student's t(4), so that a gap that really changes does not hide them.
    """
    ratio = 0.0
    for first, second in zip(series[::2], series[1::2], strict=False):
        moves = _moves(first, noise), _moves(second, noise)
        for period in moves[0].keys() & moves[1].keys():
            (change, own, nested), other = moves[0][period], moves[1][period]
            square, own, nested = (change - other[0]) ** 2, own + other[1], nested + other[2]
            if nested > 0:
                ratio += -square / own / 2 - math.log(2 * math.pi * own) / 2
                ratio -= math.log(3 / 8 / math.sqrt(nested)) - 2.5 * math.log1p(square / nested / 4)
    return ratio


def _moves(totals: list[Total], noise: Noise) -> dict[Any, tuple[float, float, float]]:
    """Return the average's change by period, with its variance if independent and if running."""
    moves = {}
    for earlier, later in itertools.pairwise(totals):
        mean = later.total / later.trials
        sd = later.sd or noise.spread or 0
        variance = mean * (1 - mean) if noise.shape == "binary" else sd**2
        before, after = variance / earlier.trials, variance / later.trials
        moves[later.period] = mean - earlier.total / earlier.trials, before + after, before - after
    return moves
