"""The lengths of Algorithm 3's phases, and the radius that they earn."""

import bisect
import math
from fractions import Fraction
from typing import NamedTuple

from argbest.errors import InputError
from argbest.learners.dec.regression import RegressionOracle

MAX_PULLS = 10**9


class Schedule(NamedTuple):
    """One exploration and `checks` validations, of `rounds` pulls each: the paper's L and J."""

    checks: int
    rounds: int
    radius: float

    @property
    def pulls(self) -> int:
        """The paper's T."""
        return (self.checks + 1) * self.rounds


def schedule_for_pulls(pulls: int, oracle: RegressionOracle, delta: float) -> Schedule:
    """Return the schedule that spends at most so many pulls before the final phase."""
    checks = _checks(delta)
    rounds = pulls // (checks + 1)
    if rounds < 1:
        raise InputError(f"At this delta, Algorithm 3 needs pulls of at least {checks + 1}.")
    error = oracle.bound(rounds, delta / (8 * (checks + 1)))
    if not 0 <= error < math.inf:
        raise InputError(f"The oracle's bound must be finite and 0 or more, not {error!r}.")
    return Schedule(checks, rounds, math.sqrt(32 * error / rounds))


def schedule_for_radius(radius: float, oracle: RegressionOracle, delta: float) -> Schedule | None:
    """Return the shortest schedule that earns this radius, or None if that passes `MAX_PULLS`."""
    phases = _checks(delta) + 1
    choices = range(phases, MAX_PULLS + 1, phases)

    def earns(pulls: int) -> bool:
        return schedule_for_pulls(pulls, oracle, delta).radius <= radius

    if not earns(choices[-1]):
        return None
    return schedule_for_pulls(choices[bisect.bisect_left(choices, True, key=earns)], oracle, delta)


def final_phase(gamma: Fraction, noise_to_eps: float, delta: float) -> tuple[int, int]:
    """Return Algorithm 1's draws, and its pulls of each, at the 3/4 of delta left to it."""
    share = 3 * delta / 4
    draws = math.ceil(math.log(2 / share) / gamma)
    return draws, max(1, math.ceil(32 * noise_to_eps * math.log(4 * draws / share)))


def _checks(delta: float) -> int:
    return math.ceil(math.log2(8 / delta))
