"""argbest plan"""

from typing import Annotated, Any

from typer import Option

from argbest.cli.groups import using
from argbest.cli.output import Output, output_options
from argbest.cli.problem import Law, Seed, load_problem, problem_options
from argbest.cli.source import Source, layout_options


@using(options=problem_options, layout=layout_options, output=output_options)
def plan(
    source: Source,
    options: dict[str, Any],
    layout: dict[str, Any],
    output: Output,
    learner: Annotated[str | None, Option(help="A learner other than the recommended one.")] = None,
    runs: Annotated[int | None, Option(help="Simulated runs behind the expected pulls.")] = None,
    law: Law = None,
    seed: Seed = 0,
) -> None:
    """Say how many trials to expect, and how few are possible."""
    import argbest

    problem = load_problem(source, layout, options)
    output.show(argbest.plan(problem, learner=learner, runs=runs, law=law, seed=seed))
