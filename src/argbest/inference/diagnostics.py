"""The one set of checks on real results. Each can only take a guarantee away.

They look at repeats: an arm's results, or in paired trials its leads over the most tried arm.
Failed trials count with their scores, and every outcome's noise is checked. Each test has a level
of 0.1% to 0.6%, which is divided among the arms or trials that it looks at.
"""

import math
from typing import NamedTuple

import numpy as np

from argbest.core.noise.base import FALSE_ALARM
from argbest.core.outcome import Outcome
from argbest.core.problem import Problem
from argbest.core.sample import FIX_TYPO, Sample
from argbest.errors import InputError
from argbest.inference.intervals import estimate

GO_ON = "To go on without it, use `study.amend(assume='nothing') or find(resume=...)`."
NEW_NOISE = "To go on from these results, use `study.amend(noise=...) or find(resume=...)`."

_SDS = 6.0
_SPIKE_RATE = 0.05  # A timed arm needs trials enough to have shown a stall that is this common.


class Diagnosis(NamedTuple):
    """What contradicts the stated noise and the assumed means, and what only looks mistyped."""

    noise: str | None = None
    means: str | None = None
    typo: str | None = None


def diagnose(
    problem: Problem, sample: Sample, answer: tuple[int, ...], *, means: bool
) -> Diagnosis:
    """Check the results against the noise, and if `means` is true, against the assumption."""
    if not len(sample.ids) or problem.median:
        return Diagnosis()
    fault = _against_noise(problem, sample)
    noise = f"{fault} {NEW_NOISE}" if fault else _too_few_timings(problem, sample, answer)
    has_premise = (
        problem.means_premise and problem.is_listed and problem.assumption.basis != "model"
    )
    if not (means and has_premise):
        return Diagnosis(noise)
    found = estimate(problem, sample.arms, sample.rewards, FALSE_ALARM)
    misfit = None if noise else problem.assumption.contradiction(problem, found)
    return Diagnosis(noise, misfit and f"{misfit} {GO_ON}", _outside_table(problem, sample))


def require_fitting_noise(problem: Problem, sample: Sample) -> None:
    """Refuse a newly stated noise that these results lie outside of, or contradict."""
    for outcome, own in _by_outcome(problem, sample):
        for trial, reward in zip(own.ids.tolist(), own.rewards.tolist(), strict=True):
            try:
                outcome.noise.check(reward)
            except InputError as error:
                raise InputError(f"{own.trial(trial)} does not fit that noise. {error}") from None
    checked = len(sample.ids) and not problem.median
    if checked and (fault := _against_noise(problem, sample)):
        raise InputError(f"The results so far contradict that noise. {fault}")


def _by_outcome(problem: Problem, sample: Sample) -> list[tuple[Outcome, Sample]]:
    named = {outcome.name: outcome for outcome in problem.outcomes[1:]}
    others = [(named[name], sample.of_outcome(values)) for name, values in sample.outcomes]
    return [(problem.outcomes[0], sample), *others]


def _against_noise(problem: Problem, sample: Sample) -> str | None:
    for at, (outcome, own) in enumerate(_by_outcome(problem, sample)):
        if len(own.ids) and (fault := outcome.noise.contradiction(own)):
            shifts = own.periods is not None and not outcome.noise.is_exact
            if shifts and not outcome.noise.contradiction(own.levelled()):
                continue
            return f"The stated noise must hold for {outcome.name} too. {fault}" if at else fault
    return None


def _too_few_timings(problem: Problem, sample: Sample, answer: tuple[int, ...]) -> str | None:
    """Times have rare stalls, and a few trials without one look perfectly bell-shaped."""
    if not (sample.timed and problem.noise.shape == "normal") or problem.is_approximate:
        return None
    needed = math.ceil(math.log(problem.delta) / math.log1p(-_SPIKE_RATE))
    if answer and min(np.count_nonzero(sample.arms == arm) for arm in answer) >= needed:
        return None
    return (
        f"Wall-clock times are rarely bell-shaped, and fewer than {needed} trials of an option can "
        f"miss a stall that strikes one in {1 / _SPIKE_RATE:g}. For a proof, compare medians "
        "with `median=True`, or state the noise as bounded:0:SECONDS."
    )


def _outside_table(problem: Problem, sample: Sample) -> str | None:
    """Query a reward that no cell of the table comes near."""
    noise = problem.noise
    has_rows = problem.assumption.basis in ("rows", "past")
    if not has_rows or noise.shape == "heavy" or noise.spread is None:
        return None
    low, high = float(np.nanmin(problem.table.means)), float(np.nanmax(problem.table.means))
    room = _SDS * noise.spread + problem.tolerance + (high - low) / 2
    excess = np.maximum(low - sample.rewards, sample.rewards - high)
    if excess[worst := int(excess.argmax())] <= room:
        return None
    return (
        f"Trial {sample.ids[worst]} has the result {sample.rewards[worst]:g}, far outside the "
        f"table's values, which run from {low:g} to {high:g}. {FIX_TYPO}"
    )
