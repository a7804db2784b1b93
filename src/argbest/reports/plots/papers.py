"""The papers' curves and phase diagrams."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from argbest.core.arms import Floats
from argbest.measures import DecCurve
from argbest.papers.claims.record import Plot
from argbest.reports.plots.canvas import (
    BLUE,
    FILLS,
    VERBATIM,
    canvas,
    finished,
    line_style,
    require,
)

_HATCHES = ("", "//", "..", "xx", "\\\\", "||", "--")


def claim_plot(plot: Plot, *, ax: Axes | None = None) -> Figure:
    """Draw one of the `plots` of a reproduced claim: its lines, or its phase diagram.

    Args:
        plot: An entry of a claim's `plots`.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> (claim,) = reproduce("hw-example-3").claims
        >>> plots.claim_plot(claim.plots[0]).savefig("plot.png")
    """
    require(plot, Plot)
    ax = canvas(ax, 4.2)
    key = (_lines if plot.kind == "lines" else _phases)(ax, plot)
    if "x" in plot.log:
        ax.set_xscale("log")
    if "y" in plot.log:
        ax.set_yscale("log", nonpositive="mask")
    ax.set_xlabel(plot.x_label, **VERBATIM)
    ax.set_ylabel(plot.y_label, **VERBATIM)
    return finished(ax, key, grid="both" * (plot.kind == "lines"))


def dec_against_radius(curve: DecCurve, *, ax: Axes | None = None) -> Figure:
    """Draw the result of `measures.dec_curve`: both bounds, and the doubt between them.

    Args:
        curve: That result.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> problem = Problem(gallery.needle(k=2), eps=0.1, noise="none")
        >>> plots.dec_against_radius(measures.dec_curve(problem)).savefig("radius.png")
    """
    require(curve, DecCurve)
    radii, lower, upper = np.array([curve.radii, curve.lower, curve.upper], dtype=float)
    ax = canvas(ax, 3.6)
    ax.fill_between(radii, lower, upper, color=BLUE, alpha=0.15, linewidth=0)
    below, above = ax.plot(radii, lower, **line_style(0)), ax.plot(radii, upper, **line_style(1))
    ax.set(xlabel="radius", ylabel="dec")
    return finished(ax, [(above[0], "at most"), (below[0], "at least")], grid="both")


def _lines(ax: Axes, plot: Plot) -> list[Any]:
    key = []
    for place, (name, values) in enumerate(plot.series.items()):
        ys = [math.nan if value is None else value for value in values]
        every = 1 + len(ys) // 25
        key.append((ax.plot(plot.x, ys, markevery=every, **line_style(place))[0], name))
    return key


def _phases(ax: Axes, plot: Plot) -> list[Any]:
    xs, ys = _edges(plot.x, "x" in plot.log), _edges(plot.y, "y" in plot.log)
    regions: dict[str, list[list[tuple[float, float]]]] = {}
    for j, row in enumerate(plot.cells):
        for i, name in enumerate(row):
            corners = [(xs[i + a], ys[j + b]) for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))]
            regions.setdefault(name, []).append(corners)
    key = []
    for place, (name, cells) in enumerate(regions.items()):
        fill, hatch = to_rgba(FILLS[place % len(FILLS)], 0.7), _HATCHES[place % len(_HATCHES)]
        ax.add_collection(PolyCollection(cells, facecolor=fill, edgecolor="white", hatch=hatch))
        key.append((Patch(facecolor=fill, edgecolor="white", hatch=hatch), name))
    ax.set(xlim=(xs[0], xs[-1]), ylim=(ys[0], ys[-1]))
    return key


def _edges(centres: list[float], log: bool) -> Floats:
    """Return the cells' edges, halfway between the points on the axis's own scale."""
    at = np.log(centres) if log else np.array(centres)
    steps = np.diff(at) if len(at) > 1 else np.ones(1)
    edges = np.concatenate([at[:1] - steps[0] / 2, at + np.append(steps, steps[-1])[: len(at)] / 2])
    return np.exp(edges) if log else edges
