"""Version spaces, the scenarios still possible after exact pulls, and greedy trees on them."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.problem import Problem, require_problem
from argbest.core.table import TIE_SLACK, Table, dust
from argbest.errors import InputError
from argbest.solvers.covering import Cover, solve_cover
from argbest.solvers.trees import Step, Tree, grow

_SCORED_CELLS = 2**18
_STILL_FRESH = 0.9
_FEW_ROWS = 40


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
    peeled = sorted(sum(split) - max(split) for split in splits)
    majority = one_answer
    for branching in most_by_branching(splits, one_answer):
        yield min(branching, majority)
        majority += peeled.pop() if peeled else 0


def most_by_branching(splits: Sequence[Sequence[int]], served: int) -> Iterator[int]:
    """Yield the first of those two bounds."""
    shapes, before = {tuple(sorted(split)) for split in splits}, None
    while shapes and served != before:
        yield (before := served)
        served = max(sum([min(part, served) for part in shape]) for shape in shapes)
    yield from itertools.repeat(served)


@dataclass(eq=False)
class _Branch:
    rows: Ints
    pulls: float
    ranking: list[int] = field(default_factory=list)  # Arms, the best last.
    ranked_on: int = 0  # How many rows there were when they were ranked.


def greedy_tree(space: Space, weights: Floats | None = None, pulls: float = np.inf) -> Tree:
    """Always pull the arm that leaves least doubt, and after `pulls` answer the likeliest arm.

    `weights` say how much each row matters. Without them the tree is right in every row.
    """
    mass = np.ones(len(space.rows)) if weights is None else weights

    def step(branch: _Branch) -> Step[_Branch]:
        rows = branch.rows[mass[branch.rows] > 0]
        rows = rows if len(rows) else branch.rows[:1]
        if (answer := space.answer(rows)) is not None:
            return answer, ()
        if branch.pulls == 0:
            return int(np.argmax(mass[rows] @ space.good[rows])), ()
        arm = _next_arm(space, branch, rows, mass)
        return arm, [
            (reward, _child(branch, part)) for reward, part in space.split(branch.rows, arm)
        ]

    return grow(_Branch(space.rows, pulls), step)


def _child(branch: _Branch, rows: Ints) -> _Branch:
    """A large set that has barely shrunk keeps its ranking, or long trees would cost n³."""
    if len(rows) > max(_FEW_ROWS, _STILL_FRESH * branch.ranked_on):
        return _Branch(rows, branch.pulls - 1, branch.ranking, branch.ranked_on)
    return _Branch(rows, branch.pulls - 1)


def _next_arm(space: Space, branch: _Branch, rows: Ints, mass: Floats) -> int:
    """Take the best-ranked arm that splits the rows."""
    for fresh in (False, True):
        if fresh:
            branch.ranking, branch.ranked_on = _ranking(space, rows, mass), len(branch.rows)
        while branch.ranking:
            rewards = space.column(arm := branch.ranking.pop())[rows]
            if (rewards != rewards[0]).any():
                return arm
    raise InputError(
        "Some scenarios differ only by rounding, yet share no good arm. Round the table's cells."
    )


def _ranking(space: Space, rows: Ints, mass: Floats) -> list[int]:
    """Order the arms by the weighted log size of the unsolved groups that they leave."""
    rows = rows[:: -(-len(rows) // max(64, _SCORED_CELLS // len(space.arms)))]
    good = space.good[rows]
    label = np.argmax(good * (1 + good.sum(axis=0, dtype=np.int32)), axis=1)
    rewards = np.ascontiguousarray(space.table.means[rows].T)
    order = np.argsort(rewards, axis=1)
    rewards = np.take_along_axis(rewards, order, axis=1)
    first = np.ones(rewards.shape, dtype=np.bool_)
    first[:, 1:] = rewards[:, 1:] != rewards[:, :-1]
    starts, order = np.flatnonzero(first), order.ravel()
    labels = label[order]
    mixed = np.minimum.reduceat(labels, starts) < np.maximum.reduceat(labels, starts)
    weight = np.add.reduceat(mass[rows][order], starts)
    doubt = mixed * weight * np.log2(1 + weight / mass[rows].mean())
    scores = np.bincount(starts // len(rows), doubt, len(space.arms))
    return np.argsort(scores.astype(np.float32), kind="stable")[::-1].tolist()
