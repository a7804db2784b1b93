"""Questions that votes between two options answer. docs/proofs/pairwise.md has the arguments.

An arm can beat every rival narrowly and still not have the best average, so the default answer and
`top=1` may differ. After an amendment, the votes so far count by stricter bounds, so close pairs
need new votes. Under `top=`, a new eps keeps all the evidence, and a change of arms starts the
averages afresh.
"""

from collections.abc import Sequence
from typing import Any

from argbest.core.question import BestArm, Question
from argbest.core.questions.sets import Control, Top
from argbest.core.setting import Setting
from argbest.errors import InputError

MAX_ARMS = 1000
LEARNERS = ("challenger", "borda")


class _ByVotes(Question):
    """What these questions share."""

    flag, statistic = "`pairwise=True`", "win rate"
    learners: Sequence[str] = LEARNERS[:1]
    rule = None

    def default_learner(self, problem: Setting) -> str:
        return self.learners[0]

    def premise(self, problem: Setting) -> str:
        units = "blocks are independent draws" if problem.blocks else "votes are independent"
        return f"{units}, with a tie as half a win"

    def check(self, problem: Setting) -> None:
        if problem.factors is not None or not problem.is_listed:
            raise InputError("`pairwise=True` needs a list of options. Name each with `arm=`.")
        if not 2 <= len(problem.arms) <= MAX_ARMS:
            raise InputError(
                f"`pairwise=True` takes 2 to {MAX_ARMS:,} options, not {len(problem.arms):,}."
            )
        if problem.means_premise:
            raise InputError("`pairwise=True` assumes nothing of the win rates. Drop `assume=`.")
        if problem.noise.bounds != (0, 1):
            raise InputError("With `pairwise=True` a result is a win, loss or tie. Drop `noise=`.")
        if problem.eps >= 0.5:
            raise InputError(
                f"With `pairwise=True`, `eps={problem.eps:g}` would make every option good. It is "
                "a win rate's margin: 0.02 lets a rival win up to 52% of the votes.",
                "eps",
            )
        super().check(problem)

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"pairwise": True}


class Unbeaten(_ByVotes, BestArm):
    """An arm that no other beats by more than eps: a Condorcet winner, give or take."""

    def goal(self, problem: Setting) -> str:
        return f"an option that no other beats in over {_rate(problem.eps)} of their votes,"

    def short_by(self, most: float) -> str:
        return f"no option beats it in over {_rate(most)} of their votes"


class TopByVotes(_ByVotes, Top):
    """A shortlist by the average win rate against all the other arms: the Borda score."""

    learners = LEARNERS[1:]

    def goal(self, problem: Setting) -> str:
        return f"{super().goal(problem)} by average win rate,"


class ControlByVotes(_ByVotes, Control):
    """An arm that beats the control, or the control if none beats it by more than eps."""

    def goal(self, problem: Setting) -> str:
        return (
            f"an option that beats {self.name} in over half of their votes, or {self.name} itself "
            f"only if none does so in over {_rate(problem.eps)},"
        )

    def short_by(self, most: float) -> str:
        return f"no option beats {self.name} in over {_rate(most)} of their votes"


def by_votes(selection: Question) -> Question:
    """Return the pairwise form of a question."""
    if isinstance(selection, Control):
        return ControlByVotes(selection.name, selection.control)
    return TopByVotes(selection.count) if isinstance(selection, Top) else Unbeaten()


def _rate(margin: float) -> str:
    return f"{100 * min(0.5 + margin, 1):.4g}%"
