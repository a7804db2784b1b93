"""The sample complexity of best-arm identification with nothing assumed, and optimal weights."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from argbest.core.arms import Floats
from argbest.core.problem import Problem, require_means
from argbest.errors import InputError, unknown
from argbest.results import columns
from argbest.solvers.result import Measure
from argbest.solvers.transport import EDGE, balance, divergence, meeting

_MOST_RIVALS = 300  # For a lower bound. Leaving the furthest out only lowers it a little.


@dataclass(frozen=True)
class CharacteristicTime(Measure):
    """The pulls per unit of ln(1/delta) that the best learner needs, as delta goes to 0.

    Attributes:
        weights: The shares of pulls that achieve `upper`.
        rivals: For each other arm, the means of the best arm and of that arm in the nearest
            scenario where the best arm is bad. They force `lower`.
    """

    weights: dict[Any, float]
    rivals: dict[Any, tuple[float, float]]

    @property
    def value(self) -> float | None:
        close = math.isclose(self.lower, self.upper, rel_tol=1e-5)
        return float(self.lower) if close else None

    @property
    def certificate(self) -> dict[str, Any]:
        return {"weights": self.weights, "rivals": self.rivals}

    def __str__(self) -> str:
        heaviest = sorted(self.weights.items(), key=lambda item: -item[1])[:15]
        lines = [(arm, f"{weight:.3f}") for arm, weight in heaviest]
        return f"{self.headline()}\n{columns(['arm', 'share of pulls'], lines)}"


def characteristic_time(problem: Problem, *, scenario: Any = None) -> CharacteristicTime:
    """Return the characteristic time and optimal weights of one scenario, assuming nothing.

    These are T* and w* of Garivier & Kaufmann (2016), with a rival needing to lead by eps.
    Bounded rewards are taken to sit on their bounds, and all others to be Gaussian.

    Args:
        problem: A problem on a table, with noise of a known size.
        scenario: The row's name, where there are several.

    Examples:
        >>> round(characteristic_time(Problem([[1, 0]], eps=0, noise="gaussian:1")).value, 3)
        8.0
    """
    require_means(problem)
    if not problem.noise.spread:
        raise InputError(
            "The characteristic time needs noise of a known size, such as `noise='bernoulli'` or "
            "gaussian:SD."
        )
    means, bounded, eps = _instance(problem, chosen_row(problem, scenario))
    best, name = int(np.argmax(means)), "characteristic time"
    weights = np.eye(1, len(means), best)[0]
    if len(means) == 1 or (bounded and eps >= 1):
        return CharacteristicTime(name, 0.0, 0.0, _named(problem, weights), {})
    balance(bounded, means, eps, weights)
    lower, upper, points = _bounds(bounded, means, eps, weights)
    outward = problem.scale.outward
    rivals = {problem.arms[arm]: (outward(m), outward(m + eps)) for arm, m in points.items()}
    return CharacteristicTime(name, lower, max(lower, upper), _named(problem, weights), rivals)


def unstructured_lower_bound(problem: Problem, row: int) -> float:
    """Bound from below the expected pulls, in this row, of any learner that is right on all means.

    It is the larger of two changes of measure; docs/proofs/independent-arms.md has both. Noise of
    unknown size is taken to have sd 1. The lower bound is for independent trials.
    """
    (means, bounded, eps), delta = _instance(problem, row), problem.delta
    good = problem.good[row]
    if len(means) == 1 or delta >= 0.5 or (bounded and eps >= 1):
        return 0.0
    if problem.noise.is_exact:
        return max(len(means) * (1 - delta) - 1, len(means) * (1 - 2 * delta))
    lower_bound = max(1 - 2 * delta, _every_arm_bound(bounded, means, eps, good, delta))
    if (likeliest := (1 - delta) / np.count_nonzero(good)) > delta:
        near = np.sort(means)[-_MOST_RIVALS - 1 :]
        weights = np.zeros(len(near))
        balance(bounded, near, eps, weights)
        time = _bounds(bounded, near, eps, weights)[0]
        lower_bound = max(lower_bound, time * divergence(True, float(likeliest), delta))
    return lower_bound


def _every_arm_bound(bounded: bool, means: Floats, eps: float, good: Any, delta: float) -> float:
    """Each arm might be eps above the best, and only one of them can be the usual answer."""
    above = float(means.max()) + eps
    costs = np.array([divergence(bounded, mean, above) for mean in means.tolist()])
    if (costs[good] == 0).any():  # With eps = 0, the best arm needs no moving.
        ties = np.count_nonzero(costs == 0)
        return math.inf if ties > 1 else _every_bad_arm(costs[~good], delta)
    lower_bound, scales = _every_bad_arm(costs[~good], delta), 1 / costs[good & np.isfinite(costs)]
    if not len(scales):
        return lower_bound
    prices = scales.max() * np.geomspace(1e-3, 1e3, 121)  # Lagrange multipliers: any gives a bound.
    duals = (-scales @ np.log(delta + (1 - delta) * np.exp(-p / scales)) - p for p in prices)
    return lower_bound + max(0.0, *map(float, duals))


def _every_bad_arm(costs: Floats, delta: float) -> float:
    return float(np.sum(1 / costs[costs > 0])) * divergence(True, delta, 1 - max(delta, EDGE))


def _bounds(
    bounded: bool, means: Floats, eps: float, weights: Floats
) -> tuple[float, float, dict[int, float]]:
    """Bound the characteristic time from both sides. Any weights give valid bounds."""
    best = int(np.argmax(means))
    high, lead = float(means[best]), float(weights[best])
    if eps == 0 and np.count_nonzero(means == high) > 1:
        return math.inf, math.inf, {}
    points, cheapest, time, load = {}, math.inf, 0.0, 0.0
    for arm, (mean, weight) in enumerate(zip(means.tolist(), weights.tolist(), strict=True)):
        if arm != best:
            inner = [min(max(m, EDGE), 1 - EDGE) if bounded else m for m in (high, mean)]
            point = points[arm] = meeting(bounded, inner[0], inner[1], weight / lead, eps)
            own, rival = divergence(bounded, high, point), divergence(bounded, mean, point + eps)
            cheapest = min(cheapest, lead * own + weight * rival)
            if 0 < rival < math.inf:
                time, load = time + 1 / rival, load + own / rival
    return time / max(1.0, load), 1 / cheapest if cheapest > 0 else math.inf, points


def _instance(problem: Problem, row: int) -> tuple[Floats, bool, float]:
    means, bounded = problem.scale.inward(problem.table.means[row]), bool(problem.noise.bounds)
    if np.isnan(means).any():
        problem.table.require_complete()
    return (
        np.clip(means, 0.0, 1.0) if bounded else means,
        bounded,
        problem.scale.length(problem.eps),
    )


def chosen_row(problem: Problem, scenario: Any) -> int:
    """Return the row of a named scenario. A table of one row needs no name."""
    names = [str(name) for name in problem.table.scenarios]
    if scenario is None and len(names) > 1:
        raise InputError(
            f"This is a measure of one scenario, and the table has {len(names):,}. Say which one, "
            f"such as {names[0]!r}, with `characteristic_time(problem, scenario=NAME)`."
        )
    if scenario is not None and str(scenario) not in names:
        raise unknown("scenario", str(scenario), names)
    return 0 if scenario is None else names.index(str(scenario))


def _named(problem: Problem, weights: Floats) -> dict[Any, float]:
    return dict(zip(problem.arms, weights.tolist(), strict=True))
