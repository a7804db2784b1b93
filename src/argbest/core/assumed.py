"""Which assumption holds for a space: the one that was stated, or its usual one."""

from typing import Any

from argbest.core.assumption import Assumption, Untestable, to_assumption
from argbest.core.factors import MAX_LISTED, Factors
from argbest.core.implicit import ImplicitClass
from argbest.core.space import Space
from argbest.core.table import Table
from argbest.errors import InputError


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
