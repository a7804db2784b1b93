"""The experiment that `find` runs in memory, with several pulls under way at once.

Results count in the order asked. What is asked for depends on those results and the window alone,
never on how long a pull takes, so a seed repeats a search. With a window of 1, the learner gets
the very calls that `engine/loop.py` gives it in a simulation.
"""

import math
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any

from argbest.core.problem import Problem
from argbest.core.scores import Cells
from argbest.core.trial import Assignment, Observation
from argbest.engine.loop import UNLIMITED
from argbest.engine.picking import scores_of
from argbest.engine.seeds import Streams, block_order, opening, run_seeds
from argbest.engine.verdict import model_of, repeats_in_find
from argbest.experiment.experiment import Experiment
from argbest.experiment.ledger import FAILED, TOLD, Ledger
from argbest.experiment.policy import Policy
from argbest.learners.custom import Custom
from argbest.learners.protocol import Prepared
from argbest.workflows.pull_history import PaidPulls, Pull, Request, keeps_fractions

_LONGEST_STRETCH = 2**20  # Of one arm's trials that are entered in the table at once.


class Stream(Policy):
    """Takes results as they come, and draws from one stream, as in a simulation."""

    def __init__(self, problem: Problem, prepared: Prepared, seed: int, first: list[int]) -> None:
        super().__init__(problem, prepared)
        self._streams, self._is_exact = Streams.start(), keeps_fractions(problem)
        self._streams.reseed(run_seeds(seed, 0, 1)[0])
        self.first, turns = deque[Assignment](), Counter[int]()
        """What is left of the opening."""
        for arm in first:
            self.first.append(Assignment(arm, turns[arm]))
            turns[arm] += 1

    def begin(self) -> None:
        """Start the learner."""
        self.judge.begin(self._streams.learner)

    def opening(self, ledger: Ledger) -> deque[Assignment]:
        return self.first

    def select(self) -> tuple[int, int]:
        return self.judge.select(self._streams.learner)

    def observe(self, arm: int, results: list[Observation]) -> None:
        """Give the judge the oldest results that it waits for, unless it has its verdict."""
        if len(results) > 1 and any(math.isnan(sum(r.outcomes, r.reward)) for r in results):
            for result in results:  # A sum would lose the others' values too.
                self.observe(arm, [result])
        elif self.judge.is_running:
            total = sum(each.reward for each in results) if self._is_exact else self.inward(results)
            self.judge.observe(arm, total, len(results))
            self.observed += len(results)


class LiveSearch(Experiment):
    """Asks in rounds of the problem's batch, and gets the results from `pulls`.

    Args:
        guides: The pulls from before the noise was changed. The blocks that they met are skipped.
        most: The cap on pulls, which the opening must allow for.
    """

    def __init__(
        self,
        problem: Problem,
        prepared: Prepared,
        pulls: PaidPulls,
        seed: int,
        guides: list[Pull],
        most: int,
    ) -> None:
        blocks, met = problem.blocks or (), {repr(pull.block) for pull in guides}
        order = [at for at in block_order(len(blocks), seed) if repr(blocks[at]) not in met]
        super().__init__(seed, order)
        self._problem, self._pulls, self._guides = problem, pulls, guides
        self._space: Any = problem if problem.is_listed else prepared.learner
        self._others = [outcome.name for outcome in problem.question.measures]
        first = _opening(problem, prepared, most, seed, [each.arm for each in pulls.earlier])
        self._stream = Stream(problem, prepared, seed, first[:most])
        self._has_cells = bool(blocks) or problem.costs is not None  # With a block or a price.
        self._choices = 0  # Those that led to no pull count too.
        name = "custom" if isinstance(prepared.learner, Custom) else prepared.name
        self.record("learner", name=name, settings={}, guarantee=prepared.guarantee)
        pulls.takes_failures = not self.evidence.needs_worst

    @property
    def problem(self) -> Problem:
        return self._problem

    @property
    def arms(self) -> Any:
        """Where the problem has no list, the learner lists the arms that it has drawn."""
        return self._space.arms

    def policy(self) -> Stream:
        return self._stream

    def known_scores(self) -> Cells:
        known = self._problem.known
        return known if known is not None and self._stream.picks_blocks else super().known_scores()

    def learners_view(self) -> dict[str, Any]:
        """A verdict does not say what was ruled out, so it needs only the learner's estimates."""
        scores = scores_of(self._problem, self._stream.judge.learner)
        return {"scores": scores, "model": model_of(self._problem, self._stream.prepared)}

    def unconfirmed(self) -> int | None:
        return super().unconfirmed() if repeats_in_find(self._problem) else None

    def run(self, window: int, trials: int, money: float | None) -> None:
        """Go on to a verdict or the end of the budget, with up to `window` rounds under way."""
        self._stream.begin()
        self._restart()
        self.record("budget", trials=self.ledger.start + trials, cost=money)
        rounds, batch = deque[list[range]](), self._problem.batch
        has_model = self.evidence.counts_earlier
        while self._stream.judge.is_running:
            while len(rounds) < (size := self._pulls.window(self._asked, window)):
                cap = self._cap() if has_model else None
                if not (stretches := self.ask(batch, window=size, cap=cap)):
                    break
                rounds.append(stretches)
            if not rounds:
                break
            for trials_of_arm in rounds.popleft():
                arm = self.ledger.arm[trials_of_arm[0] - 1]
                self._stream.observe(arm, [self._tell(trial) for trial in trials_of_arm])
        self._confirm(window)
        self._finish()

    def _cap(self) -> int | None:
        """Tell a model its budget. Earlier pulls are asked for under the one that they had."""
        cap, earlier = self.ledger.budget, self._pulls.earlier
        cap = cap if cap is not None and cap < UNLIMITED else None
        if self._asked < len(earlier):
            cap = earlier[self._asked].cap
        self._stream.judge.learner.budget = cap  # type: ignore[attr-defined]
        return cap

    def next_choice(self) -> tuple[int, int]:
        """Cut the learner's choice short wherever an earlier search did, for want of money."""
        self._choices += 1
        arm, count = super().next_choice()
        count = min(count, _LONGEST_STRETCH)
        if self._pulls.earlier and not self._stream.first:
            kept = self._pulls.chosen_by(self._choices, self._asked, count)
            count = kept if kept or self.evidence.is_waiting else count
        return arm, count

    def issue(self, arm: int, count: int = 1, **detail: Any) -> range:
        """The trials go straight into the table, since no log is kept."""
        ledger, name = self.ledger, self.trial_arms[arm]
        block = None if "by" in detail else self._stream.judge.reserve(arm, count)
        first, by, price = len(ledger.arm) + 1, detail.get("by"), None
        request = Request(name, None, detail["window"], self._choices, detail.get("cap"))
        for _ in range(count):
            if self._has_cells:
                block = self.drawn_block() if self.evidence.draws_blocks else block
                assignment = Assignment(arm, ledger.turns_of(arm), block)
                request = Request(name, self.block_name(assignment), *request[2:])
                price = self.price(assignment)
            self._pulls.ask(request)
            ledger.add(arm, block, price, by)
        return range(first, first + count)

    @property
    def _asked(self) -> int:
        return len(self.ledger.arm) - self.ledger.start

    def _tell(self, trial: int) -> Observation:
        """Wait for a trial's result, and enter it."""
        pull = self._pulls.wait_for(trial - 1 - self.ledger.start)
        return self._enter(trial, pull, pull.cost)

    def _enter(self, trial: int, pull: Pull, cost: float | None) -> Observation:
        if math.isnan(reward := pull.reward) and all(map(math.isnan, pull.outcomes)):
            self.ledger.settle(trial, FAILED, self.worst, None, cost)
            return self.ledger.observation(trial - 1, self._problem)
        outcomes = dict(zip(self._others, pull.outcomes, strict=True)) if self._others else None
        self.ledger.settle(trial, TOLD, float(reward), outcomes, cost)
        return Observation(reward, pull.outcomes, "told", cost)

    def _tell_arrived(self) -> None:
        for trial in list(self.ledger.workers):
            if self._pulls.has_come(trial - 1 - self.ledger.start):
                self._tell(trial)

    def _restart(self) -> None:
        """A model takes the guides all at once. Other learners start without them."""
        ledger, stream = self.ledger, self._stream
        if self._guides and self.evidence.counts_earlier:
            from argbest.learners.factors.trials import Cell

            model: Any = stream.judge.learner
            results, cells, blocks = [], list[Cell](), self._problem.blocks
            for pull in self._guides:
                arm = model.roster.number(model.roster.space.point_of(pull.arm))
                ledger.add(arm, blocks.index(pull.block) if blocks else None)
                results.append(stream.inward([self._enter(len(ledger.arm), pull, None)]))
                cells.append(Cell(arm, ledger.block[-1], len(cells) // self._problem.batch))
            model.absorb(cells, results, [], ledger.arm)
            stream.judge.ending, stream.observed = model.verdict(), len(results)
        for _ in range(self._guides[-1].restart if self._guides else 0):
            self.record("restart", slot=len(ledger.queue), period=0)

    def _confirm(self, window: int) -> None:
        self._tell_arrived()
        if (arm := self.repeat_due()) is not None:
            self._choices += 1
            self._tell((self.under_way(arm) or self.issue(arm, by="repeat", window=window))[0])

    def _finish(self) -> None:
        """Take in the calls that were still under way, which the checks then see too."""
        self._pulls.drain()
        self._tell_arrived()
        for trial in list(self.ledger.workers):
            self.record("drop", trial)
        if self._problem.factors is not None and not self._problem.is_listed:
            self._problem = self._problem.replace(source=self._space.roster.grown())
        self.end()


def _opening(
    problem: Problem, prepared: Prepared, most: int, seed: int, asked: Sequence[Any]
) -> list[int]:
    """A learner that tries every arm takes earlier pulls as they were, then untried arms."""
    if not asked or not prepared.tries_every_arm:
        return opening(problem, prepared, most, seed).tolist()
    places = {repr(arm): place for place, arm in enumerate(problem.arms)}
    if any(repr(arm) not in places for arm in asked):
        return opening(problem, prepared, most, seed).tolist()
    earlier = [places[repr(arm)] for arm in asked]
    in_order = earlier == list(range(len(earlier))) and most >= len(places)
    tried, rest = set(earlier), range(len(places)) if in_order else block_order(len(places), seed)
    return earlier + [arm for arm in rest if arm not in tried]
