"""The laws that a question about medians is simulated under. Each has its median at the cell."""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.problem import Problem
from argbest.engine.laws import Law, choose_law
from argbest.engine.paired import REPLAY
from argbest.errors import InputError
from argbest.exact import Number, to_float
from argbest.options import check_options, split_options

_SYMMETRIC = ("gaussian", "student")
_LARGEST_SD = 10


class LogNormal(NamedTuple):
    """Positive and skewed, as times are. `sd` is that of the logarithm."""

    sd: float

    def total(self, rng: np.random.Generator, arm: int, mean: float, count: int) -> float:
        return mean * sum(math.exp(self.sd * rng.standard_normal()) for _ in range(count))


def usual_law(problem: Problem) -> str:
    """Spell the law to simulate if none is given: the file's own lines, where it has several."""
    table, noise = problem.table, problem.noise
    if table.replicates is not None and len(table.replicates.value) > table.means.size:
        return REPLAY
    if noise.shape in ("exact", "normal", "heavy"):
        return noise.law
    return "lognormal" if (table.means > 0).all() else "gaussian"


def median_law(problem: Problem, law: str) -> tuple[Law, str]:
    """Return the law so spelled, and its wording. No law breaks an assumption here."""
    name, options = split_options(law)
    if name.lower() == "lognormal":
        check_options(_lognormal, options, "The law lognormal")
        return _lognormal(problem, **options)
    if name.lower() not in _SYMMETRIC:
        raise InputError(
            f"Under `median=True` a table's cells are medians, and the law {name} would not "
            "keep them so. Choose lognormal, gaussian, student or replay.",
            "law",
        )
    if not options and problem.noise.bounds is None and problem.noise.spread is not None:
        law = f"{name},sd={problem.noise.spread!r}"
    return choose_law(problem.replace(noise=None), law)


def _lognormal(problem: Problem, *, sd: Number = 0.1) -> tuple[Law, str]:
    if not 0 <= (size := to_float(sd, "The law's sd", option="law")) <= _LARGEST_SD:
        raise InputError(f"The law lognormal takes an sd from 0 to {_LARGEST_SD}, not {sd}.", "law")
    return LogNormal(size), f"log-normal noise of about {100 * size:g}% around each median"
