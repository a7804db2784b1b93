"""Brukhim et al., Theorem 16."""

import math

from argbest import gallery
from argbest.core.noise import Gaussian
from argbest.core.problem import Problem
from argbest.learners import registry
from argbest.measures import query_complexity, reward_gap
from argbest.papers.claims.experiments import above
from argbest.papers.claims.record import Record
from argbest.workflows.simulate import run_learner

STATEMENT = """If q exact queries solve a table within delta', then q noisy ones solve it within a
larger delta, provided that sd^2 <= Gap^2 / (8 ln(2q / (delta - delta'))). The learner reads each
reward as the nearest that is still possible."""

_DELTA = 0.1


def run(record: Record) -> None:
    cases = [
        ("identity, k = 6", gallery.needle(k=6), 0),
        ("identity, k = 20", gallery.needle(k=20), 0.05),
        ("tree, depth 4", gallery.tree(depth=4), 0),
        ("breadcrumbs, depth 3", gallery.breadcrumbs(depth=3), 0),
        ("informative, k = 8", gallery.informative(k=8), 0),
        ("harmonic, k = 6", gallery.harmonic(k=6), 0),
    ]
    rows, summaries = [], []
    for name, table, spent in cases:
        exact = Problem(table, eps=0.1, delta=spent, noise="none")
        gap = reward_gap(exact)
        closed, sharp = gap.noise_threshold(_DELTA, closed_form=True), gap.noise_threshold(_DELTA)
        free = closed <= sharp
        for sd in (closed, 0.999 * sharp):
            noisy = exact.replace(noise=Gaussian(sd), delta=_DELTA)
            prepared = registry.build("snap", noisy, gap.strategy.to_dict())
            summary = run_learner(
                prepared, noisy, 2000, progress=False, seed=record.seed, compile=False
            )
            free &= summary.pull_quantiles["max"] <= gap.pulls
            summaries.append(summary)
        record.check(f"On {name}, snap takes at most q pulls at either threshold.", free)
        rows.append((name, spent, gap.pulls, gap.value, closed, sharp, summary.error_rate))
    record.figures(
        f"The sd up to which noise costs no pull at delta {_DELTA}",
        ["table", "delta'", "q", "gap", "closed form", "exact tail", "wrong there"],
        rows,
    )
    record.check_errors("snap", summaries, _DELTA)
    _constant(record)


def _constant(record: Record) -> None:
    sd, delta = 0.217, 0.01
    exact = Problem(gallery.needle(k=2), eps=0.1, delta=0, noise="none")
    gap = reward_gap(exact)
    admitted = float(gap.lower) / math.sqrt(4 * math.log(2 * gap.pulls / delta))
    needed = query_complexity(exact.replace(noise=Gaussian(sd), delta=delta)).lower
    error = above(1 / (2 * sd))
    record.correction(
        printed="The condition is sd^2 < Gap^2 / (4 ln(2q / (delta - delta'))).",
        corrected="The constant is 8, since a reward must stay within half of the gap.",
        counterexample=(
            f"The 2 by 2 identity takes one exact query. At delta {delta} the printed form admits "
            f"sd {sd}, where the best single query errs with chance {error:.5f}."
        ),
        confirmed=sd < admitted and error > delta and needed > gap.pulls,
    )
