"""A linear constraint on factors, such as a+2*b<=1 or a+b+c=100."""

import ast
import math
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import numpy as np

from argbest.core.arms import Bools, Floats
from argbest.core.factor import Factor
from argbest.core.limit import column_in
from argbest.errors import InputError, unknown
from argbest.exact import LARGEST

_ROUNDING = 1e-12  # Of the terms' sizes: what floats may lose of a sum that is exact as printed.
_FORM = re.compile(r"(.+?)([<>=]=?|[≤≥])(.+?)(?:(?:\+/?-|±)\s*([\d.]+(?:[eE][-+]?\d+)?))?\s*")
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


class Constraint(NamedTuple):
    """The factors' values, times their `weights`, must add up to between `low` and `high`."""

    text: str
    weights: tuple[float, ...]
    low: float
    high: float
    is_strict: bool = False

    @classmethod
    def read(cls, text: object, factors: Sequence[Factor]) -> Self:
        """Read two sums of numeric factors and numbers, with a comparison between them."""
        names = [factor.name for factor in factors]
        try:
            found = _FORM.fullmatch(_numbered(str(text), names))
            left, sign, right, slack = found.groups() if found else ("",) * 4
            with np.errstate(all="ignore"):
                terms = _sum(_tree(left), names) - _sum(_tree(right), names)
            *weights, rest = terms.tolist()
            room = float(slack or 0)
        except (SyntaxError, ArithmeticError, RecursionError, MemoryError):
            terms = np.array([math.nan])
        if not (np.abs(terms) <= LARGEST).all() or not any(weights):
            raise InputError(
                f"A limit on factors compares two sums, as in 'a+2*b<=1' or 'a+b+c=100', and "
                f"{str(text)[:200]!r} does not. Write a ratio a/b<=2 as 'a<=2*b', and a band as "
                "two limits.",
                "limit",
            )
        for factor in (f for f, weight in zip(factors, weights, strict=True) if weight):
            if not factor.is_numeric:
                raise InputError(
                    f"The levels of {factor.name} are not numbers, so the limit {text} has no "
                    "meaning. To leave a level out, use `exclude=`.",
                    "limit",
                )
        room *= sign[0] == "="
        low = -math.inf if sign[0] in "<≤" else -rest - room
        high = math.inf if sign[0] in ">≥" else -rest + room
        return cls(str(text).strip(), tuple(weights), low, high, sign in "<>")

    @property
    def columns(self) -> list[int]:
        """The places of the factors in it."""
        return [column for column, weight in enumerate(self.weights) if weight]

    def holds(self, values: Floats, share: float = _ROUNDING) -> Bools:
        """Mark the rows of values that meet it, or miss by this share of their terms' sizes."""
        total, room = values @ self.weights, share * (np.abs(values) @ np.abs(self.weights))
        if self.is_strict:
            return (self.low + room < total) & (total < self.high - room)
        return (self.low - room <= total) & (total <= self.high + room)

    def __str__(self) -> str:
        return self.text


def is_on_factors(text: object, names: Sequence[str], others: Collection[str] = ()) -> bool:
    """Tell a constraint, even a faulty one, from a limit on one outcome such as temp-rise<=5."""
    if not isinstance(text, str) or not (found := _FORM.fullmatch(_numbered(text, names))):
        return False
    left, sign, right, _ = found.groups()
    if column_in(text) in others:
        return False
    has_others = re.search(r"[^\W\d]", re.sub(rf"_\d+_|{_NUMBER}", "", left))
    is_sum = re.search("[+*]", left) or sign[0] == "="
    return bool(is_sum or (re.search(r"_\d+_", left + right) and not has_others))


def _numbered(text: str, names: Sequence[str]) -> str:
    """Write each factor as _0_, _1_ and so on, since its name may hold spaces or signs."""
    spelled = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(
        rf"(?<![\w.])(?:({spelled})|(?>({_NUMBER})) *({spelled}))(?!\w)",
        lambda at: f"{at[2] + '*' if at[2] else ''}_{names.index(at[1] or at[3])}_",
        text.replace("\N{MINUS SIGN}", "-").replace("\N{MULTIPLICATION SIGN}", "*"),
    )


def _tree(text: str) -> ast.expr:
    return ast.parse(text.strip().replace("\0", "?"), mode="eval").body


def _sum(node: ast.expr, names: Sequence[str]) -> Floats:
    """Return an expression's weight for each factor, and last its constant."""
    unit = np.eye(len(names) + 1)
    match node:
        case ast.Constant(int() | float() as number):
            return unit[-1] * float(number)
        case ast.Name(name):
            if name not in (places := [f"_{at}_" for at in range(len(names))]):
                raise unknown("factor", name, names)
            return unit[places.index(name)]
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            return _sum(operand, names) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(one, operator, other):
            left, right = _sum(one, names), _sum(other, names)
            match operator:
                case ast.Add():
                    return left + right
                case ast.Sub():
                    return left - right
                case ast.Mult() if not left[:-1].any():
                    return left[-1] * right
                case ast.Mult() if not right[:-1].any():
                    return left * right[-1]
                case ast.Div() if not right[:-1].any():
                    return left / right[-1]
    raise SyntaxError("not linear")
