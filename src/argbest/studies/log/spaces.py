"""A space of factors as a study stores it, and the arms and levels that its log adds or drops."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from argbest.core import factor_changes
from argbest.core.arms import MAX_ARMS, Arms
from argbest.core.constraint import Constraint
from argbest.core.domain import Domain, distinct
from argbest.core.exclusions import Condition, Conditional, Rule, column_of
from argbest.core.factor import MAX_LEVELS, Factor
from argbest.core.factors import MAX_LISTED, Campaign, Factors
from argbest.core.problem import Problem
from argbest.errors import InputError

_FIELDS = ("name", "levels", "labels", "low", "high", "log", "described", "descriptor_names")


def space_parts(space: Factors | None) -> dict[str, Any]:
    """Return the parts of a definition that rebuild a space, less any true means."""
    if space is None:
        return {}
    factors, domain = [factor.as_stated() for factor in space.factors], space.domain
    plain = {
        "factors": [{name: getattr(factor, name) for name in _FIELDS} for factor in factors],
        "points": space.points if space.is_listed else None,
        "is_product": space.is_product,
        "titles": space.titles,
        "rules": domain.rules,
        "past": space.past,
    }
    terms = {
        "steps": {factor.name: factor.step for factor in factors if factor.step},
        "strays": {factor.name: factor.strays for factor in factors if factor.strays},
        "constraints": domain.constraints,
        "conditionals": domain.conditionals,
    }
    return {"space": plain} | ({"space_terms": terms} if any(terms.values()) else {})


def read_space(parts: dict[str, Any]) -> Factors:
    """Take a stored space's parts out of these, and rebuild it."""
    part, terms = parts.pop("space"), parts.pop("space_terms", {})
    factors = []
    for fields in part["factors"]:
        step = terms.get("steps", {}).get(fields["name"], 0.0)
        strays = terms.get("strays", {}).get(fields["name"], ())
        factors.append(Factor(**fields, step=step, strays=strays, dropped=frozenset(strays)))
    domain = Domain(
        tuple(factors),
        tuple(map(_rule, part["rules"])),
        tuple(Constraint(*each) for each in terms.get("constraints", ())),
        tuple(
            Conditional(at, _rule(rule), idle) for at, rule, idle in terms.get("conditionals", ())
        ),
    )
    space = Factors.assemble(domain.narrowed(), part["points"], titles=part["titles"])
    past = tuple(Campaign(*campaign) for campaign in part["past"])
    return space.having(past=past, is_product=part["is_product"])


def _rule(conditions: Sequence[Any]) -> Rule:
    return tuple(Condition(*condition) for condition in conditions)


def changed(problem: Problem, changes: Sequence[Mapping[str, Any]], **options: Any) -> Problem:
    """Return the problem after these events of the log, and with these options."""
    source: Any = problem.source
    costs = problem.costs
    for change in changes:
        columns, source = source.columns, _apply(source, change)
        if "values" in change:
            new = {name: [value] * len(source.arms) for name, value in change["values"].items()}
            source.columns = {k: [*columns[k], *own[len(columns[k]) :]] for k, own in new.items()}
        elif problem.objectives:
            source.columns = columns
        source.filters = problem.source.filters
        if costs is not None and (new := len(source.arms) - costs.shape[1]):
            costs = np.hstack([costs, np.full((len(costs), new), change.get("cost", costs.mean()))])
    return problem.replace(**{"source": source, "cost": costs} | options)


def _apply(source: Arms, change: Mapping[str, Any]) -> Arms:
    kind = change["kind"]
    if not isinstance(source, Factors):  # A dropped arm keeps its place, and its results.
        is_new = kind == "add_arm" and change["arm"] == len(source.arms)
        return Arms([*source.arms, change["name"]], blocks=source.blocks) if is_new else source
    if kind == "add_level":
        return with_level(source, change["factor"], change["level"], change.get("descriptors"))
    if kind == "drop_level":
        return without_level(source, change["factor"], change["level"])
    if kind == "range":
        return with_range(source, change["factor"], change["range"])
    if kind == "stray":
        space, point = source.with_strays(change["levels"]), change["point"]
        near = {} if change["near"] is None else {change["arm"]: change["near"]}
        return space.with_points(point).having(stand_ins={**space.stand_ins, **near})
    point = source.points[change["arm"]] if kind == "drop_arm" else np.array(change["point"])
    if source.number_of(point) is None:
        return source.with_points(point)
    present = np.flatnonzero(~source.domain.absent(point[None])[0]).tolist()
    rules, own = source.domain.rules, tuple(Condition(at, (float(point[at]),)) for at in present)
    if kind == "drop_arm":
        return source.with_domain(rules=(*rules, own))
    return source.with_domain(rules=tuple(rule for rule in rules if rule != own))


def with_level(space: Factors, name: Any, level: Any, descriptors: Any = None) -> Factors:
    """Return a copy with one more level. In a list, it meets all that the others have met."""
    column = column_of(space.factors, name)
    before = space.factors[column]
    after = factor_changes.with_level(before, level, descriptors)
    twin = _with_factor(space, column, after)
    if not space.is_listed or before.find(level) not in (None, *before.strays):
        return twin
    factors = [dataclasses.replace(f, dropped=frozenset(f.strays)) for f in twin.factors]
    factors[column] = after.only(entry := after.entry(level))
    met = dataclasses.replace(space.domain, factors=tuple(factors))
    new = met.listing(MAX_ARMS - len(space.arms)) if space.is_product else np.array(space.points)
    if new is None:
        raise InputError(f"That level would bring the space past {MAX_ARMS:,} options.")
    new[:, column] = entry
    new = distinct(met.canonical(new))
    return twin.with_points([p for p in new[met.contains(new)] if space.number_of(p) is None])


def with_range(space: Factors, name: Any, text: str) -> Factors:
    """Return a copy in which a numeric factor has this range. Every arm keeps its number."""
    column = column_of(space.factors, name)
    before, twin = space.factors[column], space
    after = factor_changes.with_ends(before, text)
    if before.is_range:
        narrowed = _with_factor(space, column, after).domain.narrowed()
        twin = space.with_domain(factors=narrowed.factors)
        after = twin.factors[column]
    elif after.count * len(space.arms) > MAX_LISTED * before.count or after.count > MAX_LEVELS:
        raise InputError(f"{after} would bring the list past {MAX_LISTED:,} options.")
    else:
        for level in (wanted := after.as_list()).levels:
            twin = with_level(twin, name, level)
        for level in (before.levels[at] for at in before.open_levels):
            twin = twin if wanted.find(level) is not None else without_level(twin, name, level)
    beyond = np.nextafter(before.ends, [-math.inf, math.inf])
    halfway = after.along((after.unit(np.clip(beyond, *after.ends)) + np.arange(2)) / 2)
    added = [Condition(column, high=min(halfway[0], beyond[0]))] * int(after.low < beyond[0])
    added += [Condition(column, low=max(halfway[1], beyond[1]))] * int(after.high > beyond[1])
    return twin.having(frontiers=(*space.frontiers, *added)).require_arms()


def without_level(space: Factors, name: Any, level: Any) -> Factors:
    """Return a copy in which this level may not be tried. Its arms keep their numbers."""
    column = column_of(space.factors, name)
    twin = _with_factor(space, column, factor_changes.without_level(space.factors[column], level))
    if not twin.size:
        raise InputError(f"Without {name}={level}, no option would be left to try.")
    return twin


def _with_factor(space: Factors, column: int, factor: Factor) -> Factors:
    factors = (*space.factors[:column], factor, *space.factors[column + 1 :])
    return space.with_domain(factors=factors)
