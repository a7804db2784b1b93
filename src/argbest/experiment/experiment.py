"""An experiment: a table of trials, and the rules that hold wherever it is kept.

`find` runs one in memory, a study stores one, and `analyze` loads results into one.
"""

import dataclasses
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from argbest.core.arms import Bools, Ints
from argbest.core.budget import ROUNDING
from argbest.core.problem import Problem
from argbest.core.question import Answer
from argbest.core.sample import Sample
from argbest.core.scores import Cells
from argbest.core.trial import Assignment
from argbest.engine.picking import scores_of
from argbest.engine.verdict import Promise, model_of, needs_confirming, restarted
from argbest.experiment.events import Event, Kind
from argbest.experiment.evidence import Evidence, evidence_of
from argbest.experiment.ledger import FAILED, Ledger
from argbest.experiment.policy import Policy
from argbest.learners.protocol import NO_ARM
from argbest.results import Result

LAPSED = "The guarantee no longer holds."

_UNCHECKED = "Whether trials are exact went unchecked, since no repeat was measured."
_STRAYED = (
    "After a correction, or a change of method or of a library that it uses, the log holds trials "
    "that the method would not have asked for."
)


@dataclass(frozen=True)
class Trial(Result):
    """One measurement to make.

    Attributes:
        id: The number by which its result is told.
        arm: What to try. In a pairwise study it is two options, `arm.left` and `arm.right`.
        block: In a paired study, what to try it on.
        repeat: In a search over factors, whether it repeats an earlier trial on purpose.
    """

    id: int
    arm: Any
    block: Any = None
    repeat: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        on = "" if self.block is None else f" on {self.block}"
        return f"trial {self.id}: {self.arm}{on}{' (a repeat)' * self.repeat}"


class Experiment(ABC):
    """The `ledger` is the table of trials, and the `policy` is the learner that follows it.

    Args:
        seed: Of the learner's draws.
        block_order: Each turn's block, as an index into the problem's.
    """

    def __init__(self, seed: int, block_order: Sequence[int] = ()) -> None:
        self.seed, self._block_order = seed, block_order
        self.ledger = Ledger()

    @property
    @abstractmethod
    def problem(self) -> Problem:
        """The problem as it now stands."""

    @abstractmethod
    def policy(self) -> Policy:
        """Return the learner, up to date with the ledger."""

    @property
    def arms(self) -> Sequence[Any]:
        """The arms' names, by number."""
        return self.problem.arms

    @property
    def trial_arms(self) -> Sequence[Any]:
        """What the table of trials numbers: the arms, or in a pairwise experiment their pairs."""
        return self.evidence.trial_arms(self.arms)

    @property
    def evidence(self) -> Evidence:
        """The results that count."""
        return evidence_of(self.ledger)

    @property
    def block_order(self) -> Sequence[int]:
        """Each turn's block, unless every trial draws its own."""
        return () if self.evidence.draws_blocks else self._block_order

    @property
    def worst(self) -> float | None:
        """What a failed trial scores: the declared value, or the worse bound of the noise."""
        if self.ledger.worst is not None or (bounds := self.problem.noise.bounds) is None:
            return self.ledger.worst
        if self.problem.outcomes[0].target is not None:
            return None
        return self.evidence.failure_score or bounds[self.problem.minimize]

    def record(
        self,
        kind: Kind,
        trial: int | None = None,
        arm: int | None = None,
        reward: float | None = None,
        *,
        price: float | None = None,
        columns: dict[str, Any] | None = None,
        fields: dict[str, Any] | None = None,
        **detail: Any,
    ) -> None:
        """Add an event. `price` is its field `cost`."""
        event = Event(self.ledger.events + 1, time.time(), kind, trial, arm, reward, detail)
        self._append(event._replace(cost=price, columns=columns, **fields or {}))

    def _append(self, event: Event) -> None:
        self.ledger.apply(event)

    # The table of trials.

    def trial(self, number: int) -> Trial:
        """Describe the trial with this id, under the user's names."""
        assignment = self.ledger.assignment(number - 1)
        name, block = self.trial_arms[assignment.arm], self.block_name(assignment)
        return Trial(number, name, block, self.evidence.is_repeat(number - 1))

    def block_name(self, assignment: Assignment) -> Any:
        """Name the block that a trial meets, or return None if trials are not paired."""
        blocks = self.problem.blocks
        return blocks[self._block(assignment)] if blocks else None

    def price(self, assignment: Assignment) -> float | None:
        """Return what the problem says that a trial costs, if it has costs."""
        if (costs := self.problem.costs) is None:
            return None
        return float(costs[self._block(assignment) if len(costs) > 1 else 0, assignment.arm])

    def _block(self, assignment: Assignment) -> int:
        return self._block_order[assignment.turn] if assignment.block is None else assignment.block

    def drawn_block(self) -> int | None:
        """Draw the next slot's block, if the evidence draws them."""
        if not ((blocks := self.problem.blocks) and self.evidence.draws_blocks):
            return None
        draws = np.random.default_rng([self.seed, 2, len(self.ledger.queue)])
        return int(draws.integers(len(blocks)))

    def slot_blocks(self) -> Ints:
        """Return each slot's block, as an index into the problem's."""
        picked, turns = np.array([self.ledger.block, self.ledger.turn], dtype=np.int64)
        return np.where(picked < 0, np.array(self.block_order)[turns], picked)

    def sample(self, *, guides_too: bool = False) -> Sample:
        """Return every result since the last restart for the checks, those held back included."""
        ledger, problem = self.ledger, self.problem
        slots, rewards = np.array(ledger.slot, dtype=np.int64), np.array(ledger.reward)
        first = 0 if guides_too else self.evidence.slots.start
        told = np.flatnonzero((slots >= first) & ~np.isnan(rewards))
        blocks = None
        if problem.blocks:
            by_slot = self.slot_blocks() if problem.over else np.array(ledger.turn, dtype=np.int64)
            blocks = by_slot[slots[told]]
        arms, outcomes = np.array(ledger.arm, dtype=np.int64), self._outcomes("", told + 1)
        found = Sample(
            self.trial_arms, told + 1, arms[told], rewards[told], blocks, ledger.timed, outcomes
        )
        return self._by_cell(found, ledger.block, slots[told])

    def earlier_sample(self) -> Sample:
        """Return the measurements that were not asked for, and are in no slot."""
        ledger = self.ledger
        ids = np.arange(1, len(ledger.earlier_arm) + 1)
        arms, rewards = (
            np.array(ledger.earlier_arm, dtype=np.int64),
            np.array(ledger.earlier_reward),
        )
        found = Sample(self.arms, ids, arms, rewards, outcomes=self._outcomes("earlier ", ids))
        return self._by_cell(found, ledger.earlier_block, ids - 1).take(~np.isnan(rewards))

    def _by_cell(self, sample: Sample, blocks: Sequence[int], places: Ints) -> Sample:
        """A model meets blocks unpaired, so only results of an arm on one block are repeats."""
        if not ((names := self.problem.blocks) and self.evidence.counts_earlier):
            return sample
        cells = sample.arms * len(names) + np.array(blocks, dtype=np.int64)[places]
        titles = [f"{arm} on {block}" for arm in self.arms for block in names]
        return sample._replace(names=titles, arms=cells, blocks=None)

    def _outcomes(self, kind: str, ids: Ints) -> list[tuple[str, Any]]:
        measured = self.ledger.measured
        return [
            (name, np.array([measured.get(f"{kind}{at}", {}).get(name) for at in ids], float))
            for name in self.problem.question.outcomes
        ]

    def known_scores(self) -> Cells:
        """Return the scores that were in hand."""
        ledger, blocks = self.ledger, self.problem.blocks or ()
        arms: Any = self.arms
        cells = np.array([ledger.known_arm, ledger.known_block], dtype=np.int64)
        return Cells(arms, blocks, cells[0], cells[1], np.array(ledger.known_score))

    def closed_arms(self) -> Bools:
        """Mark the arms that may no longer be tried."""
        if (space := self.problem.factors) is not None:
            return ~space.open
        return np.isin(np.arange(len(self.arms)), self.ledger.closed)

    # Asking.

    def ask(self, wanted: int, **detail: Any) -> list[range]:
        """Issue a round of up to so many trials, and return the ids of each stretch of one arm.

        A long stretch fills whole rounds at once, as it does in `engine/loop.py`.
        """
        ledger, stretches = self.ledger, list[range]()
        left = wanted = min(wanted, ledger.room)
        closing = self.policy().closing_arm if wanted > 1 else NO_ARM
        while left > 0:
            arm, count = self.next_choice()
            arm = closing if left == 1 and closing != NO_ARM else arm
            if not (count := count and self.affordable(arm, count)):
                break
            if count > left:
                count = left if stretches else count - count % wanted
            stretches.append(self.issue(arm, count, **detail))
            left -= count
        return stretches

    def next_choice(self) -> tuple[int, int]:
        """Return the opening's next arm or else the learner's, and how many trials it may have."""
        ledger, policy = self.ledger, self.policy()
        opening = policy.opening(ledger)
        while opening:
            arm, turn, _ = opening[0]
            if ledger.turns_of(arm) <= turn and arm not in ledger.closed:
                return arm, 1
            opening.popleft()
        arm, count = policy.select()
        if count and policy.problem.blocks and self.evidence.follows_block_order:
            count = min(count, len(self.block_order) - ledger.turns_of(arm))
        return arm, max(count, 0)

    def affordable(self, arm: int, count: int = 1) -> int:
        """Return how many of these trials surely keep within the budget, in trials and in money."""
        ledger = self.ledger
        count = min(count, ledger.room)
        if ledger.cost_budget is None or (costs := self.problem.costs) is None:
            return count
        left, price = ledger.cost_budget * ROUNDING - ledger.paid, costs[:, arm].max()
        return int(max(min(count, left / price), 0)) if price else count

    def issue(self, arm: int, count: int = 1, **detail: Any) -> range:
        """Add trials of an arm to the table, and return their ids. `detail` goes in each `ask`."""
        ledger, first = self.ledger, len(self.ledger.arm) + 1
        for trial in range(first, first + count):
            if "redoes" not in detail and (block := self.drawn_block()) is not None:
                detail["block"] = block
            assignment = Assignment(arm, ledger.turns_of(arm), detail.get("block"))
            if "redoes" in detail:
                assignment = ledger.assignment(detail["redoes"] - 1)
            price = None if detail.get("by") == "earlier" else self.price(assignment)
            self.record("ask", trial, arm, price=price, **detail)
        return range(first, first + count)

    # The repeat that checks trials stated to be exact. A learner repeats none by itself.

    def unconfirmed(self) -> int | None:
        """Return the verdict's arm, or else the best tried one, if it should be repeated."""
        problem, judge = self.problem, self.policy().judge
        if judge.is_running or not needs_confirming(problem, self.promise().guarantee):
            return None
        answer, sample = judge.answer(), self.sample()
        if (
            answer.state != "certified"
            or not len(sample.ids)
            or problem.noise.contradiction(sample)
        ):
            return None
        best = sample.arms[np.argmax(problem.scale.inward(sample.rewards))]
        arm = int(next((arm for arm in answer.arms if arm in sample.arms), best))
        if arm in np.flatnonzero(self.closed_arms()):
            return None
        return arm if np.count_nonzero(sample.arms == arm) == 1 else None

    def repeat_due(self) -> int | None:
        """Return that arm if the verdict waits for its repeat, which may be pending already."""
        ledger = self.ledger
        if ledger.verdict is not None or (arm := self.unconfirmed()) is None:
            return None
        if self.under_way(arm):
            return arm
        repeats = [ledger.queue[slot] for slot in ledger.repeats]
        failed = any((ledger.arm[at], ledger.status[at]) == (arm, FAILED) for at in repeats)
        return arm if self.affordable(arm) and not failed else None

    def under_way(self, arm: int) -> list[int]:
        """Return the ids of an arm's trials that will count, and are pending or to be redone."""
        ledger, first = self.ledger, self.evidence.slots.start
        return [
            trial
            for trial in (*ledger.workers, *ledger.to_redo)
            if ledger.arm[trial - 1] == arm and ledger.slot[trial - 1] >= first
        ]

    # The verdict.

    def learners(self) -> int:
        """Count the learners that have had a chance to certify an answer to this problem."""
        return self.ledger.learners

    def lapses(self) -> list[str]:
        """Say why the learner's guarantee no longer holds, if it does not."""
        return self.ledger.departures + [_STRAYED] * self.policy().strayed

    def faults(self) -> list[str]:
        """Give the learner's own reasons to distrust its guarantee."""
        return self.policy().judge.diagnostics()

    def promise(self, state: str = "certified") -> Promise:
        """Return what an answer in this state could claim now."""
        prepared, problem = self.policy().prepared, self.problem
        if state in ("misfit", "exhausted"):
            return Promise("none", Promise.wording(problem, "none"), prepared.uses_assumption)
        if lapses := self.lapses():
            return Promise("none", " ".join([LAPSED, *lapses]), prepared.uses_assumption)
        notes, guarantee = list(prepared.notes), prepared.guarantee
        if restarts := self.ledger.restarts:
            notes.append(restarted(problem, restarts, all_count=self.evidence.counts_earlier))
        if (learners := self.learners()) > 1:
            notes.append(
                f"This study has had {learners} learners in turn, and each had its own "
                f"chance of {problem.delta:g} to err."
            )
            if learners * problem.delta >= 1:
                guarantee = "none"
            else:
                problem = problem.replace(delta=learners * problem.exact_delta)
        prepared = dataclasses.replace(prepared, notes=tuple(notes), guarantee=guarantee)
        return Promise.of(problem, prepared)

    def learners_view(self) -> dict[str, Any]:
        """Return what the learner has ruled out, and its own estimates, as a verdict holds them."""
        policy, problem = self.policy(), self.problem
        rows = len(problem.table.scenarios) if problem.has_table else 0
        scores = scores_of(problem, policy.judge.learner)
        return ({"scores": scores} if scores else {}) | {
            "arms_out": policy.judge.ruled_out("arm", len(self.arms)),
            "rows_out": policy.judge.ruled_out("row", rows),
            "model": model_of(problem, policy.prepared),
        }

    def verdict_detail(self, answer: Answer) -> dict[str, Any]:
        """Return all that is needed to report this answer without the learner."""
        several = {"answer": list(answer.arms)} if len(answer.arms) > 1 else {}
        own = {"arm": answer.arm, **several, "state": answer.state}
        return self.promise(answer.state)._asdict() | own | self.learners_view()

    def end(self) -> None:
        """Record the learner's verdict, or that it has nothing left to ask."""
        answer = self.policy().judge.answer()
        answer = answer._replace(state="exhausted") if answer.state == "running" else answer
        detail = self.verdict_detail(answer)
        if self.unconfirmed() is not None:
            detail["statement"] += f" {_UNCHECKED}"
        self.record("verdict", slots=self.policy().slots_used(), **detail)
