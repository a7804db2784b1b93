"""Theorems 9 and 10, and Corollary 13: heavy-tailed, Gaussian and other unbounded noise."""

import itertools
import math
from statistics import NormalDist

import numpy as np

from argbest import gallery
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.learners.custom import Derived
from argbest.learners.fixed.shortlist import covering_draws, noise_to_eps, prepare_shortlist
from argbest.learners.protocol import Prepared
from argbest.papers.claims.experiments import budget, gamma, near_ties, rising, trial
from argbest.papers.claims.record import Record, exceeds
from argbest.solvers.lower_bounds import binary_lower_bound, gaussian_lower_bound

_HEAVY_LAWS = ["student", "pareto", "pareto,power=2.1,chance=0.001", "spikes,chance=1e-5"]
_CONSTANT = 20  # The printed c_M. The proof supports 4.4, or 19.4 once it is squared.
_ARMS = 10_000

_DELTA, _MANY_ARMS = 0.1, 600
_LAWS = ["binary", "gaussian", "poisson", "geometric", "student", "spikes"]


def theorem_9(record: Record) -> None:
    """If gamma is above 0 at every eps, Algorithm 2 (the median of means) learns the class under
    any noise of bounded variance, however heavy its tails.
    """
    # Run the printed group count under rare spikes, and Algorithm 2 under heavy tails.
    _too_few_groups(record)
    problem = Problem(near_ties(4), eps=0.1, delta=0.1, noise="variance:1")
    runs = [
        trial(problem, "algorithm-2", 240, record.seed, law=law, compile=law.startswith("pareto"))
        for law in _HEAVY_LAWS
    ]
    record.figures(
        "Algorithm 2 on four near ties, with variance 1 and eps = delta = 0.1 (240 runs)",
        ["law", "pulls", "error rate"],
        [(law, r.mean_pulls, r.error_rate) for law, r in zip(_HEAVY_LAWS, runs, strict=True)],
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


def theorem_10(record: Record) -> None:
    """Gaussian noise is no easier in this respect: a learner needs at least about log(1/gamma)
    pulls, so a class with gamma = 0 cannot be learned.
    """
    # Set the lower bound against two arms' true complexity, and the descent on trees.
    eps, delta = 0.25, 0.05
    rows = [
        (sd, delta, gaussian_lower_bound(0.5, delta, sd, 0.5), _two_arm_complexity(sd, delta))
        for sd, delta in itertools.product((0.5, 1.0, 3.0), (0.05, 0.001))
    ]
    record.figures(
        "Two arms that pay 1 and 0 in either order, where the sign test is the best learner",
        ["sd", "delta", "lower bound", "true complexity"],
        rows,
    )
    record.check("There the lower bound is the true complexity.", all(r[2] == r[3] for r in rows))

    depths, bounds, caps, runs = [1, 2, 4, 8], [], [], []
    for depth in depths:
        problem = Problem(gallery.tree(depth=depth), eps=eps, delta=delta, noise="gaussian:1")
        bounds.append(gaussian_lower_bound(float(gamma(problem.table, eps)), delta, 1.0, 0.5))
        caps.append(budget(problem, "descent"))
        runs.append(trial(problem, "descent", 512, record.seed))
    record.figures(
        f"Trees with gamma = 2^-depth, at sd 1 and delta = {delta}",
        ["depth", "lower bound", "descent's budget", "its error rate"],
        zip(depths, bounds, caps, [summary.error_rate for summary in runs], strict=True),
    )
    record.check_errors("The descent", runs, delta)
    record.check(
        "The lower bound rises with the depth, and stays below that learner's budget.",
        rising(bounds) and all(f <= c for f, c in zip(bounds, caps, strict=True)),
    )

    powers = [1, 2, 4, 8, 16, 32, 64, 128, 256]
    series = {
        "lower bound": [gaussian_lower_bound(2.0**-power, delta, 1.0, 0.5) for power in powers],
        "8 ln(1/gamma)": [8 * power * math.log(2) for power in powers],
    }
    record.lines("The lower bound at sd 1", ("log2(1/gamma)", "pulls"), powers, series, log="xy")
    record.check(
        "Down to gamma = 2^-256, the lower bound at sd 1 is at least 8 ln(1/gamma).",
        all(bound >= line for bound, line in zip(*series.values(), strict=True)),
    )


def _two_arm_complexity(sd: float, delta: float) -> int:
    """Every pull of either arm is a draw from N(±1/2, sd²), and the test is their sum's sign."""
    error = NormalDist(0, 2 * sd).cdf
    return next(pulls for pulls in itertools.count() if error(-math.sqrt(pulls)) <= delta)


def corollary_13(record: Record) -> None:
    """The kind of noise does not change which classes can be learned. Under binary, Gaussian,
    Poisson, geometric or any noise of bounded variance, they are those with gamma above 0 at every
    eps.
    """
    # Learn one class under each law, and show each law's lower bound rising as gamma falls.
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
    bounds = {
        "binary": [binary_lower_bound(gamma, _DELTA) for gamma in gammas],
        "Gaussian, sd 1": [gaussian_lower_bound(gamma, _DELTA, 1.0, 0.5) for gamma in gammas],
    }
    for name, ratio in zip(("Poisson", "geometric"), ratios, strict=True):
        bounds[name] = [math.ceil(math.log((1 - _DELTA) / gamma, ratio)) for gamma in gammas]
    record.figures(
        "Lower bounds on the pulls of any learner",
        ["law", *(f"gamma = {gamma:g}" for gamma in gammas)],
        [(name, *values) for name, values in bounds.items()],
    )
    record.check("Every lower bound rises as gamma falls.", all(map(rising, bounds.values())))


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
