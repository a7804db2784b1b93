"""Which of a ledger's results count. That depends on the kind of learner."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.core.noise.base import FALSE_ALARM
from argbest.core.outcome import REWARD
from argbest.core.pairs import TIE, Pairs, on_random_sides, sides_of
from argbest.core.problem import Problem
from argbest.core.question import State
from argbest.core.questions.pairwise import LEARNERS
from argbest.errors import InputError
from argbest.experiment.ledger import DROPPED, FAILED, TOLD, Ledger


class Evidence:
    """Trials count in the order asked, from the last restart up to the first missing result."""

    counts_earlier: ClassVar[bool] = False
    """Whether earlier measurements count as they are, with no place in the order."""
    needs_worst: ClassVar[bool] = True
    """Whether a failed trial must be given a score."""
    follows_block_order: ClassVar[bool] = True
    """Whether each arm meets any blocks once, in one shared order."""
    draws_blocks: ClassVar[bool] = False
    """Whether each trial's block is drawn afresh, so that any may recur."""
    failure_score: ClassVar[float | None] = None
    """What a failed trial scores, if that is not the worse bound of the noise."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    @property
    def slots(self) -> range:
        """The slots that count so far."""
        return range(self.ledger.start, self.ledger.prefix)

    @property
    def is_waiting(self) -> bool:
        """Whether any slot that will count lacks its result."""
        return self.ledger.prefix < len(self.ledger.queue)

    @property
    def state(self) -> State:
        """running, certified, misfit or exhausted. The checks may turn certified into stopped."""
        ledger = self.ledger
        if ledger.verdict is not None:
            return ledger.verdict["state"]
        spent = ledger.is_broke or ledger.room == 0
        return "exhausted" if spent and not self.is_waiting else "running"

    @property
    def lasting_learner(self) -> str | None:
        """The learner's name, if it goes on with every result whatever is changed."""
        return None

    def trial_arms(self, arms: Sequence[Any]) -> Sequence[Any]:
        """Return the names of what the table of trials numbers."""
        return arms

    def arms_in(self, arm: int) -> tuple[int, ...]:
        """Return the problem's arms that take part in a trial."""
        return (arm,)

    def arranged(self, arm: int, count: int, seed: int) -> list[int]:
        """Return so many trials of an arm that the user chose, as the table numbers them."""
        return [arm] * count

    def reward_of(self, problem: Problem, arm: int, result: Any) -> float:
        """Check a result, and return it as a number."""
        return problem.noise.check(result)

    def trials(self) -> Ints:
        """Return the indices of the trials that count."""
        trials = np.array(self.ledger.queue[self.slots.start : self.slots.stop], dtype=np.int64)
        return trials[np.flatnonzero(~np.isnan(np.array(self.ledger.reward)[trials]))]

    def results(self) -> tuple[Ints, Floats]:
        """Return the arms and rewards that count, in the order asked."""
        ledger, trials = self.ledger, self.trials()
        return np.array(ledger.arm, dtype=np.int64)[trials], np.array(ledger.reward)[trials]

    def turns(self) -> Ints:
        """Return the turn of each trial that counts, which for paired trials tells its block."""
        slots = np.array(self.ledger.slot, dtype=np.int64)[self.trials()]
        return np.array(self.ledger.turn, dtype=np.int64)[slots]

    def totals(self, most: int | None = None) -> list[list[Any]]:
        """Return the totals that count, among the first so many that were told."""
        return []

    def guides(self) -> list[int]:
        """Return the indices of the trials whose results only guide, since a restart."""
        before = self.ledger.queue[: self.slots.start]
        return [trial for trial in before if self.ledger.status[trial] in (TOLD, FAILED)]

    def held_back(self) -> int:
        """Count the results that wait behind a missing one."""
        later = self.ledger.queue[self.slots.stop :]
        return sum(self.ledger.status[trial] in (TOLD, FAILED) for trial in later)

    def progress(self, problem: Problem, arms: int) -> list[int]:
        """Count the turns of the first so many arms as the learner does: from the last restart."""
        before = self.ledger.first_turns
        first_block = max(before, default=0) if problem.blocks else 0
        before = [*before, *[first_block] * (arms - len(before))]
        return [self.ledger.turns_of(arm) - before[arm] for arm in range(arms)]

    def is_repeat(self, trial: int) -> bool:
        """Tell whether the trial at this index stands out as a repeat. Most learners repeat all."""
        return False

    def require_room(self, arms: Sequence[int]) -> None:
        """Refuse further measurements of these arms, if the learner could not hold them."""


class ModelEvidence(Evidence):
    """A model counts every result as it comes, and takes a failure as the worst so far."""

    counts_earlier = True
    needs_worst = False
    follows_block_order = False

    @property
    def slots(self) -> range:
        return range(len(self.ledger.queue))

    @property
    def is_waiting(self) -> bool:
        return super().is_waiting or bool(self.ledger.workers)

    @property
    def lasting_learner(self) -> str:
        return str(self.ledger.learner["name"])

    def results(self) -> tuple[Ints, Floats]:
        arms, rewards = super().results()
        earlier, values = np.array(self.ledger.earlier_arm), np.array(self.ledger.earlier_reward)
        told = ~np.isnan(values)
        return np.append(arms, earlier[told]), np.append(rewards, values[told])

    def is_repeat(self, trial: int) -> bool:
        ledger = self.ledger
        arm, turn, _ = ledger.assignment(trial)
        before = (at for at in range(trial if turn else 0) if ledger.status[at] != DROPPED)
        cells = {(ledger.arm[at], ledger.block[ledger.slot[at]]) for at in before}
        if arm in ledger.earlier_arm:
            cells.update(zip(ledger.earlier_arm, ledger.earlier_block, strict=True))
        return (arm, ledger.block[ledger.slot[trial]]) in cells

    def require_room(self, arms: Sequence[int]) -> None:
        from argbest.learners.factors.search import MAX_RESULTS

        if (count := len({*arms, *self.ledger.arm, *self.ledger.earlier_arm})) > MAX_RESULTS:
            raise InputError(
                f"That makes results on {count:,} options, and the model holds {MAX_RESULTS:,}. "
                "Give the rest as a past campaign, with `scenario=`."
            )


class TotalsEvidence(Evidence):
    """Periods' totals count, after the single trials that came before them."""

    def totals(self, most: int | None = None) -> list[list[Any]]:
        told = [*self.ledger.totals.values()][:most]
        return [total for total in told if total[1] >= self.ledger.first_period]

    def held_back(self) -> int:
        return 0

    def progress(self, problem: Problem, arms: int) -> list[int]:
        return [len(self.ledger.periods)] * arms


class VoteEvidence(Evidence):
    """Votes count in the order asked. Their arms are pairs, and a vote may name its winner."""

    follows_block_order = False
    draws_blocks = True
    failure_score = TIE

    def trial_arms(self, arms: Sequence[Any]) -> Pairs:
        return Pairs(arms)

    def arms_in(self, arm: int) -> tuple[int, ...]:
        return sides_of(arm)

    def arranged(self, arm: int, count: int, seed: int) -> list[int]:
        coins = np.random.default_rng([seed, 3, len(self.ledger.queue)])
        return [on_random_sides(arm, coins) for _ in range(count)]

    def reward_of(self, problem: Problem, arm: int, result: Any) -> float:
        return problem.noise.check(Pairs(problem.arms)[arm].score(result, problem.arms))


def evidence_of(ledger: Ledger) -> Evidence:
    """Return the kind of evidence that the ledger's learner takes."""
    if ledger.learner_name == "surrogate":
        return ModelEvidence(ledger)
    if ledger.learner_name in LEARNERS:
        return VoteEvidence(ledger)
    return TotalsEvidence(ledger) if ledger.learner["settings"].get("totals") else Evidence(ledger)


def too_wide(problem: Problem, totals: Sequence[Any]) -> list[str]:
    """Say if the totals' sds contradict a stated one."""
    from scipy.special import chdtrc

    sds = [(REWARD, total[2], total[4]) for total in totals]
    sds += [(own[0], total[2], own[2]) for total in totals for more in total[5:] for own in more]
    faults = []
    for name, noise, *_ in problem.outcomes:
        given = [(n - 1, sd) for own, n, sd in sds if own == name and sd is not None and n > 1]
        if not (noise.shape == "normal" and (stated := noise.spread) and given):
            continue
        freedom, squares = sum(n for n, _ in given), sum(n * sd**2 for n, sd in given)
        found, of = math.sqrt(squares / freedom), f" in {name}" * (name != REWARD)
        if found >= 1.05 * stated and chdtrc(freedom, squares / stated**2) <= FALSE_ALARM:
            faults.append(f"The totals have an sd of {found:.3g}{of}, and {stated:g} was stated.")
    return faults
