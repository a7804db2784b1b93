"""The charts and tables behind an answer. A study's Standing and its reports both show them."""

import dataclasses
import math
from functools import partial
from typing import Any

from argbest.core.outcome import REWARD
from argbest.errors import listed
from argbest.experiment.model_status import ModelStatus
from argbest.experiment.status import Status
from argbest.experiment.vote_status import VoteStatus
from argbest.reports import plots
from argbest.reports.answer import direction, labels_of, setting, standing, statistic, why
from argbest.reports.history import Record
from argbest.reports.page import MOST_ROWS, Block, Grid, Picture, Section
from argbest.reports.plots.factors import untried_levels
from argbest.reports.plots.progress import progress

_EFFECTS = (
    "Each bar is how much a level adds on average, and the line through it is its likely range. "
    "Beside each factor is the share of the differences between options that it explains."
)
_SECTION = "The star is the leader. Ticks and dots mark the values tried, at any other settings."
_ADJUSTED = (
    "The options did not all meet the same rounds, blocks or periods. The adjusted mean allows for "
    "that, and each lead is a difference of adjusted means."
)


def reasons(status: Status, record: Record | None = None) -> list[Section]:
    """Return the sections. A plot is drawn only when it is shown."""
    sections = trade_off(status) + (_learned(status) or [Section("The options", _options(status))])
    told = record.results if record and not status._problem.pairwise else []
    if record and told and any(told[0]["id"] < first <= told[-1]["id"] for first in record.rounds):
        picture = Picture("Results by round", partial(progress, status, record))
        sections.append(Section("Progress", [picture]))
    return sections


def trade_off(result: Any) -> list[Section]:
    """Return the front of a status or a verdict, if it has several objectives."""
    if result.front is None or len(result.front.objectives) < 2:
        return []
    picture = Picture("The front", partial(plots.pareto_front, result))
    header, lines = result.front.cells()
    if isinstance(result, Status):
        header = [labels_of(result).title(name) for name in header]
        for line, point in zip(lines, result.front.points, strict=True):
            line[0] = setting(result, point.arm)
    steps = Grid("What each step along it changes", header, lines)
    return [Section("The trade-off", [picture, steps])]


def _learned(status: Status) -> list[Section]:
    if not isinstance(status, ModelStatus) or (insight := status._insight) is None:
        return []
    untried, learned = untried_levels(status), []
    caption = _EFFECTS + f" Not tried yet, and so not shown: {listed(untried)}." * bool(untried)
    checks: list[Block] = [insight.reward.trust]
    for name, predictor in insight.predictors.items():
        of = f" of {name}" * (name != REWARD)
        bars = partial(plots.effects, status, outcome=name)
        learned.append(Picture(f"Each level's effect{of.replace('of', 'on', 1)}", bars, caption))
        curves = partial(plots.response_curves, status, outcome=name)
        learned.append(Picture(f"Response curves{of}", curves, _SECTION))
        if insight.pair:
            learned.append(Picture(f"Contours{of}", partial(plots.contour, status, outcome=name)))
        if found := predictor.cross_validation:
            figure = partial(plots.cross_validation, status, outcome=name)
            checks.append(
                Picture(
                    f"Cross-validation{of}",
                    figure,
                    found["statement"] * (predictor is not insight.reward),
                )
            )
    settings: list[Block] = [
        "A model learns from every result, so its estimate of a setting can differ from that "
        f"setting's own average. {direction(status)}",
        _grid(status, "Every setting tried", *status._tried()),
        _grid(status, "The model's best, tried or not", *status._best()),
    ]
    return [
        Section("The settings", settings),
        Section("What was learned", learned),
        Section("Can the model be trusted?", checks),
    ]


def _options(status: Status) -> list[Block]:
    if status._problem.factors is not None:  # Most arms of a space are never tried.
        status = dataclasses.replace(status, arms=[arm for arm in status.arms if arm.trials])
    arms = status._ranked()[: MOST_ROWS + 1]
    lines = [[*status._cells(arm), standing(status, arm)] for arm in arms]
    header = ["option", *status._header()[1:], ""]
    for at in (at for at, name in enumerate(header) if name == f"{status._confidence} interval"):
        for arm, line in zip(arms, lines, strict=True):
            line[at] = "too few trials to say" if line[at] == "-" and arm.trials else line[at]
    blocks: list[Block] = [*why(status), _ADJUSTED * status._adjusts]
    if has_results := any(arm.estimate is not None for arm in status.arms):
        figure = partial(plots.arm_intervals, status)
        blocks.append(Picture("Averages and intervals", figure, _ranges(status)))
    elif status._is_modelled():
        blocks.append(Picture("The model's estimates", partial(plots.arm_intervals, status)))
    blocks.append(_grid(status, "Every option", header, lines))
    blocks += dataclasses.replace(status, pending_trials=[], unsettled=[], left_out=[])._remarks()
    if status.factors:
        blocks.append(Picture("Each level's effect", partial(plots.effects, status), _EFFECTS))
    if status._tiers:
        blocks.append(
            Picture("The places that each can have", partial(plots.rank_intervals, status))
        )
    if isinstance(status, VoteStatus) and any(map(any, status.votes)):
        blocks.append(Picture("Who beat whom", partial(plots.win_matrix, status)))
    if has_results and any(arm.trials for arm in status.arms):
        blocks.append(Picture("Where the trials went", partial(plots.where_pulls_go, status)))
    return blocks


def _ranges(status: Status) -> str:
    """Say how far the intervals can be trusted."""
    meaning = "Each line is the range in which that option's true value is likely to lie."
    if any(arm.trials and math.inf in map(abs, arm.interval) for arm in status.arms):
        meaning += " An arrow means that there are too few trials to say where it ends."
    if status.guarantee == "none" and status.warnings:
        return (
            f"{meaning} The ranges rest on what was assumed, so the warning above weakens them too."
        )
    if status.guarantee == "approximate":
        return f"{meaning} The ranges are approximate, and improve as results come in."
    return f"{meaning} The ranges are cautious, so a study can finish while they overlap."


def _grid(status: Status, title: str, header: list[str], lines: list[list[str]]) -> Grid:
    """Head the terminal's columns with units and plain words."""
    labels, interval = labels_of(status), f"{status._confidence} interval"
    words = {interval: f"likely range ({status._confidence})", "its interval": "its likely range"}
    words |= {name: labels.title(name) for name in labels.units} | {"": "standing"}
    for name in ("estimate", "average", "median", "adjusted mean"):
        words[name] = f"{labels.title()}: {name}" if labels.result or labels.units else name
    words[status._statistic] = words.get(statistic(status), status._statistic)
    factors = status._problem.factors.factors if status._problem.factors else ()
    texts = {"option", "", *(factor.name for factor in factors if not factor.is_numeric)}
    align = "".join("<" if name in texts else ">" for name in header)
    return Grid(title, [words.get(name, name) for name in header], lines, align)
