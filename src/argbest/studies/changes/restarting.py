"""Start a study's evidence afresh, and keep its results as a guide.

docs/proofs/studies.md says why the study can then earn its guarantee again.
"""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from argbest.core.limit import read_limits
from argbest.core.outcome import read_noises
from argbest.core.problem import Problem
from argbest.errors import InputError, about
from argbest.experiment.evidence import too_wide
from argbest.experiment.ledger import FAILED
from argbest.experiment.refutation import objection
from argbest.inference.diagnostics import diagnose, require_fitting_noise
from argbest.studies.changes.amending import AS_KNOWN, successor
from argbest.studies.log.definition import differences
from argbest.studies.log.journal import Journal
from argbest.studies.log.learner_entry import choose_learner, contest_entry
from argbest.studies.totals.total import require_totals


def restart(journal: Journal, **options: Any) -> None:
    """Undo any verdict, and let a fresh learner judge only the trials asked for from now on.

    `options` are changes to the problem. A model of factors goes on counting every result.
    """
    ledger, problem = journal.ledger, journal.problem
    if problem.over:
        raise InputError(f"Under `over='blocks'`, no block can be met afresh. {AS_KNOWN}")
    turn = max(ledger.turns, default=0)
    if problem.blocks and turn >= len(problem.blocks):
        raise InputError("Every block has been met, so none is left for fresh trials to go on.")
    journal.record("amend", **options)
    if ledger.queue or ledger.totals:
        joins: Any = {"joins": [[arm, turn] for arm in range(len(problem.arms))]}
        place = {"slot": len(ledger.queue), "period": len(ledger.periods)}
        journal.record("restart", **place, **joins if problem.blocks else {})  # type: ignore[arg-type]
    journal.record("learner", **_fresh_learner(journal, is_same_problem=not options))


def move_guardrail(journal: Journal, options: dict[str, Any]) -> None:
    """Take any limits out of these changes, and restart under them, if one in percent has moved.

    The evidence so far holds for every bound on a mean, but for only one ratio to the control's.
    """
    moved = {*read_limits(options.get("limit"))} ^ {*journal.problem.question.limits}
    if "limit" in options and any(each.is_relative for each in moved):
        restart(journal, limit=options.pop("limit"))


def review(journal: Journal) -> None:
    """Act on what the latest results show."""
    _allow_for_failures(journal)
    _withdraw_if_refuted(journal)


def _allow_for_failures(journal: Journal) -> None:
    """Go on under an unknown noise while failed trials' scores contradict a bell-shaped one."""
    ledger = journal.ledger
    if ledger.worst is None or FAILED not in ledger.status:  # The second test reads every trial.
        if stated := ledger.learner.get("stated_noise"):
            _recount(journal, stated)
        return
    problem = journal.problem
    if problem.noise.shape != "normal" or problem.is_approximate or problem.means_premise:
        return
    if problem.question.rule is None or not journal.evidence.needs_worst or ledger.totals:
        return
    sample = journal.sample()
    worked = sample.take(np.array(ledger.status)[sample.ids - 1] != FAILED)
    faults = [diagnose(problem, part, (), means=False).noise for part in (sample, worked)]
    if faults[0] and not faults[1]:
        _recount(journal, "unknown", stated_noise=str(problem.noise))


def _recount(journal: Journal, noise: str, **remembered: Any) -> None:
    """Give every result to a contest under this noise, which is valid whatever chose the trials."""
    ledger, first = journal.ledger, journal.problem.outcomes[0].name
    journal.record("amend", noise=read_noises(ledger.options.get("noise")) | {first: noise})
    entry = contest_entry(journal.problem, ledger.learner["settings"].get("changes"), totals=False)
    journal.record("learner", **entry, **remembered)


def _withdraw_if_refuted(journal: Journal) -> None:
    """Totals go on counting. After single trials the evidence restarts, if it can."""
    if (reason := objection(journal)) is None:
        return
    with contextlib.suppress(InputError):  # With no block left, the status goes on objecting.
        if not journal.evidence.totals():
            restart(journal)
        journal.record("withdraw", reason=reason)


def change_noise(journal: Journal, noise: Any) -> None:
    """Restart under this noise, unless the results so far contradict it."""
    before, stored = journal.problem, _as_stored(noise)
    if before.pairwise:
        raise InputError("A vote is a win, a loss or a tie, and has no other noise. Drop `noise=`.")
    after = before.replace(noise=stored)
    with about("noise"):
        _require_fit(journal, after)
    if differences(before, after):
        restart(journal, noise=stored)


def _as_stored(noise: Any) -> Any:
    if isinstance(noise, Mapping):
        return {str(name): str(own) for name, own in noise.items()}
    return [str(own) for own in noise] if isinstance(noise, list | tuple) else str(noise)


def _require_fit(journal: Journal, problem: Problem) -> None:
    ledger = journal.ledger
    require_fitting_noise(problem, journal.sample(guides_too=True))
    others = [(f"Earlier measurement {at}", x) for at, x in enumerate(ledger.earlier_reward, 1)]
    others += [] if ledger.worst is None else [("The score of a failed trial", ledger.worst)]
    for name, reward in others:
        try:
            problem.noise.check(reward)
        except InputError as error:
            raise InputError(f"{name} does not fit that noise. {error}") from None
    if any(total[2] for total in ledger.totals.values()):
        _require_totals_fit(journal, problem)


def _require_totals_fit(journal: Journal, problem: Problem) -> None:
    ledger, bounds = journal.ledger, problem.noise.bounds
    require_totals(problem)
    for arm, period, trials, total, *_ in ledger.totals.values():
        if bounds and not bounds[0] * trials <= total <= bounds[1] * trials:
            raise InputError(
                f"The average of {problem.arms[arm]} in {ledger.periods[period]}, "
                f"{total / trials:g}, is outside the bounds of {problem.noise}."
            )
    for fault in too_wide(problem, [*ledger.totals.values()]):
        raise InputError(f"The results so far contradict that noise. {fault}")


def _fresh_learner(journal: Journal, *, is_same_problem: bool) -> dict[str, Any]:
    """Arms that were added earlier are there from the start of the new evidence."""
    ledger, problem = journal.ledger, journal.problem
    if lasting := journal.evidence.lasting_learner:
        return choose_learner(journal.definition, lasting)[1]
    dropped = problem.is_listed and journal.closed_arms().any()
    changes = {"eps": problem.eps, "added": [], "dropped": list(ledger.closed)} if dropped else None
    return successor(journal, changes, ledger.learner["name"] if is_same_problem else None)
