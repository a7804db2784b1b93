"""A learner's best reply when every reward is one of two values, as with Bernoulli noise."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.exact import rational
from argbest.solvers.search.game import Column
from argbest.solvers.search.layers import Layer, Layers
from argbest.solvers.search.limit import Limit, OutOfReach
from argbest.solvers.trees import Step, grow

MAX_PULLS = 400
"""Likelihoods of longer runs would underflow."""

_MAX_STATES = 400_000
_MAX_CELLS = 6_000_000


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
        self._arms, highs = list(coins), list(coins.values())
        unit = math.lcm(*(chance.denominator for line in highs for chance in line))
        whole = [[int(chance * unit) for chance in line] for line in highs]
        sides = np.array([side for h in whole for side in ([unit - c for c in h], h)], dtype=object)
        self._whole = unit**pulls
        self._layers = Layers()
        self._exact = self._unfold(sides, unit, pulls)
        self._likelihood = (self._exact / self._whole).astype(np.float64)

    def reply(self, prior: Floats) -> Column:
        served = self._likelihood @ (prior[:, None] * self._good)
        stops = served.max(axis=1)
        values = self._layers.values(stops)
        paths, ends = {0: 1}, []

        def step(state: int) -> Step[int]:
            self._limit.spend(20)
            move = self._layers.best_move(state, values, stops[state])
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
        return Fraction(self._layers.values(stops)[0], self._whole * sum(prior))

    def _unfold(self, sides: np.ndarray, unit: int, pulls: int) -> np.ndarray:
        """Add the layers, and return the likelihood of one path to each state, times the whole."""
        steps = [(pulls + 1) ** side for side in range(len(sides))]  # A tally is one integer.
        tallies, start = [0], 0
        likelihoods = [np.full((1, len(self._good)), self._whole, dtype=object)]
        for _ in range(pulls if self._arms else 0):
            layer, end = Layer(), start + len(tallies)
            place: dict[int, int] = {}
            for state, tally in enumerate(tallies, start):
                self._limit.spend(2 * len(steps))
                children = [place.setdefault(tally + step, end + len(place)) for step in steps]
                for index, arm in enumerate(self._arms):
                    layer.add(state, arm, children[2 * index : 2 * index + 2])
            first = np.unique(layer.children, return_index=True)[1]
            parents, last_sides = np.divmod(first, len(sides))
            likelihoods.append(likelihoods[-1][parents] // unit * sides[last_sides])
            self._layers.add(layer)
            tallies, start = list(place), end
        return np.concatenate(likelihoods)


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
    if pulls > MAX_PULLS or problem.table.means.size > 10_000:
        return False
    sides = 2 * len(_coins(problem))
    states = math.comb(pulls + sides, pulls)
    width = sum(problem.table.shape) * (1 + pulls / 20)  # Exact likelihoods grow with the pulls.
    return states <= _MAX_STATES and states * width <= _MAX_CELLS
