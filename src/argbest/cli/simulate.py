"""argbest simulate"""

from typing import Annotated, Any

from typer import Option

from argbest.cli.groups import using
from argbest.cli.output import Output, output_options
from argbest.cli.problem import Law, Seed, load_problem, problem_options
from argbest.cli.source import Source, layout_options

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
) -> None:
    """Run learners many times, with the rows as the truth in turn."""
    import argbest

    problem = load_problem(source, layout, options, **({} if horizon is None else {"eps": 0}))
    result = argbest.simulate(
        problem,
        runs=runs,
        learner=learner,
        max_pulls=max_pulls,
        horizon=horizon,
        law=law,
        seed=seed,
        threads=threads,
        cluster=cluster,
    )
    output.show(result)
