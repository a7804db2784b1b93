"""What randomised pairs of trials show. Under a drift only ratios within pairs can be bounded."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from argbest.core.arms import Floats
from argbest.core.sample import Estimates
from argbest.engine.verdict import rounded_up
from argbest.experiment.assessment import Assessment
from argbest.experiment.status import ArmStatus, Status
from argbest.results import confidence


@dataclass(frozen=True)
class PairedArm(ArmStatus):
    """`ratio` is the median, over its pairs with the answer, of its result over the answer's."""

    ratio: float | None = None
    ratio_interval: tuple[float, float] | None = None


class PairStatus(Status):
    """Shows ratios in place of each arm's own interval."""

    def _header(self) -> list[str]:
        return ["option", "trials", self._statistic, "ratio", f"{self._confidence} bounds"]

    def _cells(self, arm: ArmStatus) -> tuple[Any, ...]:
        shown = ["-", "-"]
        if isinstance(arm, PairedArm) and arm.ratio_interval:
            low, high = arm.ratio_interval
            ends = f"{low:.3f} to {high:.3f}" if high < math.inf else f"over {low:.3f}"
            shown = [f"{arm.ratio:.3f}", ends if low or high < math.inf else "-"]
        median = "-" if arm.estimate is None else f"{arm.estimate:,.4g}"
        return arm.arm, f"{arm.trials:,}", median, *shown


class PairAssessment(Assessment):
    """Each bound is set at the level of the verdict, so the two agree."""

    @cached_property
    def estimates(self) -> Estimates:
        found = super().estimates
        endless = np.full(len(found.low), math.inf)
        return found._replace(low=-endless, high=endless)

    def _pairs(self, arm: int, other: int) -> Floats:
        """Return the least that one arm scored in each pair, and the most that the other did."""
        return np.reshape(self._race.met.get((arm, other), []), (-1, 2)).T

    @property
    def _race(self) -> Any:
        return self.experiment.policy().judge.learner

    def _at_most(self, arm: int, values: Floats) -> float:
        """Bound the median of values that are never too low, as this arm's verdict would."""
        needed = self._race.wins_needed(arm, len(values))
        return float(np.sort(values)[needed - 1]) if needed <= len(values) else math.inf

    def _most_behind(self, *, as_share: bool) -> float:
        if (best := self.ruling.answer.arm) is None or self.experiment.lapses():
            return math.inf
        found = [0.0]
        for other in set(range(len(self.problem.arms))) - {best}:
            own, its = self._pairs(best, other)
            size = np.maximum(np.abs(its), 1e-300) if as_share else 1.0
            with np.errstate(over="ignore"):
                found.append(self._at_most(best, (its - own) / size))
        return max(found)

    def _shortfall(self) -> float:
        return self._most_behind(as_share=False)

    def bound(self) -> str:
        as_share = bool(self.problem.relative_eps)
        if math.isinf(most := self._most_behind(as_share=as_share)):
            return "Too little is known to say how far from the best it may be."
        size = f"{rounded_up(100 * most):g}%" if as_share else f"{rounded_up(most):g}"
        return (
            f"With {confidence(self.problem.delta)} confidence it is within {size} of the best, "
            "by the median of its pairs with each other option."
        )

    def outlook(self) -> None:
        return None

    def status(self, *, forecast: bool = False) -> Status:
        return PairStatus(**vars(super().status()))

    def _lines(self, out: set[int]) -> list[ArmStatus]:
        best, lines = self.ruling.answer.arm, super()._lines(out)
        return [PairedArm(**vars(line), **self._ratio(at, best)) for at, line in enumerate(lines)]

    def _ratio(self, arm: int, best: int | None) -> dict[str, Any]:
        """A ratio needs positive results. It is unknown on one side if a trial was cut short."""
        if best is None or not len(self.rewards) or self.rewards.min() <= 0:
            return {}
        (own_least, best_most), (best_least, own_most) = (
            self._pairs(arm, best),
            self._pairs(best, arm),
        )
        if not len(own_most):
            return {}
        lows, highs = np.sort(np.abs([own_least / best_most, own_most / best_least]), axis=0)
        ends = -self._at_most(best, -lows), self._at_most(best, highs)
        middle = float(np.median(own_most / best_most))
        return {"ratio": middle, "ratio_interval": (max(ends[0], 0.0), ends[1])}
