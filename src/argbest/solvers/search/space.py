"""A table as a noise-free learner meets it: pulling an arm splits the scenarios still possible."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.problem import Problem, require_problem
from argbest.core.table import TIE_SLACK, Table, dust
from argbest.errors import InputError
from argbest.solvers.covering import Cover, solve_cover
from argbest.solvers.trees import Tree


def require_table(problem: Problem, what: str) -> Table:
    """Return the table, or refuse a problem whose truth need not be exactly one of its rows."""
    require_problem(problem)
    if problem.assumption.basis != "rows":
        raise InputError(
            f"{what} needs a table whose rows are all the possible truths (`assume='table'`), "
            f"and this class is {problem.assumption}."
        )
    if problem.tolerance:
        raise InputError(f"{what} takes the truth to be exactly a row. Drop `tolerance=`.")
    return problem.table


class Space:
    """Sets of scenarios as arrays of rows, which suits tables of any size."""

    def __init__(self, problem: Problem) -> None:
        self.table, self.good = problem.table, problem.good
        self.rows = np.arange(len(self.good))
        self.arms = range(self.good.shape[1])
        self._columns: dict[int, Floats] = {}

    @functools.cached_property
    def cover(self) -> Cover:
        """The game with no pulls, whose value is gamma."""
        return solve_cover(self.good)

    @functools.cached_property
    def _dust(self) -> float:
        return dust(self.table.means)

    def column(self, arm: int) -> Floats:
        """Return an arm's rewards. Floats that differ only by rounding become one value."""
        if arm not in self._columns:
            rewards = self.table.means[:, arm]
            if not self.table.is_exact:
                values = np.unique(rewards)
                apart = np.diff(values) > TIE_SLACK * np.abs(values[1:]) + self._dust
                if not apart.all():
                    kept = values[np.r_[True, apart]]
                    rewards = kept[np.searchsorted(kept, rewards, side="right") - 1]
            self._columns[arm] = rewards
        return self._columns[arm]

    def split(self, rows: Ints, arm: int) -> list[tuple[float, Ints]]:
        """Return each reward that the arm can give, in rising order, with the rows that give it."""
        rewards = self.column(arm)[rows]
        order = np.argsort(rewards, kind="stable")
        rewards, rows = rewards[order], rows[order]
        cuts = [0, *(np.flatnonzero(rewards[1:] != rewards[:-1]) + 1).tolist(), len(rows)]
        starts = cuts[:-1]
        parts = zip(rewards[starts].tolist(), starts, cuts[1:], strict=True)
        return [(reward, rows[start:end]) for reward, start, end in parts]

    def answer(self, rows: Ints) -> int | None:
        """Return an arm that is good in all these rows, if there is one."""
        arms = np.flatnonzero(self.good[rows[0]])
        start = 1
        while start < len(rows) and len(arms):  # Most arms fail early, so look at few rows first.
            arms = arms[self.good[rows[start : 16 * start, None], arms].all(axis=0)]
            start *= 16
        return int(arms[0]) if len(arms) else None

    def endings(self, tree: Tree) -> Iterator[tuple[list[int], int, Ints]]:
        """Yield the arms pulled, the answer and the rows, for each path of a noise-free tree."""
        stack: list[tuple[int, list[int], Ints]] = [(0, [], self.rows)]
        while stack:
            index, path, rows = stack.pop()
            arm, branches = tree[index]
            if branches:
                then, longer = dict(branches), [*path, arm]
                stack.extend((then[reward], longer, part) for reward, part in self.split(rows, arm))
            else:
                yield path, arm, rows

    def wins(self, tree: Tree) -> Bools:
        """Mark the rows in which a tree answers a good arm."""
        won = np.zeros(len(self.rows), dtype=np.bool_)
        for _, arm, rows in self.endings(tree):
            won[rows] = self.good[rows, arm]
        return won


def most_served(splits: Sequence[Sequence[int]], one_answer: int) -> Iterator[int]:
    """Yield, by counting, the most weight in which a tree can be right, for 0, 1, 2, ... pulls.

    `splits` holds, for each arm, the weight that gives each of its rewards, and no arm is good in
    more than `one_answer`. Two upper bounds hold. Each reward leads to a tree with one pull fewer.
    And the rows that give every arm's commonest reward along their path share one answer.
    """
    shapes = {tuple(sorted(split)) for split in splits}
    peeled = sorted(sum(split) - max(split) for split in splits)
    branching = majority = one_answer
    while True:
        yield min(branching, majority)
        branching = max(
            (sum([min(part, branching) for part in shape]) for shape in shapes), default=branching
        )
        majority += peeled.pop() if peeled else 0
