"""A claim about the means. An answer is certified once the claims behind it are proven."""

from typing import NamedTuple

ZERO = -1
"""In a claim, in place of an arm: the constant 0."""


class Claim(NamedTuple):
    """The mean of `ahead`, less the mean of `behind`, is at least `bar`.

    Means are in your units, and negated when minimising, so larger is always better.

    Args:
        ahead (int): An arm's index, or -1 for the constant 0.
        behind (int): Likewise.
        bar (float): The lead that is claimed.
        eased (bool): Whether the lead may fall short of `bar` by eps.
        risk (float): The share of delta at which to prove it. The default, 0, splits delta among
            all the claims that any question could make, and is always safe.
        outcome (int): 0 for the reward, or the number of a limit, from 1, for its outcome.
        or_next (bool): Whether the next claim will do in its place.

    Examples:
        >>> Claim(2, 0, eased=True)[:4]  # Arm 2 is within eps of arm 0, or better.
        (2, 0, 0.0, True)
    """

    ahead: int
    behind: int
    bar: float = 0.0
    eased: bool = False
    risk: float = 0.0
    outcome: int = 0
    or_next: bool = False
