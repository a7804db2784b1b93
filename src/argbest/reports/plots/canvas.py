"""What all plots share: the figure, the colours, and text that stays text."""

import contextlib
import io
import math
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, ScalarFormatter

from argbest.errors import InputError
from argbest.reports.plots.names import NAME_LINE, short_names, two_lines
from argbest.reports.plots.ticks import Fitted, FittedNames, plain_ticks

# Okabe and Ito's colours. None carries a meaning alone: a marker, a dash or a word goes with it.
BLUE, RED, GREEN, PINK = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
ORANGE, SKY, YELLOW = "#e69f00", "#56b4e9", "#f0e442"
INK, GREY, FAINT = "#222222", "#8d949b", "#e6e8eb"
FILLS = (SKY, ORANGE, GREEN, PINK, YELLOW, GREY)
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}
WIDTH = 8.4
SMALL = 9

_COLOURS = (BLUE, RED, GREEN, PINK, ORANGE, SKY, INK)
_MARKERS = "os^Dv<>P"
_DASHES = ("-", "--", "-.", ":")
_HANDLE, _LINE = 8, 84  # Letters that a legend's sample takes, and that fit on its line.
_Kind = TypeVar("_Kind")
_share = ContextVar("share", default=1.0)  # Of the usual width.


class _Figure(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    tips: list[tuple[Axes, float, float, str]]

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png")
        return image.getvalue()


@contextlib.contextmanager
def narrowed(is_narrow: bool) -> Iterator[None]:
    """Within it, new figures have half their width and the same letters, if so asked."""
    token = _share.set(0.5 if is_narrow else 1.0)
    try:
        yield
    finally:
        _share.reset(token)


def tip(ax: Axes, x: float, y: float, words: str) -> None:
    """Say what a page should show at a point, when that is pointed at."""
    if isinstance(figure := figure_of(ax), _Figure) and math.isfinite(x + y):
        vars(figure).setdefault("tips", []).append((ax, x, y, words))


def canvas(ax: Axes | None, height: float, width: float = WIDTH) -> Axes:
    """Return the axes given, or those of a new figure of this size in inches."""
    if ax is None:
        ax = _Figure(figsize=(width * _share.get(), height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SMALL)
    ax.set_axisbelow(True)
    return ax


def panels(count: int, height: float) -> list[Axes]:
    """Return a new figure's axes, in rows of this height with up to four, which share a scale."""
    rows = math.ceil(count / (4 if _share.get() == 1 else 1))
    figure = _Figure(figsize=(WIDTH * _share.get(), 0.5 + rows * height), layout="constrained")
    grid = figure.subplots(rows, math.ceil(count / rows), squeeze=False, sharey=True).ravel()
    for spare in grid[count:]:
        spare.remove()
    return [canvas(ax, height) for ax in grid[:count]]


def figure_of(ax: Axes) -> Figure:
    """Return the whole figure, also for axes in a subfigure."""
    return ax.figure.figure


def named_rows(
    ax: Axes | None, names: Sequence[object], *, last: str = "", spare: float = 0.8
) -> Axes:
    """Return axes with one row per name, the first on top, and one for `last` if it is given.

    `spare` inches are left for everything but the rows.
    """
    line = int(NAME_LINE * _share.get())
    labels = [two_lines(name, line) for name in short_names(names, 2 * line)] + [last] * bool(last)
    tall = any("\n" in label for label in labels)
    ax = canvas(ax, spare + (0.34 if tall else 0.25) * max(len(labels), 2))
    name_ticks(ax.yaxis, range(len(labels)), labels, size=SMALL - tall, linespacing=1)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0, pad=7)
    ax.grid(axis="x", color=FAINT)
    return ax


def name_ticks(
    axis: Axis, places: Any, names: Sequence[str], *, size: float = SMALL, **style: Any
) -> None:
    """Put names at these places on an axis."""
    axis.set_ticks(places, names, size=size, **style, **VERBATIM)
    axis.set_major_formatter(FittedNames(names, size))


def beside(ax: Axes, text: str, x: float, row: float, **style: Any) -> None:
    """Write just right of a point."""
    place: dict[str, Any] = {"xytext": (5, 0), "textcoords": "offset points", "va": "center"}
    ax.annotate(text, (x, row), fontsize=SMALL, **place, **VERBATIM, **style)


def line_style(place: int) -> dict[str, Any]:
    """Return a colour, marker and dash that together set a line apart from the others."""
    return {
        "color": _COLOURS[place % len(_COLOURS)],
        "marker": _MARKERS[place % len(_MARKERS)],
        "linestyle": _DASHES[place % len(_DASHES)],
        "markersize": 4.5,
    }


def finished(
    ax: Axes,
    key: Sequence[tuple[Artist, object]] = (),
    grid: Any = None,
    others: Sequence[Axes] = (),
) -> Figure:
    """Fit the tick labels of these panels, and add any key and any grid on "x", "y" or "both"."""
    for panel in (ax, *others):
        for axis in (panel.xaxis, panel.yaxis):
            if isinstance(axis.get_major_formatter(), ScalarFormatter | LogFormatter):
                plain_ticks(axis)
            if not isinstance(plain := axis.get_major_formatter(), Fitted):
                axis.set_major_formatter(Fitted(plain))
        if grid:
            panel.grid(axis=grid, color=FAINT)
    if key:
        legend(ax, key)
    return figure_of(ax)


def legend(ax: Axes, entries: Sequence[tuple[Artist, object]], *, whole: bool = False) -> None:
    """Put a key above the axes, or above their `whole` figure, where it hides nothing."""
    labels = short_names([name for _, name in entries], int(70 * _share.get()))
    line = int(_LINE * _share.get() ** 1.3)
    widths = [len(label) + _HANDLE for label in labels]
    above: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1)}
    key = (figure_of(ax) if whole else ax).legend(
        [artist for artist, _ in entries],
        [""] * len(labels),  # Filled in below, since a legend drops labels that start with "_".
        **({"loc": "outside upper left"} if whole else above),
        ncols=len(labels) if sum(widths) <= line else max(1, line // max(widths)),
        frameon=False,
        fontsize=SMALL,
        handlelength=2.6,
        borderaxespad=0.2,
    )
    for text, label in zip(key.get_texts(), labels, strict=True):
        text.set(text=label, **VERBATIM)


def require(given: object, kind: type[_Kind]) -> _Kind:
    """Refuse to draw the wrong kind of result."""
    if not isinstance(given, kind):
        raise InputError(f"This plot needs a {kind.__name__}, not a {type(given).__name__}.")
    return given
