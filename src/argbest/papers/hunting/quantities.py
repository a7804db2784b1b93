"""The measures that an inequality may name, and their values on one table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from argbest.core.noise import Gaussian
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.measures import (
    best_success,
    decision_estimation_coefficient,
    eluder_dimension,
    expected_pulls,
    least_regret,
    query_complexity,
    reward_gap,
)
from argbest.papers.hunting.intervals import Interval, Undefined, Unsettled, rough
from argbest.solvers.gamma import maximin_volume
from argbest.solvers.result import Measure


class Quantity(NamedTuple):
    """A measure, the option that it `needs`, its other `options`, and the noise that it takes."""

    function: Callable[..., Measure]
    needs: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    noise: str | None = "none"  # None for the hunt's own.


QUANTITIES = {
    "gamma": Quantity(lambda problem, time_limit: maximin_volume(problem), (), ("eps",)),
    "queries": Quantity(query_complexity, (), ("eps", "delta", "sd", "non_adaptive"), None),
    "success": Quantity(best_success, ("pulls",), ("eps", "sd"), None),
    "dec": Quantity(decision_estimation_coefficient, ("radius",), ("eps",)),
    "eluder": Quantity(eluder_dimension, (), ("eps",)),
    "gap": Quantity(reward_gap, (), ("eps", "delta")),
    "regret": Quantity(least_regret, ("horizon",), ("eps", "identify")),
    "expected_pulls": Quantity(expected_pulls, (), ("eps", "delta", "average"), "bernoulli"),
}
CONSTANTS: dict[str, Callable[[Problem], Any]] = {
    "rows": lambda problem: len(problem.table.scenarios),
    "arms": lambda problem: len(problem.arms),
    "eps": lambda problem: problem.exact_eps,
    "delta": lambda problem: problem.exact_delta,
}
_FLAGS = ("non_adaptive", "identify", "average")
_MONOTONE = ("sd", "radius")  # Measures move one way with these, so they may be irrational.
_UNUSED_DELTA = Fraction(1, 20)


class Term(NamedTuple):
    """One measure that was computed, with its problem."""

    label: str
    problem: Problem
    measure: Measure


@dataclass
class Values:
    """The quantities of one problem, each computed once."""

    problem: Problem
    time_limit: float
    terms: dict[str, Term] = field(default_factory=dict)

    def of(self, name: str, options: Mapping[str, Interval]) -> Interval:
        """Return bounds on a quantity. An inexact option is tried at both of its ends."""
        if name in CONSTANTS:
            return Interval.of(CONSTANTS[name](self.problem))
        if any(not value.is_point and key not in _MONOTONE for key, value in options.items()):
            raise Unsettled
        ends = ({key: value[side] for key, value in options.items()} for side in (0, 1))
        try:
            found = [self._measure(name, given) for given in ends]
        except InputError as error:
            if all(value.is_point for value in options.values()):
                raise Undefined(f"{name}: {error}") from None
            raise Unsettled from None
        return Interval.of(min(each.lower for each in found), max(each.upper for each in found))

    def _measure(self, name: str, given: dict[str, Any]) -> Measure:
        spelled = ", ".join(f"{key}={_spelled(given[key])}" for key in sorted(given))
        label = f"{name}({spelled})" if given else name
        if label not in self.terms:
            quantity = QUANTITIES[name]
            changes: dict[str, Any] = {k: given.pop(k) for k in ("eps", "delta") if k in given}
            changes["noise"] = quantity.noise or self.problem.noise
            if (sd := given.pop("sd", None)) is not None:
                changes["noise"] = Gaussian(sd) if sd else "none"
            if "delta" not in quantity.options:
                changes["delta"] = _UNUSED_DELTA  # A delta of 0 would be refused under noise.
            problem = self.problem.replace(**changes)
            own = {key: bool(value) if key in _FLAGS else value for key, value in given.items()}
            measure = quantity.function(problem, **own, time_limit=self.time_limit)
            self.terms[label] = Term(label, problem, measure)
        return self.terms[label].measure


def _spelled(number: Fraction | float) -> str:
    short = isinstance(number, Fraction) and number.denominator < 10**6 and abs(number) < 10**6
    return str(number) if short else repr(rough(number))
