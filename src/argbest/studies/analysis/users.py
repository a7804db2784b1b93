"""Which lines of a log belong to one user. They share one assignment, so they are one trial.

A user belongs to the period of their first line. If users return in later periods, the guarantee is
"approximate", since each new day also changes earlier results. A guardrail's lines are always
averaged. If one arm's users clearly have more lines, the way of combining them can change the
winner, so there is no guarantee until `per_user=` is given.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.errors import InputError
from argbest.files.unused import TextColumn
from argbest.messages import Message
from argbest.results import counted
from argbest.studies.analysis.strata import is_measured, named_column

_WHO = "user|visitor|customer|client|member|account|shopper|buyer|player|subscriber|person"
_TAG = "anonymous|anon|device|cookie|browser|distinct|u"
_ID = r"[\W_]*(pseudo[\W_]*)?(id|key|hash|uuid|guid|number|no)"
_USUAL = re.compile(rf"({_WHO})({_ID})?|({_TAG}){_ID}", re.IGNORECASE)
_NAMING = re.compile(rf"(?i:{_WHO}|(\b|_)id$)|I[dD]$")
_PLACE = re.compile("city|country|region|market|geo|store|shop|school|clinic", re.IGNORECASE)
_MOST_KINDS, _LINES_OF_A_KIND = 5, 100  # A column such as "customer" may say new or returning.
_FEWEST_GROUPS, _FEWEST_REPEATS = 30, 20  # For a column of another name to show what was assigned.
_STRAYS = 0.05  # Of the repeats that chance would put in another arm: those that it may have.
_CLEARLY_MORE = 3.5  # Standard errors by which an arm's users have more lines than the others.


class Users(NamedTuple):
    """Each line's user, and each user's first line. Users are in the order of the file."""

    column: TextColumn
    codes: Ints
    firsts: Ints

    @classmethod
    def of(cls, column: TextColumn) -> "Users | None":
        """Return None if no user has two lines. A line with no name is a user of its own."""
        keys = column.hashes()
        keys[keys == 0] = np.flatnonzero(keys == 0)
        order = np.argsort(keys)
        keys = keys[order]
        if (opens := np.append(True, keys[1:] != keys[:-1])).all():
            return None
        keys[order] = np.minimum.reduceat(order, np.flatnonzero(opens))[np.cumsum(opens) - 1]
        is_first = keys == np.arange(len(keys))
        return cls(column, (np.cumsum(is_first) - 1)[keys], np.flatnonzero(is_first))

    def combined(self, values: Floats, how: str) -> Floats:
        """Return the "mean", "sum" or "max" of each user's values."""
        if how == "max":
            return -self.least(-values)
        sums: Any = np.bincount(self.codes, values)
        return sums if how == "sum" else sums / np.bincount(self.codes)

    def least(self, values: Any) -> Any:
        """Return each user's least value."""
        found = values[self.firsts]
        np.minimum.at(found, self.codes, values)
        return found

    def differing(self, values: Any) -> Ints:
        """Return the lines whose value is not that of their user's first line."""
        return np.flatnonzero(values != values[self.firsts][self.codes])

    def are_uneven(self, arms: Ints, places: Ints) -> bool:
        """Tell whether the lines per user differ by arm, among users who came in one period."""
        lines = np.bincount(self.codes).astype(np.float64)
        lines -= (np.bincount(places, lines) / np.maximum(np.bincount(places), 1))[places]
        counts = np.bincount(arms)
        variances = lines.var() * counts * (1 - counts / len(arms))
        return bool((np.bincount(arms, lines) ** 2 > _CLEARLY_MORE**2 * variances + 1e-9).any())


def choose_users(
    columns: Mapping[str, TextColumn], arms: Ints, names: Sequence[Any], given: str | None
) -> Users | None:
    """Return the named column's users, or by default those of the column that was assigned.

    That is one with a usual name, or one of places or of many values that repeat, each within one
    arm. Of several, the one with the fewest values counts.
    """
    if given is not None:
        name = named_column(columns, given, "user")
        found = None if name is None else Users.of(columns[name])
        return found and _in_one_arm(found, arms, names)
    named = (
        each for name, each in columns.items() if _NAMING.search(name) or not is_measured(each)
    )
    assigned = (users for users in map(Users.of, named) if users and _was_assigned(users, arms))
    checked = (_in_one_arm(users, arms, names) for users in assigned)
    return min(checked, key=lambda users: len(users.firsts), default=None)


def _was_assigned(users: Users, arms: Ints) -> bool:
    """Chance would not keep so many repeats within their arms. A few may stray, and are refused."""
    name, count, lines = users.column.name, len(users.firsts), np.bincount(users.codes)
    are_kinds = count <= _MOST_KINDS and lines.max() >= _LINES_OF_A_KIND
    if _USUAL.fullmatch(name) and not are_kinds:
        return not _is_crossover(users, arms)
    shares = np.bincount(arms) / len(arms)
    are_many = count >= _FEWEST_GROUPS and np.count_nonzero(lines > 1) >= _FEWEST_REPEATS
    are_units = (_USUAL.fullmatch(name) or _PLACE.search(name)) and count >= 2 * len(shares)
    by_chance = (len(arms) - count) * (1 - shares @ shares)
    is_clear = are_many or (are_units and by_chance >= _FEWEST_REPEATS)
    return bool(is_clear and len(users.differing(arms)) < _STRAYS * by_chance)


def _is_crossover(users: Users, arms: Ints) -> bool:
    """Most names are in several arms, once in each, as when each arm numbers its own users."""
    if 2 * len(np.unique(users.codes[users.differing(arms)])) <= len(users.firsts):
        return False
    return len(np.unique(users.codes * (arms.max() + 1) + arms)) == len(arms)


def _in_one_arm(users: Users, arms: Ints, names: Sequence[Any]) -> Users:
    if not len(strays := users.differing(arms)):
        return users
    column, later = users.column, strays[0]
    first, count = users.firsts[users.codes[later]], len(np.unique(users.codes[strays]))
    message = Message.of(
        "The {column} {user!r} is in two options: {one} at {first}, and {other} at {later}. That "
        "is so for {count}. Each user must keep one option, so fix the log or leave such users "
        "out. Name another column with `user=`, or give `user='none'` if every line was assigned "
        "by itself.",
        column=column.name,
        user=column.cell(first),
        one=str(names[arms[first]]),
        first=column.place(first),
        other=str(names[arms[later]]),
        later=column.place(later),
        count=counted(count, "user"),
    )
    raise InputError(message, "user")
