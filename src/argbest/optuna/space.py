"""The space of factors that a study's trials reveal. Optuna declares none beforehand."""

import copy
import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial

from argbest.core.arms import Floats
from argbest.core.domain import MAX_FACTORS
from argbest.core.factor import Factor
from argbest.core.factors import Factors
from argbest.errors import InputError

_FEW = 12  # Each of so few choices may be a branch with parameters of its own.

Setting = dict[str, float]
"""Parameters as Optuna stores them: a number as it is, and a choice by its index."""


@dataclass(frozen=True)
class Parameter:
    """One that only some trials have exists where its `parent` is at `levels`, or in a stretch."""

    name: str
    distribution: Any
    parent: str | None = None
    levels: tuple[int, ...] | str = ()

    @property
    def is_choice(self) -> bool:
        return isinstance(self.distribution, CategoricalDistribution)

    def factor(self, title: str) -> Factor:
        """Choices that are all numbers are ordered."""
        own = self.distribution
        if not self.is_choice:
            ends: Any = {"low": float(own.low), "high": float(own.high), "step": own.step or 0.0}
            return Factor(title, log=own.log, **ends)
        is_ordered = all(type(x) in (int, float) and math.isfinite(x) for x in own.choices)
        if is_ordered and len(set(own.choices)) == len(own.choices):
            return Factor.of(title, own.choices)
        return Factor.of(title, [f"choice {at}" for at in range(len(own.choices))])

    def few_values(self) -> list[float]:
        """List its values, unless they are many. Of equal choices, Optuna knows only the first."""
        own = self.distribution
        if self.is_choice:
            return [*map(own.to_internal_repr, own.choices)] if len(own.choices) <= _FEW else []
        count = round((own.high - own.low) / own.step) + 1 if own.step else 0
        return [own.low + at * own.step for at in range(count)] if count <= _FEW else []


@dataclass(frozen=True)
class Space:
    """The parameters that vary. It is regular if it describes every completed trial exactly."""

    parameters: tuple[Parameter, ...]
    is_regular: bool

    @classmethod
    def of(cls, completed: Sequence[FrozenTrial]) -> "Space":
        """Infer each parameter's range, and its condition, from the trials."""
        seen: dict[str, set[Any]] = defaultdict(set)
        for trial in completed:
            for name, distribution in trial.distributions.items():
                seen[name].add(distribution)
        hulls = {name: _hull(seen[name]) for name in sorted(seen)}
        plain = [Parameter(name, hull) for name, hull in hulls.items() if not hull.single()]
        if len(plain) > MAX_FACTORS:
            raise InputError(
                f"The study has {len(plain)} parameters, and argbest models up to {MAX_FACTORS}."
            )
        settings = [setting_of(trial) for trial in completed]
        values = {p.name: np.array([s.get(p.name, math.nan) for s in settings]) for p in plain}
        found = [next(_conditions(each, plain, values), each) for each in plain]
        is_explained = all(p.parent or not np.isnan(values[p.name]).any() for p in found)
        return cls(tuple(found), is_explained and all(len(own) == 1 for own in seen.values()))

    @functools.cached_property
    def factors(self) -> Factors:
        """Factors are named by their places, since a parameter's name may be any text."""
        places = {each.name: f"x{at}" for at, each in enumerate(self.parameters)}
        factors = {each.name: each.factor(places[each.name]) for each in self.parameters}
        only_if = {}
        for each in self.parameters:
            if each.parent is not None:
                levels, parent = each.levels, factors[each.parent]
                rule = levels if isinstance(levels, str) else [parent.levels[at] for at in levels]
                only_if[places[each.name]] = {parent.name: rule}
        return Factors({factor.name: factor for factor in factors.values()}, only_if=only_if)

    def points(self, settings: Sequence[Setting]) -> Floats:
        """A parameter that a setting lacks is at its middle, and one out of range at its end."""
        columns = []
        for each, factor in zip(self.parameters, self.factors.factors, strict=True):
            middle = factor.along(np.array(0.5))
            own = np.array([setting.get(each.name, middle) for setting in settings], dtype=float)
            columns.append(own if each.is_choice else factor.nearest(own))
        return self.factors.domain.canonical(np.column_stack(columns))

    def setting(self, point: Floats) -> Setting:
        """Return the parameters that exist at a point."""
        absent = self.factors.domain.absent(point[None])[0]
        parts = zip(self.parameters, self.factors.factors, point, absent, strict=True)
        return {
            each.name: float(entry if each.is_choice else factor.value(entry))
            for each, factor, entry, is_absent in parts
            if not is_absent
        }

    def untried_branch(self, settings: Sequence[Setting]) -> tuple[str, float] | None:
        """Return a parameter and a value that none of these has, which may hide more parameters."""
        parents = {each.parent for each in self.parameters}
        for each in self.parameters:
            tried = np.array([setting.get(each.name, math.nan) for setting in settings])
            for value in each.few_values() if each.is_choice or each.name in parents else ():
                if not np.isclose(tried, value, atol=0).any():
                    return each.name, float(value)
        return None


def setting_of(trial: FrozenTrial) -> Setting:
    """Return the parameters that a trial has asked for so far."""
    return {
        name: own.to_internal_repr(trial.params[name]) for name, own in trial.distributions.items()
    }


def _hull(distributions: set[Any]) -> BaseDistribution:
    """Return the least range that holds these. Optuna lets no list of choices change."""
    hull = copy.copy(min(distributions, key=lambda own: (getattr(own, "low", 0), repr(own))))
    if len(distributions) > 1:
        high = max(own.high for own in distributions)
        hull = type(hull)(hull.low, high, log=hull.log, step=hull.step)
    return hull


def _conditions(
    child: Parameter, parameters: list[Parameter], values: dict[str, Floats]
) -> Iterator[Parameter]:
    """Yield each condition that explains which trials have it, the most plausible first."""
    has = ~np.isnan(values[child.name])
    for parent in sorted(
        parameters, key=lambda p: (not p.is_choice, np.isnan(values[p.name]).sum())
    ):
        within, without = values[parent.name][has], values[parent.name][~has]
        if np.isnan(within).any() or not len(without := without[~np.isnan(without)]):
            continue
        levels: tuple[int, ...] | str = ()
        if parent.is_choice:
            levels = () if np.isin(without, within).any() else tuple(sorted({*map(int, within)}))
        elif without.max() < within.min():
            levels = f"{(without.max() + within.min()) / 2}:"
        elif without.min() > within.max():
            levels = f":{(without.min() + within.max()) / 2}"
        if levels:
            yield Parameter(child.name, child.distribution, parent.name, levels)
