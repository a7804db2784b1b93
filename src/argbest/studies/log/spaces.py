"""A space of factors as a study stores it, and the arms and levels that its log adds or drops."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from argbest.core.arms import Arms
from argbest.core.exclusions import Condition
from argbest.core.factor import Factor
from argbest.core.factors import Campaign, Factors
from argbest.core.problem import Problem


def space_part(space: Factors | None) -> dict[str, Any]:
    """Return what rebuilds a space, less any true means."""
    if space is None:
        return {}
    fields = [field.name for field in dataclasses.fields(Factor) if field.name != "dropped"]
    return {
        "factors": [{name: getattr(factor, name) for name in fields} for factor in space.factors],
        "points": space.points if space.is_listed else None,
        "is_product": space.is_product,
        "titles": space.titles,
        "rules": space.rules,
        "past": space.past,
    }


def read_space(part: Mapping[str, Any]) -> Factors:
    """Rebuild a stored space."""
    rules = [tuple(Condition(*condition) for condition in rule) for rule in part["rules"]]
    factors = [Factor(**factor) for factor in part["factors"]]
    space = Factors.assemble(factors, part["points"], titles=part["titles"], rules=rules)
    past = tuple(Campaign(*campaign) for campaign in part["past"])
    return space.having(past=past, is_product=part["is_product"])


def changed(problem: Problem, changes: Sequence[Mapping[str, Any]], **options: Any) -> Problem:
    """Return the problem after these events of the log, and with these options."""
    source: Any = problem.source
    costs = problem.costs
    for change in changes:
        source = _apply(source, change)
        source.filters = problem.source.filters
        if costs is not None and (new := len(source.arms) - costs.shape[1]):
            costs = np.hstack([costs, np.full((len(costs), new), change["cost"])])
    return problem.replace(**{"source": source, "cost": costs} | options)


def _apply(source: Arms, change: Mapping[str, Any]) -> Arms:
    kind = change["kind"]
    if not isinstance(source, Factors):  # A dropped arm keeps its place, and its results.
        is_new = kind == "add_arm" and change["arm"] == len(source.arms)
        return Arms([*source.arms, change["name"]], blocks=source.blocks) if is_new else source
    if kind == "add_level":
        return source.with_level(change["factor"], change["level"], change.get("descriptors"))
    if kind == "drop_level":
        return source.without_level(change["factor"], change["level"])
    if kind == "drop_arm":
        return source.without(source.points[change["arm"]])
    point = np.array(change["point"])
    return source.with_points(point) if source.number_of(point) is None else source.allowing(point)
