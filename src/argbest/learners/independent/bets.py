"""Bets that one arm beats another: how much to stake, and what a bet pays under each noise.

A payoff is the log of the factor that multiplies the bettor's wealth. That factor has mean at
most 1 unless the backed arm is the better one. docs/proofs/independent-arms.md shows why.
"""

import math

from argbest.classes.arms import Floats
from argbest.jit import jitable

BOUNDED, NORMAL, SYMMETRIC, HEAVY = range(4)
KINDS = {
    "bernoulli": BOUNDED,
    "bounded": BOUNDED,
    "gaussian": NORMAL,
    "estimated": NORMAL,
    "gaussian-unknown": SYMMETRIC,
    "variance": HEAVY,
}
MOST_AT_RISK = 0.9
"""The share of its wealth that a bettor may lose on one bounded reward."""


@jitable
def likely_edge(lead: float, error: float, eps: float, tune: Floats) -> float:
    """Guess the true lead plus eps, from a measured lead and its standard error.

    A lead that chance could explain is shrunk, much as a prior spread over all scales would.
    """
    edge = lead + eps
    if edge <= 0.0:
        return max(tune[1] * error, tune[2] * eps)
    noise = error / edge
    shrunk = edge / (1.0 + tune[0] * noise * noise)
    return max(shrunk * tune[7] + tune[1] * error, tune[2] * eps)


@jitable
def normal_payoff(stake: float, lead: float, variance: float) -> float:
    """For a lead that is sub-Gaussian with this variance."""
    return stake * (lead - stake * variance / 2)


@jitable
def symmetric_payoff(stake: float, lead: float) -> float:
    """For a lead that is symmetric about its mean, whatever its size."""
    return math.log1p(0.99 * math.tanh(stake * lead))


@jitable
def heavy_payoff(stake: float, lead: float, variance: float) -> float:
    """For a lead with at most this variance: a parabola, held level left of its lowest point."""
    won = min(max(stake * lead, -1.5), 1e100)
    return math.log((1 + won + won * won / 3) / (1 + stake * stake * variance / 3))


@jitable
def bounded_payoff(stake: float, centre: float, count: int, total: float, squares: float) -> float:
    """For one arm's rewards of 0 or more, given their sum and the sum of their squares.

    Each reward x earns s * centre + log(1 + s * (x - centre)), where s = stake / count. The least
    that these can add up to is reached when the rewards take the value 0 and one other.
    """
    each = stake / count
    floor = 1.0 - each * centre
    if count == 1:
        return stake * centre + math.log(floor + each * total)
    if total <= 0.0 or squares <= 0.0:
        return stake * centre + count * math.log(floor)
    high = min(max(squares / total, total / count), 1.0)
    highs = total / high
    return (
        stake * centre + highs * math.log(floor + each * high) + (count - highs) * math.log(floor)
    )
