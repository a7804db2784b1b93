"""Foster et al.'s constrained coefficient at a centre, for Bernoulli rewards."""

import functools
import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from argbest.core.arms import Bools
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number
from argbest.solvers.covering import Mixture
from argbest.solvers.dec import inputs
from argbest.solvers.dec.center import Dec
from argbest.solvers.dec.distances import Distances, Hull
from argbest.solvers.dec.games import exact_game
from argbest.solvers.dec.losses import FREE_ANSWER, Answer, Losses
from argbest.solvers.dec.search import Solution, search
from argbest.solvers.search.limit import TIME_LIMIT, Limit

MAX_CELLS = 1024
_ROOT_GRID = 10**30


@dataclass(frozen=True)
class OriginalDec(Dec):
    """As `Dec`, with Hellinger distances, and with the expected gap to the best arm as the loss."""

    def _loss(self) -> str:
        return "an arm drawn from this p falls short of the best, on average, by"

    def _setting(self, problem: Problem, center: Mixture) -> tuple[Distances, Distances, Losses]:
        return *_hellinger(Hull(problem.table), center, self.radius), _Gaps(problem)


def original_dec(
    problem: Problem,
    *,
    radius: Number,
    center: inputs.Center,
    time_limit: Number = TIME_LIMIT,
) -> OriginalDec:
    """Return the least worst-case expected gap, among the rows near a centre.

    This is the constrained coefficient of Foster et al. (2023), as Hanneke & Wang give it in their
    equation 5. The squared Hellinger distance is the sum of (√P - √Q)², so it is at most 2. The
    problem's eps plays no part.

    Args:
        problem: A problem on a small table, with bernoulli noise.
        radius: How near the centre a row must be, in Hellinger distance.
        center: The rows' weights, as a list or by name, or "mean".
        time_limit: Seconds, after which the result is an interval.

    Examples:
        >>> problem = Problem(gallery.needle(k=2), eps=0.1, noise="bernoulli")
        >>> round(float(original_dec(problem, radius=1, center=[0.5, 0.5]).upper), 3)
        0.5
    """
    limit, table = Limit.of(time_limit), inputs.small_table(problem, MAX_CELLS)
    if not problem.noise.is_binary:
        raise InputError(
            "The original coefficient depends on the rewards' distribution, and is computed for "
            f"bernoulli noise, not {problem.noise}. State that noise."
        )
    weights, exact_radius = inputs.read_center(center, table), inputs.read_radius(radius)
    near, far = _hellinger(Hull(table), weights, exact_radius)
    gaps = _Gaps(problem)
    lower, plan, proof = search(far, gaps, limit=limit)
    if not np.array_equal(near.inside(plan.q), far.inside(plan.q)):  # A tie, to thirty digits.
        plan = search(near, gaps, limit=limit).plan
    solution = Solution(lower, plan, proof)
    return OriginalDec.from_solution("original dec", table, exact_radius, weights, near, solution)


class _Gaps:
    """The loss of an arm is how far it falls short of the row's best."""

    def __init__(self, problem: Problem) -> None:
        means = np.array(problem.table.fractions(), dtype=object) * (-1 if problem.minimize else 1)
        self._gaps = means.max(axis=1, keepdims=True) - means
        self._solved = functools.cache(self._solve)

    def solve(self, rows: Bools) -> Answer:
        return self._solved(tuple(np.flatnonzero(rows).tolist()))

    def upper_bound(self, p: Mixture, rows: Bools) -> Fraction:
        return max(self._gaps[rows][:, list(p)] @ list(p.values()), default=Fraction(0))

    def lower_bound(self, hard: Mixture) -> Fraction:
        return min(list(hard.values()) @ self._gaps[list(hard)])

    def _solve(self, rows: tuple[int, ...]) -> Answer:
        if not rows:
            return FREE_ANSWER
        value, p, hard = exact_game((-self._gaps[list(rows)]).tolist())
        return Answer(-value, -value, p, {rows[place]: weight for place, weight in hard.items()})


def _hellinger(hull: Hull, weights: Mixture, radius: Fraction) -> tuple[Distances, Distances]:
    """Bound the squared distances from below and from above. Rational ones are exact."""
    center, (rows, arms) = hull.point(weights), hull.means.shape
    bounds = np.empty((2, rows, arms), dtype=object)
    for row, arm in np.ndindex(rows, arms):
        mean = hull.cell(row, arm)
        ones, zeros = _root(mean * center[arm]), _root((1 - mean) * (1 - center[arm]))
        bounds[:, row, arm] = [max(2 - 2 * (ones[s] + zeros[s]), Fraction(0)) for s in (1, 0)]
    near, far = (Distances(side.astype(float), 1e-10, side.item, radius**2) for side in bounds)
    return near, far


def _root(square: Fraction) -> tuple[Fraction, Fraction]:
    """Bracket a square root."""
    scale = square.denominator * _ROOT_GRID
    whole = square.numerator * square.denominator * _ROOT_GRID**2
    below = math.isqrt(whole)
    return Fraction(below, scale), Fraction(below + (below**2 < whole), scale)
