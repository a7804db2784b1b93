"""Plots that set simulated learners side by side."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from argbest.engine.summary import Summary
from argbest.errors import InputError
from argbest.reports.plots.canvas import (
    BLUE,
    INK,
    RED,
    beside,
    canvas,
    finished,
    line_style,
    named_rows,
)
from argbest.results import counted, figure, percent
from argbest.workflows.backtest import Backtest
from argbest.workflows.plan import Plan
from argbest.workflows.simulate import Simulation

Simulated = Plan | Simulation | Backtest
_WIDE_RANGE = 50


def summaries(result: Simulated) -> list[Summary]:
    """Return the learners' records in a result."""
    if isinstance(result, Simulation | Backtest):
        return result.results
    if isinstance(result, Plan) and result.simulation is not None:
        return [result.simulation]
    raise InputError("This plot needs a simulation, a backtest, or a plan that simulated runs.")


def pulls_by_learner(result: Simulated, *, ax: Axes | None = None) -> Figure:
    """Draw each learner's mean pulls, with the range that holds eight runs in ten.

    Args:
        result: What `plan`, `simulate` or `backtest` returned.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> plots.pulls_by_learner(simulate(problem, runs=9)).savefig("learner.png")
    """
    runs = summaries(result)
    ax = named_rows(ax, [run.learner for run in runs], spare=1.2)
    means = [run.mean_pulls for run in runs]
    for row, run in enumerate(runs):
        low, high = run.pull_quantiles["q10"], run.pull_quantiles["q90"]
        ax.plot([low, high], [row, row], color=BLUE, alpha=0.4, linewidth=5)
        ax.plot([run.mean_pulls], [row], "o", color=BLUE, clip_on=False)
        text = "over " * bool(run.unfinished) + figure(run.mean_pulls)
        beside(ax, " " + text, max(high, run.mean_pulls), row)
    top = max(1, *means, *(run.pull_quantiles["q90"] for run in runs))
    if max(means) > _WIDE_RANGE * max(1, min(filter(None, means), default=1)):
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.set(xlim=(0, top**1.25), xlabel="pulls (logarithmic scale)")
    else:
        ax.set(xlim=(0, 1.2 * top), xlabel="pulls")
    mean = Line2D([], [], color=BLUE, marker="o", linestyle="")
    band = Line2D([], [], color=BLUE, alpha=0.4, linewidth=5)
    return finished(ax, [(mean, "mean"), (band, "eight runs in ten")])


def errors_by_learner(result: Simulated, *, ax: Axes | None = None) -> Figure:
    """Draw how often each learner certified a bad arm, with its 95% interval, beside delta.

    Args:
        result: What `plan`, `simulate` or `backtest` returned.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> plots.errors_by_learner(simulate(problem, runs=9)).savefig("learner.png")
    """
    runs, delta = summaries(result), result._problem.delta
    ax = named_rows(ax, [run.learner for run in runs], spare=1.2)
    key = [(ax.axvline(delta, color=INK, linestyle="--", linewidth=1), f"delta = {percent(delta)}")]
    looks = {}
    for row, run in enumerate(runs):
        broken = run.error_interval[0] > delta
        colour, marker = (RED, "X") if broken else (BLUE, "o")
        ax.plot(run.error_interval, [row, row], color=colour, linewidth=1.6)
        ax.plot([run.error_rate], [row], marker, color=colour, markersize=7, clip_on=False)
        silent = (run.unfinished + run.misfit) / run.runs
        text = percent(run.error_rate) + f", and {percent(silent)} no answer" * bool(silent)
        paper = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        beside(ax, text, run.error_interval[1], row, bbox=paper)
        meaning = "clearly above delta" if broken else "with its 95% interval"
        looks[meaning] = Line2D([], [], color=colour, marker=marker)
    top = max(delta, *(run.error_interval[1] for run in runs))
    ticks = np.array(MaxNLocator(8, steps=[1, 2, 5]).tick_values(0, 1.2 * top))
    ax.set(xlim=(0, 1.2 * top), xlabel="wrong answers", xticks=ticks[ticks <= min(1, 1.2 * top)])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return finished(ax, key + [(line, meaning) for meaning, line in looks.items()])


def pulls_by_scenario(result: Simulated, *, ax: Axes | None = None) -> Figure:
    """Draw the first learner's mean pulls in each scenario, from the easiest to the hardest.

    Args:
        result: What `plan`, `simulate` or `backtest` returned.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> plots.pulls_by_scenario(simulate(problem, runs=9)).savefig("scenario.png")
    """
    first, delta = summaries(result)[0], result._problem.delta
    if not first.scenarios:
        raise InputError("This result has no figures by scenario, since its class is no table.")
    ranked = sorted(first.scenarios, key=lambda scenario: scenario.mean_pulls)
    pulls = np.array([scenario.mean_pulls for scenario in ranked])
    wrong = np.array([scenario.error_rate > max(0.5, delta) for scenario in ranked])
    places = np.arange(1, len(ranked) + 1)
    ax = canvas(ax, 3.1)
    steps = ax.stairs(pulls, np.arange(len(ranked) + 1) + 0.5, fill=True, color=BLUE, alpha=0.4)
    mean = ax.axhline(first.mean_pulls, color=INK, linestyle="--", linewidth=1)
    key = [(steps, "one scenario"), (mean, f"mean: {figure(first.mean_pulls)}")]
    if wrong.any():
        marks = ax.plot(places[wrong], pulls[wrong], "X", color=RED, markersize=5, clip_on=False)
        key.append((marks[0], "mostly wrong there"))
    ax.set_xlim(0.5, len(ranked) + 0.5)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel=f"{counted(len(ranked), 'scenario')}, from the easiest", ylabel="mean pulls")
    return finished(ax, key, grid="y")


def regret_curves(simulation: Simulation, *, ax: Axes | None = None) -> Figure:
    """Draw each learner's mean regret against pulls, in a band of two standard errors.

    Args:
        simulation: What `simulate` returned, given a horizon.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="bernoulli")
        >>> result = simulate(problem, learner="ucb1", horizon=50, runs=9)
        >>> plots.regret_curves(result).savefig("curves.png")
    """
    runs = summaries(simulation)
    if not runs[0].regret_curve:
        raise InputError("Regret is measured over a horizon. Simulate with horizon=, such as 1000.")
    ax, key = canvas(ax, 4), []
    for place, run in enumerate(runs):
        pulls, regret, error = np.array(
            [(0, 0, 0), *((at["pulls"], at["regret"], at["se"]) for at in run.regret_curve)]
        ).T
        style = line_style(place)
        key.append((ax.plot(pulls, regret, markevery=0.12, **style)[0], run.learner))
        band = regret - 2 * error, regret + 2 * error
        ax.fill_between(pulls, *band, color=style["color"], alpha=0.15, linewidth=0)
    ax.set(xlabel="pulls", ylabel="mean regret", xlim=(0, None), ylim=(0, None))
    return finished(ax, key, grid="both")
