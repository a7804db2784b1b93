"""An inequality between measures. Its text is parsed into a tree, and is never run as code."""

import ast
import functools
import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from argbest.core.noise import Gaussian
from argbest.core.problem import Problem
from argbest.errors import InputError, listed, unknown
from argbest.exact import to_fraction
from argbest.measures import (
    best_success,
    decision_estimation_coefficient,
    eluder_dimension,
    expected_pulls,
    least_regret,
    query_complexity,
    reward_gap,
)
from argbest.papers.hunting.intervals import (
    FUNCTIONS,
    OPERATORS,
    Interval,
    Undefined,
    Unsettled,
    rough,
)
from argbest.solvers.gamma import maximin_volume
from argbest.solvers.result import Measure

Expression = Callable[["Values"], Interval]
Status = Literal["holds", "fails", "undecided", "undefined", "excluded"]

_MOST_LETTERS, _MOST_NODES = 1000, 300
_SPELLINGS = {"^": "**", "expected-pulls": "expected_pulls", "≤": "<=", "≥": ">="}
_EXAMPLE = 'such as "queries >= log2(1/gamma)"'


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


class Comparison(NamedTuple):
    """What an inequality comes to on one table.

    `ratio` is the side that should be smaller over the other, where neither is negative.
    """

    status: Status
    left: Interval | None = None
    right: Interval | None = None
    ratio: Interval | None = None
    why: str = ""


class Inequality(NamedTuple):
    """Two sides, and whether the left is said to be the smaller."""

    left: Expression
    right: Expression
    rising: bool
    strict: bool

    def compare(self, values: Values) -> Comparison:
        """Decide the inequality only where the bounds on its sides leave no doubt."""
        try:
            left, right = self.left(values), self.right(values)
        except Undefined as error:
            return Comparison("undefined", why=str(error))
        except Unsettled:
            return Comparison("undecided")
        small, large = (left, right) if self.rising else (right, left)
        status: Status = "undecided"
        if small.high < large.low or (small.high == large.low and not self.strict):
            status = "holds"
        elif small.low > large.high or (small.low == large.high and self.strict):
            status = "fails"
        return Comparison(status, left, right, _ratio(small, large))


@functools.lru_cache(maxsize=16)
def parse(text: str) -> Inequality:
    """Read one comparison of two expressions, and refuse anything else."""
    if len(text) > _MOST_LETTERS:
        raise InputError(f"An inequality may have at most {_MOST_LETTERS:,} characters.")
    source = " ".join(text.split())
    for spelling, meaning in _SPELLINGS.items():
        source = source.replace(spelling, meaning)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"Cannot read {text!r}. Write an inequality {_EXAMPLE}.") from None
    if sum(1 for _ in ast.walk(tree)) > _MOST_NODES:
        raise InputError("The inequality has too many terms. Simplify it.")
    match tree:
        case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() as sign], [right]):
            rising, strict = isinstance(sign, ast.Lt | ast.LtE), isinstance(sign, ast.Lt | ast.Gt)
            return Inequality(_expression(left), _expression(right), rising, strict)
    raise InputError(f"{text!r} must have exactly one of <=, <, >= and >, {_EXAMPLE}.")


def _expression(node: ast.expr) -> Expression:
    match node:
        case ast.Constant(int() | float() as number):
            value = Interval.of(to_fraction(number, "A number in the inequality"))
            return lambda values: value
        case ast.BinOp(left, sign, right) if type(sign).__name__ in OPERATORS:
            return _applied(OPERATORS[type(sign).__name__], [left, right])
        case ast.UnaryOp(ast.USub(), operand):
            return _applied(OPERATORS["USub"], [operand])
        case ast.Name(name):
            return _named(name, [], [])
        case ast.Call(ast.Name(name), arguments, keywords):
            return _named(name, arguments, keywords)
    raise InputError(
        f"An inequality cannot hold {ast.unparse(node)[:60]!r}. It has numbers, measures, "
        f"+ - * / ^ and the functions {listed(FUNCTIONS)}."
    )


def _applied(function: Callable[..., Interval], arguments: list[ast.expr]) -> Expression:
    operands = [_expression(argument) for argument in arguments]
    return lambda values: function(*(operand(values) for operand in operands))


def _named(name: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> Expression:
    if name in FUNCTIONS:
        count, function = FUNCTIONS[name]
        if keywords or len(arguments) != count:
            raise InputError(f"Write {name} as {name}({', '.join('xy'[:count])}).")
        return _applied(function, arguments)
    if name not in QUANTITIES and name not in CONSTANTS:
        raise unknown("measure or function", name, [*QUANTITIES, *CONSTANTS, *FUNCTIONS])
    needs, optional = QUANTITIES[name][1:3] if name in QUANTITIES else ((), ())
    given = [*zip(needs, arguments, strict=False), *((k.arg, k.value) for k in keywords)]
    options = {str(key): _expression(value) for key, value in given}
    for key in options.keys() - {*needs, *optional}:
        raise unknown(f"option of {name} called", key, [*needs, *optional])
    if len(options) != len(arguments) + len(keywords) or not options.keys() >= set(needs):
        form = ", ".join([*(need.upper() for need in needs), *(f"{key}=..." for key in optional)])
        raise InputError(f"Write {name} as {name}({form}). An option with = may be left out.")
    return lambda values: values.of(name, {key: each(values) for key, each in options.items()})


def _ratio(small: Interval, large: Interval) -> Interval | None:
    if small.low < 0 or large.low < 0:
        return None
    if large.high == 0:
        return Interval.of(math.inf) if small.low > 0 else None
    try:
        return OPERATORS["Div"](small, large)
    except (Undefined, Unsettled):
        return None
