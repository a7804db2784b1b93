"""The pages of a live experiment: its status, the trials asked for, and the verdict of `find`."""

from collections import Counter

from argbest.core.problem import Problem
from argbest.experiment.asking import Asked
from argbest.experiment.experiment import Trial
from argbest.experiment.model_status import Predictions
from argbest.experiment.status import Status
from argbest.reports import plots
from argbest.reports.answer import lifts, summarise
from argbest.reports.page import Block, Grid, Page, Picture, Section
from argbest.reports.pages.reasons import reasons, trade_off
from argbest.reports.pages.shared import facts, table_section
from argbest.results import counted
from argbest.workflows.find import Verdict

_PLAINLY = {"arms": "options", "eps": "margin (eps)", "delta": "accepted chance of error (delta)"}


def status_page(status: Status, problem: Problem) -> Page:
    """Say where a study stands, with each arm's evidence."""
    summary = summarise(status)
    counts = {"failed": status.failed, "abandoned": status.abandoned}
    details = f"Trials: {status._tally()}{status._budget()}"
    details += "".join(f" {count:,} {name}." for name, count in counts.items() if count)
    ruled_out = Grid("Scenarios ruled out", ["scenario"], [[s] for s in status.scenarios_ruled_out])
    sections = [
        *reasons(status),
        Section("Still to be measured", _trials(status.pending_trials)),
        table_section(problem, ruled_out),
    ]
    guarantee = [(summary.label, summary.statement)]
    said = [*lifts(status), summary.sure, details, *status.left_out]
    body = summary.title, said, guarantee, sections, summary.warnings
    if not status._collected:
        return Page("Study", *body, facts(problem, learner=status.learner))
    known = {_PLAINLY.get(name, name): fact for name, fact in facts(problem, assumed=None).items()}
    return Page("Analysis", *body, known, is_plain=True)


def predictions_page(found: Predictions, problem: Problem | None) -> Page:
    """List what the model expects of some settings."""
    conclusion = f"What the model expects of {counted(len(found.predicted), 'setting')}."
    sections = [Section("The settings", [Grid("Estimates", *found._cells(), ">")])]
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
    sections[:0] = trade_off(verdict)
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


def _trials(trials: list[Trial]) -> list[Block]:
    width = 2 + any(trial.block is not None for trial in trials)
    rows = [(trial.id, trial.arm, trial.block)[:width] for trial in trials]
    return [Grid("Trials", ["id", "option", "block"][:width], rows, "><<")] if rows else []
