"""The built-in learners by name. Looking one up imports only its own file."""

import dataclasses
import functools
import importlib
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from argbest.core.problem import Problem
from argbest.errors import InputError, listed, unknown
from argbest.learners.protocol import ANY_ASSUMPTION, Prepared, Recipe
from argbest.options import check_options, split_options

_SPELLINGS = {
    "implicit": "classes given by a sampler",
    "lipschitz": "lipschitz:L",
    "bounded": "bernoulli, bounded:LO:HI",
    "gaussian": "gaussian:SD",
    "gaussian-unknown": "gaussian",
    "variance": "variance:V",
}


def recipe(name: str) -> Recipe:
    """Return the recipe of a learner, named with or without its options."""
    bare = split_options(name)[0].lower()
    found = _load(bare)
    if found is None:
        raise unknown("learner", bare, recipes())
    return found


def recipes() -> dict[str, Recipe]:
    """Return every built-in learner's recipe, by name."""
    return {name: found for name in sorted(_modules()) if (found := _load(name)) is not None}


def require_fit(name: str, problem: Problem) -> None:
    """Refuse a learner that does not serve this class or noise."""
    found = recipe(name)
    problem.question.require_learner(split_options(name)[0].lower())
    if problem.per_round and split_options(name)[0].lower() != "surrogate":
        raise InputError(
            f"The learner {name} cannot keep {listed(problem.per_round)} at one level in a round. "
            "Only surrogate can, and with blocks it seeks only the best option."
        )
    if not problem.is_listed and problem.factors is not None and "factors" not in found.assumes:
        raise InputError(
            f"The learner {name} needs a list of arms, and this space has none. Use surrogate, or "
            "`top_share=`."
        )
    if not problem.is_listed and problem.factors is None and "implicit" not in found.assumes:
        raise InputError(
            f"The learner {name} needs a table or a list of arms, and this class is given by a "
            "sampler. To try it on some members, write their means as a table's rows."
        )
    if not {problem.kind, *problem.assumption.implies} & set(found.assumes):
        kinds = [_SPELLINGS.get(kind, kind) for kind in found.assumes]
        raise InputError(
            f"The learner {name} does not serve the assumption {problem.kind!r}, only: "
            f"{listed(kinds)}."
        )
    if problem.noise.family not in found.noises:
        kinds = [_SPELLINGS.get(kind, kind) for kind in found.noises]
        raise InputError(
            f"The learner {name} does not serve the noise {problem.noise}, only: {listed(kinds)}."
        )


def build(
    name: str, problem: Problem, settings: Mapping[str, Any] | None = None, version: int = 0
) -> Prepared:
    """Set up a learner, named as in "algorithm-1" or "name,option=value", or a former version."""
    require_fit(name, problem)
    found, (bare, options) = recipe(name), split_options(name)
    given, prepare = {**options, **(settings or {})}, found.former.get(version, found.prepare)
    if (costs := str(given.pop("costs", "save")).lower()) not in ("save", "ignore"):
        raise unknown("value of costs", costs, ("save", "ignore"))
    check_options(prepare, given, bare)
    prepared = prepare(problem.without_costs() if costs == "ignore" else problem, **given)
    note = None
    if prepared.guarantee != "none" and (unpaired := pairing_fault(bare, problem)):
        note = unpaired
    elif prepared.guarantee == "proven" and problem.noise.basis == "replicates":
        note = "The noise was estimated from the table, so no proof covers it. State `noise=`."
    elif prepared.guarantee in ("proven", "calibrated") and problem.is_approximate:
        note = f"The learner {bare} needs a stated noise. With an unknown one, use contest."
    elif prepared.guarantee == "calibrated" and "threshold" in options:
        note = "The threshold was given, not calibrated, so nothing is promised."
    if note:
        prepared = dataclasses.replace(prepared, guarantee="none", notes=(*prepared.notes, note))
    if found.assumes == ANY_ASSUMPTION and not found.calibrated:
        prepared = _unstructured(prepared, bare, problem, found)
    if prepared.budget == 0:
        prepared = dataclasses.replace(prepared, tries_every_arm=False)
    notes = (*prepared.notes, *_units_note(problem), *_cost_note(bare, problem, prepared))
    return dataclasses.replace(prepared, name=name.lower(), notes=notes)


def pairing_fault(name: str, problem: Problem) -> str | None:
    """Say why this learner's guarantee does not cover the problem's blocks, if it does not."""
    noises = [each.noise for each in problem.outcomes[: None if problem.question.objectives else 1]]
    if problem.blocks is None or any(noise.family in recipe(name).paired for noise in noises):
        return None
    return (
        f"Under this noise, the guarantee of {name} needs independent trials, and trials on one "
        "block are not. Use the learner race, or drop `block=`."
    )


def _unstructured(prepared: Prepared, name: str, problem: Problem, found: Recipe) -> Prepared:
    notes = prepared.notes
    if problem.assume and problem.means_premise and prepared.guarantee != "none":
        notes = (*notes, f"The learner {name} makes no use of `assume={problem.assume!r}`.")
        if problem.assumption.basis == "past" and problem.noise.spread is None:
            notes = (*notes, "Past cases save trials only with a known noise, such as gaussian:SD.")
    tries = found.any_sampling and not problem.pairwise
    return dataclasses.replace(prepared, notes=notes, uses_assumption=False, tries_every_arm=tries)


def _cost_note(name: str, problem: Problem, prepared: Prepared) -> list[str]:
    if not problem.has_prices or recipe(name).thrifty or prepared.budget == 0:
        return []
    return [f"The learner {name} chooses its trials without regard to their cost."]


def _units_note(problem: Problem) -> list[str]:
    low, high = problem.noise.bounds or (0, math.inf)
    if problem.eps < high - low:
        return []
    return [
        f"`eps={problem.eps:g}` spans the whole range of results, {low:g} to {high:g}, so every "
        "option is good and no trial is needed. It is in the results' own units: for "
        f"{problem.eps:g}% of that range, write {problem.eps * (high - low) / 100:g}."
    ]


@functools.cache
def _modules() -> dict[str, str]:
    root = Path(__file__).parents[1]
    return {
        path.stem.replace("_", "-"): f"argbest.{home}.{path.parent.name}.{path.stem}"
        for home in ("learners", "papers.learners")
        for path in root.joinpath(*home.split(".")).glob("*/[!_]*.py")
    }


def _load(name: str) -> Recipe | None:
    if name not in _modules():
        return None
    return getattr(importlib.import_module(_modules()[name]), "RECIPE", None)
