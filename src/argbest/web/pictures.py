"""The pages' plots."""

import io
import threading
from typing import Any

import numpy as np

import argbest as ab
from argbest.reports.plots.canvas import GREY, canvas, finished, line_style
from argbest.web.handle import View
from argbest.web.refusals import Refusal

DRAWING = threading.Lock()
"""Matplotlib's fonts and caches are not safe in threads."""

_LEARNED = ("effects", "predictions", "response_curves", "contour", "cross_validation")
_LINES = 6


def draw(kind: str, view: View, trials: list[dict[str, Any]]) -> bytes:
    """Return a plot as a PNG file."""
    with DRAWING:
        if kind == "progress":
            figure = _progress(view, [t for t in trials if t["id"] and t["outcome"] == "told"])
        elif kind in _LEARNED:
            figure = getattr(ab.plots, kind)(view.status)
        else:
            raise Refusal("There is no such plot.", "missing")
        figure.savefig(file := io.BytesIO(), format="png", dpi=130, bbox_inches="tight")
    return file.getvalue()


def _progress(view: View, told: list[dict[str, Any]]) -> Any:
    """Draw the best result so far, or with repeats the leading options' averages, by round."""
    ax, key = canvas(None, 3.2), []
    rounds = np.searchsorted(view.rounds, [trial["id"] for trial in told], side="right")
    values, sign = np.array([trial["reward"] for trial in told]), -1 if view.problem.minimize else 1
    if view.problem.factors is not None or view.problem.noise.is_exact:
        key.append((ax.plot(rounds, values, "o", color=GREY, markersize=4)[0], "each result"))
        best = sign * np.maximum.accumulate(sign * values)
        ends = np.flatnonzero(np.diff(rounds, append=np.inf))
        label = "best so far" + ", limits aside" * bool(view.problem.question.outcomes)
        key.append((ax.plot(rounds[ends], best[ends], **line_style(0))[0], label))
    else:
        names = np.array([str(trial["arm"]) for trial in told])
        tried = [arm for arm in view.status.arms if arm.estimate is not None]
        tried.sort(key=lambda arm: -sign * (arm.estimate or 0))
        for place, arm in enumerate(tried[:_LINES]):
            own = names == str(arm.arm)
            averages = np.cumsum(values[own]) / np.arange(1, own.sum() + 1)
            ends = np.flatnonzero(np.diff(rounds[own], append=np.inf))
            style: Any = line_style(place) | {"markevery": 1 + len(ends) // 30}
            key.append((ax.plot(rounds[own][ends], averages[ends], **style)[0], arm.arm))
        ax.set_ylabel("average so far")
    ax.set_xlabel("round")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    return finished(ax, key)
