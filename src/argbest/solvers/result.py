"""What every measure returns: an exact number or an interval, and the evidence for it."""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.results import Result, plain

Side = Literal["both bounds", "the lower bound", "the upper bound"] | None
OUT_OF_TIME = "The search ran out of time or memory; see `time_limit=`."


@dataclass(frozen=True)
class Measure(Result):
    """A quantity known to lie in [lower, upper]; it is `exact` when rational bounds meet.

    Subclasses add typed fields, and present them as plain data in `certificate`.

    Attributes:
        name: What is measured.
        lower: It is at least this.
        upper: It is at most this.
    """

    name: str
    lower: Fraction | float
    upper: Fraction | float

    @property
    def exact(self) -> Fraction | None:
        """The value as a fraction, if it is known to be one."""
        rational = isinstance(self.lower, Fraction | int) and self.lower == self.upper
        return Fraction(self.lower) if rational else None

    @property
    def value(self) -> float | None:
        """The value, which may be infinite, or None if it is only bounded."""
        close = math.isclose(self.lower, self.upper, rel_tol=0 if self._is_count() else 1e-8)
        return float(self.lower) if close else None

    @property
    def certificate(self) -> dict[str, Any]:
        """What independent code needs to confirm the bounds."""
        return {}

    @property
    def checkable(self) -> Side:
        """What `check` confirms, or None if the bounds rest on an argument alone."""
        return None

    def check(self, problem: Problem) -> bool:
        """Confirm the `checkable` bounds from the certificate, without a solver.

        The arithmetic is exact, except that `Design` and `ExpectedPulls` allow for rounding. Where
        neither counting nor an adversary proves a bound of `Queries` or `Success`, this tries
        every tree, which is slow.

        Args:
            problem: The problem that it was computed for.
        """
        raise InputError(f"This {self.name} rests on a proof, and has no certificate to check.")

    def to_dict(self) -> dict[str, Any]:
        return plain(
            {
                "name": self.name,
                "value": _number(self.value),
                "exact": self.exact,
                "lower": _number(self.lower),
                "upper": _number(self.upper),
                "certificate": self.certificate,
            }
        )

    def __str__(self) -> str:
        return self.headline()

    def headline(self) -> str:
        """State the value or the interval in one line."""
        if self.value is None:
            return f"{self.name} lies between {self._interval()}"
        if self.lower != self.upper:
            return f"{self.name} is {self.value:.8g}, to eight digits"
        if self.exact and self.value == 0:  # Too small for a float.
            return f"{self.name} = {Decimal(self.exact.numerator) / self.exact.denominator:.8g}"
        if self.exact is None or self.exact.denominator > 10**12:
            return f"{self.name} = {self.value:.8g}"
        decimal = f" = {self.value:.6g}" if self.exact.denominator > 1 else ""
        return f"{self.name} = {self.exact}{decimal}"

    def _search_headline(self) -> str:
        """State the value, or the interval and why the search left one."""
        return self.headline() + ("" if self.lower == self.upper else f"\n{OUT_OF_TIME}")

    def _is_count(self) -> bool:
        return isinstance(self.lower, int) and isinstance(self.upper, int)

    def _interval(self) -> str:
        if self._is_count() and self.upper < 10**15:
            return f"{self.lower:,} and {self.upper:,}"
        low, high = float(self.lower), float(self.upper)
        digits = 9 if math.isclose(low, high, rel_tol=1e-5) else 6
        return f"{low:.{digits}g} and {high:.{digits}g}"


def _number(value: Fraction | float | None) -> float | None:
    if value is None or math.isinf(value):
        return None if value is None else float(value)
    return int(value) if value == int(value) else float(value)
