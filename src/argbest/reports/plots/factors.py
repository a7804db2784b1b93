"""What the model of a space of factors has learned."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from argbest.core.arms import Floats
from argbest.core.exclusions import column_of
from argbest.core.factor import Factor
from argbest.core.outcome import REWARD
from argbest.errors import InputError, unknown
from argbest.experiment.status import Status
from argbest.reports.answer import labels_of, setting
from argbest.reports.plots.canvas import (
    BLUE,
    GREY,
    INK,
    RED,
    SKY,
    SMALL,
    VERBATIM,
    canvas,
    figure_of,
    finished,
    name_ticks,
    named_rows,
    panels,
    require,
    tip,
)
from argbest.reports.plots.names import short_names
from argbest.results import counted

if TYPE_CHECKING:
    from argbest.learners.factors.insight import Insight
    from argbest.learners.factors.prediction import Predictor

_MOST_ROWS = 40
_EACH_END = 4  # Of a factor with many levels, so many of the best and of the worst are shown.
_MOST_CURVES = 12
_MOST_TICKS = 24
_LEADER: dict[str, Any] = {"marker": "*", "markersize": 13, "color": RED, "mec": "white", "ls": ""}


def effects(status: Status, *, outcome: str | None = None, ax: Axes | None = None) -> Figure:
    """Draw each level's effect with its error bar, and the factors in order of importance.

    Args:
        status: Of a study or an analysis under `factors` that has results.
        outcome: The name of the outcome to draw. By default it is the first.
        ax: The axes to draw on. By default there is a new figure.

    Examples:
        >>> import argbest as ab
        >>> runs = {"base": ["a", "a", "b", "b"], "temp": [20, 60] * 2, "yield": [5, 9, 4, 7]}
        >>> figure = effects(ab.analyze(ab.read_table(runs, factors="base,temp", value="yield")))
    """
    factors, name = require(status, Status).factors, REWARD
    if status._insight is not None or not factors:  # Without a model, they come from averages.
        insight, predictor = _model(status, outcome)
        factors, name = insight.effects_on(predictor), predictor.name
    varied, rows = [factor for factor in factors if len(factor["levels"]) > 1], list[Any]()
    most = max(min(_MOST_ROWS // max(len(varied), 1), 3 * _EACH_END), 2)
    for place, factor in enumerate(varied):
        rows += [(*row, place) for row in _level_rows(status, factor, most)]
    ax = named_rows(ax, [title for title, *_ in rows], spare=1.1)
    for row, (title, level, place) in enumerate(rows):
        ax.barh(row, level["effect"], height=0.7, color=(SKY, GREY)[place % 2])
        ax.plot(level["interval"], [row, row], "|-", color=INK, linewidth=1)
        tip(ax, level["effect"], row, f"{title}: {_within(level['effect'], *level['interval'])}")
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_xlabel(
        f"{labels_of(status).title(name)}: difference from the overall average, and its "
        f"{status._confidence} interval{_better(status, name)}",
        **VERBATIM,
    )
    return finished(ax)


def untried_levels(status: Status) -> list[str]:
    """Name the levels that `effects` leaves out, since no result bears on them directly."""
    counts = ((factor["name"], _trials_by_level(status, factor)) for factor in status.factors)
    return [f"{name} {level}" for name, own in counts for level, count in own.items() if not count]


def _level_rows(status: Status, factor: dict[str, Any], most: int) -> Iterator[tuple[str, Any]]:
    """Title a factor's tried levels, or of too many those at its two extremes."""
    trials, unit = _trials_by_level(status, factor), labels_of(status).units.get(factor["name"], "")
    levels = [level for level in factor["levels"] if trials.get(level["level"]) != 0]
    if len(levels) > most:
        levels.sort(key=lambda level: level["effect"], reverse=not status._minimize)
        levels = levels[: most // 2] + levels[-(most // 2) :]
    for level in levels:
        title = f"{factor['name']} ({factor['importance']:.0%}): {level['level']} {unit}".strip()
        yield f"{title}, {counted(trials[level['level']], 'trial')}" if trials else title, level


def _trials_by_level(status: Status, factor: dict[str, Any]) -> dict[Any, int]:
    """Count them, unless the factor is a range, whose results speak for what lies between."""
    factors = status._insight.space.factors if status._insight else ()
    if not factors or factors[column_of(factors, factor["name"])].is_range:
        return {}
    counts = Counter[Any]()
    for arm in (arm for arm in status.arms if arm.trials):
        counts[arm.arm.get(factor["name"])] += arm.trials
    return {level["level"]: counts[level["level"]] for level in factor["levels"]}


def _within(estimate: float, low: float, high: float) -> str:
    return f"{estimate:.4g} ({low:.4g} to {high:.4g})"


def _better(status: Status, name: str) -> str:
    """Say which way is better, for an outcome that the search is to raise or lower."""
    aims: Any = status._problem.question.objectives or status._problem.outcomes[:1]
    own = (aim for aim in aims if aim.name == name and aim.target is None)
    return "".join(f" ({'smaller' if aim.minimize else 'larger'} is better)" for aim in own)


def predictions(status: Status, *, outcome: str | None = None, ax: Axes | None = None) -> Figure:
    """Draw the arms that the model expects the most of, tried or not, with their intervals.

    Args:
        status: Of a study or an analysis under `factors` that has results.
        outcome: The name of the outcome to draw. By default it is the first.
        ax: The axes to draw on. By default there is a new figure.

    Examples:
        >>> import argbest as ab
        >>> runs = ab.read_table({"n": [1, 2, 4], "speed": [5, 9, 7]}, factors="n", value="speed")
        >>> figure = predictions(ab.analyze(runs))
    """
    insight, predictor = _model(status, outcome)
    ax = named_rows(ax, [setting(status, each["arm"]) for each in status.predicted])
    for row, each in enumerate(status.predicted):
        own = each.get("outcomes", {}).get(predictor.name, each)
        ax.plot(own["interval"], [row, row], color=BLUE)
        ax.plot(own["estimate"], row, "o", color=BLUE)
    ax.set_xlabel(f"{_title(status, predictor)}, and its {insight.confidence} interval", **VERBATIM)
    return finished(ax)


def response_curves(status: Status, *, outcome: str | None = None) -> Figure:
    """Draw the estimate and its interval along each factor, with the others as in the leader.

    Args:
        status: Of a study or an analysis under `factors` that has results.
        outcome: The name of the outcome to draw. By default it is the first.

    Examples:
        >>> import argbest as ab
        >>> runs = ab.read_table({"n": [1, 2, 4], "speed": [5, 9, 7]}, factors="n", value="speed")
        >>> figure = response_curves(ab.analyze(runs))
    """
    insight, predictor = _model(status, outcome)
    columns = insight.varying[:_MOST_CURVES] or [0]
    axes = panels(len(columns), 2.5)
    for ax, column in zip(axes, columns, strict=True):
        (entries,), points, allowed = insight.section([column])
        middle, low, high, _ = np.where(allowed, predictor(points), np.nan)
        factor = insight.space.factors[column]
        places = _label_axis(status, ax.xaxis, factor, entries)
        for at in range(0, len(entries), 1 + len(entries) // _MOST_TICKS):
            figures = _within(middle[at], low[at], high[at])
            tip(ax, places[at], middle[at], f"{factor.name} {factor.label(entries[at])}: {figures}")
        if factor.is_range:
            ax.fill_between(places, low, high, color=BLUE, alpha=0.18, linewidth=0)
            ax.plot(places, middle, color=BLUE)
            tried = predictor.tried[:, column]
            ax.plot(tried, 0 * tried + 0.03, "|", color=GREY, transform=ax.get_xaxis_transform())
        else:
            ax.vlines(places, low, high, color=BLUE, alpha=0.4, linewidth=3)
            ax.plot(places, middle, "o" if factor.numbers is None else "o-", color=BLUE, ms=4)
        own = _places(factor, insight.leader[[column]])
        ax.plot(own, predictor(insight.leader[None]).estimates, **_LEADER)
    figure = finished(axes[0], grid="y", others=axes[1:])
    title = f"{_title(status, predictor)}, with its {insight.confidence} interval"
    figure.suptitle(f"{title}\n{_through(status)}", fontsize=SMALL + 1, **VERBATIM)
    return figure


def contour(status: Status, *names: str, outcome: str | None = None) -> Figure:
    """Map the estimate and its uncertainty over two factors, with the others as in the leader.

    Args:
        status: Of a study or an analysis under `factors` that has results.
        *names: The two factors. By default they are the most important, ranges first.
        outcome: The name of the outcome to draw. By default it is the first.

    Examples:
        >>> import argbest as ab
        >>> runs = {"base": ["a", "a", "b", "b"], "temp": [20, 60] * 2, "yield": [5, 9, 4, 7]}
        >>> status = ab.analyze(ab.read_table(runs, factors="base,temp", value="yield"))
        >>> figure = contour(status, "temp", "base")
    """
    insight, predictor = _model(status, outcome)
    factors = insight.space.factors
    columns = [column_of(factors, name) for name in names] or insight.pair
    if len(set(columns)) != 2 or len(columns) != 2:
        raise InputError("A contour plot needs two different factors that can vary together.")
    entries, points, allowed = insight.section(columns)
    band, pair = predictor(points), [factors[column] for column in columns]
    axes = panels(2, 3.7)
    is_less = any(own.minimize for own in status._problem.outcomes if own.name == predictor.name)
    maps = {
        _title(status, predictor): (band.estimates, "viridis_r" if is_less else "viridis"),
        f"give or take ({insight.confidence})": ((band.highs - band.lows) / 2, "Oranges"),
    }
    for ax, (title, (values, colours)) in zip(axes, maps.items(), strict=True):
        places = [*map(_label_axis, [status] * 2, (ax.xaxis, ax.yaxis), pair, entries)]
        heights = np.ma.array(values, mask=~allowed).reshape(len(places[1]), -1)
        if all(factor.is_range for factor in pair) and allowed.mean() > 0.1:
            shown: Any = ax.contourf(*places, heights, 12, cmap=colours)
        else:
            shown = ax.pcolormesh(*places, heights, cmap=colours, shading="nearest")
        figure_of(ax).colorbar(shown, ax=ax).ax.tick_params(labelsize=SMALL)
        dots = [*map(_places, pair, predictor.tried[:, columns].T)]
        for point, x, y in zip(predictor.tried, *dots, strict=True):
            tip(ax, x, y, f"Tried: {setting(status, insight.space.arm_at(point))}")
        ax.plot(*dots, "o", color="white", mec=INK, markersize=3.5, mew=0.6, clip_on=False)
        ax.plot(*map(_places, pair, insight.leader[columns, None]), **_LEADER, clip_on=False)
        ax.set_title(title, fontsize=SMALL + 1, **VERBATIM)
        ax.label_outer()
    figure_of(axes[0]).suptitle(_through(status), fontsize=SMALL + 1, **VERBATIM)
    return finished(axes[0], others=figure_of(axes[0]).axes[1:])


def cross_validation(
    status: Status, *, outcome: str | None = None, ax: Axes | None = None
) -> Figure:
    """Draw each tried arm's average against what the model predicts of it from the other arms.

    Args:
        status: Of a study or an analysis under `factors` that has results.
        outcome: The name of the outcome to draw. By default it is the first.
        ax: The axes to draw on. By default there is a new figure.

    Examples:
        >>> import argbest as ab
        >>> runs = ab.read_table({"n": [1, 2, 4], "speed": [5, 9, 7]}, factors="n", value="speed")
        >>> figure = cross_validation(ab.analyze(runs))
    """
    insight, predictor = _model(status, outcome)
    averages, band = predictor.left_out()
    ax, inside, entries = canvas(ax, 4.4), band.holds(averages), []
    ax.axline((averages[0], averages[0]), slope=1, color=GREY, linewidth=1)
    kinds = (inside, BLUE, "o", "inside"), (~inside, RED, "X", "outside")
    for marks, colour, marker, word in kinds:
        ax.vlines(averages[marks], band.lows[marks], band.highs[marks], color=colour, alpha=0.35)
        (dots,) = ax.plot(averages[marks], band.estimates[marks], marker, color=colour, ms=5)
        entries.append((dots, f"{marks.sum():,} {word} their {insight.confidence} intervals"))
    for measured, *predicted in zip(averages, band.estimates, band.lows, band.highs, strict=True):
        tip(ax, measured, predicted[0], f"Measured {measured:.4g}, predicted {_within(*predicted)}")
    ax.set_xlabel(f"{labels_of(status).title(predictor.name)}, as measured", **VERBATIM)
    ax.set_ylabel("predicted from the other settings")
    return finished(ax, entries)


def _insight(status: Status) -> "Insight":
    if (insight := require(status, Status)._insight) is None:
        raise InputError(
            "This plot needs a study of factors that has results, and no `top_share=`."
        )
    return insight


def _model(status: Status, outcome: str | None) -> tuple["Insight", "Predictor"]:
    insight = _insight(status)
    if outcome in [aim.name for aim in insight.known]:
        raise InputError(f"The values of {outcome!r} are known, so there is no model to draw.")
    if outcome not in (None, REWARD, *insight.predictors):
        raise unknown("outcome", outcome, insight.predictors)
    return insight, insight.predictors.get(outcome or REWARD, insight.reward)


def _title(status: Status, predictor: "Predictor") -> str:
    return f"{labels_of(status).title(predictor.name)}: the model's estimate"


def _through(status: Status) -> str:
    insight = _insight(status)
    leader = setting(status, insight.space.arm_at(insight.leader))
    return f"through the leader, at the star: {short_names([leader], 70)[0]}"


def _places(factor: Factor, entries: Floats) -> Floats:
    """Return where entries lie on an axis: a range's at their numbers, and levels evenly."""
    return entries if factor.is_range else factor.unit(entries)


def _label_axis(status: Status, axis: Axis, factor: Factor, entries: Floats) -> Floats:
    """Name an axis and its ticks for a factor, and return the entries' places."""
    places, is_x = _places(factor, entries), axis.axis_name == "x"  # type: ignore[attr-defined]
    axis.set_label_text(short_names([labels_of(status).title(factor.name)], 30)[0], **VERBATIM)
    if factor.log:
        axis.axes.set(**{"xscale" if is_x else "yscale": "log"})
    elif not factor.is_range:
        shown = slice(None, None, math.ceil(len(entries) / _MOST_TICKS))
        name_ticks(axis, places[shown], short_names([*map(factor.label, entries[shown])], 16))
        axis.axes.margins(x=0.1 if is_x else None)
    return places
