"""The problem that a request states, and which other terms its options would serve."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import argbest as ab
from argbest.core.limit import column_in, limit_texts
from argbest.core.outcome import REST, read_noises
from argbest.core.scores import with_known
from argbest.files.reader import read_scores
from argbest.files.spaces import descriptors
from argbest.learners import registry
from argbest.learners.protocol import ANY_ASSUMPTION
from argbest.schema import DIALECT
from argbest.studies.study import journal_of
from argbest.studies.totals.reading import read_totals
from argbest.studies.totals.total import require_totals
from argbest.web.bodies import Check, Setup, Terms
from argbest.web.refusals import Refusal
from argbest.web.uploads import Upload
from argbest.workflows.choose import default_learner


class Inputs(NamedTuple):
    """What a request names: its sheet, its descriptors by factor, and the study that it is like."""

    sheet: Upload | None = None
    descriptors: Mapping[str, Upload] = MappingProxyType({})
    like: str | None = None


def source_of(setup: Setup, inputs: Inputs) -> Any:
    """Return the options, with anything that a sheet says of them. Totals stay a list."""
    if setup.known and inputs.like is None:
        return _beside_known(setup, inputs.sheet)
    arms = None if setup.known else setup.arms
    if sum(part is not None for part in (arms, setup.factors, setup.upload, setup.like)) != 1:
        raise Refusal("Give either the options, or the factors, or a sheet.", option="arms")
    terms = setup.given("exclude", "only_if")
    terms["describe"] = descriptors({name: own.open() for name, own in inputs.descriptors.items()})
    if inputs.sheet is not None:
        return _read(inputs.sheet, setup, terms)
    if setup.factors is not None:
        return ab.Factors(setup.factors, **terms)
    if any(terms.values()):
        raise Refusal("Only factors can be avoided, conditional or described.", option="exclude")
    if inputs.like is not None:
        return _like(inputs.like, setup)
    if len(setup.arms or ()) < 2:
        raise Refusal("Give at least two options, each on a line of its own.", option="arms")
    return ab.Arms(setup.arms or ())


def problem_of(source: Any, setup: Setup, terms: Terms | None = None) -> ab.Problem:
    """Return the problem under the request's terms, or under others."""
    given = (terms or setup).given(*Terms.model_fields)
    if setup.collected is not None and given.get("pairwise"):
        return ab.Problem(source.arms, **{"eps": 0} | given)
    if setup.collected is not None:  # Enough of what `analyze` would fill in, to check the rest.
        given = {"eps": 0} | given | {"noise": {REST: "unknown"} | read_noises(given.get("noise"))}
        if isinstance(source, list):
            source = list(dict.fromkeys(total["arm"] for total in source))
        elif not isinstance(source, ab.Factors):
            given["assume"] = "nothing"
    return ab.Problem(source, **given)


def refusals(source: Any, check: Check) -> dict[str, str]:
    """Say why, for each of the choices that the library refuses or would waste the sheet on."""
    found = {}
    for key, terms in check.choices.items():
        try:
            problem = problem_of(source, check, terms)
            if check.collected is None:
                _require_learner(problem)
            if check.split is not None and check.collected is None:
                require_totals(problem)
        except ab.InputError as error:
            found[key] = str(Refusal.of(error))
    return found


def _require_learner(problem: ab.Problem) -> None:
    recipe = registry.recipe(name := default_learner(problem))
    registry.require_fit(name, problem)
    is_unused = recipe.assumes == ANY_ASSUMPTION and not recipe.calibrated
    if is_unused and problem.assume and problem.means_premise:
        raise Refusal("It would make no use of what is known of the options.")


def _like(where: str, setup: Setup) -> Any:
    """Return a study's options. With `known`, also its known scores and any new options."""
    with ab.Study.open(where) as study, (journal := journal_of(study)).reading():
        problem, scores = journal.problem, journal.known_scores()
    source = problem.source
    if setup.known and setup.arms:
        source = ab.Arms([*problem.arms, *setup.arms])
    if setup.known:
        source.known, source.blocks = scores, problem.blocks
    source.cost = problem.costs
    return source


def _beside_known(setup: Setup, sheet: Upload | None) -> ab.Arms:
    if sheet is None or setup.given("factors", "like", "collected"):
        raise Refusal("Known scores need a sheet, and take only new options.", option="upload")
    return with_known(read_scores(sheet.open(), setup.layout.given()), setup.arms or ())


def _read(sheet: Upload, setup: Setup, terms: dict[str, Any]) -> Any:
    outcomes, collected = [*map(column_in, limit_texts(setup.limit))], setup.collected
    if collected is not None and collected.totals is not None:
        columns = collected.given("period", "covariate") | collected.totals
        columns["arm"] = next(iter(setup.layout.arm or ()), None)
        return read_totals(sheet.open(), columns, outcomes, **setup.layout.given(*DIALECT))
    layout = setup.layout.given() | terms | setup.given("objective")
    layout |= setup.given("pairwise") if collected else {}
    return ab.read_table(sheet.open(), outcomes=outcomes or None, **layout)
