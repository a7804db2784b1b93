"""The consistency, online-estimation and maximising oracles (Brukhim et al., Definitions 6 to 8).

Tables and the SAT class meet one interface. Rewards are exact, and in the user's units.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Protocol, runtime_checkable

import numpy as np

from argbest.core.problem import Problem
from argbest.core.table import TIE_SLACK, Table
from argbest.errors import InputError, unknown
from argbest.exact import to_float

__all__ = ["Oracles", "estimation_loss", "oracles_for"]

Rewards = Callable[[Any], Fraction]
Observations = Iterable[tuple[Any, Any]]


@runtime_checkable
class Oracles(Protocol):
    """Observations are (arm, reward) pairs from one member. A member is called on an arm."""

    def consistent(self, observations: Observations) -> Rewards:
        """Return a member of the class that agrees with every observation.

        Args:
            observations: The (arm, reward) pairs so far.
        """

    def estimate(self, observations: Observations) -> Rewards:
        """Predict the next reward, so that the total squared loss stays bounded.

        Args:
            observations: The (arm, reward) pairs so far.
        """

    def maximize(self, member: Any) -> Any:
        """Return the best arm of a member that `consistent` returned.

        Args:
            member: That member.
        """


def oracles_for(source: Any) -> Oracles:
    """Return the oracles of a table, of the SAT class, or of a problem on either.

    A table's oracles take the first row that agrees with the observations. On the SAT class they
    call no solver, and `estimate` predicts the reward last seen, or 0, for a loss of at most 3/2.

    Args:
        source: The table, the class or the problem.

    Examples:
        >>> needle = oracles_for(gallery.needle(k=2))
        >>> needle.maximize(needle.consistent([("arm1", 0)]))
        'arm2'
    """
    minimize = isinstance(source, Problem) and source.minimize
    source = source.source if isinstance(source, Problem) else source
    if isinstance(source, Table):
        return _TableOracles(source, minimize)
    if not isinstance(source, Oracles):
        kind = getattr(source, "name", f"a {type(source).__name__}")
        raise InputError(f"Tables and the SAT class have oracles, and {kind} has none.")
    return source


def estimation_loss(estimate: Callable[[Observations], Rewards], history: Observations) -> Fraction:
    """Return the total squared error of predicting each reward from the earlier ones.

    Args:
        estimate: Turns observations into a function from arms to predicted rewards.
        history: The (arm, reward) pairs, in order.

    Examples:
        >>> print(estimation_loss(lambda seen: lambda arm: 0, [("a", 1), ("b", 2)]))
        5
    """
    seen: list[tuple[Any, Any]] = []
    loss = Fraction(0)
    for arm, reward in history:
        loss += (estimate(seen)(arm) - reward) ** 2
        seen.append((arm, reward))
    return loss


@dataclass(frozen=True)
class Row:
    """A member of a table."""

    scenario: Any
    index: int = field(repr=False)
    owner: "_TableOracles" = field(repr=False)

    def __call__(self, arm: Any) -> Fraction:
        table = self.owner.table
        return table.fraction(float(table.means[self.index, self.owner.column(arm)]))


class _TableOracles:
    def __init__(self, table: Table, minimize: bool) -> None:
        table.require_complete()
        self.table, self._minimize = table, minimize
        self._columns = {arm: column for column, arm in enumerate(table.arms)}

    def column(self, arm: Any) -> int:
        if arm not in self._columns:
            raise unknown("arm", arm, self._columns)
        return self._columns[arm]

    def consistent(self, observations: Observations) -> Row:
        rows = np.arange(len(self.table.scenarios))
        for arm, reward in observations:
            value = to_float(reward, "A reward")
            misses = np.abs(self.table.means[rows, self.column(arm)] - value)
            rows = rows[misses <= (0 if self.table.is_exact else TIE_SLACK * abs(value))]
            if not len(rows):
                raise InputError(
                    f"No scenario gives {reward} on arm {arm!r} and agrees with the earlier "
                    "observations. The oracles need exact rewards from one row."
                )
        return Row(self.table.scenarios[rows[0]], int(rows[0]), self)

    def estimate(self, observations: Observations) -> Row:
        """Each error rules out a row and settles an arm, which bounds how many there are."""
        return self.consistent(observations)

    def maximize(self, member: Row) -> Any:
        means = self.table.means[member.index]
        return self.table.arms[means.argmin() if self._minimize else means.argmax()]
