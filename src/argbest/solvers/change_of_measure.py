"""Lower bounds on expected pulls in one row, by change of measure: for tables, shapes and sets.

Whatever is answered must be told apart from the means under which it is wrong.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from argbest.core.arms import Bools, Floats, Ints, span
from argbest.core.problem import Problem
from argbest.core.question import Question
from argbest.core.table import Table
from argbest.solvers.designs import leads_of, solve_design
from argbest.solvers.lp import Program

_ROWS_PER_ROUND = 40
_ROUNDS = 30
_LARGE = 10_000_000  # Cells. Such a table gets no more rounds once one gains under 1%.
_FEWEST_ROUNDS = 8
_CELLS_AT_ONCE = 2**16

_CELLS = 3_000_000
_JUST_OVER = 1e-6
_SINKS = (0.0, 0.05, 0.12, 0.25, 0.5)  # How much of the way the top comes down to meet a rival.
_STRIDES = (1.0, 1.15, 1.4, 2.0)

_MOST_RIVALS = 3000  # The nearest are kept. Leaving others out only lowers the bound.
_MOST_ARMS = 200


def scenario_lower_bound(problem: Problem, row: int) -> float:
    """Return a lower bound on any correct learner's expected pulls when this row is the truth.

    For each rival row, the pulls must carry enough Kullback-Leibler divergence to move the chance
    of answering one of the rival's bad arms from its value here down to delta. A rival that
    shares no good arm needs kl(1 - delta, delta). For the others the need depends on the law of
    the answer, which the linear program also chooses; tangents bound it from below.
    """
    good, delta = problem.good, problem.delta
    answers = np.flatnonzero(good[row])
    refuses = ~good[:, answers]
    rivals = np.flatnonzero(refuses.any(axis=1))
    if delta >= 0.5 or not refuses.any(axis=0).all():
        return 0.0
    # Without any pull, the answer's law is the same in every row.
    some_pull = 1 - 2 * delta if refuses.all(axis=1).any() else 0.0
    if problem.noise.is_exact:
        return some_pull
    kept = _Rivals.survey(problem, row, rivals)
    if not len(kept.rows):
        return some_pull
    return max(some_pull, _least_pulls(problem, row, kept, refuses[kept.rows]))


def bernoulli_kl(p: Floats | float, q: Floats | float) -> Any:
    """Return the Kullback-Leibler divergence between coins."""
    return np.maximum(rel_entr(p, q) + rel_entr(1 - p, 1 - q), 0.0)


class _Rivals(NamedTuple):
    """`rough` is each arm's divergence over the `loudest` arm's. It only chooses the cuts."""

    rows: Ints
    loudest: Floats
    rough: NDArray[np.float32]

    @classmethod
    def survey(cls, problem: Problem, row: int, rivals: Ints) -> "_Rivals":
        """Keep the rivals whose divergences are finite. Leaving one out only lowers the bound."""
        arms, kept = len(problem.arms), 0
        rough = np.empty((len(rivals), arms), dtype=np.float32)
        loudest, step = np.empty(len(rivals)), max(1, _CELLS_AT_ONCE // arms)
        for start in range(0, len(rivals), step):
            divergence = row_divergences(problem, row, rivals[start : start + step])
            most = loudest[start : start + step] = divergence.max(axis=1)
            if not (finite := np.isfinite(most)).all():
                divergence, most = divergence[finite], most[finite]
            divergence /= np.where(most > 0, most, 1.0)[:, None]
            rough[kept : kept + len(most)] = divergence
            kept += len(most)
        finite = np.isfinite(loudest)
        return cls(rivals[finite], loudest[finite], rough[:kept])


def row_divergences(problem: Problem, row: int, rivals: Ints) -> Floats:
    """Return one pull's Kullback-Leibler divergence from a row to each rival, by rival and arm.

    Bounded rewards sit on their bounds, and those of bounded variance are Gaussian.
    """
    means = problem.table.means
    if problem.noise.bounds is None:
        divergence = means[rivals]
        divergence -= means[row]
        divergence *= problem.scale.factor * 0.5**0.5
        with np.errstate(over="ignore"):
            return np.square(divergence, out=divergence)
    here, there = (np.clip(problem.scale.inward(means[r]), 0, 1) for r in (row, rivals))
    return bernoulli_kl(here, there)


def _least_pulls(problem: Problem, row: int, rivals: _Rivals, refuses: Bools) -> float:
    """Solve by cutting planes. Every round's optimum is already a lower bound."""
    arms, answers = len(problem.arms), refuses.shape[1]
    loudest, delta = rivals.loudest, problem.delta
    disjoint = np.asarray(refuses.all(axis=1))
    unit = float(loudest.min())
    if unit <= 0:
        return 0.0
    program = Program(np.r_[np.ones(arms), np.zeros(answers)])
    program.add_rows(np.r_[np.zeros(arms), np.ones(answers)][None], lower=1 - delta)
    # Pulls are counted in units of 1 / unit.
    pulls, law = np.zeros(arms), np.full(answers, (1 - delta) / answers)
    for turn in range(_ROUNDS):
        used = np.flatnonzero(law)
        chance = np.clip(refuses[:, used] @ law[used], delta, 1 - max(delta, 1e-12))
        need = chance * np.log(chance / delta) + (1 - chance) * np.log((1 - chance) / (1 - delta))
        short = need * (1 - 1e-3) * (unit / loudest) - rivals.rough @ pulls.astype(np.float32)
        cut = np.flatnonzero(short > 1e-7)
        cut = cut[np.argsort(-short[cut], kind="stable")[:_ROWS_PER_ROUND]]
        if not len(cut):
            break
        slope = np.log(chance[cut] * (1 - delta) / (delta * (1 - chance[cut]))) * ~disjoint[cut]
        divergence = row_divergences(problem, row, rivals.rows[cut])
        rows = np.column_stack([divergence / unit, -slope[:, None] * refuses[cut]])
        size = (loudest[cut] / unit)[:, None]
        # Rounding a tiny gain up, or a tiny charge down to 0, keeps the bound valid.
        rows, lower = rows / size, (need[cut] - slope * chance[cut]) / size[:, 0]
        rows[:, :arms] = np.maximum(rows[:, :arms], 1e-8 * (rows[:, :arms] > 0))
        program.add_rows(rows, lower=lower)
        program.optimize()
        solution, former = program.x, pulls.sum()
        pulls, law = solution[:arms], solution[arms:]
        if rivals.rough.size > _LARGE and turn >= _FEWEST_ROUNDS and pulls.sum() < 1.01 * former:
            break
    return float(pulls.sum()) / unit


def shape_lower_bound(problem: Problem, row: int, rivals: Callable[..., Iterator[Floats]]) -> float:
    """Return a lower bound on any correct learner's expected pulls when this row is the truth.

    The row must have the shape. Any list of rivals of that shape gives a lower bound, by change of
    measure.
    """
    sign = -1.0 if problem.minimize else 1.0
    means = sign * problem.table.means[row]
    eps = problem.eps * (1 + _JUST_OVER) + 1e-12 * float(np.abs(means).max()) + 1e-100
    low, high = sorted(sign * np.array(problem.noise.bounds or (-1e100, 1e100)))
    near = rivals(problem, means, eps, high)
    rows = [means, *(rival for rival in near if low <= rival.min() and rival.max() <= high)]
    finite = Problem(
        Table(sign * np.array(rows)),
        eps=problem.exact_eps,
        delta=problem.exact_delta,
        noise=problem.noise,
        minimize=problem.minimize,
    )
    return scenario_lower_bound(finite, 0)


def peaks(
    means: Floats, eps: float, high: float, falls: Callable[[int], Floats]
) -> Iterator[Floats]:
    """Cut the means off at a level, and raise one arm above it, with what the shape drags along.

    `falls(arm)` is how far below that arm the shape lets each of the others be.
    """
    best = int(np.argmax(means))
    for arm in np.argsort(-means, kind="stable")[: 2 + _CELLS // (len(_SINKS) * len(means))]:
        fall = falls(arm)
        for sink in _SINKS:
            level = means[best] - sink * (means[best] - means[arm] + eps)
            level = min(level, high - eps * (1 + 1e-3))
            yield np.maximum(np.minimum(means, level), level + eps - fall)


def tilts(problem: Problem, means: Floats, eps: float) -> Iterator[Floats]:
    """Add the linear functions that are hardest to notice under the row's optimal design."""
    points, best = span(problem.features, intercept=problem.intercept), int(np.argmax(means))
    leads = leads_of(best, points, means, eps)
    if not len(leads.first):
        return
    leads = leads._replace(factor=leads.factor / leads.factor.max())
    weights = solve_design(points, leads, 0.02)[1].weights * 0.999 + 0.001 / len(means)
    white = np.linalg.solve(np.linalg.cholesky((points.T * weights) @ points), points.T).T
    good = np.flatnonzero(means >= means[best] - eps)
    allowed = max(_CELLS // (len(_STRIDES) * len(means)), 2)
    answers = [best, *good[good != best][: allowed // 2]]
    for answer in answers:
        steps = white - white[answer]
        lengths, room = np.sum(steps**2, axis=1), means[answer] - means + eps
        others = np.flatnonzero((lengths > 1e-20) & (room > 0))
        closest = others[np.argsort(room[others] / np.sqrt(lengths[others]), kind="stable")]
        for arm in closest[: min(allowed // 2, 300) if answer == best else 2]:
            tilt = white @ steps[arm] * (room[arm] / lengths[arm])
            yield from (means + stride * tilt for stride in _STRIDES)


def question_lower_bound(problem: Problem, question: Question, row: int) -> float | None:
    """Return the bound for one row of the table, with nothing assumed, or None if there is none.

    With several right answers, some one is given often enough to be told from its rivals. With
    more than 1 / delta of them that says nothing. See docs/proofs/questions.md.
    """
    means, delta = problem.table.means[row], problem.delta
    if not problem.noise.spread or len(means) > _MOST_ARMS or not delta:
        return None
    if math.isinf(question.answers(1)[0]):  # Its right answers are not known.
        return None
    rights = question.rights(problem, means[None])
    must, free = np.flatnonzero(rights.must[0]), np.flatnonzero(rights.may[0] & ~rights.must[0])
    sizes = range(max(rights.fewest[0] - len(must), 0), rights.most - len(must) + 1)
    every = (extra for size in sizes for extra in itertools.combinations(free.tolist(), size))
    extras = list(itertools.islice(every, min(int(1 / delta), 200) + 1))
    if (likeliest := (1 - delta) / len(extras)) <= delta or len(extras) > 200:
        return None
    times = [_time(problem, question, means, (*must.tolist(), *extra)) for extra in extras]
    return min(times) * float(bernoulli_kl(likeliest, delta))


def _time(problem: Problem, question: Question, means: Floats, arms: tuple[int, ...]) -> float:
    """Return the fewest pulls that gather a nat against each rival of this answer."""
    if not (rivals := list(itertools.islice(question.rivals(problem, means, arms), _MOST_RIVALS))):
        return 0.0
    own, others = problem.scale.inward(means), problem.scale.inward(np.vstack(rivals))
    if problem.noise.bounds is None:
        costs = (others - own) ** 2 / 2
    else:
        others = others[((others > 0) & (others < 1) | (others == own)).all(axis=1)]
        costs = bernoulli_kl(own, others)
    costs = costs[costs.any(axis=1)]
    if not len(costs):
        return 0.0
    costs, unit = costs[np.argsort(costs.sum(axis=1))[:_MOST_RIVALS]], costs.sum(axis=1).min()
    from scipy.optimize import linprog

    found = linprog(np.ones(len(means)), A_ub=-costs / unit, b_ub=-np.ones(len(costs)))
    return float(found.fun / unit) if found.success else 0.0
