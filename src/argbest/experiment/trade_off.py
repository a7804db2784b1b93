"""A Pareto front to choose from: what each step along it costs, and the best point for a limit."""

import dataclasses
import math
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from argbest.core.limit import read_limits
from argbest.core.objective import Objective
from argbest.core.problem import Problem
from argbest.engine.verdict import rounded_up
from argbest.errors import InputError, listed, unknown
from argbest.results import Result, and_more, columns, paragraph, significant

_POINTS_SHOWN = 40


@dataclass(frozen=True)
class Point(Result):
    """An option, with an `estimate` and an `interval` for each objective in `outcomes`.

    On a front, `step` has the change in each since the point before.
    """

    arm: Any
    outcomes: dict[str, dict[str, Any]]
    step: dict[str, float] | None = None


@dataclass(frozen=True)
class Choice(Result):
    """The best option for some limits, by the results in hand.

    Attributes:
        arm: The option, or None if none seems to meet the limits.
        outcomes: Its `estimate` and `interval` for each objective.
        within: By the intervals, the most that another option within the limits can be better by.
        meets_limits: Whether its intervals lie within the limits, and not only its estimates.
        statement: All that in words.
    """

    arm: Any
    outcomes: dict[str, dict[str, Any]]
    within: float | None
    meets_limits: bool
    statement: str

    def body(self) -> str:
        return paragraph(self.statement)


@dataclass(frozen=True)
class TradeOff(Result):
    """The answer to a problem with objectives.

    Attributes:
        objectives: Their names.
        points: The answer's options, from the worst on the first objective to the best. Each has
            its `arm`, its `outcomes`, and the `step` in each from the point before.
    """

    objectives: list[str]
    points: list[Point]
    _others: list[Point] = dataclasses.field(compare=False, repr=False)
    _aims: tuple[Objective, ...] = dataclasses.field(compare=False, repr=False)
    _has_untried: bool = False  # Whether a model stands in for options that have no intervals.

    def best_for(self, limit: str | Iterable[str]) -> Choice:
        """Return the best option within limits on the objectives. It takes no new trials.

        It is the best on the first objective that has no limit. An option with a wide interval
        must seem better by more, since its estimate may be luck.

        Args:
            limit: One or more such as "price<=5".
        """
        limits, points = read_limits(limit), [*self.points, *self._others]
        for each in limits:
            if each.column not in self.objectives:
                raise unknown("objective", each.column, self.objectives)
            if each.is_relative:
                raise InputError(f"Give the limit {each} in the units of {each.column}.")
        limited = {each.column for each in limits}
        aim = next((own for own in self._aims if own.name not in limited), self._aims[0])
        seems, sure, may = np.ones((3, len(points)), dtype=np.bool_)
        for each in limits:
            mean, *ends = each.is_met(figures(points, each.column), each.slack)
            seems, sure, may = seems & mean, sure & np.all(ends, 0), may & np.any(ends, 0)
        met, (mean, *ends) = " and ".join(map(str, limits)), figures(points, aim.name)
        which = "tried option" if self._has_untried else "option"
        if not (seems := seems & ~np.isnan(mean)).any():
            return Choice(None, {}, None, False, f"No {which} seems to meet {met}.")
        worst = np.min(aim.upward(np.array(ends)), axis=0)
        most = np.max(aim.upward(np.array(ends)), axis=0)
        if aim.target is not None:
            most = aim.upward(np.clip(aim.target, *ends))
        best = np.lexsort([-aim.upward(mean), -(aim.upward(mean) + worst), ~seems])[0]
        within = max(
            np.delete(np.where(may, most, -np.inf), best).max(initial=-np.inf) - worst[best], 0
        )
        pick, is_bounded = points[best], math.isfinite(within) and not self._has_untried
        has = listed(f"{name} {with_interval(**own)}" for name, own in pick.outcomes.items())
        said = f"For {met}, choose {pick.arm}: {has}."
        said += " It may yet miss the limit." * (not sure[best])
        said += " That is the best of the options tried." * self._has_untried
        if is_bounded:
            by = f" by more than {rounded_up(within):g}" * bool(within)
            said += f" By the intervals, no option within the limit has a better {aim.name}{by}."
        return Choice(
            pick.arm, pick.outcomes, within if is_bounded else None, bool(sure[best]), said
        )

    def cells(self) -> tuple[list[str], list[list[str]]]:
        """Return the table's header and lines. With two objectives, a step has its rate too."""
        first, *others = self.objectives
        header = ["option", *(title for name in self.objectives for title in (name, "step"))]
        lines = []
        for point in self.points:
            step, line = point.step or {}, [str(point.arm)]
            for name, own in point.outcomes.items():
                line += [with_interval(**own), significant(step[name], 3, "+") if step else ""]
            if len(others) == 1:
                line.append(
                    significant(abs(step[others[0]] / step[first]), 3) if step.get(first) else ""
                )
            lines.append(line)
        return [*header, f"{others[0]} per {first}"] if len(others) == 1 else header, lines

    def body(self) -> str:
        header, lines = self.cells()
        table = columns(header, lines[:_POINTS_SHOWN]) + and_more(len(lines) - _POINTS_SHOWN)
        return f"The front, and what each step along it changes:\n{table}"


def with_interval(estimate: float | None, interval: Sequence[float]) -> str:
    """Write an estimate and its interval, with the digits that the interval deserves."""
    if estimate is None or math.isnan(estimate):
        return "-"
    low, high = interval
    size, width = max(abs(low), abs(high)), high - low
    digits = min(3 + max(0, int(math.log10(size / width))), 6) if 0 < width < math.inf else 4
    mean, below, above = (f"{float(f'{x:.{digits}g}'):,.12g}" for x in (estimate, low, high))
    return mean if below == above or math.isinf(size) else f"{mean} ({below} to {above})"


def figures(points: Sequence[Point], name: str) -> Any:
    """Return the points' estimates of an objective, or NaN, and their intervals' two ends."""
    own = [point.outcomes[name] for point in points]
    return np.array([(each["estimate"], *each["interval"]) for each in own], float).reshape(-1, 3).T


def trade_off(
    problem: Problem, arms: Sequence[Any], answer: Sequence[int], closed: Container[int] = ()
) -> TradeOff | None:
    """Gather the objectives' figures from a status's arms, if there is an answer to show."""
    if not ((aims := problem.question.objectives) and answer):
        return None

    def figure(aim: Objective, place: int) -> dict[str, Any]:
        line = arms[place]
        if own := (line.outcomes or {}).get(aim.name):
            return {"estimate": own["estimate"], "interval": tuple(own["interval"])}
        if aim.values is not None:
            return {"estimate": (value := float(aim.values[place])), "interval": (value, value)}
        if aim.name == problem.reward_name:
            return {"estimate": line.estimate, "interval": line.interval}
        return {"estimate": None, "interval": (-math.inf, math.inf)}

    def point(place: int) -> Point:
        return Point(arms[place].arm, {aim.name: figure(aim, place) for aim in aims})

    names, points = [aim.name for aim in aims], [*map(point, answer)]
    means = np.array([figures(points, name)[0] for name in names]).T
    order = np.argsort(aims[0].upward(means[:, 0]), kind="stable")
    steps = [
        None,
        *(dict(zip(names, own, strict=True)) for own in np.diff(means[order], axis=0).tolist()),
    ]
    points = [
        dataclasses.replace(points[at], step=step) for at, step in zip(order, steps, strict=True)
    ]
    others = [at for at, line in enumerate(arms) if not (at in answer or at in closed)]
    others = [at for at in others if _seems_to_meet(problem, arms[at])]
    has_untried = problem.assumption.basis == "model" and not problem.blocks
    return TradeOff(names, points, [*map(point, others)], aims, has_untried)


def _seems_to_meet(problem: Problem, line: Any) -> bool:
    """Tell whether an arm seems to meet the problem's own limits."""
    own = {problem.reward_name: {"estimate": line.estimate}, **(line.outcomes or {})}
    means = ((each, own.get(each.column, {}).get("estimate")) for each in problem.question.limits)
    return all(m is not None and each.is_met(m, each.slack) for each, m in means)


def best_for(front: TradeOff | None, limit: Any) -> Choice:
    """Choose from a status's front, or say why it has none."""
    if front is None:
        raise InputError("There is no front to choose from. It needs `objective=`, and results.")
    return front.best_for(limit)
