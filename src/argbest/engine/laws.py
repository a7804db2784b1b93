"""Choose the law that simulated rewards follow, in the user's units.

A noise model is an assumption, and may admit many laws. A law that leaves stated bounds is
refused. One that breaks the noise in another way is simulated, and its wording says so.
"""

import functools
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from argbest.core.problem import Problem
from argbest.engine import distributions
from argbest.engine.distributions import AnyLaw, LogNormal, Normal, TwoPoint
from argbest.engine.paired import REPLAY
from argbest.errors import InputError, unknown
from argbest.exact import Number, to_float
from argbest.options import check_options, split_options

_SYMMETRIC = ("gaussian", "student")
_LARGEST_SD = 10  # Of a log-normal law.
_SPIKES_PER_ARM = (0.6, 0.25, 0.1)


class Law(Protocol):
    """A distribution for every mean."""

    def total(self, rng: np.random.Generator, arm: int, mean: float, count: int) -> float:
        """Draw the sum of `count` independent rewards."""


class _Choice(NamedTuple):
    law: Law
    wording: str
    sd: float  # The largest over the class's means; NaN if they are unknown.
    means: tuple[float, float] = (-math.inf, math.inf)  # The means that it can have.


def _gaussian(problem: Problem, *, sd: Number | None = None) -> _Choice:
    size = _sd(problem, sd)
    wording = f"Gaussian noise with sd {size:g}" if size else "no noise"
    return _Choice(Normal(size), wording, size)


def _binary(problem: Problem) -> _Choice:
    low, high = problem.noise.bounds or (0.0, 1.0)
    least, most = problem.source.mean_range() or (low, high)
    noisiest = min(max((low + high) / 2, least), most)
    sd = math.sqrt(max(0.0, (noisiest - low) * (high - noisiest)))
    wording = f"rewards that are either {low:g} or {high:g}"
    return _Choice(TwoPoint(low, high), wording, sd, (low, high))


def _student(problem: Problem, *, sd: Number | None = None) -> _Choice:
    size = _sd(problem, sd)
    wording = f"heavy-tailed noise (Student's t, 3 degrees of freedom) with sd {size:g}"
    return _Choice(AnyLaw(distributions.STUDENT, float(size)), wording, size)


def _counts(geometric: bool, problem: Problem, *, unit: Number = 1) -> _Choice:
    step = _between(unit, "unit", 1e-100, math.inf)
    most = abs((problem.source.mean_range() or (0.0, math.nan))[1])
    wording = "geometric counts" if geometric else "Poisson counts"
    wording += f" in units of {step:g}" * (step != 1)
    sd = math.sqrt(most * (step + geometric * most))
    return _Choice(
        AnyLaw(distributions.GEOMETRIC if geometric else distributions.POISSON, step),
        wording,
        sd,
        means=(0.0, math.inf),
    )


def _spikes(
    problem: Problem, *, sd: Number | None = None, chance: Number = 0.001, side: str = "up"
) -> _Choice:
    size, rate = _sd(problem, sd), _between(chance, "chance", 1e-100, 1)
    jump = _sign(side) * size / math.sqrt(rate * (1 - rate))
    wording = f"spikes of {jump:+.3g} with chance {rate:g}, making sd {size:g}"
    return _Choice(AnyLaw(distributions.SPIKES, jump, rate), wording, size)


def _pareto(
    problem: Problem,
    *,
    sd: Number | None = None,
    chance: Number = 0.01,
    power: Number = 2.5,
    side: str = "up",
) -> _Choice:
    size, rate = _sd(problem, sd), _between(chance, "chance", 1e-100, 1)
    order = _between(power, "power", 2, math.inf)
    variance = rate * order / (order - 2) - (rate * order / (order - 1)) ** 2
    wording = (
        f"skewed heavy tails (Pareto jumps {side} of power {order:g}, with chance {rate:g}) "
        f"with sd {size:g}"
    )
    jump = _sign(side) * size / math.sqrt(variance)
    return _Choice(AnyLaw(distributions.PARETO, jump, rate, order), wording, size)


_LAWS: dict[str, Callable[..., _Choice]] = {
    "binary": _binary,
    "gaussian": _gaussian,
    "geometric": functools.partial(_counts, True),
    "pareto": _pareto,
    "poisson": functools.partial(_counts, False),
    "spikes": _spikes,
    "student": _student,
}


def choose_law(problem: Problem, law: str | None) -> tuple[Law, str]:
    """Return the law spelled as in "gaussian,sd=2", or the noise's usual one, and its wording."""
    choice = _choose(problem, law)
    breach = _breach(problem, choice)
    wording = f"{choice.wording}, which {breach}" if breach else choice.wording
    if not problem.is_listed:
        return _Checked(choice), wording
    return choice.law, wording


def usual_median_law(problem: Problem) -> str:
    """Spell the law for medians if none is given: the file's own lines, where it has several."""
    table, noise = problem.table, problem.noise
    if table.replicates is not None and len(table.replicates.value) > table.means.size:
        return REPLAY
    if noise.shape in ("exact", "normal", "heavy"):
        return noise.law
    return "lognormal" if (table.means > 0).all() else "gaussian"


def median_law(problem: Problem, law: str) -> tuple[Law, str]:
    """Return a law whose median is the cell, and its wording. None breaks an assumption here."""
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


def awkward_laws(problem: Problem, pulls_per_arm: float) -> list[str]:
    """Spell the laws, besides the usual one, that a stopping rule for any noise must withstand.

    Spikes do most harm when they are as large as they can be while a run may still meet one.
    """
    if problem.noise.shape != "heavy":
        return []
    chances = [min(rate / max(pulls_per_arm, 1), 0.2) for rate in _SPIKES_PER_ARM]
    spikes = itertools.product(dict.fromkeys(chances), ("up", "down"))
    return ["spikes,chance=0.5", *(f"spikes,chance={p:.3g},side={side}" for p, side in spikes)]


def law_warnings(problem: Problem, law: str | None) -> list[str]:
    """Warn if the law is not one that the stated noise allows."""
    choice = _choose(problem, law)
    breach = _breach(problem, choice)
    return [f"The simulated law {breach}. No guarantee covers these runs."] if breach else []


def _choose(problem: Problem, law: str | None) -> _Choice:
    noise = problem.noise
    if not (law or isinstance(noise.law, str)):
        return _Choice(noise.law, f"the noise {noise}", noise.spread or 0.0)
    name, options = split_options(law or noise.law)
    if (name := name.lower()) not in _LAWS:
        raise unknown("law", name, _LAWS)
    check_options(_LAWS[name], options, f"The law {name}")
    choice = _LAWS[name](problem, **options)
    if problem.noise.bounds is not None and name != "binary":
        raise InputError(
            f"The law {name} leaves the bounds of the noise {problem.noise}. "
            "State the noise as variance:V, or simulate the law binary."
        )
    if not problem.is_listed and problem.noise.is_exact and choice.sd != 0:
        raise InputError(f"The law {name} adds noise, but the noise is none. Drop one of them.")
    for mean in problem.source.mean_range() or ():
        _require_mean(choice, mean)
    return choice


def _breach(problem: Problem, choice: _Choice) -> str:
    noise = problem.noise
    assumes_normal = noise.shape == "normal" and noise.basis != "replicates"
    if assumes_normal and not isinstance(choice.law, Normal):
        return f"breaks the stated noise ({noise})"
    if math.isnan(choice.sd):
        return f"may break the stated noise ({noise}), as its variance grows with the mean"
    if noise.spread is None or choice.sd <= noise.spread * (1 + 1e-9):
        return ""
    cause = f", as its variance reaches {choice.sd**2:.4g}" if noise.shape == "heavy" else ""
    return f"breaks the stated noise ({noise}){cause}"


class _Checked(NamedTuple):
    """A law for an implicit class, whose means are seen only as they are drawn."""

    choice: _Choice

    def total(self, rng: np.random.Generator, arm: int, mean: float, count: int) -> float:
        _require_mean(self.choice, mean)
        return self.choice.law.total(rng, arm, mean, int(count))


def _require_mean(choice: _Choice, mean: float) -> None:
    low, high = choice.means
    if not low <= mean <= high:
        allowed = f"of {low:g} or more" if math.isinf(high) else f"between {low:g} and {high:g}"
        raise InputError(
            f"Simulating {choice.wording} needs means {allowed}, and the class has a mean of "
            f"{mean:g}. Choose another noise or law."
        )


def _sd(problem: Problem, sd: Number | None) -> float:
    if sd is None:
        return 1.0 if problem.noise.spread is None else problem.noise.spread
    if (size := to_float(sd, "The law's sd")) < 0:
        raise InputError(f"The law's sd must be 0 or more, not {sd}.")
    return size


def _between(value: Number, what: str, low: float, high: float) -> float:
    if not low < (number := to_float(value, f"The law's {what}")) < high:
        upper = "" if math.isinf(high) else f" and below {high:g}"
        raise InputError(f"The law's {what} must be above {round(low):g}{upper}, not {value}.")
    return number


def _sign(side: str) -> float:
    if side not in ("up", "down"):
        raise unknown("side", side, ("up", "down"))
    return 1.0 if side == "up" else -1.0
