"""argbest plan"""

from typing import Annotated, Any

from typer import Option

from argbest.cli.groups import using
from argbest.cli.output import Output, output_options
from argbest.cli.problem import Law, Seed, make_problem, problem_options, with_outcomes
from argbest.cli.source import (
    ArmList,
    BlockList,
    OptionalSource,
    layout_options,
    load_source_or_arms,
)
from argbest.cli.study import Learner


@using(options=problem_options, layout=layout_options, output=output_options)
def plan(
    options: dict[str, Any],
    layout: dict[str, Any],
    output: Output,
    source: OptionalSource = None,
    arms: ArmList = None,
    blocks: BlockList = None,
    learner: Learner = None,
    runs: Annotated[int | None, Option(help="Simulated runs behind the expected pulls.")] = None,
    law: Law = None,
    seed: Seed = 0,
) -> None:
    """Say how many trials to expect, and how few are possible."""
    import argbest

    found = load_source_or_arms(source, arms, blocks, with_outcomes(layout, options))
    problem = make_problem(found, options, **_defaults(found))
    real = not (source or "").startswith("gallery:")  # The papers' rows are meant to be unlike.
    output.show(
        argbest.plan(problem, learner=learner, runs=runs, law=law, check_rows=real, seed=seed)
    )


def _defaults(source: Any) -> dict[str, Any]:
    """An implicit class gets the papers' noise, and needs no eps if it is not learnable at all."""
    from fractions import Fraction

    from argbest import Bounded

    if getattr(source, "bounds", None) is None:
        return {}
    noise, eps = (
        {"noise": getattr(source, "usual_noise", None) or Bounded(*source.bounds)},
        Fraction(1, 10),
    )
    unlearnable = source.hopeless_without_noise and source.coverage(eps) == 0
    return noise | {"eps": eps} if unlearnable else noise
