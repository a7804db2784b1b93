"""Hanneke & Wang, Example 4."""

import itertools
import math
from fractions import Fraction

from argbest import gallery
from argbest.core.problem import Problem
from argbest.learners import registry
from argbest.learners.dec import Algorithm3
from argbest.learners.dec.schedule import final_phase
from argbest.learners.fixed.shortlist import noise_to_eps
from argbest.measures import decision_estimation_coefficient
from argbest.papers.claims.record import Record
from argbest.workflows.simulate import simulate

STATEMENT = """On the tree with one arm at each leaf, dec is 0 at radius 1/10, whatever the centre.
So Algorithm 3's pulls grow with the depth, which is log(1/gamma), while Algorithm 1's grow with
1/gamma."""

_RADIUS = Fraction(1, 10)
_DEPTHS = range(1, 6)
_RUN_DEPTH = 4


def run(record: Record) -> None:
    problems = {d: Problem(gallery.tree(depth=d), eps=0.1, noise="bernoulli") for d in _DEPTHS}
    decs, checked, third, first = [], [], [], []
    for problem in problems.values():
        dec = decision_estimation_coefficient(problem.replace(eps=0.05), radius=_RADIUS)
        final = final_phase(1 - Fraction(dec.upper), noise_to_eps(problem), problem.delta)
        decs.append(dec.upper)
        checked.append(dec.check(problem.replace(eps=0.05)))
        third.append(Algorithm3(problem, radius=_RADIUS).schedule.pulls + math.prod(final))
        first.append(registry.build("algorithm-1", problem).budget or 0)
    record.figures(
        "The supremum of dec, and the algorithms' pulls at eps 0.1 and delta 0.05",
        ["depth", "dec", "Algorithm 3", "Algorithm 1"],
        zip(_DEPTHS, decs, third, first, strict=True),
    )
    series = {"Algorithm 3": third, "Algorithm 1": first}
    record.lines("Pulls on the tree", ("depth", "pulls"), _DEPTHS, series, log="y")
    record.check(
        "dec is 0 at every depth, by a certificate that checks.", all(checked) and not any(decs)
    )
    steps = [b - a for a, b in itertools.pairwise(third[1:])]
    record.check(
        "Each further level adds the same number of pulls to Algorithm 3, to within 1%, and about "
        "doubles Algorithm 1's.",
        max(steps) < 1.01 * min(steps) and all(b > 1.9 * a for a, b in itertools.pairwise(first)),
    )
    learner = f"algorithm-3,radius={_RADIUS}"
    summary = simulate(problems[_RUN_DEPTH], learner=learner, runs=1, seed=record.seed).results[0]
    record.check(
        f"A whole run at depth {_RUN_DEPTH} finds the good arm in {summary.mean_pulls:,.0f} pulls, "
        "within the table's figure.",
        summary.good_rate == 1 and summary.mean_pulls <= third[_DEPTHS.index(_RUN_DEPTH)],
    )
