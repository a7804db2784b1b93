"""Hanneke & Wang, Theorem 10."""

import itertools
import math
from statistics import NormalDist

from argbest import gallery
from argbest.core.problem import Problem
from argbest.papers.claims.experiments import budget, gamma, rising, trial
from argbest.papers.claims.record import Record
from argbest.solvers.lower_bounds import gaussian_lower_bound

STATEMENT = """Gaussian noise is no easier in this respect: a learner needs at least about
log(1/gamma) pulls, so a class with gamma = 0 cannot be learned."""

_EPS, _DELTA = 0.25, 0.05


def run(record: Record) -> None:
    """Set the lower bound against two arms' true complexity, and the descent on trees."""
    rows = [
        (sd, delta, gaussian_lower_bound(0.5, delta, sd, 0.5), _two_arm_complexity(sd, delta))
        for sd, delta in itertools.product((0.5, 1.0, 3.0), (0.05, 0.001))
    ]
    record.figures(
        "Two arms that pay 1 and 0 in either order, where the sign test is the best learner",
        ["sd", "delta", "floor", "true complexity"],
        rows,
    )
    record.check("There the floor is the true complexity.", all(r[2] == r[3] for r in rows))

    depths, floors, ceilings, runs = [1, 2, 4, 8], [], [], []
    for depth in depths:
        problem = Problem(gallery.tree(depth=depth), eps=_EPS, delta=_DELTA, noise="gaussian:1")
        floors.append(gaussian_lower_bound(float(gamma(problem.table, _EPS)), _DELTA, 1.0, 0.5))
        ceilings.append(budget(problem, "descent"))
        runs.append(trial(problem, "descent", 512, record.seed))
    record.figures(
        f"Trees with gamma = 2^-depth, at sd 1 and delta = {_DELTA}",
        ["depth", "floor", "descent's budget", "its error rate"],
        zip(depths, floors, ceilings, [summary.error_rate for summary in runs], strict=True),
    )
    record.check_errors("The descent", runs, _DELTA)
    record.check(
        "The floor rises with the depth, and stays below that learner's budget.",
        rising(floors) and all(f <= c for f, c in zip(floors, ceilings, strict=True)),
    )

    powers = [1, 2, 4, 8, 16, 32, 64, 128, 256]
    series = {
        "floor": [gaussian_lower_bound(2.0**-power, _DELTA, 1.0, 0.5) for power in powers],
        "8 ln(1/gamma)": [8 * power * math.log(2) for power in powers],
    }
    record.lines("The Gaussian floor at sd 1", ("log2(1/gamma)", "pulls"), powers, series, log="xy")
    record.check(
        "Down to gamma = 2^-256, the floor at sd 1 is at least 8 ln(1/gamma).",
        all(floor >= line for floor, line in zip(*series.values(), strict=True)),
    )


def _two_arm_complexity(sd: float, delta: float) -> int:
    """Every pull of either arm is a draw from N(±1/2, sd²), and the test is their sum's sign."""
    error = NormalDist(0, 2 * sd).cdf
    return next(pulls for pulls in itertools.count() if error(-math.sqrt(pulls)) <= delta)
