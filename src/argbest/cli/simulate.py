"""argbest simulate"""

from typing import Annotated, Any

from typer import Option

from argbest.cli.groups import using
from argbest.cli.output import Output, output_options
from argbest.cli.problem import Law, Seed, load_problem, problem_options
from argbest.cli.source import Source, layout_options


@using(options=problem_options, layout=layout_options, output=output_options)
def simulate(
    source: Source,
    options: dict[str, Any],
    layout: dict[str, Any],
    output: Output,
    runs: Annotated[int, Option(help="Runs in all, shared among the scenarios.")] = 1000,
    learner: Annotated[
        list[str] | None, Option(help="A learner to run. Repeat it to compare several.")
    ] = None,
    max_pulls: Annotated[int | None, Option(help="Count a run as unfinished at this many.")] = None,
    horizon: Annotated[
        int | None, Option(help="Run exactly this many pulls; report regret.")
    ] = None,
    law: Law = None,
    threads: Annotated[int | None, Option(help="Threads to use [default: all cores].")] = None,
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
    )
    output.show(result)
