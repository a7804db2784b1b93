"""argbest plan, simulate, backtest and sweep"""

import contextlib
import logging
from fractions import Fraction
from typing import Any

import argbest as ab
from argbest.cli.groups import flags, using
from argbest.cli.output import Output, output_options, resumable
from argbest.cli.problem import Source, Stated, any_problem, source_problem
from argbest.cli.source import layout_options, load_source
from argbest.errors import InputError
from argbest.schema import AMENDMENT, PROBLEM, QUESTION, SIMULATION, unlabelled

_MOST_BASELINE_WORK = 5e8  # Arms times pulls: about half a minute of Thompson sampling.
_USUAL_RUNS = 1000

PLAN = {
    "learner": unlabelled("text", "A method other than the recommended one.", "NAME"),
    "runs": unlabelled("count", "How many searches to simulate for the estimate."),
    "law": SIMULATION["law"],
    "seed": SIMULATION["seed"],
    "base_rate": unlabelled(
        "number", "To plan an A/B test in days: the control's mean, such as 0.05."
    ),
    "traffic": unlabelled("number", "With --base-rate: the new users each day."),
    "sd": unlabelled("number", "With --base-rate: the results' sd, unless they are 0 or 1."),
    "split": AMENDMENT["split"]._replace(
        help="With --base-rate: the planned shares [default: even]."
    ),
}
_HORIZON = {"horizon": unlabelled("count", "Run exactly this many trials, and report regret.")}
SIMULATE = SIMULATION | _HORIZON
SIMULATE |= {
    "runs": unlabelled("count", "How many runs [default: 1000, or up to 100 for a slow front]."),
    "truths": unlabelled(
        "text", "Set up on SOURCE, but take this file's rows as the true means.", "FILE"
    ),
    "budget": unlabelled("text", "With --cost: the most that a run may spend.", "COST"),
}
BACKTEST = SIMULATION | {
    "baselines": unlabelled(
        "switch", "Also run the simple alternatives [default].", flag="--baselines/--no-baselines"
    )
}
SWEEP = SIMULATION | _HORIZON | {"runs": SIMULATE["runs"]}
SWEEP["out"] = unlabelled("text", "Add rows to this CSV file, skipping those that it has.", "FILE")
_AXES = {
    name: unlabelled("texts", f"{about} Separate several by commas, or repeat it.", "A,B,...")
    for name, about in {
        "eps": "How far from the best is good enough.",
        "delta": "The chance of error [default: 0.05].",
        "noise": "The noise, such as bernoulli or gaussian:SD.",
    }.items()
}


@using(own=flags(PLAN), stated=any_problem, output=output_options)
def plan(own: dict[str, Any], stated: Stated, output: Output) -> None:
    """Estimate how many trials an experiment will take."""
    space = stated.space()
    defaults = _class_defaults(space)
    if own.keys() & {"base_rate", "traffic"}:
        defaults = defaults | {"noise": "unknown" if "sd" in own else "bernoulli"}
    problem = stated.problem(space, **defaults)
    real = not (stated.source or "").startswith("gallery:")  # The papers' rows are meant to differ.
    output.show(ab.plan(problem, check_rows=real, **own))


@using(own=flags(SIMULATE), stated=source_problem, output=output_options)
def simulate(own: dict[str, Any], stated: Stated, output: Output) -> None:
    """Simulate methods many times, with each row of a table as the truth."""
    problem = stated.problem(**{"eps": 0} if "horizon" in own else {})
    if "learner" not in own:
        own["learner"] = _with_baselines(problem, own.get("runs", _USUAL_RUNS), own.get("horizon"))
    if "truths" in own:
        own["truths"] = _load_truths(own["truths"], stated.layout)
    output.show(ab.simulate(problem, **own))


@using(own=flags(BACKTEST), stated=source_problem, output=output_options)
def backtest(own: dict[str, Any], stated: Stated, output: Output) -> None:
    """Test how well the search would have done on your past cases."""
    output.show(ab.backtest(stated.problem(assume="history"), **own))


@using(
    own=flags(SWEEP),
    options=flags(PROBLEM | QUESTION | _AXES),
    layout=layout_options,
    output=output_options,
)
def sweep(
    source: Source,
    own: dict[str, Any],
    options: dict[str, Any],
    layout: dict[str, Any],
    output: Output,
) -> None:
    """Simulate every combination of methods, noises, eps and delta."""
    own |= {name: ",".join(options[name]).split(",") for name in _AXES if name in options}
    first = Stated(options | {name: own[name][0] for name in _AXES if name in own}, layout, source)
    problem = first.problem(**{"eps": 0} if "horizon" in own else {})
    with resumable("sweep", own.get("out")):
        output.show(ab.sweep(problem, **own))


def _class_defaults(space: Any) -> dict[str, Any]:
    """An implicit class gets the papers' noise, and needs no eps if it is not learnable at all."""
    if getattr(space, "bounds", None) is None:
        return {}
    noise = {"noise": getattr(space, "usual_noise", None) or ab.Bounded(*space.bounds)}
    unlearnable = space.hopeless_without_noise and space.coverage(eps := Fraction(1, 10)) == 0
    return noise | {"eps": eps} if unlearnable else noise


def _load_truths(file: str, layout: dict[str, Any]) -> Any:
    """Read a file laid out as SOURCE is, or else a plain wide one."""
    try:
        return load_source(file, layout)
    except InputError as error:
        with contextlib.suppress(InputError):
            return load_source(file, {})
        raise error


def _with_baselines(problem: "ab.Problem", runs: int, horizon: int | None) -> list[str | None]:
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
