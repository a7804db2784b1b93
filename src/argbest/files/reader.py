"""The one reader: choose the layout, read it, and say what was read."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from argbest.core.arms import Arms, frozen, unmasked
from argbest.core.constraint import is_on_factors
from argbest.core.factors import Factors
from argbest.core.objective import read_objectives
from argbest.core.table import Table, as_blocks
from argbest.errors import InputError, listed
from argbest.files.cells import is_missing
from argbest.files.dialect import Dialect, open_format
from argbest.files.eval_logs import read_runs, run_files
from argbest.files.frames import NPY_MAGIC, Frame, is_frame, read_npy
from argbest.files.grid import Columns, Grid, as_list, read_grid
from argbest.files.long import read_long
from argbest.files.margins import is_label
from argbest.files.opening import open_bytes, peek, source_name
from argbest.files.preview import NeedsOptions
from argbest.files.spaces import read_space, space_facts
from argbest.files.timings import ROLES, Timings
from argbest.files.votes import holds_votes, read_votes
from argbest.files.wide import read_wide
from argbest.results import counted, printable

_log = logging.getLogger("argbest")

_DIALECT = ("header_line", "delimiter", "decimal", "encoding")


def read_table(
    source: Any,
    *,
    scenario: Columns | None = None,
    arm: Columns | None = None,
    value: str | None = None,
    features: Columns | None = None,
    block: Columns | None = None,
    group: Columns | None = None,
    ignore: Columns | None = None,
    transposed: bool = False,
    row_names: bool | None = None,
    skip_unnamed: bool = False,
    sheet: str | int | None = None,
    header_line: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    cost: str | None = None,
    factors: Columns | None = None,
    describe: Mapping[str, Any] | None = None,
    exclude: Iterable[Mapping[str, Any]] | None = None,
    only_if: str | Iterable[str] | Mapping[str, Any] | None = None,
    outcomes: Columns | None = None,
    objective: str | Iterable[str] | None = None,
    pairwise: bool = False,
) -> Arms:
    """Read a `Table` from a path, "-" (standard input), an open file, a data frame or an array.

    With `arm` or `features` the source is long, with one line per measurement, and without
    `value` it gives only `Arms`. Otherwise it is wide: a header of arms, then one line per
    scenario, or with `block`, per block. What was read is logged to "argbest".
    docs/guides/files.md lists the formats.

    Args:
        source: Delimited text, a workbook, JSON, JSON Lines, Parquet, ARFF or `.npy`. Or the logs
            of lm-evaluation-harness or Inspect: a file, a folder, a pattern or a list.
        scenario: The columns that name the scenario: a list, or names with commas between them.
        arm: The columns that name the arm.
        value: The column of rewards.
        features: The columns of numbers that describe the arm.
        block: The column that pairs the trials.
        group: The columns that say which scenarios are held out together.
        ignore: In a wide source, the columns to leave out.
        transposed: In a wide source, lines are arms and columns are scenarios.
        row_names: Whether a wide source's first column names the lines.
        skip_unnamed: Leave out lines whose scenario, arm, block or group is empty.
        sheet: A workbook's sheet, by name or number from 1, or the key of a list in JSON.
        header_line: The header's line, or 0 if there is none.
        delimiter: A character, or comma, semicolon, tab, pipe or space.
        decimal: The decimal mark, point or comma.
        encoding: The text's encoding, such as shift-jis.
        cost: In a long source, the column of what a trial costs. It is averaged by arm and block.
        factors: The columns that describe an arm, text or numbers. The result is `Factors`, with
            the lines as its allowed combinations. `value` is then the truth for `simulate`, which
            no learner sees; or with `scenario`, the rewards of past campaigns.
        describe: For some of those factors, a file with a line of numbers for each level, or
            anything that `Factors` takes.
        exclude: Combinations to leave out, as `Factors` takes them.
        only_if: Factors that exist only at some levels of others, as `Factors` takes them. On other
            lines, their cells may be empty.
        outcomes: The columns that limits are on. Beside `value` they are measured by each trial.
            Without it, or if they are also features or the cost, they are known beforehand.
        objective: The problem's objectives, whose columns are read. If the source has them all,
            they are results, and `value` is not needed. Otherwise those that it has are known.
        pairwise: Each line is a vote: `arm` names its two columns of options, and `value` the
            winner's. That is found by itself, unless the winners are numbers.

    Examples:
        >>> read_table({"drug": ["a", "b"], "cured": [0.2, 0.7]}, arm="drug", value="cured").arms
        ('a', 'b')
    """
    asked: dict[str, Any] = {"scenario": scenario, "arm": arm, "value": value}
    asked |= {"features": features, "block": block, "group": group, "cost": cost}
    asked |= {"factors": factors, "outcomes": outcomes, "ignore": ignore}
    terms = {"describe": describe, "exclude": exclude or (), "only_if": only_if or ()}
    for keyword in (keyword for keyword, given in terms.items() if given and factors is None):
        raise InputError(f"`{keyword}=` needs `factors=` or `Factors({{NAME: LEVELS}})`.")
    wanted = [str(name) for columns in asked.values() for name in as_list(columns)]
    asked["objective"] = names = [own.name for own in read_objectives(objective) if not own.formula]
    asked["pairwise"] = pairwise
    dialect = Dialect(
        sheet=sheet,
        header_line=header_line,
        delimiter=delimiter,
        decimal=decimal,
        encoding=encoding,
    )
    described = bool(wanted or row_names or sheet is not None)
    wanted += names if arm or features or factors else []
    if files := run_files(source, asked, dialect):
        frame, asked, left_out = read_runs(files, asked, dialect)
        name = files[0][1] if len(files) == 1 else counted(len(files), "file")
        grid = Grid(name, frame, Dialect(decimal=decimal))
        for sentence in left_out:
            grid.leave_out(sentence)
        return _read_grid(grid, asked, row_names, transposed, skip_unnamed, terms)
    if isinstance(source, np.ndarray):
        return _read_array(unmasked(source.copy()), "the array", transposed, described)
    if hasattr(source, "to_frame") and hasattr(source, "T"):  # A Series is one scenario.
        source = source.to_frame().T
    if is_frame(source):
        if not described and _is_numeric(source, row_names):
            return _announce(Table(source.T if transposed else source), "the data frame", [], [])
        grid = Grid("the data frame", Frame.of(source), Dialect(decimal=decimal))
        return _read_grid(grid, asked, row_names, transposed, skip_unnamed, terms)
    name = source_name(source)
    with open_bytes(source) as stream:
        if peek(stream, len(NPY_MAGIC)) == NPY_MAGIC:
            return _read_array(read_npy(stream, name), name, transposed, described)
        grid = Grid(*open_format(stream, name, dialect, wanted), dialect, wanted=wanted)
        return _read_grid(grid, asked, row_names, transposed, skip_unnamed, terms)


def _is_numeric(frame: Any, row_names: bool | None) -> bool:
    """Say whether a pandas frame is all rewards, so that it need not pass through text."""
    if not hasattr(frame, "index") or frame.empty:
        return False
    labelled = row_names is None and is_label(str(frame.columns[0]))
    plain = all(isinstance(kind, np.dtype) and kind.kind in "fiu" for kind in frame.dtypes)
    return plain and not labelled


def _read_array(means: Any, name: str, transposed: bool, described: bool) -> Arms:
    if described:
        raise InputError(
            f"There are no named columns or sheets in {name}: its rows are scenarios and its "
            "columns options. To lay it out, only `transposed=True` applies."
        )
    means = np.atleast_2d(means)
    return _announce(Table(frozen(means.T if transposed else means)), name, [], [])


def _read_grid(
    grid: Grid,
    asked: Mapping[str, Any],
    row_names: bool | None,
    transposed: bool,
    skip_unnamed: bool,
    of_factors: Mapping[str, Any],
) -> Arms:
    grid.skip_unnamed = skip_unnamed
    if timings := isinstance(grid.frame, Timings) and grid.frame:
        asked, grid.left_out = {**asked, **ROLES}, [*timings.left_out]
        grid.notes.append(f"times in {timings.unit}")
    if not grid.rows:
        raise InputError(
            f"The table in {grid.name} is empty: there is no data below its header."
            + grid.header_advice()
        )
    pairwise, asked = asked["pairwise"], {k: own for k, own in asked.items() if k != "pairwise"}
    asked, spelled = _with_objectives(grid, asked), asked["objective"]
    names = [grid.header[column] for column in grid.columns(asked["factors"])]
    given = [  # The file may lack a sum of factors, or an outcome that is still to be measured.
        name
        for name in as_list(asked["outcomes"])
        if grid.find(name) is not None
        or (asked["value"] is not None and not (names and is_on_factors(f"{name}<0", names)))
    ]
    asked = {**asked, "outcomes": given or None}
    roles = {role: grid.columns(columns) for role, columns in asked.items()}
    for name in (*given, *spelled):  # An outcome's column is found by its own spelling.
        if (place := grid.find(name)) is not None and place not in roles["factors"]:
            grid.header[place] = str(name)
    found: Arms
    scenario, group = roles["scenario"], roles["group"]
    is_wide = not any(roles[role] for role in ("arm", "features", "value", "cost", "factors"))
    if roles["ignore"] and not is_wide:
        raise InputError("`ignore=` is for a wide file. A long one uses only the named columns.")
    if holds_votes(grid, roles, pairwise=pairwise):
        found = read_votes(grid, roles)
    elif is_wide and not roles["block"]:
        found = read_wide(
            grid, scenario, group, roles["ignore"], row_names=row_names, transposed=transposed
        )
    elif is_wide and not (scenario or group or transposed or row_names is not None):
        found = _read_matrix(grid, roles)
    elif transposed or row_names is not None:
        raise InputError(
            "`transposed=True` and `row_names=True` describe a wide file, and `arm=`, "
            "`features=`, `value=` and `block=` a long one. Give one kind. With `over='blocks'`, "
            "the columns of a transposed file are the blocks, and need no `block=`."
        )
    elif roles["factors"]:
        found = read_space(grid, roles, **of_factors)
    else:
        found = read_long(grid, roles)
    if isinstance(found, Table):
        found.left_out, found.time_unit = grid.left_out, timings.unit if timings else None
    return _announce(found, grid.name, grid.notes, grid.warnings)


def _with_objectives(grid: Grid, asked: Mapping[str, Any]) -> dict[str, Any]:
    """Give the objectives' columns their roles. Factors and the cost already have theirs."""
    names, found = asked["objective"], {k: own for k, own in asked.items() if k != "objective"}
    if not (names and (asked["arm"] or asked["features"] or asked["factors"])):
        for name in (name for name in names if grid.find(name) is not None):
            raise InputError(
                f"The objective {name!r} is a column of {grid.name}. Say which column names the "
                f"options, as in `arm={grid.header[0]!r}`."
            )
        return found
    taken = grid.columns(asked["factors"])
    names = [name for name in names if grid.find(name) not in taken]
    names = [name for name in names if name != "cost" or asked["cost"] is None]
    known = grid.columns(asked["features"]) + grid.columns(asked["cost"])
    measured = [name for name in names if grid.find(name) not in known]
    absent = [name for name in measured if not _has_values(grid, name)]
    unmeasured = (name for name in as_list(asked["outcomes"]) if name.isidentifier())
    is_list = len(names) == 1 and not all(_has_values(grid, name) for name in unmeasured)
    if asked["value"] is None and measured and not (absent or is_list):
        found["value"] = measured[0]
    own = grid.columns(found["value"])
    stands_in = absent[:1] if own and all(grid.find(name) not in own for name in names) else []
    others = [name for name in names if name not in stands_in and grid.find(name) not in own]
    limited = [name for name in as_list(asked["outcomes"]) if name not in asked["objective"]]
    return found | {"outcomes": [*limited, *others]}


def _has_values(grid: Grid, name: str) -> bool:
    column = grid.find(name)
    return column is not None and not all(is_missing(row[column]) for row in grid.rows)


def _read_matrix(grid: Grid, roles: Mapping[str, list[int]]) -> Table:
    """Read a wide file whose lines are blocks."""
    try:
        return as_blocks(
            read_wide(grid, roles["block"], [], roles["ignore"], row_names=None, transposed=False)
        )
    except NeedsOptions as error:
        advice = "If it is long, say which column names the option, with `arm=`."
        raise NeedsOptions(f"{error.cause} {advice}", grid, roles) from None


def _announce(found: Arms, name: str, notes: list[str], warnings: list[str]) -> Arms:
    facts = "; ".join([", ".join(_facts(found)), *dict.fromkeys(notes)])
    _log.info("%s", printable(f"Read {name}: {facts}."))
    for warning in warnings:
        _log.warning("Warning: %s", printable(warning))
    return found


def _facts(found: Arms) -> list[str]:
    if isinstance(found, Factors):
        return space_facts(found)
    facts = [_named(found.arms, "option")]
    if found.features is not None:
        facts.append(counted(found.features.shape[1], "feature"))
    if found.blocks:
        facts.append(counted(len(found.blocks), "block"))
    if not isinstance(found, Table):
        return facts
    values = found.replicates.value if found.replicates else np.zeros(0)
    is_log = len(values) > found.means.size or (found.blocks and found.replicates)
    if is_log and len(found.scenarios) == 1:
        column = f" in {found.value_column!r}" * bool(found.value_column)
        span = f" from {values.min():g} to {values.max():g}" if len(values) else ""
        return [*facts, counted(len(values), "result") + span + column]
    holes = int(np.count_nonzero(np.isnan(found.means)))
    if found.groups:
        facts.append(counted(len(set(found.groups)), "group"))
    if len(values) > found.means.size - holes:
        facts.append(f"means of {len(values):,} lines")
    if holes < found.means.size:
        low, high = (end.reduce(found.means, axis=None) for end in (np.fmin, np.fmax))
        facts.append(f"cells from {low:g} to {high:g}")
    facts += [counted(holes, "empty cell")] * bool(holes)
    return [_named(found.scenarios, "scenario"), *facts]


def _named(names: tuple[Any, ...], kind: str) -> str:
    shown = [text if len(text) <= 20 else text[:17] + "..." for text in map(str, names[:2])]
    return f"{counted(len(names), kind)} ({listed(shown)}{', ...' * (len(names) > 2)})"


def read_scores(source: Any, layout: Mapping[str, Any]) -> Table:
    """Read scores by arm and block. With no layout, the columns are those of a study's export."""
    if not ({"block", "transposed"} & layout.keys() or run_files(source, layout, Dialect())):
        layout = {"block": "block", "arm": "arm", "value": "reward", **layout}
    table = read_table(source, **layout)
    if not isinstance(table, Table):
        raise InputError(f"Say which column of {source} holds the scores, with `value=`.")
    return table


def read_costs(source: Any, layout: Mapping[str, Any]) -> Table:
    """Read costs: laid out like the scores, or as a line per arm that ends in its cost."""
    dialect = {name: layout[name] for name in _DIALECT if name in layout}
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
