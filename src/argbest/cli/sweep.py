"""argbest sweep"""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from argbest.cli.groups import flags, using
from argbest.cli.output import Output, output_options
from argbest.cli.problem import Law, Seed, load_problem
from argbest.cli.simulate import Cluster, Horizon, Learners, MaxPulls, Runs, Threads
from argbest.cli.source import Source, layout_options
from argbest.schema import PROBLEM, QUESTION

_SWEPT = ("eps", "delta", "noise")
_fixed_options = flags({k: option for k, option in (PROBLEM | QUESTION).items() if k not in _SWEPT})


def _several(what: str) -> Any:
    return Option(metavar="A,B,...", help=f"{what} Separate several by commas, or repeat it.")


@using(options=_fixed_options, layout=layout_options, output=output_options)
def sweep(
    source: Source,
    options: dict[str, Any],
    layout: dict[str, Any],
    output: Output,
    learner: Learners = None,
    eps: Annotated[list[str] | None, _several("How far from the best is still good.")] = None,
    delta: Annotated[list[str] | None, _several("The chance of error [default: 0.05].")] = None,
    noise: Annotated[list[str] | None, _several("Such as bernoulli or gaussian:SD.")] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Add rows to this CSV file, skipping those that it has."),
    ] = None,
    runs: Runs = 1000,
    max_pulls: MaxPulls = None,
    horizon: Horizon = None,
    law: Law = None,
    threads: Threads = None,
    cluster: Cluster = None,
    seed: Seed = 0,
) -> None:
    """Simulate a grid of learners, noise, eps and delta."""
    from argbest.workflows.sweep import sweep

    given = zip(_SWEPT, (eps, delta, noise), strict=True)
    axes: dict[str, Any] = {name: ",".join(texts).split(",") for name, texts in given if texts}
    first = {name: values[0] for name, values in axes.items()}
    problem = load_problem(
        source, layout, options | first, **({} if horizon is None else {"eps": 0})
    )
    try:
        result = sweep(
            problem,
            learner=learner,
            out=out,
            runs=runs,
            max_pulls=max_pulls,
            horizon=horizon,
            law=law,
            seed=seed,
            threads=threads,
            cluster=cluster,
            **axes,
        )
    except KeyboardInterrupt:
        kept = "The same command goes on from here." if out else "With --out, a sweep can resume."
        print(f"Interrupted. {kept}", file=sys.stderr)
        raise
    output.show(result)
