"""The rules for scores that were already in hand."""

import math
from typing import Any

from argbest.core.scores import known_scores
from argbest.engine.picking import picks_blocks
from argbest.errors import InputError
from argbest.experiment import telling
from argbest.experiment.ledger import FAILED, TOLD
from argbest.experiment.partial import SAME
from argbest.learners.protocol import Prepared
from argbest.studies.log.journal import Journal
from argbest.studies.log.learner_entry import choose_learner


def _make_room(journal: Journal) -> None:
    """Hand a running race over to the learner that uses known scores, or refuse them."""
    if not journal.problem.over:
        raise InputError(
            "Known scores count toward the average over these very blocks, and are no random "
            "sample of any others. To ask about that average, use `study.amend(over='blocks')`."
        )
    if not journal.policy().picks_blocks and journal.ledger.verdict is None:
        entry = choose_learner(journal.definition, journal.problem.question.learner)[1]
        if not journal.ledger.prefix:  # With no result, the race has had no chance of a verdict.
            journal.record("amend", over="blocks")
        journal.record("learner", **entry)
    elif not journal.policy().picks_blocks:
        raise InputError("This study already has its verdict, which known scores cannot change.")


def require_learner(prepared: Prepared) -> None:
    """Refuse a learner that would ask for known scores again."""
    if not picks_blocks(prepared.learner) and prepared.budget != 0:
        raise InputError(
            f"The learner {prepared.name} meets the blocks in one random order, so known scores "
            "cannot count. Start a study without `learner=`."
        )


def add_known(journal: Journal, scores: Any, *, correct: bool) -> None:
    """Record the cells that are new. One that was asked for is told as its trial's result."""
    _make_room(journal)
    problem = journal.problem
    cells = known_scores(scores, problem.arms, problem.blocks or (), problem.noise)
    ledger, width = journal.ledger, len(cells.block_names)
    known = zip(ledger.known_arm, ledger.known_block, strict=True)
    entries = {arm * width + block: entry for entry, (arm, block) in enumerate(known)}
    asked = {
        ledger.arm[trial] * width + block: trial + 1
        for trial, block in zip(ledger.queue, journal.slot_blocks().tolist(), strict=True)
    }
    columns = cells.arms.tolist(), cells.blocks.tolist(), cells.values.tolist()
    for place, (arm, block, score) in enumerate(zip(*columns, strict=True)):
        if (trial := asked.get(arm * width + block)) is not None:
            _tell_trial(journal, trial, score, correct)
        elif (entry := entries.get(arm * width + block)) is None:
            journal.record("known", arm=arm, reward=score, block=block)
        elif not math.isclose(ledger.known_score[entry], score, rel_tol=SAME):
            if not correct:
                raise InputError(
                    f"The score of {cells.name(place)} is already known as "
                    f"{ledger.known_score[entry]:g}, not {score:g}. If that was a typo, repeat "
                    "this with `correct=True`.",
                    code="conflict",
                    first=float(ledger.known_score[entry]),
                    then=float(score),
                )
            journal.record("known", arm=arm, reward=score, block=block, replaces=entry)


def _tell_trial(journal: Journal, trial: int, score: float, correct: bool) -> None:
    ledger = journal.ledger
    if trial in ledger.to_redo:
        journal.record("ask", len(ledger.arm) + 1, ledger.arm[trial - 1], redoes=trial)
        trial = len(ledger.arm)
    if ledger.status[trial - 1] not in (TOLD, FAILED) or ledger.reward[trial - 1] != score:
        telling.tell(journal, trial, score, correct=correct)
