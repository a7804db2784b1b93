"""Followers that give their learner the whole log at once, and so keep no snapshot."""

import math
from typing import Any

import numpy as np

from argbest.core.problem import Problem
from argbest.engine.driver import Driver
from argbest.experiment.ledger import FAILED, PENDING, TOLD, Ledger
from argbest.experiment.replay import Follower
from argbest.learners.protocol import NO_ARM


def follower_for(ledger: Ledger) -> type[Follower]:
    """Return the kind of follower that the study's learner needs."""
    return OfResults if ledger.in_any_order else OfTotals if ledger.takes_totals else Follower


class _Whole(Follower):
    _events = -1

    def follow(self, ledger: Ledger) -> None:
        if self._events != ledger.events:
            self._give(ledger)
            self._events, self._choice = ledger.events, (-1, -1, NO_ARM)
            self.reserved = self.observed = len(ledger.queue)

    def slots_used(self) -> int:
        return self.reserved

    def _give(self, ledger: Ledger) -> None:
        raise NotImplementedError


class OfResults(_Whole):
    """For a model, to which no result need wait for an earlier trial's."""

    def _give(self, ledger: Ledger) -> None:
        learner: Any = self.judge.learner
        if self._events < 0:
            self.judge.begin(self._rng(0))
        checks = ledger.repeats if self._definition.problem.noise.is_exact else ()
        trials = [at for slot, at in enumerate(ledger.queue) if slot not in checks]
        told = [at for at in trials if ledger.outcome[at] in (TOLD, FAILED)]
        rewards = [self.earlier(ledger, place) for place in range(len(ledger.earlier_arm))]
        rewards += [self.result(ledger, at) for at in told]
        pending = [ledger.arm[at] for at in trials if ledger.outcome[at] == PENDING]
        unchosen = set(ledger.unchosen)
        own = [ledger.arm[at] for at in told if ledger.slot[at] not in unchosen]
        arms = [*ledger.earlier_arm, *(ledger.arm[at] for at in told)]
        learner.absorb(arms, rewards, pending, own)
        self.judge.ending = learner.verdict()


class OfTotals(_Whole):
    """For a contest whose cells are periods."""

    _told: Any = None

    def _give(self, ledger: Ledger) -> None:
        if self._told != (told := (ledger.counted_totals(), ledger.prefix, ledger.revision)):
            self._told, self.judge = (
                told,
                Driver(contest_of_totals(self._definition.problem, ledger)),
            )
            self.judge.ending = self.judge.learner.verdict()


def contest_of_totals(problem: Problem, ledger: Ledger, most: int | None = None) -> Any:
    """Each round of single trials is a period, and the periods of the first totals follow."""
    from argbest.learners.questions.collected import of_totals

    rounds, totals = _rounds(problem, ledger), []
    for place, results in enumerate(rounds):
        for arm, own in results.items():
            sd = None if problem.noise.is_binary else float(np.std(own, ddof=len(own) > 1))
            totals.append([arm, place, len(own), math.fsum(own), sd])
    totals += [[arm, at + len(rounds), *rest] for arm, at, *rest in ledger.counted_totals(most)]
    if changes := ledger.learner["settings"].get("changes"):
        added = [[turn and turn + len(rounds) for turn in turns] for turns in changes["added"]]
        changes = changes | {"added": added}
    return of_totals(problem, totals, changes)


def asked_alone(problem: Problem, ledger: Ledger) -> int:
    """Count the single results whose round held no other arm."""
    rounds = _rounds(problem, ledger) if problem.question.threshold is None else []
    return sum(len(own) for results in rounds if len(results) == 1 for own in results.values())


def _rounds(problem: Problem, ledger: Ledger) -> list[dict[int, list[float]]]:
    """Group the rewards of trials whose arms were all fixed before any of them was seen.

    That holds of those asked for together, of a list of earlier measurements, and of those that
    a contest asks for up to its control's next trial.
    """
    rounds: list[dict[int, list[float]]] = []
    listed = {slot for start, stop in ledger.stretches for slot in range(start + 1, stop)}
    control, unchosen, first = problem.question.control, set(ledger.unchosen), ledger.start
    for slot in range(ledger.start, ledger.prefix):
        trial, is_planned = ledger.queue[slot], control is not None and slot not in unchosen
        waits = is_planned and bool(rounds) and control not in rounds[-1]
        if not rounds or not (ledger.seen[slot] <= first or slot in listed or waits):
            rounds.append({})
            first = slot
        if ledger.outcome[trial] in (TOLD, FAILED):
            rounds[-1].setdefault(ledger.arm[trial], []).append(ledger.reward[trial])
    return rounds
