"""Overdispersion: whether arms' leads differ between periods more than independent trials allow."""

from typing import NamedTuple

import numpy as np

from argbest.core.arms import Floats
from argbest.core.noise.base import FALSE_ALARM

_SUSPICIOUS = 0.02  # A p-value below this asks for more evidence, given enough periods.
_FEWEST_FREEDOM = 3
_FEWEST_TRIALS = 30  # In a total, for its average to be near normal.
_FEWEST_EVENTS = 5  # Likewise: trials times squared coefficient of variation, for a rare event.


class Dispersion(NamedTuple):
    """How many times the leads' variance is that of independent trials, and its p-value."""

    ratio: float = 1.0
    chance: float = 1.0
    freedom: int = 0

    @property
    def is_clear(self) -> bool:
        """Whether it rules out independent trials with steady leads."""
        return self.chance < FALSE_ALARM

    @property
    def factor(self) -> float:
        """What to multiply variances by."""
        suspect = self.chance < _SUSPICIOUS and self.freedom >= _FEWEST_FREEDOM
        return self.ratio if suspect or self.is_clear else 1.0


def dispersion(counts: Floats, means: Floats, variances: Floats, *, binary: bool) -> Dispersion:
    """Test totals, by arm and period, for an interaction of the two.

    A lift may be a steady difference or a steady ratio, so the better fit of the two counts.
    """
    from scipy.special import chdtrc

    scatter = counts * variances
    if not scatter.any():
        return Dispersion()
    by_arm = scatter.sum(axis=1) / np.maximum(counts.sum(axis=1), 1)
    by_period = scatter.sum(axis=0) / np.maximum(by_arm @ counts, 1e-300)
    expected = np.outer(by_arm, by_period)  # A total's own variance would follow its own luck.
    used = (counts >= _FEWEST_TRIALS) & (expected > 0)
    used &= counts * expected >= _FEWEST_EVENTS * binary
    weights = np.where(used, counts / np.where(used, expected, 1), 0.0)
    fits = [_interaction(weights, means)]
    if (means[used] > 0).all():
        fits.append(_interaction(weights * means**2, np.log(np.where(used, means, 1))))
    squares, freedom = min(fits)
    if freedom < 1:
        return Dispersion()
    return Dispersion(squares / freedom, float(chdtrc(freedom, squares)), freedom)


def _interaction(weights: Floats, values: Floats) -> tuple[float, int]:
    """Return the weighted residual sum of squares of an additive fit, and its freedom."""
    kept = np.ix_(weights.any(axis=1), weights.any(axis=0))
    weights, values = weights[kept], values[kept]
    if not weights.size:
        return 0.0, 0
    shares = weights / weights.sum(axis=0)
    centred = values - (shares * values).sum(axis=0)
    information = np.diag(weights.sum(axis=1)) - shares @ weights.T
    effects, _, rank, _ = np.linalg.lstsq(information, (weights * centred).sum(axis=1), rcond=1e-10)
    residuals = centred - effects[:, None] + effects @ shares
    freedom = np.count_nonzero(weights) - weights.shape[1] - rank
    return float((weights * residuals**2).sum()), int(freedom)
