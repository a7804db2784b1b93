"""Feed a study's log to the driver, in the order asked."""

import bisect
import functools
import time
from typing import Any

import numpy as np

from argbest import __version__
from argbest.core.problem import Problem
from argbest.core.trial import Observation
from argbest.engine.driver import Driver
from argbest.engine.picking import picks_blocks, unhurried
from argbest.engine.state import Saved, clone, load_state, save_state
from argbest.experiment.ledger import DROPPED, Ledger, in_turns
from argbest.experiment.packing import pack_snapshot, unpack_snapshot
from argbest.jit import source_digest
from argbest.learners import registry
from argbest.learners.protocol import NO_ARM, Prepared
from argbest.studies.log.definition import Definition

_TIMED_STEPS = 8
_PLACE = ("revision", "reserved", "observed", "guiding", "strayed", "known")


class Follower:
    """The judge sees only the evidence, and gives the verdict.

    With earlier measurements, or results from before a restart, a second copy called the guide
    sees those too. It chooses the arms until it has a verdict of its own, which counts for nothing.
    """

    def __init__(self, definition: Definition, prepared: Prepared) -> None:
        self.prepared = unhurried(prepared)
        self.picks_blocks = picks_blocks(prepared.learner)
        self.any_sampling = registry.recipe(prepared.name).any_sampling
        self.takes_guidance = self.any_sampling and not definition.blocks
        self.takes_guidance &= prepared.name != "top-share"  # Its sample must be its own.
        self.judge = Driver(prepared.learner)
        self._guide: Driver | None = None
        self._definition = definition
        self._units = prepared.units(definition.problem)
        self.revision = -1
        self.reserved = self.observed = 0  # In slots.
        self.known = 0  # How many of the known scores it has been given.
        self.guiding = False
        self.strayed = False
        """True if its guarantee needs its own choices, and the log holds another."""
        self.replay_seconds = 0.0
        """About how long another process would take to get here from the last snapshot."""
        self._first_steps: list[float] = []
        self._order: dict[int, int] = {}
        self._stretches: list[list[int]] = []
        self._choice = (-1, -1, NO_ARM)  # The slots reserved and observed, and the arm then chosen.

    def keep_up(self, problem: Problem) -> None:
        """Give the learner the log's numbers for the arms of a space that has no list."""
        roster = getattr(self.judge.learner, "roster", None)
        if roster is not None and roster.space is not problem.factors:
            roster.reset(problem.factors)
            self._choice = (-1, -1, NO_ARM)

    def result(self, ledger: Ledger, trial: int) -> Observation:
        """Return a trial's result in the learner's units."""
        return self.inward(ledger.observation(trial, self._definition.problem))

    def earlier(self, ledger: Ledger, place: int) -> Observation:
        """Return an earlier measurement in the learner's units."""
        return self.inward(ledger.earlier_observation(place, self._definition.problem))

    def inward(self, result: Observation) -> Observation:
        """Convert a result to the learner's units."""
        return Observation(self._units.inward(result.reward), result.outcomes, result.status)

    def follow(self, ledger: Ledger) -> None:
        """Catch up with the ledger, from the start if its past has been revised."""
        if self.revision != ledger.revision:
            self._begin(ledger)
        if self._stretches != ledger.stretches:
            self._order, self._stretches = ledger.counting_order(), ledger.stretches
        search: Any = self.judge.learner
        while self.judge.is_running:
            stuck = self.reserved == len(ledger.queue) or (self.picks_blocks and search.is_full())
            seen = min(ledger.prefix, self.reserved) if stuck else ledger.seen[self.reserved]
            knows = self.picks_blocks and self.known < len(ledger.known_arm)
            if knows := knows and ledger.known_slots[self.known] == self.reserved:
                seen = ledger.known_seen[self.known]
            if self.observed < seen:
                self._observe(ledger)
            elif knows:
                self._know(ledger)
            elif stuck:
                return
            else:
                self._reserve(ledger)

    def select(self) -> int:
        """Return the arm for the next slot, or NO_ARM. The draws depend on the slot alone."""
        if self._choice[:2] != (self.reserved, self.observed):
            choices = (driver.select(self._rng(self.reserved + 1)) for driver in self._drivers())
            arm = next((arm for arm, count in choices if count > 0), NO_ARM)
            self._choice = self.reserved, self.observed, arm
        return self._choice[2]

    def trial_at(self, ledger: Ledger, slot: int) -> int:
        """Return the index of the trial that counts in this slot."""
        return ledger.queue[self._order.get(slot, slot)]

    def slots_used(self) -> int:
        """Return how many of the first slots hold all the results that the judge was given."""
        return 1 + max((self._order.get(at, at) for at in range(self.observed)), default=-1)

    def snapshot(self) -> bytes | None:
        """Return the learners' state, or None if it cannot be saved."""
        self.replay_seconds = 0.0
        saved = save_state(tuple(driver.learner for driver in self._drivers()))
        place = {name: getattr(self, name) for name in _PLACE}
        return None if saved is None else pack_snapshot(self._key(), place, saved)

    def restore(self, content: bytes | None, ledger: Ledger) -> None:
        """Skip ahead to a snapshot, if this very code wrote it for this revision."""
        found: tuple[dict[str, int], Saved] | None = unpack_snapshot(self._key(), content)
        if found is None or found[0]["revision"] != ledger.revision:
            return
        place, saved = found
        if place["reserved"] <= len(ledger.queue) and place["observed"] <= ledger.prefix:
            vars(self).update({name: place[name] for name in _PLACE})
            load_state(tuple(driver.learner for driver in self._drivers()), saved)

    def _begin(self, ledger: Ledger) -> None:
        started = time.perf_counter()
        self.revision, self.strayed = ledger.revision, False
        self.reserved = self.observed = ledger.start
        self._choice, self.known = (-1, -1, NO_ARM), 0
        self.judge.begin(self._rng(0))
        guidance = self._guidance(ledger) if self.takes_guidance else []
        self.guiding = bool(guidance)
        if self.guiding:
            guide = self._drivers()[0]
            guide.begin(self._rng(0))
            for arm, reward in guidance:
                if guide.is_running:
                    guide.reserve(arm, 1)
                    guide.observe(arm, reward, 1)
            self.guiding = guide.is_running
        self.replay_seconds += time.perf_counter() - started

    def _guidance(self, ledger: Ledger) -> list[tuple[int, Observation]]:
        """Return the arms and rewards that only the guide sees, with the arms taking turns."""
        pairs = [(arm, self.earlier(ledger, at)) for at, arm in enumerate(ledger.earlier_arm)]
        pairs += [(ledger.arm[trial], self.result(ledger, trial)) for trial in ledger.guides()]
        return [pairs[place] for place in in_turns([arm for arm, _ in pairs])]

    def _reserve(self, ledger: Ledger) -> None:
        started = time.perf_counter()
        trial = self.trial_at(ledger, self.reserved)
        if self.picks_blocks:
            self._replay(ledger, ledger.arm[trial])
        elif self._is_given(ledger, trial):
            arm = ledger.arm[trial]
            free = self.any_sampling or ledger.departures or self.prepared.guarantee == "none"
            if not (free or self.strayed):
                self.strayed = self.select() != arm
            for driver in self._drivers():
                driver.reserve(arm, 1)
        self.reserved += 1
        self.replay_seconds += time.perf_counter() - started

    def _replay(self, ledger: Ledger, arm: int) -> None:
        from argbest.learners.blocks.search import replay

        if (block := ledger.block[self.reserved]) < 0:
            block = self._shared_order[ledger.turn[self.reserved]]
        replay(self.judge.learner, arm, block, ledger.bet(self.reserved))  # type: ignore[arg-type]

    def _know(self, ledger: Ledger) -> None:
        """Give it the known scores that were told at this point of the log."""
        from argbest.learners.blocks.search import add_known

        started, first = time.perf_counter(), self.known
        end = bisect.bisect_right(ledger.known_slots, self.reserved)
        self.known = bisect.bisect_right(ledger.known_seen, ledger.known_seen[first], first, end)
        arms, blocks, scores = (
            np.array(column[first : self.known])
            for column in (ledger.known_arm, ledger.known_block, ledger.known_score)
        )
        add_known(self.judge.learner, arms, blocks, self._units.inward(scores))  # type: ignore[arg-type]
        self.judge.ending = int(self.judge.learner.verdict())
        self.replay_seconds += time.perf_counter() - started

    @functools.cached_property
    def _shared_order(self) -> list[int]:
        return self._definition.block_places()

    def _observe(self, ledger: Ledger) -> None:
        started = time.perf_counter()
        trial = self.trial_at(ledger, self.observed)
        self.observed += 1
        if not self._is_given(ledger, trial):
            return
        reward = self.result(ledger, trial)
        for driver in (drivers := self._drivers()):
            driver.observe(ledger.arm[trial], reward, 1)
        self.guiding = self.guiding and drivers[0].is_running
        # Later steps may run compiled, but another process would interpret them like the first.
        took = time.perf_counter() - started
        if len(self._first_steps) < _TIMED_STEPS:
            self._first_steps.append(took)
        self.replay_seconds += max(took, min(self._first_steps))

    def _is_given(self, ledger: Ledger, trial: int) -> bool:
        """The contest takes a lost trial as a hole. Other learners skip its whole block."""
        if not ledger.lost:
            return ledger.outcome[trial] != DROPPED and ledger.slot[trial] not in ledger.repeats
        spoiled = (ledger.turn[ledger.slot[index]] for index in ledger.lost)
        return self.prepared.name == "contest" or ledger.turn[ledger.slot[trial]] not in spoiled

    def _drivers(self) -> list[Driver]:
        """Return the guide while there is one, and the judge."""
        if not self.guiding:
            return [self.judge]
        self._guide = self._guide or Driver(clone(self.judge.learner))
        return [self._guide, self.judge]

    def _rng(self, step: int) -> np.random.Generator:
        return np.random.default_rng([self._definition.seed, 0, step])

    def _key(self) -> str:
        return f"{__version__} {source_digest()} {self.prepared.name}"
