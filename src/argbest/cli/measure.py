"""argbest measure"""

import inspect
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import argbest as ab
from argbest.cli.groups import flags, using
from argbest.cli.output import Output, output_options, report_check, require_room, write_file
from argbest.cli.problem import Stated, source_problem
from argbest.cli.words import as_flag
from argbest.errors import InputError, unknown
from argbest.schema import unlabelled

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
OWN = {
    "radius": unlabelled("number", "For dec and original-dec: the radius."),
    "radii": unlabelled("list", "For dec-curve: the radii [default: ten steps].", "R1,R2,..."),
    "center": unlabelled(
        "list", "For dec: the rows' weights, or 'mean' [default: the supremum].", "W1,W2,..."
    ),
    "non_adaptive": unlabelled("switch", "For queries: fix all the pulls beforehand."),
    "average": unlabelled("switch", "For expected-pulls: the mean scenario, not the worst."),
    "accuracy": unlabelled(
        "text", "For expected-pulls: stop when the bounds are this close [default: 0.01].", "SHARE"
    ),
    "sds": unlabelled("list", "For noise-curve: the sds [default: 0 to heavy].", "S1,S2,..."),
    "runs": unlabelled("count", "For noise-curve: how many runs at each sd."),
    "pulls": unlabelled("count", "For success: how many pulls are allowed."),
    "horizon": unlabelled("count", "For regret: the number of pulls."),
    "identify": unlabelled("switch", "For regret: a good arm must be known at the end."),
    "row": unlabelled("text", "For characteristic-time and design: the scenario.", "NAME"),
    "kind": unlabelled("text", "For design: g, xy or instance.", "KIND"),
    "time_limit": unlabelled("real", "Settle for bounds after this long [default: 30].", "SECONDS"),
}


@using(own=flags(OWN), stated=source_problem, output=output_options)
def measure(
    name: Annotated[str, Argument(metavar="NAME", help="One of the measures above.")],
    own: dict[str, Any],
    stated: Stated,
    output: Output,
    dot: Annotated[
        Path | None, Option(metavar="FILE", help="Write the decision trees for Graphviz.")
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Confirm the certificate without a solver. This can be slow.")
    ] = False,
    seed: Annotated[int, Option(help="For noise-curve: the seed of its runs.", metavar="N")] = 0,
) -> None:
    """Compute how hard a problem is, by one of the papers' measures.

    \b
    gamma                the best worst-case chance that one random arm is good
    dec                  the decision-estimation coefficient at --radius
    dec-curve            the same at several --radii
    original-dec         Foster et al.'s coefficient at --radius and --center
    queries              the least cap on pulls that serves every scenario;
                         --delta 0 gives the deterministic complexity
    expected-pulls       the least mean pulls in the worst scenario, for coins
    noise-curve          lower and upper bounds, and mean pulls, as noise grows
    success              the best worst-case chance of a good arm after --pulls
    gap                  how far apart an optimal learner keeps possible rewards
    eluder               the eluder dimension at scale --eps
    regret               the least worst-case regret over --horizon exact pulls
    characteristic-time  the pulls per ln(1/delta) that unrelated arms need
    design               the best shares of pulls for a linear model

    Pulls are exact unless you give --noise; expected-pulls takes them as 0 or 1.
    """
    from argbest.core.problem import require_means

    if name not in _MEASURES:
        raise unknown("measure", name, _MEASURES)
    function = getattr(ab.measures, _MEASURES[name])
    own = {"scenario" if key == "row" else key: value for key, value in own.items()}
    _, *parameters = inspect.signature(function).parameters.values()
    for key in own.keys() - {parameter.name for parameter in parameters}:
        raise InputError(f"{_flag(key)} does not apply to the measure {name}.")
    for parameter in parameters:
        if parameter.default is parameter.empty and parameter.name not in own:
            raise InputError(f"The measure {name} needs {_flag(parameter.name)}.")
    if dot is not None:
        _require_room(dot, name)
    problem = stated.problem(**_defaults(name, own))
    require_means(problem)
    seeded = {"seed": seed} if any(parameter.name == "seed" for parameter in parameters) else {}
    result = function(problem, **own, **seeded)
    output.show(result, problem)
    if name in ("gamma", "dec") and _is_wider_than_its_rows(problem):
        print(f"Note: this is {name} of the table's rows, whatever is assumed.", file=sys.stderr)
    if dot is not None:
        _write_trees(result, dot)
    if check:
        report_check(getattr(result, "checkable", None), lambda: result.check(problem))


def _defaults(name: str, own: dict[str, Any]) -> dict[str, Any]:
    """Ask for no eps where it plays no part."""
    if name == "original-dec":
        return {"noise": "bernoulli", "eps": 0}
    if name == "expected-pulls":
        return {"noise": "bernoulli"}
    return {"noise": "none"} | ({"eps": 0} if name == "regret" and "identify" not in own else {})


def _is_wider_than_its_rows(problem: Any) -> bool:
    return hasattr(problem.source, "means") and (
        problem.assumption.basis != "rows" or problem.tolerance > 0
    )


def _require_room(dot: Path, name: str) -> None:
    """Refuse before any work. A slip must not put the trees in place of a table or study."""
    if name not in _WITH_TREES:
        raise InputError(f"The measure {name} has no decision trees. Drop --dot.")
    if not (dot.is_char_device() or dot.is_fifo()):  # Such as standard output.
        require_room(dot, "--dot", "graph", "trees.dot", b"digraph")


def _write_trees(result: Any, dot: Path) -> None:
    if result.strategy is None:
        print(f"\nNot written: this result has no decision trees for {dot}.", file=sys.stderr)
    else:
        write_file(dot, result.strategy.to_dot())


def _flag(parameter: str) -> str:
    return "--row" if parameter == "scenario" else as_flag(parameter)
