"""The pages of a live experiment: its status, the trials asked for, and the verdict of `find`."""

import dataclasses
from collections import Counter

from argbest.core.outcome import REWARD
from argbest.core.problem import Problem
from argbest.engine.verdict import too_near
from argbest.errors import listed
from argbest.experiment.asking import Asked
from argbest.experiment.experiment import Trial
from argbest.experiment.model_status import ModelStatus, Predictions
from argbest.experiment.status import Status
from argbest.reports import plots
from argbest.reports.page import Block, Grid, Page, Picture, Section
from argbest.reports.pages.shared import facts, table_section
from argbest.reports.plots.arms import standing
from argbest.results import counted
from argbest.workflows.find import Verdict

_IMPORTANCE = "Beside each factor is the share of the differences between options that it explains."
_SECTION = "The star is the leader. Ticks and dots mark the values tried, at any other settings."
_WHY_STOPPED = (
    "The intervals hold for all options at once, however often one looks. They are cruder than the "
    "method's own evidence, so a study may stop while they still overlap."
)


def status_page(status: Status, problem: Problem) -> Page:
    """Say where a study stands, with each arm's evidence."""
    conclusion, whom = status.headline(), ""
    if status.state == "running":
        conclusion = f"No verdict yet, after {counted(status.told, 'trial')}."
        conclusion += f" The leader so far is {listed(status._named, 30)}." * bool(status.answer)
        whom = "Nothing is certified yet" if status.guarantee != "none" else ""
    counts = {"pending": status.pending, "failed": status.failed, "abandoned": status.abandoned}
    tally = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    details = f"Trials: {tally}." * bool(tally) + status._outlook()
    details += f" {counted(status.known, 'score')} in hand." * bool(status.known)
    if status.cost and status.state == "running":
        details += f" The cost so far is {status.cost:,.6g}."
    unsettled = [too_near(problem, status.unsettled)] if status.unsettled else []
    ruled_out = Grid("Scenarios ruled out", ["scenario"], [[s] for s in status.scenarios_ruled_out])
    sections = [
        *(_learned(status) or [Section("The options", _arms(status))]),
        Section("Still to be measured", _trials(status.pending_trials)),
        table_section(problem, ruled_out),
    ]
    promise = "A verdict will come with this promise. " * bool(whom and not status.how_sure)
    guarantee = [(whom, promise + status.statement)]
    known = facts(problem, learner=status.learner)
    said = [details, status.how_sure, *unsettled, *status.left_out]
    return Page("Study", conclusion, said, guarantee, sections, status.warnings, known)


def predictions_page(found: Predictions, problem: Problem | None) -> Page:
    """List what the model expects of some settings."""
    conclusion = f"What the model expects of {counted(len(found.predicted), 'setting')}."
    sections = [Section("The settings", [_grid("Estimates", *found._cells())])]
    return Page("Predictions", conclusion, [found.statement], [], sections, found.warnings)


def asked_page(asked: Asked, problem: Problem | None) -> Page:
    """List the trials to run, as a sheet to print."""
    conclusion = f"Run {counted(len(asked.trials), 'trial')}." if asked.trials else "No new trials."
    sections = [Section("To be measured", _trials(asked.trials))]
    return Page("Trials", conclusion, [asked.note], [], sections, asked.warnings, facts(problem))


def verdict_page(verdict: Verdict, problem: Problem | None) -> Page:
    """Give the answer of `find`, and the pulls behind it."""
    rows = [(at, arm, reward) for at, (arm, reward) in enumerate(verdict.history, 1)]
    blocks: list[Block] = [Grid("Every trial", ["trial", "option", "result"], rows, "><>")]
    if verdict.blocks:
        paired = [(*row, block) for row, block in zip(rows, verdict.blocks, strict=True)]
        blocks = [Grid("Every trial", ["trial", "option", "result", "block"], paired, "><><")]
    if rows:
        counts = Counter(str(arm) for arm, _ in verdict.history)
        blocks.insert(0, Picture("By option", plots.weights(counts, label="trials")))
    sections = [Section("Where the trials went", blocks if rows else []), table_section(problem)]
    known = facts(problem, learner=verdict.learner, seed=verdict.seed)
    return Page(
        "Verdict",
        verdict.headline(),
        [],
        [("", verdict.statement)],
        sections,
        verdict.warnings,
        known,
    )


def _learned(status: Status) -> list[Section]:
    if not isinstance(status, ModelStatus) or (insight := status._insight) is None:
        return []
    best = _grid("The model's best, tried or not", *status._best())
    learned = [Picture("Each level's effect", plots.effects(status), _IMPORTANCE)]
    checks: list[Block] = [insight.reward.trust]
    for name, predictor in insight.predictors.items():
        of = f" of {name}" * (name != REWARD)
        curves = plots.response_curves(status, outcome=name)
        learned.append(Picture(f"Response curves{of}", curves, _SECTION))
        if insight.pair:
            learned.append(Picture(f"Contours{of}", plots.contour(status, outcome=name)))
        if found := predictor.cross_validation:
            figure = plots.cross_validation(status, outcome=name)
            checks.append(Picture(f"Cross-validation{of}", figure, found["statement"] * bool(of)))
    return [
        Section("The settings", [best, _grid("Every setting tried", *status._tried())]),
        Section("What was learned", learned),
        Section("Can the model be trusted?", checks),
    ]


def _grid(title: str, header: list[str], lines: list[list[str]]) -> Grid:
    return Grid(title, header, lines, ">" * len(header))


def _arms(status: Status) -> list[Block]:
    if status._problem.factors is not None:  # Most arms of a space are never tried.
        if not (tried := [arm for arm in status.arms if arm.trials]):
            return ["No result has counted yet."]
        status = dataclasses.replace(status, arms=tried)
    rows = [(*status._cells(arm), standing(status, arm)) for arm in status._ranked()]
    header = ["option", *status._header()[1:], "standing"]
    table = Grid("Every option", header, rows, "<".ljust(len(header) - 1, ">") + "<")
    if all(arm.estimate is None for arm in status.arms):
        model = (
            [Picture("The model's estimates", plots.arm_intervals(status))]
            if status._is_modelled()
            else []
        )
        return ["No result has counted yet.", *model, table]
    blocks: list[Block] = [
        Picture("Averages and intervals", plots.arm_intervals(status), _WHY_STOPPED),
        table,
    ]
    if any(arm.trials for arm in status.arms):
        blocks.append(Picture("Where the trials went", plots.where_pulls_go(status)))
    return blocks


def _trials(trials: list[Trial]) -> list[Block]:
    width = 2 + any(trial.block is not None for trial in trials)
    rows = [(trial.id, trial.arm, trial.block)[:width] for trial in trials]
    return [Grid("Trials", ["id", "option", "block"][:width], rows, "><<")] if rows else []
