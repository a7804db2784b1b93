"""Files beside a problem's source: scores already in hand, and costs."""

from collections.abc import Mapping
from typing import Any

from argbest.core.table import Table
from argbest.errors import InputError
from argbest.files.grid import Grid, as_list, read_grid
from argbest.files.reader import read_table

_DIALECT = ("sheet", "header_line", "delimiter", "decimal", "encoding")


def read_scores(source: Any, layout: Mapping[str, Any]) -> Table:
    """Read scores by arm and block. With no layout, the columns are those of a study's export."""
    if not {"block", "transposed"} & layout.keys():
        layout = {"block": "block", "arm": "arm", "value": "reward", **layout}
    table = read_table(source, **layout)
    if not isinstance(table, Table):
        raise InputError(f"Say which column of {source} holds the scores, with `value=`.")
    return table


def read_costs(source: Any, layout: Mapping[str, Any]) -> Table:
    """Read costs: laid out like the scores, or as a line per arm that ends in its cost."""
    dialect = {name: layout[name] for name in _DIALECT[1:] if name in layout}
    grid = read_grid(source, **dialect)
    block, arm = (_if_found(grid, layout.get(role)) for role in ("block", "arm"))
    value = "cost" if grid.find("cost") is not None else grid.header[-1]
    if layout.get("transposed") and len(grid.header) > 2:
        roles: dict[str, Any] = {"transposed": True}
    elif (block or grid.find("cost") is None) and not arm and len(grid.header) > 2:
        roles = {"block": block or grid.header[:1]}
    else:
        roles = {"block": block, "arm": arm or grid.header[:1], "value": value}
    table = read_table(source, **roles, **dialect)
    assert isinstance(table, Table)
    return table


def _if_found(grid: Grid, columns: Any) -> Any:
    named = as_list(columns)
    return columns if named and all(grid.find(column) is not None for column in named) else None
