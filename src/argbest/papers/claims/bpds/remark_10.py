"""Brukhim et al., Remark 10."""

import math
from fractions import Fraction

import numpy as np

from argbest.core.problem import Problem
from argbest.papers.claims.experiments import above, budget, trial, upper_quantile
from argbest.papers.claims.record import Record, errs_within, exceeds
from argbest.papers.gallery.formulas import literal_width
from argbest.results import percent
from argbest.sat import STAR, Arm, NoisySatClass, SatClass
from argbest.workflows.find import find

STATEMENT = """The SAT class survives noise. Small enough noise leaves two queries enough. Under
Gaussian noise with sd 1, a variant that spells the formula and the hint in bits takes n^2 pulls, up
to logarithms."""
NEEDS_SAT = True

_DELTA = 0.1
_SIZES = (4, 8, 16, 32, 64)
_VARIABLES = 4
_RUNS = 300


def run(record: Record) -> None:
    problems = [
        Problem(NoisySatClass(n), eps=0.1, delta=_DELTA, noise="gaussian:1") for n in _SIZES
    ]
    budgets = [budget(problem, "bit-reader") for problem in problems]
    runs = [_RUNS, *(400 // n for n in _SIZES[1:])]
    summaries = [trial(p, None, n, record.seed) for n, p in zip(runs, problems, strict=True)]
    means = [summary.mean_pulls for summary in summaries]
    ratios = [cap / (n * math.log(2 * n)) ** 2 for n, cap in zip(_SIZES, budgets, strict=True)]
    record.figures(
        "The learner bit-reader at sd 1 and delta 0.1, on random formulas",
        ["variables", "budget", "budget / (n ln 2n)^2", "mean pulls"],
        zip(_SIZES, budgets, ratios, means, strict=True),
    )
    series = {"budget": budgets, "random formulas": means}
    record.lines("Pulls under constant noise", ("variables", "pulls"), _SIZES, series, log="xy")
    record.check_errors(f"bit-reader on {_SIZES[0]} variables", summaries[:1], _DELTA)
    record.check(
        "The few runs on more variables do not rule out delta either.",
        all(errs_within(summary, _DELTA) for summary in summaries[1:]),
    )
    record.check("Its budget grows no faster than (n ln 2n)^2.", max(ratios) == ratios[0])
    _small_noise(record)


def _small_noise(record: Record) -> None:
    rng, n = np.random.default_rng(record.seed), _VARIABLES
    step = Fraction(1, 4 << (3 * n**2 * literal_width(n)))
    safe = step / Fraction(2 * upper_quantile(_DELTA / 4))
    printed, corrected = (_failures(sd, step, rng) for sd in (Fraction(1, 2**n), safe))
    record.check(
        f"At the corrected sd, two queries fail in {corrected} of {_RUNS} runs, within delta.",
        not exceeds(corrected, _RUNS, _DELTA),
    )
    record.correction(
        printed="Noise with sd about 1/2^n leaves the two queries enough.",
        corrected=(
            "They suffice at sd s / (2 z), where s = 2^-O(n^2 log n) is the spacing of the "
            "formulas' codes, and a standard normal passes z with chance delta/4."
        ),
        counterexample=(
            f"At sd 1/2^n even the hint is misread {percent(2 * above(1 / 4))} of the time. With "
            f"n = {n}, reading each reward as the nearest possible fails in {printed} of {_RUNS} "
            "runs."
        ),
        confirmed=exceeds(printed, _RUNS, 1 / 2),
    )


def _failures(sd: Fraction, step: Fraction, rng: np.random.Generator) -> int:
    return sum(not _succeeds(sd, step, rng) for _ in range(_RUNS))


def _succeeds(sd: Fraction, step: Fraction, rng: np.random.Generator) -> bool:
    """Run the two-query learner on noisy rewards, rounded to their grids in exact arithmetic."""
    source = SatClass(_VARIABLES)
    truth = source.draw_scenario(rng)

    def pull(arm: Arm) -> Fraction:
        grid = step if arm == STAR else Fraction(1, 2 * source.prizes)
        return round((truth.mean(arm) + sd * Fraction(rng.standard_normal())) / grid) * grid

    verdict = find(Problem(source, eps=0, noise="none"), pull, seed=0)
    return verdict.state == "certified" and truth.mean(verdict.arm) == truth.best
