"""A learner's best response to a prior over the rows, under exact or Bernoulli rewards."""

import itertools
import math
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.problem import Problem
from argbest.exact import rational
from argbest.solvers.search.bitsets import Bitsets, Filter
from argbest.solvers.search.column_generation import Column
from argbest.solvers.search.limit import Limit, OutOfReach
from argbest.solvers.search.version_space import Space, greedy_tree, most_served
from argbest.solvers.trees import Node, Step, grow

MAX_CELLS = 40_000_000
"""A process may hold about this many numbers."""

_MAX_PULLS = 400  # Likelihoods of longer runs would underflow.
_MAX_STATES = 400_000
_MAX_LIKELIHOODS = 6_000_000

_Moves = Iterable[tuple[int, list[int]]]


class DecisionProcess:
    """Every state that the pulls can reach, in arrays, so that each prior is solved at once.

    `moves(state)` gives each arm that may be pulled, with the states that may follow. A state is
    worth the better of stopping and its best move: the sum of that one's children. The caller will
    keep `width` numbers for each state.
    """

    def __init__(self, root: int, pulls: int, moves: Callable[[int], _Moves], width: int) -> None:
        self.states, self.children, self._arms = [root], array("q"), array("q")
        self._first_move, self._first_child = array("q", [0]), array("q", [0])
        self.layers: list[tuple[Ints, Ints, Ints, Ints]] = []
        """For each pull: the states that move, where moves and children start, and the children."""
        start = 0
        for _ in range(pulls):
            end, known, place = len(self.states), len(self.children), dict[int, int]()
            for state in self.states[start:]:
                for arm, outcomes in moves(state):
                    self._arms.append(arm)
                    self.children.extend([place.setdefault(o, end + len(place)) for o in outcomes])
                    self._first_child.append(len(self.children))
                self._first_move.append(len(self._arms))
                if (end + len(place)) * width + 10 * (len(self.children) - known) > MAX_CELLS:
                    raise OutOfReach
            if not place:
                break
            firsts = np.array(self._first_move[start:])
            starts = np.array(self._first_child[firsts[0] : -1]) - known
            moving, children = np.flatnonzero(np.diff(firsts)), np.array(self.children[known:])
            self.layers.append((start + moving, firsts[moving] - firsts[0], starts, children))
            self.states += place
            start = end

    def values(self, stops: Any) -> Any:
        """Return each state's worth, given what stopping there is worth."""
        values = stops.copy()
        for states, firsts, starts, children in reversed(self.layers):
            best = np.maximum.reduceat(np.add.reduceat(values[children], starts), firsts)
            values[states] = np.maximum(values[states], best)
        return values

    def best_move(self, state: int, values: Any, stop: float) -> tuple[int, list[int]] | None:
        """Return the best arm and its children, or None if stopping is as good."""
        if values[state] <= stop * (1 + 1e-13):
            return None
        first, end = self._first_move[state : state + 2]
        starts = np.array(self._first_child[first : end + 1])
        worth = values[self.children[starts[0] : starts[-1]]]
        move = int(np.argmax(np.add.reduceat(worth, starts[:-1] - starts[0])))
        return self._arms[first + move], self.children[starts[move] : starts[move + 1]].tolist()


def answers_alone(space: Space) -> list[Column]:
    """Return trees that pull nothing, enough that one is right in each row."""
    arms = np.unique(np.argmax(space.good, axis=1)).tolist()
    return [((Node(arm),), space.good[:, arm]) for arm in arms]


class GreedyReplies:
    """Greedy trees, with upper bounds from counting. For games too large to write out."""

    exhaustive = False

    def __init__(self, space: Space, pulls: int, limit: Limit) -> None:
        self._space, self._pulls, self._limit = space, pulls, limit

    def reply(self, prior: Floats) -> Column:
        # Greed chases the heaviest rows too far, so it also tries flatter priors.
        columns = (self._column(prior + extra / len(prior)) for extra in (1e-3, 1.0, 30.0))
        return max(columns, key=lambda column: float(prior @ column[1]))

    def sacrifices(self, chance: Fraction) -> Iterator[Column]:
        """Yield trees that take turns to give up on this share of the rows."""
        rows = len(self._space.rows)
        size = int(chance * rows)
        for turn in range(rows // math.gcd(rows, size) if size else 0):
            weights = np.ones(rows)
            weights[np.arange(turn * size, (turn + 1) * size) % rows] = 0.0
            yield self._column(weights)

    def _column(self, weights: Floats) -> Column:
        tree = greedy_tree(self._space, weights, self._pulls)
        self._limit.spend(100 * len(tree) + self._space.good.size / 10)
        return tree, self._space.wins(tree)

    def upper_bound(self, prior: Sequence[int]) -> Fraction:
        return next(itertools.islice(counted_upper_bounds(self._space, prior), self._pulls, None))


def counted_upper_bounds(space: Space, prior: Sequence[int]) -> Iterator[Fraction]:
    """Yield a chance of success that no tree beats under these weights, for 0, 1, ... pulls."""
    total = sum(prior)
    weights = np.array(prior, dtype=np.int64 if total < 2**62 else object)
    rows = np.flatnonzero(weights)
    weights, splits = weights[rows], []
    for arm in space.arms:
        rewards = space.column(arm)[rows]
        order = np.argsort(rewards)
        starts = np.flatnonzero(np.diff(rewards[order], prepend=-np.inf))
        splits.append(np.add.reduceat(weights[order], starts).tolist())
    one_answer = max(int(weights[good].sum()) for good in space.good[rows].T)
    return (Fraction(min(served, total), total) for served in most_served(splits, one_answer))


class ExactReplies:
    """The best of all trees, by dynamic programming over every set that the pulls can reach."""

    exhaustive = True

    def __init__(
        self, sets: Bitsets, pulls: int, limit: Limit, allowed: Filter | None = None
    ) -> None:
        self._sets, self._limit, self._allowed = sets, limit, allowed
        self._arms = sets.arms if allowed is None else list(sets.space.arms)
        width = sum(sets.space.good.shape) + 40
        self._process = DecisionProcess(sets.everyone, pulls, self._moves, width)
        place: dict[int, int] = {}
        self._which = np.array([place.setdefault(s, len(place)) for s in self._process.states])
        self._inside = indicators(list(place), len(sets.space.rows))

    def reply(self, prior: Floats) -> Column:
        self._limit.spend(self._inside.size / 500 + len(self._process.children) / 50)
        good = self._sets.space.good
        served = self._inside @ (prior[:, None] * good)
        values = self._process.values(served.max(axis=1)[self._which])
        won = np.zeros(len(prior), dtype=np.bool_)

        def step(state: int) -> Step[int]:
            which = self._which[state]
            move = self._process.best_move(state, values, served[which].max())
            if move is None:
                arm = int(served[which].argmax())
                won[(self._inside[which] > 0) & good[:, arm]] = True
                return arm, ()
            arm, children = move
            return arm, [(self._sets.reward(self._process.states[c], arm), c) for c in children]

        return grow(0, step), won

    def upper_bound(self, prior: Sequence[int]) -> Fraction:
        stops = exact_stops(self._inside, self._sets.space.good, prior)
        return Fraction(int(self._process.values(stops[self._which])[0]), sum(prior))

    def _moves(self, rows: int) -> _Moves:
        if self._sets.solved(rows):
            return []
        self._limit.spend(3 * len(self._arms))
        moves = {}
        for arm in self._arms:
            parts = self._sets.split(rows, arm)
            if len(parts) > 1 and (self._allowed is None or self._allowed(parts, arm)):
                if all(map(self._sets.solved, parts)):
                    return [(arm, parts)]
                moves[frozenset(parts)] = arm, parts
        return moves.values()


def indicators(sets: Sequence[int], rows: int) -> Floats:
    """Return one line of zeros and ones for each bitset."""
    width = (rows + 7) // 8
    data = np.frombuffer(b"".join(s.to_bytes(width, "little") for s in sets), np.uint8)
    bits = np.unpackbits(data.reshape(-1, width), axis=1, count=rows, bitorder="little")
    return bits.astype(np.float64)


def exact_stops(inside: Floats, good: Any, prior: Sequence[int]) -> Any:
    """Return the most weight that one answer serves in each set, for weights of any size."""
    weights, served, shift = np.array(prior, dtype=object), 0, 0
    small = sum(prior) < 2**62
    while weights.any():  # Floats add 36-bit digits exactly, and far faster than long integers.
        digits = (weights % 2**36).astype(np.float64)
        part = (inside @ (digits[:, None] * good)).astype(np.int64)
        served = served + ((part if small else part.astype(object)) << shift)
        weights, shift = weights >> 36, shift + 36
    return np.max(served, axis=1)


class CoinReplies:
    """Dynamic programming over tallies: how often each arm has given each of its two rewards."""

    exhaustive = True

    def __init__(self, problem: Problem, pulls: int, limit: Limit) -> None:
        self._limit, self._good = limit, problem.good
        if not is_within_reach(problem, pulls):
            raise OutOfReach
        assert problem.noise.bounds is not None
        self._rewards = problem.noise.bounds
        coins = _coins(problem)
        unit = math.lcm(*(chance.denominator for line in coins.values() for chance in line))
        whole = [[int(chance * unit) for chance in line] for line in coins.values()]
        sides = np.array([side for h in whole for side in ([unit - c for c in h], h)], dtype=object)
        # A tally is one integer, with a digit for each reward of each arm.
        steps = (pulls + 1) ** np.arange(len(sides), dtype=object).reshape(-1, 2)
        pairs = list(zip(coins, steps.tolist(), strict=True))

        def moves(tally: int) -> _Moves:
            limit.spend(2 * len(sides))
            return [(arm, [tally + low, tally + high]) for arm, (low, high) in pairs]

        self._process, self._whole = DecisionProcess(0, pulls, moves, 0), unit**pulls
        likelihoods = [np.full((1, len(self._good)), self._whole, dtype=object)]
        for *_, children in self._process.layers:
            parents, last_sides = np.divmod(np.unique(children, return_index=True)[1], len(sides))
            likelihoods.append(likelihoods[-1][parents] // unit * sides[last_sides])
        self._exact = np.concatenate(likelihoods)  # Of one path to each state, times the whole.
        self._likelihood = (self._exact / self._whole).astype(np.float64)

    def reply(self, prior: Floats) -> Column:
        served = self._likelihood @ (prior[:, None] * self._good)
        stops = served.max(axis=1)
        values = self._process.values(stops)
        paths, ends = {0: 1}, []

        def step(state: int) -> Step[int]:
            self._limit.spend(20)
            move = self._process.best_move(state, values, stops[state])
            if move is None:
                ends.append((state, int(served[state].argmax())))
                return ends[-1][1], ()
            for child in move[1]:
                paths[child] = paths.get(child, 0) + paths[state]
            return move[0], zip(self._rewards, move[1], strict=True)

        tree = grow(0, step)
        states, answers = map(list, zip(*ends, strict=True))
        counts = np.array([paths[state] for state in states], dtype=object)
        won = counts @ (self._exact[states] * self._good[:, answers].T)
        return tree, np.array([Fraction(part, self._whole) for part in won], dtype=object)

    def upper_bound(self, prior: Sequence[int]) -> Fraction:
        weighted = self._exact * np.array(prior, dtype=object)
        answers = np.unique(self._good.T[self._good.any(axis=0)], axis=0)
        stops = np.max([weighted[:, good].sum(axis=1) for good in answers], axis=0)
        return Fraction(self._process.values(stops)[0], self._whole * sum(prior))


def _coins(problem: Problem) -> dict[int, list[Fraction]]:
    """Return each row's chance of the high reward, on one arm for each different experiment.

    A constant arm tells nothing, and an arm tells no more than its mirror image.
    """
    assert problem.noise.bounds is not None
    low, high = map(rational, problem.noise.bounds)
    coins, seen = {}, set()
    for arm, cells in enumerate(zip(*problem.table.fractions(), strict=True)):
        chances = tuple((cell - low) / (high - low) for cell in cells)
        if len(set(chances)) > 1 and chances not in seen:
            coins[arm] = list(chances)
            seen |= {chances, tuple(1 - chance for chance in chances)}
    return coins


def is_within_reach(problem: Problem, pulls: int) -> bool:
    """Tell whether the tallies of this many pulls fit in memory."""
    if pulls > _MAX_PULLS or problem.table.means.size > 10_000:
        return False
    sides = 2 * len(_coins(problem))
    states = math.comb(pulls + sides, pulls)
    width = sum(problem.table.shape) * (1 + pulls / 20)  # Exact likelihoods grow with the pulls.
    return states <= _MAX_STATES and states * width <= _MAX_LIKELIHOODS
