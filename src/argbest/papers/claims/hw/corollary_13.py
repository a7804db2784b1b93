"""Hanneke & Wang, Corollary 13, with Corollary 11 and Remarks 4 and 12."""

import math

import numpy as np

from argbest.core.problem import Problem
from argbest.learners.fixed.shortlist import covering_draws
from argbest.papers.claims.experiments import budget, near_ties, rising, trial
from argbest.papers.claims.record import Record
from argbest.solvers.lower_bounds import binary_lower_bound, gaussian_lower_bound

STATEMENT = """The kind of noise does not change which classes can be learned. Under binary,
Gaussian, Poisson, geometric or any noise of bounded variance, they are those with gamma above 0 at
every eps."""
COVERS = ("hw-corollary-11", "hw-remark-4", "hw-remark-12")

_DELTA, _MANY_ARMS = 0.1, 600
_LAWS = ["binary", "gaussian", "poisson", "geometric", "student", "spikes"]


def run(record: Record) -> None:
    """Learn one class under each law, and show each law's lower bound rising as gamma falls."""
    _rare_spikes(record)
    problem = Problem(near_ties(3), eps=0.1, delta=_DELTA, noise="variance:1")
    runs = [trial(problem, "algorithm-2", 240, record.seed, law=law) for law in _LAWS]
    record.figures(
        "One learner, Algorithm 2, on three near ties at eps = 0.1 (240 runs). The laws share "
        "its draws of arms, and nearly all errors come from draws that miss the best arm",
        ["law", "pulls", "error rate"],
        [(law, r.mean_pulls, r.error_rate) for law, r in zip(_LAWS, runs, strict=True)],
    )
    record.check_errors("Under each law", runs, _DELTA)

    ratios = _largest_ratios()
    record.check(
        "No Poisson or geometric law with mean in [0, 1] makes a count more than e or 2 times as "
        "likely as mean 1 does, so that law can stand in for Theorem 3's coin.",
        np.allclose(ratios, (math.e, 2)),
    )
    gammas = [10.0**-power for power in (1, 3, 6, 12)]
    floors = {
        "binary": [binary_lower_bound(gamma, _DELTA) for gamma in gammas],
        "Gaussian, sd 1": [gaussian_lower_bound(gamma, _DELTA, 1.0, 0.5) for gamma in gammas],
    }
    for name, ratio in zip(("Poisson", "geometric"), ratios, strict=True):
        floors[name] = [math.ceil(math.log((1 - _DELTA) / gamma, ratio)) for gamma in gammas]
    record.figures(
        "Floors on the pulls of any learner",
        ["law", *(f"gamma = {gamma:g}" for gamma in gammas)],
        [(name, *values) for name, values in floors.items()],
    )
    record.check("Every floor rises as gamma falls.", all(map(rising, floors.values())))


def _rare_spikes(record: Record) -> None:
    """Size the spikes so that one lifts the plain average of a bad arm above the best arm."""
    problem = Problem(near_ties(_MANY_ARMS), eps=0.1, delta=_DELTA, noise="variance:1")
    pulls_each = budget(problem, "algorithm-2") / covering_draws(problem)[1]
    law = f"spikes,chance={(0.11 * pulls_each) ** -2}"
    summary = trial(problem, "algorithm-2", 256, record.seed, law=law, compile=True)
    record.figures(
        f"Algorithm 2 on {_MANY_ARMS} near ties, under the spikes that would mislead an average of "
        "its pulls most often (256 runs)",
        ["pulls", "error rate"],
        [(summary.mean_pulls, summary.error_rate)],
    )
    record.check_errors("Under those spikes", [summary], _DELTA)


def _largest_ratios() -> tuple[float, float]:
    from scipy.stats import nbinom, poisson

    means, counts = np.linspace(0, 1, 101)[:, None], np.arange(60)
    return (
        float(np.max(poisson.pmf(counts, means) / poisson.pmf(counts, 1))),
        float(np.max(nbinom.pmf(counts, 1, 1 / (1 + means)) / nbinom.pmf(counts, 1, 0.5))),
    )
