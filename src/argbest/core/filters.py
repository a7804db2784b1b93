"""Limits on what is known beforehand, such as a price. They only leave arms out."""

import copy
import itertools
import math
import re
from typing import Any

import numpy as np

from argbest.core.arms import Arms, Bools
from argbest.core.exclusions import Condition
from argbest.core.factors import Factors
from argbest.core.limit import Limit
from argbest.core.scores import to_costs
from argbest.core.space import Space
from argbest.core.table import Replicates, Table
from argbest.errors import InputError, listed

_OPERATOR = re.compile(r"(?<=[\w)\s])[-+*/^](?=[\s\w(.])")


def filtered(
    source: Space, cost: Any, limits: tuple[Limit, ...], control: Any
) -> tuple[Any, Any, tuple[Limit, ...]]:
    """Leave out the arms that break a limit on what is known. Return the other limits too.

    A control stays, since it is what the others are compared with.
    """
    if not limits or not isinstance(source, Arms):
        return source, cost, limits
    space = source if isinstance(source, Factors) else None
    numeric = {
        f.name: at
        for at, f in enumerate(space.factors if space else ())
        if f.is_range or f.numbers is not None
    }
    costs = None if cost is None else to_costs(cost, source.arms, source.blocks)
    known = {**({} if costs is None else {"cost": costs.mean(axis=0)}), **source.columns}
    names = {*known, *(f.name for f in (space.factors if space else ()))}
    for limit in limits:
        if limit.column not in {*numeric, *known, *source.outcomes, *source.outcome_lines}:
            _require_outcome(limit, names)
    if not (ours := [limit for limit in limits if limit.column in {*numeric, *known}]):
        return source, cost, limits
    others, kept = (
        tuple(limit for limit in limits if limit not in ours),
        np.ones(len(source.arms), bool),
    )
    rules = [(_breach(numeric[limit.column], limit),) for limit in ours if limit.column in numeric]
    if space is not None and not space.is_listed:
        ruled = Factors.assemble(space.factors, None, rules=[*space.rules, *rules])
        return ruled.having(past=space.past, filters=(*space.filters, *ours)), cost, others
    for (rule,) in rules if space else ():
        kept &= ~rule.holds(space.factors, space.points)  # type: ignore[union-attr]
    for limit in ours:
        if limit.column not in numeric:
            kept &= limit.is_met(np.asarray(known[limit.column], dtype=np.float64))
    if not kept.any():
        raise InputError(f"No option meets {listed(ours)}, so there is nothing to try.", "limit")
    is_control = np.array([control is not None and str(a) == str(control) for a in source.arms])
    if space is not None and space.is_product and not (is_control & ~kept).any():
        source = space.having(rules=(*space.rules, *rules))
    left = _only(source, kept := kept | is_control)
    left.filters = (*source.filters, *ours)
    return left, None if costs is None else costs[:, kept], others


def _require_outcome(limit: Limit, known: set[str]) -> None:
    """Refuse a limit that would be misread as one on an outcome that trials measure."""
    if limit.column in known:
        raise InputError(
            f"The levels of {limit.column} are not numbers, so the limit {limit} has no meaning. "
            "To leave a level out, use `exclude=`.",
            "limit",
        )
    terms = [term.strip(" ()") for term in _OPERATOR.split(limit.column)]
    is_sum = bool({"+", "*"} & set(_OPERATOR.findall(limit.column)))
    if is_sum or re.search("[<>=≥≤]", limit.column) or (len(terms) > 1 and known & set(terms)):
        raise InputError(
            f"The limit {limit} looks like a formula, and a limit takes one name and one number. "
            "For a range, give two limits. To rule out combinations of factors, use `exclude=` or "
            "a file of the allowed ones.",
            "limit",
        )


def _breach(column: int, limit: Limit) -> Condition:
    edge = math.nextafter(limit.value, -limit.side * math.inf)
    return Condition(column, high=edge) if limit.side > 0 else Condition(column, low=edge)


def _only(source: Arms, kept: Bools) -> Arms:
    names, found = list(itertools.compress(source.arms, kept)), copy.copy(source)
    features = None if source.features is None else source.features[kept]
    if isinstance(source, Factors):
        titles = source.titles and list(itertools.compress(source.titles, kept))
        found = Factors.assemble(
            source.factors, source.points[kept], titles=titles, rules=source.rules
        )
        truths = source.truths and _only(source.truths, kept)
        found = found.having(past=source.past, truths=truths, is_product=source.is_product)
    elif isinstance(source, Table):
        if (lines := source.replicates) is not None:
            own: Any = [None if part is None else part[kept[lines.arm]] for part in lines]
            lines = Replicates(*own)._replace(arm=(np.cumsum(kept) - 1)[own[1]])
        about: dict[str, Any] = {key: getattr(source, key) for key in ("scenarios", "groups")}
        found = Table(
            source.means[:, kept], arms=names, features=features, replicates=lines, **about
        )
    else:
        found = Arms(names, features=features)
    found.blocks = source.blocks
    found.columns = {name: np.asarray(cells)[kept] for name, cells in source.columns.items()}
    found.outcomes = {name: means[:, kept] for name, means in source.outcomes.items()}
    return found
