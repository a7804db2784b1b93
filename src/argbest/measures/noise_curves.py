"""Pulls against noise, from exact pulls to heavy noise."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from argbest.core.noise import Gaussian, NoNoise
from argbest.core.problem import Problem
from argbest.core.table import dust
from argbest.errors import InputError
from argbest.exact import Number, to_float, to_list
from argbest.measures.queries import query_complexity
from argbest.results import Result, columns, figure, paragraph, plain
from argbest.solvers.result import Measure
from argbest.solvers.search.limit import TIME_LIMIT, Limit
from argbest.solvers.search.version_space import require_table
from argbest.workflows.plan import plan

ABOUT = (
    "The mean is over the scenarios: no learner averages less than the lower bound, and ours is "
    "simulated. The cap is the least hard limit on pulls that serves every scenario; both of its "
    "bounds are proven."
)
_USUAL_SDS, _MOST_SDS = 11, 200
_QUIET = 16  # The usual sds start at an arm's smallest step, divided by this.
_HEAVY = 2  # They end at the widest range of an arm, times this.
_WIDEST_SPAN = 1e4
_LEAST_SECONDS = 0.05


@dataclass(frozen=True)
class NoisePoint(Result):
    """One sd. If some of the runs were `unfinished`, the true mean is above `mean`."""

    sd: float
    mean_floor: float
    mean: float
    mean_se: float
    learner: str
    runs: int
    unfinished: int
    cap_floor: float
    cap_ceiling: float


@dataclass(frozen=True)
class NoiseCurve(Measure):
    """Bounds on the least mean pulls and the least hard cap, at rising sds.

    More noise never helps, so lower bounds on the cap carry to larger sds, and upper bounds to
    smaller ones. At all of these sds, the least hard cap lies between `lower` and `upper`.

    Attributes:
        points: At each `sd`, `mean_floor` bounds any learner's mean pulls from below, and `mean` is
            the default learner's. The query complexity lies from `cap_floor` to `cap_ceiling`.
        seed: The seed that repeats its simulations.
        warnings: What a reader of these figures could miss.
    """

    points: list[NoisePoint]
    seed: int
    warnings: list[str]

    ALIGN: ClassVar[str] = ">>>><>>"

    def to_dict(self) -> dict[str, Any]:
        own = {"points": self.points, "seed": self.seed, "warnings": self.warnings}
        return super().to_dict() | plain(own)

    def conclusion(self) -> str:
        """Say what the two ends cost."""
        ends = [
            f"{_mean(point)} " + (f"at sd {point.sd:.3g}" if point.sd else "without noise")
            for point in (self.points[0], self.points[-1])
        ]
        return f"Our learner's mean pulls are {', and '.join(dict.fromkeys(ends))}."

    def lines(self) -> tuple[list[str], list[tuple[str, ...]]]:
        """Return the header and the lines of a table."""
        return ["sd", "mean at least", "ours", "±", "learner", "cap at least", "at most"], [
            (
                f"{point.sd:.3g}",
                figure(point.mean_floor),
                _mean(point),
                figure(float(f"{point.mean_se:.2g}")),
                point.learner,
                figure(point.cap_floor),
                figure(point.cap_ceiling),
            )
            for point in self.points
        ]

    def __str__(self) -> str:
        table = columns(*self.lines(), align=self.ALIGN)
        return "\n\n".join([paragraph(self.conclusion()), table, paragraph(ABOUT)])


def noise_curve(
    problem: Problem,
    *,
    sds: Iterable[Number] | None = None,
    runs: int | None = None,
    seed: int = 0,
    time_limit: float = TIME_LIMIT,
) -> NoiseCurve:
    """Return lower and upper bounds and the default learner's mean pulls as Gaussian noise grows.

    The lower and upper bounds are proven, and the mean is simulated.

    Args:
        problem: Its table, eps and delta are used; its noise is not.
        sds: The noise's sds, where 0 means exact pulls. By default they run from 0 to twice the
            widest range of any arm.
        runs: The simulated runs at each sd. By default, as many as `plan` takes.
        seed: The seed of those runs.
        time_limit: The seconds that the searches for the hard caps share.

    Examples:
        >>> needle = Problem(gallery.needle(k=4), eps=0, noise="none")
        >>> noise_curve(needle, sds=[0, 0.5]).points[0].cap_ceiling
        3
    """
    require_table(problem, "The noise curve")
    seconds, rising = Limit.of(time_limit).seconds, _read_sds(problem, sds)
    noisy = [problem.replace(noise=Gaussian(sd) if sd else NoNoise()) for sd in rising]
    runs_at, least, most, warnings = [], [], [], list[str]()
    for sd, each in zip(rising, noisy, strict=True):
        cap = query_complexity(each, time_limit=max(_LEAST_SECONDS, seconds / len(rising)))
        found = plan(each, runs=runs, check_rows=False, seed=seed, progress=False)
        assert found.simulation is not None
        runs_at.append((sd, mean := found.pulls.at_least or 0.0, found.simulation))
        least.append(max(_whole(cap.lower), math.ceil(mean * (1 - 1e-6))))
        most.append(min([_whole(cap.upper), *(b.pulls for b in found.bounds if b.side == "upper")]))
        warnings += found.warnings
    points = []
    for at, (sd, mean, run) in enumerate(runs_at):
        simulated = run.mean_pulls, run.mean_pulls_se, run.learner, run.runs, run.unfinished
        points.append(NoisePoint(sd, mean, *simulated, max(least[: at + 1]), min(most[at:])))
    lower, upper = least[0], most[-1]
    return NoiseCurve("noise-curve", lower, upper, points, seed, list(dict.fromkeys(warnings)))


def _read_sds(problem: Problem, sds: Iterable[Number] | None) -> list[float]:
    if sds is None:
        return _usual_sds(problem)
    given = [to_float(sd, "An sd") for sd in to_list(sds, "sds", most=_MOST_SDS)]
    if min(given) < 0:
        raise InputError(f"An sd must be 0 or more, not {min(given):g}.")
    return sorted(set(given))


def _usual_sds(problem: Problem) -> list[float]:
    means = problem.table.means
    steps = np.diff(np.sort(means, axis=0), axis=0)
    if not (steps > dust(means)).any():
        return [0.0, 1.0]
    heavy = _HEAVY * float(np.ptp(means, axis=0).max())
    quiet = max(float(steps[steps > dust(means)].min()) / _QUIET, heavy / _WIDEST_SPAN)
    return [0.0, *(float(f"{sd:.2g}") for sd in np.geomspace(quiet, heavy, _USUAL_SDS))]


def _whole(pulls: Number) -> float:
    return int(pulls) if math.isfinite(float(pulls)) else math.inf


def _mean(point: NoisePoint) -> str:
    return "over " * bool(point.unfinished) + figure(point.mean)
