"""Run learners many times against known truths."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from argbest.assumptions.shape import shape_warnings
from argbest.core.arms import Ints
from argbest.core.budget import to_money
from argbest.core.objective import require_results
from argbest.core.problem import Problem, require_problem
from argbest.core.table import Table
from argbest.engine.executors import Executor, Threads, open_executor, progress_bar
from argbest.engine.jobs import MAX_PULLS, MAX_RUNS, make_job
from argbest.engine.laws import law_warnings
from argbest.engine.paired import replay_warnings, replays
from argbest.engine.seeds import to_seed
from argbest.engine.summary import Summary, lay_out, side_by_side, summarise
from argbest.engine.votes import VoteWorld
from argbest.errors import InputError, listed
from argbest.exact import Number, to_count
from argbest.learners.protocol import Prepared
from argbest.results import Result, counted, paragraph, percent
from argbest.workflows.choose import Choice, prepare, require_stopping
from argbest.workflows.cross_validation import in_own_units

USUAL_RUNS = 1000


@dataclass(frozen=True)
class Simulation(Result):
    """How each learner did. All of them met the same truths in the same order.

    Attributes:
        results: One summary per learner, with its `mean_pulls`, `error_rate` and more.
        seed: The seed that repeats it.
        warnings: What a reader of these figures could miss.
    """

    results: list[Summary]
    seed: int
    warnings: list[str]
    _problem: Problem

    def body(self) -> str:
        first = self.results[0]
        over = f" over {counted(len(first.scenarios), 'scenario')}" if first.scenarios else ""
        opening = f"{counted(first.runs, 'run')}{over}, simulating {first.law} (seed {self.seed})."
        return f"{paragraph(opening)}\n\n{lay_out(side_by_side(self.results))}"


def simulate(
    problem: Problem,
    *,
    runs: int | None = None,
    learner: Choice | Sequence[Choice] = None,
    max_pulls: int | None = None,
    horizon: int | None = None,
    law: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    cluster: Any = None,
    progress: bool | None = None,
    truths: Any = None,
    budget: Number | None = None,
) -> Simulation:
    """Run one or several learners many times, with the rows as the truth in turn.

    Args:
        problem: Its table or implicit class gives the true means.
        runs: The total for each learner, over all rows. By default it is 1,000, or up to 100 for
            a front whose runs are slow.
        learner: A learner's name or your own, or a list; by default the recommended one.
        max_pulls: A run is cut off here, and counted as unfinished. By default it is the largest of
            a million, 10,000 for each arm, and the learner's own budget.
        horizon: Every run lasts exactly so many pulls, and its regret is reported.
        law: The rewards' distribution, where the noise allows several.
        seed: The result depends on it, and never on `threads` or `cluster`.
        threads: How many cores to use; by default all that memory has room for. Your own
            learners use one.
        cluster: A Dask client, or a scheduler's address. The result is that of one machine, if all
            have the same NumPy and maths library.
        progress: Whether to show a progress bar; by default only on a terminal.
        truths: A table over the same arms. The learners are set up on the problem, and then run on
            these rows as exact means.
        budget: A run is cut off at this spending, if the problem has costs.

    Examples:
        >>> problem = Problem([[1, 0], [0, 1]], eps=0.1, noise="none")
        >>> simulate(problem, runs=10).results[0].error_rate
        0.0
    """
    require_problem(problem)
    choices = listed_learners(learner)
    world = problem if truths is None else _with_truths(problem, truths)
    conditions = Conditions.checked(world, choices, runs, seed, law, max_pulls, horizon)
    conditions = conditions._replace(budget=to_money(budget, world))
    with open_executor(threads, cluster) as executor:
        return compare(problem, choices, conditions, executor, progress, world)


def usual_runs(problem: Problem) -> int:
    """The searches for a front are not compiled, and their work grows with the arms."""
    if not problem.question.objectives:
        return USUAL_RUNS
    return min(max(USUAL_RUNS // len(problem.arms), 10), 100) if problem.is_listed else 10


def _with_truths(problem: Problem, truths: Any) -> Problem:
    """Put these rows in place of the problem's, matching arms by name if they have names."""
    if problem.pairwise:
        raise InputError("With `pairwise=True`, give the votes as the source. Drop `truths=`.")
    table, arms = truths if isinstance(truths, Table) else Table(truths), problem.arms
    table.require_complete()
    wanted, given = [str(arm) for arm in arms], [str(arm) for arm in table.arms]
    if table.arms == tuple(range(len(arms))) and set(given) != set(wanted):
        given = wanted
    if differing := sorted(set(wanted) ^ set(given)):
        raise InputError(
            f"The truths must have the problem's arms, and they differ in {listed(differing)}."
        )
    place = {name: column for column, name in enumerate(given)}
    order, lines = np.array([place[name] for name in wanted]), table.replicates
    ordered = Table(
        table.means[:, order],
        arms=arms,
        scenarios=table.scenarios,
        features=getattr(problem.source, "features", None),
        blocks=table.blocks,
        replicates=lines and lines._replace(arm=np.argsort(order)[lines.arm]),
    )
    ordered.outcomes = {name: means[:, order] for name, means in table.outcomes.items()}
    ordered.columns, ordered.outcome_lines = problem.source.columns, table.outcome_lines
    return problem.replace(source=ordered)


class Conditions(NamedTuple):
    """What all the learners of one simulation share, besides the problem."""

    runs: int
    seed: int
    law: str | None
    max_pulls: int | None
    horizon: int | None
    budget: float = math.inf

    @classmethod
    def checked(cls, problem: Problem, choices: list[Choice], *given: Any) -> "Conditions":
        """Take the fields in order, and refuse them unless these learners can run so."""
        runs, seed, law, max_pulls, horizon = given
        runs = usual_runs(problem) if runs is None else runs
        runs, seed = to_count(runs, "The number of runs", most=MAX_RUNS), to_seed(seed)
        if horizon is not None and max_pulls is not None:
            raise InputError("A horizon fixes the number of pulls. Drop it or the cap on pulls.")
        if not (problem.has_table or problem.pairwise) and (problem.is_listed or problem.factors):
            require_results([*map(str, problem.objectives)], problem.source)
            fix = "Give a table; one row is enough."
            if problem.factors is not None:
                fix = "Give a file with every arm's `value=`, and no `scenario=`."
            raise InputError(f"Simulation needs true means. {fix}")
        if horizon is not None:
            horizon = to_count(horizon, "The horizon", most=MAX_PULLS)
        elif max_pulls is not None:
            max_pulls = to_count(max_pulls, "The cap on pulls", least=0, most=MAX_PULLS)
        else:
            for choice in choices:
                require_stopping(choice)
        return cls(runs, seed, law, max_pulls, horizon)


def listed_learners(learner: Choice | Sequence[Choice]) -> list[Choice]:
    """Read one learner or several as a list."""
    choices: Any = learner if isinstance(learner, list | tuple) else [learner]
    return list(choices) or [None]


def compare(
    problem: Problem,
    choices: list[Choice],
    conditions: Conditions,
    executor: Executor,
    progress: bool | None,
    world: Problem | None = None,
) -> Simulation:
    """Set up all the learners, so that a bad one is refused early, and then simulate each.

    They meet the rows of `world`, or else the problem's own.
    """
    seed, law, world = conditions.seed, conditions.law, world or problem
    ready = [prepare(problem, choice, seed=seed, horizon=conditions.horizon) for choice in choices]
    options = {"executor": executor, "progress": progress, **conditions._asdict()}
    results = [run_learner(in_own_units(each, problem), world, **options) for each in ready]
    warnings = [warning for result in results for warning in warnings_about(result)]
    if world is problem and any(result.guarantee == "calibrated" for result in results):
        warnings.append(
            "The truths are the rows that the learner was fitted to, taken as exact, so these "
            "figures flatter it. backtest holds them out, and `truths=` gives others."
        )
    if world is not problem and problem.assumption.basis == "rows":
        warnings.append(
            "Under `assume='table'`, a guarantee covers only truths among its own rows."
        )
    warnings += truth_warnings(world, law)
    return Simulation(results, seed, list(dict.fromkeys(warnings)), world)


def run_learner(
    prepared: Prepared,
    problem: Problem,
    runs: int,
    *,
    executor: Executor | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Summary:
    """Simulate one prepared learner. The options are those of `make_job`."""
    job = make_job(prepared, problem, **options)
    with progress_bar(prepared.name, runs, progress) as report:
        outcomes, arm_pulls = (executor or Threads()).run(job, runs, report)
    return summarise(prepared, problem, job, outcomes, arm_pulls)


def truth_warnings(problem: Problem, law: str | None, rows: Ints | None = None) -> list[str]:
    """Say where the simulated rewards or rows break what the problem assumes."""
    if problem.median or problem.pairwise:
        return VoteWorld(problem).warnings if problem.pairwise else []
    warnings = replay_warnings(problem) if replays(problem, law) else law_warnings(problem, law)
    return warnings + (shape_warnings(problem, rows) if problem.assumption.is_shape else [])


def warnings_about(result: Summary) -> list[str]:
    """Say what a reader of these figures could miss."""
    warnings = list(result.notes)
    if result.unfinished:
        capped = result.pull_quantiles["max"] >= result.max_pulls
        cause = f"the cap of {result.max_pulls:,} pulls" if capped else "the end of their trials"
        cause += " or of the budget" * (result.mean_cost is not None and not capped)
        warnings.append(
            f"{result.unfinished:,} of {result.runs:,} runs of {result.learner} reached {cause} "
            "without a verdict, so its mean trials are an underestimate. Judging those by their "
            f"leaders, {percent(result.leader_error_rate)} of all runs ended on a bad option."
        )
    return warnings
