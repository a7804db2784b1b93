"""`analyze` on a sample of fixed size, and the study that is to settle what it leaves open."""

import dataclasses
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import binom

from argbest.core.arms import Arms, Floats, Ints
from argbest.core.noise.gaussian import EqualGaussian
from argbest.core.problem import Problem
from argbest.core.sample import Estimates, Sample
from argbest.engine.verdict import Promise, rounded_up
from argbest.errors import InputError, listed
from argbest.experiment.assessment import Assessment
from argbest.experiment.status import ArmStatus, Status
from argbest.inference.critical import tukey
from argbest.inference.fits import FEWEST, LARGE, Fit
from argbest.inference.main_effects import main_effects
from argbest.learners.questions.final import ruled_out, trials_afresh
from argbest.results import confidence, counted
from argbest.studies.analysis.collected import Analysis, MeanAnalysis, MedianAnalysis
from argbest.studies.study import Study, Where

ONCE = "This fixed-sample analysis holds only if the sample's size was set before it was seen."
NOT_STARTED = "No study was started, since these results leave nothing to settle."
_IF_EQUAL = (
    "To narrow the bounds by an analysis of variance, give `noise='gaussian-equal'`, but only if "
    "you know that all the options' errors are of one size."
)


class Final(Analysis):
    """It rules arms out, and plans the next step for the rest."""

    def notes(self) -> list[str]:
        return [*super().notes(), ONCE] * self.is_sound

    def hints(self) -> list[str]:
        return []

    def effects(self) -> list[dict[str, Any]]:
        return main_effects(self.problem, self.estimates) if self.is_sound else []

    def trials_needed(self, kept: list[int]) -> list[int] | None:
        """Return about how many trials of each of these arms a new study would take."""
        return None

    def outlook(self) -> None:
        return None

    def summary(self, left_out: list[str], notes: Sequence[str] = ()) -> Status:
        status = super().summary(left_out, notes)
        if status.state == "certified" or not self.is_sound:
            return status
        places = {str(arm): at for at, arm in enumerate(self.problem.arms)}
        kept = [places[str(line.arm)] for line in status._ranked() if not line.ruled_out]
        if trials := self.trials_needed(kept):
            trials = [round(rounded_up(count, 2)) for count in trials]
        step = {"keep": [self.problem.arms[arm] for arm in kept], "trials": trials}
        return dataclasses.replace(status, next_step=step, remaining=sum(trials or ()) or None)


class FinalMeans(Final, MeanAnalysis):
    """The contest must be a `finished` one. Doubts of the shape leave the figures standing."""

    @cached_property
    def is_sound(self) -> bool:
        is_learned = all(outcome.noise.size_is_learned for outcome in self.problem.outcomes)
        is_fair = self.comparison.qualified(self.experiment.promise())[0].guarantee != "none"
        return (self.ruling.trusts_noise or is_learned) and is_fair and not self._faults

    @cached_property
    def sample(self) -> Sample:
        """The tests are on each arm's average in a block, so the checks are too."""
        if (every := self.experiment.sample()).blocks is None:
            return every
        cells = every.blocks * len(every.names) + every.arms
        _, first, which = np.unique(cells, return_index=True, return_inverse=True)
        lines = (every.rewards, *(line for _, line in every.outcomes))
        rewards, *others = (np.bincount(which, line) / np.bincount(which) for line in lines)
        outcomes = [(name, own) for (name, _), own in zip(every.outcomes, others, strict=True)]
        return every.take(first)._replace(rewards=rewards, outcomes=outcomes)

    def _shortfall(self) -> float:
        return self.comparison.within(self.ruling.answer.arms)

    def promise(self) -> tuple[Promise, list[str]]:
        promise, remarks = super().promise()
        if lacking := self._too_few() or self._unguarded():
            return Promise("none", lacking), remarks
        if promise.guarantee == "proven" and self._fits:
            promise = Promise("approximate", Promise.wording(self.problem, "approximate"))
        return promise, remarks

    def _unguarded(self) -> str | None:
        """Say so if arms were given the others' variance, though theirs may differ."""
        pooled = (fit for fit in self._fits_unequal if fit.pool)
        thin = {arm for fit in pooled for arm in np.flatnonzero(fit.freedom < FEWEST)}
        if len(self.problem.arms) < 3 or not thin:
            return None
        names = listed(self.problem.arms[arm] for arm in sorted(thin))
        enough = counted(FEWEST + 1, "block" if self.problem.blocks else "trial")
        return f"No guarantee, since under {enough} cannot show how noisy an option is: {names}."

    def report(self) -> str:
        if not (self.is_sound and self.ruling.guarantee == "none" and self.within < math.inf):
            return super().report()
        bound = self.problem.question.short_by(rounded_up(self.within))
        sure = confidence(self.problem.delta)
        errors = "bell-shaped" + " and of one size" * bool(self._unguarded())
        return f"If errors are {errors}, then with {sure} confidence {bound}. {self.statement}"

    def hints(self) -> list[str]:
        is_open = self.is_sound and self.answer.state != "certified" and len(self.problem.arms) > 2
        is_small = any(fit.freedom.min() < LARGE for fit in self._fits_unequal)
        is_steady = self.comparison.contest.cells.dispersion == 1
        return [_IF_EQUAL] * (is_open and is_small and is_steady)

    def ruled_out(self) -> tuple[set[int], list[int]]:
        out = ruled_out(self.problem, self.comparison.contest, self.ruling.answer.arms)
        return out if self.is_sound else set(), []

    def rank_level(self) -> float:
        if 0 not in self._fits:
            return super().rank_level()
        return -math.log(tukey(len(self.problem.arms), self.problem.delta))

    def trials_needed(self, kept: list[int]) -> list[int] | None:
        return trials_afresh(self.comparison.contest, self.ruling.answer.arms, kept)

    @property
    def _fits(self) -> Any:
        return self.comparison.contest.cells.fits  # type: ignore[attr-defined]

    @property
    def _fits_unequal(self) -> list[Fit]:
        """The fits of the outcomes whose errors were not stated to be of one size."""
        noises = [outcome.noise for outcome in self.problem.outcomes]
        return [fit for at, fit in self._fits.items() if not isinstance(noises[at], EqualGaussian)]

    def _lines(self, out: set[int]) -> list[ArmStatus]:
        """Beside means that were adjusted for blocks or periods, give the plain averages."""
        cells: Any = self.comparison.contest.cells
        lines, sign = super()._lines(out), -1 if self.problem.minimize else 1
        plain = [sign * cells.anytime.mean(0, arm) for arm in range(len(lines))]
        pairs = [*zip(lines, plain, strict=True)]
        if all(a.estimate in (None, own) for a, own in pairs) or any(a.average for a in lines):
            return lines
        return [dataclasses.replace(a, average=own if a.trials else None) for a, own in pairs]


class FinalMedians(Final, MedianAnalysis):
    """The intervals must come from `median_intervals`."""

    def ruled_out(self) -> tuple[set[int], list[int]]:
        return Assessment.ruled_out(self) if self.is_sound else (set(), [])


def median_intervals(problem: Problem, found: Estimates, arms: Ints, values: Floats) -> Estimates:
    """Replace the intervals by those of the sign test, which hold together at this one look."""
    series = np.split(values[np.lexsort([values, arms])], np.cumsum(found.trials)[:-1])
    cuts = binom.ppf(problem.delta / 2 / len(series), found.trials, 0.5).astype(np.int64)
    low, high = found.low.copy(), found.high.copy()
    for arm in np.flatnonzero(cuts > 0):
        low[arm], high[arm] = series[arm][[cuts[arm] - 1, -cuts[arm]]]
    return found._replace(low=low, high=high)


def start_afresh(where: Where, status: Status, more: list[Any]) -> Status:
    """Start a study of the arms that were kept. The results that chose them are no evidence."""
    problem = status._problem
    kept = [line.arm for line in status.arms if not line.ruled_out]
    is_all_left = len(kept) <= problem.question.count and problem.question.threshold is None
    if status.state == "certified" or not kept or (is_all_left and not problem.question.outcomes):
        return dataclasses.replace(status, warnings=[*status.warnings, NOT_STARTED])
    trials = status.next_step and status.next_step["trials"]
    if problem.blocks and not more:
        many = f"about {counted(max(trials), 'new block')}" if trials else "new blocks"
        raise InputError(f"To go on, paired trials need {many}. Name them with `more_blocks=`.")
    if again := set(map(str, more)) & set(map(str, problem.blocks or ())):
        raise InputError(
            f"The results on {listed(sorted(again))} chose the options, so they cannot test them "
            "too. Name new blocks with `more_blocks=`."
        )
    source = Arms(kept, blocks=more if problem.blocks else None)
    source.outcome_lines = problem.source.outcome_lines
    is_kept = [not line.ruled_out for line in status.arms]
    known = (own for own in problem.objectives if own.values is not None)
    source.columns = {own.name: np.array(own.values)[is_kept] for own in known}
    budget = f"{sum(trials)} trials" if trials else None
    afresh = problem.replace(source=source, blocks=source.blocks, cost=None)
    Study.create(where, afresh, budget=budget).close()
    if trials and problem.blocks and len(more) < max(trials):
        too_few = (
            f"The new study has {counted(len(more), 'block')}, but may need about {max(trials):,}, "
            "and none can be added later. If you could use more, even much later, delete the "
            "study and name them all with `more_blocks=`."
        )
        status = dataclasses.replace(status, warnings=[*status.warnings, too_few])
    started = (
        f"The new study compares {counted(len(kept), 'option')} on new results alone. Its "
        "guarantee is about those: that none was dropped wrongly rests on this analysis."
    )
    return dataclasses.replace(status, statement=f"{status.statement} {started}", _is_begun=True)
