"""Which assumption holds for a space: the stated or the usual one, and the space that it needs."""

from typing import Any

import numpy as np

from argbest.core.arms import Arms
from argbest.core.assumption import Assumption, Untestable, to_assumption
from argbest.core.factor import Factor
from argbest.core.factors import MAX_LISTED, Campaign, Factors, check_campaigns
from argbest.core.implicit import ImplicitClass
from argbest.core.space import Space
from argbest.core.table import Table
from argbest.errors import InputError
from argbest.exact import to_float


def assumption_for(
    space: Space, stated: Assumption[Any] | str | None, *, paired: bool
) -> Assumption[Any]:
    """Return the stated assumption or the usual one, or refuse one that cannot apply."""
    if isinstance(space, ImplicitClass):
        if stated is not None:
            raise InputError(f"The class ({space.name}) is its own assumption. Drop `assume=`.")
        return InClass(space.name, space.learner)
    if isinstance(space, Factors):
        return _for_factors(space, to_assumption("factors" if stated is None else stated), paired)
    usual = "table" if isinstance(space, Table) and not paired else "nothing"
    assumption = to_assumption(usual if stated is None else stated)
    if assumption.basis in ("rows", "past") and not isinstance(space, Table):
        raise InputError(
            f"`assume='{assumption}'` needs a table of means, and this is only a list of options. "
            "Give a table, or use `assume='nothing'`."
        )
    return assumption


def _for_factors(space: Factors, assumption: Assumption[Any], paired: bool) -> Assumption[Any]:
    if assumption.basis in ("rows", "past"):
        raise InputError(
            f"`assume='{assumption}'` reads a table's rows, and not factors. Name the options with "
            "`arm=` in place of `factors=`, or use `assume='factors'`."
        )
    served = ("factors",) if paired else ("factors", "nothing")
    if not space.is_listed and assumption.kind not in served:
        needs = "Paired trials need" if paired else f"`assume='{assumption}'` needs"
        raise InputError(
            f"{needs} a list of options, and a space with a range or over {MAX_LISTED:,} "
            "combinations has none. Give fewer levels."
        )
    return assumption


class InClass(Untestable[object]):
    """The truth is in an implicit class. It has no spelling, since the class says it all."""

    implies = ()
    kind = "implicit"

    def __init__(self, name: str, learner: str | None) -> None:
        self._name, self._learner = name, learner

    def premise(self, problem: object) -> str:
        return f"the truth is in the class ({self._name})"

    def learner(self, problem: object) -> str:
        return self._learner or "winnow"

    def __str__(self) -> str:
        return self._name


def as_factors(arms: Arms) -> Factors:
    """Take the arms' features as factors, or their names if those are numbers.

    One row of means is the truth to simulate, and several are past campaigns.
    """
    if isinstance(arms, Factors):
        return arms
    try:
        named = arms.features is None
        features: Any = (
            np.array([[to_float(a, "An option")] for a in arms.arms]) if named else arms.features
        )
    except InputError:
        raise InputError(
            "`assume='factors'` needs to know what the options are made of. Name a file's columns "
            "with `factors=`, or give each factor's levels with `Factors({NAME: LEVELS})`."
        ) from None
    found = [np.unique(column, return_inverse=True) for column in np.transpose(features)]
    factors = [Factor.of(f"feature {at}", own) for at, (own, _) in enumerate(found, 1)]
    points = np.column_stack([codes for _, codes in found]).astype(np.float64)
    space = Factors.assemble(factors, points, titles=[str(arm) for arm in arms.arms])
    space.blocks, space.cost = arms.blocks, arms.cost
    space.columns, space.outcomes = arms.columns, arms.outcomes
    if isinstance(arms, Table) and len(arms.scenarios) == 1:
        same: Any = {"scenarios": arms.scenarios, "blocks": arms.blocks}
        space.truths = Table(arms.means, arms=space.arms, replicates=arms.replicates, **same)
    elif isinstance(arms, Table):
        check_campaigns(len(arms.scenarios))
        rows = zip(arms.scenarios, arms.means, ~np.isnan(arms.means), strict=True)
        space.past = tuple(Campaign(name, points[known], row[known]) for name, row, known in rows)
    return space
