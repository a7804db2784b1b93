"""Lines among totals that sum up the others, as a spreadsheet's last ones do."""

import logging
import math
import re
from collections.abc import Sequence
from typing import Any

from argbest.errors import listed
from argbest.files.margins import is_total
from argbest.results import counted, printable
from argbest.studies.totals.total import Total

_log = logging.getLogger("argbest")
_TOTAL = re.compile(r"(?<![^\W_])((sub|grand)?totals?|gesamt\w*)(?![^\W_])", re.IGNORECASE)
_MAYBE_TOTAL = re.compile(r"(sum|summe|all|overall|both|combined)\b|\(all\)", re.IGNORECASE)
_BY_CHANCE = 1e-3  # Sums that agree more rarely than this need no telling name.


def is_summary(name: Any) -> bool:
    """Say whether a name is like Total, Sum, All or Grand total."""
    return bool(_TOTAL.search(str(name)) or _MAYBE_TOTAL.match(str(name)) or is_total(name))


def summary_periods(totals: Sequence[Total], *, by_figures: bool = True) -> set[Any]:
    """Return the periods that are named as summaries, or plainly are the sum of the others."""
    periods = list(dict.fromkeys(total.period for total in totals))
    found = set(filter(is_summary, periods))
    if len(found) == len(periods):
        return set()
    rest = [total for total in totals if total.period not in found]
    for period in {rest[0].period, rest[-1].period} if by_figures else ():
        if _chance_of_sums(rest, "period", period) < _BY_CHANCE:
            found.add(period)
    return found


def summary_arms(totals: Sequence[Total]) -> set[Any]:
    """Return the arms that are the sum of the others. An arm may really be called all or sum."""
    arms, found = list(dict.fromkeys(total.arm for total in totals)), set()
    for arm in {*arms[:1], *arms[-1:], *filter(is_summary, arms)}:
        own = sum(total.trials for total in totals if total.arm == arm)
        holds_rest = len(arms) > 2 and own >= 0.9 * (sum(total.trials for total in totals) - own)
        chance = _chance_of_sums(totals, "arm", arm)
        if chance <= (1 if is_summary(arm) else _BY_CHANCE) or (
            holds_rest and _TOTAL.search(str(arm))
        ):
            found.add(arm)
    return found


def say_left_out(names: Sequence[Any]) -> None:
    """Say that these lines do not count."""
    if names:
        shown = printable(listed(map(repr, dict.fromkeys(map(str, names)))))
        lines = counted(len(names), "line")
        _log.warning("Warning: Left out as sums of the others: %s (%s).", lines, shown)


def _chance_of_sums(totals: Sequence[Total], kind: str, name: Any) -> float:
    """Return about how often this period or arm would equal the others' sum, if it does."""
    across: dict[Any, list[Total]] = {}
    own = []
    for total in totals:
        key = total.arm if kind == "period" else total.period
        if getattr(total, kind) == name:
            own.append((key, total))
        else:
            across.setdefault(key, []).append(total)
    chance = 1.0
    for key, total in own:
        parts = across.get(key, [])
        if len(parts) < 2 or total.trials != sum(part.trials for part in parts):
            return math.inf
        added = sum(part.total for part in parts)
        if isinstance(total.total, int):  # Successes.
            fewer = max(0, min(total.total, total.trials - total.total))
            agree, usual = total.total == added, 1 / math.sqrt(1 + 12 * fewer)
        else:  # Means often agree by chance.
            agree, usual = math.isclose(total.total, added, rel_tol=0.005), 1.0
        if not agree:
            return math.inf
        chance *= usual
    return chance
