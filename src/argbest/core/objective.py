"""An objective: an outcome to maximise, to minimise, or to bring near a target.

A trial whose other outcomes come late stays pending, except under `factors`, where each outcome
counts as it comes. If an arm's trials keep lacking an outcome, the search ends with no verdict.
`analyze` takes an empty cell as lost, and leaves out a line that lacks the first objective. Over a
fixed test set, several measured outcomes each need bounds, and do not predict one another.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.core.constraint import Constraint
from argbest.core.factors import Factors
from argbest.core.limit import Limit, column_in, limit_texts
from argbest.core.outcome import read_eps
from argbest.core.scores import to_costs
from argbest.core.setting import table_of
from argbest.core.space import Space
from argbest.errors import InputError, about, listed
from argbest.exact import to_float

MAX_OBJECTIVES = 4
_DIRECTION = r"(?:max|min)(?:imi[sz]e|imum)?"
_FORM = re.compile(
    rf"([^:=]+?)\s*(?:=([^:]+))?:\s*({_DIRECTION}|[-+]?[.\d][^:\s]*)\s*(?::\s*([^:\s]+))?", re.I
)


@dataclass(frozen=True)
class Objective:
    """What is wanted of one outcome's mean. `margin` is its eps as it was given."""

    name: str
    minimize: bool
    target: float | None
    margin: str | None
    formula: str | None = None
    """A sum of factors that gives its value."""
    values: Floats | None = field(default=None, compare=False)
    """By listed arm, if it is known beforehand."""
    terms: tuple[float, ...] = ()
    """The formula's weight for each factor, and last its constant."""

    @classmethod
    def read(cls, text: object) -> Self:
        """Read "yield:max:3", "viscosity:1500:30" or "price=2*a+b:min:0.5"."""
        if not isinstance(text, str) or not (found := _FORM.fullmatch(text.strip())):
            raise InputError(
                "Write each objective by itself, as NAME:max:EPS, NAME:min:EPS or "
                f"NAME:TARGET:EPS, such as 'yield:max:3', not {text!r:.200}.",
                "objective",
            )
        name, formula, aim, margin = found.groups()
        is_target = not aim[0].isalpha()
        target = to_float(aim, f"The target of {name}", option="objective") if is_target else None
        return cls(name, aim[:3].lower() == "min", target, margin, formula and formula.strip())

    @property
    def eps(self) -> float:
        """How much of it makes no difference, in its own units."""
        return float(read_eps(self.margin or 0)[0])

    @property
    def is_known(self) -> bool:
        """Whether it is known beforehand, so that no trial measures it."""
        return self.values is not None or bool(self.terms)

    def upward(self, means: Any) -> Any:
        """Return how good these means are. For a target, that is minus their distance from it."""
        if self.target is not None:
            return -np.abs(means - self.target)
        return -means if self.minimize else means

    def at(self, space: Factors, points: Floats) -> Floats:
        """Return the formula's value at these points of a space."""
        return np.asarray(space.domain.values(points) @ self.terms[:-1] + self.terms[-1])

    def __str__(self) -> str:
        aim = ("max", "min")[self.minimize] if self.target is None else f"{self.target:.15g}"
        named = self.name if self.formula is None else f"{self.name}={self.formula}"
        return f"{named}:{aim}" + ("" if self.margin is None else f":{self.margin}")


def read_objectives(given: Any) -> tuple[Objective, ...]:
    """Read none, one or several."""
    texts = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    found = tuple(map(Objective.read, texts))
    names = [each.name.casefold() for each in found]
    for each in (each for each in found if names.count(each.name.casefold()) > 1):
        raise InputError(f"The objective {each.name!r} is given twice. Give it once.", "objective")
    if len(found) > MAX_OBJECTIVES:
        raise InputError(
            f"There are {len(found)} objectives, and {MAX_OBJECTIVES} is the most. Put a "
            "`limit=` on the others.",
            "objective",
        )
    return found


def with_formulas(limit: Any, objectives: Sequence[Objective]) -> list[Any]:
    """Return the limits, with its formula in place of the name of an objective that has one."""
    formulas = {each.name: each.formula for each in objectives if each.formula}
    return [
        text.replace(name, formulas[name], 1) if (name := column_in(text)) in formulas else text
        for text in limit_texts(limit)
    ]


def completed(
    objectives: Sequence[Objective], source: Space, cost: Any, eps: Any
) -> tuple[Objective, ...]:
    """Give each its eps, and any values that are known. A table's own values come first."""
    found = [_with_values(_with_eps(each, eps), source, cost) for each in objectives]
    measured, others = [each for each in found if not each.is_known], _other_outcomes(source)
    own = next((each for each in measured if each.name not in others), None)
    if own is not None and own is not measured[0]:
        found.insert(0, found.pop(found.index(own)))
    return tuple(found)


def first_outcome(
    objectives: Sequence[Objective], limits: Sequence[Limit], source: Space
) -> Objective:
    """Return what a trial's reward is: the first measured objective, or else a limit's outcome."""
    measured = [each for each in objectives if not each.is_known]
    measured = measured or [Objective(limit.column, False, None, "0") for limit in limits]
    if not measured:
        raise InputError(
            f"Every objective ({listed(each.name for each in objectives)}) is known beforehand, so "
            "no trial is needed. To take a file's columns as results, read it with `objective=`.",
            "objective",
        )
    if (name := measured[0].name) in _other_outcomes(source):
        raise InputError(f"The column of `value=` is no objective. Drop it, or name {name!r}.")
    return measured[0]


def require_results(given: Any, source: Any, limit: Any = None) -> None:
    """Refuse, by name, the objectives that a file of results lacks, or a lone one's limits."""
    names = [each.name for each in read_objectives(given) if not each.formula]
    names += [column_in(text) for text in limit_texts(limit)] * (len(names) == 1)
    factors = [factor.name for factor in getattr(source, "factors", ())]
    had = {*source.columns, *factors, *["cost"] * (source.cost is not None)}
    lacking = [name for name in names if name not in had]
    if lacking and source.columns and table_of(source) is None:
        raise InputError(
            f"The file has no results for {listed(map(repr, lacking))}. Add that "
            "column, or correct the name.",
            "objective",
        )


def _other_outcomes(source: Any) -> set[str]:
    """Name the outcomes that a source holds beside its table's own values."""
    table = table_of(source)
    means: Any = [] if table is None else table.means
    same = {name for name, own in source.outcomes.items() if np.array_equal(own, means)}
    return {*source.outcomes, *source.outcome_lines} - same


def _with_eps(objective: Objective, eps: Any) -> Objective:
    name, margin = objective.name, eps if objective.margin is None else objective.margin
    if margin is None:
        raise InputError(
            f"Say how much of {name} makes no difference, as in '{objective}:EPS'.", "objective"
        )
    try:
        size, share = read_eps(margin)
    except InputError as error:
        raise InputError(
            f"The objective {name!r} has no usable eps. {error}", "objective"
        ) from None
    if size < 0:
        raise InputError(f"The eps of {name!r} must be 0 or more, not {margin}.", "objective")
    return replace(
        objective, margin=f"{float(100 * share):.15g}%" if share else str(margin).strip()
    )


def _with_values(objective: Objective, source: Any, cost: Any) -> Objective:
    name, space = objective.name, source if isinstance(source, Factors) else None
    if objective.formula or (space and name in (factor.name for factor in space.factors)):
        if space is None:
            raise InputError(f"The formula for {name!r} needs factors to add up.", "objective")
        with about("objective"):
            sum_of = Constraint.read(f"{objective.formula or name}<=0", space.factors)
        objective = replace(objective, terms=(*sum_of.weights, -sum_of.high))
        values = objective.at(space, space.points) if space.is_listed else None
    elif name == "cost" and cost is not None and name not in source.outcome_lines:
        values = to_costs(cost, source.arms, source.blocks).mean(axis=0)
    else:
        values = source.columns.get(name)
    if values is None:
        return objective
    values = np.array(values, dtype=np.float64)
    if values.shape != (len(source.arms),) or not math.isfinite(values.sum()):
        raise InputError(f"The objective {name!r} needs a number for every option.", "objective")
    return replace(objective, values=frozen(values))
