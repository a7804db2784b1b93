"""Hanneke & Wang, Theorem 15."""

import itertools
from fractions import Fraction

from argbest.core.problem import Problem
from argbest.measures import decision_estimation_coefficient
from argbest.papers.claims.experiments import spikes, two_arms
from argbest.papers.claims.record import Record

STATEMENT = """A class is learnable exactly when, for every eps, the variant coefficient dec is
below 1 at the radius that some number of pulls earns. Every finite table has dec below 1, so the
contrast shows in growing parts of an infinite class: dec stays away from 1 for all functions on two
arms, which is learnable, and climbs to 1 for the singletons, which are not."""

_EPS, _RADIUS = Fraction(1, 10), Fraction(3, 5)
_STEPS = (1, 2, 3, 5, 7)


def run(record: Record) -> None:
    sizes = [(steps + 1) ** 2 for steps in _STEPS]
    grids = [Problem(two_arms(steps), eps=_EPS, noise="none") for steps in _STEPS]
    singletons = [Problem(spikes(size, 1.0), eps=_EPS, noise="none") for size in sizes]
    ceilings = [decision_estimation_coefficient(p, radius=_RADIUS, time_limit=2) for p in grids]
    floors = [decision_estimation_coefficient(p, radius=_RADIUS, center="mean") for p in singletons]
    upper, lower = [d.upper for d in ceilings], [d.lower for d in floors]
    record.figures(
        f"Bounds on dec's supremum at radius {_RADIUS} and eps {_EPS}",
        ["rows", "two arms: at most", "singletons: at least"],
        zip(sizes, upper, lower, strict=True),
    )
    series = {"two arms, at most": upper, "singletons, at least": lower}
    record.lines("dec as a class grows", ("rows", "dec"), sizes, series, log="x")
    record.check("On two arms, dec never passes 1/2.", max(upper) <= Fraction(1, 2))
    record.check(
        "On n singletons it rises with n, and is at least 1 - 1/(n - 2), since no q excludes more "
        "than two of them at this radius.",
        all(a < b for a, b in itertools.pairwise(lower))
        and all(value >= 1 - Fraction(1, n - 2) for value, n in zip(lower, sizes, strict=True)),
    )
    results = zip([*ceilings, *floors], [*grids, *singletons], strict=True)
    record.check("Every certificate checks.", all(d.check(p) for d, p in results))
