"""The pages of a plan, a simulation and a backtest."""

from argbest.core.problem import Problem
from argbest.engine.summary import Summary, binomial_interval, side_by_side
from argbest.engine.verdict import Promise
from argbest.reports import plots
from argbest.reports.page import Block, Grid, Page, Picture, Section
from argbest.reports.pages.shared import facts, goal, pulls_section, table_section, trials
from argbest.reports.plots.costs import ceiling, draw_plans, plans_around
from argbest.results import counted, figure, percent
from argbest.workflows.backtest import LOUDER, Backtest, beside_baselines
from argbest.workflows.plan import Plan
from argbest.workflows.simulate import Simulation


def plan_page(plan: Plan, problem: Problem) -> Page:
    """Say what the search will cost, and what another eps would."""
    conclusion, rest = plan.conclusion(), ""
    if (run := plan.simulation) is not None:
        case = " in a hardest case" if problem.is_listed and not problem.has_table else ""
        conclusion, rest = f"The search for {goal(problem)} takes {trials(run)}{case}.", conclusion
    worth = Grid(
        "Arms worth trying: in every scenario, one of these is good",
        ["arm", "good in"],
        [(entry["arm"], percent(entry["good_in"])) for entry in plan.worth_trying],
    )
    sections = [
        Section("What another eps would cost", _other_costs(plan)),
        table_section(problem, plan._about_class(), worth),
        *([pulls_section(plan)] if run else []),
        Section("Lower and upper bounds", _bounds(plan)),
    ]
    guarantee = [("", plan.statement)] if plan.statement else []
    known = facts(problem, learner=plan.learner, seed=plan._options["seed"])
    return Page("Plan", conclusion, [rest], guarantee, sections, plan.warnings, known)


def _other_costs(plan: Plan) -> list[Block]:
    if plan.simulation is None or not plan._problem.eps or len(plans := plans_around(plan)) < 2:
        return []
    columns: dict[str, list[object]] = {
        "eps": [f"{each._problem.eps:g}" + " (this plan)" * (each is plan) for each in plans],
        "learner": [each.learner for each in plans],
        "lower bound": [figure(each.pulls.at_least) for each in plans],
        "expected": [_expected(each) for each in plans],
        "90% within": [figure(each.pulls.q90) for each in plans],
        "upper bound": [figure(ceiling(each)) for each in plans],
        "runs": [figure(each.simulation.runs if each.simulation else None) for each in plans],
    }
    filled = {name: cells for name, cells in columns.items() if set(cells) != {"-"}}
    caption = "The upright line is this plan. The other points rest on fewer runs, and are rougher."
    if "upper bound" in filled:
        caption += " The upper bound caps every run, and may be that of another learner."
    return [
        Picture("Pulls against eps", draw_plans(plans, plan), caption),
        Grid.of("The same in figures", filled, "<<"),
    ]


def _expected(plan: Plan) -> str:
    cut_off = plan.simulation is not None and plan.simulation.unfinished > 0
    return "over " * cut_off + figure(plan.pulls.expected)


def _bounds(plan: Plan) -> list[Block]:
    if not plan.bounds:
        return []
    about = (
        "A lower bound holds for every method with this guarantee, and an upper bound for the "
        "learner named. A worst-case bound is on a hard cap that serves every scenario, and an "
        "expected one is on the mean."
    )
    return [about, Grid("Bounds on pulls", *plan._bound_rows(), align="<><<<<")]


def simulation_page(result: Simulation, problem: Problem) -> Page:
    """Say which learner did best, and show them all."""
    runs, first = result.results, result.results[0]
    over = f" over {counted(len(first.scenarios), 'scenario')}" if first.scenarios else ""
    method = f"From {counted(first.runs, 'run')}{over}, simulating {first.law}."
    table = Grid.of("The same in figures", side_by_side(runs), "<<")
    blocks: list[Block]
    if first.regret_curve:
        best = min(runs, key=lambda run: run.mean_regret or 0)
        least = f", the least of {len(runs)} learners" * (len(runs) > 1)
        conclusion = (
            f"Over {counted(best.max_pulls, 'pull')}, {best.learner} lost "
            f"{figure(best.mean_regret)} against always pulling the best arm{least}."
        )
        caption = "Regret is the reward lost so far. The bands are two standard errors."
        blocks = [Picture("Regret", plots.regret_curves(result), caption), table]
        promises = [("", "These figures are measured. No bound on regret is claimed here.")]
    else:
        conclusion, method = _outcome(runs, problem), f"{_ranking(runs, problem)} {method}".strip()
        blocks, promises = [*_comparison(result), table], _promises(runs, problem)
    sections = [Section("The learners", blocks), pulls_section(result), table_section(problem)]
    known = facts(problem, seed=result.seed)
    return Page("Simulation", conclusion, [method], promises, sections, result.warnings, known)


def backtest_page(result: Backtest, problem: Problem) -> Page:
    """Say what to expect of the next scenario, beside the simple alternatives."""
    runs, first = result.results, result.results[0]
    method = (
        f"From {counted(first.runs, 'run')} over {counted(len(first.scenarios), 'scenario')}, each "
        f"hidden from the learner that met it ({result.folds} folds), simulating {first.law}."
    )
    if (noisier := result.noisier) is not None:
        method += (
            f" If the noise is really {LOUDER} times as large, the answer is good "
            f"{percent(noisier.good_rate)} of the time, after {figure(noisier.mean_pulls)} pulls."
        )
    table = Grid.of("The same in figures", beside_baselines(runs), "<<")
    sections = [
        Section("Beside the alternatives", [*_comparison(result), table]),
        Section("Groups", _groups(result)),
        pulls_section(result),
        table_section(problem),
    ]
    promises, known = _promises([first], problem), facts(problem, seed=result.seed)
    conclusion = (
        f"On scenarios that it had not seen, the search found {goal(problem)} "
        f"{percent(first.good_rate)} of the time, in {trials(first)}.{_cut_off(first)}"
    )
    details = [result.expect, method, *([str(result.replicates)] if result.replicates else [])]
    return Page("Backtest", conclusion, details, promises, sections, result.warnings, known)


def _outcome(runs: list[Summary], problem: Problem) -> str:
    run = min(_dependable(runs, problem) or runs[:1], key=lambda run: run.mean_pulls)
    return (
        f"The learner {run.learner} found {goal(problem)} in {percent(run.good_rate)} of runs, "
        f"after {trials(run)}.{_cut_off(run)}"
    )


def _cut_off(run: Summary) -> str:
    if not run.unfinished:
        return ""
    return (
        f" {percent(run.unfinished / run.runs)} gave no verdict; counting their leaders, "
        f"{percent(run.leader_error_rate)} of runs ended on a bad arm."
    )


def _ranking(runs: list[Summary], problem: Problem) -> str:
    count = len(_dependable(runs, problem))
    if len(runs) == 1:
        return ""
    test = "finished every run without failing clearly more often than delta"
    if count < 2:
        return f"{'No other' if count else 'No'} learner {test}."
    return f"That is the fewest pulls among the {count} learners that {test}."


def _dependable(runs: list[Summary], problem: Problem) -> list[Summary]:
    """Leave out learners whose few pulls come from being cut off, being wrong or giving up."""
    return [
        run
        for run in runs
        if not run.unfinished
        and binomial_interval(round((1 - run.good_rate) * run.runs), run.runs)[0] <= problem.delta
    ]


def _promises(runs: list[Summary], problem: Problem) -> list[tuple[str, str]]:
    learners: dict[str, list[str]] = {}
    for run in runs:
        learners.setdefault(run.guarantee, []).append(run.learner)
    return [
        (f"For {', '.join(names)}" * (len(runs) > 1), Promise.wording(problem, kind))
        for kind, names in learners.items()
    ]


def _comparison(result: Simulation | Backtest) -> list[Block]:
    sample = "The intervals count scenarios, not runs." * isinstance(result, Backtest)
    return [
        Picture("Pulls", plots.pulls_by_learner(result)),
        Picture("Wrong answers", plots.errors_by_learner(result), sample),
    ]


def _groups(result: Backtest) -> list[Block]:
    rows = [
        (group.group, f"{group.scenarios:,}", figure(group.mean_pulls), percent(group.error_rate))
        for group in sorted(result.groups, key=lambda group: -group.error_rate)
    ]
    about = "The guarantee is an average over scenarios, and does not hold for each group."
    header = ["group", "scenarios", "mean pulls", "wrong"]
    return [about, Grid("Every group, from the worst", header, rows)] if rows else []
