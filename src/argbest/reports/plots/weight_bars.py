"""A distribution over names, as bars."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from argbest.errors import InputError
from argbest.reports.plots.canvas import BLUE, beside, finished, named_rows
from argbest.reports.plots.names import NAME_LINE
from argbest.results import figure

_MOST_BARS = 24


def weights(
    shares: Mapping[Any, float | Fraction], *, label: str = "weight", ax: Axes | None = None
) -> Figure:
    """Draw weights by name, largest first, such as gamma's `arms` or the DEC's `p` and `q`.

    Past 24 names, the smallest are summed in one last line.

    Args:
        shares: The weight of each name.
        label: What the axis calls them.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> plots.weights({"a": 0.75, "b": 0.25}).savefig("weights.png")
    """
    if not isinstance(shares, Mapping) or not shares:
        raise InputError("This plot needs a dict from names to weights, with at least one entry.")
    ranked = sorted(shares.items(), key=lambda item: -item[1])
    shown = len(ranked) if len(ranked) <= _MOST_BARS else _MOST_BARS - 1
    bars, rest = ranked[:shown], [weight for _, weight in ranked[shown:]]
    ax = named_rows(ax, [name for name, _ in bars], last=f"the other {len(rest):,}" * bool(rest))
    sizes = [weight for _, weight in bars]
    ax.barh(range(len(sizes)), list(map(float, sizes)), height=0.7, color=BLUE)
    for row, size in enumerate(sizes):
        simple = isinstance(size, Fraction) and size.denominator < 100
        beside(ax, str(size) if simple else figure(size), float(size), row)
    if rest:
        beside(ax, f"{figure(sum(rest))} in all", 0, shown)
    ax.set_xlim(0, 1.14 * float(max(sizes)) or 1)
    ax.set_xlabel(label, parse_math=False)
    if all(isinstance(size, int) for size in sizes):
        ax.locator_params(axis="x", integer=True)
    return finished(ax)


def is_cut(shares: Mapping[Any, Any]) -> bool:
    """Tell whether the picture may leave out or shorten a name."""
    return len(shares) > _MOST_BARS or any(len(str(name)) > 2 * NAME_LINE for name in shares)
