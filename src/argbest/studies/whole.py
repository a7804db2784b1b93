"""Followers that give their learner the whole log at once, and so keep no snapshot."""

from typing import Any

from argbest.engine.driver import Driver
from argbest.learners.protocol import NO_ARM
from argbest.studies.follower import Follower
from argbest.studies.ledger import FAILED, PENDING, TOLD, Ledger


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
        earlier = enumerate(ledger.earlier_reward, 1)
        rewards = [self.reward(ledger, value, f"earlier {place}") for place, value in earlier]
        rewards += [self.reward(ledger, ledger.reward[at], at + 1) for at in told]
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
        from argbest.learners.questions.collected import of_totals

        if self._told != (told := ledger.counted_totals()):
            changes = ledger.learner["settings"].get("changes")
            self._told, self.judge = (
                told,
                Driver(of_totals(self._definition.problem, told, changes)),
            )
            self.judge.ending = self.judge.learner.verdict()
