"""What a model of the factors says: its search's status, and its predictions."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from argbest.core.outcome import REWARD
from argbest.core.problem import Problem
from argbest.errors import listed
from argbest.experiment.conclusion import MOST_NAMED
from argbest.experiment.status import Status
from argbest.results import Result, and_more, columns, paragraph, significant

if TYPE_CHECKING:
    from argbest.learners.factors.insight import Insight

_MISSES = "misses a limit"
_DRIFT = (
    "Some rounds or plates seem to read higher than others, by up to {}. The estimates allow for "
    "that, and the averages do not. If you expect no such difference, look for a typo."
)
_TRIED_SHOWN, _BEST_SHOWN = 5, 3

Cells = tuple[list[str], list[list[str]]]
"""A table's header and its lines."""


@dataclass(frozen=True)
class Predictions(Result):
    """What a study's model expects of some settings.

    Attributes:
        predicted: For each `arm`, the `estimate` of its mean, an `interval` for that mean, and a
            `trial_interval` for one more result. `outcomes` has the same for each other outcome.
        statement: Whether to trust the model, by its cross-validation.
        warnings: Such as that a setting is ruled out.
    """

    predicted: list[dict[str, Any]]
    statement: str
    warnings: list[str]
    _insight: "Insight" = field(compare=False, repr=False)

    def body(self) -> str:
        return f"{_laid_out(*self._cells())}\n\n{paragraph(self.statement)}"

    def _cells(self) -> Cells:
        ends = [_written(each["estimate"], each["trial_interval"])[1] for each in self.predicted]
        header, lines = tabulated(self._insight, self.predicted)
        title = f"one trial's {self._insight.reward.name}".removesuffix(f"'s {REWARD}")
        return [*header, title], [[*a, b] for a, b in zip(lines, ends, strict=True)]


@dataclass(frozen=True, repr=False)
class ModelStatus(Status):
    """Shows what the model has learned, in place of a table of every option."""

    _drift: float = field(default=0.0, compare=False)  # From the lowest round to the highest.

    def _title(self, names: list[Any]) -> str:
        if not (self._collected and names):
            return super()._title(names)
        what = "best setting tried" if self._problem.question.selects_one else "answer"
        found = f"The {what} is {listed(names, MOST_NAMED)}"
        if self.predicted and (best := self.predicted[0]["arm"]) not in self._tried_arms():
            found += f". The model expects more of {spelled(self._problem, best)}: try that next"
        return found

    def _details(self) -> list[str]:
        return [] if self._insight is None else self._learned(self._insight)

    def _learned(self, insight: "Insight") -> list[str]:
        header, lines = self._tried()
        tried = _laid_out(header, lines[:_TRIED_SHOWN]) + and_more(len(lines) - _TRIED_SHOWN)
        parts = [f"The best settings tried:\n{tried}"]
        if self._drift > self._problem.eps:
            parts.append(paragraph(_DRIFT.format(significant(self._drift, 2))))
        header, lines = self._best()
        best = _laid_out(header, lines[:_BEST_SHOWN])
        parts += [f"The model's best, tried or not:\n{best}"] * bool(lines)
        effects = _effects(self.factors, ("best level", "worst level"), lowest_first=self._minimize)
        return [*parts, f"What each factor does:\n{effects}", paragraph(insight.reward.trust)]

    @property
    def _named(self) -> list[Any]:
        return named(self._problem, self.answer)

    def _tried_arms(self) -> list[Any]:
        return [arm.arm for arm in self.arms if arm.trials]

    def _best(self) -> Cells:
        assert self._insight is not None
        return tabulated(self._insight, self.predicted)

    def _tried(self) -> Cells:
        """Tabulate the tried settings, the answer first and the rest by the model's estimates."""
        assert self._insight is not None
        arms = [arm for arm in self._ranked() if arm.trials or arm.arm in self.answer]
        points = [self._insight.space.point_of(arm.arm, closed_too=True) for arm in arms]
        predicted = self._insight.predict(np.array(points))
        header, lines = tabulated(self._insight, predicted)
        for arm, found, line in zip(arms, predicted, lines, strict=True):
            average = _written(arm.estimate, found["trial_interval"])[0]
            outcomes = {self._insight.reward.name: found} | found.get("outcomes", {})
            limits = self._problem.question.limits
            meets = all(limit.is_met(outcomes[limit.column]["estimate"]) for limit in limits)
            line += [f"{arm.trials:,}", average, self._mark(arm) or _MISSES * (not meets)]
        lines.sort(key=lambda line: line[-1] in (_MISSES, "ruled out"))
        return [*header, "trials", "average", ""], lines


class ModelFrontStatus(ModelStatus):
    """Shows the front in place of the best settings, and what was learned of each outcome."""

    def _title(self, names: list[Any]) -> str:
        if not (self._collected and len(self.answer) > 1):
            return super()._title(names)
        return f"The settings tried give {names[0]}"

    @property
    def _named(self) -> list[Any]:
        """A front's settings are named in its table."""
        if len(self.answer) < 2:
            return super()._named
        is_advice = self.state == "certified"
        return [f"{'from ' * is_advice}a front of {len(self.answer):,} settings"]

    def _learned(self, insight: "Insight") -> list[str]:
        parts, tried = [self.front.body()] if self.front else [], self._tried_arms()
        if len(self._problem.objectives) == 1 and self.answer:  # Its limits say more than a front.
            point = insight.space.point_of(self.best, closed_too=True)
            parts = [_laid_out(*tabulated(insight, insight.predict(np.array([point]))))]
        header, lines = tabulated(insight, [x for x in self.predicted if x["arm"] not in tried])
        if lines and self.state != "certified":
            best = _laid_out(header, lines[:: math.ceil(len(lines) / _BEST_SHOWN)])
            parts.append(f"Not yet tried, and promising by the model's estimates:\n{best}")
        for name, outcome in insight.predictors.items():
            effects = _effects(insight.effects_on(outcome), ("highest at", "lowest at"))
            parts += [f"What each factor does to {name}:\n{effects}", paragraph(outcome.trust)]
        return parts


def _effects(
    factors: list[dict[str, Any]], ends: tuple[str, str], *, lowest_first: bool = False
) -> str:
    """Tabulate each factor's two extreme levels, under these names."""
    lines = []
    for factor in (each for each in factors if len(each["levels"]) > 1):
        levels = sorted(factor["levels"], key=lambda level: level["effect"])
        line = [factor["name"], f"{factor['importance']:.0%}"]
        for level in (levels[0], levels[-1])[:: 1 if lowest_first else -1]:
            reach = level["interval"][1] - level["effect"]
            effect = significant(level["effect"], 3, "+")
            line += [level["level"], f"{effect} +/- {significant(reach, 2)}"]
        lines.append(line)
    header = ["factor", "importance", ends[0], "its effect", ends[1], "its effect"]
    return columns(header, lines, align="<><><>")


def spelled(problem: Problem, arm: Any) -> str:
    """Write a setting with its factors' names, as in "temp=90, base=KOAc", unless it has a name."""
    if problem.factors is None or problem.factors.titles is not None:
        return str(arm)
    return ", ".join(f"{name}={label}" for name, label in arm.labels().items())


def named(problem: Problem, answer: list[Any]) -> list[Any]:
    """Name an answer's options for a sentence. The control keeps the name that it was given."""
    if problem.factors is None:
        return answer
    control = problem.question.stored().get("control")
    names = [arm if arm == control else spelled(problem, arm) for arm in answer]
    return names if len(names) < 2 else [f"({name})" for name in names]


def tabulated(insight: "Insight", predicted: list[dict[str, Any]]) -> Cells:
    """Give each prediction a line: its levels, and each outcome's estimate and interval."""
    factors, (first, *others) = [f.name for f in insight.space.factors], insight.predictors
    known = [aim.name for aim in insight.known if aim.name not in factors]
    is_titled, lines = insight.space.titles is not None, []
    for each in predicted:
        labels = each["arm"].labels()
        line = [str(each["arm"])] if is_titled else [labels.get(name, "") for name in factors]
        for own in (each, *(each["outcomes"][name] for name in others)):
            line += _written(own["estimate"], own["interval"])
        lines.append(line + [f"{each['outcomes'][name]['estimate']:.6g}" for name in known])
    names = "estimate" if first == REWARD else first, *others
    titles = np.ravel([(name, f"{insight.confidence} interval") for name in names]).tolist()
    return [*(["option"] if is_titled else factors), *titles, *known], lines


def _written(estimate: float | None, interval: tuple[float, float]) -> tuple[str, str]:
    """Write an estimate and its interval to the second digit of the margin of error."""
    low, high = interval
    if high > low:
        places = 1 - math.floor(math.log10((high - low) / 2))
        style = f"z,.{max(places, 0)}f" if abs(places) < 7 else ".4g"
    else:
        style = ",.12g" if abs(low) >= 1e4 else ".6g"
    ends = f"{low:{style}} to {high:{style}}" if high > low else "exact"
    return "-" if estimate is None else f"{estimate:{style}}", ends


def _laid_out(header: list[str], lines: list[list[str]]) -> str:
    return columns(header, lines, align=">" * len(header))
