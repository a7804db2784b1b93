"""Read a wide or a long table."""

from typing import Any

import numpy as np

from argbest.classes.arms import Arms, Ints
from argbest.classes.table import Replicates, Table
from argbest.files.grid import Grid, read_grid


def read_table(
    source: Any,
    *,
    scenario: str | None = None,
    arm: str | None = None,
    value: str | None = None,
    features: str | None = None,
    block: str | None = None,
    group: str | None = None,
) -> Arms:
    """Read a table of means, or a list of arms when a long file has no `value`."""
    grid = read_grid(source)
    if arm is None and features is None:
        cells = [row[1:] for row in grid.rows]
        return Table(cells, arms=grid.header[1:], scenarios=[row[0] for row in grid.rows])
    arms, arm_of = _names(grid, arm or features or "")
    first = np.unique(arm_of, return_index=True)[1]
    points = None
    if features:
        points = np.column_stack([grid.numbers(grid.column(c))[first] for c in features.split(",")])
    if value is None:
        return Arms(arms, features=points)
    scenarios, scenario_of = _names(grid, scenario) if scenario else ([value], 0 * arm_of)
    blocks, block_of = _names(grid, block) if block else (None, None)
    groups = None
    if group:
        labels, label_of = _names(grid, group)
        groups = [labels[i] for i in label_of[np.unique(scenario_of, return_index=True)[1]]]
    values = grid.numbers(grid.column(value))
    cell, size = scenario_of * len(arms) + arm_of, len(scenarios) * len(arms)
    with np.errstate(invalid="ignore"):
        means = np.bincount(cell, values, size) / np.bincount(cell, minlength=size)
    return Table(
        means.reshape(-1, len(arms)),
        arms=arms,
        scenarios=scenarios,
        features=points,
        groups=groups,
        blocks=blocks,
        replicates=Replicates(scenario_of, arm_of, values, block_of),
    )


def _names(grid: Grid, columns: str) -> tuple[list[str], Ints]:
    chosen = [grid.column(name) for name in columns.split(",")]
    seen: dict[str, int] = {}
    codes = [seen.setdefault(" / ".join(row[c] for c in chosen), len(seen)) for row in grid.rows]
    return list(seen), np.array(codes)
