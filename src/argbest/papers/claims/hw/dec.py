"""Section 5.1, and Theorems 15 and 17: which decision-estimation coefficient shows learnability."""

import itertools
from fractions import Fraction

import numpy as np

from argbest import gallery
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.measures import dec_curve, decision_estimation_coefficient, original_dec
from argbest.papers.claims.record import Record
from argbest.solvers.gamma import maximin_volume

_VACUOUS = Fraction(3, 2)  # No squared Hellinger distance is above 2.
_ARMS = (2, 4, 8, 16)

_EPS, _RADIUS = Fraction(1, 10), Fraction(3, 5)
_STEPS = (1, 2, 3, 5, 7)

_RADII = [step / 10 for step in range(11)]


def section_5_1(record: Record) -> None:
    """Once its Hellinger constraint rules nothing out, as under arbitrary noise, Foster et al.'s
    coefficient is 1/2 both for F1, all functions on two arms, which is learnable, and for F2, one
    spike of height 1/2 among endless arms, which is not. Here F1 lies on a grid and F2 has K arms.
    """
    first = Problem(_two_arms(4), eps=0, noise="bernoulli")
    seconds = [Problem(np.eye(arms) / 2, eps=0, noise="bernoulli") for arms in _ARMS]
    radii, problems = (_VACUOUS, Fraction(1, 2)), [first, *seconds]
    wide, narrow = ([original_dec(p, radius=r, center="mean") for p in problems] for r in radii)
    names = ["F1", *(f"F2, K = {arms}" for arms in _ARMS)]
    record.figures(
        "The original coefficient at the mean row, for Bernoulli rewards",
        ["class", "no constraint", "radius 1/2"],
        [(name, w.exact, n.exact) for name, w, n in zip(names, wide, narrow, strict=True)],
    )
    record.check("Without the constraint, F1 has 1/2.", wide[0].exact == Fraction(1, 2))
    record.check(
        "Without it, F2 has (1 - 1/K)/2, which tends to 1/2.",
        [found.exact for found in wide[1:]] == [Fraction(arms - 1, 2 * arms) for arms in _ARMS],
    )
    record.check(
        "The agreement needs the constraint to be vacuous: at radius 1/2 and this centre, F1 has "
        "fallen to 1/4 or less, while F2 on 16 arms is above 0.45.",
        narrow[0].upper <= Fraction(1, 4) and narrow[-1].lower > 0.45,
    )
    record.check(
        "Every value's certificate checks.",
        all(d.check(p) for row in (wide, narrow) for d, p in zip(row, problems, strict=True)),
    )


def theorem_15(record: Record) -> None:
    """A class is learnable exactly when, for every eps, the variant coefficient dec is below 1 at
    the radius that some number of pulls earns. Every finite table has dec below 1, so the contrast
    shows in growing parts of an infinite class: dec stays away from 1 for all functions on two
    arms, which is learnable, and climbs to 1 for the singletons, which are not.
    """
    sizes = [(steps + 1) ** 2 for steps in _STEPS]
    grids = [Problem(_two_arms(steps), eps=_EPS, noise="none") for steps in _STEPS]
    needles = [Problem(np.eye(size), eps=_EPS, noise="none") for size in sizes]
    suprema = [decision_estimation_coefficient(p, radius=_RADIUS, time_limit=2) for p in grids]
    at_mean = [decision_estimation_coefficient(p, radius=_RADIUS, center="mean") for p in needles]
    upper, lower = [d.upper for d in suprema], [d.lower for d in at_mean]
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
    results = zip([*suprema, *at_mean], [*grids, *needles], strict=True)
    record.check("Every certificate checks.", all(d.check(p) for d, p in results))


def theorem_17(record: Record) -> None:
    """Every learnable class has dec below 1. The reason is that dec is at most 1 - gamma at every
    centre and radius, since a constraint can only take rows away.
    """
    rng = np.random.default_rng(record.seed)
    tables = {
        "tree of depth 3": gallery.tree(depth=3),
        "informative arm": gallery.informative(k=6),
        "lock": gallery.lock(k=4, eps1=0.3, eps2=0.4),
        "random 10 x 6": Table(rng.integers(17, size=(10, 6)) / 16),
    }
    rows, curves, below, reached, checked = [], {}, [], [], []
    for name, table in tables.items():
        problem = Problem(table, eps=0.1, noise="none")
        ceiling = 1 - maximin_volume(problem).lower
        points = dec_curve(problem, radii=_RADII, center="mean").points
        curves[name] = [point.upper for point in points]
        rows.append([name, *(curves[name][step] for step in (2, 3, 4, 10)), ceiling])
        below.append(max(curves[name]) <= ceiling < 1)
        reached.append(points[-1].exact == ceiling)
        checked += [point.check(problem) for point in points]
    header = ["table", "radius 0.2", "0.3", "0.4", "1", "1 - gamma"]
    record.figures("dec at the mean row, with eps 0.1", header, rows)
    record.lines("dec at the mean row", ("radius", "dec"), _RADII, curves)
    record.check("At every radius, dec is at most 1 - gamma, which is below 1.", all(below))
    record.check("At radius 1 nothing is excluded, and dec equals 1 - gamma.", all(reached))
    record.check("Every certificate checks.", all(checked))


def _two_arms(steps: int) -> Table:
    """Return every function on two arms whose means are multiples of 1/steps."""
    return Table(list(itertools.product(np.arange(steps + 1) / steps, repeat=2)))
