"""Plots with one row per arm."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from argbest.errors import InputError
from argbest.experiment.status import ArmStatus, Status, rounded
from argbest.reports.answer import labels_of, standing, statistic
from argbest.reports.plots.canvas import (
    BLUE,
    GREY,
    INK,
    VERBATIM,
    finished,
    named_rows,
    require,
    tip,
)
from argbest.reports.plots.learners import Simulated, summaries
from argbest.reports.plots.weight_bars import weights
from argbest.results import counted

_MOST_ARMS = 30


def where_pulls_go(result: Simulated | Status, *, ax: Axes | None = None) -> Figure:
    """Draw a study's trials by arm, or the mean pulls of a simulation's first learner.

    Args:
        result: A study's status, or what `plan`, `simulate` or `backtest` returned.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> plots.where_pulls_go(simulate(problem, runs=9)).savefig("go.png")
    """
    pulls: dict[object, float]
    if isinstance(result, Status):
        pulls, label = {arm.arm: arm.trials for arm in result.arms}, "trials"
    else:
        first = summaries(result)[0]
        pulls, label = first.arm_pulls, f"mean pulls in a run of {first.learner}"
    if not any(pulls.values()):
        raise InputError("This result counts no pulls by arm, so there are none to draw.")
    return weights({arm: count for arm, count in pulls.items() if count}, label=label, ax=ax)


def rank_intervals(status: Status, *, ax: Axes | None = None) -> Figure:
    """Draw the places that each of the 30 leading arms can have, and its tier.

    The ranges hold for all arms at once. A mark shows where the arm's estimate puts it.

    Args:
        status: What `analyze` or `Study.status` returned.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> totals = [{"arm": arm, "successes": 20 * arm, "trials": 100} for arm in (1, 2, 4)]
        >>> plots.rank_intervals(analyze(totals, final=True)).savefig("ranks.png")
    """
    arms = require(status, Status).arms
    ranked = [arm for arm in arms if arm.rank_interval and arm.estimate is not None]
    if not ranked:
        raise InputError("These results give no ranks to draw.")
    ranked.sort(key=lambda arm: arm.estimate or 0, reverse=not status._minimize)
    shown, key = ranked[:_MOST_ARMS], {}
    ax = named_rows(ax, [arm.arm for arm in shown], spare=1.2)
    for row, arm in enumerate(shown):
        word, colour, marker = _look(status, arm)
        key[word] = Line2D([], [], color=colour, marker=marker)
        best, worst = arm.rank_interval or (1, 1)
        ax.barh(row, worst - best + 0.8, 0.6, best - 0.4, color=colour, alpha=0.25)
        ax.plot([min(max(row + 1, best), worst)], [row], marker, color=colour)
        beside = ax.get_yaxis_transform()
        ax.text(
            1.01, row, f"tier {arm.tier}", transform=beside, va="center", color=INK, size="small"
        )
    ax.set_xlim(0.4, len(status.arms) + 0.6)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel(f"rank, with {status._confidence} confidence for all at once (1 is best)")
    return finished(ax, [(line, word) for word, line in key.items()])


def arm_intervals(status: Status, *, ax: Axes | None = None) -> Figure:
    """Draw the average and the interval of the 30 leading arms that have results or a model.

    The intervals hold for all arms at once. An arrow marks an end that is unbounded. Under
    `history`, a hollow square and a pale bar give the model's estimate and twice its sd.

    Args:
        status: What `Study.status` returned.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> with Study.create("ab.db", Problem(["a", "b"], eps=0.1, noise="bernoulli")) as study:
        ...     study.tell(study.ask(), 1)
        ...     plots.arm_intervals(study.status()).savefig("arms.png")
    """
    measured = [
        arm
        for arm in require(status, Status)._ranked()
        if (arm.estimate, arm.model_sd) != (None, None)
    ]
    if not measured:
        raise InputError("No trial has a result yet, so there are no intervals to draw.")
    shown = measured[:_MOST_ARMS]
    ax = named_rows(ax, [arm.arm for arm in shown], spare=1.2)
    left, right = _span(shown)
    key = {}
    for row, arm in enumerate(shown):
        word, colour, marker = _look(status, arm)
        key[word] = Line2D([], [], color=colour, marker=marker)
        if arm.model_estimate is not None:
            ax.plot(_model_range(arm), [row, row], color=colour, linewidth=6, alpha=0.2)
            ax.plot([arm.model_estimate], [row], "s", color=colour, fillstyle="none")
        if arm.estimate is None:
            continue
        low, high = arm.interval
        ax.plot([max(low, left), min(high, right)], [row, row], color=colour, linewidth=1.6)
        ax.plot([arm.estimate or 0], [row], marker, color=colour)
        mean, ends, *_ = rounded(arm)
        within = "" if ends == "-" else f" ({ends})"
        tip(
            ax, arm.estimate, row, f"{arm.arm}: {mean}{within}, from {counted(arm.trials, 'trial')}"
        )
        for end, edge, arrow in ((low, left, "<"), (high, right, ">")):
            if math.isinf(end):
                ax.plot([edge], [row], arrow, color=colour, markersize=4)
    if status._is_modelled():
        key["model's estimate"] = Line2D([], [], color=INK, marker="s", fillstyle="none", lw=0)
    better = "smaller" if status._minimize else "larger"
    part = f"\n{len(shown):,} of {counted(len(status.arms), 'option')}"
    ax.set_xlabel(
        f"{labels_of(status).title()}: {statistic(status)} and {status._confidence} interval "
        f"({better} is better)" + part * (len(shown) < len(status.arms)),
        **VERBATIM,
    )
    return finished(ax, [(line, word) for word, line in key.items()])


def _look(status: Status, arm: ArmStatus) -> tuple[str, str, str]:
    other = (GREY, "x") if arm.ruled_out else (INK, "o")
    return standing(status, arm), *((BLUE, "D") if arm.arm in status.answer else other)


def _span(arms: list[ArmStatus]) -> tuple[float, float]:
    ends = [x for arm in arms if arm.estimate is not None for x in (arm.estimate, *arm.interval)]
    ends = [x for x in ends if math.isfinite(x)] + [x for arm in arms for x in _model_range(arm)]
    margin = 0.1 * (max(ends) - min(ends) or abs(ends[0]) or 1)
    return min(ends) - margin, max(ends) + margin


def _model_range(arm: ArmStatus) -> list[float]:
    if arm.model_estimate is None or arm.model_sd is None:
        return []
    return [arm.model_estimate - 2 * arm.model_sd, arm.model_estimate + 2 * arm.model_sd]
