"""Read totals from a file."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from argbest.errors import InputError, listed
from argbest.files.cells import clean
from argbest.files.columns import lookalikes
from argbest.files.grid import Grid, read_grid
from argbest.results import counted, printable
from argbest.studies.totals import summaries
from argbest.studies.totals.total import (
    COVARIATE,
    KEYS,
    Total,
    covariate_keys,
    outcome_keys,
    require_few_periods,
)

_ALSO = {"trials": ("count", "n"), "period": ("date", "day", "week")}
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+")

_log = logging.getLogger("argbest")


def read_totals(
    source: Any, columns: Mapping[str, Any], outcomes: Iterable[str] = (), **dialect: Any
) -> list[dict[str, Any]]:
    """Read a line for each arm and period. `columns` names those not called as in `KEYS`.

    With no column of periods, an arm's lines are its periods in order. Lines that sum up the
    others are left out. `columns["cumulative"]`, if given, is passed on in every total.
    `outcomes` are those that limits are on.
    """
    wanted = [columns.get(key) or key for key in ("arm", "trials")]
    grid, found = read_grid(source, wanted=wanted, **dialect), {}
    stated = dialect.get("decimal")
    if not grid.rows:
        raise InputError(f"{grid.name} has no totals below its header.{grid.header_advice()}")
    beside = [*outcome_keys(outcomes), *covariate_keys(COVARIATE)]
    if name := columns.get(COVARIATE):
        columns = {**columns, **dict(zip(beside[-3:], covariate_keys(name), strict=True))}
    for key in (*KEYS, *beside):
        usual = (grid.find(name) for name in (key, *_ALSO.get(key, ())))
        place = next((at for at in usual if at is not None), None)
        if (place := grid.column(columns[key]) if columns.get(key) else place) is not None:
            texts = key in ("arm", "period")
            for row in grid.rows if key in ("trials", "successes") and not stated else ():
                if _THOUSANDS.fullmatch(row[place]):  # A count has no decimals.
                    row[place] = row[place].replace(",", "")
            found[key] = (
                [clean(row[place]) for row in grid.rows] if texts else grid.numbers(place).tolist()
            )
    if not ({"arm", "trials"} <= found.keys() and {"successes", "mean"} & found.keys()):
        raise InputError(
            f"Totals need the columns arm, trials, and successes or mean. {grid.name} has "
            f"{listed(grid.header)}. Name them with `arm=`, `trials=`, and `successes=` or `mean=`."
        )
    if "successes" in found and not columns.get("mean"):
        found.pop("mean", None)
    periods = [own for own in {*found.get("period", ())} if own and not summaries.is_summary(own)]
    require_few_periods(len(periods))
    every = {
        number: {key: cell for key, cell in zip(found, cells, strict=True) if cell == cell != ""}
        for number, *cells in zip(grid.lines, *found.values(), strict=True)
    }
    declared = {key: columns[key] for key in ("cumulative",) if columns.get(key) is not None}
    turns, lines = Counter[str](), []
    for number, line in _without_summaries(every, by_figures=not any(declared.values())).items():
        for key in found if line.get("trials") != 0 else ("arm", "period"):
            if key in found.keys() - line.keys() and not key.endswith(("sd", "covariance")):
                raise InputError(
                    f"Line {number} of {grid.name} has no {key}. Fill it in, or delete the line."
                )
        turns[line["arm"]] += 1
        lines.append({"period": turns[line["arm"]], **line, **declared})
    if "period" not in found and len(set(turns.values())) > 1:
        raise InputError(
            f"The options of {grid.name} have different numbers of lines, so it does not show "
            "which belong together. Add a column of periods, or name it with `period=`."
        )
    _announce(grid, lines, every)
    return lines


def _without_summaries(lines: dict[int, Any], *, by_figures: bool) -> dict[int, Any]:
    """Leave out the lines that sum up the others. Such a line often lacks one of its names."""
    turns, totals = Counter[str](), {}
    for number, line in lines.items():
        turns[arm := line.get("arm", "")] += 1
        trials, successes = line.get("trials", 0), line.get("successes")
        total = line.get("mean", 0.0) * trials if successes is None else round(successes)
        totals[number] = Total(arm, line.get("period", str(turns[arm])), trials, total, None)
    dated, left_out = any("period" in line for line in lines.values()), {}
    for number, line in lines.items():
        names = [line[key] for key in ("arm", "period") if key in line]
        if len(names) == 1 and dated and summaries.is_summary(names[0]):
            left_out[number] = names[0]
    periods = summaries.summary_periods(
        [total for at, total in totals.items() if at not in left_out], by_figures=by_figures
    )
    left_out |= {at: total.period for at, total in totals.items() if total.period in periods}
    arms = summaries.summary_arms([total for at, total in totals.items() if at not in left_out])
    left_out |= {at: total.arm for at, total in totals.items() if total.arm in arms}
    summaries.say_left_out([*left_out.values()])
    return {number: line for number, line in lines.items() if number not in left_out}


def _announce(grid: Grid, lines: list[dict[str, Any]], every: dict[int, Any]) -> None:
    nouns = {"arm": "option", "period": "period"}
    facts = [counted(len({line[key] for line in lines}), noun) for key, noun in nouns.items()]
    facts.append(f"{sum(line['trials'] for line in lines):,.0f} trials on its lines")
    said = "; ".join([", ".join(facts), *dict.fromkeys(grid.notes)])
    _log.info("%s", printable(f"Read {grid.name}: {said}."))
    for key in ("arm", "period"):
        first = {line[key]: number for number, line in reversed(every.items()) if key in line}
        for warning in [*lookalikes(dict(sorted(first.items(), key=lambda at: at[1])), key)][:3]:
            _log.warning("Warning: %s", printable(warning))
