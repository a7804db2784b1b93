"""A study's learner as the log holds it: chosen once, and rebuilt at each opening."""

import dataclasses
import re
from typing import Any

from argbest import __version__
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.learners import registry
from argbest.learners.protocol import Prepared
from argbest.options import split_options
from argbest.studies.log.definition import Definition


def require_in_reach(problem: Problem, name: str | None) -> None:
    """Refuse too many arms for the learner, before a large problem is encoded."""
    from argbest.workflows.choose import default_learner

    if (name or default_learner(problem)) == "contest":
        from argbest.learners.questions.contest import require_few_arms

        require_few_arms(problem)


def choose_learner(definition: Definition, name: str | None) -> tuple[Prepared, dict[str, Any]]:
    """Set up a learner, solving or calibrating as needed. Also return its entry for the log."""
    from argbest.workflows.choose import prepare

    if name is not None and not isinstance(name, str):
        raise InputError("A study stores its learner by name. To run your own, use find.")
    if name is not None and not registry.recipe(name).stops:
        raise InputError(f"The learner {name} plays for reward, and a study needs one that stops.")
    prepared = prepare(definition.problem, name, seed=definition.seed)
    return prepared, _entry(prepared)


def stored_learner(
    definition: Definition, entry: dict[str, Any]
) -> tuple[Prepared, dict[str, Any] | None]:
    """Rebuild the logged learner. If this release has replaced it, also return a new entry."""
    try:
        recipe = registry.recipe(entry["name"])
    except InputError:
        if _numbers_in(entry["release"]) > _numbers_in(__version__):
            raise _too_new(entry) from None
        return choose_learner(definition, None)
    if (version := entry["version"]) in (recipe.version, *recipe.former):
        prepared = registry.build(entry["name"], definition.problem, entry["settings"], version)
        if entry["guarantee"] == "none":  # Settings alone do not say whether they were calibrated.
            prepared = dataclasses.replace(prepared, guarantee="none")
        return prepared, None
    if version > recipe.version:
        raise _too_new(entry)
    try:
        return choose_learner(definition, entry["name"])
    except InputError:
        return choose_learner(definition, None)


def _too_new(entry: dict[str, Any]) -> InputError:
    return InputError(
        f"This study runs the learner {entry['name']} of argbest {entry['release']}, which is "
        "newer than this release's. Upgrade argbest to go on with it."
    )


def _numbers_in(release: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", release)[:3]]


def contest_entry(problem: Problem, changes: Any, *, totals: bool) -> dict[str, Any]:
    """Return the entry of a contest, which takes over a study that was amended or gets totals."""
    prepared = registry.build("contest", problem, {"changes": changes, "totals": totals})
    return _entry(prepared)


def _entry(prepared: Prepared) -> dict[str, Any]:
    bare, options = split_options(prepared.name)
    options.pop("file", None)  # The settings hold what was read from it.
    return {
        "name": ",".join([bare, *(f"{key}={value}" for key, value in options.items())]),
        "version": registry.recipe(prepared.name).version,
        "settings": dict(prepared.settings),
        "guarantee": prepared.guarantee,
        "release": __version__,
    }
