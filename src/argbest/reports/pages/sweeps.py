"""The page of a sweep."""

from argbest.core.problem import Problem
from argbest.reports import plots
from argbest.reports.page import Block, Grid, Page, Picture, Section
from argbest.reports.pages.shared import facts
from argbest.reports.plots.sweeps import MOST_PANELS
from argbest.results import counted, figure
from argbest.workflows.sweep import Sweep


def sweep_page(sweep: Sweep, problem: Problem | None) -> Page:
    """Give the range of the results, then their curves and the table."""
    rows, first = sweep.rows, sweep.rows[0]
    is_regret = first["mean_regret"] is not None
    column = "mean_regret" if is_regret else "mean_pulls"
    least, most = (figure(pick(row[column] for row in rows)) for pick in (min, max))
    span = least if least == most else f"between {least} and {most}"
    what = "regret is" if is_regret else "number of pulls is"
    conclusion = f"Over {counted(len(rows), 'combination')}, the mean {what} {span}."
    method = f"Each combination was simulated in {counted(first['runs'], 'run')}."
    if not is_regret and any(row["unfinished"] for row in rows):
        method += " Where runs were cut off, the true mean is higher than the one shown."
    limit = f"At most {MOST_PANELS} panels are drawn." * (len(rows) > MOST_PANELS)
    blocks: list[Block] = [Picture("Regret", plots.sweep_curves(sweep), limit)]
    promise = "These figures are measured. No bound on regret is claimed here."
    if not is_regret:
        errors = plots.sweep_curves(sweep, y="error_rate")
        blocks = [
            Picture("Pulls", plots.sweep_curves(sweep), f"Bars are two standard errors. {limit}"),
            Picture("Wrong answers", errors, f"Bars are 95% intervals. {limit}"),
        ]
        promise = "The figures are measured. The table gives each learner's guarantee."
    blocks.append(Grid("The same in figures", *sweep.lines(), align="<<<"))
    varied = {name: {row[name] for row in rows} for name in ("noise", "eps", "delta")}
    shared = {name: None if len(own) > 1 else first[name] for name, own in varied.items()}
    known = facts(problem, **shared, seed=first["seed"])
    sections = [Section("The learners", blocks)]
    return Page("Sweep", conclusion, [method], [("", promise)], sections, sweep.warnings, known)
