"""What another eps, or other noise, would cost."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from argbest.core.problem import Problem
from argbest.engine.summary import Summary
from argbest.errors import InputError
from argbest.exact import Number
from argbest.measures.noise_curves import NoiseCurve
from argbest.reports.plots.canvas import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    SMALL,
    canvas,
    finished,
    require,
)
from argbest.results import figure
from argbest.workflows.plan import Plan
from argbest.workflows.plan import plan as make_plan

_FEWEST_RUNS, _MOST_RUNS = 12, 100
_CHEAP_PULLS = 2e4
_CHEAP_CALIBRATION = 3e3  # Pulls times arms.
_EXACT_OFFSET = 2.5  # Exact pulls are drawn at the least sd, divided by this.


def pulls_against_eps(
    plan: Plan, *, eps: Sequence[Number] | None = None, ax: Axes | None = None
) -> Figure:
    """Plan again at other values of eps, and draw the expected pulls between lower and upper bound.

    By default these are twice and four times the plan's own, and half of it if that is cheap, with
    at most 100 runs each. The upper bound is the least proven hard cap among the plan's bounds.

    Args:
        plan: What `plan` returned.
        eps: The other values.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> plots.pulls_against_eps(plan(problem), eps=[0.2, 0.5]).savefig("eps.png")
    """
    return draw_plans(plans_around(require(plan, Plan), eps), plan, ax)


def plans_around(plan: Plan, eps: Sequence[Number] | None = None) -> list[Plan]:
    """Return the plan and its neighbours by rising eps. Unasked ones that are refused drop out."""
    problem, run = plan._problem, plan.simulation
    if run is None or not (problem.eps or eps):
        raise InputError("This plot needs a plan that simulated runs, and values of eps above 0.")
    factors = (Fraction(1, 2), 2, 4) if _can_halve(problem, run) else (2, 4)
    usual = [problem.exact_eps * factor for factor in factors]
    runs = min(run.runs, max(run.runs // 4, _FEWEST_RUNS), _MOST_RUNS)
    plans = {problem.eps: plan}
    for value in usual if eps is None else eps:
        try:
            other = problem.replace(eps=value)
            if other.eps not in plans:
                plans[other.eps] = make_plan(
                    other, runs=runs, check_rows=False, progress=False, **plan._options
                )
        except InputError:
            if eps is not None:
                raise
    return [plans[value] for value in sorted(plans) if plans[value].simulation is not None]


def _can_halve(problem: Problem, run: Summary) -> bool:
    """Half the eps can take four times the pulls, so only a cheap plan tries it unasked."""
    calibrates = problem.assumption.basis == "past"
    most = _CHEAP_CALIBRATION / len(problem.arms) if calibrates else _CHEAP_PULLS
    return run.mean_pulls < most and not run.unfinished


def ceiling(plan: Plan) -> float | None:
    """Return the least proven hard cap on pulls that the plan knows."""
    return min((bound.pulls for bound in plan.bounds if bound.side == "upper"), default=None)


def draw_plans(plans: list[Plan], own: Plan, ax: Axes | None = None) -> Figure:
    """Draw plans that differ in eps alone."""
    ax, key = canvas(ax, 4), []
    xs = [plan._problem.eps for plan in plans]
    lines = (
        ("upper bound: a proven cap", [ceiling(plan) for plan in plans], RED, "v--"),
        ("expected", [plan.pulls.expected for plan in plans], BLUE, "o-"),
        ("lower bound for any method", [plan.pulls.at_least for plan in plans], GREEN, "^:"),
    )
    for name, values, colour, style in lines:
        if any(value is not None for value in values):
            ys = [math.nan if value is None else value for value in values]
            key.append((ax.plot(xs, ys, style, color=colour, clip_on=False)[0], name))
    for x, plan in zip(xs, plans, strict=True):
        ax.annotate(
            "over " * bool(plan.simulation and plan.simulation.unfinished)
            + figure(plan.pulls.expected),
            (x, plan.pulls.expected or 0),
            xytext=(4, 7),
            textcoords="offset points",
            fontsize=SMALL,
            fontweight="bold" if plan is own else "normal",
        )
    ax.axvline(own._problem.eps, color=GREY, linewidth=0.8, zorder=1)
    _scale(ax, xs, [y for _, values, *_ in lines for y in values if y is not None])
    ax.set_xticks(xs, [f"{x:.4g}" for x in xs])
    ax.set_xlabel("eps: how far from the best is still good")
    return finished(ax, key, grid="y")


def pulls_against_noise(curve: NoiseCurve, *, ax: Axes | None = None) -> Figure:
    """Draw the result of `measures.noise_curve`. Each true optimum lies within its shaded band.

    Args:
        curve: That result.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> problem = Problem(gallery.needle(k=2), eps=0.1, noise="gaussian:1")
        >>> curve = measures.noise_curve(problem, sds=[0.2, 0.5], runs=20)
        >>> plots.pulls_against_noise(curve).savefig("noise.png")
    """
    points, ax, key = require(curve, NoiseCurve).points, canvas(ax, 4.6), []
    sds = [point.sd for point in points]
    least = min((sd for sd in sds if sd), default=1.0)
    xs = [sd or least / _EXACT_OFFSET for sd in sds]
    lines = (
        ("hard cap: upper bound", [point.cap_ceiling for point in points], RED, "v--"),
        ("hard cap: lower bound", [point.cap_floor for point in points], ORANGE, "s-."),
        ("mean: our learner", [point.mean for point in points], BLUE, "o-"),
        ("mean: lower bound", [point.mean_floor for point in points], GREEN, "^:"),
    )
    for name, ys, colour, style in lines:
        key.append((ax.plot(xs, ys, style, color=colour, markersize=4.5)[0], name))
    for top, bottom in (lines[:2], lines[2:]):
        ax.fill_between(xs, bottom[1], top[1], color=top[2], alpha=0.12, linewidth=0)
    for x, point in zip(xs, points, strict=True):
        if point.unfinished:
            place: dict[str, Any] = {"xytext": (0, 6), "textcoords": "offset points"}
            ax.annotate("over", (x, point.mean), ha="center", fontsize=SMALL, **place)
    _scale(ax, xs, [y for _, ys, *_ in lines for y in ys])
    ax.set_xticks(xs, [f"{sd:.3g}" if sd else "exact" for sd in sds])
    ax.set_xlabel("sd of the Gaussian noise")
    return finished(ax, key, grid="y")


def _scale(ax: Axes, xs: list[float], ys: list[float]) -> None:
    wide = max(ys) > 30 * max(1, min(ys))
    if wide and min(ys) >= 1:
        ax.set_yscale("log")
    elif wide:
        ax.set_yscale("symlog", linthresh=1, linscale=0.5)
    ax.margins(x=0.1, y=0.12)
    if not wide or min(ys) < 1:
        ax.set_ylim(bottom=0)
    if min(xs) > 0:
        ax.set_xscale("log")
    ax.minorticks_off()
    ax.set_ylabel("pulls" + " (logarithmic scale)" * wide)
