"""Log replay: bring a learner up to date with a ledger, whichever process wrote it."""

import bisect
import contextlib
import functools
import math
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from argbest import __version__
from argbest.core.problem import Problem
from argbest.core.trial import Assignment, Observation
from argbest.engine.driver import Driver
from argbest.engine.picking import unhurried
from argbest.engine.seeds import block_order, is_short
from argbest.engine.state import Saved, clone, load_state, save_state
from argbest.errors import about
from argbest.experiment.evidence import Evidence, ModelEvidence, TotalsEvidence, VoteEvidence
from argbest.experiment.ledger import DROPPED, FAILED, TOLD, Ledger, in_turns
from argbest.experiment.packing import pack_snapshot, unpack_snapshot
from argbest.experiment.policy import Policy
from argbest.experiment.split import planned_shares
from argbest.jit import source_digest
from argbest.learners import registry
from argbest.learners.protocol import NO_ARM, Prepared

_TIMED_STEPS = 8
_PLACE = ("revision", "reserved", "observed", "guiding", "strayed", "known")


class Replay(Policy):
    """Gives the judge the evidence in the order asked, and nothing else.

    With earlier measurements, or results from before a restart, a second copy called the guide
    sees those too. It chooses the arms until it has a verdict of its own, which counts for nothing.
    """

    def __init__(
        self, problem: Problem, prepared: Prepared, seed: int, block_order: Sequence[int]
    ) -> None:
        super().__init__(problem, unhurried(prepared))
        self.any_sampling = registry.recipe(prepared.name).any_sampling
        self.takes_guidance = self.any_sampling and (problem.pairwise or not problem.blocks)
        self.takes_guidance &= prepared.name != "top-share"  # Its sample must be its own.
        self._seed, self._block_order = seed, block_order
        self._guide: Driver | None = None
        self.revision = -1
        self.known = 0  # How many of the known scores it has been given.
        self.guiding = False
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
        return self.inward([ledger.observation(trial, self.problem)])

    def earlier(self, ledger: Ledger, place: int) -> Observation:
        """Return an earlier measurement in the learner's units."""
        return self.inward([ledger.earlier_observation(place, self.problem)])

    def follow(self, ledger: Ledger) -> None:
        """Catch up with the ledger, from the start if its past has been revised."""
        for driver in filter(None, (self.judge, self._guide)):
            if ledger.worst is not None and hasattr(driver.learner, "allow_for_failures"):
                driver.learner.allow_for_failures(self.units.inward(ledger.worst))
        if self.revision != ledger.revision:
            self._begin(ledger)
        if self._stretches != ledger.stretches:
            self._order, self._stretches = ledger.counting_order(), ledger.stretches
        while self.judge.is_running:
            stuck = self.reserved == len(ledger.queue)
            seen = min(ledger.prefix, self.reserved) if stuck else ledger.seen[self.reserved]
            knows = self.picks_blocks and self.known < len(ledger.known_arm)
            if knows := knows and ledger.known_slots[self.known] == self.reserved:
                seen = ledger.known_seen[self.known]
            if self.observed < min(seen, ledger.prefix):  # An entry may have been undone.
                self._observe(ledger)
            elif knows:
                self._know(ledger)
            elif stuck:
                return
            else:
                self._reserve(ledger)

    @property
    def closing_arm(self) -> int:
        return getattr(self.judge.learner, "closing_arm", NO_ARM)

    def opening(self, ledger: Ledger) -> deque[Assignment]:
        """A budget that cannot try every arm takes them in random order."""
        short = is_short(self.problem, self.prepared, ledger.least_budget)
        return self._shuffled if short else deque()

    @functools.cached_property
    def _shuffled(self) -> deque[Assignment]:
        return deque(Assignment(arm, 0) for arm in block_order(len(self.problem.arms), self._seed))

    def select(self) -> tuple[int, int]:
        """Choose one trial, for the next slot. The draws depend on the slot alone."""
        if self._choice[:2] != (self.reserved, self.observed):
            choices = (driver.select(self._rng(self.reserved + 1)) for driver in self._drivers())
            arm = next((arm for arm, count in choices if count > 0), NO_ARM)
            self._choice = self.reserved, self.observed, arm
        return self._choice[2], int(self._choice[2] != NO_ARM)

    def trial_at(self, ledger: Ledger, slot: int) -> int:
        return ledger.queue[self._order.get(slot, slot)]

    def slots_used(self) -> int:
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
        pairs += [
            (ledger.arm[trial], self.result(ledger, trial)) for trial in Evidence(ledger).guides()
        ]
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
                self.strayed = self.select()[0] != arm
            for driver in self._drivers():
                driver.reserve(arm, 1)
        self.reserved += 1
        self.replay_seconds += time.perf_counter() - started

    def _replay(self, ledger: Ledger, arm: int) -> None:
        from argbest.learners.blocks.search import replay

        if (block := ledger.block[self.reserved]) < 0:
            block = self._block_order[ledger.turn[self.reserved]]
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
        add_known(self.judge.learner, arms, blocks, self.units.inward(scores))  # type: ignore[arg-type]
        self.judge.ending = int(self.judge.learner.verdict())
        self.replay_seconds += time.perf_counter() - started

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
            return ledger.status[trial] != DROPPED and ledger.slot[trial] not in ledger.repeats
        spoiled = (ledger.turn[ledger.slot[index]] for index in ledger.lost)
        return self.prepared.name == "contest" or ledger.turn[ledger.slot[trial]] not in spoiled

    def _drivers(self) -> list[Driver]:
        """Return the guide while there is one, and the judge."""
        if not self.guiding:
            return [self.judge]
        self._guide = self._guide or Driver(clone(self.judge.learner))
        return [self._guide, self.judge]

    def _rng(self, step: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, 0, step])

    def _key(self) -> str:
        return f"{__version__} {source_digest()} {self.prepared.name}"


class _AllAtOnce(Replay, ABC):
    """Gives its learner the whole log after each change."""

    _events = -1

    def follow(self, ledger: Ledger) -> None:
        if self._events != ledger.events:
            self._give(ledger)
            self._events, self._choice = ledger.events, (-1, -1, NO_ARM)
            self.reserved = self.observed = len(ledger.queue)

    def slots_used(self) -> int:
        return self.reserved

    @abstractmethod
    def _give(self, ledger: Ledger) -> None: ...


class ModelReplay(_AllAtOnce):
    """For a model, to which no result need wait for an earlier trial's."""

    _of_round: Mapping[str, Any] = {}
    _fixed: Mapping[str, Any] = {}
    _news = -1  # The events that did more than ask for a trial, or number its arm.

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.takes_guidance = True

    @contextlib.contextmanager
    def fixing(self, levels: Mapping[str, Any]) -> Iterator[None]:
        try:
            self._fix(levels)
            yield
        finally:
            self._fix({})

    def _fix(self, levels: Mapping[str, Any]) -> None:
        self._fixed, self._choice = levels, (-1, -1, NO_ARM)
        with about("fix"):
            self.judge.learner.fix({**self._of_round, **levels})  # type: ignore[attr-defined]

    def placing(self, arm: int) -> dict[str, Any]:
        block = self.judge.learner.block_for(arm)  # type: ignore[attr-defined]
        return {} if block is None else {"block": block}

    def _give(self, ledger: Ledger) -> None:
        from argbest.learners.factors.trials import Cell

        learner: Any = self.judge.learner
        if self._events < 0:
            self.judge.begin(self._rng(0))
        checks = ledger.repeats if self.problem.noise.is_exact else ()
        if self._news != (news := ledger.events - len(ledger.arm) - len(ledger.changes)):
            self._news = news
            self._give_results(ledger, checks)
        pending = [trial - 1 for trial in ledger.workers if ledger.slot[trial - 1] not in checks]
        learner.trials.pending = [
            Cell(ledger.arm[t], ledger.block[ledger.slot[t]]) for t in pending
        ]
        in_round = [ledger.arm[at] for at in pending if ledger.round[at] == ledger.results]
        if self.problem.per_round:  # A change may have ruled out the round's level.
            allowed = learner.roster.space.allows(learner.roster.points[in_round])
            in_round = [arm for arm, fits in zip(in_round, allowed, strict=True) if fits]
        self._of_round = learner.levels_per_round(in_round[-1]) if in_round else {}
        self._fix(self._fixed)
        self.judge.ending = learner.verdict()
        learner.budget = ledger.budget and ledger.budget + len(ledger.earlier_arm)

    def _give_results(self, ledger: Ledger, checks: Sequence[int]) -> None:
        """A plate is a round, or the part of it on one plate or day of the user's sheet."""
        from argbest.learners.factors.trials import Cell

        trials = [at for slot, at in enumerate(ledger.queue) if slot not in checks]
        told = [at for at in trials if ledger.status[at] in (TOLD, FAILED)]
        earlier = range(len(ledger.earlier_arm))
        rewards = [self.earlier(ledger, at) for at in earlier]
        rewards += [self.result(ledger, at) for at in told]
        arms = [*ledger.earlier_arm, *(ledger.arm[at] for at in told)]
        blocks = [*ledger.earlier_block, *(ledger.block[ledger.slot[at]] for at in told)]
        rounds = [(f"earlier {at + 1}", -1) for at in earlier]
        rounds += [(str(at + 1), ledger.round[at]) for at in told]
        plates, numbers = [], dict[Any, int]()
        for noted_as, when in rounds:
            noted = {name.lower(): own for name, own in ledger.notes.get(noted_as, {}).items()}
            key = when, noted.get("plate"), noted.get("day")
            plates.append(numbers.setdefault(key, len(numbers)))
        unchosen = set(ledger.unchosen)
        own = [ledger.arm[at] for at in told if ledger.slot[at] not in unchosen]
        self.judge.learner.absorb([*map(Cell, arms, blocks, plates)], rewards, [], own)  # type: ignore[attr-defined]


class TotalsReplay(_AllAtOnce):
    """For a contest whose cells are periods."""

    _told: Any = None

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.takes_guidance = False

    def select(self) -> tuple[int, int]:
        return NO_ARM, 0

    def shares(self) -> dict[Any, float]:
        """The arms that are still in question get their stated shares, or else equal ones."""
        marks = self.judge.learner.open  # type: ignore[attr-defined]
        marks = marks * self._stated if self._stated[marks].all() else marks
        return dict(zip(self.problem.arms, (marks / (marks.sum() or 1)).tolist(), strict=True))

    def _give(self, ledger: Ledger) -> None:
        periods = [*ledger.periods, "next"]
        self._stated = planned_shares(ledger.splits, self.problem.arms, periods)[:, -1]
        if self._told != (
            told := (TotalsEvidence(ledger).totals(), ledger.prefix, ledger.revision)
        ):
            self._told, self.judge = (
                told,
                Driver(contest_of_totals(self.problem, ledger)),
            )
            self.judge.ending = self.judge.learner.verdict()


REPLAYS: dict[type[Evidence], type[Replay]] = {
    Evidence: Replay,
    ModelEvidence: ModelReplay,
    TotalsEvidence: TotalsReplay,
    VoteEvidence: Replay,
}
"""By the kind of evidence."""


def contest_of_totals(problem: Problem, ledger: Ledger, most: int | None = None) -> Any:
    """Each round of single trials is a period, and the periods of the first totals follow."""
    from argbest.learners.questions.collected import of_totals

    rounds, totals = _rounds(problem, ledger), []
    for place, results in enumerate(rounds):
        for arm, own in results.items():
            sd = None if problem.noise.shape == "binary" else float(np.std(own, ddof=len(own) > 1))
            totals.append([arm, place, len(own), math.fsum(own), sd])
    counted = TotalsEvidence(ledger).totals(most)
    totals += [[arm, at + len(rounds), *rest] for arm, at, *rest in counted]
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
        if ledger.status[trial] in (TOLD, FAILED):
            rounds[-1].setdefault(ledger.arm[trial], []).append(ledger.reward[trial])
    return rounds
