"""Hanneke & Wang, Theorem 9."""

import math

import numpy as np

from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.learners.custom import Derived
from argbest.learners.fixed.shortlist import noise_to_eps, prepare_shortlist
from argbest.learners.protocol import Prepared
from argbest.papers.claims.experiments import near_ties, trial
from argbest.papers.claims.record import Record, exceeds

STATEMENT = """If gamma is above 0 at every eps, Algorithm 2 (the median of means) learns the class
under any noise of bounded variance, however heavy its tails."""
COVERS = ("hw-algorithm-2",)

_LAWS = ["student", "pareto", "pareto,power=2.1,chance=0.001", "spikes,chance=1e-5"]
_CONSTANT = 20  # The printed c_M. The proof supports 4.4, or 19.4 once it is squared.
_ARMS = 10_000


def run(record: Record) -> None:
    """Run the printed group count under rare spikes, and Algorithm 2 under heavy tails."""
    _too_few_groups(record)
    problem = Problem(near_ties(4), eps=0.1, delta=0.1, noise="variance:1")
    runs = [
        trial(problem, "algorithm-2", 240, record.seed, law=law, compile=law.startswith("pareto"))
        for law in _LAWS
    ]
    record.figures(
        "Algorithm 2 on four near ties, with variance 1 and eps = delta = 0.1 (240 runs)",
        ["law", "pulls", "error rate"],
        [(law, r.mean_pulls, r.error_rate) for law, r in zip(_LAWS, runs, strict=True)],
    )
    record.check_errors("Algorithm 2", runs, problem.delta)


def _too_few_groups(record: Record) -> None:
    """Size the spikes so that one lifts a bad arm's group above the best arm."""
    means = np.append(np.full(_ARMS - 1, 0.89), 1.0)
    problem = Problem(Table(means), assume="nothing", eps=0.1, delta=0.4, noise="variance:1")
    pulls_each = _printed_pulls(problem, math.ceil(_ARMS * math.log(2 / problem.delta)))
    law = f"spikes,chance={(0.12 * pulls_each) ** -2}"
    printed, ours = (
        trial(problem, learner, 50, record.seed, law=law, compile=True)
        for learner in (Derived("as printed", _printed), "algorithm-2")
    )
    record.figures(
        f"One arm at 1 and {_ARMS - 1:,} at 0.89, with rare spikes of variance 1 (50 runs)",
        ["groups", "pulls", "error rate"],
        [
            ("ln(1/delta)", printed.mean_pulls, printed.error_rate),
            ("2.42 ln(2m/delta)", ours.mean_pulls, ours.error_rate),
        ],
    )
    record.check_errors("Algorithm 2 under those spikes", [ours], problem.delta)
    record.correction(
        printed="Each of the m arms' rewards are split into log(1/delta) groups.",
        corrected="Each estimate must hold but for delta/(2m), so it needs about log(2m/delta) "
        "groups.",
        counterexample=f"With c_M = {_CONSTANT} and delta = {problem.delta}, the printed count is "
        f"wrong in {printed.error_rate:.0%} of those runs.",
        confirmed=exceeds(round(printed.error_rate * printed.runs), printed.runs, problem.delta),
    )


def _printed_pulls(problem: Problem, draws: int) -> float:
    return 16 * _CONSTANT * noise_to_eps(problem) * math.log(2 * draws / problem.delta)


def _printed(problem: Problem) -> Prepared:
    groups = math.ceil(math.log(1 / problem.delta))
    return prepare_shortlist(
        problem, lambda draws: _printed_pulls(problem, draws) / groups, groups=lambda draws: groups
    )
