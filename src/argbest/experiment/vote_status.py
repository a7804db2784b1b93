"""Where a pairwise study stands."""

import functools
from dataclasses import dataclass, field
from typing import Any

from argbest.experiment.conclusion import ending
from argbest.experiment.status import ArmStatus, Status, rank_text
from argbest.results import percent


@dataclass(frozen=True)
class VotedArm(ArmStatus):
    """An arm's `trials` are its votes, and its `estimate` is its average win rate against the rest.

    `head_to_head` is its win rate against the control, or else the leader. `score` is its
    Bradley-Terry score, in log-odds. That has an approximate interval, on which nothing rests.
    """

    head_to_head: float | None = None
    head_to_head_interval: tuple[float, float] | None = None
    score: float | None = None
    score_interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class VoteStatus(Status):
    """A status that also has the votes.

    Attributes:
        cycle: If every option loses to another: some of which each beats the next, in a ring.
        side_bias: How often the `left` side wins, whatever is shown there, and an `interval`.
        win_rates: How often each of `arms` beat each other one, or None if they never met.
        votes: How many votes each pair had.
    """

    cycle: list[Any] = field(default_factory=list)
    side_bias: dict[str, Any] | None = None
    win_rates: list[list[float | None]] = field(default_factory=list)
    votes: list[list[int]] = field(default_factory=list)

    def _title(self, names: list[Any]) -> str:
        if self.cycle:
            return ending(self._problem, self.state, names, self.cycle)
        return super()._title(names)

    def _remarks(self) -> list[str]:
        if (bias := self.side_bias) is None:
            return super()._remarks()
        left, low, high = map(percent, (bias["left"], *bias["interval"]))
        return [f"The left side wins {left} of the votes ({low} to {high}).", *super()._remarks()]

    @functools.cached_property
    def _faces(self) -> bool:
        return self._has("head_to_head")

    def _header(self) -> list[str]:
        base = "the leader" if self._problem.question.control is None else "the control"
        more = [f"against {base}"] * self._faces + ["score"] + ["rank"] * self._tiers
        return ["option", "votes", "average win rate", *more]

    def _cells(self, arm: Any) -> tuple[Any, ...]:
        rates = [_rate(arm.estimate, arm.interval)]
        rates += [_rate(arm.head_to_head, arm.head_to_head_interval)] * self._faces
        score = "-"
        if arm.score is not None:
            score = f"{arm.score:+.2f} +/- {arm.score_interval[1] - arm.score:.2f}"
        return arm.arm, f"{arm.trials:,}", *rates, score, *[rank_text(arm)] * self._tiers


def _rate(rate: float | None, ends: Any) -> str:
    return "-" if rate is None else f"{rate:.1%} ({100 * ends[0]:.0f} to {100 * ends[1]:.0f})"
