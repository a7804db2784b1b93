"""argbest measure"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from argbest.cli.groups import using
from argbest.cli.output import Output, output_options, write_file
from argbest.cli.problem import load_problem, problem_options
from argbest.cli.source import Source, layout_options
from argbest.errors import InputError, unknown

_MEASURES = {
    "gamma": "maximin_volume",
    "dec": "decision_estimation_coefficient",
    "queries": "query_complexity",
    "success": "best_success",
    "gap": "reward_gap",
    "eluder": "eluder_dimension",
    "regret": "least_regret",
    "characteristic-time": "characteristic_time",
    "design": "optimal_design",
}


def measure_options(
    radius: Annotated[str | None, Option(metavar="NUMBER", help="dec: the radius.")] = None,
    center: Annotated[
        str | None,
        Option(metavar="W1,W2,...", help="dec: row weights, or mean; else the supremum."),
    ] = None,
    non_adaptive: Annotated[
        bool, Option("--non-adaptive", help="queries: fix all pulls beforehand.")
    ] = False,
    pulls: Annotated[int | None, Option(help="success: the pulls allowed.")] = None,
    horizon: Annotated[int | None, Option(help="regret: the number of pulls.")] = None,
    identify: Annotated[
        bool, Option("--identify", help="regret: a good arm must be known at the end.")
    ] = False,
    row: Annotated[
        str | None, Option(metavar="NAME", help="characteristic-time, design: the scenario.")
    ] = None,
    kind: Annotated[str | None, Option(help="design: g, xy or instance.")] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="Return an interval after this long.")
    ] = None,
) -> dict[str, Any]:
    """Return the measure's own options that were given."""
    given = {
        "radius": radius,
        "center": None if center is None else center.split(","),
        "non_adaptive": non_adaptive or None,
        "pulls": pulls,
        "horizon": horizon,
        "identify": identify or None,
        "scenario": row,
        "kind": kind,
        "time_limit": time_limit,
    }
    return {name: value for name, value in given.items() if value is not None}


@using(own=measure_options, options=problem_options, layout=layout_options, output=output_options)
def measure(
    name: Annotated[str, Argument(metavar="NAME", help=", ".join(_MEASURES))],
    source: Source,
    own: dict[str, Any],
    options: dict[str, Any],
    layout: dict[str, Any],
    output: Output,
    dot: Annotated[
        Path | None, Option(metavar="FILE", help="Write the decision trees for Graphviz.")
    ] = None,
) -> None:
    """Compute one of the papers' quantities, with its certificate."""
    import inspect

    from argbest import measures

    if name not in _MEASURES:
        raise unknown("measure", name, _MEASURES)
    function = getattr(measures, _MEASURES[name])
    _, *parameters = inspect.signature(function).parameters.values()
    for key in own.keys() - {parameter.name for parameter in parameters}:
        raise InputError(f"{_flag(key)} does not apply to the measure {name}.")
    for parameter in parameters:
        if parameter.default is parameter.empty and parameter.name not in own:
            raise InputError(f"The measure {name} needs {_flag(parameter.name)}.")
    problem = load_problem(source, layout, options, noise="none")
    result = function(problem, **own)
    output.show(result, problem)
    if dot is not None:
        if getattr(result, "strategy", None) is None:
            raise InputError("This result has no decision trees to write. Drop --dot.")
        write_file(dot, result.strategy.to_dot())


def _flag(parameter: str) -> str:
    return "--row" if parameter == "scenario" else "--" + parameter.replace("_", "-")
