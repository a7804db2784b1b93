"""A sweep's figures against the setting that it varied."""

import contextlib
from collections import defaultdict
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from argbest.errors import InputError, unknown
from argbest.reports.plots.canvas import (
    GREY,
    INK,
    SMALL,
    VERBATIM,
    canvas,
    finished,
    legend,
    line_style,
    name_ticks,
    panels,
    require,
)
from argbest.workflows.sweep import Row, Sweep

MOST_PANELS = 12
_SETTINGS = ("noise", "eps", "delta")
_FIGURES = {"mean_pulls": "mean pulls", "error_rate": "wrong answers", "mean_regret": "mean regret"}
_WIDE_RANGE = 20
_RING: dict[str, Any] = {"marker": "o", "markersize": 11, "mfc": "none", "color": INK, "ls": ""}
_DELTA: dict[str, Any] = {"marker": "_", "markersize": 18, "color": INK, "ls": ""}


def sweep_curves(
    sweep: Sweep, *, x: str | None = None, y: str | None = None, ax: Axes | None = None
) -> Figure:
    """Draw a line for each learner, in a panel for each value of the other settings, up to 12.

    A bar spans two standard errors either side of mean pulls, or an error rate's 95% interval.
    Where the default learner changes along the axis, a grey line joins the learners' points.

    Args:
        sweep: What `sweep` returned.
        x: "noise", "eps" or "delta"; by default the one with the most values.
        y: "mean_pulls", which is the default, "error_rate", or over a horizon "mean_regret", which
            is then the default.
        ax: Where to draw a sweep that needs one panel; by default on a new figure.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> plots.sweep_curves(sweep(problem, eps=[0.1, 0.5], runs=9)).savefig("sweep.png")
    """
    rows = require(sweep, Sweep).rows
    values = {name: list(dict.fromkeys(row[name] for row in rows)) for name in _SETTINGS}
    figures = [name for name in _FIGURES if rows[0][name] is not None]
    x = x or max(values, key=lambda name: len(values[name]))
    y = y or ("mean_regret" if "mean_regret" in figures else "mean_pulls")
    for kind, name, choices in (("setting", x, _SETTINGS), ("figure of this sweep", y, figures)):
        if name not in choices:
            raise unknown(kind, name, choices)
    groups = defaultdict(list)
    for row in rows:
        others = (f"{name} {row[name]}" for name in _SETTINGS if name != x and values[name][1:])
        groups[", ".join(others)].append(row)
    if ax is not None and len(groups) > 1:
        raise InputError(f"This sweep needs {len(groups)} panels, so it cannot go on one axes.")
    axes = panels(min(len(groups), MOST_PANELS), 2.9) if ax is None else [canvas(ax, 0)]
    learners = list(dict.fromkeys(row["learner"] for row in rows))
    key: dict[str, Any] = dict.fromkeys(learners)  # They come first.
    for panel, (title, own) in zip(axes, groups.items(), strict=False):
        places = _lay_out(panel, x, values[x])
        curve = {places[row[x]]: row[y] for row in own}
        if len(curve) == len(own) and len({row["learner"] for row in own}) > 1:
            panel.plot(*zip(*sorted(curve.items()), strict=True), color=GREY, linewidth=1)
        for index, learner in enumerate(learners):
            points = {places[row[x]]: row for row in own if row["learner"] == learner}
            key |= _draw_line(panel, dict(sorted(points.items())), y, line_style(index), learner)
        panel.set_title(title, fontsize=SMALL, **VERBATIM)
    heights = [row[y] for row in rows]
    if y != "error_rate" and max(heights) > _WIDE_RANGE * min(heights) > 0:
        axes[0].set_yscale("log")
    else:
        axes[0].set_ylim(bottom=0)
    if y == "error_rate":
        axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    axes[0].set_ylabel(_FIGURES[y])
    legend(axes[0], [(artist, name) for name, artist in key.items()], whole=ax is None)
    return finished(axes[0], grid="y", others=axes[1:])


def _lay_out(ax: Axes, name: str, values: list[Any]) -> dict[Any, float]:
    """Give a setting's values their places and ticks. Gaussian noises stand at their sd."""
    numbers = None
    with contextlib.suppress(ValueError):
        numbers = [float(str(value).removeprefix("gaussian:")) for value in values]
    if numbers is None:
        name_ticks(ax.xaxis, range(len(values)), values)
    else:
        ax.set_xscale("log" if max(numbers) >= 4 * min(numbers) > 0 else "linear")
        ax.set_xticks(numbers, [f"{number:.4g}" for number in numbers])
        ax.set_xticks([], minor=True)
    ax.set_xlabel("sd of the noise" if numbers and name == "noise" else name)
    ax.margins(x=0.1)
    return dict(zip(values, numbers or range(len(values)), strict=True))


def _draw_line(
    ax: Axes, points: dict[float, Row], y: str, style: dict[str, Any], learner: str
) -> dict[str, Line2D]:
    """Draw one learner's rows by their places, and return what the key needs to explain."""
    key = {learner: ax.plot([*points], [row[y] for row in points.values()], **style)[0]}
    for place, row in points.items():
        if y == "error_rate":
            ax.vlines(place, row["error_low"], row["error_high"], color=style["color"], alpha=0.5)
            key["delta"] = ax.plot(place, row["delta"], **_DELTA)[0]
        elif y == "mean_pulls" and (reach := 2 * (row["mean_pulls_se"] or 0)):
            ax.vlines(place, row[y] - reach, row[y] + reach, color=style["color"], alpha=0.5)
        if row["unfinished"] and row["mean_regret"] is None:
            key["some runs were cut off"] = ax.plot(place, row[y], **_RING)[0]
    return key
