"""What a search of a space of factors has learned."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from argbest.errors import InputError
from argbest.experiment.status import Status
from argbest.reports.plots.canvas import BLUE, GREY, INK, figure_of, named_rows, require

_MOST_ROWS = 40
_EACH_END = 4  # Of a factor with many levels, so many of the best and of the worst are shown.


def effects(status: Status, *, ax: Axes | None = None) -> Figure:
    """Draw each level's effect, with the factors in order of importance.

    Args:
        status: Of a study under `factors` that has results.
        ax: The axes to draw on. By default there is a new figure.

    Examples:
        >>> import argbest as ab
        >>> space = ab.Factors({"base": ["a", "b"], "temp": [20, 40, 60]})
        >>> with ab.Study.create("effects.db", ab.Problem(space, eps=1, noise="none")) as study:
        ...     study.tell_batch([(trial, trial.arm["temp"]) for trial in study.ask_batch(4)])
        ...     figure = effects(study.status())
    """
    rows: list[tuple[str, float, int]] = []
    sign = 1 if _modelled(status)._minimize else -1
    for place, factor in enumerate(status.factors):
        levels = sorted(factor["levels"], key=lambda level: sign * level["effect"])
        if len(levels) > 3 * _EACH_END:
            levels = levels[:_EACH_END] + levels[-_EACH_END:]
        if len(levels) > 1 and len(rows) + len(levels) <= _MOST_ROWS:
            title = f"{factor['name']} ({factor['importance']:.0%})"
            rows += [(f"{title}: {level['level']}", level["effect"], place) for level in levels]
    ax = named_rows(ax, [name for name, *_ in rows])
    colours = [(BLUE, GREY)[place % 2] for *_, place in rows]
    ax.barh(range(len(rows)), [effect for _, effect, _ in rows], height=0.7, color=colours)
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_xlabel("difference from the overall average")
    return figure_of(ax)


def predictions(status: Status, *, ax: Axes | None = None) -> Figure:
    """Draw the arms that the model expects the most of, tried or not, with their intervals.

    Args:
        status: Of a study under `factors` that has results.
        ax: The axes to draw on. By default there is a new figure.

    Examples:
        >>> import argbest as ab
        >>> space = ab.Factors({"base": ["a", "b"], "temp": [20, 40, 60]})
        >>> with ab.Study.create("best.db", ab.Problem(space, eps=1, noise="none")) as study:
        ...     study.tell_batch([(trial, trial.arm["temp"]) for trial in study.ask_batch(4)])
        ...     figure = predictions(study.status())
    """
    ax = named_rows(ax, [each["arm"] for each in _modelled(status).predicted])
    for row, each in enumerate(status.predicted):
        ax.plot(each["interval"], [row, row], color=BLUE)
        ax.plot(each["estimate"], row, "o", color=BLUE)
    ax.set_xlabel(f"the model's estimate, and its {status._confidence} interval")
    return figure_of(ax)


def _modelled(status: Status) -> Status:
    if not require(status, Status).factors:
        raise InputError(
            "This plot needs a study of factors that has results, and no `top_share=`."
        )
    return status
