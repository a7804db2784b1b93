"""A lower bound on the expected pulls for a shortlist, a control or a threshold.

Whatever is answered must be told apart from the means under which it is wrong. See
docs/proofs/questions.md.
"""

import itertools
import math

import numpy as np
from scipy.optimize import linprog
from scipy.special import rel_entr

from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.core.question import Question
from argbest.solvers.transport import divergence

_MOST_RIVALS = 3000  # The nearest are kept. Leaving others out only lowers the bound.
_MOST_ARMS = 200


def question_lower_bound(problem: Problem, question: Question, row: int) -> float | None:
    """Return the bound for one row of the table, with nothing assumed, or None if there is none.

    With several right answers, some one is given often enough to be told from its rivals. With
    more than 1 / delta of them that says nothing.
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
    return min(times) * divergence(True, likeliest, delta)


def _time(problem: Problem, question: Question, means: Floats, arms: tuple[int, ...]) -> float:
    """Return the fewest pulls that gather a nat against each rival of this answer."""
    if not (rivals := list(itertools.islice(question.rivals(problem, means, arms), _MOST_RIVALS))):
        return 0.0
    own, others = problem.scale.inward(means), problem.scale.inward(np.vstack(rivals))
    if problem.noise.bounds is None:
        costs = (others - own) ** 2 / 2
    else:
        others = others[((others > 0) & (others < 1) | (others == own)).all(axis=1)]
        costs = rel_entr(own, others) + rel_entr(1 - own, 1 - others)
    costs = costs[costs.any(axis=1)]
    if not len(costs):
        return 0.0
    costs, unit = costs[np.argsort(costs.sum(axis=1))[:_MOST_RIVALS]], costs.sum(axis=1).min()
    found = linprog(np.ones(len(means)), A_ub=-costs / unit, b_ub=-np.ones(len(costs)))
    return float(found.fun / unit) if found.success else 0.0
