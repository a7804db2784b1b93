"""argbest measure"""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from argbest.cli.groups import using
from argbest.cli.output import Output, output_options, require_room, write_file
from argbest.cli.problem import load_problem, problem_options
from argbest.cli.source import Source, layout_options
from argbest.errors import InputError, unknown

_MEASURES = {
    "gamma": "maximin_volume",
    "dec": "decision_estimation_coefficient",
    "dec-curve": "dec_curve",
    "original-dec": "original_dec",
    "queries": "query_complexity",
    "expected-pulls": "expected_pulls",
    "noise-curve": "noise_curve",
    "success": "best_success",
    "gap": "reward_gap",
    "eluder": "eluder_dimension",
    "regret": "least_regret",
    "characteristic-time": "characteristic_time",
    "design": "optimal_design",
}
_WITH_TREES = ("queries", "success", "gap", "regret")


def measure_options(
    radius: Annotated[str | None, Option(metavar="NUMBER", help="dec: the radius.")] = None,
    radii: Annotated[
        str | None, Option(metavar="R1,R2,...", help="dec-curve: the radii [default: ten steps].")
    ] = None,
    center: Annotated[
        str | None,
        Option(metavar="W1,W2,...", help="dec: row weights, or mean; else the supremum."),
    ] = None,
    non_adaptive: Annotated[
        bool, Option("--non-adaptive", help="queries: fix all pulls beforehand.")
    ] = False,
    average: Annotated[
        bool, Option("--average", help="expected-pulls: over all scenarios, not the worst.")
    ] = False,
    accuracy: Annotated[
        str | None,
        Option(metavar="SHARE", help="expected-pulls: stop at this width [default: 0.01]."),
    ] = None,
    sds: Annotated[
        str | None,
        Option(metavar="S1,S2,...", help="noise-curve: the noise's sds [default: 0 to heavy]."),
    ] = None,
    runs: Annotated[int | None, Option(help="noise-curve: simulated runs at each sd.")] = None,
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
        float | None,
        Option(metavar="SECONDS", help="Return an interval after this long [default: 30]."),
    ] = None,
) -> dict[str, Any]:
    """Return the measure's own options that were given."""
    given = {
        "radius": radius,
        "radii": None if radii is None else radii.split(","),
        "center": None if center is None else center.split(","),
        "non_adaptive": non_adaptive or None,
        "average": average or None,
        "accuracy": accuracy,
        "sds": None if sds is None else sds.split(","),
        "runs": runs,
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
    name: Annotated[str, Argument(metavar="NAME", help="One of the measures above.")],
    source: Source,
    own: dict[str, Any],
    options: dict[str, Any],
    layout: dict[str, Any],
    output: Output,
    dot: Annotated[
        Path | None, Option(metavar="FILE", help="Write the decision trees for Graphviz.")
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Confirm the certificate without a solver. This can be slow.")
    ] = False,
    seed: Annotated[int, Option(help="Seed of noise-curve's runs; no other needs one.")] = 0,
) -> None:
    """Compute one of the papers' quantities, with its certificate.

    \b
    gamma                the best worst-case chance that one random arm is good
    dec                  the decision-estimation coefficient at --radius
    dec-curve            the same at several --radii
    original-dec         Foster et al.'s coefficient at --radius and --center
    queries              the least cap on pulls that serves every scenario;
                         --delta 0 gives the deterministic complexity
    expected-pulls       the least mean pulls in the worst scenario, for coins
    noise-curve          floors, ceilings and our mean pulls as noise grows
    success              the best worst-case chance of a good arm after --pulls
    gap                  how far apart an optimal learner keeps possible rewards
    eluder               the eluder dimension at scale --eps
    regret               the least worst-case regret over --horizon exact pulls
    characteristic-time  the pulls per ln(1/delta) that unrelated arms need
    design               the best shares of pulls for a linear model

    Pulls are exact unless you give --noise; expected-pulls takes them as 0 or 1. Try:

    \b
    argbest measure queries gallery:tree,depth=3 --eps 0.1 --delta 0 --check
    """
    import inspect

    from argbest import measures
    from argbest.core.problem import require_means

    if name not in _MEASURES:
        raise unknown("measure", name, _MEASURES)
    function = getattr(measures, _MEASURES[name])
    _, *parameters = inspect.signature(function).parameters.values()
    for key in own.keys() - {parameter.name for parameter in parameters}:
        raise InputError(f"{_flag(key)} does not apply to the measure {name}.")
    for parameter in parameters:
        if parameter.default is parameter.empty and parameter.name not in own:
            raise InputError(f"The measure {name} needs {_flag(parameter.name)}.")
    if dot is not None:
        _require_room(dot, name)
    problem = load_problem(source, layout, options, **_defaults(name, own))
    require_means(problem)
    seeded = {"seed": seed} if any(parameter.name == "seed" for parameter in parameters) else {}
    result = function(problem, **own, **seeded)
    output.show(result, problem)
    if name in ("gamma", "dec") and _is_wider_than_its_rows(problem):
        print(f"Note: this is {name} of the table's rows, whatever is assumed.", file=sys.stderr)
    if dot is not None:
        _write_trees(result, dot)
    if check:
        _check(result, problem)


def _defaults(name: str, own: dict[str, Any]) -> dict[str, Any]:
    """Ask for no eps where it plays no part."""
    if name == "original-dec":
        return {"noise": "bernoulli", "eps": 0}
    if name == "expected-pulls":
        return {"noise": "bernoulli"}
    return {"noise": "none"} | ({"eps": 0} if name == "regret" and "identify" not in own else {})


def _is_wider_than_its_rows(problem: Any) -> bool:
    return hasattr(problem.source, "means") and (
        not problem.assumption.rows_are_truths or problem.tolerance > 0
    )


def _require_room(dot: Path, name: str) -> None:
    """Refuse before any work. A slip must not put the trees in place of a table or study."""
    if name not in _WITH_TREES:
        raise InputError(f"The measure {name} has no decision trees. Drop --dot.")
    if not (dot.is_char_device() or dot.is_fifo()):  # Such as standard output.
        require_room(dot, "--dot", "graph", "trees.dot", re.compile(b"digraph"))


def _write_trees(result: Any, dot: Path) -> None:
    if result.strategy is None:
        print(f"\nNot written: this result has no decision trees for {dot}.", file=sys.stderr)
    else:
        write_file(dot, result.strategy.to_dot())


def _check(result: Any, problem: Any) -> None:
    """Say what the certificate confirms. Exit 1 if it does not hold."""
    if not getattr(result, "checkable", None):
        print("\nNot checked: this result carries no certificate.", file=sys.stderr)
    elif result.check(problem):
        print(f"\nChecked: the certificate confirms {result.checkable}.", file=sys.stderr)
    else:
        print("\nThe certificate does NOT hold. Please report this as a bug.", file=sys.stderr)
        raise Exit(1)


def _flag(parameter: str) -> str:
    return "--row" if parameter == "scenario" else "--" + parameter.replace("_", "-")
