"""argbest simulate and backtest"""

import contextlib
import logging
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from argbest.cli.groups import using
from argbest.cli.output import Output, output_options
from argbest.cli.problem import Law, Seed, load_problem, problem_options
from argbest.cli.source import Source, layout_options, load_source
from argbest.errors import InputError

if TYPE_CHECKING:
    from argbest.core.problem import Problem

_MOST_BASELINE_WORK = 5e8  # Arms times pulls: about half a minute of Thompson sampling.

Runs = Annotated[int, Option(help="Runs in all, shared among the scenarios.")]
Learners = Annotated[
    list[str] | None, Option(help="A learner to run. Repeat it to compare several.")
]
MaxPulls = Annotated[int | None, Option(help="Count a run as unfinished at this many.")]
Horizon = Annotated[int | None, Option(help="Run exactly this many pulls; report regret.")]
Threads = Annotated[int | None, Option(help="Threads to use [default: all cores].")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
]


@using(options=problem_options, layout=layout_options, output=output_options)
def simulate(
    source: Source,
    options: dict[str, Any],
    layout: dict[str, Any],
    output: Output,
    runs: Runs = 1000,
    learner: Learners = None,
    max_pulls: MaxPulls = None,
    horizon: Horizon = None,
    law: Law = None,
    threads: Threads = None,
    cluster: Cluster = None,
    seed: Seed = 0,
    truths: Annotated[
        str | None,
        Option(metavar="FILE", help="Set up on SOURCE, and run on these rows as exact means."),
    ] = None,
    budget: Annotated[
        str | None, Option(metavar="COST", help="With --cost: the most that a run may spend.")
    ] = None,
) -> None:
    """Run learners many times, with the rows as the truth in turn."""
    import argbest

    problem = load_problem(source, layout, options, **({} if horizon is None else {"eps": 0}))
    result = argbest.simulate(
        problem,
        runs=runs,
        learner=learner or _with_baselines(problem, runs, horizon),
        max_pulls=max_pulls,
        horizon=horizon,
        law=law,
        seed=seed,
        threads=threads,
        cluster=cluster,
        budget=budget,
        truths=None if truths is None else _load_truths(truths, layout),
    )
    output.show(result)


@using(options=problem_options, layout=layout_options, output=output_options)
def backtest(
    source: Source,
    options: dict[str, Any],
    layout: dict[str, Any],
    output: Output,
    runs: Runs = 1000,
    learner: Learners = None,
    baselines: Annotated[bool, Option(help="Also run the simple alternatives.")] = True,
    max_pulls: MaxPulls = None,
    law: Law = None,
    threads: Threads = None,
    cluster: Cluster = None,
    seed: Seed = 0,
) -> None:
    """Hold past scenarios out, and see how a learner does on them."""
    from argbest.workflows.backtest import backtest

    result = backtest(
        load_problem(source, layout, options, assume="history"),
        runs=runs,
        learner=learner,
        baselines=baselines,
        max_pulls=max_pulls,
        law=law,
        seed=seed,
        threads=threads,
        cluster=cluster,
    )
    output.show(result)


def _load_truths(file: str, layout: dict[str, Any]) -> Any:
    """Read a file laid out as SOURCE is, or else a plain wide one."""
    try:
        return load_source(file, layout)
    except InputError as error:
        with contextlib.suppress(InputError):
            return load_source(file, {})
        raise error


def _with_baselines(problem: "Problem", runs: int, horizon: int | None) -> list[str | None]:
    """Return the recommended learner, and over a horizon the usual baselines for regret."""
    from argbest.learners.protocol import KNOWN_SIZE

    if horizon is None or not problem.is_listed or problem.noise.family not in KNOWN_SIZE:
        return [None]
    if problem.factors is not None or problem.question.stored():
        return [None]
    if runs * horizon * len(problem.arms) > _MOST_BASELINE_WORK:
        logging.getLogger("argbest").info(
            "The baselines would take long here. Ask for them by --learner ucb1 --learner thompson."
        )
        return [None]
    return [None, "ucb1", "thompson"]
