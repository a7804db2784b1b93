"""Real learners for a table of coins, by point-based value iteration.

A plan is a pull followed by an older plan for each reward, or an answer. So its expected pulls and
its errors in every row are known exactly, and hold at any prices. Each sampled belief keeps the
best plan found for it.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.problem import Problem
from argbest.measures.pomdp.lagrangian import Prices, Record
from argbest.measures.sequential_checks import ANSWER, Machine, reward_chances
from argbest.solvers.search.limit import Limit, OutOfReach

_MOST_CELLS = 20_000_000  # Plans times rows.
_CELLS_AT_ONCE = 2**16
_LONGEST_RUN = 5000
_STRAY = 0.05  # How often a sampling run pulls at random.
_LINGER = 0.7  # How often it goes on where the plans would stop.
_FIRST_SLACK = 1e-3
_LEAST_GAIN = 1e-3  # A new plan must save this share of the slack.
_SINGLE_PRECISION = 1e-6  # With more slack than this, it chooses well enough.
_LEAST_PENALTY = 1e-3
_FAINTEST, _DIGITS = 1e-12, 9  # Beliefs are the same if their logarithms agree this far.
_WORK_PER_PAIR = 1.5e-3
_WORK_PER_CALL = 150.0


class Plans:
    """The first plans are the answers, one for each arm."""

    def __init__(self, problem: Problem, limit: Limit) -> None:
        self.chances, self._delta, self._limit = reward_chances(problem), problem.delta, limit
        self.bad = (~problem.good).T.astype(np.float64)
        arms, rows = self.bad.shape
        self.beliefs = np.full((arms, rows), 1 / rows)
        self.slack = _FIRST_SLACK
        self._rng = np.random.default_rng(0)
        self._arms, self._then = [np.arange(arms)], [np.full((arms, 2), ANSWER)]  # By generation.
        self._count = arms
        self._held = np.arange(arms)
        self._records = np.stack([np.zeros_like(self.bad), self.bad / problem.delta], axis=1)
        self.price(Prices(np.ones(rows), np.ones(rows)))

    def price(self, prices: Prices) -> None:
        """Take these prices from now on."""
        self._prices = prices
        self._costs = self._records[:, 0] * prices.pulls + self._records[:, 1] * prices.errors
        self._distinct = np.unique(self._held, return_index=True)[1]

    def costs_for(self, beliefs: Floats) -> Floats:
        """Return the cost in each row of the best plan for each of these beliefs."""
        return self._costs[self._best_for(beliefs)]

    def openings(self, count: int) -> dict[int, Record]:
        """Return the best plans to start with, by their numbers."""
        order = np.argsort(self._costs[self._distinct].sum(axis=1), kind="stable")[:count]
        return {int(self._held[k]): Record(*self._records[k].copy()) for k in self._distinct[order]}

    def sample(self, count: int, *, bold: bool) -> None:
        """Add beliefs that runs of the plans meet. A `bold` run goes on until it is nearly sure."""
        (weights, penalties), rng = self._prices, self._rng
        concern = weights + penalties / max(penalties.sum(), _LEAST_PENALTY) + 0.5 / len(weights)
        truths = rng.choice(len(weights), max(8, count // 4), p=concern / concern.sum())
        beliefs = np.full((len(truths), len(weights)), 1 / len(weights))
        met = [beliefs]
        while len(beliefs) and len(met) < _LONGEST_RUN:
            arms, _, cost = self._look_ahead(beliefs)
            stop = (beliefs @ self._costs[: len(self.bad)].T).min(axis=1)
            lingers = rng.random(len(arms)) < (1 if bold else _LINGER)
            going = (cost < stop) | (lingers & (stop > beliefs @ weights))
            strays = (rng.random(len(arms)) < _STRAY) | (cost >= stop)
            arms = np.where(strays, rng.integers(len(self.bad), size=len(arms)), arms)[going]
            beliefs, truths = beliefs[going], truths[going]
            rewards = rng.random(len(arms)) < self.chances[2 * arms + 1, truths]
            beliefs = beliefs * self.chances[2 * arms + rewards]
            met.append(beliefs := beliefs / beliefs.sum(axis=1, keepdims=True))
        self.add(np.concatenate(met), count)

    def add(self, new: Floats, count: int) -> None:
        """Add up to `count` of these beliefs: the first few, and others at random."""
        new = new[unseen(self.beliefs[len(self.bad) :], new)]
        nearest_first = min(len(new), 1 + len(self.chances))
        chosen = np.r_[
            :nearest_first, nearest_first + self._rng.permutation(len(new) - nearest_first)
        ]
        self.beliefs = np.concatenate([self.beliefs, new[chosen[:count]]])
        best = np.r_[: len(self._held), self._best_for(self.beliefs[len(self._held) :])]
        self._held, self._records = self._held[best], self._records[best]
        self.price(self._prices)

    def improve(self) -> float:
        """Give each belief the best of its pulls and the old plans. Return the share gained."""
        answers = len(self.bad)
        beliefs = self.beliefs[answers:]
        if self._count * beliefs.shape[1] > _MOST_CELLS:
            raise OutOfReach
        arms, then, cost = self._look_ahead(beliefs)
        best = self._best_for(beliefs)
        before = (beliefs * self._costs[answers:]).sum()
        old = (beliefs * self._costs[best]).sum(axis=1)
        better = np.flatnonzero(cost < old * (1 - self.slack * _LEAST_GAIN))
        arms, then = arms[better], then[better]
        sides = self.chances.reshape(answers, 2, 1, -1)[arms]
        records = (sides * self._records[then]).sum(axis=1)
        records[:, 0] += 1
        self._arms.append(arms)
        self._then.append(self._held[then])
        self._held[answers:], self._records[answers:] = self._held[best], self._records[best]
        self._held[answers + better] = self._count + np.arange(len(better))
        self._records[answers + better] = records
        self._count += len(better)
        self.price(self._prices)
        return float(1 - (beliefs * self._costs[answers:]).sum() / before) if before else 0.0

    def machine(self, starts: dict[int, Fraction], spare: float) -> Machine:
        """Return a mixture of plans, cut short where runs arrive with chance `spare` in all."""
        arms, then = np.concatenate(self._arms), np.concatenate(self._then)
        answers, rows = self.bad.shape
        sides, reach = self.chances.reshape(answers, 2, rows), np.zeros((self._count, rows))
        reach[list(starts)] = np.array(list(starts.values()), dtype=np.float64)[:, None]
        end = self._count
        for generation in self._arms[:0:-1]:
            end -= len(generation)
            plans = end + np.flatnonzero(reach[end : end + len(generation)].any(axis=1))
            np.add.at(reach, then[plans], reach[plans, None] * sides[arms[plans]])
        most = reach.max(axis=1)
        most[[*starts, *range(answers)]] = np.inf
        met = answers + np.flatnonzero(most[answers:])
        flows = reach[met, None] * sides[arms[met]]
        for least in (*spare * 0.5 ** np.arange(30), 0.0):
            kept = most > least
            if flows[kept[met, None] & ~kept[then[met]]].sum(axis=0).max() <= spare:
                break
        numbers = np.cumsum(kept) - 1
        penalties = self._prices.errors + _LEAST_PENALTY
        numbers[~kept] = ((reach[~kept] * penalties) @ self.bad.T).argmin(axis=1)
        then = np.where(then[kept] == ANSWER, ANSWER, numbers[then[kept]])
        first = [(chance, int(numbers[plan])) for plan, chance in starts.items()]
        return Machine(first, arms[kept], then)

    def _best_for(self, beliefs: Floats) -> Ints:
        kind: Any = np.float32 if self.slack > _SINGLE_PRECISION else np.float64
        costs, best = self._costs[self._distinct].T.astype(kind), np.empty(len(beliefs), np.int64)
        self._limit.spend(_WORK_PER_CALL + _WORK_PER_PAIR * len(beliefs) * costs.shape[1])
        rough, step = beliefs.astype(kind), 1 + _CELLS_AT_ONCE // costs.shape[1]
        for start in range(0, len(beliefs), step):
            best[start : start + step] = (rough[start : start + step] @ costs).argmin(axis=1)
        return self._distinct[best]

    def _look_ahead(self, beliefs: Floats) -> tuple[Ints, Ints, Floats]:
        """Return each belief's best pull, the plans to follow it, and the cost of all that."""
        count, rows = beliefs.shape
        after = (beliefs[:, None] * self.chances).reshape(-1, rows)
        then = self._best_for(after)
        costs = np.einsum("br,br->b", after, self._costs[then]).reshape(count, -1, 2).sum(axis=2)
        best = np.arange(count), costs.argmin(axis=1)
        return best[1], then.reshape(count, -1, 2)[best], costs[best] + beliefs @ self._prices.pulls


def first_places(known: Floats, new: Floats) -> Ints:
    """Return where each new belief first occurs, among the known and then the new."""
    marks = np.round(np.log(np.concatenate([known, new]) + _FAINTEST), _DIGITS) + 0.0
    keys = marks.view(f"V{marks.itemsize * new.shape[1]}").ravel()
    _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return first[kinds[len(known) :]]


def unseen(known: Floats, new: Floats) -> Ints:
    """Return the places of the new beliefs that differ from all before them."""
    return np.flatnonzero(first_places(known, new) == len(known) + np.arange(len(new)))
