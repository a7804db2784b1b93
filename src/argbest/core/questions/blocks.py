"""Questions about a fixed set of blocks. docs/proofs/blocks.md has the argument.

The default learner is `leaderboard`, which predicts each score from the arm's skill and the block's
ease. For the best arm on at least 40 * arms**2 blocks, with no known scores, there is little to
predict from, and the default is the race.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from argbest.core.arms import Bools, Floats
from argbest.core.question import BestArm, Question
from argbest.core.questions.front import Front
from argbest.core.questions.sets import Above, Control, Top
from argbest.core.setting import Setting
from argbest.errors import InputError, unknown
from argbest.results import counted

_SCOPES = ("population", "blocks")
_MOST_ON_A_BOARD = 300  # Arms, for the leaderboard to seek their front.
_STAKES = np.array([0.9, 0.75, *(0.5 ** np.arange(1, 12))])


class OverBlocks(Question):
    """Put before a question's class, it asks that of the averages over all the given blocks."""

    statistic = "estimate"
    learner = "leaderboard"
    learners: Sequence[str] = ("leaderboard",)
    rule = None

    def goal(self, problem: Setting) -> str:
        goal: str = super().goal(problem)  # type: ignore[safe-super]
        blocks = counted(len(problem.blocks or ()), "block")
        return f"{goal} over these {blocks}{',' * goal.endswith(',')}"

    def default_learner(self, problem: Setting) -> str:
        return "leaderboard"

    def check(self, problem: Setting) -> None:
        if problem.blocks is None:
            raise InputError(
                "`over='blocks'` needs the blocks. Name their column with `block=`, or list them "
                "with `blocks=`.",
                "over",
            )
        if problem.noise.bounds is None:
            raise InputError(NEEDS_BOUNDS, "noise")
        if problem.means_premise:
            raise InputError(
                f"`over='blocks'` assumes nothing of the scores. Drop `assume={problem.assume!r}`.",
                "assume",
            )
        super().check(problem)

    def premise(self, problem: Setting) -> str:
        low, high = problem.noise.bounds or (0, 1)
        return (
            f"scores lie between {low:g} and {high:g}, and do not depend on when they are asked for"
        )

    def summary(
        self, problem: Setting, rewards: Floats, stopped: Bools, chance: float
    ) -> tuple[float, float, float, float]:
        """The interval is for blocks met in a uniformly random order."""
        (low, high), blocks = problem.noise.bounds or (0, 1), len(problem.blocks or ())
        scores, width = (rewards - low) / (high - low), high - low
        ends = (
            _least_average(scores, blocks, chance),
            1 - _least_average(1 - scores, blocks, chance),
        )
        mean = math.fsum(rewards) / len(rewards)
        below, above = (mean, mean) if len(rewards) == blocks else (low + width * e for e in ends)
        return mean, float(rewards.std()), below, above

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"over": "blocks"}


class BestOverBlocks(OverBlocks, BestArm):
    learners = ()


class TopOverBlocks(OverBlocks, Top):
    pass


class ControlOverBlocks(OverBlocks, Control):
    pass


class AboveOverBlocks(OverBlocks, Above):
    pass


class FrontOverBlocks(OverBlocks, Front):
    """The leaderboard serves one score against what is known, and the contest any other front."""

    learners = ("leaderboard", "contest")

    def default_learner(self, problem: Setting) -> str:
        is_plain = all(each.is_known or each.target is None for each in self.objectives)
        is_small = len(problem.arms) <= _MOST_ON_A_BOARD
        return "leaderboard" if is_plain and is_small and not self.measures else "contest"

    def check(self, problem: Setting) -> None:
        super().check(problem)
        for own in (own for own in self.measures if not (own.noise.bounds or own.noise.is_exact)):
            fix = "If it is what `cost=` gives, name that objective 'cost'."
            raise InputError(f"{NEEDS_BOUNDS} That goes for {own.name} too. {fix}", "noise")


def over_blocks(question: Question) -> Question:
    """Return a shortlist, a control, a threshold or a front, asked of these very blocks."""
    if isinstance(question, Front):
        return FrontOverBlocks(question.objectives, question.noises, question.reward)
    kinds: Any = {Top: TopOverBlocks, Control: ControlOverBlocks, Above: AboveOverBlocks}
    return kinds[type(question)](**vars(question))


NEEDS_BOUNDS = (
    "`over='blocks'` needs the least and the most that a score can be: give `noise='bernoulli'` "
    "for 0 or 1, or `noise='bounded:LO:HI'`."
)


def read_over(over: object) -> str | None:
    """Return "blocks", or None for the population that the blocks came from."""
    if (name := str("population" if over is None else over).strip().lower()) not in _SCOPES:
        raise unknown("value of `over=`", name, _SCOPES)
    return name if name == "blocks" else None


def log_wealths(scores: Floats, blocks: int) -> tuple[Floats, Floats]:
    """Bet on scores in [0, 1]. Against a full average of m, a log-wealth is credit - slope * m."""
    turns = np.arange(len(scores))
    before, left = np.cumsum(scores) - scores, blocks - turns
    surprise = np.sum((scores - (before + 0.5) / (turns + 1)) ** 2)
    credits = _STAKES * np.sum(scores + before / left) + (np.log1p(-_STAKES) + _STAKES) * surprise
    return credits, _STAKES * np.sum(blocks / left)


def _least_average(scores: Floats, blocks: int, chance: float) -> float:
    """Bound the full average of scores in [0, 1] from below, by empirical Bernstein bets."""
    credits, slopes = log_wealths(scores, blocks)
    bound = np.max((credits - math.log(2 * len(_STAKES) / chance)) / slopes)
    total = float(scores.sum())
    return min(max(float(bound), total / blocks), (total + blocks - len(scores)) / blocks)
