"""The lower bound on expected pulls when one given row of a table is the truth."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.problem import Problem
from argbest.solvers.lp import Program

_ROWS_PER_ROUND = 40
_ROUNDS = 30
_LARGE = 10_000_000  # Cells. Such a table gets no more rounds once one gains under 1%.
_FEWEST_ROUNDS = 8
_CELLS_AT_ONCE = 2**16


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


def bernoulli_kl(p: float, q: float) -> float:
    """Return the divergence between two coins, for 0 < p, q < 1."""
    return p * math.log(p / q) + (1 - p) * (math.log1p(-p) - math.log1p(-q))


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
            divergence = _divergences(problem, row, rivals[start : start + step])
            most = loudest[start : start + step] = divergence.max(axis=1)
            if not (finite := np.isfinite(most)).all():
                divergence, most = divergence[finite], most[finite]
            divergence /= np.where(most > 0, most, 1.0)[:, None]
            rough[kept : kept + len(most)] = divergence
            kept += len(most)
        finite = np.isfinite(loudest)
        return cls(rivals[finite], loudest[finite], rough[:kept])


def _divergences(problem: Problem, row: int, rivals: Ints) -> Floats:
    """Bounded rewards sit on their bounds, and those of bounded variance are Gaussian."""
    means = problem.table.means
    if problem.noise.bounds is None:
        divergence = means[rivals]
        divergence -= means[row]
        divergence *= problem.scale.factor * 0.5**0.5
        with np.errstate(over="ignore"):
            return np.square(divergence, out=divergence)
    from scipy.special import rel_entr

    here, there = (np.clip(problem.scale.inward(means[r]), 0, 1) for r in (row, rivals))
    return np.maximum(rel_entr(here, there) + rel_entr(1 - here, 1 - there), 0.0)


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
        divergence = _divergences(problem, row, rivals.rows[cut])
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
