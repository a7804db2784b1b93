"""The win matrix of a pairwise study."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from argbest.errors import InputError
from argbest.experiment.vote_status import VoteStatus
from argbest.reports.plots.canvas import FAINT, ORANGE, SKY, SMALL, canvas, finished, name_ticks
from argbest.reports.plots.names import short_names

_MOST_ARMS = 24
_SHADES = LinearSegmentedColormap.from_list("wins", [ORANGE, "white", SKY]).with_extremes(bad=FAINT)


def win_matrix(status: VoteStatus, *, ax: Axes | None = None) -> Figure:
    """Draw how often each of the 24 leading arms beat each other. Pairs that never met are grey.

    Args:
        status: That of a pairwise study, or the analysis of a log of votes.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> votes = {"x": ["tea", "milk"], "y": ["milk", "tea"], "won": ["tea", "tie"]}
        >>> status = analyze(read_table(votes, arm="x,y", value="won"))
        >>> plots.win_matrix(status).savefig("wins.png")
    """
    if not (isinstance(status, VoteStatus) and np.any(status.votes)):
        raise InputError("This plot needs the status of a pairwise study that has votes.")
    shown = [status.arms.index(arm) for arm in status._ranked()[:_MOST_ARMS]]
    rates = 100 * np.array(status.win_rates, dtype=np.float64)[np.ix_(shown, shown)]
    names, places = short_names([status.arms[arm].arm for arm in shown], 28), range(len(shown))
    ax = canvas(ax, 2.2 + 0.27 * len(shown))
    ax.pcolormesh(places, places, rates, cmap=_SHADES, vmin=0, vmax=100)
    ax.invert_yaxis()
    for row, column in np.argwhere(~np.isnan(rates)):
        ax.text(column, row, f"{rates[row, column]:.0f}", ha="center", va="center", size=SMALL - 1)
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, places, names)
    ax.set_xlabel("% of their votes that the row won against the column (a tie is half a win)")
    return finished(ax)
