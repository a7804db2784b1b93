"""The parts that several pages have."""

from argbest.core.problem import Problem
from argbest.core.question import margin_text
from argbest.engine.summary import Summary
from argbest.reports import plots
from argbest.reports.page import Block, Grid, Picture, Section
from argbest.reports.plots.learners import Simulated, summaries
from argbest.reports.plots.table import NAMED_ARMS
from argbest.reports.plots.weight_bars import is_cut
from argbest.results import counted, figure, percent


def facts(problem: Problem | None, **more: object) -> dict[str, str]:
    """Return what a reader needs to state the problem again."""
    found: dict[str, object] = {}
    if problem is not None:
        counts = {
            "scenarios": problem.has_table and problem.table.scenarios,
            "arms": problem.is_listed and problem.arms,
            "blocks": problem.blocks,
        }
        found = {name: f"{len(names):,}" for name, names in counts.items() if names}
        found |= {
            "assumed": problem.assumption,
            "tolerance": f"{problem.tolerance:g}" if problem.tolerance else None,
            "noise": problem.noise,
            "eps": margin_text(problem) or "0",
            "compared by": "median" if problem.median else None,
            "over": problem.over,
            "delta": f"{problem.delta:g}",
            "better is": "smaller" if problem.minimize else "larger",
            "batch": f"{problem.batch:,}" if problem.batch > 1 else None,
        }
    return {name: str(value) for name, value in (found | more).items() if value is not None}


def goal(problem: Problem) -> str:
    """Name what is sought."""
    right = problem.question.goal(problem)
    if right.startswith("within"):
        return f"an option {right}"
    return "the best option" if right == "the best" else right


def trials(run: Summary) -> str:
    """Give a learner's mean pulls as one would say them."""
    if not run.mean_pulls:
        return "no trials"
    mean = round(run.mean_pulls) if run.mean_pulls >= 3 else float(f"{run.mean_pulls:.2g}")
    return f"{'over' if run.unfinished else 'about'} {figure(mean)} trial{'s' * (mean != 1)}"


def table_section(problem: Problem | None, *more: Block) -> Section:
    """Show the table, if the problem has one. Rewards alone do not show who meets a limit."""
    if problem is None or not problem.has_table or problem.question.outcomes:
        return Section("The class", [block for block in more if isinstance(block, str) and block])
    caption = "Each row is a scenario, and each cell is shaded by its distance from its row's best."
    picture = Picture("Which options are good", plots.heat_map(problem), caption)
    return Section("The table", [picture, *_unnamed_arms(problem), *more])


def _unnamed_arms(problem: Problem) -> list[Block]:
    """List the arms where they are too many for the heat map to name."""
    if len(problem.arms) <= NAMED_ARMS:
        return []
    shares = zip(problem.arms, problem.acceptable.mean(axis=0).tolist(), strict=True)
    ranked = sorted((item for item in shares if item[1]), key=lambda item: -item[1])
    rows = [(arm, percent(share)) for arm, share in ranked]
    return [Grid("The good options, most often good first", ["option", "good in"], rows)]


def pulls_section(result: Simulated) -> Section:
    """Show how the first learner's pulls fall over the arms and the scenarios."""
    first = summaries(result)[0]
    blocks: list[Block] = []
    if any(first.arm_pulls.values()):
        blocks.append(Picture("By option", plots.where_pulls_go(result)))
        ranked = sorted(first.arm_pulls.items(), key=lambda item: -item[1])
        if is_cut(first.arm_pulls):
            rows = [(arm, figure(pulls)) for arm, pulls in ranked]
            blocks.append(Grid("Trials of every option", ["option", "mean trials"], rows))
    if len(first.scenarios) > 1:
        if len({scenario.mean_pulls for scenario in first.scenarios}) > 1:
            caption = (
                f"Each rests on about {counted(round(first.runs / len(first.scenarios)), 'run')}."
            )
            blocks.append(Picture("By scenario", plots.pulls_by_scenario(result), caption))
        lines = [
            (each.scenario, f"{each.runs:,}", figure(each.mean_pulls), percent(each.error_rate))
            for each in sorted(first.scenarios, key=lambda each: -each.mean_pulls)
        ]
        header = ["scenario", "runs", "mean trials", "wrong"]
        blocks.append(Grid("Every scenario, from the hardest", header, lines))
    return Section(f"Where the trials of {first.learner} go", blocks)
