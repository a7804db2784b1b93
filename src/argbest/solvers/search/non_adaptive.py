"""Learners that fix all their pulls beforehand, and so choose only a set of arms."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np

from argbest.core.arms import Bools, Floats
from argbest.jit.waiting import in_threads
from argbest.solvers.lp import Program
from argbest.solvers.search.best_responses import MAX_CELLS, exact_stops, indicators
from argbest.solvers.search.bitsets import Bitsets
from argbest.solvers.search.column_generation import Column
from argbest.solvers.search.limit import Limit, OutOfReach
from argbest.solvers.search.zero_error import Sure
from argbest.solvers.trees import Step, Tree, grow

_FIRST_CONFLICTS = 3000
_COMPARED_CELLS = 50_000_000


def smallest_set(sure: Sure, limit: Limit) -> Sure:
    """Return a lower bound, and a tree on the fewest arms whose rewards always settle the answer.

    Unsolved rows are a conflict: the set must hold an arm that splits them. An integer program
    hits the conflicts known so far, and whatever its answer leaves unsolved gives new ones.
    """
    if sure.search is None:
        return sure
    sets, lower = sure.search.sets, sure.lower
    best = sorted({node.arm for node in sure.tree if node.branches})
    with contextlib.suppress(OutOfReach):
        if lower < len(best):
            best = _pruned(sets, best, limit)
            hitting = _HittingSet(sets, limit)
        while lower < len(best):
            lower_bound, chosen = hitting.solve()
            lower = max(lower, lower_bound)
            best = min(best, _pruned(sets, hitting.completed(chosen), limit), key=len)
    return Sure(sure.space, lower, _tree_on(sets, best, np.ones(len(sets.space.rows))), sure.search)


def _unsolved(sets: Bitsets, arms: Iterable[int], limit: Limit, parts: list[int]) -> list[int]:
    for arm in arms:
        limit.spend(1 + 2 * len(parts))
        parts = [p for rows in parts for p in sets.split(rows, arm) if not sets.solved(p)]
    return parts


def _pruned(sets: Bitsets, arms: list[int], limit: Limit) -> list[int]:
    with contextlib.suppress(OutOfReach):
        for spare in reversed(arms):
            others = [arm for arm in arms if arm != spare]
            if others and not _unsolved(sets, others, limit, [sets.everyone]):
                arms = others
    return arms


def _tree_on(sets: Bitsets, arms: Sequence[int], prior: Floats) -> Tree:
    """Read the arms in turn, passing over those whose reward is known by then."""

    def step(rows: int) -> Step[int]:
        for arm in () if sets.solved(rows) else arms:
            if len(parts := sets.split(rows, arm)) > 1:
                return arm, [(sets.reward(part, arm), part) for part in parts]
        if sets.solved(rows):
            return sets.answer(rows), ()
        members = sets.members(rows)
        return int(np.argmax(prior[members] @ sets.space.good[members])), ()

    return grow(sets.everyone, step)


class _HittingSet:
    def __init__(self, sets: Bitsets, limit: Limit) -> None:
        self._sets, self._limit = sets, limit
        self._program = Program(np.ones(len(sets.arms)), upper=1.0)
        self._program.make_integer(range(len(sets.arms)))
        self._program.set(mip_rel_gap=0.0)
        self._program.highs.HandleUserInterrupt = True
        self._program.add_rows(self._closest_pairs(), lower=1.0)

    def solve(self) -> tuple[int, list[int]]:
        """Return a lower bound on the size of a set that hits all known conflicts, and the best."""
        self._limit.spend(1000)
        highs = self._program.highs
        self._program.set(time_limit=min(1e9, 0.9 * self._limit.seconds))
        in_threads([self._program.run], halt=highs.cancelSolve)  # So that Ctrl-C is heard.
        bound = highs.getInfo().mip_dual_bound
        finished = highs.getModelStatus().name in ("kOptimal", "kTimeLimit")
        lower_bound = math.ceil(bound - 1e-6) if finished and math.isfinite(bound) else 0
        return lower_bound, [self._sets.arms[i] for i in np.flatnonzero(self._program.x > 0.5)]

    def completed(self, chosen: list[int]) -> list[int]:
        """Add arms until nothing is unsolved, and note the conflicts met on the way."""
        sets = self._sets
        parts = _unsolved(sets, chosen, self._limit, [sets.everyone])
        while parts:
            conflicts = np.array([self._conflict(rows) for rows in parts])
            self._program.add_rows(conflicts, lower=1.0)
            chosen = [*chosen, sets.arms[int(np.argmax(conflicts.sum(axis=0)))]]
            parts = _unsolved(sets, chosen[-1:], self._limit, parts)
        return chosen

    def _conflict(self, rows: int) -> list[bool]:
        """Narrow unsolved rows as far as they stay so, and mark the arms that still split them."""
        sets = self._sets
        for arm in sets.arms:
            rows = max(_unsolved(sets, [arm], self._limit, [rows]), key=int.bit_count, default=rows)
        return [len(sets.split(rows, arm)) > 1 for arm in sets.arms]

    def _closest_pairs(self) -> Bools:
        """Return the conflicts between two rows that the fewest arms settle."""
        space, arms = self._sets.space, self._sets.arms
        rows = space.rows[: math.isqrt(2 * _COMPARED_CELLS // len(space.arms))][:1500]
        rewards = np.column_stack([space.column(arm)[rows] for arm in arms])
        good = space.good[rows].astype(np.float32)
        apart = np.triu(good @ good.T == 0)
        pairs = np.concatenate([rewards[apart[row]] != rewards[row] for row in rows])
        return pairs[np.argsort(pairs.sum(axis=1), kind="stable")[:_FIRST_CONFLICTS]]


class FixedReplies:
    """The best of all sets of `pulls` arms, by listing them."""

    exhaustive = True

    def __init__(self, sets: Bitsets, pulls: int, limit: Limit) -> None:
        self._sets, self._limit = sets, limit
        self._choices: list[tuple[int, ...]] = []
        place: dict[int, int] = {}
        starts, cells = [], list[int]()
        for arms in itertools.combinations(sets.arms, min(pulls, len(sets.arms))):
            parts = [sets.everyone]
            for arm in arms:
                parts = [part for rows in parts for part in sets.split(rows, arm)]
            limit.spend(1 + pulls * len(parts))
            self._choices.append(arms)
            starts.append(len(cells))
            cells.extend(place.setdefault(part, len(place)) for part in parts)
            if len(place) * (len(sets.space.rows) + len(sets.served)) + 5 * len(cells) > MAX_CELLS:
                raise OutOfReach
        self._starts, self._cells = np.array(starts), np.array(cells)
        self._inside = indicators(list(place), len(sets.space.rows))

    def reply(self, prior: Floats) -> Column:
        self._limit.spend(self._inside.size / 500 + len(self._cells) / 50)
        served = (self._inside @ (prior[:, None] * self._sets.space.good)).max(axis=1)
        best = np.argmax(np.add.reduceat(served[self._cells], self._starts))
        tree = _tree_on(self._sets, self._choices[best], prior)
        return tree, self._sets.space.wins(tree)

    def upper_bound(self, prior: Sequence[int]) -> Fraction:
        served = exact_stops(self._inside, self._sets.space.good, prior)
        return Fraction(int(np.add.reduceat(served[self._cells], self._starts).max()), sum(prior))
