"""The table as a heat map."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.problem import Problem
from argbest.core.question import margin_text
from argbest.core.questions.median import of_medians
from argbest.reports.plots.canvas import INK, ORANGE, canvas, finished, name_ticks, require
from argbest.reports.plots.names import short_names
from argbest.results import counted, figure

_GOOD = "#08306b"
_SHADES = LinearSegmentedColormap.from_list("shortfall", ["#7fb6dc", "#c9dff0", "#fbfcfe"])
_MOST_ROWS, _MOST_ARMS = 600, 400
NAMED_ROWS, NAMED_ARMS = 70, 45


def heat_map(problem: Problem, *, ax: Axes | None = None) -> Figure:
    """Draw the table, with good cells dark and the others paler the further they fall short.

    Rows too many to name are sorted by their best arm, and such arms by how often they are good.
    Past 600 rows it draws an even sample, and past 400 arms those most often good.

    Args:
        problem: A problem on a table.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> plots.heat_map(problem).savefig("map.png")
    """
    table = (of_medians(problem) if require(problem, Problem).median else problem).table
    rows, arms = _chosen(problem, good := problem.acceptable)
    whole = table.means[rows] * (-1 if problem.minimize else 1)
    shortfall = (np.fmax.reduce(whole, axis=1, keepdims=True) - whole)[:, arms]
    good = good[np.ix_(rows, arms)]
    row_names = _labels(table.scenarios, rows, NAMED_ROWS, 32)
    arm_names = _labels(table.arms, arms, NAMED_ARMS, 28)
    longest = max(map(len, arm_names), default=0)
    upright = (longest + 1) * len(arms) > 66
    body = min(0.3 * len(rows), max(4.6, 0.135 * len(row_names)))
    ax = canvas(ax, 1.3 + body + 0.07 * longest * upright)
    key = _paint(ax, shortfall, good, problem)
    name_ticks(ax.yaxis, range(len(row_names)), row_names)
    name_ticks(ax.xaxis, range(len(arm_names)), arm_names, rotation=90 * upright)
    ax.tick_params(length=0)
    ax.spines[:].set(visible=True, color="#c4c9ce")
    ax.set_ylabel(_count(rows, table.scenarios, "scenario", row_names, "sorted by best arm"))
    ax.set_xlabel(_count(arms, table.arms, "arm", arm_names, "most often good first"))
    if len(rows) <= 28 and len(arms) <= 14:
        _write_means(ax, table.means[np.ix_(rows, arms)], good)
    return finished(ax, key)


def _chosen(problem: Problem, good: Bools) -> tuple[Ints, Ints]:
    count, width = problem.table.shape
    rows = np.linspace(0, count - 1, min(count, _MOST_ROWS)).round().astype(np.int64)
    arms = np.arange(width)
    if width > NAMED_ARMS:
        arms = np.argsort(-good[rows].sum(axis=0), kind="stable")[:_MOST_ARMS]
    if count > NAMED_ROWS:
        means = problem.table.means[np.ix_(rows, arms)] * (-1 if problem.minimize else 1)
        rows = rows[np.argsort(np.nan_to_num(means, nan=-np.inf).argmax(axis=1), kind="stable")]
    return rows, arms


def _labels(names: tuple[Any, ...], chosen: Ints, most: int, width: int) -> list[str]:
    return short_names([names[at] for at in chosen], width) if len(chosen) <= most else []


def _count(chosen: Ints, names: tuple[Any, ...], noun: str, labels: list[str], order: str) -> str:
    part = f"{len(chosen):,} of " * (len(chosen) < len(names))
    return noun if labels else f"{part}{counted(len(names), noun)}, {order}"


def _paint(ax: Axes, shortfall: Floats, good: Bools, problem: Problem) -> list[Any]:
    """Shade the cells, and return the key."""
    holes, eps = np.isnan(shortfall), problem.eps
    rest = shortfall[~good & ~holes]
    far = float(np.quantile(rest, 0.9, method="higher")) if rest.size else eps
    scale = Normalize(eps, max(far, np.nextafter(eps, np.inf)), clip=True)
    colours = _SHADES(scale(np.nan_to_num(shortfall)))
    colours[good], colours[holes] = to_rgba(_GOOD), to_rgba(ORANGE)
    ax.imshow(colours, aspect="auto", interpolation="none")
    dark = f"good: within {near}" if (near := margin_text(problem)) else "the best"
    dark = dark if problem.question.selects_one else "in a right answer"
    key: list[tuple[Any, str]] = [(_GOOD, dark)]
    for level in dict.fromkeys([float(rest.min()), far] if rest.size else []):
        more = " or more" if level == far < rest.max() else ""
        key.append((_SHADES(scale(level)), f"{figure(level)}{more} behind"))
    key += [(ORANGE, "missing")] * bool(holes.any())
    return [(Patch(facecolor=colour, edgecolor="#999999"), text) for colour, text in key]


def _write_means(ax: Axes, means: Floats, good: Bools) -> None:
    size = 8 if means.shape[1] <= 9 else 6.5
    for (row, arm), mean in np.ndenumerate(means):
        if not np.isnan(mean):
            colour = "white" if good[row, arm] else INK
            ax.text(arm, row, figure(mean), ha="center", va="center", size=size, color=colour)
