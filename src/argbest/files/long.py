"""A long file: one line per measurement, or per arm."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from argbest.core.arms import Arms, Floats, Ints, frozen
from argbest.core.combination import JOINER
from argbest.core.scores import Cells
from argbest.core.table import Replicates, Table, check_size
from argbest.errors import InputError
from argbest.files.cells import spell
from argbest.files.columns import Column, Names, gather
from argbest.files.grid import Grid
from argbest.files.margins import warn_of_total
from argbest.files.numbers import cell_means
from argbest.files.preview import NeedsOptions, likely_options
from argbest.files.unused import UnusedColumns


def read_long(grid: Grid, roles: Mapping[str, list[int]]) -> Arms:
    """Read a table, or a list of arms if there is no value. `roles` gives each option's columns."""
    _check_roles(grid, roles)
    keys = {
        kind: Names(grid, roles[kind], kind)
        for kind in ("scenario", "arm", "block", "group")
        if roles[kind]
    }
    numeric = roles["features"] + roles["value"] + roles["cost"] + roles["outcomes"]
    numbers = {column: Column(grid, column) for column in numeric}
    used = {column for columns in roles.values() for column in columns}
    unused = UnusedColumns(grid, (c for c in range(len(grid.header)) if c not in used))
    lines = gather(grid, list(keys.values()), [*numbers.values(), unused])
    arms, arm_of, features = _arms(grid, keys, [numbers[c] for c in roles["features"]], lines)
    blocks = keys["block"].names() if "block" in keys else None
    block_of = keys["block"].codes if blocks else None
    costs = numbers[roles["cost"][0]].finish() if roles["cost"] else None
    warn_of_total(grid, arms[-1])
    outcomes = {column: numbers[column].finish() for column in roles["outcomes"]}
    if not roles["value"]:
        if len(lines) > len(arms) and not blocks and (options := likely_options(grid, roles)):
            grid.notes.append(f"only a list of options; for their means add {options}")
        plain = priced(Arms(arms, features=features, blocks=blocks), arm_of, block_of, costs)
        return with_outcomes(plain, grid, roles, outcomes, arm_of)
    column = numbers[roles["value"][0]]
    scenarios = keys["scenario"].names() if "scenario" in keys else [grid.header[column.column]]
    if "scenario" in keys:
        warn_of_total(grid, scenarios[-1])
    check_size(len(scenarios), len(arms))
    scenario_of = keys["scenario"].codes if "scenario" in keys else np.zeros(len(arm_of), np.int64)
    told = ~np.isnan(values := column.finish())
    known = _known(grid, Replicates(scenario_of, arm_of, values, block_of), lines, column)
    cells = known.scenario * len(arms) + known.arm
    means = cell_means(cells, known.value, len(scenarios) * len(arms), column.reader.fractions)
    table = Table(
        column.reader.exactly(frozen(means.reshape(len(scenarios), len(arms)))),
        arms=column.reader.with_points(arms),
        scenarios=scenarios,
        features=features,
        groups=_groups(grid, keys["group"], scenario_of, lines) if "group" in keys else None,
        blocks=blocks,
        replicates=known,
    )
    priced(table, arm_of, block_of, costs)
    table.arm_columns = tuple(grid.header[column] for column in roles["arm"])
    table.value_column = grid.header[column.column]
    table.unused_columns = unused.finish(lines, told)
    table.outcome_lines = {grid.header[at]: own[told] for at, own in outcomes.items()}
    return with_outcomes(table, grid, roles, outcomes, arm_of, scenario_of)


def with_outcomes(
    found: Arms,
    grid: Grid,
    roles: Mapping[str, list[int]],
    read: Mapping[int, Floats],
    arm_of: Ints,
    scenario_of: Ints | None = None,
) -> Arms:
    """Attach the columns that limits are on, as what is known or as what trials would measure."""
    known: dict[str, Floats] = {}
    arms, measured = len(found.arms), {}
    rows = np.zeros_like(arm_of) if scenario_of is None else scenario_of
    for column, values in read.items():
        name, given = grid.header[column], ~np.isnan(values)
        if not roles["value"] or column in roles["features"] + roles["cost"]:
            means = cell_means(arm_of[given], values[given], arms, {})
            if given.any() and np.isnan(means).any():
                lacking = found.arms[np.isnan(means).argmax()]
                raise InputError(f"The column {name!r} of {grid.name} has no value for {lacking}.")
            known |= {name: means} if given.any() else {}
        else:
            cells, size = (rows * arms + arm_of)[given], (int(rows.max()) + 1) * arms
            if not np.isnan(means := cell_means(cells, values[given], size, {})).any():
                measured[name] = frozen(means.reshape(-1, arms))
    found.columns, found.outcomes = known, measured
    return found


def priced(found: Arms, arm_of: Ints, block_of: Ints | None, costs: Floats | None) -> Arms:
    """Give the arms their lines' costs: by cell if there are blocks, and else on average."""
    if costs is not None and block_of is not None:
        found.cost = Cells(found.arms, found.blocks or (), arm_of, block_of, costs)
    elif costs is not None:
        given = ~np.isnan(costs)
        means = cell_means(arm_of[given], costs[given], len(found.arms), {})
        found.cost = dict(zip(found.arms, means.tolist(), strict=True))
    return found


def _check_roles(grid: Grid, roles: Mapping[str, list[int]]) -> None:
    if not (roles["arm"] or roles["features"]):
        cause = f"Say which column of {grid.name} names the option, with `arm=` or `features=`."
        raise NeedsOptions(cause, grid, roles)
    if roles["scenario"] and not roles["value"]:
        cause = f"Scenarios need results: say which column of {grid.name} has them, with `value=`."
        raise NeedsOptions(cause, grid, roles)
    if len(roles["value"]) > 1:
        raise InputError("`value=` takes one column. Several columns of results make a wide file.")
    if len(roles["cost"]) > 1:
        raise InputError("`cost=` takes one column, or a file.")
    if roles["group"] and not roles["scenario"]:
        raise InputError("`group=` sorts scenarios into groups, so it needs `scenario=`.")
    clashes = [("value", other) for other in roles if other not in ("value", "cost", "outcomes")]
    clashes += [(one, other) for one in ("arm", "features") for other in ("scenario", "block")]
    for one, other in clashes:
        if shared := set(roles[one]) & set(roles[other]):
            raise InputError(
                f"The column {grid.header[min(shared)]!r} is given to both `{one}=` and "
                f"`{other}=`. Give it to one."
            )


def _arms(
    grid: Grid, keys: Mapping[str, Names], columns: list[Column], lines: Ints
) -> tuple[list[Any], Ints, Floats | None]:
    """Return the arms' names, each line's arm, and the arms' features."""
    if not columns:
        return keys["arm"].names(), keys["arm"].codes, None
    points = np.column_stack([column.finish() for column in columns]) + 0.0  # -0 is 0.
    for row, feature in np.argwhere(np.isnan(points))[:1]:
        place = grid.where(lines[row], columns[feature].column)
        raise InputError(
            f"The feature at {place} is empty or NaN. Every option needs a number there."
        )
    if "arm" in keys:
        codes = keys["arm"].codes
        first = _first_agreeing(grid, codes, points, lines, [c.column for c in columns], "arm")
        return keys["arm"].names(), codes, points[first]
    _, first, codes = np.unique(points, axis=0, return_index=True, return_inverse=True)
    order = np.argsort(first)
    features = points[first[order]]
    names = [JOINER.join(map(spell, point)) for point in features.tolist()]
    return names, np.argsort(order)[codes.ravel()], features


def _groups(grid: Grid, groups: Names, scenario_of: Ints, lines: Ints) -> list[Any]:
    codes, names = groups.codes, groups.names()
    first = _first_agreeing(grid, scenario_of, codes[:, None], lines, groups.columns, "scenario")
    return [names[code] for code in codes[first]]


def _first_agreeing(
    grid: Grid, codes: Ints, facts: Any, lines: Ints, columns: list[int], kind: str
) -> Ints:
    """Return the first row of each name, refusing a later one whose facts differ."""
    first = np.unique(codes, return_index=True)[1]
    for row, fact in np.argwhere(facts != facts[first[codes]])[:1]:
        raise InputError(
            f"The cell at {grid.where(lines[row], columns[fact])} differs from line "
            f"{lines[first[codes[row]]]}, for the same {kind}. Correct it, or add the column to "
            f"`{kind}=`."
        )
    return first


def _known(grid: Grid, every: Replicates, lines: Ints, column: Column) -> Replicates:
    """Leave out the lines without a value, and say so."""
    known = ~np.isnan(every.value)
    if known.all():
        return every
    if not known.any():
        raise InputError(
            f"The column {grid.header[column.column]!r} of {grid.name} has no numbers. "
            "Correct `value=`, or drop it to read only the list of options."
        )
    first, count = grid.where(lines[~known][0], column.column), np.count_nonzero(~known)
    grid.leave_out(f"Values that are empty or NaN are left out: {count:,}, first at {first}.")
    return every.take(known)
