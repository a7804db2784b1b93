"""What a search of factors shows so far, by its model."""

import dataclasses
import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from argbest.core.arms import Floats
from argbest.core.sample import Estimates, Sample
from argbest.engine.verdict import (
    chance_rests_on,
    how_sure,
)
from argbest.experiment.assessment import Assessment
from argbest.experiment.forecast import Forecast
from argbest.experiment.ledger import FAILED, TOLD
from argbest.experiment.model_status import ModelFrontStatus, ModelStatus
from argbest.experiment.status import ArmStatus, Status
from argbest.inference.diagnostics import NEW_NOISE, diagnose
from argbest.inference.intervals import estimate

if TYPE_CHECKING:
    from argbest.learners.factors.insight import Insight


class ModelAssessment(Assessment):
    """The learner's model of the factors gives the bound, and predicts arms not yet tried."""

    @cached_property
    def comparison(self) -> None:
        return None

    @cached_property
    def estimates(self) -> Estimates:
        """An arm's own results bound nothing if they depend on their blocks or plates."""
        found = estimate(self.problem, self.arms, self.rewards)
        if not (self.problem.blocks or self._offsets.any()):
            return found
        unknown = estimate(self.problem, self.arms[:0], self.rewards[:0])
        return found._replace(low=unknown.low, high=unknown.high)

    @cached_property
    def sample(self) -> Sample:
        return self._levelled(
            self.experiment.sample(), self._offsets[len(self.ledger.earlier_arm) :]
        )

    @cached_property
    def _offsets(self) -> Floats:
        """That of each earlier measurement's plate, and then of each trial's."""
        ledger, earlier = self.ledger, np.ones(len(self.ledger.earlier_arm), dtype=np.bool_)
        told = np.flatnonzero(np.append(earlier, np.isin(ledger.status, (TOLD, FAILED))))
        offsets = np.zeros(len(earlier) + len(ledger.status))
        if self.has_results and not self.problem.noise.is_exact:
            fitted = self._learner.offsets() / self.problem.scale.factor
            offsets[told[: len(fitted)]] = fitted
        return offsets

    def _levelled(self, sample: Sample, offsets: Floats) -> Sample:
        """Take the offsets off the results, by id, if only that makes them fit the noise."""
        if not (offsets.any() and diagnose(self.problem, sample, (), means=False).noise):
            return sample
        levelled = sample._replace(rewards=sample.rewards - offsets[sample.ids - 1])
        return sample if diagnose(self.problem, levelled, (), means=False).noise else levelled

    def faults(self) -> list[str]:
        """It counts the earlier measurements, so the stated noise must hold for them too."""
        problem, found = self.problem, super().faults()
        if not self.ledger.earlier_arm or diagnose(problem, self.sample, (), means=False).noise:
            return found
        earlier, asked = self.experiment.earlier_sample(), self.experiment.sample()
        places = np.append(earlier.ids, asked.ids + len(self.ledger.earlier_arm)) - 1
        whole = self._levelled(earlier.joined(asked), self._offsets[places])
        if diagnose(problem, whole, (), means=False).noise:
            found.append(
                "With the earlier measurements, the results do not fit "
                f"`noise={str(problem.noise)!r}`. {NEW_NOISE}"
            )
        return found

    @property
    def _learner(self) -> Any:
        return self.experiment.policy().judge.learner

    @cached_property
    def insight(self) -> "Insight | None":
        """What the model has learned, once there are results enough to show how much they vary."""
        from argbest.learners.factors.insight import FEWEST_RESULTS, Insight

        trials = self._learner.trials
        others = (trials.having(at).sum() for at in range(len(trials.outcomes)))
        return Insight(self._learner) if min(len(self.arms), *others) >= FEWEST_RESULTS else None

    @cached_property
    def model(self) -> Any:
        if self.insight is None:
            return None
        band = self.insight.reward(self.insight.space.points)
        return np.column_stack([band.estimates, band.sds]).tolist()

    @cached_property
    def within(self) -> float:
        if not self.has_results or self._learner.diagnostics():
            return math.inf
        return float(self._learner.within() / abs(self.problem.scale.factor))

    @cached_property
    def chance_good(self) -> float | None:
        """On earlier measurements alone it would be far off."""
        has_run_out = self.ledger.verdict is not None and self.answer.state == "exhausted"
        promise = self.experiment.promise() if has_run_out else self.promise()[0]
        is_covered = TOLD in self.ledger.status and promise.guarantee == "modelled"
        if not (is_covered and self.ruling.trusts_noise) or self.faults():
            return None
        return None if self._learner.diagnostics() else self._learner.chance()

    def outlook(self) -> Forecast | None:
        if self.chance_good is None or self.answer.state not in ("running", "exhausted"):
            return None
        more = self._learner.trials_to_go()
        if more == 0:  # It waits only for pending results, or for the repeat that checks them.
            more = len(self.ledger.workers) or int(self.experiment.repeat_due() is not None)
        return Forecast(more, False) if more else None

    def beats(self) -> None:
        """The arms that it lists are only some of the space."""

    def how_sure(self) -> str:
        if not self.has_results:
            return ""
        more = None if (outlook := self.outlook()) is None else outlook.trials
        return how_sure(self.problem, self.ruling.answer, self.chance_good, self.within, more)

    @cached_property
    def statement(self) -> str:
        if self.answer.state == "exhausted" and self.chance_good is not None:
            return chance_rests_on(self.problem)
        return self.ruling.statement

    def _lines(self, out: set[int]) -> list[ArmStatus]:
        """For a front, the model gives every outcome of each arm that was tried."""
        lines, insight = super()._lines(out), self.insight
        if insight is None or not self.problem.question.objectives:
            return lines
        trials, points = self._learner.trials, self._learner.roster.points
        arms = sorted({*trials.arms[~trials.failed], *self.answer.arms})
        for arm, found in zip(arms, insight.predict(points[arms]), strict=True):
            every = {insight.reward.name: found, **found.get("outcomes", {})}.items()
            own = {name: {key: x[key] for key in ("estimate", "interval")} for name, x in every}
            lines[arm] = dataclasses.replace(lines[arm], outcomes=own)
        return lines

    def bound(self) -> str:
        return self.statement

    def status(self, *, forecast: bool = False) -> Status:
        """This forecast costs nothing, so it is always made."""
        status: dict[str, Any] = {**vars(super().status(forecast=True))}
        status["how_sure"] = self.how_sure()
        if (insight := self.insight) is not None:
            status |= {"predicted": insight.best(), "factors": insight.effects}
            status |= {"cross_validation": insight.reward.cross_validation, "_insight": insight}
            status["_drift"] = float(np.ptp(self._offsets))
        return (ModelFrontStatus if self.problem.question.objectives else ModelStatus)(**status)
