"""Raise the lower bound on expected pulls, by adding beliefs where the hints are worth most."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import entr

from argbest.core.arms import Floats, Ints
from argbest.core.problem import Problem
from argbest.jit import compiled
from argbest.measures.pomdp.belief_graph import STOP, Graph, extended, flow, settle, split
from argbest.measures.pomdp.lagrangian import Prices, Record
from argbest.measures.pomdp.simplex import Simplex
from argbest.measures.pomdp.value_iteration import Plans, first_places, unseen
from argbest.measures.sequential_checks import Relaxation
from argbest.solvers.search.limit import Limit

_GROWTH = 0.15  # The share of beliefs added in a round.
_FEWEST_ADDED = 8
_RESPLIT = 4  # Pulls split anew, for each belief added.
_SCANS = 2
_FAINT = 0.4  # A row's share of a belief, in units of delta.
_MOST_FAINT = 0.025
_CAUTIONS = (1.0, 1.1, 1.0, 0.9)  # Rounds scale the errors' prices by these in turn.
_NEWS = 0.01  # What a nat in a hint counts for, as a share of the cost to come.
_CONTENDING = 0.15  # A share of the gap between a belief's value and its plan's cost.
_ROUGH = 0.02  # In pulls.
_NOTHING, _ROUNDING = 1e-12, 1e-9
_MOST_ROUNDS, _MOST_SWEEPS = 40, 1000
_SPLITS_AT_ONCE = 2000
_WORK_PER_PRODUCT = 1e-3
_WORK_PER_CALL = 200.0


@functools.cache
def compiled_steps() -> dict[Any, Callable[..., int]]:
    """Return the graph's steps in machine code. Looking them up costs more than most calls."""
    graph, costs, places = Graph.start(np.ones((2, 2))), np.ones(1), np.zeros(1, dtype=np.int64)
    examples: dict[Any, tuple[Any, ...]] = {
        settle: (graph, costs, costs, 1.0, 1),
        flow: (graph, costs, costs, 1.0, 1),
        split: (graph, Simplex.start(2), places, places, 1),
    }
    return {
        step: compiled(step, *given, subject=f"the solver's step {step.__name__}")
        for step, given in examples.items()
    }


class Hinted:
    """The easier problem, in which each pull comes with a hint. `plans` guides its growth."""

    def __init__(self, problem: Problem, plans: Plans, limit: Limit) -> None:
        self.graph = Graph.start(plans.chances)
        self._plans, self._limit, self._delta = plans, limit, problem.delta
        self._rows = len(problem.good)
        self._simplex = Simplex.start(self._rows)
        self._cautions = itertools.cycle(_CAUTIONS)
        self._passed_over: Any = np.zeros(0)
        self._planned = np.zeros(0)  # What the best plan costs at each belief.

    def grow(self, prices: Prices, size: int) -> bool:
        """Add beliefs up to this size, and tell whether any were worth adding."""
        before, idle = len(self.graph.values), 0
        self._planned = np.zeros(0)
        for _ in range(_MOST_ROUNDS):
            if len(self.graph.values) >= size or idle == len(_CAUTIONS):
                break
            turn = Prices(prices.pulls, prices.errors * next(self._cautions))
            idle = 0 if self._grow_once(turn) else idle + 1
        return len(self.graph.values) > before

    def solve(
        self, prices: Prices, slack: float, extra: Floats | None = None
    ) -> tuple[Floats, Record]:
        """Solve to within `slack` pulls a step. Return each belief's visits, and the record.

        Runs start at the even belief, and `extra` ones at the first beliefs.
        """
        graph, (wrong, stop_costs) = self.graph, self._stops(prices)
        sweeps = compiled_steps()[settle](
            graph, graph.beliefs @ prices.pulls, stop_costs, slack, _MOST_SWEEPS
        )
        self._spend(sweeps * graph.shares.size)
        waiting, visits = np.zeros((2, len(graph.values)))
        if extra is not None:
            waiting[: len(extra)] = extra
        waiting[self._rows] += self._rows
        sweeps = compiled_steps()[flow](
            graph, waiting, visits, slack * self._delta / 20, _MOST_SWEEPS
        )
        self._spend(sweeps * 2 * graph.beliefs.size)
        stops = graph.moves == STOP
        return visits, Record((visits * ~stops) @ graph.beliefs, (visits * stops) @ wrong)

    def certificate(self, prices: Prices, slack: float) -> Relaxation:
        """Solve at these prices, and return a copy of all that a checker needs."""
        self.solve(prices, slack)
        graph = self.graph
        values, shares = (np.where(x > _NOTHING**4, x, 0.0) for x in (graph.values, graph.shares))
        weights, penalties = prices.pulls, prices.errors / self._delta
        return Relaxation(weights, penalties, graph.beliefs, values, graph.parts.copy(), shares)

    def _stops(self, prices: Prices) -> tuple[Floats, Floats]:
        """Return the errors of each belief's best answer, in units of delta, and their cost."""
        beliefs, bad = self.graph.beliefs, self._plans.bad
        wrong = beliefs * bad[((beliefs * prices.errors) @ bad.T).argmin(axis=1)] / self._delta
        return wrong, wrong @ prices.errors

    def _grow_once(self, prices: Prices) -> bool:
        """Split the pulls with the best hints anew, and add beliefs where that is not enough."""
        visits, graph = self.solve(prices, _ROUGH, self._passed_over)[0], self.graph
        unplanned = graph.beliefs[len(self._planned) :]
        planned = (self._plans.costs_for(unplanned) * unplanned).sum(axis=1)
        self._planned = np.r_[self._planned, planned]
        beliefs, sides, weights = self._contenders(visits)
        worth_of = self._hint_values(prices, beliefs, sides)
        wanted = _FEWEST_ADDED + int(_GROWTH * len(visits))
        chosen = _largest(weights * worth_of(), _RESPLIT * wanted)
        before = self._later(beliefs[chosen], sides[chosen])
        self._split(beliefs[chosen], sides[chosen], _SCANS + 1)
        risen = weights[chosen] @ (self._later(beliefs[chosen], sides[chosen]) - before)
        after = _scaled(graph.beliefs[beliefs[chosen]] * graph.chances[sides[chosen]], _NOTHING)
        places, worth = first_places(graph.beliefs, after), (weights * worth_of())[chosen]
        fresh = np.flatnonzero(places == len(visits) + np.arange(len(places)))
        fresh = fresh[_largest(worth[fresh], wanted)]

        # A known belief may be passed over only because its own splits are stale, so visit it next.
        passed = (places < len(visits)) & (worth > _NOTHING)
        arriving = weights[chosen] * graph.shares[beliefs[chosen], sides[chosen]].sum(axis=1)
        self._passed_over = np.bincount(places[passed], arriving[passed], len(visits))
        beliefs, sides, after = beliefs[chosen[fresh]], sides[chosen[fresh]], after[fresh]

        # Beliefs that rule out their faint rows serve many others as parts, so they come first.
        plain = _scaled(after, min(_FAINT * self._delta, _MOST_FAINT))
        fresh = unseen(graph.beliefs, plain)
        after[fresh] = plain[fresh]
        fresh = unseen(graph.beliefs, after)
        self.graph = graph = extended(graph, after[fresh], graph.parts[beliefs, sides][fresh])
        new, every_side = np.arange(len(visits), len(graph.values)), np.arange(len(graph.chances))
        self._split(np.repeat(new, len(every_side)), np.tile(every_side, len(new)), _SCANS)
        compiled_steps()[settle](
            graph, graph.beliefs @ prices.pulls, self._stops(prices)[1], _ROUGH, 1
        )
        self._split(beliefs, sides, 1)
        self._refresh()
        return bool(len(new) or risen > _ROUNDING * graph.values[self._rows])

    def _refresh(self) -> None:
        """Split every belief's best pull anew. A stale one drags down all that lead to it."""
        moves = self.graph.moves
        due = np.repeat(np.flatnonzero(moves != STOP), 2)
        self._split(due, 2 * moves[due] + np.arange(len(due)) % 2, _SCANS)

    def _contenders(self, visits: Floats) -> tuple[Ints, Ints, Floats]:
        """Return the beliefs and sides of the best pulls and their close rivals, with weights."""
        graph = self.graph
        pulling = np.flatnonzero((graph.moves != STOP) & (visits > 0))
        later = (graph.shares[pulling] * graph.values[graph.parts[pulling]]).sum(axis=2)
        later = later[:, ::2] + later[:, 1::2]
        room = np.maximum(self._planned[pulling] - graph.values[pulling], _NOTHING)
        close = 1 - (later - later.min(axis=1, keepdims=True)) / (_CONTENDING * room[:, None])
        places, sides = np.nonzero(np.repeat(close > 0, 2, axis=1))
        return pulling[places], sides, visits[pulling[places]] * close[places, sides // 2]

    def _later(self, beliefs: Ints, sides: Ints) -> Floats:
        """Return the value of what these beliefs become on these sides."""
        graph = self.graph
        return (graph.shares[beliefs, sides] * graph.values[graph.parts[beliefs, sides]]).sum(1)

    def _hint_values(self, prices: Prices, beliefs: Ints, sides: Ints) -> Callable[[], Floats]:
        """Return a function that tells what the hints after these pulls are worth, as they stand.

        That is the gain from following a plan for each part in place of one for the whole. The
        plans are coarse, so the information in the hint counts a little too.
        """
        graph, after = self.graph, self.graph.beliefs[beliefs] * self.graph.chances[sides]
        whole = (self._plans.costs_for(after) * after).sum(axis=1)
        concern = prices.pulls + prices.errors / (prices.errors.sum() + _NOTHING)
        doubts, doubt = (
            entr(x * concern).sum(1) - entr(x @ concern) for x in (graph.beliefs, after)
        )
        rate = _NEWS * whole / (after @ concern + _NOTHING)
        self._spend(100 * (after.size + graph.beliefs.size))

        def worth() -> Floats:
            parts, shares = graph.parts[beliefs, sides], graph.shares[beliefs, sides]
            gain = whole - (shares * self._planned[parts]).sum(axis=1)
            gain += rate * (doubt - (shares * doubts[parts]).sum(axis=1))
            unsettled = whole - self._later(beliefs, sides) > _ROUNDING * whole
            return gain * (gain > _ROUNDING * whole) * unsettled

        return worth

    def _split(self, beliefs: Ints, sides: Ints, scans: int) -> None:
        for start in range(0, len(beliefs), _SPLITS_AT_ONCE):
            some = beliefs[start : start + _SPLITS_AT_ONCE], sides[start : start + _SPLITS_AT_ONCE]
            made = compiled_steps()[split](self.graph, self._simplex, *some, scans)
            self._spend(made * self.graph.beliefs.size / 3 + len(some[0]) * 8 * self._rows**4)

    def _spend(self, products: float) -> None:
        self._limit.spend(_WORK_PER_CALL + _WORK_PER_PRODUCT * products)


def _largest(worth: Floats, count: int) -> Ints:
    order = np.argsort(-worth, kind="stable")[:count]
    return order[worth[order] > _NOTHING]


def _scaled(beliefs: Floats, least: float) -> Floats:
    """Rule out the rows with less than this share, and scale the beliefs to sum to 1."""
    kept = beliefs * (beliefs >= least * beliefs.sum(axis=1, keepdims=True))
    return kept / kept.sum(axis=1, keepdims=True)
