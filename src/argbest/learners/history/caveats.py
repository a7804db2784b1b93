"""What a calibrated verdict must say beside its promise."""

import math

from argbest.core.problem import Problem
from argbest.learners.history.cells import cell_errors, has_repeats
from argbest.learners.history.holes import holes_note
from argbest.results import percent

_FEW_ERRORS = 4  # A sample in which delta is fewer errors than this can mislead by a factor of 2.
_SURE = 0.95


def caveats(problem: Problem, cell_noise: float | None) -> tuple[str, ...]:
    """Say what weakens a stopping rule that allows for this error in the cells.

    `cell_noise` is None for a stopping rule from before calibration allowed for any.
    """
    cells = old_stop(problem) if cell_noise is None else _guessed_error(problem, cell_noise)
    return (*holes_note(problem), *cells, *_small_sample(problem))


def old_stop(problem: Problem) -> list[str]:
    """Say what a stopping rule from before calibration allowed for noisy cells leaves out."""
    flaws = []
    if (errors := cell_errors(problem)) is not None:
        flaws.append(f"the past cells as exact, though they may be off by {errors.typical:.2g}")
    if problem.noise.shape == "heavy":
        flaws.append("the noise to have one shape")
    if not flaws:
        return []
    return [
        f"This stop was calibrated by an earlier release, which took {', and '.join(flaws)}. Its "
        "answers can be wrong three times as often as stated. A new study allows for that."
    ]


def _guessed_error(problem: Problem, cell_noise: float) -> list[str]:
    if not cell_noise or problem.cell_noise is not None or has_repeats(problem.table):
        return []
    return [
        f"The past cells are taken to be off by up to {cell_noise:.2g} (sd), as single trials may "
        "be. If they are more precise, `cell_noise=` saves trials: 0 if they are exact."
    ]


def _small_sample(problem: Problem) -> list[str]:
    count, groups = len(problem.table.scenarios), len(set(problem.table.groups or ()))
    if groups > 1 and problem.delta * groups < _FEW_ERRORS and groups < count:
        return [
            f"The scenarios come from only {groups} groups, too few to vouch at this confidence "
            f"for a new group unlike them: there, up to {_worst_rate(groups, problem.delta)} of "
            "answers may be wrong."
        ]
    if problem.delta * count >= _FEW_ERRORS:
        return []
    return [
        f"There are only {count} past cases, and by chance they may be unusually easy ones. "
        f"With this table, up to {_worst_rate(count, problem.delta)} of answers may be wrong."
    ]


def _worst_rate(count: int, delta: float) -> str:
    """Bound the error rate, given as many errors among these as calibration would accept.

    Every `ask` comes here, so it does without SciPy, which is slow to import.
    """
    allowed = max(0, math.floor(delta * (count + 1) - 1 + 1e-9))
    for rate in (step / 100 for step in range(1, 101)):
        terms = (
            math.comb(count, errors) * rate**errors * (1 - rate) ** (count - errors)
            for errors in range(allowed + 1)
        )
        if sum(terms) <= 1 - _SURE:
            break
    return percent(rate)
