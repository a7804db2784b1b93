"""Query complexity and success under noise: exact for small two-valued games, else bounded."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.measures.error_bounds import Rule, lower_bounds, upper_bounds
from argbest.solvers import change_of_measure
from argbest.solvers.lower_bounds import Bound
from argbest.solvers.search.best_responses import CoinReplies, answers_alone, is_within_reach
from argbest.solvers.search.column_generation import Value, play
from argbest.solvers.search.limit import Limit, OutOfReach
from argbest.solvers.search.max_gap import max_gap
from argbest.solvers.search.non_adaptive import smallest_set
from argbest.solvers.search.randomised import Needed, best_chance, fewest_pulls, without_pulls
from argbest.solvers.search.version_space import Space
from argbest.solvers.search.zero_error import Sure, shallowest_tree
from argbest.solvers.snapping import Snapping
from argbest.solvers.trees import Mixture, Tree, surely

_NOISE_FREE = "the same table without noise"
_SNAP = "snapping onto a noise-free tree (Brukhim et al., Theorem 16)"
_GAME = "the exact game"
_ADAPTIVE = "the lower bound for adaptive learners"
_SIDE_WORK = 2e6
_LOWER_BOUND_ROWS = 64


@dataclass
class NoisyPulls:
    """Lower and upper bounds on the pulls, and the exact game's evidence where it was played."""

    noise: str
    bounds: list[Bound] = field(default_factory=list)
    mixture: Mixture = ()
    prior: list[int] = field(default_factory=list)

    @property
    def lower(self) -> float:
        """The best lower bound."""
        return max((b.pulls for b in self.bounds if b.side == "lower"), default=0)

    @property
    def upper(self) -> float:
        """The best upper bound."""
        return min((b.pulls for b in self.bounds if b.side == "upper"), default=math.inf)

    def add(self, name: str, side: Literal["lower", "upper"], pulls: float) -> None:
        """Note a bound, in place of an earlier one of its name."""
        if pulls < math.inf:
            learner = "snap" if name == _SNAP else None
            self.bounds = [b for b in self.bounds if (b.name, b.side) != (name, side)]
            self.bounds.append(Bound(name, side, "worst-case pulls", learner, pulls, self.noise))


def noisy_pulls(problem: Problem, limit: Limit, *, adaptive: bool) -> NoisyPulls:
    """Bound the least hard cap on pulls that errs with at most delta in every row."""
    space, target = _space(problem), 1 - problem.exact_delta
    found, guess = NoisyPulls(str(problem.noise)), without_pulls(space)
    if guess.lower >= target:
        found.add("one draw of an arm (gamma)", "upper", 0)
        found.mixture = guess.mixture
        return found
    sure = shallowest_tree(space, limit.share(0.1, work=_SIDE_WORK))
    free = fewest_pulls(sure, target, limit.share(0.1, work=_SIDE_WORK))
    fixed = 0 if adaptive else _fixed_without_noise(sure, target, limit)
    found.add(_NOISE_FREE, "lower", max(free.lower, fixed))
    for rule in _in_time(upper_bounds(problem, adaptive=adaptive), limit):
        found.add(rule.name, "upper", rule.pulls(problem.delta))
    for rule in _in_time(lower_bounds(problem, guess.upper, guess.prior), limit):
        found.add(rule.name, "lower", rule.pulls(problem.delta))
    found.add("change of measure", "lower", _change_of_measure(problem, guess, limit.share(0.2)))
    if adaptive and not limit.is_spent:
        found.add(_SNAP, "upper", _snapped_pulls(problem, sure, free, limit.share(0.1)))
        if problem.noise.bounds is not None:
            with contextlib.suppress(OutOfReach):
                _bisect_game(problem, space, found, limit)
    elif problem.noise.bounds is not None and not limit.is_spent:
        found.add(_ADAPTIVE, "lower", noisy_pulls(problem, limit, adaptive=True).lower)
    return found


def noisy_success(problem: Problem, pulls: int, limit: Limit) -> tuple[Value, str, str]:
    """Bound the best worst-case chance of a good answer, and name each bound's source."""
    space = _space(problem)
    guess = without_pulls(space)
    if pulls == 0 or guess.lower == 1:
        return guess, "gamma", "gamma"
    if problem.noise.bounds is not None:
        with contextlib.suppress(OutOfReach):
            stage = limit.share(0.9)
            exact = play(CoinReplies(problem, pulls, stage), answers_alone(space), stage, None)
            if exact.upper - exact.lower < 1e-3:
                return exact, _GAME, _GAME
    sure = shallowest_tree(space, limit.share(0.1, work=_SIDE_WORK))
    free = best_chance(sure, pulls, limit.share(0.3, work=_SIDE_WORK))
    reached = [(1 - r.error(pulls), r.name) for r in _in_time(upper_bounds(problem), limit)]
    widened = _widest_tree(sure, limit.share(0.1))
    for chance, trees in ((1.0, [widened]), (free.lower, [tree for _, tree in free.mixture])):
        plans = [Snapping(tree, problem.noise).within_pulls(pulls) for tree in trees]
        reached.append((chance * (1 - max(plan.error if plan else 1 for plan in plans)), _SNAP))
    barred = [(1 - r.error(pulls), r.name) for r in lower_bounds(problem, guess.upper, guess.prior)]
    low, how = max([(float(guess.lower), "gamma"), *((c * (1 - 1e-12), n) for c, n in reached)])
    high, why = min([(float(free.upper), _NOISE_FREE), *barred])
    return Value(Fraction(low), Fraction(high), ()), how, why


def _in_time(rules: Iterator[Rule], limit: Limit) -> Iterator[Rule]:
    """Yield the first rule, which is cheap, and the others while time remains."""
    for rule in rules:
        yield rule
        if limit.is_spent:
            return


def _space(problem: Problem) -> Space:
    if problem.noise.spread is None:
        raise InputError(
            "With noise of unknown size, no fixed number of pulls is enough. "
            "State it, as in `noise='gaussian:0.5'`."
        )
    if problem.blocks is not None:
        raise InputError(
            "These bounds need independent trials, and paired ones are not. Drop `block=`."
        )
    return Space(problem)


def _fixed_without_noise(sure: Sure, target: Fraction, limit: Limit) -> int:
    """Return a lower bound on the exact pulls of a learner that fixes them beforehand."""
    fixed = smallest_set(sure, limit.share(0.1, work=_SIDE_WORK))
    stage = limit.share(0.1, work=_SIDE_WORK)
    return fewest_pulls(fixed, target, stage, adaptive=False).lower


def _change_of_measure(problem: Problem, guess: Value, limit: Limit) -> int:
    """A hard cap is at least the expected pulls in any one row. Try the hardest rows first."""
    stated = problem.replace(noise=f"gaussian:{problem.noise.spread}")
    stated = stated if problem.noise.basis == "replicates" else problem
    lower_bound = 0.0
    with contextlib.suppress(OutOfReach):
        for row in np.argsort(np.array(guess.prior, dtype=object))[::-1][:_LOWER_BOUND_ROWS]:
            limit.check()
            lower_bound = max(lower_bound, change_of_measure.scenario_lower_bound(stated, int(row)))
    return math.ceil(lower_bound * (1 - 1e-6))


def _widest_tree(sure: Sure, limit: Limit) -> Tree:
    stage = limit.share(1, work=_SIDE_WORK)
    return max_gap(sure, surely(sure.tree), sure.upper, Fraction(1), stage).mixture[0][1]


def _snapped_pulls(problem: Problem, sure: Sure, free: Needed, limit: Limit) -> float:
    """Snap onto the widest sure tree, or onto a mixture with what it leaves of delta."""
    least = math.inf
    for spare, trees in (
        (problem.delta, [_widest_tree(sure, limit)]),
        (float(1 - (1 - problem.exact_delta) / free.chance), [tree for _, tree in free.mixture]),
    ):
        if spare > 0:
            plans = [Snapping(tree, problem.noise).within_error(spare) for tree in trees]
            least = min(least, max(plan.pulls if plan else math.inf for plan in plans))
    return least


def _bisect_game(problem: Problem, space: Space, found: NoisyPulls, limit: Limit) -> None:
    """Gallop up from the lower bound, since each pull makes a game far dearer, then bisect."""
    target, step = 1 - problem.exact_delta, 0
    while (low := int(found.lower)) < found.upper:
        pulls = int(min(low + step, (low + found.upper - 1) / 2))
        while pulls > low and not is_within_reach(problem, pulls):
            pulls -= 1
        value = play(CoinReplies(problem, pulls, limit), answers_alone(space), limit, target)
        if value.lower >= target:
            found.add(_GAME, "upper", pulls)
            found.mixture = value.mixture
        elif value.upper < target:
            found.add(_GAME, "lower", pulls + 1)
            found.prior, step = value.prior, 1 + pulls // 4
        else:
            return
    if not found.mixture:  # The proofs' bounds were tight, so fetch evidence that can be checked.
        value = play(CoinReplies(problem, low, limit), answers_alone(space), limit, target)
        found.mixture = value.mixture if value.lower >= target else ()
    if low and not found.prior:
        value = play(CoinReplies(problem, low - 1, limit), answers_alone(space), limit, target)
        found.prior = value.prior if value.upper < target else []
