"""When a timed trial has clearly lost. Under `--median` it is then stopped.

Any rule here keeps the guarantee, as docs/proofs/medians.md shows; it bears on speed alone.
"""

import math

from argbest.experiment.ledger import TOLD
from argbest.studies.log.journal import Journal

_LEAST_SECONDS = 0.1  # Below this, stopping saves little and a scheduler's hiccup would do it.
_RECENT = 2000  # Trials.
_QUANTILE = 0.75


def cutoff(journal: Journal, factor: float) -> float | None:
    """Return the seconds after which to stop a trial, or None to let it run.

    It is `factor` times the least upper quartile of any arm, plus eps. An arm that is often
    stopped has no such quartile, so a cutoff that one lucky trial set too low is soon lifted.
    """
    ledger, problem = journal.ledger, journal.problem
    times: dict[int, list[float]] = {}
    for trial in range(max(len(ledger.arm) - _RECENT, 0), len(ledger.arm)):
        if ledger.status[trial] == TOLD:
            seconds = math.inf if trial in ledger.stopped else ledger.reward[trial]
            times.setdefault(ledger.arm[trial], []).append(seconds)
    quartiles = (sorted(own)[math.ceil(_QUANTILE * len(own)) - 1] for own in times.values())
    usual = min(quartiles, default=math.inf) * (1 + float(problem.relative_eps)) + problem.eps
    seconds = max(factor * usual, _LEAST_SECONDS)
    # Left to run, it might have failed, and that must score no better than the cutoff.
    worst = journal.worst
    return seconds if seconds < (math.inf if worst is None else worst) else None
